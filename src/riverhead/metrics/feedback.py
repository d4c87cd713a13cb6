"""Record a user's feedback on a metric's anomalies, and judge its points again at once."""

from riverhead.domain.errors import RiverheadError
from riverhead.domain.incidents import Event
from riverhead.domain.metrics import Mark
from riverhead.domain.pipeline import EXECUTION_TIME, JOB_DURATION, MEMORY, SCHEDULED_METRICS
from riverhead.incidents.update import applying_feedback
from riverhead.metrics.queries.pipeline import load_active_findings
from riverhead.metrics.recorder import MetricRecorder
from riverhead.metrics.views import Metric, MetricView, find_metrics, measured_scopes, metrics_of
from riverhead.monitors import feedback
from riverhead.monitors.core.marks import MARK_TEXTS, NOTHING_TO_MARK, points_to_mark
from riverhead.monitors.queries.monitors import stored_monitors
from riverhead.runtime.context import Context
from riverhead.store import incidents, invocations, series, verdicts
from riverhead.store.database import Connection
from riverhead.store.locks import lock_scope
from riverhead.store.settings import add_audit


def mark_metric(context: Context, ref: str, mark: Mark) -> list[MetricView]:
    """Mark a metric's anomalies. For a table's metric, this marks the monitor that judges it."""
    with measured_scopes(context) as (store, scopes), store.writing() as db:
        scope = feedback.only_scope(ref, [each.scope for each in find_metrics(db, scopes, ref, context.clock())])
        lock_scope(db, scope.id)
        [metric] = find_metrics(db, [scope], ref, context.clock())
        if metric.row.check_id is None or metric.is_retired:
            raise RiverheadError(f"{metric.view.id} is not checked for anomalies, so there is nothing to mark")
        if metric.row.slicing_digest:
            chosen = [each for each in stored_monitors(db, scope.id) if each.check_id == metric.row.check_id]
            feedback.mark_monitors(db, scope, context, chosen, mark)
        elif metric.row.metric in SCHEDULED_METRICS:
            raise RiverheadError(f"cannot mark lateness; edit the schedule of {metric.view.id} or resolve its incident")
        elif metric.view.incident or not feedback.is_repeated(db, scope, context, metric.row.check_id, ref, mark):
            for each in (metric, *_jobs_slowed_by(db, metric)):
                _mark_runs(db, each, context, mark)
        return [each.view for each in find_metrics(db, [scope], ref, context.clock())]


def _jobs_slowed_by(db: Connection, model: Metric) -> list[Metric]:
    """Return the job durations that are failing only because of this model."""
    jobs = [
        row.resource_id
        for row in load_active_findings(db, model.scope.id)
        if (row.metric, model.row.metric) == (JOB_DURATION, EXECUTION_TIME)
        and {anomaly.node for anomaly in row.anomalies if anomaly.node} == {model.view.resource}
    ]
    return [job for job in metrics_of(db, model.scope, jobs) if job.row.metric == JOB_DURATION and job.view.incident]


def _mark_runs(db: Connection, metric: Metric, context: Context, mark: Mark) -> None:
    scope, row, now = metric.scope, metric.row, context.clock()
    assert row.check_id
    key, since = (row.resource_id, row.metric), row.point.end - MEMORY
    judged = verdicts.load_judged(db, row.check_id, since)
    if not (points := points_to_mark(judged, mark, None)):
        raise RiverheadError(f"{metric.view.id} {NOTHING_TO_MARK[mark]}")
    series.mark_points(db, points, mark)
    add_audit(db, scope.id, context.actor, now, row.check_id, None, MARK_TEXTS[mark])
    if row.incident_id:
        event = Event(now, context.actor, "feedback", f"{MARK_TEXTS[mark]}: {row.resource_name}.{row.metric}.")
        incidents.add_events(db, [(row.incident_id, event)])
    recorder = MetricRecorder(db, scope, context)
    recorder.open_checks({key: now})
    recorder.detect({key: points[0].end}, {key: judged[0].series}, since)
    with applying_feedback(db, scope, [row.check_id], context.actor, now):
        recorder.close(lambda _: invocations.save_internal_invocation(db, scope, now)[0], now)
