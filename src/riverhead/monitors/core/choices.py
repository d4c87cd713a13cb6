"""Choose a table's time column, key and segments from figures about its data. Names only break ties."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from riverhead.domain.metrics import Point
from riverhead.domain.tables import TypeClass
from riverhead.privacy.core.names import snake_case

_WRITTEN = re.compile(r"load|sync|ingest|etl|extract|emit|import|updat|modif|chang|edit|(^|_)(last|sdc|fivetran)_")
_CREATED = re.compile(r"creat|event|occur|insert")
_IDENTIFIER = re.compile(r"(^|_)(id|key|sk|pk|fk|uuid|code|no|num|number|version)$")
_DATE_PART = re.compile(r"(^|_)(year|quarter|month|week|weekday|day|date|dow|doy|holiday)(_|$)")
_SENSITIVE = re.compile(r"(^|_)(gender|sex|race|ethnic|religio|marital|orientation|diagnos|disabil|icd|disease)")
_PEOPLE = "agent assignee author by customer doctor driver employee login manager member owner patient person rep user"
_OF_A_PERSON = re.compile(rf"(^|_)({'|'.join(_PEOPLE.split())})(_?name|_id)?$")
_FULL_NAME = re.compile(r"[A-ZÀ-Þ][^\W\dA-Z][^\W\d]*,?( [A-ZÀ-Þ][\w'.-]*){1,2}")
_FILLED = 0.98  # of the rows, that a time column must have a value for
_MAX_TIME_COLUMNS = 4
_RECENT_DAYS, _MIN_DAYS = 28, 3
_MIN_DAILY_ROWS = 3
_MIN_DAILY_ROWS_IF_REPLACED = 50  # any row of a replaced table can go bad, so a few new ones say little
_MOST = 0.8
_MIN_KEY_ROWS = 10
_RARELY = 0.02
_MAX_VALUES, _MIN_ROWS_PER_VALUE, _MAX_LABEL_LENGTH = 60, 10, 60
_MAX_SEGMENT_COLUMNS, _MAX_SEGMENTS = 4, 120
_RECURRING_DAYS, _RECURRING_ROWS = 0.6, 0.7  # shares


class ColumnStats(NamedTuple):
    """These are figures about one column in a sample."""

    name: str
    kind: TypeClass  # that of a timestamp, for ISO text
    is_whole: bool  # its numbers are integers
    rows: int
    present: int
    distinct: int
    longest: int = 0
    nonpositive: int = 0
    mean_time: float = 0  # in seconds since 1970
    time_span: float = 0

    @property
    def is_time(self) -> bool:
        return self.kind in (TypeClass.DATE, TypeClass.TIMESTAMP, TypeClass.INSTANT)

    @property
    def is_discrete(self) -> bool:
        return self.kind is TypeClass.TEXT or self.is_whole


def is_write_time(name: str, loaded_at: str | None) -> bool:
    return name.lower() == (loaded_at or "").lower() or bool(_WRITTEN.search(snake_case(name)))


def is_sensitive(name: str) -> bool:
    """Return whether a column's name suggests that its values are people, or say what a person is."""
    return bool(_SENSITIVE.search(snake_case(name)) or _OF_A_PERSON.search(snake_case(name)))


def look_like_people(values: Collection[str | None]) -> bool:
    return sum(bool(_FULL_NAME.fullmatch(value or "")) for value in values) > len(values) / 2


def time_candidates(stats: Iterable[ColumnStats], loaded_at: str | None) -> list[ColumnStats]:
    """Return the columns that may date the rows, the likeliest first. An event precedes its load and its updates."""
    filled = [each for each in stats if each.is_time and each.present >= max(1, _FILLED * each.rows)]

    def rank(each: ColumnStats) -> tuple[bool, bool, int, bool]:
        is_created = bool(_CREATED.search(snake_case(each.name)))
        return is_write_time(each.name, loaded_at), not is_created, round(each.mean_time / 60), each.kind == "date"

    return sorted(filled, key=rank)[:_MAX_TIME_COLUMNS]


def write_time(stats: Iterable[ColumnStats], loaded_at: str | None) -> ColumnStats | None:
    written = (each for each in stats if each.is_time and each.present and is_write_time(each.name, loaded_at))
    return max(written, key=lambda each: each.mean_time, default=None)


