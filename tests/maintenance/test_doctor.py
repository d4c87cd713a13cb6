import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import make_url

from riverhead import Riverhead
from riverhead.domain.runs import Recording
from riverhead.domain.tables import TypeClass
from riverhead.integrations.elementary.publish.publisher import publish
from riverhead.maintenance.doctor import command as doctoring
from riverhead.maintenance.doctor import store_checks
from riverhead.maintenance.doctor.command import doctor
from riverhead.runs.pending import PendingRun
from riverhead.runtime.connections import dbt_command
from riverhead.runtime.context import Context
from riverhead.server.queries.tokens import add_token
from riverhead.store.database import Store
from riverhead.warehouses import registry
from riverhead.warehouses.base import Warehouse
from riverhead.warehouses.duckdb import DuckDBDialect
from tests.support.engines import on
from tests.support.helpers import cli, cli_json, contents
from tests.support.project import shop
from tests.support.receivers import SECRET
from tests.support.released_stores import restore
from tests.support.serving import serving, token
from tests.support.watched import Watched


def found(status="fault", **options):
    return {(c.area, c.subject): c.detail for c in doctor(Context(), **options).checks if c.status == status}


@pytest.fixture
def no_shapes(monkeypatch):
    """They are most of a doctor's time."""
    monkeypatch.setattr(doctoring, "check_shapes", lambda *_: None)


def test_it_tries_every_shape_and_each_monitor_without_reading_a_row(engine, local, monkeypatch):
    business = [
        {"name": "paid", "aggregate": "sum(amount)", "where": "status = 'paid' -- only"},
        {"name": "own", "query": "select sum(1 / (id - id)) from {table};"},
        {"name": "typo", "aggregate": "sum(amonut)"},
    ]
    project = Watched(engine, local).table("orders", "volume", "freshness", "columns", "schema", *business)
    project.table("gone", "volume", columns=None).table("timed", "volume", time_column="nope")
    project.view("trap", "select created_at, 1 / (id - id) as n from {orders}", "columns").load("orders", [-1, -2], 4)
    project.parse()
    before, query, answered = contents("store.db"), Warehouse.query, []

    def watching(warehouse, sql, label, *most):
        answer = query(warehouse, sql, label, *most)
        answered.extend(answer.rows if label.startswith("trial") else [])
        return answer

    monkeypatch.setattr(Warehouse, "query", watching)
    checks = doctor(Context()).checks
    faults = {check.subject: check.detail for check in checks if check.status == "fault"}
    assert faults.keys() == {"raw.gone", "raw.timed", "raw.orders"}
    assert faults["raw.orders"].startswith("raw.orders.typo cannot run: ") and "amonut" in faults["raw.orders"]
    assert [check.status for check in checks if check.area == "queries"] == ["ok"] * 21
    assert (answered, contents("store.db")) == ([], before)


@on("duckdb")
@pytest.mark.first_use
def test_before_first_use_it_creates_nothing_and_finds_a_shape_that_fails_or_is_wrong(engine, monkeypatch):
    project = Watched(engine, None)
    files = set(Path().rglob("*"))
    ran = cli("doctor")
    assert (ran.returncode, set(Path().rglob("*"))) == (0, files)
    assert "21 kinds of query gave correct results" in ran.stdout and "Run `dbt parse`." in ran.stdout
    assert ran.stdout.endswith("0 faults, 2 warnings.\n")

    seconds = DuckDBDialect.seconds
    broken = {TypeClass.DATE: lambda sql: sql * 1000, TypeClass.INSTANT: lambda sql: sql.as_("no")}
    monkeypatch.setattr(DuckDBDialect, "seconds", lambda f, t, kind: broken.get(kind, lambda s: s)(seconds(f, t, kind)))
    faults = found()
    assert faults["queries", "volume by a date"] == "the query ran, but returned a wrong value for row_count"
    assert "syntax error" in faults["queries", "volume by a timestamp with a zone"]
    assert ("queries", "volume by a timestamp") not in faults

    Path("dbt_project.yml").unlink()
    project.table("orders").settings(
        connection=engine.connection, monitors={"select": "name = 'orders'", "monitors": "volume"}
    )
    assert found("ok")["tables", "all"] == "the monitors of 1 table can read the columns they need"
    monkeypatch.setattr(registry, "find_spec", lambda name: None)
    [lacking] = [check for check in doctor(Context()).checks if check.status == "fault"]
    assert (lacking.area, lacking.mend) == ("extras", "In Riverhead's checkout, run: pip install '.[duckdb]'")


