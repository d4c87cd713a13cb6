"""Read the latest known state of a scope. No query here scans the history."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Join, case, func, literal_column, select

from riverhead.domain.clock_skew import TOLERANCE
from riverhead.domain.definitions import TEST_TYPES
from riverhead.domain.findings import CheckKind
from riverhead.domain.monitors import COMMAND
from riverhead.domain.resources import name_key
from riverhead.domain.runs import Outcome
from riverhead.lineage.graph import Graph
from riverhead.store.checks import (
    ACTIVE_FINDING_JOIN,
    CHECK_ID,
    CHECK_NAME,
    CURRENT_AT,
    CURRENT_OUTCOME,
    CURRENT_RESULT_JOIN,
    MONITOR_JOIN,
)
from riverhead.store.memo import load_cached
from riverhead.store.nodes import IN_PROJECT
from riverhead.store.rows import fetch
from riverhead.store.schema import checks, definitions, findings, invocations, monitors, nodes, resources, results

_NOT_REMOVED = monitors.c.removed_at.is_(None)
_DEFINED = nodes.c.definition_id == definitions.c.id


class LastInvocation(Struct, frozen=True):
    invocation_id: str
    command: str | None
    job: str
    finished_at: datetime
    exit_code: int | None
    history_only: bool


class CheckCounts(Struct, frozen=True):
    type: str
    outcomes: dict[str, int]
    oldest_result_at: datetime | None


class ResourceCheck(Struct, frozen=True):
    check: str
    kind: str
    name: str
    column: str | None
    outcome: str | None
    at: datetime | None


def latest_invocation(db: Connection, scope_id: int, now: datetime) -> LastInvocation | None:
    """Return the latest dbt invocation. One that a fast clock dated after `now` counts only if there is no other."""
    query = select(
        *invocations.c["invocation_id", "command"],
        resources.c.name,
        *invocations.c["finished_at", "exit_code", "pull_request"],
    ).join_from(invocations, resources)
    query = query.where(invocations.c.scope_id == scope_id, invocations.c.command.is_distinct_from(COMMAND))
    query = query.order_by(invocations.c.finished_at.desc()).limit(1)
    rows = fetch(db, query.where(invocations.c.finished_at <= now + TOLERANCE)) or fetch(db, query)
    return LastInvocation(*rows[0]) if rows else None


def count_checks(db: Connection, scope_id: int) -> list[CheckCounts]:
    """Count the checks by type and outcome. A check with an active finding has that finding's outcome."""
    imported = select(results.c.id).join(invocations).where(results.c.id == checks.c.latest_result_id)
    imported = imported.where(invocations.c.imported.is_not(None))
    is_bad = checks.c.latest_outcome.in_([outcome for outcome in Outcome if outcome.is_bad])
    active = select(findings.c.check_id).where(findings.c.scope_id == scope_id, findings.c.ended_at.is_(None))
    of_finding = active.with_only_columns(findings.c.outcome).where(findings.c.check_id == checks.c.id)
    current_outcome = case(
        (checks.c.id.in_(active), of_finding.scalar_subquery()),
        (is_bad & imported.exists(), "imported"),
        (is_bad, "resolved"),
        else_=checks.c.latest_outcome,
    )

    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    times = defaultdict(list)
    for kind, joined, is_current in (
        (nodes.c.type, checks.join(nodes), (checks.c.scope_id == scope_id) & IN_PROJECT),
        (checks.c.kind, monitors.join(checks, MONITOR_JOIN), (monitors.c.scope_id == scope_id) & _NOT_REMOVED),
    ):
        query = select(kind, current_outcome.label("current_outcome"), func.count(), func.min(checks.c.latest_at))
        query = query.select_from(joined).where(is_current).group_by(kind, literal_column("current_outcome"))
        for name, outcome, count, oldest in fetch(db, query):
            if outcome:
                outcomes[name][outcome] += count
                times[name].append(oldest)
    return [CheckCounts(name, dict(sorted(outcomes[name].items())), min(times[name])) for name in sorted(outcomes)]


def checks_on(db: Connection, scope_id: int, public_id: str, column: str | None = None) -> list[ResourceCheck]:
    """Return the checks of a dbt resource, a job, or a table's dbt resources, including tests that never ran.

    With a column, return only those that read it. A failing check has its finding's outcome, though skipped since.
    """
    key = select(resources.c.id).filter_by(scope_id=scope_id, public_id=public_id).scalar_subquery()
    resource_keys: list[int] = list(
        db.scalars(select(resources.c.id).where((resources.c.id == key) | (resources.c.twin_id == key)))
    )
    named = func.coalesce(monitors.c.column_name, definitions.c.column_name)
    query = select(CHECK_ID, func.coalesce(checks.c.kind, "test"), CHECK_NAME, named, CURRENT_OUTCOME, CURRENT_AT)
    query = query.add_columns(monitors.c.progress, results.c.signs)

    def rows(start: Join, *conditions: ColumnElement[bool]) -> list[Any]:
        joined = start.outerjoin(definitions, _DEFINED).outerjoin(monitors, MONITOR_JOIN)
        joined = joined.outerjoin(findings, ACTIVE_FINDING_JOIN).outerjoin(results, CURRENT_RESULT_JOIN)
        return fetch(db, query.select_from(joined).where(*conditions, _NOT_REMOVED))

    of_nodes = rows(
        nodes.join(resources).outerjoin(checks, checks.c.node_id == nodes.c.id),
        *(nodes.c.resource_id.in_(resource_keys), IN_PROJECT, checks.c.id.is_not(None) | nodes.c.type.in_(TEST_TYPES)),
    )
    others = rows(
        checks.join(resources).outerjoin(nodes, checks.c.node_id == nodes.c.id),
        *(checks.c.resource_id.in_(resource_keys), checks.c.node_id.is_(None)),
    )
    found = []
    for *fields, progress, signs in of_nodes + others:
        check, flagged = ResourceCheck(*fields), {sign.column for sign in signs or ()}
        watched = progress.resolved.columns if progress and progress.resolved else ()
        if column is None or name_key(column) in (name_key(check.column), *flagged):
            found.append(check)
        elif name_key(column) in watched:
            is_elsewhere = flagged and "" not in flagged and check.outcome in (Outcome.FAIL, Outcome.WARN)
            found.append(replace(check, outcome=Outcome.PASS) if is_elsewhere else check)
    return sorted(found, key=lambda row: (row.kind in (CheckKind.TEST, CheckKind.MONITOR), row.name))


def load_graph(db: Connection, scope_id: int) -> Graph:
    return load_cached(db, scope_id, _read_graph)


def _read_graph(db: Connection, scope_id: int) -> Graph:
    query = select(nodes.c.unique_id, definitions.c.parents).join_from(nodes, definitions, _DEFINED)
    return Graph(dict(fetch(db, query.where(nodes.c.scope_id == scope_id, IN_PROJECT))))
