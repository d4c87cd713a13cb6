"""How often a command copies a DuckDB file."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest

from riverhead.runtime.connections import connect, dbt_command
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.warehouses import duckdb as module
from riverhead.workflows.post_run import PostRunSteps, post_run
from tests.support.watched import Watched, day

pytestmark = pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
FILE = "warehouse.duckdb"
WRITER = f"import duckdb; held = duckdb.connect('{FILE}'); print('open', flush=True); input()"


@pytest.fixture
def copies(monkeypatch):
    made, copy = [], module.copy_database
    monkeypatch.setattr(module, "copy_database", lambda file, *rest: made.append(file.name) or copy(file, *rest))
    return made


@pytest.fixture
def shop(engine, local):
    return Watched(engine, local).table("orders", "volume").load("orders", range(-3, 0))


@contextmanager
def writer():
    """Another process that holds the file's lock."""
    with subprocess.Popen([sys.executable, "-c", WRITER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"open\n"
        yield
        process.communicate(b"\n")


def leave_dbt(shop):
    Path("dbt_project.yml").unlink()
    shop.settings(connection=shop.engine.connection, monitors=[{"select": "name = 'orders'", "monitors": ["schema"]}])


def outcomes(shop):
    return [result.outcome for result in shop.riverhead.monitor(as_of=day(0)).results]


def test_the_steps_after_a_run_share_one_copy_and_leave_the_file_to_the_next_build(shop, copies):
    workspace, command = Workspace(Context()), dbt_command(Context())
    with post_run(workspace, command, None, None, PostRunSteps(alerts=False, publish=False)):
        for _ in range(2):
            with connect(workspace, command) as warehouse, writer():
                assert warehouse.query("SELECT 1 FROM raw.orders LIMIT 1", "test").rows == [(1,)]
    assert copies == [FILE]
    shop.engine.execute("delete from orders")
    with connect(workspace, command) as warehouse:
        assert warehouse.query("SELECT 1 FROM raw.orders", "test").rows == []


def test_a_file_that_dbt_builds_is_copied_once_unless_it_is_read_only(shop, copies):
    assert (shop.outcomes(), copies) == ({"orders.volume": "learning"}, [FILE])
    Path(FILE).chmod(0o444)
    assert (shop.outcomes(1), copies) == ({"orders.volume": "learning"}, [FILE])


def test_a_file_that_no_project_builds_is_copied_only_while_a_writer_has_it(shop, copies):
    leave_dbt(shop)
    [outcome] = outcomes(shop)
    assert (outcome != "error", copies) == (True, [])
    with writer():
        assert (outcomes(shop), copies) == (["pass"], [FILE])


def test_a_connection_is_copied_if_the_store_knows_a_project_that_may_build_it(shop, copies):
    shop.monitor()
    leave_dbt(shop)
    assert "error" not in outcomes(shop)
    assert copies == [FILE, FILE]


def test_the_gate_reads_in_place_and_releases_the_file_before_dbt_starts(shop, copies):
    workspace = Workspace(Context())
    with workspace.snapshots.shared():
        with connect(workspace, dbt_command(Context()), before_dbt=True) as warehouse:
            assert warehouse.query("SELECT 1 FROM raw.orders LIMIT 1", "test").rows == [(1,)]
        with writer():
            assert copies == []


def test_a_command_that_sends_no_query_neither_copies_nor_opens_the_file(shop, copies, monkeypatch):
    monkeypatch.setattr(duckdb, "connect", lambda *_, **__: pytest.fail("the file was opened"))
    with connect(Workspace(Context()), dbt_command(Context())):
        assert shop.watch("orders").outcomes() == {}
    assert copies == []
