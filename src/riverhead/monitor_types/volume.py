"""Monitor a table's row count."""

from collections.abc import Iterable
from typing import ClassVar

from msgspec.structs import replace

from riverhead.domain.metrics import ROW_COUNT, Measure, MetricContext
from riverhead.domain.monitors import ResolvedMonitor
from riverhead.domain.resources import is_name, name_key
from riverhead.domain.runs import Anomaly, AnomalyKind
from riverhead.monitor_types.base import JudgedPoint, SeriesMonitor, Traits
from riverhead.monitor_types.table import MonitoredTable


class Volume(SeriesMonitor, frozen=True, kw_only=True):
    checks_total: ClassVar[bool] = True

    @staticmethod
    def traits() -> Traits:
        return Traits("completeness", MetricContext.OPERATIONAL, "anomaly_detection")

    def measure(self, resolved: ResolvedMonitor, table: MonitoredTable) -> ResolvedMonitor:
        chosen = table.choices and f"the rows {table.choices.reason}"
        return replace(resolved, measures=(Measure(ROW_COUNT),), chosen=chosen)

    def anomalies(self, bad: JudgedPoint, resolved: ResolvedMonitor) -> Iterable[Anomaly]:
        kind = AnomalyKind.FEWER_ROWS if bad.verdict.is_low(bad.point.value) else AnomalyKind.MORE_ROWS
        columns = [name_key(text) for text in resolved.scan_key.dimensions if is_name(text)]
        return (Anomaly(kind, name) for name in columns or [""])
