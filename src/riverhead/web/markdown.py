"""Render a report as Markdown, for the summary of a CI job."""

from collections.abc import Iterator

from riverhead.domain.formats import clock_time, join_some, plural
from riverhead.domain.markdown import as_code, table
from riverhead.reports.incidents import IncidentPage
from riverhead.reports.report import Report

_MAX_FINDINGS, _MAX_RUNS = 10, 10


def as_markdown(report: Report) -> str:
    return "\n".join(_lines(report)) + "\n"


def _lines(report: Report) -> Iterator[str]:
    overview = report.overview
    active = [page for page in report.details if not page.detail.resolved_at]
    still = f", and {plural(overview.dismissed.total, 'check')} still failing" if overview.dismissed.total else ""
    yield f"## Riverhead: {plural(overview.incidents.total, 'active incident')}{still}\n"
    if not overview.scopes:
        yield "Nothing is recorded yet.\n"
    for scope in overview.scopes:
        counts = (
            f"{each.type}s: {', '.join(f'{n:,} {word}' for word, n in each.outcomes.items())}" for each in scope.checks
        )
        trust = [f"trust {scope.trust.score}"] if scope.trust else []
        yield f"- {as_code(f'{scope.project}/{scope.environment}')}: {'; '.join([*trust, *counts])}"
    if dismissed := [each.name for each in overview.dismissed.items]:
        yield f"\nResolved by hand, and not passed since: {', '.join(map(as_code, dismissed))}."
    for page in active:
        yield from _incident(page)
    if rest := overview.incidents.total - len(active):
        yield f"\n{plural(rest, 'more incident')} not shown."
    if runs := report.runs.items[:_MAX_RUNS]:
        yield "\n### Recent runs\n"
        rows = (
            (
                run.outcome,
                as_code(run.job_name),
                as_code(run.environment),
                f"{run.started_at:%Y-%m-%d %H:%M}",
                clock_time(run.seconds),
            )
            for run in runs
        )
        yield from table(("outcome", "job", "environment", "started (UTC)", "duration"), rows)


def _incident(page: IncidentPage) -> Iterator[str]:
    incident = page.detail
    yield f"\n### {incident.severity.capitalize()}: {as_code(incident.heading)}\n"
    place = as_code(incident.environment)
    yield f"Incident {incident.id} in {place}, {incident.status}. Root cause: {as_code(page.root_name)}.\n"
    yield from (f"- {as_code(reason)}" for reason in incident.reasons)
    if incident.affected:
        yield f"- Affects {as_code(join_some([each.name for each in incident.affected], 6))}"
    failing = [finding for finding in incident.findings if finding.active]
    yield ""
    cells = ((f.outcome, as_code(f.name), as_code(f.message)) for f in failing[:_MAX_FINDINGS])
    yield from table(("outcome", "check", "message"), cells)
    if len(failing) > _MAX_FINDINGS:
        yield f"\nAnd {len(failing) - _MAX_FINDINGS:,} more."
