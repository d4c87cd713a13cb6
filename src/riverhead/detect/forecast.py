"""Forecast each series' next point by blending seasonal profiles and level trackers by their recent errors."""

import numpy as np

from riverhead.detect import seasons
from riverhead.detect.batches import Batch
from riverhead.detect.detections import MIN_POINTS
from riverhead.detect.history import Flags, Floats, Integers

# How much of an error each tracker takes into its level, and into its trend.
_LEVEL_GAINS = np.array([0.05, 0.25, 0.25, 0.8])[:, None]
_TREND_GAINS = np.array([0.0, 0.0, 0.02, 0.0])[:, None]
_STEADY = 2  # the tracker that the profiles are measured from
_PROFILE_GAIN = 0.08
_LOSS_GAIN = 0.02
_SHARPNESS = 7.0
_MONTH_GAIN = 0.3
_MONTH_DOUBT = 0.05  # of a monthly peak, which is known from few points


class Forecaster:
    """Call `predict` and `learn` in turn for each point. Arrays are by profile, then tracker, then series."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        slots, self.size = seasons.slots(batch.grain, batch.seconds)
        self._columns = np.arange(batch.width)
        self._hourly: Flags = ~batch.by_run & (batch.grain is seasons.Grain.HOURS)
        self.season = int(batch.grain is not seasons.Grain.OTHER)  # the coarsest profile that has one, if any does
        self.slots: Integers = slots * batch.width + self._columns  # places in the flat tables
        self._offsets: Floats = np.zeros(self.size * batch.width)
        self._seen: Floats = np.zeros(self.size * batch.width)
        self._monthly: Floats = np.zeros(seasons.DAYS_OF_MONTH * batch.width)
        self.month_slots: Integers = seasons.day_of_month(batch.seconds) * batch.width + self._columns

        start = batch.values[:MIN_POINTS]
        level = np.median(start, axis=0)
        shape = (slots.shape[1], len(_LEVEL_GAINS), batch.width)
        self._levels: Floats = np.broadcast_to(level, shape).copy()
        self._trends: Floats = np.zeros(shape)
        self._losses: Floats = np.broadcast_to(np.median(np.abs(start - level), axis=0), shape).copy()
        for point in range(MIN_POINTS):
            at = self.slots[point, 1:]
            self._seen[at] += 1
            self._offsets[at] += (start[point] - level - self._offsets[at]) / self._seen[at]
        self._seen[: batch.width] = MIN_POINTS

    def predict(self, point: int) -> tuple[Floats, Floats]:
        """Return the forecast, and the variance among the forecasts that it blends."""
        self._point, self._at = point, self.slots[point]
        self.seen = self._seen[self._at]
        # A bucket at a new hour of the day may differ from the last by any amount.
        self.is_new_hour: Flags = self._hourly & (self.seen[self.season] == 0)
        # The same goes for the first weekend, but there a fault is likely enough to be reported.
        self.untried: Flags = self._hourly & (self.seen[min(seasons.HOUR_OF_LIKE_DAYS, len(self.seen) - 1)] == 0)
        self._levels += self._trends * self._batch.elapsed[point]
        self._profile = self._profile_at(self._at)
        monthly = self._monthly[self.month_slots[point]]
        self._forecasts = self._levels + (self._profile + monthly)[:, None]
        losses = self._losses + 1e-9
        weights = (losses.min(axis=(0, 1)) / losses) ** _SHARPNESS
        self._weights = weights / weights.sum(axis=(0, 1))
        forecast = self._blend(self._forecasts)
        return forecast, self._blend((self._forecasts - forecast) ** 2) + (_MONTH_DOUBT * monthly) ** 2

    def seasonal(self) -> Flags:
        """Return for each series whether some seasonal profile forecasts far better than the flat one."""
        flat: Floats = self._weights[0].sum(axis=0)
        return flat < 0.05

    def unseen(self) -> Integers:
        """Count the coarser profiles that have never seen this time slot, which makes the forecast less certain."""
        # Runs may never cover all hours, so they are doubted only once they have shown a season.
        unseen: Integers = (self.seen[:-1] == 0).sum(axis=0) * (~self._batch.by_run | self.seasonal())
        return unseen

    def to_sunday(self) -> Floats:
        """Return how much the forecast would change if the day were a Sunday."""
        slots, _ = seasons.slots(self._batch.grain, seasons.sunday_after(self._batch.seconds[self._point]))
        return self._blend((self._profile_at(slots * self._batch.width + self._columns) - self._profile)[:, None])

    def learn(self, usual: Flags, profiled: Flags, margin: Floats) -> Floats:
        """Train everything on the normal points, and the profiles on some more. Return how far the level moved."""
        errors = self._batch.values[self._point] - self._forecasts
        sizes = np.abs(errors)
        gain = max(_LOSS_GAIN, 1 / (self._point - MIN_POINTS + 3))
        # Until a whole day has passed, the seasonal profiles cannot be compared.
        scored = (usual | profiled) & ~self.is_new_hour
        self._losses += gain * scored * (np.minimum(sizes, 2 * margin) - self._losses)

        # A slot's only point was itself faulty if the next one is far from it, and near a coarser profile.
        size = sizes[:, _STEADY]
        faulty = (self.seen == 1) & (size > 3 * size.min(axis=0)) & (size > margin / 2)
        seen = np.where(faulty, 0, self.seen)
        gains = np.maximum(1 / (seen + 1), _PROFILE_GAIN)
        gains[0] = 0
        trained = usual | (profiled & (seen == 0))
        # A slot's first point may be a fault, so a surge is believed only so far, and not at all by the finest profile.
        trained[-1] &= usual | faulty[-1]
        updates = np.where(usual | faulty, errors[:, _STEADY], np.minimum(errors[:, _STEADY], margin))
        self._offsets[self._at] = self._profile + trained * gains * updates
        self._seen[self._at] = np.where(trained, seen + 1, self.seen)

        left = errors.clip(-margin, margin) * (usual * (1 - gains))[:, None]
        # A young level is the mean of its points, so that the first few do not weigh on it for long.
        moves = np.maximum(_LEVEL_GAINS, 1 / self._point) * left
        self._levels += moves
        self._trends += _TREND_GAINS * left / np.maximum(self._batch.elapsed[self._point], 1)
        at = self.month_slots[self._point]
        self._monthly[at] += _MONTH_GAIN * (self._monthly[at] != 0) * left[-1, _STEADY]
        return self._blend(moves)

    def move_level(self, by: Floats) -> None:
        self._levels += by
        self._forecasts += by

    def restart(self, which: Flags) -> None:
        """Forget all seasons and trends, and go on from the present point."""
        self._levels[..., which] = self._forecasts[..., which] = self._batch.values[self._point, which]
        self._trends[..., which] = self._profile[:, which] = 0
        for table in (self._offsets, self._monthly):
            table.reshape(-1, self._batch.width)[:, which] = 0

    def adopt_weekly(self, which: Flags) -> None:
        """Take the present point as usual for its time of the week."""
        errors = self._batch.values[self._point] - self._forecasts[-1, _STEADY]
        self._offsets[self._at[-1, which]] = (self._profile[-1] + errors)[which]
        self._seen[self._at[-1, which]] = 2
        # Only the week's profile can foresee it, so the others must give way.
        self._losses[:-1] = np.where(which, np.maximum(self._losses[:-1], 3 * self._losses[-1]), self._losses[:-1])

    def adopt_daily(self, which: Flags) -> None:
        """Take the present point as usual for its hour, on all workdays or on both days of the weekend."""
        at = self._at[seasons.HOUR_OF_LIKE_DAYS, which]
        errors = self._batch.values[self._point] - self._forecasts[:, _STEADY]
        for profile in (self.season, seasons.HOUR_OF_LIKE_DAYS):
            self._offsets[self._at[profile, which]] = (self._profile + errors)[profile, which]
        for slot, column in zip(at, self._columns[which], strict=True):
            alike = self.slots[:, seasons.HOUR_OF_LIKE_DAYS, column] == slot
            self._seen[self.slots[alike, -1, column]] = 0
        self._losses[0] = np.where(which, np.maximum(self._losses[0], 3 * self._losses[-1]), self._losses[0])

    def adopt_kind_of_day(self, which: Flags) -> None:
        """Take the present point as usual for its hour on days like this one, which is the first of its kind."""
        like_days = seasons.HOUR_OF_LIKE_DAYS
        errors = self._batch.values[self._point] - self._forecasts[like_days, _STEADY]
        self._offsets[self._at[like_days, which]] = (self._profile[like_days] + errors)[which]
        coarser = self._losses[:like_days]
        coarser[:] = np.where(which, np.maximum(coarser, 1.5 * self._losses[like_days]), coarser)

    def adopt_monthly(self, by: Floats) -> None:
        self._monthly[self.month_slots[self._point]] += by

    def _profile_at(self, at: Integers) -> Floats:
        offsets, seen = self._offsets[at], self._seen[at]
        for finer in range(1, len(at)):
            np.copyto(offsets[finer], offsets[finer - 1], where=seen[finer] == 0)
        return offsets

    def _blend(self, values: Floats) -> Floats:
        blended: Floats = (self._weights * values).sum(axis=(0, 1))
        return blended
