"""What a connection promises, on each engine and through dbt's adapter."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from riverhead.domain.errors import NoSuchTableError, UnreachableError, WarehouseError
from riverhead.domain.metrics import Measure, ScanKey
from riverhead.domain.tables import Table, TableHints, TypeClass
from riverhead.monitors.scans.runner import run_scan
from riverhead.warehouses.adapter import AdapterWarehouse
from riverhead.warehouses.base import Limits
from riverhead.warehouses.relatives import PostgresRelative
from tests.support.engines import connect, every_route, every_route_but, on, target
from tests.support.helpers import wait_until
from tests.support.scans import FRESHNESS, HOUR, INSTANT, ROWS, fill, scan_of, values
from tests.support.watched import Watched

_NUMBERS = "UNNEST(sequence(1, 9999))"
ENDLESS = {
    "duckdb": "SELECT max(hash(range)) FROM range(1000000000000)",
    "postgres": "SELECT pg_sleep(600)",
    "trino": f"SELECT max(a + b + c) FROM {_NUMBERS} x (a), {_NUMBERS} y (b), {_NUMBERS} z (c)",
    "clickhouse": "SELECT max(sipHash64(number)) FROM system.numbers",
}
can_be_stopped = on("duckdb", "postgres", "trino", "dbt-postgres", "chdb")
OWN_NAMES = {"bigquery": {"g": "datetime"}, "spark": {"g": "timestamp_ntz"}}
RUNNING = {
    "postgres": "SELECT query FROM pg_stat_activity WHERE datname = current_database() AND state = 'active'",
    "trino": "SELECT query FROM system.runtime.queries WHERE state NOT IN ('FINISHED', 'FAILED')",
    "clickhouse": "SELECT query FROM system.processes",
}


def is_running(engine):
    """Whether the server shows a query that has the engine's schema as its label."""
    return any(sql.startswith(f"/* riverhead: {engine.schema} */") for (sql,) in engine.run(RUNNING[engine.name]))


@every_route
def test_columns_have_their_classes_and_match_the_synonyms_of_their_types(engine):
    declared = {"a": "int", "b": "decimal(10, 2)", "c": "double precision", "d": "varchar", "e": "boolean"}
    declared |= {"f": "date", "g": "timestamp", "h": "timestamp with time zone"}
    engine.execute(f"CREATE TABLE t ({', '.join(map(' '.join, declared.items()))})")
    declared |= OWN_NAMES.get(engine.name, {})
    with engine.open() as warehouse:
        columns = warehouse.columns(engine.table("t"))
        assert [c.type_class for c in columns] == [*["number"] * 3, "text", "boolean", "date", "timestamp", "instant"]
        for name, data_type in declared.items():
            assert [c.name for c in columns if warehouse.same_type(data_type, c.data_type)] == [name]
            expected = next(column.type_class for column in columns if column.name == name)
            assert warehouse.expression_type(engine.table("t"), f"coalesce({name}, {name})").type_class is expected
        assert warehouse.same_type("decimal(12, 2)", columns[1].data_type) == (engine.name == "bigquery")
        assert warehouse.same_type("NUMERIC", columns[1].data_type)


@every_route
def test_tables_and_views_are_listed_and_a_missing_one_is_told_from_other_errors(engine):
    engine.execute("CREATE TABLE t (b INT, a DATE)")
    engine.execute(f"CREATE VIEW v AS SELECT a FROM {engine.schema}.t")
    with engine.open() as warehouse:
        is_folding = engine.name not in ("bigquery", "clickhouse")
        database = engine.database and (engine.database.upper() if is_folding else engine.database)
        listed = warehouse.tables([".".join(filter(None, (database, engine.schema.upper())))])
        assert {table: [c.name for c in columns] for table, columns in listed.items()} == {
            engine.table("t"): ["b", "a"],
            engine.table("v"): ["a"],
        }
        unquoted = Table(None, engine.schema.upper(), "V", relation_name=f"{engine.schema.upper()}.V")
        if is_folding and engine.name != "snowflake":
            assert [column.name for column in warehouse.columns(unquoted)] == ["a"]
        for missing in (engine.table("no_such"), Table(engine.database, "nowhere", "t")):
            with pytest.raises(NoSuchTableError):
                warehouse.columns(missing)
        with pytest.raises(WarehouseError, match=r"(?i)no_such") as refusal:
            warehouse.query(f"SELECT no_such FROM {engine.relation('t')}", "test")
        assert refusal.type is WarehouseError


