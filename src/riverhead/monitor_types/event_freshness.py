"""Monitor the delay between an event and the arrival of its row."""

from collections.abc import Iterable

from msgspec.structs import replace

from riverhead.domain.metrics import EVENT_FRESHNESS, Measure, MetricContext, ScanKey
from riverhead.domain.monitors import ResolvedMonitor
from riverhead.domain.runs import Anomaly, AnomalyKind
from riverhead.monitor_types.base import JudgedPoint, SeriesMonitor, Traits
from riverhead.monitor_types.table import MonitoredTable


class EventFreshness(SeriesMonitor, frozen=True, kw_only=True):
    event_time_column: str

    @staticmethod
    def traits() -> Traits:
        return Traits("freshness", MetricContext.OPERATIONAL, "anomaly_detection")

    def scan_key(self) -> ScanKey:
        return replace(super().scan_key(), column_timezone=self.column_timezone)

    def custom_sql(self) -> tuple[str | None, ...]:
        return (self.event_time_column,)

    def measure(self, resolved: ResolvedMonitor, table: MonitoredTable) -> ResolvedMonitor:
        table.require(self.event_time_column)
        return replace(resolved, measures=(Measure(EVENT_FRESHNESS, self.event_time_column),))

    def anomalies(self, bad: JudgedPoint, resolved: ResolvedMonitor) -> Iterable[Anomaly]:
        return [Anomaly(AnomalyKind.STALE)]
