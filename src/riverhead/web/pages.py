"""Serve the HTML pages."""

import csv
import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from fastapi import APIRouter, Depends, Query
from starlette.responses import HTMLResponse, Response

from riverhead.alerts.switches import list_switches
from riverhead.alerts.tickets import tracker_names
from riverhead.catalog.search import ResourceView, search_page
from riverhead.domain.errors import NotFoundError, RiverheadError, StoreError
from riverhead.domain.findings import CheckKind
from riverhead.domain.incidents import Severity
from riverhead.domain.pages import Page, Paging
from riverhead.domain.resources import TYPES
from riverhead.domain.targets import TargetIdentity
from riverhead.domain.text import spreadsheet_row
from riverhead.eql.fields import FIELDS, RELATIONS
from riverhead.metrics.detail import show_metrics
from riverhead.reports import incidents, overview, resources, runs, search, tests
from riverhead.reports.sources import list_sources
from riverhead.runtime.context import Context
from riverhead.server.startup import scope_names, server_settings
from riverhead.web.access import COOKIE
from riverhead.web.answers import NOTICE_COOKIE, notice_of, redirect
from riverhead.web.api.read import MAX_SEARCH_SECONDS, StatusFilter
from riverhead.web.links import Links
from riverhead.web.render import render
from riverhead.web.request import Reader, RequestContext

T = TypeVar("T")
router = APIRouter()

_ROWS_PER_PAGE, _MAX_CSV_ROWS, _MAX_OPENED = 50, 100_000, 60
_VOCABULARY = {
    "fields": {field.name.removesuffix("KEY"): [field.type, field.help] for field in FIELDS},
    "relations": RELATIONS,
    "types": TYPES,
}


async def _paging(page: Annotated[int, Query(ge=1, le=10**7)] = 1) -> Paging:
    return Paging((page - 1) * _ROWS_PER_PAGE, _ROWS_PER_PAGE)


PagingParams = Annotated[Paging, Depends(_paging)]


async def _opened(open: Annotated[str, Query(max_length=9 * _MAX_OPENED)] = "") -> list[str]:
    return open.split(".")


Opened = Annotated[list[str], Depends(_opened)]  # the keys of the nodes from which a graph was opened further


