"""Build the query that finds the longest time without a new row in each bucket."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlglot import exp

from riverhead.domain.metrics import FRESHNESS, ROW_COUNT, Measure, Point
from riverhead.monitors.scans.source import ScanSource
from riverhead.monitors.scans.times import bucket_number
from riverhead.warehouses.dialect import Sql, call

_LOOK_BACK = timedelta(days=7)


class GapQuery:
    """This query finds the gaps inside each bucket, so that the engine never has to sort the whole table."""

    def __init__(self, source: ScanSource, *, with_counts: bool) -> None:
        self._source, self._with_counts = source, with_counts

    def tree(self) -> Sql:
        source, buckets = self._source, self._source.buckets
        assert source.time
        since = buckets[0][0] - (timedelta() if source.scan.newest_before else _LOOK_BACK)
        seconds = source.time.seconds(since, buckets[-1][1])
        time, bucket = exp.column("rh_time"), exp.column("rh_bucket")
        rows = source.rows([bucket_number(seconds, buckets).as_("rh_bucket"), exp.alias_(seconds, "rh_time")], since)
        order = exp.Order(expressions=[source.dialect.ordered(time)])
        before = exp.Window(this=call(source.dialect.lag, time), partition_by=[bucket], order=order)
        gaps = exp.select(bucket, time, exp.Sub(this=time, expression=before).as_("rh_gap")).from_(rows)
        found = (call("COUNT", exp.Star()), call("MIN", time), call("MAX", time), call("MAX", exp.column("rh_gap")))
        named = (value.as_(f"rh_{position}") for position, value in enumerate(found))
        return exp.select(bucket, *named).from_(gaps.subquery("rh_gaps")).group_by(bucket)

    def counts(self, rows: Sequence[tuple[Any, ...]]) -> dict[int, int]:
        return {int(row[0]): int(row[1]) for row in rows}

    def points(self, rows: Sequence[tuple[Any, ...]]) -> Iterator[Point]:
        found = {int(bucket): [float(value or 0) for value in values] for bucket, *values in rows}
        earlier = [last for position, (_, _, last, _) in found.items() if position < 0]
        if known := self._source.scan.newest_before:
            earlier.append(known.timestamp())
        newest = max(earlier, default=None)
        for position, (start, end) in enumerate(self._source.buckets):
            count, waits = 0, list[float]()
            if position in found:
                present, first, last, longest = found[position]
                count, waits, newest = int(present), [longest, 0 if newest is None else first - newest], last
            if self._with_counts:
                yield Point(Measure(ROW_COUNT), start, end, float(count), count)
            if newest is not None:
                wait = round(max([*waits, end.timestamp() - newest]), 3)
                yield Point(Measure(FRESHNESS), start, end, wait, count, source_value=iso_time(newest))


def iso_time(seconds: float) -> str | None:
    try:
        return datetime.fromtimestamp(seconds, UTC).isoformat()
    except (OverflowError, ValueError, OSError):  # engines know more years than Python
        return None
