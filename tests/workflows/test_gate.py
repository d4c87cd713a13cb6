"""A gate that cannot work stays shut. It runs around real dbt."""

import socket
from pathlib import Path

import duckdb
import pytest

from tests.support.helpers import cli, cli_json, failing
from tests.support.paths import DBT

pytestmark = pytest.mark.dbt
MONITORS = """
monitors:
  - select: type = "dbt_source" and name = "orders"
    blocking: true
    monitors: [{type: volume, min: 1}]
"""
FILES = {
    "dbt_project.yml": "{name: tiny, profile: tiny}",
    "profiles.yml": "tiny: {target: dev, outputs: {dev: {type: duckdb, path: tiny.duckdb}}}",
    "models/sources.yml": "sources: [{name: raw, schema: main, tables: [{name: orders}, {name: rates}]}]",
    "models/sales.sql": "select * from {{ source('raw', 'orders') }}",
    "models/prices.sql": "select * from {{ source('raw', 'rates') }}",
    "riverhead.yml": MONITORS,
}


@pytest.fixture(autouse=True)
def project(local):
    Path("models").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    with duckdb.connect("tiny.duckdb") as db:
        db.execute("create table orders (id integer); create table rates as select 1 as id")


def gated(settings=MONITORS, **options):
    """Return the exit status, the models that were built, and what Riverhead said."""
    Path("riverhead.yml").write_text(settings)
    done = cli("run", "--gate", "--", DBT, "run", **options)
    with duckdb.connect("tiny.duckdb") as db:
        views = db.execute("select view_name from duckdb_views where not internal order by 1").fetchall()
    return done.returncode, [name for (name,) in views], done.stderr


def fill_orders():
    with duckdb.connect("tiny.duckdb") as db:
        db.execute("insert into orders values (1)")


@pytest.mark.long
def test_a_mistake_outside_the_monitors_does_not_affect_it():
    settings = f"retension_days: 7\nai: {{url: [}}\n{MONITORS}"
    status, built, said = gated(settings)
    assert (status, built, "retension_days" in said) == (1, ["prices"], True), said
    fill_orders()
    assert gated(settings)[:2] == (0, ["prices", "sales"])


def test_with_the_store_down_what_lies_below_a_blocking_monitor_is_left_out(local):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        status, built, said = gated(env={"RIVERHEAD_STORE": f"postgresql://127.0.0.1:{held.getsockname()[1]}/none"})
    assert (status, built) == (1, ["prices"]), said
    assert "because it could not evaluate raw.orders.volume" in failing(local)["dbt run"].message
    [incident] = cli_json("incidents", "show", "1")
    assert incident["command"].startswith("riverhead run -- ") and "--exclude" not in incident["command"]


@pytest.mark.parametrize(
    "settings",
    [MONITORS.replace("min:", "minimum_rows:"), MONITORS + "connection: {type: duckdb, path: missing.duckdb}"],
    ids=["option", "connection"],
)
@pytest.mark.long("connection")
def test_a_blocking_monitor_that_cannot_be_judged_blocks(settings):
    fill_orders()
    assert gated(settings)[:2] == (1, ["prices"])


@pytest.mark.parametrize(
    "settings",
    [
        MONITORS.replace("\nmonitors", "\nmonitros"),
        MONITORS.replace("    blocking", "blocking"),
        MONITORS.replace("}]", "]"),
        MONITORS.replace(" and ", " nad "),
    ],
    ids=["key", "indent", "yaml", "select"],
)
def test_dbt_does_not_run_if_it_is_unknown_what_blocks(local, settings):
    status, built, said = gated(settings)
    assert (status, built) == (2, []), said
    assert "--gate could not tell which nodes to skip" in failing(local)["dbt run"].message


@pytest.mark.long
def test_a_blocking_entry_that_selects_nothing_keeps_the_gate_shut():
    status, built, said = gated(MONITORS.replace('"orders"', '"ordres"'))
    assert (status, built, "selects nothing" in said) == (2, [], True)
