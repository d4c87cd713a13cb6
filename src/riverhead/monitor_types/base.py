"""Define the base classes of monitor types, and the state of one monitor.

A type subclasses `SeriesMonitor`, `InstantMonitor` or `SchemaMonitor`, which decides how it is judged. Its fields are
its own options, and its name in settings is its class name in snake case. mypy refuses to register a type that leaves
out an abstract method.
"""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from typing import Annotated, ClassVar, Literal, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from riverhead.domain.errors import RiverheadError
from riverhead.domain.metrics import MetricContext, Point, ScanKey, Series, StoredPoint, Verdict
from riverhead.domain.monitors import Layout, MonitorProgress, Recovery, ResolvedMonitor, ResultPart, Subject
from riverhead.domain.option_types import Name
from riverhead.domain.runs import Anomaly, Outcome
from riverhead.domain.tables import TableFacts
from riverhead.monitor_types.buckets import floor
from riverhead.monitor_types.options import CheckOptions
from riverhead.monitor_types.table import MonitoredTable, named_in

DEFAULT_MAX_SEGMENTS = 100
_MAX_BUCKETS = 20_000


class Traits(NamedTuple):
    """Traits say how a type counts for the trust score, and how Elementary's relations show it."""

    quality_dimension: str
    context: MetricContext
    test_type: Literal["anomaly_detection", "schema_change", "dbt_test"]


class JudgedPoint(NamedTuple):
    series: Series
    point: StoredPoint
    verdict: Verdict


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()


class Monitor(CheckOptions, frozen=True, kw_only=True, tag=_snake_case):
    """A monitor is a check on a table that Riverhead runs itself. Each subclass is one type."""

    column_option: ClassVar[str | None] = "time_column"  # the option that a column sets by declaring the monitor
    replaces_pipeline_freshness: ClassVar[bool] = False  # the table is then not also judged by when dbt last built it
    reads_contents: ClassVar[bool] = False  # it needs more of a table than its times and its count of rows

    automatic: bool = False  # what the options leave open is chosen from the table, and its scans have a budget

    @classmethod
    def type_name(cls) -> str:
        return str(cls.__struct_config__.tag)

    @staticmethod
    @abstractmethod
    def traits() -> Traits: ...

    @property
    def only_column(self) -> str | None:
        """Return the column that the monitor's results belong to, if they belong to one."""
        return None

    def dismiss(self, progress: MonitorProgress) -> MonitorProgress:
        """Return the progress in which nothing that has been seen so far counts as a failure."""
        until = progress.resolved.end if progress.resolved else progress.bad_since
        ledger = progress.ledger and progress.ledger.accepted()
        return replace(progress, dismissed_to=until, bad_since=None, accepted=progress.seen, ledger=ledger)


class SchemaMonitor(Monitor, frozen=True, kw_only=True):
    """A schema monitor is judged from the table's columns, and reads no rows."""

    follows_yaml: ClassVar[bool] = False  # a change is accepted by editing dbt's YAML

    fail_on_added: bool = False
    enforce_types: bool = False

    @abstractmethod
    def evaluate(
        self, active: "ActiveMonitor", found: Layout, same_type: Callable[[str, str], bool], now: datetime
    ) -> "MonitorResult": ...


class ScanMonitor(Monitor, frozen=True, kw_only=True):
    """A scan monitor measures the table's rows."""

    @abstractmethod
    def measure(self, resolved: ResolvedMonitor, table: MonitoredTable) -> ResolvedMonitor:
        """Return `resolved` with what to measure in this table, or raise `RiverheadError`."""

    def scan_key(self) -> ScanKey:
        """Return the rows and buckets that the monitor reads. Monitors with equal keys share a scan."""
        where = (self.where or "").strip() or None
        if not self.time_column:
            return ScanKey(where=where)
        return ScanKey(self.time_column.strip(), self.bucket, self.timezone, self.column_timezone, where)

    def custom_sql(self) -> tuple[str | None, ...]:
        """Return the user's SQL that the monitor adds to a scan, and that could make a shared scan fail."""
        return ()

    def scan_range(
        self, active: "ActiveMonitor", resolved: ResolvedMonitor, usual: tuple[datetime, datetime], now: datetime
    ) -> tuple[datetime, datetime]:
        """Return the start and the end of the buckets to read. `usual` covers those that are new or failing."""
        return usual

    def resolve(self, table: MonitoredTable, now: datetime) -> ResolvedMonitor:
        """Return what the monitor measures in this table, or raise `RiverheadError` if it does not fit the table."""
        scan_key = self.scan_key()
        table.require(scan_key.time_column, *scan_key.dimensions)
        if scan_key.time_column and self.scanned_history > _MAX_BUCKETS * timedelta(seconds=scan_key.bucket.seconds):
            raise RiverheadError(f"the history exceeds {_MAX_BUCKETS:,} buckets; use less history or larger buckets")
        end = floor(now - (self.delay or timedelta()), scan_key) if scan_key.time_column else now
        hides = bool(scan_key.dimensions and named_in(" ".join(scan_key.dimensions), table.personal()))
        sample = table.choices.sample_percent if table.choices and self.reads_contents else None
        return self.measure(ResolvedMonitor(scan_key, (), end, hides_segments=hides, sample_percent=sample), table)


