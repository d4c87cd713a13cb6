"""Learn when the rows of a table's buckets arrive, and decide which buckets are due to be judged.

A lag is the time since a bucket's end. All that is known comes from looking at the table, so where looks are frequent
the lag of each load is known and gets a margin. Where they are rare, a bucket is due at a lag at which earlier looks
found their buckets complete.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from msgspec.structs import replace

from riverhead.domain.monitors import Arrival, Arrivals
from riverhead.monitor_types.base import ActiveMonitor

_DAY, _WEEK = timedelta(days=1), timedelta(weeks=1)
_REMEMBERED_DAYS = 14
_RARE_LOOKS = timedelta(hours=11)  # apart, or more
_LOOK_JITTER = timedelta(minutes=30)
_MARGIN = timedelta(hours=2)
_OUTLIER = timedelta(hours=3)  # later than most loads: a fault or a repair, from which nothing is learned
_FIRST_WAIT = timedelta(hours=6)  # of a declared monitor's first scan, which is expected to give a verdict
_GROWTH, _GROWTH_IN_SAMPLE = 1.05, 2  # by which a bucket must gain rows to have been incomplete
_NEARLY_FULL = 0.92  # a smaller loss is never a finding
_RECENT_BUCKETS = 8


class Look(NamedTuple):
    """A look is one run of a monitor."""

    now: datetime
    previous: datetime | None  # the time of the look before
    bucket: timedelta
    built_at: datetime | None = None  # for a model, while its next build is not overdue
    is_sampled: bool = False  # its counts of rows vary by chance

    @property
    def is_rare(self) -> bool:
        return self.previous is None or self.now - self.previous >= _RARE_LOOKS


class Patience(NamedTuple):
    """This is how long a monitor waits for rows where the table's history does not say."""

    first_if_filled: timedelta  # at its first scan, for a bucket that has fewer rows than usual
    first_if_empty: timedelta
    once_late: timedelta = timedelta(0)
    learns_first: bool = False  # it assumes no schedule that it has not seen


def patience_of(monitor: ActiveMonitor, *, table_has_freshness: bool) -> Patience:
    options = monitor.options
    if options.automatic:  # its first scan only sets a baseline for contents, and the table may always run days behind
        return Patience(timedelta(0) if options.reads_contents else _DAY, _WEEK, learns_first=True)
    # A late load is for freshness to report. Its rows count as missing once the next load is due.
    must_report = options.replaces_pipeline_freshness or options.blocking or monitor.declaration.test_key
    return Patience(_FIRST_WAIT, _FIRST_WAIT, _DAY * (table_has_freshness and not must_report))


def observe(known: Arrivals, counts: Mapping[datetime, int], look: Look) -> Arrivals:
    """Learn from a scan's counts of rows, which are keyed by the ends of their buckets, oldest first."""
    days = {each.end.date(): each for each in known.days}
    growth = _GROWTH_IN_SAMPLE if look.is_sampled else _GROWTH
    newest = max((end for end, rows in counts.items() if rows), default=None)
    for end, rows in counts.items():
        before, seen = known.rows.get(end), look.now - end
        if before is not None and known.scanned_at and rows > growth * before + bool(before):
            waited = min(known.scanned_at - end + _LOOK_JITTER, seen)
            arrival = Arrival(end, waited if look.is_rare else seen, seen, in_parts=before > 0)
        elif before is None and end == newest:
            arrival = Arrival(end, timedelta(0) if look.is_rare else seen, seen)
        else:
            continue
        same_day = days.get(end.date(), arrival)
        later = max(same_day, arrival, key=lambda each: each.lag)
        days[end.date()] = replace(later, in_parts=arrival.in_parts or same_day.in_parts)
    # Enough buckets are kept to see the next scan's window grow, and to know the same bucket of the day or week before.
    kept = sorted({**known.rows, **counts}.items())[-max(_RECENT_BUCKETS, int(2 * _DAY / look.bucket)) :]
    recent = sorted(days.values(), key=lambda each: each.end)[-_REMEMBERED_DAYS:]
    return replace(known, days=tuple(recent), rows=dict(kept), scanned_at=look.now)


