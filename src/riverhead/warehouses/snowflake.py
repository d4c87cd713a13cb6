"""Connect to Snowflake through its Python connector."""

import base64
import json
import math
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from threading import Lock
from typing import Any, TypeVar

from riverhead.domain.errors import NoSuchTableError, UnreachableError, WarehouseError
from riverhead.domain.tables import Table, TableColumn, TableFacts, TableHints, TypeClass
from riverhead.warehouses.base import Limits, ListedColumn, ResultSet
from riverhead.warehouses.client import ClientWarehouse
from riverhead.warehouses.dialect import Dialect, Sql, call, cast, verbatim
from riverhead.warehouses.profiles import Target
from riverhead.warehouses.types import TypeNames

T = TypeVar("T")
Record = dict[str, Any]
_INTEGERS = ("int", "integer", "bigint", "smallint", "tinyint", "byteint")
_MISSING = 2003  # the number of the error, which also stands for a missing right
_MAX_SHOWN = 10_000  # SHOW lists no more
_INEXACT = ("is_external", "is_hybrid", "is_iceberg")  # the row counts of these tables lag, or are unknown
_PASSED_ON = (
    "user password role warehouse database schema host port protocol proxy_host proxy_port token "
    "authenticator workload_identity_provider workload_identity_entra_resource"
).split()
_LOGIN_SECONDS = 120  # a person may have to answer a second factor


class SnowflakeDialect(Dialect):
    random = "UNIFORM(0::FLOAT, 1::FLOAT, RANDOM())"
    types = TypeNames(
        dict.fromkeys(_INTEGERS, "decimal(38,0)")
        | dict.fromkeys(("real", "float4"), "double")
        | dict.fromkeys(("char", "character", "nchar", "nvarchar2"), "text")
        | dict.fromkeys(("timestamptz", "timestamp with time zone"), "timestamp_tz")
        | dict.fromkeys(("timestampltz", "timestamp with local time zone"), "timestamp_ltz")
        | {"timestampntz": "timestamp", "fixed": "decimal", "varbinary": "binary"},
        {r"^(time\w*|binary)\(\d+\)": r"\1"},
    )
    drops_leading_comments = True
    stored_types = Dialect.stored_types | {"timestamp": "TIMESTAMP_NTZ"}

    def folded(self, name: str) -> str:
        return name.upper()

    def as_instant(self, iso_text: Sql) -> Sql:
        return cast(iso_text, "TIMESTAMP_TZ")

    def as_timestamp(self, iso_text: Sql) -> Sql:
        return cast(iso_text, "TIMESTAMP_NTZ")  # an account can make plain TIMESTAMP mean any of the three

    def seconds(self, time: Sql, kind: TypeClass) -> Sql:
        stamp = cast(time, "TIMESTAMP_NTZ") if kind is TypeClass.DATE else time  # a date has no microseconds
        return self.from_microseconds(call("DATE_PART", verbatim("epoch_microsecond"), stamp))


