"""Judge a monitor's stored points with the detector, and apply the user's limits and exclusions."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from msgspec.structs import replace

from riverhead.detect import sentences
from riverhead.detect.detector import judge
from riverhead.detect.history import History
from riverhead.domain.elementary_ids import metric_name
from riverhead.domain.errors import RiverheadError
from riverhead.domain.metrics import (
    DetectorOptions,
    JudgedSeries,
    Mark,
    ScanKey,
    Series,
    Shape,
    State,
    StoredPoint,
    Verdict,
)
from riverhead.domain.monitors import NOT_JUDGED, SqlContext
from riverhead.domain.series import shape_of
from riverhead.monitor_types.base import ActiveMonitor
from riverhead.monitor_types.options import CheckOptions
from riverhead.monitors.core.newcomers import newcomer_verdict

_MAX_RUNS = 1_440
_EPOCH = date(1970, 1, 1)
_NO_ROWS_YET = Verdict(State.LEARNING, "Still learning: no period checked so far has had any rows.")
_IN_FIRST_WEEK = Verdict(State.LEARNING, "Still learning: a table's first week shows what is normal.")
_FIRST_WEEK = timedelta(days=6, hours=12)
_end = attrgetter("end")
_ACCEPTED_MARKS = (Mark.FALSE_ALARM, Mark.NEW_LEVEL)


class SeriesCase(NamedTuple):
    """A case is one series for one check to judge, from the point at index `first` on."""

    options: CheckOptions
    scan_key: ScanKey
    shape: Shape
    series: Series
    points: list[StoredPoint]
    first: int
    watched: int
    lengths: Sequence[float] | None = None  # for runs: how many times the usual value each is expected to have
    sql_context: SqlContext | None = None
    began: datetime | None = None  # the end of the table's first bucket or run with rows
    usual_rows: int = 0
    is_automatic: bool = False


def cases_of(
    active: ActiveMonitor, stored: Sequence[tuple[Series, list[StoredPoint]]], after: datetime, total: int = 0
) -> list[SeriesCase]:
    """Return a case for each series that has a complete point which ends after `after`.

    If these are only some of the monitor's series, `total` is the number of cases among all of them.
    """
    resolved, cases = active.resolved, []
    oldest = resolved.end - active.options.memory
    for series, points in stored:
        low, high = (bisect_right(points, time, key=_end) for time in (oldest, resolved.end))
        due = points[low if resolved.scan_key.time_column else max(low, high - _MAX_RUNS) : high]
        if (first := bisect_right(due, after, key=_end)) < len(due):
            shape = shape_of(series.metric, in_buckets=resolved.scan_key.time_column is not None)
            case = SeriesCase(active.options, resolved.scan_key, shape, series, due, first, resolved.watched)
            case = case._replace(sql_context=resolved.sql_context, is_automatic=active.options.automatic)
            cases.append(case._replace(began=resolved.began, usual_rows=resolved.usual_rows))
    return [case._replace(watched=max(resolved.watched, total, len(cases))) for case in cases]


def judge_cases(cases: Sequence[SeriesCase]) -> list[JudgedSeries]:
    """Judge the cases together. A condition that raises an error affects only its own case."""
    try:
        return _judge_together(cases)
    except RiverheadError as error:
        if half := len(cases) // 2:
            return [*judge_cases(cases[:half]), *judge_cases(cases[half:])]
        points = cases[0].points[cases[0].first :]
        return [JudgedSeries(cases[0].series, points, [Verdict(State.LEARNING, f"{NOT_JUDGED}{error}")] * len(points))]


def _judge_together(cases: Sequence[SeriesCase]) -> list[JudgedSeries]:
    marks = [_marks(case) for case in cases]
    learning = [number for number, case in enumerate(cases) if case.options.learns]
    detected = dict(zip(learning, judge([_history(cases[n], marks[n]) for n in learning]), strict=True))
    return [_judged(case, marks[number], detected.get(number)) for number, case in enumerate(cases)]


@lru_cache(maxsize=65_536)  # the series of a table share their times
def _wall_seconds(time: datetime, zone: str) -> int:
    offset = time.astimezone(ZoneInfo(zone)).utcoffset() or timedelta(0)
    return int(time.timestamp() + offset.total_seconds())


def _marks(case: SeriesCase) -> dict[int, Mark]:
    monitor = case.options
    marks = {index: Mark(point.mark) for index, point in enumerate(case.points) if point.mark}
    if monitor.exclude_dates:
        for index, point in enumerate(case.points):
            ends = (point.start or point.end, point.end - timedelta(seconds=bool(point.start)))
            first, last = (_EPOCH + timedelta(seconds=_wall_seconds(time, monitor.timezone)) for time in ends)
            if any(low <= last and first <= high for low, high in monitor.exclude_dates):
                marks[index] = Mark.EXCLUDED
    if monitor.exclude_points:
        matching = _evaluate(case, monitor.exclude_points, [_fields(case, point) for point in case.points])
        marks |= {index: Mark.EXCLUDED for index, matches in enumerate(matching) if matches}
    return marks


def _leading_empty_buckets(case: SeriesCase) -> int:
    """Count the buckets before a table's first row, which say nothing about what is normal."""
    has_empty_buckets = case.shape is Shape.COUNT or case.options.is_custom_metric
    if not (case.scan_key.time_column and has_empty_buckets) or case.options.method == "zscore":
        return 0
    return next((index for index, point in enumerate(case.points) if point.value or point.rows), len(case.points))


