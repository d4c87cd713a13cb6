"""Pages and commands give the right times and names, and the same ones."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from riverhead.domain.formats import period_text
from riverhead.monitors.views import PointView
from riverhead.web import charts
from tests.support.engines import on
from tests.support.helpers import cli
from tests.support.pages import links, text_of
from tests.support.project import at, shop
from tests.support.serving import serving
from tests.support.watched import Watched, day


@pytest.mark.parametrize(
    ("start", "hours", "zone", "text"),
    [
        ("2026-12-30T00", 24, "UTC", "2026-12-30"),
        ("2026-12-29T11", 24, "Pacific/Auckland", "2026-12-30"),
        ("2026-03-08T05", 23, "America/New_York", "2026-03-08"),
        ("2026-12-28T00", 168, "UTC", "2026-12-28 to 2027-01-03"),
        ("2026-12-30T23", 1, "UTC", "2026-12-30 23:00 to 00:00 UTC"),
    ],
)
def test_a_bucket_is_named_by_its_own_days(start, hours, zone, text):
    began = datetime.fromisoformat(start).replace(tzinfo=UTC)
    assert period_text(began, began + timedelta(hours=hours), zone) == text


@on("duckdb")
def test_a_daily_metric_and_its_source_are_dated_by_their_rows(engine, local):
    project = Watched(engine, local).table("orders", "volume").table("spare").load("orders", range(-21, 0))
    project.monitor()
    project.load("orders", [0], rows=5).monitor(1)
    with serving(clock=lambda: day(1)) as server:
        page = text_of(server.get("/metric?id=orders:row_count").text)
        sources = text_of(server.get("/sources").text)
    for text in (page, cli("metrics", "show", "orders:row_count").stdout):
        text = " ".join(text.split())
        assert "volume: rows" in text and "number of rows in each day" in text and "For 2026-03-02:" in text
        assert "2026-03-03" not in text.partition("Timeline")[0] + text.partition("Recent anomalies")[2][:60]
    assert "raw.orders 1 incident rows dated 2026-03-02 5 rows in a day 1 monitor (1 failing)" in sources
    assert "raw.spare not known not measured nothing" in sources


def test_a_failing_test_that_is_skipped_keeps_its_place_and_time(riverhead):
    project = shop()
    riverhead.ingest(
        project.build({"unique_orders_id": "fail"}, hour=1), project.build({"unique_orders_id": "skipped"}, hour=30)
    )
    with serving() as server:
        first, _ = server.api("tests")["items"]
        [check] = (each for each in server.api("resource", id="orders")["items"][0]["checks"] if each["kind"] == "test")
    for shown in (first, check):
        assert (shown["name"], shown["outcome"], shown["at"][:16]) == ("unique_orders_id", "fail", "2026-03-02T07:00")


def test_a_retried_node_counts_once_as_it_ended(riverhead):
    project, env = shop(), {"JOB_NAME": "nightly", "JOB_RUN_ID": "7"}
    error = {"status": "error", "message": "x" * 400 + " the real cause"}
    riverhead.ingest(project.build({"unique_orders_id": "fail", "revenue": error}, hour=1, env=env))
    riverhead.ingest(project.run({"unique_orders_id": "pass", "revenue": error}, "retry", hour=1.1, env=env))
    with serving() as server:
        [run] = server.api("runs")["items"]
        page = server.get("/run", params={"id": run["id"]}).text
    assert (run["attempts"], run["outcomes"]) == (2, {"error": 1, "pass": 3})
    assert "pass unique_orders_id retried after fail" in text_of(page) and page.count("the real cause") == 1
    [incident] = riverhead.incidents()
    assert links(page)[f"#{incident.id}"] == f"/incidents/{incident.id}"
    cli("report", "--days", "3000")
    assert "Failed: revenue" in Path("riverhead-report.html").read_text()


def test_a_sources_freshness_has_a_name_and_a_message(riverhead):
    stale = {"status": "error", "max_loaded_at_time_ago_in_s": 3 * 86_400, "max_loaded_at": "2026-02-27T07:00:00Z"}
    riverhead.ingest(shop().run({"raw_orders": stale}, "freshness", hour=1))
    with serving(clock=lambda: at(2)) as server:
        page = text_of(server.get("/test?id=source.shop.raw.raw_orders").text)
        assert "raw.raw_orders 1 incident 3 days ago" in text_of(server.get("/sources").text)
    assert "raw.raw_orders.source_freshness" in page and page.count("the newest row is 3 days old") == 2
    assert riverhead.incidents()[0].findings[0].name == "raw.raw_orders.source_freshness"


def test_a_message_keeps_the_letter_case_of_a_name(riverhead):
    riverhead.ingest(shop().build())
    with serving() as server:
        page = server.get("/resource?id=revenue&tab=lineage&column=typo").text
        page += server.get("/catalog", params={"q": "has_active_incident = 3"}).text
    assert "revenue has no column" in page and "Has_active" not in page


def test_a_chart_of_values_that_are_never_negative_has_no_negative_axis():
    points = [PointView(None, at(n), 6_000 * (n == 3), "normal", 0, -9_000, 9_000, 0, "", None) for n in range(4)]
    assert charts.line(points).ticks[-1] == 0
