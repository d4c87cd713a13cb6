"""Facts about warehouse engines, with one row for each dbt adapter type.

To add a warehouse, write its module in `warehouses/` and give it a row here. Differences in SQL belong to the
`Dialect` class in that module.
"""

from enum import Enum, auto
from typing import NamedTuple


class Address(Enum):
    """What tells two targets of an engine apart, other than their schemas."""

    HOST = auto()  # A connection can read every database on its host.
    DATABASE = auto()  # A connection can read only the one database that it opened on its host.
    FILE = auto()  # The database is a local file, or is hosted by MotherDuck.
    GLOBAL = auto()  # Nothing does: any connection can name a table of any project.


class RowCounts(Enum):
    """When the `rows_affected` that a dbt adapter reports is the number of rows that a model wrote."""

    NEVER = auto()
    MERGES = auto()  # Only when dbt 1 merges into an incremental model. Creating a table reports 1.
    ALWAYS = auto()  # For tables and incremental models.


class Engine(NamedTuple):
    """What Riverhead knows about one dbt adapter type. The defaults apply to a type that has no row."""

    warehouse_class: str = "adapter.AdapterWarehouse"  # As `module.Class` in `riverhead.warehouses`.
    address: Address = Address.HOST
    row_counts: RowCounts = RowCounts.NEVER
    # The driver's module, if Riverhead connects without dbt. The extra that installs it is named after the type.
    driver: str | None = None
    lineage_dialect: str | None = None  # The SQLGlot dialect for compiled SQL, if it is not named after the type.


_LIKE_POSTGRES = Engine("relatives.PostgresRelative", Address.DATABASE, RowCounts.ALWAYS, lineage_dialect="postgres")
_LIKE_SQL_SERVER = Engine("relatives.SqlServer", lineage_dialect="tsql")
ENGINES = {
    "alloydb": _LIKE_POSTGRES,
    "athena": Engine("relatives.Athena", Address.HOST, RowCounts.ALWAYS),
    "bigquery": Engine("bigquery.BigQuery", Address.GLOBAL, RowCounts.ALWAYS, driver="google.cloud.bigquery"),
    "clickhouse": Engine("clickhouse.ClickHouse", driver="clickhouse_connect"),
    "databricks": Engine("databricks.Databricks"),
    "duckdb": Engine("duckdb.DuckDB", Address.FILE, RowCounts.ALWAYS, driver="duckdb"),
    "fabric": _LIKE_SQL_SERVER,
    "glue": Engine(lineage_dialect="spark"),
    "greenplum": _LIKE_POSTGRES._replace(row_counts=RowCounts.NEVER),
    "postgres": Engine("postgres.Postgres", Address.DATABASE, RowCounts.ALWAYS, driver="psycopg"),
    "redshift": Engine("redshift.Redshift", Address.DATABASE, RowCounts.ALWAYS),
    "snowflake": Engine("snowflake.Snowflake", Address.HOST, RowCounts.MERGES, driver="snowflake.connector"),
    "spark": Engine("databricks.Spark"),
    "sqlserver": _LIKE_SQL_SERVER,
    "synapse": _LIKE_SQL_SERVER,
    "timescaledb": _LIKE_POSTGRES,
    "trino": Engine("trino.Trino", Address.HOST, RowCounts.ALWAYS, driver="trino"),
}


def engine_of(adapter_type: str | None) -> Engine:
    return ENGINES.get(adapter_type or "", Engine())
