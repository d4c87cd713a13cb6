"""Monitor the share of a table's rows that each value of some columns has."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import ClassVar

from msgspec.structs import replace

from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import join_some, plural
from riverhead.domain.metrics import SEGMENT_ROWS, Measure, MetricContext
from riverhead.domain.monitors import ResolvedMonitor
from riverhead.domain.option_types import Name, Pattern
from riverhead.domain.resources import name_key
from riverhead.domain.runs import Anomaly, AnomalyKind
from riverhead.monitor_types.base import JudgedPoint, SeriesMonitor, Traits
from riverhead.monitor_types.table import MonitoredTable, NoSuchColumnError, find_column


class Segments(SeriesMonitor, frozen=True, kw_only=True):
    """Shares move less than counts: a holiday lowers all segments, and a lost feed lowers one."""

    column_option: ClassVar = "columns"
    reads_contents: ClassVar = True

    columns: tuple[Name, ...] = ()
    exclude_columns: Pattern | None = None

    @staticmethod
    def traits() -> Traits:
        return Traits("completeness", MetricContext.OPERATIONAL, "anomaly_detection")

    def validate(self) -> None:
        super().validate()
        if not (self.columns or self.automatic):
            raise RiverheadError("a segments monitor needs the option `columns`")

    def among(self, segments: Mapping[str, int], barred: Collection[str]) -> dict[str, int]:
        """Return those of a profile's columns that this monitor may watch."""
        excluded = re.compile(self.exclude_columns or "(?!)", re.IGNORECASE)
        return {name: values for name, values in segments.items() if name not in barred and not excluded.match(name)}

    def measure(self, resolved: ResolvedMonitor, table: MonitoredTable) -> ResolvedMonitor:
        personal, chosen = table.personal(), {}
        if table.choices and not self.columns:
            chosen = self.among(table.choices.segments, [*personal, *table.rewritten])
        for written in self.columns:
            if (column := find_column(written, table.columns)) is None:
                raise NoSuchColumnError(table.subject.label, written)
            if column.name in personal:
                raise RiverheadError(f"{written} is treated as personal data; a dimension monitor can hide its values")
            chosen[column.name] = 0
        listed = join_some([f"{name} ({plural(values, 'value')})" for name, values in chosen.items()], len(chosen))
        why = f"the shares of {listed}, chosen for having few values that do not look personal" if chosen else None
        return replace(
            resolved,
            measures=tuple(Measure(SEGMENT_ROWS, name) for name in chosen),
            watched=sum(chosen.values()),
            chosen=None if self.columns else why,
        )

    def anomalies(self, bad: JudgedPoint, resolved: ResolvedMonitor) -> Iterable[Anomaly]:
        # If a bucket has as many rows as usual, those of a segment were not lost but have other values.
        is_lost = bad.verdict.is_low(bad.point.value) and (
            resolved.usual_rows - (bad.point.rows or 0) > ((bad.verdict.expected or 0) - bad.point.value) / 2
        )
        return [Anomaly(AnomalyKind.FEWER_ROWS if is_lost else AnomalyKind.VALUES, name_key(bad.series.dimension))]
