"""Read and write checks and their findings."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from msgspec.structs import asdict
from sqlalchemy import Connection, Select, case, func, select

from riverhead.domain.findings import CHECK_KIND_OF_TYPE, NO_FILTERED_ROWS, NO_ROWS, Check, CheckKind, Ending, Finding
from riverhead.domain.monitors import Recovery
from riverhead.domain.runs import Anomaly, Outcome
from riverhead.store.functions import time_of
from riverhead.store.nodes import StoredNode
from riverhead.store.rows import fetch, fetch_in, insert_in_scope, insert_one, insert_rows, update_rows
from riverhead.store.schema import checks, definitions, findings, invocations, monitors, nodes, resources, results

# These two need a query that joins a check's resource, and outer-joins its node and its monitor.
CHECK_ID = func.coalesce(
    monitors.c.public_id, nodes.c.unique_id, resources.c.public_id + ":" + checks.c.metric, resources.c.public_id
)
_defined = definitions.alias("defined")
_VERSION, _SOURCE = (
    select(column).where(_defined.c.id == nodes.c.definition_id).correlate(nodes).scalar_subquery()
    for column in _defined.c["version", "source_name"]
)
# All versions of a model, and of its unit test, have the same name. A source's check is named like its monitors.
_DISTINCT_NAME = case(
    (nodes.c.type == "source", _SOURCE + "." + nodes.c.name + f".{CheckKind.SOURCE_FRESHNESS}"),
    (nodes.c.type == "model", nodes.c.name + ".v" + _VERSION),
    (nodes.c.type == "unit_test", nodes.c.name + "_v" + _VERSION),
)
CHECK_NAME = func.coalesce(
    monitors.c.name, _DISTINCT_NAME, nodes.c.name, resources.c.name + "." + checks.c.metric, resources.c.name
)
MONITOR_JOIN = monitors.c.check_id == checks.c.id
RESULT_AT = time_of(results.c.at)  # to compare with the times in other tables
FOUND_NO_ROWS = results.c.max_loaded_at.startswith("0001-")
AGE = case((FOUND_NO_ROWS, None), else_=results.c.age_seconds).label("age_seconds")
# A result's message as people read it. The stored one stays dbt's, for Elementary's relations.
RESULT_MESSAGE = case(
    (FOUND_NO_ROWS & (results.c.freshness_filter != ""), NO_FILTERED_ROWS),
    (FOUND_NO_ROWS, NO_ROWS),
    else_=results.c.message,
).label("message")
# Joins a check to its active finding. The scope is included so that the partial index is used.
ACTIVE_FINDING_JOIN = (
    (findings.c.scope_id == checks.c.scope_id) & (findings.c.check_id == checks.c.id) & findings.c.ended_at.is_(None)
)
# A check that is failing stays so when it is skipped. These need the outer join above.
CURRENT_RESULT_ID = func.coalesce(findings.c.last_result_id, checks.c.latest_result_id)
CURRENT_RESULT_JOIN = results.c.id == CURRENT_RESULT_ID
CURRENT_OUTCOME = func.coalesce(findings.c.outcome, checks.c.latest_outcome)
CURRENT_AT = case((findings.c.id.is_(None), checks.c.latest_at), else_=RESULT_AT)
# Checks, joined to the tables that `CHECK_ID` and `CHECK_NAME` need.
NAMED_CHECKS = checks.join(resources).outerjoin(nodes, checks.c.node_id == nodes.c.id).outerjoin(monitors, MONITOR_JOIN)
# Findings, joined to their last result and to the tables that `CHECK_ID` and `CHECK_NAME` need.
NAMED_FINDINGS = (
    findings.join(checks)
    .join(resources, checks.c.resource_id == resources.c.id)
    .join(results, findings.c.last_result_id == results.c.id)
    .outerjoin(nodes, checks.c.node_id == nodes.c.id)
    .outerjoin(monitors, MONITOR_JOIN)
)
_CHECK_COLUMNS = checks.c[Check.__struct_fields__]


def checks_of_nodes(db: Connection, scope_id: int, checked: Collection[StoredNode], job_id: int) -> dict[int, Check]:
    """Return each node's check, by the node's key. A test that reads no known table belongs to its job."""
    stored = fetch_in(db, select(checks.c.node_id, *_CHECK_COLUMNS), checks.c.node_id, (node.id for node in checked))
    found = {node_id: Check(*state) for node_id, *state in stored}
    new = [node for node in checked if node.id not in found]
    rows = ({"kind": CHECK_KIND_OF_TYPE[n.type], "node_id": n.id, "resource_id": n.resource_id or job_id} for n in new)
    keys = insert_in_scope(db, checks, scope_id, rows)
    return found | {node.id: Check(key) for node, key in zip(new, keys, strict=True)}


def check_of_job(db: Connection, scope_id: int, job_id: int) -> Check:
    row = {"kind": CheckKind.JOB, "resource_id": job_id, "scope_id": scope_id}
    found = fetch(db, select(*_CHECK_COLUMNS).filter_by(node_id=None, **row))
    return Check(*found[0]) if found else Check(insert_one(db, checks, row))


def save_checks(db: Connection, changed: Iterable[Check]) -> None:
    update_rows(db, checks, map(asdict, changed))


def active_findings(db: Connection, scope_id: int) -> dict[int, Finding]:
    """Return a scope's active findings, by the key of their check."""
    query = select(*findings.c[Finding.__struct_fields__])
    rows = db.execute(query.where(findings.c.scope_id == scope_id, findings.c.ended_at.is_(None))).mappings()
    return {row["check_id"]: Finding(**{**row, "outcome": Outcome(row["outcome"])}) for row in rows}


