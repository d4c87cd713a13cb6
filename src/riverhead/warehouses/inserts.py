"""Build CREATE TABLE and INSERT statements, split to fit the engine's limit on a statement's size."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache

from riverhead.domain.formats import truncate
from riverhead.domain.tables import Table
from riverhead.warehouses.dialect import Dialect

MAX_TEXT_BYTES = 65_535  # as in Elementary; Redshift holds no more
_MAX_ROWS = 10_000  # Snowflake has a limit on a list of values
_LABEL_BYTES = 100


def create_table(dialect: Dialect, table: Table, columns: Mapping[str, str]) -> str:
    """Return a CREATE TABLE statement. `columns` maps each name to a key of `Dialect.stored_types`."""
    fields = (f"{dialect.quoted(dialect.folded(name))} {dialect.stored_types[kind]}" for name, kind in columns.items())
    return f"CREATE TABLE IF NOT EXISTS {dialect.relation(table)} ({', '.join(fields)}){dialect.table_options}"


def inserts(dialect: Dialect, table: Table, columns: Iterable[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    names = ", ".join(dialect.quoted(dialect.folded(name)) for name in columns)
    prefix = f"INSERT INTO {dialect.relation(table)} ({names}) VALUES\n"
    room = dialect.max_statement_bytes - len(prefix.encode()) - _LABEL_BYTES
    pending: list[str] = []
    used = 0
    for row in rows:
        max_bytes = MAX_TEXT_BYTES
        while (size := len((values := _values(dialect, row, max_bytes)).encode()) + 2) > room:
            max_bytes //= 2
        if used + size > room or len(pending) == _MAX_ROWS:
            yield prefix + ",\n".join(pending)
            pending, used = [], 0
        pending.append(values)
        used += size
    if pending:
        yield prefix + ",\n".join(pending)


def _values(dialect: Dialect, row: Sequence[object], max_bytes: int) -> str:
    return f"({', '.join(['NULL' if value is None else _constant(dialect, value, max_bytes) for value in row])})"


@lru_cache(maxsize=1_024, typed=True)  # most repeat from row to row
def _constant(dialect: Dialect, value: object, max_bytes: int) -> str:
    if isinstance(value, str):
        fitting = len(value.encode()[: max_bytes - 2].decode(errors="ignore"))  # the ellipsis takes 3 bytes
        return dialect.literal(truncate(value, fitting))
    if isinstance(value, datetime):
        return f"CAST('{value:%Y-%m-%d %H:%M:%S.%f}' AS {dialect.stored_types['timestamp']})"
    if isinstance(value, float):  # without an exponent it would be a decimal
        return f"{value:.16e}" if math.isfinite(value) else "NULL"
    return str(value).upper()
