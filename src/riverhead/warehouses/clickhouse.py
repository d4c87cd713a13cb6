"""Connect to ClickHouse over HTTP, through clickhouse-connect."""

import math
import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from riverhead.domain.errors import NoSuchTableError, WarehouseError
from riverhead.domain.tables import Table, TableColumn, TableHints, TypeClass
from riverhead.domain.values import as_dict
from riverhead.warehouses.base import ListedColumn, ResultSet, deadline
from riverhead.warehouses.client import ClientWarehouse
from riverhead.warehouses.dialect import Dialect, Sql, call, number, text
from riverhead.warehouses.types import TypeNames

_HTTP_PORTS = {9000: 8123, 9440: 8443}  # by the port of the native protocol
_MISSING = ("(UNKNOWN_TABLE)", "(UNKNOWN_DATABASE)")
_AROUND_MESSAGE = re.compile(r"^.*?DB::Exception: | \(version .*| \(for url .*", re.DOTALL)


class ClickHouseDialect(Dialect):
    """It relies on no setting, since an account that can only read may not change any."""

    types = TypeNames({"int8": "tinyint", "float": "real", "fixedstring": "char", "date32": "date"})
    random = "randCanonical()"
    except_distinct = "EXCEPT DISTINCT"
    lag = "lagInFrame"
    max_aggregates = 400  # a query may have 256 KiB
    system_schemas = ("information_schema", "system")
    table_options = " ENGINE = MergeTree ORDER BY tuple()"
    schema_keyword = "DATABASE"
    stored_types = {  # noqa: RUF012
        "text": "Nullable(String)",
        "integer": "Nullable(Int32)",
        "bigint": "Nullable(Int64)",
        "double": "Nullable(Float64)",
        "boolean": "Nullable(Bool)",
        "timestamp": "Nullable(DateTime64(6, 'UTC'))",
    }

    def as_instant(self, iso_text: Sql) -> Sql:
        return call("parseDateTime64BestEffort", iso_text, number(6), text("UTC"))

    def as_timestamp(self, iso_text: Sql) -> Sql:
        return self.as_instant(iso_text)

    def variance(self, value: Sql) -> Sql:
        return call("varSampStable", value)

    def seconds(self, time: Sql, kind: TypeClass) -> Sql:
        instant = call("toDateTime64", time, number(6), text("UTC"))
        return self.from_microseconds(call("toUnixTimestamp64Micro", instant))


class ClickHouse(ClientWarehouse):
    """What ClickHouse calls a database is dbt's schema, and there is no level above it."""

    dialect = ClickHouseDialect("clickhouse")

    @property
    def default_database(self) -> None:
        return None

    def columns(self, table: Table) -> list[TableColumn]:
        described = self.query(f"DESCRIBE TABLE {self.dialect.relation(table)}", f"columns of {table.full_name}")
        return [self.dialect.column(*row[:2]) for row in described.rows if row[2] != "EPHEMERAL"]

    def hints(self, table: Table) -> TableHints:
        """Return the count of rows as the version. It is no estimate to sample by, since SAMPLE needs a key."""
        exact = self.dialect.exact(table)
        place = ", ".join(map(self.dialect.literal, (exact.schema or "", exact.name)))
        sql = f"SELECT total_rows FROM system.tables WHERE (database, name) = ({place}) AND total_rows IS NOT NULL"
        rows = self.query(sql, f"size of {table.full_name}").rows
        return TableHints(version=str(rows[0][0]) if rows else None)

    def _result_type(self, sql: str, label: str) -> str:
        return str(self.query(f"DESCRIBE ({sql})", label).rows[0][1])

    def _list_columns(self, database: str | None, schemas: Sequence[str]) -> list[ListedColumn]:
        sql = f"""SELECT database, table, name, type FROM system.columns WHERE {self._in_condition("database", schemas)}
            AND NOT startsWith(table, '.inner') ORDER BY database, table, position"""
        return [(None, *row[:2], self.dialect.column(*row[2:])) for row in self.query(sql, "list of tables").rows]

    def _fetch(self, sql: str, max_rows: int | None) -> ResultSet:
        with self._session() as client:
            seconds, query_id = self.query_limits.timeout_seconds, str(uuid.uuid4())

            def stop() -> None:
                with suppress(Exception):  # the query may have ended meanwhile
                    client.command(f"KILL QUERY WHERE query_id = '{query_id}' ASYNC")

            with self._interruptible(stop), deadline(seconds, stop):
                result = client.query(
                    sql if max_rows is None else f"SELECT * FROM ({sql}\n) LIMIT {max_rows}",
                    settings=self._settings(client) | {"query_id": query_id},
                    query_formats={"FixedString": "string"},
                    query_tz="UTC",
                )
                return ResultSet(tuple(result.column_names), list(map(tuple, result.result_rows)))

    def _write(self, statements: Sequence[str]) -> None:
        with self._session() as client:
            for sql in statements:
                client.command(sql, settings=self._settings(client))

    def _rename_sql(self, kind: str, old: Table, new: Table) -> str:
        return f"RENAME TABLE {self.dialect.relation(old)} TO {self.dialect.relation(new)}"

    def _settings(self, client: Any) -> dict[str, Any]:
        """Return those of our settings that this account may change."""
        wanted = {"session_timezone": "UTC", "max_execution_time": math.ceil(self.query_limits.timeout_seconds)}
        wanted |= {} if self.limits.writes else {"readonly": 2}
        known = client.server_settings
        return {name: value for name, value in wanted.items() if name in known and not known[name].readonly}

    def _error_for(self, error: Exception) -> WarehouseError:
        message = _AROUND_MESSAGE.sub("", str(error))
        return (NoSuchTableError if message.rstrip().endswith(_MISSING) else WarehouseError)(self._error_text(message))

    def _connect(self) -> Any:
        from clickhouse_connect import get_client

        target, port = self.target, int(self.target.get("port") or 0)
        files: dict[str, Any] = {
            name: str(target.path(file)) for name in ("client_cert", "client_cert_key") if (file := target.get(name))
        }
        return get_client(
            host=target.get("host") or "localhost",
            port=_HTTP_PORTS.get(port, port) or None,
            username=target.get("user") or "default",
            password=str(target.get("password") or ""),
            interface="https" if target.is_on("secure") else "http",
            verify=target.is_on("verify", default=True),
            server_host_name=target.get("server_host_name"),
            settings=as_dict(target.get("custom_settings")),
            connect_timeout=int(target.get("connect_timeout") or 10),
            send_receive_timeout=math.ceil(self.limits.timeout_seconds) + 30,
            autogenerate_session_id=False,  # a session runs one query at a time
            client_name="riverhead",
            **files,
        )
