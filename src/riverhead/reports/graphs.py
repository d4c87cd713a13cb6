"""Choose the part of the lineage graph that fits in a diagram."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from riverhead.domain.definitions import RESOURCE_TYPES
from riverhead.incidents.core.investigation_text import trail_of
from riverhead.incidents.detail import IncidentDetail
from riverhead.store.lineage import ProjectIndex

_MAX_NODES, _MAX_FAILING, _MAX_DASHBOARDS = 30, 12, 6


class DiagramNode(Struct, frozen=True):
    id: str
    label: str
    type: str
    state: str  # "cause", "failing", "skipped", "chosen", or empty
    parents: list[str]
    is_on_trail: bool = False
    rows: str = ""  # the bad rows that an investigation counted here

    @property
    def is_resource(self) -> bool:
        return self.type in RESOURCE_TYPES


class Diagram(Struct, frozen=True):
    nodes: list[DiagramNode]
    left_out: int


def incident_diagram(project: ProjectIndex, incident: IncidentDetail) -> Diagram:
    """Choose the trail, the paths from the root cause to failing resources and dashboards, then the nearest nodes."""
    failing = [finding.resource for finding in incident.findings if finding.active]
    touched = list(dict.fromkeys(finding.resource for finding in incident.findings))
    origins = [incident.root] if incident.root in project.nodes else touched
    distance = project.graph.downstream(origins)
    distance |= project.graph.downstream(node for node in touched if node not in distance) | distance
    dashboards = [each.id for each in incident.affected if each.type == "exposure"]
    counted = {table.resource: table.rows for table in trail_of(incident.investigation)}
    trail = dict.fromkeys(_between(project, list(counted)), "") | counted
    chosen: dict[str, None] = dict.fromkeys(trail)
    for end in (*origins[:1], *touched[:_MAX_FAILING], *dashboards[:_MAX_DASHBOARDS]):
        chosen |= dict.fromkeys(_path_to(project, end, distance))
    for node in sorted(distance, key=distance.__getitem__)[:_MAX_NODES]:
        if len(chosen) < _MAX_NODES:
            chosen[node] = None
    states = dict.fromkeys(incident.skipped, "skipped") | dict.fromkeys(failing, "failing") | {incident.root: "cause"}
    diagram = _diagram(project, chosen, states, len((distance.keys() | trail.keys()) & project.nodes.keys()))
    marked = [replace(node, is_on_trail=node.id in trail, rows=trail.get(node.id, "")) for node in diagram.nodes]
    return replace(diagram, nodes=marked)


def resource_diagram(project: ProjectIndex, node: str, failing: Iterable[str]) -> Diagram:
    """Choose the nodes that are nearest to `node`, upstream and downstream."""
    above, below = project.graph.upstream([node]), project.graph.downstream([node])
    chosen = [*list(above)[: _MAX_NODES // 2], *list(below)[: _MAX_NODES // 2]]
    return _diagram(project, chosen, dict.fromkeys(failing, "failing") | {node: "chosen"}, len(above | below))


def _between(project: ProjectIndex, trail: Sequence[str]) -> Iterator[str]:
    """Yield a path from each table of a trail to the next, since an investigation may skip the models in between."""
    for start, end in pairwise(trail):
        yield from _path_to(project, end, project.graph.downstream([start]))


def _path_to(project: ProjectIndex, end: str, distance: Mapping[str, int]) -> list[str]:
    path = [end]
    while distance.get(path[-1]) and len(path) < _MAX_NODES:
        path.append(min((p for p in project.graph.parents(path[-1]) if p in distance), key=distance.__getitem__))
    return path[::-1]


def _diagram(project: ProjectIndex, chosen: Iterable[str], states: Mapping[str, str], total: int) -> Diagram:
    nodes = {key: project.nodes[key] for key in chosen if key in project.nodes}
    drawn = [
        DiagramNode(key, node.label, node.type, states.get(key, ""), [p for p in node.parents if p in nodes])
        for key, node in nodes.items()
    ]
    return Diagram(drawn, total - len(drawn) if drawn else 0)
