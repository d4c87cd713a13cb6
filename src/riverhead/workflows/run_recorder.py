"""Record a dbt run: the part of `riverhead run` that reads artifacts and writes to the store."""

from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from importlib import import_module
from typing import TYPE_CHECKING

from msgspec.structs import replace

from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.observed_run import ObservedRun
from riverhead.artifacts.recording import RecordingReader
from riverhead.artifacts.run_folders import RunFolders
from riverhead.artifacts.trigger import is_on_ci_runner
from riverhead.domain.errors import RiverheadError
from riverhead.domain.incidents import Resolution
from riverhead.domain.runs import KILLED, Invocation, Recording
from riverhead.domain.settings import Settings
from riverhead.incidents.views import IncidentView, active_views
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.queries.monitors import has_monitors
from riverhead.privacy.policy import redact_by_manifest
from riverhead.runs.pending import PendingRun, open_with_pending
from riverhead.runs.project_scope import is_by_hand
from riverhead.runs.record import record
from riverhead.runs.recorder import Recorded
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace, state_folder
from riverhead.store.database import Connection, retry_on_conflict
from riverhead.store.incidents import resolved_between
from riverhead.store.job_runs import has_job_runs
from riverhead.store.scopes import list_scopes
from riverhead.workflows.post_run import PostRunSteps, investigate_new, post_run, read_warehouse

if TYPE_CHECKING:
    from riverhead.monitors.views import MonitorView

# After this long the run is kept on disk, so that a busy store does not hold up the job. A bucket has its own timeout.
_LOCK_TIMEOUT_SECONDS = 20
_EPHEMERAL_STORE = (
    "created a new SQLite store on a CI runner, so this history will be lost when the job ends. See docs/recipes.md"
)


@dataclass(frozen=True)
class RunRecord:
    recorded: Recorded
    incidents: list[IncidentView]
    resolved: tuple[int, ...] = ()  # the incidents that ended while it ran
    holds_alerts: bool = False  # there are channels, but this run does not send


