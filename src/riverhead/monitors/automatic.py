"""Run the automatic monitors: profile their tables, and read those that are due within the day's budget."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from msgspec.structs import replace

from riverhead.domain.digests import digest
from riverhead.domain.errors import OverLimitError, RiverheadError
from riverhead.domain.profiles import Choices, Profile
from riverhead.domain.runs import Outcome
from riverhead.domain.tables import TableFacts, TableHints, Usage
from riverhead.monitor_types.base import ActiveMonitor, MonitorResult, ScanMonitor
from riverhead.monitor_types.freshness import Freshness
from riverhead.monitor_types.table import MonitoredTable
from riverhead.monitors.assessment import UnjudgedScan
from riverhead.monitors.budget import Budget
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.core import review
from riverhead.monitors.core.arrivals import Look
from riverhead.monitors.core.reading import Reading, choose_reading
from riverhead.monitors.core.rewrites import habitual
from riverhead.monitors.queries.profiles import has_profiles, load_profiles, save_profiles
from riverhead.monitors.scanner import Scanner
from riverhead.monitors.scans.planner import PlannedScan, TableState
from riverhead.monitors.scans.profiling import ProfileRequest, profile, sample_queries
from riverhead.monitors.scans.source import Scan
from riverhead.privacy.core.credentials import is_secret_name
from riverhead.store.database import Connection
from riverhead.store.overview import load_graph

# How much history is read of a table, by how often in a row its reads have cost too much.
_HISTORY = (timedelta.max, timedelta(days=15), timedelta(days=5))
_PROVISIONAL_FOR = timedelta(days=3)


@dataclass
class _Table:
    monitors: list[ActiveMonitor]
    table: MonitoredTable
    state: TableState
    profile: Profile
    hints: TableHints = field(default_factory=TableHints)
    reading: Reading = Reading.EVERYTHING
    is_left_out: bool = False

    @property
    def key(self) -> int:
        return self.table.subject.key

    @property
    def options(self) -> ScanMonitor:
        """Return the options that all its monitors share."""
        return self.monitors[0].series_options


class AutomaticMonitors:
    """Call `scan` while the warehouse is open, `learn` before the points are judged, and `review` and `save` after."""

    def __init__(self, run: MonitorRun, scanner: Scanner, groups: Sequence[list[ActiveMonitor]]) -> None:
        self._run, self._scanner, self.budget = run, scanner, Budget(run, scanner.warehouse)
        subjects = [group[0].declaration.subject for group in groups]
        with run.store.reading() as db:
            self._stored = load_profiles(db, (subject.key for subject in subjects))
            self._is_first_run = bool(groups) and not has_profiles(db, run.scope.id)
            self._tables = {
                s.key: _Table(group, scanner.table_of(s), scanner.state_of(group), self._stored.get(s.key, Profile()))
                for s, group in zip(subjects, groups, strict=True)
            }

    @property
    def left_out(self) -> list[str]:
        return sorted(each.table.subject.label for each in self._tables.values() if each.is_left_out)

    @property
    def percent_spent(self) -> float | None:
        return self.budget.percent_spent if self._tables else None

    def queries(self) -> list[str]:
        """Return the SQL of the scans, or that of the profile where they are still to be chosen."""
        queries = []
        for each in self._with_hints():
            if self._needs_profile(each):
                label = f"-- profile of {' '.join(each.table.subject.label.split())}"
                queries += [f"{label}\n{sql};" for sql in sample_queries(self._request(each), self._scanner.warehouse)]
            else:
                queries += self._scanner.queries(self._plan(each, each.monitors))
        return queries

    def scan(self) -> None:
        if self._is_first_run:
            self._run.context.warn(
                "automatic monitors now choose time columns, segments and column metrics for their tables, "
                f"and read up to {self.budget.limit_text} a day; see docs/automatic-monitors.md"
            )
        tables = self._with_hints()
        for each in tables:
            self._choose_reading(each)
        blocking = [each for each in tables if any(monitor.options.blocking for monitor in each.monitors)]
        self._read(blocking, None, blocking=True)

        # A table that was left out goes first, and then those on which most depends.
        due = [each for each in tables if each.reading is not Reading.NOTHING and self._chosen(each, blocking=False)]
        if len(due) > 1:
            with self._run.store.reading() as db:
                graph, now = load_graph(db, self._run.scope.id), self._run.now
            due.sort(
                key=lambda e: (
                    not e.profile.left_out_at,
                    e.profile.left_out_at or now,
                    -len(graph.downstream([e.table.subject.id])),
                )
            )
        while due:
            size = 1 if due[0].profile.refusals else self._scanner.warehouse.threads
            wave, due = due[:size], due[size:]
            self._read(wave, len(wave) + bool(due), blocking=False)

    def learn(self, scans: Sequence[UnjudgedScan]) -> list[UnjudgedScan]:
        """Note what changed in buckets that were read before, and return the scans that can be judged."""
        judgeable = []
        for scan in scans:
            if not (
                scan.monitors[0].options.automatic
                and (each := self._tables.get(scan.monitors[0].declaration.subject.key))
            ):
                judgeable.append(scan)
                continue
            each.profile, monitors, results = review.before_judging(each.profile, scan.monitors, scan.rewritten)
            self._scanner.results += results
            judgeable += [scan._replace(monitors=monitors)] if monitors else []
        return judgeable

    def review(self, results: Sequence[MonitorResult]) -> list[MonitorResult]:
        of_table: dict[int, list[MonitorResult]] = {key: [] for key in self._tables}
        reviewed: list[MonitorResult] = []
        for result in results:
            declared = result.monitor.declaration
            is_ours = declared.monitor and declared.monitor.automatic and declared.subject.key in of_table
            (of_table[declared.subject.key] if is_ours else reviewed).append(result)
        for key, group in of_table.items():
            each = self._tables[key]
            each.profile, group = review.after_judging(each.profile, each.monitors, group)
            reviewed += group
        return reviewed

    def save(self, db: Connection) -> None:
        changed = {key: each.profile for key, each in self._tables.items() if each.profile != self._stored.get(key)}
        save_profiles(db, self._run.scope.id, changed)
        self.budget.save(db)

    def _with_hints(self) -> list[_Table]:
        def hints(each: _Table) -> TableHints:
            assert each.table.subject.table
            return self._scanner.warehouse.hints(each.table.subject.table)

        for each, found in self._scanner.in_parallel(hints, self._tables.values()):
            each.hints = TableHints() if isinstance(found, RiverheadError) else found
        return list(self._tables.values())

    def _choose_reading(self, each: _Table) -> None:
        look = Look(self._run.now, each.state.looked_at, timedelta(seconds=each.options.bucket.seconds))
        is_costly = self.budget.is_much(each.profile.cost)
        reading, each.profile = choose_reading(
            each.profile, each.monitors, each.hints.version, look, is_costly=is_costly
        )
        is_rebuilt = any(monitor.progress.built_at != each.table.subject.built_at for monitor in each.monitors)
        if not (each.state.is_rewritten or is_rebuilt or self._has_changed_columns(each)):
            each.reading = reading

    def _chosen(self, each: _Table, *, blocking: bool) -> list[ActiveMonitor]:
        monitors = [monitor for monitor in each.monitors if monitor.options.blocking == blocking]
        if blocking or each.reading is Reading.EVERYTHING:
            return monitors
        if each.reading is Reading.AGE:
            return [monitor for monitor in monitors if isinstance(monitor.options, Freshness)]
        return [monitor for monitor in monitors if not monitor.options.reads_contents]

    def _read(self, wave: Sequence[_Table], sharers: int | None, *, blocking: bool) -> None:
        """Profile and scan some tables side by side. Each may spend its part of what is left, if that is shared."""
        scanner, usages = self._scanner, {each.key: Usage() for each in wave}

        def allowance() -> float:
            return math.inf if sharers is None else self.budget.left / sharers

        def make_profile(pair: tuple[_Table, ProfileRequest]) -> Choices:
            with scanner.warehouse.metered(usages[pair[0].key], limit):
                return profile(pair[1], scanner.warehouse)

        limit, ready, refused = allowance(), {each.key: each for each in wave}, list[_Table]()
        requests = [
            (e, self._request(e))
            for e in wave
            if (blocking or e.reading is Reading.EVERYTHING) and self._needs_profile(e)
        ]
        for (each, _), found in scanner.in_parallel(make_profile, requests):
            scanner.usage[each.key].add(usages[each.key])
            self.budget.spend(Usage() if blocking else usages[each.key])
            if not isinstance(found, RiverheadError):
                each.profile = review.with_choices(each.profile, found)
            elif isinstance(found, OverLimitError) and not blocking:
                refused.append(ready.pop(each.key))
            else:
                scanner.fail(self._chosen(ready.pop(each.key), blocking=blocking), found)

        with self._run.store.batch():
            planned = [scan for e in ready.values() for scan in self._plan(e, self._chosen(e, blocking=blocking))]
        limit = allowance() * len(ready) / max(len(planned), len(ready), 1) if ready else 0
        too_costly, spent = scanner.scan(planned, limit)
        for each in refused:
            self._leave_out(each, self._chosen(each, blocking=False), limit)
        for key, each in () if blocking else ready.items():
            self.budget.spend(usage := spent.get(key, Usage()))
            if monitors := [m for scan in too_costly for m in scan.before.values() if m.declaration.subject.key == key]:
                self._leave_out(each, monitors, limit)
            elif each.reading is Reading.EVERYTHING:
                read = {
                    "read_at": self._run.now,
                    "read_version": each.hints.version,
                    "left_out_at": None,
                    "refusals": 0,
                }
                each.profile = replace(each.profile, cost=scanner.warehouse.cost_of(usage), **read)

    def _leave_out(self, each: _Table, monitors: Sequence[ActiveMonitor], allowance: float) -> None:
        refusals = each.profile.refusals + self.budget.is_much(
            allowance
        )  # a scrap of the budget says nothing of a table
        each.profile = replace(each.profile, left_out_at=each.profile.left_out_at or self._run.now, refusals=refusals)
        each.is_left_out = True
        message = (
            f"This table was not read: it does not fit what is left of today's budget of {self.budget.limit_text}. "
            f"It goes first next time. To read more, raise {self.budget.setting}."
        )
        self._scanner.results += (MonitorResult(monitor, Outcome.SKIPPED, message) for monitor in monitors)

    def _plan(self, each: _Table, monitors: Sequence[ActiveMonitor]) -> list[PlannedScan]:
        choices = each.profile.choices
        assert choices
        if not monitors:
            return []
        table = each.table._replace(choices=choices, rewritten=habitual(each.profile.rewrites))
        monitors = [review.with_time_column(monitor, choices.time_column) for monitor in monitors]
        planned = self._scanner.plan(monitors, table, each.state._replace(max_history=_max_history(each.profile)))
        if each.reading is Reading.AGE and not monitors[0].options.blocking:
            progress = monitors[0].progress
            return [scan._replace(facts=TableFacts(progress.rows, progress.changed_at)) for scan in planned]
        return planned

    def _basis(self, each: _Table) -> str:
        columns = [(column.name, column.data_type) for column in each.table.columns]
        return digest([columns, each.options.time_column, each.options.where, each.table.subject.table])

    def _has_changed_columns(self, each: _Table) -> bool:
        return each.profile.choices is None or each.profile.choices.basis != self._basis(each)

    def _needs_profile(self, each: _Table) -> bool:
        if (choices := each.profile.choices) is None or self._has_changed_columns(each):
            return True
        wait = _PROVISIONAL_FOR * (10 if self.budget.is_much(each.profile.cost) else 1)
        return self._run.rescan or (choices.is_provisional and self._run.now - choices.made_at >= wait)

    def _request(self, each: _Table) -> ProfileRequest:
        subject, options, now = each.table.subject, each.options, self._run.now
        assert subject.table
        key = replace(options, time_column=options.time_column or "any").scan_key()
        key = replace(key, time_column=options.time_column or None)
        start = now - min(options.scanned_history, _max_history(each.profile))
        barred = {
            *each.table.personal(),
            *(column.name for column in each.table.columns if is_secret_name(column.name)),
        }
        return ProfileRequest(
            scan=Scan(subject.table, tuple(each.table.columns), key, (), start, now),
            basis=self._basis(each),
            hints=each.hints,
            finds_time=options.time_column is None,
            loaded_at=subject.definition.loaded_at_field if subject.definition else None,
            unfit=each.profile.unfit,
            personal=barred,
        )


def _max_history(profile: Profile) -> timedelta:
    return _HISTORY[min(profile.refusals, len(_HISTORY) - 1)]
