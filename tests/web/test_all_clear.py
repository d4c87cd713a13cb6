"""No page says that all is well when it is not, and each says what it left out."""

import re

from riverhead.incidents.core.actions import Acknowledge
from riverhead.incidents.triage import triage
from riverhead.reports.overview import show_overview
from riverhead.reports.trend import Delay
from riverhead.runtime.context import Context
from tests.support.engines import on
from tests.support.helpers import cli
from tests.support.pages import links, text_of
from tests.support.project import Project, at, shop
from tests.support.runs import Pipeline, when
from tests.support.serving import serving
from tests.support.small_catalog import load_small_catalog
from tests.support.watched import Watched, day


def test_checks_that_were_resolved_by_hand_still_show_as_failing(riverhead):
    project = Pipeline(riverhead).chain().test("unique", "gold", "id").nights(range(9))
    project.nights([9], {"unique_gold_id": "fail"}).check(when(10, 12))
    cli("incidents", "resolve", *(each.id for each in riverhead.incidents()))
    with serving(clock=lambda: when(10, 13)) as server:
        overview = text_of(server.get("/").text)
        assert (
            "checks still failing" in overview and "unique_gold_id" in overview and "nightly.job_lateness" in overview
        )
        assert "No check is failing" not in overview and "No job is overdue" not in overview
        assert "unique_gold_id" in server.get("/tests?tab=failing").text
        project.nights([10], hour=13)
        assert "Nothing is broken" in server.get("/").text


def test_every_list_that_is_opened_past_its_end_shows_its_last_page(riverhead):
    project = Pipeline(riverhead).chain().test("unique", "gold", "id")
    for number in range(60):
        project.model(f"more_{number}", "select * from {gold}")
    for night in range(7):
        project.nights([night], {"unique_gold_id": "fail"} if night % 2 == 0 else {})
    with serving(clock=lambda: when(7, 0)) as server:
        pages = dict(server.pages())
        for address, first in pages.items():
            past = server.get(
                f"{address.partition('#')[0]}{'&' if '?' in address else '?'}page=9", follow_redirects=True
            )
            empty = [re.findall(r'class="empty"><p><b>(.*?)</b>', page) for page in (first, past.text)]
            assert (past.status_code, empty[1]) == (200, empty[0]), address
        assert len(pages) > 30
        assert "51 to 63 of 63" in server.get("/tests?tab=gaps&page=9", follow_redirects=True).text


def test_whatever_lies_below_an_incident_says_so(riverhead):
    load_small_catalog(riverhead, {"orders": "error"})
    with serving() as server:
        for name in ("revenue", "table.db.analytics.rev", "board", "revenue.total", "orders.id"):
            page = server.get("/resource", params={"id": name}).text
            assert "Broken upstream" in page and "score pass" not in page, name
            assert links(page)["orders fails to build"].startswith("/incidents/1")
            [found] = server.api("resource", id=name)["items"]
            assert not found["has_active_incident"]
            assert "incident upstream" in server.get("/catalog", params={"q": f"id = '{found['id']}'"}).text, name
        assert "incident upstream" not in server.get("/catalog?q=countries").text
    [column] = riverhead.search("id = 'dbt_column.model.shop.orders.id'")
    assert column.trust_score == 79 and column.trust_lowered_by[0].reason == "an incident upstream: #1"


@on("duckdb")
def test_a_column_shows_the_monitors_that_group_by_it_and_a_segment_only_its_own_events(engine, local):
    monitor = {"type": "dimension", "dimensions": ["status"]}
    project = (
        Watched(engine, local).table("orders", monitor, declared=["status", "id"]).load("orders", range(-21, 0), 400)
    )
    project.monitor()
    project.load("orders", [0], 400)
    engine.execute(f"delete from orders where status = 'open' and created_at >= '{day(0, 0):%Y-%m-%d}'")
    [failing] = project.monitor(1).values()
    with serving(clock=lambda: day(1)) as server:
        [status], [key] = (server.api("resource", id=f"orders.{name}")["items"] for name in ("status", "id"))
        assert ([check["outcome"] for check in status["checks"]], key["checks"]) == (["fail"], [])
        assert status["trust_score"] < 50
        cli("monitors", "false-alarm", failing.id)
        events = {}
        for metric in server.api("metrics")["items"]:
            [detail] = server.api("metric", id=metric["id"])["items"]
            events[metric["segment"]] = [each["kind"] for each in detail["timeline"] + detail["audit"]]
    assert (sorted(events["open"]), events["paid"]) == (["ended", "measured", "opened", "verdict"], ["measured"])


def test_coverage_gaps_have_ephemeral_models_and_no_model_that_a_test_reads(riverhead):
    project = Project().model("a").model("b").model("c").model("d", config={"materialized": "ephemeral"})
    riverhead.ingest(project.singular("agree", "select * from {a}, {b}").build())
    with serving() as server:
        gaps = text_of(server.get("/tests?tab=gaps").text)
    assert gaps.endswith("Dependents c model 0 d ephemeral model 0")


def test_a_long_timeline_is_whole_and_a_list_shows_a_fixed_cause(riverhead):
    project = shop().test("unique", "revenue", "n").model("revenue", "select id as n from {orders}")
    riverhead.ingest(project.build({"unique_orders_id": "fail", "unique_revenue_n": "fail"}))
    riverhead.ingest(project.run({"orders": "success", "unique_orders_id": "pass"}))
    with serving() as server:
        for number in range(110):
            server.post("/api/v1/incidents/edit", json={"ids": [1], "note": f"Note {number}."})
        page = server.get("/incidents/1").text
        assert all(f"Note {number}." in page for number in range(110)) and "Opened with" in page
        assert "cause fixed" in server.get("/incidents").text


def test_the_last_30_days_leave_out_older_and_merged_incidents(riverhead):
    project = Project().model("a").model("b").model("c")
    for hour, statuses in ((0, {"a": "error"}), (1, {}), (960, {"a": "error"}), (962, {}), (984, {"b": "error"})):
        riverhead.ingest(project.build(statuses, hour=hour))
    triage(Context(clock=lambda: riverhead.incident(3).opened_at + (at(1) - at(0))), Acknowledge([3]))
    riverhead.ingest(project.run({"c": {"status": "error", "message": "another"}}, hour=986))
    cli("incidents", "merge", "3", "4")
    trend = show_overview(Context(clock=lambda: at(990))).trend
    assert list(trend.opened.values()) == [0] * 28 + [1, 1]
    assert (trend.to_acknowledge, trend.to_resolve) == (Delay(3_600, 1), Delay(7_200, 1))


def test_a_resolve_by_hand_clears_no_source_and_no_report(riverhead):
    riverhead.ingest(shop().test("not_null", "raw_orders", "id").build({"not_null_raw_orders_id": "fail"}))
    cli("incidents", "resolve", "1")
    with serving() as server:
        assert "1 test (1 failing) 40" in text_of(server.get("/sources").text)
    summary = cli("report", "--format", "markdown").stdout
    assert "1 check still failing" in summary and "`not_null_raw_orders_id`" in summary


def test_muted_alerts_show_on_the_overview_and_the_incident(local):
    local.ingest(shop().build({"orders": "error"}))
    with serving() as server:
        pages = [server.get("/").text + server.get("/incidents/1").text]
        cli("alerts", "mute", "--all")
        pages.append(server.get("/").text + server.get("/incidents/1").text)
    assert [("All alerts are off" in page, "no alerts (muted)" in page) for page in pages] == [
        (False,) * 2,
        (True,) * 2,
    ]
