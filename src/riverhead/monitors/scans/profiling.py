"""Profile a table from its metadata, a bounded sample and its recent days, to choose what to monitor."""

import math
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import NamedTuple

from msgspec.structs import replace
from sqlglot import exp

from riverhead.domain.errors import OverLimitError, UnreachableError, WarehouseError
from riverhead.domain.metrics import DAY_SECONDS, ROW_COUNT, SEGMENT_ROWS, Bucket, Measure, Point
from riverhead.domain.profiles import Choices
from riverhead.domain.tables import TableColumn, TableHints, TypeClass
from riverhead.monitor_types.buckets import floor
from riverhead.monitors.core import choices
from riverhead.monitors.core.choices import ColumnStats
from riverhead.monitors.scans.runner import run_scan
from riverhead.monitors.scans.source import Scan, ScanSource
from riverhead.privacy.core.values import kind_of_column
from riverhead.warehouses.base import Warehouse
from riverhead.warehouses.dialect import Sql, call, number, text

_SAMPLE_ROWS = 20_000
_MIN_SAMPLE_ROWS = 100
_MONITORED_ROWS = 1_000_000  # of a day or of a whole table, if it has many more
_MAX_COLUMNS_AT_ONCE = 75
_SEGMENT_DAYS = timedelta(days=14)
_DAY = timedelta(days=1)
_FOR_EVER = 1e12  # seconds, in place of Postgres' infinity
_ISO_TEXT = ("20__-__-__", "20__-__-__T__:__%", "20__-__-__ __:__%")


class ProfileRequest(NamedTuple):
    scan: Scan  # its key has the user's filter, zones and time column, and it starts as far back as may be read
    basis: str
    hints: TableHints
    finds_time: bool  # the user has neither named a time column nor asked for the whole table
    loaded_at: str | None
    unfit: Collection[str]  # the time columns whose past buckets did not keep their rows
    personal: Collection[str]


def _sample_percent(rows: int | None, wanted: int) -> float | None:
    """Return the part of some rows that holds about as many as are wanted, unless that saves little."""
    return max(round(100 * wanted / rows, 5), 1e-5) if rows and rows > 5 * wanted else None


def sample_queries(request: ProfileRequest, warehouse: Warehouse) -> list[str]:
    """Return the SQL with which `profile` would begin."""
    return [warehouse.dialect.render(query.tree()) for query in _queries(_first_sample(request), warehouse)]


def profile(request: ProfileRequest, warehouse: Warehouse) -> Choices:
    """Return what to monitor. If the contents cannot be read, as with a policy on a column, that is the count alone."""
    try:
        return _profile(request, warehouse)
    except (OverLimitError, UnreachableError):
        raise
    except WarehouseError:
        time_column = request.scan.scan_key.time_column or request.hints.partition_column
        counted = f"by {time_column}" if time_column else "of the whole table"
        reason = f"{counted} and nothing else, since a query of its columns failed"
        return Choices(
            request.basis, request.scan.end, time_column, reason, True, counts_only=True, is_provisional=True
        )


