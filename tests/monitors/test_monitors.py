"""Monitors from end to end: what they measure, and what they make of it."""

from datetime import timedelta

import pytest

from tests.support.helpers import column, count
from tests.support.watched import Watched, day

on_duckdb = pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
HISTORY = range(-40, 0)


@pytest.fixture
def shop(engine, local):
    return Watched(engine, local)


def values(shop, metric, condition="1 = 1"):
    query = f"select metric_value from data_monitoring_metrics where metric_name = '{metric}' and {condition}"
    return column(shop.riverhead, f"{query} order by bucket_end")


@pytest.mark.long("trino")
def test_every_type_passes_on_good_data_and_fails_on_its_own_fault(shop):
    monitors = ("volume", "freshness", "schema", {"type": "dimension", "dimensions": "status"})
    shop.table("orders", *monitors, {"columns": ["amount", "email"]}, {"type": "volume_change", "error_percent": 30})
    shop.watch("orders", *shop.nodes["orders"]["meta"]["riverhead"]["monitors"], warn_percent=20, min_rows=10)
    shop.load("orders", range(-22, 0))
    assert set(shop.outcomes().values()) == {"pass"}

    shop.load("orders", [0], amount=lambda amount: amount * 100, status=lambda s: s.replace("open", "paid"))
    failing = {name: r.message for name, r in shop.monitor(1).items() if r.outcome == "fail"}
    assert sorted(failing) == ["orders.columns_amount_email", "orders.dimension_status"]
    assert failing["orders.columns_amount_email"].startswith("average of amount on 2026-03-02: ")
    assert "rows where status is open on 2026-03-02" in failing["orders.dimension_status"]

    outcomes = shop.outcomes(2)
    assert [outcomes[f"orders.{name}"] for name in ("volume", "freshness", "volume_change")] == ["fail"] * 3
    assert outcomes["orders.schema"] == "pass"


@on_duckdb
def test_an_outage_fails_on_every_day_of_it_and_is_one_incident(shop):
    shop.table("orders", "volume", "freshness", "volume_change").load("orders", range(-15, 0), rows=400)
    for number in range(1, 6):
        assert set(shop.outcomes(number).values()) == {"fail"}
    [incident] = shop.riverhead.incidents(include_resolved=True)
    assert incident.title == "raw.orders is stale"
    assert values(shop, "row_count")[-5:] == [0] * 5


@on_duckdb
def test_a_new_table_is_learning_which_is_no_pass_and_no_failure(shop):
    shop.table("orders", "volume").load("orders", range(-3, 0))
    [result] = shop.monitor().values()
    assert result.outcome == "learning"
    assert "more" in result.message
    assert shop.report.healthy
    assert shop.riverhead.status().scopes[0].checks[0].outcomes == {"learning": 1}


@on_duckdb
def test_a_table_that_has_been_dead_for_longer_than_its_history_is_stale(shop):
    assert shop.table("orders", "freshness").load("orders", [-90]).outcomes() == {"orders.freshness": "fail"}


@on_duckdb
def test_a_delay_leaves_a_day_unjudged_until_its_load_is_due(shop):
    shop.table("orders", "volume", delay="6 hours").load("orders", range(-40, -1))
    assert shop.outcomes(0, hour=2) == {"orders.volume": "pass"}
    assert shop.outcomes(0, hour=7) == {"orders.volume": "fail"}


@on_duckdb
def test_late_rows_are_counted_and_a_full_refresh_reads_all_again(shop):
    shop.table("raw_orders").load("raw_orders", HISTORY).view("orders", "select * from {raw_orders}", "volume")
    shop.monitor()
    before = values(shop, "row_count")
    shop.insert("raw_orders", [[0, day(number), 1.0, "paid", None] for number in (-1, -20)])
    shop.monitor(hour=7)
    assert [new - old for new, old in zip(values(shop, "row_count"), before, strict=True) if new != old] == [1]

    shop.riverhead.ingest(shop.build(hour=2, full_refresh=True))
    shop.monitor(hour=9)
    assert sum(values(shop, "row_count")) == sum(before) + 2


@on_duckdb
def test_days_on_which_no_monitor_ran_are_still_judged(shop):
    shop.table("orders", "volume").load("orders", [*HISTORY, 0, 2, 3, 4, 5])
    shop.monitor()
    assert "on 2026-03-03" in shop.monitor(6)["orders.volume"].message


