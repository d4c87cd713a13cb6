"""Print the results of `riverhead metrics list` and `show`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from riverhead.cli.incident_text import outcome_word, summary_text
from riverhead.cli.tables import print_table
from riverhead.cli.terminal import console, line, print_sections
from riverhead.detect.sentences import amount
from riverhead.domain.formats import period_text
from riverhead.domain.incidents import Event
from riverhead.domain.metrics import Shape
from riverhead.domain.text import one_line
from riverhead.metrics.views import MetricView
from riverhead.monitors.views import chart_limits

if TYPE_CHECKING:
    from riverhead.metrics.detail import AnomalyView, MetricDetail


_MAX_LISTED = 8
_WORST_FIRST = {"error": 0, "fail": 1, "warn": 2}
_HEIGHT, _MARGIN, _MAX_COLUMNS = 9, 22, 90
_BLOCKS = " ▁▂▃▄▅▆▇█"


def print_metrics(metrics: Sequence[MetricView]) -> None:
    several = len({(view.project, view.environment) for view in metrics}) > 1
    rows = [
        (
            view.status,
            view.id,
            " ".join(filter(None, (view.column, view.segment, view.environment if several else None))),
            view.context,
            amount(view.value, Shape(view.shape)),
        )
        for view in sorted(metrics, key=lambda view: _WORST_FIRST.get(view.status, 3))
    ]
    print_table(("status", "id", "detail", "context", "value"), rows, keep_rows=True)


def print_details(details: Sequence["MetricDetail"]) -> None:
    screen = console()
    for number, metric in enumerate(details):
        place = f"  {metric.label}; {metric.context}, in {metric.project}/{metric.environment}"
        title = (one_line(metric.id), "bold")
        screen.print(line("\n" * bool(number), outcome_word(metric.status, 9), title, (place, "dim")), soft_wrap=True)
        screen.print(summary_text(metric.summary))
        if metric.summary.generated and metric.message:  # a language model can be wrong
            screen.print(line(f"Measured: {one_line(metric.message)}"))
        print_sections(
            screen,
            {
                "Schedule": [metric.schedule] if metric.schedule else [],
                "Values (x marks an anomaly; the expected range is shaded)": _chart(metric, screen.width),
                "Last week compared with the baseline": _distribution(metric),
                "Recent anomalies": (_anomaly(each, metric.timezone) for each in metric.anomalies[:_MAX_LISTED]),
                "Timeline": _events(metric.timeline),
                "Audit": _events(metric.audit),
            },
        )


def _distribution(metric: "MetricDetail") -> Iterator[Text]:
    distribution, shape = metric.distribution, Shape(metric.shape)
    span = f"  {amount(distribution.edges[0], shape)} to {amount(distribution.edges[-1], shape)}"
    yield line("    last week  ", _bars(distribution.current), (span, "dim"))
    yield line("    baseline   ", (_bars(distribution.baseline), "dim"))
    drift = "unknown" if distribution.drift_percent is None else f"{distribution.drift_percent:+g}%"
    outliers = "unknown" if distribution.outlier_percent is None else f"{distribution.outlier_percent:g}%"
    yield line(f"    drift {drift}, outliers {outliers}")


def _anomaly(anomaly: "AnomalyView", timezone: str) -> str:
    return f"{period_text(anomaly.start, anomaly.at, timezone)}, {anomaly.priority} priority: {anomaly.sentence}"


def _events(events: Sequence[Event]) -> Iterator[str]:
    return (f"{event.at:%Y-%m-%d %H:%M} {event.actor}: {event.text}" for event in events[:_MAX_LISTED])


def _chart(metric: "MetricDetail", width: int) -> Iterator[Text]:
    """Draw the latest points as a text chart, with one column for each point."""
    shape, points = Shape(metric.shape), metric.points[-max(10, min(width - _MARGIN, _MAX_COLUMNS)) :]
    bottom, top = chart_limits(points)

    def row_of(value: float) -> int:
        return round((value - bottom) / (top - bottom) * (_HEIGHT - 1)) if top > bottom else 0

    labels = {0: amount(bottom, shape), row_of(top): amount(top, shape)}
    indent = max(map(len, labels.values()))
    for row in range(row_of(top), -1, -1):
        cells: list[str | tuple[str, str]] = []
        for point in points:
            low, high = (bottom if point.low is None else point.low), (top if point.high is None else point.high)
            if row_of(point.value) == row:
                cells.append(("x", "bold red") if point.is_bad else "•")
            else:
                cells.append(("░", "dim") if point.has_range and row_of(low) <= row <= row_of(high) else " ")
        yield line(f"    {labels.get(row, ''):>{indent}} │", *cells)
    first, last = (period_text(each.start, each.end, metric.timezone).split()[0] for each in (points[0], points[-1]))
    yield line((f"    {'':>{indent}}  {first} to {last}", "dim"))


def _bars(counts: Sequence[int]) -> str:
    tallest = max(counts, default=0) or 1
    return "".join(_BLOCKS[max(bool(count), round(8 * count / tallest))] * 2 for count in counts)
