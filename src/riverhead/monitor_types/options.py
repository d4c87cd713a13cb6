"""Define the options of every monitor and pipeline metric. They are stored as JSON, so a new one needs a default."""

from datetime import timedelta
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from riverhead.domain.errors import RiverheadError
from riverhead.domain.metrics import Bucket, Series, StoredPoint, Verdict
from riverhead.domain.option_types import BucketSize, DateRanges, Duration, LeastChange, Limit, Percent, TimeZone

_MIN_HISTORY, _MIN_BUCKETS = timedelta(days=60), 24
_MAX_MEMORY, _MAX_REMEMBERED_BUCKETS = timedelta(weeks=26), 1_440


def _calendar(written: str) -> str:
    from riverhead.detect.calendars import load_calendar  # loads NumPy

    load_calendar(str(written))
    return written


def _condition(written: str) -> str:
    from riverhead.monitor_types.conditions import check_condition  # loads the SQL parser

    check_condition(written)
    return written


class CheckOptions(Struct, frozen=True, omit_defaults=True, kw_only=True):
    is_custom_metric: ClassVar[bool] = False  # the user's own number, which need not follow the count of rows

    name: Annotated[str, str] | None = None
    enabled: bool = True
    severity: Literal["error", "warn"] = "error"
    blocking: bool = False
    # Which rows are read, and when.
    time_column: str | None = None
    bucket: BucketSize = Bucket()
    timezone: TimeZone = "UTC"
    column_timezone: TimeZone = "UTC"
    where: str | None = None
    delay: Duration | None = None
    history: Duration | None = None
    window: Duration = timedelta(days=2)
    # How a point is judged.
    method: Literal["auto", "zscore", "limits"] | None = None
    min: Limit | None = None
    max: Limit | None = None
    sensitivity: Annotated[float, Meta(gt=0, le=1_000)] = 3.0
    direction: Literal["both", "spike", "drop"] = "both"
    min_spike_percent: Percent | None = None
    min_drop_percent: Percent | None = None
    min_change: LeastChange = 0
    fail_on_zero: bool = False
    ignore_below: Limit | None = None
    holidays: Annotated[str, _calendar] | None = None
    exclude_dates: DateRanges = ()
    exclude_points: Annotated[str, _condition] | None = None
    only_if: Annotated[str, _condition] | None = None
    seasonality: Literal["day_of_week", "hour_of_day", "hour_of_week"] | None = None
    train_on_window: bool = True

    def validate(self) -> None:
        """Raise `RiverheadError` if the options contradict each other."""
        if self.method == "limits" and self.min is None and self.max is None:
            raise RiverheadError("the method `limits` needs the option `min` or `max`")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise RiverheadError("min must not be greater than max")

    @property
    def learns(self) -> bool:
        """Return whether the anomaly detector judges the points. Fixed limits replace it unless a method is named."""
        return self.method != "limits" and (self.method is not None or (self.min is None and self.max is None))

    def custom_verdict(self, points: list[StoredPoint], index: int) -> Verdict | None:
        """Judge a point by the type's own rule. Return None to leave it to the detector and the limits."""
        return None

    def amend(self, series: Series, point: StoredPoint, verdict: Verdict) -> Verdict:
        """Return the verdict on a point, changed if the type has reason to."""
        return verdict

    @property
    def training_span(self) -> timedelta:
        if self.method != "zscore":
            return self.history or timedelta(0)
        return (self.history or timedelta(days=14)) * (7 if self.seasonality in ("day_of_week", "hour_of_week") else 1)

    @property
    def scanned_history(self) -> timedelta:
        """Return how far back a full scan goes."""
        buckets = timedelta(seconds=_MIN_BUCKETS * min(self.bucket.seconds, Bucket("month").seconds))
        return max(_MIN_HISTORY, buckets, self.training_span, self.window)

    @property
    def memory(self) -> timedelta:
        """Return how much of the stored history the detector sees."""
        remembered = timedelta(seconds=_MAX_REMEMBERED_BUCKETS * self.bucket.seconds)
        return max(self.scanned_history, min(_MAX_MEMORY, remembered))
