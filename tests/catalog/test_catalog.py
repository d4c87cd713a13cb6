"""Resources, our own incidents on them, deprecation, and `riverhead show`."""

import csv
import io
import json

import pytest

from riverhead.lineage import columns
from riverhead.lineage.parser import parse_query
from tests.support.helpers import cli, cli_json, count, found
from tests.support.paths import SHARED, needs_shared
from tests.support.project import at, shop, with_catalog
from tests.support.small_catalog import load_small_catalog, small_project

ORDERS = ["model.shop.orders", "table.db.analytics.orders"]
ORDER_ID = ["column.db.analytics.orders.id", "dbt_column.model.shop.orders.id"]


def one(riverhead, resource_id):
    [resource] = riverhead.search(f"id = '{resource_id}' and (deprecated or true)")
    return resource


def test_a_resource_has_its_description_people_place_and_times(riverhead):
    project = load_small_catalog(riverhead)
    riverhead.ingest(project.run({}, hour=48))
    orders, table, column = (one(riverhead, key) for key in (*ORDERS, ORDER_ID[1]))
    assert (orders.owners, orders.tags, orders.meta["tier"]) == (
        ("a@example.com", "b@example.com"),
        ("core", "finance"),
        1,
    )
    assert (orders.database, orders.schema, orders.object_name) == ("db", "analytics", "orders")
    assert (orders.first_seen, orders.last_seen) == (at(1), at(48))
    assert (table.owners, table.subtype) == (orders.owners, "BASE TABLE")
    assert (column.name, column.description, column.data_type, column.parent) == (
        "id",
        "100% unique_key",
        "NUMBER",
        ORDERS[0],
    )
    assert one(riverhead, "model.shop.revenue").owners == ("Finance@example.com",)


def test_quoted_names_are_the_same_names(local):
    project = (
        shop()
        .source("odd", ['"Unit Price"'], identifier='"Odd"', schema="`Raw`")
        .test("not_null", "odd", '"Unit Price"')
    )
    local.ingest(project.build({'not_null_odd_"Unit Price"': "fail"}))
    assert found(local, "has_active_incident") == [
        "dbt_column.source.shop.raw.odd.unit price",
        "source.shop.raw.odd",
        "table.db.raw.odd",
    ]


@needs_shared
@pytest.mark.parametrize("name", ["metaphor-0.19-snowflake", "whyline-1.8-bigquery", "openlineage-1.0-spark"])
def test_every_column_of_a_real_catalog_is_a_resource(local, name):
    [entry] = [
        entry for entry in json.loads((SHARED / "artifacts" / "index.json").read_text()) if entry["name"] == name
    ]
    local.ingest(SHARED / "artifacts" / name)
    assert len(local.search("type = column and (deprecated or true)")) == entry["expected"]["catalog"]["columns"]


def test_a_failing_column_test_is_on_the_model_the_table_and_both_columns(riverhead):
    project = load_small_catalog(riverhead)
    cli("incidents", "ack", "1")
    cli("incidents", "assign", "1", "oncall@example.com")
    cli("incidents", "edit", "1", "--ticket-id", "T-1", "--ticket-url", "https://t.example.com/1")
    resources = cli_json("search", "has_active_incident = true")
    assert sorted(resource["id"] for resource in resources) == ORDER_ID + ORDERS
    for resource in resources:
        [entry] = resource["incidents"]
        assert (resource["active_incidents_count"], entry.pop("updated_at") > entry["created_at"]) == (1, True)
        assert entry == {
            "incident_id": "1",
            "asset_id": "model.shop.orders",
            "incident_type": "column",
            "status": "acknowledged",
            "severity": "normal",
            "created_at": "2026-03-02T07:00:02Z",
            "test_id": project.id("unique_orders_id"),
            "test_name": "unique",
            "test_type": "builtin",
            "assigned_to": "oncall@example.com",
            "ticket_url": "https://t.example.com/1",
            "ticket_id": "T-1",
            "name": "Duplicate rows in orders",
            "database": "db",
            "schema": "analytics",
            "object_name": "orders",
            "column_name": "id",
            "source": "riverhead",
        }


@pytest.mark.parametrize("how", ["it passes", "by hand"])
def test_the_flag_returns_to_false(riverhead, how):
    project = load_small_catalog(riverhead)
    riverhead.ingest(project.build()) if how == "it passes" else cli("incidents", "resolve", "1")
    orders = one(riverhead, ORDERS[0])
    assert (orders.has_active_incident, orders.active_incidents_count, orders.incidents) == (False, 0, [])
    assert found(riverhead, "has_active_incident") == []