@on_duckdb
def test_a_table_with_no_time_column_gets_a_point_for_each_run(shop):
    shop.settings(monitoring={"sources": True})
    shop.table("orders").nodes["orders"]["meta"] = {"riverhead": {"time_column": None}}
    for number in range(20):
        shop.load("orders", [number])
        assert "fail" not in shop.outcomes(number).values()
    assert set(shop.outcomes(19, hour=8).values()) == {"pass"}
    assert len(values(shop, "row_count")) == 21
    assert set(shop.outcomes(19, hour=9).values()) == {"pass"}
    assert shop.outcomes(23)["orders.freshness"] == "fail"

    shop.engine.execute("delete from orders where id % 2 = 0")
    assert shop.outcomes(24)["orders.volume"] == "fail"


@on_duckdb
def test_segments_have_their_own_baselines_whatever_the_order_of_the_dimensions(shop):
    shop.table("orders", {"type": "dimension", "dimensions": ["status", "id > 0"], "name": "split"})
    shop.load("orders", HISTORY).monitor()
    shop.load("orders", [0], status=lambda status: status.replace("open", "held"))
    shop.watch("orders", {"type": "dimension", "dimensions": ["id > 0", "STATUS"], "name": "split"})
    [result] = shop.monitor(1).values()
    assert result.outcome == "fail"
    assert "open; true" in result.message
    assert "held" not in result.message
    assert len(values(shop, "dimension", "dimension_value like 'held%'")) == 1
    assert len(values(shop, "dimension", "dimension_value like 'paid%'")) == 41


@on_duckdb
def test_too_many_segments_are_capped_with_a_note(shop):
    shop.table("orders", {"type": "dimension", "dimensions": "id"}).load("orders", [-2, -1], rows=500)
    [result] = shop.monitor().values()
    assert "more than 100 segments" in result.message
    assert column(shop.riverhead, "select count(distinct dimension_value) from data_monitoring_metrics") == [100]


@on_duckdb
def test_fixed_limits_need_no_history(shop):
    nulls = {"columns": "email", "metrics": "null_percent", "max": 1}
    shop.table("orders", {"type": "volume", "min": 50}, nulls).load("orders", [-2, -1], email=lambda _: None)
    results = shop.monitor()
    assert results["orders.volume"].outcome == "pass"
    assert results["orders.columns_email"].outcome == "fail"
    assert "100%" in results["orders.columns_email"].message


@on_duckdb
def test_a_deadline_is_missed_until_the_days_rows_come(shop):
    shop.table("orders").elementary(
        "data_freshness_sla", "orders", timestamp_column="created_at", sla_time="7am", timezone="Europe/Berlin"
    )
    shop.insert("orders", [[1, day(-1, 12), 1.0, "paid", None]])
    outcomes = [next(iter(shop.outcomes(*time).values())) for time in ((0, 5), (0, 6), (1, 3))]
    assert outcomes == ["pass", "fail", "fail"]
    shop.load("orders", [0])
    assert list(shop.outcomes(1, 4).values()) == ["pass"]
    assert list(shop.outcomes(3, 4).values()) == ["fail"]


def test_odd_names_and_large_numbers_are_monitored(shop):
    columns = 'created_at timestamp, "values" bigint, "order" decimal(38, 0), "Unit Price" double precision'
    shop.table("odd", {"columns": ["values", "ORDER", "Unit Price"]}, columns=columns)
    rows = [[day(number) + timedelta(minutes=n), 10**18 + n, 10**17 - n, 1.5] for number in HISTORY for n in range(5)]
    shop.insert("odd", rows)
    assert list(shop.outcomes().values()) == ["pass"]
    names = column(shop.riverhead, "select distinct column_name from data_monitoring_metrics")
    assert sorted(names) == ["ORDER", "Unit Price", "values"]


@on_duckdb
def test_metrics_that_do_not_fit_a_type_are_skipped_with_a_note(shop):
    shop.table("odd", "columns", columns="created_at timestamp, tags varchar[], place struct(x integer), n integer")
    shop.engine.execute(f"insert into odd values (timestamp '{day(-1):%Y-%m-%d}', ['a'], {{'x': 1}}, 3)")
    [result] = shop.monitor().values()
    assert "do not fit the column's data type are skipped: tags (VARCHAR[]), place" in result.message
    assert values(shop, "average", "column_name = 'n'") == [3]


