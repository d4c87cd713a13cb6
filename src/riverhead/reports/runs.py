"""List job runs, their dbt commands, jobs, and the slowest models."""

from datetime import datetime

from msgspec import Struct

from riverhead.domain.errors import NotFoundError
from riverhead.domain.pages import Page, Paging
from riverhead.metrics.views import measured_scopes
from riverhead.reports.queries import run_index
from riverhead.reports.views import JobView, ModelTimes, RunDetail, RunView
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes

_MAX_MODELS_SHOWN = 20


class Durations(Struct, frozen=True):
    slowest: list[ModelTimes]
    slowing: list[ModelTimes]


def list_runs(context: Context, paging: Paging, text: str = "", *, failed: bool = False) -> Page[RunView]:
    """Return a page of job runs, newest first. `text` is part of a job's name, a command, an id or a commit."""
    with measured_scopes(context) as (store, scopes), store.reading() as db:
        return run_index.job_run_page(db, scopes, paging, text=text, failed=failed)


def list_commands(context: Context, paging: Paging, text: str) -> Page[RunView]:
    with open_scopes(context) as (store, scopes), store.reading() as db:
        return run_index.invocation_page(db, scopes, paging, text)


def runs_with_failures(context: Context, paging: Paging, since: datetime) -> Page[RunView]:
    """Return a page of job runs that name what failed in them, which is too slow for the web app."""
    with measured_scopes(context) as (store, scopes), store.reading() as db:
        page = run_index.job_run_page(db, scopes, paging, since=since)
        return Page([run_index.with_failed_nodes(db, run) for run in page.items], page.total)


def show_run(context: Context, invocation_id: str) -> RunDetail:
    """Return the whole job run that an invocation is part of."""
    with measured_scopes(context) as (store, scopes), store.reading() as db:
        if (detail := run_index.find_run(db, scopes, invocation_id)) is None:
            raise NotFoundError(f"there is no invocation '{invocation_id}'")
        return detail


def list_jobs(context: Context, paging: Paging, text: str) -> Page[JobView]:
    with measured_scopes(context) as (store, scopes), store.reading() as db:
        return run_index.job_page(db, scopes, paging, text)


def model_durations(context: Context, since: datetime | None = None) -> Durations:
    """Return the slowest models, and those that have slowed down the most."""
    with open_scopes(context) as (store, scopes), store.reading() as db:
        models = run_index.slowest_models(db, scopes, since)
    slowest = sorted(models, key=lambda each: -each.recent)
    slowing = sorted((each for each in models if each.is_slowing), key=lambda each: (each.baseline or 0) - each.recent)
    return Durations(slowest[:_MAX_MODELS_SHOWN], slowing[:_MAX_MODELS_SHOWN])
