"""Run the automatic monitors: profile their tables, and read those that are due within the day's budget."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta

from msgspec.structs import replace

from riverhead.domain.digests import digest
from riverhead.domain.errors import OverLimitError, RiverheadError
from riverhead.domain.metrics import ScanKey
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


@dataclass(eq=False)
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

    def chosen(self, *, blocking: bool) -> list[ActiveMonitor]:
        """Return those of its blocking monitors, or of its others, that this reading is for."""
        monitors = [monitor for monitor in self.monitors if monitor.options.blocking == blocking]
        if blocking or self.reading is Reading.EVERYTHING:
            return monitors
        if self.reading is Reading.AGE:
            return [monitor for monitor in monitors if isinstance(monitor.options, Freshness)]
        return [monitor for monitor in monitors if not monitor.options.reads_contents]


class AutomaticMonitors:
    """Call `scan` while the warehouse is open, `learn` before the points are judged, and `review` and `save` after."""

    def __init__(self, run: MonitorRun, scanner: Scanner, groups: Sequence[list[ActiveMonitor]]) -> None:
        self._run, self._scanner, self.budget = run, scanner, Budget(run, scanner.warehouse, "monitoring")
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
        self._scan(self._profiled(blocking, math.inf), math.inf)

        due = [each for each in tables if each.reading is not Reading.NOTHING and each.chosen(blocking=False)]
        for each in [each for each in due if each.profile.retry_at and self._run.now < each.profile.retry_at]:
            self._leave_out(each, each.chosen(blocking=False))
        due = self._by_priority([each for each in due if not each.is_left_out])
        while due:
            # The tables of a wave are read side by side. Each gets an equal part of what is left, as do all later ones.
            size = 1 if due[0].profile.refusals else self._scanner.warehouse.threads
            wave, due = due[:size], due[size:]
            parts = len(wave) + bool(due)
            self._scan(self._profiled(wave, self.budget.left / parts), self.budget.left / parts)

    def learn(self, scans: Sequence[UnjudgedScan]) -> list[UnjudgedScan]:
        """Note what changed in buckets that were read before, and return the scans that can be judged."""
        judgeable = [scan for scan in scans if not scan.monitors[0].options.automatic]
        for scan in (scan for scan in scans if scan.monitors[0].options.automatic):
            each = self._tables[scan.monitors[0].declaration.subject.key]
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
        if self._run.rescan:
            each.profile = replace(each.profile, retry_at=None, refusals=0)
        if not (each.state.is_rewritten or is_rebuilt or self._has_changed_columns(each)):
            each.reading = reading

    def _by_priority(self, tables: list[_Table]) -> list[_Table]:
        """Put first the tables that were left out, and then those on which most depends."""
        if len(tables) < 2:
            return tables
        with self._run.store.reading() as db:
            graph = load_graph(db, self._run.scope.id)
        tables = sorted(tables, key=lambda each: -len(graph.downstream([each.table.subject.id])))
        return sorted(
            tables, key=lambda each: (not each.profile.left_out_at, each.profile.left_out_at or self._run.now)
        )

    def _profiled(self, wave: Sequence[_Table], allowance: float) -> list[_Table]:
        """Profile the tables that need it, and return those that can be scanned. Blocking monitors have no limit."""
        scanner, is_blocking, ready = self._scanner, allowance == math.inf, list(wave)

        def work(item: tuple[_Table, ProfileRequest, Usage]) -> Choices:
            with scanner.warehouse.metered(item[2], allowance):
                return profile(item[1], scanner.warehouse)

        needing = (each for each in wave if each.reading is Reading.EVERYTHING and self._needs_profile(each))
        for (each, _, usage), found in scanner.in_parallel(work, [(e, self._request(e), Usage()) for e in needing]):
            scanner.usage[each.key].add(usage)
            self.budget.spend(Usage() if is_blocking else usage)
            if not isinstance(found, RiverheadError):
                each.profile = review.with_choices(each.profile, found)
                continue
            ready.remove(each)
            if isinstance(found, OverLimitError) and not is_blocking:
                self._refuse(each, each.chosen(blocking=False), allowance, usage)
            else:
                scanner.fail(each.chosen(blocking=is_blocking), found)
        return ready

    def _scan(self, wave: Sequence[_Table], allowance: float) -> None:
        is_blocking = allowance == math.inf
        with self._run.store.batch():
            planned = [scan for each in wave for scan in self._plan(each, each.chosen(blocking=is_blocking))]
        allowance *= min(1, len(wave) / len(planned)) if planned else 1  # a table that is sampled has two scans
        refused, spent = self._scanner.scan(planned, allowance)
        for each in () if is_blocking else wave:
            self.budget.spend(usage := spent[each.key])
            if monitors := [
                m for scan in refused for m in scan.before.values() if m.declaration.subject.key == each.key
            ]:
                self._refuse(each, monitors, allowance, usage)
            elif each.reading is Reading.EVERYTHING:
                cost = self._scanner.warehouse.cost_of(usage)
                each.profile = replace(each.profile, cost=cost, read_at=self._run.now, read_version=each.hints.version)
                each.profile = replace(each.profile, left_out_at=None, retry_at=None, refusals=0)

    def _refuse(self, each: _Table, monitors: Sequence[ActiveMonitor], allowance: float, usage: Usage) -> None:
        """Leave out a table that cost too much. If the attempt was costly itself, the next one has to wait."""
        refusals = each.profile.refusals + self.budget.is_much(allowance)  # a scrap says nothing about the table
        days = (
            0
            if not self.budget.is_much(self._scanner.warehouse.cost_of(usage))
            else 1
            if refusals < len(_HISTORY)
            else 7
        )
        retry_at = datetime.combine(self._run.now.date() + timedelta(days), time(), UTC) if days else None
        each.profile = replace(each.profile, refusals=refusals, retry_at=retry_at)
        self._leave_out(each, monitors)

    def _leave_out(self, each: _Table, monitors: Sequence[ActiveMonitor]) -> None:
        each.profile = replace(each.profile, left_out_at=each.profile.left_out_at or self._run.now)
        each.is_left_out = True
        when = f"on {each.profile.retry_at:%Y-%m-%d}" if each.profile.retry_at else "next time"
        message = (
            f"This table was not read: it does not fit what is left of the day's budget of {self.budget.limit_text}. "
            f"It goes first {when}. To read more, raise {self.budget.setting} and run `riverhead monitor --rescan`."
        )
        self._scanner.results += (MonitorResult(m, Outcome.SKIPPED, message) for m in monitors if not m.failing)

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
        age = self._run.now - choices.made_at
        return (self._run.rescan and age > timedelta()) or (choices.is_provisional and age >= wait)

    def _request(self, each: _Table) -> ProfileRequest:
        subject, options, now = each.table.subject, each.options, self._run.now
        assert subject.table
        where = options.scan_key().where
        key = ScanKey(options.time_column or None, options.bucket, options.timezone, options.column_timezone, where)
        start = now - min(options.scanned_history, _max_history(each.profile))
        secret = (column.name for column in each.table.columns if is_secret_name(column.name))
        return ProfileRequest(
            scan=Scan(subject.table, tuple(each.table.columns), key, (), start, now),
            basis=self._basis(each),
            hints=each.hints,
            finds_time=options.time_column is None,
            loaded_at=subject.definition.loaded_at_field if subject.definition else None,
            unfit=each.profile.unfit,
            personal={*each.table.personal(), *secret},
        )


def _max_history(profile: Profile) -> timedelta:
    return _HISTORY[min(profile.refusals, len(_HISTORY) - 1)]
