"""`riverhead status` for people: one screen, the worst first."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from rich.text import Text

from riverhead.app.status import Failure, ScopeStatus, Status
from riverhead.cli.terminal import console, line, one_line
from riverhead.domain.definitions import name_in_id
from riverhead.domain.wording import duration, plural, some_of

_SCREEN_LINES = 30
_MOST_SCOPES = 3
_STYLES = {"pass": "green", "warn": "yellow", "fail": "red", "error": "red"}
_WORDS = {"pass": "ok", "warn": "warning", "fail": "failing", "error": "in error"}
_BOILERPLATE = re.compile(r"^\s*(\w+ Error in \w+ \S+ \(.*\)|compiled (code|SQL) at .*|\^+)\s*$", re.MULTILINE)
_WORTH_AN_AGE_SECONDS = 3_600


def print_status(status: Status, now: datetime, *, everything: bool) -> None:
    screen = console()
    if not status.scopes:
        screen.print("Nothing is recorded yet. Try `riverhead run -- dbt build`, or `riverhead ingest target`.")
        return
    scopes = sorted(status.scopes, key=lambda scope: all(f.outcome == "warn" for f in scope.failures))
    scopes, hidden = (scopes, []) if everything else (scopes[:_MOST_SCOPES], scopes[_MOST_SCOPES:])
    room = _SCREEN_LINES - 4 * len(scopes)
    troubled = sum(bool(scope.failures) for scope in scopes)
    for number, scope in enumerate(scopes):
        if number:
            screen.print()
        for text in _summary(scope, now):
            screen.print(text)
        used = 0
        for shown, failure in enumerate(scope.failures):
            block = list(_failure(failure, now, everything))
            if shown and not everything and used + len(block) > room // troubled:
                screen.print(line((f"\n... and {len(scope.failures) - shown} more: riverhead status --all", "dim")))
                break
            used += len(block)
            for text in block:
                screen.print(text, no_wrap=not everything, overflow="fold" if everything else "ellipsis")
    if hidden:
        failing = sum(bool(scope.failures) for scope in hidden)
        screen.print(
            line(
                (
                    f"\n... and {plural(len(hidden), 'more scope')}, {failing} with failures: riverhead status --all",
                    "dim",
                )
            )
        )


def _summary(scope: ScopeStatus, now: datetime) -> Iterator[Text]:
    warnings = sum(failure.outcome == "warn" for failure in scope.failures)
    failing = len(scope.failures) - warnings
    verdict = (f"{failing} failing", "bold red") if failing else ("nothing failing", "bold green")
    last = scope.last_invocation
    ran = f"last run: dbt {last.command or 'command'}, {_ago(last.finished_at, now)}" if last else "no runs yet"
    yield line(
        (f"{scope.project}/{scope.environment}: ", "bold"),
        verdict,
        (f", {plural(warnings, 'warning')}" if warnings else "", "yellow"),
        (f"  ({ran}{', for a pull request' if last and last.history_only else ''})", "dim"),
    )
    parts = []
    for counts in scope.checks:
        outcomes = sorted(counts.outcomes.items(), key=lambda item: item[0] != "pass")
        text = f"{counts.type.replace('_', ' ')}s " + ", ".join(f"{n} {_WORDS.get(o, o)}" for o, n in outcomes)
        oldest = counts.oldest_result_at
        if last and oldest and (last.finished_at - oldest).total_seconds() > _WORTH_AN_AGE_SECONDS:
            text += f" (oldest result {_ago(oldest, now)})"
        parts.append(text)
    if parts:
        yield line(("; ".join(parts), "dim"))


def _failure(failure: Failure, now: datetime, everything: bool) -> Iterator[Text]:
    yield line("")
    kind = "job" if failure.kind == "job" else failure.check.partition(".")[0].replace("_", " ")
    subject = (
        f" on {name_in_id(failure.resource)}"
        if failure.kind == "test" and not failure.resource.startswith("job.")
        else ""
    )
    yield line(
        (f"{failure.outcome.upper():<6}", f"bold {_STYLES[failure.outcome]}"),
        (one_line(f"{kind} {failure.name}"), "bold"),
        subject,
    )
    owners = f"; owner {one_line(', '.join(failure.owners))}" if failure.owners else ""
    yield line(f"      since {failure.since:%Y-%m-%d %H:%M} UTC ({_ago(failure.since, now)}){owners}")
    if everything:
        yield from (line(f"      {text}") for text in failure.message.splitlines())
    else:
        yield line(f"      {one_line(_BOILERPLATE.sub('', failure.message)) or one_line(failure.message)}")
    if failure.failed_batches:
        starts = [f"{start:%Y-%m-%d %H:%M}".removesuffix(" 00:00") for start, _ in failure.failed_batches]
        yield line(f"      {plural(len(starts), 'failed batch')}: {some_of(starts, len(starts) if everything else 3)}")
    if failure.skipped:
        types = Counter(unique_id.partition(".")[0].replace("_", " ") for unique_id in failure.skipped)
        names = [name_in_id(unique_id) for unique_id in failure.skipped if "test." not in unique_id[:10]]
        listed = f": {some_of(names, len(names) if everything else 3)}" if names else ""
        yield line(f"      skipped {', '.join(plural(n, name) for name, n in sorted(types.items()))}{listed}")


def _ago(time: datetime, now: datetime) -> str:
    return f"{duration((now - time).total_seconds())} ago"
