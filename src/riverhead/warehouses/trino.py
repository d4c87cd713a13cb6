"""Connect to Trino through its Python client."""

import math
import re
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

from riverhead.domain.errors import NoSuchTableError, UnreachableError, WarehouseError
from riverhead.domain.tables import Table, TableColumn, TypeClass
from riverhead.domain.values import as_dict
from riverhead.warehouses.base import ListedColumn, ResultSet, Warehouse
from riverhead.warehouses.dialect import Dialect, Sql, call, cast, text

_MISSING = ("TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND", "CATALOG_NOT_FOUND")
_HTTP_SECONDS = 30


class TrinoDialect(Dialect):
    max_aggregates = 400  # planning takes time in the square of their number
    stored_types = Dialect.stored_types | {"timestamp": "TIMESTAMP(6)"}
    max_statement_bytes = 250_000  # Athena takes no more

    def folded(self, name: str) -> str:
        return name.lower()

    def as_instant(self, iso_text: Sql) -> Sql:
        if iso_text.is_string:  # a finer constant than its column would have the column cast
            return cast(iso_text, "TIMESTAMP(0) WITH TIME ZONE")
        return cast(call("REGEXP_REPLACE", iso_text, text(r"(\d)T"), text("$1 ")), "TIMESTAMP(6) WITH TIME ZONE")

    def seconds(self, time: Sql, kind: TypeClass) -> Sql:
        return call("TO_UNIXTIME", time)


class Trino(Warehouse):
    """Sends its settings with each query, because Trino has no sessions."""

    dialect = TrinoDialect("trino")
    fixes_view_columns = True

    def columns(self, table: Table) -> list[TableColumn]:
        sql = f"SELECT * FROM {self.dialect.relation(table)} LIMIT 0"
        description, _ = self._run(self._read_statement(sql, f"columns of {table.full_name}"), None)
        return [self.dialect.column(name, data_type) for name, data_type, *_ in description]

    def log_in(self) -> None:
        if not self._has_connected:
            self._try_connect(self._check_connection)

    def close(self) -> None:
        """Do nothing, since no connection stays open between queries."""

    def _fetch(self, sql: str, max_rows: int | None) -> ResultSet:
        description, rows = self._run(sql, max_rows)
        return ResultSet(tuple(column[0] for column in description), [tuple(row) for row in rows])

    def _write(self, statements: Sequence[str]) -> None:
        for sql in statements:
            self._run(sql, None)

    def _result_type(self, sql: str, label: str) -> str:
        return str(self._run(self._read_statement(sql, label), None)[0][0][1])

    def _list_columns(self, database: str | None, schemas: Sequence[str]) -> list[ListedColumn]:
        catalog = database or self.target.require("database", "catalog")
        # Trino's names are in lower case, and a bare column spares it from listing every schema.
        condition = f"table_schema IN ({', '.join(map(self.dialect.literal, schemas))})" if schemas else "1 = 1"
        return self._list_columns_from(f"{self.dialect.quoted(catalog)}.information_schema.columns", condition)

    def _run(self, sql: str, max_rows: int | None) -> tuple[list[Any], list[Any]]:
        from trino.exceptions import TrinoQueryError

        self.log_in()
        try:
            return self._execute(sql, max_rows)
        except TrinoQueryError as error:
            if error.error_name == "EXCEEDED_TIME_LIMIT":
                raise self._timeout_error() from None
            message = re.sub(r"^line \d+:\d+: ", "", self._error_text(error.message))
            raise (NoSuchTableError if error.error_name in _MISSING else WarehouseError)(message) from None
        except Exception as error:  # the client's errors, and those of HTTP beneath it, share no root
            raise WarehouseError(self._error_text(error)) from None

    def _check_connection(self) -> None:
        if not self._has_connected:
            self._execute(self._read_statement("SHOW CATALOGS", "connecting"), None)

    def _execute(self, sql: str, max_rows: int | None) -> tuple[list[Any], list[Any]]:
        from trino.dbapi import connect

        time_limit = {"query_max_run_time": f"{math.ceil(self.query_limits.timeout_seconds * 1000)}ms"}
        properties = as_dict(self.target.get("session_properties")) | time_limit
        connection = connect(**self._options, session_properties=properties)  # type: ignore[no-untyped-call]
        with closing(connection), closing(connection.cursor()) as cursor, self._interruptible(cursor.cancel):
            cursor.execute(sql)
            rows = cursor.fetchall() if max_rows is None else cursor.fetchmany(max_rows)[:max_rows]
            return cursor.description, rows

    @cached_property
    def _options(self) -> dict[str, Any]:
        target, auth = self.target, self._authentication()
        verify = True if (certificate := target.get("cert")) is None else certificate
        return {
            "host": target.require("host"),
            "port": int(target.require("port")),
            "user": target.get("impersonation_user", "user"),
            "catalog": target.get("database", "catalog"),
            "schema": target.get("schema"),
            "auth": auth,
            "http_scheme": "https" if auth else target.get("http_scheme") or "http",
            "verify": str(target.path(verify)) if isinstance(verify, str) else verify,
            **{name: target.get(name) for name in ("http_headers", "client_tags", "roles")},
            "source": "riverhead",
            "timezone": "UTC",
            "request_timeout": _HTTP_SECONDS,
        }

    def _authentication(self) -> Any:
        from trino import auth

        target = self.target
        match method := target.get("method") or "none":
            case "none":
                return None
            case "ldap":
                return auth.BasicAuthentication(str(target.require("user")), str(target.require("password")))
            case "jwt":
                return auth.JWTAuthentication(target.require("jwt_token"))
            case "certificate":
                files = (target.path(target.require(name)) for name in ("client_certificate", "client_private_key"))
                return auth.CertificateAuthentication(*map(str, files))
            case "oauth" | "oauth_console":
                return auth.OAuth2Authentication()
            case "kerberos" | "gssapi":
                kind = auth.KerberosAuthentication if method == "kerberos" else auth.GSSAPIAuthentication
                names = ("service_name", "principal", "force_preemptive", "hostname_override", "delegate")
                given = {name: value for name in names if (value := target.get(name)) is not None}
                if method == "kerberos":
                    given.setdefault("service_name", "trino")
                return kind(config=target.get("krb5_config"), ca_bundle=target.get("cert"), **given)
        raise UnreachableError(f"unknown Trino authentication method '{method}'; check `method` in the connection")
