"""Build the queries of a scan, send them, and turn their rows into points."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from riverhead.domain.errors import WarehouseError
from riverhead.domain.metrics import FRESHNESS, ROW_COUNT, SEGMENT_ROWS, Measure, Point
from riverhead.monitors.scans.aggregates import AggregateQuery, is_total
from riverhead.monitors.scans.gaps import GapQuery
from riverhead.monitors.scans.segments import SegmentQuery
from riverhead.monitors.scans.source import Scan, ScanSource
from riverhead.warehouses.base import Warehouse
from riverhead.warehouses.dialect import Sql, verbatim

TABLE_MARK = "{table}"


class CustomQuery:
    """This runs a user's own query, which returns one number."""

    def __init__(self, source: ScanSource, measure: Measure) -> None:
        self._source, self._measure = source, measure

    def tree(self) -> Sql:
        table = self._source.dialect.relation(self._source.scan.table)
        return verbatim((self._measure.query or "").replace(TABLE_MARK, table))

    def counts(self, rows: Sequence[tuple[Any, ...]]) -> dict[int, int]:
        return {}

    def points(self, rows: Sequence[tuple[Any, ...]]) -> Iterator[Point]:
        value = rows[0][0] if rows else None
        if value is None and not is_total(re.sub(r"(?i)^\s*select\b", "", self._measure.query or "")):
            raise WarehouseError("the query returned no value; if that means 0, write it so with COALESCE")
        value = value or 0
        if len(rows) > 1 or (rows and len(rows[0]) > 1) or not isinstance(value, int | float | Decimal):
            raise WarehouseError("the query must return a single number; to count a query's rows, use `rows_of`")
        if not math.isfinite(value):
            raise WarehouseError(f"the query returned {value}, which is not a finite number")
        yield Point(self._measure, None, self._source.scan.end, float(value))


class ScanPoints(NamedTuple):
    """A scan can have millions of points, so they are made for one segment at a time."""

    segments: dict[str | None, list[Callable[[], Iterable[Point]]]]  # the key is None if there are no dimensions
    rows: dict[datetime, int]  # by the end of each bucket, oldest first
    capped: bool = False  # some segments were left out

    def of_segment(self, segment: str | None) -> list[Point]:
        return [point for make in self.segments.get(segment, ()) for point in make()]

    @property
    def points(self) -> list[Point]:
        return [point for segment in self.segments for point in self.of_segment(segment)]


def statements(scan: Scan, warehouse: Warehouse) -> list[str]:
    """Return the SQL that `run_scan` would send. The warehouse is asked only for the types of expressions."""
    return [warehouse.dialect.render(query.tree()) for query in _queries(ScanSource(scan, warehouse))]


def run_scan(scan: Scan, warehouse: Warehouse) -> ScanPoints:
    source, capped = ScanSource(scan, warehouse), False
    ends = [end for _, end in source.buckets] if scan.scan_key.time_column else [scan.end]
    found = ScanPoints({}, dict.fromkeys(ends, 0))
    for query in _queries(source):
        max_rows = 2 if isinstance(query, CustomQuery) else None  # a second row shows that the query returns too many
        rows = warehouse.query(warehouse.dialect.render(query.tree()), f"scan of {scan.table.full_name}", max_rows).rows
        if not rows:
            source.check_time_format()
        found.rows.update((ends[index], count) for index, count in query.counts(rows).items() if 0 <= index < len(ends))
        made = query.by_segment(rows) if isinstance(query, AggregateQuery) else {None: list(query.points(rows)).copy}
        for segment, make in made.items():
            found.segments.setdefault(segment, []).append(make)
        capped |= isinstance(query, AggregateQuery) and query.is_capped(rows)
        del rows  # so that they are freed before the next query's arrive
    return found._replace(capped=capped)


def _queries(source: ScanSource) -> list[AggregateQuery | GapQuery | SegmentQuery | CustomQuery]:
    scan_key = source.scan.scan_key
    if scan_key.time_column and not source.buckets:
        return []
    wanted = dict.fromkeys(source.scan.measures)
    measures = [measure for measure in wanted if measure.metric not in (FRESHNESS, SEGMENT_ROWS) and not measure.query]
    others: list[GapQuery | SegmentQuery] = []
    if segmented := [measure for measure in wanted if measure.metric == SEGMENT_ROWS]:
        others.append(SegmentQuery(source, segmented))
    if any(measure.metric == FRESHNESS for measure in source.scan.measures):
        if not scan_key.time_column or scan_key.dimensions:
            raise WarehouseError("measuring freshness needs a time column, and does not work with `dimensions`")
        if measures == [Measure(ROW_COUNT)]:
            return [GapQuery(source, with_counts=True), *others]
        others.append(GapQuery(source, with_counts=False))
    aggregates: list[AggregateQuery] = []
    for measure in measures:
        if not aggregates or aggregates[-1].width >= source.dialect.max_aggregates:
            aggregates.append(AggregateQuery(source))
        aggregates[-1].add(measure)
    return [*aggregates, *others, *(CustomQuery(source, measure) for measure in wanted if measure.query)]
