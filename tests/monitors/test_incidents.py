"""How monitors' findings join incidents, end, and are corrected by a person."""

import os
import re
from datetime import timedelta
from pathlib import Path

import pytest

from riverhead import Riverhead
from riverhead.domain.metrics import Mark
from riverhead.monitors.feedback import mark_flagged
from riverhead.runtime.context import Context
from tests.support.helpers import cli, cli_json, column, contents, found, grouped
from tests.support.watched import Watched, day

pytestmark = pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
HISTORY = range(-30, 0)


@pytest.fixture
def shop(engine, local):
    return Watched(engine, local)


def ended(shop):
    [incident] = shop.riverhead.incidents(include_resolved=True)
    return [(finding.active, finding.recovery) for finding in incident.findings]


def test_a_drop_in_a_source_and_all_that_it_fails_are_one_incident(engine, riverhead):
    shop = Watched(engine, riverhead).table("raw_orders", "volume").table("raw_items")
    shop.load("raw_orders", HISTORY).view("orders", "select * from {raw_orders}", "volume")
    shop.view("items", "select id, id as order_id, status from {raw_items}")
    shop.test("relationships", "items", "order_id", to="orders").test("not_null", "items", "status")
    riverhead.ingest(shop.build(hour=-1))
    shop.monitor()

    shop.load("raw_orders", [0], rows=30)
    riverhead.ingest(shop.build({"relationships_items_order_id": "fail", "not_null_items_status": "fail"}, hour=23))
    shop.monitor(1)
    assert grouped(riverhead) == [
        ("items", ["not_null_items_status"]),
        ("raw_orders", ["orders.volume", "raw.raw_orders.volume", "relationships_items_order_id"]),
    ]
    incident = riverhead.incidents()[0]
    assert (incident.title, incident.confidence) == ("Rows are missing from the source raw.raw_orders", "high")
    assert "riverhead monitor --select" in riverhead.incident(incident.id).command


def test_a_double_load_joins_the_test_of_uniqueness_that_it_fails(shop):
    shop.table("raw_orders", "volume").load("raw_orders", HISTORY).view("orders", "select * from {raw_orders}")
    shop.riverhead.ingest(shop.test("unique", "orders", "id").build(hour=-1))
    shop.monitor()
    shop.load("raw_orders", [0, 0]).riverhead.ingest(shop.build({"unique_orders_id": "fail"}, hour=23))
    shop.monitor(1)
    assert grouped(shop.riverhead) == [("raw_orders", ["raw.raw_orders.volume", "unique_orders_id"])]


def test_nulls_are_followed_through_a_renamed_column_and_shown_on_it(shop):
    shop.table("raw_orders", "columns", declared=["email"]).load("raw_orders", HISTORY)
    shop.view("orders", "select created_at, email as contact from {raw_orders}", {"columns": "contact"}).monitor()
    shop.load("raw_orders", [0], email=lambda email: None if email < "user5" else email).monitor(1)
    [incident] = shop.riverhead.incidents()
    assert (incident.title, len(incident.findings)) == ("Nulls in the source raw.raw_orders.email", 2)
    assert "dbt_column.source.shop.raw.raw_orders.email" in found(shop.riverhead, "has_active_incident = true")


def test_an_edit_that_drops_rows_is_named_as_the_cause(shop):
    shop.table("raw_orders", "volume").load("raw_orders", range(-30, 1))
    shop.view("orders", "select * from {raw_orders}", "volume").riverhead.ingest(shop.build(hour=-1))
    shop.monitor()
    shop.view("orders", "select * from {raw_orders} where status = 'open' or created_at < '2026-03-02'", "volume")
    shop.riverhead.ingest(shop.build(hour=23))
    shop.monitor(1)
    assert [incident.title for incident in shop.riverhead.incidents()] == ["Checks fail after a change to orders"]


@pytest.mark.parametrize("selected", ["id, email", "*"])
def test_a_dropped_column_and_the_build_that_it_breaks_are_one_incident(shop, selected):
    shop.table("raw_orders", "schema", {"columns": "email"}).view("orders", f"select {selected} from {{raw_orders}}")
    shop.riverhead.ingest(shop.build(hour=-1))
    shop.monitor()
    shop.engine.execute("alter table raw_orders drop column email")
    error = {"status": "error", "message": 'Binder Error: Referenced column "email" not found'}
    shop.riverhead.ingest(shop.build({"orders": error}, hour=23))
    shop.monitor(1)
    [incident] = shop.riverhead.incidents()
    assert (incident.title, len(incident.findings)) == ("The columns of the source raw.raw_orders changed", 3)


