"""Metrics: what is measured, the points that result, and the verdicts on them."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, Struct

from riverhead.domain.tables import TypeClass

DAY_SECONDS = 86_400
_NOMINAL_SECONDS = {"hour": 3_600, "day": DAY_SECONDS, "week": 7 * DAY_SECONDS, "month": 30 * DAY_SECONDS}


class Shape(StrEnum):
    """How a series behaves, which decides how it is judged."""

    COUNT = "count"  # rows in a bucket
    TOTAL = "total"  # rows in a whole table, at each run
    SIZE = "size"  # rows in a table that each run builds anew
    PART = "part"  # how many of the point's rows have some property
    PERCENT = "percent"  # the same, from 0 to 100
    LEVEL = "level"  # an average, of any sign
    SUM = "sum"
    EXTREME = "extreme"  # a least or greatest value
    DEVIATION = "deviation"
    VARIANCE = "variance"
    GAP = "gap"  # the longest wait in a bucket, in seconds
    AGE = "age"  # seconds since a table last changed, at each run
    DURATION = "duration"


class MetricContext(StrEnum):
    OPERATIONAL = "Operational"
    PERFORMANCE = "Performance"
    BUSINESS = "Business"


class ColumnMetric(Struct, frozen=True):
    shape: Shape
    applies_to: TypeClass | None  # None for any type
    by_default: bool = True
    shows_values: bool = False  # it can give away a value of a personal column


_TEXT, _NUMBER, _BOOLEAN = TypeClass.TEXT, TypeClass.NUMBER, TypeClass.BOOLEAN
COLUMN_METRICS = {
    "null_count": ColumnMetric(Shape.PART, None),
    "null_percent": ColumnMetric(Shape.PERCENT, None),
    "not_null_percent": ColumnMetric(Shape.PERCENT, None, by_default=False),
    "min_length": ColumnMetric(Shape.EXTREME, _TEXT),
    "max_length": ColumnMetric(Shape.EXTREME, _TEXT),
    "average_length": ColumnMetric(Shape.LEVEL, _TEXT),
    "missing_count": ColumnMetric(Shape.PART, _TEXT),
    "missing_percent": ColumnMetric(Shape.PERCENT, _TEXT),
    "not_missing_percent": ColumnMetric(Shape.PERCENT, _TEXT, by_default=False),
    "min": ColumnMetric(Shape.EXTREME, _NUMBER, shows_values=True),
    "max": ColumnMetric(Shape.EXTREME, _NUMBER, shows_values=True),
    "average": ColumnMetric(Shape.LEVEL, _NUMBER, shows_values=True),
    "sum": ColumnMetric(Shape.SUM, _NUMBER, by_default=False, shows_values=True),
    "standard_deviation": ColumnMetric(Shape.DEVIATION, _NUMBER, shows_values=True),
    "variance": ColumnMetric(Shape.VARIANCE, _NUMBER, shows_values=True),
    "zero_count": ColumnMetric(Shape.PART, _NUMBER),
    "zero_percent": ColumnMetric(Shape.PERCENT, _NUMBER),
    "not_zero_percent": ColumnMetric(Shape.PERCENT, _NUMBER, by_default=False),
    "count_true": ColumnMetric(Shape.PART, _BOOLEAN),
    "count_false": ColumnMetric(Shape.PART, _BOOLEAN),
    "typical_size": ColumnMetric(Shape.LEVEL, _NUMBER, by_default=False, shows_values=True),
    "nonpositive_percent": ColumnMetric(Shape.PERCENT, _NUMBER, by_default=False),
    "duplicate_count": ColumnMetric(Shape.PART, None, by_default=False),
}
# No option names these. The first counts a segment's rows, and the second has points only where it is not zero.
SEGMENT_ROWS, NOT_FINITE = "segment_rows", "not_finite_percent"
ROW_COUNT, FRESHNESS, EVENT_FRESHNESS = "row_count", "freshness", "event_freshness"
TABLE_METRICS = (ROW_COUNT, FRESHNESS, EVENT_FRESHNESS)


class Bucket(Struct, frozen=True):
    period: Literal["hour", "day", "week", "month"] = "day"
    count: Annotated[int, Meta(ge=1, le=366)] = 1

    @property
    def seconds(self) -> int:
        """Return the nominal length. A month, and a day on which the clocks change, differ from it."""
        return _NOMINAL_SECONDS[self.period] * self.count


class ScanKey(Struct, frozen=True, omit_defaults=True):
    """The way a table's rows are grouped into points. Monitors with the same key share a query."""

    time_column: str | None = None  # a name or SQL; with none, each run gives one point for the whole table
    bucket: Bucket = Bucket()
    timezone: str = "UTC"  # where buckets begin
    column_timezone: str = "UTC"  # of times that the table holds without a zone
    where: str | None = None
    dimensions: tuple[str, ...] = ()  # names or SQL


