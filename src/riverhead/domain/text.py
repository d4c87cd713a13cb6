"""Make text safe to store and to show."""

import json
import re
from collections.abc import Iterable
from typing import Any, TypeVar, cast

T = TypeVar("T")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def without_colour(text: str) -> str:
    """Remove a terminal's colour codes, and the carriage returns at the ends of its lines."""
    return _COLOUR.sub("", text).replace("\r\n", "\n")


def plain(text: str) -> str:
    return _CONTROL.sub(" ", without_colour(text))


def one_line(text: str) -> str:
    return " ".join(plain(text).split())


def storable(value: T) -> T:
    """Replace the characters that a database refuses, which a log, a variable or a command line may hold."""
    cleaned: Any = value
    if isinstance(value, str):
        cleaned = _UNSTORABLE.sub("\ufffd", value)
    elif isinstance(value, list):
        cleaned = [storable(item) for item in value]
    elif isinstance(value, dict):
        cleaned = {storable(key): storable(item) for key, item in value.items()}
    return cast(T, cleaned)


def cell_text(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def spreadsheet_row(values: Iterable[object]) -> list[str]:
    """Return the cells of a CSV row. Text that begins like a formula is escaped, or a spreadsheet would run it."""
    return [f"'{v}" if isinstance(v, str) and v.startswith(_FORMULA_STARTS) else cell_text(v) for v in values]
