"""Run a planned scan, and return the points to store."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace as with_fields
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from riverhead.domain.metrics import ROW_COUNT, Measure, Point, Series
from riverhead.domain.series import empty_segments, series_of
from riverhead.domain.tables import TableFacts
from riverhead.monitor_types.base import ActiveMonitor, InstantMonitor, MonitorResult
from riverhead.monitor_types.buckets import windows
from riverhead.monitors.scans.planner import PlannedScan
from riverhead.monitors.scans.runner import ScanPoints, run_scan
from riverhead.monitors.scans.source import Scan
from riverhead.privacy.core.labels import SegmentLabels, is_hidden
from riverhead.warehouses.base import Warehouse

_POINTS_AT_ONCE = 20_000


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
    """Run one scan. `labels` hides personal values, and is given only for a scan with dimensions."""
    scan = planned.scan
    facts = warehouse.facts(scan.table) if _is_plain_count(scan) else TableFacts()
    if facts.rows is None:
        readings = run_scan(scan, warehouse)
    else:
        count = Point(Measure(ROW_COUNT), None, now, facts.rows, facts.rows)
        readings = ScanPoints({None: [lambda: [count]]})
    points = readings.of_segment(None)
    results, monitors, derived = [], [], dict[Measure, Point]()
    for active in planned.monitors:
        if isinstance(active.options, InstantMonitor):
            results.append(active.options.evaluate(active, points, now))
        else:
            progress, group = active.series_options.derive_points(active.progress, points, facts, now)
            derived = {point.measure: point for point in group} | derived
            monitors.append(replace(active, progress=progress))
    points += derived.values()
    resolved_monitors = [monitor.resolved for monitor in monitors]
    after = scan.start if scan.scan_key.time_column else now - timedelta(microseconds=1)
    until = max((resolved.end for resolved in resolved_monitors), default=after)
    buckets: Sequence[tuple[datetime | None, datetime]] = [(None, now)]
    if scan.scan_key.time_column:
        buckets = windows(after, until, scan.scan_key)

    first_seen, rename, seen_kind = planned.known.first_seen, None, None
    values = [value for value in readings.segments if value is not None]
    label_of = dict(zip(values, values, strict=True))
    if labels:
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
            grouped[point.measure].append(point)
        for measure, group in grouped.items():
            chunk[series_of(scan.table, scan.scan_key, measure, group[0].segment, names)] = group
            if (size := size + len(group)) >= _POINTS_AT_ONCE:
                yield chunk
                chunk, size = {}, 0
    if chunk:
        yield chunk


def _with_note(monitor: ActiveMonitor, note: str) -> ActiveMonitor:
    return monitor.with_progress(resolved=replace(monitor.resolved, notes=(*monitor.resolved.notes, note)))


def _is_plain_count(scan: Scan) -> bool:
    key = scan.scan_key
    return not (key.time_column or key.where or key.dimensions) and scan.measures == (Measure(ROW_COUNT),)
