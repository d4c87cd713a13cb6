"""Run one of the server's background tasks."""

from riverhead.domain.errors import RiverheadError
from riverhead.domain.scopes import PULL_REQUEST_ENVIRONMENT
from riverhead.metrics.refresh import check_lateness
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.tables import monitor_tables
from riverhead.runs.pending import open_with_pending
from riverhead.runtime.connections import dbt_command
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.server.queries.tasks import Task
from riverhead.server.tasks import CHECKS, SAMPLES
from riverhead.store.scopes import list_scopes
from riverhead.workflows.post_run import PostRunSteps, investigate_new, post_run, read_warehouse


def run_task(context: Context, task: Task) -> None:
    workspace = Workspace(context)
    with open_with_pending(workspace) as store:
        with store.reading() as db:
            scopes = list_scopes(db)
        scope = next(scope for scope in scopes if scope.id == task.scope_id)
        run = MonitorRun(store, scope, workspace, dbt_command(context), context.clock())
        if task.kind == SAMPLES:
            read_warehouse(run, task.invocation_id, samples=True, monitors=False)
            return
        # Only the first scope sends the heartbeat, since heartbeat services limit the rate of requests.
        served = (s for s in scopes if s.environment != PULL_REQUEST_ENVIRONMENT and workspace.is_for(s.project))
        is_timed_check = task.kind == CHECKS and not task.invocation_id
        heartbeat = is_timed_check and scope == next(served, None)
        steps = PostRunSteps(alerts=True, publish=task.kind != CHECKS, heartbeat=heartbeat)
        with post_run(workspace, run.command, scope.project, scope.environment, steps):
            if is_timed_check:
                check_lateness(store, scope, context, run.now, None)
            elif task.invocation_id:
                read_warehouse(run, task.invocation_id, samples=False, monitors=task.kind != CHECKS)
            elif run.may_have_monitors() and (problem := monitor_tables(run, None)[2]):
                raise RiverheadError(f"the monitors could not read their tables: {problem}")
            investigate_new(run)  # in either lane, since either may send the first alert
