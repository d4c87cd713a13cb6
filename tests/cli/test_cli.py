"""`status`, `sql` and the command line as a whole."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from riverhead import RiverheadError
from tests.support.helpers import cli, cli_json, contents
from tests.support.project import Project, shop


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "riverhead", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in loaded and "ingest" in done.stdout
    assert not loaded & {"sqlalchemy", "sqlite3", "alembic", "psycopg", "duckdb", "sqlglot", "lark", "fastapi", "dbt"}


def test_status_exit_codes(local):
    empty = cli("status")
    assert (empty.returncode, "Nothing is recorded yet" in empty.stdout) == (0, True)
    project = shop()
    local.ingest(project.build({"unique_orders_id": "warn"}))
    assert cli("status").returncode == 0
    local.ingest(project.build({"unique_orders_id": "fail"}))
    assert cli("status").returncode == 1
    assert cli_json("status")["scopes"][0]["failures"][0]["since"] == "2026-03-02T07:00:02Z"


def test_status_says_what_since_when_whose_and_why(local):
    error = {
        "status": "error",
        "message": "Database Error in model orders (models/orders.sql)\n  no column [bold]x\x1b[2J",
    }
    local.ingest(shop().build({"orders": error, "revenue": "skipped"}))
    shown = cli("status").stdout
    for part in (
        "orders",
        "since 2026-03-02 07:00 UTC",
        "sales@example.com",
        "no column [bold]x",
        "skipped 1 model",
        "orders fails to build",
    ):
        assert part in shown
    assert "\x1b" not in shown


def test_status_fits_a_screen(local):
    project = Project()
    for number in range(300):
        project.model(f"m{number}")
    errors = {name: {"status": "error", "message": f"{name} is wrong\n" * 99} for name in project.nodes}
    local.ingest(project.run(errors))
    lines = cli("status").stdout.splitlines()
    assert len(lines) <= 32 and max(map(len, lines)) <= 120
    assert "more; run: riverhead status --all" in lines[-4]
    assert "m299" in cli("status", "--all").stdout


def test_status_cuts_no_error_in_a_pipe(local):
    project, error = Project(), f"Binder Error: {'a long name ' * 20}is missing"
    local.ingest(project.model("m").run({"m": {"status": "error", "message": error}}))
    assert error in cli("status").stdout


def test_a_failed_query_says_where_the_tables_are_listed(riverhead):
    with pytest.raises(RiverheadError, match=r"docs/sql-tables\.md"):
        riverhead.sql("show tables")


@pytest.mark.parametrize(
    "statement",
    [
        "delete from results",
        "drop view dbt_models",
        "select 1; delete from results",
        "commit; delete from results",
        "with gone as (delete from results returning id) select * from gone",
        "attach 'other.db' as other",
        "vacuum into 'other.db'",
        "select 1 as a into made",
        "-- nothing",
    ],
)
def test_sql_is_read_only(riverhead, store, statement):
    riverhead.ingest(shop().build())
    before = contents(store)
    with pytest.raises(RiverheadError):
        riverhead.sql(statement)
    assert contents(store) == before
    assert not Path("other.db").exists()


def test_sql_has_a_deadline(riverhead):
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"
    with pytest.raises(RiverheadError, match="stopped after"):
        riverhead.sql(endless, timeout=0.2)


ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select i, {} as text from n"


@pytest.mark.parametrize("text", ["'a'", f"'{'a' * 10_000}'"], ids=["rows", "bytes"])
def test_sql_refuses_a_result_that_it_would_have_to_hold_in_memory(riverhead, text):
    query = ENDLESS.format(text) + (" limit 100001" if text == "'a'" else " limit 7000")
    with pytest.raises(RiverheadError, match="limit of 100,000 rows or 64 MB"):
        riverhead.sql(query)
    done = cli("sql", query)
    assert (done.returncode, done.stdout, "--csv" in done.stderr) == (2, "", True)


@pytest.mark.parametrize("form", ["--csv", "--json"])
def test_sql_streams_rows_until_its_deadline(riverhead, form):
    done = cli("sql", ENDLESS.format("'streamed'"), form, "--timeout", 0.5)
    assert (done.returncode, "stopped after 0.5 seconds" in done.stderr, "streamed" in done.stdout) == (2, True, True)


def test_sql_streams_a_whole_result_in_order(riverhead):
    query = ENDLESS.replace("from n)", "from n where i < 2000)").format("';--'") + " order by i desc; -- all"
    assert cli("sql", query, "--json").stdout == (
        json.dumps([{"i": i, "text": ";--"} for i in range(2000, 0, -1)], indent=2) + "\n"
    )
    assert cli_json("sql", "select 1 as a where 1 = 0") == []


def test_sql_refuses_a_huge_value(riverhead, store):
    huge = "repeat('a', 33000000)" if "://" in store else "zeroblob(33000000)"
    done = cli("sql", f"select {huge}", "--csv")
    assert (done.returncode, "limit of 32 MB" in done.stderr) == (2, True)


def test_sql_takes_the_query_as_it_is(riverhead):
    assert riverhead.sql("select '100% :x ?' as a, null as b;") == [{"a": "100% :x ?", "b": None}]
    with pytest.raises(RiverheadError, match="nowhere"):
        riverhead.sql("select * from nowhere")
    with pytest.raises(RiverheadError, match="more than one column named a"):
        riverhead.sql("select 1 as a, 2 as a")


def test_sql_formats(local):
    local.ingest(Project().model("m", description='=SUM(1,"2")\nx').build())
    query = "select name, description, -1 as n from dbt_models"
    assert cli_json("sql", query) == [{"name": "m", "description": '=SUM(1,"2")\nx', "n": -1}]
    rows = list(csv.reader(io.StringIO(cli("sql", query, "--csv").stdout)))
    assert rows == [["name", "description", "n"], ["m", '\'=SUM(1,"2")\nx', "-1"]]
    assert cli("sql", query).stdout.splitlines() == ["name  description    n", 'm     =SUM(1,"2") x  -1', "(1 row)"]
    assert "materialization" in cli("sql", "select * from dbt_models").stdout
