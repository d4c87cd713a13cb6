"""Read and write many rows at once."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from importlib import import_module
from itertools import islice
from operator import itemgetter
from typing import Any, TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    Delete,
    Dialect,
    Executable,
    Insert,
    Select,
    Table,
    Update,
    bindparam,
    func,
    select,
)

from riverhead.domain.pages import Paging

T = TypeVar("T")
Values = Mapping[str, Any]
_Builder = Callable[[Table, Dialect], Insert | Update | Delete]

_BATCH_SIZE = 2_000


def batches(items: Iterable[T], size: int = _BATCH_SIZE) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def fetch(db: Connection, query: Executable) -> list[Any]:
    return list(db.execute(query).all())


def fetch_in(db: Connection, query: "Select[Any]", column: ColumnElement[Any], values: Iterable[object]) -> list[Any]:
    """Fetch the rows whose column has one of these values, in batches so that no statement grows too large."""
    return [row for batch in batches(values) for row in fetch(db, query.where(column.in_(batch)))]


def paged(db: Connection, query: "Select[Any]", paging: Paging) -> tuple[list[Any], int]:
    """Return one page of rows, and the total number of rows."""
    rows = fetch(db, query.offset(paging.offset).limit(paging.limit))
    if not paging.offset and (paging.limit is None or len(rows) < paging.limit):
        return rows, len(rows)
    return rows, db.scalar(select(func.count()).select_from(query.order_by(None).subquery())) or 0


def stream(db: Connection, query: "Select[Any]") -> Iterator[Any]:
    """Iterate over a result that may be too large to hold in memory."""
    return iter(db.execute(query.execution_options(yield_per=10_000)))


def insert_rows(db: Connection, table: Table, rows: Iterable[Values]) -> None:
    """Insert rows that all have the same keys. Keys that are not columns are ignored, and so is `id`."""
    _execute_many(db, table, _insert, rows)


def insert_new_rows(db: Connection, table: Table, rows: Iterable[Values]) -> None:
    """Insert rows like `insert_rows`, but skip any that would violate a unique index."""
    _execute_many(db, table, _insert_if_new, rows)


def insert_in_scope(db: Connection, table: Table, scope_id: int, rows: Iterable[Values]) -> list[int]:
    """Insert rows and return their keys, in order. The scope's lock keeps other writers' rows out."""
    last = db.scalar(select(func.max(table.c.id))) or 0
    insert_rows(db, table, ({**row, "scope_id": scope_id} for row in rows))
    # `+ 0` keeps the planner on the primary key.
    new = select(table.c.id).where(table.c.id > last, table.c.scope_id + 0 == scope_id)
    return list(db.scalars(new.order_by(table.c.id)).all())


def insert_one(db: Connection, table: Table, row: Values) -> int:
    key: int = db.execute(table.insert().returning(table.c.id), row).scalar_one()
    return key


def update_rows(db: Connection, table: Table, rows: Iterable[Values]) -> None:
    """Update rows by their primary key. All rows must have the same keys."""
    _execute_many(db, table, _update, rows)


def delete_rows(db: Connection, table: Table, rows: Iterable[Values]) -> None:
    """Delete rows by their primary key."""
    _execute_many(db, table, _delete, rows)


def shared_keys(
    db: Connection, table: Table, wanted: Collection[tuple[Any, ...]], *among: ColumnElement[bool]
) -> dict[tuple[Any, ...], int]:
    """Return the key of each row, given as its values after `id`, and insert the rows that `among` does not find."""
    if not wanted:
        return {}
    query = select(table).where(*among)
    keys = {row[1:]: row[0] for row in fetch(db, query)}
    if new := [row for row in wanted if row not in keys]:
        insert_rows(db, table, (dict(zip(table.c.keys()[1:], row, strict=True)) for row in new))
        keys = {row[1:]: row[0] for row in fetch(db, query)}
    return keys


def _insert(table: Table, dialect: Dialect) -> Insert:
    return table.insert()


def _insert_if_new(table: Table, dialect: Dialect) -> Insert:
    statement: Insert = import_module(f"sqlalchemy.dialects.{dialect.name}").insert(table).on_conflict_do_nothing()
    return statement


def _update(table: Table, dialect: Dialect) -> Update:
    return table.update().where(*(key == bindparam(key.name) for key in table.primary_key))


def _delete(table: Table, dialect: Dialect) -> Delete:
    return table.delete().where(*(key == bindparam(key.name) for key in table.primary_key))


def _execute_many(db: Connection, table: Table, build: _Builder, rows: Iterable[Values]) -> None:
    """Run one statement with bound values for each row, so that no statement grows with the project.

    The values go straight to the driver, since SQLAlchemy's work on each one would double the time of a large ingest.
    """
    for batch in batches(rows):
        given = {name: list(map(itemgetter(name), batch)) for name in batch[0] if name in table.c}
        if build in (_update, _delete):
            keys = [name for name in given if not table.c[name].primary_key]
        else:  # SQLite's driver is slowest at binding a null, so leave out the columns that have nothing else
            keys = [name for name, values in given.items() if name != "id" and values.count(None) < len(batch)]
        sql, converters = _compile(build, table, db.dialect, tuple(keys))
        if build is _insert and db.dialect.name == "postgresql" and len(batch) > 1:
            names = ", ".join(db.dialect.identifier_preparer.quote(name) for name, _ in converters)
            sql = f"COPY {db.dialect.identifier_preparer.format_table(table)} ({names}) FROM STDIN"
        columns = [
            [None if v is None else convert(v) for v in given[name]] if convert else given[name]
            for name, convert in converters
        ]
        db.exec_driver_sql(sql, list(zip(*columns, strict=True)))


@lru_cache(maxsize=512)
def _compile(
    build: _Builder, table: Table, dialect: Dialect, keys: tuple[str, ...]
) -> tuple[str, list[tuple[str, Any]]]:
    compiled = build(table, dialect).compile(dialect=dialect, column_keys=list(keys), for_executemany=True)
    names = compiled.positiontup or ()
    return str(compiled), [(name, table.c[name].type.dialect_impl(dialect).bind_processor(dialect)) for name in names]
