"""Lay series side by side, so that one step through time serves them all. Arrays are by point, then by series."""

from collections.abc import Sequence

import numpy as np

from riverhead.detect import calendars, seasons
from riverhead.detect.detections import MIN_POINTS
from riverhead.detect.history import Flags, Floats, Integers
from riverhead.detect.scales import GAP_UNIT, Scaled
from riverhead.domain.metrics import DAY_SECONDS, Mark, Shape


class Batch:
    """A batch holds series of one grain. A short one is padded at its end, which affects none of its own points."""

    def __init__(self, series: Sequence[Scaled]) -> None:
        self.grain = series[0].grain
        self.length, self.width = size = max(MIN_POINTS, *(len(one.values) for one in series)), len(series)
        self.values: Floats = np.zeros(size)
        self.seconds: Integers = np.zeros(size, dtype=np.int64)
        self.rows: Floats = np.full(size, np.inf)
        self.stretch: Floats = np.zeros(size)
        self.by_chance: Floats = np.full(size, -np.inf)  # values up to this one are chance
        self.stalled: Flags = np.zeros(size, dtype=bool)  # nothing arrived in the bucket
        self.waiting: Flags = np.zeros(size, dtype=bool)  # a record gap goes on, and must not teach its own length
        self.named_holiday: Flags = np.zeros(size, dtype=bool)
        self.false_alarm: Flags = np.zeros(size, dtype=bool)
        self.new_level: Flags = np.zeros(size, dtype=bool)
        for column, one in enumerate(series):
            self._fill(column, one)

        tunings = [one.history.tuning for one in series]
        self.is_count: Flags = np.array([one.is_count for one in series])
        self.by_run: Flags = np.array([one.history.step is None for one in series])
        self.is_share: Flags = np.array([one.is_share for one in series])
        self.sensitivity: Floats = np.array([tuning.sensitivity / 3 for tuning in tunings])
        self.breadth: Floats = np.log([max(1, tuning.watched) for tuning in tunings])
        self.is_size: Flags = np.array([one.history.shape is Shape.SIZE for one in series])
        self.sign: Floats = np.array([one.sign for one in series])
        noise_profiles = np.array([one.noise for one in series]).T.copy()
        self.deviations, self.least_change, self.more_change, self.widening, self.few_rows, self.gross = noise_profiles
        self.empty: Flags = self.is_count & (self.values == 0)
        self.stalled |= self.empty

        # The first weekend of an hourly series, or its first two workdays if it began on a weekend.
        is_weekend = seasons.weekday(self.seconds) > 4
        differs = is_weekend != is_weekend[0]
        turned_at = self.seconds[differs.argmax(axis=0), np.arange(self.width)]
        is_early = self.seconds - turned_at < 2 * DAY_SECONDS
        self.new_kind_of_day: Flags = differs & is_early & (self.grain is seasons.Grain.HOURS)

        steps = np.array([one.history.step or DAY_SECONDS for one in series])
        self.elapsed: Floats = np.diff(self.seconds, axis=0, prepend=self.seconds[:1]) / steps
        waits = np.median(np.diff(self.seconds[:MIN_POINTS], axis=0), axis=0)
        self.hourly: Floats = 3_600 / np.maximum(waits, 3_600)  # points in an hour, up to one
        self.holiday: Flags = self.named_holiday
        if self.grain is not seasons.Grain.OTHER:
            unnamed = np.array([tuning.holidays is None for tuning in tunings])
            self.holiday = self.named_holiday | calendars.on_common_holiday(self.seconds, unnamed)

    def _fill(self, column: int, one: Scaled) -> None:
        history, cells = one.history, (slice(len(one.values)), column)
        seconds = history.seconds[one.indexes]
        self.values[cells], self.seconds[cells] = one.values, seconds
        self.values[len(seconds) :, column], self.seconds[len(seconds) :, column] = one.values[-1], seconds[-1]
        if one.rows is not None:
            self.rows[cells] = one.rows
        if one.stretch is not None:
            self.stretch[cells] = one.stretch
        if history.shape is Shape.GAP and history.step:
            self.stalled[cells] = history.values[one.indexes] >= history.step
            if one.by_chance is not None and history.rows is not None:
                goes_on = history.rows[one.indexes] == 0
                record = np.maximum.accumulate(one.values * ~goes_on)
                may_be_empty = one.by_chance > np.log1p(history.step / GAP_UNIT)
                self.by_chance[cells], self.waiting[cells] = (
                    one.by_chance,
                    goes_on & (one.values > record) & may_be_empty,
                )
        if history.tuning.holidays and self.grain is not seasons.Grain.OTHER:
            self.named_holiday[cells] = calendars.on_holiday(history.tuning.holidays, seconds)
        for index, mark in history.marks.items():
            self.false_alarm[cells] |= (one.indexes == index) & (mark is Mark.FALSE_ALARM)
            self.new_level[cells] |= (one.indexes == index) & (mark is Mark.NEW_LEVEL)
