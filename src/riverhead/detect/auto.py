"""Apply the default method: judge each point against those before it, and learn only from normal points."""

from collections.abc import Iterator, Sequence

import numpy as np

from riverhead.detect.batches import Batch
from riverhead.detect.detections import MIN_POINTS, POINTS_TO_SHIFT, Detection, Label
from riverhead.detect.forecast import Forecaster
from riverhead.detect.history import Flags, Floats
from riverhead.detect.ranges import SIDES, Ranges
from riverhead.detect.scales import Scaled
from riverhead.detect.seasons import Grain
from riverhead.detect.shifts import Outages, Repeats, Shifts
from riverhead.detect.sizes import Sizes

_HOLIDAY_WIDENING = 1.5  # downwards
_ANOMALY_DECAY = 0.97
_NOISY_ANOMALIES = 0.65  # what one anomaly still counts for after 14 points
_MIN_CYCLES = 3


def detect_batch(series: Sequence[Scaled]) -> Iterator[list[Detection]]:
    """Yield the detections for the requested points of each series. All series must have the same grain."""
    table = BatchDetector(Batch(series)).run()
    for column, one in enumerate(series):
        fields = table[one.first : len(one.values), :, column].T
        (labels, trained_on), details = fields[[0, 2]].astype(np.int64).tolist(), fields[1].tolist()
        yield list(map(Detection, labels, details, trained_on, *one.restore(fields[3:6]).tolist(), fields[6].tolist()))


