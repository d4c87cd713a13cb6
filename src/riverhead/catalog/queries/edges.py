"""Store the lineage between resources, for searches.

A dbt resource and its table are one vertex, the table's, so that neither is upstream of the other.
"""

from collections.abc import Mapping, Set

from sqlalchemy import Connection, func, select

from riverhead.domain.definitions import TEST_TYPES
from riverhead.domain.digests import digest
from riverhead.store.rows import batches, delete_rows, fetch, insert_rows
from riverhead.store.schema import catalog_tables, edges, nodes, resources, scopes, traces

TABLES, COLUMNS = "table", "column"
VERTEX = func.coalesce(resources.c.twin_id, resources.c.id)


def replace_edges(db: Connection, scope_id: int, kind: str, wanted: Set[tuple[int, int]]) -> None:
    query = select(edges.c.upstream, edges.c.downstream, edges.c.id).filter_by(scope_id=scope_id, kind=kind)
    stored = {(up, down): key for up, down, key in fetch(db, query)}
    for batch in batches(key for pair, key in stored.items() if pair not in wanted):
        db.execute(edges.delete().where(edges.c.id.in_(batch)))
    new = sorted((up, down) for up, down in wanted - stored.keys() if up != down)
    insert_rows(
        db, edges, ({"scope_id": scope_id, "kind": kind, "upstream": up, "downstream": down} for up, down in new)
    )


def column_vertices(db: Connection, scope_id: int) -> Mapping[str, int]:
    query = select(resources.c.public_id, VERTEX).where(
        resources.c.scope_id == scope_id, resources.c.type == "dbt_column"
    )
    return dict(fetch(db, query))


def stale_column_edges(db: Connection, scope_id: int) -> str | None:
    """If anything that column lineage rests on has changed, return the stamp to save with the new edges."""
    sql = select(
        func.count(), func.sum(nodes.c.compiled_id), func.sum(nodes.c.definition_id), func.max(nodes.c.state_since)
    )
    reported = select(func.max(catalog_tables.c.generated_at), func.count()).where(
        catalog_tables.c.scope_id == scope_id
    )
    facts = [
        *db.execute(sql.where(nodes.c.scope_id == scope_id, nodes.c.type.not_in(TEST_TYPES))).one(),
        *db.execute(reported).one(),
    ]
    stamp = digest(list(map(str, facts)))
    return None if stamp == db.scalar(select(scopes.c.column_edges_stamp).where(scopes.c.id == scope_id)) else stamp


def save_column_edges(db: Connection, scope_id: int, wanted: Set[tuple[int, int]], stamp: str) -> None:
    replace_edges(db, scope_id, COLUMNS, wanted)
    db.execute(scopes.update().where(scopes.c.id == scope_id).values(column_edges_stamp=stamp))


def load_traces(db: Connection, scope_id: int) -> list[tuple[str, str]]:
    return fetch(db, select(*traces.c["digest", "trace"]).filter_by(scope_id=scope_id))


def save_traces(db: Connection, scope_id: int, new: Mapping[str, str], used: Set[str]) -> None:
    stored = fetch(db, select(*traces.c["id", "digest"]).filter_by(scope_id=scope_id))
    delete_rows(db, traces, ({"id": key} for key, hashed in stored if hashed in new or hashed not in used))
    insert_rows(db, traces, ({"scope_id": scope_id, "digest": key, "trace": text} for key, text in new.items()))
