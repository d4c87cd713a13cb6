"""Choose the part of a column's lineage that fits in a diagram."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache

from riverhead.lineage.columns import ColumnLineage
from riverhead.lineage.graph import reachable
from riverhead.lineage.walks import TABLE, VALUE, LineageStep, inputs_of, readers_of
from riverhead.reports.graphs import MAX_NODES, Diagram, DiagramNode, key_of, open_further

Vertex = tuple[str, str | None]  # a node and its column, or with no column all its rows
Edges = dict[Vertex, str]  # each neighbour, with the role of the edge to it


def column_diagram(
    lineage: ColumnLineage, start: Vertex, failing: Collection[Vertex], opened: Sequence[str]
) -> Diagram:
    """Follow the column's value both ways. Joins and filters are drawn for the column itself and for opened nodes."""
    above, below = cache(lambda at: _above(lineage, at)), cache(lambda at: _below(lineage, at))
    roles: dict[Vertex, Edges] = defaultdict(dict)  # of the edges into each vertex
    vertices: dict[str, Vertex] = {}

    def open_node(key: str) -> Iterator[str]:
        at = vertices[key]
        roles[at] |= above(at)
        for child, role in below(at).items():
            roles[child][at] = role
        for near in (*above(at), *below(at)):
            vertices[key_of(*near)] = near
            yield key_of(*near)

    def values(side: Callable[[Vertex], Edges]) -> list[Vertex]:
        def follow(at: Vertex) -> list[Vertex]:
            return [near for near, role in side(at).items() if role in (VALUE, TABLE)]

        return list(reachable([start], follow, MAX_NODES // 2))[: MAX_NODES // 2]

    vertices |= {key_of(*at): at for at in (*values(above), *values(below))}
    chosen = dict.fromkeys(vertices)
    open_further(chosen, [key_of(*start), *opened], open_node)
    keys = {vertices[key]: key for key in chosen}
    for at in keys:
        for child, role in below(at).items():
            if role in (VALUE, TABLE):
                roles[child][at] = role
        roles[at] |= {parent: role for parent, role in above(at).items() if role in (VALUE, TABLE)}
    drawn = [
        DiagramNode(
            *(key, at[0], lineage.nodes[at[0]].label, lineage.nodes[at[0]].type),
            state="broken" if at in failing else "",
            is_chosen=at == start,
            parents={
                keys[parent]: "" if role == VALUE else role for parent, role in roles[at].items() if parent in keys
            },
            hidden=len((above(at).keys() | below(at).keys()) - keys.keys()),
            column=at[1],
        )
        for at, key in keys.items()
    ]
    return Diagram(drawn, 0)


def _above(lineage: ColumnLineage, at: Vertex) -> Edges:
    node, column = at
    if column is None and not lineage.why_not_traced(node) and (relation := lineage.relation(node)):
        return _edges(lineage, (LineageStep(*ref, role) for ref, role in relation.rows.refs()))
    return _edges(lineage, inputs_of(lineage, LineageStep(*at)))


def _below(lineage: ColumnLineage, at: Vertex) -> Edges:
    """A model that joins or filters on a column is one vertex, since that decides all of its rows."""
    steps = readers_of(lineage, LineageStep(*at))
    return _edges(lineage, (step if step.role == VALUE else step._replace(column=None) for step in steps))


def _edges(lineage: ColumnLineage, steps: Iterator[LineageStep]) -> Edges:
    edges: Edges = {}
    for step in sorted(steps, key=lambda step: (step.role != VALUE, step.node, step.column or "")):
        if step.node in lineage.nodes:
            edges.setdefault((step.node, step.column), step.role)
    return edges
