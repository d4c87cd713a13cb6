"""Sum up the last 30 days of incidents: how many opened, and how soon they were acknowledged and resolved."""

from collections import Counter
from collections.abc import Collection
from datetime import UTC, date, datetime, time, timedelta
from statistics import median

from msgspec import Struct

from riverhead.store import incidents
from riverhead.store.database import Connection

DAYS = 30


class Delay(Struct, frozen=True):
    median_seconds: float
    count: int


class Trend(Struct, frozen=True):
    opened: dict[date, int]  # on each day in UTC, oldest first
    to_acknowledge: Delay | None
    to_resolve: Delay | None


def incident_trend(db: Connection, scope_ids: Collection[int], now: datetime) -> Trend:
    days = [now.astimezone(UTC).date() - timedelta(days=back) for back in reversed(range(DAYS))]
    rows = incidents.milestones(db, scope_ids, datetime.combine(days[0], time(), UTC))
    counts = Counter(min(opened.astimezone(UTC).date(), days[-1]) for opened, _, _ in rows)
    acknowledged = [at - opened for opened, at, _ in rows if at]
    resolved = [at - opened for opened, _, at in rows if at]
    return Trend({day: counts[day] for day in days}, _delay(acknowledged), _delay(resolved))


def _delay(waits: Collection[timedelta]) -> Delay | None:
    return Delay(median(max(0, wait.total_seconds()) for wait in waits), len(waits)) if waits else None
