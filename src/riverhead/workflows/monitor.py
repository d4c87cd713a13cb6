"""Run the table monitors and then the lateness checks, for `riverhead monitor`."""

from collections.abc import Iterator
from contextlib import nullcontext
from datetime import datetime, timedelta
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from riverhead.artifacts.command_line import DbtCommand
from riverhead.catalog.search import select_subjects
from riverhead.domain.clock_skew import TOLERANCE
from riverhead.domain.errors import RiverheadError
from riverhead.domain.scopes import Scope, scopes_for_exit_status
from riverhead.domain.times import in_utc
from riverhead.incidents.views import IncidentView, views_of, worst_first
from riverhead.metrics.queries.pipeline import scheduled_checks
from riverhead.metrics.refresh import check_lateness
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.views import MonitorView, ReadSummary, TablesReport, view_of_check
from riverhead.runs.pending import open_with_pending
from riverhead.runs.project_scope import WrongTargetError, current_scope, is_pull_request, scopes_outside_project
from riverhead.runs.queries.clock_skew import rewind_future
from riverhead.runtime.connections import dbt_command, has_project, has_warehouse
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Store
from riverhead.store.incidents import active_incidents
from riverhead.store.locks import lock_scope
from riverhead.store.overview import latest_invocation
from riverhead.store.scopes import track_quiet_runs
from riverhead.workflows.post_run import PostRunSteps, investigate_new, post_run

_MIN_YEAR = 1900
_CLOCK_SKEW = timedelta(minutes=10)


class MonitorRequest(Struct, frozen=True):
    project_dir: Path | None = None
    profiles_dir: Path | None = None
    target: str | None = None
    variables: str | None = None
    select: str | None = None
    as_of: datetime | None = None
    rescan: bool = False
    dry_run: bool = False
    alerts: bool = True


class MonitorReport(Struct, frozen=True):
    as_of: datetime
    healthy: bool
    results: list[MonitorView]
    incidents: list[IncidentView]
    queries: list[str]
    problem: str | None
    read: ReadSummary


def monitor(context: Context, request: MonitorRequest) -> MonitorReport:
    now = _effective_time(context, request)
    command = dbt_command(
        context,
        project_dir=request.project_dir,
        profiles_dir=request.profiles_dir,
        target=request.target,
        variables=request.variables,
    )
    if is_pull_request(context, None) and not request.dry_run:
        raise RiverheadError("monitors cannot run in a pull request job, as that would change baselines; use --dry-run")
    workspace = Workspace(context, command.project_folder)
    is_preview = now > context.clock() + _CLOCK_SKEW and not request.dry_run
    if is_preview:
        context.warn(f"{now:%Y-%m-%d %H:%M} is in the future, so this is a preview: nothing is saved or sent")
    elif not request.dry_run:
        now = min(now, context.clock())
    is_real = not (request.dry_run or is_preview)

    results, queries, problems = list[MonitorView](), list[str](), list[str]()
    read = ReadSummary()
    with open_with_pending(workspace) as store:
        with store.trial() if is_preview else nullcontext():
            try:
                with store.batch():
                    scopes = _scopes_to_check(store, workspace, command, request, saves_settings=not request.dry_run)
            except WrongTargetError as error:
                if is_real and error.scope.id:  # lateness needs only the store
                    scope, steps = error.scope, PostRunSteps(alerts=request.alerts, publish=False)
                    with post_run(workspace, command, scope.project, scope.environment, steps):
                        check_lateness(store, scope, context, now, None)
                raise
            is_only_scope = len(scopes) == 1
            names = (scopes[0].project, scopes[0].environment) if is_only_scope else context.names()
            publishes = is_real and is_only_scope and has_warehouse(workspace, command)
            steps = PostRunSteps(alerts=is_real and request.alerts, publish=publishes)
            with post_run(workspace, command, *names, steps):
                for scope in scopes:
                    run = MonitorRun(store, scope, workspace, command, now, request.rescan, request.dry_run)
                    found, sql, problem, usage = _check_scope(run, request.select, is_only_scope=is_only_scope)
                    if is_real and not problem:
                        investigate_new(run)
                    results += [replace(view, incident=None) for view in found] if is_preview else found
                    queries, read = queries + sql, read + usage
                    problems += [problem if is_only_scope else f"{scope.label}: {problem}"] if problem else []
                steps.heartbeat = is_real and not problems
        with store.reading() as db:
            incidents = [view for scope in scopes for view in views_of(db, scope, active_incidents(db, scope.id))]
    counted = {(scope.project, scope.environment) for scope in scopes_for_exit_status(scopes)}
    healthy = not problems and not any(v.is_failing and (v.project, v.environment) in counted for v in results)
    results.sort(key=lambda view: view.id)
    return MonitorReport(
        now, healthy, results, worst_first(incidents, scopes), queries, "; ".join(problems) or None, read
    )


