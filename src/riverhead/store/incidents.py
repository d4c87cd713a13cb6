"""Read and write incidents and their timelines."""

import re
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Connection, Select, Text, case, func, or_, select, type_coerce

from riverhead.domain.findings import CheckKind, Ending
from riverhead.domain.incidents import Event, Incident, Resolution, Severity
from riverhead.domain.pages import Page, Paging
from riverhead.store.checks import CHECK_ID, CHECK_NAME, NAMED_FINDINGS
from riverhead.store.resources import resource_keys
from riverhead.store.rows import batches, fetch, insert_in_scope, insert_new_rows, insert_rows, paged, update_rows
from riverhead.store.schema import checks, findings, incidents, outbox, resources, results, timeline

_COLUMNS = [resources.c.public_id if name == "root" else incidents.c[name] for name in Incident.__struct_fields__]


def active_incidents(db: Connection, scope_id: int) -> list[Incident]:
    return _load(db, (incidents.c.scope_id == scope_id) & incidents.c.resolved_at.is_(None))


def all_incidents(db: Connection, scope_id: int) -> list[Incident]:
    return _load(db, incidents.c.scope_id == scope_id)


def resolved_between(db: Connection, scope_id: int, after: datetime, until: datetime) -> list[Incident]:
    resolved_at = incidents.c.resolved_at
    return _load(db, (incidents.c.scope_id == scope_id) & (resolved_at > after) & (resolved_at <= until))


class Feed(Struct, frozen=True):
    """The filters of a list of incidents."""

    status: Literal["active", "open", "acknowledged", "resolved", "all"] = "active"
    severity: Severity | None = None
    kind: CheckKind | None = None
    assignee: str | None = None
    text: str | None = None
    roots: tuple[str, ...] = ()  # these match `text` too, since it names something that they reach
    since: datetime | None = None  # leaves out incidents that were resolved before this


def feed_page(
    db: Connection, scope_ids: Collection[int], feed: Feed, paging: Paging, quiet_ids: Collection[int]
) -> Page[Incident]:
    """Return a page of incidents: active ones worst first, those of quiet scopes next, then the latest resolved."""
    is_active, in_incident = incidents.c.resolved_at.is_(None), findings.c.incident_id == incidents.c.id
    conditions: list[ColumnElement[bool]] = [incidents.c.scope_id.in_(scope_ids)]
    of_findings = select(findings.c.incident_id).select_from(NAMED_FINDINGS).where(findings.c.scope_id.in_(scope_ids))
    if feed.status != "all":
        conditions.append(~is_active if feed.status == "resolved" else is_active)
    if feed.status in ("open", "acknowledged"):
        conditions.append(incidents.c.status == feed.status)
    if feed.severity:
        conditions.append(incidents.c.severity == feed.severity)
    if feed.kind:
        # A late or slow job fails a pipeline metric.
        is_of_kind = (checks.c.kind == feed.kind) | (resources.c.type == feed.kind)
        conditions.append(incidents.c.id.in_(of_findings.where(is_of_kind)))
    if feed.assignee:
        conditions.append(incidents.c.assignee.icontains(feed.assignee, autoescape=True))
    if feed.text:
        conditions.append(_mentions(feed.text.removesuffix(" (confirmed)"), feed.roots, of_findings))
    if feed.since:
        conditions.append(is_active | (incidents.c.resolved_at >= feed.since))

    rank = case({level.value: -level.rank for level in Severity}, value=incidents.c.severity)
    size = select(-func.count()).where(in_incident).scalar_subquery()
    order = (case((is_active, rank), else_=1), case((is_active, size), else_=0), incidents.c.resolved_at.desc())
    group = case((~is_active, 2), (incidents.c.scope_id.in_(quiet_ids), 1), else_=0)
    query = select(incidents.c.id).where(*conditions).order_by(group, *order, incidents.c.id)
    keys, total = paged(db, query, paging)
    found = incidents_by_id(db, [key for (key,) in keys])
    return Page([found[key] for (key,) in keys], total)


def _mentions(text: str, roots: Sequence[str], of_findings: "Select[Any]") -> ColumnElement[bool]:
    """Return the condition for an incident's number, or for a text in its title, reasons, root, checks or errors."""
    if re.fullmatch(r"#[0-9]{1,18}", text):
        return incidents.c.id == int(text[1:])

    def in_any(*columns: ColumnElement[Any]) -> ColumnElement[bool]:
        return or_(*(column.icontains(text, autoescape=True) for column in columns))

    names = resources.c["public_id", "name"]
    return or_(
        in_any(*incidents.c["title", "ticket_id", "assignee"], type_coerce(incidents.c.reasons, Text)),
        select(resources.c.id)
        .where(resources.c.id == incidents.c.root_id, in_any(*names) | resources.c.public_id.in_(roots))
        .exists(),
        incidents.c.id.in_(of_findings.where(in_any(CHECK_ID, CHECK_NAME, results.c.message, *names))),
        incidents.c.id == (int(text) if re.fullmatch(r"[0-9]{1,18}", text) else 0),
    )


