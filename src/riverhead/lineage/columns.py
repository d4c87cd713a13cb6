"""Trace column lineage across a project. A node's SQL is parsed when it is first needed."""

from collections.abc import Callable, Container, Iterator, Mapping
from functools import partial

from sqlglot import exp

from riverhead.domain.definitions import ProjectNode
from riverhead.lineage.graph import Graph
from riverhead.lineage.parser import parse_query
from riverhead.lineage.relation import ROWS, Ref, Relation, normalize_column, table_of
from riverhead.lineage.resolver import EPHEMERAL_PREFIX, Resolver

Rewrite = Callable[[exp.Query], exp.Query]
_WITH_SQL = frozenset({"model", "snapshot", "test"})


class ColumnLineage:
    def __init__(self, nodes: Mapping[str, ProjectNode], adapter: str | None, graph: Graph | None = None) -> None:
        self.nodes = nodes
        self.graph = graph or Graph({unique_id: node.parents for unique_id, node in nodes.items()})
        self._adapter = adapter
        self._relations: dict[str, Relation | None] = {}
        self._tables: dict[str, Relation] = {}

    def relation(self, unique_id: str) -> Relation | None:
        """Return what a node's SQL produces, or None if it has no SQL or the SQL cannot be traced."""
        for current in self._parents_first(unique_id, self._relations):
            node = self.nodes.get(current)
            self._relations[current] = self.resolve(node, node.sql) if node else None
        return self._relations[unique_id]

    def resolve(
        self, node: ProjectNode, sql: str | None, *, exact_dates: bool = False, rewrite: Rewrite | None = None
    ) -> Relation | None:
        """Follow any version of a node's SQL, or a rewritten copy of it, over its parents as they are now."""
        has_sql = node.type in _WITH_SQL and node.language != "python"
        if not (sql and has_sql and (query := parse_query(sql, self._adapter))):
            return None
        resolver = Resolver(partial(self._find_table, node), (node.table_name or "").lower(), exact_dates=exact_dates)
        try:
            return resolver.query(rewrite(query) if rewrite else query, {})
        except Exception:  # no shape of SQL may keep a run from being recorded
            return None

    def why_not_traced(self, unique_id: str) -> str | None:
        """Return why a node's columns cannot be traced to its parents, or None if they can or it has no parents."""
        node = self.nodes.get(unique_id)
        if node is None or node.type not in _WITH_SQL or not node.parents:
            return None
        if node.language == "python":
            return "it is a Python model"
        if not node.sql:
            return "no compiled SQL has been recorded for it"
        relation = self.relation(unique_id)
        if relation is None:
            return "its SQL could not be parsed"
        if not relation.is_traced:
            return "its SQL moves values without naming their columns"
        return None if relation.rows.tables else "its SQL does not reference its parent tables"

    def columns(self, unique_id: str) -> list[str]:
        """Return a node's column names, from its SQL and its parents, then from the catalog and the YAML."""
        self.relation(unique_id)
        return list(self._table(unique_id).columns)

    def knows_all_columns(self, unique_id: str) -> bool:
        self.relation(unique_id)
        return self._table(unique_id).complete

    def inputs(self, unique_id: str, column: str) -> Iterator[tuple[Ref, str]]:
        """Yield the parents' columns that a column depends on, each with its role: value, filter, join or group."""
        relation = self.relation(unique_id)
        if relation and (value := relation.value(column)):
            yield from ((ref, "value") for ref in value.inputs if ref[1] != ROWS)
            yield from relation.rows.refs()

    def _parents_first(self, unique_id: str, done: Container[str]) -> Iterator[str]:
        """Yield a node after its ancestors. There is no recursion, since a project can be hundreds of models deep."""
        stack, entered = [unique_id], set()
        while stack:
            current = stack.pop()
            if current in done:
                continue
            if current not in entered:
                entered.add(current)
                stack += [current, *(parent for parent in self.graph.parents(current) if parent not in entered)]
            else:
                yield current

    def _readable(self, node: ProjectNode) -> list[ProjectNode]:
        """Return a node's parents, and what lies above an ephemeral one that dbt has pasted into its SQL."""
        parents = [self.nodes[parent] for parent in node.parents if parent in self.nodes]
        pasted = [p.unique_id for p in parents if p.materialization == "ephemeral" and not p.sql]
        return parents + [self.nodes[n] for n in self.graph.upstream(pasted) if n in self.nodes] if pasted else parents

    def _table(self, unique_id: str) -> Relation:
        if unique_id not in self._tables:
            node, relation = self.nodes[unique_id], self._relations.get(unique_id)
            declared = [*node.catalog_columns, *node.declared_columns]
            names = dict.fromkeys([*(relation.columns if relation else ()), *map(normalize_column, declared)])
            if relation and relation.complete and node.type == "model":
                names = dict.fromkeys(relation.columns)
            else:  # a union goes by position, and only the catalog knows the order
                names = dict.fromkeys(map(normalize_column, node.catalog_columns)) | names
            complete = bool(node.catalog_columns or (relation and relation.complete))
            self._tables[unique_id] = table_of(unique_id, names, complete=complete)
        return self._tables[unique_id]

    def _find_table(self, node: ProjectNode, database: str, schema: str, name: str) -> Relation | None:
        if name.startswith(EPHEMERAL_PREFIX):
            parents = [self.nodes[parent] for parent in node.parents if parent in self.nodes]
            # One with no SQL of its own on record is followed where dbt has pasted it in.
            wanted = name.removeprefix(EPHEMERAL_PREFIX)
            matches = [p for p in parents if p.sql and wanted in (p.name.lower(), (p.table_name or "").lower())]
        else:
            matches = [parent for parent in self._readable(node) if normalize_column(parent.table_name) == name]
            if name == (node.table_name or "").lower() and schema == (node.schema or "").lower():
                matches = [parent for parent in matches if (parent.schema or "").lower() == schema]
        # A deferred parent is read from another schema than its own, so the closest match will do.
        matches.sort(key=lambda p: ((p.schema or "").lower() != schema, (p.database or "").lower() != database))
        return self._table(matches[0].unique_id) if matches else None
