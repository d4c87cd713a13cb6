"""Read job runs, invocations, jobs and their results, a page at a time."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Row, or_, select

from riverhead.domain.findings import CheckKind
from riverhead.domain.monitors import COMMAND, JOB_NAME
from riverhead.domain.pages import Page, Paging
from riverhead.domain.pipeline import JOB_LATENESS
from riverhead.domain.runs import Outcome
from riverhead.domain.scopes import Scope
from riverhead.reports.queries import run_results
from riverhead.reports.queries.check_index import last_results
from riverhead.reports.views import JobView, LateJob, ModelTimes, RunDetail, RunView
from riverhead.store.nodes import IN_PROJECT
from riverhead.store.rows import fetch, paged
from riverhead.store.schema import checks, findings, invocations, job_runs, nodes, resources, results

_MAX_MODELS, _HISTORY_LENGTH = 200, 30
_SUBCOMMANDS = {"freshness": "source freshness", "generate": "docs generate"}
_FAILED = Outcome.ERROR, Outcome.FAIL
_JOB = (resources.c.public_id.label("job"), resources.c.name.label("job_name"))
_INVOCATIONS = select(
    *invocations.c["id", "scope_id", "invocation_id", "job_run_key", "started_at", "finished_at", "command"],
    *invocations.c["selected", "outcomes", "error", "pull_request", "job_run_url", "git_sha"],
    *_JOB,
).join_from(invocations, resources)
_IN_ORDER = _INVOCATIONS.order_by(invocations.c.started_at)


def job_run_page(
    db: Connection,
    scopes: Sequence[Scope],
    paging: Paging,
    job_key: int | None = None,
    since: datetime | None = None,
    text: str = "",
    *,
    failed: bool = False,
) -> Page[RunView]:
    """Return a page of job runs, newest first."""
    names, steps = _scope_names(scopes), defaultdict(list)
    query = select(job_runs).where(job_runs.c.scope_id.in_(names))
    query = query.where(job_runs.c.job_resource_id == job_key) if job_key else query
    query = query.where(job_runs.c.finished_at >= since) if since else query
    query = query.where(job_runs.c.outcome.in_(_FAILED)) if failed else query
    steps_matching = select(invocations.c.job_run_key).join(resources).where(_mentions(text))
    query = query.where(job_runs.c.id.in_(steps_matching)) if text else query
    runs, total = paged(db, query.order_by(job_runs.c.finished_at.desc(), job_runs.c.id), paging)
    for step in fetch(db, _IN_ORDER.where(invocations.c.job_run_key.in_([run.id for run in runs]))):
        steps[step.job_run_key].append(step)
    return Page([_run_view(db, names, steps[run.id], run) for run in runs if steps[run.id]], total)


def invocation_page(db: Connection, scopes: Sequence[Scope], paging: Paging, text: str = "") -> Page[RunView]:
    """Return a page of single dbt commands, newest first."""
    names = _scope_names(scopes)
    query = _INVOCATIONS.where(invocations.c.scope_id.in_(names), invocations.c.command.is_distinct_from(COMMAND))
    query = query.where(_mentions(text)) if text else query
    steps, total = paged(db, query.order_by(invocations.c.finished_at.desc(), invocations.c.id), paging)
    return Page([_run_view(db, names, [step]) for step in steps], total)


def find_run(db: Connection, scopes: Sequence[Scope], invocation_id: str) -> RunDetail | None:
    """Return the job run that an invocation is part of, or the invocation alone if it is part of none."""
    names = _scope_names(scopes)
    step = db.execute(_INVOCATIONS.where(invocations.c.invocation_id == invocation_id)).first()
    if step is None or step.scope_id not in names:
        return None
    run = db.execute(select(job_runs).filter_by(id=step.job_run_key)).one() if step.job_run_key else None
    steps = fetch(db, _IN_ORDER.where(invocations.c.job_run_key == run.id)) if run else [step]
    view = _run_view(db, names, steps, run)
    notable, incident_ids = run_results.notable(db, step.scope_id, [each.id for each in steps], view)
    return RunDetail(view, [_run_view(db, names, [each]) for each in steps], notable, incident_ids)


def with_failed_nodes(db: Connection, run: RunView) -> RunView:
    if not any(run.outcomes.get(outcome) for outcome in _FAILED):
        return run
    first = select(invocations.c.job_run_key).filter_by(invocation_id=run.id).scalar_subquery()
    keys: list[int] = list(db.scalars(select(invocations.c.id).where(invocations.c.job_run_key == first)))
    return replace(run, failed=run_results.failed_names(db, keys, is_retried=run.attempts > 1))


def job_page(db: Connection, scopes: Sequence[Scope], paging: Paging, text: str = "") -> Page[JobView]:
    """Return a page of jobs: those with active incidents first, then the most recently seen."""
    names, views = _scope_names(scopes), []
    late = {(job.id, job.project, job.environment): job.message for job in late_jobs(db, scopes)}
    query = select(*resources.c["id", "scope_id", "public_id", "name"]).filter_by(type="job")
    query = query.where(resources.c.name != JOB_NAME, (resources.c.scope_id + 0).in_(names))
    query = query.where(resources.c.name.icontains(text, autoescape=True)) if text else query
    order = resources.c.active_incidents_count == 0, resources.c.last_seen_at.desc(), resources.c.id
    jobs, total = paged(db, query.order_by(*order), paging)
    latest = select(job_runs).order_by(job_runs.c.started_at.desc()).limit(_HISTORY_LENGTH)
    for key, scope_id, job, name in jobs:
        runs = fetch(db, latest.where(job_runs.c.job_resource_id == key))[::-1]
        outcomes, ended = [run.outcome for run in runs], runs[-1].finished_at if runs else None
        seconds = [(run.finished_at - run.started_at).total_seconds() for run in runs]
        views.append(JobView(job, name, *names[scope_id], late.get((job, *names[scope_id])), outcomes, seconds, ended))
    return Page(views, total)


def late_jobs(db: Connection, scopes: Sequence[Scope]) -> list[LateJob]:
    """Return the jobs that have an active finding for lateness, oldest finding first."""
    names = _scope_names(scopes)
    query = select(*findings.c["scope_id", "incident_id"], results.c.message, *_JOB).select_from(
        findings.join(checks).join(resources).join(results, findings.c.last_result_id == results.c.id)
    )
    active = findings.c.scope_id.in_(names), findings.c.ended_at.is_(None)
    rows = fetch(db, query.where(*active, checks.c.metric == JOB_LATENESS).order_by(findings.c.started_at))
    return [LateJob(row.job, row.job_name, *names[row.scope_id], row.message, str(row.incident_id)) for row in rows]


def slowest_models(db: Connection, scopes: Sequence[Scope], since: datetime | None) -> list[ModelTimes]:
    """Return the models whose latest run took longest, each with the durations of its recent successful runs."""
    names = _scope_names(scopes)
    query = select(*checks.c["id", "scope_id"], *nodes.c["unique_id", "name"]).select_from(
        checks.join(nodes).join(results, checks.c.latest_result_id == results.c.id)
    )
    query = query.where(checks.c.scope_id.in_(names), checks.c.kind == CheckKind.RUN, IN_PROJECT)
    rows = fetch(db, query.order_by(results.c.execution_time.desc().nulls_last(), checks.c.id).limit(_MAX_MODELS))
    history = last_results(db, (row.id for row in rows), _HISTORY_LENGTH, since)
    return [
        ModelTimes(row.unique_id, row.name, *names[row.scope_id], seconds)
        for row in rows
        if (seconds := [took for outcome, took in history.get(row.id, ()) if outcome == Outcome.PASS and took])
    ]


def _mentions(text: str) -> ColumnElement[bool]:
    columns = (
        *resources.c["name", "public_id"],
        *invocations.c["command_line", "invocation_id", "job_run_id", "git_sha"],
    )
    command = "dbt " + invocations.c.command
    return or_(*(column.icontains(text, autoescape=True) for column in (*columns, command)))


def _scope_names(scopes: Sequence[Scope]) -> dict[int, tuple[str, str]]:
    return {scope.id: (scope.project, scope.environment) for scope in scopes}


def _run_view(
    db: Connection, names: Mapping[int, tuple[str, str]], steps: Sequence[Row[Any]], run: Row[Any] | None = None
) -> RunView:
    """Combine rows of `_INVOCATIONS`, and the row of their job run if they have one."""
    first, outcomes = steps[0], sum((Counter(step.outcomes) for step in steps), Counter[str]())
    if run and run.attempts > 1:
        outcomes = run_results.count_last_attempts(db, [step.id for step in steps])
    worst = next((each for each in (Outcome.ERROR, Outcome.FAIL, Outcome.WARN) if outcomes[each]), Outcome.PASS)
    words = [
        "dbt",
        _SUBCOMMANDS.get(first.command, first.command or ""),
        *(["-s", *first.selected] if first.selected else []),
    ]
    return RunView(
        first.invocation_id,
        *names[first.scope_id],
        job=first.job,
        job_name=first.job_name,
        job_run_id=run.run_id if run else None,
        command=" ".join(words).strip() if len(steps) == 1 else None,
        started_at=first.started_at,
        finished_at=max(step.finished_at for step in steps),
        outcome=run.outcome if run else Outcome.ERROR if first.error else worst,
        outcomes=dict(sorted(outcomes.items())),
        invocations=len(steps),
        attempts=run.attempts if run else 1,
        history_only=first.pull_request,
        error=next((step.error for step in reversed(steps) if step.error), None),
        job_run_url=first.job_run_url,
        git_sha=first.git_sha,
    )
