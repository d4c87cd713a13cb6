"""The queue of deliveries. A sender claims one, and marks it as sent only after the service has responded."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Connection, func, select

from riverhead.alerts.core.types import PARTLY_DELIVERED, Delivery
from riverhead.domain.alerts import DeliveryState
from riverhead.store.rows import fetch, insert_new_rows
from riverhead.store.schema import audiences, deliveries

_WAITING = deliveries.c.state == DeliveryState.WAITING
_REFUSED = deliveries.c.state == DeliveryState.REFUSED
_SELECT_DELIVERIES = select(
    *deliveries.c["delivery_id", "channel", "room", "message", "reason", "audience_id", "id", "attempts"],
    *audiences.c["key", "thread"],
).select_from(deliveries.outerjoin(audiences))


class Unsent(NamedTuple):
    """A delivery that is waiting or was refused."""

    id: int
    channel: str
    room: str
    state: str
    error: str | None
    created_at: datetime
    tried_at: datetime | None
    next_try_at: datetime
    paused_until: datetime | None


def add_deliveries(db: Connection, scope_id: int, new: Iterable[Delivery], now: datetime) -> None:
    """Queue deliveries, except those whose `delivery_id` is known. An empty digest is recorded but never sent."""
    rows = (
        asdict(each)
        | {"scope_id": scope_id, "created_at": now, "next_try_at": now}
        | {"state": DeliveryState.EMPTY if each.is_empty_digest else DeliveryState.WAITING}
        for each in new
    )
    insert_new_rows(db, deliveries, rows)


def is_known(db: Connection, delivery_id: str) -> bool:
    return db.scalar(select(deliveries.c.id).filter_by(delivery_id=delivery_id)) is not None


def waiting(db: Connection, scope_ids: Collection[int]) -> list[Delivery]:
    query = _SELECT_DELIVERIES.where(_waiting_in(scope_ids)).order_by(deliveries.c.id)
    return [Delivery(*row) for row in fetch(db, query)]


def waiting_channels(db: Connection, scope_ids: Collection[int]) -> list[str]:
    return list(db.scalars(select(deliveries.c.channel).where(_waiting_in(scope_ids)).distinct()))


def claimants(db: Connection) -> list[str]:
    return list(db.scalars(select(deliveries.c.sender).where(_WAITING, deliveries.c.sender.is_not(None)).distinct()))


def claimed(db: Connection, scope_ids: Collection[int], channel: str) -> list[int]:
    query = select(deliveries.c.id).where(_waiting_for(scope_ids, channel), deliveries.c.sender.is_not(None))
    return list(db.scalars(query.order_by(deliveries.c.id)))


def release(db: Connection, /, sender: str, **values: object) -> None:
    """Release a sender's claims, and set any other columns. The deliveries stay due."""
    held = deliveries.update().where(_WAITING, deliveries.c.sender == sender)
    db.execute(held.values(sender=None, claimed_until=None, **values))


def paused_until(db: Connection, scope_ids: Collection[int], channel: str) -> datetime | None:
    """Return the time until which the service has asked all senders to wait."""
    until: datetime | None = db.scalar(
        select(func.max(deliveries.c.paused_until)).where(_waiting_for(scope_ids, channel))
    )
    return until


def next_due(db: Connection, scope_ids: Collection[int], channel: str, now: datetime) -> Unsent | None:
    """Return the unclaimed delivery that is due first and has no earlier one of its audience waiting."""
    earlier = deliveries.alias("earlier")
    blocked = select(earlier.c.id).where(
        earlier.c.audience_id == deliveries.c.audience_id,
        earlier.c.id < deliveries.c.id,
        earlier.c.state == DeliveryState.WAITING,
    )
    query = select(*deliveries.c[Unsent._fields]).order_by(deliveries.c.next_try_at, deliveries.c.id).limit(1)
    rows = fetch(db, query.where(_waiting_for(scope_ids, channel), _is_unclaimed(now), ~blocked.exists()))
    return Unsent(*rows[0]) if rows else None


def claim(db: Connection, row: Unsent, sender: str, now: datetime, until: datetime) -> Delivery | None:
    """Claim a delivery for a sender. Return None if another sender claimed it first."""
    unchanged = (
        deliveries.update().filter_by(id=row.id, next_try_at=row.next_try_at).where(_WAITING, _is_unclaimed(now))
    )
    if not db.execute(unchanged.values(sender=sender, claimed_until=until)).rowcount:
        return None
    return Delivery(*fetch(db, _SELECT_DELIVERIES.where(deliveries.c.id == row.id))[0])


