"""Store each definition and each compiled SQL text once in a scope, under its hash."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime

from msgspec.structs import asdict
from sqlalchemy import Connection, select

from riverhead.domain.definitions import Column, Definition, Node
from riverhead.domain.digests import digest
from riverhead.store.rows import batches, fetch, fetch_in, insert_in_scope, insert_rows, update_rows
from riverhead.store.schema import UNVETTED, compiled_code, definition_columns, definitions

_FIELDS = [name for name in Definition.__struct_fields__ if name != "columns"]


class CodeStore:
    """Saves definitions and compiled SQL in one transaction. A manifest and its results name the same ones."""

    def __init__(self, db: Connection, scope_id: int) -> None:
        self._db, self._scope_id = db, scope_id
        self._definitions: dict[str, int] = {}
        self._compiled: dict[bool, dict[str | None, int]] = {False: {}, True: {}}

    def save_definitions(self, nodes: Iterable[Node], at: datetime) -> Mapping[str, int]:
        """Return the key of each node's definition, by digest."""
        db, keys = self._db, self._definitions
        wanted = {node.digest: node.definition for node in nodes if node.digest not in keys}
        query = select(*definitions.c["digest", "id"]).filter_by(scope_id=self._scope_id)
        keys.update(fetch_in(db, query, definitions.c.digest, sorted(wanted)))
        new = [hashed for hashed in wanted if hashed not in keys]
        rows = (asdict(wanted[hashed]) | {"digest": hashed, "first_seen_at": at} for hashed in new)
        keys.update(zip(new, insert_in_scope(db, definitions, self._scope_id, rows), strict=True))
        columns = (asdict(column) | {"definition_id": keys[h]} for h in new for column in wanted[h].columns)
        insert_rows(db, definition_columns, columns)
        return keys

    def save_compiled(self, texts: Iterable[str | None], *, vetted: bool = False) -> Mapping[str | None, int]:
        """Return the key of each text."""
        db, saved = self._db, self._compiled[vetted]
        wanted = {digest(code): code for code in texts if code and code not in saved}
        query = select(*compiled_code.c["digest", "id", "vetted"]).filter_by(scope_id=self._scope_id)
        known = fetch_in(db, query, compiled_code.c.digest, sorted(wanted))
        update_rows(db, compiled_code, ({"id": key, "vetted": True} for _, key, was in known if vetted and not was))
        keys = {hashed: key for hashed, key, _ in known}
        new = [hashed for hashed in wanted if hashed not in keys]
        rows = ({"digest": hashed, "code": wanted[hashed], "vetted": vetted} for hashed in new)
        keys.update(zip(new, insert_in_scope(db, compiled_code, self._scope_id, rows), strict=True))
        saved.update((code, keys[hashed]) for hashed, code in wanted.items())
        return saved


def mark_vetted(db: Connection, scope_id: int, nodes: Iterable[Node]) -> None:
    """Mark stored definitions as vetted once they also arrive from a trusted source."""
    query = select(*definitions.c["id", "digest"]).where(definitions.c.scope_id == scope_id, UNVETTED)
    if unvetted := fetch(db, query):
        vetted = {node.digest for node in nodes if not node.definition.unvetted}
        update_rows(db, definitions, ({"id": key, "unvetted": False} for key, hashed in unvetted if hashed in vetted))


def load_definitions(db: Connection, keys: Iterable[int]) -> dict[int, Definition]:
    loaded = {}
    for batch in batches(set(keys)):
        columns = defaultdict(list)
        query = select(definition_columns).where(definition_columns.c.definition_id.in_(batch))
        for c in fetch(db, query.order_by(definition_columns.c.id)):
            columns[c.definition_id].append(Column(c.name, c.data_type, c.description, c.tags, c.meta, c.quoted))
        for row in db.execute(select(definitions).where(definitions.c.id.in_(batch))).mappings():
            fields = {name: row[name] for name in _FIELDS if row[name] is not None}
            loaded[row["id"]] = Definition(**fields, columns=tuple(columns[row["id"]]))
    return loaded


def load_compiled(db: Connection, keys: Iterable[int]) -> dict[int, str]:
    return dict(fetch_in(db, select(*compiled_code.c["id", "code"]), compiled_code.c.id, set(keys)))


def vetted_sql(db: Connection, scope_id: int, texts: Iterable[str | None]) -> set[str]:
    """Return those of these texts that may be run in the warehouse."""
    wanted = {digest(code): code for code in texts if code}
    query = select(compiled_code.c.digest).filter_by(scope_id=scope_id, vetted=True)
    return {wanted[hashed] for (hashed,) in fetch_in(db, query, compiled_code.c.digest, wanted)}