def _scopes_to_check(
    store: Store, workspace: Workspace, command: DbtCommand, request: MonitorRequest, *, saves_settings: bool
) -> list[Scope]:
    """Return the scope of the current dbt project. Outside a dbt project, return the store's scopes."""
    if has_project(command) or request.project_dir:
        scope = current_scope(store, workspace, command, saves_settings=saves_settings, is_quiet=not request.alerts)
        if saves_settings and scope.only_quiet_runs is not False:
            with store.writing() as db:
                lock_scope(db, scope.id)
                if not latest_invocation(db, scope.id, workspace.context.clock()):  # monitor runs are its only runs
                    track_quiet_runs(db, scope, is_quiet=workspace.context.is_interactive or not request.alerts)
        return [scope]
    if not (scopes := scopes_outside_project(store, workspace, command, saves_settings=saves_settings)):
        raise RiverheadError(
            f"there is no dbt_project.yml in {workspace.context.folder}, and nothing is recorded yet. "
            "Pass the project's folder with --project-dir, or set `connection` in riverhead.yml"
        )
    return scopes


def _check_scope(run: MonitorRun, select: str | None, *, is_only_scope: bool) -> TablesReport:
    store, scope, context = run.store, run.scope, run.context
    if not run.dry_run:
        with store.writing() as db:
            lock_scope(db, scope.id)
            rewind_future(db, scope, context.clock(), context.clock() - TOLERANCE)
    report = TablesReport([], [])
    if not run.reads_tables():
        if not scope.is_quiet and run.may_have_monitors():
            needs = "to monitor its tables too, run in the dbt project's folder or set `connection` in riverhead.yml"
            context.warn(f"{scope.label} was checked only for late jobs and models; {needs}")
    elif is_only_scope or scope.is_without_dbt or _selected_keys(run, select) != set():
        from riverhead.monitors.tables import monitor_tables  # loads the SQL builder

        report = monitor_tables(run, select)
    if not run.dry_run:
        keys = _selected_keys(run, select)
        with store.batch():
            check_lateness(store, scope, context, run.now, keys)
            report.results.extend(_lateness_results(store, scope, keys, run.now))
    return report


def _effective_time(context: Context, request: MonitorRequest) -> datetime:
    now, as_of = context.clock(), request.as_of
    if as_of is None:
        return now
    if not _MIN_YEAR <= as_of.year <= now.year + 100:
        raise RiverheadError(f"cannot monitor as of {as_of.date()}: the date is too far from today")
    return in_utc(as_of)


def _selected_keys(run: MonitorRun, select: str | None) -> set[int] | None:
    return None if select is None else {key for key, _ in select_subjects(run.store, run.scope, select, run.now)}


def _lateness_results(store: Store, scope: Scope, keys: set[int] | None, now: datetime) -> Iterator[MonitorView]:
    """Return the results of the lateness checks, except those that were evaluated after `now`."""
    with store.reading() as db:
        rows = [row for row in scheduled_checks(db, scope.id) if row.latest_at <= now + _CLOCK_SKEW]
    return (view_of_check(scope, row) for row in rows if keys is None or row.resource_id in keys)
