"""The SQL functions that a condition may call. Each takes its arguments in the order in which they are written."""

import calendar
import math
import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from riverhead.monitor_types.sql_values import (
    MONDAY,
    SUNDAY,
    Interval,
    Semantics,
    UnsupportedError,
    add,
    as_date,
    as_number,
    as_text,
    as_time,
    as_timestamp,
    known,
    remainder,
    rounded,
)

_EPOCH = as_timestamp("1970-01-01")
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_SECONDS = {"week": 604_800, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SPELLINGS = {
    "year": "years y yy yyyy yr yrs",
    "quarter": "quarters q qtr",
    "month": "months mon mons mm",
    "week": "weeks w wk weekofyear week_of_year woy",
    "day": "days d dd dayofmonth day_of_month",
    "hour": "hours h hh hr hrs",
    "minute": "minutes min mins mi",
    "second": "seconds s sec secs",
    "dow": "dayofweek day_of_week dw",
    "isodow": "dayofweekiso dayofweek_iso weekday_iso dow_iso dw_iso",
    "doy": "dayofyear day_of_year",
    "isoweek": "weekiso week_iso",
    "epoch": "epoch_second",
    **dict.fromkeys(("weekday", "isoyear", "date"), ""),
}
PARTS = {spelling: part for part, others in _SPELLINGS.items() for spelling in (part, *others.split())}
# BigQuery's `WEEK(MONDAY)`, and the like.
PARTS |= {f"week({day})": f"week({day})" for day in _WEEKDAYS}
_AMOUNT = re.compile(r"\s*([+-]?\d+(?:\.\d+)?)\s*([a-z]+)")


def part_named(name: object) -> str:
    if (part := PARTS.get(as_text(name).lower())) is None:
        raise UnsupportedError(f"the date part {name} is not supported")
    return part


def interval(amount: object, unit: object = None) -> Interval:
    """Return so many of a unit. Without a unit, `amount` is a text such as `1 day 2 hours`."""
    if unit is None:
        text = as_text(amount).lower().rstrip()
        if not text or _AMOUNT.sub("", text):
            raise UnsupportedError("write an interval as numbers with units, such as '1 day 2 hours'")
        parts = [interval(*found) for found in _AMOUNT.findall(text)]
        return Interval(sum(part.months for part in parts), sum((part.time for part in parts), timedelta(0)))
    if (part := part_named(unit)) not in _MONTHS | _SECONDS:
        raise UnsupportedError(f"{unit} is not a unit of time")
    return Interval(_MONTHS.get(part, 0), timedelta(seconds=_SECONDS.get(part, 0))).times(as_number(amount))


def _extract(sql: Semantics, name: object, value: object) -> object:
    part = part_named(name)
    if part == "epoch":
        return (value.length if isinstance(value, Interval) else as_timestamp(value) - _EPOCH).total_seconds()
    if part == "date":
        return as_date(value)
    number = _number_of(sql, part, as_timestamp(value))
    return Decimal(number) if sql.name == "postgres" else number


def _number_of(sql: Semantics, part: str, time: datetime) -> int:
    if part == "weekday" and sql.name in ("spark", "databricks"):
        return time.weekday()
    if part in ("dow", "weekday"):
        first_day, its_number = known(sql.first_weekday)
        return (time.weekday() - first_day) % 7 + its_number
    if part == "week" and known(sql.week_start) == SUNDAY:
        return int(time.strftime("%U"))
    year, week, weekday = time.isocalendar()
    derived = {"isoyear": year, "week": week, "isoweek": week, "isodow": weekday, "quarter": (time.month + 2) // 3}
    if part in derived:
        return derived[part]
    if part.startswith("week"):
        raise UnsupportedError(f"the date part {part} is not supported here")
    return time.timetuple().tm_yday if part == "doy" else int(getattr(time, part))


def _truncate(sql: Semantics, first: object, second: object) -> date:
    name, value = (second, first) if sql.name == "bigquery" else (first, second)
    start = _start_of(sql, part_named(name), as_timestamp(value))
    return start.date() if sql.keeps_dates and not isinstance(as_time(value), datetime) else start


def _start_of(sql: Semantics, part: str, time: datetime) -> datetime:
    if months := _MONTHS.get(part):
        return as_timestamp(date(time.year, time.month - (time.month - 1) % months, 1))
    if part.removeprefix("iso").startswith("week") and part != "weekday":
        named = part.partition("(")[2].rstrip(")")
        first_day = _WEEKDAYS.index(named) if named else MONDAY if part == "isoweek" else known(sql.week_start)
        return as_timestamp(time.date() - timedelta(days=(time.weekday() - first_day) % 7))
    return time - (time - _EPOCH) % interval(1, part).length


def _date_add(sql: Semantics, *arguments: Any, sign: int = 1) -> object:
    match arguments:
        case (unit, amount, time):
            if as_number(amount) % 1:
                raise UnsupportedError("the amount must be a whole number")
            return add(sql, as_time(time), interval(amount, unit).times(sign))
        case (time, Interval() as amount):
            return add(sql, as_time(time), amount.times(sign))
        case (time, int() as days):
            return add(sql, as_date(time), sign * days)
    raise UnsupportedError("these arguments are not supported")


def _date_sub(sql: Semantics, first: object, second: object) -> object:
    return _date_add(sql, first, second, sign=-1)


def _date_diff(sql: Semantics, *arguments: Any, function: str) -> int:
    match arguments:
        case (end, start) if sql.name in ("spark", "databricks"):
            return (as_date(end) - as_date(start)).days
        case (end, start, unit) if sql.name == "bigquery":
            # BigQuery counts differently for a TIMESTAMP and a DATETIME, and a bucket could be either.
            counts_boundaries = function != "timestamp_diff"
            if counts_boundaries and datetime in (type(end), type(start)):
                raise UnsupportedError("give it two dates, or use timestamp_diff")
        case (unit, start, end):
            counts_boundaries = known(sql.counts_boundaries)
        case _:
            raise UnsupportedError("these arguments are not supported")
    part, start, end = part_named(unit), as_timestamp(start), as_timestamp(end)
    if counts_boundaries:
        if "week" in part and sql.name not in ("bigquery", "snowflake"):
            raise UnsupportedError("weeks are not supported; count days")
        start, end = _start_of(sql, part, start), _start_of(sql, part, end)
        if part in _MONTHS:
            return ((end.year - start.year) * 12 + end.month - start.month) // _MONTHS[part]
    return int((end - start) / interval(1, "week" if "week" in part else part).length)


def _date_part(sql: Semantics, name: object, value: object) -> object:
    found = _extract(sql, name, value)
    return float(as_number(found)) if sql.name in ("postgres", "redshift") else found


def _date(_: Semantics, *arguments: Any) -> date:
    return date(*map(int, map(as_number, arguments))) if len(arguments) == 3 else as_date(*arguments)


def _last_day(_: Semantics, value: object) -> date:
    day = as_date(value)
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])


