"""Build the detail view of a metric, whether a table monitor or the pipeline measures it."""

import json
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from riverhead.detect.sentences import amount
from riverhead.domain.changes import ChangeKind
from riverhead.domain.formats import bucket_text, period_text, plural
from riverhead.domain.incidents import MACHINE, Event
from riverhead.domain.metrics import EVENT_FRESHNESS, FRESHNESS, ROW_COUNT, SEGMENT_ROWS, Mark, Shape
from riverhead.domain.pipeline import MEMORY, PIPELINE_METRICS, SCHEDULED_METRICS, TESTS_FAILING
from riverhead.domain.runs import AnomalyKind, Outcome
from riverhead.incidents.core.severity import SeverityScale, harm_of_anomalies
from riverhead.incidents.queries.changes import load_changes
from riverhead.metrics.core.distribution import Distribution, distribution
from riverhead.metrics.queries import series
from riverhead.metrics.recorder import MetricRecorder
from riverhead.metrics.schedules import ScheduleTracker
from riverhead.metrics.views import INSIGHT, Metric, MetricView, find_metrics, measured_scopes
from riverhead.monitors.queries.monitors import stored_monitors
from riverhead.monitors.views import PointView
from riverhead.runtime.context import Context
from riverhead.runtime.summaries import Summariser, Summary
from riverhead.store.database import Connection
from riverhead.store.lineage import project_index
from riverhead.store.settings import load_audit
from riverhead.store.subjects import load_subjects

T = TypeVar("T")

_FEEDBACK, _NEVER = (Mark.NEW_LEVEL, Mark.FALSE_ALARM), datetime.max.replace(tzinfo=UTC)
_MAX_POINTS, _MAX_ANOMALIES = 1_600, 20
_OF_TABLES = {
    **dict.fromkeys((ROW_COUNT, SEGMENT_ROWS), "its number of rows"),
    FRESHNESS: "how long it goes without new rows",
    EVENT_FRESHNESS: "how long its events take to arrive",
}
_ANOMALY_OF_SHAPE = {
    **dict.fromkeys((Shape.COUNT, Shape.TOTAL, Shape.SIZE), AnomalyKind.FEWER_ROWS),
    **dict.fromkeys((Shape.GAP, Shape.AGE), AnomalyKind.STALE),
    Shape.DURATION: AnomalyKind.SLOW,
}


class AnomalyView(Struct, frozen=True):
    at: datetime
    value: float
    low: float | None
    high: float | None
    priority: str
    sentence: str
    start: datetime | None = None  # of the bucket that ends at `at`


class MetricDetail(MetricView, frozen=True, kw_only=True):
    summary: Summary
    schedule: str | None
    distribution: Distribution
    anomalies: list[AnomalyView]
    points: list[PointView]
    timeline: list[Event]
    audit: list[Event]
    can_be_marked: bool  # as a new level or a false alarm
    marks: tuple[Mark, ...] = ()  # those that have something to mark now
    resource_name: str = ""


def show_metrics(context: Context, ref: str, *, ask_model: bool = True) -> list[MetricDetail]:
    with measured_scopes(context) as (store, scopes):
        with store.reading() as db:
            found = [(m, _detail(db, m, context)) for m in find_metrics(db, scopes, ref, context.clock())]
            summary_facts = [_summary_facts(db, metric, detail) for metric, detail in found]
        summariser = Summariser(store, context, ask_model=ask_model)
        return [
            replace(detail, summary=summariser.summarise(metric.scope.id, *facts))
            for (metric, detail), facts in zip(found, summary_facts, strict=True)
        ]


def _detail(db: Connection, metric: Metric, context: Context) -> MetricDetail:
    row = metric.row
    points = series.last_points(db, row.id, row.check_id, _MAX_POINTS)
    findings = series.findings_of(db, row.check_id, points[0].end) if row.check_id else []
    audit = load_audit(db, metric.scope.id, row.check_id) if row.check_id else []
    if row.dimension or row.column_name:  # its monitor judges other series too
        flagged = [point.end for point in points if point.is_bad or point.mark in _FEEDBACK]
        findings = _first_after(flagged, findings, lambda each: each.ended_at)
        marks = [each for each in audit if isinstance(each.new_value, str)]
        own = _first_after([point.end for point in points if point.mark in _FEEDBACK], marks, lambda each: each.at)
        audit = [each for each in audit if each not in marks or each in own]
    is_judged = row.check_id and not metric.is_retired
    can_be_marked = bool(is_judged and (row.slicing_digest or row.metric not in SCHEDULED_METRICS))
    possible = _possible_marks(db, metric, points) if can_be_marked else ()
    return MetricDetail(
        **asdict(metric.view),
        summary=Summary(""),
        schedule=_schedule(db, metric, context),
        distribution=distribution(points),
        anomalies=list(_anomalies(db, metric, points, findings)),
        points=points,
        timeline=sorted(_timeline(db, metric, points[0].end, findings), key=lambda event: event.at, reverse=True),
        audit=[_audit_event(each.at, each.actor, each.old_value, each.new_value) for each in audit],
        can_be_marked=can_be_marked,
        marks=possible,
        resource_name=row.resource_name,
    )


def _first_after(times: Sequence[datetime], events: Sequence[T], end_of: Callable[[T], datetime | None]) -> list[T]:
    """Return the events that are the first to end after one of these times."""
    ordered = sorted(events, key=lambda each: end_of(each) or _NEVER)
    places = {bisect_left(ordered, at, key=lambda each: end_of(each) or _NEVER) for at in times}
    return [each for place, each in enumerate(ordered) if place in places]


