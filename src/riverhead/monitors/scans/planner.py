"""Plan the fewest scans that serve a table's monitors, each over no more time than is needed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from riverhead.domain.digests import digest
from riverhead.domain.formats import join_some
from riverhead.domain.metrics import COLUMN_METRICS, FRESHNESS, NOT_FINITE, ROW_COUNT, Measure
from riverhead.domain.monitors import Arrivals, ResolvedMonitor
from riverhead.domain.series import scan_key_digest
from riverhead.domain.tables import Table, TableColumn, TableFacts
from riverhead.monitor_types.base import (
    DEFAULT_MAX_SEGMENTS,
    ActiveMonitor,
    ScanMonitor,
    SegmentedMonitor,
    SeriesMonitor,
)
from riverhead.monitor_types.buckets import floor
from riverhead.monitor_types.table import find_column
from riverhead.monitors.scans.source import Scan
from riverhead.privacy.core.labels import is_hidden

_INSTANT = timedelta(microseconds=1)
_MENTIONED_FOR = timedelta(days=14)


class ScanHistory(NamedTuple):
    """This is what the store already has for one scan key of a table."""

    dimensions: tuple[str, ...] = ()  # in the order that its segments are written in
    first_seen: dict[str, datetime] = {}  # noqa: RUF012 - the segments with recent rows, largest first
    newest_before: str | None = None
    shares: tuple[tuple[str, str], ...] = ()  # the column and the label of each series of a segment's share


class TableState(NamedTuple):
    """These are the facts about a table that decide how its scans are planned and when its buckets are due."""

    looked_at: datetime | None  # by any of its monitors
    built_at: datetime | None = None  # for a model, while its next build is not overdue
    has_freshness: bool = False
    is_rewritten: bool = False  # all history is to be read again, as after a full refresh
    max_history: timedelta = timedelta.max  # that the budget allows


class PlannedScan(NamedTuple):
    scan: Scan
    monitors: list[ActiveMonitor]  # their progress is advanced to this run, as if all complete buckets were due
    known: ScanHistory
    before: dict[str, ActiveMonitor]  # the same monitors by id, as they were
    table: TableState
    facts: TableFacts | None = None  # if they are known without asking


# It takes a scan key's digest, the scan's start, and the earliest time that still counts as recent.
Lookup = Callable[[str, datetime, datetime], ScanHistory]


def plan_scans(
    table: Table,
    columns: Sequence[TableColumn],
    pairs: Sequence[tuple[ActiveMonitor, ResolvedMonitor]],
    lookup: Lookup,
    now: datetime,
    state: TableState,
) -> list[PlannedScan]:
    """Return the scans of one table."""
    series_count = sum(_series_count(resolved) for monitor, resolved in pairs if _has_many_series(monitor))
    sharing = defaultdict(list)
    for monitor, resolved in pairs:
        if _has_many_series(monitor):
            resolved = replace(resolved, watched=series_count)
        sharing[scan_key_digest(resolved.scan_key), resolved.sample_percent].append((monitor, resolved))

    planned = []
    for (key, sample_percent), group in sharing.items():
        spans = [_span(monitor, resolved, now, state) for monitor, resolved in group]
        start, end = min(start for start, _ in spans), max(end for _, end in spans)
        options = [monitor.options for monitor, _ in group]
        max_segments = max(o.max_segments if isinstance(o, SegmentedMonitor) else DEFAULT_MAX_SEGMENTS for o in options)
        known = lookup(key, start, end - max(each.scanned_history for each in options))
        # Without this cap, a column whose values keep changing would add series without end.
        known = known._replace(first_seen=dict(islice(known.first_seen.items(), max_segments)))
        scan_key = group[0][1].scan_key
        scan_key = replace(scan_key, dimensions=known.dimensions or scan_key.dimensions)
        scan = Scan(
            table=table,
            columns=tuple(columns),
            scan_key=scan_key,
            measures=_measures([resolved for _, resolved in group]),
            start=start,
            end=end,
            max_segments=max_segments,
            kept_segments=tuple(label for label in known.first_seen if not is_hidden(label)),
            newest_before=datetime.fromisoformat(known.newest_before) if known.newest_before else None,
            sample_percent=sample_percent,
        )
        before = {monitor.declaration.id: monitor for monitor, _ in group}
        planned.append(PlannedScan(scan, [advance(*pair) for pair in group], known, before, state))
    return planned


def split_scan(failed: PlannedScan) -> list[PlannedScan]:
    """Split a failed scan to find the monitor whose custom SQL broke it. Return nothing if it cannot be split."""
    custom = [each for each in failed.monitors if isinstance(each.options, ScanMonitor) and each.options.custom_sql()]
    rest = [monitor for monitor in failed.monitors if monitor not in custom]
    groups = [group for group in (rest, *([monitor] for monitor in custom)) if group]
    return [
        failed._replace(scan=replace(failed.scan, measures=_measures([m.resolved for m in group])), monitors=group)
        for group in groups
        if len(groups) > 1
    ]


def _has_many_series(monitor: ActiveMonitor) -> bool:
    return isinstance(monitor.options, SegmentedMonitor) or monitor.options.reads_contents


def _series_count(resolved: ResolvedMonitor) -> int:
    return max(resolved.watched, sum(measure.metric != NOT_FINITE for measure in resolved.measures))


def _measures(resolved_monitors: Sequence[ResolvedMonitor]) -> tuple[Measure, ...]:
    measures = [measure for resolved in resolved_monitors for measure in (*resolved.measures, *resolved.helpers)]
    if not resolved_monitors[0].scan_key.time_column:  # a whole table's freshness is derived from its row count
        measures = [Measure(ROW_COUNT) if measure.metric == FRESHNESS else measure for measure in measures]
    return tuple(dict.fromkeys(measures))


def _basis(monitor: ActiveMonitor, resolved: ResolvedMonitor) -> str:
    """Return a hash of everything that would make the stored points out of date if it changed."""
    options, subject = monitor.declaration.monitor, monitor.declaration.subject
    measures = [measure for measure in resolved.measures if measure.metric != NOT_FINITE]
    return digest([options, measures, resolved.hides_segments, subject.version, subject.table])


def _span(
    active: ActiveMonitor, resolved: ResolvedMonitor, now: datetime, state: TableState
) -> tuple[datetime, datetime]:
    monitor, progress, scan_key = active.options, active.progress, resolved.scan_key
    if not scan_key.time_column:
        return now, now
    start = floor(resolved.end - min(monitor.scanned_history, max(state.max_history, monitor.window)), scan_key)
    if not state.is_rewritten and progress.resolved and progress.basis == _basis(active, resolved):
        # The buckets of an active finding are read again, to see whether they were repaired. So is the last one
        # that was due, since it decides the result if no later one is.
        starts = (window_start(active, resolved), progress.resolved.end - _INSTANT, progress.bad_since or resolved.end)
        start = max(start, floor(min(starts), scan_key))
    assert isinstance(monitor, ScanMonitor)
    return monitor.scan_range(active, resolved, (start, resolved.end), now)


def window_start(active: ActiveMonitor, resolved: ResolvedMonitor) -> datetime:
    """Return the time after which buckets decide a monitor's result.

    That covers its window, and any buckets that it has not yet seen.
    """
    monitor, before = active.options, active.progress
    just_before = resolved.end - _INSTANT
    if not resolved.scan_key.time_column or (isinstance(monitor, SeriesMonitor) and monitor.judges_last_bucket_only):
        return just_before
    # An hour's slack keeps a 23-hour day from letting one more bucket in.
    slack = timedelta(hours=resolved.scan_key.bucket.period != "hour")
    start = min(resolved.end - monitor.window + slack, just_before)
    if before.resolved is None or before.counted_after is None or before.resolved.scan_key != resolved.scan_key:
        return start
    unchanged = before.resolved.end == resolved.end and before.basis == _basis(active, resolved)
    return min(start, before.counted_after if unchanged else before.resolved.end)


def advance(active: ActiveMonitor, resolved: ResolvedMonitor) -> ActiveMonitor:
    """Return the monitor with the progress of a run that judges what `resolved` says."""
    basis, start, before = _basis(active, resolved), window_start(active, resolved), active.progress.resolved
    moved = active.with_progress(basis=basis, resolved=resolved, counted_after=start)
    if before and scan_key_digest(before.scan_key) == scan_key_digest(resolved.scan_key):
        return moved
    # What was anomalous or learned belongs to other series now.
    empty_since = None if active.options.automatic else resolved.end
    return moved.with_progress(bad_since=None, arrivals=Arrivals(), ledger=None, empty_since=empty_since)


def with_dropped_columns(
    active: ActiveMonitor, resolved: ResolvedMonitor, columns: Sequence[TableColumn]
) -> ResolvedMonitor:
    """Note the columns that a monitor measured until the table lost them. Its other series carry on."""
    if not (before := active.progress.resolved):
        return resolved
    measured = dict.fromkeys(
        filter(None, (m.column for m in before.measures if m.metric in COLUMN_METRICS)), resolved.end
    )
    recent = {name: at for name, at in before.dropped.items() if resolved.end - at < _MENTIONED_FOR}
    dropped = {name: at for name, at in (measured | recent).items() if not find_column(name, columns)}
    note = f"these columns are no longer in the table, so they are not monitored: {join_some(list(dropped))}"
    return replace(resolved, dropped=dropped, notes=(*resolved.notes, note)) if dropped else resolved