@every_route
def test_rows_are_bounded_and_text_stays_text(engine):
    sql = engine.translate("SELECT '01' AS a, '%s;' AS b FROM (VALUES (1), (2), (3)) AS v (n)") + ";"
    with engine.open() as warehouse:
        assert warehouse.query(sql, "*/ no; label", max_rows=2)[:2] == (("a", "b"), [("01", "%s;")] * 2)


@every_route_but("fakesnow", "bqemulator")  # their DuckDB takes writes that begin like a query, unlike the services
def test_nothing_is_written(engine):
    engine.execute("CREATE TABLE t AS SELECT 1 AS n")
    t = engine.relation("t")
    writes = (
        f"DELETE FROM {t}",
        f"/* SELECT */ DROP TABLE {t}",
        f"SELECT 1; COMMIT; DELETE FROM {t}",
        f"WITH a AS (SELECT 1) DELETE FROM {t}",
        f"SELECT * INTO {engine.schema}.other FROM {t}",
    )
    with engine.open() as warehouse:
        for sql in writes:
            with pytest.raises(WarehouseError):
                warehouse.query(sql, "test")
        assert list(warehouse.tables([engine.schema])) == [engine.table("t")]
    assert engine.execute("SELECT n FROM t") == [(1,)]


@can_be_stopped
def test_a_query_is_stopped_at_its_deadline_and_the_next_one_works(engine):
    with engine.open() as warehouse:
        warehouse.query("SELECT 1", "test")
        warehouse.limits = Limits(timeout_seconds=0.3)
        with pytest.raises(WarehouseError, match=r"timed out after 0.3 s; raise monitoring.timeout_seconds"):
            warehouse.query(ENDLESS[engine.name], engine.schema)
        warehouse.limits = Limits()
        assert warehouse.query("SELECT 2", "test").rows == [(2,)]
    if engine.name in RUNNING:
        wait_until(lambda: not is_running(engine))


@can_be_stopped
def test_a_query_shows_its_label_and_can_be_interrupted(engine):
    with ThreadPoolExecutor() as pool, engine.open(timeout_seconds=90) as warehouse:
        answer = pool.submit(warehouse.query, ENDLESS[engine.name], engine.schema)
        if engine.name in RUNNING:
            wait_until(lambda: is_running(engine))
        wait_until(lambda: warehouse.interrupt() or answer.done())
    assert isinstance(answer.exception(), WarehouseError)
    if engine.name in RUNNING:
        wait_until(lambda: not is_running(engine))


@every_route
def test_threads_get_their_own_answers(engine):
    with engine.open() as warehouse, ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda n: warehouse.query(f"SELECT {n}", "test").rows[0][0], range(8))
        assert list(answers) == list(range(8))


@on("postgres", "dbt-postgres")
def test_a_materialized_view_can_be_read_and_a_forbidden_table_is_not_called_missing(engine):
    engine.execute("CREATE MATERIALIZED VIEW m AS SELECT now() AS ts, 1.5 AS n, CAST(1 AS bigint) AS big, 'a' AS s")
    with engine.open() as warehouse:
        found = [column.type_class for column in warehouse.columns(engine.table("m"))]
    assert found == [TypeClass.INSTANT, TypeClass.NUMBER, TypeClass.NUMBER, TypeClass.TEXT]
    route = PostgresRelative if engine.adapter else type(warehouse)
    with closing(route(target(engine.connection | {"role": "pg_monitor"}), Limits())) as warehouse:
        with pytest.raises(WarehouseError, match="permission denied") as refusal:
            warehouse.columns(engine.table("m"))
        assert refusal.type is WarehouseError
        state = "SELECT current_user, current_setting('transaction_read_only')"
        assert [warehouse.query(state, "test").rows for _ in range(2)] == [[("pg_monitor", "on")]] * 2


