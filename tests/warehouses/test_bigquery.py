"""What is particular to BigQuery, through Google's client on a local server."""

import base64
import json
import socket
from pathlib import Path

import httpx
import pytest

from riverhead.domain.errors import NoSuchTableError, OverLimitError, UnreachableError, WarehouseError
from riverhead.domain.metrics import Measure, ScanKey
from riverhead.domain.tables import TableFacts, Usage
from riverhead.monitors.scans.runner import run_scan
from tests.support.built import Built
from tests.support.engines import connect, on
from tests.support.scans import ROWS, fill, scan_of, values
from tests.support.stand_ins import history_of, private_key
from tests.support.watched import Watched, day, failing

pytestmark = on("zetasql")


def set_options(engine, table, **options):
    url = f"{engine.connection['api_endpoint']}/bigquery/v2/projects/p/datasets/{engine.schema}/tables/{table}"
    httpx.patch(url, json=options, headers={"Authorization": "Bearer dummy"}, trust_env=False).raise_for_status()


def jobs_of(engine, label):
    sent = (job for job in history_of("zetasql") if engine.schema in job["query"]["query"])
    return [job for job in sent if job["query"]["query"].startswith(f"/* riverhead: {label}")]


def test_a_query_that_would_cost_too_much_is_only_priced(engine):
    fill(engine, {"n": "INT"}, [(n,) for n in range(10)])
    sql, usage = f"SELECT SUM(n) FROM {engine.relation('t')}", Usage()
    with engine.open() as warehouse, warehouse.metered(usage, 200):
        assert [warehouse.query(sql, "fits").rows for _ in range(2)] == [[(45,)]] * 2
        with pytest.raises(OverLimitError, match=r"would bill 80 bytes, and may bill 40 bytes.*max_gigabytes"):
            warehouse.query(sql, "too much")
    assert usage.bytes == 160
    caps = [(job.get("dryRun"), job["query"].get("maximumBytesBilled")) for job in jobs_of(engine, "fits")]
    assert caps == [(True, None), (None, "200"), (True, None), (None, "120")]
    assert [job.get("dryRun") for job in jobs_of(engine, "too much")] == [True]


def test_the_profiles_own_cap_holds_and_a_job_has_a_deadline(engine):
    fill(engine, {"n": "INT"}, [(1,), (2,)])
    sql = f"SELECT * FROM {engine.relation('t')}"
    with connect(engine.connection | {"maximum_bytes_billed": "20"}, timeout_seconds=59.5) as warehouse:
        warehouse.query(sql, "capped")
    job = jobs_of(engine, "capped")[-1]
    assert (job["query"]["maximumBytesBilled"], job["jobTimeoutMs"]) == ("20", "59500")


def test_all_pages_of_a_result_are_read(engine):
    with engine.open() as warehouse:
        assert len(warehouse.query("SELECT n FROM UNNEST(GENERATE_ARRAY(1, 1200)) AS n", "test").rows) == 1_200


def test_metadata_costs_no_query_and_a_row_count_is_used_only_when_it_is_exact(engine):
    engine.run(f"CREATE TABLE {engine.relation('t')} AS SELECT [STRUCT(1 AS a)] AS list, 1.5 AS n")
    for statement in ("create table streamed as select 1 as n", "create view v as select n from t"):
        engine.execute(statement)
    set_options(engine, "streamed", streamingBuffer={"estimatedRows": "5"})
    with engine.open() as warehouse, warehouse.metered(usage := Usage()):
        assert [c.data_type for c in warehouse.columns(engine.table("t"))] == ["ARRAY<STRUCT<`a` INT64>>", "FLOAT64"]
        assert warehouse.facts(engine.table("t")).rows == 1
        assert warehouse.facts(engine.table("streamed")) == warehouse.facts(engine.table("v")) == TableFacts()
        assert len(warehouse.tables([engine.schema])) == 3
    assert usage.queries == 0


def test_a_column_that_is_named_like_its_table_and_the_time_of_ingestion_can_be_read(engine):
    fill(engine, {"T": "VARCHAR", "_PARTITIONTIME": "TIMESTAMPTZ"}, [("abc", "2026-12-02")])
    set_options(engine, "t", timePartitioning={"type": "DAY"}, requirePartitionFilter=True)
    longest = Measure("max_length", "T")
    with engine.open() as warehouse:
        assert warehouse.hints(engine.table("t")).partition_column == "_PARTITIONTIME"
        readings = run_scan(scan_of(engine, warehouse, [ROWS, longest], ScanKey("_PARTITIONTIME")), warehouse)
    assert (values(readings), values(readings, longest)) == ([0, 1, 0], [3])


