"""What `riverhead impact` finds."""

from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from riverhead.domain.investigations import Condition
from riverhead.impact.core.baseline import OpenIncident


class Kind(StrEnum):
    """The kinds of change, from the gravest."""

    REMOVED = "removed"
    UNKNOWN = "unknown"
    ROWS = "rows"
    COLUMNS = "columns"
    ADDITIVE = "additive"
    ADDED = "added"
    COSMETIC = "cosmetic"

    @property
    def alters_data(self) -> bool:
        return self in (Kind.REMOVED, Kind.UNKNOWN, Kind.ROWS, Kind.COLUMNS)


class Flag(StrEnum):
    """What `--fail-on` can name."""

    BREAKS = "breaks"
    REMOVED_CHECKS = "removed-checks"
    PERSONAL_DATA = "personal-data"
    DATA = "data"
    CHANGES = "changes"


class ColumnDiff(Struct, frozen=True):
    """A column that only one side has lacks the other's type and figures."""

    name: str
    type_before: str | None
    type_after: str | None
    nulls_before: int | None = None
    nulls_after: int | None = None
    total_before: float | None = None
    total_after: float | None = None
    rows_changed: int | None = None
    differs: bool = True


class TimeRange(Struct, frozen=True):
    """The times that both sides have, and how many rows of each lie outside."""

    column: str
    start: datetime | None
    end: datetime | None
    left_out_before: int = 0
    left_out_after: int = 0


class Diff(Struct, frozen=True):
    rows_before: int
    rows_after: int
    differs: bool = False  # in something that was there before
    columns: tuple[ColumnDiff, ...] = ()
    key: tuple[str, ...] = ()
    rows_added: int | None = None
    rows_removed: int | None = None
    rows_changed: int | None = None
    rows_repeated: int | None = None  # the further rows of keys that the branch has more than once
    rows_unmatched: int | None = None  # without a key: the branch's rows that have no equal before
    segment: tuple[Condition, ...] = ()
    segment_share: float | None = None  # of the rows that differ, those in the segment
    time_range: TimeRange | None = None
    not_compared: tuple[str, ...] = ()
    other_data: str | None = None  # why the two sides seem to be built from different data


class Affected(Struct, frozen=True, gc=False):
    id: str
    name: str
    type: str
    owners: tuple[str, ...] = ()
    rows: bool = False  # any of its rows and columns may differ
    columns: tuple[str, ...] = ()
    url: str | None = None
    diff: Diff | None = None


class NodeChange(Struct, frozen=True):
    resource: str
    name: str
    type: str
    kind: Kind
    columns: tuple[str, ...]
    note: str
    owners: tuple[str, ...] = ()
    affected: tuple[Affected, ...] = ()
    diff: Diff | None = None


class Risk(Struct, frozen=True):
    kind: Flag
    resource: str
    text: str


class Impact(Struct, frozen=True):
    project: str
    environment: str
    verdict: str
    flags: tuple[Flag, ...]
    changes: tuple[NodeChange, ...]
    risks: tuple[Risk, ...]
    incidents: tuple[OpenIncident, ...]
    notes: tuple[str, ...]

    def reached(self) -> list[Affected]:
        """Return all that any change reaches, each once."""
        return list({each.id: each for change in self.changes for each in change.affected}.values())

    def diffs(self) -> Iterator[tuple[str, Diff]]:
        """Yield each table that was compared, the changed ones first."""
        named = {change.resource: (change.name, change.diff) for change in self.changes}
        named |= {each.id: (each.name, each.diff) for each in self.reached()}
        return ((name, diff) for name, diff in named.values() if diff)
