"""`riverhead publish`, into real warehouses."""

from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest

from riverhead.domain.elementary_relations import PUBLISHED
from riverhead.domain.engines import ENGINES
from riverhead.domain.errors import RiverheadError, WarehouseError
from riverhead.domain.tables import Table
from riverhead.integrations.elementary import batches
from riverhead.integrations.elementary.publish import layout, publisher
from riverhead.runtime.connections import dbt_command
from riverhead.runtime.context import Context
from riverhead.store import views
from riverhead.warehouses import redshift
from riverhead.warehouses.base import Warehouse
from riverhead.warehouses.inserts import inserts
from tests.support.elementary_schema import ElementarySchema
from tests.support.engines import every_route, on
from tests.support.helpers import cli, cli_json
from tests.support.runs import when
from tests.support.serving import do_chores, serving
from tests.support.watched import Watched

AWKWARD = "it's \\ 100% -- not /* SQL */; {{ 'ü' }}\n\U0001f600 :name"


def published(**options):
    context = Context()
    return publisher.publish(context, dbt_command(context), **options)


def plain(value):
    if isinstance(value, datetime):
        return f"{value.replace(tzinfo=None).isoformat()}Z"
    return float(f"{value:.12g}") if isinstance(value, Decimal | float) else value


def assert_same_as_the_store(shop, names=PUBLISHED):
    for name in names:
        theirs = [tuple(map(plain, row)) for row in shop.engine.execute(f"select * from {name}")]
        ours = [tuple(map(plain, row.values())) for row in shop.riverhead.sql(f"select * from {name}")]
        assert sorted(theirs, key=repr) == sorted(ours, key=repr), name


def watching(engine, riverhead):
    shop = Watched(engine, riverhead).model("orders").model("revenue", "select 1 from {orders}")
    shop.model("countries", kind="seed").test("unique", "orders", "id").settings(publish={"schema": engine.schema})
    for node in shop.nodes.values():
        node |= {"database": engine.database}
    return shop


@pytest.fixture
def shop(engine, local):
    return watching(engine, local)


def record(shop, statuses=None, **options):
    assert shop.riverhead.ingest(shop.build(statuses, env={"JOB_NAME": "nightly"}, **options)).errors == []


def statements_of(monkeypatch, before=lambda sql: None):
    seen, write = [], Warehouse.write

    def watched(self, statements, label):
        for sql in statements:
            before(sql)
        seen.extend(statements)
        write(self, statements, label)

    monkeypatch.setattr(Warehouse, "write", watched)
    return seen


def test_every_view_of_the_store_is_published():
    assert sorted(PUBLISHED) == sorted(views.definitions())


@every_route
@pytest.mark.long("trino", "fakesnow")
def test_the_warehouse_follows_the_store(shop, monkeypatch):
    if shop.engine.adapter:
        monkeypatch.setitem(
            ENGINES, "postgres", ENGINES["postgres"]._replace(warehouse_class="relatives.PostgresRelative")
        )
    shop.table("events", "volume", "schema").load("events", range(-20, -1), rows=20)
    record(shop, {"unique_orders_id": "fail", "revenue": {"status": "error", "message": AWKWARD}})
    shop.monitor()
    assert published().rows["dbt_run_results"] == 4
    seen = statements_of(monkeypatch)
    assert (published().rows, seen) == ({}, [])

    shop.nodes["orders"]["description"] = AWKWARD
    shop.remove("unique_orders_id").load("events", [-1, 0], rows=20)
    record(shop, hour=23)
    shop.monitor(1)
    again = published().rows
    assert (again["dbt_run_results"], again["dbt_models"]) == (3, 1)
    assert_same_as_the_store(shop)
    if shop.engine.name not in ("trino", "spark"):  # their tables here cannot delete
        assert shop.engine.execute("select count(*) from riverhead_dbt_models") == [(2,)]