@on("postgres")
def test_a_role_that_lacks_a_permission_is_told_which(engine, postgres_url, no_shapes, monkeypatch):
    import psycopg

    role = f"riverhead_{uuid.uuid4().hex}"
    engine.execute(f"create role {role} login password '{role}'; grant usage on schema raw to {role}")
    engine.connection |= {"user": role, "password": role}
    Watched(engine, None).table("open", "volume").table("closed", "volume").parse()
    engine.execute(f"grant select (created_at) on open to {role}")
    url = make_url(postgres_url).set(username=role, password=role)
    monkeypatch.setenv("RIVERHEAD_STORE", url.render_as_string(hide_password=False))
    with psycopg.connect(postgres_url, autocommit=True) as owner:
        try:
            owner.execute("revoke create on schema public from public")
            faults = found()
            assert faults.keys() == {("store", "writing"), ("tables", "raw.closed")}
            assert "may not create tables in the schema public" in faults["store", "writing"]
            assert faults["tables", "raw.closed"] == "raw.closed.volume cannot run: permission denied for table closed"
            Store(postgres_url).close()
            owner.execute(f"grant all on all tables in schema public to {role}")
            assert "lacks USAGE on" in found()["store", "writing"]
            owner.execute(f"grant usage on all sequences in schema public to {role}")
            engine.execute(f"grant select on closed to {role}")
            assert found() == {}

            Riverhead(postgres_url).ingest("target")
            owner.execute(f"revoke insert, delete on all tables in schema public from {role}")
            Path("riverhead.yml").write_text("retention_days: 7")
            ran = cli("status")
            assert (ran.returncode, ran.stderr) == (0, "")
        finally:
            owner.execute(f"drop owned by {role}")
            engine.execute(f"drop owned by {role}; drop role {role}")


@on("duckdb")
def test_one_fault_hides_no_other(engine, receiver, postgres_url, no_shapes, monkeypatch):
    project = Watched(engine, None).table("orders", {"type": "volume", "bukcet": "day"}).model("revenue")
    project.parse()
    project.settings(
        sample_rows="many",
        stroe="elsewhere.db",
        monitors=[{"select": "nme = 'x'"}, {"select": "name = 'nothing'", "monitors": "volume"}],
        pipeline=[{"speed": True}, {"select": "name = 'revenue'", "freshness": {"cron": "whenever"}}],
        dbt_cloud={"account_id": 7},
        ai={"url": "http://127.0.0.1:1/v1"},
        alerts={
            "channels": {"good": receiver.channel("webhook"), "bad": {"type": "slack", "url": "{{ env_var('HOOK') }}"}},
            "routes": [{"to": "god"}],
            "mute": ["ordres"],
            "digest": "hourly",
        },
    )
    unreachable = make_url(postgres_url).set(database="no_such_database", password="hunter2hunter2")
    monkeypatch.setenv("RIVERHEAD_STORE", unreachable.render_as_string(hide_password=False))
    ran, checks = cli("doctor"), cli_json("doctor")["checks"]
    faults = [check for check in checks if check["status"] == "fault"]
    assert sorted(check["subject"] for check in faults) == [
        *("alerts", "alerts.digest", "bad", "connection", "dbt Cloud", "language model", "pipeline", "pipeline"),
        *("raw.orders.volume", "riverhead monitor.entry_1", "sample_rows", "stroe"),
    ]
    assert [check["subject"] for check in checks if check["status"] == "warning"] == ["monitors", "alerts"]
    assert all(check["mend"] for check in faults) and "HOOK" in ran.stdout and "alerts test" in ran.stdout
    assert (ran.returncode, ran.stderr, receiver.requests) == (1, "", [])
    assert SECRET not in ran.stdout and "hunter2" not in ran.stdout

    Path("riverhead.yml").write_text("alerts: [")
    assert found(target="staging").keys() == {
        *(("settings", subject) for subject in ("alerts", "raw.orders.volume")),
        *((area, "connection") for area in ("store", "warehouse")),
    }


