"""Record a user's feedback on a monitor's anomalies, and judge the stored points again at once."""

from collections.abc import Sequence

from msgspec.structs import replace

from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import join_some
from riverhead.domain.incidents import Event
from riverhead.domain.metrics import JudgedSeries, Mark
from riverhead.domain.runs import Outcome
from riverhead.domain.scopes import Scope
from riverhead.incidents.update import applying_feedback
from riverhead.monitor_types.base import (
    ActiveMonitor,
    Declaration,
    MonitorResult,
    SchemaMonitor,
    SeriesMonitor,
    StoredMonitor,
)
from riverhead.monitors.assessment import UnjudgedScan, assess_in
from riverhead.monitors.core.identity import resume
from riverhead.monitors.core.marks import INSTANT, MARK_TEXTS, NOTHING_TO_MARK, points_to_mark
from riverhead.monitors.lookup import find_monitors, recent_verdicts
from riverhead.monitors.queries.monitors import stored_monitors
from riverhead.monitors.results import save_results
from riverhead.monitors.views import MonitorView, view_of
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.store import incidents, series
from riverhead.store.database import Connection
from riverhead.store.locks import lock_scope
from riverhead.store.settings import add_audit, was_just_marked
from riverhead.store.subjects import load_subjects


def mark_flagged(context: Context, ref: str, mark: Mark) -> list[MonitorView]:
    """Mark the anomalies of the monitors that `ref` matches.

    If it matches several, only the failing ones are marked. A single monitor may also be marked for an earlier anomaly.
    """
    with open_scopes(context) as (store, scopes), store.writing() as db:
        scope = only_scope(ref, [scope for scope, _ in find_monitors(db, scopes, ref)])
        lock_scope(db, scope.id)
        found = [monitor for _, monitor in find_monitors(db, [scope], ref)]
        chosen = [m for m in found if m.failing and m.outcome != Outcome.ERROR] if len(found) > 1 else found
        if not chosen:
            if any(is_repeated(db, scope, context, m.check_id, m.name, mark) for m in found):
                return []
            raise RiverheadError(f"no monitor of '{ref}' is failing; to mark a past anomaly, give the monitor's id")
        mark_monitors(db, scope, context, chosen, mark)
        keys = {monitor.key for monitor in chosen}
        return [view_of(scope, monitor) for monitor in stored_monitors(db, scope.id) if monitor.key in keys]


def only_scope(ref: str, scopes: Sequence[Scope]) -> Scope:
    if len(names := sorted({f"{scope.project}/{scope.environment}" for scope in scopes})) > 1:
        raise RiverheadError(f"'{ref}' exists in {join_some(names)}; choose one with --project and --env")
    return scopes[0]


def mark_monitors(db: Connection, scope: Scope, context: Context, chosen: Sequence[StoredMonitor], mark: Mark) -> None:
    """Mark these monitors' anomalies and record their new results. The caller holds the scope's lock."""
    now = context.clock()
    chosen = [m for m in chosen if m.failing or not is_repeated(db, scope, context, m.check_id, m.name, mark)]
    if not chosen:
        return
    results = [_marked_result(db, scope, monitor, mark).with_severity() for monitor in chosen]
    for monitor in chosen:
        add_audit(db, scope.id, context.actor, now, monitor.check_id, None, MARK_TEXTS[mark])
        if monitor.incident_id:
            event = Event(now, context.actor, "feedback", f"{MARK_TEXTS[mark]}: {monitor.name}.")
            incidents.add_events(db, [(monitor.incident_id, event)])
    with applying_feedback(db, scope, [monitor.check_id for monitor in chosen], context.actor, now):
        save_results(db, scope, results, max(monitor.at or now for monitor in chosen))


def is_repeated(db: Connection, scope: Scope, context: Context, check_id: int, name: str, mark: Mark) -> bool:
    """Return whether a mark has been sent twice, and warn if so. The second would go to an earlier anomaly."""
    if repeated := was_just_marked(db, scope.id, context.actor, context.clock(), check_id, MARK_TEXTS[mark]):
        context.warn(f"{name} was already {MARK_TEXTS[mark].lower()}")
    return repeated


def _marked_result(db: Connection, scope: Scope, stored: StoredMonitor, mark: Mark) -> MonitorResult:
    subjects = load_subjects(db, scope.id, [stored.subject_key])
    if stored.outcome == Outcome.ERROR or not (stored.monitor and subjects):
        raise RiverheadError(f"{stored.name} cannot run, so it has no anomaly to mark: {stored.message}")
    if isinstance(stored.monitor, SchemaMonitor) and stored.monitor.follows_yaml:
        raise RiverheadError(f"{stored.name} compares the table with its YAML; to accept a change, edit the YAML")
    declaration = Declaration(subjects[0], stored.id, stored.name, stored.type, stored.monitor, column=stored.column)
    monitor = resume(declaration, stored)
    if not isinstance(stored.monitor, SeriesMonitor):
        if not stored.failing:
            raise RiverheadError(f"{stored.name} is not failing, so there is nothing to mark")
        monitor = replace(monitor, progress=stored.monitor.dismiss(monitor.progress))
        return MonitorResult(monitor, Outcome.PASS, f"{MARK_TEXTS[mark]}.")
    return _judge_again(db, monitor, recent_verdicts(db, stored), mark)


def _judge_again(db: Connection, monitor: ActiveMonitor, judged: Sequence[JudgedSeries], mark: Mark) -> MonitorResult:
    points = points_to_mark(judged, mark, monitor.progress.bad_since)
    if not (points or monitor.failing):
        raise RiverheadError(f"{monitor.declaration.name} {NOTHING_TO_MARK[mark]}")
    if mark is Mark.NEW_LEVEL:  # earlier points stay anomalous, but no longer fail the monitor
        monitor = monitor.with_progress(dismissed_to=monitor.resolved.end)
    if ledger := monitor.progress.ledger:
        monitor = monitor.with_progress(ledger=ledger.accepted())
    series.mark_points(db, points, mark)
    progress = monitor.progress
    after = min(filter(None, (progress.bad_since, progress.counted_after, *(point.end - INSTANT for point in points))))
    digest = judged[-1].series.slicing_digest if judged else ""
    [result] = assess_in(db, [UnjudgedScan([monitor], digest, after)])
    return replace(result, recovery=None)
