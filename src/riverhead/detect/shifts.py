"""Track deviations that last or recur: outages, new levels and new seasons."""

import numpy as np

from riverhead.detect.batches import Batch
from riverhead.detect.detections import MIN_POINTS, POINTS_TO_SHIFT, SETTLING_SECONDS, SURPRISE
from riverhead.detect.forecast import Forecaster
from riverhead.detect.history import Flags, Floats, Integers
from riverhead.detect.ranges import SIDES
from riverhead.detect.seasons import DAYS_OF_MONTH, HOUR_OF_LIKE_DAYS, WEEK_SECONDS, Grain
from riverhead.domain.metrics import DAY_SECONDS

_EMPTY_GAIN = 0.02
_EMPTIED = -1e6  # a departure unlike any that has rows
_NOTHING = 0.1  # rows


class Outages:
    """This tracks empty buckets. Their evidence adds up, and an outage ends only when rows arrive."""

    def __init__(self, batch: Batch, forecaster: Forecaster) -> None:
        self._batch, self._slots = batch, forecaster.slots[:, -1]
        self._surprise: Floats = np.zeros(batch.width)
        self._seasons = forecaster.slots[:, forecaster.season]
        self._often_empty: Floats = np.tile(batch.empty[:MIN_POINTS].mean(axis=0), forecaster.size)
        if batch.grain is Grain.HOURS:  # an empty night says nothing of the day
            self._often_empty *= np.isin(np.arange(len(self._often_empty)), self._seasons[:MIN_POINTS])
        self._idle_slots: Flags = np.zeros(forecaster.size * batch.width, dtype=bool)
        self._has_seasons = batch.grain is not Grain.OTHER
        for point in range(MIN_POINTS):
            self.mark_idle(point, batch.empty[point])
        self.last_alive: Integers = batch.seconds[MIN_POINTS - 1].copy()

    def margin_down(self, point: int, forecast: Floats, margin: Floats) -> Floats:
        """Return the downward margin. A count's range includes zero only if it is small or has been empty before."""
        batch = self._batch
        self._may_idle = self._idle_slots[self._slots[point]]
        expected = np.expm1(forecast.clip(0, 50))
        rarity = -np.log(self._often_empty[self._seasons[point]] + 1e-300)
        self._evidence = ~self._may_idle * np.minimum(expected, rarity)
        if batch.grain is Grain.HOURS:
            # Beside an hour that is usually empty, the night may just have come early or stayed late.
            beside = self._idle_slots.take(self._slots[point] + SIDES.astype(int) * batch.width, mode="wrap")
            self._evidence = np.where(beside.any(axis=0), np.minimum(self._evidence, 1), self._evidence)
        self._limit = (SURPRISE + batch.breadth / 4) * batch.sensitivity
        needs_rows = batch.is_count & (self._evidence > self._limit)
        margin = np.where(needs_rows, np.minimum(margin, forecast - np.log(1.5)), margin)
        return np.where(self._may_idle, np.maximum(margin, forecast + 1e-9), margin)

    def follow(self, point: int, forecast: Floats, bad: Flags, marked: Flags) -> Flags:
        """Take in a point, and flag the series that are in an outage."""
        batch = self._batch
        empty = batch.empty[point]
        self.idle: Flags = empty & (self._may_idle | (forecast < _NOTHING))
        self.withheld: Flags = empty & (self._surprise > 1)
        news = np.where(bad, np.inf, self._evidence * ~batch.holiday[point])
        self._surprise = np.where(empty & ~marked, self._surprise + news, 0)
        outage: Flags = self._surprise > self._limit
        counted = ~outage & ~self.withheld & ~batch.holiday[point]
        at = self._seasons[point]
        self._often_empty[at] += _EMPTY_GAIN * (counted & ~self._may_idle) * (empty - self._often_empty[at])
        self._idle_slots[self._slots[point]] &= empty
        self.mark_idle(point, empty & counted & ~marked)
        self.last_alive = np.where(batch.stalled[point], self.last_alive, batch.seconds[point])
        return outage

    def mark_idle(self, point: int, which: Flags) -> None:
        """Record that an empty bucket is normal at this time of the week."""
        self._idle_slots[self._slots[point]] |= which & self._has_seasons


