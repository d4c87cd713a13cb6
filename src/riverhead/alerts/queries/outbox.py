"""The incidents that a sender has to look at, and the destinations that have been notified of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import asdict
from sqlalchemy import Connection, select

from riverhead.alerts.core.types import Audience
from riverhead.domain.incidents import RAN_LATE
from riverhead.store.rows import batches, fetch, fetch_in, insert_one, update_rows
from riverhead.store.schema import audiences, findings, incidents, outbox, timeline

TICKET_REQUEST, ASKED_FOR = "ticket_request", "Asked for a ticket in "  # an event's kind, and how its text begins


class OutboxEntry(NamedTuple):
    id: int
    noticed_at: datetime | None  # when a sender first saw the incident
    root_id: int


class Predecessor(NamedTuple):
    incident_id: int  # the later incident
    id: int
    resolved_at: datetime


def outbox_of(db: Connection, scope_id: int) -> dict[int, OutboxEntry]:
    """Return a scope's outbox by incident id."""
    query = select(*outbox.c["incident_id", "id", "noticed_at"], incidents.c.root_id).join_from(outbox, incidents)
    return {key: OutboxEntry(*row) for key, *row in fetch(db, query.where(incidents.c.scope_id == scope_id))}


def mark_noticed(db: Connection, rows: Iterable[OutboxEntry], now: datetime) -> None:
    update_rows(db, outbox, ({"id": row.id, "noticed_at": now} for row in rows if row.noticed_at is None))


def clear(db: Connection, incident_ids: Collection[int]) -> None:
    for batch in batches(incident_ids):
        db.execute(outbox.delete().where(outbox.c.incident_id.in_(batch)))


def audiences_of(db: Connection, incident_ids: Iterable[int]) -> defaultdict[int, list[Audience]]:
    query = select(*audiences.c[Audience.__struct_fields__]).order_by(audiences.c.id)
    by_incident = defaultdict(list)
    for row in fetch_in(db, query, audiences.c.incident_id, incident_ids):
        by_incident[row.incident_id].append(Audience(*row))
    return by_incident


def save_audience(db: Connection, audience: Audience) -> int:
    if audience.id:
        update_rows(db, audiences, [asdict(audience)])
        return audience.id
    return insert_one(db, audiences, {name: value for name, value in asdict(audience).items() if name != "id"})


def late_runs(db: Connection, incident_ids: Iterable[int]) -> dict[int, list[str]]:
    """Return, by incident, the timeline's descriptions of runs that were late between two checks."""
    query = select(*timeline.c["incident_id", "text"]).filter_by(kind=RAN_LATE).order_by(timeline.c.id)
    by_incident = defaultdict(list)
    for key, text in fetch_in(db, query, timeline.c.incident_id, incident_ids):
        by_incident[key].append(text)
    return by_incident


def tickets_asked_for(db: Connection, incident_ids: Iterable[int]) -> defaultdict[int, set[str]]:
    """Return, by incident, the channels in which a person has asked for a ticket."""
    query, by_incident = select(*timeline.c["incident_id", "text"]).filter_by(kind=TICKET_REQUEST), defaultdict(set)
    for key, text in fetch_in(db, query, timeline.c.incident_id, incident_ids):
        by_incident[key].add(text.removeprefix(ASKED_FOR).removesuffix("."))
    return by_incident


def thread_of(db: Connection, audience_id: int) -> str | None:
    return db.scalar(select(audiences.c.thread).filter_by(id=audience_id))


def save_thread(db: Connection, audience_id: int, thread: str) -> int:
    """Save an audience's thread, and return its incident's id."""
    update = audiences.update().filter_by(id=audience_id).values(thread=thread)
    incident_id: int = db.execute(update.returning(audiences.c.incident_id)).scalar_one()
    return incident_id


def earlier_incidents(db: Connection, scope_id: int, incident_ids: Iterable[int], since: datetime) -> list[Predecessor]:
    """Return the incidents resolved since then that share their root and a check with one of these."""
    later, past, past_findings = incidents.alias("later"), incidents.alias("past"), findings.alias("past_findings")
    shared = select(findings.c.id).join_from(findings, past_findings, findings.c.check_id == past_findings.c.check_id)
    shared = shared.where(findings.c.incident_id == later.c.id, past_findings.c.incident_id == past.c.id)
    query = select(later.c.id.label("incident_id"), past.c.id, past.c.resolved_at)
    query = query.join_from(later, past, later.c.root_id == past.c.root_id)
    query = query.where(past.c.scope_id == scope_id, past.c.resolved_at >= since, shared.exists())
    return [Predecessor(*row) for row in fetch_in(db, query, later.c.id, incident_ids)]