def _possible_marks(db: Connection, metric: Metric, points: Sequence[PointView]) -> tuple[Mark, ...]:
    row, remembered = metric.row, points[-1].end - MEMORY
    for monitor in stored_monitors(db, metric.scope.id, row.resource_id) if row.slicing_digest else ():
        if monitor.check_id == row.check_id:
            if monitor.outcome == Outcome.ERROR or not (monitor.monitor and (resolved := monitor.progress.resolved)):
                return ()
            remembered = resolved.end - monitor.monitor.scanned_history
    if points[-1].is_bad:
        return _FEEDBACK
    return (Mark.FALSE_ALARM,) if any(point.is_bad and point.end > remembered for point in points) else ()


def _schedule(db: Connection, metric: Metric, context: Context) -> str | None:
    if metric.row.slicing_digest or metric.row.metric not in SCHEDULED_METRICS:
        return None
    key = metric.row.resource_id
    recorder = MetricRecorder(db, metric.scope, context, only=key)
    tracker = ScheduleTracker(recorder)
    tracker.load([key])
    schedule = tracker.schedule(recorder.assets[key]) if key in recorder.assets else None
    return schedule.describe() if schedule else None


def _anomalies(
    db: Connection, metric: Metric, points: Sequence[PointView], findings: Sequence[series.FindingPeriod]
) -> Iterator[AnomalyView]:
    """Yield the anomalies, newest first. The priority is the severity that an incident for one would have."""
    if bad := [point for point in reversed(points) if point.is_bad][:_MAX_ANOMALIES]:
        project = project_index(db, metric.scope.id)
        scale = SeverityScale(project.nodes, project.graph)
        outcome = Outcome.WARN if findings and all(each.outcome == Outcome.WARN for each in findings) else Outcome.FAIL
        kind = _ANOMALY_OF_SHAPE.get(Shape(metric.view.shape), AnomalyKind.VALUES)
        kind = AnomalyKind.FAILING_TESTS if metric.view.name == TESTS_FAILING else kind
        priority = scale.rate(harm_of_anomalies([kind], outcome), {metric.view.resource})
        for point in bad:
            yield AnomalyView(
                point.end, point.value, point.low, point.high, priority, point.sentence or "", point.start
            )


def _timeline(
    db: Connection, metric: Metric, since: datetime, findings: Sequence[series.FindingPeriod]
) -> Iterator[Event]:
    yield Event(since, MACHINE, "measured", "The history shown starts here.")
    for each in findings:
        yield Event(each.started_at, MACHINE, "opened", f"The check started failing (incident #{each.incident_id}).")
        if each.ended_at:
            yield Event(each.ended_at, MACHINE, "ended", f"The check stopped failing: {each.ending}.")
    for change in load_changes(db, metric.scope.id, since, [metric.view.resource]):
        if change.unique_id == metric.view.resource and change.kind == ChangeKind.CODE and change.old != change.new:
            commit = f" (commit {change.commit.sha})" if change.commit.sha else ""
            text = f"{metric.row.resource_name} first ran with changed code{commit}."
            yield Event(change.at, MACHINE, "changed", text)


def _audit_event(at: datetime, actor: str, old: dict[str, Any], new: dict[str, Any] | str) -> Event:
    if isinstance(new, str):
        return Event(at, actor, "verdict", f"{new}.")

    def shown(options: dict[str, Any], name: str) -> str:
        return json.dumps(options[name], ensure_ascii=False) if name in options else "the default"

    names = sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))
    return Event(at, actor, "settings", "; ".join(f"{n}: {shown(old, n)} to {shown(new, n)}" for n in names))


def _summary_facts(db: Connection, metric: Metric, detail: MetricDetail) -> tuple[list[str], list[str]]:
    """Return the opening sentences of a metric's summary, and further facts for a language model."""
    view, row, points, spread = metric.view, metric.row, detail.points, detail.distribution
    if row.slicing_digest:
        meaning = _OF_TABLES.get(view.name, f"the {view.name.replace('_', ' ')}")
        meaning += f" of its column {view.column}" if view.column else ""
        meaning += f" where {view.dimension} is {view.segment}" if view.dimension else ""
        meaning += f" in each {bucket_text(view.start, view.at)}" if view.start else ""
    else:
        meaning = PIPELINE_METRICS[view.name].meaning
    latest = view.message or f"{amount(view.value, Shape(view.shape))}."
    name = row.resource.split(".", 2)[-1] if row.resource.startswith("source.") else row.resource_name
    when = f"{'For' if view.start else 'At'} {period_text(view.start, view.at, view.timezone)}"
    lead = [f"This metric tracks {name}: {meaning}.", f"{when}: {latest}"]
    if view.status == INSIGHT:
        lead.append("This metric is for information only: it is recorded, but not checked for anomalies.")
    if spread.drift_percent:
        side = "above" if spread.drift_percent > 0 else "below"
        lead.append(f"The last week's median is {abs(spread.drift_percent):g}% {side} the baseline median.")
    if bad := sum(point.is_bad for point in points):
        lead.append(f"{bad} of the last {plural(len(points), 'value')} {'was' if bad == 1 else 'were'} anomalous.")

    more = [f"The metric's status is {view.status}. It belongs to the {view.context} metrics."]
    more += [f"The schedule is {detail.schedule}."] if detail.schedule else []
    for subject in load_subjects(db, metric.scope.id, [row.resource_id]):
        if subject.definition and subject.definition.description:
            more.append(f"Description of {row.resource_name}: {subject.definition.description}")
    return lead, more