@pytest.mark.parametrize(
    "partitions", [{"timePartitioning": {"type": "DAY", "field": "day"}}, {"rangePartitioning": {"field": "n"}}]
)
def test_any_scan_of_a_table_that_requires_a_partition_filter_has_one_and_loses_no_row(engine, partitions):
    fill(engine, {"day": "DATE", "n": "INT", "ts": "TIMESTAMP"}, [("1900-01-01", -5, "2026-12-01"), (None,) * 3])
    set_options(engine, "t", requirePartitionFilter=True, **partitions)
    with engine.open() as warehouse:
        with pytest.raises(WarehouseError, match="without a filter"):
            warehouse.query(f"SELECT COUNT(*) FROM {engine.relation('t')}", "test")
        for key, counts in ((ScanKey(), [2]), (ScanKey("COALESCE(ts, ts)"), [1, 0, 0])):
            assert values(run_scan(scan_of(engine, warehouse, [ROWS], key), warehouse)) == counts


def test_default_monitors_of_a_streamed_table_read_only_recent_partitions(engine, local):
    shop = Watched(engine, local).table("orders").load("orders", range(-21, 0), rows=20)
    shop.settings(monitoring={"sources": True})
    partitions = {"timePartitioning": {"type": "DAY", "field": "created_at"}, "requirePartitionFilter": True}
    set_options(engine, "orders", streamingBuffer={"estimatedRows": "5"}, **partitions)
    results = shop.monitor()
    assert "by created_at, which partitions the table" in results["orders.volume"].chosen
    assert not {result.outcome for result in results.values()} & {"error", "fail"}
    scans = [job["query"]["query"] for job in jobs_of(engine, "") if not job["query"]["query"].count("riverhead: test")]
    assert scans and all("`created_at` >= CAST('202" in sql for sql in scans)


@pytest.mark.long
def test_an_investigation_reads_a_table_that_requires_a_partition_filter(engine, local):
    shop = Built(engine, local, daily=30).check("not_null", "sales", "amount")
    shop.define("stg_orders", "select *, cents as amount from {orders}").define("sales", "select * from {stg_orders}")
    shop.remove("daily").night(-1).tonight(cents=("country = 'FR'", "null")).night(0)
    set_options(engine, "orders", timePartitioning={"type": "DAY", "field": "created_at"}, requirePartitionFilter=True)
    found = local.investigate(shop.incident().id).investigation
    assert (found.state, found.origin) == ("confirmed", "source.shop.raw.orders")


@pytest.mark.parametrize("pattern", ["events_*", pytest.param("events_2026*", marks=pytest.mark.long)])
def test_a_wildcard_is_read_by_the_dates_in_its_names_and_can_be_stale(engine, local, pattern):
    def load(number):
        rows = f"SELECT n AS id FROM UNNEST(GENERATE_ARRAY({100 * number}, {100 * number + 30})) AS n"
        engine.run(f"CREATE TABLE {engine.relation(f'events_{day(number):%Y%m%d}')} AS {rows}")

    for number in range(-16, 0):
        load(number)
    engine.execute("create table events_intraday_20260302 as select 1 as id")
    shop = Watched(engine, local).table("events", columns=None)
    shop.nodes["events"] |= {"identifier": pattern, "relation_name": engine.relation(pattern)}
    shop.settings(monitoring={"sources": True})
    results = shop.monitor()
    assert "_TABLE_SUFFIX" in results["events.volume"].chosen
    assert not {result.outcome for result in results.values()} & {"error", "fail"}
    load(0)
    assert failing(shop, 1) == {}
    assert "No rows dated" in failing(shop, 3)["events.freshness"]
    with engine.open() as warehouse, pytest.raises(NoSuchTableError):
        warehouse.columns(engine.table("nothing_*"))


def test_each_way_of_signing_in_that_needs_no_cloud(engine, monkeypatch):
    token_uri = engine.connection["token_uri"]
    key = {"type": "service_account", "client_email": "a@example.com", "token_uri": token_uri}
    key["private_key"] = private_key().decode()
    Path("key.json").write_text(json.dumps(key))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "key.json")
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "p")
    for way in (
        {"method": "oauth"},
        {"method": "service-account", "keyfile": "key.json"},
        {"method": "service-account-json", "keyfile_json": key | {"private_key": repr(key["private_key"])[1:-1]}},
        {"method": "service-account-json", "keyfile_json": base64.b64encode(json.dumps(key).encode()).decode()},
        {"refresh_token": "r", "client_id": "i", "client_secret": "s"},
    ):
        with connect(engine.connection | {"token": None} | way) as warehouse:
            assert warehouse.query("SELECT 1", "test").rows == [(1,)]
    refusals = {
        "Access Denied": {"token": "wrong"},
        "unknown BigQuery": {"method": "x"},
        "no `project`": {"project": ""},
    }
    for words, way in refusals.items():
        with connect(engine.connection | way) as warehouse, pytest.raises(UnreachableError, match=words):
            warehouse.columns(engine.table("t"))


def test_a_service_that_is_down_is_given_up_at_the_deadline(engine):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        connection = engine.connection | {"api_endpoint": f"http://127.0.0.1:{port.getsockname()[1]}"}
        with connect(connection, timeout_seconds=0.2) as warehouse, pytest.raises(UnreachableError, match="refused"):
            warehouse.query("SELECT 1", "test")
