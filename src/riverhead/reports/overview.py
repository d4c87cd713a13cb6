"""Gather the overview: what is broken now, and whether Riverhead itself is working."""

from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from riverhead.alerts.health import Backlog, backlogs, count_silent_tests, is_all_muted, settings_mistakes
from riverhead.catalog.queries.attachments import count_imported
from riverhead.catalog.queries.trust import project_trust
from riverhead.domain.pages import Page, Paging
from riverhead.domain.resources import Trust
from riverhead.domain.scopes import PULL_REQUEST_ENVIRONMENT, Scope, scopes_for_exit_status
from riverhead.incidents.views import IncidentView
from riverhead.metrics.unchecked import overdue_now, unchecked_note
from riverhead.metrics.views import measured_scopes
from riverhead.reports.incidents import Feed, feed_in
from riverhead.reports.queries import check_index, run_index
from riverhead.reports.trend import Trend, incident_trend
from riverhead.reports.views import LateJob, RunView, TestView
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.server.dbt_cloud_poller import Poll, last_poll
from riverhead.server.queries.tasks import Task, tasks_of
from riverhead.store import overview
from riverhead.store.database import Connection
from riverhead.store.settings import FROM_SERVER, values_from_source

_FIRST_PAGE = Paging(0, 8)
_DISMISSED_FOR = timedelta(days=7)  # the check of a job that was retired never passes again


class ScopeHealth(Struct, frozen=True):
    project: str
    environment: str
    trust: Trust | None
    checks: list[overview.CheckCounts]
    last_run_at: datetime | None
    silent_tests: int
    unsent: list[Backlog]
    tasks: list[Task]  # the server's periodic tasks
    set_by_server: list[str]
    is_served: bool
    quiet: bool
    mistakes: list[str]  # errors in the settings
    unchecked: str | None  # a warning that nothing checks for late runs
    all_muted: bool


class Overview(Struct, frozen=True):
    incidents: Page[IncidentView]
    late_jobs: list[LateJob]
    runs: list[RunView]
    scopes: list[ScopeHealth]
    has_channels: bool
    dismissed: Page[TestView]  # the checks that still fail, each with the incident that was resolved by hand
    imported: int  # the active incidents of other tools
    trend: Trend
    poll: Poll | None = None  # the latest poll of dbt Cloud


def show_overview(context: Context, since: datetime | None = None, *, counts: bool = False) -> Overview:
    """Return the overview. Counting the checks is optional, since it is too slow for a page on a large project."""
    workspace = Workspace(context)
    with measured_scopes(context) as (store, scopes), store.reading() as db:
        overdue = {scope.id: overdue_now(db, scope, context) for scope in scopes_for_exit_status(scopes)}
        late_jobs = run_index.late_jobs(db, scopes) + [
            LateJob(each.resource, each.name, scope.project, scope.environment, each.message, None)
            for scope in scopes
            for each in overdue.get(scope.id, ())
        ]
        ids = [scope.id for scope in scopes]
        dismissed = check_index.dismissed_in(db, ids, context.clock() - _DISMISSED_FOR)
        shown = check_index.describe_checks(db, scopes, _FIRST_PAGE.of(list(dismissed)))
        return Overview(
            feed_in(db, scopes, Feed(), _FIRST_PAGE),
            late_jobs,
            run_index.job_run_page(db, scopes, _FIRST_PAGE, since=since).items,
            [
                _scope_health(db, scope, workspace, counts, has_overdue=bool(overdue.get(scope.id)))
                for scope in scopes
                if scope.environment != PULL_REQUEST_ENVIRONMENT
            ],
            workspace.has_channels,
            Page([replace(view, incident=str(dismissed[key])) for key, view in shown.items()], len(dismissed)),
            count_imported(db, ids),
            incident_trend(db, [scope.id for scope in scopes_for_exit_status(scopes)], context.clock()),
            last_poll(db, workspace),
        )


def _scope_health(
    db: Connection, scope: Scope, workspace: Workspace, counts: bool, *, has_overdue: bool
) -> ScopeHealth:
    last = overview.latest_invocation(db, scope.id, workspace.context.clock())
    return ScopeHealth(
        scope.project,
        scope.environment,
        project_trust(db, scope.id),
        overview.count_checks(db, scope.id) if counts else [],
        last.finished_at if last else None,
        count_silent_tests(db, scope, workspace),
        backlogs(db, [scope.id], workspace.context.clock()),
        [task for task in tasks_of(db, [scope.id]) if not task.invocation_id],
        sorted(values_from_source(db, scope.id, FROM_SERVER)),
        workspace.is_for(scope.project),
        scope.is_quiet,
        settings_mistakes(db, scope, workspace),
        unchecked_note(scope, workspace.context.clock(), has_overdue=has_overdue),
        is_all_muted(db, scope.id, workspace.context.clock()),
    )