def test_a_warehouse_that_cannot_be_reached_is_one_incident(shop):
    shop.table("orders", "volume").table("items", "volume", "schema").monitor()
    Path("warehouse.duckdb").rename("elsewhere")
    done = cli("monitor", "--as-of", "2026-03-03")
    assert (done.returncode, "cannot connect to duckdb" in done.stderr) == (2, True)
    assert [incident.title for incident in shop.riverhead.incidents()] == ["The warehouse cannot be reached"]
    Path("elsewhere").rename("warehouse.duckdb")
    shop.monitor(2)
    assert shop.riverhead.incidents() == []


@pytest.mark.parametrize(("reloaded", "recovery"), [([0], "repaired"), ([], "moved_on")])
def test_a_finding_that_ends_says_whether_its_bucket_was_repaired(shop, reloaded, recovery):
    shop.table("orders", "volume").load("orders", HISTORY).monitor(1)
    shop.load("orders", [*reloaded, 1, 2]).monitor(3)
    assert ended(shop) == [(False, recovery)]
    assert ("not been repaired" in cli("incidents", "show", 1).stdout) == (recovery == "moved_on")


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_the_alert_of_a_repair_names_the_tables_that_still_hold_the_bad_load(shop, receiver, is_rebuilt):
    shop.settings(alerts={"channels": {"slack": receiver.channel("slack")}})
    shop.table("orders", "volume").load("orders", HISTORY)
    shop.model("staged", "select * from {orders}", config={"materialized": "view"})
    shop.model("mart", "select * from {staged}", config={"materialized": "table"})
    shop.riverhead.ingest(shop.build(hour=20))
    shop.monitor(1)
    shop.load("orders", [0, 1, 2])
    if is_rebuilt:
        shop.riverhead.ingest(shop.build(hour=68))
    shop.monitor(3)
    resolved = str(receiver.got["slack"][-1])
    assert "has been repaired" in resolved
    assert ("until you rebuild them: mart." in resolved) != is_rebuilt
    assert ("--select source:raw.orders+" in resolved) != is_rebuilt


@pytest.mark.parametrize("repaired", [["a"], ["b"], ["a", "b"]])
def test_the_alert_of_a_recovery_says_repaired_only_if_all_was(shop, receiver, repaired):
    shop.settings(alerts={"channels": {"slack": receiver.channel("slack")}})
    shop.table("a", "volume").load("a", HISTORY).table("b", "volume").load("b", HISTORY).monitor(1)
    assert len(shop.riverhead.incidents()) == 1
    for name in "ab":
        shop.load(name, [0, 1, 2] if name in repaired else [1, 2])
    shop.monitor(3)
    [ending] = set(re.findall(r"passing again after [^:]+: ([^.]+)\.", str(receiver.got["slack"])))
    assert ending.endswith("has been repaired" if len(repaired) == 2 else "has not been repaired")


@pytest.mark.parametrize("change", [{"timezone": "Europe/Berlin"}, {"where": "id > 0"}])
def test_a_series_that_no_monitor_measures_any_more_is_not_failing(shop, change):
    def statuses():
        return sorted(metric.status for metric in shop.riverhead.metrics())

    shop.table("orders", "volume").load("orders", HISTORY).load("orders", [0], rows=30).monitor(1)
    [old] = shop.riverhead.metrics()
    shop.load("orders", [0], rows=70).watch("orders", "volume", **change).monitor(1, hour=7)
    assert (old.status, statuses()) == ("fail", ["pass", "skipped"])
    assert shop.riverhead.metric("orders:row_count")[0].status == "pass"
    assert "is not checked for anomalies" in cli("metrics", "accept", old.id).stderr
    shop.watch("orders").monitor(1, hour=8)
    assert statuses() == ["skipped", "skipped"]


