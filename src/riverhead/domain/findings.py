"""Checks, and the findings of those that are failing."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from riverhead.domain.definitions import BUILT_TYPES, TEST_TYPES
from riverhead.domain.runs import Outcome, Window

# dbt's freshness query finds no newest row in these cases, and dbt then reports the year 1.
NO_ROWS = "The table has no rows, or none with a load time"
NO_FILTERED_ROWS = "The table has no rows that match its freshness filter"


class CheckKind(StrEnum):
    RUN = "run"
    TEST = "test"
    SOURCE_FRESHNESS = "source_freshness"
    JOB = "job"
    MONITOR = "monitor"
    METRIC = "metric"


CHECK_KIND_OF_TYPE = {
    **dict.fromkeys(BUILT_TYPES, CheckKind.RUN),
    **dict.fromkeys(TEST_TYPES, CheckKind.TEST),
    "source": CheckKind.SOURCE_FRESHNESS,
}


class Ending(StrEnum):
    RECOVERED = "recovered"
    REMOVED = "removed"
    RESOLVED = "resolved"  # by a person, who resolved its incident or marked its anomaly as normal


class Finding(Struct, frozen=True):
    """A check that is failing, from its first bad result until its next pass."""

    check_id: int
    outcome: Outcome
    started_at: datetime
    first_result_id: int
    last_result_id: int
    failed_batches: tuple[Window, ...] = ()
    passed_at: datetime | None = None  # the last pass before it
    worsened_at: datetime | None = None  # when a warning became a failure, or one error gave way to another
    previous_bad_at: datetime | None = None
    error_signature: str = ""
    diagnosed: bool = False
    pinned: bool = False
    ended_at: datetime | None = None
    ending: Ending | None = None
    id: int | None = None


class Check(Struct, frozen=True, gc=False):
    """A check's latest known state, kept beside its history so that no reader has to scan that."""

    id: int
    latest_result_id: int | None = None
    latest_at: datetime | None = None
    latest_outcome: Outcome | None = None
    decided_at: datetime | None = None  # its latest pass or failure; a skip decides nothing
    passed_at: datetime | None = None

    @property
    def is_passing(self) -> bool:
        return self.passed_at is not None and self.passed_at == self.decided_at
