"""Run monitors once, from scanning their tables to updating their incidents."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from riverhead.domain.errors import RiverheadError, StoreError
from riverhead.domain.monitors import MonitorProgress
from riverhead.domain.runs import Outcome
from riverhead.monitor_types.base import ActiveMonitor, MonitorResult, ScanMonitor
from riverhead.monitors.assessment import assess
from riverhead.monitors.automatic import AutomaticMonitors
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.results import record_results
from riverhead.monitors.scanner import Scanner
from riverhead.monitors.scans.planner import PlannedScan
from riverhead.monitors.views import ReadSummary, summary_of

_REMOVED = "This table was removed from the project and cannot be read. `riverhead approve` removes its monitors."
_CANNOT_RUN_IN_PAST = "This monitor cannot run with a past --as-of time: it only sees the table as it is now."


class MonitorRunReport(NamedTuple):
    results: list[MonitorResult]
    queries: list[str]
    problem: str | None  # why no table could be read
    read: ReadSummary = ReadSummary()


def run_monitors(
    run: MonitorRun, monitors: Sequence[ActiveMonitor], invocation_id: str | None = None
) -> MonitorRunReport:
    """Run these monitors and record their results, as part of the dbt invocation if one is named."""
    results, runnable = _partition(run, monitors)
    automatic, scanned, problem, read = None, None, None, ReadSummary()
    if runnable:
        try:
            with run.connect() as warehouse:
                scanner = Scanner(run, warehouse, runnable)
                planned, automatic = _plan(run, scanner)
                scanner.scan(planned)
                automatic.scan()
                scanned, problem = scanner, scanner.unreachable
        except StoreError:
            raise
        except RiverheadError as error:  # a missing profile or driver is no fault of any table
            problem = str(error)
    # Judge after disconnecting, since dbt cannot write to a DuckDB file that we have open.
    with run.store.batch():
        if scanned and automatic:
            judged = list(assess(run, automatic.learn(scanned.store_points())))
            results += automatic.review([*scanned.results, *judged])
            read = summary_of(scanned.usage.values(), automatic.left_out, automatic.percent_spent)
        results = [_finalize(run, each) for each in results]
        with run.writing() as db:
            if scanned and automatic:
                automatic.save(db)
            record_results(db, run.scope, results, run.now, invocation_id)
    return MonitorRunReport(results, [], problem, read)


def dry_run(run: MonitorRun, monitors: Sequence[ActiveMonitor]) -> MonitorRunReport:
    """Return the queries that these monitors would send, and any errors. Only the tables' metadata is read."""
    results, runnable = _partition(run, monitors)
    if not runnable:
        return MonitorRunReport(results, [], None)
    with run.connect() as warehouse:
        scanner = Scanner(run, warehouse, runnable)
        planned, automatic = _plan(run, scanner)
        queries = run.secrets.mask([*scanner.queries(planned), *automatic.queries()])
    errors = [each for each in (*results, *scanner.results) if each.outcome is Outcome.ERROR]
    return MonitorRunReport(errors, queries, scanner.unreachable)


def _plan(run: MonitorRun, scanner: Scanner) -> tuple[list[PlannedScan], AutomaticMonitors]:
    """Return the scans of the declared monitors, and the automatic monitors, which plan their own."""
    planned, automatic, groups = [], [], scanner.describe()
    with run.store.batch():
        for group in groups:
            automatic.append([monitor for monitor in group if monitor.options.automatic])
            if declared := [monitor for monitor in group if not monitor.options.automatic]:
                planned += scanner.plan(declared, state=scanner.state_of(group))
        return planned, AutomaticMonitors(run, scanner, list(filter(None, automatic)))


def _partition(run: MonitorRun, monitors: Sequence[ActiveMonitor]) -> tuple[list[MonitorResult], list[ActiveMonitor]]:
    """Return the results that are known without the warehouse, and the monitors that need it."""
    results, runnable = [], []
    for monitor in monitors:
        if problem := monitor.declaration.problem:
            results.append(MonitorResult(monitor, Outcome.ERROR, run.secrets.mask(problem)))
        elif monitor.latest_at is None or monitor.latest_at <= run.now:
            runnable.append(monitor)
        elif not (isinstance(monitor.options, ScanMonitor) and monitor.options.scan_key().time_column):
            results.append(MonitorResult(monitor, Outcome.SKIPPED, _CANNOT_RUN_IN_PAST))
        else:  # a run as of a past time starts afresh, and its progress is not saved
            runnable.append(replace(monitor, progress=MonitorProgress(), failing=False))
    if any(monitor.latest_at and monitor.latest_at > run.now for monitor in monitors):
        run.context.warn("this run does not change the findings of monitors with results newer than the --as-of time")
    return results, runnable


def _finalize(run: MonitorRun, result: MonitorResult) -> MonitorResult:
    monitor = result.monitor
    if result.outcome is Outcome.ERROR and monitor.declaration.subject.is_removed:
        result = MonitorResult(monitor, Outcome.SKIPPED, _REMOVED)
    progress = replace(monitor.progress, checked_at=run.now, built_at=monitor.declaration.subject.built_at)
    return replace(result.with_severity(), monitor=replace(monitor, progress=run.secrets.mask(progress)))
