"""Connect to Snowflake through dbt-snowflake."""

import math
from typing import Any

from riverhead.domain.tables import Table, TableFacts, TypeClass
from riverhead.warehouses.adapter import AdapterWarehouse
from riverhead.warehouses.dialect import Dialect, Sql, call, cast, verbatim
from riverhead.warehouses.types import TypeNames

_INTEGERS = ("int", "integer", "bigint", "smallint", "tinyint", "byteint")


class SnowflakeDialect(Dialect):
    random = "UNIFORM(0::FLOAT, 1::FLOAT, RANDOM())"
    types = TypeNames(
        dict.fromkeys(_INTEGERS, "decimal(38,0)")
        | dict.fromkeys(("real", "float4"), "double")
        | dict.fromkeys(("char", "character", "nchar", "nvarchar2"), "text")
        | dict.fromkeys(("timestamptz", "timestamp with time zone"), "timestamp_tz")
        | dict.fromkeys(("timestampltz", "timestamp with local time zone"), "timestamp_ltz")
        | {"timestampntz": "timestamp", "fixed": "decimal", "varbinary": "binary"}
    )
    drops_leading_comments = True
    stored_types = Dialect.stored_types | {"timestamp": "TIMESTAMP_NTZ"}

    def folded(self, name: str) -> str:
        return name.upper()

    def literal(self, value: str) -> str:
        # dbt's adapter strips comments, and takes a quote after a backslash for the end of a text.
        return "'" + value.replace("\\", "\\\\").replace("'", "''") + "'"

    def as_instant(self, iso_text: Sql) -> Sql:
        return cast(iso_text, "TIMESTAMP_TZ")

    def as_timestamp(self, iso_text: Sql) -> Sql:
        return cast(iso_text, "TIMESTAMP_NTZ")  # an account can make plain TIMESTAMP mean any of the three

    def seconds(self, time: Sql, kind: TypeClass) -> Sql:
        stamp = cast(time, "TIMESTAMP_NTZ") if kind is TypeClass.DATE else time  # a date has no microseconds
        return self.from_microseconds(call("DATE_PART", verbatim("epoch_microsecond"), stamp))


class Snowflake(AdapterWarehouse):
    dialect = SnowflakeDialect("snowflake")
    keeps_connections = True
    has_server_timeout = True

    def facts(self, table: Table) -> TableFacts:
        """Return the row count. LAST_ALTERED is not used, because DDL and Snowflake's maintenance also change it."""
        exact = self.dialect.exact(table)
        qualifier = f"{self.dialect.quoted(exact.database)}." if exact.database else ""
        sql = (
            f"SELECT row_count FROM {qualifier}information_schema.tables WHERE table_type = 'BASE TABLE' "
            f"AND table_schema = {self.dialect.literal(exact.schema or '')} "
            f"AND table_name = {self.dialect.literal(exact.name)}"
        )
        rows = self.query(sql, f"size of {table.full_name}").rows
        return TableFacts(rows=int(rows[0][0])) if rows and rows[0][0] is not None else TableFacts()

    def _settings(self) -> dict[str, Any]:
        return self.target.settings | {"query_tag": self.target.get("query_tag") or "riverhead"}

    def _session_statements(self) -> list[str]:
        timeout = f"STATEMENT_TIMEOUT_IN_SECONDS = {math.ceil(self.query_limits.timeout_seconds)}"
        formats = "DATE_INPUT_FORMAT = 'AUTO', TIMESTAMP_INPUT_FORMAT = 'AUTO'"
        return [f"ALTER SESSION SET TIMEZONE = 'UTC', {formats}, {timeout}"]
