"""Convert, compare and combine SQL values as a warehouse does.

A value is a Python one. Times have no zone, and `Decimal` stands for exact numbers. No function here takes a null.
"""

import calendar
import math
import operator
import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
MONDAY, SUNDAY = 0, 6
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?")


class UnsupportedError(Exception):
    """An expression cannot be evaluated faithfully, whatever the values are."""


class Semantics(NamedTuple):
    """Where engines differ. None means that it is not known, so an expression that depends on it is refused."""

    first_weekday: tuple[int, int] | None = None  # the day from which `dayofweek` counts, and that day's number
    week_start: int | None = None
    truncates_division: bool | None = None  # of two integers
    subtracts_dates: bool | None = None  # whether the difference of two dates is a number, and not an interval
    keeps_dates: bool = True  # whether a date stays one when it is truncated, or whole days are added to it
    counts_boundaries: bool | None = None  # whether `datediff` counts boundaries, and not whole elapsed units
    like_escape: str | None = None
    skips_nulls: bool | None = None  # in `greatest` and `least`
    short_day_names: bool | None = None
    name: str = ""


_POSTGRES = Semantics((SUNDAY, 0), MONDAY, True, True, False, True, "\\", True)
SEMANTICS = {
    "bigquery": Semantics((SUNDAY, 1), SUNDAY, False, False, True, True, "\\", False),
    "databricks": (_SPARK := Semantics((SUNDAY, 1), MONDAY, False, False, True, False, "\\", True, True)),
    "duckdb": Semantics((SUNDAY, 0), MONDAY, False, True, False, True, "", True, False),
    "postgres": _POSTGRES,
    "redshift": _POSTGRES,
    "snowflake": Semantics((SUNDAY, 0), MONDAY, False, True, True, True, "", False, True),
    "spark": _SPARK,
    "trino": (_TRINO := Semantics((MONDAY, 1), MONDAY, True, False, True, False, "", False)),
    "athena": _TRINO,
}


class Interval(NamedTuple):
    months: int = 0
    time: timedelta = timedelta(0)

    def times(self, factor: Any) -> "Interval":
        if self.months * factor % 1:
            raise UnsupportedError("a fraction of a month is not supported")
        return Interval(int(self.months * factor), self.time * float(factor))

    @property
    def length(self) -> timedelta:
        if self.months:
            raise UnsupportedError("an interval of months has no fixed length")
        return self.time


def known(fact: T | None) -> T:
    if fact is None:
        raise UnsupportedError("its meaning in this warehouse is not known")
    return fact


def is_number(value: object) -> bool:
    return type(value) in (int, float, Decimal)


def as_number(value: Any) -> Any:
    if not (is_number(value) or isinstance(value, str)):
        raise UnsupportedError("a number is needed")
    return Decimal(value) if isinstance(value, str) else value


def as_text(value: object) -> str:
    if not isinstance(value, str):
        raise UnsupportedError("a text is needed")
    return value


def as_time(value: object) -> date:
    """Return a date or a timestamp as it is, and parse a text."""
    if isinstance(value, date):
        return value
    if not isinstance(value, str):
        raise UnsupportedError("a date or a timestamp is needed")
    if not (match := _ISO_TIME.fullmatch(value)):
        raise ValueError("write a time as YYYY-MM-DD or YYYY-MM-DD HH:MM:SS, without a time zone")
    return datetime.fromisoformat(value) if match[1] else date.fromisoformat(value)


def as_date(value: object) -> date:
    return date.fromordinal(as_time(value).toordinal())


def as_timestamp(value: object) -> datetime:
    time = as_time(value)
    return time if isinstance(time, datetime) else datetime.combine(time, datetime.min.time())


def rounded(sql: Semantics, value: Any, digits: int = 0, *, is_cast: bool = False) -> Decimal:
    to_even = isinstance(value, float) and (sql.name == "postgres" or (is_cast and sql.name == "duckdb"))
    exact = Decimal(str(as_number(value)))
    return exact.quantize(Decimal(1).scaleb(-digits), ROUND_HALF_EVEN if to_even else ROUND_HALF_UP)


