"""What is sent to the hosted warehouses. A recorder stands in for dbt's adapter, so no engine judges this SQL."""

import time
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import sqlglot

from riverhead.domain.errors import NoSuchTableError, OverLimitError, WarehouseError
from riverhead.domain.metrics import SEGMENT_ROWS, Measure, ScanKey
from riverhead.domain.tables import Table, TableFacts, TableHints, Usage
from riverhead.monitors.scans.runner import statements
from riverhead.monitors.scans.source import Scan
from riverhead.warehouses import adapter as module
from tests.support.engines import connect
from tests.support.scans import FRESHNESS, ROWS, all_measures, at

TABLE = Table("db", "raw", "t")
# As each adapter reports them: a time without a zone, one with, a floating-point number and text.
TYPES = {
    "snowflake": ("TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "FLOAT", "character varying(16777216)"),
    "bigquery": ("DATETIME", "TIMESTAMP", "FLOAT64", "STRING"),
    "databricks": ("timestamp_ntz", "timestamp", "float", "string"),
    "redshift": ("timestamp without time zone", "timestamp with time zone", "real", "character varying(256)"),
}
FRAGMENTS = {
    "snowflake": (
        """"plain" >= CAST('2026-12-01 00:00:00' AS TIMESTAMP_NTZ)""",
        """"zoned" >= CAST('2026-12-01 00:00:00+00:00' AS TIMESTAMP_TZ)""",
        'DATE_PART(epoch_microsecond, "zoned")',
        'DATE_PART(epoch_microsecond, CAST("day" AS TIMESTAMP_NTZ))',
        'CAST("n" AS VARCHAR)',
    ),
    "bigquery": (
        "FROM `db`.`raw`.`t` WHERE `plain` >= CAST('2026-12-01 00:00:00' AS DATETIME)",
        "`zoned` >= CAST('2026-12-01 00:00:00+00:00' AS TIMESTAMP)",
        "`day` >= CAST('2026-12-01' AS DATE)",
        "CAST(UNIX_MICROS(`zoned`) AS FLOAT64)",
        "UNIX_MICROS(TIMESTAMP(`plain`, 'UTC'))",
        "CAST(`n` AS STRING)",
    ),
    "databricks": (
        "`plain` >= CAST('2026-12-01 00:00:00' AS TIMESTAMP_NTZ)",
        "`zoned` >= CAST('2026-12-01 00:00:00+00:00' AS TIMESTAMP)",
        "UNIX_MICROS(CAST(`day` AS TIMESTAMP))",
        "CAST(`n` AS STRING)",
    ),
    "redshift": (
        """"zoned" >= CAST('2026-12-01 00:00:00+00:00' AS TIMESTAMP WITH TIME ZONE)""",
        """DATEDIFF(microsecond, CAST('1970-01-01' AS TIMESTAMP), CAST("zoned" AS TIMESTAMP))""",
        """ABS("n") < CAST('1e+140' AS DOUBLE PRECISION)""",
        'CAST("n" AS VARCHAR(MAX))',
        "CASE WHEN (n > 1) THEN 'true' WHEN NOT (n > 1) THEN 'false' END",
    ),
}


@pytest.fixture
def adapter(monkeypatch):
    adapter = MagicMock()
    adapter.connections.add_query.return_value = None, adapter.cursor
    adapter.connections.raw_execute.return_value = SimpleNamespace(total_bytes_billed=300), adapter.cursor
    adapter.get_column_schema_from_query.return_value = [SimpleNamespace(data_type="BOOLEAN")]
    adapter.start.return_value = adapter
    monkeypatch.setattr(module, "require_adapter", lambda kind: None)
    monkeypatch.setattr(module, "start_adapter", adapter.start)
    return adapter


def sent(adapter):
    return [call.args[0] for call in adapter.connections.add_query.call_args_list]


def one_line(queries):
    return " ".join(" ".join(queries).split())


@pytest.mark.parametrize("kind", TYPES)
def test_scans_are_written_in_the_dialect(adapter, kind):
    names, types = ("plain", "zoned", "n", "s", "day", "b"), (*TYPES[kind], "DATE", "BOOLEAN")
    with connect({"type": kind}) as warehouse:
        columns = tuple(map(warehouse.dialect.column, names, types))
        assert [c.type_class for c in columns] == ["timestamp", "instant", "number", "text", "date", "boolean"]
        asked = [(ScanKey(name), (FRESHNESS, *all_measures(columns))) for name in ("plain", "zoned", "day", "s")]
        asked.append((ScanKey(dimensions=("n", "b", "n > 1")), (ROWS,)))
        asked.append((ScanKey("day"), (Measure(SEGMENT_ROWS, "s"), Measure(SEGMENT_ROWS, "b"))))
        scans = [Scan(TABLE, columns, *each, at("2026-12-01"), at("2026-12-03")) for each in asked]
        queries = [sql for scan in scans for sql in statements(scan, warehouse)]
    assert [fragment for fragment in FRAGMENTS[kind] if fragment not in one_line(queries)] == []
    for sql in queries:
        # Each is missing from one of these engines, or depends on a session's settings.
        assert not any(word in sql for word in ("FILTER", "NULLS ", "DATE_TRUNC", "INTERVAL"))
        assert isinstance(sqlglot.parse_one(sql, read=kind), sqlglot.exp.Select)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (
            "snowflake",
            [
                "ALTER SESSION SET TIMEZONE = 'UTC', DATE_INPUT_FORMAT = 'AUTO', TIMESTAMP_INPUT_FORMAT = 'AUTO', "
                "STATEMENT_TIMEOUT_IN_SECONDS = 60",
                "SELECT 1\n/* riverhead: a label */",
            ],
        ),
        ("databricks", ["SET TIME ZONE 'UTC'", "SET STATEMENT_TIMEOUT = 60", "/* riverhead: a label */ SELECT 1"]),
        (
            "redshift",
            [
                *("BEGIN", "SET timezone TO 'UTC'", "SET statement_timeout TO 59500"),
                "/* riverhead: a label */ SELECT 1",
            ],
        ),
    ],
)
def test_a_session_is_in_utc_and_a_query_has_a_deadline_and_a_label(adapter, kind, expected):
    with connect({"type": kind}, timeout_seconds=59.5) as warehouse:
        warehouse.query("SELECT 1", "a label")
    assert sent(adapter) == expected
    adapter.commit_if_has_connection.assert_not_called()