def were_earlier_refused(db: Connection, delivery: Delivery) -> bool:
    """Return whether every earlier message to this delivery's audience was refused."""
    if delivery.audience_id is None:
        return False
    query = select(*deliveries.c["state", "error"]).filter_by(audience_id=delivery.audience_id).where(~_WAITING)
    rows = fetch(db, query)
    return bool(rows) and all(row.state == DeliveryState.REFUSED and row.error != PARTLY_DELIVERED for row in rows)


def mark_sent(db: Connection, delivery: Delivery, thread: str | None, now: datetime) -> None:
    _finish_attempt(db, delivery, state=DeliveryState.SENT, error=None, tried_at=now)
    if thread and delivery.audience_id:
        db.execute(audiences.update().filter_by(id=delivery.audience_id).values(thread=thread))


def mark_refused(db: Connection, delivery: Delivery, error: str | None, now: datetime) -> None:
    _finish_attempt(db, delivery, state=DeliveryState.REFUSED, error=error, tried_at=now)


def postpone(db: Connection, delivery: Delivery, error: str, now: datetime, until: datetime, *, pause: bool) -> None:
    """Set the time of a delivery's next attempt. With `pause`, its whole channel waits until then."""
    _finish_attempt(db, delivery, error=error, tried_at=now, next_try_at=until, paused_until=until if pause else None)


def set_channel_error(db: Connection, scope_ids: Collection[int], channel: str, error: str, now: datetime) -> None:
    db.execute(deliveries.update().where(_waiting_for(scope_ids, channel)).values(error=error, tried_at=now))


def expire_channel(
    db: Connection, scope_ids: Collection[int], channel: str, untried_since: datetime, now: datetime
) -> None:
    """Refuse the deliveries to a channel that no sender has tried since then, as it was removed or renamed."""
    queued = _waiting_for(scope_ids, channel)
    last = db.scalar(select(func.max(func.coalesce(deliveries.c.tried_at, deliveries.c.created_at))).where(queued))
    if last and last < untried_since:
        refused = {"state": DeliveryState.REFUSED, "error": "the channel is no longer in the settings", "tried_at": now}
        db.execute(deliveries.update().where(queued).values(refused))


def make_due(db: Connection, scope_ids: Collection[int], now: datetime) -> None:
    later = deliveries.update().where(_waiting_in(scope_ids), deliveries.c.next_try_at > now)
    db.execute(later.values(next_try_at=now))


def requeue_refused(db: Connection, scope_ids: Collection[int], since: datetime, audience: int = 0) -> None:
    """Queue refused deliveries again, unless a later message to the same audience has been sent."""
    later = deliveries.alias("later")
    overtaken = select(later.c.id).where(
        later.c.audience_id == deliveries.c.audience_id,
        later.c.id > deliveries.c.id,
        later.c.state == DeliveryState.SENT,
    )
    refused = deliveries.update().where(_REFUSED, deliveries.c.scope_id.in_(scope_ids), deliveries.c.tried_at > since)
    refused = refused.filter_by(audience_id=audience) if audience else refused
    db.execute(refused.where(~overtaken.exists()).values(state=DeliveryState.WAITING, error=None))


def unsent(db: Connection, scope_ids: Collection[int], refused_since: datetime) -> list[Unsent]:
    """Return the waiting deliveries and then the recently refused ones, each oldest first."""
    query = select(*deliveries.c[Unsent._fields]).where(deliveries.c.scope_id.in_(scope_ids)).order_by(deliveries.c.id)
    rows = fetch(db, query.where(_WAITING)) + fetch(db, query.where(_REFUSED, deliveries.c.tried_at > refused_since))
    return [Unsent(*row) for row in rows]


def has_failed(db: Connection, scope_ids: Collection[int], channels: Collection[str], since: datetime) -> bool:
    """Return whether a delivery is waiting after an error, or has been refused since then."""
    query = select(deliveries.c.id).where(deliveries.c.scope_id.in_(scope_ids), deliveries.c.channel.in_(channels))
    failed = (_WAITING & deliveries.c.error.is_not(None)) | (_REFUSED & (deliveries.c.tried_at >= since))
    return db.scalar(query.where(failed).limit(1)) is not None


def _waiting_in(scope_ids: Collection[int]) -> ColumnElement[bool]:
    return _WAITING & deliveries.c.scope_id.in_(scope_ids)


def _waiting_for(scope_ids: Collection[int], channel: str) -> ColumnElement[bool]:
    return _waiting_in(scope_ids) & (deliveries.c.channel == channel)


def _is_unclaimed(now: datetime) -> ColumnElement[bool]:
    return deliveries.c.sender.is_(None) | (deliveries.c.claimed_until < now)


def _finish_attempt(db: Connection, delivery: Delivery, **values: object) -> None:
    update = deliveries.update().where(deliveries.c.id == delivery.id, _WAITING)
    db.execute(update.values(sender=None, claimed_until=None, attempts=delivery.attempts + 1, **values))
