"""Faults that a monitor could easily pass over, or take for something else."""

from datetime import timedelta

import pytest

from tests.support.engines import on
from tests.support.helpers import cli, column
from tests.support.watched import Watched, day

on_duckdb = on("duckdb")
HISTORY = range(-53, 0)


@pytest.fixture
def shop(engine, local):
    return Watched(engine, local)


def before(number):
    return f"created_at < timestamp '{day(number, 0):%Y-%m-%d}'"


def recoveries(shop):
    return [f.recovery for incident in shop.riverhead.incidents(include_resolved=True) for f in incident.findings]


@on("duckdb", "postgres")
@pytest.mark.parametrize(("value", "rows"), [("NaN", "1 = 1"), ("Infinity", "id % 2 = 0")])
def test_values_that_are_not_finite_fail_and_are_never_read_as_zero(shop, value, rows):
    revenue = {"name": "revenue", "aggregate": "sum(amount)", "max": 10**6}
    shop.table("orders", {"columns": ["amount"]}, revenue).load("orders", range(-10, 0)).monitor()
    shop.load("orders", [0]).engine.execute(f"update orders set amount = '{value}' where {rows} and not {before(0)}")
    results = shop.monitor(1)
    assert "of the values are NaN or infinite" in results["orders.columns_amount"].message
    assert results["orders.revenue"].message == "revenue on 2026-03-02 is null, NaN or infinite."
    assert {result.outcome for result in results.values()} == {"fail"}
    newest = f"metric_name = 'revenue' and bucket_end > '{day(0):%Y-%m-%d %H:%M}'"
    query = f"select count(*) from data_monitoring_metrics where {newest}"
    assert column(shop.riverhead, query) == [0]


@on_duckdb
def test_only_a_total_over_no_rows_is_zero(shop):
    aggregates = {"total": "sum(amount)", "refunds": "sum(case when amount < 0 then amount end)", "mean": "avg(amount)"}
    monitors = [{"name": name, "aggregate": sql, "min": 0} for name, sql in aggregates.items()]
    shop.table("orders", *monitors, {"name": "top", "query": "select max(id) from {table} where id < 0", "min": 0})
    shop.load("orders", [-3]).load("orders", [-1], amount=lambda _: None)
    assert shop.outcomes() == {
        "orders.total": "fail",
        "orders.refunds": "pass",
        "orders.mean": "fail",
        "orders.top": "error",
    }
    query = "select distinct metric_name from data_monitoring_metrics where metric_value = 0 order by 1"
    assert column(shop.riverhead, query) == ["refunds", "total"]


@pytest.mark.parametrize(
    ("engine", "damage", "repair", "words"),
    [
        (
            engine,
            f"delete from orders where {before(-3)}",
            f"insert into orders select * from kept where {before(-3)}",
            "has lost",
        )
        for engine in ("duckdb", "postgres")
    ]
    + [
        (
            "duckdb",
            f"insert into orders select -id, created_at, 1, 'a', 'a' from orders where {before(-45)}",
            "delete from orders where id < 0",
            "has gained",
        ),
        (
            "duckdb",
            "insert into orders (id) select -1 from range(50000)",
            "delete from orders where id < 0",
            "gained 50,000 rows",
        ),
    ],
    indirect=["engine"],
)
def test_rows_that_come_or_go_outside_the_window_fail_until_they_are_put_right(shop, damage, repair, words):
    shop.table("orders", "volume").load("orders", HISTORY, rows=40).monitor()
    shop.engine.execute("create table kept as select * from orders")
    shop.engine.execute(damage)
    for number in range(3):
        assert words in shop.load("orders", [number], rows=40).monitor(number + 1)["orders.volume"].message
    shop.engine.execute(repair)
    assert shop.outcomes(3, 9) == {"orders.volume": "pass"}
    assert recoveries(shop) == ["repaired"]


