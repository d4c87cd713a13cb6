"""Remember the lineage that upload-only tokens have changed, so that such an upload cannot unmask a column."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from riverhead.domain.definitions import Definition
from riverhead.privacy.queries.columns import table_versions
from riverhead.store.cursors import read_cursor, save_cursor
from riverhead.store.database import Connection
from riverhead.store.definitions import load_compiled, load_definitions


class TrustedTable(Struct, frozen=True):
    """A table as it was before the first unapproved upload changed or removed it."""

    definition: Definition
    sql: str | None


def load_trusted(db: Connection, scope_id: int) -> dict[str, TrustedTable]:
    return read_cursor(db, _name(scope_id), dict[str, TrustedTable]) or {}


def trust_lineage(db: Connection, scope_id: int) -> None:
    """Make the current lineage the trusted one. The caller holds the scope's lock."""
    if load_trusted(db, scope_id):
        _save(db, scope_id, {})


@contextmanager
def preserving_lineage(db: Connection, scope_id: int) -> Iterator[None]:
    """Keep the old version of each table that the block changes or removes. The caller holds the scope's lock."""
    before = table_versions(db, scope_id)
    yield
    after, trusted = table_versions(db, scope_id), load_trusted(db, scope_id)
    if changed := {key: old for key, old in before.items() if after.get(key) != old and key not in trusted}:
        defined = load_definitions(db, (definition_id for definition_id, _ in changed.values()))
        compiled = load_compiled(db, (compiled_id for _, compiled_id in changed.values() if compiled_id))
        for key, (definition_id, compiled_id) in changed.items():
            trusted[key] = TrustedTable(replace(defined[definition_id], code=None), compiled.get(compiled_id or 0))
        _save(db, scope_id, trusted)


def _save(db: Connection, scope_id: int, trusted: Mapping[str, TrustedTable]) -> None:
    save_cursor(db, _name(scope_id), trusted)


def _name(scope_id: int) -> str:
    return f"trusted-lineage:{scope_id}"
