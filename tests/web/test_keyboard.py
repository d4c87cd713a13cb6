"""What only a browser shows: Enter, double clicks, Back, fonts and a phone's width."""

import pytest
from playwright.sync_api import expect

from riverhead.alerts.switches import list_switches
from riverhead.runtime.context import Context
from tests.support.browsing import chromium, serious_findings, tab
from tests.support.helpers import cli
from tests.support.project import Project
from tests.support.serving import serving
from tests.support.small_catalog import load_small_catalog

PHONE = {"viewport": {"width": 390, "height": 800}}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def broken_models(riverhead, count):
    project = Project()
    for number in range(count):
        project.model(f"m{number}")
    riverhead.ingest(project.run({name: {"status": "error", "message": f"no {name}x"} for name in project.nodes}))


@pytest.mark.parametrize("scripts", [True, False])
def test_enter_presses_no_button_that_was_not_meant(browser, alerting, scripts):
    alerting.step({"stock": "error"})
    cli("incidents", "assign", "1", "ops")
    cli("alerts", "mute", "stock")
    before = list_switches(Context()), alerting.riverhead.incident(1).timeline
    with serving() as server, tab(browser, server.url, java_script_enabled=scripts) as page:
        fields = [
            ("/incidents", "Select incident 1"),
            ("/incidents", "Assign to"),
            ("/tests", "Select unique_orders_id"),
        ]
        for address, label in (*fields, ("/tests?tab=alerts", "EQL query"), ("/incidents/1", "Assignee")):
            page.goto(server.url + address)
            page.get_by_label(label).press("Enter")
        expect(page.get_by_role("status")).to_have_text("No field was changed.")
        assert (list_switches(Context()), alerting.riverhead.incident(1).timeline) == before
        page.goto(f"{server.url}/incidents")
        page.get_by_label("Select incident 1").check()
        page.get_by_label("Assign to").fill("sales")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text("#1: Assigned to sales.")


def test_back_brings_no_old_value_and_a_link_loses_no_note(browser, alerting):
    alerting.step({"orders": "error"})
    with serving() as server, tab(browser, server.url) as page:
        page.goto(f"{server.url}/incidents/1")
        page.get_by_label("Assignee").fill("sales")
        page.get_by_role("button", name="Save").click()
        page.get_by_label("Note").fill("half a thought")
        page.get_by_label("Show 1 more neighbour of orders").click()
        expect(page.get_by_label("Note")).to_have_value("half a thought")
        cli("incidents", "assign", "1", "ops")
        cli("incidents", "edit", "1", "--severity", "low")
        page.go_back()
        page.get_by_role("button", name="Acknowledge").click()
        expect(page.get_by_role("status")).to_have_text("#1: Note added.#1: Acknowledged.")
        page.set_viewport_size({"width": 320, "height": 600})
        assert serious_findings(page) == []


def test_a_double_click_acts_once_and_no_button_loses_a_note(browser, alerting):
    alerting.step({"stock": "error"})
    with serving() as server, tab(browser, server.url) as page:
        page.goto(f"{server.url}/incidents/1")
        page.get_by_label("Note").fill("asking the vendor")
        page.get_by_role("button", name="Resolve").dblclick()
        expect(page.get_by_role("status")).to_contain_text("#1: Resolved manually.")
        page.get_by_role("button", name="Reopen").first.click()
        expect(page.get_by_role("status")).to_have_text("#1: Reopened.")
        page.reload()
        expect(page.get_by_role("status")).to_have_count(0)
    assert [each.kind for each in alerting.riverhead.incident(1).timeline] == ["opened", "note", "resolved", "reopened"]


def test_the_bulk_buttons_are_three_keys_from_any_row_and_work_after_back(browser, local):
    broken_models(local, 55)
    with serving() as server, tab(browser, server.url) as page:
        page.goto(f"{server.url}/incidents")
        page.get_by_label("Select incident 20").press("Space")
        page.get_by_role("link", name="m3 fails").click()
        page.go_back()
        expect(page.get_by_role("button", name="Acknowledge")).to_be_enabled()
        page.get_by_label("Select incident 20").focus()
        for key in ("Tab", "Enter", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.get_by_role("status")).to_have_text("#20: Acknowledged.")
    with serving() as server, tab(browser, server.url, java_script_enabled=False) as page:
        page.goto(f"{server.url}/incidents")
        page.get_by_label("All 55").check()
        for _ in ("the feed", "the question"):
            page.get_by_role("button", name="Resolve").click()
        expect(page.get_by_role("status")).to_contain_text("and 35 more: Resolved manually.")
    assert local.incidents() == []


def test_a_phone_shows_every_cell_and_gives_names_the_width(browser, local):
    load_small_catalog(local)
    with serving() as server, tab(browser, server.url, **PHONE) as page:
        for address in ("/tests", "/catalog?q=id", "/sources", "/runs", "/resource?id=orders&tab=columns"):
            page.goto(server.url + address)
            hidden = page.eval_on_selector_all(
                "td",
                "cells => cells.filter(e => e.scrollWidth > e.offsetWidth || e.textContent && !e.offsetWidth).length",
            )
            assert (hidden, serious_findings(page)) == (0, []), address
            assert page.locator("td.name").first.bounding_box()["width"] > 200, address
        page.goto(f"{server.url}/catalog?q=total")
        expect(page.locator("td.name > a")).to_have_text(["Rev.TOTAL", "revenue.TOTAL"])


@pytest.mark.parametrize("font", ["monospace", "serif", "bold 15px sans-serif"])
def test_labels_stay_in_their_boxes_in_any_font(browser, local, font):
    local.ingest(Project().model("WWWWWWWWWWMMMMMMMMMMWWWWWWWWWWMMMM").model("注文の明細と顧客").build())
    overflow = """font => [...document.querySelectorAll(".node > text")].filter(text => {
        text.style.font = font.includes(" ") ? font : `12px ${font}`;
        return text.getBoundingClientRect().right > text.parentNode.querySelector("rect").getBoundingClientRect().right;
    }).length"""
    with serving() as server, tab(browser, server.url) as page:
        for resource in local.search("type = dbt_model"):
            page.goto(f"{server.url}/resource?id={resource.id}&tab=lineage")
            assert (page.locator(".node").count(), page.evaluate(overflow, font)) == (1, 0)


def test_the_query_box_shows_underscores(browser, local):
    with serving() as server, tab(browser, server.url) as page:
        pictures = []
        for query in ("a_b", "a+b"):
            page.goto(f"{server.url}/catalog?q={query}")
            pictures.append(page.get_by_role("combobox").screenshot())
    assert pictures[0] != pictures[1]