def test_a_synonym_is_no_change_of_type_and_a_real_change_is_one(shop):
    shop.table("orders", "declared_schema", declared=["ID", "status"])
    shop.nodes["orders"]["columns"]["status"]["data_type"] = "character varying"
    shop.nodes["orders"]["columns"]["ID"]["data_type"] = "int"
    assert list(shop.outcomes().values()) == ["pass"]
    shop.nodes["orders"]["columns"]["ID"]["data_type"] = "date"
    assert list(shop.outcomes(1).values()) == ["fail"]
    assert column(shop.riverhead, "select sub_type from alerts_schema_changes") == ["type_changed"]


@on_duckdb
def test_a_renamed_column_is_one_incident_until_it_is_renamed_back(shop):
    shop.table("orders", "schema").monitor()
    shop.engine.execute("alter table orders rename column email to mail")
    for number in (1, 2):
        assert "column email was removed" in shop.monitor(number)["orders.schema"].message
    shop.engine.execute("alter table orders rename column mail to email")
    assert shop.outcomes(3) == {"orders.schema": "pass"}
    [incident] = shop.riverhead.incidents(include_resolved=True)
    assert (incident.title, incident.status) == ("The columns of the source raw.orders changed", "resolved")
    assert count(shop.riverhead, "schema_columns_snapshot") == 15


@on_duckdb
def test_one_bad_declaration_or_table_leaves_the_rest_running(shop):
    shop.settings(monitors=[{"select": "name = ", "monitors": ["volume"]}])
    events = {"type": "event_freshness", "event_time_column": "amount"}
    shop.table("orders", "volume", "volumes", {"columns": "nope"}, events).load("orders", HISTORY)
    shop.table("gone", "volume", columns=None).elementary("json_schema", "orders", "status")
    results = shop.monitor()
    assert results.pop("orders.volume").outcome == "pass"
    assert {result.outcome for result in results.values()} == {"error"}
    assert "the closest match is 'volume'" in results["orders.volumes"].message
    assert results["orders.columns_nope"].message == "raw.orders has no `nope` column"
    assert "`amount` has type DOUBLE, not date or time" in results["orders.event_freshness"].message
    assert "does not implement" in results["elementary_json_schema_orders"].message
    assert "entry 1 of the setting" in results["riverhead monitor.entry_1"].message
    assert "gone" in results["gone.volume"].message
    assert not shop.report.healthy
    assert shop.report.problem is None


@on_duckdb
def test_a_table_rests_for_the_interval_unless_it_was_rebuilt(shop):
    shop.settings(monitoring={"min_interval_minutes": 180})
    shop.table("raw_orders").load("raw_orders", HISTORY).view("orders", "select * from {raw_orders}", "volume")
    shop.monitor()
    shop.engine.execute(f"delete from raw_orders where created_at >= '{day(-1, 0):%Y-%m-%d}'")
    [rested] = shop.monitor(hour=7).values()
    assert (rested.outcome, rested.at) == ("pass", day(0))
    shop.riverhead.ingest(shop.build(hour=1))
    assert shop.outcomes(hour=8)["orders.volume"] == "fail"


@on_duckdb
def test_a_dry_run_shows_one_query_for_a_slicing_and_stores_no_result(shop):
    shop.table("orders", "volume", "columns", {"type": "volume", "name": "other", "sensitivity": 5})
    shop.monitor(dry_run=True)
    [query] = shop.report.queries
    assert '"created_at" >= ' in query
    assert count(shop.riverhead, "elementary_test_results") == 0

    shop.watch("orders", "volume").load("orders", HISTORY).monitor()
    shop.monitor(1, dry_run=True)
    assert "2026-03-01" in shop.report.queries[0]
    assert "amount" not in shop.report.queries[0]


@on_duckdb
def test_a_look_at_the_past_changes_no_finding(shop):
    shop.table("orders", "volume", "schema").load("orders", [number for number in HISTORY if number != -10])
    shop.monitor()
    assert shop.outcomes(-9) == {"orders.volume": "fail", "orders.schema": "skipped"}
    assert shop.riverhead.incidents(include_resolved=True) == []
    assert set(shop.outcomes(0, hour=7).values()) == {"pass"}