def test_settings_that_cannot_be_read_are_not_taken_for_none(local, monkeypatch):
    monkeypatch.delenv("RIVERHEAD_STORE")
    Path("riverhead.yml").write_text("store: [elsewhere.db\n")
    assert found().keys() == {("settings", "store")}
    assert "unclear which store" in found("skipped")["store", "all"]
    Path("riverhead.yml").write_text("- a list")
    assert found("skipped")["channels", "all"] == "the channels in riverhead.yml could not be read"


def test_it_tells_of_a_backlog_a_waiting_run_and_a_runner_that_forgets(alerting, monkeypatch):
    alerting.settings({"team": {"type": "webhook", "url": "{{ env_var('HOOK') }}"}}, routes={"to": "team"})
    alerting.step({"orders": "error"})
    monkeypatch.setenv("HOOK", alerting.receiver.channel("webhook")["url"])
    monkeypatch.setenv("CI", "true")
    waiting, running = (PendingRun(Path(".riverhead"), name) for name in "ab")
    waiting.keep(Recording("shop", None), None), waiting.release(), running.keep(Recording("shop", None), None)
    before = contents("store.db")
    assert [(key, "1 alert waiting" in detail) for key, detail in found().items()] == [(("channels", "team"), True)]
    warnings = found("warning")
    assert warnings.keys() == {("store", "place"), ("store", "pending runs")}
    assert "holds 1 run that" in warnings["store", "pending runs"]
    assert (contents("store.db"), waiting.file.exists(), alerting.receiver.requests) == (before, True, [])


@pytest.mark.first_use
def test_an_older_store_is_not_migrated_and_a_newer_one_is_a_fault(local):
    restore("0005", "store.db")
    before = Path("store.db").read_bytes()
    assert "has format 0005; the next command will migrate it" in found("warning")["store", "format"]
    assert (found(), Path("store.db").read_bytes()) == ({}, before)
    with closing(sqlite3.connect("store.db")) as db, db:
        db.execute("update alembic_version set version_num = '9999'")
    assert ["has format 9999" in detail for detail in found().values()] == [True]


def test_with_a_server_it_checks_the_token(local, monkeypatch):
    secrets = {
        "all": token("all", "read", "upload", "settings"),
        "ci": token("ci", "upload"),
        "x": token("x", "triage"),
    }
    with serving() as server:
        monkeypatch.delenv("RIVERHEAD_STORE")
        monkeypatch.setenv("RIVERHEAD_URL", server.url)
        Path("riverhead.yml").write_text("sample_rows: 0")
        said = {}
        for name in (*secrets, "wrong"):
            monkeypatch.setenv("RIVERHEAD_TOKEN", secrets.get(name, name))
            said[name] = [check.status for check in doctor(Context()).checks if check.area == "server"]
    assert said == {"all": ["ok"], "ci": ["ok", "warning", "warning"], "x": ["ok", *["fault"] * 3], "wrong": ["fault"]}
    assert "cannot reach the server" in found()["server", "RIVERHEAD_URL"] and not Path(".riverhead").exists()


def test_a_bucket_must_honour_conditions_and_be_small(bucket, monkeypatch):
    assert (found(), bucket.names()) == ({}, [])
    with closing(Store(bucket.url)) as store, store.writing() as db:
        add_token(db, "ci", "digest", ["read"], "someone", Context().clock())
    monkeypatch.setattr(store_checks, "MAX_ADVISED_BUCKET_BYTES", 1_000)
    before = bucket.names(), bucket.content()

    def unconditional(request):
        if request.method == "PUT":
            return 200, b"", [("ETag", bucket.objects.put(request.name, request.body)["e_tag"])]

    assert found("warning").keys() == {("store", "size")}
    denied = (403, b"<Error><Code>AccessDenied</Code></Error>", [])
    bucket.meddle = lambda request: denied if (request.method, request.name) == ("PUT", "store.db.lease") else None
    assert "store.db.lease" in (said := found()["store", "writing"]) and "AccessDenied" in said
    bucket.meddle = unconditional
    assert "does not support conditional writes" in found()["store", "writing"]
    assert (bucket.names(), bucket.content()) == before