class Measure(Struct, frozen=True, omit_defaults=True, gc=False):
    metric: str
    column: str | None = None  # for `event_freshness`, the event's time column
    # A business metric has the user's own name, and one of these.
    aggregate: str | None = None
    query: str | None = None


class Point(Struct, frozen=True, gc=False):
    """A measure over the rows from `start` until `end`. A point of a whole table has no start."""

    measure: Measure
    start: datetime | None
    end: datetime
    value: float
    rows: int | None = None  # how many it rests on
    segment: str | None = None  # the dimensions' values between "; ", with a null as NULL
    source_value: str | None = None  # for freshness, the time concerned


class Revision(Struct, frozen=True, gc=False):
    """A point that was measured again, with what it was before."""

    point: Point
    old_value: float
    old_rows: int


class Mark(StrEnum):
    """A label that a person or a setting puts on a point."""

    EXCLUDED = "excluded"  # neither judged nor learned from
    FALSE_ALARM = "false_alarm"  # it was normal
    NEW_LEVEL = "new_level"  # it is normal from here on


class State(StrEnum):
    NORMAL = "normal"
    ODD = "odd"  # outside its range, but too little so for a finding
    ANOMALOUS = "anomalous"
    SHIFTED = "shifted"  # part of a new level that nobody has accepted, or of an outage when no rows were due
    LEARNING = "learning"
    EXCLUDED = "excluded"

    @property
    def is_bad(self) -> bool:
        return self in (State.ANOMALOUS, State.SHIFTED)


class Verdict(Struct, frozen=True, gc=False):
    """The judgment of one point. All numbers but `score` are in the metric's own unit."""

    state: State
    sentence: str
    expected: float | None = None
    low: float | None = None
    high: float | None = None
    score: float | None = None  # signed, and scaled so that the range ends at plus and minus the sensitivity
    spread: float | None = None  # the distance from `expected` that is a score of 1
    trained_on: int = 0

    def is_low(self, value: float) -> bool:
        return value < next((edge for edge in (self.expected, self.low, self.high) if edge is not None), 1)


class DetectorOptions(Struct, frozen=True, omit_defaults=True):
    method: Literal["auto", "zscore"] = "auto"
    sensitivity: float = 3.0
    direction: Literal["both", "spike", "drop"] = "both"
    min_spike_percent: float | None = None
    min_drop_percent: float | None = None
    fail_on_zero: bool = False
    min_value: float | None = None  # a smaller value is never an anomaly
    holidays: str | None = None  # a country, or a country and its subdivision: US, DE-BY
    watched: int = 1  # the series that are judged side by side
    # For `zscore` only.
    training_days: int = 14
    seasonality: Literal["day_of_week", "hour_of_day", "hour_of_week"] | None = None
    untrained_days: int = 0  # the latest days, which stay out of training


class Series(Struct, frozen=True, gc=False):
    """One measure of one slicing of a table, for one segment."""

    digest: str
    slicing_digest: str
    metric: str
    full_table_name: str
    properties: str  # the slicing, as Elementary writes it
    column_name: str | None = None
    dimension: str | None = None
    segment: str | None = None
    id: int = 0  # until it is saved

    @property
    def context(self) -> MetricContext:
        """Return the context of a table's series."""
        return MetricContext.OPERATIONAL if self.metric in TABLE_METRICS else MetricContext.BUSINESS


class StoredPoint(Struct, frozen=True, gc=False):
    series_id: int
    start: datetime | None
    end: datetime
    value: float
    rows: int | None
    mark: str | None


class JudgedSeries(Struct, frozen=True):
    """Some points of a series, oldest first, with one check's verdict on each."""

    series: Series
    points: list[StoredPoint]
    verdicts: list[Verdict]
    trained_from: datetime | None = None
