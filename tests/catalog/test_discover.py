"""`riverhead discover`, and the scope that it and `monitor` work in."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from riverhead.domain.errors import RiverheadError
from riverhead.domain.tables import Table
from riverhead.runs.project_scope import current_scope
from riverhead.runtime.connections import dbt_command
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Store
from riverhead.store.discovered import discovered_tables
from riverhead.store.settings import merged_values
from riverhead.workflows.discover import discover
from tests.support.engines import every_route_but
from tests.support.helpers import cli, cli_json, contents, found
from tests.support.project import Project, at, edit, shop, with_catalog

on_duckdb = pytest.mark.parametrize("engine", ["duckdb"], indirect=True)


def run(engine, *schemas, hour=100):
    Path("riverhead.yml").write_text(json.dumps({"connection": engine.connection}))
    context = Context(clock=lambda: at(hour))
    return discover(context, dbt_command(context), schemas)


def parse(project, **options):
    Path("dbt_project.yml").write_text("name: shop")
    shutil.rmtree("target", ignore_errors=True)
    return project.run({}, **options).rename("target")


def over_orders(engine):
    """A project whose source is the warehouse's `orders`."""
    engine.execute("create table orders (id integer, total integer)")
    project = Project().source("orders", database="warehouse", relation_name="warehouse.raw.orders", tags=["core"])
    project.nodes["orders"]["columns"] = {"id": {"name": "id", "description": "The key"}}
    return project.model("copy", "select * from {orders}")


@every_route_but("dbt-postgres", "bqemulator")  # the emulator goes on listing a dropped table
def test_tables_enter_change_and_leave_with_no_dbt_project(engine, local):
    prefix = ".".join(filter(None, (engine.database, engine.schema))).lower()
    engine.execute("create table orders (id integer, note varchar)")
    engine.execute("create table old (id integer)")
    first = run(engine, engine.schema)
    assert (first.project, first.tables, first.columns) == ("warehouse", 2, 3)
    assert found(local, "type = table and has child(name = note)") == [f"table.{prefix}.orders"]

    before = contents("store.db")
    again = run(engine, engine.schema.upper(), hour=101)
    assert (again.added, again.changed, again.removed) == ([], [], [])
    assert contents("store.db") == before

    for statement in ("drop table old", "drop table orders", "create table orders (id integer, total integer)"):
        engine.execute(statement)
    last = run(engine, prefix, hour=102)
    assert (last.changed, last.removed) == ([f"table.{prefix}.orders"], [f"table.{prefix}.old"])
    assert [resource.name for resource in local.search("id is not null")] == ["id", "total", "orders"]
    assert (
        local.search("name = old and deprecated = true")[0].deprecated_reason
        == "the table is no longer in the warehouse"
    )


@on_duckdb
def test_only_the_schemas_that_were_scanned_lose_tables(engine, riverhead):
    engine.execute("create schema other; create table other.a (id int); create table b (id int)")
    run(engine)
    engine.execute("drop schema other cascade; drop table b")
    assert run(engine, "raw").removed == ["table.warehouse.raw.b"]
    assert found(riverhead, "type = table") == ["table.warehouse.other.a"]
    engine.execute("create table b (id int)")
    run(engine)
    assert found(riverhead, "type = table") == ["table.warehouse.raw.b"]


@on_duckdb
def test_a_dbt_twin_stays_one_table_and_outlives_its_node(engine, riverhead):
    project = over_orders(engine)
    engine.execute("create table outside (id int)")
    parse(project)
    run(engine)
    [table] = riverhead.search("type = table and name = orders")
    assert (table.id, table.tags) == ("table.warehouse.raw.orders", ("core",))
    columns = riverhead.search("type = dbt_column")
    assert [(c.name, c.data_type, c.description) for c in columns] == [
        ("id", "INTEGER", "The key"),
        ("total", "INTEGER", None),
    ]
    assert "total" in cli("lineage", "copy.nothing").stderr

    riverhead.ingest(project.remove("copy", "orders").model("other").build(hour=200))
    assert found(riverhead, "type = table and schema = raw") == [table.id, "table.warehouse.raw.outside"]
    assert len(found(riverhead, "type = column")) == 3


