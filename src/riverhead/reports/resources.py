"""Gather the data of a resource's page. Only the requested tab is read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from msgspec import Struct

from riverhead.catalog.detail import ResourceDetail, show_resource
from riverhead.catalog.lineage import traced
from riverhead.catalog.queries.attachments import columns_with_incidents, resources_with_incidents
from riverhead.domain.errors import RiverheadError
from riverhead.domain.pages import Page, Paging
from riverhead.domain.resources import name_key
from riverhead.domain.scopes import Scope
from riverhead.lineage.columns import ColumnLineage
from riverhead.lineage.relation import normalize_column
from riverhead.metrics.views import measured_scopes, metrics_of
from riverhead.monitors.queries.monitors import stored_monitors
from riverhead.monitors.views import MonitorView, view_of
from riverhead.reports.charts import Chart, chart_of
from riverhead.reports.column_graph import column_diagram
from riverhead.reports.graphs import Diagram, resource_diagram
from riverhead.reports.queries import check_index, run_index
from riverhead.reports.views import ResultView, RunView
from riverhead.runtime.context import Context
from riverhead.store.database import Connection
from riverhead.store.lineage import ProjectIndex, project_index
from riverhead.store.resources import resource_keys

Tab = Literal["overview", "columns", "code", "runs", "metrics", "lineage", "observability"]
_MAX_READERS = 10


class ResourcePage(Struct):
    resource: ResourceDetail
    node: str | None = None  # the id of its dbt node; for a table or a column, of the node that builds the table
    automatic: list[MonitorView] = []  # the monitors that chose for themselves what to watch
    code: str | None = None
    compiled_code: str | None = None
    results: Page[ResultView] | None = None
    job_runs: Page[RunView] | None = None
    charts: Page[Chart] | None = None
    diagram: Diagram | None = None
    more_columns: list[str] = []  # those that only its SQL shows
    column: str | None = None  # the one that is traced
    column_diagram: Diagram | None = None
    not_traced: dict[str, str] = {}  # the nodes in it for which only table lineage is known, each with the reason
    problem: str | None = None  # why the column could not be traced


def resource_page(
    context: Context, name: str, tab: Tab, column: str | None, paging: Paging, opened: Sequence[str] = ()
) -> ResourcePage:
    resource = show_resource(context, name)[0]
    context = replace(context, project=resource.project, environment=resource.environment)
    page, table_id = ResourcePage(resource), resource.parent or resource.id
    column = resource.name if resource.parent else column
    with measured_scopes(context) as (store, [scope]), store.reading() as db:
        node = check_index.find_node(db, scope.id, table_id)
        key = node.resource_id if node else resource_keys(db, scope.id, [table_id])[table_id]
        page.node = node.unique_id if node else None
        if tab == "overview":
            monitors = (
                each for each in stored_monitors(db, scope.id, key) if each.progress.chosen and not each.removed
            )
            page.automatic = [view_of(scope, each) for each in monitors]
        elif tab == "code" and node:
            definition, page.compiled_code = check_index.load_code(db, node)
            page.code = definition.code if definition else None
        elif tab == "runs" and resource.type == "job":
            page.job_runs = run_index.job_run_page(db, [scope], paging, job_key=key)
        elif tab == "runs" and node and node.check_id:
            page.results = check_index.result_page(db, node.check_id, paging)
        elif tab == "metrics":
            metrics = metrics_of(db, scope, [key])
            if resource.parent:
                metrics = [
                    each
                    for each in metrics
                    if name_key(resource.name) in map(name_key, (each.view.column, each.view.dimension))
                ]
            metrics.sort(key=lambda metric: metric.view.incident is None)
            page.charts = Page([chart_of(db, metric) for metric in paging.of(metrics)], len(metrics))
        elif tab in ("columns", "lineage") and page.node:
            project = project_index(db, scope.id)
            if tab == "lineage" and column:
                _trace(db, scope, project, page, normalize_column(column), opened)
            elif tab == "lineage":
                page.diagram = resource_diagram(project, page.node, resources_with_incidents(db, scope.id), opened)
            if page.node in project.nodes and not resource.parent:
                listed = {name_key(each.name) for each in resource.columns}
                page.more_columns = [name for name in columns_of(db, scope, project, page.node) if name not in listed]
    return page


def columns_of(db: Connection, scope: Scope, project: ProjectIndex, node: str) -> list[str]:
    """Return a node's columns as its SQL shows them. For a table without SQL, they are those that models read."""
    readers = [] if project.nodes[node].type == "model" else project.graph.children(node)[:_MAX_READERS]
    project.add_sql(project.graph.upstream([node, *readers]))
    lineage = ColumnLineage(project.nodes, scope.adapter, project.graph)
    refs = (ref for each in readers for name in lineage.columns(each) for ref, _ in lineage.inputs(each, name))
    read = () if lineage.knows_all_columns(node) else (name for table, name in refs if table == node)
    return list(dict.fromkeys([*lineage.columns(node), *read]))


def _trace(
    db: Connection, scope: Scope, project: ProjectIndex, page: ResourcePage, column: str, opened: Sequence[str]
) -> None:
    assert page.node
    page.column, reach = column, list(project.graph.downstream([page.node]))
    if page.node not in project.nodes:
        return
    try:
        lineage = traced(scope, project, reach, page.node, column)
    except RiverheadError as error:
        page.problem = str(error)
        return
    failing = columns_with_incidents(db, scope.id)
    page.column_diagram = column_diagram(lineage, (page.node, column), failing, opened)
    whys = ((each.label, lineage.why_not_traced(each.id)) for each in page.column_diagram.nodes)
    page.not_traced = {label: why for label, why in whys if why}
