"""Run a user's query as one read-only statement with a deadline, and give the same values on SQLite and Postgres."""

import re
import sqlite3
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal
from math import ceil, isfinite
from pathlib import Path
from typing import Any

from riverhead.domain.errors import RiverheadError
from riverhead.domain.scopes import Scope
from riverhead.store import views
from riverhead.store.database import Store
from riverhead.store.deadline import query_timeout, sqlite_query_timeout

_DriverRows = Generator[Sequence[Any], None, None]  # the first row holds the column names

_READ_ACTIONS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_STORED_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}")
_QUERY_START = re.compile(
    r"(?:\s|--[^\n]*|/\*.*?\*/)*(?P<with>with\b\s*(?P<recursive>recursive\b)?)?", re.IGNORECASE | re.DOTALL
)
_ONLY_SELECT = "only one SELECT statement is allowed; queries are read-only"
_MAX_ROW_BYTES, _FETCH_ROWS = 32_000_000, 1_000
_TOO_BIG = f"a value or row in the query's result is larger than the limit of {_MAX_ROW_BYTES // 10**6} MB"
_TOO_BIG_MARKER = "riverhead_row_too_big"

sqlite3.register_converter("BOOLEAN", lambda stored: stored != b"0")


def run_query(
    store: Store, query: str, timeout: float, only: Sequence[Scope] | None
) -> Generator[list[Any], None, None]:
    """Yield the names of the columns, and then each row as it is read.

    With `only`, Elementary's relations hold the rows of those scopes alone.
    """
    file = store.sqlite_file()
    if only is not None:
        with store.reading() as db:
            query = _restrict_to_scopes(query, only, db.dialect.default_schema_name or "main")
    with closing(_run_on_sqlite(file, query, timeout) if file else _run_on_postgres(store, query, timeout)) as rows:
        yield list(next(rows))
        for row in rows:
            yield [_json_value(value) for value in row]


def _restrict_to_scopes(query: str, only: Sequence[Scope], schema: str) -> str:
    """Shadow each view that the query names with a common table expression."""
    keys = ", ".join(str(scope.id) for scope in only) or "NULL"
    prefix = '"' + schema.replace('"', '""') + '"'
    shadows = ", ".join(
        f"{name} AS (SELECT * FROM {prefix}.{name} WHERE (riverhead_project, riverhead_environment) IN "
        f"(SELECT project, environment FROM {prefix}.scopes WHERE id IN ({keys})))"
        for name in views.definitions()
        if name in query.lower() and not re.search(rf"\b{name}\s+as\s*\(", query, re.IGNORECASE)
    )
    if not shadows:
        return query
    opening = _QUERY_START.match(query)
    assert opening
    return f"WITH {opening['recursive'] or ''} {shadows}{',' if opening['with'] else ''} {query[opening.end() :]}"


def _run_on_sqlite(file: Path, query: str, timeout: float) -> _DriverRows:
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, detect_types=sqlite3.PARSE_DECLTYPES)) as db:
            # A table function writes its own declaration on first use, which the authorizer would refuse.
            db.execute("SELECT 1 FROM json_each('[]'), json_tree('[]'), pragma_table_info('')")
            db.set_authorizer(_authorize)
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_ROW_BYTES)
            with sqlite_query_timeout(db, timeout):
                cursor = db.execute(query)
                if cursor.description is None:
                    raise RiverheadError(_ONLY_SELECT)
                yield [column[0] for column in cursor.description]
                yield from cursor
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", None)  # errors that the driver raises itself have no code
        hint = f" ({_ONLY_SELECT})" if isinstance(error, sqlite3.ProgrammingError) else ""
        known = {sqlite3.SQLITE_TOOBIG: _TOO_BIG, sqlite3.SQLITE_AUTH: _ONLY_SELECT}
        raise RiverheadError(known.get(code or 0, _failure(f"{error}{hint}"))) from None


def _authorize(action: int, name: str | None, *_: object) -> int:
    allowed = action in _READ_ACTIONS or (action == sqlite3.SQLITE_PRAGMA and name == "table_info")
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _run_on_postgres(store: Store, query: str, timeout: float) -> _DriverRows:
    import psycopg

    deadline = time.monotonic() + timeout
    with store.reading() as db:
        db.exec_driver_sql("SET LOCAL timezone = 'UTC'")
        driver: Any = db.connection.driver_connection
        try:
            # Postgres accepts only a single query in a cursor, which rules out every other statement.
            with (
                query_timeout(db, timeout),
                driver.cursor("as_written") as written,
                driver.cursor("guarded") as guarded,
            ):
                written.execute(query)
                guarded.execute(_with_size_check(query))
                yield [column.name for column in written.description or ()]
                fetched = _FETCH_ROWS
                while fetched == _FETCH_ROWS:
                    # Postgres times each statement by itself.
                    if (left := deadline - time.monotonic()) <= 0:
                        raise psycopg.errors.QueryCanceled
                    driver.execute(f"SET LOCAL statement_timeout = {ceil(left * 1000)}")
                    fetched = 0
                    with closing(driver.cursor().stream(f"FETCH {_FETCH_ROWS} FROM guarded")) as rows:  # one by one
                        for row in rows:
                            fetched += 1
                            yield row
        except psycopg.Error as error:
            cause = error.diag.message_primary or str(error)
            hint = f" ({_ONLY_SELECT})" if isinstance(error, psycopg.errors.SyntaxError) else ""
            raise RiverheadError(_TOO_BIG if _TOO_BIG_MARKER in cause else _failure(f"{cause}{hint}")) from None


def _failure(cause: str) -> str:
    return f"the query failed: {cause}. The tables are listed in docs/sql-tables.md"


def _with_size_check(query: str) -> str:
    """Make the server fail at a row that is too large, since the driver would receive it whole."""
    if ";" in query:
        from sqlglot import TokenType, tokenize

        query = query[: max(t.end for t in tokenize(query, "postgres") if t.token_type != TokenType.SEMICOLON) + 1]
    size = "pg_column_size(result.*)"
    fails = f"CAST('{_TOO_BIG_MARKER}' || {size} AS boolean)"  # plain SQL has no other way to raise an error
    return (
        f"SELECT * FROM (SELECT * FROM ({query}\n) AS written OFFSET 0) AS result "
        f"WHERE CASE WHEN {size} > {_MAX_ROW_BYTES} THEN {fails} ELSE true END"
    )


def _json_value(value: Any) -> Any:
    if isinstance(value, str) and len(value) == 26 and _STORED_TIME.fullmatch(value):
        return value.replace(" ", "T").removesuffix(".000000") + "Z"
    if isinstance(value, datetime):
        return (value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value).isoformat() + "Z"
    if isinstance(value, Decimal):
        value = int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, float):
        return value if isfinite(value) else str(value)
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, date):
        return value.isoformat()
    return value if value is None or isinstance(value, str | int | dict) else str(value)
