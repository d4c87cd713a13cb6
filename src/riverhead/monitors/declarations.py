"""Collect a scope's monitors from its YAML and its settings, and keep the stored ones in step."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from itertools import chain
from typing import Any

from msgspec.structs import replace

from riverhead.catalog.search import select_subjects
from riverhead.domain.errors import RiverheadError
from riverhead.domain.monitors import JOB_NAME, Subject
from riverhead.domain.options import lower_keys
from riverhead.incidents.update import regroup
from riverhead.monitor_types.base import ActiveMonitor, Declaration, SchemaMonitor, StoredMonitor
from riverhead.monitor_types.segments import Segments
from riverhead.monitors.baseline import SubjectVersions
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.core.approval import MonitorChange, monitor_changes
from riverhead.monitors.core.declarations import Selected, invalid_declaration
from riverhead.monitors.core.identity import match_stored, resume
from riverhead.monitors.core.rewrites import habitual
from riverhead.monitors.queries import monitors
from riverhead.monitors.queries.baseline import Selections
from riverhead.monitors.queries.profiles import load_profiles
from riverhead.monitors.templates import reader_for
from riverhead.store import invocations, subjects
from riverhead.store.settings import add_audit


class ScopeDeclarations:
    """This reads the monitors that the YAML and the settings declare. It changes none."""

    def __init__(self, run: MonitorRun) -> None:
        self._entries: list[dict[str, Any]] = []
        self._invalid: list[Declaration] = []
        self.empty_entries: list[Declaration] = []  # they select nothing, which is an error only for the gate
        selections = self._read_entries(run)
        with run.store.reading() as db:
            keys = subjects.declaring_keys(db, run.scope.id, sources=run.settings.monitoring.sources)
            self.versions = SubjectVersions(db, run.scope.id, selections, keys)
            self._profiles = load_profiles(db, self.versions.trusted)
        self._declarer, self._needing_dbt = reader_for(run, self.versions.trusted.values())
        self._selected = self._by_table(self.versions.trusted_selections)
        self._trusted = {
            key: self._declarer.declare(subject, self._selected[key]) for key, subject in self.versions.trusted.items()
        }

    def trusted(self) -> list[Declaration]:
        """Return the monitors that may run, and the invalid declarations, which are reported as errors."""
        working = filter(self._has_work, chain(*self._trusted.values()))
        declared = (replace(each, needs_dbt=True) if each.test_key in self._needing_dbt else each for each in working)
        return [*map(self._with_current_columns, declared), *self._invalid]

    def unapproved(self) -> list[MonitorChange]:
        """Return the changes from upload-only tokens that are waiting for approval."""
        versions, changes = self.versions, []
        selected = self._by_table(versions.current_selections)
        for key, subject in versions.current.items():
            if not (versions.is_unchanged(key) and selected[key] == self._selected[key]):
                proposed = self._declarer.propose(subject, selected[key], versions.trusted.get(key))
                changes += monitor_changes(self._trusted.get(key, []), proposed)
        for key in sorted(self._trusted.keys() - versions.current.keys()):
            changes += monitor_changes(self._trusted[key], [])
        return changes

    def _read_entries(self, run: MonitorRun) -> Selections:
        """Evaluate the setting `monitors`. Its errors belong to Riverhead's own job, which has no key yet."""
        job_id = invocations.job_public_id(run.scope.project, invocations.internal_invocation(run.now))
        own_job, selections = Subject(0, job_id, JOB_NAME), {}
        for number, written in enumerate(run.settings.monitors, 1):
            try:
                entry = lower_keys(written, "the entry")
                if not isinstance(query := entry.get("select"), str):
                    raise RiverheadError("the entry needs `select`, a search query that picks the tables to monitor")
                selections[query] = select_subjects(run.store, run.scope, query, run.now)
                if not selections[query]:
                    run.context.warn(problem := f"entry {number} of the setting `monitors` selects nothing")
                    self.empty_entries.append(invalid_declaration(own_job, f"entry_{number}", problem, written))
                self._entries.append(entry)
            except RiverheadError as error:
                problem = f"entry {number} of the setting `monitors`: {error}"
                options = [written, run.settings.monitoring.defaults]
                self._invalid.append(invalid_declaration(own_job, f"entry_{number}", problem, options))
        return selections

    def _by_table(self, selections: Selections) -> dict[int, list[Selected]]:
        selected = defaultdict(list)
        for entry in self._entries:
            for key, column in selections[entry["select"]]:
                selected[key].append((entry, column))
        return selected

    def _has_work(self, declaration: Declaration) -> bool:
        """Return false for an automatic monitor for which the table's profile found nothing."""
        monitor, profile = declaration.monitor, self._profiles.get(declaration.subject.key)
        if not (monitor and monitor.automatic and monitor.reads_contents and profile and profile.choices):
            return True
        if isinstance(monitor, Segments) and not monitor.columns:
            return bool(monitor.among(profile.choices.segments, habitual(profile.rewrites)))
        return not profile.choices.counts_only

    def _with_current_columns(self, declaration: Declaration) -> Declaration:
        """Use the YAML's current columns. They change no query, and older ones would be false alarms."""
        current = self.versions.current.get(declaration.subject.key, declaration.subject)
        follows_yaml = isinstance(declaration.monitor, SchemaMonitor) and declaration.monitor.follows_yaml
        if follows_yaml and current.table == declaration.subject.table:
            return replace(declaration, subject=current)
        return declaration


