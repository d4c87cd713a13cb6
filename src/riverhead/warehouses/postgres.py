"""Connect to Postgres through psycopg."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from riverhead.domain.errors import NoSuchTableError, WarehouseError
from riverhead.domain.tables import Table, TableColumn, TableHints, TypeClass
from riverhead.warehouses.base import Limits, ListedColumn, ResultSet, Warehouse
from riverhead.warehouses.changes import Change
from riverhead.warehouses.dialect import Dialect, Sql, call, text
from riverhead.warehouses.profiles import Target
from riverhead.warehouses.types import TypeNames

if TYPE_CHECKING:  # the dialect is also used where psycopg is not installed
    from psycopg import Connection

_SETTINGS = {
    "timezone": "UTC",
    "standard_conforming_strings": "on",
    "jit": "off",  # compiling hundreds of aggregates takes longer than running them
}
_MISSING = ("42P01", "3F000")  # no such table, no such schema
_CANCELLED = "57014"
# pg_catalog, unlike information_schema, has materialized views and whole type names. A domain counts as its base.
_COLUMN = (
    "a.attname, format_type(a.atttypid, a.atttypmod), format_type(COALESCE(NULLIF(t.typbasetype, 0), t.oid), NULL)"
)
_COLUMNS = "pg_attribute a JOIN pg_type t ON t.oid = a.atttypid AND a.attnum > 0 AND NOT a.attisdropped"
# A table that was never analyzed has no estimate of its rows, and a replica does not count writes.
_HINTS = """
    SELECT CASE WHEN reltuples > 0 THEN reltuples ELSE pg_relation_size(oid) / 100 END,
    CASE WHEN NOT pg_is_in_recovery() THEN concat_ws(' ', relfilenode, pg_relation_size(oid),
        pg_stat_get_tuples_inserted(oid), pg_stat_get_tuples_updated(oid), pg_stat_get_tuples_deleted(oid)) END
    FROM pg_class WHERE oid = CAST({} AS regclass) AND relkind IN ('r', 'm')
