"""Monitors, samples and the gate in `riverhead run`, around real dbt."""

import shutil
from pathlib import Path

import duckdb
import pytest

from tests.support.helpers import cli, column, grouped
from tests.support.paths import DBT

pytestmark = pytest.mark.dbt
SOURCES = """
sources:
  - name: raw
    schema: main
    tables:
      - name: orders
        config: {meta: {riverhead: {monitors: [{type: volume, min: "{{ var('least', 1) }}", blocking: true}]}}}
        columns: [{name: id, data_tests: [not_null]}]
      - name: rates
        config: {meta: {riverhead: {monitors: [{type: volume, min: 1, blocking: true}]}}}
models:
  - name: prices
    config: {meta: {riverhead: {monitors: [{type: volume, max: 10}]}}}
    columns: [{name: id, data_tests: [{not_null: {config: {severity: warn}}}]}]
"""
FILES = {
    "dbt_project.yml": "{name: tiny, profile: tiny}",
    "profiles.yml": "tiny: {target: dev, outputs: {dev: {type: duckdb, path: tiny.duckdb, threads: 1}}}",
    "models/sources.yml": SOURCES,
    "models/sales.sql": "select * from {{ source('raw', 'orders') }}",
    "models/totals.sql": "select count(*) as n from {{ ref('sales') }}",
    "models/prices.sql": "select * from {{ source('raw', 'rates') }}",
    "selectors.yml": "selectors: [{name: most, definition: {union: [+totals, prices]}}]",
}


@pytest.fixture(autouse=True)
def project(local):
    Path("models").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    with duckdb.connect("tiny.duckdb", config={"storage_compatibility_version": "v1.0.0"}) as db:
        db.execute("create table orders (id integer); create table rates as select null::integer as id")


def test_it_monitors_what_was_built_with_its_sources_and_keeps_dbts_status(local):
    done = cli("run", "--", DBT, "build", "--select", "prices")
    assert (done.returncode, "2 checks: 2 pass" in done.stderr) == (0, True), done.stderr
    assert column(local, "select result_row from test_result_rows") == ['{"id": null}']
    assert len(column(local, "select distinct invocation_id from elementary_test_results")) == 1

    assert cli("run", "--", DBT, "run", "--select", "sales").returncode == 0
    assert ("orders", ["raw.orders.volume"]) in grouped(local)


@pytest.mark.parametrize("selection", [[], ["--selector", "most"]])
@pytest.mark.each_dbt
@pytest.mark.long("selection1")
def test_the_gate_leaves_out_only_what_a_blocking_monitor_feeds(local, selection):
    done = cli(
        "run", "--gate", "--", DBT, "build", "--warn-error-options", "error: [NoNodesForSelectionCriteria]", *selection
    )
    assert (done.returncode, "raw.orders.volume blocks 2 nodes downstream" in done.stderr) == (1, True), done.stderr
    ran = column(local, "select name from dbt_run_results order by name")
    assert ran == ["not_null_prices_id", "prices", *([] if selection else ["source_not_null_raw_orders_id"])]
    assert local.status().scopes[0].last_invocation.job == " ".join(["dbt build", *selection])


@pytest.mark.each_dbt
def test_monitors_read_the_database_that_dbt_built_whether_or_not_it_loads_dotenv(local):
    shutil.copy("tiny.duckdb", "other.duckdb")
    Path(".env").write_text("FILE=other")
    Path("profiles.yml").write_text(
        FILES["profiles.yml"].replace("tiny.duckdb", "\"{{ env_var('FILE', 'tiny') }}.duckdb\"")
    )
    done = cli("run", "--", DBT, "run", "--select", "prices")
    assert (done.returncode, "2 checks: 2 pass" in done.stderr) == (0, True), done.stderr


@pytest.mark.long
def test_the_gate_ignores_sources_outside_the_selection(local):
    assert cli("run", "--gate", "--", DBT, "run", "-s", "prices").returncode == 0
    assert "--gate works only with" in cli("run", "--gate", "--", DBT, "docs", "generate").stderr
