"""Scan the monitors' tables in parallel, and store their points."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import datetime
from functools import cache, cached_property, partial
from typing import TypeVar

from msgspec.structs import replace

from riverhead.artifacts.secrets import MASK
from riverhead.domain.elementary_ids import dimensions_in
from riverhead.domain.errors import OverLimitError, RiverheadError, UnreachableError, WarehouseError
from riverhead.domain.metrics import SEGMENT_ROWS
from riverhead.domain.monitors import ResolvedMonitor, SqlContext, Subject
from riverhead.domain.resources import name_key
from riverhead.domain.runs import Anomaly, AnomalyKind, Outcome
from riverhead.domain.series import relabeled, scan_key_digest, series_watched
from riverhead.domain.tables import Table, TableColumn, Usage
from riverhead.monitor_types.base import ActiveMonitor, MonitorResult, ScanMonitor, SchemaMonitor
from riverhead.monitor_types.business import PersonalValueError
from riverhead.monitor_types.freshness import Freshness
from riverhead.monitor_types.table import MonitoredTable, NoSuchColumnError, find_column, named_in
from riverhead.monitors.assessment import UnjudgedScan
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.core.approval import as_written, texts_in
from riverhead.monitors.core.arrivals import awaited_build
from riverhead.monitors.core.rewrites import rewritten_columns
from riverhead.monitors.scans.planner import (
    PlannedScan,
    ScanHistory,
    TableState,
    plan_scans,
    split_scan,
    with_dropped_columns,
)
from riverhead.monitors.scans.points import ScanResult, measure
from riverhead.monitors.scans.runner import statements
from riverhead.monitors.scans.source import Scan
from riverhead.privacy.core.credentials import is_secret_name
from riverhead.privacy.core.labels import SegmentLabels
from riverhead.privacy.core.marks import Basis
from riverhead.privacy.policy import Privacy, mark_rules
from riverhead.privacy.purge import needs_purge, purge_metric, purge_series
from riverhead.privacy.queries.columns import ensure_label_key, read_label_key, save_detected_kinds
from riverhead.store import series
from riverhead.store.database import Connection, small_caches
from riverhead.store.subjects import build_times, rewritten_since
from riverhead.warehouses.base import Warehouse

T = TypeVar("T")
R = TypeVar("R")
# Points are buffered, since each write to a store in a bucket uploads all of it. Memory bounds how many.
_MAX_POINTS_WAITING = 500_000
_NOTHING = "This table has nothing for this monitor to measure."
_DEBUG_HINT = "set RIVERHEAD_DEBUG=1 for a traceback"


class Scanner:
    """A scanner reads the warehouse in worker threads, and uses the store only in the caller's thread."""

    def __init__(self, run: MonitorRun, warehouse: Warehouse, monitors: Sequence[ActiveMonitor]) -> None:
        self._run, self.warehouse = run, warehouse
        self._before = {monitor.declaration.id: monitor for monitor in monitors}
        self.columns: dict[int, list[TableColumn]] = {}
        self._looked_at: dict[int, datetime | None] = {}
        self.usage: dict[int, Usage] = defaultdict(Usage)  # by the key of each table that was read
        self._buffered: list[tuple[Scan, ScanResult]] = []
        self._points_buffered = 0
        self._unjudged: list[UnjudgedScan] = []
        self.results: list[MonitorResult] = []  # errors, and the results that need no history
        self.unreachable: str | None = None

    def describe(self) -> list[list[ActiveMonitor]]:
        """Read the tables' columns, and judge their schemas. Return the other monitors of each table."""
        of_table = defaultdict(list)
        for monitor in self._before.values():
            of_table[monitor.declaration.subject.key].append(monitor)
        groups = []
        for monitors, columns in self.in_parallel(
            lambda group: self.warehouse.columns(_table(group)), of_table.values()
        ):
            if isinstance(columns, RiverheadError):
                self.fail(monitors, columns)
                continue
            self.columns[_subject(monitors).key] = columns
            self._looked_at[_subject(monitors).key] = max(
                filter(None, (m.progress.checked_at for m in monitors)), default=None
            )
            layout = tuple((column.name, column.data_type) for column in columns)
            for monitor in monitors:
                try:
                    if isinstance(options := monitor.options, SchemaMonitor):
                        self.results.append(options.evaluate(monitor, layout, self.warehouse.same_type, self._run.now))
                except RiverheadError as error:
                    self.fail([monitor], error)
            groups.append([monitor for monitor in monitors if not isinstance(monitor.options, SchemaMonitor)])
        return sorted(filter(None, groups), key=lambda group: _subject(group).id)

    def table_of(self, subject: Subject) -> MonitoredTable:
        return MonitoredTable(subject, self.columns[subject.key], cache(partial(self._personal, subject)))

    def state_of(self, monitors: Sequence[ActiveMonitor]) -> TableState:
        subject, now = _subject(monitors), self._run.now
        state = TableState(self._looked_at[subject.key], is_rewritten=self._run.rescan)
        if subject.built_at:
            with self._run.store.reading() as db:
                seen_builds = {monitor.progress.built_at for monitor in monitors} - {subject.built_at}
                is_rewritten = any(rewritten_since(db, subject.key, built_at) for built_at in seen_builds)
                is_view = subject.definition and subject.definition.materialization == "view"
                built_at = None if is_view else awaited_build(build_times(db, subject.key), now)
            state = state._replace(built_at=built_at, is_rewritten=self._run.rescan or is_rewritten)
        return state._replace(
            has_freshness=any(isinstance(m.options, Freshness) and m.options.time_column for m in monitors)
        )

    def plan(
        self, monitors: Sequence[ActiveMonitor], table: MonitoredTable | None = None, state: TableState | None = None
    ) -> list[PlannedScan]:
        """Plan the scans of some monitors of one table."""
        table, state = table or self.table_of(_subject(monitors)), state or self.state_of(monitors)
        run, subject, pairs = self._run, table.subject, []
        for monitor in monitors:
            try:
                resolved = self._resolve(monitor, table)
            except RiverheadError as error:
                self.fail([monitor], error)
                if isinstance(error, PersonalValueError) and not run.dry_run:
                    with run.writing() as db:
                        purge_metric(db, run.scope, self._privacy, subject, monitor.options.name or "", error.columns)
                continue
            if resolved.measures:
                pairs.append((monitor, with_dropped_columns(monitor, resolved, table.columns)))
            else:
                self.results.append(MonitorResult(monitor.with_progress(resolved=resolved), Outcome.SKIPPED, _NOTHING))
        self._purge_marked(subject, [resolved for _, resolved in pairs])
        with run.store.reading() as db:
            return plan_scans(
                _table(monitors), table.columns, pairs, partial(_scan_history, db, subject.key), run.now, state
            )

    def queries(self, planned: Iterable[PlannedScan]) -> Iterator[str]:
        for each in planned:
            try:
                label = f"-- {', '.join(' '.join(monitor.declaration.name.split()) for monitor in each.monitors)}"
                yield from (f"{label}\n{sql};" for sql in statements(each.scan, self.warehouse))
            except RiverheadError as error:
                self.fail(each.monitors, error)

    def scan(
        self, planned: Sequence[PlannedScan], allowance: float = math.inf
    ) -> tuple[list[PlannedScan], dict[int, Usage]]:
        """Run the scans. Return those that cost more than the allowance if there is one, and each table's usage."""
        run, again, refused, spent = self._run, [], [], defaultdict[int, Usage](Usage)

        def work(pair: tuple[PlannedScan, SegmentLabels | None, Usage]) -> ScanResult:
            with self.warehouse.metered(pair[2], allowance):
                return measure(pair[0], self.warehouse, run.now, pair[1])

        for (each, _, usage), measured in self.in_parallel(
            work, [(each, self._labels(each), Usage()) for each in planned]
        ):
            for totals in (self.usage, spent):
                totals[_subject(each.monitors).key].add(usage)
            if isinstance(measured, OverLimitError) and allowance < math.inf:
                refused.append(each)
            elif isinstance(measured, RiverheadError):
                if not isinstance(measured, UnreachableError) and (parts := split_scan(each)):
                    again += parts
                else:
                    self.fail(each.monitors, measured)
            else:
                self.results += measured.results
                if measured.monitors:
                    self._buffered.append((each.scan, measured))
                    self._points_buffered += measured.size
                if self._points_buffered > _MAX_POINTS_WAITING:
                    self.store_points()
            run.context.show_progress(len(self.usage), len(self.columns))
        if again:  # only declared monitors have SQL of their own, and they have no allowance
            self.scan(again)
        return refused, spent

    def store_points(self) -> list[UnjudgedScan]:
        """Store the buffered points, and return every scan so far."""
        with self._run.store.batch():
            self._unjudged += [self._save_scan(scan, measured) for scan, measured in self._buffered]
        self._buffered, self._points_buffered = [], 0
        return self._unjudged

    def _purge_marked(self, subject: Subject, resolved: Sequence[ResolvedMonitor]) -> None:
        """Purge the series of columns that are now marked as personal.

        A mark may reach this table late, as when the SQL of a model in between has only just been recorded.
        """
        if self._run.dry_run or not any(each.scan_key.dimensions or each.measures[0].column for each in resolved):
            return
        with self._run.store.reading() as db:
            stored = series.load_series(db, subject.key)
        if needs_purge(self._privacy, subject.id, stored):
            with self._run.writing() as db:
                purge_series(db, self._run.scope, self._privacy, subject.key, subject.id)

    def _resolve(self, monitor: ActiveMonitor, table: MonitoredTable) -> ResolvedMonitor:
        subject = monitor.declaration.subject
        if MASK in _custom_sql([monitor]) and any(MASK in text for text in texts_in(as_written(subject))):
            raise RiverheadError(
                "a secret in this monitor's SQL was masked, so the SQL cannot run; move the monitor to riverhead.yml"
            )
        assert isinstance(monitor.options, ScanMonitor)
        context = SqlContext(self.warehouse.target.type, self._run.now)
        return replace(monitor.options.resolve(table, self._run.now), sql_context=context)

    def _save_scan(self, scan: Scan, measured: ScanResult) -> UnjudgedScan:
        run, subject, digest = self._run, _subject(measured.monitors), scan_key_digest(scan.scan_key)
        with run.writing() as db, small_caches(db):
            if measured.rename:
                self._relabel(db, subject, scan, measured.rename)
            if measured.seen_kind and (column := find_column(" ".join(scan.scan_key.dimensions), scan.columns)):
                save_detected_kinds(db, run.scope.id, {(subject.id, name_key(column.name)): measured.seen_kind})
            span, returned = (measured.after, measured.until, run.now), set[int]()
            rewritten: dict[str, datetime] = {}
            for chunk in measured.chunks:
                saved = series.save_series(db, run.scope.id, subject.key, run.secrets.mask(list(chunk)))
                revised = series.replace_points(db, subject.key, dict(zip(saved, chunk.values(), strict=True)), *span)
                rewritten |= {} if scan.sample_percent else rewritten_columns(revised, scan.scan_key.time_column)
                returned.update(each.id for each in saved)
            if not measured.capped:  # a series that the scan did not return has lost its points
                stored = series.load_series(db, subject.key, digest)
                others = [each for each in stored if each.id not in returned]
                lost = series_watched([monitor.resolved for monitor in measured.monitors], others)
                series.replace_points(db, subject.key, dict.fromkeys(lost, ()), *span)
        return UnjudgedScan(measured.monitors, digest, measured.after, rewritten)

    def _labels(self, planned: PlannedScan) -> SegmentLabels | None:
        scan, subject = planned.scan, _subject(planned.monitors)
        if not scan.scan_key.dimensions:  # the columns of shares are not personal, but one value may be
            has_shares = any(each.metric == SEGMENT_ROWS for each in scan.measures)
            return (
                SegmentLabels(self._label_key, scan.table.name, "", False, False, self._run.secrets.mask)
                if has_shares
                else None
            )
        named = named_in(" ".join(scan.scan_key.dimensions), [column.name for column in scan.columns])
        marks = self._privacy.columns.of_node(subject.id, named)
        cleared = {name for name, why in marks.items() if why.basis is Basis.CLEARED}
        is_personal = any(monitor.resolved.hides_segments for monitor in planned.monitors)
        is_personal |= any(is_secret_name(name) for name in named if name not in cleared)
        is_cleared, dimension = bool(named) and cleared.issuperset(named), "; ".join(scan.scan_key.dimensions)
        mask = self._run.secrets.mask
        return SegmentLabels(self._label_key, scan.table.name, dimension, is_personal, is_cleared, mask)

    def _relabel(self, db: Connection, subject: Subject, scan: Scan, rename: Callable[[str], str]) -> None:
        stored = series.load_series(db, subject.key, scan_key_digest(scan.scan_key))
        labels = ((each, rename(each.segment)) for each in stored if each.segment is not None)
        names = [column.name for column in scan.columns]
        if renamed := [relabeled(each, label, names) for each, label in labels if label != each.segment]:
            series.relabel_series(db, subject.key, renamed)

    @cached_property
    def _label_key(self) -> bytes:
        with self._run.store.reading() as db:
            if key := read_label_key(db):
                return key
        with self._run.store.writing() as db:
            return ensure_label_key(db)

    @cached_property
    def _privacy(self) -> Privacy:
        with self._run.store.reading() as db:
            return Privacy.from_store(
                db, self._run.scope, mark_rules(self._run.settings, self._run.command.scoped_vars)
            )

    def _personal(self, subject: Subject) -> set[str]:
        names = [column.name for column in self.columns.get(subject.key, ())]
        return self._privacy.personal_columns(subject.id, names) if names else set()

    def fail(self, monitors: Sequence[ActiveMonitor], error: RiverheadError) -> None:
        message = self._run.secrets.mask(str(error))
        anomalies: tuple[Anomaly, ...] = ()
        if isinstance(error, NoSuchColumnError | WarehouseError):
            anomalies = (Anomaly(AnomalyKind.UNREADABLE, getattr(error, "column", "")),)
        if isinstance(error, UnreachableError):
            self.unreachable = message
        elif isinstance(error, WarehouseError):
            subject = _subject(monitors)
            message = self._privacy.error(message, _custom_sql(monitors), [subject.id], self._personal(subject))
        unmoved = (self._before[monitor.declaration.id] for monitor in monitors)
        self.results += (MonitorResult(monitor, Outcome.ERROR, message, anomalies) for monitor in unmoved)

    def in_parallel(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R | RiverheadError]]:
        def attempt(item: T) -> tuple[T, R | RiverheadError]:
            try:
                return item, work(item)
            except RiverheadError as error:
                return item, error
            except Exception as error:  # one odd table must not stop the rest; the text may quote a row
                if self._run.context.environ.get("RIVERHEAD_DEBUG"):
                    raise
                return item, RiverheadError(f"internal error: {type(error).__name__}; {_DEBUG_HINT}")

        pool = ThreadPoolExecutor(self.warehouse.threads)
        try:
            # Nothing else refers to the futures, so each result is freed once it has been used.
            for future in as_completed(pool.submit(attempt, item) for item in items):
                yield future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _subject(monitors: Sequence[ActiveMonitor]) -> Subject:
    return monitors[0].declaration.subject


def _custom_sql(monitors: Sequence[ActiveMonitor]) -> str:
    """Return the SQL that the user wrote in these monitors, one piece on each line."""
    options = [monitor.options for monitor in monitors if isinstance(monitor.options, ScanMonitor)]
    pieces = [(*o.custom_sql(), o.where, o.time_column, *o.scan_key().dimensions) for o in options]
    return "\n".join(piece for group in pieces for piece in group if piece)


def _table(monitors: Sequence[ActiveMonitor]) -> Table:
    table = _subject(monitors).table
    assert table
    return table


def _scan_history(db: Connection, resource_id: int, digest: str, start: datetime, since: datetime) -> ScanHistory:
    stored = series.load_series(db, resource_id, digest)
    if not stored:
        return ScanHistory()
    dimensions = dimensions_in(stored[0].properties)
    segments = series.segments_with_rows(db, resource_id, digest, since) if dimensions else {}
    shares = tuple((each.dimension or "", each.segment or "") for each in stored if each.metric == SEGMENT_ROWS)
    return ScanHistory(dimensions, segments, series.newest_row_before(db, resource_id, digest, start), shares)
