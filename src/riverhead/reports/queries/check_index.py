"""Read checks and their results, a page at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, SelectBase, case, func, literal, or_, select, union_all

from riverhead.domain.definitions import TEST_TYPES, Definition, NodeState
from riverhead.domain.findings import CheckKind, Ending
from riverhead.domain.monitors import COMMAND
from riverhead.domain.pages import Page, Paging
from riverhead.domain.resources import EVER_SINCE
from riverhead.domain.runs import Outcome
from riverhead.domain.scopes import Scope
from riverhead.incidents.views import freshness_message
from riverhead.reports.views import ResultView, TestView
from riverhead.store import dismissed
from riverhead.store.checks import (
    ACTIVE_FINDING_JOIN,
    AGE,
    CHECK_ID,
    CHECK_NAME,
    CURRENT_AT,
    CURRENT_OUTCOME,
    CURRENT_RESULT_ID,
    CURRENT_RESULT_JOIN,
    MONITOR_JOIN,
    RESULT_AT,
    RESULT_MESSAGE,
    select_failing_checks,
)
from riverhead.store.definitions import load_compiled, load_definitions
from riverhead.store.nodes import IN_PROJECT
from riverhead.store.overview import load_graph
from riverhead.store.rows import batches, fetch, paged
from riverhead.store.schema import checks, compiled_code, findings, invocations, monitors, nodes, resources, results
from riverhead.store.types import Micros

_DATA_CHECK_KINDS = (CheckKind.TEST, CheckKind.MONITOR, CheckKind.SOURCE_FRESHNESS)
_WITH_NAMES = checks.outerjoin(nodes, checks.c.node_id == nodes.c.id).outerjoin(monitors, MONITOR_JOIN)
_CODE_KEYS = nodes.c["unique_id", "definition_id", "compiled_id"]
_MESSAGE_PARTS = (RESULT_MESSAGE, AGE, *results.c["warn_after", "error_after"])


class NodeKeys(NamedTuple):
    """Holds the keys that lead from a node or a check to its code and its results."""

    unique_id: str | None
    definition_id: int | None
    compiled_id: int | None
    resource_id: int
    check_id: int | None
    latest_result_id: int | None


def check_keys(
    db: Connection,
    scope_ids: Collection[int],
    text: str | None,
    paging: Paging,
    only: "SelectBase | None" = None,
    *,
    all_kinds: bool = False,
) -> tuple[list[int], int]:
    """Return a page of the keys of tests, monitors and freshness checks, failing ones first, and their total."""
    joined = _WITH_NAMES.join(resources, checks.c.resource_id == resources.c.id) if text else _WITH_NAMES
    query = select(checks.c.id).select_from(joined).where((checks.c.scope_id + 0).in_(scope_ids))
    query = query.where(checks.c.node_id.is_(None) | IN_PROJECT, monitors.c.removed_at.is_(None))
    query = query if all_kinds else query.where(checks.c.kind.in_(_DATA_CHECK_KINDS), checks.c.metric.is_(None))
    if text:
        query = query.where(
            or_(*(each.icontains(text, autoescape=True) for each in (CHECK_ID, CHECK_NAME, resources.c.public_id)))
        )
    query = query if only is None else query.where(checks.c.id.in_(only))
    of_finding = select(findings.c.outcome).where(ACTIVE_FINDING_JOIN).scalar_subquery()
    outcome = case((checks.c.latest_outcome == Outcome.SKIPPED, of_finding), else_=checks.c.latest_outcome)
    rank = case({Outcome.ERROR: 0, Outcome.FAIL: 0, Outcome.WARN: 1}, value=outcome, else_=2)
    rows, total = paged(db, query.order_by(rank, func.coalesce(monitors.c.name, nodes.c.name), checks.c.id), paging)
    return [row.id for row in rows], total


def failing_checks(scope_ids: Collection[int]) -> "SelectBase":
    """Build the query for the checks that are failing, including those whose incident was resolved by hand."""
    return union_all(select_failing_checks(scope_ids), dismissed_checks(scope_ids))


def dismissed_checks(scope_ids: Collection[int]) -> "Select[Any]":
    return dismissed.in_scopes(scope_ids).with_only_columns(findings.c.check_id).correlate(None)


def dismissed_in(db: Connection, scope_ids: Collection[int], since: datetime) -> dict[int, int]:
    """Return the incident of each check that still fails though it was resolved by hand, the latest first."""
    query = dismissed_checks(scope_ids).add_columns(findings.c.incident_id).where(findings.c.ended_at >= since)
    return dict(fetch(db, query.order_by(findings.c.ended_at.desc(), findings.c.id)))


def recovered_checks(scope_ids: Collection[int], since: datetime, times: int = 1) -> "Select[Any]":
    """Build the query for the checks that have failed and then recovered at least `times` times."""
    query = select(findings.c.check_id).where(findings.c.scope_id.in_(scope_ids))
    query = query.where(findings.c.ended_at >= since, findings.c.ending == Ending.RECOVERED)
    return query.group_by(findings.c.check_id).having(func.count() >= times)


def count_recoveries(db: Connection, scope_ids: Collection[int], since: datetime) -> dict[int, int]:
    """Return how often each check has failed and then passed again."""
    return dict(fetch(db, recovered_checks(scope_ids, since).add_columns(func.count())))


def find_check(db: Connection, scope_id: int, public_id: str) -> int | None:
    node = select(nodes.c.id).filter_by(scope_id=scope_id, unique_id=public_id)
    monitor = select(monitors.c.check_id).filter_by(scope_id=scope_id, public_id=public_id)
    found: int | None = db.scalar(monitor.order_by(monitors.c.id.desc()))
    return found or db.scalar(select(checks.c.id).where(checks.c.node_id.in_(node)))


def describe_checks(db: Connection, scopes: Sequence[Scope], keys: Collection[int]) -> dict[int, TestView]:
    """Return the view of each check, without its history, its recoveries or its alert state."""
    names = {scope.id: (scope.project, scope.environment) for scope in scopes}
    query = select(
        *checks.c["id", "scope_id", "kind"],
        *(CHECK_ID.label("check"), CHECK_NAME.label("name")),
        *(resources.c.public_id.label("resource"), resources.c.name.label("resource_name")),
        *(CURRENT_OUTCOME.label("outcome"), CURRENT_AT.label("at"), findings.c.incident_id),
        *_MESSAGE_PARTS,
    ).select_from(
        _WITH_NAMES.join(resources, checks.c.resource_id == resources.c.id)
        .outerjoin(findings, ACTIVE_FINDING_JOIN)
        .outerjoin(results, CURRENT_RESULT_JOIN)
    )
    return {
        row.id: TestView(
            *(row.check, row.name, row.kind, row.resource, row.resource_name, *names[row.scope_id]),
            *(
                row.outcome,
                row.at,
                _message(row.kind, row),
                str(row.incident_id) if row.incident_id else None,
                [],
                0,
                None,
            ),
        )
        for row in fetch(db, query.where(checks.c.id.in_(keys)))
    }


def last_results(
    db: Connection, keys: Iterable[int], limit: int, since: datetime | None
) -> dict[int, list[tuple[str, float | None]]]:
    """Return the outcome and duration of each check's latest results, oldest first. Older results are not read."""
    later, earliest = results.alias("later"), literal(since or EVER_SINCE, Micros())
    first = select(later.c.at).where(later.c.check_id == checks.c.id, later.c.at >= earliest).correlate(checks)
    start = func.coalesce(first.order_by(later.c.at.desc()).offset(limit - 1).limit(1).scalar_subquery(), earliest)
    found = defaultdict(list)
    for batch in batches(keys):
        # Without the limit, Postgres may look for a check's start again for each of its results.
        starts = select(checks.c.id, start.label("at")).where(checks.c.id.in_(batch)).limit(len(batch)).subquery()
        recent = starts.join(results, (results.c.check_id == starts.c.id) & (results.c.at >= starts.c.at))
        query = select(starts.c.id, *results.c["outcome", "execution_time"]).select_from(recent)
        for key, outcome, seconds in fetch(db, query.order_by(starts.c.id, results.c.at)):
            found[key].append((outcome, seconds))
    return found