def test_a_session_that_was_cancelled_is_not_kept(adapter):
    with connect({"type": "databricks"}) as warehouse:
        warehouse.query("SELECT 1", "test")
        adapter.release_connection.assert_not_called()

        def run_until_cancelled():
            while not adapter.connections.cancel.called:
                time.sleep(0.01)
            raise RuntimeError("closed")

        adapter.cursor.fetchall.side_effect = run_until_cancelled
        warehouse.limits = warehouse.limits._replace(timeout_seconds=0.05)
        with pytest.raises(WarehouseError, match="timed out after"):
            warehouse.query("SELECT 1", "test")
    adapter.release_connection.assert_called_once()


@pytest.mark.parametrize(("own", "cap"), [(None, 5_000), (0, 5_000), (9_000, 5_000), ("20", 20)])
def test_bigquery_gets_the_lower_cap_on_bytes_and_says_where_it_is_set(adapter, own, cap):
    adapter.connections.raw_execute.side_effect = RuntimeError("Query exceeded limit for bytes billed: 20.")
    connection = {"type": "bigquery", "maximum_bytes_billed": own, "timeout_seconds": 9_999}
    with connect(connection, max_bytes=5_000) as warehouse, pytest.raises(WarehouseError, match="max_gigabytes"):
        warehouse.query("SELECT 1", "test")
    settings, _ = adapter.start.call_args.args
    assert settings == {"type": "bigquery", "maximum_bytes_billed": cap, "job_execution_timeout_seconds": 300}


def test_bigquery_caps_each_query_at_what_is_left_of_an_allowance(adapter):
    connection, usage = adapter.connections.get_thread_connection.return_value, Usage()
    connection.credentials = shared = SimpleNamespace(maximum_bytes_billed=5_000)
    with connect({"type": "bigquery"}, max_bytes=5_000) as warehouse:
        with warehouse.metered(usage, 600):
            for left in (600, 300):
                warehouse.query("SELECT 1", "test")
                assert connection.credentials.maximum_bytes_billed == left
            with pytest.raises(OverLimitError):
                warehouse.query("SELECT 1", "test")
        warehouse.query("SELECT 1", "test")
    assert (usage.queries, usage.bytes) == (2, 600)
    assert connection.credentials.maximum_bytes_billed == shared.maximum_bytes_billed == 5_000


