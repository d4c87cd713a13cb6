"""`riverhead import elementary`, from real warehouses."""

import json
import re
from pathlib import Path

import pytest

from riverhead.domain.errors import RiverheadError, WarehouseError
from riverhead.integrations.elementary import batches
from riverhead.integrations.elementary.history import importer, source
from riverhead.runtime.connections import dbt_command
from riverhead.runtime.context import Context
from tests.support.elementary_schema import HISTORY, UPLOAD_TIMES, ElementarySchema, comparable, reference_rows
from tests.support.engines import on
from tests.support.helpers import cli, cli_json, column, contents, count, failing
from tests.support.paths import SHARED, needs_shared
from tests.support.runs import Pipeline, when
from tests.support.watched import Watched, day

DAILY = {"time_bucket": {"count": 1, "period": "day"}, "timestamp_column": "created_at"}


def imported(warn=print):
    context = Context(warn=warn)
    return importer.import_elementary(context, dbt_command(context), None)


@pytest.fixture
def shop(engine, local):
    return Watched(engine, local)


@pytest.fixture
def old(shop):
    return ElementarySchema(shop.engine)


def assert_is_the_reference(riverhead):
    relations = json.loads((SHARED / "facts" / "elementary-relations.json").read_text())
    ignored = UPLOAD_TIMES - {"run_completed_at"} | {"metadata_hash", "freshness_description"}
    ignored |= {"is_the_first_invocation_of_the_day"}  # the reference leaves out Elementary's own models
    for name in (file.stem for file in (HISTORY / "expected").iterdir()):
        types = {c: kind for c, kind in relations[name]["columns"].items() if c not in ignored}
        if name == "dbt_source_freshness_results":  # a failed query has its timings only in dbt_run_results
            types = {c: kind for c, kind in types.items() if not c.startswith(("compile_", "execute_"))}
        ours, theirs = (
            sorted(({c: comparable(c, row[c], kind) for c, kind in types.items()} for row in rows), key=repr)
            for rows in (riverhead.sql(f"select * from {name}"), reference_rows(name))
        )
        for row in theirs:  # Elementary keeps secrets as they are
            row |= {c: re.sub(r'(?<="api_token": ")[^"]+', "*****", row[c]) for c in row if c.endswith("vars")}
        assert ours == theirs, name


@needs_shared
@on("duckdb")
def test_the_reference_history_comes_out_as_it_went_in(shop, old, local):
    old.reference()
    report = cli_json("import", "elementary")
    assert (report["invocations"], report["results"]) == (4, len(reference_rows("dbt_run_results")))
    assert_is_the_reference(local)
    assert (local.incidents(include_resolved=True), local.status().healthy) == ([], True)


@needs_shared
@on("postgres")
def test_columns_of_text_and_a_second_import(engine, riverhead, store):
    Watched(engine, riverhead)
    ElementarySchema(engine, "raw_elementary").reference(as_text=True)
    assert imported().schema == f"{engine.database}.raw_elementary"
    assert_is_the_reference(riverhead)
    before = contents(store)
    assert "nothing new" in cli("import", "elementary").stdout
    assert contents(store) | {"nodes": None} == before | {"nodes": None}  # which now note their imported SQL


@needs_shared
@on("duckdb")
@pytest.mark.parametrize("import_first", [True, False])
@pytest.mark.long("postgres")
def test_a_run_that_both_recorded_is_stored_once(engine, riverhead, import_first):
    Watched(engine, riverhead)
    ElementarySchema(engine).reference()
    for step in sorted(["import", "ingest"], reverse=not import_first):
        imported() if step == "import" else riverhead.ingest(*(HISTORY / "runs").iterdir())
    [scope] = riverhead.status().scopes
    for name in ("dbt_invocations", "dbt_run_results", "elementary_test_results", "test_result_rows"):
        assert count(riverhead, name) == len(reference_rows(name))
    assert {"broken", "not_null_orders_customer_id"} <= {failure.name for failure in scope.failures}


@on("duckdb")
def test_an_import_that_stopped_goes_on(old, local, monkeypatch):
    old.models("orders").nights(map(when, range(6)), {"orders": "success"})
    monkeypatch.setattr(batches, "MAX_BATCH_ROWS", 4)
    read, asked = source.HistorySource.samples, []

    def samples(self, ids):
        asked.append(ids)
        if len(asked) == 2:
            raise WarehouseError("the connection was lost")
        return read(self, ids)

    monkeypatch.setattr(source.HistorySource, "samples", samples)
    with pytest.raises(RiverheadError, match="lost"):
        imported()
    assert count(local, "model_run_results") == 2
    assert imported().invocations == 4
    assert (len(asked), asked[2]) == (4, asked[1])

    old.nights([when(6)], {"orders": "success"})
    old.add(
        "dbt_run_results",
        {
            "invocation_id": "run-2026030202",
            "unique_id": "model.shop.late",
            "status": "error",
            "generated_at": "2026-03-02 02:01:00",
        },
    )
    assert (imported().results, count(local, "dbt_invocations")) == (2, 7)


