"""What queries have shown about the cause of a finding. It is stored as JSON, so a new field needs a default."""

from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct

RECENT = timedelta(days=2)  # an older finding is investigated only on demand


class InvestigationState(StrEnum):
    CONFIRMED = "confirmed"
    INCONCLUSIVE = "inconclusive"  # the inferred cause stands
    SKIPPED = "skipped"  # nothing was queried


class Trouble(StrEnum):
    """What is wrong at an origin."""

    NULLS = "nulls"
    VALUES = "values"
    DUPLICATES = "duplicates"
    MISSING_ROWS = "missing_rows"
    EXTRA_ROWS = "extra_rows"
    NO_LOAD = "no_load"
    SCHEMA = "schema"
    EDIT = "edit"


class Condition(Struct, frozen=True):
    """One part of a segment: the column has one of these values."""

    column: str
    values: tuple[str | None, ...]


class Step(Struct, frozen=True):
    resource: str
    sql: str
    answer: str  # a sentence
    bad_rows: int | None = None  # set only for the steps that count the bad rows of a table on the trail


class Investigation(Struct, frozen=True):
    state: InvestigationState
    reason: str  # what was found or why nothing was, in sentences
    at: datetime
    onset: datetime  # that of the finding, which has another fault if it has changed since
    origin: str | None = None
    trouble: Trouble | None = None
    column: str | None = None  # null if whole rows were lost or doubled
    segment: tuple[Condition, ...] = ()
    bad_share: float | None = None  # the part of the bad or lost rows that is in the segment
    good_share: float | None = None  # the same for the other rows of that load
    since: datetime | None = None
    bad_rows: int | None = None  # at the origin; for lost rows, an estimate
    trail: tuple[str, ...] = ()  # the tables that the bad rows passed, from the origin to the failing check
    steps: tuple[Step, ...] = ()
    query: str | None = None  # it shows the bad rows
    cleared: tuple[str, ...] = ()  # the models whose edits did not cause it
    queries: int = 0
    seconds: float = 0.0

    @property
    def is_confirmed(self) -> bool:
        return self.state is InvestigationState.CONFIRMED