@on_duckdb
def test_the_newer_of_a_catalog_file_and_a_discovery_gives_the_columns(engine, local):
    project = over_orders(engine)
    parse(project)
    run(engine)
    folder = with_catalog(project.build(hour=150), project, orders=["id", "dropped"])
    edit(folder / "catalog.json", lambda file: file["nodes"][project.id("orders")]["columns"]["ID"].update(comment="c"))
    local.ingest(folder)
    assert [column.name for column in local.search("type = column")] == ["DROPPED", "ID"]
    run(engine, hour=160)
    assert [(c.name, c.description) for c in local.search("type = column")] == [("id", "c"), ("total", None)]


@pytest.mark.parametrize("engine", ["postgres"], indirect=True)
def test_a_store_in_the_warehouse_is_left_out_and_names_keep_their_spelling(engine, monkeypatch):
    address = "postgresql://{user}:{password}@{host}:{port}/{dbname}".format(**engine.connection)
    monkeypatch.setenv("RIVERHEAD_STORE", address)
    for name in ("public.mine", "incidents", '"Mixed Case"', '"Incidents"'):
        engine.execute(f"create table {name} (id int)")
    assert ["skipped the table" in warning for warning in run(engine).warnings] == [True]
    with closing(Store(address)) as store, store.reading() as db:
        assert set(discovered_tables(db, 1).values()) == {
            Table(engine.database, "public", "mine"),
            engine.table("incidents"),
            engine.table("Mixed Case"),
        }


@on_duckdb
def test_the_command_uses_the_profile_and_says_what_is_wrong(engine, local):
    parse(over_orders(engine))
    Path("dbt_project.yml").write_text("{name: shop, profile: shop}")
    Path("keys").mkdir()
    Path("keys/profiles.yml").write_text(json.dumps({"shop": {"outputs": {"prod": engine.connection}}}))
    options = ("discover", "--profiles-dir", "keys", "--target", "prod", "--schema")
    assert cli_json(*options, "raw")["added"] == ["table.warehouse.raw.orders"]
    done = cli(*options, "raw", "--schema", "rwa")
    assert done.stdout == "shop/prod: found 1 table with 2 columns.\n"
    assert done.stderr == "riverhead: found no tables in schema rwa\n"
    refused = cli(*options, "a.b.c")
    assert (refused.returncode, "NAME or DATABASE.NAME" in refused.stderr) == (2, True)


def scope_here(**names):
    context = Context(**names)
    workspace = Workspace(context)
    with workspace.open_store() as store:
        return current_scope(store, workspace, dbt_command(context), saves_settings=True)


def test_an_unchanged_manifest_is_not_read_again_and_settings_are_still_saved(local, monkeypatch):
    parse(shop())
    scope = scope_here()
    monkeypatch.delattr("riverhead.artifacts.recording.read_manifest")
    Path("riverhead.yml").write_text("sample_rows: 9")
    assert scope_here() == scope
    with closing(Store("store.db")) as store, store.reading() as db:
        assert merged_values(db, scope.id)["sample_rows"] == 9


def test_a_manifest_chooses_its_scope(local):
    local.ingest(shop().build(), shop(schema="dev").build())
    parse(shop(schema="dev").model("new"), hour=50)
    assert (scope_here().environment, scope_here().manifest_at) == ("db.dev", at(50))


def test_without_a_manifest_the_stored_scope_must_be_plain(local):
    with pytest.raises(RiverheadError, match="--project-dir, or set `connection`"):
        scope_here()
    Path("dbt_project.yml").write_text("name: shop")
    with pytest.raises(RiverheadError, match="run `dbt parse`"):
        scope_here()
    local.ingest(shop().build())
    assert scope_here().environment == "default"
    local.ingest(shop(schema="dev").build())
    with pytest.raises(RiverheadError, match="pass --env with one of"):
        scope_here()
    assert scope_here(environment="db.dev").environment == "db.dev"
