"""Samples of failing tests."""

import json
import re
import time
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from riverhead.domain.errors import UnreachableError
from riverhead.domain.settings import Settings
from riverhead.investigation import samples
from riverhead.investigation.samples import sample_failures
from riverhead.privacy.core.values import WITHHELD
from riverhead.store.database import Store
from riverhead.store.scopes import list_scopes
from riverhead.warehouses.duckdb import DuckDB
from tests.support.engines import every_route
from tests.support.helpers import cli, cli_json, contents
from tests.support.project import Project

MARKER = "a marker"
on_duckdb = pytest.mark.parametrize("engine", ["duckdb"], indirect=True)


class Scene:
    """A table of people, with tests on it that fail."""

    def __init__(self, engine, riverhead, warnings):
        self.engine, self.riverhead, self.warnings, self.queries = engine, riverhead, warnings, []
        self.project = Project(adapter=engine.name)
        self.table("people", f"select id, '{MARKER}' as note from (values (1), (2), (3), (4), (5), (6)) as t(id)")

    def table(self, name, sql):
        self.engine.execute(f"create table {name} as {sql}")
        place = {"database": self.engine.database, "schema": self.engine.schema}
        self.project.source(name, relation_name=self.engine.relation(name), **place)

    def tag_note(self):
        self.project.nodes["people"]["columns"] = {"note": {"name": "note", "tags": ["PII"]}}

    def test(self, name="young", sql="select * from {people}", **fields):
        self.project.singular(name, sql).nodes[name].update(fields)
        if self.engine.translate is not str:
            self.project.nodes[name]["compiled_code"] = self.engine.translate(re.sub(r"\{(\w+)\}", r"\1", sql))

    @contextmanager
    def connect(self):
        with self.engine.open() as warehouse:
            query = warehouse.query
            warehouse.query = lambda sql, *rest, **named: self.queries.append(sql) or query(sql, *rest, **named)
            yield warehouse

    def run(self, statuses=None, variables=None, environ=None, env=None, times=1, **settings):
        """Record a run and sample it. Returns the rows by the test's name."""
        statuses = dict.fromkeys(self.project.green(), "fail") | (statuses or {})
        [recorded] = self.riverhead.ingest(self.project.run(statuses, env=env)).recorded
        with closing(Store("store.db")) as store:
            with store.reading() as db:
                [scope] = list_scopes(db)
            command = SimpleNamespace(scoped_vars=variables or {}, environ=environ or {})
            job = SimpleNamespace(store=store, scope=scope, settings=Settings(**settings), command=command)
            job.connect, job.context = self.connect, SimpleNamespace(warn=self.warnings.append)
            for _ in range(times):
                sample_failures(job, recorded.invocations[0].invocation_id)
        details = (self.riverhead.incident(incident.id) for incident in self.riverhead.incidents())
        return {sample.check.split(".")[2]: sample.rows for detail in details for sample in detail.samples}


@pytest.fixture
def scene(engine, local, warnings):
    return Scene(engine, local, warnings)


@every_route
def test_a_failing_or_warning_test_gets_its_first_rows_and_no_other_is_run(scene):
    for name in ("fails", "warns", "passes", "breaks"):
        scene.test(name, "with rows_ as (select * from {people}) select * from rows_ where id = 2 -- a comment")
    rows = [{"id": 2, "note": MARKER}]
    assert scene.run({"warns": "warn", "passes": "pass", "breaks": "error"}) == {"fails": rows, "warns": rows}
    assert (len(scene.queries), scene.warnings) == (2, [])


def test_personal_data_is_nowhere_in_the_store_the_output_or_the_warnings(scene):
    scene.tag_note()
    scene.test("whole_rows", "select * from {people} where id = 1")
    scene.test("renamed", "select upper(note) as value_field, count(*) as n from {people} group by 1")
    scene.test("only_personal", "select note from {people}")
    scene.test("quoted_in_an_error", "select cast(note as integer) as n from {people}")
    assert scene.run() == {
        "whole_rows": [{"id": 1, "note": WITHHELD}],
        "renamed": [{"value_field": WITHHELD, "n": 6}],
    }
    assert ["quoted_in_an_error" in warning for warning in scene.warnings] == [True]
    assert MARKER not in f"{contents('store.db')} {scene.warnings}".lower()


@on_duckdb
def test_ten_million_failing_rows_give_a_bounded_fetch_and_the_true_count(scene):
    scene.test(sql="select * from {people}, range(10000000)")
    assert len(scene.run({"young": {"status": "fail", "failures": 10_000_000}})["young"]) == 5
    assert scene.queries[0].endswith("LIMIT 5")
    [shown] = cli_json("incidents", "show", "1")
    assert (shown["samples"][0]["failures"], len(shown["samples"][0]["rows"])) == (10_000_000, 5)
    assert f'note="{MARKER}"' in cli("incidents", "show", "1").stdout.partition("Failing rows")[2]


