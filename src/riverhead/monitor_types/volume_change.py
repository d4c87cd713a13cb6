"""Monitor a bucket's row count against that of the previous bucket."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Annotated, ClassVar

from msgspec import Meta

from riverhead.detect import sentences
from riverhead.domain.metrics import MetricContext, Shape, State, StoredPoint, Verdict
from riverhead.domain.monitors import ResolvedMonitor
from riverhead.domain.option_types import Percent
from riverhead.domain.runs import Outcome
from riverhead.monitor_types.base import ActiveMonitor, JudgedPoint, Traits
from riverhead.monitor_types.buckets import floor
from riverhead.monitor_types.volume import Volume


class VolumeChange(Volume, frozen=True, kw_only=True):
    judges_last_bucket_only: ClassVar = True
    checks_total: ClassVar = False

    time_column: str
    warn_percent: Percent = 5
    error_percent: Percent = 10
    min_rows: Annotated[int, Meta(ge=0)] = 100

    @staticmethod
    def traits() -> Traits:
        return Traits("completeness", MetricContext.OPERATIONAL, "dbt_test")

    @property
    def learns(self) -> bool:
        return False

    def scan_range(
        self, active: ActiveMonitor, resolved: ResolvedMonitor, usual: tuple[datetime, datetime], now: datetime
    ) -> tuple[datetime, datetime]:
        earliest = floor(resolved.end - self.scanned_history, resolved.scan_key)
        return max(earliest, floor(usual[0] - timedelta(seconds=1), resolved.scan_key)), usual[1]

    def custom_verdict(self, points: list[StoredPoint], index: int) -> Verdict:
        point = points[index]
        # During an outage, compare with the last bucket that had rows.
        before = next((each for each in reversed(points[:index]) if each.value or point.value), None)
        if before is None or before.value < max(1, self.min_rows):
            text = f"The previous bucket has too few rows for a comparison (min_rows is {self.min_rows})."
            return Verdict(State.LEARNING, text)
        percent, threshold = _change_percent(point.value, before.value), min(self.warn_percent, self.error_percent)
        is_monitored = self.direction in ("both", "spike" if percent > 0 else "drop")
        now, then = (sentences.amount(each.value, Shape.COUNT) for each in (point, before))
        return Verdict(
            State.ANOMALOUS if is_monitored and percent and abs(percent) >= threshold else State.NORMAL,
            f"{now} is {abs(percent):.1f}% {'above' if percent > 0 else 'below'} the previous bucket's {then}.",
            expected=before.value,
            low=max(0.0, before.value * (1 - threshold / 100)),
            high=before.value * (1 + threshold / 100),
            trained_on=1,
        )

    def outcome(self, bad: Sequence[JudgedPoint]) -> Outcome:
        largest = max(abs(_change_percent(each.point.value, each.verdict.expected or 1)) for each in bad)
        return Outcome.FAIL if largest >= self.error_percent else Outcome.WARN


def _change_percent(value: float, before: float) -> float:
    return 100 * (value - before) / before
