"""Run the steps that follow a run: read the warehouse, investigate, send alerts, publish, and ping the heartbeat URL.

`riverhead run`, `riverhead monitor` and the server's worker all use this one sequence. Each step imports its own code,
so a run that does not need a step does not wait for it to load.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from riverhead.artifacts.command_line import DbtCommand
from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import join_some, plural
from riverhead.domain.investigations import RECENT
from riverhead.domain.jinja import render
from riverhead.incidents.queries.findings import has_uninvestigated
from riverhead.monitors.context import MonitorRun
from riverhead.runtime.connections import has_warehouse
from riverhead.runtime.workspace import Workspace
from riverhead.store.scopes import list_scopes

if TYPE_CHECKING:
    from riverhead.alerts.send import SendReport
    from riverhead.monitors.views import MonitorView

_HEARTBEAT_SECONDS = 10


@dataclass
class PostRunSteps:
    """Says which steps follow the checks. The caller may change this until the checks have ended."""

    alerts: bool
    publish: bool
    heartbeat: bool = False
    skip_wait: bool = False  # send alerts without waiting for the job run to end


@contextmanager
def post_run(
    workspace: Workspace, command: DbtCommand, project: str | None, environment: str | None, steps: PostRunSteps
) -> Iterator[None]:
    """Run the checks in the `with` block, then the other steps. Alerts are sent even if a check raises an error.

    A step that fails gives a warning and never fails the command.
    """
    try:
        with workspace.snapshots.shared():
            yield
    finally:
        is_sent = not steps.alerts or _send_alerts(workspace, project, environment, skip_wait=steps.skip_wait)
    if steps.publish and project and environment:
        _publish(workspace, command, project, environment)
    if steps.heartbeat and is_sent:
        _send_heartbeat(workspace)


def read_warehouse(
    run: MonitorRun, invocation_id: str, *, samples: bool, monitors: bool, done: Collection[str] = ()
) -> "list[MonitorView]":
    """Sample an invocation's failing tests, then run the monitors of what it touched, except those in `done`."""
    if samples:
        from riverhead.investigation.samples import sample_failures

        sample_failures(run, invocation_id)
    if not (monitors and run.may_have_monitors()):
        return []
    from riverhead.monitors.tables import monitor_after_run

    return monitor_after_run(run, invocation_id, done)


def investigate_new(run: MonitorRun) -> bool:
    """Investigate the incidents that have new findings, and return whether there were any. This never raises."""
    with run.context.warn_on_error("the incidents were not investigated: {}"):
        with run.store.reading() as db:
            is_due = has_uninvestigated(db, run.scope.id, run.now - RECENT)
        if (
            is_due
            and run.settings.investigation.enabled
            and has_warehouse(run.workspace, run.command)
            and run.reads_tables()
        ):
            from riverhead.investigation.incidents import investigate

            investigate(run)
            return True
    return False


def _send_alerts(workspace: Workspace, project: str | None, environment: str | None, *, skip_wait: bool) -> bool:
    """Send the alerts that are due, and return whether all of them could be sent."""
    if not (workspace.settings and workspace.has_channels):
        return not workspace.doubts("alerts.channels")
    from riverhead.alerts.send import send_due

    context, seconds = workspace.context, workspace.settings.alerts.send_seconds
    with (
        context.warn_on_error("alerts were not sent; the next `run`, `monitor` or `alerts send` will retry: {}"),
        workspace.open_store(lock_timeout=seconds) as store,
    ):
        with store.reading() as db:
            scopes = [scope for scope in list_scopes(db, project, environment) if workspace.is_for(scope.project)]
        report = send_due(store, scopes, workspace, seconds, skip_wait=skip_wait)
        for line in _summary(report):
            context.warn(line)
        return not report.failed
    return False


def _summary(report: "SendReport") -> list[str]:
    subjects = list(dict.fromkeys(f"#{a.incident} {a.event}" if a.incident else a.event for a in report.alerts))
    lines = [f"sent {plural(len(report.alerts), 'alert')}: {join_some(subjects)}"] if subjects else []
    if held_until := {held.incident: held.until for held in report.held if held.until}:
        first = min(filter(None, held_until.values()))
        lines.append(
            f"alerts for {plural(len(held_until), 'incident')} are delayed until {first:%H:%M} UTC or later; "
            "the next `riverhead run`, `monitor` or `alerts send` after that time will send them"
        )
    return lines + [str(backlog) for backlog in report.unsent]


def _publish(workspace: Workspace, command: DbtCommand, project: str, environment: str) -> None:
    if not (workspace.settings and workspace.settings.publish.after_run) or workspace.context.server_url:
        return
    from riverhead.integrations.elementary.publish.publisher import publish

    with workspace.context.warn_on_error("publishing failed, and the next run will retry it: {}"):
        publish(replace(workspace.context, show_progress=lambda *_: None), command, ran_in=(project, environment))


def _send_heartbeat(workspace: Workspace) -> None:
    """Tell an outside service that the checks ran, since Riverhead cannot report that it has stopped."""
    if not (workspace.settings and (url_template := workspace.settings.heartbeat_url)):
        return
    from riverhead.runtime import http

    with workspace.context.warn_on_error("the heartbeat was not sent: {}"):
        url = str(render(url_template, workspace.context.environ, {}))
        response = http.request("POST", url, _HEARTBEAT_SECONDS, json={})
        if not response.is_success:
            raise RiverheadError(f"heartbeat_url answered with status {response.status}")
