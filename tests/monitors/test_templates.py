"""Jinja in the arguments of Elementary's tests."""

import os
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from riverhead.runtime.context import Context
from riverhead.workflows.monitor import MonitorRequest, monitor
from tests.support.engines import on
from tests.support.init_project import write
from tests.support.paths import DBT
from tests.support.watched import Watched, day

pytestmark = on("duckdb")
# It knows the macro `wanted()`, which reads a file, and counts its starts.
STAND_IN = f"""#!{sys.executable}
import json, pathlib, sys
import jinja2
print("x", end="", file=open("starts", "a"))
names = dict(execute=True, tojson=json.dumps, wanted=pathlib.Path("wanted").read_text)
try:
    print(jinja2.Template(sys.argv[sys.argv.index("--inline") + 1], extensions=["jinja2.ext.do"]).render(names))
    assert not pathlib.Path("broken").exists(), "bad project"
except Exception as error:
    sys.exit(f"Running with dbt\\nEncountered an error:\\n{{error}}")
"""


@pytest.fixture(autouse=True)
def stand_in(clean_surroundings, monkeypatch):
    monkeypatch.setenv("FILTER", "id > 7")
    write({"bin/dbt": STAND_IN, "starts": "", "wanted": "status <> 'open'"})
    Path("bin/dbt").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def shop(engine, local):
    made = Watched(engine, local).table("orders").load("orders", range(-20, 0), rows=40)
    made.write("dbt_project.yml", {"name": "shop", "profile": "shop", "vars": {"paid": "status = 'paid'", "at": "5am"}})
    return made


def declare(shop, test="volume_anomalies", **filters):
    for name, where in filters.items():
        shop.test(test, "orders", None, name, timestamp_column="created_at", where_expression=where)
        shop.nodes[name]["test_metadata"]["namespace"] = "elementary"


def queries(shop):
    shop.monitor(dry_run=True)
    return "\n".join(shop.report.queries)


def starts():
    return len(Path("starts").read_text())


def test_what_needs_no_project_needs_no_dbt(shop):
    since = "{{ (run_started_at - modules.datetime.timedelta(days=90)).strftime('%Y-%m-%d') }}"
    declare(shop, a="var('paid')", b=" env_var('FILTER') ", c="email <> '{{ target.name }}'")
    declare(shop, d=f"created_at > '{since}'")
    sent = queries(shop)
    assert all(part in sent for part in ("status = 'paid'", "id > 7", "email <> 'prod'", f"> '{day(-90).date()}'"))
    assert (shop.outcomes(), starts()) == (dict.fromkeys("abcd", "pass"), 0)


@pytest.mark.dbt
@pytest.mark.each_dbt
def test_dbt_renders_the_rest(shop):
    Path("bin/dbt").unlink()
    Path("bin/dbt").symlink_to(DBT)
    macros = "{% macro above(n) %}amount > {{ n }}{% endmacro %}{% macro by() %}{{ return(['status']) }}{% endmacro %}"
    write({"macros/own.sql": macros, "models/s.yml": "sources: [{name: raw, tables: [{name: orders}]}]"})
    declare(shop, a="{{ above(12) }}\nand email <> '{{ target.name }}'", b="id in (from {{ source('raw', 'orders') }})")
    declare(shop, c="email <> '{{ target.schema | default('none') }}'")
    shop.elementary("dimension_anomalies", "orders", timestamp_column="created_at", dimensions="{{ by() }}")
    sent = queries(shop)
    assert "amount > 12\nand email <> 'prod'" in sent and '(from "warehouse"."raw"."orders")' in sent
    assert "email <> 'raw'" in sent and "status" in sent
    assert not [result.message for result in shop.report.results if result.outcome == "error"]
    assert ([file.name for file in Path("target").iterdir()], Path("logs").exists()) == (["manifest.json"], False)


def test_a_filter_on_the_clock_moves_with_each_run_and_keeps_its_incident(shop, local):
    declare(shop, recent="created_at < '{{ run_started_at }}'")
    assert shop.outcomes() == {"recent": "pass"}
    shop.load("orders", [0], rows=40)
    assert shop.outcomes(1) == {"recent": "pass"}
    shop.load("orders", [1], rows=400)
    assert [shop.outcomes(2, hour)["recent"] for hour in (6, 9)] == ["fail", "fail"]
    assert len(local.incidents()) == 1


def test_a_bad_template_is_only_its_own_monitors_error(shop):
    declare(shop, good="{{ wanted() }}", bad="{{ unwanted() }}")
    results = shop.monitor()
    assert results["good"].outcome == "pass"
    assert results["bad"].message == "dbt could not render the test's arguments: 'unwanted' is undefined"

    declare(shop, **{f"more_{n}": f"{{{{ wanted() }}}} and id > {n}" for n in range(6)})
    write({"broken": "", "starts": ""})
    assert {result.message.rpartition(": ")[2] for result in shop.monitor(1).values()} == {"bad project"}
    assert starts() == 2


def test_an_old_value_is_never_used_to_judge(shop, warnings):
    declare(shop, by_macro="{{ wanted() }}", plain=None)
    shop.monitor()
    write({"wanted": "status = 'returned'"})
    assert "status = 'returned'" in queries(shop)

    def elsewhere(days_later=0):
        later = datetime.now(UTC) + timedelta(days=days_later)
        context = Context(
            folder=Path("..", f"{Path.cwd().name}-timer").resolve(), warn=warnings.append, clock=lambda: later
        )
        write({context.folder / "riverhead.yml": f"connection: {shop.engine.connection}"})
        return {result.name: result for result in monitor(context, MonitorRequest(as_of=day(4))).results}

    results = elsewhere()
    assert [(results[name].outcome, results[name].at) for name in ("by_macro", "plain")] == [
        ("pass", day(0)),
        ("fail", day(4)),
    ]
    assert "did not check by_macro: only dbt can render the arguments" in warnings
    assert elsewhere(days_later=9)["by_macro"].message.startswith("only dbt can render `{{ wanted() }}`")


def test_the_deadline_of_an_execution_sla_may_be_a_var(shop, local):
    shop.view("paid", "select * from {orders}").elementary(
        "execution_sla", "paid", sla_time="var('at')", timezone="UTC"
    )
    local.ingest(shop.build())
    assert "05:00" in shop.monitor(3)["paid.freshness"].message
