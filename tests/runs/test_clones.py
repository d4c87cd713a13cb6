"""A clone has production's target name and relative DuckDB path, but a file of its own."""

from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest

from riverhead.artifacts.targets import identify_target
from riverhead.domain.runs import Invocation, Recording, Request, Trigger
from riverhead.runs.project_scope import is_by_hand
from riverhead.runs.record import record
from riverhead.runtime.connections import dbt_command
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from tests.support.checkouts import Checkout

IN_CI = {"CI": "true", "GITHUB_ACTIONS": "true"}


@pytest.fixture
def run_in(local):
    numbers = count()

    def run_in(folder, *, quiet=False, environ=None, environment=None):
        if not Path(folder).exists():
            Checkout(folder)
        context = Context(folder=Path(folder).absolute(), environ=environ or {})
        target = identify_target(dbt_command(context)).used(by_hand=is_by_hand(context, is_quiet=quiet))
        at = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(hours=next(numbers))
        invocation = Invocation(str(at), at, at, Request("run", target_name="prod"), Trigger())
        workspace = Workspace(Context(warn=lambda _: None))
        with workspace.open_store() as store:
            recording = Recording("shop", environment, invocations=(invocation,), target=target, is_quiet=quiet)
            return record(store, recording, workspace).environment

    return run_in


@pytest.mark.parametrize("job", [{}, {"quiet": True, "environ": IN_CI}])
def test_only_a_run_by_hand_on_another_file_is_kept_apart(run_in, job):
    assert run_in("runner-1", **job) == "prod"
    assert run_in("runner-1", quiet=True) == "prod"
    clone = run_in("laptop", quiet=True)
    assert clone != "prod"
    assert run_in("runner-2") == run_in("runner-3", quiet=True, environ=IN_CI) == "prod"
    assert run_in("laptop", quiet=True) == clone


def test_joining_by_name_does_not_make_the_clones_file_productions(run_in):
    assert run_in("server") == run_in("laptop", quiet=True, environment="prod") == "prod"
    assert run_in("server", quiet=True) == "prod" != run_in("laptop", quiet=True)


def test_a_developer_without_jobs_may_move_the_checkout(run_in):
    assert run_in("here", quiet=True) == run_in("there", quiet=True)


@pytest.mark.dbt
@pytest.mark.long
def test_a_clone_neither_resolves_nor_opens_productions_incidents(local):
    server, laptop = Checkout("server"), Checkout("laptop")
    server.run(fails=True)
    laptop.execute("prod", "delete from orders")
    assert laptop.dbt("parse").returncode == 0
    assert laptop.cli("monitor", "--no-alerts").returncode == 1
    laptop.run(own=["--no-alerts", "--gate"])
    (server.folder / "target/manifest.json").unlink()
    assert server.cli("monitor").returncode == 0
    failures = [(scope.quiet, [each.name for each in scope.failures]) for scope in local.status().scopes]
    assert failures == [(False, ["sales"]), (True, ["raw.orders.volume"])]
