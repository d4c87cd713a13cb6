"""Gather the data of a resource's page. Only the requested tab is read."""

from dataclasses import replace
from typing import Literal

from msgspec import Struct

from riverhead.catalog.detail import ResourceDetail, show_resource
from riverhead.catalog.lineage import Lineage, lineage
from riverhead.catalog.queries.attachments import resources_with_incidents
from riverhead.domain.errors import RiverheadError
from riverhead.domain.pages import Page, Paging
from riverhead.metrics.views import measured_scopes, metrics_of
from riverhead.monitors.queries.monitors import stored_monitors
from riverhead.monitors.views import MonitorView, view_of
from riverhead.reports.charts import Chart, chart_of
from riverhead.reports.graphs import Diagram, resource_diagram
from riverhead.reports.queries import check_index, run_index
from riverhead.reports.views import ResultView, RunView
from riverhead.runtime.context import Context
from riverhead.store.lineage import project_index
from riverhead.store.resources import resource_keys

Tab = Literal["overview", "columns", "code", "runs", "metrics", "lineage", "observability"]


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
    column_lineage: Lineage | None = None
    problem: str | None = None  # why the column could not be traced


def resource_page(context: Context, name: str, tab: Tab, column: str | None, paging: Paging) -> ResourcePage:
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
                metrics = [each for each in metrics if (each.view.column or "").lower() == resource.name.lower()]
            metrics.sort(key=lambda metric: metric.view.incident is None)
            page.charts = Page([chart_of(db, metric) for metric in paging.of(metrics)], len(metrics))
        elif tab == "lineage" and page.node:
            failing = resources_with_incidents(db, scope.id)
            page.diagram = resource_diagram(project_index(db, scope.id), page.node, failing)
    if tab == "lineage" and page.node and column:
        try:
            [page.column_lineage] = lineage(context, f"{page.node}.{column}")
        except RiverheadError as error:
            page.problem = str(error)
    return page
