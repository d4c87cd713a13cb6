"""Load everything about an incident that someone who was paged needs."""

import difflib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property

from msgspec import Struct
from msgspec.structs import asdict, astuple, replace

from riverhead.domain.changes import LOOKBACK, Change, ChangeKind, net_change
from riverhead.domain.definitions import BUILT_TYPES, Definition
from riverhead.domain.errors import NotFoundError, RiverheadError
from riverhead.domain.formats import join_some
from riverhead.domain.incidents import Event, Incident
from riverhead.domain.investigations import Investigation
from riverhead.domain.runs import Outcome
from riverhead.domain.scopes import Scope
from riverhead.incidents.core.explanations import explain, suspected_sources
from riverhead.incidents.core.groups import main_group
from riverhead.incidents.core.proofs import investigation_of
from riverhead.incidents.queries.changes import load_changes
from riverhead.incidents.queries.findings import findings_of_incident, first_run_of, onset_of
from riverhead.incidents.rebuild import monitor_command, rebuild_advice, rebuild_command, rerun_command, usual_target
from riverhead.incidents.skips import SkipIndex
from riverhead.incidents.views import IncidentView, views_of
from riverhead.lineage.graph import macros_called
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.runtime.summaries import Summariser, Summary
from riverhead.store import incidents, job_runs
from riverhead.store.database import Connection
from riverhead.store.lineage import ProjectIndex, project_index
from riverhead.store.samples import FailingQuery, Sample, queries_of_incident, samples_of_incident

_MAX_ID = 2**63 - 1


class ChangeView(Struct, frozen=True):
    resource: str | None
    summary: str
    at: datetime
    diff: str | None
    git_sha: str | None
    job_run_url: str | None
    git_author: str | None = None
    git_message: str | None = None
    uncommitted: bool = False


class Affected(Struct, frozen=True):
    id: str
    type: str
    name: str
    owners: tuple[str, ...]
    url: str | None


class IncidentDetail(IncidentView, frozen=True, kw_only=True):
    owners: tuple[str, ...]
    changes: list[ChangeView]
    affected: list[Affected]
    skipped: list[str]
    job: str
    job_run_url: str | None
    git_sha: str | None
    command: str | None
    timeline: list[Event]
    samples: list[Sample]
    summary: Summary
    advice: tuple[str, ...] = ()  # about the command; an older server sends none
    investigation: Investigation | None = None
    queries: tuple[FailingQuery, ...] = ()
    root_chosen: bool = False  # by a person


def find_incidents(db: Connection, scopes: Sequence[Scope], ids: Sequence[int]) -> list[tuple[Scope, Incident]]:
    if not ids:
        raise RiverheadError("give the id of at least one incident")
    found = incidents.incidents_by_id(db, [key for key in ids if 0 < key <= _MAX_ID])
    scope_of = {scope.id: scope for scope in scopes}
    if unknown := [f"#{key}" for key in ids if key not in found or found[key].scope_id not in scope_of]:
        raise NotFoundError(f"there is no incident {join_some(unknown)}", "incidents list --all")
    return [(scope_of[found[key].scope_id], found[key]) for key in dict.fromkeys(ids)]


def show_incidents(context: Context, ids: Sequence[int], *, ask_model: bool = True) -> list[IncidentDetail]:
    with open_scopes(context) as (store, scopes):
        with store.reading() as db:
            found = []
            for scope, incident in find_incidents(db, scopes, ids):
                details = DetailLoader(db, scope)
                detail = details.of(incident)
                found.append((scope, detail, details.summary_facts(detail)))
        summariser = Summariser(store, context, ask_model=ask_model)
        return [replace(detail, summary=summariser.summarise(scope.id, *facts)) for scope, detail, facts in found]


