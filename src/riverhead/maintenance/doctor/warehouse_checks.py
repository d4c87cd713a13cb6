"""Check that the warehouse is reachable, that monitored tables can be read, and that each shape of query works."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from riverhead.catalog.discovery import discover_tables
from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import join_some, plural
from riverhead.domain.runs import Outcome
from riverhead.maintenance.doctor.results import Checklist, Health
from riverhead.monitor_types.base import ActiveMonitor
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.scanner import Scanner
from riverhead.monitors.scans.planner import PlannedScan, split_scan
from riverhead.monitors.scans.probes import probe_scans, run_probe, try_without_rows
from riverhead.monitors.tables import selected_schemas
from riverhead.warehouses.base import Warehouse

_CONNECTION_ADVICE = "Check the dbt profile (--profiles-dir, --target) or `connection`; see docs/warehouses.md."
_TABLE_ADVICE = "Build the table if missing. Otherwise grant SELECT on it and USAGE on its schema, or fix the monitor."
_QUERY_ADVICE = "Avoid this kind of monitor on this warehouse, and report this message as a Riverhead bug."


@contextmanager
def check_connection(checks: Checklist, run: MonitorRun) -> Iterator[Warehouse | None]:
    """Yield a working connection to the warehouse, or report the failure and yield None."""
    with ExitStack() as stack:
        connected = None
        with checks.catching("warehouse", "connection", _CONNECTION_ADVICE):
            warehouse = stack.enter_context(run.connect())
            warehouse.query("SELECT 1 AS rh_one", "doctor")
            checks.add("warehouse", "connection", Health.OK, f"connected to {warehouse.target.type}")
            connected = warehouse
        for area in () if connected else ("tables", "queries"):
            checks.add(area, "all", Health.SKIPPED, "not checked, because the warehouse connection failed")
        yield connected


def check_discovery(checks: Checklist, run: MonitorRun, warehouse: Warehouse) -> bool:
    """Discover the tables that the settings can select without dbt, and return whether that succeeded."""
    with checks.catching("warehouse", "list of tables", "Grant this account read access to the information schema."):
        if run.settings.monitors:
            discover_tables(run.store, run.scope, warehouse, selected_schemas(run), run.now, removes=False)
        return True
    return False


def check_tables(checks: Checklist, run: MonitorRun, warehouse: Warehouse, monitors: Sequence[ActiveMonitor]) -> None:
    with checks.catching("tables", "all", _TABLE_ADVICE):
        scanner = Scanner(run, warehouse, monitors)
        planned = [scan for group in scanner.describe() for scan in scanner.plan(group)]
        errors = [(each.monitor, each.message) for each in scanner.results if each.outcome is Outcome.ERROR]
        with ThreadPoolExecutor(warehouse.threads) as pool:
            errors += (error for found in pool.map(lambda p: _scan_errors(p, warehouse), planned) for error in found)
        names = defaultdict(list)
        for monitor, message in errors:
            names[monitor.declaration.subject.label, run.secrets.mask(message)].append(monitor.declaration.name)
        for (table, message), failed in sorted(names.items()):
            detail = f"{join_some(sorted(failed))} cannot run: {message}"
            checks.add("tables", table, Health.FAULT, detail, _TABLE_ADVICE)
        broken = {monitor.declaration.subject.key for monitor, _ in errors}
        if readable := {monitor.declaration.subject.key for monitor in monitors} - broken:
            detail = f"the monitors of {plural(len(readable), 'table')} can read the columns they need"
            checks.add("tables", "the others" if errors else "all", Health.OK, detail)
        if not monitors:
            checks.add("tables", "all", Health.SKIPPED, "no table has a monitor that can run")


def check_shapes(checks: Checklist, warehouse: Warehouse) -> None:
    with ThreadPoolExecutor(warehouse.threads) as pool:
        trials = {
            name: pool.submit(run_probe, scan, warehouse) for name, scan in probe_scans(warehouse.dialect).items()
        }
        for name, trial in trials.items():
            with checks.catching("queries", name, _QUERY_ADVICE):
                trial.result()
                checks.add("queries", name, Health.OK, "the query runs correctly")


def _scan_errors(planned: PlannedScan, warehouse: Warehouse) -> list[tuple[ActiveMonitor, str]]:
    """Try a scan without reading rows. If it fails, try its parts to find which monitors are at fault."""
    try:
        try_without_rows(planned.scan, warehouse)
    except RiverheadError as error:
        if parts := split_scan(planned):
            return [found for part in parts for found in _scan_errors(part, warehouse)]
        return [(monitor, str(error)) for monitor in planned.monitors]
    return []
