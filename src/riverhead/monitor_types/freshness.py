"""Monitor how long a table goes without new rows."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import ClassVar

from msgspec.structs import replace

from riverhead.domain.formats import duration, plural
from riverhead.domain.metrics import (
    EVENT_FRESHNESS,
    FRESHNESS,
    ROW_COUNT,
    Measure,
    MetricContext,
    Point,
    Series,
    State,
    StoredPoint,
    Verdict,
)
from riverhead.domain.monitors import MonitorProgress, ResolvedMonitor
from riverhead.domain.runs import Anomaly, AnomalyKind, Outcome
from riverhead.domain.tables import TableFacts
from riverhead.monitor_types.base import ActiveMonitor, JudgedPoint, MonitorResult, SeriesMonitor, Traits
from riverhead.monitor_types.table import MonitoredTable

_EMPTIED = 0.1  # of its rows are left


class Freshness(SeriesMonitor, frozen=True, kw_only=True):
    replaces_pipeline_freshness: ClassVar = True

    @staticmethod
    def traits() -> Traits:
        return Traits("freshness", MetricContext.OPERATIONAL, "anomaly_detection")

    @property
    def waits_for_rows(self) -> bool:
        return self.delay is None and self.learns  # a fixed limit says itself how long to wait

    def measure(self, resolved: ResolvedMonitor, table: MonitoredTable) -> ResolvedMonitor:
        if not table.choices:
            return replace(resolved, measures=(Measure(FRESHNESS),))
        if self.time_column and self.learns:  # gaps inside a bucket take a sort to find, and are seldom faults
            return replace(
                resolved,
                measures=(Measure(ROW_COUNT),),
                chosen=f"whether new rows of {self.time_column} arrive when they usually do",
            )
        if self.time_column:
            return replace(resolved, measures=(Measure(FRESHNESS),), chosen=f"the gaps in {self.time_column}")
        written = table.choices.write_time
        helpers = (Measure(EVENT_FRESHNESS, written),) if written else ()
        changes = f"its count of rows or its newest {written}" if written else "its count of rows"
        return replace(
            resolved,
            measures=(Measure(FRESHNESS),),
            helpers=helpers,
            is_replaced=table.choices.is_replaced,
            chosen=f"how long the table goes without a change in {changes}",
        )

    def amend(self, series: Series, point: StoredPoint, verdict: Verdict) -> Verdict:
        if series.metric == ROW_COUNT and point.value:
            return Verdict(State.NORMAL, f"{plural(round(point.value), 'row')} arrived.", trained_on=verdict.trained_on)
        return verdict

    def describe(self, point: JudgedPoint, when: str) -> str | None:
        if self.automatic and self.learns and not self.time_column and point.verdict.state.is_bad:
            return f"The table has not changed for {duration(point.point.value)}, which is longer than usual."
        if point.series.metric != ROW_COUNT:
            return None
        dated, rows, expected = when.removeprefix("on "), round(point.point.value), point.verdict.expected or 0
        if rows:
            return f"{plural(rows, 'row')} dated {dated} arrived."
        if not point.verdict.state.is_bad:
            return None
        return f"No rows dated {dated} have arrived." + (
            f" About {expected:,.0f} were due by now." if expected >= 1 else ""
        )

    def anomalies(self, bad: JudgedPoint, resolved: ResolvedMonitor) -> Iterable[Anomaly]:
        return [Anomaly(AnomalyKind.STALE)]

    def derive_points(
        self, progress: MonitorProgress, points: Sequence[Point], facts: TableFacts, now: datetime
    ) -> tuple[MonitorProgress, list[Point]]:
        """With no time column, date the last load by the metadata, or else by when the table's rows changed."""
        if self.time_column:
            return progress, []
        rows = next(round(point.value) for point in points if point.measure.metric == ROW_COUNT)
        written = (point.source_value for point in points if point.measure.metric == EVENT_FRESHNESS)
        newest = next(written, progress.newest) if self.automatic else None
        if progress.changed_at and rows <= _EMPTIED * (progress.rows or 0):  # a truncation is no load
            changed_at = progress.changed_at
        else:
            is_same = (rows, newest) == (progress.rows, progress.newest)
            changed_at = facts.changed_at or (progress.changed_at if is_same else None) or now
        age = max(0.0, (now - changed_at).total_seconds())
        changed = 0
        if progress.changed_at and changed_at != progress.changed_at:
            is_load = (progress.resolved and progress.resolved.is_replaced) if newest else facts.changed_at
            changed = rows if is_load else max(1, abs(rows - (progress.rows or 0)))
        point = Point(Measure(FRESHNESS), None, now, age, changed, source_value=changed_at.isoformat())
        return replace(progress, rows=rows, newest=newest, changed_at=changed_at), [point]

    def result_without_points(self, active: ActiveMonitor) -> MonitorResult:
        message = f"No row is dated in the last {duration(self.scanned_history.total_seconds())}."
        return MonitorResult(active, Outcome.FAIL, message, (Anomaly(AnomalyKind.STALE),), failures=1)
