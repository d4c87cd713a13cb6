"""Combine the verdicts on a monitor's series into one result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from riverhead.domain.elementary_ids import elementary_metric_id, metric_name
from riverhead.domain.formats import duration, plural
from riverhead.domain.metrics import JudgedSeries, ScanKey, State, StoredPoint
from riverhead.domain.monitors import MANY_PARTS, NOT_JUDGED, Recovery, ResultPart
from riverhead.domain.runs import Anomaly, AnomalyKind, Outcome
from riverhead.domain.series import series_label
from riverhead.monitor_types.base import ActiveMonitor, JudgedPoint, MonitorResult

_MAX_NAMED = 3
_MAX_SAMPLES = 20
_BRIEF = {Outcome.PASS: "No anomalies.", Outcome.LEARNING: "Still learning."}
_NOT_JUDGED = (State.LEARNING, State.EXCLUDED)


def evaluate(active: ActiveMonitor, judged: Sequence[JudgedSeries]) -> MonitorResult:
    progress = active.progress
    everything = [
        JudgedPoint(each.series, *pair) for each in judged for pair in zip(each.points, each.verdicts, strict=True)
    ]
    counted = [point for point in everything if progress.counted_after and point.point.end > progress.counted_after]
    if problem := next((p.verdict.sentence for p in everything if p.verdict.sentence.startswith(NOT_JUDGED)), None):
        return MonitorResult(active, Outcome.ERROR, problem)
    if progress.bad_since and everything and not counted:  # no rows have come since
        last = max(point.point.end for point in everything)
        counted = [point for point in everything if point.point.end == last]
    if not counted and (stale := active.series_options.result_without_points(active)):
        return stale
    if not counted:
        # A skip would leave an earlier error open, although the table can be read again.
        outcome = Outcome.LEARNING if active.failing and not progress.bad_since else Outcome.SKIPPED
        window = duration(active.options.window.total_seconds())
        span = f" in the last {window}" if active.resolved.scan_key.time_column else ""
        return MonitorResult(active, outcome, _with_notes(active, f"There are no values to check{span}."))

    bad = [point for point in counted if _is_failure(active, point)]
    outcome = _outcome(active, counted, bad)
    parts = () if active.series_options.judges_last_bucket_only else tuple(_parts(active, counted, bad))
    message = _with_notes(active, _failure(active, bad) if bad else _summary(active, counted))
    if not bad:
        recovery = _recovery(progress.bad_since, everything) if progress.bad_since else None
        return MonitorResult(active.with_progress(bad_since=None), outcome, message, parts=parts, recovery=recovery)
    first_bad = {point.series.id: point.point for point in reversed(bad)}
    began_at = min(_began_at(each, first_bad[each.series.id]) for each in judged if each.series.id in first_bad)
    moved = active.with_progress(bad_since=min(progress.bad_since or began_at, began_at))
    return MonitorResult(moved, outcome, message, _anomalies(active, bad), parts, began_at, failures=len(bad))


def decisive(active: ActiveMonitor, judged: JudgedSeries) -> JudgedSeries:
    """Return only those points of a series that can change what `evaluate` returns.

    They are the points that are bad or could not be judged, the point before each, and the latest of each kind.
    """
    points, verdicts, progress = judged.points, judged.verdicts, active.progress
    since = min(filter(None, (progress.counted_after, progress.bad_since)), default=points[-1].end)
    latest, kept = {}, {len(points) - 1}
    for index, (point, verdict) in enumerate(zip(points, verdicts, strict=True)):
        if point.end > since:
            latest[verdict.state, point.mark] = index
        if verdict.state.is_bad or verdict.sentence.startswith(NOT_JUDGED):
            kept |= {max(index - 1, 0), index}
    indexes = sorted(kept.union(latest.values()))
    return JudgedSeries(judged.series, [points[i] for i in indexes], [verdicts[i] for i in indexes])


def describe_time(point: StoredPoint, scan_key: ScanKey) -> str:
    """Return a point's time as messages show it. `privacy/purge.py` matches these forms in stored messages."""
    if point.start is None:
        return f"at {point.end:%Y-%m-%d %H:%M} UTC"
    start, bucket = point.start.astimezone(ZoneInfo(scan_key.timezone)), scan_key.bucket
    if bucket.period == "hour":
        return f"from {start:%Y-%m-%d %H:%M %Z}"
    if (bucket.period, bucket.count) == ("day", 1):
        return f"on {start:%Y-%m-%d}"
    return f"in the {plural(bucket.count, bucket.period).removeprefix('1 ')} from {start:%Y-%m-%d}"


def _is_failure(active: ActiveMonitor, point: JudgedPoint) -> bool:
    dismissed_to = active.progress.dismissed_to
    if dismissed_to is None or not point.verdict.state.is_bad:
        return point.verdict.state.is_bad
    # A level that someone has already resolved opens no new finding.
    return point.point.end > dismissed_to and (point.verdict.state is State.ANOMALOUS or active.failing)


def _outcome(active: ActiveMonitor, counted: Sequence[JudgedPoint], bad: Sequence[JudgedPoint]) -> Outcome:
    if not bad:
        states = {point.verdict.state for point in counted}
        if states == {State.EXCLUDED} and not active.failing:
            return Outcome.SKIPPED
        return Outcome.LEARNING if states.issubset(_NOT_JUDGED) else Outcome.PASS
    return active.series_options.outcome(bad)