class RunRecorder:
    """Records one run. It is created while dbt runs, so that its preparation adds nothing to the total time."""

    def __init__(
        self,
        context: Context,
        command: DbtCommand,
        folders: RunFolders,
        token: str,
        started_at: datetime,
        *,
        use_env: bool,
        alerts: bool,
    ) -> None:
        self._context, self._command, self._is_quiet = context, command, not alerts
        self._started_at = started_at
        environ = command.environ if use_env else {}
        reader = RecordingReader(*context.names(), environ, command.environ, context.warn, context.warn)
        self._run = ObservedRun(
            command, folders, reader, token, started_at, by_hand=is_by_hand(context, is_quiet=not alerts)
        )
        self._pending = PendingRun(state_folder(context), f"{started_at:%Y%m%dT%H%M%S%f}-{token}")
        self._location: str | None = None
        self._settings: Settings | None = None
        self._created_file = False
        self._preparing: Future[None] | None = None
        self.was_stopped = False
        self._invocation: Invocation | None = None
        with suppress(RiverheadError):  # if the error persists, it is reported after dbt has ended
            workspace = Workspace(context, command.project_folder)
            self._settings = workspace.settings
            self._location = context.server_url or workspace.location
        with suppress(OSError):
            killed = self._run.without_artifacts(started_at, KILLED)
            self._pending.keep(replace(killed, is_quiet=self._is_quiet), self._location)
        if context.server_url:
            import_module("riverhead.workflows.push")
        elif self._location:
            # This thread must stay free to pass signals on to dbt, however slow the store is.
            pool = ThreadPoolExecutor(1)
            self._preparing = pool.submit(self._prepare, workspace)
            pool.shutdown(wait=False)

    def _prepare(self, workspace: Workspace) -> None:
        with suppress(RiverheadError), workspace.open_store(lock_timeout=1) as store:
            self._created_file = store.created and store.location.file is not None
            with store.reading() as db:
                if has_job_runs(db):
                    import_module("riverhead.metrics.runs")
                    import_module("numpy.ma")  # which the first median would load
                if has_monitors(db):
                    import_module("riverhead.monitors.tables")
            if workspace.has_channels:
                import_module("riverhead.alerts.send")

    def finish(self, exit_code: int, stopped_by: str | None, problem: str | None) -> RunRecord | None:
        try:
            return self._save(self._run.collect(self._context.clock(), exit_code, stopped_by, problem))
        finally:
            self._pending.release()

    def never_started(self, problem: str) -> RunRecord | None:
        return self._save(self._run.without_artifacts(self._context.clock(), problem))

    def post_run(
        self, record: RunRecord, exit_code: int, done: Collection[str]
    ) -> "tuple[RunRecord, list[MonitorView]]":
        """Run the steps that follow a run. The monitors in `done` have run already, in the gate."""
        context, invocation, recorded, results = self._context, self._invocation, record.recorded, list["MonitorView"]()
        if recorded.history_only or context.server_url:
            return record, results
        workspace = Workspace(context, self._command.project_folder)
        # On a CI runner a failed step ends the job, so no later command would send a held alert.
        is_last = bool(exit_code) and is_on_ci_runner(context.environ)
        steps = PostRunSteps(alerts=not self._is_quiet, publish=not self.was_stopped, skip_wait=is_last)
        with post_run(workspace, self._command, recorded.project, recorded.environment, steps):
            if invocation and not (self.was_stopped or invocation.request.trial):
                with (
                    context.warn_on_error("the monitors did not run: {}"),
                    workspace.open_store(_LOCK_TIMEOUT_SECONDS) as store,
                ):
                    with store.reading() as db:
                        scope = list_scopes(db, recorded.project, recorded.environment)[0]
                    run = MonitorRun(store, scope, workspace, self._command, context.clock())
                    has_failed = any(result.type == "test" and result.outcome.is_bad for result in invocation.results)
                    invocation_id = recorded.invocations[-1].invocation_id
                    results = read_warehouse(run, invocation_id, samples=has_failed, monitors=True, done=done)
                    if investigate_new(run) or results:
                        with store.reading() as db:
                            record = self._describe(db, recorded, workspace)
        return record, results

    def _save(self, recording: Recording) -> RunRecord | None:
        recording = replace(recording, is_quiet=self._is_quiet)
        self._started_at = min(self._started_at, recording.span[0])
        if self._preparing:
            self._preparing.result()
        try:
            workspace = Workspace(self._context, self._command.project_folder)
            if self._context.server_url:
                return self._upload(recording, workspace)
            with open_with_pending(workspace, _LOCK_TIMEOUT_SECONDS) as store:
                recorded = retry_on_conflict(lambda: record(store, recording, workspace))
                self._pending.discard()
                last = recording.invocations[-1]
                if last.results and (last.request.executes_nodes or last.artifact == "sources"):
                    self._invocation = last
                created_file = self._created_file or (store.created and store.location.file)
                if created_file and is_on_ci_runner(self._context.environ):
                    self._context.warn(_EPHEMERAL_STORE)
                with store.reading() as db:
                    return self._describe(db, recorded, workspace)
        except RiverheadError as error:
            self._context.warn(str(error))
            self._pending.keep(redact_by_manifest(recording, self._settings, self._command.scoped_vars), self._location)
            self._pending.release()
            retry = "`run` or `push` here will upload" if self._context.server_url else "command here will record"
            self._context.warn(f"saved this run in {self._pending.file.parent}; the next Riverhead {retry} it")
            return None

    def _describe(self, db: Connection, recorded: Recorded, workspace: Workspace) -> RunRecord:
        scope = list_scopes(db, recorded.project, recorded.environment)[0]
        ended = resolved_between(db, scope.id, self._started_at, self._context.clock())
        resolved = tuple(each.id for each in ended if each.resolution == Resolution.RECOVERED)
        return RunRecord(recorded, active_views(db, scope), resolved, self._is_quiet and workspace.has_channels)

    def _upload(self, recording: Recording, workspace: Workspace) -> RunRecord:
        from riverhead.workflows.push import upload

        [report] = upload(workspace, self._command, [recording])
        self._pending.discard()
        return RunRecord(report.recorded[0], report.incidents)
