"""Judge the imported points as of each of Elementary's recent runs, and find the tests whose verdicts differ."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from riverhead.domain.errors import RiverheadError
from riverhead.domain.metrics import ScanKey, State
from riverhead.domain.monitors import MonitorProgress, SqlContext
from riverhead.domain.series import scan_key_digest
from riverhead.integrations.elementary.history.source import HistorySource, PastVerdict
from riverhead.monitor_types.base import ActiveMonitor, Declaration, JudgedPoint, SeriesMonitor
from riverhead.monitor_types.buckets import floor
from riverhead.monitor_types.table import MonitoredTable
from riverhead.monitors.assessment import UnjudgedScan, load_cases
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.core.results import describe_point
from riverhead.monitors.core.verdicts import judge_cases
from riverhead.monitors.declarations import declare
from riverhead.warehouses.base import Warehouse

_SPAN = timedelta(days=30)
_NO_POINTS = "Elementary has no points with this filter, time column and bucket"


class Difference(Struct, frozen=True):
    """Holds the runs of one test that only one of the two tools fails."""

    test: str
    name: str
    fails_only_in: Literal["Elementary", "Riverhead"]
    runs: int
    of_runs: int
    last_at: datetime
    message: str  # Riverhead's verdict on the last of them


class Replay(Struct, frozen=True):
    days: int = _SPAN.days
    tests: int = 0
    differences: list[Difference] = []
    not_replayed: dict[str, str] = {}  # why, by the test's name


class _Deciding(NamedTuple):
    """This is a point that counts for a run's result."""

    monitor: ActiveMonitor
    judged: JudgedPoint

    @property
    def rank(self) -> tuple[bool, bool, float, datetime]:
        verdict = self.judged.verdict
        return verdict.state.is_bad, verdict.state is not State.LEARNING, abs(verdict.score or 0), self.judged.point.end


def replay(run: MonitorRun, source: HistorySource, last_run: datetime) -> Replay:
    """Compare the anomaly tests that the project still has."""
    past, declared = source.anomaly_verdicts(last_run - _SPAN), defaultdict(list)
    for each in declare(run):
        for key, test in each.subject.tests:
            if key == each.test_key and test.unique_id in past:
                declared[test.unique_id, test.name].append(each)
    differences, skipped = list[Difference](), {}
    for (test_id, name), declarations in declared.items():
        try:
            monitors = [_resolved(each, source.schema.warehouse, past[test_id][-1].at) for each in declarations]
            differences += _compare(test_id, name, past[test_id], _worst_points(run, monitors, past[test_id]))
        except RiverheadError as error:
            skipped[name] = str(error)
    differences.sort(key=lambda each: (each.fails_only_in, -each.last_at.toordinal(), each.name))
    return run.secrets.mask(
        Replay(_SPAN.days, len(declared) - len(skipped), differences, dict(sorted(skipped.items())))
    )


def _resolved(declared: Declaration, warehouse: Warehouse, at: datetime) -> ActiveMonitor:
    options, subject = declared.monitor, declared.subject
    if not (isinstance(options, SeriesMonitor) and subject.table):
        raise RiverheadError(declared.problem or _NO_POINTS)
    # The import has left out or hidden what is personal, so no column needs to be named here.
    resolved = options.resolve(MonitoredTable(subject, warehouse.columns(subject.table), tuple), at)
    resolved = replace(resolved, sql_context=SqlContext(warehouse.target.type, at))
    return ActiveMonitor(declared, MonitorProgress(resolved=resolved))


def _worst_points(
    run: MonitorRun, monitors: Sequence[ActiveMonitor], past: Sequence[PastVerdict]
) -> dict[datetime, _Deciding]:
    """Return the most anomalous point that counts for each run, by the run's time."""
    worst: dict[datetime, _Deciding] = {}
    for monitor in monitors:
        scan_key, by_end = monitor.resolved.scan_key, dict[datetime, _Deciding]()
        spans = {each.at: _counted_span(monitor.series_options, scan_key, each) for each in past}
        scan = UnjudgedScan([monitor], scan_key_digest(scan_key), spans[past[0].at][0])
        for judged in (each for part in load_cases(run.store.reading, scan) for each in judge_cases(part.cases)):
            for point, verdict in zip(judged.points, judged.verdicts, strict=True):
                _keep_worse(by_end, point.end, _Deciding(monitor, JudgedPoint(judged.series, point, verdict)))
        ends = sorted(by_end)
        for at, span in spans.items():
            counted = ends[bisect_right(ends, span[0]) : bisect_right(ends, span[1])]
            for end in counted if scan_key.time_column else counted[-1:]:
                _keep_worse(worst, at, by_end[end])
    if not worst:
        raise RiverheadError(_NO_POINTS)
    return worst


def _keep_worse(worst: dict[datetime, _Deciding], at: datetime, point: _Deciding) -> None:
    if at not in worst or point.rank > worst[at].rank:
        worst[at] = point


def _counted_span(options: SeriesMonitor, scan_key: ScanKey, past: PastVerdict) -> tuple[datetime, datetime]:
    """Return the times between which a point must end to count for a run. A whole table's ends when dbt started."""
    if not scan_key.time_column:
        return past.at - timedelta(days=1), past.at
    end = floor(past.at - (options.delay or timedelta()), scan_key)
    return end - options.window, end


def _compare(
    test_id: str, name: str, past: Sequence[PastVerdict], ours: dict[datetime, _Deciding]
) -> Iterator[Difference]:
    compared = [each for each in past if each.at in ours]
    for failed in (True, False):
        if times := [at for at, theirs in compared if theirs == failed != ours[at].judged.verdict.state.is_bad]:
            message = describe_point(*ours[times[-1]])
            yield Difference(
                test_id, name, "Elementary" if failed else "Riverhead", len(times), len(compared), times[-1], message
            )
