"""Print `riverhead status` on one screen, with the worst problems first."""

from collections.abc import Iterator
from datetime import datetime

from rich.text import Text

from riverhead.cli import incident_text as phrases
from riverhead.cli.terminal import console, line
from riverhead.domain.formats import join_some, plural
from riverhead.domain.scopes import WHY_QUIET
from riverhead.domain.text import one_line
from riverhead.incidents.views import IncidentView
from riverhead.metrics.unchecked import SET_UP_A_TIMER
from riverhead.reports.status import ScopeStatus, Status

_SCREEN_LINES = 30
_MAX_SCOPES = 3
_MAX_CHECKS = 4
_OUTCOME_LABELS = {
    "pass": "ok",
    "warn": "warning",
    "fail": "failing",
    "error": "in error",
    "resolved": "resolved manually",
}
_OUTCOME_LABELS["imported"] = "failing when Elementary last ran"
_STALE_RESULT_SECONDS = 3_600


def print_status(status: Status, now: datetime, *, everything: bool) -> None:
    screen = console()
    if not status.scopes:
        screen.print("Nothing is recorded yet. Try `riverhead run -- dbt build`, or `riverhead ingest target`.")
        return
    scopes = sorted(status.scopes, key=lambda scope: (scope.quiet, scope.is_healthy, not scope.failures))
    scopes, hidden = (scopes, []) if everything else (scopes[:_MAX_SCOPES], scopes[_MAX_SCOPES:])
    room = (_SCREEN_LINES - 6 * len(scopes)) // max(1, sum(bool(scope.incidents) for scope in scopes))
    for number, scope in enumerate(scopes):
        lines = [line("")] if number else []
        lines += _headline(scope, now)
        lines += _overdue(scope, len(scope.overdue) if everything else _MAX_CHECKS)
        for shown, incident in enumerate(scope.incidents):
            block = list(_incident(incident, scope, now, 0 if everything else _MAX_CHECKS if room > 10 else 1))
            if shown and not everything and len(lines) + len(block) > room + 2:
                lines.append(line((f"... and {len(scope.incidents) - shown} more; run: riverhead status --all", "dim")))
                break
            lines += block
        for text in lines:
            if screen.is_terminal and not everything:
                screen.print(text, no_wrap=True, overflow="ellipsis")
            else:
                screen.print(text, soft_wrap=True)
        if counts := _counts(scope, now):
            screen.print(line((f"{chr(10) * bool(scope.incidents)}{counts}", "dim")))
        for text in _notices(scope):
            screen.print(text)
    if hidden:
        failing = sum(bool(scope.failures or scope.overdue) for scope in hidden)
        rest = f"... and {plural(len(hidden), 'more environment')} ({failing} with incidents)"
        screen.print(line((f"{rest}. To see all, run: riverhead status --all", "dim")))


def _headline(scope: ScopeStatus, now: datetime) -> Iterator[Text]:
    serious = not scope.is_healthy
    was_failing = any("imported" in each.outcomes for each in scope.checks)
    verdict = ("no incidents yet", "bold") if was_failing else ("nothing failing", "bold green")
    if any("resolved" in each.outcomes for each in scope.checks):
        verdict = ("no active incidents", "bold")
    if scope.incidents:
        verdict = (plural(len(scope.incidents), "incident"), "bold red" if serious else "bold yellow")
    elif scope.overdue:
        verdict = (f"{len(scope.overdue):,} overdue", "bold red" if serious else "bold yellow")
    last = scope.last_invocation
    ran = f"last run: dbt {last.command or 'command'}, {phrases.ago(last.finished_at, now)}" if last else "no runs yet"
    yield line(
        (f"{scope.project}/{scope.environment}{' (quiet)' if scope.quiet else ''}: ", "bold"),
        verdict,
        "" if scope.trust_score is None else f", trust {scope.trust_score}",
        (f"  ({ran}{', for a pull request' if last and last.history_only else ''})", "dim"),
    )


def _overdue(scope: ScopeStatus, limit: int) -> Iterator[Text]:
    for each in scope.overdue[:limit]:
        yield line(("overdue  ", "bold red"), (one_line(each.name), "bold"), f": {each.message}")
    if len(scope.overdue) > limit:
        yield line((f"         and {len(scope.overdue) - limit:,} more; run: riverhead status --all", "dim"))


def _incident(incident: IncidentView, scope: ScopeStatus, now: datetime, max_checks: int) -> Iterator[Text]:
    """Yield the lines of one incident. A `max_checks` of 0 shows all its checks, with their whole messages."""
    active = [finding for finding in incident.findings if finding.active]
    owners = list(dict.fromkeys(owner for finding in active for owner in finding.owners))
    facts = [f"since {phrases.time_and_age(incident.opened_at, now)}", *phrases.status_notes(incident)]
    facts += [f"owner {join_some(owners, 2 if max_checks else len(owners))}"] if owners else []
    yield line("")
    yield phrases.heading(incident)
    yield line(f"    {one_line('; '.join(facts))}")
    shown = active[:max_checks] if max_checks else active
    for finding in shown:
        if max_checks:
            yield phrases.check_line(finding, phrases.short_message(finding))
        else:
            yield phrases.check_line(finding, "")
            yield from (line(f"          {text}") for text in finding.message.splitlines())
        if finding.failed_batches:
            yield line(f"          {phrases.failed_batches(finding)}")
    if hidden := len(active) - len(shown):
        yield line((f"    and {plural(hidden, 'more check')}; run: riverhead incidents show {incident.id}", "dim"))
    if skipped := {node for failure in scope.failures if failure.incident == incident.id for node in failure.skipped}:
        yield line(f"    skipped {phrases.skipped_text(sorted(skipped), 3 if max_checks else len(skipped))}")


def _notices(scope: ScopeStatus) -> Iterator[Text]:
    if scope.unchecked:
        yield line((f"{scope.unchecked} {SET_UP_A_TIMER}", "yellow" if scope.overdue or scope.checked_at else "dim"))
    for mistake in scope.mistakes:
        yield line((one_line(f"Error in the settings: {mistake}"), "bold red"))
    if scope.quiet:
        yield line((f"This environment is quiet: {WHY_QUIET}.", "dim"))
    elif count := scope.silent_tests:
        text = f"Alerts are off for {plural(count, 'failing test')}. To turn them on, run: riverhead alerts enable"
        yield line((text, "dim"))
    for backlog in scope.unsent_alerts:
        advice = f"; to retry, run: riverhead alerts send{' --retry' if backlog.refused else ''}"
        yield line((one_line(f"{backlog}{advice}"), "bold red" if backlog.error else "yellow"))


def _counts(scope: ScopeStatus, now: datetime) -> str:
    parts, last = [], scope.last_invocation
    for counts in scope.checks:
        outcomes = sorted(counts.outcomes.items(), key=lambda item: item[0] != "pass")
        text = f"{counts.type.replace('_', ' ')}s " + ", ".join(f"{n} {_OUTCOME_LABELS.get(o, o)}" for o, n in outcomes)
        oldest = counts.oldest_result_at
        if last and oldest and (last.finished_at - oldest).total_seconds() > _STALE_RESULT_SECONDS:
            text += f" (oldest result {phrases.ago(oldest, now)})"
        parts.append(text)
    return "; ".join(parts)