class DetailLoader:
    """Loads the details of any number of a scope's incidents, and reads the scope's graph only once."""

    def __init__(self, db: Connection, scope: Scope) -> None:
        self._db, self._scope, self._skips = db, scope, SkipIndex(db, scope.id)

    @cached_property
    def project(self) -> ProjectIndex:
        return project_index(self._db, self._scope.id)

    def of(self, incident: Incident) -> IncidentDetail:
        db, scope, project = self._db, self._scope, self.project
        [view] = views_of(db, scope, [incident])
        resources = list(dict.fromkeys(finding.resource for finding in view.findings))
        origins = [view.root] if view.root in project.nodes else [r for r in resources if r in project.nodes]
        distance = project.graph.downstream([*origins, *resources])
        affected = [
            Affected(key, node.type, node.label, project.owners(key), project.url(key))
            for key in sorted(distance, key=lambda key: (distance[key], key))
            if key != view.root
            and (node := project.nodes.get(key))
            and node.type in BUILT_TYPES | {"exposure", "metric"}
        ]
        owners = [*project.owners(view.root), *(owner for finding in view.findings for owner in finding.owners)]
        owners = owners or [owner for resource in resources for owner in project.owners(resource)]
        run = first_run_of(db, incident.id)
        target = run.target_name if run else None
        if not target and view.root in project.job_names:  # a late job has no run of its own to show
            target = job_runs.last_target(db, scope.id, view.root)
        target = target or usual_target(scope)
        findings = findings_of_incident(db, incident.id, project.new_ids)
        if not (view.confirmed or incident.root_chosen) and (diagnosed := [each for each in findings if each.suspects]):
            # If a source is what gets repaired, the tables between it and the root must be rebuilt too.
            group = main_group(diagnosed, incident.root)
            sources = suspected_sources(group, project.nodes) if group.cause.node == view.root else []
            below = project.graph.downstream(sources)
            origins = [*sources, *(origin for origin in origins if origin not in below)]
        rerun = rerun_command(run.command_line, target) if run and run.command_line else None
        rebuild = rebuild_command(view, project, origins, target) if origins else rerun
        command = " && ".join(filter(None, [rebuild, monitor_command(view, target)])) or None
        return IncidentDetail(
            **asdict(view),
            owners=tuple(dict.fromkeys(owners)),
            changes=list(_changes(db, scope, view, project)),
            affected=affected,
            skipped=sorted({node for nodes in self._skips.by_check(view.findings).values() for node in nodes}),
            job=project.job_names.get(view.root) or (run.job if run else ""),
            job_run_url=run.job_run_url if run else None,
            git_sha=run.git_sha if run else None,
            command=command,
            timeline=incidents.timeline_with_merged(db, incident.id),
            samples=samples_of_incident(db, incident.id),
            summary=Summary(""),
            root_chosen=incident.root_chosen,
            advice=tuple(rebuild_advice(view, project, origins)),
            queries=tuple(queries_of_incident(db, incident.id)),
            investigation=investigation_of(findings, incident.root),
        )

    def reasons_without_messages(self, view: IncidentView) -> tuple[str, ...]:
        """Return an incident's reasons without the message of any result, since a message may quote a row.

        The stored reasons are plain text, so these are written again from the findings and their stored suspects.
        """
        [incident] = incidents.incidents_by_id(self._db, [int(view.id)]).values()
        if incident.root_chosen:
            return incident.reasons[:1]
        project = self.project
        if findings := [each for each in findings_of_incident(self._db, incident.id, project.new_ids) if each.suspects]:
            diagnosis = explain(main_group(findings, incident.root), project.nodes, project.job_names, quote=False)
            with_values = {each.investigation.reason for each in findings if each.investigation}
            return tuple(reason for reason in diagnosis.reasons if reason not in with_values)
        return ()

    def summary_facts(self, detail: IncidentDetail) -> tuple[list[str], list[str]]:
        """Return the sentences of the plain summary, and more for a language model. None has a sample or an error."""
        failing = [finding.name for finding in detail.findings if finding.active]
        has_error = any(finding.outcome == Outcome.ERROR for finding in detail.findings)
        lead = [f"{detail.title}.", *(self.reasons_without_messages(detail) if has_error else detail.reasons)]
        lead.append(f"Failing: {join_some(failing)}." if failing else f"The incident is {detail.status}.")
        affected = [each.name for each in sorted(detail.affected, key=lambda each: each.type != "exposure")]
        lead += [f"The incident affects {join_some(affected)}."] if affected else []
        more = [f"Its severity is {detail.severity}, and it began at {detail.opened_at:%Y-%m-%d %H:%M} UTC."]
        return lead, more + [f"Just before the incident, {change.summary}." for change in detail.changes[:5]]


def _changes(db: Connection, scope: Scope, view: IncidentView, project: ProjectIndex) -> Iterator[ChangeView]:
    """Yield what changed upstream of the findings between their last pass and their failure, the root's first."""
    good_at, bad_at = onset_of(db, int(view.id))
    if bad_at is None:
        return
    checks = {finding.check for finding in view.findings}
    around = project.graph.upstream([view.root, *(finding.resource for finding in view.findings)]).keys() | checks
    relevant = {None, *around, *macros_called(around, project.nodes)}

    of_node = defaultdict(list)
    for change in load_changes(db, scope.id, good_at or bad_at - LOOKBACK, around):
        if change.at <= bad_at and change.kind != ChangeKind.SHRANK and change.unique_id in relevant:
            of_node[change.unique_id].append(change)
    for change in sorted(map(net_change, of_node.values()), key=lambda change: change.unique_id != view.root):
        if described := _describe(change, at_root=change.unique_id == view.root, dbt_changed=None in of_node):
            summary, diff = described
            sha, *about_commit = astuple(change.commit)
            yield ChangeView(change.unique_id, summary, change.at, diff, sha, change.job_run_url, *about_commit)


def _describe(change: Change, *, at_root: bool, dbt_changed: bool) -> tuple[str, str | None] | None:
    """Return a change's summary and diff, or None if the change is not worth showing."""
    old, new = change.old, change.new
    if old is None and new is not None:
        return f"{_name(new)} was added", None if new.generic_name else _diff(None, new.code)
    if old is None or new is None:
        moved = change.old_value != change.new_value
        return (f"dbt changed from version {change.old_value} to {change.new_value}", None) if moved else None
    package = f" of the package {new.package}" if new.type == "macro" else ""
    what = f"{_name(new)}{package}"
    keys = change.config_changes(dbt_changed=dbt_changed)
    settings = [f"{key}: {old.config.get(key)} -> {new.config.get(key)}" for key in keys]
    if change.code_changed or settings:
        summary = f"{what} was edited" + (f" ({'; '.join(settings)})" if settings else "")
        if new.generic_name:
            return summary, _diff(*(f"{definition.arguments}" for definition in (old, new)))
        return summary, _diff(old.code, new.code)
    # Compiled SQL differs between runs for many harmless reasons, so it is shown only where it is blamed.
    diff = _diff(change.old_sql, change.new_sql) if at_root else None
    return (f"the compiled SQL of {what} changed", diff) if diff else None


def _name(node: Definition) -> str:
    version = f".v{node.version}" if node.version and node.type == "model" else ""
    return f"{node.type.replace('_', ' ')} {node.name}{version}"


def _diff(old: str | None, new: str | None) -> str | None:
    lines = difflib.unified_diff((old or "").splitlines(), (new or "").splitlines(), lineterm="", n=2)
    return "\n".join(list(lines)[2:]) or None