def _profile(request: ProfileRequest, warehouse: Warehouse) -> Choices:
    scan, first = request.scan, _first_sample(request)
    stats = _stats(first, warehouse)
    if first.sample_percent and not any(each.rows for each in stats):  # it hit no block that passes the filter
        stats = _stats(replace(first, sample_percent=None), warehouse)
    written = choices.write_time(stats, request.loaded_at)
    time_column, reason, days = _choose_time(request, stats, written, warehouse)

    of_one_day, rows_at_once = list[ColumnStats](), request.hints.rows
    recent = replace(scan, scan_key=replace(scan.scan_key, time_column=time_column))
    if filled := [point for point in days if point.value and point.start]:
        day = max(filled[-3:], key=lambda point: point.value)
        rows_at_once = request.hints.rows and int(day.value)
        share = _sample_percent(rows_at_once, 5 * _SAMPLE_ROWS)
        of_one_day = _stats(replace(recent, start=day.end - _DAY / 2, end=day.end, sample_percent=share), warehouse)
        recent = replace(recent, start=max(scan.start, day.end - _SEGMENT_DAYS), end=day.end, sample_percent=share)
        # The first rows of a large table may all be old, and alike.
        stats = of_one_day if day.value >= _SAMPLE_ROWS / 10 else stats
    elif not time_column:
        recent = replace(recent, sample_percent=first.sample_percent)

    key = choices.choose_key(stats)
    candidates = choices.segment_candidates(stats, request.personal)
    segments = run_scan(replace(recent, measures=tuple(Measure(SEGMENT_ROWS, name) for name in candidates)), warehouse)
    points = segments.points
    plain = [
        n for n in candidates if not kind_of_column(n, {p.segment for p in points if p.measure.column == n} - {"NULL"})
    ]
    may_find_time = request.finds_time and not time_column and bool(choices.time_candidates(stats, None))
    return Choices(
        basis=request.basis,
        made_at=scan.end,
        time_column=time_column,
        reason=reason,
        is_declared=bool(scan.scan_key.time_column) or request.hints.needs_filter,
        write_time=written and written.name,
        is_replaced=_is_replaced(written),
        key=key,
        segments=choices.choose_segments(plain, points),
        positive=choices.positive(stats),
        unsized=choices.unsized(stats, of_one_day),
        sample_percent=_sample_percent(rows_at_once, _MONITORED_ROWS),
        is_provisional=may_find_time or max((each.rows for each in stats), default=0) < _MIN_SAMPLE_ROWS,
    )


def _first_sample(request: ProfileRequest) -> Scan:
    """Return the scan of the first sample. It has a filter on time if the table may demand one."""
    scan, partition = request.scan, request.hints.partition_column
    time_column = scan.scan_key.time_column or partition
    scan_key = replace(scan.scan_key, time_column=time_column, bucket=Bucket())
    return replace(scan, scan_key=scan_key, sample_percent=_sample_percent(request.hints.rows, 5 * _SAMPLE_ROWS))


def _choose_time(
    request: ProfileRequest, stats: Sequence[ColumnStats], written: ColumnStats | None, warehouse: Warehouse
) -> tuple[str | None, str, list[Point]]:
    """Return the time column, words for what is counted and why, and the rows of each day."""
    declared, partition = request.scan.scan_key.time_column, request.hints.partition_column
    if declared:
        return declared, f"by {declared}, as declared", _days(request.scan, declared, warehouse)
    if not request.finds_time:
        return None, "of the whole table, as declared", []
    if partition and (partition not in request.unfit or request.hints.needs_filter):
        days = _days(request.scan, partition, warehouse)
        if request.hints.needs_filter or choices.daily_rows([point.value for point in days]):
            return partition, f"by {partition}, which partitions the table", days

    found: dict[str, list[Point]] = {}
    for each in choices.time_candidates((s for s in stats if s.name not in request.unfit), request.loaded_at):
        try:
            found[each.name] = _days(request.scan, each.name, warehouse)
        except (OverLimitError, UnreachableError):
            raise
        except WarehouseError:  # some of its texts are no times
            continue
    counts, is_replaced = {name: [point.value for point in days] for name, days in found.items()}, _is_replaced(written)
    if name := choices.choose_time(counts, request.loaded_at, is_replaced=is_replaced):
        daily = choices.daily_rows(counts[name])
        return name, f"by {name}, the earliest time that dates new rows, about {daily:,.0f} a day", found[name]
    why = "no date, timestamp or ISO text dates a steady flow of new rows"
    why = f"all its rows have the same {written.name}, so it is loaded whole" if written and is_replaced else why
    why = f"past days of {', '.join(request.unfit)} do not keep their rows" if request.unfit else why
    return None, f"of the whole table, since {why}", []


