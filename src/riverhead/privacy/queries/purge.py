"""Find and rewrite the stored values of a column that was marked as personal after they were recorded."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Column, ColumnElement, Connection, Text, select, type_coerce

from riverhead.domain.investigations import Investigation
from riverhead.domain.runs import Outcome
from riverhead.store import schema
from riverhead.store.invocations import revision_update
from riverhead.store.rows import batches, fetch, fetch_in, update_rows
from riverhead.store.schema import checks, findings, invocations, nodes, resources, result_parts, results, samples
from riverhead.store.types import JsonText

Rewrite = Callable[[str], str]

_RESULTS = results.join(invocations).outerjoin(checks).outerjoin(resources, checks.c.resource_id == resources.c.id)


class SampleToCheck(NamedTuple):
    id: int
    result_id: int
    part_id: str | None  # set only for an anomaly's sample
    content: dict[str, Any]
    definition_id: int | None
    compiled_id: int | None
    resource: str | None


class ErrorToCheck(NamedTuple):
    check_id: int | None
    message: str
    definition_id: int | None
    compiled_id: int | None
    unique_id: str | None
    kind: str | None  # of its check
    resource: str | None


def overwrite_deleted_bytes(db: Connection) -> None:
    """Make SQLite erase old values from free space. Postgres frees them at its next vacuum."""
    if db.dialect.name == "sqlite":
        db.exec_driver_sql("PRAGMA secure_delete = ON")


def stored_samples(db: Connection, scope_id: int) -> list[SampleToCheck]:
    columns = (*samples.c["id", "result_id", "part_id", "content"], *results.c["definition_id", "compiled_id"])
    query = select(*columns, resources.c.public_id).select_from(_RESULTS.join(samples))
    return [SampleToCheck(*row) for row in fetch(db, query.where(invocations.c.scope_id == scope_id))]


def replace_samples(db: Connection, contents: dict[int, dict[str, Any] | None]) -> None:
    """Replace the content of samples, by key. None deletes the sample."""
    for batch in batches(contents):
        _mark_revised(db, results.c.id.in_(select(samples.c.result_id).where(samples.c.id.in_(batch))))
        db.execute(samples.delete().where(samples.c.id.in_([key for key in batch if contents[key] is None])))
    update_rows(db, samples, ({"id": key, "content": row} for key, row in contents.items() if row is not None))


def stored_errors(db: Connection, scope_id: int) -> list[ErrorToCheck]:
    """Return the distinct errors, each with its check and the node or monitored table that it is about."""
    query = select(*results.c[ErrorToCheck._fields[:4]], nodes.c.unique_id, checks.c.kind, resources.c.public_id)
    query = query.select_from(_RESULTS.outerjoin(nodes, results.c.node_id == nodes.c.id))
    query = query.where(invocations.c.scope_id == scope_id, results.c.outcome == Outcome.ERROR)
    return [ErrorToCheck(*row) for row in fetch(db, query.where(results.c.message.is_not(None)).distinct())]


def replace_error(db: Connection, scope_id: int, old: str, new: str, check_id: int | None) -> None:
    in_scope = results.c.invocation_key.in_(select(invocations.c.id).filter_by(scope_id=scope_id))
    same = (results.c.check_id == check_id) & (results.c.message == old) & in_scope
    _mark_revised(db, same)
    db.execute(results.update().where(same).values(message=new))
    db.execute(revision_update((invocations.c.scope_id == scope_id) & (invocations.c.error == old)).values(error=new))


def measured_resources(db: Connection, scope_id: int) -> dict[int, str]:
    """Return the ids of the tables that have series of a column or a dimension, by their keys."""
    c = schema.series.c
    query = select(*resources.c["id", "public_id"]).join_from(schema.series, resources).where(c.scope_id == scope_id)
    return dict(fetch(db, query.where(c.column_name.is_not(None) | c.dimension.is_not(None)).distinct()))


def rewrite_monitor_texts(db: Connection, scope_id: int, resource_id: int, rewrite: Rewrite) -> None:
    """Rewrite what a table's monitors have reported, and the incidents and messages that repeat it."""
    check_ids: list[int] = list(db.scalars(select(checks.c.id).filter_by(resource_id=resource_id)))
    theirs = results.c.check_id.in_(check_ids)
    their_parts = result_parts.c.result_id.in_(select(results.c.id).where(theirs))
    changed = _rewrite(db, results.c.message, theirs, rewrite)
    changed |= _rewrite(db, result_parts.c.message, their_parts, rewrite)
    if changed:
        _mark_revised(db, theirs)
        rewrite_incident_texts(db, scope_id, check_ids, rewrite)


