"""Find the findings that a person has resolved by hand while their checks still fail."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Select, func, select

from riverhead.domain.findings import Ending
from riverhead.store.checks import NAMED_FINDINGS, RESULT_AT
from riverhead.store.nodes import IN_PROJECT
from riverhead.store.rows import update_rows
from riverhead.store.schema import checks, findings, monitors

_later = findings.alias("later")
_FAILS_AGAIN = (
    (_later.c.scope_id == findings.c.scope_id)
    & (_later.c.check_id == findings.c.check_id)
    & _later.c.ended_at.is_(None)
)
_DISMISSED = (
    select(findings.c.id)
    .select_from(NAMED_FINDINGS)
    .where(findings.c.ending == Ending.RESOLVED, findings.c.recovery.is_(None), checks.c.decided_at <= RESULT_AT)
    .where(checks.c.node_id.is_(None) | IN_PROJECT, monitors.c.removed_at.is_(None))
    .where(~select(_later.c.id).where(_FAILS_AGAIN).exists())
)


def in_scopes(scope_ids: Collection[int]) -> "Select[Any]":
    return _DISMISSED.where(findings.c.scope_id.in_(scope_ids))


def resources_in(db: Connection, scope_id: int) -> set[int]:
    return set(db.scalars(in_scopes([scope_id]).with_only_columns(checks.c.resource_id)))


def of_incident(db: Connection, incident_id: int) -> list[int]:
    return list(db.scalars(_DISMISSED.where(findings.c.incident_id == incident_id)))


def restore(db: Connection, incident_id: int) -> None:
    update_rows(db, findings, ({"id": key, "ended_at": None, "ending": None} for key in of_incident(db, incident_id)))


def successor_of(db: Connection, incident_id: int) -> int | None:
    """Return an active incident in which one of this incident's checks fails."""
    query = select(func.min(_later.c.incident_id)).select_from(findings.join(_later, _FAILS_AGAIN))
    found: int | None = db.scalar(query.where(findings.c.incident_id == incident_id))
    return found
