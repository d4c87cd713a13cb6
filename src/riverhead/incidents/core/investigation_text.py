"""Put an investigation into the words that the terminal, alerts and pages share."""

from collections.abc import Sequence
from typing import NamedTuple

from riverhead.domain.definitions import name_in_id
from riverhead.domain.formats import join_some, plural, truncate
from riverhead.domain.investigations import Condition, Investigation, InvestigationState, Trouble

CONFIRMED_NOTE = " (confirmed)"  # it follows an incident's title in a heading
_MAX_VALUES, _MAX_VALUE_LENGTH = 5, 60
_LEADS = {
    InvestigationState.CONFIRMED: "",
    InvestigationState.INCONCLUSIVE: "The investigation was inconclusive. ",
    InvestigationState.SKIPPED: "The investigation was skipped. ",
}


class TrailTable(NamedTuple):
    resource: str
    name: str
    rows: str  # such as "148 bad rows", or empty if they were not counted there


def trail_of(investigation: Investigation | None) -> list[TrailTable]:
    """Return the tables that the bad rows passed, from a confirmed origin to the failing check."""
    if not (investigation and investigation.is_confirmed and (origin := investigation.origin)):
        return []
    counts = {step.resource: step.bad_rows for step in investigation.steps if step.bad_rows is not None}
    # Steps count every copy of a duplicate and `bad_rows` only the extra ones, so mixing them would suggest a fan-out.
    if investigation.bad_rows is not None and not (investigation.trouble is Trouble.DUPLICATES and origin in counts):
        counts[origin] = investigation.bad_rows
    nouns = {origin: row_noun(investigation)}  # rows that are lost there may leave orphans further down
    return [
        TrailTable(key, table_name(key), plural(counts[key], nouns.get(key, "bad row")) if key in counts else "")
        for key in dict.fromkeys([origin, *investigation.trail])
    ]


def good_rows(found: Investigation) -> str:
    """Name what the bad rows were compared with, which in a table with dates is only the rest of their load."""
    return "same load's good rows" if found.since else "good rows"


def row_noun(investigation: Investigation) -> str:
    return "missing row" if investigation.trouble in (Trouble.MISSING_ROWS, Trouble.NO_LOAD) else "bad row"


def table_name(resource: str) -> str:
    return resource.split(".", 2)[-1] if resource.startswith("source.") else name_in_id(resource)


def outcome_line(investigation: Investigation | None, reasons: Sequence[str]) -> str:
    """Return what came of an investigation, or nothing if the incident's reasons already say it."""
    if not (investigation and investigation.reason) or investigation.reason in reasons:
        return ""
    return _LEADS[investigation.state] + investigation.reason


def segment_text(segment: Sequence[Condition]) -> str:
    return " and ".join(map(_condition_text, segment))


def _condition_text(condition: Condition) -> str:
    values = ["null" if each is None else f"'{truncate(each, _MAX_VALUE_LENGTH, '…')}'" for each in condition.values]
    if len(values) > 1:
        return f"{condition.column} in ({join_some(values, _MAX_VALUES)})"
    return f"{condition.column} {'is' if condition.values == (None,) else '='} {''.join(values)}"


def share_text(share: float) -> str:
    """Return a share in percent. Only none is 0%, and only all is 100%."""
    return "under 1%" if 0 < share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def cost_text(investigation: Investigation) -> str:
    queries = investigation.queries
    return f"{queries:,} {'query' if queries == 1 else 'queries'} in {investigation.seconds:.1f} s"
