"""Replay the stored history of monitors under other options, for `riverhead monitors backtest`. It writes nothing."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from riverhead.domain.errors import RiverheadError
from riverhead.domain.options import match_choice, read_options
from riverhead.domain.series import scan_key_digest
from riverhead.monitor_types.base import ActiveMonitor, Declaration, SeriesMonitor, StoredMonitor
from riverhead.monitors.assessment import UnjudgedScan, load_cases
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.core.episodes import Episode, compared, episodes_of, merged
from riverhead.monitors.core.identity import match_stored
from riverhead.monitors.core.marks import INSTANT
from riverhead.monitors.core.verdicts import judge_cases
from riverhead.monitors.declarations import declare
from riverhead.monitors.lookup import find_monitors
from riverhead.monitors.queries.monitors import stored_monitors
from riverhead.runtime.connections import dbt_command
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.runtime.settings_file import read_settings
from riverhead.runtime.workspace import Workspace
from riverhead.store.subjects import load_subjects

# These decide how stored points are judged. The others decide what is measured, which only a scan can change.
_JUDGING = (
    *("method", "min", "max", "sensitivity", "direction", "min_spike_percent", "min_drop_percent", "min_change"),
    *("fail_on_zero", "ignore_below", "holidays", "exclude_dates", "exclude_points", "only_if", "seasonality"),
    *("train_on_window", "window", "exclude_columns", "warn_percent", "error_percent", "min_rows"),
)
_HARMLESS = ("name", "severity", "blocking", "delay", "history")


class Backtest(Struct, frozen=True):
    since: datetime
    monitors: int
    incidents: list[Episode]
    not_replayed: list[str]  # the monitors that measure something else now, or have no history yet


def backtest(context: Context, ref: str | None, file: Path | None, changes: Mapping[str, Any], days: int) -> Backtest:
    """Compare the options that monitors last ran with to those of the settings, with `changes` on top."""
    changes = {
        match_choice(key, _JUDGING, "option that a backtest can change"): value for key, value in changes.items()
    }
    other = read_settings(file) if file else None
    before, after, skipped, count = list[Episode](), list[Episode](), list[str](), 0
    with open_scopes(context) as (store, scopes):
        with store.reading() as db:
            stored = {scope.id: [m for m in stored_monitors(db, scope.id) if not m.removed] for scope in scopes}
            named = {monitor.key for _, monitor in find_monitors(db, scopes, ref)} if ref else None
        ends = (m.progress.resolved.end for group in stored.values() for m in group if m.progress.resolved)
        since = max(ends, default=context.clock()) - timedelta(days=days)
        for scope in scopes:
            workspace, command = Workspace(context), dbt_command(context)
            run = MonitorRun(store, scope, workspace, command, context.clock(), dry_run=True, other_settings=other)
            declared = declare(run)
            known = match_stored(declared, stored[scope.id])
            now_declared = {known[each.id].key: each for each in declared if each.id in known}
            skipped += [
                d.name for d in declared if d.id not in known and isinstance(d.monitor, SeriesMonitor) and not ref
            ]
            for monitor in stored[scope.id]:
                if isinstance(monitor.monitor, SeriesMonitor) and (named is None or monitor.key in named):
                    new = _changed(now_declared.get(monitor.key), changes)
                    if not monitor.progress.resolved or (new and _measures_otherwise(monitor.monitor, new)):
                        skipped.append(monitor.name)
                        continue
                    count += 1
                    before += (old := list(_replay(run, monitor, monitor.monitor, since)))
                    after += old if new == monitor.monitor else _replay(run, monitor, new, since) if new else ()
    return Backtest(since, count, compared(merged(before), merged(after)), sorted(skipped))


def _changed(declaration: Declaration | None, changes: Mapping[str, Any]) -> SeriesMonitor | None:
    if declaration and declaration.problem:
        raise RiverheadError(f"{declaration.name}: {declaration.problem}")
    if not (declaration and isinstance(options := declaration.monitor, SeriesMonitor)):
        return None
    changed = read_options(type(options), {k: v for k, v in changes.items() if k in options.__struct_fields__}, options)
    try:
        changed.validate()
    except RiverheadError as error:
        raise RiverheadError(f"{declaration.name}: {error}") from None
    return changed


def _measures_otherwise(old: SeriesMonitor, new: SeriesMonitor) -> bool:
    was = asdict(old)
    return any(was.get(key) != value for key, value in asdict(new).items() if key not in (*_JUDGING, *_HARMLESS))


def _replay(run: MonitorRun, stored: StoredMonitor, options: SeriesMonitor, since: datetime) -> Iterator[Episode]:
    with run.store.reading() as db:
        subjects = load_subjects(db, run.scope.id, [stored.subject_key])
    if not (subjects and (resolved := stored.progress.resolved)):
        return
    since = max(since, resolved.began - INSTANT) if resolved.began else since  # the table had no rows before
    excluded = re.compile(getattr(options, "exclude_columns", None) or "(?!)", re.IGNORECASE)
    measures = tuple(each for each in resolved.measures if not (each.column and excluded.match(each.column)))
    progress = replace(stored.progress, resolved=replace(resolved, measures=measures), bad_since=None)
    monitor = ActiveMonitor(Declaration(subjects[0], stored.id, stored.name, stored.type, options), progress)
    for part in load_cases(run.store.reading, UnjudgedScan([monitor], scan_key_digest(resolved.scan_key), since)):
        for judged in judge_cases(part.cases):
            yield from episodes_of(monitor, judged)
