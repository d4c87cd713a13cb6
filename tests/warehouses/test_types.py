"""One type under all of its names."""

import pytest

from riverhead.warehouses import bigquery, clickhouse, databricks, duckdb, postgres, redshift, relatives, snowflake

DIALECTS = {
    kind.dialect.name: kind.dialect
    for kind in (
        *(bigquery.BigQuery, clickhouse.ClickHouse, databricks.Databricks, duckdb.DuckDB),
        *(postgres.Postgres, redshift.Redshift, relatives.SqlServer, snowflake.Snowflake, relatives.Athena),
    )
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_wrappers_and_constraints_hide_no_type_on_any_engine(dialect):
    classes = {"Nullable(Int32)": "number", "LowCardinality(Nullable(String))": "text", "bigint NOT NULL": "number"}
    classes |= {"DateTime64(3, 'UTC')": "instant", "VARCHAR(10) COLLATE 'en-ci'": "text", "Array(Int32)": "other"}
    assert {name: DIALECTS[dialect].types.type_class(name) for name in classes} == classes


@pytest.mark.parametrize(
    ("dialect", "declared", "found", "other"),
    [
        ("snowflake", "string", "VARCHAR(16777216)", "VARIANT"),
        ("snowflake", "character varying(16)", "VARCHAR(16)", "VARCHAR(17)"),
        ("snowflake", "int", "NUMBER(38,0)", "NUMBER(38,2)"),
        ("snowflake", "timestamp_ntz(9)", "TIMESTAMP_NTZ", "TIMESTAMP_TZ"),
        ("snowflake", "VECTOR(FLOAT, 3)", "VECTOR", "ARRAY"),
        ("bigquery", "integer", "INT64", "NUMERIC"),
        ("bigquery", "timestamp", "TIMESTAMP", "DATETIME"),
        ("bigquery", "array<struct<a int64>>", "ARRAY<STRUCT<`a` INT64>>", "ARRAY<STRUCT<`a` STRING>>"),
        ("bigquery", "record", "STRUCT<`a` INT64>", "ARRAY<INT64>"),
        ("clickhouse", "integer", "Nullable(Int32)", "Nullable(Int64)"),
        ("clickhouse", "tinyint", "Int8", "Int64"),
        ("clickhouse", "lowcardinality(string)", "String", "FixedString(2)"),
        ("clickhouse", "datetime64(3, 'utc')", "Nullable(DateTime64(3, 'UTC'))", "DateTime64(6, 'UTC')"),
        ("clickhouse", "Array(String)", "Array(LowCardinality(String))", "Array(Int8)"),
        ("databricks", "long", "bigint", "int"),
        ("databricks", "real", "float", "double"),
        ("databricks", "string", "string collate UTF8_LCASE", "binary"),
        ("postgres", "ARRAY", "integer[]", "integer"),
        ("redshift", "varchar(max)", "character varying(65535)", "character varying(256)"),
        ("tsql", "datetime", "smalldatetime", "timestamp"),
    ],
)
def test_a_type_matches_its_synonym_and_no_other(dialect, declared, found, other):
    types = DIALECTS[dialect].types
    assert (types.same(declared, found), types.same(declared, other)) == (True, False)