def _history(case: SeriesCase, marks: dict[int, Mark]) -> History:
    monitor, scan_key, points = case.options, case.scan_key, case.points
    step = scan_key.bucket.seconds if scan_key.time_column else None
    lengths = None if case.lengths is None else np.array(case.lengths)
    # Only months, and days on which daylight saving starts or ends, differ from the usual length.
    if step and (scan_key.timezone != "UTC" or scan_key.bucket.period == "month"):
        lengths = np.array([(point.end - (point.start or point.end)).total_seconds() / step for point in points])
    seconds = [_wall_seconds(point.start or point.end, monitor.timezone) for point in points]
    rows = [point.rows for point in points]
    return History(
        shape=case.shape,
        times=np.array(seconds).astype("datetime64[s]"),
        values=np.array([point.value for point in points], dtype=float),
        step=step,
        rows=None if None in rows or monitor.is_custom_metric else np.array(rows, dtype=float),
        lengths=lengths,
        marks=dict.fromkeys(range(_leading_empty_buckets(case)), Mark.EXCLUDED) | marks,
        first=case.first,
        tuning=_tuning(monitor, case.watched),
    )


@lru_cache(maxsize=256)
def _tuning(monitor: CheckOptions, watched: int) -> DetectorOptions:
    return DetectorOptions(
        method="zscore" if monitor.method == "zscore" else "auto",
        sensitivity=monitor.sensitivity,
        direction=monitor.direction,
        min_spike_percent=monitor.min_spike_percent,
        min_drop_percent=monitor.min_drop_percent,
        fail_on_zero=monitor.fail_on_zero,
        min_value=monitor.ignore_below,
        holidays=monitor.holidays,
        watched=watched,
        training_days=max(1, monitor.history.days) if monitor.history else DetectorOptions().training_days,
        seasonality=monitor.seasonality,
        untrained_days=0 if monitor.train_on_window else monitor.window.days,
    )


def _judged(case: SeriesCase, marks: dict[int, Mark], detected: list[Verdict] | None) -> JudgedSeries:
    monitor, shape = case.options, case.shape
    points, empty = case.points[case.first :], _leading_empty_buckets(case)
    verdicts = []
    for index, point in enumerate(points, case.first):
        if marks.get(index) is Mark.EXCLUDED:
            verdicts.append(sentences.EXCLUDED)
            continue
        if not (
            verdict := newcomer_verdict(case.series, case.points, index, case.began, case.usual_rows)
            or monitor.custom_verdict(case.points, index)
        ):
            learned = None if detected is None else _NO_ROWS_YET if index < empty else detected[index - case.first]
            if learned and learned.state.is_bad and _is_in_first_week(case, point):
                learned = _IN_FIRST_WEEK
            if learned and monitor.min_change:
                learned = _beyond_min_change(monitor, point.value, shape, learned)
            verdict = monitor.amend(case.series, point, _within_limits(monitor, point.value, shape, learned))
        is_bad = verdict.state.is_bad
        if is_bad and marks.get(index) in _ACCEPTED_MARKS:
            verdict = replace(verdict, state=State.NORMAL, sentence=sentences.false_alarm(point.value, shape))
        elif is_bad and monitor.only_if and not _evaluate(case, monitor.only_if, [_fields(case, point, verdict)])[0]:
            verdict = replace(
                verdict,
                state=State.ODD,
                sentence=f"{verdict.sentence} Not reported, because the only_if condition is false.",
            )
        verdicts.append(verdict)
    trained_from = case.points[0].end
    if monitor.method == "zscore":
        trained_from = max(trained_from, points[0].end - monitor.training_span)
    return JudgedSeries(case.series, points, verdicts, trained_from)