def result_page(db: Connection, check_id: int, paging: Paging) -> Page[ResultView]:
    """Return a page of a check's results, newest first."""
    run = case((invocations.c.command.is_distinct_from(COMMAND), invocations.c.invocation_id))
    query = select(*results.c["at", "outcome", "failures", "execution_time", "rows_affected"], run.label("run"))
    query = query.add_columns(*_MESSAGE_PARTS).select_from(results.outerjoin(invocations))
    rows, total = paged(db, query.where(results.c.check_id == check_id).order_by(results.c.at.desc()), paging)
    kind = db.scalar(select(checks.c.kind).filter_by(id=check_id))
    return Page([ResultView(row.at, row.outcome, _message(kind, row), *row[2:6]) for row in rows], total)


def count_failures(db: Connection, result_id: int) -> int | None:
    return db.scalar(select(results.c.failures).filter_by(id=result_id))


def _message(kind: str | None, row: Any) -> str | None:
    message: str | None = row.message
    return freshness_message(row) or message if kind == CheckKind.SOURCE_FRESHNESS else message


def unchecked_nodes(db: Connection, scope_id: int) -> dict[str, int]:
    """Return the models, seeds, snapshots and sources that have no test, monitor or freshness check, with keys."""
    monitored = select(checks.c.id).select_from(checks.outerjoin(monitors, MONITOR_JOIN))
    monitored = monitored.where(checks.c.resource_id == nodes.c.resource_id, monitors.c.removed_at.is_(None))
    query = select(*nodes.c["unique_id", "resource_id"]).where(
        nodes.c.scope_id == scope_id,
        nodes.c.state == NodeState.LIVE,
        nodes.c.type.in_(["model", "seed", "snapshot", "source"]),
        ~monitored.where(checks.c.kind.in_([CheckKind.MONITOR, CheckKind.SOURCE_FRESHNESS])).exists(),
    )
    graph = load_graph(db, scope_id)  # a test may read several tables
    return {
        unique_id: key
        for unique_id, key in fetch(db, query)
        if not any(child.partition(".")[0] in TEST_TYPES for child in graph.children(unique_id))
    }


