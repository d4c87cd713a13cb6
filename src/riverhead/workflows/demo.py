"""Build a small coffee shop's dbt project on DuckDB, simulate its history, and then break it."""

import os
import random
import shutil
import subprocess
import sysconfig
import uuid
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from riverhead.artifacts.discovery import find_sets
from riverhead.artifacts.recording import RecordingReader
from riverhead.domain.errors import MissingExtraError, RiverheadError
from riverhead.domain.runs import Invocation, Recording, Request, Trigger
from riverhead.runs.record import record
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.workflows.run import run

_TEMPLATE_FOLDER = Path(__file__).parent / "demo_shop"
_FILE_MARKER = "# Written by `riverhead demo`"
_IGNORED_VARIABLES = ("DBT_", "RIVERHEAD_", "CI", "GITHUB_", "DAGSTER_")
_BUILD_ARGUMENTS = ["build", "--log-level-file", "info"]
_OLDEST_FORMAT: dict[str, Any] = {"storage_compatibility_version": "v1.0.0"}
WEEKS = 4
LATE_JOB = "stock_refresh"
_LATE_JOB_MODELS = ("stg_stock", "stock_value")


class Demo:
    """Runs the demo with its own store, and ignores variables that would point dbt or Riverhead elsewhere."""

    def __init__(self, folder: Path) -> None:
        # The user's dbt comes first. That of the extra serves if there is none, or if it cannot use DuckDB.
        found = (shutil.which("dbt"), shutil.which("dbt", path=sysconfig.get_path("scripts")))
        self._programs = list(dict.fromkeys(str(Path(each).absolute()) for each in found if each))
        if not (self._programs and find_spec("duckdb")):
            raise MissingExtraError("The demo", "demo")
        self.folder = folder.absolute()
        environ = {name: value for name, value in os.environ.items() if not name.startswith(_IGNORED_VARIABLES)}
        environ |= {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DBT_DISABLE_VERSION_CHECK": "true"}
        self.context = Context(folder=self.folder, environ=environ)

    def write_project(self) -> None:
        project_file = self.folder / "dbt_project.yml"
        is_ours = project_file.is_file() and project_file.read_bytes().startswith(_FILE_MARKER.encode())
        if self.folder.exists() and any(self.folder.iterdir()) and not is_ours:
            raise RiverheadError(f"{self.folder} is not empty; choose an empty or new folder for the demo")
        shutil.copytree(_TEMPLATE_FOLDER, self.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for generated in (".riverhead", "target"):
            shutil.rmtree(self.folder / generated, ignore_errors=True)
        for file in self.folder.glob("warehouse.duckdb*"):
            file.unlink()
        self._execute("load.sql")

    def edit_model(self) -> None:
        """Make a bad edit, and compile it as a pull request's job would."""
        model = self.folder / "models" / "intermediate" / "int_delivery_times.sql"
        model.write_bytes(model.read_bytes().replace(b"shipped_at,", b"dispatched_at,"))
        words = [self._programs[0], "compile"]
        if subprocess.run(words, cwd=self.folder, env=self.context.environ, capture_output=True).returncode:
            raise RiverheadError(f"`dbt compile` failed in the demo; see {self.folder / 'logs' / 'dbt.log'}")

    def break_data(self) -> None:
        self._execute("break.sql")

    def build(self, *, expected_status: int) -> None:
        program, *others = self._programs
        report = run(self.context, [program, *_BUILD_ARGUMENTS], use_env=False, alerts=False, is_silent=True)
        if report.exit_code == expected_status:
            self._programs = [program]
            return
        log = self.folder / "logs" / "dbt.log"
        problem = f"{program} exited with status {report.exit_code} in the demo; see {log}"
        if not others or report.was_stopped:
            raise RiverheadError(f"{problem}. The demo needs dbt v2, or the dbt of the extra `riverhead[demo]`")
        self.context.warn(f"{problem}. Trying {others[0]}")
        self._programs = others
        self.write_project()
        self.build(expected_status=expected_status)

    def simulate_history(self) -> None:
        context = self.context
        reader = RecordingReader(None, None, {}, {}, context.warn, context.warn)
        [artifacts] = find_sets([self.folder / "target"], context.warn)
        [real] = reader.read(artifacts)
        workspace = Workspace(context)
        with workspace.open_store() as store:
            record(store, _simulated_history(real, context.clock()), workspace)

    def _execute(self, script: str) -> None:
        import duckdb

        # dbt may have an older DuckDB than this one.
        with duckdb.connect(self.folder / "warehouse.duckdb", config=_OLDEST_FORMAT) as warehouse:
            warehouse.execute((self.folder / "setup" / script).read_text(encoding="utf-8"))


def _simulated_history(real: Recording, now: datetime) -> Recording:
    """Derive weeks of runs from one real build: a nightly full build, and a daily job that did not run today."""
    rng, [build] = random.Random(0), real.invocations
    hour = now.replace(minute=0, second=0, microsecond=0)

    def runs(job: str, hours_ago: int, days: range, names: Collection[str] | None) -> Iterator[Invocation]:
        for day in days:
            start = at = hour - timedelta(days=day, hours=hours_ago, seconds=-rng.uniform(0, 120))
            results = []
            for result in build.results:
                if names is None or result.unique_id.rpartition(".")[2] in names:
                    seconds = (result.execution_time or 0) * rng.uniform(0.85, 1.15)
                    began, at = at, at + timedelta(seconds=seconds)
                    times = {"compile_started_at": None, "compile_completed_at": None, "execute_started_at": began}
                    times |= {"execute_completed_at": at, "at": at}
                    rows = result.rows_affected and round(result.rows_affected * (1 - 0.003 * day))
                    results.append(replace(result, execution_time=seconds, rows_affected=rows, message=None, **times))
            request = Request("build", selected=tuple(names or ()), target_name=build.request.target_name)
            trigger = Trigger(job_name=job, cause="simulated by the demo")
            yield Invocation(str(uuid.uuid4()), start, at, request, trigger, build.dbt_version, tuple(results))

    invocations = [
        *runs("nightly", 9, range(7 * WEEKS), None),
        *runs(LATE_JOB, 4, range(1, 7 * WEEKS), _LATE_JOB_MODELS),
    ]
    return replace(real, invocations=tuple(sorted(invocations, key=lambda each: each.finished_at)))
