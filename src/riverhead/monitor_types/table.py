"""Describe the table that a monitor is resolved against."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from riverhead.domain.errors import RiverheadError
from riverhead.domain.monitors import Subject
from riverhead.domain.profiles import Choices
from riverhead.domain.resources import is_name, name_key
from riverhead.domain.tables import TableColumn

_PSEUDO_COLUMNS = ("_partitiontime", "_partitiondate")  # they read like names, but no warehouse lists them


class NoSuchColumnError(RiverheadError):
    def __init__(self, table: str, column: str) -> None:
        super().__init__(f"{table} has no `{column}` column")
        self.column = name_key(column)


def find_column(written: str, columns: Sequence[TableColumn]) -> TableColumn | None:
    """Return the column with exactly this name, or else one that differs only in letter case."""
    alike = [column for column in columns if name_key(column.name) == name_key(written)]
    return next((column for column in alike if column.name == written.strip('"`')), alike[0] if alike else None)


def named_in(sql: str, names: Iterable[str]) -> tuple[str, ...]:
    """Return those of the names that occur in the SQL as whole words."""
    return tuple(name for name in names if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sql, re.IGNORECASE))


class MonitoredTable(NamedTuple):
    subject: Subject
    columns: Sequence[TableColumn]
    personal: Callable[[], Collection[str]]  # the personal columns, found on demand since that may parse SQL
    # These two are given to automatic monitors only.
    choices: Choices | None = None
    rewritten: Collection[str] = ()  # the columns that are updated after their rows arrive

    def require(self, *expressions: str | None) -> None:
        """Raise `NoSuchColumnError` if one of these is a plain name that the table lacks."""
        for text in filter(None, expressions):
            if is_name(text) and name_key(text) not in _PSEUDO_COLUMNS and not find_column(text, self.columns):
                raise NoSuchColumnError(self.subject.label, text)
