"""Run a planned scan, and return the points to store."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace as with_fields
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from riverhead.domain.metrics import ROW_COUNT, SEGMENT_ROWS, Measure, Point, Series
from riverhead.domain.series import empty_segments, series_of
from riverhead.domain.tables import TableFacts
from riverhead.monitor_types.base import ActiveMonitor, InstantMonitor, MonitorResult
from riverhead.monitor_types.buckets import windows
from riverhead.monitors.scans.due import after_counts
from riverhead.monitors.scans.planner import PlannedScan
from riverhead.monitors.scans.runner import ScanPoints, run_scan
from riverhead.monitors.scans.source import Scan
from riverhead.monitors.scans.totals import with_ledger
from riverhead.privacy.core.labels import SegmentLabels, is_hidden
from riverhead.warehouses.base import Warehouse

_POINTS_AT_ONCE = 20_000
_MAX_SHARES = 200  # of one column, since a fault may bring new values each day


class ScanResult(NamedTuple):
    """This holds the points of a scan that end in a time range, and the monitors that are to judge them."""

    chunks: Iterator[dict[Series, list[Point]]]  # they are made as they are read
    size: int  # the most points that there can be
    after: datetime
    until: datetime
    capped: bool
    monitors: list[ActiveMonitor]
    results: list[MonitorResult]  # of the monitors that need no history
    rename: Callable[[str], str] | None = None  # maps a stored segment's label to its current one
    seen_kind: str | None = None  # the kind of personal data that the dimension's values look like


def measure(planned: PlannedScan, warehouse: Warehouse, now: datetime, labels: SegmentLabels | None) -> ScanResult:
    """Run one scan. `labels` hides personal values, and is given only for a scan with segments."""
    scan = planned.scan
    facts = planned.facts or (warehouse.facts(scan.table) if _is_plain_count(scan) else TableFacts())
    if facts.rows is None:
        readings = run_scan(scan, warehouse)
    else:
        count = Point(Measure(ROW_COUNT), None, now, facts.rows, facts.rows)
        readings = ScanPoints({None: [lambda: [count]]}, {now: facts.rows})
    points = readings.of_segment(None)
    results, monitors, derived = [], [], dict[Measure, Point]()
    for active in planned.monitors:
        if isinstance(active.options, InstantMonitor):
            results.append(active.options.evaluate(active, points, now))
        else:
            active = with_ledger(after_counts(active, planned, readings.rows, now), scan, warehouse, now)
            progress, group = active.series_options.derive_points(active.progress, points, facts, now)
            derived = {point.measure: point for point in group} | derived
            monitors.append(replace(active, progress=progress))
    resolved_monitors = [monitor.resolved for monitor in monitors]
    helpers = {each for resolved in resolved_monitors for each in resolved.helpers}
    points = [*(point for point in points if point.measure not in helpers), *derived.values()]
    points = _with_empty_shares(points, planned.known.shares, labels)
    after = scan.start if scan.scan_key.time_column else now - timedelta(microseconds=1)
    until = max((resolved.end for resolved in resolved_monitors), default=after)
    buckets: Sequence[tuple[datetime | None, datetime]] = [(None, now)]
    if scan.scan_key.time_column:
        buckets = windows(after, until, scan.scan_key)

    first_seen, rename, seen_kind = planned.known.first_seen, None, None
    values = [value for value in readings.segments if value is not None]
    label_of = dict(zip(values, values, strict=True))
    if labels and scan.scan_key.dimensions:
        seen_kind = labels.kind_of(set(values))
        labels = with_fields(labels, is_personal=True) if seen_kind else labels
        label_of, rename = {value: labels.of_value(value) for value in values}, labels.renamer(set(values))
        # Past the cap, only the segments that were asked for by name are known to be empty.
        first_seen = {rename(old): at for old, at in first_seen.items() if not (readings.capped and is_hidden(old))}
    values_of = defaultdict(list)
    for value, label in label_of.items():
        values_of[label].append(value)

    def by_segment() -> Iterator[list[Point]]:
        yield [point for point in points if point.end <= until]
        for label in dict.fromkeys([*values_of, *first_seen]):
            found = [point for value in values_of[label] for point in readings.of_segment(value) if point.end <= until]
            if values_of[label] != [label]:
                found = [replace(point, segment=label) for point in found]
            if Measure(ROW_COUNT) in scan.measures:
                found += list(empty_segments(found, buckets, {label: first_seen[label]} if label in first_seen else {}))
            yield found

    if readings.capped:
        note = f"there are more than {scan.max_segments} segments, so only the largest are monitored (see max_segments)"
        monitors = [_with_note(monitor, note) for monitor in monitors]

    names = {column: written for resolved in resolved_monitors for column, written in resolved.spellings.items()}
    size = len(points) + len(values) * len(scan.measures) * len(buckets)
    chunks = _chunks(scan, names, by_segment())
    return ScanResult(chunks, size, after, until, readings.capped, monitors, results, rename, seen_kind)


def _chunks(
    scan: Scan, names: Mapping[str, str], segments: Iterable[list[Point]]
) -> Iterator[dict[Series, list[Point]]]:
    """Group the points of each segment into series, and yield a limited number of points at a time."""
    chunk, size = {}, 0
    for points in segments:
        grouped = defaultdict(list)
        for point in points:
            grouped[point.measure, point.segment].append(point)
        for (measure, segment), group in grouped.items():
            chunk[series_of(scan.table, scan.scan_key, measure, segment, names)] = group
            if (size := size + len(group)) >= _POINTS_AT_ONCE:
                yield chunk
                chunk, size = {}, 0
    if chunk:
        yield chunk


def _with_empty_shares(
    points: list[Point], known: Collection[tuple[str, str]], labels: SegmentLabels | None
) -> list[Point]:
    """Give each segment of a share a point in every bucket that has rows. `known` has the stored columns and labels."""
    others = [point for point in points if point.measure.metric != SEGMENT_ROWS]
    if not labels or len(others) == len(points):
        return points
    shares: dict[Measure, dict[str, dict[datetime, float]]] = defaultdict(lambda: defaultdict(dict))
    buckets: dict[datetime, Point] = {}
    label_of = cache(labels.of_value)
    for point in points:
        if point.measure.metric == SEGMENT_ROWS:
            shares[point.measure][label_of(point.segment or "")][point.end] = point.value
            buckets[point.end] = point
    for measure, found in shares.items():
        stored = [label for column, label in known if column == measure.column]
        for label in list(dict.fromkeys([*stored, *found]))[:_MAX_SHARES]:
            rows = found.get(label, {})
            others += [
                Point(measure, p.start, end, rows.get(end, 0.0), p.rows, label) for end, p in sorted(buckets.items())
            ]
    return others


def _with_note(monitor: ActiveMonitor, note: str) -> ActiveMonitor:
    return monitor.with_progress(resolved=replace(monitor.resolved, notes=(*monitor.resolved.notes, note)))


def _is_plain_count(scan: Scan) -> bool:
    key = scan.scan_key
    return not (key.time_column or key.where or key.dimensions) and scan.measures == (Measure(ROW_COUNT),)