def milestones(
    db: Connection, scope_ids: Collection[int], since: datetime
) -> list[tuple[datetime, datetime | None, datetime | None]]:
    """Return when each incident since then was opened, acknowledged and resolved, unless it joined another."""
    taken = select(func.min(timeline.c.at)).where(timeline.c.incident_id == incidents.c.id)
    taken = taken.where(timeline.c.kind == "acknowledged")
    query = select(incidents.c.opened_at, taken.scalar_subquery(), incidents.c.resolved_at)
    is_own = func.coalesce(incidents.c.resolution, "").not_in([Resolution.MERGED, Resolution.REGROUPED])
    return fetch(db, query.where(incidents.c.scope_id.in_(scope_ids), incidents.c.opened_at >= since, is_own))


def incidents_by_id(db: Connection, ids: Collection[int]) -> dict[int, Incident]:
    return {incident.id: incident for batch in batches(ids) for incident in _load(db, incidents.c.id.in_(batch))}


def save_incidents(db: Connection, scope_id: int, changed: Sequence[Incident]) -> dict[int, int]:
    """Save incidents, and return the real id of each new one by the negative id that it had until now."""
    roots = resource_keys(db, scope_id, {incident.root for incident in changed})
    rows = [asdict(incident) | {"root_id": roots[incident.root]} for incident in changed]
    update_rows(db, incidents, (row for row in rows if row["id"] > 0))
    new = [row for row in rows if row["id"] < 0]
    return dict(zip((row["id"] for row in new), insert_in_scope(db, incidents, scope_id, new), strict=True))


def add_events(db: Connection, events: Iterable[tuple[int, Event]]) -> None:
    """Add timeline events. Every change of an incident has one, so this also puts the incidents in the outbox."""
    events = list(events)
    note_changes(db, (incident_id for incident_id, _ in events))
    insert_rows(db, timeline, (asdict(event) | {"incident_id": incident_id} for incident_id, event in events))


def timeline_of(db: Connection, incident_id: int) -> list[Event]:
    query = select(*timeline.c[Event.__struct_fields__]).where(timeline.c.incident_id == incident_id)
    return [Event(*row) for row in fetch(db, query.order_by(timeline.c.id))]


def timeline_with_merged(db: Connection, incident_id: int) -> list[Event]:
    """Return an incident's timeline, with the notes and tickets of those that were merged into it."""
    query = select(*timeline.c["id", "incident_id"], *timeline.c[Event.__struct_fields__])
    rows, merged = fetch(db, query.where(timeline.c.incident_id == incident_id)), [incident_id]
    while any(row.kind == "merged" for row in rows) and (
        merged := list(db.scalars(select(incidents.c.id).where(incidents.c.merged_into.in_(merged))))
    ):
        rows += fetch(db, query.where(timeline.c.incident_id.in_(merged), timeline.c.kind.in_(["note", "ticket"])))
    return [
        Event(at, actor, kind, text if key == incident_id else f"On #{key}: {text}")
        for _, key, at, actor, kind, text in sorted(rows)
    ]


def last_opened_with(db: Connection, scope_id: int, text: str) -> int | None:
    """Return the latest active incident whose first event begins with this text."""
    query = select(func.max(incidents.c.id)).join_from(incidents, timeline).filter_by(kind="opened")
    query = query.where(incidents.c.scope_id == scope_id, incidents.c.resolved_at.is_(None))
    found: int | None = db.scalar(query.where(timeline.c.text.startswith(text, autoescape=True)))
    return found


def end_findings(db: Connection, incident_id: int, at: datetime) -> None:
    active = findings.update().where(findings.c.incident_id == incident_id, findings.c.ended_at.is_(None))
    db.execute(active.values(ended_at=at, ending=Ending.RESOLVED))


def pin_findings(db: Connection, incident_id: int, *, taken_from: Collection[int] = ()) -> None:
    """Keep an incident's findings in it permanently, together with those of the incidents in `taken_from`."""
    held = findings.update().where(findings.c.incident_id.in_([incident_id, *taken_from]))
    db.execute(held.values(incident_id=incident_id, pinned=True))


def _load(db: Connection, condition: ColumnElement[bool]) -> list[Incident]:
    query = select(*_COLUMNS).join_from(incidents, resources).where(condition).order_by(incidents.c.id)
    return [Incident(*row) for row in fetch(db, query)]


def note_changes(db: Connection, incident_ids: Iterable[int]) -> None:
    """Put incidents in the outbox. One stays there until it is resolved and its last alerts are queued."""
    insert_new_rows(db, outbox, ({"incident_id": key} for key in set(incident_ids)))
