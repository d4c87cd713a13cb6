"""Put other relations under the same names on Postgres, which ties grants and views to a relation and not to its name.

A dependent view is replaced in place, so it keeps its owner, grants and comments, and the views that read it.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import psycopg
from msgspec.structs import replace

from riverhead.domain.errors import WarehouseError
from riverhead.domain.tables import Table
from riverhead.warehouses.changes import Change, CreateView, DropView, Rename
from riverhead.warehouses.dialect import Dialect

_READERS = """
    SELECT CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(a.grantee)) END
    FROM pg_class c, aclexplode(COALESCE(c.relacl, acldefault('r', c.relowner))) a
    WHERE c.oid = %s::regclass AND a.privilege_type = 'SELECT'
"""
_DEPENDENT_VIEWS = """
    SELECT format('%%I.%%I', n.nspname, v.relname), array_to_string(v.reloptions, ', '), pg_get_viewdef(v.oid),
        array_agg(DISTINCT t.relname::text)
    FROM pg_depend d JOIN pg_class t ON t.oid = d.refobjid JOIN pg_rewrite r ON r.oid = d.objid
    JOIN pg_class v ON v.oid = r.ev_class JOIN pg_namespace n ON n.oid = v.relnamespace
    WHERE d.classid = 'pg_rewrite'::regclass AND t.oid = ANY(%(old)s::regclass[]) AND v.oid <> ALL(%(old)s::regclass[])
    GROUP BY v.oid, n.nspname ORDER BY 1
"""
_COLUMNS = """
    SELECT quote_ident(attname), format_type(atttypid, atttypmod) FROM pg_attribute
    WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""


class _View(NamedTuple):
    name: str
    options: str | None
    query: str
    reads: list[str]  # the names, among those that change hands


def change_with_dependents(db: psycopg.Connection, dialect: Dialect, changes: Sequence[Change]) -> list[str]:
    """Make changes to one schema, inside the caller's transaction. Return warnings for the user."""
    dropped = {c.view: replace(c.view, name=f"{c.view.name}_replaced") for c in changes if isinstance(c, DropView)}
    renamed = {change.old: change.new for change in changes if isinstance(change, Rename)}
    filled = {*renamed.values(), *(change.view for change in changes if isinstance(change, CreateView))}
    # A view is dropped last, once nothing reads it. Until then it stands aside.
    leaving = {old: new for old, new in renamed.items() if old in filled} | dropped
    schema = next(iter(filled | {*dropped})).schema
    db.execute("SELECT set_config('search_path', %s, true)", [dialect.quoted(schema)])
    names = {old: dialect.relation(old) for old in leaving}
    readers = {name: [row[0] for row in db.execute(_READERS, [name])] for old, name in names.items() if old in filled}
    views = [_View(*row) for row in db.execute(_DEPENDENT_VIEWS, {"old": list(names.values())})]

    for change in changes:
        if isinstance(change, CreateView):
            db.execute(change.creation.encode())
        else:
            old, new = (change.old, change.new) if isinstance(change, Rename) else (change.view, dropped[change.view])
            db.execute(f"ALTER TABLE {dialect.relation(old)} RENAME TO {dialect.quoted(new.name)}".encode())
    for name, roles in readers.items():
        if roles:
            db.execute(f"GRANT SELECT ON {name} TO {', '.join(roles)}".encode())
    warnings = []
    for view in views:
        read = {old: aside for old, aside in leaving.items() if old.name in view.reads}
        try:
            warnings += _move(db, dialect, view, read)
        except WarehouseError as error:
            if read.keys() & dropped.keys():
                raise WarehouseError(f"first drop the view {view.name}, which cannot be moved: {error}") from None
            warnings.append(f"view {view.name} still reads the old tables; drop and recreate it. Cause: {error}")
    if dropped:
        db.execute(f"DROP VIEW {', '.join(map(dialect.relation, dropped.values()))}".encode())
    return warnings


def _move(db: psycopg.Connection, dialect: Dialect, view: _View, read: Mapping[Table, Table]) -> list[str]:
    """Make a view read what now has the names that it was written with."""
    options, causes = f"WITH ({view.options})" if view.options else "", []
    for query, lost in _rewrites(db, dialect, view, read):
        try:
            with db.transaction():
                db.execute(f"CREATE OR REPLACE VIEW {view.name} {options} AS {query}".encode())
        except psycopg.Error as error:
            causes.append(error.diag.message_primary or str(error))
        else:
            return [f"view {view.name} now reads null for columns that are gone: {', '.join(lost)}"] if lost else []
    raise WarehouseError(causes[0])


def _rewrites(
    db: psycopg.Connection, dialect: Dialect, view: _View, read: Mapping[Table, Table]
) -> Iterator[tuple[str, list[str]]]:
    """Yield queries for the view, the least changed first, each with the columns that it has to do without."""
    yield view.query, []

    # Postgres does not let a view's columns change their types.
    typed = ", ".join(f"CAST({name} AS {kind}) AS {name}" for name, kind in _columns(db, view.name).items())
    yield f"SELECT {typed} FROM ({view.query.rstrip(';')}) AS moved", []

    # The view's text now has the old relations' new names. CTEs of those names give the new rows in the old shape.
    shims, lost = [], list[str]()
    for table, aside in read.items():
        had, has = _columns(db, dialect.relation(aside)), _columns(db, dialect.relation(table))
        lost += [name for name in had if name not in has]
        values = ", ".join(f"CAST({name if name in has else 'NULL'} AS {kind}) AS {name}" for name, kind in had.items())
        shims.append(
            f"{dialect.quoted(aside.name)} AS NOT MATERIALIZED (SELECT {values} FROM {dialect.relation(table)})"
        )
    [(query,)] = db.execute("SELECT pg_get_viewdef(%s::regclass)", [view.name]).fetchall()
    yield f"WITH {', '.join(shims)} SELECT {typed} FROM ({query.rstrip(';')}) AS moved", list(dict.fromkeys(lost))


def _columns(db: psycopg.Connection, relation: str) -> dict[str, str]:
    return dict(db.execute(_COLUMNS, [relation]).fetchall())
