"""Choose and run the table monitors for `riverhead monitor`, and after a dbt run."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from riverhead.catalog.discovery import discover_tables
from riverhead.catalog.search import select_subjects
from riverhead.domain.errors import RiverheadError, UnreachableError, WarehouseError
from riverhead.domain.findings import CheckKind
from riverhead.domain.runs import Outcome
from riverhead.domain.self_checks import CONNECTION
from riverhead.eql.parser import parse
from riverhead.eql.tree import Or, required_values
from riverhead.incidents.self_checks import update_self_check
from riverhead.monitor_types.base import ActiveMonitor, Monitor
from riverhead.monitor_types.registry import MONITOR_TYPES
from riverhead.monitors import checks
from riverhead.monitors.approval import register_trusted
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.declarations import declare, is_due, preview
from riverhead.monitors.queries.baseline import has_baseline
from riverhead.monitors.queries.monitors import stored_monitors
from riverhead.monitors.views import MonitorView, TablesReport, view_of, view_of_result
from riverhead.store.discovered import discovered_tables
from riverhead.store.overview import load_graph
from riverhead.store.subjects import touched_by


def monitor_tables(run: MonitorRun, select: str | None) -> TablesReport:
    """Run the monitors that are due. The others are returned with their previous results."""
    unreachable = _discover(run) if run.scope.manifest_at is None and run.settings.monitors else None
    keys = None if select is None else {key for key, _ in select_subjects(run.store, run.scope, select, run.now)}
    if keys == set() and not unreachable:
        raise RiverheadError("--select matches no resource")
    monitors = preview(run, declare(run)) if run.dry_run else register_trusted(run)
    chosen = [each for each in monitors if keys is None or each.declaration.subject.key in keys]
    not_due = {each.declaration.id for each in chosen if not (run.dry_run or is_due(run, each))}
    due = [each for each in chosen if each.declaration.id not in not_due]
    checked = checks.dry_run(run, due) if run.dry_run else checks.run_monitors(run, due)
    if not run.dry_run and keys is None:
        _check_connection(run, due, checked, unreachable)

    with run.store.reading() as db:
        stored = {each.id: view_of(run.scope, each) for each in stored_monitors(db, run.scope.id) if not each.removed}
    incidents = {key: view.incident for key, view in stored.items() if view.at == run.now}
    fresh = (view_of_result(run.scope, each, run.now) for each in checked.results)
    views = {view.id: replace(view, incident=incidents.get(view.id)) for view in fresh}
    unread = not_due if checked.problem or run.dry_run else {each.declaration.id for each in chosen} - views.keys()
    shown = [*views.values(), *(stored[key] for key in unread if key in stored)]
    return TablesReport(shown, checked.queries, checked.problem or unreachable, checked.read)


def _check_connection(
    run: MonitorRun, due: Sequence[ActiveMonitor], checked: checks.MonitorRunReport, unreachable: str | None
) -> None:
    """Update the self-check of the connection.

    Without a connection the monitors have no results at all. A command reports that and fails, but a server has to
    alert.
    """
    problem = checked.problem if len(checked.results) < len(due) else None if due else unreachable
    if run.context.serving or (due and not problem):
        problem = problem and run.secrets.mask(f"No monitored table could be read: {problem}")
        update_self_check(run.store, run.scope, CONNECTION, problem, run.now)


def _discover(run: MonitorRun) -> str | None:
    """Discover the tables of a scope without dbt, and return the error if the warehouse is unreachable.

    A dropped table is kept, so that its monitors report an error.
    """
    with run.store.reading() as db:
        if has_baseline(db, run.scope.id) and not discovered_tables(db, run.scope.id):
            return None  # only an upload-only token has named this scope
    try:
        with run.connect() as warehouse:
            discover_tables(run.store, run.scope, warehouse, selected_schemas(run), run.context.clock(), removes=False)
    except UnreachableError as error:
        return str(error)
    except WarehouseError as error:
        run.context.warn(f"cannot list the warehouse's tables, so only those already known are monitored: {error}")
    return None


def selected_schemas(run: MonitorRun) -> list[str]:
    """Return the schemas to which the setting `monitors` is confined, or none if it may select in any."""
    try:
        query = Or(tuple(parse(str(entry.get("select"))) for entry in run.settings.monitors))
    except RiverheadError:  # it is reported where the entry is read
        return []
    names = required_values(query, "database_schema") or ()
    return sorted(names) if all(name.strip() and "." not in name for name in names) else []


def monitor_after_run(run: MonitorRun, invocation_id: str, done: Collection[str]) -> list[MonitorView]:
    """Run the monitors of the tables that were built or tested, and of the sources upstream of them.

    `done` has the ids of the monitors that have already run.
    """
    with run.store.reading() as db:
        touched, graph = touched_by(db, invocation_id), load_graph(db, run.scope.id)
    unbuilt = {resource for resource, kind, outcome in touched if kind == CheckKind.RUN and outcome != Outcome.PASS}
    tried = {resource for resource, _, outcome in touched if outcome != Outcome.SKIPPED}
    chosen = (tried - unbuilt) | {node for node in graph.upstream(tried) if node.startswith("source.")}
    with_business = run.settings.monitoring.business_after_build
    monitors = [
        monitor
        for monitor in register_trusted(run)
        if monitor.declaration.subject.id in chosen or monitor.declaration.subject.id.startswith("job.")
        if monitor.declaration.id not in done and is_due(run, monitor)
        if with_business or not MONITOR_TYPES.get(monitor.declaration.type, Monitor).is_custom_metric
    ]
    checked = checks.run_monitors(run, monitors, invocation_id)
    if checked.problem:
        run.context.warn(f"the monitors could not read their tables: {checked.problem}")
    return [view_of_result(run.scope, each, run.now) for each in checked.results]
