"""Find the suspects of findings. This is the only part of recording that parses SQL."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from riverhead.domain.changes import MAX_SHRUNK_TABLES, ChangeKind
from riverhead.domain.definitions import Manifest
from riverhead.domain.findings import CheckKind
from riverhead.domain.incidents import GroupedFinding
from riverhead.domain.scopes import Scope
from riverhead.incidents.core.evidence import Evidence, onset
from riverhead.incidents.core.suspects import find_suspects
from riverhead.incidents.core.trails import Trails
from riverhead.incidents.queries.changes import load_changes
from riverhead.incidents.queries.findings import jobs_of_models, save_diagnoses, with_onsets
from riverhead.lineage.columns import ColumnLineage
from riverhead.lineage.graph import Graph
from riverhead.lineage.parser import parse_query
from riverhead.store.database import Connection
from riverhead.store.lineage import ProjectIndex


def diagnose(
    db: Connection,
    scope: Scope,
    project: ProjectIndex,
    selected: Collection[GroupedFinding],
    known: Sequence[GroupedFinding],
) -> list[GroupedFinding]:
    """Find and save the suspects of the `selected` findings, and return all the `known` findings with them updated."""
    findings = with_onsets(db, selected, project.nodes)
    project.add_tests(finding.node_key for finding in findings if finding.node_key)
    checks = {finding.check for finding in findings}
    read = (parent for check in checks if check in project.nodes for parent in project.nodes[check].parents)
    seen_on = (anomaly.node for finding in findings for anomaly in finding.signs if anomaly.node)
    around = project.graph.upstream([*read, *seen_on, *(finding.resource for finding in findings)]).keys() | checks

    changes = load_changes(db, scope.id, min(onset(finding)[0] for finding in findings), around)
    shrunk = [change for change in changes if change.kind == ChangeKind.SHRANK][-MAX_SHRUNK_TABLES:]
    changes = [change for change in changes if change.kind != ChangeKind.SHRANK] + shrunk
    project.add_sql(around | project.graph.upstream(change.unique_id or "" for change in shrunk).keys())

    failed_at = {finding.check: finding.last_bad_at for finding in known}
    tests = (replace(test, failed_at=failed_at.get(test.unique_id)) for test in project.data_tests(around))
    unbuilt = (finding.resource for finding in known if finding.kind == CheckKind.RUN and finding.active)
    failing = ({finding.id: finding for finding in (*known, *findings)}).values()
    jobs = jobs_of_models(db, scope.id) if any(finding.signs for finding in findings) else {}
    evidence = Evidence(ColumnLineage(project.nodes, scope.adapter), tests, changes, unbuilt, failing, jobs)
    trails = Trails(evidence)
    diagnosed = {finding.id: replace(finding, suspects=find_suspects(finding, trails)) for finding in findings}
    save_diagnoses(db, diagnosed.values())
    return [diagnosed.get(finding.id, finding) for finding in known]


def parse_ahead(manifest: Manifest, failing: Collection[str]) -> None:
    """Fill the parser's cache before the store is locked, so that other writers do not wait for it."""
    graph = Graph({unique_id: node.definition.parents for unique_id, node in manifest.nodes.items()})
    for unique_id in graph.upstream(failing):
        node = manifest.nodes.get(unique_id)
        if node and node.compiled_code and not node.definition.generic_name and node.definition.language != "python":
            parse_query(node.compiled_code, manifest.adapter)