def test_triage_changes_only_its_own_incidents_entries(riverhead):
    load_small_catalog(riverhead, {"unique_orders_id": "fail", "countries": "error"})
    [key] = [incident.id for incident in riverhead.incidents() if incident.root == ORDERS[0]]
    cli("incidents", "ack", key)
    cli("incidents", "edit", key, "--root", "raw_orders")
    cli("incidents", "assign", key, "oncall")
    flagged = riverhead.search("has_active_incident and type in ('dbt_model', 'dbt_source', 'dbt_seed')")
    assert {r.name: [(e.status, e.assigned_to) for e in r.incidents] for r in flagged} == {
        "orders": [("acknowledged", "oncall")],
        "raw_orders": [("acknowledged", "oncall")],
        "countries": [("open", None)],
    }


def test_an_incident_is_on_its_root_and_takes_the_worst_finding_of_each_resource(riverhead):
    project = (
        shop()
        .model("left", "select id from {orders}")
        .model("right", "select id from {orders}")
        .remove("unique_orders_id")
    )
    project.test("unique", "left", "id", name="warns").test("unique", "left", "id", name="fails", x=1).test(
        "unique", "right", "id"
    )
    riverhead.ingest(project.run({"warns": "warn"}), project.run({"fails": "fail", "unique_right_id": "fail"}))
    entries = {r.name: r.incidents for r in riverhead.search("has_active_incident and type = dbt_model")}
    assert {name: [(e.incident_type, e.test_id) for e in found] for name, found in entries.items()} == {
        "orders": [("model", None)],
        "left": [("column", project.id("fails"))],
        "right": [("column", project.id("unique_right_id"))],
    }


def test_seeds_snapshots_sources_and_jobs_have_incidents_too(riverhead):
    project = load_small_catalog(riverhead, {"countries": "error", "history": "error", "operation.shop.hook": "error"})
    riverhead.ingest(project.run({"raw_orders": "warn"}, which="freshness"))
    flagged = riverhead.search("has_active_incident and type != table")
    assert sorted(resource.incidents[0].incident_type for resource in flagged) == ["job", "seed", "snapshot", "source"]


def test_a_catalog_that_comes_later_gets_the_incident(riverhead):
    project = small_project()
    riverhead.ingest(project.build({"unique_orders_id": "fail"}))
    riverhead.ingest(with_catalog(project.run({}, which="generate"), project, orders=["id"]))
    assert found(riverhead, "has_active_incident") == ORDER_ID + ORDERS


def test_column_lineage_parses_only_what_an_edit_changed(riverhead, monkeypatch):
    project = load_small_catalog(riverhead)
    query = "type = dbt_column and has upstream_fields(id = dbt_column.source.shop.raw.raw_orders.id)"
    before, parsed = found(riverhead, query), []
    monkeypatch.setattr(columns, "parse_query", lambda sql, adapter: parsed.append(sql) or parse_query(sql, adapter))
    project.nodes["orders"]["compiled_code"] += " -- edited"
    riverhead.ingest(project.build())
    assert found(riverhead, query) == before != []
    assert parsed == [project.nodes["orders"]["compiled_code"]]


def test_column_lineage_follows_an_edit(riverhead):
    project = load_small_catalog(riverhead)
    query = "type = dbt_column and has upstream_fields(id = dbt_column.source.shop.raw.raw_orders.id)"
    assert found(riverhead, query) == [ORDER_ID[1]]
    project.nodes["orders"]["compiled_code"] = 'select 1 as id, id as amount from "db"."raw"."raw_orders"'
    riverhead.ingest(project.build())
    assert found(riverhead, query) == ["dbt_column.model.shop.orders.amount", "dbt_column.model.shop.revenue.total"]


WAYS = {
    "deprecation date of orders is 2020-01-01": lambda p: p.nodes["orders"].update(
        deprecation_date="2020-01-01T00:00:00+02:00"
    ),
    "marked deprecated in its meta: use sales": lambda p: p.nodes["orders"]["meta"].update(deprecated="use sales"),
    "orders is disabled": lambda p: p.nodes["orders"]["config"].update(enabled=False),
    "orders was removed from the project": lambda p: p.remove("orders"),
}


@pytest.mark.parametrize("why", WAYS)
def test_deprecation_follows_the_model_and_ends_when_it_returns(riverhead, warnings, why):
    project = load_small_catalog(riverhead, {})
    WAYS[why](project)
    riverhead.ingest(project.run({}))
    deprecated = riverhead.search("deprecated")
    assert {r.id for r in deprecated} == {*ORDERS, *ORDER_ID, *(key.replace(".id", ".amount") for key in ORDER_ID)}
    assert all(why in resource.deprecated_reason for resource in deprecated)
    below = riverhead.search("depends_on_deprecated and type in (dbt_model, table, dbt_exposure)")
    assert sorted(resource.name for resource in below) == ["Rev", "board", "history", "paid", "revenue"]
    assert all(why in resource.depends_on_deprecated_reason for resource in below)
    assert (found(riverhead, "name = orders"), warnings) == (
        [],
        ["hid 2 deprecated resources; add `and deprecated is true` to list them"],
    )
    assert count(riverhead, "model_run_results where name = 'orders'") == 1

    riverhead.ingest(small_project().run({}, hour=9))
    assert found(riverhead, "deprecated or depends_on_deprecated") == []
    assert (one(riverhead, ORDERS[0]).first_seen, one(riverhead, ORDER_ID[0]).last_seen) == (at(1), at(9))