def test_vars_that_cannot_be_read_are_refused(shop):
    shop.table("orders", "volume").parse()
    done = cli("monitor", "--dry-run", "--vars", "{a")
    assert (done.returncode, "--vars must be a YAML mapping" in done.stderr) == (2, True)


def test_a_mark_needs_something_flagged_and_does_not_outlive_its_value(shop):
    shop.table("orders", "volume").load("orders", HISTORY).load("orders", [0], rows=30).monitor(1)
    assert cli("monitors", "false-alarm", "orders").returncode == 0
    assert "has nothing to accept as normal" in cli("monitors", "accept", "orders").stderr
    shop.engine.execute("delete from orders where created_at >= '2026-03-02'")
    shop.monitor(1, hour=7)
    assert len(shop.riverhead.incidents()) == 1


def test_a_column_that_is_tagged_later_loses_its_series_and_opens_no_incident(shop):
    shop.table(
        "orders", {"type": "dimension", "dimensions": "status"}, {"columns": "amount"}, declared=["status", "amount"]
    )
    shop.load("orders", range(-30, 1)).monitor()
    for name in ("status", "amount"):
        shop.nodes["orders"]["columns"][name]["tags"] = ["pii"]
    assert set(shop.outcomes(1).values()) == {"pass"}
    stored = shop.riverhead.sql("select distinct metric_name, dimension_value from data_monitoring_metrics")
    assert [row for row in stored if row["metric_name"] == "max" or row["dimension_value"] == "paid"] == []


@pytest.mark.parametrize("word", ["accept", "false-alarm"])
def test_a_person_ends_a_finding_at_once(shop, word):
    shop.table("orders", "volume").load("orders", HISTORY).load("orders", [0, 1], rows=300).monitor(2)
    assert [view["outcome"] for view in cli_json("monitors", word, "#1")] in (["pass"], ["learning"])
    assert ended(shop) == [(False, "accepted")]
    marks = [point["mark"] for point in cli_json("monitors", "show", "orders")[0]["series"][0]["points"]]
    assert marks[-2:] == (["new_level", None] if word == "accept" else ["false_alarm"] * 2)


@pytest.mark.parametrize("mark", [Mark.NEW_LEVEL, Mark.FALSE_ALARM])
def test_a_mark_ends_the_finding_when_it_is_made_and_names_the_person(shop, receiver, mark):
    shop.settings(alerts={"channels": {"hook": receiver.channel("slack")}})
    shop.table("orders", "volume").load("orders", HISTORY).load("orders", [0], rows=300).monitor(1)
    marked_at = day(1) + timedelta(minutes=12)
    mark_flagged(Context(environ={**os.environ, "RIVERHEAD_USER": "ana"}, clock=lambda: marked_at), "orders", mark)
    [incident] = shop.riverhead.incidents(include_resolved=True)
    assert (incident.resolution, incident.resolved_at) == ("by_hand", marked_at)
    assert [(f.ending, f.ended_at, f.ended_by) for f in incident.findings] == [("resolved", marked_at, "ana")]
    timeline = cli_json("incidents", "show", incident.id)[0]["timeline"]
    assert [(e["kind"], e["actor"], e["at"][11:16]) for e in timeline[-2:]] == [
        ("feedback", "ana", "06:12"),
        ("resolved", "ana", "06:12"),
    ]
    assert "accepted as normal by ana" in " ".join(cli("incidents", "show", incident.id).stdout.split())
    assert cli("alerts", "send").returncode == 0
    assert "ana resolved this incident after 12 minutes: the flagged data was" in str(receiver.got["slack"][-1])


def test_an_accepted_level_is_normal_from_then_on(shop):
    shop.table("orders", "volume").load("orders", HISTORY).load("orders", [0, 1], rows=300).monitor(2)
    assert cli("monitors", "accept", "raw.orders.volume").returncode == 0
    shop.load("orders", [2, 3], rows=300).load("orders", [4])
    assert shop.outcomes(4) == {"orders.volume": "pass"}
    assert shop.outcomes(5) == {"orders.volume": "fail"}


def test_an_incident_resolved_by_hand_does_not_reopen_on_the_same_points(shop):
    shop.table("orders", "volume", "schema").load("orders", HISTORY).monitor()
    shop.engine.execute("alter table orders drop column email")
    shop.monitor(1)
    cli("incidents", "resolve", *(incident.id for incident in shop.riverhead.incidents()))
    assert set(shop.outcomes(1, hour=7).values()) == {"pass"}
    assert shop.outcomes(2) == {"orders.volume": "fail", "orders.schema": "pass"}


