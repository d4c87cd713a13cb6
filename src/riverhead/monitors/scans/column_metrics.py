"""Compute column metrics from a few plain aggregates."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from sqlglot import exp

from riverhead.domain.metrics import NOT_FINITE
from riverhead.domain.tables import TableColumn
from riverhead.warehouses.dialect import Dialect, Sql, call, number, text

_MAX_DOUBLE = 1.7976931348623157e308
# Some engines fail the whole query when a sum of squares overflows. Below this, a trillion rows do not get there.
_MAX_SUMMED = 1e140
_MOMENTS = ("average", "sum", "variance")


class Formula(NamedTuple):
    aggregate: str
    counted_by: str | None = None  # the aggregate that counts the rows behind the value, if not all are
    finish: Callable[[float, int], float] = lambda value, rows: value


def _others(count: float, rows: int) -> float:
    return rows - count


def _percent(count: float, rows: int) -> float:
    return round(100 * count / rows, 3)


def _percent_of_others(count: float, rows: int) -> float:
    return _percent(rows - count, rows)


_FORMULAS = {
    "null_count": Formula("present", finish=_others),
    "null_percent": Formula("present", finish=_percent_of_others),
    "not_null_percent": Formula("present", finish=_percent),
    "min_length": Formula("shortest", "present"),
    "max_length": Formula("longest", "present"),
    "average_length": Formula("characters", "present", lambda characters, rows: characters / rows),
    "missing_count": Formula("filled", finish=_others),
    "missing_percent": Formula("filled", finish=_percent_of_others),
    "not_missing_percent": Formula("filled", finish=_percent),
    "min": Formula("min", "finite"),
    "max": Formula("max", "finite"),
    "average": Formula("average", "finite"),
    "sum": Formula("sum", "finite"),
    "standard_deviation": Formula("variance", "finite", lambda variance, rows: math.sqrt(max(variance, 0))),
    "variance": Formula("variance", "finite", lambda variance, rows: max(variance, 0)),
    "zero_count": Formula("nonzero", finish=_others),
    "zero_percent": Formula("nonzero", finish=_percent_of_others),
    "not_zero_percent": Formula("nonzero", finish=_percent),
    "count_true": Formula("true"),
    "count_false": Formula("false"),
    # Roots keep one huge value from moving it far, and a change of unit in some of the rows still does.
    "typical_size": Formula("root", "finite", lambda root, rows: root * root),
    "nonpositive_percent": Formula("nonpositive", finish=_percent),
    "duplicate_count": Formula("distinct", "present", _others),
    NOT_FINITE: Formula("finite", "present", _percent_of_others),
}


class ColumnAggregates:
    def __init__(self, column: TableColumn, dialect: Dialect) -> None:
        self._dialect = dialect
        self.value: Sql = exp.column(column.name, quoted=True)
        name = dialect.types.bare(column.data_type)
        self._is_unbounded = name in dialect.unbounded_types or dialect.types.type_class(name) is not column.type_class

    def needed_for(self, metric: str) -> list[str]:
        if metric == NOT_FINITE and not self._is_unbounded:
            return []
        formula = _FORMULAS[metric]
        extremes = ("min", "max") if self._is_unbounded and formula.aggregate in _MOMENTS else ()
        return [name for name in (formula.aggregate, self._counted(formula), *extremes) if name]

    def sql(self, aggregate: str) -> Sql:
        dialect, value = self._dialect, self.value
        match aggregate:
            case "present":
                return call("COUNT", value)
            case "finite":
                return call("COUNT", self._below(_MAX_DOUBLE))
            case "shortest" | "longest" | "characters":
                function = {"shortest": "MIN", "longest": "MAX", "characters": "SUM"}[aggregate]
                return call(function, dialect.length(value))
            case "filled":
                # LOWER is slow, and only four letters can spell "null".
                other_word = exp.or_(dialect.length(value).neq(4), call("LOWER", value).neq(text("null")))
                return _count_where(exp.and_(call("TRIM", value).neq(text("")), other_word))
            case "min" | "max":
                return dialect.as_double(call(aggregate.upper(), self._below(_MAX_DOUBLE)))
            case "average" | "sum":
                return call("SUM" if aggregate == "sum" else "AVG", dialect.as_double(self._below(_MAX_SUMMED)))
            case "variance":
                return dialect.variance(dialect.as_double(self._below(_MAX_SUMMED)))
            case "root":
                return call("AVG", call("SQRT", call("ABS", dialect.as_double(self._below(_MAX_SUMMED)))))
            case "nonpositive":
                return _count_where(value <= 0)
            case "distinct":
                return call("COUNT", exp.Distinct(expressions=[value]))
            case "nonzero":
                return _count_where(value.neq(0))
            case _:
                return _count_where(value if aggregate == "true" else exp.not_(value))

    def measured(self, metric: str, results: Mapping[str, float | None], rows: int) -> tuple[float, int] | None:
        """Return a metric's value and the number of rows behind it, or None if it has no value."""
        formula = _FORMULAS[metric]
        if counted := self._counted(formula):
            rows = int(results.get(counted) or 0)
        if not rows or (result := results.get(formula.aggregate)) is None:
            return None
        summed = self._is_unbounded and formula.aggregate in _MOMENTS
        if summed and max(abs(results[extreme] or 0) for extreme in ("min", "max")) >= _MAX_SUMMED:
            return None
        return None if metric == NOT_FINITE and result == rows else (float(formula.finish(result, rows)), rows)

    def _counted(self, formula: Formula) -> str | None:
        return "present" if formula.counted_by == "finite" and not self._is_unbounded else formula.counted_by

    def _below(self, limit: float) -> Sql:
        if not self._is_unbounded:
            return self.value
        return exp.Case(ifs=[exp.If(this=self._dialect.is_smaller(self.value, limit), true=self.value)])


def _count_where(condition: Sql) -> Sql:
    return call("COUNT", exp.Case(ifs=[exp.If(this=condition, true=number(1))]))
