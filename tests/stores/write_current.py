"""Writes the current format's dump, with what this version shows of it: `pytest tests/stores/write_current.py`."""

import sqlite3
from contextlib import closing

import msgspec

from riverhead.store import views
from riverhead.store.version import CURRENT
from tests.support.dbt_cloud import dbt_cloud
from tests.support.elementary_schema import ElementarySchema
from tests.support.engines import on
from tests.support.helpers import cli, contents
from tests.support.released_stores import STORES, shown
from tests.support.runs import when
from tests.support.serving import serving, token
from tests.support.watched import Watched

JOB = '{"job_name": "dag", "job_run_id": "1", "task": "orders", "attempt": 1, "ended": true}'


@on("duckdb")
def test_write(engine, local, receiver):
    shop = Watched(engine, local).source("raw_orders", ["id", "status"]).table("events", "volume", "schema")
    shop.model("orders", "select * from {raw_orders}", meta={"owner": "sales@example.com"})
    shop.model("revenue", "select count(*) as n from {orders}").test("unique", "orders", "id").test(
        "not_null", "revenue", "n"
    )
    hook = {"type": "webhook", "url": "{{ env_var('HOOK') }}"}
    shop.settings(alerts={"tests": True, "channels": {"hook": hook}}, retention_days=36_500)
    scope = ["--env", "default"]

    old = (
        ElementarySchema(engine)
        .models("orders")
        .nights(map(when, range(-9, -1)), {"orders": "success"}, job_name="old")
    )
    anomaly = {"invocation_id": "run-2026022102", "test_unique_id": "test.shop.odd", "detected_at": when(-9)}
    old.add("elementary_test_results", anomaly | {"id": "a", "test_type": "anomaly_detection", "status": "fail"})
    old.add("test_result_rows", {"elementary_test_results_id": "a", "result_row": {"is_anomalous": True}})
    assert cli("import", "elementary", *scope).returncode == 0

    shop.load("events", range(-30, -1), rows=40).parse()
    assert cli("ingest", shop.build(hour=0), *scope).returncode == 0
    shop.monitor(0, 7, alerts=False)
    shop.model("orders", "select distinct * from {raw_orders}", meta={"owner": "sales@example.com"})
    with serving() as server:
        server.upload(shop.build({"unique_orders_id": "fail"}, hour=2), job=JOB).raise_for_status()
    with dbt_cloud() as cloud:
        cloud.run(Watched(engine, local).model("elsewhere").build(hour=3))
        assert cli("import", "dbt-cloud", "--project", "cloud", "--days", "3650", env=cloud.environ).returncode == 0
    assert cli("alerts", "send", "--now", env={"HOOK": receiver.channel("webhook")["url"]}).returncode == 0
    assert cli("incidents", "ack", "1", "--note", "Looking.", env={"RIVERHEAD_USER": "oncall"}).returncode == 0
    token("ci", "upload")
    local.search("has upstream_fields(name = id)")

    assert {name for name, rows in contents("store.db").items() if not rows} <= {
        "profiles",
        "sessions",
        "summaries",
        "catalog_tables",
        "personal_columns",
    }
    expected = msgspec.to_builtins(shown(local, views.definitions()))
    for scope in expected["status"]["scopes"]:
        del scope["unchecked"], scope["overdue"]  # they depend on the day on which the dump is read
    (STORES / f"{CURRENT}.json").write_bytes(msgspec.json.encode(expected) + b"\n")
    with closing(sqlite3.connect("store.db")) as db:
        (STORES / f"{CURRENT}.sql").write_text("".join(f"{line}\n" for line in db.iterdump()))
