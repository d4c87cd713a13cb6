"""What automatic monitors have learned about a table. A profile is stored as JSON, so a new field needs a default."""

from datetime import datetime

from msgspec import Struct


class Choices(Struct, frozen=True, omit_defaults=True):
    """What to monitor in a table. Columns have the warehouse's spelling."""

    basis: str  # a hash of the table's columns, and of the options that the choices depend on
    made_at: datetime
    time_column: str | None = None
    reason: str = ""  # for that time column, or for having none
    is_declared: bool = False  # that time column is the user's, or the only one that a query may use
    write_time: str | None = None  # the column that tells when a row was loaded or updated
    is_replaced: bool = False  # that column shows that all rows were loaded at once
    key: str | None = None
    segments: dict[str, int] = {}  # each with its number of values
    unsized: tuple[str, ...] = ()  # ids and parts of dates, whose size means nothing
    positive: tuple[str, ...] = ()  # the numbers that are nearly always above zero
    sample_percent: float | None = None  # of the rows whose contents are read, if they are very many
    counts_only: bool = False  # its contents could not be read
    is_provisional: bool = False  # the table was too young or too small to be sure


class Rewrites(Struct, frozen=True, array_like=True):
    """On how many days a column's values changed in buckets that had been read, and in which bucket last."""

    days: float  # less for those that were not in a row
    bucket_end: datetime


class Profile(Struct, frozen=True, omit_defaults=True):
    choices: Choices | None = None
    rewrites: dict[str, Rewrites] = {}  # by column; for the time column, it is the count of rows that changed
    unfit: tuple[str, ...] = ()  # the time columns whose past buckets did not keep their rows
    read_at: datetime | None = None
    cost: float = 0  # of that read, in the budget's unit
    read_version: str | None = None
    seen_version: str | None = None
    restless_looks: int = 0  # how many looks in a row found the table changed when nothing was due
    left_out_at: datetime | None = None
    retry_at: datetime | None = None
    refusals: int = 0  # how many reads in a row cost more than they might
