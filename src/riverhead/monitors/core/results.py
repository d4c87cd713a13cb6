"""Combine the verdicts on a monitor's series into one result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from riverhead.domain.elementary_ids import elementary_metric_id, metric_name
from riverhead.domain.formats import duration, plural
from riverhead.domain.metrics import NOT_FINITE, JudgedSeries, ScanKey, State, StoredPoint
from riverhead.domain.monitors import MANY_PARTS, NOT_JUDGED, Recovery, ResultPart
from riverhead.domain.runs import Anomaly, AnomalyKind, Outcome
from riverhead.domain.series import series_label
from riverhead.monitor_types.base import ActiveMonitor, JudgedPoint, MonitorResult
from riverhead.monitors.core.ledger import describe

_MAX_NAMED = 3
_MAX_SAMPLES = 20
_BRIEF = {Outcome.PASS: "No anomalies.", Outcome.LEARNING: "Still learning."}
_PLAINEST_METRICS = (NOT_FINITE, "null_percent", "missing_percent", "null_count", "average", "average_length", "sum")
_EMPTY_WAIT = timedelta(days=7)
_NOT_JUDGED = (State.LEARNING, State.EXCLUDED)


def evaluate(active: ActiveMonitor, judged: Sequence[JudgedSeries]) -> MonitorResult:
    result = _with_ledger(_of_points(active, judged))
    progress, resolved = result.monitor.progress, active.resolved
    has_rows = resolved.began or not resolved.scan_key.time_column
    has_points = any(progress.counted_after and each.points[-1].end > progress.counted_after for each in judged)
    if (has_points and (has_rows or result.outcome is not Outcome.LEARNING)) or result.outcome.is_bad:
        return replace(result, monitor=result.monitor.with_progress(empty_since=None))
    wait = max(_EMPTY_WAIT * (2 if has_rows else 1), timedelta(seconds=2 * resolved.scan_key.bucket.seconds))
    if not progress.empty_since or resolved.end - progress.empty_since < wait:
        return result
    time_column, history = resolved.scan_key.time_column, duration(active.options.scanned_history.total_seconds())
    why = "no new row has a value to measure" if has_rows else f"no row has a {time_column} in the last {history}"
    message = f"there has been nothing to check since {progress.empty_since:%Y-%m-%d}, because {why}"
    return MonitorResult(active, Outcome.ERROR, message)


def _with_ledger(result: MonitorResult) -> MonitorResult:
    """Fail a result if rows came or went outside its window."""
    active, progress = result.monitor, result.monitor.progress
    if not (ledger := progress.ledger):
        return result
    if not ledger.since:
        return replace(result, recovery=ledger.ending or result.recovery) if not result.outcome.is_bad else result
    text = describe(ledger, active.resolved.scan_key.time_column or "")
    kind = AnomalyKind.FEWER_ROWS if ledger.unexplained < 0 else AnomalyKind.MORE_ROWS
    return MonitorResult(
        active.with_progress(bad_since=progress.bad_since or progress.counted_after),
        Outcome.FAIL,
        f"{text}\n{result.message}" if result.outcome.is_bad else text,
        tuple(sorted({Anomaly(kind), *result.anomalies})),
        (*result.parts, ResultPart("total_rows", 1, text, Outcome.FAIL)),
        result.began_at,
        failures=result.failures + 1,
        bad_until=result.bad_until,
    )


def _of_points(active: ActiveMonitor, judged: Sequence[JudgedSeries]) -> MonitorResult:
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
    if progress.ledger:
        wrong = (
            each
            for each in everything
            if each.verdict.state.is_bad and each.point.end > (progress.bad_since or began_at)
        )
        owed = sum((each.verdict.expected or each.point.value) - each.point.value for each in wrong)
        moved = moved.with_progress(ledger=replace(progress.ledger, owed=round(owed)))
    until = max(each.point.end for each in bad)
    moved = moved.with_progress(bad_until=until)
    return MonitorResult(moved, outcome, message, _anomalies(active, bad), parts, began_at, None, len(bad), until)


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


def describe_point(active: ActiveMonitor, judged: JudgedPoint) -> str:
    """Describe one point. `privacy/purge.py` matches this form in stored messages."""
    series, point, verdict = judged
    when = describe_time(point, active.resolved.scan_key)
    return active.series_options.describe(judged, when) or f"{series_label(series)} {when}: {verdict.sentence}"


def _latest(points: Sequence[JudgedPoint]) -> list[JudgedPoint]:
    return list({point.series.id: point for point in points}.values())


def _failure(active: ActiveMonitor, bad: Sequence[JudgedPoint]) -> str:
    """Return a line for each of the worst series.

    One fault moves many metrics of a column, so only the one that is easiest to understand is named.
    """
    named: dict[tuple[str | None, str | None], JudgedPoint] = {}
    for point in sorted(_latest(bad), key=_rank):
        named.setdefault((point.series.column_name or point.series.dimension, point.series.segment), point)
    lines = [describe_point(active, point) for point in list(named.values())[:_MAX_NAMED]]
    if rest := len(bad) - len(lines):
        lines.append(f"{plural(rest, 'more point')} {'is' if rest == 1 else 'are'} anomalous.")
    return "\n".join(lines)


def _rank(point: JudgedPoint) -> tuple[int, float]:
    """Sort the metrics that are easiest to understand first, and then the most anomalous."""
    order = (*_PLAINEST_METRICS, point.series.metric)
    return order.index(point.series.metric), -abs(point.verdict.score or 0)


def _summary(active: ActiveMonitor, counted: Sequence[JudgedPoint]) -> str:
    latest = _latest(counted)
    learning = [point for point in latest if point.verdict.state in _NOT_JUDGED]
    if len(latest) == 1:
        note = " The incident was resolved manually." if latest[0].verdict.state.is_bad else ""
        return describe_point(active, latest[0]) + note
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
    bad, latest = [point for point in since if point.verdict.state.is_bad], {p.series.id: p.point.value for p in since}
    if any(point.point.start for point in bad):
        return Recovery.MOVED_ON
    # A whole table is measured anew at each run. It is repaired if it is back where it was, and has not just settled.
    for _, first, verdict in {point.series.id: point for point in reversed(bad)}.values():
        now = latest[first.series_id]
        if verdict.expected is not None and abs(now - first.value) < abs(now - verdict.expected):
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
