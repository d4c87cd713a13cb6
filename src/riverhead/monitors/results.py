"""Record monitors' results and update findings and incidents, inside the caller's transaction."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from riverhead.domain.elementary_ids import elementary_hash
from riverhead.domain.findings import Finding
from riverhead.domain.incidents import MACHINE, Event
from riverhead.domain.monitors import COMMAND, RECOVERY_TEXTS, ResultPart
from riverhead.domain.runs import Outcome, Request, Result
from riverhead.domain.scopes import Scope
from riverhead.incidents.core.findings import is_late
from riverhead.incidents.findings import UpdateLevel, apply_results
from riverhead.incidents.update import update_incidents
from riverhead.monitor_types.base import ActiveMonitor, MonitorResult, SchemaMonitor
from riverhead.monitors.queries import monitors
from riverhead.store import checks, incidents, invocations
from riverhead.store.database import Connection


def record_results(
    db: Connection, scope: Scope, results: Sequence[MonitorResult], now: datetime, invocation_id: str | None = None
) -> None:
    """Save the results, as part of the dbt invocation if one is named. The caller holds the scope's lock."""
    if results:
        update_incidents(db, scope, save_results(db, scope, results, now, invocation_id), now, now)


def save_results(
    db: Connection, scope: Scope, results: Sequence[MonitorResult], now: datetime, invocation_id: str | None = None
) -> UpdateLevel:
    """Save the results and update their findings, but not yet the incidents."""
    if invocation_id and (known := invocations.find_invocation(db, invocation_id)):
        invocation_key = known.id
    else:
        invocation_key, invocation_id = invocations.save_internal_invocation(db, scope, now)
    state = checks.checks_by_key(db, (each.monitor.check_id for each in results))
    before = checks.active_findings(db, scope.id)
    pairs = [(each, _check_result(each, now)) for each in results]
    links = (
        (result, invocations.ResultLinks(each.monitor.check_id, None, each.monitor.declaration.subject.definition_key))
        for each, result in pairs
    )
    result_keys = invocations.save_results(db, invocation_key, links)
    parts = [
        (result_keys[each.monitor.check_id], _part_id(invocation_id, each.monitor, part), part)
        for each in results
        if not monitors.reuse_parts(db, each.monitor.check_id, result_keys[each.monitor.check_id], each.parts)
        for part in each.parts
    ]
    monitors.save_parts(db, parts)

    judged = [(state[each.monitor.check_id], result) for each, result in pairs]
    moved = apply_results(db, scope.id, Request(COMMAND), judged, result_keys, before)
    current = [each for each, result in pairs if not is_late(state[each.monitor.check_id], result)]
    _record_recoveries(db, current, before, now)
    _save_progress(db, scope, current, now)
    return moved


def _check_result(result: MonitorResult, now: datetime) -> Result:
    return Result(
        result.monitor.declaration.id,
        "monitor",
        result.outcome,
        result.outcome,
        now,
        result.message,
        failures=None if result.outcome is Outcome.ERROR else result.failures,
        age_seconds=(now - result.began_at).total_seconds() if result.began_at else None,
        signs=result.anomalies,
    )


def _part_id(invocation_id: str, monitor: ActiveMonitor, part: ResultPart) -> str:
    return elementary_hash(invocation_id, monitor.declaration.id, part.column, part.subtype, part.issue_id)


def _record_recoveries(
    db: Connection, results: Sequence[MonitorResult], before: Mapping[int, Finding], now: datetime
) -> None:
    for each in results:
        if each.recovery and (finding := before.get(each.monitor.check_id)) and finding.id:
            incident_id = monitors.save_recovery(db, finding.id, each.recovery)
            text = f"{each.monitor.declaration.name}: {RECOVERY_TEXTS[each.recovery]}."
            incidents.add_events(db, [(incident_id, Event(now, MACHINE, "recovery", text))])


def _save_progress(db: Connection, scope: Scope, results: Sequence[MonitorResult], now: datetime) -> None:
    moved = [each.monitor for each in results if each.outcome is not Outcome.ERROR]
    monitors.save_progress(db, moved)
    for monitor in moved:
        if isinstance(monitor.options, SchemaMonitor) and monitor.progress.seen:
            monitors.save_layout(db, scope.id, monitor.declaration.subject, monitor.progress.seen, now)
