"""Decide which alert is due, from an incident, the last notification to a destination, and the time."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from riverhead.alerts.core.types import JobStep
from riverhead.domain.alerts import AlertEvent, LastNotification
from riverhead.domain.formats import duration, join_some
from riverhead.domain.incidents import Incident, IncidentStatus, Severity

FLAP_WINDOW, FLAP_THRESHOLD, FLAP_DELAY = timedelta(hours=24), 3, timedelta(hours=2)


class EarlierIncident(NamedTuple):
    """A resolved incident that had the same root and a check in common."""

    resolved_at: datetime
    notified_at: datetime | None  # when this destination was last alerted to it


class AlertState(NamedTuple):
    """All that the policy knows about one incident at one destination."""

    incident: Incident
    is_routed: bool  # a finding that may alert is routed to this destination
    people: tuple[str, ...] = ()
    lasted: timedelta = timedelta(0)
    job_run_since: datetime | None = None  # the first failure in a job run that is still in progress
    earlier: Sequence[EarlierIncident] = ()
    wait: timedelta = timedelta(0)
    remind_after: timedelta = timedelta(0)  # 0 for no reminders
    suppressed_for: timedelta = timedelta(0)
    checks: int = 0  # the failing ones, for a destination that hears of each rise
    late_runs: Sequence[str] = ()  # describes runs that were late between two checks, so no sender saw them
    awaits_import: bool = False  # a dbt Cloud run that may have fixed the incident has not been imported yet


class Decision(NamedTuple):
    event: AlertEvent | None
    reason: str
    not_before: datetime | None = None  # set if the message is only delayed


NOTHING_NEW = Decision(None, "nothing has changed since the last alert")
_JOB_RUN_IN_PROGRESS = "the job run is still in progress"


def decide(state: AlertState, last: LastNotification | None, now: datetime) -> Decision:
    incident = state.incident
    if incident.resolved_at:
        if last is None and state.is_routed and state.late_runs:
            return _decide_late_run(state, now)
        if last is None:
            return Decision(None, "the incident ended before any alert was sent")
        if incident.merged_into:
            return Decision(AlertEvent.MERGED, f"the incident was merged into #{incident.merged_into}")
        return Decision(AlertEvent.RESOLVED, "the incident was resolved")
    if last is None:
        opening = _decide_opening(state, now) if state.is_routed else NOTHING_NEW
        if opening.event and state.awaits_import:
            return Decision(None, "newer dbt Cloud runs are not imported yet, and may resolve the incident")
        return opening
    is_acknowledged = incident.status == IncidentStatus.ACKNOWLEDGED
    if state.is_routed and (escalations := _escalations(state, last)):
        if state.job_run_since and now < last.at + state.wait:
            return Decision(None, _JOB_RUN_IN_PROGRESS, last.at + state.wait)
        return Decision(AlertEvent.GREW, "; ".join(escalations))
    if is_acknowledged and not last.acknowledged:
        return Decision(AlertEvent.ACKNOWLEDGED, "the incident was acknowledged")
    needs_reminders = state.remind_after and state.is_routed and not is_acknowledged
    if needs_reminders and now - last.at >= max(state.remind_after, state.suppressed_for):
        return Decision(AlertEvent.REMINDER, "nobody has acknowledged this incident")
    return NOTHING_NEW


def recent_incidents(state: AlertState) -> list[EarlierIncident]:
    """Return the earlier incidents that count towards flapping."""
    return [each for each in state.earlier if state.incident.opened_at - each.resolved_at < FLAP_WINDOW]


def _decide_opening(state: AlertState, now: datetime) -> Decision:
    if state.job_run_since and now < state.job_run_since + state.wait:
        return Decision(None, _JOB_RUN_IN_PROGRESS, state.job_run_since + state.wait)
    alerted_at = [each.notified_at for each in state.earlier if each.notified_at]
    if alerted_at and now < max(alerted_at) + state.suppressed_for:
        interval = duration(state.suppressed_for.total_seconds())
        reason = f"this check is set to alert at most once in {interval}"
        return Decision(None, reason, max(alerted_at) + state.suppressed_for)
    recent = recent_incidents(state)
    if len(recent) >= FLAP_THRESHOLD and any(each.notified_at for each in recent) and state.lasted < FLAP_DELAY:
        return Decision(None, "the incident is flapping", now + FLAP_DELAY - state.lasted)
    return Decision(AlertEvent.OPENED, "this is the first alert for the incident")


def _decide_late_run(state: AlertState, now: datetime) -> Decision:
    """Report both the start and the end in one message. Whatever would delay a first alert drops this one."""
    opening = _decide_opening(state, now)
    if opening.event is None:
        return Decision(None, opening.reason)
    return Decision(AlertEvent.RESOLVED, "a run was late, but had finished by the time Riverhead noticed")


def _escalations(state: AlertState, last: LastNotification) -> list[str]:
    """Return how the incident has become worse since the last notification."""
    incident, escalations = state.incident, []
    if Severity(incident.severity).rank > Severity(last.severity).rank:
        escalations.append(f"the severity rose from {last.severity} to {incident.severity}")
    if incident.root != last.root:
        escalations.append("the incident has a new root cause")
    if state.checks > last.checks:
        escalations.append(f"{state.checks:,} checks are failing now")
    if new := new_recipients(state.people, last):
        escalations.append(f"the incident now also concerns {join_some(new)}")
    return escalations


def new_recipients(people: Sequence[str], last: LastNotification | None) -> list[str]:
    """Return the people who were not named in the last notification."""
    known = {person.lower() for person in last.people} if last else set()
    return [person for person in people if person.lower() not in known]


def next_notification(
    state: AlertState, event: AlertEvent, last: LastNotification | None, now: datetime
) -> LastNotification:
    """Return what a destination knows once it has been sent this event."""
    incident = state.incident
    if last and not event.calls_for_action:
        return LastNotification(last.at, last.severity, last.root, last.people, acknowledged=True, checks=last.checks)
    people = (*(last.people if last else ()), *new_recipients(state.people, last))
    stays_acknowledged = bool(last and last.acknowledged) and incident.status == IncidentStatus.ACKNOWLEDGED
    return LastNotification(now, incident.severity, incident.root, people, stays_acknowledged, state.checks)


def is_job_run_in_progress(job_run_id: str, failed_at: datetime, steps: Sequence[JobStep]) -> bool:
    """Return whether a job run that had a failure has steps to come. `steps` are the job's latest, newest first.

    If the orchestrator has said whether the run has ended, that decides. Otherwise a job of one command is never waited
    for, since no later command might send the alert.
    """
    current = [step for step in steps if step.job_run_id == job_run_id]
    if not current:
        return False
    if current[0].ends_job_run is not None:
        return not current[0].ends_job_run
    previous_id = next((s.job_run_id for s in steps if s.job_run_id and s.finished_at < current[-1].finished_at), None)
    usual = _count_steps([step for step in steps if previous_id and step.job_run_id == previous_id])
    done = _count_steps(current)
    if not usual:
        return done > 1 or bool(current[0].selected)
    # If the last step is the one that failed, it may yet be retried.
    return max(usual, done) > 1 and (done != usual or current[0].finished_at <= failed_at)


def _count_steps(steps: Sequence[JobStep]) -> int:
    return len({(step.command, step.selected) for step in steps if step.command != "retry"})
