"""The engines that are reached through dbt's adapters. Where no such engine runs here, Postgres stands in."""

from contextlib import closing

import pytest
import sqlglot

from riverhead.domain.engines import ENGINES
from riverhead.domain.errors import MissingExtraError, RiverheadError, UnreachableError, WarehouseError
from riverhead.domain.tables import Table
from riverhead.integrations.elementary.publish.publisher import publish
from riverhead.lineage.parser import parse_query
from riverhead.monitors.scans.probes import probe_scans
from riverhead.monitors.scans.runner import statements
from riverhead.runtime.connections import dbt_command
from riverhead.runtime.context import Context
from riverhead.warehouses import adapter
from riverhead.warehouses.base import Limits
from riverhead.warehouses.redshift import Redshift
from tests.support.engines import connect, on, target
from tests.support.watched import Watched


@on("postgres")
def test_redshift_logs_in_once_and_no_error_or_transaction_outlasts_its_query(engine):
    sql = "SELECT pg_backend_pid(), now(), current_setting('TimeZone')"
    with closing(Redshift(target(engine.connection), Limits())) as warehouse:
        [first] = warehouse.query(sql, "test").rows
        with pytest.raises(WarehouseError, match="division by zero"):
            warehouse.query("SELECT 1 / 0", "test")
        [second] = warehouse.query(sql, "test").rows
        assert engine.execute(f"SELECT state FROM pg_stat_activity WHERE pid = {first[0]}") == [("idle",)]
    assert (first[0], first[2]) == (second[0], "UTC") and first[1] < second[1]


@on("postgres")
def test_a_table_in_another_database_does_not_get_the_columns_of_its_namesake(engine):
    engine.execute("CREATE TABLE t (n INT)")
    with closing(Redshift(target(engine.connection), Limits())) as warehouse:
        assert [column.name for column in warehouse.columns(engine.table("t"))] == ["n"]
        with pytest.raises(WarehouseError, match="cross-database"):  # Redshift would answer this query
            warehouse.columns(Table("other", engine.schema, "t"))


@pytest.mark.parametrize(
    ("kind", "lacking"),
    [("sqlserver", ("VAR_SAMP", "||", "LIMIT", "LENGTH(", "NULLS ", "TRUE")), ("redshift", ("FILTER", "EXTRACT"))],
)
def test_engines_that_cannot_run_here_get_scans_in_their_own_words(monkeypatch, kind, lacking):
    monkeypatch.setattr(adapter, "require_adapter", lambda kind: None)
    monkeypatch.setattr(adapter.AdapterWarehouse, "_result_type", lambda *_: "datetime")
    with connect({"type": kind}) as warehouse:
        queries = [sql for scan in probe_scans(warehouse.dialect).values() for sql in statements(scan, warehouse)]
    assert {type(sqlglot.parse_one(sql, read=warehouse.dialect.name)) for sql in queries} == {sqlglot.exp.Select}
    assert [word for word in lacking if word in "".join(queries)] == []


@on("duckdb")
@pytest.mark.parametrize("kind", ["sqlserver", "synapse", "fabric", "athena"])
def test_publish_is_refused_before_anything_is_sent_where_its_sql_would_be(engine, local, monkeypatch, kind):
    engine.connection = {"type": kind, "schema": "raw"}
    local.ingest(Watched(engine, local).model("orders").build())
    monkeypatch.setattr(adapter, "require_adapter", lambda kind: None)
    monkeypatch.setattr(adapter, "start_adapter", lambda *_: pytest.fail("it connected"))
    with pytest.raises(RiverheadError, match=f"does not support publish on {kind}"):
        publish(Context(), dbt_command(Context()))


def test_a_missing_client_or_adapter_never_leads_to_replacing_dbt_v2(monkeypatch):
    with pytest.raises(UnreachableError, match=r"dbt v2.*environment of its own.*'dbt-core<2' dbt-databricks"):
        connect({"type": "databricks"}).__enter__()
    for kind in ("snowflake", "bigquery", "clickhouse"):
        monkeypatch.setitem(ENGINES, kind, ENGINES[kind]._replace(driver=f"no_such.{ENGINES[kind].driver}"))
        with pytest.raises(MissingExtraError, match=rf"pip install '\.\[{kind}\]'$"):
            connect({"type": kind}).__enter__()


def test_sparks_plain_cast_is_not_taken_for_one_that_gives_nulls():
    query = parse_query("select cast(cast(a as string) as int), try_cast(b as int)", "spark")
    assert [type(each).__name__ for each in query.find_all(sqlglot.exp.Cast)] == ["Cast", "TryCast", "Cast"]
