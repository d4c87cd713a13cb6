"""Store column lineage for searches. It is computed when a search first needs it, so that no run pays for it."""

from importlib.metadata import version

import msgspec

from riverhead.catalog.queries import edges
from riverhead.domain.digests import digest
from riverhead.domain.resources import column_id
from riverhead.domain.scopes import Scope
from riverhead.lineage.relation import Ref
from riverhead.lineage.traces import Trace, TracedLineage
from riverhead.store.database import Store
from riverhead.store.lineage import ProjectIndex
from riverhead.store.locks import lock_scope


def refresh_column_edges(store: Store, scope: Scope, stamp: str) -> None:
    with store.reading() as db:
        project = ProjectIndex(db, scope.id)
        project.add_sql(list(project.nodes))
        vertices = edges.column_vertices(db, scope.id)
        known = {key: msgspec.json.decode(text, type=Trace) for key, text in edges.load_traces(db, scope.id)}

    def vertex(ref: Ref) -> int:
        # A column that is not in the catalog still carries lineage, under a negative key.
        return vertices.get(column_id(*ref)) or -int(digest([scope.id, ref])[:15], 16)

    lineage = TracedLineage(project.nodes, scope.adapter, known, f"{version('riverhead')} {version('sqlglot')}")
    pairs = {(vertex(up), vertex(down)) for up, down in lineage.dependencies()}
    new = {key: msgspec.json.encode(each).decode() for key, each in lineage.traces.items() if each != known.get(key)}
    with store.writing() as db:
        lock_scope(db, scope.id)
        edges.save_column_edges(db, scope.id, pairs, stamp)
        edges.save_traces(db, scope.id, new, lineage.traces.keys())
