"""Define the API routes that only read."""

from typing import Annotated, Literal

from fastapi import Depends, Query
from msgspec import Struct

from riverhead.catalog.detail import ResourceDetail, show_resource
from riverhead.catalog.lineage import Lineage, lineage
from riverhead.catalog.search import ResourceView, search_page
from riverhead.domain.access import Permission
from riverhead.domain.findings import CheckKind
from riverhead.domain.incidents import Severity
from riverhead.domain.pages import MAX_PAGE_SIZE, Page, Paging
from riverhead.impact.baselines import find_baseline
from riverhead.impact.core.baseline import Baseline
from riverhead.incidents.detail import IncidentDetail, show_incidents
from riverhead.incidents.views import IncidentView
from riverhead.metrics.detail import MetricDetail, show_metrics
from riverhead.metrics.views import MetricView, metric_page
from riverhead.reports import incidents, runs, status, tests
from riverhead.reports.views import RunDetail, RunView, TestView
from riverhead.web.api.openapi import route
from riverhead.web.request import Anyone, Reader

MAX_SEARCH_SECONDS = 30


async def _paging(
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0, limit: Annotated[int, Query(ge=0, le=MAX_PAGE_SIZE)] = 100
) -> Paging:
    return Paging(offset, limit)


PagingParams = Annotated[Paging, Depends(_paging)]
Generate = Annotated[bool, Query(description="Wait for an AI summary, if a language model is configured.")]
StatusFilter = Literal["active", "open", "acknowledged", "resolved", "all"]


@route("GET", "/status")
def get_status(request: Reader) -> status.Status:
    """Return the latest known state, and what is failing."""
    return status.status(request.context)


@route("GET", "/incidents")
def list_incidents(
    request: Reader,
    paging: PagingParams,
    status: StatusFilter = "active",
    severity: Severity | None = None,
    kind: CheckKind | None = None,
    assignee: str | None = None,
    text: str | None = None,
) -> Page[IncidentView]:
    """List incidents: active ones first, by severity, then resolved ones."""
    return incidents.incident_feed(request.context, incidents.Feed(status, severity, kind, assignee, text), paging)


@route("GET", "/incidents/{id}")
def get_incident(request: Reader, id: int, generate: Generate = False) -> IncidentDetail:
    """Return an incident with its root cause, what changed, what is affected, and its timeline."""
    return show_incidents(request.context, [id], ask_model=generate)[0]


@route("GET", "/search")
def search(
    request: Reader, paging: PagingParams, q: str = "true", timeout: float = MAX_SEARCH_SECONDS
) -> Page[ResourceView]:
    """List the resources that an EQL query selects."""
    return search_page(request.context, q, paging, min(timeout, MAX_SEARCH_SECONDS))


@route("GET", "/resource")
def get_resource(request: Reader, id: str) -> Page[ResourceDetail]:
    """Return one resource, for each scope that has it."""
    return Page.whole(show_resource(request.context, id))


@route("GET", "/lineage")
def get_lineage(request: Reader, id: str) -> Page[Lineage]:
    """Return the lineage of a resource or of RESOURCE.COLUMN, for each scope that has it."""
    return Page.whole(lineage(request.context, id))


@route("GET", "/baseline")
def get_baseline(request: Reader) -> Baseline:
    """Return the code, monitors and incidents that `riverhead impact` compares with. The default is production's."""
    return find_baseline(request.context)


@route("GET", "/metrics")
def list_metrics(request: Reader, paging: PagingParams, select: str | None = None) -> Page[MetricView]:
    """List the metrics of all resources, or of those that an EQL query selects."""
    return metric_page(request.context, select, paging)


@route("GET", "/metric")
def get_metric(request: Reader, id: str, generate: Generate = False) -> Page[MetricDetail]:
    """Return the details of one metric, for each scope that has it."""
    return Page.whole(show_metrics(request.context, id, ask_model=generate))


@route("GET", "/runs")
def list_runs(request: Reader, paging: PagingParams, text: str = "", failed: bool = False) -> Page[RunView]:
    """List job runs, newest first."""
    return runs.list_runs(request.context, paging, text, failed=failed)


@route("GET", "/run")
def get_run(request: Reader, id: str) -> RunDetail:
    """Return the job run that contains this invocation, with up to 300 results: failures first, then the slowest."""
    return runs.show_run(request.context, id)


@route("GET", "/tests")
def list_tests(
    request: Reader, paging: PagingParams, show: tests.TestFilter = "all", text: str | None = None
) -> Page[TestView]:
    """List tests, monitors and source freshness checks, with their latest outcomes."""
    return tests.list_tests(request.context, show, text, paging)


class Caller(Struct, frozen=True):
    name: str
    may: list[Permission]


@route("GET", "/token")
def get_token(request: Anyone) -> Caller:
    """Return the caller's name and permissions."""
    return Caller(request.person.name, sorted(request.person.may))
