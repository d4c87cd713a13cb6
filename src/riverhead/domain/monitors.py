"""Monitors: the checks that Riverhead makes on tables itself.

`MonitorProgress` and all that it holds are stored as JSON, so a new field needs a default.
"""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from riverhead.domain.definitions import Definition
from riverhead.domain.metrics import Measure, ScanKey
from riverhead.domain.resources import name_key
from riverhead.domain.runs import Anomaly, Outcome
from riverhead.domain.tables import Table

COMMAND = "monitor"  # of the invocations that are ours and not dbt's
JOB_NAME = "riverhead monitor"
ELEMENTARY = "elementary"
META_KEY, PIPELINE_KEY = "riverhead", "pipeline"
NOT_JUDGED = "Not judged: "  # begins the sentence of a point on which one of the monitor's conditions raised an error


class Subject(Struct, frozen=True):
    """A resource that may have monitors."""

    key: int
    id: str
    label: str
    table: Table | None = None
    definition: Definition | None = None
    definition_key: int | None = None
    tests: tuple[tuple[int, Definition], ...] = ()  # Elementary's, each with its node's key
    version: int | None = None  # changes when the table is built from another definition
    built_at: datetime | None = None
    is_removed: bool = False  # from the project, by an upload that is waiting for approval


class SqlContext(Struct, frozen=True):
    """What a condition on points depends on: the dbt adapter type, and the time of the run."""

    adapter: str
    now: datetime


class ResolvedMonitor(Struct, frozen=True, omit_defaults=True):
    """What a monitor measures, once it has been resolved against its table's columns."""

    scan_key: ScanKey = field(name="slicing")
    measures: tuple[Measure, ...]
    end: datetime  # of the last bucket that is due, or the time of the run
    spellings: dict[str, str] = {}  # of columns, where the user's differs from the warehouse's
    notes: tuple[str, ...] = ()
    watched: int = 1
    hides_segments: bool = False
    reads: tuple[str, ...] = ()  # the columns that a business metric's SQL names
    sql_context: SqlContext | None = None
    helpers: tuple[Measure, ...] = ()  # measured for the monitor's own use, and not stored
    sample_percent: float | None = None
    chosen: str | None = None  # what an automatic monitor chose, and why
    dropped: dict[str, datetime] = {}  # the columns that it measured until the table lost them
    # These tell a series that is new from one that is merely short.
    began: datetime | None = None  # the end of the first bucket or run with rows
    is_replaced: bool = False  # each load writes the whole table
    usual_rows: int = 0  # in a bucket, or in the whole table

    @property
    def columns(self) -> set[str]:
        """Return the columns that it measures or groups by, in lower case."""
        named = (*(measure.column for measure in self.measures), *self.scan_key.dimensions, *self.reads)
        return {name_key(name) for name in named if name}


class Arrival(Struct, frozen=True, array_like=True):
    """When the rows of a bucket came. Both times are counted from the bucket's end."""

    end: datetime
    lag: timedelta  # for how long they are known to have been missing
    seen: timedelta  # when a look first found them
    in_parts: bool = False


class Arrivals(Struct, frozen=True, omit_defaults=True):
    days: tuple[Arrival, ...] = ()  # the latest arrival of each recent day
    rows: dict[datetime, int] = {}  # of the recent buckets, by their ends
    scanned_at: datetime | None = None


class Ledger(Struct, frozen=True, omit_defaults=True):
    """The count of the rows that lie before a monitor's window or have no time, and what it fails to explain."""

    cut: datetime
    older: int
    total: int
    counted_at: datetime
    unexplained: int = 0  # rows gained, or lost if it is negative
    since: datetime | None = None
    owed: int = 0  # the change that would repair the buckets of the latest finding
    tolerated: int = 0
    oldest: float | None = None  # the time of the table's first row, in seconds
    rows_moved: bool = False  # the last count found old rows under newer times
    ending: "Recovery | None" = None  # how the last count ended a finding

    def accepted(self) -> "Ledger":
        """Return the ledger in which the unexplained change, and later ones of about its size, are normal."""
        return replace(self, unexplained=0, since=None, ending=None, tolerated=self.unexplained or self.tolerated)


Layout = tuple[tuple[str, str], ...]  # a table's columns, with their types


class MonitorProgress(Struct, frozen=True, omit_defaults=True):
    """The state that a monitor keeps from one run to the next."""

    checked_at: datetime | None = None
    built_at: datetime | None = None  # the build of its table that it last saw
    basis: str = ""  # a hash of all that would make the stored points out of date
    resolved: ResolvedMonitor | None = field(default=None, name="watch")
    counted_after: datetime | None = None  # buckets that end later decide its result
    dismissed_to: datetime | None = None  # a person resolved what was wrong until then
    bad_since: datetime | None = None
    bad_until: datetime | None = None  # the end of its last bad point
    folded_to: datetime | None = None  # another monitor of the table reported what was wrong until then
    folded: tuple[Anomaly, ...] = ()  # and what that was
    empty_since: datetime | None = None  # its first run, while it has never had a value to judge
    arrivals: Arrivals = Arrivals()
    ledger: Ledger | None = None
    counted_at: datetime | None = None  # the last attempt to count the table for the ledger
    count_seconds: int = 0
    # Freshness from a count.
    rows: int | None = None
    newest: str | None = None  # the latest time in the column that tells when rows were written
    changed_at: datetime | None = None
    # Schemas.
    accepted: Layout | None = None
    seen: Layout | None = None

    @property
    def chosen(self) -> str | None:
        return self.resolved.chosen if self.resolved else None


class Recovery(StrEnum):
    """Why a monitor's finding ended."""

    REPAIRED = "repaired"
    MOVED_ON = "moved_on"  # what was bad is still bad, and only later points are normal
    ACCEPTED = "accepted"


RECOVERY_TEXTS = {
    Recovery.REPAIRED: "the bad data has been repaired",
    Recovery.MOVED_ON: "newer data is normal, but the bad data has not been repaired",
    Recovery.ACCEPTED: "the flagged data was accepted as normal",
}


MANY_PARTS = 20  # a result with more parts is stored in less detail


class ResultPart(Struct, frozen=True):
    """The part of a monitor's result for one metric of one column, or for one change of a schema."""

    subtype: str
    failures: int
    message: str
    outcome: Outcome
    column: str | None = None
    issue_id: str | None = None
    rows: tuple[dict[str, Any], ...] = ()
