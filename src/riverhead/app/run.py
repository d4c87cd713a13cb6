"""Run dbt, then record it. Nothing that goes wrong on our side may reach dbt or its exit status."""

import shutil
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from riverhead.app.child import Child
from riverhead.app.context import Context
from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.log import RunLog
from riverhead.domain.errors import RiverheadError
from riverhead.domain.runs import MARKER_KEY

if TYPE_CHECKING:
    from riverhead.app.run_recorder import RunRecord


@dataclass(frozen=True)
class RunReport:
    exit_code: int
    record: "RunRecord | None" = None


def run(context: Context, argv: Sequence[str], *, use_env: bool) -> RunReport:
    if not argv or isinstance(argv, str):
        raise RiverheadError("name the command to run, word by word, as in: riverhead run -- dbt build")
    command = DbtCommand(argv, context.environ, context.folder)
    log = RunLog(command.log_file)
    token, started_at = str(uuid.uuid4()), context.clock()
    child, recorder, record, not_started = Child(), None, None, None
    with child.handling_signals():
        try:
            environ = {**context.environ, f"DBT_ENV_CUSTOM_ENV_{MARKER_KEY}": token}
            child.start([_program(argv[0], context), *argv[1:]], environ, context.folder)
        except OSError as error:
            not_started = error

        with _only_warning(context):
            if command.is_a_run:
                # Loaded here, while dbt runs, so that the time is not added to dbt's.
                from riverhead.app.run_recorder import RunRecorder

                recorder = RunRecorder(context, command, log, token, started_at, use_env=use_env)

        if not_started:
            problem = f"cannot start {argv[0]}: {not_started.strerror}"
            context.warn(problem)
            exit_code = 127 if isinstance(not_started, FileNotFoundError) else 126  # as a shell has it
            with _only_warning(context):
                record = recorder.never_started(problem) if recorder else None
        else:
            exit_code = child.wait()
            with _only_warning(context):
                record = recorder.finish(exit_code, child.stopped_by if exit_code else None) if recorder else None
    return RunReport(exit_code, record)


def _program(name: str, context: Context) -> str:
    """dbt may be beside us in a virtual environment that was never activated."""
    if shutil.which(name, path=context.environ.get("PATH")):
        return name
    return shutil.which(name, path=Path(sys.executable).parent) or name


@contextmanager
def _only_warning(context: Context) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, RiverheadError) else repr(error)
        context.warn(f"this run was not recorded: {cause}. `riverhead ingest` can load dbt's target folder")