def nodes_mentioning(db: Connection, scope_id: int, text: str, paging: Paging) -> list[str]:
    query = select(nodes.c.unique_id).join_from(nodes, compiled_code, nodes.c.compiled_id == compiled_code.c.id)
    query = query.where(nodes.c.scope_id == scope_id, nodes.c.type.in_(["model", "snapshot"]), IN_PROJECT)
    return list(db.scalars(query.where(compiled_code.c.code.icontains(text, autoescape=True)).limit(paging.limit)))


def fixing_run(db: Connection, incident_id: int) -> str | None:
    """Return the dbt invocation in which the last of an incident's checks recovered."""
    passed = (results.c.check_id == findings.c.check_id) & (findings.c.ended_at == RESULT_AT)
    query = select(*invocations.c["invocation_id", "command"]).select_from(
        findings.join(results, passed).join(invocations)
    )
    query = query.where(findings.c.incident_id == incident_id, findings.c.ending == Ending.RECOVERED)
    last = db.execute(query.order_by(findings.c.ended_at.desc()).limit(1)).first()
    return last.invocation_id if last and last.command != COMMAND else None


def find_node(db: Connection, scope_id: int, public_id: str) -> NodeKeys | None:
    """Return the keys of a dbt resource's node, or of the node that builds a table."""
    key = select(resources.c.id).filter_by(scope_id=scope_id, public_id=public_id).scalar_subquery()
    resource_keys = select(resources.c.id).where(
        (resources.c.twin_id if public_id.startswith("table.") else resources.c.id) == key
    )
    query = select(*_CODE_KEYS, nodes.c.resource_id, *checks.c["id", "latest_result_id"])
    query = query.select_from(nodes.outerjoin(checks)).where(nodes.c.resource_id.in_(resource_keys))
    rows = fetch(db, query.where(nodes.c.type.not_in(TEST_TYPES)).order_by(~IN_PROJECT, nodes.c.type).limit(1))
    return NodeKeys(*rows[0]) if rows else None


def keys_of_check(db: Connection, check_id: int) -> NodeKeys:
    """Return the keys of a check, and of the dbt test that declares it if there is one."""
    declares = (nodes.c.id == func.coalesce(monitors.c.test_id, checks.c.node_id)) & nodes.c.type.in_(TEST_TYPES)
    joined = (
        checks.outerjoin(monitors, MONITOR_JOIN).outerjoin(nodes, declares).outerjoin(findings, ACTIVE_FINDING_JOIN)
    )
    query = select(*_CODE_KEYS, *checks.c["resource_id", "id"], CURRENT_RESULT_ID).select_from(joined)
    return NodeKeys(*fetch(db, query.where(checks.c.id == check_id))[-1])


def load_code(db: Connection, node: NodeKeys) -> tuple[Definition | None, str | None]:
    """Return a node's definition and its compiled code, where the store has them."""
    definition = load_definitions(db, [node.definition_id]).get(node.definition_id) if node.definition_id else None
    return definition, load_compiled(db, [node.compiled_id]).get(node.compiled_id) if node.compiled_id else None