def _is_in_first_week(case: SeriesCase, point: StoredPoint) -> bool:
    """Return whether a whole table is still to be learned, which must not go faster under a more frequent timer."""
    if not (case.is_automatic and case.began) or case.scan_key.time_column or case.options.fail_on_zero:
        return False
    began = next((each.end for each in case.points if each.rows or each.value), case.began)
    return point.end - min(began, case.began) < _FIRST_WEEK


def _within_limits(monitor: CheckOptions, value: float, shape: Shape, learned: Verdict | None) -> Verdict:
    low, high = monitor.min, monitor.max
    outside = (low is not None and value < low) or (high is not None and value > high)
    if outside or (learned is None and not (monitor.fail_on_zero and value == 0)):
        sentence = f"{sentences.against_range(value, low, high, shape, label='allowed')}."
        return Verdict(State.ANOMALOUS if outside else State.NORMAL, sentence, low=low, high=high)
    if learned is None or (learned is _NO_ROWS_YET and monitor.fail_on_zero):
        return Verdict(State.ANOMALOUS, sentences.ZERO)
    return learned


def _evaluate(case: SeriesCase, condition: str, points: Sequence[dict[str, object]]) -> list[bool]:
    from riverhead.monitor_types.conditions import evaluate_condition  # loads the SQL parser

    context = case.sql_context or SqlContext("", case.points[-1].end)  # an earlier version's progress has none
    return evaluate_condition(
        condition, points, context.adapter, context.now.astimezone(ZoneInfo(case.options.timezone))
    )


def _beyond_min_change(monitor: CheckOptions, value: float, shape: Shape, verdict: Verdict) -> Verdict:
    if verdict.expected is None or verdict.high is None or verdict.low is None:
        return verdict
    high = max(verdict.high, verdict.expected + monitor.min_change)
    if not verdict.state.is_bad or abs(value - verdict.expected) >= monitor.min_change:
        # The sentence of a value within its range names the edge that the chart shows.
        old, new = (sentences.span(None, edge, shape) for edge in (verdict.high, high))
        sentence = verdict.sentence.replace(old, new) if value <= verdict.high else verdict.sentence
        return replace(verdict, high=high, sentence=sentence)
    now, usual, least = (sentences.amount(each, shape) for each in (value, verdict.expected, monitor.min_change))
    return replace(
        verdict,
        state=State.ODD,
        high=high,
        sentence=f"{now} differs from the expected {usual}, but changes of less than {least} are ignored (min_change).",
    )


def _fields(case: SeriesCase, point: StoredPoint, verdict: Verdict | None = None) -> dict[str, object]:
    """Return a point under the names that conditions use."""
    series, zone = case.series, ZoneInfo(case.options.timezone)
    start, end = (point.start or point.end).astimezone(zone), point.end.astimezone(zone)
    return {
        **dict.fromkeys(("metric_time_bucket", "bucket_start"), start),
        **dict.fromkeys(("metric_value", "value"), point.value),
        **dict.fromkeys(("training_avg", "average"), verdict and verdict.expected),
        "metric_date": start.date(),
        "bucket_end": end,
        "metric_name": metric_name(series),
        "column_name": series.column_name,
        "dimension": series.dimension,
        "dimension_value": series.segment,
        "anomaly_score": verdict and verdict.score,
    }