def daily_rows(counts: Sequence[float]) -> float:
    """Return the usual rows of a day on which any come, or 0 if they do not come on most days."""
    filled = [day for day, rows in enumerate(counts) if rows]
    recent = counts[max(filled[0], filled[-1] + 1 - _RECENT_DAYS) : filled[-1] + 1] if filled else []
    with_rows = [rows for rows in recent if rows]
    return median(with_rows) if len(with_rows) >= max(_MIN_DAYS, len(recent) / 2) else 0


def choose_time(days: Mapping[str, Sequence[float]], loaded_at: str | None, *, is_replaced: bool) -> str | None:
    """Return the first candidate that dates the new rows, given the rows of each by day.

    A time that a row has from an earlier one, as in a snapshot, leaves the last week short. A write time has more rows
    there than are new, so the others need only a part of its rows.
    """
    least = _MIN_DAILY_ROWS_IF_REPLACED if is_replaced else _MIN_DAILY_ROWS
    steady = {name: counts for name, counts in days.items() if daily_rows(counts) >= least}
    last = max((day for counts in steady.values() for day, rows in enumerate(counts) if rows), default=0)
    new = {name: sum(counts[max(0, last - 6) : last + 1]) for name, counts in steady.items()}
    needed = max((rows * (0.25 if is_write_time(name, loaded_at) else _MOST) for name, rows in new.items()), default=0)
    return next((name for name, rows in new.items() if rows >= needed), None)


def choose_key(stats: Iterable[ColumnStats]) -> str | None:
    unique = [each.name for each in stats if each.is_discrete and _MIN_KEY_ROWS <= each.rows == each.distinct]
    return min(unique, key=lambda name: not _IDENTIFIER.search(snake_case(name)), default=None)


def unsized(stats: Iterable[ColumnStats], of_one_day: Iterable[ColumnStats]) -> tuple[str, ...]:
    """Return the columns whose size means nothing: ids, parts of dates, and those with one value each day."""
    flat = {each.name for each in of_one_day if each.distinct <= 1 and each.kind is not TypeClass.BOOLEAN}

    def is_unsized(each: ColumnStats) -> bool:
        name = snake_case(each.name)
        is_named = _IDENTIFIER.search(name) or (_DATE_PART.search(name) and each.distinct <= _MAX_VALUES)
        return bool(is_named) or each.is_time or (each.is_whole and _MIN_KEY_ROWS <= each.rows == each.distinct)

    return tuple(each.name for each in stats if each.name in flat or is_unsized(each))


def positive(stats: Iterable[ColumnStats]) -> tuple[str, ...]:
    """Return the numbers that are nearly always above zero, so that a zero or a flipped sign stands out."""
    numbers = (each for each in stats if each.kind is TypeClass.NUMBER)
    return tuple(each.name for each in numbers if each.nonpositive < _RARELY * each.present)


def segment_candidates(stats: Iterable[ColumnStats], barred: Collection[str]) -> list[str]:
    """Return the columns with few values: texts, then codes, then other integers."""
    few = [
        each
        for each in stats
        if each.is_discrete and each.name not in barred and each.longest <= _MAX_LABEL_LENGTH
        if not is_sensitive(each.name)
        if 1 < each.distinct <= min(_MAX_VALUES, each.present / _MIN_ROWS_PER_VALUE)
    ]
    return [
        each.name
        for each in sorted(few, key=lambda each: each.is_whole * (1 + (not _IDENTIFIER.search(snake_case(each.name)))))
    ][: 2 * _MAX_SEGMENT_COLUMNS]


def choose_segments(candidates: Sequence[str], points: Iterable[Point]) -> dict[str, int]:
    """Return the candidates whose values recur from day to day, unlike those of a month or a release."""
    of_column = defaultdict(list)
    for point in points:
        of_column[point.measure.column].append(point)
    chosen: dict[str, int] = {}
    for name in candidates:
        group = of_column[name]
        days, days_with = len({point.end for point in group}), Counter(point.segment for point in group)
        recurring = {value for value, count in days_with.items() if count >= _RECURRING_DAYS * days}
        rows = sum(point.value for point in group if point.segment in recurring)
        is_stable = len(recurring) > 1 and rows >= _RECURRING_ROWS * sum(point.value for point in group)
        has_room = len(days_with) <= min(_MAX_VALUES + 1, _MAX_SEGMENTS - sum(chosen.values()))
        if is_stable and has_room and not look_like_people(days_with) and len(chosen) < _MAX_SEGMENT_COLUMNS:
            chosen[name] = len(days_with)
    return chosen
