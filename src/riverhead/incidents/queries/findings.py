"""Read findings for grouping and display, and save their diagnoses."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, func, select

from riverhead.domain.definitions import ProjectNode
from riverhead.domain.findings import CheckKind, Ending
from riverhead.domain.incidents import MACHINE, GroupedFinding
from riverhead.domain.investigations import Investigation
from riverhead.domain.runs import Outcome, Window
from riverhead.incidents.core.skips import Skip
from riverhead.store.checks import AGE, CHECK_ID, CHECK_NAME, MONITOR_JOIN, RESULT_MESSAGE
from riverhead.store.functions import time_of
from riverhead.store.nodes import IN_PROJECT
from riverhead.store.rows import batches, fetch, fetch_in, update_rows
from riverhead.store.schema import (
    checks,
    definitions,
    findings,
    incidents,
    invocations,
    monitors,
    nodes,
    resources,
    results,
    timeline,
    timetables,
)

_MAX_AGE = timedelta(days=36_500)
_BAD_AT = func.coalesce(findings.c.worsened_at, findings.c.started_at)
_WITH_LAST_RESULT = (
    findings.join(checks)
    .join(resources, checks.c.resource_id == resources.c.id)
    .join(results, findings.c.last_result_id == results.c.id)
    .outerjoin(nodes, checks.c.node_id == nodes.c.id)
    .outerjoin(monitors, MONITOR_JOIN)
)
_jobs = resources.alias("jobs")
_ENDED_BY = (
    select(func.min(timeline.c.actor))
    .where(findings.c.ending == Ending.RESOLVED, timeline.c.incident_id == findings.c.incident_id)
    .where(timeline.c.at == findings.c.ended_at, timeline.c.actor != MACHINE)
    .scalar_subquery()
)


class FindingRow(NamedTuple):
    """A finding with its check, its resource and its latest bad result."""

    id: int
    incident_id: int
    check_id: int
    unique_id: str
    name: str
    kind: str
    resource_id: int
    resource: str
    resource_name: str
    owners: tuple[str, ...] | None
    outcome: str
    started_at: datetime
    failed_batches: tuple[Window, ...]
    ended_at: datetime | None
    ending: str | None
    recovery: str | None
    at: datetime
    status: str
    message: str | None
    failures: int | None
    age_seconds: float | None
    warn_after: dict[str, Any] | None
    error_after: dict[str, Any] | None
    ended_by: str | None
    bad_at: datetime
    investigation: Investigation | None


class FirstRun(NamedTuple):
    job: str
    invocation_id: str
    command: str | None
    command_line: str | None
    target_name: str | None
    job_run_url: str | None
    git_sha: str | None


def load_findings(db: Connection, scope_id: int, new_ids: Mapping[str, str]) -> list[GroupedFinding]:
    """Return the active findings, and the ended findings of active incidents.

    One that needs diagnosing has no suspects. `new_ids` maps the old ids of renamed nodes to their new ones.
    """
    active_incidents = select(incidents.c.id).where(incidents.c.scope_id == scope_id, incidents.c.resolved_at.is_(None))
    active = _load(db, new_ids, findings.c.scope_id == scope_id, findings.c.ended_at.is_(None))
    ended = _load(db, new_ids, findings.c.incident_id.in_(active_incidents), findings.c.ended_at.is_not(None))
    return sorted([*active, *ended], key=lambda finding: finding.id)


def findings_of_incident(db: Connection, incident_id: int, new_ids: Mapping[str, str]) -> list[GroupedFinding]:
    return sorted(_load(db, new_ids, findings.c.incident_id == incident_id), key=lambda finding: finding.id)


def _load(db: Connection, new_ids: Mapping[str, str], *conditions: ColumnElement[bool]) -> Iterator[GroupedFinding]:
    query = select(
        *findings.c["id", "good_at", "previous_bad_at", "apart_since", "incident_id", "pinned", "ended_at", "ending"],
        *findings.c["outcome", "suspects", "diagnosed", "investigation", "passed_at"],
        RESULT_MESSAGE,
        *results.c["signs", "failures"],
        checks.c.kind,
        checks.c.node_id.label("node_key"),
        CHECK_ID.label("check"),
        CHECK_NAME.label("name"),
        resources.c.public_id.label("resource"),
        _jobs.c.public_id.label("job"),
        _BAD_AT.label("bad_at"),
        results.c.at.label("last_bad_at"),
    ).select_from(
        _WITH_LAST_RESULT.join(invocations, results.c.invocation_key == invocations.c.id).join(
            _jobs, invocations.c.job_resource_id == _jobs.c.id
        )
    )
    for row in fetch(db, query.where(*conditions)):
        fields = row._asdict()
        stored = (row.suspects or ()) if fields.pop("diagnosed") or row.ended_at else ()
        suspects = tuple(replace(s, node=new_ids[s.node]) if s.node in new_ids else s for s in stored)
        fields |= {"outcome": Outcome(row.outcome), "signs": row.signs or (), "suspects": suspects}
        is_current = row.investigation and row.investigation.onset == row.bad_at
        yield GroupedFinding(**fields | {"investigation": row.investigation if is_current else None})


def with_onsets(
    db: Connection, selected: Collection[GroupedFinding], project: Mapping[str, ProjectNode]
) -> list[GroupedFinding]:
    """Set when each check's data was last known to be good, which may be well before the check last passed."""
    run = checks.alias("run")
    builds = results.alias("builds")
    # A maximum over the join would read every build that there has been.
    newest = select(builds.c.at).where(builds.c.check_id == run.c.id, builds.c.outcome == Outcome.PASS)
    newest = newest.where(time_of(builds.c.at) <= findings.c.passed_at).order_by(builds.c.at.desc()).limit(1)
    last_build = (
        select(func.max(newest.correlate(run, findings).scalar_subquery()))
        .select_from(nodes.join(run, run.c.node_id == nodes.c.id))
        .where(run.c.resource_id == checks.c.resource_id, run.c.kind == CheckKind.RUN)
        .correlate(findings, checks)
        .scalar_subquery()
    )
    query = select(findings.c.id, findings.c.passed_at, last_build.label("built_at"), results.c.at, AGE)
    query = query.select_from(findings.join(checks).join(results, findings.c.first_result_id == results.c.id))
    facts = {row.id: row for row in fetch_in(db, query, findings.c.id, (s.id for s in selected))}

    def good_at(finding: GroupedFinding) -> datetime | None:
        row = facts[finding.id]
        passed_at: datetime | None = row.passed_at
        if finding.kind == CheckKind.TEST and finding.resource in project and project[finding.resource].holds_rows:
            built_at: datetime | None = row.built_at
            return built_at or passed_at
        if passed_at and row.age_seconds:  # a source stops loading long before its check notices
            loaded_at: datetime = row.at - timedelta(seconds=min(abs(row.age_seconds), _MAX_AGE.total_seconds()))
            return min(passed_at, loaded_at)
        return passed_at

    return [replace(finding, good_at=good_at(finding)) for finding in selected]