def _describe_point(active: ActiveMonitor, judged: JudgedPoint) -> str:
    """Describe one point. `privacy/purge.py` matches this form in stored messages."""
    series, point, verdict = judged
    return f"{series_label(series)} {describe_time(point, active.resolved.scan_key)}: {verdict.sentence}"


def _latest(points: Sequence[JudgedPoint]) -> list[JudgedPoint]:
    return list({point.series.id: point for point in points}.values())


def _failure(active: ActiveMonitor, bad: Sequence[JudgedPoint]) -> str:
    """Return a line for each of the worst series.

    One fault moves many metrics of a column, so only the one that is easiest to understand is named.
    """
    named: dict[tuple[str | None, str | None], JudgedPoint] = {}
    for point in sorted(_latest(bad), key=_rank):
        named.setdefault((point.series.column_name, point.series.segment), point)
    lines = [_describe_point(active, point) for point in list(named.values())[:_MAX_NAMED]]
    if rest := len(bad) - len(lines):
        lines.append(f"{plural(rest, 'more point')} {'is' if rest == 1 else 'are'} anomalous.")
    return "\n".join(lines)


def _rank(point: JudgedPoint) -> tuple[int, float]:
    """Sort the metrics that are easiest to understand first, and then the most anomalous."""
    order = ("null_percent", "missing_percent", "null_count", "average", "average_length", "sum", point.series.metric)
    return order.index(point.series.metric), -abs(point.verdict.score or 0)


def _summary(active: ActiveMonitor, counted: Sequence[JudgedPoint]) -> str:
    latest = _latest(counted)
    learning = [point for point in latest if point.verdict.state in _NOT_JUDGED]
    if len(latest) == 1:
        note = " The incident was resolved manually." if latest[0].verdict.state.is_bad else ""
        return _describe_point(active, latest[0]) + note
    if len(learning) == len(latest):
        return max(learning, key=lambda point: point.verdict.trained_on).verdict.sentence
    rest = f"; still learning what is normal for {len(learning)} more" if learning else ""
    return f"No anomalies in {len(latest) - len(learning)} series{rest}."


def _with_notes(active: ActiveMonitor, message: str) -> str:
    return "\n".join([message, *(f"Note: {note}." for note in active.resolved.notes)])


def _began_at(judged: JudgedSeries, first_bad: StoredPoint) -> datetime:
    """Return the start of the unbroken stretch of bad points that leads to the series' first failing one."""
    index = judged.points.index(first_bad)
    while index and judged.verdicts[index - 1].state.is_bad:
        index -= 1
    return judged.points[index].start or judged.points[index].end - timedelta(microseconds=1)


def _recovery(bad_since: datetime, everything: Sequence[JudgedPoint]) -> Recovery:
    since = [point for point in everything if point.point.end > bad_since]
    if any(point.point.mark or point.verdict.state is State.EXCLUDED for point in since):
        return Recovery.ACCEPTED
    # A whole table is measured anew at each run, so its earlier bad points say nothing about it now.
    if any(point.verdict.state.is_bad and point.point.start for point in since):
        return Recovery.MOVED_ON
    return Recovery.REPAIRED


def _anomalies(active: ActiveMonitor, bad: Sequence[JudgedPoint]) -> tuple[Anomaly, ...]:
    anomalies = {anomaly for point in bad for anomaly in active.series_options.anomalies(point, active.resolved)}
    # Nulls count as zeros, and move the other metrics too.
    implied = {Anomaly(AnomalyKind.VALUES, each.column) for each in anomalies if each.trouble is AnomalyKind.NULLS}
    return tuple(sorted(anomalies - implied))


def _parts(active: ActiveMonitor, counted: Sequence[JudgedPoint], bad: Sequence[JudgedPoint]) -> Iterator[ResultPart]:
    groups: dict[tuple[str | None, str], tuple[list[JudgedPoint], list[JudgedPoint]]] = defaultdict(lambda: ([], []))
    for side, points in enumerate((counted, bad)):
        for point in points:
            groups[point.series.column_name, metric_name(point.series)][side].append(point)
    for (column, metric), (group, group_bad) in groups.items():
        last = max(group, key=lambda point: point.point.end)
        outcome = _outcome(active, group, group_bad)
        if group_bad:
            message = _failure(active, group_bad)
        else:  # each run stores every part, so a monitor with many does not repeat what its verdicts say
            message = (len(groups) > MANY_PARTS and _BRIEF.get(outcome)) or _summary(active, group)
        yield ResultPart(
            subtype=metric,
            failures=len(group_bad),
            message=message,
            outcome=outcome,
            column=column,
            issue_id=elementary_metric_id(last.series, last.point.end),
            rows=tuple(map(_sample, group_bad[:_MAX_SAMPLES])),
        )


def _sample(judged: JudgedPoint) -> dict[str, Any]:
    """Return a point under the names that Elementary's charts read."""
    series, point, verdict = judged
    return {
        "full_table_name": series.full_table_name,
        "column_name": series.column_name,
        "metric_name": metric_name(series),
        "dimension": series.dimension,
        "dimension_value": series.segment,
        "start_time": point.start,
        "end_time": point.end,
        "value": point.value,
        "average": verdict.expected,
        "min_value": verdict.low,
        "max_value": verdict.high,
        "anomaly_score": verdict.score,
        "is_anomalous": True,
        "anomaly_description": verdict.sentence,
    }
