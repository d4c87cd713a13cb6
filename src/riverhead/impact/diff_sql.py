"""Write the queries of a data diff. Each returns counts and totals, and only labels that may be shown."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from riverhead.domain.tables import TableColumn, TypeClass
from riverhead.impact.core.results import TimeRange
from riverhead.warehouses.dialect import Dialect, verbatim

MAX_GROUPS = 2_000
_NESTED = re.compile(r"array|struct|map|json|variant|object|geo|xml|super|vector|point|polygon|hstore|union|\]$")
_TOLERANCES = {"real": 1e-5, "double": 1e-9}  # of a value's size; sums in another order differ by less
_NULL = "riverhead: null"


class Pair(NamedTuple):
    """A column as both sides have it."""

    before: TableColumn
    after: TableColumn

    @property
    def name(self) -> str:
        return self.after.name

    @property
    def kind(self) -> TypeClass | None:
        """Return the class of its type, or None if that has changed."""
        return self.after.type_class if self.before.type_class is self.after.type_class else None


class DiffSql:
    """The queries on two tables. A side is 0 for before and 1 for after."""

    def __init__(self, dialect: Dialect, tables: Sequence[str], filters: Sequence[str | None]) -> None:
        self._dialect, self._tables = dialect, tables
        self._filters = [[each] if each else [] for each in filters]

    def restrict(self, times: TimeRange, column: Pair) -> None:
        render, kind = self._dialect.render, column.after.type_class
        for side, conditions in enumerate(self._filters):
            name = self._name(column, side)
            ends = [(operator, end) for operator, end in ((">=", times.start), ("<", times.end)) if end]
            limits = (
                f"{name} {op} {render(self._dialect.time_constant(at.replace(tzinfo=None), kind))}" for op, at in ends
            )
            conditions.append(f"{name} IS NULL OR ({' AND '.join(limits)})")

    def is_comparable(self, column: Pair) -> bool:
        return not any(_NESTED.search(self._dialect.types.bare(each.data_type)) for each in column)

    def tolerance(self, column: Pair) -> float:
        return max(_TOLERANCES.get(self._dialect.types.bare(each.data_type), 0) for each in column)

    def count(self, column: TableColumn) -> str:
        name = self._dialect.quoted(column.name)
        is_nested = not self.is_comparable(Pair(column, column))
        return f"SUM(CASE WHEN {name} IS NULL THEN 0 ELSE 1 END)" if is_nested else f"COUNT({name})"

    def total(self, column: TableColumn) -> str:
        name = self._dialect.quoted(column.name)
        if column.type_class is TypeClass.BOOLEAN:
            return f"SUM(CASE WHEN {name} THEN 1 ELSE 0 END)"
        value = self._double(name)
        if self._dialect.types.bare(column.data_type) not in _TOLERANCES:
            return f"SUM({value})"
        return (
            f"SUM(CASE WHEN {self._dialect.render(self._dialect.is_smaller(verbatim(value), 1e100))} THEN {value} END)"
        )

    def aggregates(self, side: int, expressions: Sequence[str]) -> str:
        return f"SELECT {_aliased(expressions, 'rh_')} FROM {self._rows(side)}"

    def sample(self, side: int, columns: Sequence[Pair], share: float) -> str:
        chosen = [f"{self._dialect.random} < {share:.12f}"] if share < 1 else []
        return (
            f"SELECT {_aliased([self._name(each, side) for each in columns], 'rh_')} FROM {self._rows(side, *chosen)}"
        )

    def repeated_keys(self, key: Sequence[Pair]) -> str:
        names = ", ".join(self._name(each, 0) for each in key)
        rows = self._rows(0, *[f"{names} IS NOT NULL"] * (len(key) == 1))
        repeated = f"SELECT 1 AS rh_one FROM {rows} GROUP BY {names} HAVING COUNT(*) > 1"
        return f"SELECT COUNT(*) AS rh_keys FROM ({repeated}) AS t"

    def unmatched(self, columns: Sequence[Pair]) -> str:
        """Return the query for how many rows of the branch have no equal before."""
        sides = (
            f"SELECT {_aliased([self._value(each, side) for each in columns], 'rh_')}, {2 * side - 1} AS rh_sign "
            f"FROM {self._rows(side)}"
            for side in (0, 1)
        )
        names = ", ".join(f"rh_{at}" for at in range(len(columns)))
        groups = f"SELECT SUM(rh_sign) AS rh_excess FROM ({' UNION ALL '.join(sides)}) AS u GROUP BY {names}"
        return f"SELECT SUM(rh_excess) AS rh_rows FROM ({groups}) AS g WHERE rh_excess > 0"

    def join(
        self, key: Sequence[Pair], nullable: Sequence[Pair], columns: Sequence[Pair], labels: Sequence[Pair]
    ) -> str:
        """Return the one full join. It gives the rows that differ by their labels, and each group has the totals.

        Those are the rows added, removed and changed, and then the rows changed in each column.
        """
        read = list(dict.fromkeys([*columns, *labels]))
        sides = []
        for side in (0, 1):
            keys = [self._key(each, side, is_nullable=len(key) > 1 and each in nullable) for each in key]
            values = [
                _aliased(keys, "rh_k"),
                _aliased([self._value(each, side) for each in read], "rh_c"),
                "1 AS rh_is",
            ]
            rows = self._rows(side, *[f"{keys[0]} IS NOT NULL"] * (len(key) == 1 and bool(nullable)))
            sides.append(f"(SELECT {', '.join(filter(None, values))} FROM {rows})")
        on = " AND ".join(f"b.rh_k{at} = a.rh_k{at}" for at in range(len(key)))
        flags = [f"CASE WHEN {side}.rh_is = 1 THEN 0 ELSE 1 END" for side in "ba"]
        flags += (self._differs(each, f"b.rh_c{at}", f"a.rh_c{at}") for at, each in enumerate(columns))
        shown = [f"CASE WHEN b.rh_is = 1 THEN b.rh_c{at} ELSE a.rh_c{at} END" for at in map(read.index, labels)]
        outputs = ", ".join(filter(None, [_aliased(flags, "rh_f"), _aliased(shown, "rh_l")]))
        joined = f"SELECT {outputs}\nFROM {sides[0]} AS b\nFULL JOIN {sides[1]} AS a ON {on}"
        names, grouped = [f"rh_f{at}" for at in range(len(flags))], [f"rh_l{at}" for at in range(len(labels))]
        sums = ["SUM(rh_f0)", "SUM(rh_f1)"]
        sums += (f"SUM(CASE WHEN rh_f0 + rh_f1 = 0 THEN {name} ELSE 0 END)" for name in ["1", *names[2:]])
        groups = (
            f"SELECT {', '.join([_aliased(sums, 'rh_s'), 'COUNT(*) AS rh_rows', *grouped])} FROM (\n{joined}\n) AS j\n"
            f"WHERE {' OR '.join(f'{name} = 1' for name in names)}{f' GROUP BY {_listed(grouped)}' if grouped else ''}"
        )
        totals = _aliased([f"SUM(rh_s{at}) OVER ()" for at in range(len(sums))], "rh_t")
        return (
            f"SELECT {_listed([totals, 'rh_rows', *grouped])} FROM (\n{groups}\n) AS g "
            f"ORDER BY {self._dialect.random} LIMIT {MAX_GROUPS}"
        )

    def _differs(self, column: Pair, old: str, new: str) -> str:
        same = [f"{old} = {new}", f"{old} IS NULL AND {new} IS NULL"]
        if column.kind is TypeClass.NUMBER and (tolerance := self.tolerance(column)):
            same += [f"ABS({old} - {new}) <= {tolerance:.9f} * (LEAST(ABS({old}), ABS({new})) + 0.001)"]
            same += [f"{old} <> {old} AND {new} <> {new}"]  # on some engines NaN is not NaN
        return f"CASE {' '.join(f'WHEN {each} THEN 0' for each in same)} ELSE 1 END"

    def _key(self, column: Pair, side: int, *, is_nullable: bool) -> str:
        value = self._value(column, side)
        return f"COALESCE({self._text(value)}, {self._dialect.literal(_NULL)})" if is_nullable else value

    def _value(self, column: Pair, side: int) -> str:
        """Return a column in a type that both sides can be compared in."""
        name, types = self._name(column, side), [self._dialect.types.bare(each.data_type) for each in column]
        if types[0] == types[1] or column.kind is TypeClass.TEXT:
            return name
        if column.kind is TypeClass.NUMBER:
            return self._double(name) if self.tolerance(column) else name
        return self._text(name)

    def _text(self, sql: str) -> str:
        return self._dialect.render(self._dialect.as_text(verbatim(sql)))

    def _double(self, sql: str) -> str:
        return self._dialect.render(self._dialect.as_double(verbatim(sql)))

    def _name(self, column: Pair, side: int) -> str:
        return self._dialect.quoted(column[side].name)

    def _rows(self, side: int, *more: str) -> str:
        conditions = " AND ".join(f"({each})" for each in (*self._filters[side], *more))
        return f"{self._tables[side]} AS rh_table{f' WHERE {conditions}' if conditions else ''}"


def _aliased(expressions: Sequence[str], prefix: str) -> str:
    return ", ".join(f"{each} AS {prefix}{at}" for at, each in enumerate(expressions))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names)
