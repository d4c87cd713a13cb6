"""Connect to Databricks and Spark through dbt-databricks and dbt-spark."""

import math
from collections.abc import Sequence

from riverhead.domain.tables import Table, TableColumn, TypeClass
from riverhead.warehouses.adapter import AdapterWarehouse
from riverhead.warehouses.base import ListedColumn
from riverhead.warehouses.dialect import Dialect, Sql, call, cast
from riverhead.warehouses.types import TypeNames


class SparkDialect(Dialect):
    types = TypeNames({"timestamp": "timestamptz", "timestamp_ltz": "timestamptz", "float": "real", "byte": "tinyint"})
    stored_types = Dialect.stored_types | {"text": "STRING", "double": "DOUBLE"}

    def as_instant(self, iso_text: Sql) -> Sql:
        return cast(iso_text, "TIMESTAMP")

    def as_timestamp(self, iso_text: Sql) -> Sql:
        return cast(iso_text, "TIMESTAMP_NTZ")

    def seconds(self, time: Sql, kind: TypeClass) -> Sql:
        return self.from_microseconds(call("UNIX_MICROS", time if kind is TypeClass.INSTANT else self.as_instant(time)))


class Spark(AdapterWarehouse):
    dialect = SparkDialect("spark")
    keeps_connections = True

    def columns(self, table: Table) -> list[TableColumn]:
        sql = f"DESCRIBE QUERY SELECT * FROM {self.dialect.relation(table)}"
        return [self.dialect.column(*row[:2]) for row in self.query(sql, f"columns of {table.full_name}").rows]

    def _result_type(self, sql: str, label: str) -> str:
        return str(self.query(f"DESCRIBE QUERY {sql}", label).rows[0][1])

    def _session_statements(self) -> list[str]:
        return ["SET TIME ZONE 'UTC'"]


class Databricks(Spark):
    """Sets a statement timeout. Only a SQL warehouse obeys it, so a late query is cancelled as well."""

    dialect = SparkDialect("databricks")

    def _session_statements(self) -> list[str]:
        seconds = math.ceil(self.query_limits.timeout_seconds)
        return [*super()._session_statements(), f"SET STATEMENT_TIMEOUT = {seconds}"]

    def _list_columns(self, database: str | None, schemas: Sequence[str]) -> list[ListedColumn]:
        catalog = self.dialect.quoted(database or self.target.require("catalog", "database"))
        condition = self._in_condition("table_schema", schemas)
        return self._list_columns_from(f"{catalog}.information_schema.columns", condition, "full_data_type")
