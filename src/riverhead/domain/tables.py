"""Tables as the warehouse has them."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct


class TypeClass(StrEnum):
    NUMBER = "number"
    TEXT = "text"
    BOOLEAN = "boolean"
    DATE = "date"
    TIMESTAMP = "timestamp"  # without a zone
    INSTANT = "instant"  # with one
    OTHER = "other"


class Table(Struct, frozen=True, omit_defaults=True):
    database: str | None
    schema: str | None
    name: str
    relation_name: str | None = None  # as dbt quotes it; without one, the other parts are spelled exactly

    @property
    def full_name(self) -> str:
        return ".".join(part.strip('"`') for part in (self.database, self.schema, self.name) if part)


class TableColumn(Struct, frozen=True, gc=False):
    name: str  # as the warehouse spells it
    data_type: str
    type_class: TypeClass


class TableFacts(Struct, frozen=True):
    """The exact figures in the warehouse's metadata. Estimates are left out."""

    rows: int | None = None
    changed_at: datetime | None = None


class TableHints(Struct, frozen=True):
    """What the metadata suggests about a table. It guides how to read the table, and never decides a result."""

    rows: int | None = None  # an estimate, known only for a table that can be sampled
    version: str | None = None  # it changes when the rows do
    partition_column: str | None = None  # if the partitions are by time
    needs_filter: bool = False  # a query must restrict that column


class Usage(Struct, omit_defaults=True):
    """What some queries have cost."""

    queries: int = 0
    seconds: float = 0.0
    bytes: int = 0  # billed, on an engine that bills by them

    def add(self, other: "Usage") -> None:
        self.queries += other.queries
        self.seconds += other.seconds
        self.bytes += other.bytes
