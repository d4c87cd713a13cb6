"""Connect to Databricks and Spark through dbt-databricks and dbt-spark."""

import math
from collections.abc import Sequence

from riverhead.domain.errors import NoSuchTableError, OverLimitError, UnreachableError, WarehouseError
from riverhead.domain.tables import Table, TableColumn, TypeClass
from riverhead.warehouses.adapter import AdapterWarehouse
from riverhead.warehouses.base import ListedColumn
from riverhead.warehouses.dialect import Dialect, Sql, call, cast
from riverhead.warehouses.types import TypeNames


class SparkDialect(Dialect):
    types = TypeNames({"timestamp": "timestamptz", "timestamp_ltz": "timestamptz", "float": "real", "byte": "tinyint"})
    stored_types = Dialect.stored_types | {"text": "STRING", "double": "DOUBLE"}
    stored_time = TypeClass.INSTANT
    sample_clause = "TABLESAMPLE ({} PERCENT)"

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

    def _list_columns(self, database: str | None, schemas: Sequence[str]) -> list[ListedColumn]:
        """Describe one table after another, since there is no `information_schema`."""
        above = f" IN {self.dialect.quoted(database)}" if database else ""
        found = (name for name, *_ in self.query(f"SHOW SCHEMAS{above}", "list of schemas").rows)
        listed: list[ListedColumn] = []
        for schema in (name for name in found if not schemas or name.lower() in schemas):
            shown = self.query(f"SHOW TABLES IN {self.dialect.quoted(database, schema)}", "list of tables").rows
            for name in (name for _, name, is_temporary in shown if not is_temporary):
                try:
                    listed += ((database, schema, name, each) for each in self.columns(Table(database, schema, name)))
                except (OverLimitError, UnreachableError):
                    raise
                except WarehouseError:  # a view can outlive its table, and a table can be forbidden
                    continue
        return listed


class Databricks(Spark):
    """Sets a statement timeout. Only a SQL warehouse obeys it, so a late query is cancelled as well."""

    dialect = SparkDialect("databricks")

    def _session_statements(self) -> list[str]:
        seconds = math.ceil(self.query_limits.timeout_seconds)
        return [*super()._session_statements(), f"SET STATEMENT_TIMEOUT = {seconds}"]

    def _list_columns(self, database: str | None, schemas: Sequence[str]) -> list[ListedColumn]:
        catalog = database or self.default_database or "hive_metastore"
        view = f"{self.dialect.quoted(catalog)}.information_schema.columns"
        try:
            return self._list_columns_from(view, self._in_condition("table_schema", schemas), "full_data_type")
        except NoSuchTableError:  # only Unity Catalog has the view
            return super()._list_columns(catalog, schemas)
