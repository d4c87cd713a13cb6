"""Reading and writing many rows at once."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable, Table, bindparam, func, select

T = TypeVar("T")
Values = Mapping[str, Any]

_ROWS_IN_MEMORY = 2_000


def batches(items: Iterable[T], size: int = _ROWS_IN_MEMORY) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def fetch(db: Connection, query: Executable) -> list[Any]:
    return list(db.execute(query))


def insert_rows(db: Connection, table: Table, rows: Iterable[Values]) -> None:
    """Each row is a statement with bound values, so no statement grows with the project."""
    for batch in batches(rows):
        db.execute(table.insert(), batch)


def insert_in_scope(db: Connection, table: Table, scope_id: int, rows: Iterable[Values]) -> list[int]:
    """Insert rows and return their keys, in order. The scope's lock keeps other writers' rows out."""
    last = db.scalar(select(func.max(table.c.id))) or 0
    insert_rows(db, table, ({**row, "scope_id": scope_id} for row in rows))
    # `+ 0` keeps the planner on the primary key.
    new = select(table.c.id).where(table.c.id > last, table.c.scope_id + 0 == scope_id)
    return list(db.scalars(new.order_by(table.c.id)))


def insert_one(db: Connection, table: Table, row: Values) -> int:
    key: int = db.execute(table.insert().returning(table.c.id), row).scalar_one()
    return key


def update_rows(db: Connection, table: Table, rows: Iterable[Values]) -> None:
    """Each row names its `id`, and all name the same columns."""
    statement = table.update().where(table.c.id == bindparam("row_id"))
    for batch in batches(rows):
        db.execute(statement, [{"row_id" if k == "id" else k: v for k, v in row.items()} for row in batch])
