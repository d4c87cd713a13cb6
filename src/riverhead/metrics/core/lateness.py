"""Compare runs and the clock with a schedule, to give points of freshness and lateness."""

from datetime import datetime, timedelta

from riverhead.detect.sentences import FRESH_VIEW, rebuilt_early
from riverhead.domain.formats import duration
from riverhead.domain.metrics import FRESHNESS, State, Verdict
from riverhead.domain.pipeline import JOB_LATENESS, MIN_RUNS, Asset, JobRun, MetricPoint, ScheduleState
from riverhead.metrics.core.schedules import Schedule, Slot

_NO_SCHEDULE = Verdict(State.LEARNING, f"Still learning the schedule: declare it, or wait for {MIN_RUNS} regular runs.")


def next_slot(asset: Asset, timetable: ScheduleState, schedule: Schedule) -> Slot | None:
    """Return the first expected run since the asset's last successful one, or since it appeared."""
    start, end = timetable.good_start or asset.first_seen_at, timetable.good_at or asset.first_seen_at
    return schedule.slot_after(schedule.mark(start, end))


def on_rebuild(
    asset: Asset, before: ScheduleState, schedule: Schedule | None, start: datetime | None, end: datetime
) -> MetricPoint:
    """Return the freshness point for a rebuild. Its value is the table's age, or 0 if it had gone stale."""
    age = (end - before.good_at).total_seconds() if before.good_at else 0.0
    slot = schedule and before.good_at and next_slot(asset, before, schedule)
    if asset.is_view and not schedule:
        return MetricPoint(asset.key, FRESHNESS, start, end, 0.0, verdict=FRESH_VIEW)
    if not (slot and before.good_at):
        first = Verdict(State.NORMAL, "This is the model's first successful run.") if schedule else _NO_SCHEDULE
        return MetricPoint(asset.key, FRESHNESS, start, end, age, verdict=first)
    allowed = (slot.due - before.good_at).total_seconds()
    if end > slot.due:
        verdict = Verdict(State.NORMAL, f"The model was rebuilt {_duration(end - slot.due)} late.", high=allowed)
        return MetricPoint(asset.key, FRESHNESS, start, end, 0.0, verdict=verdict)
    verdict = Verdict(State.NORMAL, rebuilt_early(age, allowed), high=allowed)
    return MetricPoint(asset.key, FRESHNESS, start, end, age, verdict=verdict)


def on_finish(job: Asset, previous: JobRun | None, schedule: Schedule | None, run: JobRun) -> MetricPoint | None:
    """Return the lateness point for a job run, which is negative if it was on time. An extra run has none."""
    if schedule is None:
        return MetricPoint(job.key, JOB_LATENESS, run.started_at, run.finished_at, 0.0, verdict=_NO_SCHEDULE)
    before = schedule.mark(previous.started_at, previous.finished_at) if previous else None
    if not (slot := schedule.slot_filled(schedule.mark(run.started_at, run.finished_at), before)):
        return None
    late = run.finished_at - slot.due
    is_late = late > timedelta(0)
    side = "after" if is_late else "before"
    sentence = f"The job finished {_duration(abs(late))} {side} its due time, {_time(slot.due)}."
    verdict = Verdict(State.ANOMALOUS if is_late else State.NORMAL, sentence, high=0.0)
    return MetricPoint(job.key, JOB_LATENESS, run.started_at, run.finished_at, late.total_seconds(), verdict=verdict)


def overdue(asset: Asset, timetable: ScheduleState, schedule: Schedule, slot: Slot, now: datetime) -> MetricPoint:
    due = f"due by {_time(slot.due)} ({schedule.describe()})"
    if asset.is_job:
        sentence = f"A run was {due}, but none has finished."
        verdict = Verdict(State.ANOMALOUS, sentence, high=0.0)
        return MetricPoint(asset.key, JOB_LATENESS, None, now, (now - slot.due).total_seconds(), verdict=verdict)
    since = timetable.good_at or asset.first_seen_at
    state = f"was last fresh {_duration(now - since)} ago" if timetable.good_at else "has never been built"
    high = (slot.due - since).total_seconds()
    verdict = Verdict(State.ANOMALOUS, f"The model {state}. A rebuild was {due}.", high=high)
    return MetricPoint(asset.key, FRESHNESS, None, now, (now - since).total_seconds(), verdict=verdict)


def describe_late_run(asset: Asset, due: datetime, finished_at: datetime) -> str:
    what = f"The job {asset.name} finished" if asset.is_job else f"{asset.name} was rebuilt"
    return f"{what} {_duration(finished_at - due)} late, at {_time(finished_at)}. It was due by {_time(due)}."


def stale_view(view: Asset, parents: str, age: timedelta, now: datetime) -> MetricPoint:
    verdict = Verdict(State.ANOMALOUS, f"This view is stale, because of stale data upstream in {parents}.")
    return MetricPoint(view.key, FRESHNESS, None, now, age.total_seconds(), verdict=verdict)


def on_time(asset: Asset, timetable: ScheduleState, slot: Slot | None, now: datetime) -> MetricPoint:
    """Return the point of an asset that is on time. It can end a finding without a run, as after a new schedule."""
    verdict = Verdict(State.NORMAL, f"The next run is due by {_time(slot.due)}." if slot else "No run is due.")
    if asset.is_job:
        return MetricPoint(asset.key, JOB_LATENESS, None, now, 0.0, verdict=verdict)
    if asset.is_view and not slot:
        return MetricPoint(asset.key, FRESHNESS, None, now, 0.0, verdict=FRESH_VIEW)
    return MetricPoint(
        asset.key, FRESHNESS, None, now, (now - (timetable.good_at or now)).total_seconds(), verdict=verdict
    )


def _duration(span: timedelta) -> str:
    return duration(span.total_seconds())


def _time(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"
