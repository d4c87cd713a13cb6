"""Prepare a pipeline metric's points for the detector, and turn the newest verdict into a result."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import median
from typing import TypeVar

from msgspec.structs import replace

from riverhead.domain.metrics import JudgedSeries, Mark, ScanKey, Series, Shape, State, StoredPoint
from riverhead.domain.pipeline import (
    EXECUTION_TIME,
    PIPELINE_METRICS,
    ROWS_AFFECTED,
    TESTS_FAILING,
    Asset,
    MetricResult,
)
from riverhead.domain.runs import Anomaly, AnomalyKind, Outcome
from riverhead.metrics.core.pace import paces
from riverhead.monitor_types.options import CheckOptions
from riverhead.monitors.core.verdicts import SeriesCase

Key = TypeVar("Key")
_MAX_DURATIONS, MAX_POINTS = 100, 600  # rows follow the week, which takes many hourly points to see
_SOON_AFTER = 0.25
_FIRST_BUILD = 3  # times the usual rows, since it writes all history like a full refresh
_SLOWER = 1.5
_MIN_SLOWED = 3


def case_of(
    asset: Asset, series: Series, points: list[StoredPoint], new: int, options: CheckOptions, watched: int
) -> SeriesCase:
    """Return the case in which the last `new` points are to be judged."""
    shape = PIPELINE_METRICS[series.metric].shape
    points = points[-new - (_MAX_DURATIONS if shape is Shape.DURATION else MAX_POINTS) :]
    lengths = None
    if series.metric == ROWS_AFFECTED and asset.is_incremental:
        points, lengths = _by_wait(points)
    elif series.metric == ROWS_AFFECTED:
        shape = Shape.SIZE
    return SeriesCase(options, ScanKey(), shape, series, points, len(points) - new, watched, lengths)


def with_paces(cases: Mapping[Key, SeriesCase]) -> dict[Key, SeriesCase]:
    """Return the cases, with the times of models weighed by the warehouse's pace."""
    timed = {key: case for key, case in cases.items() if case.series.metric == EXECUTION_TIME}
    found = zip(timed.items(), paces([case.points for case in timed.values()]), strict=True)
    return {**cases, **{key: case._replace(lengths=pace) for (key, case), pace in found}}


def _by_wait(points: list[StoredPoint]) -> tuple[list[StoredPoint], list[float] | None]:
    """Weigh each point by the time since the previous run.

    An incremental model writes what has arrived since its last run, which is next to nothing if that was just now.
    """
    waits = [
        ((later.start or later.end) - (earlier.start or earlier.end)).total_seconds()
        for earlier, later in pairwise(points)
    ]
    if not waits or (usual := median(waits)) <= 0:
        return points, None
    lengths = [1.0, *(wait / usual for wait in waits)]
    # After an excluded run, it is unknown how the rows were shared between the two.
    shortest = [_SOON_AFTER, *(0.8 if point.mark is Mark.EXCLUDED else _SOON_AFTER for point in points[:-1])]
    marked = [
        replace(point, mark=Mark.EXCLUDED) if length < least and not point.mark else point
        for point, length, least in zip(points, lengths, shortest, strict=True)
    ]
    if points[0].value > _FIRST_BUILD * median(point.value for point in points[1:]):
        marked[0] = replace(points[0], mark=Mark.EXCLUDED)
    return marked, [1.0 if 0.8 < length < 1.25 else max(length, _SOON_AFTER) for length in lengths]


def result_of(key: int, judged: JudgedSeries, options: CheckOptions, *, failing: bool) -> MetricResult | None:
    metric, point, verdict = judged.series.metric, judged.points[-1], judged.verdicts[-1]
    if verdict.state is State.EXCLUDED:
        return None
    message = f"{metric.replace('_', ' ')} at {point.end:%Y-%m-%d %H:%M} UTC: {verdict.sentence}"
    # A new level opens no finding of its own, so one that a person has resolved stays so.
    if verdict.state is State.ANOMALOUS or (verdict.state is State.SHIFTED and failing):
        outcome = Outcome.WARN if options.severity == "warn" else Outcome.FAIL
        return MetricResult(key, metric, outcome, point.end, message, (Anomaly(_anomaly_kind(judged)),))
    outcome = Outcome.LEARNING if verdict.state is State.LEARNING else Outcome.PASS
    return MetricResult(key, metric, outcome, point.end, message)


def _anomaly_kind(judged: JudgedSeries) -> AnomalyKind:
    if judged.series.metric == TESTS_FAILING:
        return AnomalyKind.FAILING_TESTS
    if judged.series.metric != ROWS_AFFECTED:
        return AnomalyKind.SLOW
    return AnomalyKind.FEWER_ROWS if judged.verdicts[-1].is_low(judged.points[-1].value) else AnomalyKind.MORE_ROWS


def all_slow(times: Sequence[tuple[float, float | None]]) -> bool:
    """Return whether most models of a job run were slow, given each one's actual and expected seconds."""
    slowed = [seconds >= _SLOWER * expected for seconds, expected in times if expected]
    return sum(slowed) >= max(_MIN_SLOWED, len(slowed) / 2)
