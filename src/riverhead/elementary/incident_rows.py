"""One row of an incident file -> an entry, or the reason to skip it."""

import math
import re
import warnings
from datetime import UTC, datetime
from typing import NamedTuple

from dateutil import parser as dates

from riverhead.domain.incidents import IncidentStatus, Severity
from riverhead.domain.resources import Entry, name_key
from riverhead.domain.text import storable
from riverhead.elementary.builtin_tests import DBT_TESTS, origin_of_test
from riverhead.elementary.incident_file import FIELDS, Row

DBT_TEST = "dbt_test"
_FINISHED = frozenset(
    {"resolved", "closed", "fixed", "done", "merged", "dismissed", "cancelled", "canceled", "expired"}
)
_SEVERITIES = {level.value: level for level in Severity} | dict.fromkeys(("error", "fail", "failure"), Severity.HIGH)
# A part that a date leaves out comes from the default, so two defaults show whether it is whole.
_DEFAULTS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))


class Imported(NamedTuple):
    entry: Entry
    asset_path: str | None
    origin: str


class SkipRow(Exception):
    def __init__(self, reason: str, *, malformed: bool = False) -> None:
        super().__init__(reason)
        self.malformed = malformed


def incident_id_of(row: Row) -> str | None:
    value = row.fields.get("incident_id")
    return None if isinstance(value, dict | list) else _text(value)


def read_incident(row: Row, source: str) -> Imported:
    try:
        if row.problem:
            raise ValueError(row.problem)
        if nested := [name for name, value in row.fields.items() if isinstance(value, dict | list)]:
            raise ValueError(f"its {nested[0]} is not a single value")
        fields = {name: _text(row.fields.get(name)) for name in FIELDS}
        status = (fields["status"] or "").lower()
        if status in _FINISHED:
            raise SkipRow(f"finished: its status is {status}")
        if missing := [name for name in ("incident_id", "status", "schema", "object_name") if not fields[name]]:
            raise ValueError(f"it has no {missing[0]}")
        if status not in (IncidentStatus.OPEN, IncidentStatus.ACKNOWLEDGED):
            raise ValueError(f"its status is '{status}', not open, acknowledged or resolved")
        created_at, updated_at = (_time(name, fields[name]) for name in ("created_at", "updated_at"))
    except ValueError as error:
        raise SkipRow(f"malformed row ({row.where}): {error}", malformed=True) from None

    copied = (
        "asset_id",
        "test_id",
        "test_name",
        "assigned_to",
        "ticket_url",
        "ticket_id",
        "database",
        "schema",
        "object_name",
    )
    entry = Entry(
        incident_id=fields["incident_id"] or "",
        incident_type=(fields["incident_type"] or "").lower().removeprefix("dbt_"),
        status=status,
        severity=_SEVERITIES.get((fields["severity"] or "").lower(), Severity.NORMAL),
        created_at=created_at,
        updated_at=updated_at,
        test_type=_test_type(fields),
        name=fields["name"] or fields["test_name"],
        column_name=fields["column_name"] or "",
        source=source,
        **{name: fields[name] for name in copied},
    )
    return Imported(entry, fields["asset_path"], re.sub(r"[\s-]+", "_", (fields["origin"] or DBT_TEST).lower()))


def _text(value: object) -> str | None:
    """Spreadsheets and data frames write whole numbers as 1.0, and nothing as NULL or NaN."""
    if isinstance(value, float):
        value = None if math.isnan(value) else int(value) if value.is_integer() else value
    text = "" if value is None else storable(str(value)).strip()
    return None if text in ("", "NULL", "null", "NaN", "\\N") else text


def _test_type(fields: dict[str, str | None]) -> str:
    name, stated = (fields["test_name"] or "").lower(), (fields["test_type"] or "").lower()
    found = origin_of_test(name)
    # dbt's own name for a test is the generic name, then the table and the column.
    place = f"{name_key(fields['object_name'])}_{name_key(fields['column_name'])}"
    if any(re.fullmatch(rf"(source_{test}_\w+|{test})_{re.escape(place)}(__.*)?", name) for test in DBT_TESTS):
        found = "builtin"
    return stated if found == "unknown" and stated in ("builtin", "dbt_utils") else found


def _time(field: str, text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        if re.fullmatch(r"\d{10}(\.\d+)?|\d{13}", text):
            return datetime.fromtimestamp(float(text) / (1000 if len(text) == 13 and text.isdecimal() else 1), UTC)
        year_first = re.match(r"\d{4}", text) is not None
        # dateutil reads UTC+2 as POSIX does, with the sign reversed.
        plain = re.sub(r"(?i)(UTC|GMT)\s*(?=[+-]\d)|\s\([\w ]+\)$", "", text)
        orders = [(False, False)] if year_first else [(False, False), (True, False), (False, True)]
        with warnings.catch_warnings():
            warnings.simplefilter("error", dates.UnknownTimezoneWarning)
            readings = [
                {
                    dates.parse(plain, default=default, dayfirst=day, yearfirst=year).astimezone(UTC)
                    for default in _DEFAULTS
                }
                for day, year in orders
            ]
    except (ValueError, OverflowError, dates.UnknownTimezoneWarning):
        readings = []
    if not readings or len(readings[0]) > 1:
        raise ValueError(
            f"its {field} '{text[:60]}' is not a whole date in a known zone; write it as 2026-03-02T06:00:00Z"
        )
    if any(reading != readings[0] for reading in readings):
        raise ValueError(f"its {field} '{text}' could have the day or the month first; write it as YYYY-MM-DD")
    return readings[0].pop()
