"""Monitor metrics of columns, such as their nulls and averages."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, ClassVar

from msgspec.structs import replace

from riverhead.detect.sentences import amount
from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import join_some, plural
from riverhead.domain.metrics import (
    COLUMN_METRICS,
    NOT_FINITE,
    Measure,
    MetricContext,
    Series,
    State,
    StoredPoint,
    Verdict,
)
from riverhead.domain.monitors import ResolvedMonitor
from riverhead.domain.option_types import Name, Pattern
from riverhead.domain.options import match_choice
from riverhead.domain.resources import name_key
from riverhead.domain.runs import Anomaly, AnomalyKind
from riverhead.domain.tables import TableColumn, TypeClass
from riverhead.monitor_types.base import JudgedPoint, SegmentedMonitor, Traits
from riverhead.monitor_types.table import MonitoredTable, NoSuchColumnError, find_column

_NULL_METRICS = ("null_", "not_null_", "missing_", "not_missing_")
_DUPLICATES, _NONPOSITIVE = "duplicate_count", "nonpositive_percent"
_SIZES = {TypeClass.NUMBER: "typical_size", TypeClass.TEXT: "average_length", TypeClass.BOOLEAN: "count_true"}
_Metric = Annotated[str, lambda written: match_choice(written, COLUMN_METRICS, "metric")]


class Columns(SegmentedMonitor, frozen=True, kw_only=True):
    column_option: ClassVar = "columns"
    reads_contents: ClassVar = True

    columns: tuple[Name, ...] = ()
    exclude_columns: Pattern | None = None
    metrics: tuple[_Metric, ...] = ()

    @staticmethod
    def traits() -> Traits:
        return Traits("other", MetricContext.BUSINESS, "anomaly_detection")

    def validate(self) -> None:
        super().validate()
        if (self.min, self.max) != (None, None) and not self.metrics:
            raise RiverheadError("with `min` or `max`, also set `metrics` to list the metrics that are limited")

    @property
    def only_column(self) -> str | None:
        return self.columns[0] if len(self.columns) == 1 else None

    def measure(self, resolved: ResolvedMonitor, table: MonitoredTable) -> ResolvedMonitor:
        chosen = self._chosen_columns(table)
        if table.choices and table.choices.counts_only:
            return resolved
        if table.choices and not self.metrics:
            return _with_chosen_measures(resolved, list(chosen), table)
        measures, notes = self._measures(chosen, table.personal())
        if not measures:
            raise RiverheadError("; ".join(["no metric applies to the selected columns", *notes]))
        spellings = {column.name: written for column, written in chosen.items() if written != column.name}
        return replace(resolved, measures=measures, spellings=spellings, notes=notes)

    def amend(self, series: Series, point: StoredPoint, verdict: Verdict) -> Verdict:
        is_gap = series.metric.startswith(_NULL_METRICS) or series.metric in (_DUPLICATES, _NONPOSITIVE)
        if self.automatic and is_gap and verdict.state.is_bad and verdict.is_low(point.value):
            sentence = (
                f"{amount(point.value, COLUMN_METRICS[series.metric].shape)} is lower than usual, which is no fault."
            )
            return replace(verdict, state=State.ODD, sentence=sentence)
        return verdict

    def anomalies(self, bad: JudgedPoint, resolved: ResolvedMonitor) -> Iterable[Anomaly]:
        kind = AnomalyKind.NULLS if bad.series.metric.startswith(_NULL_METRICS) else AnomalyKind.VALUES
        kind = AnomalyKind.MORE_ROWS if bad.series.metric == _DUPLICATES else kind
        return [Anomaly(kind, name_key(bad.series.column_name))]

    def _chosen_columns(self, table: MonitoredTable) -> dict[TableColumn, str]:
        """Return the columns to measure, each with its name as the user wrote it."""
        node, columns, chosen = table.subject.definition, table.columns, {}
        for written in self.columns:
            if (column := find_column(written, columns)) is None:
                raise NoSuchColumnError(table.subject.label, written)
            chosen[column] = written.strip('"`')
        if not chosen:
            declared = {find_column(c.name, columns): c.name.strip('"`') for c in (node.columns if node else ())}
            chosen = {column: declared.get(column, column.name) for column in columns}
        excluded = re.compile(self.exclude_columns or "(?!)", re.IGNORECASE)
        return {column: written for column, written in chosen.items() if not excluded.match(column.name)}

    def _measures(
        self, chosen: dict[TableColumn, str], personal: Collection[str]
    ) -> tuple[tuple[Measure, ...], tuple[str, ...]]:
        asked = self.metrics or [name for name, metric in COLUMN_METRICS.items() if metric.by_default]
        measures = []
        skipped: dict[str, list[str]] = defaultdict(list)
        for column, written in chosen.items():
            fitting = [name for name in asked if COLUMN_METRICS[name].applies_to in (None, column.type_class)]
            kept = [name for name in fitting if not (COLUMN_METRICS[name].shows_values and column.name in personal)]
            measures += [Measure(name, column.name) for name in kept]
            if any(COLUMN_METRICS[name].shows_values for name in kept):  # they leave out NaN and infinity
                measures.append(Measure(NOT_FINITE, column.name))
            if len(kept) < len(fitting):
                skipped["metrics that would reveal personal data are skipped"].append(written)
            # When all columns are monitored, most metrics fit only some of them, which needs no note.
            is_worth_noting = (self.metrics and self.columns) or column.type_class is TypeClass.OTHER
            if len(fitting) < len(asked) and is_worth_noting:
                label = f"{written} ({column.data_type[:40]})"
                skipped["metrics that do not fit the column's data type are skipped"].append(label)
        return tuple(measures), tuple(f"{why}: {join_some(names)}" for why, names in skipped.items())


def _with_chosen_measures(
    resolved: ResolvedMonitor, columns: Sequence[TableColumn], table: MonitoredTable
) -> ResolvedMonitor:
    """Choose a few metrics that one fault does not all move: each column's gaps and size, and the key's duplicates."""
    choices, personal, measures = table.choices, table.personal(), []
    assert choices
    steady = [each for each in columns if each.name not in (resolved.scan_key.time_column, *table.rewritten)]
    for column in steady:
        name, kind = column.name, column.type_class
        measures.append(Measure("missing_percent" if kind is TypeClass.TEXT else "null_percent", name))
        if kind in _SIZES and name not in (*choices.unsized, *choices.segments, *personal):
            measures.append(Measure(_SIZES[kind], name))
        measures += [Measure(_NONPOSITIVE, name)] * (name in choices.positive and name not in choices.unsized)
        measures += [Measure(NOT_FINITE, name)] * (kind is TypeClass.NUMBER)
        measures += [Measure(_DUPLICATES, name)] * (name == choices.key)
    sized = sum(each.metric in _SIZES.values() for each in measures)
    parts = [
        f"the nulls and blanks of {plural(len(steady), 'column')}",
        *[f"the typical size of {sized}"] * bool(sized),
    ]
    if positive := sum(each.metric == _NONPOSITIVE for each in measures):
        parts.append(f"zeros and negatives in {positive}")
    parts += [f"duplicates of {each.column}, which is unique" for each in measures if each.metric == _DUPLICATES]
    chosen = ", ".join(parts)
    if left := [each.name for each in columns if each.name in table.rewritten and each.name != choices.time_column]:
        chosen += f". Left out, since rows are updated after they arrive: {join_some(left)}"
    return replace(resolved, measures=tuple(measures), chosen=chosen)