def test_bigquerys_partitions_are_a_hint(adapter):
    table = {"table_type": "TABLE", "streaming_buffer": None, "num_rows": 7, "modified": 1}
    partitions = {"time_partitioning": SimpleNamespace(field=None), "require_partition_filter": True}
    adapter.connections.get_bq_table.return_value = SimpleNamespace(**table, **partitions)
    with connect({"type": "bigquery"}) as warehouse:
        assert warehouse.hints(TABLE) == TableHints(7, "1", "_PARTITIONTIME", needs_filter=True)


def test_bigquery_prunes_by_ingestion_time_and_reads_a_column_named_like_its_table(adapter):
    with connect({"type": "bigquery"}) as warehouse:
        columns, measures = (warehouse.dialect.column("T", "STRING"),), (Measure("max_length", "T"),)
        scan = Scan(TABLE, columns, ScanKey("_PARTITIONTIME"), measures, at("2026-12-01"), at("2026-12-03"))
        assert "`db`.`raw`.`t` AS rh_table WHERE _PARTITIONTIME >= CAST(" in one_line(statements(scan, warehouse))


@pytest.mark.parametrize(("kind", "buffer", "rows"), [("TABLE", None, 7), ("TABLE", 1, None), ("VIEW", None, None)])
def test_bigquerys_row_count_is_used_only_when_it_is_exact(adapter, kind, buffer, rows):
    get = adapter.connections.get_bq_table
    get.return_value = SimpleNamespace(table_type=kind, streaming_buffer=buffer, num_rows=7, modified=None)
    with connect({"type": "bigquery"}) as warehouse:
        assert warehouse.facts(Table("a.com:p", "raw", "t", "`a.com:p`.`raw`.`t`")) == TableFacts(rows)
    get.assert_called_once_with("a.com:p", "raw", "t")


def test_snowflake_is_asked_for_names_as_it_folds_them(adapter):
    adapter.cursor.fetchall.return_value = [(7,)]
    with connect({"type": "snowflake"}) as warehouse:
        assert warehouse.facts(Table("db", "raw", "Odd", 'db.raw."Odd"')) == TableFacts(7)
    assert 'FROM "DB".information_schema.tables' in sent(adapter)[-1]
    assert "table_schema = 'RAW' AND table_name = 'Odd'" in sent(adapter)[-1]


@pytest.mark.parametrize(
    ("kind", "words", "error"),
    [
        ("snowflake", "002003 (42S02): Object 'DB.RAW.T' does not exist or not authorized.", NoSuchTableError),
        ("snowflake", "000904 (42000): SQL compilation error: invalid identifier 'A'", WarehouseError),
        ("bigquery", "Not found: Table db:raw.t was not found in location US", NoSuchTableError),
        ("databricks", "[TABLE_OR_VIEW_NOT_FOUND] The table or view `t` cannot be found.", NoSuchTableError),
        ("redshift", 'relation "raw.my t" does not exist', NoSuchTableError),
        ("redshift", 'column "a" does not exist in t', WarehouseError),
    ],
)
def test_a_missing_table_is_told_from_other_errors(adapter, kind, words, error):
    adapter.connections.add_query.side_effect = adapter.connections.raw_execute.side_effect = RuntimeError(words)
    with connect({"type": kind}) as warehouse, pytest.raises(WarehouseError) as refusal:
        warehouse.query("SELECT a FROM t", "test")
    assert refusal.type is error


@pytest.mark.parametrize(
    ("kind", "declared", "found", "other"),
    [
        ("snowflake", "string", "character varying(16777216)", "VARIANT"),
        ("snowflake", "int", "NUMBER(38,0)", "NUMBER(38,2)"),
        ("bigquery", "integer", "INT64", "NUMERIC"),
        ("bigquery", "timestamp", "TIMESTAMP", "DATETIME"),
        ("bigquery", "array<struct<a int64>>", "ARRAY<STRUCT<`a` INT64>>", "ARRAY<STRUCT<`a` STRING>>"),
        ("databricks", "long", "bigint", "int"),
        ("databricks", "real", "float", "double"),
        ("redshift", "varchar(max)", "character varying(65535)", "character varying(256)"),
    ],
)
def test_a_type_matches_its_synonym_and_no_other(adapter, kind, declared, found, other):
    with connect({"type": kind}) as warehouse:
        assert (warehouse.same_type(declared, found), warehouse.same_type(declared, other)) == (True, False)
