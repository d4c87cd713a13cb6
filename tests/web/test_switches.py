"""What is switched off on the page sends nothing, and the page says what each check does now."""

import html
import re

import pytest

from riverhead.alerts.send import send_alerts
from riverhead.runtime.context import Context
from tests.support.engines import on
from tests.support.helpers import cli
from tests.support.pages import notice, submit, text_of
from tests.support.project import at
from tests.support.runs import Pipeline, when
from tests.support.serving import serving
from tests.support.watched import Watched, day

STALE = {"raw_orders": {"status": "error", "max_loaded_at_time_ago_in_s": 400_000}}


def switch(server, name, **typed):
    page = server.get("/tests")
    [value] = re.findall(rf'value="([^"]*)" aria-label="Select {re.escape(name)}"', page.text)
    return notice(submit(server, page, checks=html.unescape(value), **typed))


def switch_resource(server, query, **typed):
    return notice(server.post("/switch", data={"select": query, **typed}, follow_redirects=True))


@pytest.mark.parametrize("skipped", [{}, {"revenue": "skipped"}])
def test_a_test(alerting, skipped):
    alerting.step()
    with serving() as server:
        assert switch(server, "unique_orders_id", action="off") == "Alerts are off for unique_orders_id."
        alerting.step({"unique_orders_id": "fail"} | skipped)
        assert alerting.events() == []
        assert switch(server, "unique_orders_id", action="on") == "Alerts are on for unique_orders_id."
    alerting.send()
    assert len(alerting.events()) == 1


def test_a_freshness_check_and_not_the_rest_of_its_source(alerting):
    alerting.test("not_null", "raw_orders", "id").step()
    alerting.riverhead.ingest(alerting.run({"raw_orders": "pass"}, "freshness"))
    with serving() as server:
        switch(server, "raw.raw_orders.source_freshness", action="off")
    alerting.riverhead.ingest(alerting.run(STALE, "freshness"))
    alerting.send()
    assert (len(alerting.riverhead.incidents()), alerting.events()) == (1, [])
    alerting.step({"not_null_raw_orders_id": "fail"})
    assert len(alerting.events()) == 1


@on("duckdb")
@pytest.mark.parametrize("how", ["page", "command"])
def test_a_monitor(engine, local, receiver, how):
    project = Watched(engine, local).table("orders", "volume").load("orders", range(-21, 0))
    project.settings(alerts={"channels": {"webhook": receiver.channel("webhook")}})
    project.monitor()
    with serving() as server:
        switch(server, "raw.orders.volume", action="off") if how == "page" else cli(
            "alerts", "disable", "raw.orders.volume"
        )
        assert project.load("orders", [0], rows=5).outcomes(1) == {"orders.volume": "fail"}
        context = Context(clock=lambda: day(1, 7))
        send_alerts(context)
        assert receiver.events("webhook") == []
        switch(server, "raw.orders.volume", action="on")
    send_alerts(context)
    assert len(receiver.events("webhook")) == 1


@pytest.mark.parametrize(
    ("query", "change"),
    [
        ("name = gold", {"gold": "error"}),
        ("name = gold", {"gold": {"rows": 9_000}}),
        ("type in (job, dbt_model)", None),
    ],
    ids=["a build", "a pipeline metric", "a late job"],
)
def test_the_checks_of_the_pipeline(local, receiver, query, change):
    project = Pipeline(local).chain().settings(alerts={"channels": {"webhook": receiver.channel("webhook")}})
    project.nights(range(12))
    context = Context(clock=lambda: when(12, 12))
    with serving(clock=lambda: when(11, 12)) as server:
        assert switch_resource(server, query, action="off").startswith("Alerts are off for")
        assert project.nights([12] if change else [], change).check(when(12, 12))
        send_alerts(context)
        assert receiver.events("webhook") == []
        switch_resource(server, query, action="on")
    send_alerts(context)
    assert len(receiver.events("webhook")) == 1


def test_alerts_on_lifts_a_mute_and_ends_when_it_says(alerting):
    alerting.step()
    cli("alerts", "mute", "unique_orders_id")
    assert "unique_orders_id still sends no alerts (muted)" in cli("alerts", "enable", "unique_orders_id").stderr

    def silenced(hour):
        with serving(clock=lambda: at(hour)) as server:
            return server.api("tests", text="unique_orders_id")["items"][0]["silenced"]

    with serving(clock=lambda: at(2)) as server:
        said = switch(server, "unique_orders_id", action="on", length="4 hours")
    assert (said, silenced(5), silenced(7)) == (
        "Alerts are on until 2026-03-02 12:00 UTC for unique_orders_id.",
        None,
        "muted",
    )


def test_what_reaches_every_check_asks_first_and_one_switch_can_be_removed(alerting):
    alerting.step()
    cli("alerts", "mute", "unique_orders_id", "stock")
    with serving() as server:
        for action in ("on", "off", "reset"):
            assert (
                "have set: mute unique_orders_id, mute stock." in server.post("/switch", data={"action": action}).text
            )
        assert "keeps them off for unique_orders_id" not in switch_resource(server, "name = revenue", action="on")
        assert "matches no check" in switch_resource(server, "name = typo", action="off")
        server.post("/switch", data={"action": "remove", "switch": "mute", "name": "stock"})
        listed = text_of(server.get("/tests?tab=alerts").text)
        assert ("mute unique_orders_id" in listed, "mute stock" in listed) == (True, False)
        submit(server, server.post("/switch", data={"action": "reset"}))
        assert "mute unique_orders_id" not in text_of(server.get("/tests?tab=alerts").text)
