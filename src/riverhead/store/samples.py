"""The rows that a failing test returned, and the points that a monitor found anomalous."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, func, select

from riverhead.domain.definitions import Definition
from riverhead.domain.elementary_tests import declares_monitor
from riverhead.domain.findings import CheckKind
from riverhead.domain.runs import Outcome
from riverhead.store.definitions import load_compiled, load_definitions
from riverhead.store.invocations import revision_update
from riverhead.store.rows import batches, fetch, insert_rows, update_rows
from riverhead.store.schema import checks, compiled_code, findings, invocations, nodes, results, samples

_LAST_RESULTS = (
    findings.join(checks)
    .join(nodes, checks.c.node_id == nodes.c.id)
    .join(results, findings.c.last_result_id == results.c.id)
)


class FailedTest(Struct, frozen=True):
    result_id: int
    definition: Definition
    sql: str
    seconds: float


class Sample(Struct, frozen=True):
    check: str
    at: datetime
    failures: int | None  # as dbt counted them
    rows: list[dict[str, Any]]


class FailingQuery(Struct, frozen=True):
    """The SQL that finds all the failing rows of a test."""

    check: str
    sql: str


def save_samples(db: Connection, rows: Sequence[tuple[int, str | None, Sequence[Mapping[str, Any]]]]) -> None:
    """Save samples, each given as a result's key, the public id of one of its parts or None, and the rows."""
    for batch in batches({result_id for result_id, _, contents in rows if contents}):
        db.execute(
            revision_update(invocations.c.id.in_(select(results.c.invocation_key).where(results.c.id.in_(batch))))
        )
    insert_rows(
        db,
        samples,
        (
            {"result_id": result_id, "part_id": part_id, "position": position, "content": content}
            for result_id, part_id, contents in rows
            for position, content in enumerate(contents, 1)
        ),
    )


def save_sample_sql(db: Connection, sql_by_result: Mapping[int, str]) -> None:
    update_rows(db, results, ({"id": key, "sample_sql": sql} for key, sql in sql_by_result.items()))


def unsampled_failures(db: Connection, scope_id: int, invocation_id: str) -> list[FailedTest]:
    """Return an invocation's failed or warning data tests that have no sample: failures first, then the quickest."""
    query = select(*results.c["id", "outcome", "definition_id", "compiled_id", "execution_time"])
    query = query.select_from(results.join(invocations).join(nodes, results.c.node_id == nodes.c.id)).where(
        invocations.c.scope_id == scope_id,
        invocations.c.invocation_id == invocation_id,
        ~invocations.c.pull_request,  # a pull request's tags are not in the store
        nodes.c.type == "test",
        results.c.outcome.in_([Outcome.FAIL, Outcome.WARN]),
        results.c.definition_id.is_not(None),
        results.c.compiled_id.is_not(None),
        ~select(samples.c.id).where(samples.c.result_id == results.c.id).exists(),
    )
    rows = sorted(fetch(db, query), key=lambda row: (row.outcome != Outcome.FAIL, row.execution_time or 0, row.id))
    defined = load_definitions(db, (row.definition_id for row in rows))
    compiled = load_compiled(db, (row.compiled_id for row in rows))
    return [FailedTest(r.id, defined[r.definition_id], compiled[r.compiled_id], r.execution_time or 0) for r in rows]


def samples_of_incident(db: Connection, incident_id: int) -> list[Sample]:
    """Return the sample of the last failing result of each test in an incident."""
    query = select(nodes.c.unique_id, *results.c["id", "at", "failures"]).select_from(_LAST_RESULTS)
    query = query.where(findings.c.incident_id == incident_id, checks.c.kind == CheckKind.TEST)
    latest = {row.unique_id: row for row in fetch(db, query.order_by(results.c.at))}
    contents = sample_rows(db, (row.id for row in latest.values()))
    return [Sample(r.unique_id, r.at, r.failures, contents[r.id]) for r in latest.values() if r.id in contents]


def queries_of_incident(db: Connection, incident_id: int) -> list[FailingQuery]:
    """Return the SQL of each data test that found rows in an incident, with the key that its sample has."""
    sql = func.coalesce(results.c.sample_sql, compiled_code.c.code).label("sql")
    query = select(nodes.c.unique_id, results.c.definition_id, sql)
    query = query.select_from(_LAST_RESULTS.join(compiled_code, results.c.compiled_id == compiled_code.c.id)).where(
        findings.c.incident_id == incident_id,
        nodes.c.type == "test",
        results.c.outcome.in_([Outcome.FAIL, Outcome.WARN]),
        results.c.definition_id.is_not(None),
    )
    latest = {row.unique_id: row for row in fetch(db, query.order_by(results.c.at))}.values()
    defined = load_definitions(db, (row.definition_id for row in latest))
    return [FailingQuery(r.unique_id, r.sql.strip()) for r in latest if not declares_monitor(defined[r.definition_id])]


def sample_rows(db: Connection, result_ids: Iterable[int]) -> dict[int, list[dict[str, Any]]]:
    contents = defaultdict(list)
    for batch in batches(result_ids):
        stored = select(samples.c.result_id, samples.c.content).where(samples.c.result_id.in_(batch))
        for result_id, content in fetch(db, stored.order_by(samples.c.position)):
            contents[result_id].append(content)
    return contents
