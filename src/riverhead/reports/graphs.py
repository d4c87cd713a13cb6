"""Choose the part of the lineage graph that fits in a diagram, and open it further from any node."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from riverhead.domain.definitions import RESOURCE_TYPES
from riverhead.domain.digests import digest
from riverhead.incidents.core.investigation_text import trail_of
from riverhead.incidents.detail import IncidentDetail
from riverhead.store.lineage import ProjectIndex

MAX_NODES = 30
_MAX_FAILING, _MAX_DASHBOARDS = 12, 6
_OPENED_AT_ONCE = 12


class DiagramNode(Struct, frozen=True):
    key: str  # it is short, since a URL lists the keys of the nodes that were opened
    id: str
    label: str
    type: str
    state: str  # "cause", "failing", "skipped", "broken" if it has an active incident, or empty
    parents: dict[str, str]  # by key, with the role of an edge that carries no value
    hidden: int  # its neighbours that are not drawn
    column: str | None = None
    is_chosen: bool = False
    is_on_trail: bool = False
    rows: str = ""  # the bad rows that an investigation counted here

    @property
    def is_resource(self) -> bool:
        return self.type in RESOURCE_TYPES


class Diagram(Struct, frozen=True):
    nodes: list[DiagramNode]
    left_out: int


def key_of(*names: str | None) -> str:
    return digest(names)[:8]


def open_further(chosen: dict[str, None], opened: Sequence[str], open_node: Callable[[str], Iterable[str]]) -> None:
    """Add to the chosen keys some more neighbours of each opened node. Opening one again adds the next ones."""
    for key in opened:
        if key in chosen:
            chosen |= dict.fromkeys(
                [each for each in dict.fromkeys(open_node(key)) if each not in chosen][:_OPENED_AT_ONCE]
            )


def incident_diagram(project: ProjectIndex, incident: IncidentDetail, opened: Sequence[str]) -> Diagram:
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
    for node in sorted(distance, key=distance.__getitem__)[:MAX_NODES]:
        if len(chosen) < MAX_NODES:
            chosen[node] = None
    states = dict.fromkeys(incident.skipped, "skipped") | dict.fromkeys(failing, "failing") | {incident.root: "cause"}
    return _diagram(project, chosen, opened, states, distance.keys() | trail.keys(), trail)


def resource_diagram(project: ProjectIndex, node: str, failing: Iterable[str], opened: Sequence[str]) -> Diagram:
    """Choose the nodes that are nearest to `node`, upstream and downstream."""
    above, below = project.graph.upstream([node]), project.graph.downstream([node])
    chosen = [*list(above)[: MAX_NODES // 2], *list(below)[: MAX_NODES // 2]]
    diagram = _diagram(project, chosen, opened, dict.fromkeys(failing, "broken"), above.keys() | below.keys(), {})
    return replace(diagram, nodes=[replace(each, is_chosen=each.id == node) for each in diagram.nodes])


def _between(project: ProjectIndex, trail: Sequence[str]) -> Iterator[str]:
    """Yield a path from each table of a trail to the next, since an investigation may skip the models in between."""
    for start, end in pairwise(trail):
        yield from _path_to(project, end, project.graph.downstream([start]))


def _path_to(project: ProjectIndex, end: str, distance: Mapping[str, int]) -> list[str]:
    path = [end]
    while distance.get(path[-1]) and len(path) < MAX_NODES:
        path.append(min((p for p in project.graph.parents(path[-1]) if p in distance), key=distance.__getitem__))
    return path[::-1]


def _diagram(
    project: ProjectIndex,
    first: Iterable[str],
    opened: Sequence[str],
    states: Mapping[str, str],
    concerned: Collection[str],
    trail: Mapping[str, str],
) -> Diagram:
    ids = {key_of(each): each for each in first if each in project.nodes}

    def neighbours(unique_id: str) -> list[str]:
        near = (*project.graph.parents(unique_id), *project.graph.children(unique_id))
        return [each for each in near if each in project.nodes]

    def open_node(key: str) -> Iterable[str]:
        near = {key_of(each): each for each in neighbours(ids[key])}
        ids.update(near)
        return near

    chosen = dict.fromkeys(ids)
    open_further(chosen, opened, open_node)
    keys = {ids[key]: key for key in chosen}
    drawn = [
        DiagramNode(
            *(key, unique_id, (node := project.nodes[unique_id]).label, node.type, states.get(unique_id, "")),
            parents={keys[parent]: "" for parent in node.parents if parent in keys},
            hidden=len(set(neighbours(unique_id)) - keys.keys()),
            is_on_trail=unique_id in trail,
            rows=trail.get(unique_id, ""),
        )
        for unique_id, key in keys.items()
    ]
    return Diagram(drawn, sum(each in project.nodes and each not in keys for each in concerned) if drawn else 0)
