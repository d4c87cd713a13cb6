"""Define the SQL functions that SQLite and Postgres spell differently."""

from typing import Any

from sqlalchemy import DateTime, Double, Text
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from riverhead.store.types import Utc


def _per_store(name: str, result: Any, *, sqlite: str, postgresql: str) -> type[FunctionElement[Any]]:
    function = type(name, (FunctionElement,), {"name": name, "type": result, "inherit_cache": True})

    def render(element: FunctionElement[Any], compiler: SQLCompiler, **options: Any) -> str:
        template = sqlite if compiler.dialect.name == "sqlite" else postgresql
        return template.format(*(compiler.process(argument, **options) for argument in element.clauses))

    compiles(function)(render)
    return function


# SQLite holds a time as the text `YYYY-MM-DD HH:MM:SS.ffffff`.
day_text = _per_store("day_text", Text(), sqlite="substr({0}, 1, 10)", postgresql="to_char({0}, 'YYYY-MM-DD')")
seconds_text = _per_store(
    "seconds_text", Text(), sqlite="substr({0}, 1, 19)", postgresql="to_char({0}, 'YYYY-MM-DD HH24:MI:SS')"
)
iso_text = _per_store(
    "iso_text",
    Text(),
    sqlite="(replace({0}, ' ', 'T') || 'Z')",
    postgresql="""to_char({0}, 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')""",
)
whole_seconds = _per_store(
    "whole_seconds", DateTime(), sqlite="(substr({0}, 1, 19) || '.000000')", postgresql="date_trunc('second', {0})"
)
seconds_between = _per_store(
    "seconds_between",
    Double(),
    sqlite="round((julianday({1}) - julianday({0})) * 86400)",
    postgresql="CAST(extract(epoch FROM {1} - {0}) AS DOUBLE PRECISION)",
)
time_at = _per_store(
    "time_at",  # takes the seconds since 1970
    DateTime(),
    sqlite="(datetime(CAST(round(({0}) * 1e6) AS INTEGER) / 1000000, 'unixepoch') "
    "|| '.' || substr('000000' || CAST(round(({0}) * 1e6) AS INTEGER), -6))",
    postgresql="(to_timestamp({0}) AT TIME ZONE 'UTC')",
)
time_of = _per_store(
    "time_of",  # takes the microseconds since 1970, which SQLite counts from the year 1 so that none is negative
    Utc(),
    sqlite="(datetime(({0} + 62135596800000000) / 1000000 - 62135596800, 'unixepoch') "
    "|| '.' || substr({0} + 62135596800000000, -6))",
    postgresql="(TIMESTAMP 'epoch' + ({0}) * INTERVAL '1 microsecond')",
)
id_text = _per_store(
    "id_text",
    Text(),
    sqlite="CASE length({0}) WHEN 16 THEN lower(hex({0})) ELSE rtrim(CAST({0} AS TEXT)) END",
    postgresql="CASE length({0}) WHEN 16 THEN encode({0}, 'hex') ELSE rtrim(convert_from({0}, 'UTF8')) END",
)
json_member = _per_store(
    "json_member", Text(), sqlite="json_extract({0}, '$.' || {1})", postgresql="(CAST({0} AS json) ->> {1})"
)