def test_a_table_that_is_gone_costs_only_its_own_sample(scene):
    scene.table("lost", "select 1 as id")
    scene.test("of_lost", "select * from {lost}")
    scene.test()
    scene.engine.execute("drop table lost")
    assert list(scene.run()) == ["young"]
    assert [warning.partition(":")[0] for warning in scene.warnings] == ["could not sample the failing rows of of_lost"]


NOT_NULL = "select customer_id from {orders} where customer_id is null"
ACCEPTED_VALUES = """
    with all_values as (select status as value_field, count(*) as n_records from {orders} group by status)
    select * from all_values where value_field not in ('paid')"""
RELATIONSHIPS = """with child as (select customer_id as from_field from {orders} where customer_id is not null),
    parent as (select id as to_field from {people})
    select from_field from child left join parent on child.from_field = parent.to_field where parent.to_field is null"""
ORDERS = """select * from (values (1, 1, 'paid', 'a'), (2, null, 'lost', 'b'), (3, 9, 'lost', 'c'), (4, 2, 'odd', 'd'))
    as t(order_id, customer_id, status, note)"""


@every_route
def test_a_test_that_returns_only_what_it_tests_gets_the_key_and_sql_for_all_rows(scene):
    scene.table("orders", ORDERS)
    scene.project.test("unique", "orders", "order_id")
    scene.test("nulls", NOT_NULL)
    scene.test("filtered", NOT_NULL.format(orders="(select * from {orders} where order_id > 1) dbt_subquery"))
    scene.test("accepted", ACCEPTED_VALUES)
    scene.test("orphans", RELATIONSHIPS)
    scene.test("constant", "select 1 from {orders} where not (status <> 'odd')")
    scene.test("doubles", "select status, count(*) as n from {orders} group by status having count(*) > 1")
    scene.test("own_key", "select order_id from {orders} where order_id = 1")
    found = scene.run({"unique_orders_order_id": "pass"}, sample_rows=2)
    assert sorted(tuple(row.values()) for row in found.pop("accepted")) == [(2, "lost", 2), (4, "odd", 1)]
    assert found == {
        "nulls": [{"order_id": 2, "customer_id": None}],
        "filtered": [{"order_id": 2, "customer_id": None}],
        "orphans": [{"order_id": 3, "from_field": 9}],
        "constant": [{"order_id": 4}],
        "doubles": [{"status": "lost", "n": 2}],
        "own_key": [{"order_id": 1}],
    }
    assert (len(scene.queries), scene.warnings) == (7, [])
    details = [scene.riverhead.incident(incident.id) for incident in scene.riverhead.incidents()]
    [sql] = [query.sql for detail in details for query in detail.queries if query.check.endswith("accepted")]
    with scene.connect() as warehouse:
        assert sorted(row[0] for row in warehouse.query(sql, "all").rows) == [2, 3, 4]


@on_duckdb
@pytest.mark.parametrize(
    ("unique", "personal", "shown"),
    [
        (None, None, ["order_id"]),
        ("note", None, ["note"]),
        ("note", "note", ["order_id"]),
        ("dropped", None, []),
        (None, "order_id", ["status", "note"]),
    ],
)
def test_the_key_is_declared_or_else_guessed_and_is_never_personal(scene, unique, personal, shown):
    scene.table("orders", ORDERS)
    scene.project.nodes["orders"]["columns"] = {personal: {"name": personal, "tags": ["PII"]}} if personal else {}
    if unique:
        scene.project.test("unique", "orders", unique, name="key")
    scene.test("nulls", NOT_NULL)
    [row] = scene.run({"key": "pass"} if unique else {})["nulls"]
    assert (list(row), scene.warnings) == ([*shown, "customer_id"], [])


@on_duckdb
def test_a_key_that_is_marked_later_leaves_the_stored_sample(scene):
    scene.table("orders", ORDERS)
    scene.test("nulls", NOT_NULL)
    assert scene.run() == {"nulls": [{"order_id": 2, "customer_id": None}]}
    scene.project.nodes["orders"]["columns"] = {"order_id": {"name": "order_id", "tags": ["PII"]}}
    scene.riverhead.ingest(scene.project.run({}))
    assert scene.riverhead.incident(1).samples[0].rows == [{"order_id": WITHHELD, "customer_id": None}]


@on_duckdb
def test_an_incident_without_a_sample_still_has_the_tests_own_sql(scene):
    scene.test(sql="select note from {people} where note is null")
    assert scene.run(sample_rows=0) == {}
    assert (
        '"people" where note is null' in cli("incidents", "show", "1").stdout.partition("SQL for all failing rows")[2]
    )


ONLY_SHOWN = {"enable_samples_on_show_sample_rows_tags": True}


