"""Describe the place where bad rows began."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from riverhead.domain.formats import join_some, plural
from riverhead.domain.investigations import Condition, Trouble
from riverhead.investigation.core.segments import Segment

_NEARLY_ALL = 0.85
_WHAT = {
    Trouble.NULLS: "{rows} {has} no {column}",
    Trouble.VALUES: "{rows} {has} unexpected values{of_column}",
    Trouble.DUPLICATES: "{rows} {was} loaded more than once",
    Trouble.MISSING_ROWS: "{rows} {are} missing",
    Trouble.EXTRA_ROWS: "{rows} {are} more than usual",
}


class Origin(NamedTuple):
    node: str
    trouble: Trouble
    text: str = ""  # in the place of the usual sentence
    column: str | None = None
    segment: Segment = Segment()
    since: datetime | None = None
    bad_rows: int | None = None
    is_estimate: bool = False
    query: str | None = None
    trail: tuple[str, ...] = ()
    share: float = 1  # of the failing check's bad rows


def sentences(origin: Origin) -> str:
    rest = f" That accounts for about {origin.share:.0%} of the failing rows." if origin.share < _NEARLY_ALL else ""
    return _what_and_where(origin) + rest


def _what_and_where(origin: Origin) -> str:
    text, count = origin.text, origin.bad_rows or 0
    if not text:
        verbs = (
            {"has": "has", "was": "was", "are": "is"} if count == 1 else {"has": "have", "was": "were", "are": "are"}
        )
        rows = "About " * origin.is_estimate + plural(count, "row")
        of_column = f" of {origin.column}" if origin.column else ""
        text = _WHAT[origin.trouble].format(rows=rows, column=origin.column, of_column=of_column, **verbs)
        text += f", since {origin.since:%Y-%m-%d %H:%M} UTC." if origin.since else "."
    if conditions := origin.segment.conditions:
        share = origin.segment.bad_share or 0
        which = "It has" if count == 1 else "All have" if share == 1 else f"{min(share, 0.99):.0%} have"
        return f"{text} {which} {in_words(conditions)}."
    has_rows = origin.trouble in _WHAT and count > 1 and not origin.text
    return f"{text} No segment sets them apart from the other rows." if has_rows else text


def in_words(conditions: Sequence[Condition]) -> str:
    def one(condition: Condition) -> str:
        values = ["null" if value is None else f"'{value}'" for value in condition.values]
        return f"{condition.column} {'= ' + values[0] if len(values) == 1 else 'in (' + ', '.join(values) + ')'}"

    return " and ".join(map(one, conditions))


def schema_change(node: str, gone: Sequence[str], new: Sequence[str], retyped: Sequence[str] = ()) -> Origin:
    parts = [
        f"{join_some(names)} {('is' if len(names) == 1 else 'are') + what}"
        for names, what in ((gone, " gone"), (retyped, " of another type"), (new, " new"))
        if names
    ]
    return Origin(node, Trouble.SCHEMA, f"{', and '.join(parts)}.", next(iter([*gone, *retyped, *new])), trail=(node,))