@on("duckdb")
def test_the_past_pages_nobody_and_is_a_baseline(old, local, receiver):
    old.models("bronze", "silver", "gold")
    old.nights(map(when, range(30)), {"bronze": "success", "silver": "success", "gold": "error"})
    old.nights((when(number, 5) for number in range(20)), {"bronze": "success"}, job_name="retired")
    project = Pipeline(local).chain()
    for node in project.nodes.values():
        node |= {"database": old.engine.database, "schema": old.engine.schema}
    project.settings(alerts={"tests": True, "channels": {"hook": receiver.channel("webhook")}})
    imported()
    assert local.send_alerts(now=True).alerts == []
    assert "1 failing when Elementary last ran" in cli("status").stdout

    project.at(when(30), {"silver": {"seconds": 900}})
    assert project.history() == [("silver", ["silver.execution_time"], None)]
    [incident] = local.incidents()
    assert local.incident(incident.id).changes == []
    Path("dbt_project.yml").unlink()
    assert project.check(when(30, 12)) == [incident.title]


@on("duckdb")
def test_metrics_carry_on_in_our_monitors(shop, old, local):
    shop.table("orders", "volume").table("totals", "volume", time_column=None)
    shop.load("orders", range(-3, 0)).load("totals", [-1])
    shop.parse()
    local.ingest("target")

    def point(table, number, value, **fields):
        named = {"full_table_name": f"WAREHOUSE.RAW.{table}", "metric_name": "row_count", "metric_value": value}
        return named | {"id": f"{table}{number}", "bucket_end": day(number), "updated_at": day(number)} | fields

    whole = [point("TOTALS", number, 5_000 + 50 * number + number % 3) for number in range(-30, 0)]
    bucket = {"bucket_start": day(-101, 0), "bucket_end": day(-100, 0), "metric_properties": DAILY}
    twice = [point("ORDERS", -99, 7, **bucket), point("ORDERS", -100, 5, **bucket)]
    old.add("data_monitoring_metrics", *whole, *twice, point("DROPPED", -200, 1))
    assert imported().points == 32
    assert imported().points == 0

    assert shop.outcomes()["totals.volume"] == "fail"  # without the history it would be learning
    runs = {row["full_table_name"]: row for row in local.sql("select * from monitors_runs")}
    assert (count(local, "monitors_runs"), len(runs)) == (3, 3)
    assert runs["WAREHOUSE.RAW.ORDERS"]["last_bucket_end"].startswith("2026-03-02")
    assert column(local, "select metric_value from data_monitoring_metrics where id like 'ORDERS%'") == [7]


def test_snapshots_are_kept_where_the_columns_changed(old, local, monkeypatch):
    monkeypatch.setattr(batches, "MAX_BATCH_ROWS", 1)
    layouts = [["ID"], ["ID"], ["ID", "NOTE"], ["ID", "NOTE"], ["ID"]]
    table = {"full_table_name": "DB.RAW.ORDERS", "data_type": "INT, INT4"}
    rows = (table | {"column_name": c, "detected_at": day(n)} for n, own in enumerate(layouts) for c in own)
    old.add("schema_columns_snapshot", *rows)
    assert imported().layouts == 3
    assert column(local, "select count(*) from schema_columns_snapshot group by detected_at order by detected_at") == [
        1,
        2,
        1,
    ]


