"""Read and write monitors, and the details that only their results have."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import asdict, replace
from sqlalchemy import Connection, func, select

from riverhead.domain.elementary_ids import elementary_hash
from riverhead.domain.findings import CheckKind, Ending
from riverhead.domain.monitors import (
    MANY_PARTS,
    Layout,
    MonitorProgress,
    Recovery,
    ResolvedMonitor,
    ResultPart,
    Subject,
)
from riverhead.domain.pipeline import SCHEDULED_METRICS
from riverhead.domain.resources import name_key
from riverhead.domain.runs import Outcome
from riverhead.monitor_types.base import ActiveMonitor, Declaration, Monitor, StoredMonitor
from riverhead.monitor_types.registry import MONITOR_TYPES
from riverhead.monitors.views import CheckState
from riverhead.store.checks import ACTIVE_FINDING_JOIN
from riverhead.store.rows import batches, fetch, fetch_in, insert_in_scope, insert_rows, update_rows
from riverhead.store.samples import save_samples
from riverhead.store.schema import checks, findings, monitors, resources, result_parts, results, schema_columns


def has_monitors(db: Connection, scope_id: int | None = None) -> bool:
    query = select(monitors.c.id).where(monitors.c.removed_at.is_(None))
    return db.scalar((query.filter_by(scope_id=scope_id) if scope_id else query).limit(1)) is not None


def stored_monitors(db: Connection, scope_id: int, resource_id: int | None = None) -> list[StoredMonitor]:
    """Return all monitors of a scope or of one resource in it, including the removed ones."""
    is_removed, is_failing = monitors.c.removed_at.is_not(None), findings.c.id.is_not(None)
    # The columns are in the order of the fields of `StoredMonitor`.
    query = select(
        *monitors.c["id", "check_id"],
        *resources.c["id", "public_id"],
        *monitors.c["public_id", "name", "type", "column_name", "declared", "progress"],
        is_removed,
        is_failing,
        findings.c.incident_id,
        *results.c["outcome", "message", "at"],
    ).select_from(
        monitors.join(checks)
        .join(resources, checks.c.resource_id == resources.c.id)
        .outerjoin(findings, ACTIVE_FINDING_JOIN)
        .outerjoin(results, checks.c.latest_result_id == results.c.id)
    )
    query = query.where(resources.c.id == resource_id) if resource_id else query
    rows = fetch(db, query.where(monitors.c.scope_id == scope_id).order_by(monitors.c.id))
    return [replace(StoredMonitor(*row), monitor=_options(row.declared)) for row in rows]


def check_states(db: Connection, scope_id: int, metrics: Collection[str]) -> list[CheckState]:
    """Return those checks of these metrics that are failing, and those with a schedule that were last on time.

    A job whose lateness could not be checked is included too, and stands for its models.
    """
    query = select(
        *checks.c["resource_id", "metric", "latest_at", "latest_outcome"],
        *resources.c["public_id", "name"],
        *findings.c["outcome", "incident_id"],
        results.c.message,
    ).select_from(
        checks.join(resources)
        .outerjoin(findings, ACTIVE_FINDING_JOIN)
        .outerjoin(results, findings.c.last_result_id == results.c.id)
    )
    query = query.where(checks.c.scope_id == scope_id, checks.c.metric.in_(metrics))
    query = query.where(resources.c.last_seen_at.is_(None) | (resources.c.type == "job"))
    passing = checks.c.metric.in_(SCHEDULED_METRICS) & (checks.c.latest_outcome == Outcome.PASS)
    unchecked = (resources.c.type == "job") & checks.c.latest_outcome.in_([Outcome.SKIPPED, Outcome.UNKNOWN])
    return [CheckState(*row) for row in fetch(db, query.where(findings.c.id.is_not(None) | passing | unchecked))]


def resolved_monitors_of(db: Connection, check_ids: Iterable[int]) -> dict[int, ResolvedMonitor | None]:
    """Return what each monitor measures, by its check's key. A removed monitor has None."""
    query = select(*monitors.c["check_id", "progress", "removed_at"])
    rows = fetch_in(db, query, monitors.c.check_id, check_ids)
    return {row.check_id: None if row.removed_at else row.progress.resolved for row in rows}