def save_findings(db: Connection, scope_id: int, changed: Collection[Finding]) -> None:
    update_rows(db, findings, (asdict(finding) for finding in changed if finding.id))
    insert_rows(db, findings, (asdict(finding) | {"scope_id": scope_id} for finding in changed if not finding.id))


def first_failure_after(db: Connection, check_id: int, after: datetime | None) -> tuple[int, datetime] | None:
    bad = [outcome for outcome in Outcome if outcome.is_bad]
    query = select(results.c.id, results.c.at).where(results.c.check_id == check_id, results.c.outcome.in_(bad))
    row = db.execute((query.where(results.c.at > after) if after else query).order_by(results.c.at).limit(1)).first()
    return (row.id, row.at) if row else None


def imported_first_failure(db: Connection, check: Check) -> tuple[int, datetime] | None:
    """Return the key and time of the result that began a check's failure, if it is imported and has no finding."""
    is_failing = check.decided_at is not None and not check.is_passing
    if not (is_failing and (first := first_failure_after(db, check.id, check.passed_at))):
        return None
    imported = select(results.c.id).join(invocations).where(invocations.c.imported.is_not(None))
    has_finding = select(findings.c.id).filter_by(first_result_id=first[0]).exists()
    return first if db.scalar(imported.where(results.c.id == first[0], ~has_finding)) else None


def end_as_accepted(db: Connection, finding_ids: Iterable[int], at: datetime) -> None:
    ending = {"ended_at": at, "ending": Ending.RESOLVED, "recovery": Recovery.ACCEPTED}
    update_rows(db, findings, ({"id": key, **ending} for key in finding_ids))


def end_as_removed(db: Connection, finding_ids: Iterable[int], at: datetime) -> None:
    update_rows(db, findings, ({"id": key, "ended_at": at, "ending": Ending.REMOVED} for key in finding_ids))


def load_anomalies(db: Connection, result_ids: Iterable[int]) -> dict[int, tuple[Anomaly, ...] | None]:
    """Return the anomalies of each result, by its key."""
    return dict(fetch_in(db, select(*results.c["id", "signs"]), results.c.id, result_ids))


def checks_by_key(db: Connection, keys: Iterable[int]) -> dict[int, Check]:
    return {row.id: Check(*row) for row in fetch_in(db, select(*_CHECK_COLUMNS), checks.c.id, keys)}


def select_failing_checks(scope_ids: Collection[int]) -> "Select[Any]":
    """Return a query for the keys of the checks that have an active finding."""
    return select(findings.c.check_id).where(findings.c.scope_id.in_(scope_ids), findings.c.ended_at.is_(None))


def failing_tests(db: Connection, scope_id: int) -> list[int]:
    return list(db.scalars(select_failing_checks([scope_id]).join(checks).where(checks.c.kind == CheckKind.TEST)))