def _day_name(sql: Semantics, value: object) -> str:
    return _WEEKDAYS[as_date(value).weekday()].title()[: 3 if known(sql.short_day_names) else None]


def _round(sql: Semantics, value: object, digits: int = 0) -> object:
    return type(as_number(value))(rounded(sql, value, digits))


def _whole(how: Callable[[Any], int], sql: Semantics, value: object) -> object:
    number = as_number(value)
    return float(how(number)) if sql.name == "postgres" and isinstance(number, int) else type(number)(how(number))


def _part_function(part: str) -> Callable[..., object]:
    return lambda sql, value: _extract(sql, part, value)


_OF_TIMES = ("date", "datetime", "timestamp")
# Each of these returns null if an argument is null.
FUNCTIONS: dict[str, Callable[..., object]] = {
    **{name: _part_function(name) for name in PARTS if len(name) > 2 and name not in ("min", "mins")},
    "extract": _extract,
    **dict.fromkeys(("date_part", "datepart"), _date_part),
    **dict.fromkeys((f"{kind}_trunc" for kind in _OF_TIMES), _truncate),
    **dict.fromkeys(("dateadd", "timestampadd", *(f"{kind}_add" for kind in _OF_TIMES)), _date_add),
    **dict.fromkeys((f"{kind}_sub" for kind in _OF_TIMES), _date_sub),
    **{
        name: partial(_date_diff, function=name)
        for name in ("datediff", "timestampdiff", *(f"{kind}_diff" for kind in _OF_TIMES))
    },
    **dict.fromkeys(("date", "to_date", "make_date", "date_from_parts"), _date),
    **dict.fromkeys(("timestamp", "datetime", "to_timestamp", "to_timestamp_ntz"), lambda _, v: as_timestamp(v)),
    "last_day": _last_day,
    "dayname": _day_name,
    "abs": lambda _, value: abs(as_number(value)),
    "round": _round,
    "floor": partial(_whole, math.floor),
    **dict.fromkeys(("ceil", "ceiling"), partial(_whole, math.ceil)),
    "mod": remainder,
    "lower": lambda _, value: as_text(value).lower(),
    "upper": lambda _, value: as_text(value).upper(),
    "trim": lambda _, value: as_text(value).strip(" "),
    "length": lambda _, value: len(as_text(value)),
}
