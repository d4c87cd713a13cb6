"""Build the query that takes all measures of each bucket, or of each segment in it, in one pass."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlglot import exp

from riverhead.domain.errors import WarehouseError
from riverhead.domain.metrics import EVENT_FRESHNESS, NOT_FINITE, ROW_COUNT, Measure, Point
from riverhead.monitors.scans.column_metrics import ColumnAggregates
from riverhead.monitors.scans.gaps import iso_time
from riverhead.monitors.scans.source import ScanSource, parenthesize
from riverhead.warehouses.dialect import Sql, call, number, text

_MAX_EVENT_AGE = timedelta(days=366)  # an older event may be off by a daylight saving shift
_MAX_SKEW = timedelta(hours=15)  # by which a time without a zone can seem to lie ahead
_TOTAL = re.compile(r"[\s(]*(?:sum|count|count_?if)\s*\(", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:case|filter|if|iff|nullif)\b", re.IGNORECASE)
Results = Mapping[str, float | None]


Groups = dict[
    int, tuple[int, "array[float]"]
]  # by the bucket's position: its rows, and its aggregates with NaN as null


class AggregateQuery:
    def __init__(self, source: ScanSource) -> None:
        self._source = source
        self._measures: list[Measure] = []
        self._known = {column.name: column for column in source.scan.columns}
        self._columns: dict[str, ColumnAggregates] = {}
        self._events: dict[str, Sql] = {}
        self._aggregates: dict[tuple[str, str], Sql] = {}  # by column and name
        self._reads_any_column = False

    @property
    def width(self) -> int:
        return len(self._aggregates)

    def add(self, measure: Measure) -> None:
        self._measures.append(measure)
        name = measure.column or ""
        if measure.metric == EVENT_FRESHNESS:
            alias = f"rh_event_{self.width}"
            self._events[alias] = self._event_value(name)
            self._aggregates[name, EVENT_FRESHNESS] = call("MAX", exp.column(alias))
        elif measure.aggregate:  # its value and whether that is finite are two measures of one aggregate
            self._aggregates[name, measure.aggregate] = self._source.dialect.as_double(parenthesize(measure.aggregate))
            self._reads_any_column = True
        elif measure.metric != ROW_COUNT:
            if name not in self._known:
                raise WarehouseError(f"{self._source.scan.table.full_name} has no `{name}` column")
            if name not in self._columns:
                self._columns[name] = ColumnAggregates(self._known[name], self._source.dialect)
            for needed in self._columns[name].needed_for(measure.metric):
                if (name, needed) not in self._aggregates:
                    self._aggregates[name, needed] = self._columns[name].sql(needed)

    def tree(self) -> Sql:
        source, keys = self._source, {}
        if source.time:
            keys["rh_bucket"] = source.bucket()
        if source.scan.scan_key.dimensions:
            keys["rh_segment"] = source.segment()
        values = [exp.alias_(value, name) for name, value in (keys | self._events).items()]
        read = self._known if self._reads_any_column else self._columns
        values += [exp.column(name, quoted=True) for name in read]
        results = [call("COUNT", exp.Star()).as_("rh_count")]
        results += [exp.alias_(value, f"rh_{n}", copy=False) for n, value in enumerate(self._aggregates.values())]
        rows = source.rows(values or [number(1).as_("rh_one")])
        query = exp.select(*keys, *results, copy=False).from_(rows, copy=False).group_by(*keys, copy=False)
        return self._capped(query) if "rh_segment" in keys else query

    def by_segment(self, rows: Sequence[tuple[Any, ...]]) -> dict[str | None, Callable[[], Iterable[Point]]]:
        """Return a function for each segment that makes its points. They take ten times the memory of the numbers."""
        source = self._source
        spans: list[tuple[datetime | None, datetime]] = [*source.buckets] or [(None, source.scan.end)]
        is_segmented = bool(source.scan.scan_key.dimensions)
        segments: dict[str | None, Groups] = defaultdict(dict)
        if not is_segmented:
            segments[None] = dict.fromkeys(range(len(spans)), (0, array("d", [math.nan] * self.width)))
        for row in map(list, rows):
            position = int(row.pop(0)) if source.time else 0
            segment = row.pop(0) if is_segmented else None
            if 0 <= position < len(spans):
                values = list(map(_as_float, row[1 : self.width + 1]))
                segments[segment][position] = int(row[0]), array("d", values)
        in_order = sorted(segments, key=lambda segment: (min(segments[segment]), segment))
        return {segment: partial(self._points, spans, segment, segments[segment]) for segment in in_order}

    def counts(self, rows: Sequence[tuple[Any, ...]]) -> Counter[int]:
        """Return the rows of each bucket, by its position."""
        has_time, counts = bool(self._source.time), Counter[int]()
        for row in rows:
            counts[int(row[0]) if has_time else 0] += int(row[has_time + bool(self._source.scan.scan_key.dimensions)])
        return counts

    def is_capped(self, rows: Sequence[tuple[Any, ...]]) -> bool:
        return bool(self._source.scan.scan_key.dimensions and rows and rows[0][-1] > len(rows))

    def _points(
        self, spans: Sequence[tuple[datetime | None, datetime]], segment: str | None, groups: Groups
    ) -> Iterator[Point]:
        for position, (count, values) in sorted(groups.items()):
            results: dict[str, dict[str, float | None]] = defaultdict(dict)
            for (column, name), value in zip(self._aggregates, values, strict=True):
                if not math.isnan(value):
                    results[column][name] = value if math.isfinite(value) else None
            start, end = spans[position]
            for measure in self._measures:
                if found := self._measured(measure, results[measure.column or ""], count, start, end):
                    yield Point(measure, start, end, found[0], found[1], segment, found[2])

    def _measured(
        self, measure: Measure, results: Results, count: int, start: datetime | None, end: datetime
    ) -> tuple[float, int, str | None] | None:
        if measure.metric == ROW_COUNT:
            return float(count), count, None
        if measure.aggregate:
            value = results.get(measure.aggregate)
            is_null, picks_rows = measure.aggregate not in results, _CONDITION.search(measure.aggregate)
            if is_null and (picks_rows or not count):  # no row was there to take it of
                return (0.0, count, None) if is_total(measure.aggregate) and measure.metric != NOT_FINITE else None
            if measure.metric == NOT_FINITE:
                return (100.0, count, None) if value is None else None
            return None if value is None else (value, count, None)
        if measure.metric != EVENT_FRESHNESS:
            found = self._columns[measure.column or ""].measured(measure.metric, results, count)
            return (*found, None) if found else None
        seconds = results.get(EVENT_FRESHNESS)
        if start:
            return (end - start).total_seconds() if seconds is None else round(seconds, 3), count, None
        return None if seconds is None else (max(0, round(end.timestamp() - seconds, 3)), count, iso_time(seconds))

    def _event_value(self, written: str) -> Sql:
        """Return SQL for how long an event took to arrive, or for when it happened if there is no time column."""
        scan = self._source.scan
        happened = self._source.time_value(written).seconds(scan.start - _MAX_EVENT_AGE, scan.end)
        if self._source.time:
            return exp.Sub(this=self._source.seconds(), expression=exp.Paren(this=happened))
        # A row that is dated in the future says nothing about when the last one came.
        return exp.Case().when(
            exp.LT(this=happened, expression=number(int((scan.end + _MAX_SKEW).timestamp()))), happened
        )

    def _capped(self, groups: Sql) -> Sql:
        """Limit the query to the largest segments. Its last column counts the groups before the limit."""
        scan, ordered, segment = self._source.scan, self._source.dialect.ordered, exp.column("rh_segment")
        size = exp.Window(this=call("SUM", exp.column("rh_count")), partition_by=[segment])
        order = exp.Order(expressions=[ordered(exp.column("rh_size"), descending=True), ordered(segment)])
        rank, total = exp.Window(this=call("DENSE_RANK"), order=order), exp.Window(this=call("COUNT", exp.Star()))
        sized = _over(groups, "rh_groups", size.as_("rh_size"))
        ranked = _over(sized, "rh_sized", rank.as_("rh_rank"), total.as_("rh_total"))
        wanted: Sql = exp.column("rh_rank") <= scan.max_segments
        if scan.kept_segments:
            wanted = exp.or_(wanted, segment.isin(*map(text, scan.kept_segments)))
        return _over(ranked, "rh_ranked").where(wanted, copy=False)


def is_total(sql: str) -> bool:
    """Return whether a user's aggregate is a sum or a count, which is 0 over no rows."""
    return bool(_TOTAL.match(sql))


def _as_float(value: Any) -> float:
    """Return NaN for a null, and infinity for all that is not finite."""
    return math.nan if value is None else float(value) if math.isfinite(value) else math.inf


def _over(query: Sql, name: str, *added: Sql) -> Sql:
    return exp.select(exp.Star(), *added).from_(query.subquery(name, copy=False), copy=False)
