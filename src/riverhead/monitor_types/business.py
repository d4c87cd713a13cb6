"""Monitor a number that the user's own SQL computes."""

import re
from collections.abc import Iterable
from typing import Annotated, ClassVar

from msgspec.structs import replace

from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import join_some
from riverhead.domain.metrics import COLUMN_METRICS, NOT_FINITE, TABLE_METRICS, Measure, MetricContext, ScanKey
from riverhead.domain.monitors import ResolvedMonitor
from riverhead.domain.pipeline import PIPELINE_METRICS
from riverhead.domain.resources import name_key
from riverhead.domain.runs import Anomaly, AnomalyKind
from riverhead.monitor_types.base import JudgedPoint, SeriesMonitor, Traits
from riverhead.monitor_types.table import MonitoredTable, named_in

# A sum or an average of one row is that row's value. With a condition inside, it only counts rows.
_SHOWS_VALUES = re.compile(
    r"\b(?:(?:min|max|any_value|first|last|mode|median)\s*\(|(?:sum|avg)\s*\((?![^()]*(?:\b(?:is|like)\b|[=<>])))([^()]*)",
    re.IGNORECASE,
)


class PersonalValueError(RiverheadError):
    def __init__(self, columns: Iterable[str]) -> None:
        self.columns = sorted(columns)
        super().__init__(
            f"the metric would reveal a value of {join_some(self.columns)}, which is treated as personal data. "
            "If the column is not personal, give it `meta: {riverhead: {personal: false}}`"
        )


class Business(SeriesMonitor, frozen=True, kw_only=True):
    column_option: ClassVar = None
    is_custom_metric: ClassVar = True

    name: Annotated[str, str]
    aggregate: str | None = None
    query: str | None = None
    rows_of: str | None = None

    @staticmethod
    def traits() -> Traits:
        return Traits("other", MetricContext.BUSINESS, "dbt_test")

    def validate(self) -> None:
        super().validate()
        if sum(bool((sql or "").strip()) for sql in self.custom_sql()) != 1:
            raise RiverheadError("a business metric needs exactly one of `aggregate`, `query` and `rows_of`")
        if self.name in (*COLUMN_METRICS, *TABLE_METRICS, *PIPELINE_METRICS):
            raise RiverheadError(f"{self.name} is the name of a built-in metric; choose another name")

    def scan_key(self) -> ScanKey:
        return ScanKey() if self.query or self.rows_of else super().scan_key()

    def custom_sql(self) -> tuple[str | None, ...]:
        return self.query, self.rows_of, self.aggregate

    def measure(self, resolved: ResolvedMonitor, table: MonitoredTable) -> ResolvedMonitor:
        picked = " ".join(_SHOWS_VALUES.findall(self.aggregate or self.query or ""))
        if picked and (shown := named_in(picked, table.personal())):
            raise PersonalValueError(shown)
        query = self.query
        if self.rows_of:
            query = f"SELECT COUNT(*) FROM (\n{self.rows_of.strip().removesuffix(';')}\n) AS rh_found"
        reads = named_in(self.aggregate or query or "", [column.name for column in table.columns])
        measures = [Measure(self.name, aggregate=self.aggregate, query=query)]
        measures += [Measure(NOT_FINITE, aggregate=self.aggregate)] * bool(self.aggregate)
        return replace(resolved, measures=tuple(measures), reads=reads)

    def describe(self, point: JudgedPoint, when: str) -> str | None:
        return f"{self.name} {when} is null, NaN or infinite." if point.series.metric == NOT_FINITE else None

    def anomalies(self, bad: JudgedPoint, resolved: ResolvedMonitor) -> Iterable[Anomaly]:
        return (Anomaly(AnomalyKind.VALUES, name_key(name)) for name in resolved.reads or [""])
