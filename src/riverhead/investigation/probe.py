"""Ask the warehouse about the tables of one incident, within its limits, and keep each question with its answer."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from time import monotonic
from typing import Any

from riverhead.domain.errors import OverLimitError, RiverheadError
from riverhead.domain.investigations import Step
from riverhead.domain.tables import TableColumn, TypeClass
from riverhead.investigation.case import Case
from riverhead.investigation.core.rows import Row, label
from riverhead.privacy.core.credentials import is_secret_name
from riverhead.privacy.policy import Privacy
from riverhead.warehouses.base import Warehouse

_MAX_COLUMNS = 60  # that are read of a row
_ALWAYS = "1 = 1"
_LISTED, _END = "/*rh-values*/", "/*rh-end*/"  # they mark the values of rows, which are left out of what is stored
_LISTS = re.compile(f"{re.escape(_LISTED)}.*?{re.escape(_END)}", re.DOTALL)


class DeadEndError(RiverheadError):
    """The tables cannot answer this question. The message says why, as the end of a sentence."""


class Probe:
    def __init__(self, case: Case, warehouse: Warehouse, privacy: Privacy, max_queries: int, deadline: float) -> None:
        self.case, self.warehouse, self.dialect, self.privacy = case, warehouse, warehouse.dialect, privacy
        self.queries, self._max_queries, self.deadline = 0, max_queries, deadline
        self._columns: dict[str, dict[str, TableColumn]] = {}
        self.steps: list[Step] = []

    def columns(self, node: str) -> dict[str, TableColumn]:
        """Return a table's columns as they are now, by their names in lower case."""
        if node not in self._columns:
            table = self.case.tables[node].table if node in self.case.tables else None
            if table is None:
                raise DeadEndError(f"{self.case.label(node)} has no table, or is known only from an upload-only token")
            found = self._within_limits(lambda: self.warehouse.columns(table), self.deadline)
            self._columns[node] = {column.name.lower(): column for column in found}
        return self._columns[node]

    def readable(self, node: str, first: Iterable[str] = ()) -> list[str]:
        """Return the columns whose values may be read: those of plain types that are neither personal nor secret."""
        columns = self.columns(node)
        personal = self.privacy.personal_columns(node, [column.name for column in columns.values()])
        names = (name for name in dict.fromkeys([*first, *columns]) if name in columns)
        plain = (name for name in names if columns[name].type_class is not TypeClass.OTHER)
        return [name for name in plain if columns[name].name not in personal and not is_secret_name(name)][
            :_MAX_COLUMNS
        ]

    def table(self, node: str) -> str:
        """Return SQL for a node's rows, to follow FROM and take an alias."""
        self.columns(node)
        table = self.case.tables[node].table
        assert table
        relation, required = self.dialect.relation(table), self.warehouse.required_filter(table)
        return f"(SELECT * FROM {relation} WHERE {required})" if required else relation

    def column(self, node: str, name: str) -> str:
        if not (column := self.columns(node).get(name)):
            raise DeadEndError(f"{self.case.label(node)} has no column {name}")
        return self.dialect.quoted(column.name)

    def is_in(self, node: str, name: str, values: Iterable[Any], *, withheld: bool = True) -> str:
        """Return SQL for a column having one of these values, which may be of another type. Times match by day."""
        column, kind = self.column(node, name), self.columns(node)[name].type_class
        labels = sorted({each for each in map(label, values) if each is not None})
        if kind in (TypeClass.DATE, TypeClass.TIMESTAMP, TypeClass.INSTANT):
            days = [date.fromisoformat(each[:10]) for each in labels if re.match(r"[12]\d{3}-\d\d-\d\d", each)]
            if not days:
                return "1 = 0"
            edges = (datetime.combine(day, time()) for day in (days[0], days[-1] + timedelta(days=1)))
            first, last = (self.dialect.render(self.dialect.time_constant(each, kind)) for each in edges)
            return f"{column} >= {first} AND {column} < {last}"
        if kind is TypeClass.TEXT:
            listed = [self.dialect.literal(each) for each in labels if _END not in each]
        else:
            pattern = "true|false" if kind is TypeClass.BOOLEAN else r"-?\d+(\.\d+)?([eE][-+]?\d+)?"
            listed = [each for each in labels if re.fullmatch(pattern, each)]
        start, end = (_LISTED, _END) if withheld else ("", "")
        return f"{column} IN ({start}{', '.join(listed)}{end})" if listed else "1 = 0"

    def ask(self, node: str, sql: str, names: Sequence[str], *, share: float = 1) -> list[Row]:
        """Run a query in this share of the time that is left, and return its rows under these names."""
        self.steps.append(Step(node, as_stored(sql), "The query failed."))
        label = f"investigation of {self.case.label(node)}"
        deadline = monotonic() + share * (self.deadline - monotonic())
        result = self._within_limits(lambda: self.warehouse.query(sql, label), deadline)
        return [dict(zip(names, row, strict=True)) for row in result.rows]

    def answer(self, text: str, bad_rows: int | None = None) -> None:
        """Say what the last query showed."""
        last = self.steps.pop()
        self.steps.append(Step(last.resource, last.sql, text, bad_rows))

    def _within_limits(self, read: Callable[[], Any], deadline: float) -> Any:
        limits, seconds = self.warehouse.limits, deadline - monotonic()
        if self.queries >= self._max_queries:
            raise OverLimitError(f"it reached its limit of {self._max_queries} queries (investigation.queries)")
        if seconds <= 0:
            raise OverLimitError("its time was up (investigation.seconds)")
        self.queries += 1
        self.warehouse.limits = limits._replace(timeout_seconds=min(seconds, limits.timeout_seconds))
        try:
            return read()
        except OverLimitError:
            raise OverLimitError("a query did not fit its time or its budget (see `investigation`)") from None
        finally:
            self.warehouse.limits = limits


def as_stored(sql: str) -> str:
    return _LISTS.sub("/* the values of the bad rows in an earlier step */", sql)


def has_values(sql: str) -> bool:
    return _LISTED in sql


def all_of(*conditions: str) -> str:
    given = [each for each in conditions if each not in ("", _ALWAYS)]
    return " AND ".join(f"({each})" if len(given) > 1 else each for each in given) or _ALWAYS


def where(*conditions: str) -> str:
    return "" if (condition := all_of(*conditions)) == _ALWAYS else f"\nWHERE {condition}"
