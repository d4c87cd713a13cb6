"""What automatic monitors may spend."""

import re
from datetime import date

import pytest

from riverhead.domain.errors import OverLimitError
from riverhead.domain.tables import TableHints
from riverhead.warehouses.duckdb import DuckDB
from tests.support.engines import on
from tests.support.watched import Watched

pytestmark = on("duckdb")
GIGABYTE = 1024**3


@pytest.fixture
def billed(monkeypatch):
    """DuckDB bills as BigQuery does: by the days that a query covers, and nothing for one that is over its cap."""
    bills, fetch = [], DuckDB._fetch

    def billing(self, sql, max_rows):
        days = sorted(map(date.fromisoformat, re.findall(r"\d{4}-\d\d-\d\d", sql)))
        size = GIGABYTE / (1 if "huge" in sql else 100)
        cost = 0 if "size of" in sql or "columns of" in sql else size * ((days[-1] - days[0]).days if days else 1)
        if cost > self.query_limits.max_bytes:
            raise OverLimitError("over the limit for bytes billed")
        bills.append(cost)
        return fetch(self, sql, max_rows)._replace(bytes_billed=int(cost))

    monkeypatch.setattr(DuckDB, "bills_bytes", True)
    monkeypatch.setattr(DuckDB, "_fetch", billing)
    return bills


@pytest.fixture
def shop(engine, local):
    return Watched(engine, local)


def test_tables_with_more_below_them_go_first_and_one_that_was_left_out_next(shop, billed):
    shop.settings(monitoring={"sources": True, "budget_gigabytes": 4.5, "threads": 1})
    for name in ("a", "b", "c"):
        shop.table(name).load(name, range(-20, 0), rows=20)
    shop.model("report", "select * from {c}")
    results = shop.monitor()
    assert shop.report.read.left_out == ["raw.a", "raw.b"]
    assert (results["c.volume"].outcome, results["a.volume"].outcome, results["a.schema"].outcome) == (
        "pass",
        "skipped",
        "pass",
    )
    assert "does not fit what is left of the day's budget of 4.5 GB" in results["a.volume"].message
    assert shop.report.read.bytes_billed == pytest.approx(sum(billed))
    for hour in (7, 8):
        shop.monitor(0, hour)
    assert sum(billed) <= 4.5 * GIGABYTE

    for name in ("a", "b", "c"):
        shop.load(name, [0], rows=20)
    assert {shop.outcomes(1)[f"{name}.volume"] for name in "ab"} <= {"pass", "learning"}


def test_a_table_that_never_fits_starves_no_other_and_its_declared_monitors_still_run(shop, billed):
    shop.settings(monitoring={"sources": True})
    shop.table("huge", {"name": "revenue", "aggregate": "sum(amount)"}).load("huge", range(-20, 0), rows=20)
    shop.table("small").load("small", range(-20, 3), rows=20)
    for number in range(3):
        outcomes = shop.outcomes(number)
        assert (outcomes["huge.volume"], outcomes["small.volume"]) == ("skipped", "pass")
        assert outcomes["huge.revenue"] != "skipped"


def test_seconds_are_the_budget_elsewhere_and_a_blocking_monitor_is_outside_it(shop):
    shop.settings(monitoring={"sources": True, "budget_minutes": 1e-9})
    shop.table("orders").load("orders", range(-20, 0), rows=20).table("gated").load("gated", range(-20, 0), rows=20)
    shop.nodes["gated"]["meta"] = {"riverhead": {"blocking": True}}
    outcomes = shop.outcomes()
    assert [outcomes[name] for name in ("orders.volume", "gated.volume", "gated.columns")] == [
        "skipped",
        "pass",
        "skipped",
    ]
    assert shop.report.healthy


def test_the_contents_of_a_very_large_table_are_sampled_and_its_count_is_not(shop, monkeypatch):
    monkeypatch.setattr(DuckDB, "hints", lambda self, table: TableHints(10**7))
    shop.settings(monitoring={"sources": True})
    shop.table("prices", columns=None).engine.execute("create table prices as select range as id from range(300000)")
    shop.monitor()
    shop.monitor(1, dry_run=True)
    assert {query.split("\n")[0]: "TABLESAMPLE SYSTEM (10.0" in query for query in shop.report.queries} == {
        "-- raw.prices.columns": True,
        "-- raw.prices.volume, raw.prices.freshness": False,
    }


def test_a_table_that_times_out_is_not_tried_again_each_hour(shop, monkeypatch):
    attempts, fetch = [], DuckDB._fetch

    def slow(self, sql, max_rows):
        if "profile of" in sql:
            attempts.append(self.query_limits.timeout_seconds)
            return fetch(self, "select count(*) from range(10000000000000)", max_rows)
        return fetch(self, sql, max_rows)

    monkeypatch.setattr(DuckDB, "_fetch", slow)
    shop.settings(monitoring={"sources": True, "budget_minutes": 0.002})
    shop.table("orders")
    for number, hour in ((0, 6), (0, 7), (1, 6), (2, 6), (3, 6)):
        assert shop.outcomes(number, hour)["orders.volume"] == "skipped"
    assert attempts == [pytest.approx(0.12)] * 3


def test_a_failing_table_that_is_left_out_goes_on_failing(shop, billed):
    shop.settings(monitoring={"sources": True})
    shop.table("a").load("a", range(-20, 0)).monitor()
    shop.load("a", [0], rows=30).monitor(1)
    shop.settings(monitoring={"sources": True, "budget_gigabytes": 0.001})
    assert shop.load("a", [1]).outcomes(2)["a.volume"] == "fail"
    assert (shop.report.healthy, shop.report.read.left_out) == (False, ["raw.a"])