def alike(sql: Semantics, left: Any, right: Any) -> tuple[Any, Any]:
    """Return two values as one type, so that they can be compared. A text takes the type of the other value."""
    if isinstance(left, str) and not isinstance(right, str):
        right, left = alike(sql, right, left)
        return left, right
    if isinstance(left, date) and isinstance(right, str):
        return left, as_timestamp(right) if isinstance(left, datetime) else as_date(right)
    if isinstance(left, date) and isinstance(right, date):
        return (left, right) if type(left) is type(right) else (as_timestamp(left), as_timestamp(right))
    if is_number(left) and (is_number(right) or isinstance(right, str)):
        return (float(left), float(right)) if float in (type(left), type(right)) else (left, as_number(right))
    if type(left) is not type(right):
        raise UnsupportedError("the values are of different types")
    return (left.length, right.length) if isinstance(left, Interval) else (left, right)


def compare(sql: Semantics, how: Callable[[Any, Any], bool], left: object, right: object) -> bool:
    orders_texts = isinstance(left, str) and isinstance(right, str) and how not in (operator.eq, operator.ne)
    if orders_texts and sql.name in ("postgres", ""):
        raise UnsupportedError("the order of texts depends on the database's collation")
    return how(*alike(sql, left, right))


def add(sql: Semantics, left: Any, right: Any) -> Any:
    if isinstance(right, date):
        left, right = right, left
    if isinstance(left, date) and type(right) is int and not isinstance(left, datetime):
        return left + timedelta(days=right)
    if isinstance(left, date) and isinstance(right, Interval):
        year, month = divmod(left.year * 12 + left.month - 1 + right.months, 12)
        day = min(left.day, calendar.monthrange(year, month + 1)[1])
        moved = as_timestamp(left).replace(year, month + 1, day) + right.time
        stays_date = sql.keeps_dates and not isinstance(left, datetime) and not right.time % timedelta(days=1)
        return moved.date() if stays_date else moved
    if isinstance(left, Interval) and isinstance(right, Interval):
        return Interval(left.months + right.months, left.time + right.time)
    return operator.add(*_numbers(sql, left, right))


def subtract(sql: Semantics, left: Any, right: Any) -> Any:
    if isinstance(left, date) and isinstance(right, date | str):
        difference = operator.sub(*alike(sql, left, right))
        are_dates = datetime not in (type(left), type(right))
        return difference.days if are_dates and known(sql.subtracts_dates) else Interval(0, difference)
    return add(sql, left, multiply(sql, right, -1))


def multiply(sql: Semantics, left: Any, right: Any) -> Any:
    if isinstance(right, Interval):
        left, right = right, left
    return left.times(as_number(right)) if isinstance(left, Interval) else operator.mul(*_numbers(sql, left, right))


def divide(sql: Semantics, left: Any, right: Any) -> Any:
    left, right = _numbers(sql, left, right)
    if not right:
        raise ZeroDivisionError("division by zero; use nullif")
    if type(left) is type(right) is int and known(sql.truncates_division):
        return int(Decimal(left) / right)
    return left / right


def remainder(sql: Semantics, left: Any, right: Any) -> Any:
    left, right = _numbers(sql, left, right)
    if not right:
        raise ZeroDivisionError("division by zero; use nullif")
    return math.fmod(left, right) if isinstance(left, float) else abs(left) % abs(right) * (-1 if left < 0 else 1)


def matches_like(text: object, pattern: object, escape: str, *, ignore_case: bool) -> bool:
    parts = re.findall(f"{re.escape(escape)}.|." if escape else ".", as_text(pattern), re.DOTALL)
    # Each piece between two `%` is matched at its first place, so that no pattern makes the search backtrack.
    pieces = [""]
    for part in parts:
        if part == "%":
            pieces.append("")
        else:
            pieces[-1] += "." if part == "_" else re.escape(part[-1])
    middle = "".join(f"(?>.*?{piece})" for piece in pieces[1:-1])
    expression = f"{pieces[0]}{middle}.*{pieces[-1]}" if len(pieces) > 1 else pieces[0]
    return bool(re.fullmatch(expression, as_text(text), re.DOTALL | (re.IGNORECASE if ignore_case else 0)))


def _numbers(sql: Semantics, left: object, right: object) -> tuple[Any, Any]:
    return alike(sql, as_number(left), as_number(right))
