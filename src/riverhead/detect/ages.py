"""Judge the time since a table last changed. It climbs and resets, so it is compared with completed waits."""

from bisect import insort
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from riverhead.detect.detections import MIN_POINTS, SETTLING_SECONDS, SURPRISE, Detection, Label
from riverhead.detect.history import History, Integers
from riverhead.detect.seasons import WEEK_SECONDS
from riverhead.domain.metrics import DAY_SECONDS

_MIN_WAITS = 3
_MARGIN = 0.5  # of the longest usual wait
_SPREADS = 14  # times the distance from the lower quartile to the median
_FEW_WAITS = 10
_ALIKE = 1.1  # the longest of some waits, over the shortest
_GRACE_SECONDS = 1_800
_CLOCK_SLACK = 2  # seconds by which two readings of one change may differ


@dataclass
class Waits:
    """This tracks the waits between a table's changes. One that was too long counts only once it has recurred."""

    count: int = 0
    _began: float = 0.0
    _lengths: list[float] = field(default_factory=list)  # sorted
    _by_weekday: dict[int, float] = field(default_factory=dict)  # on which the wait began
    _overlong: dict[int, tuple[float, float]] = field(default_factory=dict)  # the latest one's start and length
    _overlong_in_a_row: int = 0
    _scheduled: float | None = None

    def usual(self, began: float) -> float:
        """Return the longest normal wait that begins at this time."""
        if not self._lengths:
            return 0.0
        # Changes that come at random have short waits too, and now and then one that is longer than any yet.
        quartile, median = self._lengths[self.count // 4], self._lengths[self.count // 2]
        by_chance = median + _SPREADS * (1 + _FEW_WAITS / self.count) * (median - quartile)
        by_chance = min(by_chance, self._scheduled or by_chance)
        if began - self._began < SETTLING_SECONDS:
            return max(self.longest, by_chance)
        return max(self._by_weekday.get(_weekday(began), self.longest), by_chance)

    @property
    def longest(self) -> float:
        return self._lengths[-1] if self._lengths else 0.0

    def add(self, began: float, length: float, *, overlong: bool) -> None:
        day = _weekday(began)
        overlong &= began - self._began > WEEK_SECONDS  # a first night or weekend is reported, but learned too
        self._overlong_in_a_row = self._overlong_in_a_row + 1 if overlong else 0
        if overlong and self._overlong_in_a_row < _MIN_WAITS:
            earlier, earlier_length = self._overlong.get(day, (began, 0.0))
            self._overlong[day] = began, length
            if not DAY_SECONDS < began - earlier < WEEK_SECONDS + DAY_SECONDS:
                return
            length = min(length, earlier_length)
        elif overlong:  # a new schedule, whatever the day
            self._by_weekday.clear()
        self._began = self._began if self.count else began
        self.count += 1
        insort(self._lengths, length)
        self._by_weekday[day] = max(self._by_weekday.get(day, 0.0), length)
        self._scheduled = _scheduled_wait(self._lengths) if self.count <= 2 * _FEW_WAITS else None


def _scheduled_wait(lengths: list[float]) -> float | None:
    """Return the wait that accounts for most of the time, if there is one.

    Among few waits, a repair run would otherwise look like random arrivals.
    """
    for shortest in lengths:
        alike = [length for length in lengths if shortest <= length <= _ALIKE * shortest]
        if len(alike) >= _MIN_WAITS and 2 * sum(alike) > sum(lengths):
            return _ALIKE * shortest
    return None


def longest_allowed(usual: float, sensitivity: float) -> float:
    return usual + (usual * _MARGIN + _GRACE_SECONDS) * sensitivity / 3


def detect_ages(history: History, indexes: Integers) -> Iterator[Detection]:
    seen, spans = Waits(), Waits()  # the oldest that a run saw the table, and the whole time from change to change
    hours: Counter[int] = Counter()  # by hour of the day, how many completed waits a run observed at that hour
    open_hours: set[int] = set()
    changed, oldest, overlong, accepted = None, 0.0, False, 0.0
    seconds = history.seconds[indexes]
    # A point's rows are those that changed since the one before.
    written = np.full(len(indexes), np.inf) if history.rows is None else history.rows[indexes].cumsum()
    by_chance = 0.0
    points = zip(indexes.tolist(), seconds.tolist(), history.values[indexes].tolist(), strict=True)
    for count, (index, now, age) in enumerate(points):
        age = max(age, 0.0)
        if changed is None or now - age > changed + _CLOCK_SLACK:
            if changed is not None:
                seen.add(changed, oldest, overlong=overlong)
                spans.add(changed, now - age - changed, overlong=overlong)
                hours.update(open_hours)
                open_hours.clear()
                by_chance = SURPRISE * (now - int(seconds[0])) / max(float(written[count]), 1) / (1 + _MARGIN)
            changed, overlong = now - age, False
        oldest, hour = age, now // 3_600 % 24
        open_hours.add(hour)
        if index in history.marks:
            accepted, overlong = max(accepted, age), False
        watched = now - int(seconds[0])
        if watched < SETTLING_SECONDS and count < MIN_POINTS:
            yield Detection(Label.FEW_POINTS, MIN_POINTS - count, count)
        elif watched < SETTLING_SECONDS and seen.count < _MIN_WAITS:
            yield Detection(Label.FEW_CHANGES, _MIN_WAITS - seen.count, count)
        elif not seen.count:
            yield Detection(Label.STATIC, watched, count)
        else:
            if seen.count < _MIN_WAITS:  # so few waits say little about the next
                usual = max(2 * spans.longest, accepted)
            else:  # a run at an unusual time of day may find the table anywhere between two changes
                usual = max((seen if hours[hour] >= _MIN_WAITS else spans).usual(changed), accepted)
            usual = max(usual, by_chance)  # a table that changes by a few rows at a time has no schedule
            high = longest_allowed(usual, history.tuning.sensitivity)
            overlong = age > high
            distance = (age - usual) / (high - usual) if age > usual else (age - usual) / (usual or 1)
            yield Detection(Label.BAD if overlong else Label.USUAL, 0, seen.count, usual, 0.0, high, distance)


def _weekday(seconds: float) -> int:
    return int(seconds // DAY_SECONDS % 7)