def test_a_monitor_that_is_removed_ends_its_finding_and_one_that_is_tuned_keeps_it(shop):
    shop.table("orders").load("orders", HISTORY).elementary("volume_anomalies", "orders", timestamp_column="created_at")
    shop.monitor(1)
    shop.elementary("volume_anomalies", "orders", timestamp_column="created_at", anomaly_sensitivity=4).monitor(1, 7)
    assert ended(shop) == [(True, None)]
    shop.remove("elementary_volume_anomalies_orders").monitor(1, 8)
    assert [incident.resolution for incident in shop.riverhead.incidents(include_resolved=True)] == ["removed"]


def test_personal_values_and_secrets_are_nowhere_in_the_store(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_TENANT", "secret-tenant")
    where = "status <> '{{ env_var('DBT_ENV_SECRET_TENANT') }}'"
    monitors = ("columns", {"type": "dimension", "dimensions": "lower(email)"}, {"type": "volume", "where": where})
    cast = {"type": "volume", "name": "cast", "where": "cast(email as integer) > 0"}
    shop.table("orders", *monitors, cast, declared=["email", "id"])
    for name in ("email", "id"):
        shop.nodes["orders"]["columns"][name]["tags"] = ["pii"]
    shop.load("orders", HISTORY, email=lambda _: "marker@example.com", id=lambda _: 987654321)
    results = shop.monitor(1)
    assert (results["orders.dimension_lower(email)"].outcome, results["orders.cast"].outcome) == ("fail", "error")
    stored = repr(contents(str(tmp_path / "store.db"))) + repr(shop.report)
    assert [word for word in ("marker@", "987654321", "secret-tenant") if word in stored] == []


def test_elementarys_relations_show_the_scores_that_decided(engine, riverhead):
    shop = Watched(engine, riverhead).table("orders").load("orders", HISTORY).load("orders", [0], rows=20)
    shop.elementary("volume_anomalies", "orders", timestamp_column="created_at").monitor(1)
    [result] = riverhead.sql("select * from elementary_test_results")
    [score] = riverhead.sql("select * from metrics_anomaly_score where is_anomaly")
    assert (result["test_type"], result["test_sub_type"], result["status"]) == (
        "anomaly_detection",
        "row_count",
        "fail",
    )
    assert (result["data_issue_id"], result["table_name"], result["failures"]) == (score["id"], "orders", 1)
    assert score["bucket_start"] == f"{day(0):%Y-%m-%d}T00:00:00Z"
    assert score["anomaly_score"] < -3 < score["latest_metric_value"] < score["training_avg"]
    assert column(riverhead, "select alert_id from alerts_anomaly_detection") == [result["id"]]
    assert column(riverhead, "select elementary_test_results_id from test_result_rows") == [result["id"]]
    assert column(riverhead, "select anomaly_score from anomaly_threshold_sensitivity where is_anomaly_3") == [
        score["anomaly_score"]
    ]
    assert column(riverhead, "select last_bucket_end from monitors_runs") == [score["bucket_end"]]
    assert set(column(riverhead, "select bucket_duration_hours from data_monitoring_metrics")) == {24}


def test_without_dbt_a_connection_and_a_query_are_enough(shop, tmp_path, monkeypatch):
    shop.table("orders").load("orders", HISTORY)
    (tmp_path / "dbt_project.yml").unlink()
    entry = {"select": "type = 'table' and name = 'orders'", "time_column": "created_at", "monitors": ["volume"]}
    shop.settings(connection=shop.engine.connection, monitors=[entry])
    done = cli("monitor", "--as-of", "2026-03-03 06:00")
    assert (done.returncode, done.stdout.split()[:2]) == (1, ["FAIL", "raw.orders.volume"])
    [incident] = Riverhead().incidents()
    assert (incident.root, incident.title) == ("table.warehouse.raw.orders", "Rows are missing from raw.orders")
    shop.engine.execute("drop table orders")
    assert cli("monitor", "--as-of", "2026-03-04").stdout.split()[:2] == ["ERROR", "raw.orders.volume"]
