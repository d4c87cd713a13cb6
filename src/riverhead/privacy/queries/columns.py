"""Read and write users' marks, guesses from values, and the key of hidden labels."""

import secrets
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Select, Text, func, select, type_coerce

from riverhead.domain.definitions import Column, Definition, ProjectNode
from riverhead.lineage.relation import Ref
from riverhead.privacy.core.marks import TABLE_TYPES
from riverhead.store.discovered import load_discovered
from riverhead.store.nodes import IN_PROJECT
from riverhead.store.rows import batches, fetch, insert_new_rows
from riverhead.store.schema import definition_columns, definitions, label_keys, nodes, personal_columns

_FIELDS = ("unique_id", "unvetted", "type", "name", "database", "schema", "table_name", "tags", "meta")


def described_tables(db: Connection, scope_id: int) -> list[Definition]:
    """Return the project's tables with their tags and meta, and with only the columns that have either.

    An unvetted definition comes with the latest vetted one, so that an upload cannot take a mark away.
    """
    is_table = nodes.c.type.in_(TABLE_TYPES)
    current = select(nodes.c.definition_id).where(nodes.c.scope_id == scope_id, is_table, IN_PROJECT)
    vetted = select(func.max(definitions.c.id)).filter_by(scope_id=scope_id).where(definitions.c.unvetted.is_not(True))
    tables = _load_tags_and_meta(db, current)
    for batch in batches([table.unique_id for table in tables if table.unvetted]):
        tables += _load_tags_and_meta(
            db, vetted.where(definitions.c.unique_id.in_(batch)).group_by(definitions.c.unique_id)
        )
    return tables


def table_versions(db: Connection, scope_id: int) -> dict[str, tuple[int, int | None]]:
    """Return the keys of the definition and the compiled SQL of each table in the project."""
    query = select(*nodes.c["unique_id", "definition_id", "compiled_id"]).filter_by(scope_id=scope_id)
    query = query.where(nodes.c.type.in_(TABLE_TYPES), IN_PROJECT, nodes.c.definition_id.is_not(None))
    return {unique_id: (definition_id, compiled_id) for unique_id, definition_id, compiled_id in fetch(db, query)}


def _load_tags_and_meta(db: Connection, keys: "Select[Any]") -> list[Definition]:
    c, columns = definition_columns.c, defaultdict(list)
    query = select(*c["definition_id", "name", "tags", "meta"]).where(c.definition_id.in_(keys))
    for row in fetch(db, query.where((c.tags != ()) | (type_coerce(c.meta, Text) != "{}"))):
        columns[row.definition_id].append(Column(row.name, tags=row.tags, meta=row.meta))
    query = select(*definitions.c["id", *_FIELDS]).where(definitions.c.id.in_(keys.correlate(None)))
    return [
        Definition(**{n: v for n, v in zip(_FIELDS, values, strict=True) if v is not None}, columns=tuple(columns[key]))
        for key, *values in fetch(db, query)
    ]


def discovered_nodes(db: Connection, scope_id: int) -> dict[str, ProjectNode]:
    """Return the tables that were discovered in the warehouse, as nodes for lineage."""
    return {
        key: ProjectNode(
            key,
            "table",
            table.name or key,
            database=table.database,
            schema=table.schema,
            table_name=table.name,
            source_name=table.schema,
            catalog_columns=tuple(column.name for column in table.columns),
        )
        for key, table in load_discovered(db, scope_id).items()
    }


def load_detected_kinds(db: Connection, scope_id: int) -> dict[Ref, str]:
    """Return the columns whose values have looked personal, each with what they looked like."""
    query = select(*personal_columns.c["unique_id", "name", "kind"]).filter_by(scope_id=scope_id)
    return {(unique_id, name): kind for unique_id, name, kind in fetch(db, query)}


def save_detected_kinds(db: Connection, scope_id: int, kinds: Mapping[Ref, str]) -> None:
    rows = ({"scope_id": scope_id, "unique_id": key, "name": name, "kind": kind} for (key, name), kind in kinds.items())
    insert_new_rows(db, personal_columns, rows)


def read_label_key(db: Connection) -> bytes | None:
    stored = db.scalar(select(label_keys.c.secret))
    return bytes.fromhex(stored) if stored else None


def ensure_label_key(db: Connection) -> bytes:
    """Return the key of hidden labels. It is created on first use, so that a new store is empty and can take a copy."""
    if key := read_label_key(db):
        return key
    insert_new_rows(db, label_keys, [{"purpose": "segments", "secret": secrets.token_hex(32)}])
    return read_label_key(db) or b""