class InstantMonitor(ScanMonitor, frozen=True, kw_only=True):
    """An instant monitor is judged from one scan, and keeps no history."""

    @abstractmethod
    def evaluate(self, active: "ActiveMonitor", points: Sequence[Point], now: datetime) -> "MonitorResult": ...


class SeriesMonitor(ScanMonitor, frozen=True, kw_only=True):
    """A series monitor stores its points, which are judged against their history or against limits."""

    judges_last_bucket_only: ClassVar[bool] = False  # otherwise all buckets in `window` decide the result
    checks_total: ClassVar[bool] = False  # against what its buckets explain

    @property
    def waits_for_rows(self) -> bool:
        """Return whether it is learned when a bucket is due."""
        return self.delay is None

    @abstractmethod
    def anomalies(self, bad: JudgedPoint, resolved: ResolvedMonitor) -> Iterable[Anomaly]:
        """Return what an anomalous point says about the data, from which root causes are traced."""

    def derive_points(
        self, progress: MonitorProgress, points: Sequence[Point], facts: TableFacts, now: datetime
    ) -> tuple[MonitorProgress, list[Point]]:
        """Return the new progress, and any points that follow from those of a scan."""
        return progress, []

    def describe(self, point: JudgedPoint, when: str) -> str | None:
        """Return the type's own words for a point, if it has any."""
        return None

    def result_without_points(self, active: "ActiveMonitor") -> "MonitorResult | None":
        """Return the result when there is no point to judge, if that is a failure."""
        return None

    def outcome(self, bad: Sequence[JudgedPoint]) -> Outcome:
        return Outcome.FAIL


class SegmentedMonitor(SeriesMonitor, frozen=True, kw_only=True):
    """A segmented monitor has many series, and can split the table by dimensions."""

    dimensions: tuple[Name, ...] = ()
    max_segments: Annotated[int, Meta(ge=1, le=1_000)] = DEFAULT_MAX_SEGMENTS

    def scan_key(self) -> ScanKey:
        return replace(super().scan_key(), dimensions=self.dimensions)


class Declaration(Struct, frozen=True):
    """A declaration holds a monitor on a resource, or the reason why the user's options are invalid."""

    subject: Subject
    id: str
    name: str
    type: str
    monitor: Monitor | None = None
    problem: str | None = None
    column: str | None = None
    test_key: int | None = None
    may_block: bool = False  # the options are invalid, but appear to set `blocking`
    needs_dbt: bool = False  # only dbt can render its options, and this command cannot run dbt

    @property
    def is_blocking(self) -> bool:
        return self.monitor.blocking if self.monitor else self.may_block


class ActiveMonitor(Struct, frozen=True):
    """An active monitor is a declaration with the state that it carries from one run to the next."""

    declaration: Declaration
    progress: MonitorProgress = MonitorProgress()
    failing: bool = False
    key: int = 0  # 0 until it is saved
    check_id: int = 0
    latest_at: datetime | None = None

    def with_progress(self, **changes: object) -> "ActiveMonitor":
        return replace(self, progress=replace(self.progress, **changes))

    @property
    def options(self) -> Monitor:
        assert self.declaration.monitor
        return self.declaration.monitor

    @property
    def series_options(self) -> SeriesMonitor:
        assert isinstance(self.declaration.monitor, SeriesMonitor)
        return self.declaration.monitor

    @property
    def resolved(self) -> ResolvedMonitor:
        assert self.progress.resolved
        return self.progress.resolved


class StoredMonitor(Struct, frozen=True):
    """A stored monitor is a monitor's row in the store, with its latest result."""

    key: int
    check_id: int
    subject_key: int
    resource: str
    id: str
    name: str
    type: str
    column: str | None
    monitor: Monitor | None
    progress: MonitorProgress
    removed: bool
    failing: bool
    incident_id: int | None
    outcome: str | None
    message: str | None
    at: datetime | None


class MonitorResult(Struct, frozen=True):
    """A result is the outcome of one run of one monitor."""

    monitor: ActiveMonitor  # with its new progress
    outcome: Outcome
    message: str
    anomalies: tuple[Anomaly, ...] = ()
    parts: tuple[ResultPart, ...] = ()
    began_at: datetime | None = None  # the earliest that the data can have gone bad
    recovery: Recovery | None = None
    failures: int = 0
    bad_until: datetime | None = None  # the end of the last bad point

    def with_severity(self) -> "MonitorResult":
        """Return the result with a failure turned into a warning, if the monitor's severity is `warn`."""
        if self.outcome is not Outcome.FAIL or self.monitor.options.severity != "warn":
            return self
        parts = tuple(replace(part, outcome=Outcome.WARN) if part.outcome.is_bad else part for part in self.parts)
        return replace(self, outcome=Outcome.WARN, parts=parts)
