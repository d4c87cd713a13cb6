"""Connect to Redshift through dbt-redshift."""

import re
from collections.abc import Sequence

from sqlglot import exp

from riverhead.domain.tables import TypeClass
from riverhead.warehouses.base import ListedColumn
from riverhead.warehouses.dialect import Dialect, Sql, call, cast, text, verbatim
from riverhead.warehouses.relatives import PostgresRelative
from riverhead.warehouses.types import TypeNames


class RedshiftDialect(Dialect):
    types = TypeNames({"varbinary": "varbyte", "binary varying": "varbyte"}, {r"\(max\)": "(65535)"})
    system_schemas = ("information_schema", "pg_catalog", "pg_internal", "pg_automv", "pg_auto_copy", "pg_mv", "pg_s3")
    casts_booleans_to_text = False
    stored_types = Dialect.stored_types | {"text": "VARCHAR(65535)"}

    def folded(self, name: str) -> str:
        return name.lower()

    def literal(self, value: str) -> str:
        # dbt's adapter splits statements, and takes any quote after a backslash for part of the text.
        parts = re.split(r"\\(?=\\*(?:'|\Z))", value)
        return " || CHR(92) || ".join("'" + part.replace("\\", "\\\\").replace("'", "''") + "'" for part in parts)

    def is_smaller(self, value: Sql, limit: float) -> Sql:
        # A bare number would be a decimal, which has 38 digits at most.
        return exp.LT(this=call("ABS", value), expression=self.as_double(text(repr(limit))))

    def seconds(self, time: Sql, kind: TypeClass) -> Sql:
        # EXTRACT drops fractions of a second, and DATEDIFF takes no time with a zone.
        epoch = cast(text("1970-01-01"), "TIMESTAMP")
        return self.from_microseconds(call("DATEDIFF", verbatim("microsecond"), epoch, cast(time, "TIMESTAMP")))


class Redshift(PostgresRelative):
    dialect = RedshiftDialect("redshift")
    binds_views = True
    # To read a shared or external table, Redshift enters it in the local catalog, which READ ONLY forbids.
    begin_statement = "BEGIN"

    def _list_columns(self, database: str | None, schemas: Sequence[str]) -> list[ListedColumn]:
        # Unlike information_schema, these views have external tables and late-binding views.
        view = "svv_columns"
        if database and database.lower() != self.default_database:
            names = "database_name AS table_catalog, schema_name AS table_schema, table_name, column_name"
            view = f"(SELECT {names}, data_type, ordinal_position FROM svv_all_columns) AS rh_columns"
        here = self._in_condition("table_catalog", [database.lower()] if database else [])
        return self._list_columns_from(view, f"{self._in_condition('table_schema', schemas)} AND {here}")
