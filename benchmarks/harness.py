"""What the benchmarks share: the 200-model project, and timing a process."""

import os
import subprocess
import sys
import sysconfig
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.support.processes import environment

SHARED = Path(__file__).parents[2] / "shared"
SCRIPTS = Path(sysconfig.get_path("scripts"))
RIVERHEAD, DBT = str(SCRIPTS / "riverhead"), str(SCRIPTS / "dbt")


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def measure(command, cwd=None, allowed=(0,), **variables):
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=cwd, env=environment(**variables), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in allowed:
        sys.exit(f"{command} ended with status {process.returncode}")
    return Usage(time.perf_counter() - start, usage.ru_maxrss / 1024)


@contextmanager
def new_store(folder, postgres):
    """Yield the location of an empty store: a file in the folder, or a database on the tests' Postgres server."""
    if postgres:
        from tests.support.engines import new_postgres_database

        with new_postgres_database() as url:
            yield url
    else:
        yield str(folder / "store.db")


def make_project(folder, warn_every=0):
    """Write the 200-model project and load its sources, unless that was done before."""
    if not (folder / "bench.duckdb").exists():
        generator = SHARED / "workload" / "make_project.py"
        measure([sys.executable, generator, folder, "--models", "200", "--warn-every", str(warn_every)])
        measure([DBT, "run-operation", "load_sources"], folder)
    return folder