@on_duckdb
@pytest.mark.parametrize(
    ("test", "run", "count"),
    [
        ({"meta": {"test_sample_row_count": 3}}, {"sample_rows": 0}, 0),
        ({}, {"sample_rows": 2, "times": 2}, 2),
        ({"meta": {"disable_test_samples": True}}, {}, 0),
        ({"meta": {"test_sample_row_count": 3}}, {"variables": {"test_sample_row_count": 1}}, 3),
        ({"meta": {"test_sample_row_count": "many"}}, {"variables": {"test_sample_row_count": 1}}, 1),
        ({}, {"variables": {"test_sample_row_count": 0}}, 0),
        ({"meta": {"test_sample_row_count": -1}}, {}, 6),
        ({}, {"variables": ONLY_SHOWN}, 0),
        ({"tags": ["show_sample_rows"]}, {"variables": ONLY_SHOWN}, 5),
        ({"tags": ["Personal"]}, {}, 0),
        ({"tags": ["gdpr"]}, {"variables": {"pii_tags": ["GDPR"]}}, 0),
        ({"test_metadata": {"name": "volume_anomalies", "namespace": "elementary"}}, {}, 0),
        ({"compiled_code": "select '*****' as masked"}, {}, 0),
        ({"compiled_code": "/****** a banner ******/ select 1 as id"}, {}, 1),
        ({}, {"env": {"DBT_CLOUD_PR_ID": "7"}}, 0),
    ],
    ids=str,
)
def test_settings_vars_and_meta_decide_how_many_rows_and_none_means_no_query(scene, test, run, count):
    scene.test(**test)
    assert len(scene.run(**run).get("young", [])) == count
    assert (len(scene.queries), scene.warnings) == (min(count, 1), [])


@on_duckdb
def test_elementarys_switch_drops_a_sample_with_personal_data_whole(scene):
    scene.tag_note()
    scene.test()
    scene.test("ids", "select id from {people}")
    assert list(scene.run(variables={"disable_samples_on_pii_tags": True})) == ["ids"]


@on_duckdb
def test_values_are_masked_then_cut_and_fit_json(scene):
    scene.table(
        "odd",
        """select repeat('x', 190) || 'hunter2hunter2' || repeat('y', 999) as long, ['from-a-var'] as list,
        'abc' as password, 'nan'::double as nan, 1.50::decimal(9, 2) as price, 'ab'::blob as bytes,
        timestamp '2026-01-02 03:04:05' as seen, 'a' || chr(0) as nul, null as nothing""",
    )
    scene.test(sql="select * from {odd}")
    [row] = scene.run(variables={"api_key": "from-a-var"}, environ={"DBT_ENV_SECRET_A": "hunter2hunter2"})["young"]
    assert json.loads(json.dumps(row)) == {
        "long": "x" * 190 + "*****yy...",
        "list": '["*****"]',
        "password": "*****",
        "nan": "nan",
        "price": 1.5,
        "bytes": "(2 bytes)",
        "seen": "2026-01-02T03:04:05",
        "nul": "a\ufffd",
        "nothing": None,
    }


@on_duckdb
def test_failures_come_first_and_slow_tests_are_left_out(scene, monkeypatch):
    monkeypatch.setattr(samples, "MAX_TESTS", 1)
    for name in ("warns", "slow", "fails"):
        scene.test(name)
    assert list(scene.run({"warns": "warn", "slow": {"status": "fail", "execution_time": 60}})) == ["fails"]
    assert scene.warnings == ["did not sample 2 failing tests: sampling is limited to 1 test and 10 seconds per run"]


@on_duckdb
def test_a_query_that_runs_on_is_stopped(scene, monkeypatch):
    monkeypatch.setattr(samples, "MAX_SECONDS", 0.3)
    scene.test(sql="select sum(hash(range)) as n from {people}, range(1000000000000)")
    assert scene.run({"young": {"status": "fail", "execution_time": 0}}) == {}
    assert ["limited to" in warning for warning in scene.warnings] == [True]


@on_duckdb
def test_a_slow_login_takes_no_time_from_the_queries_and_hides_no_error(scene, monkeypatch):
    connect, late = DuckDB._connect, []
    monkeypatch.setattr(DuckDB, "_connect", lambda self: late.append(60) or connect(self))
    monkeypatch.setattr(samples, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + sum(late)))
    scene.test("broken", "select no_such from {people}")
    scene.test()
    assert list(scene.run()) == ["young"]
    assert ["no_such" in warning for warning in scene.warnings] == [True]


@on_duckdb
def test_a_warehouse_out_of_reach_is_one_warning(scene):
    scene.test("one")
    scene.test("two")
    Path(scene.engine.connection["path"]).unlink()
    assert scene.run() == {}
    assert ["cannot connect to duckdb" in warning for warning in scene.warnings] == [True]


@on_duckdb
def test_a_green_run_never_connects(scene):
    def refuse():
        raise UnreachableError("connected")

    scene.test()
    scene.connect = refuse
    assert (scene.run({"young": "pass"}), scene.warnings) == ({}, [])
