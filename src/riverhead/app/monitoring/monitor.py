"""`riverhead monitor`: run the table monitors, then notice what is late."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from msgspec import Struct

from riverhead.app.alerts.afterwards import send_afterwards
from riverhead.app.context import Context
from riverhead.app.incident_list import IncidentView, views_of, worst_first
from riverhead.app.monitoring.rounds import Round
from riverhead.app.monitoring.views import MonitorView, view_of_metric
from riverhead.app.moving.afterwards import publish_afterwards
from riverhead.app.pending import caught_up_store
from riverhead.app.pipeline.keeping_up import check_lateness
from riverhead.app.project_scope import current_scope, dbt_command, has_warehouse, is_pull_request
from riverhead.app.reading import open_scopes
from riverhead.app.search import select_subjects
from riverhead.app.workspace import Workspace
from riverhead.domain.errors import RiverheadError
from riverhead.domain.scopes import Scope
from riverhead.domain.times import in_utc
from riverhead.store.database import Store
from riverhead.store.incidents import active_incidents
from riverhead.store.monitors import has_monitors
from riverhead.store.pipeline import timed_checks

_EARLIEST = 1900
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


def monitor(context: Context, asked: MonitorRequest) -> MonitorReport:
    now = _time(context, asked)
    command = dbt_command(
        context,
        project_dir=asked.project_dir,
        profiles_dir=asked.profiles_dir,
        target=asked.target,
        variables=asked.variables,
    )
    if is_pull_request(context, None) and not asked.dry_run:
        raise RiverheadError("a pull request's run changes no finding or baseline, so only --dry-run works in it")
    workspace = Workspace(context, command.project_folder)
    if not (has_warehouse(workspace, command) or asked.project_dir or asked.dry_run):
        try:
            return _lateness_alone(context, asked.select, now)
        finally:
            if asked.alerts:
                send_afterwards(workspace, *context.names())

    from riverhead.app.monitoring.tables import monitor_tables  # loads the SQL builder

    with caught_up_store(workspace) as store:
        scope = current_scope(store, workspace, command, record_manifest=True)
        job = Round(store, scope, workspace, command, now, asked.rescan, asked.dry_run)
        results, queries, problem = monitor_tables(job, asked.select)
        if not asked.dry_run:
            keys = _chosen(store, scope, asked.select, now)
            with store.batch():
                check_lateness(store, scope, context, now, keys)
            results += _lateness(store, scope, keys, now)
        report = _report(store, [scope], now, results, queries, problem)
    if asked.alerts and not asked.dry_run:
        send_afterwards(workspace, scope.project, scope.environment)
    if not asked.dry_run:
        publish_afterwards(workspace, command, scope.project, scope.environment)
    return report


def _lateness_alone(context: Context, select: str | None, now: datetime) -> MonitorReport:
    """With no project and no connection, of every scope in the store."""
    with open_scopes(context) as (store, scopes):
        if not scopes:
            raise RiverheadError(
                f"there is no dbt_project.yml in {context.folder}, and the store is empty. "
                "Name the project's folder with --project-dir, or set `connection` in riverhead.yml"
            )
        results: list[MonitorView] = []
        with store.batch():
            for scope in scopes:
                keys = _chosen(store, scope, select, now)
                check_lateness(store, scope, context, now, keys)
                results += _lateness(store, scope, keys, now)
        with store.reading() as db:
            if any(has_monitors(db, scope.id) for scope in scopes):
                context.warn("only lateness was checked: table monitors need the dbt project, or `connection`")
        return _report(store, scopes, now, results, [], None)


def _time(context: Context, asked: MonitorRequest) -> datetime:
    now, as_of = context.clock(), asked.as_of
    if as_of is None:
        return now
    if not _EARLIEST <= as_of.year <= now.year + 100:
        raise RiverheadError(f"{as_of.date()} is too far from today to monitor as of it")
    if in_utc(as_of) > now + _CLOCK_SKEW and not asked.dry_run:
        context.warn(f"{as_of:%Y-%m-%d %H:%M} is in the future; until then, later runs will count as older")
    return in_utc(as_of)


def _chosen(store: Store, scope: Scope, select: str | None, now: datetime) -> set[int] | None:
    return None if select is None else {key for key, _ in select_subjects(store, scope, select, now)}


def _lateness(store: Store, scope: Scope, keys: set[int] | None, now: datetime) -> Iterator[MonitorView]:
    """A look at the past leaves out what was judged later."""
    with store.reading() as db:
        rows = [row for row in timed_checks(db, scope.id) if row.latest_at <= now + _CLOCK_SKEW]
    return (view_of_metric(scope, row) for row in rows if keys is None or row.resource_id in keys)


def _report(
    store: Store,
    scopes: Sequence[Scope],
    now: datetime,
    results: list[MonitorView],
    queries: list[str],
    problem: str | None,
) -> MonitorReport:
    with store.reading() as db:
        incidents = [view for scope in scopes for view in views_of(db, scope, active_incidents(db, scope.id))]
    healthy = not problem and not any(view.is_failing for view in results)
    results = sorted(results, key=lambda view: view.id)
    return MonitorReport(now, healthy, results, worst_first(incidents), queries, problem)