def withhold_imported_parts(db: Connection, anomalies: Collection[SampleToCheck], text: str) -> None:
    """Replace the whole description of imported anomalies, since Elementary words them in its own way."""
    query = select(*result_parts.c["id", "public_id"]).where(result_parts.c.test_type.is_not(None))
    parts = fetch_in(db, query, result_parts.c.result_id, {sample.result_id for sample in anomalies})
    ids = {sample.part_id for sample in anomalies}
    update_rows(db, result_parts, ({"id": p.id, "message": text, "other": None} for p in parts if p.public_id in ids))


def stored_investigations(db: Connection, scope_id: int) -> list[tuple[int, Investigation]]:
    """Return the investigations, each with the key of its check."""
    query = select(*findings.c["check_id", "investigation"]).filter_by(scope_id=scope_id)
    return list(map(tuple, fetch(db, query.where(findings.c.investigation.is_not(None)))))


def rewrite_incident_texts(db: Connection, scope_id: int, check_ids: Collection[int], rewrite: Rewrite) -> None:
    """Rewrite the incidents that these checks' findings were part of, and the messages about them."""
    incidents, deliveries, timeline = schema.incidents, schema.deliveries, schema.timeline
    theirs = select(findings.c.incident_id).where(findings.c.check_id.in_(check_ids))
    keys = select(incidents.c.id).where(incidents.c.id.in_(theirs) | incidents.c.merged_into.in_(theirs))
    linked = deliveries.c.audience_id.in_(select(schema.audiences.c.id).where(schema.audiences.c.incident_id.in_(keys)))
    places: list[tuple[Column[Any], ColumnElement[bool]]] = [
        (incidents.c.title, incidents.c.id.in_(keys)),
        (incidents.c.reasons, incidents.c.id.in_(keys)),
        (timeline.c.text, timeline.c.incident_id.in_(keys)),
        (findings.c.suspects, findings.c.incident_id.in_(keys)),
        (findings.c.investigation, findings.c.incident_id.in_(keys)),
        (deliveries.c.message, (deliveries.c.scope_id == scope_id) & (linked | deliveries.c.audience_id.is_(None))),
    ]
    for column, condition in places:
        _rewrite(db, column, condition, rewrite)
    # A language model may have put a value in other words, and its summaries are written again on demand.
    db.execute(schema.summaries.delete().filter_by(scope_id=scope_id))


def _rewrite(db: Connection, column: Column[Any], condition: ColumnElement[bool], rewrite: Rewrite) -> bool:
    changed = []
    query = select(column.table.c.id, type_coerce(column, Text)).where(condition, column.is_not(None))
    for key, text in fetch(db, query):
        old = msgspec.json.decode(text) if isinstance(column.type, JsonText) else text
        if (new := _rewrite_strings(old, rewrite)) != old:
            changed.append({"id": key, column.name: new})
    update_rows(db, column.table, changed)
    return bool(changed)


def _rewrite_strings(value: object, rewrite: Rewrite) -> object:
    if isinstance(value, dict):
        return {key: _rewrite_strings(inner, rewrite) for key, inner in value.items()}
    if isinstance(value, list):
        return [_rewrite_strings(inner, rewrite) for inner in value]
    return rewrite(value) if isinstance(value, str) else value


def _mark_revised(db: Connection, condition: ColumnElement[bool]) -> None:
    db.execute(revision_update(invocations.c.id.in_(select(results.c.invocation_key).where(condition))))
