"""Check the choices of automatic monitors against what their scans find, so that a wrong choice raises no alarm."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from riverhead.domain.profiles import Choices, Profile
from riverhead.domain.resources import name_key
from riverhead.domain.runs import AnomalyKind, Outcome
from riverhead.monitor_types.base import ActiveMonitor, MonitorResult
from riverhead.monitors.core.choices import is_write_time
from riverhead.monitors.core.one_finding import fold
from riverhead.monitors.core.rewrites import habitual, with_changes, with_doubts


def with_time_column(monitor: ActiveMonitor, time_column: str | None) -> ActiveMonitor:
    options = replace(monitor.options, time_column=time_column)
    return replace(monitor, declaration=replace(monitor.declaration, monitor=options))


def with_choices(profile: Profile, choices: Choices) -> Profile:
    """Return the profile with new choices. A column whose name says that it is rewritten starts under suspicion."""
    if profile.choices and profile.choices.basis == choices.basis and profile.choices.key:
        choices = replace(choices, key=profile.choices.key)  # duplicates in it are a fault, and no reason to drop it
    if profile.choices and profile.choices.time_column == choices.time_column:
        return replace(profile, choices=choices)
    suspects = [
        name for name in [choices.time_column] if name and not choices.is_declared and is_write_time(name, None)
    ]
    rewrites = with_doubts({}, suspects, choices.made_at - timedelta(days=2), is_sure=False)
    return replace(profile, choices=choices, rewrites=rewrites)


def before_judging(
    profile: Profile, monitors: Sequence[ActiveMonitor], rewritten: Mapping[str, datetime]
) -> tuple[Profile, list[ActiveMonitor], list[MonitorResult]]:
    """Return the profile after a scan, the monitors to judge, and the results of those that must start again."""
    time_column, choices = monitors[0].resolved.scan_key.time_column, profile.choices
    rewrites = with_changes(profile.rewrites, rewritten)
    changing = habitual(rewrites)
    has_moved = any(monitor.progress.ledger and monitor.progress.ledger.rows_moved for monitor in monitors)
    if time_column and not (choices and choices.is_declared) and (has_moved or time_column in changing or not choices):
        message = f"Past days of {time_column} do not keep their rows, so the next run chooses again."
        results = [MonitorResult(each.with_progress(bad_since=None), Outcome.LEARNING, message) for each in monitors]
        return replace(profile, choices=None, rewrites={}, unfit=tuple({*profile.unfit, time_column})), [], results

    def without_changing(monitor: ActiveMonitor) -> ActiveMonitor:
        measures = tuple(measure for measure in monitor.resolved.measures if measure.column not in changing)
        return monitor.with_progress(resolved=replace(monitor.resolved, measures=measures))

    return replace(profile, rewrites=rewrites), list(map(without_changing, monitors)), []


def after_judging(
    profile: Profile, before: Sequence[ActiveMonitor], results: Sequence[MonitorResult]
) -> tuple[Profile, list[MonitorResult]]:
    """Return the profile, and the results of one table with at most one finding for each bad load.

    If a column's newest buckets differ at its first scan, that is how it normally matures as often as it is a fault.
    """
    earlier, reviewed = {monitor.declaration.id: monitor.progress.resolved for monitor in before}, []
    for result in results:
        monitor, old = result.monitor, earlier.get(result.monitor.declaration.id)
        if not (result.bad_until and result.began_at and (time_column := monitor.resolved.scan_key.time_column)):
            reviewed.append(result)
            continue
        known = (
            {m.column or time_column for m in old.measures}
            if old and old.scan_key == monitor.resolved.scan_key
            else set()
        )
        named = {anomaly.column for anomaly in result.anomalies}
        columns = {m.column for m in monitor.resolved.measures if m.column and name_key(m.column) in named}
        if not monitor.options.reads_contents:
            columns = {time_column for anomaly in result.anomalies if anomaly.trouble is AnomalyKind.MORE_ROWS}
        if not columns or columns & known or monitor.options.blocking:
            reviewed.append(result)
            continue
        # The next scan reads the last bucket again, and sees whether it changes. It would miss a slower change.
        lasts = result.bad_until - result.began_at > timedelta(seconds=1.5 * monitor.options.bucket.seconds)
        is_sure = lasts and result.bad_until == monitor.resolved.end and monitor.options.reads_contents
        profile = replace(profile, rewrites=with_doubts(profile.rewrites, columns, result.bad_until, is_sure=is_sure))
        message = f"The first scan only sets the baseline, so this is not reported:\n{result.message}"
        dismissed = monitor.with_progress(bad_since=None, dismissed_to=monitor.resolved.end)
        reviewed.append(MonitorResult(dismissed, Outcome.LEARNING, message))
    return profile, fold(reviewed)