class Shifts:
    """Several points in a row on one side of the range move the forecast. The old level is remembered."""

    def __init__(self, batch: Batch, forecaster: Forecaster) -> None:
        self._batch, self._forecaster = batch, forecaster
        self._run: Floats = np.zeros(batch.width)  # signed
        self._run_is_bad: Flags = np.zeros(batch.width, dtype=bool)
        self._run_began: Integers = np.zeros(batch.width, dtype=np.int64)
        self._errors: Floats = np.zeros((POINTS_TO_SHIFT, batch.width))  # of the run
        self.offset: Floats = np.zeros(batch.width)
        self.alarming: Flags = np.zeros(batch.width, dtype=bool)
        self.since: Integers = np.zeros(batch.width, dtype=np.int64)

    def in_a_row(self, errors: Floats) -> Floats:
        """Count the points just before this one that were outside the range on the same side."""
        return np.maximum(self._run * np.sign(errors), 0)

    def revert(self, point: int, forecast: Floats, margin: Floats) -> Floats:
        """Return the forecast, moved back to the old level if the point has returned to it."""
        if not self.offset.any():
            return forecast
        settled = self._batch.seconds[point] - self.since >= SETTLING_SECONDS
        error = self._batch.values[point] - forecast
        from_home = np.abs(error + self.offset)
        back = self.offset * (~settled & (from_home < np.abs(error)) & (from_home < margin.max(axis=0)))
        self._forecaster.move_level(-back)
        self.offset = (self.offset - back) * (~settled & (np.abs(self.offset) > margin.min(axis=0) / 2))
        self.alarming &= self.offset != 0
        home: Floats = forecast - back
        return home

    def follow(self, point: int, errors: Floats, moved: Floats, outside: Flags, bad: Flags, skipped: Flags) -> None:
        self.offset += moved * (self.offset != 0)
        skipped = skipped | (self._batch.empty[point] & ~outside)
        counts = outside & ~self._batch.stalled[point]
        if not counts.any():
            self._run *= skipped
            return
        before = self.in_a_row(errors)
        self._run = np.where(skipped, self._run, counts * np.sign(errors) * (before + 1))
        self._run_is_bad = np.where(counts, bad | (self._run_is_bad & (before > 0)), self._run_is_bad)
        self._run_began = np.where(counts & (before == 0), self._batch.seconds[point], self._run_began)
        self._errors[before[counts].astype(np.int64), counts] = errors[counts]
        shifts = np.abs(self._run) == POINTS_TO_SHIFT
        if shifts.any():
            by = shifts * np.median(self._errors, axis=0)
            self._forecaster.move_level(by)
            self.since = np.where(shifts & (self._run_is_bad | ~self.alarming), self._run_began, self.since)
            self.offset += by
            self.alarming |= shifts & self._run_is_bad
            self._run[shifts] = 0

    def accept(self, point: int, errors: Floats) -> None:
        """Apply a user's marks. A false alarm during a shift accepts the shift."""
        new_level = self._batch.new_level[point]
        self._forecaster.move_level(errors * new_level * (self.offset == 0))
        self._forecaster.restart(new_level & self._batch.empty[point])
        marked = new_level | self._batch.false_alarm[point]
        self.offset[marked] = self._run[marked] = 0
        self.alarming &= ~marked


class Repeats:
    """The same deviation three times in a row, at one time of the day, the week or the month, is a season.

    Two faults may fall a week or a month apart by chance. Twice is enough only where a season is likely: at a time of
    the week that is still new, and at the turn of the month.
    """

    def __init__(self, batch: Batch, forecaster: Forecaster) -> None:
        self._batch, self._forecaster = batch, forecaster
        self._weekly = _Streaks(forecaster.size * batch.width)
        self._daily = _Streaks(forecaster.size * batch.width)
        self._monthly = _Streaks(DAYS_OF_MONTH * batch.width)
        days = forecaster.month_slots // batch.width
        self._turn_of_month: Flags = (days == 0) | (days == DAYS_OF_MONTH - 1)
        start = batch.values[:MIN_POINTS]
        for point, errors in enumerate(start - np.median(start, axis=0)):
            self._monthly.add(forecaster.month_slots[point], errors * self._turn_of_month[point], batch.seconds[point])

    def follow(self, point: int, errors: Floats, outliers: Flags, outages: Outages) -> None:
        batch, forecaster = self._batch, self._forecaster
        if batch.grain is Grain.OTHER:
            return
        now = batch.seconds[point]
        # Without rows in between, it is one long outage.
        outliers = outliers & (now - outages.last_alive < WEEK_SECONDS - DAY_SECONDS)
        # Empty buckets are alike, whatever was expected of each.
        departures = np.where(batch.empty[point], _EMPTIED, errors) * (outliers & ~batch.holiday[point])
        times = self._weekly.add(forecaster.slots[point, -1], departures, now)
        weekly = times >= 3 - (forecaster.seen[-1] < 2)
        if weekly.any():
            forecaster.adopt_weekly(weekly)
            outages.mark_idle(point, weekly & batch.empty[point])
        if batch.grain is Grain.HOURS:
            departures = errors * (outliers & ~batch.holiday[point] & ~batch.stalled[point])
            daily = self._daily.add(forecaster.slots[point, HOUR_OF_LIKE_DAYS], departures, now) >= 3
            if daily.any():
                forecaster.adopt_daily(daily)
        else:
            turn, errors = self._turn_of_month[point], errors * (~weekly & ~batch.stalled[point])
            # A young range may be wide enough to hide a first peak.
            times = self._monthly.add(forecaster.month_slots[point], errors * (outliers | turn), now)
            forecaster.adopt_monthly(errors * (outliers & (times >= 3 - turn)))


class _Streaks:
    def __init__(self, slots: int) -> None:
        self._departures: Floats = np.zeros(slots)
        self._lengths: Integers = np.zeros(slots, dtype=np.int64)
        self._times: Integers = np.zeros(slots, dtype=np.int64)

    def add(self, at: Integers, departures: Floats, now: Integers) -> Integers:
        """Return how many similar deviations each slot has now had in a row. Those of one day count once."""
        before = self._departures[at]
        alike = np.abs(departures - before) < np.abs(departures + before) / 3
        lengths: Integers = np.where(alike, self._lengths[at] + (now - self._times[at] > DAY_SECONDS / 2), 1)
        self._departures[at], self._lengths[at], self._times[at] = departures, lengths, now
        return lengths
