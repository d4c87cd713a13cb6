"""Show what is upstream and downstream of a resource or a column."""

import difflib
from collections.abc import Iterable, Mapping

from msgspec import Struct

from riverhead.catalog.names import match_resources
from riverhead.catalog.queries.search import ResourceRow, rows_by_key
from riverhead.catalog.search import Finder
from riverhead.domain.definitions import RESOURCE_TYPES
from riverhead.domain.errors import NotFoundError, RiverheadError
from riverhead.domain.formats import join_some
from riverhead.domain.resources import COLUMN_TYPES
from riverhead.domain.scopes import Scope
from riverhead.lineage.columns import ColumnLineage
from riverhead.lineage.relation import normalize_column
from riverhead.lineage.walks import TABLE, LineageStep, downstream_of, upstream_of
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.store.lineage import ProjectIndex, project_index
from riverhead.store.subjects import subject_keys


class Relative(Struct, frozen=True):
    resource: str
    name: str
    column: str | None
    role: str
    distance: int


class Lineage(Struct, frozen=True):
    project: str
    environment: str
    resource: str
    column: str | None
    upstream: list[Relative]
    downstream: list[Relative]
    not_traced: dict[str, str]  # the nodes for which only table lineage is known, each with the reason


def lineage(context: Context, name: str) -> list[Lineage]:
    """Return the lineage of the resource or column with this name, once for each scope that has it."""
    with open_scopes(context) as (store, scopes), store.reading() as db:
        projects, now = {scope.id: project_index(db, scope.id) for scope in scopes}, context.clock()
        starts = {s.id: found for s in scopes if (found := _find_node(Finder(db, [s], now), name, projects[s.id]))}
        starts = starts or _find_nodes_of_table(Finder(db, scopes, now), name, projects)
        if starts:
            return [_lineage(scope, projects[scope.id], *starts[scope.id]) for scope in scopes if scope.id in starts]
    labels = {n.label for project in projects.values() for n in project.nodes.values() if n.type in RESOURCE_TYPES}
    near = [label for text in (name, name.rpartition(".")[0]) for label in difflib.get_close_matches(text, labels, n=1)]
    raise NotFoundError(f"there is no resource '{name}'" + (f"; did you mean {near[0]}?" if near else ""))


def traced(scope: Scope, project: ProjectIndex, nodes: Iterable[str], resource: str, column: str) -> ColumnLineage:
    """Return the column lineage of these nodes and all above them, unless the resource lacks the column."""
    project.add_sql(project.graph.upstream(nodes))
    columns = ColumnLineage(project.nodes, scope.adapter, project.graph)
    if column not in (known := columns.columns(resource)) and columns.knows_all_columns(resource):
        label = project.nodes[resource].label
        raise RiverheadError(f"{label} has no column '{column}'; its columns are {join_some(known, 20)}")
    return columns


def _find_node(finder: Finder, name: str, project: ProjectIndex) -> tuple[str, str | None] | None:
    """Read a name as a node, or else as a node and a column. The catalog need not list the column."""
    parent, _, column = name.rpartition(".")

    def is_node(row: ResourceRow) -> bool:
        return row.public_id in project.nodes

    if (name in project.nodes or parent not in project.nodes) and (rows := match_resources(finder, name, is_node)):
        return rows[0].public_id, None
    rows = match_resources(finder, parent, is_node) if parent and column else []
    return (rows[0].public_id, normalize_column(column)) if rows else None


def _find_nodes_of_table(
    finder: Finder, name: str, projects: Mapping[int, ProjectIndex]
) -> dict[int, tuple[str, str | None]]:
    """Return the node and column that a warehouse table or a column stands for, by scope."""
    rows, found = match_resources(finder, name, lambda _: True), {}
    for row in rows:
        is_column = row.type in COLUMN_TYPES
        keys = subject_keys(finder.db, row.scope_id, [(is_column and row.parent) or row.public_id])
        [subject] = rows_by_key(finder.db, list(keys.values()))
        if subject.public_id in projects[row.scope_id].nodes:
            found[row.scope_id] = subject.public_id, normalize_column(row.name) if is_column else None
    if rows and not found:
        raise NotFoundError(f"{rows[0].public_id} has no lineage, because it is not part of the dbt project")
    return found


def _lineage(scope: Scope, project: ProjectIndex, resource: str, column: str | None) -> Lineage:
    above, below = project.graph.upstream([resource]), project.graph.downstream([resource])
    not_traced = {}
    if column is None:
        up, down = (
            [LineageStep(node, None, TABLE, far) for node, far in side.items() if far] for side in (above, below)
        )
    else:
        columns = traced(scope, project, below, resource, column)
        up, down = upstream_of(columns, resource, column), downstream_of(columns, resource, column)
        reached = [resource, *(step.node for step in (*up, *down))]
        not_traced = {node: why for node in reached if (why := columns.why_not_traced(node))}

    def relatives(steps: list[LineageStep]) -> list[Relative]:
        shown = (
            step for step in steps if step.node in project.nodes and project.nodes[step.node].type in RESOURCE_TYPES
        )
        return [Relative(s.node, project.nodes[s.node].label, s.column, s.role, s.distance) for s in shown]

    return Lineage(scope.project, scope.environment, resource, column, relatives(up), relatives(down), not_traced)