def declare(run: MonitorRun) -> list[Declaration]:
    return ScopeDeclarations(run).trusted()


def preview(run: MonitorRun, declared: Sequence[Declaration]) -> list[ActiveMonitor]:
    """Return the monitors as `register` would, without writing anything."""
    with run.store.reading() as db:
        known = match_stored(declared, monitors.stored_monitors(db, run.scope.id))
    return [_resume(run, each, known[each.id]) if each.id in known else ActiveMonitor(each) for each in declared]


def register(run: MonitorRun, declared: Sequence[Declaration]) -> list[ActiveMonitor]:
    """Make these the scope's monitors, and end the findings of any others."""
    with run.writing() as db:
        if not all(each.subject.key for each in declared):
            key = invocations.save_job(db, run.scope, invocations.internal_invocation(run.now))
            declared = [d if d.subject.key else replace(d, subject=replace(d.subject, key=key)) for d in declared]
        stored = monitors.stored_monitors(db, run.scope.id)
        known = match_stored(declared, stored)
        kept = {monitor.key for monitor in known.values()}
        gone = [monitor for monitor in stored if monitor.key not in kept and not monitor.removed]
        monitors.remove_monitors(db, gone, run.now)

        old = [_resume(run, each, known[each.id]) for each in declared if each.id in known]
        changed = [_masked(run, each) for each in old if _differs(run, each.declaration, known[each.declaration.id])]
        monitors.save_declarations(db, changed)
        for each in changed:
            before, after = known[each.declaration.id].monitor, each.declaration.monitor
            if before != after:
                add_audit(db, run.scope.id, run.context.actor, run.now, each.check_id, before or {}, after or {})
        fresh = [each for each in declared if each.id not in known]
        added = monitors.add_monitors(db, run.scope.id, [_masked(run, ActiveMonitor(d)).declaration for d in fresh])
        if any(monitor.failing for monitor in gone):
            regroup(db, run.scope, run.now, run.now)
    new = [replace(monitor, declaration=each) for monitor, each in zip(added, fresh, strict=True)]
    return sorted([*old, *new], key=lambda monitor: monitor.declaration.id)


def is_due(run: MonitorRun, monitor: ActiveMonitor) -> bool:
    """Return whether the minimum interval since the monitor's last scan has passed, or its table was rebuilt."""
    progress, interval = monitor.progress, timedelta(minutes=run.settings.monitoring.min_interval_minutes)
    if monitor.declaration.needs_dbt:
        return False
    if run.rescan or progress.checked_at is None or progress.built_at != monitor.declaration.subject.built_at:
        return True
    return not timedelta(0) <= run.now - progress.checked_at < interval


def _masked(run: MonitorRun, monitor: ActiveMonitor) -> ActiveMonitor:
    declaration = monitor.declaration
    return replace(monitor, declaration=replace(declaration, monitor=run.secrets.mask(declaration.monitor)))


def _differs(run: MonitorRun, new: Declaration, old: StoredMonitor) -> bool:
    return old.removed or (new.id, new.name, run.secrets.mask(new.monitor)) != (old.id, old.name, old.monitor)


def _resume(run: MonitorRun, declaration: Declaration, stored: StoredMonitor) -> ActiveMonitor:
    monitor = resume(declaration, stored)
    return monitor.with_progress(checked_at=None) if _differs(run, declaration, stored) else monitor