@on("postgres")
def test_readers_see_all_of_a_batch_or_none(engine, riverhead, monkeypatch):
    shop = watching(engine, riverhead)
    record(shop)
    published()
    record(shop.model("margin"))
    record(shop)
    monkeypatch.setattr(batches, "MAX_BATCH_ROWS", 1)
    sights, dying = set(), True

    def look(sql):
        counts = (f"(select count(*) from {name})" for name in ("dbt_invocations", "dbt_run_results", "dbt_models"))
        sights.update(engine.execute(f"select {', '.join(counts)}"))
        if dying and layout.BATCHES in sql:
            raise WarehouseError("the connection was lost")

    statements_of(monkeypatch, look)
    with pytest.raises(RiverheadError, match="lost"):
        published()
    dying = False
    published()
    assert sights == {(1, 4, 2), (3, 14, 3)}
    assert_same_as_the_store(shop)
    assert engine.execute("select count(*) from riverhead_dbt_run_results") == [(14,)]


@pytest.mark.long("trino")
def test_statements_are_split_by_bytes_and_long_texts_are_marked(shop, monkeypatch):
    shop.model("huge", "select '" + "ü'" * 1_000_000)
    for number in range(30):
        shop.model(f"wide_{number}", f"select {number} -- " + "€" * 15_000)
    for node in shop.nodes.values():
        node |= {"database": shop.engine.database}
    record(shop, select=["x" * 20_000])
    shop.engine.execute(f"drop schema {shop.engine.schema}")  # so that it has to be created
    seen = statements_of(monkeypatch)
    published()
    assert 200_000 < max(len(sql.encode()) for sql in seen) < 900_000
    codes = dict(shop.engine.execute("select name, compiled_code from model_run_results"))
    assert codes["wide_7"] == shop.nodes["wide_7"]["compiled_code"]
    assert codes["huge"].endswith("characters cut)") and 60_000 < len(codes["huge"].encode()) <= 65_535


@pytest.mark.long("trino")
def test_adopting_needs_the_flag_and_a_finished_import(shop):
    old = ElementarySchema(shop.engine).models("orders").nights([when(-9)], {"orders": "success"})
    shop.engine.execute(f"create view model_run_results as select * from {old.name}.dbt_run_results")
    record(shop)
    with pytest.raises(RiverheadError, match=r"did not create: dbt_models, .* `riverhead publish --adopt`"):
        published()
    with pytest.raises(RiverheadError, match="has not been fully imported"):
        published(adopt=True)
    assert cli("import", "elementary").returncode == 0
    old.nights([when(-8)], {"orders": "error"})
    with pytest.raises(RiverheadError, match="has changed since the last import"):
        published(adopt=True)
    with shop.engine.open() as warehouse:
        assert len(warehouse.tables([old.name])) == 4

    assert cli("import", "elementary").returncode == 0
    assert "dbt_run_results_before_riverhead" in cli_json("publish", "--adopt")["kept"]
    assert shop.engine.execute("select count(*) from dbt_run_results_before_riverhead") == [(2,)]
    statuses = shop.engine.execute("select status from model_run_results where name = 'orders' order by generated_at")
    assert statuses == [("success",), ("error",), ("success",)]
    assert published(adopt=True).kept == []
    assert cli_json("import", "elementary", env={"RIVERHEAD_STORE": "other.db"})["invocations"] == 2


@on("postgres")
def test_a_role_that_may_not_create_a_schema(shop):
    role = f"{shop.engine.database}_role"
    shop.engine.execute(f"create role {role}")
    shop.settings(connection=shop.engine.connection | {"role": role})
    record(shop)
    with pytest.raises(
        RiverheadError, match=r"cannot create tables in .*raw_elementary: permission denied for database"
    ):
        published()
    shop.engine.execute(f"create schema raw_elementary authorization {role}")
    assert published().rows["dbt_models"] == 2
    shop.engine.execute(f"drop owned by {role}; drop role {role}")


