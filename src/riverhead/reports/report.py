"""Gather the data of a static report. Its size is bounded, however large the project or long its history."""

from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from riverhead.domain.errors import RiverheadError
from riverhead.domain.pages import Page, Paging
from riverhead.incidents.views import IncidentView
from riverhead.reports.incidents import Feed, IncidentPage, incident_feed, incident_pages
from riverhead.reports.overview import Overview, show_overview
from riverhead.reports.runs import Durations, model_durations, runs_with_failures, show_run
from riverhead.reports.tests import list_tests
from riverhead.reports.views import RunDetail, RunView, TestView
from riverhead.runtime.context import Context
from riverhead.server.startup import hold_store_open

_MAX_INCIDENTS, _MAX_DETAILED, _MAX_TESTS, _MAX_RUNS = 200, 20, 10_000, 200
_MAX_DAYS = 3_660


class Report(Struct, frozen=True):
    at: datetime
    days: int
    overview: Overview
    incidents: Page[IncidentView]
    details: list[IncidentPage]
    tests: Page[TestView]
    runs: Page[RunView]
    last_run: RunDetail | None
    durations: Durations


def gather_report(context: Context, days: int, *, samples: bool) -> Report:
    if not 0 < days <= _MAX_DAYS:
        raise RiverheadError(f"--days must be between 1 and {_MAX_DAYS}")
    now = context.clock()
    since = now - timedelta(days=days)
    with hold_store_open(context) as context:
        overview = show_overview(context, since, counts=True)
        incidents = incident_feed(context, Feed(status="all", since=since), Paging(0, _MAX_INCIDENTS))
        ids = [int(each.id) for each in incidents.items[:_MAX_DETAILED]]
        details = incident_pages(context, ids) if ids else []
        runs = runs_with_failures(context, Paging(0, _MAX_RUNS), since)
        return Report(
            now,
            days,
            overview,
            incidents,
            details if samples else list(map(_without_rows, details)),
            list_tests(context, "all", None, Paging(0, _MAX_TESTS), since),
            runs,
            show_run(context, runs.items[0].id) if runs.items else None,
            model_durations(context, since),
        )


def _without_rows(page: IncidentPage) -> IncidentPage:
    """Leave out the samples, and the investigation, whose queries may quote the values of rows."""
    return replace(page, detail=replace(page.detail, samples=[], investigation=None))