def _page(request: RequestContext, template: str, **values: Any) -> Response:
    """Render a page. A list that is opened past its end leads to its last page, since an empty one says all is well."""
    http, context, found = request.http, request.context, values.get("found")
    to, notice = Links.of(http), notice_of(http)
    if isinstance(found, Page) and values["paging"].offset and not found.items:
        last = min(math.ceil(found.total / _ROWS_PER_PAGE), values["paging"].offset // _ROWS_PER_PAGE)
        return redirect(to.here(page=last if last > 1 else None) or "/")
    response = HTMLResponse(
        render(
            template,
            to=to,
            person=request.person,
            may=request.person.may,
            has_signed_in=COOKIE in http.cookies,
            now=context.clock(),
            scopes=scope_names(context),
            notice=notice,
            warnings=list(dict.fromkeys(request.warnings)),
            **values,
        )
    )
    if notice:
        response.delete_cookie(NOTICE_COOKIE)
    return response


def _in_production(request: RequestContext, load: Callable[[Context], T]) -> T:
    """Load what several environments may have. A link that names none means production, if that has it."""
    context = request.context
    names = {name for _, name in scope_names(context)} if not context.environment else set()
    for name in sorted(name for name in names if len(names) > 1 and TargetIdentity(name).is_named_production):
        with suppress(NotFoundError):
            return load(replace(context, environment=name))
    return load(context)


@router.get("/")
def overview_page(request: Reader) -> Response:
    return _page(request, "overview.html", overview=overview.show_overview(request.context))


@router.get("/incidents")
def feed_page(
    request: Reader,
    paging: PagingParams,
    status: StatusFilter = "active",
    severity: Severity | Literal[""] = "",
    kind: CheckKind | Literal[""] = "",
    assignee: str = "",
    text: str = "",
) -> Response:
    feed = incidents.Feed(status, severity or None, kind or None, assignee.strip(), text.strip())
    found = incidents.incident_feed(request.context, feed, paging)
    return _page(request, "incidents.html", feed=feed, paging=paging, found=found)


@router.get("/incidents/{key}")
def incident_page(request: Reader, key: int, opened: Opened) -> Response:
    return render_incident(request, key, opened, {}, None)


def render_incident(
    request: RequestContext, key: int, opened: Sequence[str], typed: Mapping[str, Any], problem: str | None
) -> Response:
    """Render an incident's page. After a form was refused, `typed` has what it held and `problem` says why."""
    [page] = incidents.incident_pages(request.context, [key], opened)
    has_model, trackers = bool(server_settings(request.context).ai.url), tracker_names(request.context)
    return _page(
        request, "incident.html", page=page, typed=typed, problem=problem, has_model=has_model, trackers=trackers
    )


@router.get("/catalog")
def catalog_page(request: Reader, paging: PagingParams, q: str = "") -> Response:
    found, error = None, None
    try:
        found = search_page(request.context, q if q.strip() else "true", paging, MAX_SEARCH_SECONDS, worst_first=True)
    except (NotFoundError, StoreError):
        raise
    except RiverheadError as invalid:
        error = invalid
    above = search.broken_above(request.context, found.items) if found and found.items else set()
    is_name = q.strip() and not (found and found.total) and (error or not re.search(r"[=<>(']", q))
    elsewhere = search.find_elsewhere(request.context, q.strip().strip('"')) if is_name else None
    values = {"found": found, "above": above, "elsewhere": elsewhere, "vocabulary": _VOCABULARY}
    is_found = elsewhere and (elsewhere.hits or q.strip().startswith("#"))  # EQL takes `#2` for a comment
    return _page(request, "catalog.html", q=q, paging=paging, error=None if is_found else error, **values)


@router.get("/sources")
def sources_page(request: Reader, paging: PagingParams, text: str = "") -> Response:
    return _page(request, "sources.html", text=text, paging=paging, found=list_sources(request.context, text, paging))


@router.get("/catalog.csv")
def catalog_file(request: Reader, q: str = "") -> Response:
    found = search_page(request.context, q.strip() or "true", Paging(0, _MAX_CSV_ROWS), MAX_SEARCH_SECONDS)
    if found.total > _MAX_CSV_ROWS:
        raise RiverheadError(
            f"downloads are limited to {_MAX_CSV_ROWS:,} rows; narrow the query or use `riverhead search --csv`"
        )
    text, rows = io.StringIO(), (row.values() for row in msgspec.to_builtins(found.items))
    csv.writer(text).writerows(map(spreadsheet_row, (ResourceView.__struct_fields__, *rows)))
    headers = {"Content-Disposition": 'attachment; filename="catalog.csv"'}
    return Response(text.getvalue().encode("utf-8-sig"), headers=headers, media_type="text/csv")


@router.get("/resource")
def resource_page(
    request: Reader, paging: PagingParams, opened: Opened, id: str, tab: resources.Tab = "overview", column: str = ""
) -> Response:
    page = _in_production(request, lambda here: resources.resource_page(here, id, tab, column.strip(), paging, opened))
    found = page.job_runs or page.results or page.charts
    return _page(request, "resource.html", page=page, tab=tab, paging=paging, found=found)


@router.get("/metric")
def metric_page(request: Reader, id: str, tab: Literal["overview", "timeline", "audit"] = "overview") -> Response:
    metric = _in_production(request, lambda here: show_metrics(here, id, ask_model=False)[0])
    return _page(
        request, "metric.html", metric=metric, tab=tab, has_model=bool(server_settings(request.context).ai.url)
    )


@router.get("/runs")
def runs_page(
    request: Reader,
    paging: PagingParams,
    tab: Literal["runs", "commands", "jobs", "models"] = "runs",
    text: str = "",
    failed: bool = False,
) -> Response:
    found: object
    if tab == "jobs":
        found = runs.list_jobs(request.context, paging, text.strip())
    elif tab == "models":
        found = runs.model_durations(request.context)
    elif tab == "commands":
        found = runs.list_commands(request.context, paging, text.strip())
    else:
        found = runs.list_runs(request.context, paging, text.strip(), failed=failed)
    return _page(request, "runs.html", text=text, failed=failed, tab=tab, paging=paging, found=found)


@router.get("/run")
def run_page(request: Reader, id: str) -> Response:
    return _page(request, "run.html", detail=runs.show_run(request.context, id))


@router.get("/tests")
def tests_page(
    request: Reader, paging: PagingParams, tab: tests.TestFilter | Literal["gaps", "alerts"] = "all", text: str = ""
) -> Response:
    found: object
    if tab == "gaps":
        found = tests.coverage_gaps(request.context, text.strip(), paging)
    elif tab == "alerts":
        found = list_switches(request.context)
    else:
        found = tests.list_tests(request.context, tab, text.strip(), paging)
    return _page(request, "tests.html", tab=tab, text=text, paging=paging, found=found)


@router.get("/test")
def test_page(request: Reader, paging: PagingParams, id: str) -> Response:
    page = _in_production(request, lambda here: tests.show_test(here, id, paging))
    return _page(request, "test.html", page=page, paging=paging, found=page.results)
