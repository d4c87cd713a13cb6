"""Print monitors and their results."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from msgspec.structs import replace
from rich.text import Text

from riverhead.cli.incident_text import count_results, outcome_word, summarise
from riverhead.cli.terminal import console, line, warn
from riverhead.domain.formats import join_some, plural
from riverhead.domain.metrics import State
from riverhead.domain.text import one_line, plain
from riverhead.monitors.views import MonitorView, ReadSummary

if TYPE_CHECKING:
    from riverhead.monitors.backtest import Backtest
    from riverhead.monitors.lookup import MonitorDetail, SeriesView
    from riverhead.workflows.monitor import MonitorReport

_ORDER = ("error", "fail", "warn", "learning", "skipped", "pass", None)
_MAX_PASSING_RESULTS = 20
_MAX_SERIES, _MAX_POINTS = 5, 10
_NO_MONITORS = "No monitors. Run `riverhead init` to monitor every source, or see docs/monitors.md to declare your own."


def print_report(report: "MonitorReport") -> None:
    screen = console()
    failing = [view for view in report.results if view.outcome in _ORDER[:3]]
    shown = report.results if len(report.results) - len(failing) <= _MAX_PASSING_RESULTS else failing
    if shown:
        print_monitors(shown, with_choices=False)
    if report.results or not report.problem:
        as_of = f"As of {report.as_of:%Y-%m-%d %H:%M} UTC"
        screen.print(line(one_line(f"{as_of}: {count_results(report.results)}") if report.results else _NO_MONITORS))
    if report.read.queries or report.read.budget_percent is not None:
        screen.print(line(one_line(_what_was_read(report.read))), soft_wrap=True)
    for text in summarise(report.incidents) if report.incidents else ():
        screen.print(line(one_line(text)), soft_wrap=True)


def print_queries(report: "MonitorReport") -> None:
    """Print a dry run's SQL. Messages go to standard error, so that standard output holds only SQL."""
    for query in report.queries:
        print(plain(query), end="\n\n")
    for view in report.results:
        warn(f"{view.name}: {view.message}")


def print_monitors(monitors: Sequence[MonitorView], *, with_choices: bool = True) -> None:
    screen, several = console(), len({(view.project, view.environment) for view in monitors}) > 1
    if not monitors:
        screen.print(_NO_MONITORS)
    for view in sorted(monitors, key=lambda view: _ORDER.index(view.outcome)):
        for text in _result(view if with_choices else replace(view, chosen=None), with_scope=several):
            screen.print(text, soft_wrap=True)


def print_backtest(backtest: "Backtest") -> None:
    screen = console()
    for each in backtest.incidents:
        style, names = {"new": "red", "gone": "green", "same": "dim"}[each.change], one_line(join_some(each.monitors))
        screen.print(line((f"{each.change:<6}", style), (names, "bold"), f": {one_line(each.message)}"), soft_wrap=True)
    new, gone, same = (sum(each.change == word for each in backtest.incidents) for word in ("new", "gone", "same"))
    replayed = f"Replayed {plural(backtest.monitors, 'monitor')} since {backtest.since:%Y-%m-%d}"
    counts = f"{plural(gone + same, 'incident')} with the options that they last ran with, and {new + same} with these"
    screen.print(line(f"{replayed}: {counts} ({new} new, {gone} gone)."), soft_wrap=True)
    if names := join_some(backtest.not_replayed, 10):
        screen.print(line(one_line(f"Not replayed, since their options need a new scan: {names}.")), soft_wrap=True)


def print_details(details: Sequence["MonitorDetail"]) -> None:
    screen = console()
    for number, detail in enumerate(details):
        lines = [*[line("")] * bool(number), *_result(detail, with_scope=True)]
        worst_first = sorted(detail.series, key=_last_bad_point, reverse=True)
        for series in worst_first[:_MAX_SERIES]:
            lines += _series(series, ZoneInfo(detail.options.get("timezone", "UTC")))
        if (rest := len(worst_first) - _MAX_SERIES) > 0:
            lines.append(line((f"  ... and {rest} more metrics or segments; use --json to see all", "dim")))
        for text in lines:
            screen.print(text, soft_wrap=True)


def _result(view: MonitorView, *, with_scope: bool) -> Iterator[Text]:
    first, *rest = (view.message or "This monitor has not run yet.").splitlines()
    scope = f" ({view.project}/{view.environment})" if with_scope else ""
    incident = f" [#{view.incident}]" if view.incident else ""
    yield line(outcome_word(view.outcome or "", 9), (one_line(view.name), "bold"), f"{scope}{incident}: {first}")
    yield from (line(" " * 9, text) for text in rest)
    if view.chosen:
        yield line(" " * 9, (one_line(f"Automatic: watches {view.chosen}."), "dim"))


def _what_was_read(read: ReadSummary) -> str:
    queries = "1 query" if read.queries == 1 else f"{read.queries:,} queries"
    text = f"Read {plural(read.tables, 'table')} with {queries} in {read.seconds:.1f} s"
    text += f", billed as {read.bytes_billed / 1024**3:,.2f} GB." if read.bytes_billed else "."
    text = text if read.queries else "No table was due to be read."
    if read.budget_percent is not None:
        text += f" Automatic monitors have spent {read.budget_percent:g}% of today's budget."
    return text + (f" Left out: {join_some(read.left_out)}." if read.left_out else "")


def _last_bad_point(series: "SeriesView") -> float:
    return max((point.end.timestamp() for point in series.points if point.is_bad), default=0)


def _series(series: "SeriesView", zone: ZoneInfo) -> Iterator[Text]:
    parts = (series.metric, series.column, series.dimension and f"{series.dimension} = {series.segment}")
    count = plural(len(series.points), "value") + ", one for each run" * all(not p.start for p in series.points)
    yield line((f"  {one_line(', '.join(filter(None, parts)))}", "bold"), f" ({count})")
    for point in series.points[-_MAX_POINTS:]:
        style = "red" if point.is_bad else "dim" if point.state == State.NORMAL else ""
        time = (point.start or point.end).astimezone(zone)
        yield line(f"    {time:%Y-%m-%d %H:%M %Z}  ", (f"{point.state:<10}", style), point.sentence or "")
