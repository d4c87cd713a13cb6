"""The tree of a query that has been checked against the fields."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from riverhead.eql.fields import BY_NAME, Field


class Span(NamedTuple):
    """The period that a literal stands for: a date's whole day, or a time's second."""

    start: datetime
    end: datetime


Literal = str | float | bool | Span


@dataclass(frozen=True)
class Compare:
    """A comparison. `operator` is one of = < <= > >= contains, or `present` with no value. Texts are in lower case."""

    field: Field
    operator: str
    value: Literal | None = None
    key: str = ""  # under meta


@dataclass(frozen=True)
class Not:
    inner: "Query"


@dataclass(frozen=True)
class And:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Or:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Related:
    relation: str
    inner: "Query"
    depth: int | None = None


Query = bool | Compare | Not | And | Or | Related


def compare(field: str, text: str, operator: str = "=") -> Compare:
    """Build a comparison of a named field with a text, without parsing a query."""
    return Compare(BY_NAME[field], operator, text.lower())


def required_values(query: Query, field: str) -> set[str] | None:
    """Return the values of which a field must have one for the query to hold, or None if it may have any."""
    if isinstance(query, Compare) and (query.field.name, query.operator) == (field, "="):
        return {str(query.value)}
    if not isinstance(query, And | Or):
        return None
    known = [values for part in query.parts if (values := required_values(part, field)) is not None]
    return set().union(*known) if known and (isinstance(query, And) or len(known) == len(query.parts)) else None


def walk(query: Query) -> Iterator[Query]:
    yield query
    if isinstance(query, Not | Related):
        yield from walk(query.inner)
    elif isinstance(query, And | Or):
        for part in query.parts:
            yield from walk(part)
