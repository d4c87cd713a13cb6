"""Read the results of one job run. A node that was retried counts once, as its last attempt ended."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, Select, case, func, select

from riverhead.domain.runs import Outcome
from riverhead.reports.views import NodeResult, RunView
from riverhead.store.checks import RESULT_MESSAGE
from riverhead.store.rows import fetch
from riverhead.store.schema import findings, nodes, results

_MAX_RESULTS, _MAX_NAMED = 300, 5
_IS_BAD = results.c.outcome.in_([outcome for outcome in Outcome if outcome.is_bad])


def count_last_attempts(db: Connection, invocation_keys: Sequence[int]) -> Counter[str]:
    query = _results(invocation_keys, is_retried=True).with_only_columns(results.c.outcome, func.count())
    return Counter(dict(fetch(db, query.group_by(results.c.outcome))))


def failed_names(db: Connection, invocation_keys: Sequence[int], *, is_retried: bool) -> tuple[str, ...]:
    query = _results(invocation_keys, is_retried=is_retried).with_only_columns(nodes.c.name)
    query = query.join_from(results, nodes, results.c.node_id == nodes.c.id)
    return tuple(db.scalars(query.where(results.c.outcome.in_([Outcome.ERROR, Outcome.FAIL])).limit(_MAX_NAMED)))


def notable(
    db: Connection, scope_id: int, invocation_keys: Sequence[int], run: RunView
) -> tuple[list[NodeResult], list[str]]:
    """Return the results that failed or warned, then the slowest of the others; and the incidents of all failures."""
    bad = select(*results.c["id", "node_id", "check_id", "outcome", "at"]).where(_IS_BAD)
    failures = fetch(db, bad.where(results.c.invocation_key.in_(invocation_keys)).order_by(results.c.at))
    incident_of, of_node = _incidents(db, scope_id, failures), defaultdict(list)
    for row in failures:
        of_node[row.node_id].append(row)
    is_retried = run.attempts > 1
    rank = case(
        (_IS_BAD, 0), (results.c.node_id.in_(list(filter(None, of_node))[:_MAX_RESULTS] * is_retried), 1), else_=2
    )
    order = rank, results.c.execution_time.desc().nulls_last(), results.c.id
    keys = list(db.scalars(_results(invocation_keys, is_retried=is_retried).order_by(*order).limit(_MAX_RESULTS)))
    query = select(
        *results.c["id", "node_id", "outcome", "at", "execution_time", "thread_id", "rows_affected"],
        RESULT_MESSAGE,
        func.coalesce(*results.c["compile_started_lead", "execute_started_lead"]).label("lead"),
        *nodes.c["unique_id", "name", "type"],
    ).join_from(results, nodes, results.c.node_id == nodes.c.id)
    shown = []
    for row in fetch(db, query.where(results.c.id.in_(keys)).order_by(*order)):
        earlier = tuple(each.outcome for each in of_node[row.node_id] if is_retried and each.id != row.id)
        shown.append(_node_result(row, earlier, incident_of.get(row.id)))
    return shown, sorted(set(incident_of.values()), key=int)


def _results(invocation_keys: Sequence[int], *, is_retried: bool) -> "Select[Any]":
    query = select(results.c.id).where(results.c.invocation_key.in_(invocation_keys), results.c.node_id.is_not(None))
    if not is_retried:
        return query
    newest_first = func.row_number().over(partition_by=results.c.node_id, order_by=(results.c.at.desc(), results.c.id))
    attempts = query.add_columns(newest_first.label("place")).subquery()
    return select(results.c.id).where(results.c.id.in_(select(attempts.c.id).where(attempts.c.place == 1)))


def _incidents(db: Connection, scope_id: int, failures: Sequence[Row[Any]]) -> dict[int, str]:
    """Return the incident of each failed result that was part of a finding."""
    if not failures:
        return {}
    query = select(*findings.c["check_id", "started_at", "ended_at", "incident_id"]).filter_by(scope_id=scope_id)
    query = query.where(findings.c.ended_at.is_(None) | (findings.c.ended_at >= failures[0].at))
    periods = defaultdict(list)
    for row in fetch(db, query.where(findings.c.started_at <= failures[-1].at).order_by(findings.c.started_at)):
        periods[row.check_id].append(row)
    return {
        result.id: str(each.incident_id)
        for result in failures
        for each in periods[result.check_id]
        if each.started_at <= result.at <= (each.ended_at or result.at)
    }


def _node_result(row: Row[Any], earlier: tuple[str, ...], incident: str | None) -> NodeResult:
    seconds = min(row.execution_time or 0, 10**7) if row.lead is None else row.lead / 1e6
    started_at = row.at - timedelta(seconds=max(seconds, 0))
    node, measured = (
        (row.unique_id, row.name, row.type, row.outcome),
        (row.execution_time, row.thread_id, row.rows_affected),
    )
    return NodeResult(*node, started_at, row.at, *measured, row.message, earlier, incident)
