"""Run dbt, then record the run. No failure in Riverhead may affect dbt or its exit status."""

import shutil
import sys
import uuid
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from riverhead.artifacts.command_line import GATED_TYPES, DbtCommand
from riverhead.artifacts.run_folders import RunFolders
from riverhead.domain.errors import RiverheadError
from riverhead.domain.runs import MARKER_KEY
from riverhead.runtime.context import Context
from riverhead.workflows.child_process import ChildProcess

if TYPE_CHECKING:
    from riverhead.monitors.views import MonitorView
    from riverhead.workflows.run_recorder import RunRecord, RunRecorder

_NOT_RECORDED = "this run was not recorded: {}. To record it, run `riverhead ingest` on dbt's target folder"


@dataclass(frozen=True)
class RunReport:
    exit_code: int
    record: "RunRecord | None" = None
    monitors: "Sequence[MonitorView]" = ()
    was_stopped: bool = False


def run(
    context: Context,
    argv: Sequence[str],
    *,
    use_env: bool,
    gate: bool = False,
    alerts: bool = True,
    is_silent: bool = False,
) -> RunReport:
    """Run a dbt command and record it. `is_silent` discards dbt's output."""
    if not argv or isinstance(argv, str):
        raise RiverheadError("pass the dbt command as separate arguments, for example: riverhead run -- dbt build")
    command = DbtCommand(argv, context.environ, context.folder)
    if gate and (command.args.get("which") not in GATED_TYPES or not command.is_a_run):
        raise RiverheadError(f"--gate works only with these dbt commands: {', '.join(sorted(GATED_TYPES))}")
    with closing(RunFolders(command, [_find_program(argv[0], context), *argv[1:]], context.environ)) as folders:
        dbt_argv, monitors, problem = folders.argv, list["MonitorView"](), None
        if gate:
            from riverhead.workflows.gate import check_sources

            dbt_argv, monitors, problem = check_sources(context, command, folders, is_quiet=not alerts)
        child = ChildProcess(is_silent=is_silent)
        exit_code, record, recorder = _run_and_record(
            context, command, folders, child, dbt_argv, problem, use_env, alerts
        )

    if recorder and record:
        # From here on a stop signal ends this process again, since a scan may take a long time.
        with context.warn_on_error("the post-run steps failed: {}"):
            record, post_run_results = recorder.post_run(record, exit_code, {view.id for view in monitors})
            monitors += post_run_results
    if gate and not exit_code and (problem or any(view.blocks for view in monitors)):
        exit_code = 1
    return RunReport(exit_code, record, monitors, bool(child.stopped_by))


def detect_interactive(context: Context) -> Context:
    """Record in the context whether a person ran the command. Some CI runners also give their jobs a terminal."""
    if not (sys.stdin and sys.stdin.isatty()):
        return context
    from riverhead.artifacts.trigger import is_in_a_job

    return replace(context, is_interactive=not is_in_a_job(context.environ))


def _run_and_record(
    context: Context,
    command: DbtCommand,
    folders: RunFolders,
    child: ChildProcess,
    argv: list[str],
    gate_problem: str | None,
    use_env: bool,
    alerts: bool,
) -> "tuple[int, RunRecord | None, RunRecorder | None]":
    token, started_at = str(uuid.uuid4()), context.clock()
    recorder, record = None, None
    exit_code, problem = (None, None) if argv else (2, gate_problem)
    with child.handling_signals():
        try:
            if argv:
                child.start(argv, {**folders.environ, f"DBT_ENV_CUSTOM_ENV_{MARKER_KEY}": token}, context.folder)
        except OSError as error:
            exit_code = 127 if isinstance(error, FileNotFoundError) else 126  # the statuses that a shell uses
            problem = f"cannot start {argv[0]}: {error.strerror}"

        with context.warn_on_error(_NOT_RECORDED):
            if command.is_a_run:
                # Loaded here, while dbt runs, so that the time is not added to dbt's.
                from riverhead.workflows.run_recorder import RunRecorder

                recorder = RunRecorder(context, command, folders, token, started_at, use_env=use_env, alerts=alerts)

        if exit_code is None:
            exit_code = child.wait()
            with context.warn_on_error("this run's artifacts and logs were not copied to dbt's usual folders: {}"):
                folders.share()
            with context.warn_on_error(_NOT_RECORDED):
                stopped_by = child.stopped_by if exit_code else None
                record = recorder.finish(exit_code, stopped_by, gate_problem) if recorder else None
        elif problem:
            context.warn(problem)
            with context.warn_on_error(_NOT_RECORDED):
                record = recorder.never_started(problem) if recorder else None
    if recorder:
        recorder.was_stopped = bool(child.stopped_by)
    return exit_code, record, recorder


def _find_program(name: str, context: Context) -> str:
    """Look for a program on PATH, then beside this interpreter, whose virtual environment may not be activated."""
    if shutil.which(name, path=context.environ.get("PATH")):
        return name
    return shutil.which(name, path=Path(sys.executable).parent) or name