class Snowflake(ClientWarehouse):
    """Reads metadata with SHOW, a schema at a time. Unlike `information_schema`, that wakes no virtual warehouse."""

    dialect = SnowflakeDialect("snowflake")
    fixes_view_columns = True

    def __init__(self, target: Target, limits: Limits) -> None:
        super().__init__(target, limits)
        self._longest_seconds = limits.timeout_seconds
        self._listing = Lock()
        self._columns_in, self._tables_in = self._once(self._columns_of_schema), self._once(self._tables_of_schema)

    def columns(self, table: Table) -> list[TableColumn]:
        exact = self._exact(table)
        if found := (self._columns_in(exact.database, exact.schema) or {}).get(exact.name):
            return found
        shown = self._show(f"COLUMNS IN TABLE {self.dialect.relation(exact)}", f"columns of {table.full_name}")
        if not shown:
            raise NoSuchTableError(f"{table.full_name} does not exist, or this role may not read it")
        return list(map(self._column, shown))

    def facts(self, table: Table, *, fresh: bool = False) -> TableFacts:
        """Return the row count. The time of the last change is not used, because maintenance also moves it."""
        return TableFacts(self._size(table, fresh=fresh).get("rows"))

    def hints(self, table: Table) -> TableHints:
        size = self._size(table)
        return TableHints(size["rows"], f"{size['rows']} {size.get('bytes')}") if size else TableHints()

    def _size(self, table: Table, *, fresh: bool = False) -> Record:
        exact = self._exact(table)
        if fresh:
            return self._tables_of_schema(exact.database, exact.schema, exact.name).get(exact.name, {})
        return self._tables_in(exact.database, exact.schema).get(exact.name, {})

    def _exact(self, table: Table) -> Table:
        exact = self.dialect.exact(table)
        schema = exact.schema or self.dialect.folded(self.default_schema or "public")
        return Table(exact.database or self.default_database, schema, exact.name)

    def _once(self, read: Callable[[str | None, str | None], T]) -> Callable[[str | None, str | None], T]:
        """Remember the listing of each schema. Threads that ask for it at the same time wait for the first."""
        remembered = cache(read)

        def listing(database: str | None, schema: str | None) -> T:
            with self._listing:
                return remembered(database, schema)

        return listing

    def _tables_of_schema(self, database: str | None, schema: str | None, name: str | None = None) -> dict[str, Record]:
        like = f" LIKE {self.dialect.literal(name)}" if name else ""
        place = self.dialect.quoted(database, schema)
        shown = self._show(f"TABLES{like} IN SCHEMA {place} LIMIT {_MAX_SHOWN}", f"sizes of the tables in {schema}")
        exact = (row for row in shown if row.get("rows") is not None and "Y" not in map(row.get, _INEXACT))
        return {row["name"]: {"rows": int(row["rows"]), "bytes": row.get("bytes")} for row in exact}

    def _columns_of_schema(self, database: str | None, schema: str | None) -> dict[str, list[TableColumn]] | None:
        """Return the columns of each table, or None if SHOW cannot list them all."""
        try:
            shown = self._show(f"COLUMNS IN SCHEMA {self.dialect.quoted(database, schema)}", f"columns in {schema}")
        except UnreachableError:
            raise
        except WarehouseError:
            return None
        found: dict[str, list[TableColumn]] = {}
        for row in shown:
            found.setdefault(row["table_name"], []).append(self._column(row))
        return found if len(shown) < _MAX_SHOWN else None

    def _list_columns(self, database: str | None, schemas: Sequence[str]) -> list[ListedColumn]:
        database = self.dialect.folded(database or str(self.target.require("database")))
        shown = self._show(f"TERSE SCHEMAS IN DATABASE {self.dialect.quoted(database)}", "list of schemas")
        listed: list[ListedColumn] = []
        for schema in (row["name"] for row in shown):
            if schema.lower() in self.dialect.system_schemas or (schemas and schema.lower() not in schemas):
                continue
            if (tables := self._columns_of_schema(database, schema)) is None:
                view = f"{self.dialect.quoted(database)}.information_schema.columns"
                listed += self._list_columns_from(view, f"table_schema = {self.dialect.literal(schema)}")
            else:
                listed += ((database, schema, name, column) for name, found in tables.items() for column in found)
        return listed

    def _show(self, what: str, label: str) -> list[Record]:
        answer = self.query(f"SHOW {what}", label)
        return [dict(zip(answer.columns, row, strict=True)) for row in answer.rows]

    def _column(self, shown: Record) -> TableColumn:
        spec = json.loads(shown["data_type"])
        names = {"FIXED": "NUMBER({precision},{scale})", "TEXT": "VARCHAR({length})", "REAL": "FLOAT"}
        return self.dialect.column(shown["column_name"], names.get(spec["type"], spec["type"]).format(**spec))

    def _result_type(self, sql: str, label: str) -> str:
        from snowflake.connector.constants import FIELD_ID_TO_NAME

        with self._session() as client, closing(client.cursor()) as cursor:
            return str(FIELD_ID_TO_NAME[cursor.describe(self._read_statement(sql, label))[0].type_code])

    def _fetch(self, sql: str, max_rows: int | None) -> ResultSet:
        with self._session() as client, closing(client.cursor()) as cursor, self._interruptible(self._cancel_all):
            cursor.execute(sql, timeout=math.ceil(self.query_limits.timeout_seconds))
            rows = cursor.fetchall() if max_rows is None else cursor.fetchmany(max_rows)
            return ResultSet(tuple(column[0] for column in cursor.description), list(map(tuple, rows)))

    def _write(self, statements: Sequence[str]) -> None:
        for sql in statements:
            self._fetch(sql, None)

    def _cancel_all(self) -> None:
        with closing(self._client.cursor()) as cursor:
            cursor.execute(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({int(self._client.session_id)})", timeout=10)

    def _error_for(self, error: Exception) -> WarehouseError:
        kind = NoSuchTableError if getattr(error, "errno", None) == _MISSING else WarehouseError
        return kind(self._error_text(getattr(error, "raw_msg", None) or error))

    def _connect(self) -> Any:
        from snowflake.connector import connect

        target, account = self.target, str(self.target.require("account")).replace("_", "-")
        options = {name: value for name in _PASSED_ON if (value := target.get(name)) is not None}
        options |= {"insecure_mode": True} if target.is_on("insecure_mode") else {}
        if "password" in options:  # YAML reads digits as a number
            options["password"] = str(options["password"])
        if method := str(options.get("authenticator", "")).lower():
            options |= {"client_store_temporary_credential": True, "client_request_mfa_token": True}
        if method == "jwt":
            options["authenticator"] = "oauth"
        elif method == "oauth" and target.get("oauth_client_id"):
            options["token"] = self._access_token(account)
        if target.get("private_key", "private_key_path"):
            options["private_key"] = self._private_key()
        if method != "workload_identity":  # else the connector probes the metadata addresses of the clouds
            options["platform_detection_timeout_seconds"] = 0
        session = {
            "TIMEZONE": "UTC",
            "DATE_INPUT_FORMAT": "AUTO",
            "TIMESTAMP_INPUT_FORMAT": "AUTO",
            "QUOTED_IDENTIFIERS_IGNORE_CASE": False,
            # The connector cancels a late query. This stops one that outlives our process.
            "STATEMENT_TIMEOUT_IN_SECONDS": math.ceil(self._longest_seconds),
            "QUERY_TAG": target.get("query_tag") or "riverhead",
        }
        options |= {"login_timeout": int(target.get("connect_timeout") or _LOGIN_SECONDS), "autocommit": True}
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # they are for programmers
            return connect(account=account, application="riverhead", session_parameters=session, **options)

    def _private_key(self) -> bytes:
        """Return the key as the connector takes it. A profile has it in a PEM file, as PEM, or as DER in Base64."""
        from cryptography.hazmat.primitives import serialization as keys

        target = self.target
        phrase = str(given).encode() if (given := target.get("private_key_passphrase")) else None
        key = str(target.get("private_key") or target.path(target.require("private_key_path")).read_text()).encode()
        is_pem = b"-----BEGIN" in key
        loaded = (keys.load_pem_private_key if is_pem else keys.load_der_private_key)(
            key if is_pem else base64.b64decode(key), phrase
        )
        return loaded.private_bytes(keys.Encoding.DER, keys.PrivateFormat.PKCS8, keys.NoEncryption())

    def _access_token(self, account: str) -> str:
        """Exchange the profile's refresh token for an access token."""
        import httpx

        target = self.target
        host, port = target.get("host") or f"{account}.snowflakecomputing.com", target.get("port") or 443
        answer = httpx.post(
            f"{target.get('protocol') or 'https'}://{host}:{port}/oauth/token-request",
            data={"grant_type": "refresh_token", "refresh_token": target.require("token")},
            auth=(target.require("oauth_client_id"), target.require("oauth_client_secret")),
            timeout=30,
        )
        if not answer.is_success:
            raise UnreachableError(f"the refresh token was refused with status {answer.status_code}; get a new one")
        return str(answer.json()["access_token"])
