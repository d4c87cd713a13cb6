"""Connect to engines that use the SQL of Postgres or Trino, through their own dbt adapters."""

from riverhead.warehouses.adapter import AdapterWarehouse
from riverhead.warehouses.dialect import Dialect
from riverhead.warehouses.postgres import PostgresDialect, timeout_setting
from riverhead.warehouses.trino import TrinoDialect


class PostgresRelative(AdapterWarehouse):
    dialect: Dialect = PostgresDialect("postgres")
    has_server_timeout = True
    renames_with_schema = False
    begin_statement = "BEGIN READ ONLY"  # this transaction is never committed

    def _session_statements(self) -> list[str]:
        settings = ["SET timezone TO 'UTC'", f"SET statement_timeout TO {timeout_setting(self.query_limits)}"]
        return settings if self.limits.writes else [self.begin_statement, *settings]


class Athena(AdapterWarehouse):
    dialect = TrinoDialect("trino")