def test_a_damaged_page_and_a_mistyped_name_are_told(local):
    Riverhead(env="prod").ingest(shop().build())
    for names, said in (({"environment": "prdo"}, True), ({"project": "shp"}, True), ({"environment": "PROD"}, False)):
        warnings = [check.detail for check in doctor(Context(**names)).checks if check.status == "warning"]
        assert [detail.endswith("the store has: shop/prod") for detail in warnings] == [True] * said
    with closing(sqlite3.connect("store.db")) as db:
        query = "select (rootpage - 1) * page_size from sqlite_master, pragma_page_size where name = 'results'"
        [[start]] = db.execute(query)
    with Path("store.db").open("r+b") as file:
        file.seek(start), file.write(b"\xff" * 100)
    assert "store.db is damaged: " in found()["store", "file"]


@pytest.mark.first_use
def test_a_table_of_others_under_a_name_that_the_store_needs_is_a_fault(store):
    def execute(sql):
        with closing(Store(store, auto_migrate=False)) as opened, opened.writing() as db:
            db.exec_driver_sql(sql)

    for name in ("results", "dbt_models", "theirs"):
        execute(f"create table {name} (a integer)")
    assert found()["store", "names"].endswith("Riverhead needs: dbt_models, results")
    if "://" not in store:
        Path(store).unlink()
        restore("0005", store)
        execute("create table label_keys (a integer)")
        assert found()["store", "names"].endswith("Riverhead needs: label_keys")


def publishing(project, schema=None, **settings):
    project.settings(publish={"after_run": True, "schema": schema}, **settings)
    return {c.subject: (c.status, c.detail) for c in doctor(Context()).checks if c.area == "publish"}


@on("duckdb")
def test_it_tells_what_would_keep_a_run_from_publishing(engine, local, no_shapes, monkeypatch):
    project = Watched(engine, local).table("orders")
    project.parse()
    said = publishing(project)
    assert (said["schema"][0], said["rights"][0], "was not checked" in said["rights"][1]) == ("ok", "skipped", True)
    for table, cause in (
        ("dbt_models", "--adopt"),
        ("riverhead_batches", "riverhead_batches, which Riverhead did not create"),
    ):
        engine.execute(f"create table {table} (a integer)")
        status, detail = publishing(project, "raw")["schema"]
        assert (status, cause in detail) == ("fault", True)
    assert publishing(project, server={"check_seconds": 7})["after_run"][0] == "warning"
    Path("dbt_project.yml").unlink()
    assert publishing(project)["after_run"][0] == "fault"
    with serving() as server:
        monkeypatch.setenv("RIVERHEAD_URL", server.url)
        said = publishing(project, connection=engine.connection)
    assert (list(said), said["after_run"][0]) == (["after_run"], "warning")


@on("postgres")
def test_postgres_is_asked_for_the_right_to_publish(engine, local, no_shapes):
    role = f"riverhead_{uuid.uuid4().hex}"
    owner = Watched(engine, local).table("orders")
    owner.parse(), local.ingest("target")
    publish(Context(), dbt_command(Context()), "published")
    engine.execute(f"create role {role} login password '{role}'; grant usage on schema raw, published to {role}")
    connection = engine.connection | {"user": role, "password": role}
    try:
        for schema, cause in (
            ("other.raw", "only in the database of the connection"),
            ("pg_catalog", "reserves schema names"),
            ("new", "may not create it"),
            ("raw", "lacks CREATE on the schema"),
            ("published", " on riverhead_"),
        ):
            status, detail = publishing(owner, schema, connection=connection)["rights"]
            assert (status, cause in detail) == ("fault", True), detail
        engine.execute(f"grant select, insert on all tables in schema published to {role}")
        assert [status for status, _ in publishing(owner, "published", connection=connection).values()] == ["ok"] * 2
    finally:
        engine.execute(f"drop owned by {role}; drop role {role}")