@on("duckdb")
def test_anomaly_results_samples_and_secrets(engine, riverhead, store):
    Watched(engine, riverhead)
    old = ElementarySchema(engine).models("users", "ages")
    old.nights([when(0)], {"users": "success"}, invocation_vars={"api_token": "hunter2hunter2"})
    old.add("dbt_columns", {"parent_unique_id": "model.shop.users", "name": "email", "tags": ["pii"]})
    common = {"invocation_id": "run-2026030202", "model_unique_id": "model.shop.users", "detected_at": when(0)}
    anomaly = (
        common
        | {"model_unique_id": "model.shop.ages"}
        | {"test_unique_id": "test.shop.odd.1", "test_type": "anomaly_detection", "column_name": "age"}
    )
    query = 'select id, email from "warehouse"."raw"."users" where key = \'hunter2hunter2\''
    old.add(
        "elementary_test_results",
        anomaly | {"id": "a", "test_sub_type": "min", "status": "fail", "failures": 1, "data_issue_id": "m"},
        anomaly | {"id": "b", "test_sub_type": "max", "status": "pass", "failures": 0},
        common | {"id": "c", "test_unique_id": "test.shop.gone", "status": "warn", "test_results_query": query},
        {"id": "d", "test_unique_id": "test.shop.gone", "status": "pass", "detected_at": when(0)},
    )
    sampled = [("a", {"is_anomalous": True}), ("a", {"is_anomalous": False}), ("b", {"is_anomalous": False})]
    sampled.append(("c", {"id": 4, "email": "someone@example.com"}))
    old.add("test_result_rows", *({"elementary_test_results_id": key, "result_row": row} for key, row in sampled))
    warnings = []
    imported(warnings.append)

    assert warnings == ["skipped 1 row of elementary_test_results with no invocation id or no timestamp"]
    told = "select id, test_sub_type, status, data_issue_id from elementary_test_results where test_type <> 'dbt_test'"
    assert sorted(tuple(row.values()) for row in riverhead.sql(told)) == [
        ("a", "min", "fail", "m"),
        ("b", "max", "pass", None),
    ]
    assert column(riverhead, "select alert_id from alerts_anomaly_detection") == ["a"]
    assert column(riverhead, "select status from alerts_dbt_tests") == ["warn"]
    kept = sorted(column(riverhead, "select result_row from test_result_rows"))
    assert list(map(json.loads, kept)) == [{"id": 4, "email": "(personal data)"}, {"is_anomalous": True}]
    assert "hunter2" not in repr(contents(store))
    assert failing(riverhead) == {}


@on("duckdb")
def test_results_with_no_invocation_and_an_older_layout(old, local):
    row = {
        "invocation_id": "x",
        "unique_id": "model.shop.a",
        "status": "success",
        "generated_at": "2024-01-02 03:04:05",
    }
    old.add("dbt_run_results", row, columns=row)
    old.add("dbt_source_freshness_results", {"status": "pass"}, columns=["unique_id", "status", "generated_at"])
    assert imported().results == 1
    assert column(local, "select run_completed_at from dbt_invocations") == ["2024-01-02 03:04:05"]


@on("duckdb")
def test_a_schema_that_is_not_elementarys(shop):
    done = cli("import", "elementary", "--schema", "raw")
    assert done.returncode == 2
    assert "found no Elementary history tables in warehouse.raw; choose the schema with --schema" in done.stderr


@on("duckdb")
def test_what_was_broken_before_is_not_blamed_on_what_changed_since(shop, old, local):
    old.models("orders").nights([when(-3)], {"orders": "success"}, dbt_version="1.10.0")
    old.nights([when(-2), when(-1)], {"orders": "error"}, dbt_version="1.10.0")
    imported()
    shop.model("orders", database=shop.engine.database)
    local.ingest(shop.build({"orders": "error"}))
    [incident] = local.incidents()
    assert (incident.title, incident.findings[0].since.date()) == ("orders fails to build", when(-2).date())
    cli("incidents", "resolve", incident.id)
    local.ingest(shop.build({"orders": "error"}))
    assert local.incidents()[0].findings[0].since.date() == when(0).date()


@on("duckdb")
def test_metrics_give_away_no_personal_value(old, local):
    old.models("users").add("dbt_columns", {"parent_unique_id": "model.shop.users", "name": "town", "tags": ["pii"]})
    point = {"full_table_name": "WAREHOUSE.RAW.USERS", "bucket_end": when(0), "metric_value": 1}
    old.add(
        "data_monitoring_metrics",
        point | {"metric_name": "dimension", "dimension": "upper(town)", "dimension_value": "ATLANTIS"},
        *(point | {"metric_name": name, "column_name": "town"} for name in ("max", "null_count")),
    )
    said = {"test_params": {"dimensions": ["town"]}, "test_results_description": "town: ATLANTIS", "other": "ATLANTIS"}
    test = {"id": "a", "invocation_id": "x", "test_unique_id": "test.shop.a", "model_unique_id": "model.shop.users"}
    old.add("elementary_test_results", test | said | {"test_type": "anomaly_detection", "detected_at": when(0)})
    assert imported().results == 1
    assert sorted(column(local, "select metric_name from data_monitoring_metrics")) == ["dimension", "null_count"]
    assert "ATLANTIS" not in repr(contents("store.db"))


@on("duckdb")
def test_elementarys_own_models_do_not_make_it_another_environment(engine, local):
    local.ingest(Watched(engine, local).model("orders", database=engine.database).build())
    own = {"package_name": "elementary", "database_name": engine.database, "schema_name": "raw_elementary"}
    old = ElementarySchema(engine).models("orders").nights([when(-9)], {"orders": "success"})
    old.add("dbt_models", *(own | {"unique_id": f"model.elementary.{name}"} for name in "abc"))
    assert imported().invocations == 1
    assert len(local.status().scopes) == 1