@on("postgres")
def test_an_adapter_that_we_know_nothing_of_scans_and_has_late_queries_cancelled(engine):
    fill(engine, {"ts": INSTANT, "n": "INT"}, [("2026-12-01 20:00+00", 1), ("2026-12-01 23:00+00", 3)])
    average = Measure("average", "n")
    with closing(AdapterWarehouse(target(engine.connection), Limits())) as warehouse:
        scan = scan_of(engine, warehouse, [ROWS, FRESHNESS, average], ScanKey("ts"), end="2026-12-03")
        readings = run_scan(scan, warehouse)
        assert [values(readings, m) for m in (ROWS, FRESHNESS, average)] == [[2, 0], [3 * HOUR, 25 * HOUR], [2]]
        warehouse.limits = Limits(timeout_seconds=0.3)
        with pytest.raises(WarehouseError, match="timed out after"):
            warehouse.query(ENDLESS["postgres"], engine.schema)
        warehouse.limits = Limits()
        assert warehouse.query("SELECT 2", "test").rows == [(2,)]
    assert not is_running(engine)


@on("postgres", "dbt-postgres")
def test_a_refusal_that_quotes_a_secret_is_masked(engine, capfd):
    connection = engine.connection | {"user": "hunter2", "password": "hunter2", "retries": 0}
    opened = closing(PostgresRelative(target(connection), Limits())) if engine.adapter else connect(connection)
    with opened as warehouse, pytest.raises(UnreachableError, match=r'cannot connect to postgres.*"\*+"') as refusal:
        warehouse.query("SELECT 1", "test")
    assert "hunter2" not in str(refusal.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("kind", ["postgres", "trino", "clickhouse"])
def test_a_server_that_is_down_is_tried_only_once(kind):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        with connect({"type": kind, "host": "127.0.0.1", "port": port.getsockname()[1], "database": "d"}) as warehouse:
            with pytest.raises(UnreachableError, match=f"cannot connect to {kind}.*refused"):
                warehouse.query("SELECT 1", "test")
            port.listen()
            port.setblocking(False)
            with pytest.raises(UnreachableError):
                warehouse.query("SELECT 1", "test")
            with pytest.raises(BlockingIOError):
                port.accept()


@on("duckdb", "postgres")
def test_the_version_of_a_table_changes_with_its_rows_and_a_sample_is_smaller(engine):
    def hints(name="t"):
        with engine.open() as warehouse:
            return warehouse.hints(engine.table(name))

    engine.execute("create table t as select n from generate_series(1, 200000) as g(n)")
    engine.execute("create view v as select * from t")
    assert hints("v") == TableHints()
    for change in ("insert into t values (1)", "update t set n = 0 where n = 9", "delete from t where n = 7"):
        before = hints().version
        engine.execute(change)
        if engine.name == "postgres":  # a session reports its writes when it has been idle for a moment
            engine.execute("select pg_stat_force_next_flush()")
        wait_until(lambda before=before: hints().version != before)
    with engine.open() as warehouse:
        rows = f"{warehouse.dialect.relation(engine.table('t'))} {warehouse.dialect.sample_clause.format(30)}"
        assert 0 < warehouse.query(f"select count(*) from {rows}", "test").rows[0][0] < 150_000


@on("fakesnow", "chdb", "zetasql")
def test_monitors_need_nothing_of_dbt(engine):
    Watched(engine, None).table("orders", "volume", "schema").load("orders", [-1], rows=3).parse()
    without_dbt = "import sys; sys.modules['dbt'] = None; from riverhead.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", without_dbt, "monitor", "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "5 columns, saved as the baseline" in done.stdout