def save_diagnoses(db: Connection, selected: Iterable[GroupedFinding]) -> None:
    fields = ("id", "good_at", "apart_since", "suspects")
    rows = (
        {name: getattr(s, name) for name in fields} | {"worsened_at": s.bad_at, "diagnosed": True} for s in selected
    )
    update_rows(db, findings, rows)


def has_uninvestigated(db: Connection, scope_id: int, since: datetime) -> bool:
    """Return whether an active finding that began after this time has no investigation of its present fault."""
    query = select(findings.c.investigation, _BAD_AT).filter_by(scope_id=scope_id, ended_at=None).where(since < _BAD_AT)
    return any(not (found and found.onset == bad_at) for found, bad_at in fetch(db, query))


def save_investigations(db: Connection, of_findings: Mapping[int, Investigation]) -> None:
    update_rows(db, findings, ({"id": key, "investigation": each} for key, each in of_findings.items()))


def move_findings(db: Connection, incident_of: Mapping[int, int]) -> None:
    update_rows(db, findings, ({"id": key, "incident_id": incident} for key, incident in incident_of.items()))


def jobs_of_models(db: Connection, scope_id: int) -> dict[str, str]:
    query = select(resources.c.public_id, _jobs.c.public_id)
    query = query.join_from(timetables, resources, timetables.c.resource_id == resources.c.id)
    query = query.join(_jobs, timetables.c.job_id == _jobs.c.id)
    return dict(fetch(db, query.where(timetables.c.scope_id == scope_id)))


def describe_findings(db: Connection, incident_ids: Iterable[int]) -> list[FindingRow]:
    defined = definitions.c.id == func.coalesce(nodes.c.definition_id, results.c.definition_id)
    query = select(
        *findings.c["id", "incident_id", "check_id"],
        CHECK_ID,
        CHECK_NAME,
        *checks.c["kind", "resource_id"],
        *resources.c["public_id", "name"],
        definitions.c.owners,
        *findings.c["outcome", "started_at", "failed_batches", "ended_at", "ending", "recovery"],
        *(*results.c["at", "status"], RESULT_MESSAGE, results.c.failures, AGE),
        *results.c["warn_after", "error_after"],
        _ENDED_BY.label("ended_by"),
        _BAD_AT.label("bad_at"),
        findings.c.investigation,
    ).select_from(_WITH_LAST_RESULT.outerjoin(definitions, defined))
    queries = (query.where(findings.c.incident_id.in_(ids)) for ids in batches(incident_ids))
    return [FindingRow(*row) for each in queries for row in fetch(db, each)]


def first_run_of(db: Connection, incident_id: int) -> FirstRun | None:
    """Return the invocation in which an incident's first failure happened."""
    query = select(resources.c.name, *invocations.c[FirstRun._fields[1:]]).select_from(
        findings.join(results, findings.c.first_result_id == results.c.id).join(invocations).join(resources)
    )
    query = query.where(findings.c.incident_id == incident_id).order_by(findings.c.started_at).limit(1)
    return next((FirstRun(*row) for row in fetch(db, query)), None)


def onset_of(db: Connection, incident_id: int) -> tuple[datetime | None, datetime | None]:
    """Return when an incident's data was last known to be good, and when it was first seen to be bad."""
    query = select(func.min(findings.c.good_at), func.min(_BAD_AT)).where(findings.c.incident_id == incident_id)
    [(good_at, bad_at)] = fetch(db, query)
    return good_at, bad_at


def current_skips(db: Connection, scope_id: int) -> dict[str, Skip]:
    """Return the nodes whose latest result is a skip."""
    query = (
        select(nodes.c.unique_id, invocations.c.started_at, results.c.at, results.c.message)
        .select_from(checks.join(nodes).join(results, checks.c.latest_result_id == results.c.id).join(invocations))
        .where(checks.c.scope_id == scope_id, checks.c.latest_outcome == Outcome.SKIPPED, IN_PROJECT)
    )
    return {row.unique_id: Skip(row.started_at, row.at, "fail_fast" in (row.message or "")) for row in fetch(db, query)}