def earliest_lag(days: Sequence[Arrival]) -> timedelta:
    """Return the lag before which a look is unlikely to find a bucket's rows."""
    return min((each.seen for each in days), default=timedelta(0)) - _LOOK_JITTER


def due_end(known: Arrivals, counts: Mapping[datetime, int], look: Look, patience: Patience) -> datetime | None:
    """Return the end of the latest bucket that is due. `known` has already observed these counts.

    A bucket is due when its rows are there, or when they are overdue.
    """
    ends, ordinary = list(counts), _ordinary(known.days)
    in_parts = any(each.in_parts for each in ordinary)
    # Rows from after a model's last build show that something else writes to it.
    is_written = look.built_at and any(rows and end - look.bucket >= look.built_at for end, rows in counts.items())
    for end in reversed(ends):
        rows, lag = counts[end], look.now - end
        if rows and not in_parts and rows >= _NEARLY_FULL * _usual_rows(known, end, look):
            return end
        if look.built_at and look.built_at < end and not is_written:
            continue
        if look.previous is None:
            wait = patience.first_if_filled if rows else patience.first_if_empty
        elif rows and not in_parts and len(ordinary) > 2:
            wait = timedelta(0)
        else:
            wait = overdue_lag(known, end, look) + patience.once_late * (not (rows or look.is_rare))
            wait = max(wait, _unknown_lag(known, end)) if patience.learns_first and not rows else wait
        if lag >= wait:
            return end
    return None


def overdue_lag(known: Arrivals, end: datetime, look: Look) -> timedelta:
    """Return the lag at which the rows of the bucket with this end should have arrived."""
    days = [each for each in known.days if each.end != end]
    if not days:
        return _DAY
    lags = [each.lag for each in _ordinary(days)]
    # A new time of day is believed after two days, and a load that rests at weekends after one week.
    usual = max(
        earliest_lag(days),
        *lags,
        min(each.lag for each in days[-2:]),
        *(each.lag for each in days if each.end.date() == (end - _WEEK).date() and not each.in_parts),
    )
    if not look.is_rare:
        # A table with short buckets whose rows come at once needs little patience.
        doubt = min(_DAY, max(look.bucket, 6 * earliest_lag(days))) / len(days) ** 2
        usual += min(_MARGIN, look.bucket) + doubt + max(lags) - sorted(lags)[len(lags) // 2]
    return min(usual, _WEEK)


def _unknown_lag(known: Arrivals, end: datetime) -> timedelta:
    """Return how long loads may yet turn out to rest: for a week until one is seen, and over the first weekend."""
    if len(known.days) < 2:
        return _WEEK + _DAY
    if end.weekday() > 4 and all(each.end.weekday() <= 4 for each in known.days):
        return (7 - end.weekday()) * _DAY + earliest_lag(known.days)
    return timedelta(0)


def _ordinary(days: Sequence[Arrival]) -> list[Arrival]:
    lags = sorted(each.lag for each in days)
    return [each for each in days if each.lag <= lags[int(0.7 * (len(lags) - 1))] + _OUTLIER]


def _usual_rows(known: Arrivals, end: datetime, look: Look) -> float:
    earlier = [rows for other, rows in known.rows.items() if other < end]
    season = _DAY if look.bucket < _DAY else _WEEK
    return max(median(earlier or [0]), known.rows.get(end - season, 0))


def awaited_build(builds: Sequence[datetime], now: datetime) -> datetime | None:
    """Return a model's last build, unless the next one is overdue. The builds are sorted, oldest first."""
    waits = [later - earlier for earlier, later in pairwise(builds)]
    # It takes a week to show the longest wait of a model that rests at weekends.
    longest = max(waits) if builds and builds[-1] - builds[0] >= _WEEK else _WEEK
    return builds[-1] if builds and now - builds[-1] <= 1.1 * longest + _MARGIN else None
