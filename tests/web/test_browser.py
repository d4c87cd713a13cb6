import re
from itertools import cycle
from pathlib import Path

import pytest
from playwright.sync_api import expect

from riverhead.alerts.switches import set_switches
from riverhead.runtime.context import Context
from tests.support.browsing import chromium, serious_findings, tab
from tests.support.engines import on
from tests.support.helpers import cli
from tests.support.investigated import save_investigation
from tests.support.serving import do_chores, serving, token
from tests.support.watched import Watched, day

MARKUP = "</title></textarea>'\"><script>injected()</script><img src=x id=injected>{{7*7}}"
LOOKS = [("light", 1280), ("dark", 390), ("dark", 1280), ("light", 390)]


@pytest.fixture
def browser():
    with chromium() as launched:
        yield launched


def test_from_an_alerts_link_to_the_cause_and_its_end(browser, alerting):
    secret = token("on-call", "read", "triage")
    with serving() as server, tab(browser, server.url) as page:
        alerting.settings(["teams"], public_url=server.url).step()
        alerting.model("orders", "select id, status from {raw_orders}, {stock}")
        alerting.step({"unique_orders_id": "fail"})
        [link] = set(re.findall(rf"{server.url}/incidents/\d+", repr(alerting.receiver.got["teams"])))
        page.goto(link)
        assert serious_findings(page) == []
        page.get_by_label("Token").fill(secret)
        page.keyboard.press("Enter")
        expect(page.locator(".root")).to_have_text("orders")
        expect(page.locator(".diff .added")).to_contain_text("ref('stock')")
        expect(page.locator(".graph")).to_contain_text("revenue")

        page.get_by_role("button", name="Acknowledge").click()
        expect(page.get_by_role("status")).to_have_text("#1: Acknowledged.")
        page.get_by_label("Assignee").fill("sales@example.com")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text("#1: Assigned to sales@example.com.")
        page.get_by_role("button", name="Resolve").click()
        expect(page.locator(".timeline li").first).to_contain_text("on-call")
    [incident] = alerting.riverhead.incidents(include_resolved=True)
    assert (incident.status, incident.assignee) == ("resolved", "sales@example.com")


def test_search_and_bulk_triage_by_keyboard(browser, alerting):
    alerting.step({"unique_orders_id": "fail", "stock": "error"})
    with serving() as server, tab(browser, server.url) as page:
        page.goto(f"{server.url}/catalog")
        page.keyboard.press("/")
        page.keyboard.type("has_act")
        expect(page.get_by_role("option")).to_contain_text(["has_active_incident"])
        assert serious_findings(page) == []
        for key in ("ArrowDown", "Enter"):
            page.keyboard.press(key)
        page.keyboard.type("= true and typ = 'dbt_model'\n")
        expect(page.get_by_role("alert")).to_contain_text("the closest match is type")
        assert serious_findings(page) == []
        query = page.get_by_role("combobox")
        query.fill(query.input_value().replace("typ", "type"))
        query.press("Enter")
        expect(page.locator("td.name > a")).to_have_text(["orders", "stock"])

        page.goto(f"{server.url}/incidents")
        expect(page.get_by_role("button", name="Acknowledge")).to_be_disabled()
        page.get_by_label("All 2").press("Space")
        page.get_by_role("button", name="Acknowledge").press("Enter")
        expect(page.locator(".badge.acknowledged")).to_have_count(2)

        page.get_by_role("button", name="Switch between light and dark").press("Enter")
        page.reload()
        expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_an_investigation_is_sound_in_every_look_and_shows_markup_as_text(browser, alerting):
    alerting.step({"unique_orders_id": "fail"})
    save_investigation([alerting.nodes[name]["unique_id"] for name in ("raw_orders", "orders")], MARKUP, column=MARKUP)
    with serving() as server, tab(browser, server.url) as page:
        page.goto(f"{server.url}/incidents/1")
        expect(page.locator(".steps")).to_be_hidden()
        page.get_by_text("Show the 2 steps").click()
        for part in (".steps", ".investigation .command", ".investigation > dl"):
            expect(page.locator(part)).to_contain_text(MARKUP)
        assert page.locator("#injected, body script").count() == 0
        for theme, width in LOOKS[:2]:
            page.emulate_media(color_scheme=theme)
            page.set_viewport_size({"width": width, "height": 800})
            assert serious_findings(page) == [], theme
            bad, good = (page.locator(f".shares .{mark}").bounding_box()["width"] for mark in ("anomaly", "baseline"))
            assert good / bad == pytest.approx(0.16, abs=0.01)


def marked_up(engine, riverhead):
    """A project with markup wherever it can hold text."""
    project = Watched(engine, riverhead).table("orders", "volume", declared=["id", MARKUP])
    project.load("orders", range(-21, -1), rows=60, status=lambda _: MARKUP)
    project.view("paid", "select * from {orders}").singular(f"asks{MARKUP}", "select status from {paid}")
    project.model(MARKUP, "select 1 as id from {paid}")
    project.add("exposure", f"board{MARKUP}", [MARKUP], url="javascript:injected()", owner={"name": MARKUP})
    for node in project.nodes.values():
        node |= {"description": MARKUP, "tags": [MARKUP], "meta": node.get("meta", {}) | {"owner": MARKUP, MARKUP: 1}}
    job = {"JOB_NAME": MARKUP, "JOB_RUN_URL": "javascript:injected()"}
    riverhead.ingest(project.build(hour=-30, env=job, target=MARKUP))
    project.model(MARKUP, f"select 1 as id from {{paid}} -- {MARKUP}")
    statuses = {f"asks{MARKUP}": {"status": "fail", "message": MARKUP}}
    statuses[MARKUP] = {"status": "error", "message": MARKUP, "thread_id": MARKUP}
    return project, project.build(statuses, hour=-1, env=job, target=MARKUP)


@on("duckdb")
def test_every_page_and_the_report_are_sound_and_show_markup_as_text(browser, local, engine, monkeypatch):
    project, run = marked_up(engine, local)
    project.settings(connection=engine.connection)
    monkeypatch.setenv("RIVERHEAD_USER", MARKUP)
    with serving() as server:
        server.upload(run).raise_for_status()
    do_chores(Path.cwd(), [], clock=lambda: day(0))
    project.monitor()
    ids = [incident.id for incident in local.incidents()]
    set_switches(Context(), on=True, mutes=False, names=[f"asks{MARKUP}"], select=None, until=None)
    looks = cycle(LOOKS)

    def check(page, address):
        theme, width = next(looks)
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(address)
        assert page.locator("#injected, body script, [href^=javascript]").count() == 0, address
        assert serious_findings(page) == [], (address, theme, width)
        return page.locator("main").inner_text()

    with serving() as server, tab(browser, server.url) as page:
        words = {"ids": ids, "assignee": MARKUP, "note": MARKUP}
        server.post("/api/v1/incidents/assign", json=words).raise_for_status()
        shown = {address: check(page, server.url + address) for address, _ in server.pages()}
    assert len(shown) > 35 and all(MARKUP in shown[f"/incidents/{key}"] for key in ids)

    assert cli("report", "--days", "3000").returncode == 0
    report = Path("riverhead-report.html").absolute().as_uri()
    with tab(browser, report) as page:
        for anchor in ("overview", "incidents", "runs", "tests", *(f"incidents-{key}" for key in ids)):
            assert MARKUP in check(page, f"{report}#{anchor}"), anchor
        assert page.locator(".chart").count() and page.locator("form, button, input").count() == 0
        assert MARKUP in page.locator(".sample td").all_text_contents()
