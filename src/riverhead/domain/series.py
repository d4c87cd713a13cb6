"""Identify the series of a point, and add the points that a scan implies without returning them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from msgspec.structs import replace

from riverhead.domain.digests import digest
from riverhead.domain.elementary_ids import metric_properties
from riverhead.domain.metrics import (
    COLUMN_METRICS,
    EVENT_FRESHNESS,
    NOT_FINITE,
    ROW_COUNT,
    SEGMENT_ROWS,
    TABLE_METRICS,
    Measure,
    Point,
    ScanKey,
    Series,
    Shape,
)
from riverhead.domain.monitors import ResolvedMonitor
from riverhead.domain.resources import is_name, name_key
from riverhead.domain.tables import Table

_MAX_SEGMENT_LENGTH = 80


def scan_key_digest(slicing: ScanKey) -> str:
    """Hash a scan key, ignoring the order of its dimensions and the spelling of names."""
    time_column = slicing.time_column and _folded(slicing.time_column)
    return digest(replace(slicing, time_column=time_column, dimensions=tuple(sorted(map(_folded, slicing.dimensions)))))


def series_digest(of_slicing: str, measure: Measure, segment: str | None) -> str:
    column = _folded(measure.column or "") if measure.metric == EVENT_FRESHNESS else measure.column
    return digest([of_slicing, measure.metric, measure.aggregate or measure.query or column, segment])


def series_of(
    table: Table, slicing: ScanKey, measure: Measure, segment: str | None, names: Mapping[str, str]
) -> Series:
    of_slicing = scan_key_digest(slicing)
    column = None if measure.metric in (EVENT_FRESHNESS, SEGMENT_ROWS) else measure.column
    return Series(
        digest=series_digest(of_slicing, measure, segment),
        slicing_digest=of_slicing,
        metric=measure.metric,
        full_table_name=table.full_name.upper(),
        properties=metric_properties(slicing, measure),
        column_name=column and names.get(column, column),
        dimension=measure.column if measure.metric == SEGMENT_ROWS else "; ".join(slicing.dimensions) or None,
        segment=segment,
    )


def digests_watched(watch: ResolvedMonitor, segment: str | None) -> set[str]:
    of_slicing = scan_key_digest(watch.scan_key)
    return {series_digest(of_slicing, measure, segment) for measure in watch.measures}


def series_watched(watches: Iterable[ResolvedMonitor], stored: Sequence[Series]) -> list[Series]:
    """Return those series of one scan key that these monitors measure."""
    by_digest, segments = {each.digest: each for each in stored}, dict.fromkeys(each.segment for each in stored)
    measures = dict.fromkeys(measure for watch in watches for measure in watch.measures)
    wanted = (series_digest(stored[0].slicing_digest, measure, segment) for measure in measures for segment in segments)
    return [by_digest[key] for key in wanted if key in by_digest]


def shape_of(metric: str, *, in_buckets: bool) -> Shape:
    if metric in COLUMN_METRICS:
        return COLUMN_METRICS[metric].shape
    if metric not in TABLE_METRICS:
        return {SEGMENT_ROWS: Shape.PART, NOT_FINITE: Shape.PERCENT}.get(metric, Shape.LEVEL)
    of_bucket, of_whole = (Shape.COUNT, Shape.TOTAL) if metric == ROW_COUNT else (Shape.GAP, Shape.AGE)
    return of_bucket if in_buckets else of_whole


def series_label(series: Series) -> str:
    name = "rows" if series.metric in (ROW_COUNT, SEGMENT_ROWS) else series.metric.replace("_", " ")
    name += f" of {series.column_name}" if series.column_name else ""
    if series.dimension and series.segment is not None:
        name += f" where {series.dimension} is {series.segment[:_MAX_SEGMENT_LENGTH]}"
    return name


def relabeled(series: Series, segment: str, columns: Iterable[str]) -> Series:
    """Return a series under another label. Its hash has the warehouse's spelling of its column, one of `columns`."""
    name = (series.dimension if series.metric == SEGMENT_ROWS else series.column_name) or ""
    spellings = (None, name.lower(), name.upper(), *(each for each in columns if name_key(each) == name_key(name)))
    measures = (Measure(series.metric, spelling) for spelling in spellings)
    fitting = (m for m in measures if series_digest(series.slicing_digest, m, series.segment) == series.digest)
    measure = next(fitting, Measure(series.metric, name))
    return replace(series, segment=segment, digest=series_digest(series.slicing_digest, measure, segment))


def empty_segments(
    measured: Sequence[Point], buckets: Sequence[tuple[datetime | None, datetime]], first_seen: Mapping[str, datetime]
) -> Iterator[Point]:
    """Yield a zero for each bucket that lacks a segment, from the segment's first bucket on."""
    counts = [point for point in measured if point.measure.metric == ROW_COUNT and point.segment is not None]
    present = {(point.segment, point.end) for point in counts}
    since = dict(first_seen)
    for point in counts:
        assert point.segment is not None
        since[point.segment] = min(point.end, since.get(point.segment, point.end))
    for segment, first in since.items():
        for start, end in buckets:
            if end >= first and (segment, end) not in present:
                yield Point(Measure(ROW_COUNT), start, end, 0.0, 0, segment)


def _folded(text: str) -> str:
    return name_key(text) if is_name(text) else text.strip()
