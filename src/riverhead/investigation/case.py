"""Load from the store all that the investigation of one incident needs, so that it can run outside any lock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from msgspec.structs import replace

from riverhead.domain.definitions import Definition
from riverhead.domain.incidents import GroupedFinding
from riverhead.domain.metrics import ScanKey
from riverhead.domain.monitors import MonitorProgress, Subject
from riverhead.domain.profiles import Choices
from riverhead.domain.scopes import Scope
from riverhead.domain.series import scan_key_digest
from riverhead.incidents.core.evidence import Evidence, onset
from riverhead.incidents.queries.changes import load_changes
from riverhead.lineage.columns import ColumnLineage
from riverhead.monitors.baseline import SubjectVersions
from riverhead.monitors.queries.monitors import stored_monitors
from riverhead.monitors.queries.profiles import load_profiles
from riverhead.store.database import Connection
from riverhead.store.definitions import load_definitions, vetted_sql
from riverhead.store.lineage import ProjectIndex
from riverhead.store.series import load_points, load_series
from riverhead.store.subjects import subject_keys

_RECENT = timedelta(days=8)
Measured = tuple[str, str, str | None]  # a metric, its column in lower case, and its segment


@dataclass(frozen=True)
class Case:
    lineage: ColumnLineage  # it passes through ephemeral models, which have no table to ask
    evidence: Evidence
    tables: Mapping[str, Subject]  # only those that a trusted sender has named
    tests: Mapping[str, Definition]
    vetted: set[str]  # the SQL that may be run
    choices: Mapping[str, Choices]
    monitors: Mapping[str, MonitorProgress]
    earlier: Mapping[str, Mapping[Measured, float]]  # what monitors last saw of whole tables before the failure
    active: Sequence[GroupedFinding]  # of the whole scope

    def label(self, node: str) -> str:
        described = self.lineage.nodes.get(node)
        return described.label if described else self.tables[node].label if node in self.tables else node

    def is_origin(self, node: str) -> bool:
        """Return whether a table's rows come from outside the project."""
        return not self.lineage.graph.parents(node)


def load_case(
    db: Connection,
    scope: Scope,
    project: ProjectIndex,
    findings: Sequence[GroupedFinding],
    active: Sequence[GroupedFinding],
) -> Case:
    project.add_tests(each.node_key for each in findings if each.node_key)
    starts = [name for each in findings for name in (each.check, each.resource)]
    around = project.graph.upstream(
        [*starts, *(p for s in starts if s in project.nodes for p in project.nodes[s].parents)]
    )
    project.add_sql(around)
    nodes = {key: node for key, node in project.nodes.items() if key in around or node.type == "macro"}
    with_tables = {k: replace(n, sql=None) if n.materialization == "ephemeral" else n for k, n in nodes.items()}
    lineage = ColumnLineage(with_tables, scope.adapter)
    changes = load_changes(db, scope.id, min(onset(each)[0] for each in findings), around)

    keys = subject_keys(db, scope.id, around)
    tables = {each.id: each for each in SubjectVersions(db, scope.id, {}, keys.values()).trusted.values()}
    profiles = load_profiles(db, keys.values())
    test_keys = {each.check: key for each in findings if (key := project.definition_key(each.check))}
    defined = load_definitions(db, test_keys.values())
    texts = [*(node.sql for node in nodes.values()), *(sql for c in changes for sql in (c.old_sql, c.new_sql))]
    failing = {keys[each.resource] for each in active if each.resource in keys and each.signs}
    monitors = [monitor for key in failing for monitor in stored_monitors(db, scope.id, key) if monitor.failing]
    began = min([*(each.bad_at for each in findings), *(each.bad_at for each in active if each.resource in around)])
    origins = (node for node in keys if not lineage.graph.parents(node))
    return Case(
        lineage=lineage,
        evidence=Evidence(lineage, (), changes),
        tables={node: each for node, each in tables.items() if node in around and each.table},
        tests={check: defined[key] for check, key in test_keys.items()},
        vetted=vetted_sql(db, scope.id, texts),
        choices={node: found for node, key in keys.items() if key in profiles and (found := profiles[key].choices)},
        monitors={monitor.id: monitor.progress for monitor in monitors},
        earlier={node: _last_points(db, keys[node], began) for node in origins},
        active=active,
    )


def _last_points(db: Connection, key: int, before: datetime) -> dict[Measured, float]:
    series = load_series(db, key, scan_key_digest(ScanKey()))
    points = load_points(db, (each.id for each in series), before - _RECENT)
    # A monitor may have run just before the failing check, on the same bad load.
    before -= timedelta(minutes=30)
    return {
        (each.metric, (each.column_name or each.dimension or "").lower(), each.segment): earlier[-1].value
        for each in series
        if (earlier := [point for point in points[each.id] if point.end < before])
    }