def add_monitors(db: Connection, scope_id: int, new: Sequence[Declaration]) -> list[ActiveMonitor]:
    rows = ({"kind": CheckKind.MONITOR, "resource_id": each.subject.key} for each in new)
    check_ids = insert_in_scope(db, checks, scope_id, rows)
    pairs = list(zip(new, check_ids, strict=True))
    rows = (_declared(each) | {"check_id": check_id, "progress": MonitorProgress()} for each, check_id in pairs)
    keys = insert_in_scope(db, monitors, scope_id, rows)
    return [ActiveMonitor(each, key=key, check_id=check_id) for (each, check_id), key in zip(pairs, keys, strict=True)]


def save_declarations(db: Connection, changed: Iterable[ActiveMonitor]) -> None:
    rows = (_declared(m.declaration) | {"id": m.key, "progress": m.progress, "removed_at": None} for m in changed)
    update_rows(db, monitors, rows)


def save_progress(db: Connection, moved: Iterable[ActiveMonitor]) -> None:
    update_rows(db, monitors, ({"id": monitor.key, "progress": monitor.progress} for monitor in moved))


def remove_monitors(db: Connection, gone: Collection[StoredMonitor], at: datetime) -> None:
    update_rows(db, monitors, ({"id": monitor.key, "removed_at": at} for monitor in gone))
    for batch in batches(monitor.check_id for monitor in gone if monitor.failing):
        theirs = findings.update().where(findings.c.check_id.in_(batch), findings.c.ended_at.is_(None))
        db.execute(theirs.values(ended_at=at, ending=Ending.REMOVED))


def save_recovery(db: Connection, finding_id: int, recovery: Recovery) -> int:
    """Save why a finding ended, and return its incident's key."""
    update = findings.update().filter_by(id=finding_id).values(recovery=recovery)
    incident_id: int = db.execute(update.returning(findings.c.incident_id)).scalar_one()
    return incident_id


def save_parts(db: Connection, parts: Sequence[tuple[int, str, ResultPart]]) -> None:
    """Save parts of results. Each is given with its result's key and its public id."""
    rows = (
        asdict(part) | {"result_id": result_id, "public_id": public_id, "column_name": part.column}
        for result_id, public_id, part in parts
    )
    insert_rows(db, result_parts, rows)
    save_samples(db, [(result_id, public_id, part.rows) for result_id, public_id, part in parts])


def reuse_parts(db: Connection, check_id: int, result_id: int, parts: Sequence[ResultPart]) -> bool:
    """Let a result share the parts of the check's previous one, if they are many, the same, and have no samples."""
    if len(parts) <= MANY_PARTS or any(part.rows for part in parts):
        return False
    previous = select(func.coalesce(results.c.parts_of, results.c.id))
    key = db.scalar(
        previous.join_from(checks, results, results.c.id == checks.c.latest_result_id).where(checks.c.id == check_id)
    )
    query = select(*result_parts.c["subtype", "column_name", "outcome", "failures", "message", "issue_id"])
    wanted = [(p.subtype, p.column, p.outcome, p.failures, p.message, p.issue_id) for p in parts]
    if fetch(db, query.filter_by(result_id=key).order_by(result_parts.c.id)) != wanted:
        return False
    update_rows(db, results, [{"id": result_id, "parts_of": key}])
    return True


def save_layout(db: Connection, scope_id: int, subject: Subject, layout: Layout, at: datetime) -> None:
    """Save a table's columns, unless they are the same as those saved last."""
    assert subject.table
    of_table = schema_columns.c.resource_id == subject.key
    latest = select(func.max(schema_columns.c.at)).where(of_table).scalar_subquery()
    query = select(*schema_columns.c["name", "data_type"]).where(of_table, schema_columns.c.at == latest)
    before = {(name, data_type) for name, data_type in fetch(db, query)}
    if before == set(layout):
        return
    db.execute(schema_columns.delete().where(of_table, schema_columns.c.at == at))
    table, known = subject.table.full_name.upper(), {name_key(name) for name, _ in before}
    common = {"scope_id": scope_id, "resource_id": subject.key, "full_table_name": table, "at": at}
    rows = (
        {
            "public_id": elementary_hash(table, name, data_type),
            "name": name,
            "data_type": data_type,
            "is_new": bool(known) and name_key(name) not in known,
        }
        for name, data_type in layout
    )
    insert_rows(db, schema_columns, (common | row for row in rows))


def _options(declared: dict[str, Any]) -> Monitor | None:
    return msgspec.convert(declared, MONITOR_TYPES[declared["type"]]) if declared else None


def _declared(declaration: Declaration) -> dict[str, Any]:
    return {
        "public_id": declaration.id,
        "name": declaration.name,
        "type": declaration.type,
        "column_name": declaration.column,
        "test_id": declaration.test_key,
        "declared": declaration.monitor or {},
    }