class BatchDetector:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._forecaster = Forecaster(batch)
        self._ranges = Ranges(batch, self._forecaster)
        self._outages = Outages(batch, self._forecaster)
        self._shifts = Shifts(batch, self._forecaster)
        self._repeats = Repeats(batch, self._forecaster)
        self._sizes = Sizes(batch) if batch.is_size.any() else None
        self._trained_on = np.full(batch.width, MIN_POINTS)
        self._recent_anomalies: Floats = np.zeros(batch.width)  # how many anomalies began lately

    def run(self) -> Floats:
        """Return the fields of `Detection` by point, field and series. The range is still on the series' scale."""
        table = np.zeros((self._batch.length, len(Detection._fields), self._batch.width))
        for point in range(MIN_POINTS):
            table[point, :3] = np.array([[Label.FEW_POINTS], [MIN_POINTS - point], [point]])
        for point in range(MIN_POINTS, self._batch.length):
            self._step(point, table[point])
        return table

    def _step(self, point: int, detection: Floats) -> None:
        batch, shifts, outages = self._batch, self._shifts, self._outages
        value, holiday = batch.values[point], batch.holiday[point]
        forecast, disagreement = self._forecaster.predict(point)
        plain = self._ranges.margin(point, forecast, disagreement)
        if sizes := self._sizes:
            forecast, plain[0] = sizes.hold(point, forecast, plain[0])
        forecast = shifts.revert(point, forecast, plain)
        error = value - forecast
        rises = error > 0
        size, workday_margin = np.abs(error), _side(plain, rises)

        in_a_row = shifts.in_a_row(error)
        margin, allowed = self._widened(point, forecast, plain)
        marked = batch.false_alarm[point] | batch.new_level[point]
        new_kind = batch.new_kind_of_day[point] & ~batch.stalled[point]
        is_new_hour = (self._forecaster.is_new_hour & ~batch.stalled[point]) | (new_kind & batch.by_run)
        outside = (size > _side(margin, rises)) & ~marked & ~is_new_hour
        bad = outside.copy()
        # A table that is held to its size needs no more evidence of a loss.
        if len(at := np.flatnonzero(outside & (rises | ~sizes.held) if sizes else outside)):
            needed = self._ranges.needed(at, np.sign(error[at]), in_a_row[at])
            bad[at] = size[at] > needed + _side(allowed, rises)[at]
        lasting = outages.follow(point, forecast, bad, marked)
        bad |= lasting
        shifted = shifts.alarming & ~outside & ~marked

        # A shift is shown against the level that it left.
        shown = forecast - shifted * shifts.offset
        detection[2:6] = self._trained_on, shown, shown - margin[0], shown + margin[1]
        detection[6] = (value - shown) / _side(margin, value > shown)
        label, detail = detection[:2]
        self._label_learning(label, detail)
        label[holiday & (size > workday_margin)] = Label.HOLIDAY
        label[is_new_hour], detail[is_new_hour] = Label.FEW_DAYS, 1
        label[outside] = Label.SLIGHT
        label[shifted | (outside & shifts.alarming)] = Label.SHIFTED
        label[bad] = Label.BAD
        label[lasting] = Label.STALLED
        label[lasting & outages.idle] = Label.IDLE
        np.copyto(detail, batch.seconds[point] - shifts.since, where=label == Label.SHIFTED)
        np.copyto(detail, batch.seconds[point] - outages.last_alive, where=lasting)
        if sizes:
            np.copyto(detail, np.expm1(sizes.before).round(), where=batch.is_size & (label == Label.BAD))
            sizes.follow(point, bad & (in_a_row < POINTS_TO_SHIFT - 1))

        outliers = ((size > workday_margin) & ~is_new_hour) | outside | bad
        # A first empty night or weekend cannot be told from an outage. It is reported, but learned too.
        maybe_closed = self._forecaster.untried & batch.stalled[point]
        outages.mark_idle(point, maybe_closed & batch.empty[point] & ~holiday)
        usual = ((~outliers & ~outages.withheld) | maybe_closed) & ~holiday
        # Anomalies that keep coming are the series' own noise.
        began = bad & (in_a_row == 0) & ~batch.stalled[point]
        is_noisy = began & (self._recent_anomalies > _NOISY_ANOMALIES)
        noise = ~holiday & ~outages.idle & ~maybe_closed & (~bad | is_noisy) & ~marked
        self._recent_anomalies = self._recent_anomalies * _ANOMALY_DECAY + began
        # A first weekend that differs is a season far more often than it is a new level.
        season = new_kind & (size > workday_margin) & ~holiday
        waiting = batch.waiting[point]
        usual, noise = usual & ~season & ~waiting, noise & ~season & ~waiting
        self._ranges.learn(error, noise)
        moved = self._forecaster.learn(usual, ~holiday & ~lasting & ~outages.withheld & ~waiting, plain[1])
        self._trained_on += usual
        self._repeats.follow(point, error, (size > workday_margin) | lasting, outages)
        if season.any():
            self._forecaster.adopt_kind_of_day(season)
        shifts.follow(point, error, moved, outside & ~season, bad, holiday & ~outside)
        if marked.any():
            self._ranges.tolerate(error * batch.false_alarm[point])
            shifts.accept(point, error)

    def _widened(self, point: int, forecast: Floats, plain: Floats) -> tuple[Floats, Floats]:
        """Return the margins of the expected range, and the part of them that the calendar accounts for."""
        batch, holiday = self._batch, self._batch.holiday[point]
        # Some tables get the same rows however long the bucket is.
        allowed = np.maximum(SIDES * -batch.stretch[point], 0)
        margin = plain
        if holiday.any():
            allowed += holiday * np.maximum(SIDES * self._forecaster.to_sunday(), 0)
            margin = np.where(holiday & (SIDES < 0), plain * _HOLIDAY_WIDENING, plain)
            # On a day that the user has named, any rows at all will do.
            any_rows = forecast - allowed[0] - np.log(1.5)
            margin[0] = np.maximum(margin[0], (batch.named_holiday[point] & batch.is_count) * any_rows)
        margin = margin + allowed
        if self._sizes:
            margin[0] = np.where(self._sizes.held, plain[0], margin[0])
        margin[0] = self._outages.margin_down(point, forecast, margin[0])
        return margin, allowed

    def _label_learning(self, label: Floats, detail: Floats) -> None:
        """Label points as still learning until their season has been seen often enough. They can still fail."""
        grain = self._batch.grain
        if grain is not Grain.OTHER:
            missing = _MIN_CYCLES - self._forecaster.seen[1 if grain is Grain.HOURS else -1]
            young = (missing > 0) & self._forecaster.seasonal()
            label[young] = Label.FEW_DAYS if grain is Grain.HOURS else Label.FEW_WEEKS
            detail[:] = missing


def _side(pair: Floats, rises: Flags) -> Floats:
    side: Floats = np.where(rises, pair[1], pair[0])
    return side