@on_duckdb
def test_a_daily_trim_a_late_repair_and_an_accepted_loss_are_normal(shop):
    shop.table("orders", "volume").load("orders", range(-20, 0)).monitor()
    for number in (0, 1):
        shop.load("orders", [number]).engine.execute(f"delete from orders where {before(number - 19)}")
        assert shop.outcomes(number + 1) == {"orders.volume": "pass"}
    assert shop.outcomes(6) == {"orders.volume": "fail"}
    assert shop.load("orders", [6, 7, 8]).outcomes(9) == {"orders.volume": "pass"}
    assert shop.load("orders", [2, 3, 4, 5, 9]).outcomes(10) == {"orders.volume": "pass"}

    shop.engine.execute(f"delete from orders where {before(-8)}")
    assert shop.outcomes(10, 7) == {"orders.volume": "fail"}
    cli("monitors", "accept", "orders")
    assert shop.load("orders", [10]).outcomes(11) == {"orders.volume": "pass"}


@on_duckdb
def test_a_truncated_table_is_stale_and_is_not_repaired_by_waiting(shop):
    shop.table("orders", "volume", "freshness", time_column=None).load("orders", HISTORY, rows=20)
    for number in range(9):
        shop.load("orders", [number], rows=20).monitor(number)
    shop.engine.execute("delete from orders where id > 30")
    assert shop.outcomes(9) == {"orders.volume": "fail", "orders.freshness": "fail"}
    for number in (10, 11, 12, 26, 27):
        shop.monitor(number)
    assert "repaired" not in recoveries(shop)


@on_duckdb
def test_a_row_from_the_future_does_not_make_a_table_fresh(shop):
    shop.table(
        "orders", {"type": "event_freshness", "event_time_column": "created_at", "max": "2 days"}, time_column=None
    )
    shop.load("orders", [-36]).engine.execute("insert into orders (created_at) values ('2099-01-01')")
    [result] = shop.monitor().values()
    assert (result.outcome, "35 days is above" in result.message) == ("fail", True)


@on_duckdb
@pytest.mark.parametrize(
    ("zone", "hours_ago", "outcome"), [("America/Los_Angeles", 7, "fail"), ("Europe/Berlin", 0.5, "pass")]
)
def test_the_zone_of_the_buckets_does_not_change_how_a_column_is_read(shop, zone, hours_ago, outcome):
    monitor = {"type": "event_freshness", "event_time_column": "created_at", "max": "1 hour"}
    shop.table("orders", monitor, time_column=None, timezone=zone)
    shop.insert("orders", [[1, day(0) - timedelta(hours=hours_ago), 1, "a", "a"]])
    assert shop.outcomes() == {"orders.event_freshness": outcome}


@on_duckdb
def test_a_monitor_that_never_has_anything_to_check_says_why(shop):
    shop.table("undated", "volume", "columns").load("undated", [-1], created_at=lambda _: None)
    shop.table("dead", "columns").load("dead", range(-20, -10))
    assert set(shop.outcomes().values()) == {"learning", "skipped"}
    results = shop.monitor(15)
    assert {result.outcome for result in results.values()} == {"error"}
    assert results["undated.volume"].message.endswith("because no row has a created_at in the last 60 days")
    assert "error" not in (shop.load("dead", [15]).outcomes(16)["dead.columns"],)


@on_duckdb
def test_a_flood_of_nulls_is_a_new_segment_that_fails_and_the_text_null_is_another(shop):
    shop.table("orders", {"type": "dimension", "dimensions": ["status"]}).load(
        "orders", range(-20, 0), rows=20
    ).monitor()
    shop.load("orders", [0], rows=20).load("orders", [0], rows=1_800, status=lambda _: None)
    shop.load("orders", [0], rows=2, status=lambda _: "NULL")
    [result] = shop.monitor(1).values()
    assert result.message.startswith("rows where status is NULL on 2026-03-02: This segment is new")
    query = (
        "select distinct dimension_value from data_monitoring_metrics where dimension_value like '%NULL%' order by 1"
    )
    assert column(shop.riverhead, query) == ['"NULL"', "NULL"]


@on_duckdb
def test_a_monitored_column_that_is_dropped_is_mentioned(shop):
    shop.table("orders", "columns").load("orders", range(-3, 1), rows=10).monitor()
    shop.engine.execute("alter table orders drop amount")
    for number in (0, 1):
        assert shop.monitor(number, 9)["orders.columns"].message.endswith("so they are not monitored: amount.")


@on_duckdb
def test_a_date_has_no_hourly_buckets(shop):
    shop.table("orders", "volume", bucket="hour", columns="created_at date")
    [result] = shop.monitor().values()
    assert (result.outcome, result.message) == (
        "error",
        "`created_at` is a date with no time of day, so its buckets must be whole days",
    )