def test_what_is_not_deprecated_or_not_hidden(local):
    project = load_small_catalog(local)
    project.nodes["revenue"]["deprecation_date"] = "2999-01-01T00:00:00"
    project.nodes["paid"]["meta"] = {"deprecated": "false"}
    project.nodes["orders"]["meta"]["deprecated"] = True
    project.source("again", schema="analytics", identifier="ORDERS")
    local.ingest(project.run({}))
    assert found(local, "deprecated and type != dbt_column") == ORDERS[:1]
    assert found(local, "name = orders and type = dbt_model") == ORDERS[:1]  # it has an active incident


def test_a_renamed_model_keeps_its_columns_and_leaves_its_old_table_deprecated(riverhead):
    columns = {"id": {"name": "id"}}
    riverhead.ingest(shop().model("old", "select 5", columns=columns).build())
    riverhead.ingest(shop().model("new", "select 5", columns=columns).build(hour=5))
    [retired] = riverhead.search("deprecated")
    assert (retired.id, retired.last_seen) == ("table.db.analytics.old", at(1))
    assert one(riverhead, "dbt_column.model.shop.new.id").first_seen == at(1)


def test_a_dashboard_keeps_a_warning_while_a_check_above_it_fails_after_a_resolve(riverhead):
    load_small_catalog(riverhead)
    assert cli_json("show", "rev")[0]["still_failing_upstream"] == []
    cli("incidents", "resolve", "1")
    [revenue] = cli_json("show", "rev")
    assert (revenue["upstream_incidents"], revenue["still_failing_upstream"]) == ([], [ORDERS[0]])
    assert f"not passed since\n    {ORDERS[0]}" in cli("show", "rev").stdout
    assert cli_json("show", "orders")[0]["still_failing_upstream"] == []


def test_show(riverhead):
    load_small_catalog(riverhead)
    [orders], [revenue], [column] = (cli_json("show", name) for name in ("ORDERS", "rev", "orders.amount"))
    assert (orders["id"], [c["name"] for c in orders["columns"]]) == (ORDERS[0], ["id", "AMOUNT"])
    assert [(check["name"], check["outcome"]) for check in orders["checks"]] == [
        ("orders", "pass"),
        ("unique_orders_id", "fail"),
    ]
    assert (revenue["incidents"], [entry["incident_id"] for entry in revenue["upstream_incidents"]]) == ([], ["1"])
    assert (column["type"], column["checks"]) == ("dbt_column", [])
    assert "#1 NORMAL Duplicate rows in orders" in cli("show", ORDERS[1]).stdout
    assert "PASS     Nightly" in cli("show", "nightly").stdout
    assert "is ambiguous" in cli("show", "id").stderr
    assert "there is no resource" in cli("show", "order").stderr


def test_show_and_lineage_read_a_name_alike(local):
    project = shop().model("final", alias="published")
    project.source("same", ["id"], unique_id="source.shop.shop.orders", source_name="shop", identifier="landed")
    project.nodes["same"]["name"] = "orders"
    local.ingest(project.build())
    for name, expected in {
        "ORDERS": "model.shop.orders",
        "shop.orders": "source.shop.shop.orders",
        "source:raw.raw_orders": "source.shop.raw.raw_orders",
        "raw_orders": "source.shop.raw.raw_orders",
        "published": "model.shop.final",
    }.items():
        assert cli_json("show", name)[0]["id"] == cli_json("lineage", name)[0]["resource"] == expected
    [column] = cli_json("lineage", "orders.id")  # although only the source lists a column of that name
    assert (column["resource"], column["column"]) == ("model.shop.orders", "id")


def test_an_unknown_type_is_pointed_out(local, warnings):
    assert local.search("type = model") == []
    assert "the types are dbt_exposure" in warnings[0]


def test_search_formats(local):
    project = shop()
    project.nodes["orders"]["description"] = "=1+1"
    local.ingest(project.build({"orders": "error"}))
    assert (
        "model.shop.orders  shop/default  1 incident  49     sales@example.com"
        in cli("search", "id = model.shop.orders").stdout
    )
    [row] = csv.DictReader(io.StringIO(cli("search", "id = model.shop.orders", "--csv").stdout))
    assert (row["description"], row["has_active_incident"]) == ("'=1+1", "true")
    assert len(cli_json("search", "true", "--limit", "2")) == 2
