"""Whatever a page prints can be searched for and followed."""

import html
import re

import pytest
from msgspec.structs import asdict

from tests.support.pages import links, names_not_found, text_of
from tests.support.project import Project, shop
from tests.support.runs import Pipeline, when
from tests.support.serving import serving
from tests.support.small_catalog import load_small_catalog


def test_each_printed_name_is_found(riverhead):
    load_small_catalog(riverhead)
    with serving() as server:
        count, missing = names_not_found(server)
    assert (count > 15, missing) == (True, [])


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("raw.raw_orders", "source.shop.raw.raw_orders"),
        ("source:raw.raw_orders", "source.shop.raw.raw_orders"),
        ("analytics.rev", "table.db.analytics.rev"),
        ("model.shop.orders", "model.shop.orders"),
        ("revenue.total", "dbt_column.model.shop.revenue.total"),
        ("tag:finance", "model.shop.orders"),
        ("Finance@example.com", "model.shop.revenue"),
        ("models/paid.sql", "model.shop.paid"),
    ],
)
def test_names_as_people_write_them_match(local, words, first):
    load_small_catalog(local)
    assert first in [each.id for each in local.search(words)]


def test_lists_are_filtered_by_what_they_show(riverhead):
    project = Pipeline(riverhead).chain().test("unique", "gold", "id").nights(range(9))
    project.nights([9], {"unique_gold_id": {"status": "fail", "message": "Got 3 results, 100%"}}).check(when(10, 12))
    with serving(clock=lambda: when(10, 13)) as server:

        def found(**filters):
            return [each["id"] for each in server.api("incidents", **filters)["items"]]

        assert [found(text=text) for text in ("unique_gold_id", "#1", "#2", "#3")] == [["1"], ["1"], ["2"], []]
        assert [found(text=text) for text in ("Duplicate rows in gold (confirmed)", "bronze")] == [["1"], ["2"]]
        assert [found(text=text) for text in ("3 RESULTS, 100%", "3 results, 1%")] == [["1"], []]
        assert found(kind="job") == ["2"]
        totals = [server.api("runs", **each)["total"] for each in ({"text": "NIGHT"}, {"text": "x"}, {"failed": True})]
        assert totals == [10, 0, 1]
        for name in ("analytics.silver", "model.shop.silver"):
            assert "silver model" in text_of(server.get("/tests", params={"tab": "gaps", "text": name}).text)


def test_observability_has_every_field_of_an_entry(local):
    load_small_catalog(local)
    with serving() as server:
        server.post("/api/v1/incidents/assign", json={"ids": [1], "assignee": "on-call"})
        server.post(
            "/api/v1/incidents/edit", json={"ids": [1], "ticket_id": "D-7", "ticket_url": "https://example.com/7"}
        )
        page = server.get("/resource?id=orders&tab=observability").text
        assert "unique_orders_id" in server.get(links(page)["unique"]).text
    [entry] = local.search("id = model.shop.orders")[0].incidents
    shown = {name: f"{value:%Y-%m-%d}" if name.endswith("_at") else value for name, value in asdict(entry).items()}
    assert [name for name, value in shown.items() if name != "source" and value not in html.unescape(page)] == []
    assert "Type column" in text_of(page) and "Check type builtin" in text_of(page)


def test_an_incident_links_to_what_it_reaches_and_to_the_run_that_fixed_it(riverhead):
    project = shop().add("exposure", "board", ["revenue"], owner={"email": "finance@example.com"})
    riverhead.ingest(project.build({"orders": "error", "revenue": "skipped", "not_null_revenue_n": "skipped"}))
    with serving() as server:
        page = server.get("/incidents/1").text
        assert "board finance@example.com" in text_of(page)
        assert {server.get(links(page)[name]).status_code for name in ("board", "revenue", "not_null_revenue_n")} == {
            200
        }
        riverhead.ingest(project.build(invocation_id="the-fix"))
        assert links(server.get("/incidents/1").text)["this run"] == "/run?id=the-fix"


def test_changing_the_environment_keeps_the_page_and_a_link_without_one_means_production(local):
    local.ingest(shop(schema="prod").build(target="prod"), shop(schema="dev").build(target="dev"))
    with serving() as server:
        assert links(server.get("/tests?tab=gaps").text)["shop / dev"] == "/tests?tab=gaps&project=shop&env=dev"
        assert "db.prod.orders" in server.get("/resource?id=orders").text


def drawn(page):
    """The nodes of a graph, and how many edges of each kind it has."""
    kinds = re.findall(r'<path class="(carries|decides|whole)"', page)
    return set(re.findall(r'class="node [^>]*><title>(.*?)</title>', page)), {kind: kinds.count(kind) for kind in kinds}


def opened(server, page, name):
    [address] = re.findall(rf'href="([^"]*)" aria-label="Show \d+ more neighbours? of {re.escape(name)}"', page)
    return server.get(html.unescape(address)).text


def test_column_lineage_tells_values_from_joins_and_opens_further(local):
    project = Project().source("sales").source("shops")
    project.model("lines", "select s.cents / 100 as amount, s.day from {sales} s where s.is_paid")
    project.model("days", "select day, sum(amount) as total from {lines} group by 1")
    project.model("large", "select day from {lines} where amount > 5").add("exposure", "board", ["days"])
    local.ingest(project.build())
    with serving() as server:
        assert "amount Trace day Trace" in text_of(server.get("/resource?id=lines&tab=columns").text)
        assert "is_paid Trace" in text_of(server.get("/resource?id=sales&tab=columns").text)
        page = server.get("/resource?id=lines&tab=lineage&column=amount").text
        names = {"raw.sales.cents", "raw.sales.is_paid", "lines.amount", "days.total", "large", "board"}
        assert drawn(page) == (names, {"carries": 2, "decides": 2, "whole": 1})
        assert drawn(opened(server, page, "days.total"))[0] == names | {"lines.day"}


def test_a_graph_of_tables_opens_further_from_any_node(local):
    project = Project().source("feed").model("a", "select * from {feed}")
    for number in range(15):
        project.model(f"b{number}", "select * from {feed}")
    local.ingest(project.build())
    with serving() as server:
        pages = [server.get("/resource?id=a&tab=lineage").text]
        for _ in range(2):
            pages.append(opened(server, pages[-1], "raw.feed"))
    assert [len(drawn(page)[0]) for page in pages] == [2, 14, 17] and "more neighbour" not in pages[-1]
