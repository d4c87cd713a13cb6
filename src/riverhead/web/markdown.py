"""Render a report as Markdown, for the summary of a CI job."""

import re
from collections.abc import Iterable, Iterator

from riverhead.domain.formats import duration, join_some, plural, truncate
from riverhead.domain.text import one_line
from riverhead.reports.incidents import IncidentPage
from riverhead.reports.report import Report

_MAX_FINDINGS, _MAX_RUNS, _MAX_TEXT_LENGTH = 10, 10, 300


def as_markdown(report: Report) -> str:
    return "\n".join(_lines(report)) + "\n"


def _lines(report: Report) -> Iterator[str]:
    overview = report.overview
    active = [page for page in report.details if not page.detail.resolved_at]
    yield f"## Riverhead: {plural(overview.incidents.total, 'active incident')}\n"
    if not overview.scopes:
        yield "Nothing is recorded yet.\n"
    for scope in overview.scopes:
        counts = (
            f"{each.type}s: {', '.join(f'{n:,} {word}' for word, n in each.outcomes.items())}" for each in scope.checks
        )
        trust = [f"trust {scope.trust.score}"] if scope.trust else []
        yield f"- {_as_code(f'{scope.project}/{scope.environment}')}: {'; '.join([*trust, *counts])}"
    for page in active:
        yield from _incident(page)
    if rest := overview.incidents.total - len(active):
        yield f"\n{plural(rest, 'more incident')} not shown."
    if runs := report.runs.items[:_MAX_RUNS]:
        yield "\n### Recent runs\n"
        rows = (
            (run.outcome, _as_code(run.job_name), f"{run.started_at:%Y-%m-%d %H:%M}", duration(run.seconds))
            for run in runs
        )
        yield from _table(("outcome", "job", "started (UTC)", "duration"), rows)


def _incident(page: IncidentPage) -> Iterator[str]:
    incident = page.detail
    yield f"\n### {incident.severity.capitalize()}: {_as_code(incident.heading)}\n"
    yield f"Incident {incident.id}, {incident.status}. Root cause: {_as_code(page.root_name)}.\n"
    yield from (f"- {_as_code(reason)}" for reason in incident.reasons)
    if incident.affected:
        yield f"- Affects {_as_code(join_some([each.name for each in incident.affected], 6))}"
    failing = [finding for finding in incident.findings if finding.active]
    yield ""
    cells = ((f.outcome, _as_code(f.name), _as_code(f.message)) for f in failing[:_MAX_FINDINGS])
    yield from _table(("outcome", "check", "message"), cells)
    if len(failing) > _MAX_FINDINGS:
        yield f"\nAnd {len(failing) - _MAX_FINDINGS:,} more."


def _table(names: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> Iterator[str]:
    for row in (names, ["---"] * len(names), *rows):
        yield f"| {' | '.join(cell.replace('|', '¦') for cell in row)} |"


def _as_code(text: str) -> str:
    """Format text as inline code, the only place where GitHub and GitLab add no links, mentions or markup."""
    text = truncate(one_line(text), _MAX_TEXT_LENGTH) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"
