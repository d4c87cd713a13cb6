"""A user's own aggregate or query on a table."""

import pytest

from tests.support.watched import Watched

HISTORY = range(-14, 0)
REVENUE = {"name": "revenue", "aggregate": "sum(amount) -- gross"}


@pytest.fixture
def shop(engine, local):
    return Watched(engine, local)


@pytest.mark.long("trino")
def test_aggregates_share_the_scan_and_queries_have_limits(shop):
    paid = {"name": "paid", "query": "select count(*) from {table} where status = 'paid'", "min": 1}
    negative = {"name": "negative", "rows_of": "select id from {table} where amount < 0;", "max": 0}
    shop.table("orders", "volume", REVENUE, paid, negative).load("orders", HISTORY).monitor(dry_run=True)
    assert [query.count("sum(amount)") for query in shop.report.queries if "rh_count" in query] == [1]
    assert len(shop.report.queries) == 3
    assert set(shop.outcomes().values()) == {"pass"}

    outcomes = shop.load("orders", [0], amount=lambda amount: -amount).outcomes(1)
    assert [name for name in outcomes if outcomes[name] == "fail"] == ["orders.negative", "orders.revenue"]
    assert [incident.title for incident in shop.riverhead.incidents()] == [
        "Unexpected values in the source raw.orders.amount"
    ]
    [detail] = shop.riverhead.metric("raw.orders:revenue")
    assert (detail.context, detail.status, detail.value < 0, len(detail.anomalies)) == ("Business", "fail", True, 1)


def test_bad_sql_is_the_error_of_its_own_metric_alone(shop):
    wrong = [{"name": "typo", "aggregate": "sum(amout)"}, {"name": "many", "query": "select id from {table}"}]
    wrong += [{"name": "writes", "query": "delete from {table}"}, {"name": "sum", "aggregate": "sum(amount)"}]
    results = shop.table("orders", "volume", REVENUE, *wrong).load("orders", [-1], rows=5).monitor()
    assert [name for name in results if results[name].outcome != "error"] == ["orders.revenue", "orders.volume"]
    assert "must return a single number" in results["orders.many"].message
    assert shop.engine.execute("select count(*) from orders")[0][0] > 0


@pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
def test_a_table_with_a_freshness_monitor_has_no_other_freshness(shop):
    shop.table("raw_orders").load("raw_orders", HISTORY).view("orders", "select * from {raw_orders}", "freshness")
    shop.nodes["orders"]["config"] = {"materialized": "table"}
    shop.view("latest", "select * from {orders}").monitor()
    shop.riverhead.ingest(shop.build(hour=1))
    shop.monitor(9)
    freshness = [metric for metric in shop.riverhead.metrics() if metric.name == "freshness"]
    assert [(metric.resource, metric.status) for metric in freshness] == [
        ("model.shop.latest", "fail"),
        ("model.shop.orders", "fail"),
    ]
    assert [incident.title for incident in shop.riverhead.incidents()] == ["orders is stale"]