"""


class PostgresDialect(Dialect):
    types = TypeNames(
        {"serial": "integer", "bigserial": "bigint", "smallserial": "smallint"}
        | {"datetimetz": "timestamptz", "longinteger": "bigint"}  # as dbt's driver names them
    )
    unbounded_types = ("real", "double", "decimal")
    max_aggregates = 1_600  # of 1,664 entries in a select list
    system_schemas = ("information_schema", "pg_catalog")
    stored_types = Dialect.stored_types | {"text": "TEXT"}

    def folded(self, name: str) -> str:
        return name.lower()

    def seconds(self, time: Sql, kind: TypeClass) -> Sql:
        return call("DATE_PART", text("epoch"), time)  # EXTRACT gives a numeric, which is far slower


def timeout_setting(limits: Limits) -> str:
    return str(math.ceil(limits.timeout_seconds * 1000))


class Postgres(Warehouse):
    dialect = PostgresDialect("postgres")
    binds_views = moves_dependents = True

    def __init__(self, target: Target, limits: Limits) -> None:
        super().__init__(target, limits)
        self._idle: list[Connection] = []

    def columns(self, table: Table) -> list[TableColumn]:
        relation = self.dialect.literal(self.dialect.relation(table))
        sql = f"SELECT {_COLUMN} FROM {_COLUMNS} WHERE a.attrelid = CAST({relation} AS regclass) ORDER BY a.attnum"
        return [self._column(*row) for row in self.query(sql, f"columns of {table.full_name}").rows]

    def hints(self, table: Table) -> TableHints:
        relation = self.dialect.literal(self.dialect.relation(table))
        rows = self.query(_HINTS.format(relation), f"size of {table.full_name}").rows
        return TableHints(int(rows[0][0]), rows[0][1]) if rows else TableHints()

    def log_in(self) -> None:
        if not self._has_connected:
            self._idle.append(self._try_connect(self._connect))

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _fetch(self, sql: str, max_rows: int | None) -> ResultSet:
        # Only a named cursor leaves rows on the server, but it rules out a parallel plan.
        with self._transaction() as connection, connection.cursor("" if max_rows is None else "riverhead") as cursor:
            cursor.execute(sql.encode())
            rows = cursor.fetchall() if max_rows is None else cursor.fetchmany(max_rows)[:max_rows]
            return ResultSet(tuple(column.name for column in cursor.description or ()), rows)

    def _write(self, statements: Sequence[str]) -> None:
        with self._transaction() as connection:
            for sql in statements:
                connection.execute(sql.encode())

    def change_relations(self, changes: Sequence[Change]) -> list[str]:
        from riverhead.warehouses.postgres_views import change_with_dependents  # loads psycopg

        with self._transaction() as connection:
            return change_with_dependents(connection, self.dialect, changes)

    def _result_type(self, sql: str, label: str) -> str:
        return str(self.query(f"SELECT CAST(pg_typeof(({sql})) AS text)", label).rows[0][0])

    def _list_columns(self, database: str | None, schemas: Sequence[str]) -> list[ListedColumn]:
        sql = f"""SELECT current_database(), n.nspname, c.relname, {_COLUMN} FROM {_COLUMNS}
            JOIN pg_class c ON c.oid = a.attrelid JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND c.relpersistence <> 't'
            AND has_schema_privilege(n.oid, 'USAGE') AND {self._in_condition("n.nspname", schemas)}
            AND {self._in_condition("current_database()", [database.lower()] if database else [])}
            ORDER BY 2, 3, a.attnum"""
        return [(row[0], row[1], row[2], self._column(*row[3:])) for row in self.query(sql, "list of tables").rows]

    def _column(self, name: str, data_type: str, base_type: str) -> TableColumn:
        return replace(self.dialect.column(name, base_type), data_type=data_type)

    @contextmanager
    def _transaction(self) -> Iterator["Connection"]:
        """Yield a connection inside a transaction.

        Settings last only for that transaction, so that they hold behind a pooler and affect no other client.
        """
        import psycopg

        settings = _SETTINGS | {"statement_timeout": timeout_setting(self.query_limits)}
        settings |= {name: str(value) for name in ("search_path", "role") if (value := self.target.get(name))}
        setting = ", ".join(["set_config(%s, %s, true)"] * len(settings))
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._try_connect(self._connect)
        began = monotonic()
        try:
            with connection.transaction(force_rollback=not self.limits.writes), self._interruptible(connection.cancel):
                connection.execute(f"SELECT {setting}".encode(), [part for pair in settings.items() for part in pair])
                yield connection
        except psycopg.Error as error:
            if error.sqlstate == _CANCELLED and monotonic() - began >= self.query_limits.timeout_seconds:
                raise self._timeout_error() from None
            kind = NoSuchTableError if error.sqlstate in _MISSING else WarehouseError
            raise kind(self._error_text(error.diag.message_primary or error)) from None
        finally:
            if not connection.closed:
                self._idle.append(connection)

    def _connect(self) -> "Connection":
        import psycopg

        target = self.target
        options: dict[str, Any] = {name: target.get(name) for name in ("host", "port", "user", "sslmode")}
        for name in ("sslcert", "sslkey", "sslrootcert"):
            if file := target.get(name):
                options[name] = file if (name, file) == ("sslrootcert", "system") else target.path(file)
        connection = psycopg.connect(
            dbname=target.require("dbname", "database"),
            password=target.get("password", "pass"),
            connect_timeout=target.get("connect_timeout") or 10,
            keepalives_idle=target.get("keepalives_idle") or 60,
            application_name="riverhead",
            client_encoding="utf8",
            prepare_threshold=None,
            **options,
        )
        connection.read_only = not self.limits.writes
        return connection
