"""Trace a whole project's columns, and parse only the nodes that earlier traces do not cover."""

from collections.abc import Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from riverhead.domain.definitions import ProjectNode
from riverhead.domain.digests import digest
from riverhead.lineage.columns import ColumnLineage
from riverhead.lineage.graph import reachable
from riverhead.lineage.relation import ROWS, Ref, Relation, table_of

_ANY_COLUMN = ""


class Trace(Struct, frozen=True, array_like=True, gc=False):
    """What a node's SQL was found to do with its parents' columns."""

    columns: list[str]
    complete: bool
    is_traced: bool
    rows: list[Ref]  # the columns that filter, join or group
    values: dict[str, list[Ref] | None]  # the inputs of each column that was asked for, if the SQL yields it


class TracedLineage(ColumnLineage):
    """`traces` holds each node's trace, under a hash of all that it rests on. `known` are those of an earlier time."""

    def __init__(
        self, nodes: Mapping[str, ProjectNode], adapter: str | None, known: Mapping[str, Trace], parser: str
    ) -> None:
        super().__init__(nodes, adapter)
        self._parser = parser  # the versions of the code that traces
        self.traces: dict[str, Trace] = {}
        self._keys: dict[str, str] = {}
        self._seen_as: dict[str, object] = {}
        for root in nodes:
            for node in filter(None, map(nodes.get, self._parents_first(root, self._keys))):
                self._add(node, known)

    def dependencies(self) -> Iterator[tuple[Ref, Ref]]:
        """Yield each pair of a column and a column that is made from it."""
        inputs: dict[Ref, list[Ref]] = {}

        def follow(ref: Ref) -> list[Ref]:
            return inputs.setdefault(ref, self._inputs(*ref))

        starts = ((node, column) for node, key in self._keys.items() for column in self.traces[key].columns)
        for ref in list(reachable(starts, follow)):
            yield from ((source, ref) for source in inputs[ref])

    def relation(self, unique_id: str) -> Relation | None:
        """Resolve this node alone, since the columns of its parents are in their traces."""
        if unique_id not in self._relations:
            self._relations[unique_id] = self.resolve(node := self.nodes[unique_id], node.sql)
        return self._relations[unique_id]

    def _add(self, node: ProjectNode, known: Mapping[str, Trace]) -> None:
        name = node.unique_id
        read = [self._seen_as.get(each.unique_id) or each for each in self._readable(node)]
        key = digest([self._parser, self._adapter, node, read])
        if (trace := known.get(key)) is None:
            relation, table = self.relation(name), self._table(name)
            rows = list(dict.fromkeys(ref for ref, _ in relation.rows.refs())) if relation else []
            trace = Trace(list(table.columns), table.complete, not self.why_not_traced(name), rows, {})
        self._keys[name], self.traces[key] = key, trace
        place = node.database, node.schema, node.table_name, node.name, node.materialization
        self._seen_as[name] = name, place, bool(node.sql), trace.columns, trace.complete

    def _table(self, unique_id: str) -> Relation:
        if unique_id in self._keys and unique_id not in self._tables:
            trace = self.traces[self._keys[unique_id]]
            self._tables[unique_id] = table_of(unique_id, trace.columns, complete=trace.complete)
        return super()._table(unique_id)

    def _inputs(self, node: str, column: str) -> list[Ref]:
        trace = self.traces[key := self._keys[node]]
        if not trace.is_traced:
            if column != _ANY_COLUMN:
                return [(node, _ANY_COLUMN)]  # table lineage, through one vertex and not every pair of columns
            parents = (parent for parent in self.graph.parents(node) if parent in self._keys)
            return [(parent, name) for parent in parents for name in self.traces[self._keys[parent]].columns]
        if column not in trace.values:
            value = (relation := self.relation(node)) and relation.value(column)
            found = [ref for ref in value.inputs if ref[1] != ROWS] if value else None
            trace = self.traces[key] = replace(trace, values=trace.values | {column: found})
        return [] if (values := trace.values[column]) is None else [*values, *trace.rows]
