"""An upload-only token causes no query that a more trusted party has not declared."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from riverhead import Riverhead
from riverhead.runtime.context import Context
from riverhead.server.queries.tasks import Task
from riverhead.server.tasks import MONITORS
from riverhead.warehouses.duckdb import DuckDB
from riverhead.workflows.worker import run_task
from tests.support.engines import on
from tests.support.helpers import cli, cli_json, column, contents
from tests.support.paths import DBT
from tests.support.project import edit, with_catalog
from tests.support.serving import bearer, do_chores, serving, token
from tests.support.watched import Watched

WAITING = ["Changes to monitors are waiting for approval"]
BY_EMAIL = {"type": "columns", "columns": ["amount"], "metrics": ["max"], "dimensions": ["email"], "max": 0}
pytestmark = on("duckdb")


class Site:
    """A central server, a project with one watched source, and a table that nobody has declared."""

    def __init__(self, engine, folder, receiver, queries):
        self.folder, self.receiver, self.queries, self.engine = folder, receiver, queries, engine
        self.project = Watched(engine, Riverhead()).table("orders", "volume", time_column=None)
        self.project.view("paid", "select * from {orders}").load("orders", [-1], rows=5)
        engine.execute("create table salaries as select * from orders")
        self.plain, self.trusted = token("plain", "upload"), token("trusted", "upload", "settings")
        self.settings()

    def settings(self, **settings):
        own = {"connection": self.engine.connection, "alerts": {"channels": {"t": self.receiver.channel("webhook")}}}
        (self.folder / "riverhead.yml").write_text(yaml.safe_dump(own | settings))

    def upload(self, secret, folder=None):
        """Return the queries that follow it, with those of the next round of all monitors."""
        self.queries.clear()
        self.server.upload(folder or self.project.build(), secret).raise_for_status()
        do_chores(self.folder, [])
        run_task(Context(folder=self.folder, serving=True, warn=[].append), Task(0, 1, MONITORS, ""))
        return "\n".join(self.queries)

    def held(self):
        changes = cli_json("approve", "--dry-run", cwd=self.folder)["changes"]
        return [(each["change"], each["monitor"]) for each in changes]

    def titles(self):
        return [incident.title for incident in Riverhead().incidents()]


@pytest.fixture
def make_site(engine, tmp_path, receiver, monkeypatch):
    queries = []
    for name in ("query", "columns", "tables"):
        monkeypatch.setattr(DuckDB, name, noting(getattr(DuckDB, name), queries))
    folder = tmp_path.with_name(f"{tmp_path.name}-server")
    folder.mkdir()

    def make():
        site = Site(engine, folder, receiver, queries)
        with serving(folder=folder) as site.server:
            yield site

    return make


@pytest.fixture
def site(local, make_site):
    yield from make_site()


@pytest.fixture
def site_on_each_store(store, make_site):
    yield from make_site()


def noting(method, queries):
    def noted(self, *arguments, **options):
        queries.append(f"{method.__name__} {arguments}")
        return method(self, *arguments, **options)

    return noted


def test_a_new_table_is_not_read_until_it_is_approved(site_on_each_store, store):
    site = site_on_each_store
    site.upload(site.trusted)
    site.project.table("salaries", BY_EMAIL, "volume", columns=None, time_column=None)
    for _ in range(2):
        queries = site.upload(site.plain)
        assert "orders" in queries and "salaries" not in queries
    [incident] = Riverhead().incidents()
    assert [incident.title] == WAITING and [finding.outcome for finding in incident.findings] == ["error"]
    [alert] = site.receiver.got["webhook"]
    assert "riverhead approve" in str(alert) and "example.com" not in str(alert)
    assert "ERROR" in cli("monitors", "list").stdout

    listed = cli("approve", "--dry-run", cwd=site.folder).stdout
    assert "added raw.salaries.volume" in listed and '"dimensions": ["email"]' in listed
    assert "salaries" not in site.upload(site.plain)
    assert "Approved 2 changes" in cli("approve", cwd=site.folder, env={"RIVERHEAD_USER": "lead"}).stdout
    assert (site.titles(), site.held()) == ([], [])
    [audited] = [row for row in contents(store)["audit"] if row.subject == "approve"]
    assert audited.actor == "lead" and len(audited.new_value) == 2
    assert "salaries" in site.upload(site.plain)
    assert ("resolved", "riverhead monitor") in site.receiver.events()


def repoint(project):
    orders = project.nodes["orders"]
    orders |= {"identifier": "salaries", "relation_name": orders["relation_name"].replace("orders", "salaries")}


def respell(project):
    project.nodes["orders"]["relation_name"] = "(select * from salaries) as orders"


CHANGES = {
    "another table": (repoint, "changed"),
    "another relation": (respell, "changed"),
    "a filter": (lambda p: p.watch("orders", {"type": "volume", "where": "id in (from salaries)"}), "changed"),
    "Jinja": (lambda p: p.watch("orders", {"type": "volume", "where": "{{ 'salaries' }}"}), "changed"),
    "a test of Elementary": (lambda p: p.elementary("volume_anomalies", "paid", where_expression="salaries"), "added"),
    "a bare call": (
        lambda p: p.elementary("volume_anomalies", "paid", where_expression="var('x', 'salaries')"),
        "added",
    ),
    "no monitor": (lambda p: p.watch("orders"), "removed"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_the_last_trusted_monitors_keep_running(site, name):
    change, kind = CHANGES[name]
    site.upload(site.trusted)
    change(site.project)
    queries = site.upload(site.plain)
    assert "salaries" not in queries and "COUNT(*)" in queries
    assert (site.titles(), [each for each, _ in site.held()]) == (WAITING, [kind])


@pytest.mark.long("yaml", "entry")
@pytest.mark.parametrize("declared", ["yaml", "sources", "entry"])
def test_a_removed_source_is_monitored_until_approval_and_its_dropped_table_is_no_error(site, declared):
    site.project.table("salaries", *["volume"] * (declared == "yaml"), columns=None, time_column=None)
    entries = [{"select": "name = 'salaries'", "monitors": ["volume"]}] * (declared == "entry")
    site.settings(monitoring={"sources": declared == "sources", "min_interval_minutes": 0}, monitors=entries)
    site.upload(site.trusted)
    del site.project.nodes["salaries"]
    assert "salaries" in site.upload(site.plain)
    assert (site.titles(), {change for change, _ in site.held()}) == (WAITING, {"removed"})
    site.engine.execute("drop table salaries")
    site.upload(site.plain)
    assert site.titles() == WAITING
    assert cli("approve", cwd=site.folder).returncode == 0
    assert "salaries" not in site.upload(site.plain)
    assert (site.titles(), site.held()) == ([], [])


def renamed(project):
    place = {key: project.nodes["paid"][key] for key in ("database", "schema", "relation_name")}
    monitors = project.nodes.pop("paid")["meta"]
    project.model("settled", "select 'x' as state", alias="paid", meta=monitors, **place)


CUTS = {
    "parents": lambda p: p.nodes["paid"].update(depends_on={"nodes": []}),
    "sql": lambda p: p.nodes["paid"].update(compiled_code=p.nodes["paid"]["compiled_code"].replace("status", "id")),
    "source": lambda p: (p.nodes.pop("orders"), p.nodes["paid"].update(depends_on={"nodes": []})),
    "rename": renamed,
}


@pytest.mark.long("parents", "source", "rename")
@pytest.mark.parametrize("cut", CUTS)
def test_a_column_stays_masked_until_the_cut_of_its_lineage_is_approved(site, cut):
    def labels():
        site.upload(site.plain)
        return column(Riverhead(), "select segment from series where segment is not null")

    site.settings(monitoring={"min_interval_minutes": 0})
    site.project.watch("orders").nodes["orders"]["columns"] = {"status": {"name": "status", "tags": ["pii"]}}
    site.engine.execute("drop view paid")
    by_state = {"type": "dimension", "dimensions": "state"}
    site.project.view("paid", "select status as state from {orders}", by_state, time_column=None)
    site.upload(site.trusted)
    CUTS[cut](site.project)
    assert (hidden := labels()) and "open" not in hidden
    assert site.titles() == WAITING
    assert [(change, name.endswith(".state")) for change, name in site.held() if "masking" in name] == [
        ("removed", True)
    ]
    assert cli("approve", cwd=site.folder).returncode == 0
    assert "open" in labels() and site.held() == []


def test_an_edit_below_a_mark_that_unmasks_nothing_is_not_held_back(site):
    site.project.nodes["orders"]["columns"] = {"status": {"name": "status", "tags": ["pii"]}}
    site.project.model("states", "select id, status as state, status as old from {orders}")
    site.upload(site.trusted)
    site.project.model("states", "select id, amount, upper(status) as state from {orders}")
    site.upload(site.plain)
    assert (site.titles(), site.held()) == ([], [])


def test_automatic_monitors_do_not_reach_a_new_source(site):
    site.settings(monitoring={"sources": True})
    site.upload(site.trusted)
    site.project.table("salaries", columns=None)
    assert "salaries" not in site.upload(site.plain)
    assert site.titles() == WAITING and len(site.held()) == 5


@pytest.mark.parametrize("entry_comes", ["before", "after"])
def test_a_tag_does_not_bring_a_known_table_under_the_settings(site, entry_comes):
    entries = [{"select": "'finance' in tags", "monitors": ["volume"]}]
    site.settings(monitors=entries if entry_comes == "before" else [])
    site.project.table("salaries", columns=None).nodes["paid"]["tags"] = ["finance"]
    site.upload(site.trusted)
    site.project.nodes["salaries"]["tags"] = ["finance"]
    assert "salaries" not in site.upload(site.plain)
    site.settings(monitors=entries)
    queries = site.upload(site.plain)
    assert "paid" in queries and "salaries" not in queries
    assert site.held() == [("added", "raw.salaries.volume")]


def test_a_catalog_does_not_pass_for_discovery(site):
    site.settings(monitors=[{"select": "type = 'table' and name = 'salaries'", "monitors": ["volume"]}])
    site.upload(site.trusted)
    folder, engine = with_catalog(site.project.build(), site.project, paid=["id"]), site.engine
    entry = {"metadata": {"database": engine.database, "schema": engine.schema, "name": "salaries"}, "columns": {}}
    named = {f"table.{engine.database}.{engine.schema}.salaries": entry}
    edit(folder / "catalog.json", lambda catalog: catalog["nodes"].update(named))
    site.upload(site.plain, folder)
    assert [each["name"] for each in cli_json("monitors", "list")] == ["raw.orders.volume"]


def test_a_new_scope_is_not_discovered(site):
    site.settings(monitors=[{"select": "type = 'table'", "monitors": ["volume"]}])
    assert site.upload(site.plain, site.project.build(manifest=False)) == ""


def test_an_upload_that_changes_no_query_holds_nothing_back(site):
    site.settings(monitoring={"sources": True}, monitors=[{"select": "name = 'paid'", "monitors": ["volume"]}])
    site.upload(site.trusted)
    site.project.view("paid", "select id from {orders}").view("unwatched", "select 1 as id")
    site.project.watch("orders", {"type": "volume"}, time_column=None).nodes["orders"]["description"] = "All orders."
    queries = site.upload(site.plain)
    assert "paid" in queries and "orders" in queries
    assert (site.titles(), site.held(), site.receiver.requests) == ([], [], [])


def test_a_trusted_upload_approves_and_an_earlier_version_cannot_be_brought_back(site):
    site.project.table("salaries", "volume", columns=None, time_column=None)
    folder = site.project.build()
    assert site.upload(site.plain, folder) == ""
    site.upload(site.trusted, folder)
    assert site.titles() == [] and "salaries" in site.upload(site.plain)
    site.project.watch("salaries")
    site.upload(site.trusted)
    site.project.watch("salaries", "volume", time_column=None)
    assert "salaries" not in site.upload(site.plain)


def test_through_a_server_only_a_token_that_may_change_settings_approves(site):
    site.upload(site.plain)
    runner = {"RIVERHEAD_URL": site.server.url, "RIVERHEAD_STORE": ""}
    refused = cli("approve", env=runner | {"RIVERHEAD_TOKEN": token("reader", "upload", "read", "triage")})
    assert (refused.returncode, "'settings' permission" in refused.stderr, site.titles()) == (2, True, WAITING)
    [change] = cli_json("approve", env=runner | {"RIVERHEAD_TOKEN": site.trusted})["changes"]
    assert (change["monitor"], change["new"]["options"], site.titles()) == ("raw.orders.volume", {"type": "volume"}, [])


def test_the_pages_and_the_chat_message_show_what_is_held_back(site, receiver):
    site.settings(alerts={"channels": {"chat": receiver.channel("slack")}})
    site.upload(site.plain)
    [message] = receiver.got["slack"]
    assert "riverhead approve --project shop" in str(message) and "riverhead monitor --" not in str(message)
    site.server.headers.update(bearer(token("reader", "read")))
    pages = dict(site.server.pages())
    assert WAITING[0] in pages["/"] and any("riverhead approve" in page for page in pages.values())


def test_untrusted_definitions_from_before_baselines_are_held_back_too(site):
    site.upload(site.plain)
    with closing(sqlite3.connect("store.db")) as db, db:
        db.execute("delete from settings where key = 'monitors.baseline'")
    assert site.upload(site.plain) == "" and site.held() == [("added", "raw.orders.volume")]
    cli("approve")
    assert "orders" in site.upload(site.plain)


def test_a_server_that_cannot_connect_alerts(site):
    site.settings(connection={"type": "no_such_warehouse"})
    with pytest.raises(Exception, match="could not read their tables"):
        site.upload(site.trusted)
    assert site.titles() == ["The monitors cannot connect to the warehouse"]
    assert site.receiver.events() == [("opened", "riverhead monitor")]
    site.settings()
    assert cli("monitor", cwd=site.folder.parent / site.folder.name.removesuffix("-server")).returncode == 0
    assert site.titles() == []


@pytest.mark.dbt
def test_the_manifest_of_a_real_project_is_held_back(site):
    meta = {"riverhead": {"monitors": [BY_EMAIL]}}
    source = {"name": "hr", "schema": site.engine.schema, "tables": [{"name": "salaries", "config": {"meta": meta}}]}
    Path("models").mkdir()
    Path("models/sources.yml").write_text(json.dumps({"sources": [source]}))
    runner = {"RIVERHEAD_URL": site.server.url, "RIVERHEAD_TOKEN": site.plain, "RIVERHEAD_STORE": ""}
    assert cli("run", "--", DBT, "build", env=runner).returncode == 0
    do_chores(site.folder, [])
    assert (site.queries, site.titles()) == ([], WAITING)