def _is_replaced(written: ColumnStats | None) -> bool:
    return written is not None and written.time_span < DAY_SECONDS / 2


def _days(scan: Scan, time_column: str, warehouse: Warehouse) -> list[Point]:
    scan_key = replace(scan.scan_key, time_column=time_column, bucket=Bucket())
    counts = replace(scan, scan_key=scan_key, measures=(Measure(ROW_COUNT),), end=floor(scan.end, scan_key))
    return list(run_scan(counts, warehouse).points)


class _SampleQuery:
    def __init__(self, source: ScanSource, columns: Sequence[TableColumn]) -> None:
        self._source, self._columns = source, columns

    def tree(self) -> Sql:
        values = [exp.column(column.name, quoted=True) for column in self._columns]
        results = [
            call("COUNT", exp.Star()),
            *(each for pair in zip(self._columns, values, strict=True) for each in self._figures(*pair)),
        ]
        named = (exp.alias_(value, f"rh_{position}", copy=False) for position, value in enumerate(results))
        return exp.select(*named, copy=False).from_(self._source.rows(values, limit=_SAMPLE_ROWS), copy=False)

    def stats(self, row: Sequence[float | None]) -> list[ColumnStats]:
        figures, found = (float(value or 0) for value in row), []
        rows = int(next(figures))
        for column in self._columns:
            present, distinct, first, second = (next(figures) for _ in range(4))
            is_whole = any(mark in column.data_type.lower().replace(" ", "") for mark in ("int", ",0)"))
            stats = ColumnStats(
                column.name,
                column.type_class,
                is_whole and column.type_class is TypeClass.NUMBER,
                rows,
                int(present),
                int(distinct),
            )
            if column.type_class is TypeClass.NUMBER:
                found.append(stats._replace(nonpositive=int(first)))
            elif column.type_class is not TypeClass.TEXT:
                mean, span = (each if math.isfinite(each) else _FOR_EVER for each in (first, second))
                found.append(stats._replace(mean_time=mean, time_span=span))
            elif present and second == present:
                found.append(stats._replace(kind=TypeClass.TIMESTAMP, time_span=DAY_SECONDS * (distinct > 1)))
            else:
                found.append(stats._replace(longest=int(first)))
        return found

    def _figures(self, column: TableColumn, value: Sql) -> list[Sql]:
        dialect, kind = self._source.dialect, column.type_class
        figures = [call("COUNT", value), call("COUNT", exp.Distinct(expressions=[value]))]
        if kind is TypeClass.TEXT:
            is_iso = exp.or_(*(exp.Like(this=value, expression=text(pattern)) for pattern in _ISO_TEXT))
            return [*figures, call("MAX", dialect.length(value)), call("COUNT", exp.Case().when(is_iso, number(1)))]
        if kind is TypeClass.NUMBER:
            return [*figures, call("COUNT", exp.Case().when(value <= 0, number(1))), number(0)]
        if kind is TypeClass.BOOLEAN:
            return [*figures, number(0), number(0)]
        seconds = dialect.seconds(value, kind)
        return [*figures, call("AVG", seconds), exp.Sub(this=call("MAX", seconds), expression=call("MIN", seconds))]


def _queries(scan: Scan, warehouse: Warehouse) -> list[_SampleQuery]:
    source = ScanSource(scan, warehouse)
    plain = [column for column in scan.columns if column.type_class is not TypeClass.OTHER]
    starts = range(0, len(plain), _MAX_COLUMNS_AT_ONCE)
    return [_SampleQuery(source, plain[start : start + _MAX_COLUMNS_AT_ONCE]) for start in starts]


def _stats(scan: Scan, warehouse: Warehouse) -> list[ColumnStats]:
    found = []
    for query in _queries(scan, warehouse):
        sql = warehouse.dialect.render(query.tree())
        found += query.stats(warehouse.query(sql, f"profile of {scan.table.full_name}").rows[0])
    return found
