"""Judge stored points, save the verdicts, and work out each monitor's result."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from riverhead.domain.metrics import JudgedSeries
from riverhead.domain.series import series_watched
from riverhead.monitor_types.base import ActiveMonitor, MonitorResult
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.core.results import decisive, evaluate
from riverhead.monitors.core.verdicts import SeriesCase, cases_of, judge_cases
from riverhead.store.database import Connection, small_caches
from riverhead.store.rows import batches
from riverhead.store.series import load_points, load_series, series_with_points
from riverhead.store.verdicts import save_verdicts

# The detector is quickest on many series at once, and memory bounds how many.
_POINTS_AT_ONCE = 40_000
_SERIES_AT_ONCE = 100

Transaction = Callable[[], AbstractContextManager[Connection]]


class UnjudgedScan(NamedTuple):
    """These monitors share a scan of one table. Their points that end after `after` are new or may have changed."""

    monitors: list[ActiveMonitor]
    slicing_digest: str
    after: datetime
    rewritten: Mapping[str, datetime] = {}  # the columns that changed in buckets read before, with the last such bucket


class MonitorCases(NamedTuple):
    """These are some of the series that a monitor has to judge."""

    monitor: ActiveMonitor
    cases: list[SeriesCase]
    is_last: bool


def assess(run: MonitorRun, pending: Iterable[UnjudgedScan]) -> Iterator[MonitorResult]:
    return _assess(run.store.reading, run.writing, pending)


def assess_in(db: Connection, pending: Iterable[UnjudgedScan]) -> list[MonitorResult]:
    """Do what `assess` does, inside the caller's transaction."""
    return list(_assess(lambda: nullcontext(db), lambda: nullcontext(db), pending))


def load_cases(reading: Transaction, unjudged: UnjudgedScan) -> Iterator[MonitorCases]:
    """Yield the cases of each monitor in turn, a few series at a time."""
    key, digest = unjudged.monitors[0].declaration.subject.key, unjudged.slicing_digest
    with reading() as db:
        stored = load_series(db, key, digest)
    for monitor in unjudged.monitors:
        end = monitor.resolved.end
        # A whole table's earlier points show where it was before a fault.
        oldest, after = end - monitor.options.memory, min(unjudged.after, monitor.progress.bad_since or end)
        with reading() as db, small_caches(db):
            changed = series_with_points(db, key, digest, max(oldest, after), end)
        due = [series for series in series_watched([monitor.resolved], stored) if series.id in changed]
        for batch in batches(due, _SERIES_AT_ONCE):
            with reading() as db, small_caches(db):
                points = load_points(db, (series.id for series in batch), oldest)
            histories = [(series, points[series.id]) for series in batch]
            yield MonitorCases(monitor, cases_of(monitor, histories, after, len(due)), is_last=False)
        yield MonitorCases(monitor, [], is_last=True)


def _assess(reading: Transaction, writing: Transaction, pending: Iterable[UnjudgedScan]) -> Iterator[MonitorResult]:
    kept: list[JudgedSeries] = []
    for chunk in _chunks(part for unjudged in pending for part in load_cases(reading, unjudged)):
        in_order = iter(judge_cases([case for part in chunk for case in part.cases]))
        judged = [(part, list(islice(in_order, len(part.cases)))) for part in chunk]
        with writing() as db, small_caches(db):
            save_verdicts(db, [(part.monitor.check_id, each) for part, found in judged for each in found])
        for part, found in judged:
            kept += [decisive(part.monitor, each) for each in found]
            if part.is_last:
                yield evaluate(part.monitor, kept)
                kept = []
        del in_order, judged  # so that they are freed before the next chunk is judged


def _chunks(parts: Iterable[MonitorCases]) -> Iterator[list[MonitorCases]]:
    chunk, size = [], 0
    for part in parts:
        chunk.append(part)
        if (size := size + sum(len(case.points) for case in part.cases)) >= _POINTS_AT_ONCE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
