"""Build the SQL for times in a scan.

The engine is asked only for seconds since 1970. Zones and calendars are worked out here and sent as constants, so every
engine agrees on them.
"""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from itertools import groupby
from zoneinfo import ZoneInfo

from sqlglot import exp

from riverhead.domain.metrics import DAY_SECONDS
from riverhead.domain.runs import Window
from riverhead.domain.tables import TypeClass
from riverhead.warehouses.dialect import Dialect, Sql, number, text

_DAY = timedelta(days=1)
_MAX_CLOCK_SHIFT = timedelta(hours=2)
_ZONED_TEXT = ("%Z", "%UTC", "%:%+%", "%:%-%")


class TimeValue:
    """This is a column or expression that holds times. `zone` applies to the values that carry no time zone."""

    def __init__(self, value: Sql, kind: TypeClass, zone: str, dialect: Dialect) -> None:
        self.value, self.kind, self._dialect = value, kind, dialect
        self._zone = ZoneInfo("UTC" if kind is TypeClass.INSTANT else zone)

    def seconds(self, start: datetime, end: datetime) -> Sql:
        """Return SQL for the seconds since 1970 in UTC, allowing for daylight saving between `start` and `end`."""
        dialect, value = self._dialect, self.value
        if self.kind is TypeClass.TEXT:
            instant = dialect.as_instant(exp.Nullif(this=value, expression=text("")))
            local_time = dialect.seconds(instant, TypeClass.INSTANT)
        else:
            local_time = dialect.seconds(value, self.kind)
        changes, last = self._offset_changes(start, end)
        if not changes and not last:
            return local_time
        cases: list[tuple[Sql, Sql]] = [
            (exp.LT(this=local_time, expression=number(until)), number(offset)) for until, offset in changes
        ]
        if self.kind is TypeClass.TEXT:
            zoned = exp.or_(*(exp.Like(this=value, expression=text(pattern)) for pattern in _ZONED_TEXT))
            cases.insert(0, (zoned, number(0)))
        return exp.Paren(this=exp.Sub(this=local_time, expression=exp.Paren(this=_case(cases, number(last)))))

    def between(self, start: datetime, end: datetime) -> Sql:
        """Compare the bare value with constants, so that partitions and indexes prune. A few more rows may pass."""
        low, high = min(self._local_times(start)), max(self._local_times(end))
        if self.kind is TypeClass.TEXT:  # ISO text sorts by its date, which is that of any zone
            first, last = (text(local_time.date().isoformat()) for local_time in (low - 2 * _DAY, high + 3 * _DAY))
        else:
            if self.kind is TypeClass.DATE:
                low, high = _next_midnight(low), _next_midnight(high)
            first, last = (self._dialect.time_constant(local_time, self.kind) for local_time in (low, high))
        return exp.and_(exp.GTE(this=self.value, expression=first), exp.LT(this=self.value, expression=last))

    def since(self, start: datetime) -> Sql:
        """Return the lower half of `between`."""
        return self.between(start, start).this

    def _local_times(self, instant: datetime) -> list[datetime]:
        """Return an instant's local time by the old and the new offset, since after a change a row may use either."""
        utc = instant.astimezone(UTC).replace(tzinfo=None)
        return [utc + timedelta(seconds=self._offset(at.timestamp())) for at in (instant - _MAX_CLOCK_SHIFT, instant)]

    def _offset_changes(self, start: datetime, end: datetime) -> tuple[list[tuple[int, int]], int]:
        """Return each UTC offset with the local time until which it holds, and the final offset.

        A local time that occurs twice is taken as its first occurrence.
        """
        changes = []
        days = range(int(start.timestamp()) - DAY_SECONDS, int(end.timestamp()) + DAY_SECONDS, DAY_SECONDS)
        offset = self._offset(days.start)
        for day in days:
            if (after := self._offset(day + DAY_SECONDS)) != offset:
                at = day + bisect_left(range(day, day + DAY_SECONDS), True, key=lambda s: self._offset(s) == after)
                changes.append((at + max(offset, after), offset))
                offset = after
        return changes, offset

    def _offset(self, seconds: float) -> int:
        return int((datetime.fromtimestamp(seconds, self._zone).utcoffset() or timedelta()).total_seconds())


def bucket_number(seconds: Sql, buckets: Sequence[Window]) -> Sql:
    """Return SQL for a time's index in `buckets`. It is negative before them, and too large after them."""
    cases, position = [], 0
    for length, equals in groupby(buckets, key=lambda bucket: bucket[1] - bucket[0]):
        run, width = list(equals), int(length.total_seconds())
        origin = int(run[0][0].timestamp()) - position * width
        elapsed = exp.Paren(this=exp.Sub(this=seconds, expression=number(origin)))
        # `typed` keeps SQLGlot from adding casts: the seconds are not integers.
        found = exp.Floor(this=exp.Div(this=elapsed, expression=number(width), typed=True))
        cases.append((exp.LT(this=seconds, expression=number(int(run[-1][1].timestamp()))), found))
        position += len(run)
    return exp.Cast(this=_case(cases[:-1], cases[-1][1]), to=exp.DataType.build("int"))


def _case(cases: Sequence[tuple[Sql, Sql]], otherwise: Sql) -> Sql:
    ifs = [exp.If(this=when, true=then) for when, then in cases]
    return exp.Case(ifs=ifs, default=otherwise) if ifs else otherwise


def _next_midnight(local_time: datetime) -> datetime:
    return local_time if local_time.time() == time() else datetime.combine(local_time.date() + _DAY, time())
