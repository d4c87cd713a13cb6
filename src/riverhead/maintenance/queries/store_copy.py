"""Copy a store row for row, whatever its engine and format. The source is only read."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from alembic import command
from sqlalchemy import Connection, DateTime, MetaData, Table, func, inspect, select, table, type_coerce, union
from sqlalchemy.exc import DBAPIError
from sqlalchemy.types import NullType

from riverhead.domain.errors import StoreError
from riverhead.store import schema, version
from riverhead.store.locks import lock_schema
from riverhead.store.migrate import alembic_config, migrate
from riverhead.store.views import drop_views

_VERSION_TABLE = "alembic_version"
_FILLED_BY_MIGRATIONS = {_VERSION_TABLE, schema.booleans.name}
_CURRENT_STATE_TABLES = {
    *("scopes", "settings", "resources", "meta_values", "edges", "catalog_tables", "attachments", "trust"),
    *("nodes", "definitions", "definition_columns", "compiled_code", "checks", "monitors", "personal_columns"),
}
_REFERENCED_BY_NODES = {
    "definitions": ("id", "definition_id"),
    "definition_columns": ("definition_id", "definition_id"),
    "compiled_code": ("id", "compiled_id"),
}
_BATCH_SIZE, _CODE_BATCH_SIZE = 2_000, 50


def copy_rows(source: Connection, destination: Connection, name: str, *, history: bool = True) -> dict[str, int]:
    """Copy all rows to an empty destination, and return the counts by table. Errors call the destination `name`.

    An older store is copied in its own format, and the copy is then migrated.
    """
    found = version.stored_version(source)
    assert found
    lock_schema(destination, exclusive=True)
    present = require_empty(destination, name)
    is_ready = found == version.stored_version(destination) == version.CURRENT
    if not is_ready:
        _drop_tables(destination, present)
        command.upgrade(alembic_config(destination), found)
    layout = MetaData()
    layout.reflect(destination)
    wanted = layout.tables.keys() - _FILLED_BY_MIGRATIONS if history else _CURRENT_STATE_TABLES
    copied = {t.name: _copy(source, destination, t, history=history) for t in layout.sorted_tables if t.name in wanted}
    if not is_ready:
        migrate(destination, found, None)
    return copied


def require_empty(db: Connection, name: str) -> set[str]:
    """Raise `StoreError` unless the database is empty or holds an empty store. Return the names of its tables."""
    names = set(inspect(db).get_table_names())
    ours = {*schema.metadata.tables, _VERSION_TABLE} if version.stored_version(db) else set()
    if foreign := names - ours:
        raise StoreError(f"{name} has a non-Riverhead table, `{min(foreign)}`; copy to a new file, database or schema")
    if any(db.scalar(select(1).select_from(table(each)).limit(1)) for each in names - _FILLED_BY_MIGRATIONS):
        raise StoreError(f"{name} already holds data, which a copy never overwrites; choose an empty destination")
    return names


def _drop_tables(db: Connection, names: set[str]) -> None:
    drop_views(db)
    for name in [*(each.name for each in reversed(schema.metadata.sorted_tables)), _VERSION_TABLE]:
        if name in names:
            db.exec_driver_sql(f"DROP TABLE {name}")


def _copy(source: Connection, destination: Connection, table: Table, *, history: bool) -> int:
    """Copy one table from driver to driver, since SQLAlchemy's work on each value would take most of the time."""
    query = select(*(type_coerce(each, NullType()) for each in table.c)).order_by(*table.primary_key)
    if not history and table.name in _REFERENCED_BY_NODES:  # copy only the versions that a node refers to
        column, reference = _REFERENCED_BY_NODES[table.name]
        used = union(select(schema.nodes.c[reference]), select(schema.nodes.c[f"ran_{reference}"]))
        query = query.where(table.c[column].in_(used))
    size, count = _CODE_BATCH_SIZE if "code" in table.c else _BATCH_SIZE, 0
    insert = _insert_into_postgres if destination.dialect.name == "postgresql" else _insert_into_sqlite
    try:
        for rows in source.execute(query.execution_options(yield_per=size)).partitions():
            insert(destination, table, rows)
            count += len(rows)
    except (DBAPIError, destination.dialect.loaded_dbapi.Error) as error:  # from either store
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise StoreError(f"cannot copy the table {table.name}, so nothing was copied: {cause}") from error
    if insert is _insert_into_postgres and "id" in table.c:
        highest = select(func.max(table.c.id)).scalar_subquery()
        destination.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), highest)))
    return count


def _insert_into_postgres(db: Connection, table: Table, rows: Sequence[Any]) -> None:
    """Insert rows with COPY, which accepts SQLite's times and booleans as they are."""
    driver: Any = db.connection.driver_connection
    names = ", ".join(f'"{each.name}"' for each in table.c)
    with driver.cursor() as cursor, cursor.copy(f"COPY {table.name} ({names}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def _insert_into_sqlite(db: Connection, table: Table, rows: Sequence[Any]) -> None:
    values = list(map(list, rows))
    for index in (index for index, each in enumerate(table.c) if isinstance(each.type, DateTime)):
        for row in values:
            if isinstance(row[index], datetime):
                row[index] = row[index].isoformat(" ", "microseconds")
    db.exec_driver_sql(f"INSERT INTO {table.name} VALUES ({', '.join('?' * len(table.c))})", list(map(tuple, values)))
