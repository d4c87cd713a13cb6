"""Which environments the setting `connection` reads, and within which limits."""

from pathlib import Path

import pytest

from riverhead.domain.connections import Reach, reach_of
from riverhead.domain.scopes import Scope
from riverhead.domain.targets import TargetIdentity
from riverhead.runtime.connections import connect, dbt_command
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.store.scopes import list_scopes
from tests.support.project import START, Project

YES, NO, UNCLEAR = Reach.YES, Reach.NO, Reach.UNCLEAR


def scope(address=None, place="db.analytics", adapter="postgres", *, quiet=False):
    return address, place, adapter, quiet


@pytest.mark.parametrize(
    ("described", "expected"),
    [
        ([scope("here"), scope("staging"), scope("laptop", quiet=True)], [YES, NO, NO]),
        ([scope("primary"), scope("laptop", quiet=True)], [YES, NO]),
        ([scope("primary"), scope("primary", "db.staging")], [YES, YES]),
        ([scope("primary"), scope("staging")], [UNCLEAR, UNCLEAR]),
        ([scope(), scope(place="db.staging")], [YES, YES]),
        ([scope(), scope()], [UNCLEAR, UNCLEAR]),
        ([scope(), scope("here")], [NO, YES]),
        ([scope(), scope(quiet=True)], [YES, NO]),
        ([scope(), scope("here", quiet=True)], [UNCLEAR, YES]),
        ([scope(), scope(place="other.analytics", adapter="snowflake")], [YES, NO]),
    ],
)
def test_it_reads_those_at_its_address_and_those_that_nothing_else_can_be_mistaken_for(described, expected):
    scopes = []
    for key, (address, place, adapter, quiet) in enumerate(described):
        targets = (TargetIdentity(addresses=(address,) if address else ()),)
        scopes.append(Scope(key, "shop", f"env-{key}", [place], START, adapter, None, targets, quiet, is_quiet=quiet))
    connection = TargetIdentity(addresses=("here",))
    assert [reach_of(connection, "postgres", each, scopes, is_of_a_target=False) for each in scopes] == expected


def test_a_timer_queries_within_the_saved_limits_unless_its_file_sets_its_own(local, tmp_path, monkeypatch):
    Path("riverhead.yml").write_text("monitoring: {timeout_seconds: 7, threads: 2}")
    local.ingest(Project().model("orders").build())
    timer = tmp_path / "timer"
    timer.mkdir()
    (timer / "riverhead.yml").write_text(
        "connection: {type: duckdb, path: shop.duckdb}\n"
        "monitoring: {threads: 3}\n"
        "server: {monitored_environments: default}"
    )
    workspace = Workspace(Context(store=Workspace(Context()).location, folder=timer))
    with workspace.open_store() as store:
        with store.reading() as db:
            [recorded] = list_scopes(db)
        with connect(workspace, dbt_command(workspace.context), (store, recorded)) as warehouse:
            assert (warehouse.limits.timeout_seconds, warehouse.limits.threads) == (7, 3)