@on("duckdb")
def test_it_waits_for_elementarys_package_to_go(shop):
    ElementarySchema(shop.engine).nights([when(-9)], {"orders": "success"})
    cli("import", "elementary")
    Path("dbt_packages/elementary").mkdir(parents=True)
    Path("dbt_packages/elementary/dbt_project.yml").write_text("name: elementary")
    with pytest.raises(RiverheadError, match="still installed"):
        published(adopt=True)


@on("duckdb")
def test_each_environment_has_a_schema_of_its_own(shop):
    shop.settings()
    record(shop)
    assert cli("ingest", "--env", "dev", shop.model("trial").build(target="dev")).returncode == 0
    assert cli_json("publish", "--env", "default")["schema"] == "warehouse.raw_elementary"
    refused = cli("publish", "--env", "dev")
    assert (refused.returncode, "already holds data for shop/default" in refused.stderr) == (2, True)
    assert cli("publish", "--env", "dev", "--schema", 'a "b').returncode == 0
    assert shop.engine.execute('select count(*) from "a ""b".dbt_models') == [(3,)]
    assert shop.engine.execute("select count(*) from raw_elementary.dbt_models") == [(2,)]


@on("duckdb")
def test_monitors_and_a_server_publish_when_asked_and_only_warn(shop, warnings):
    shop.settings(publish={"schema": "raw", "after_run": True}, connection=shop.engine.connection)
    shop.table("events", "volume").load("events", [-1], rows=5).monitor()
    assert shop.engine.execute("select test_name from elementary_test_results") == [("raw.events.volume",)]

    with serving() as server:
        server.upload(shop.build()).raise_for_status()
    do_chores(Path.cwd(), warnings)
    assert (shop.engine.execute("select count(*) from model_run_results"), warnings) == ([(2,)], [])

    shop.engine.execute("drop view dbt_seeds; create table dbt_seeds (mine integer)")
    shop.monitor(1)
    assert warnings[-1].startswith("publishing failed, and the next run will retry it: warehouse.raw has relations")


@on("duckdb")
def test_a_table_in_the_way_is_left_alone(shop):
    record(shop)
    shop.engine.execute("create table riverhead_pieces as select 1 as mine")
    with pytest.raises(RiverheadError, match="riverhead_pieces, which Riverhead did not create"):
        published(adopt=True)


def test_redshifts_adapter_does_not_split_a_statement():
    import sqlparse

    rows = [["a\\", "1) x; b"], ["\\\\'); c", "\\"]]
    [insert] = inserts(redshift.Redshift.dialect, Table("db", "elementary", "t"), ["a", "b"], rows)
    assert (sqlparse.split(insert), insert.count("CHR(92)")) == ([insert], 4)


@on("duckdb")
def test_a_laptop_with_the_same_settings_leaves_production_alone(shop, warnings):
    record(shop)
    published()
    shop.settings(publish={"schema": "raw", "after_run": True})
    for node in shop.nodes.values():
        node |= {"schema": "dbt_laptop"}
    laptop = {"RIVERHEAD_STORE": "laptop.db"}
    cli("ingest", shop.build(), env=laptop)
    assert "not in warehouse.dbt_laptop. If they moved" in cli("monitor", env=laptop).stderr
    assert shop.engine.execute("select distinct schema_name from dbt_models") == [("raw",)]
    assert cli("publish", "--env", "default", env=laptop).returncode == 0


@on("duckdb")
def test_what_is_pruned_from_the_store_stays_published(shop):
    for hour in range(0, 240, 24):
        record(shop, hour=hour)
    published()
    assert cli_json("prune", "--days", "1")["scopes"][0]["rows"]["results"]
    shop.settings(publish={"schema": "raw"}, elementary={"disable_warn_alerts": True})
    record(shop)
    published()
    assert shop.engine.execute("select count(*) from dbt_run_results") == [(44,)]
