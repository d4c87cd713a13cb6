"""Connect to BigQuery through dbt-bigquery."""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from riverhead.domain.errors import OverLimitError, WarehouseError
from riverhead.domain.tables import Table, TableColumn, TableFacts, TableHints, TypeClass
from riverhead.warehouses.adapter import AdapterWarehouse
from riverhead.warehouses.base import ListedColumn, ResultSet
from riverhead.warehouses.dialect import Dialect, Sql, call, cast, text
from riverhead.warehouses.types import TypeNames

_INTEGERS = ("int", "integer", "smallint", "tinyint", "byteint")


class BigQueryDialect(Dialect):
    types = TypeNames(
        dict.fromkeys(_INTEGERS, "bigint")
        | {"timestamp": "timestamptz", "bigdecimal": "bignumeric", "record": "struct"},
        {r"\([\d,]+\)": ""},  # dbt's adapter reports no sizes
    )
    random = "RAND()"
    pseudo_columns: ClassVar[Mapping[str, TypeClass]] = {
        "_partitiontime": TypeClass.INSTANT,
        "_partitiondate": TypeClass.DATE,
    }
    stored_types = Dialect.stored_types | {"text": "STRING", "double": "FLOAT64", "boolean": "BOOL"}
    max_statement_bytes = 250_000  # a longer list of values is refused as too complex
    sample_clause = "TABLESAMPLE SYSTEM ({} PERCENT)"

    def exact(self, table: Table) -> Table:
        """Strip the quotes only. BigQuery folds no names, and a project's name can contain a dot."""
        database, schema = (part and part.strip("`") for part in (table.database, table.schema))
        return Table(database, schema, table.name.strip("`"))

    def rows_of(self, table: Table, columns: Sequence[TableColumn]) -> str:
        # A name that is both the table's and a column's would mean the whole row.
        clashes = any(column.name.lower() == self.exact(table).name.lower() for column in columns)
        return self.relation(table) + (" AS rh_table" if clashes else "")

    def as_instant(self, iso_text: Sql) -> Sql:
        return cast(iso_text, "TIMESTAMP")

    def as_timestamp(self, iso_text: Sql) -> Sql:
        return cast(iso_text, "DATETIME")

    def seconds(self, time: Sql, kind: TypeClass) -> Sql:
        instant = time if kind is TypeClass.INSTANT else call("TIMESTAMP", time, text("UTC"))
        return self.from_microseconds(call("UNIX_MICROS", instant))


class BigQuery(AdapterWarehouse):
    dialect = BigQueryDialect("bigquery")
    keeps_connections = True
    has_server_timeout = True
    renames_with_schema = False
    bills_bytes = True

    def facts(self, table: Table) -> TableFacts:
        found = self._metadata(table)
        # Neither figure allows for the rows that are still in the streaming buffer.
        is_exact = found.table_type == "TABLE" and not found.streaming_buffer
        return TableFacts(found.num_rows, found.modified) if is_exact else TableFacts()

    def hints(self, table: Table) -> TableHints:
        found = self._metadata(table)
        if found.table_type != "TABLE":
            return TableHints()
        partitions = found.time_partitioning
        version = None if found.streaming_buffer else str(found.modified)
        column = partitions and (partitions.field or "_PARTITIONTIME")
        return TableHints(found.num_rows, version, column, bool(found.require_partition_filter))

    def _metadata(self, table: Table) -> Any:
        exact = self.dialect.exact(table)
        with self._session() as adapter:
            return adapter.connections.get_bq_table(exact.database, exact.schema, exact.name)

    def _max_bytes(self, limit: int) -> int:
        return max(1, min(int(self.target.get("maximum_bytes_billed") or limit), limit))

    def _settings(self) -> dict[str, Any]:
        settings = {name: value for name, value in self.target.settings.items() if name != "timeout_seconds"}
        max_bytes, seconds = self._max_bytes(self.limits.max_bytes), math.ceil(self.limits.timeout_seconds)
        return settings | {"maximum_bytes_billed": max_bytes, "job_execution_timeout_seconds": seconds}

    def _fetch(self, sql: str, max_rows: int | None) -> ResultSet:
        with self._session() as adapter:
            # This is where dbt keeps the limits. Ours differ by query, and the threads share the credentials.
            connection, limits = adapter.connections.get_thread_connection(), self.query_limits
            connection._bq_model_timeout, connection.credentials = (
                limits.timeout_seconds,
                copy.copy(connection.credentials),
            )
            connection.credentials.maximum_bytes_billed = self._max_bytes(limits.max_bytes)
            job, result = adapter.connections.raw_execute(sql, limit=max_rows)
            rows = [tuple(row.values()) for row in result]
            return ResultSet(tuple(field.name for field in result.schema), rows, job.total_bytes_billed or 0)

    def _view_definition_sql(self, view: Table) -> str:
        views = f"{self.dialect.quoted(view.database, view.schema)}.INFORMATION_SCHEMA.VIEWS"
        return f"SELECT view_definition FROM {views} WHERE table_name = {self.dialect.literal(view.name)}"

    def _error_for(self, message: str) -> WarehouseError:
        advice = "The limit is the lower of monitoring.max_gigabytes and the profile's maximum_bytes_billed."
        is_over = "limit for bytes billed" in message
        return OverLimitError(f"{message} {advice}") if is_over else super()._error_for(message)

    def _list_columns(self, database: str | None, schemas: Sequence[str]) -> list[ListedColumn]:
        project = database or self.target.require("project", "database")
        with self._session() as adapter:
            datasets = [name for name in adapter.list_schemas(project) if not schemas or name.lower() in schemas]
        views = (f"{self.dialect.quoted(project, name)}.INFORMATION_SCHEMA.COLUMNS" for name in datasets)
        return [row for view in views for row in self._list_columns_from(view, "is_system_defined = 'NO'")]
