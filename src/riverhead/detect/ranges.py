"""Estimate how far from its forecast a point may fall, and how much further it must be for a finding.

Noise has two parts. Chance, in how many rows there are or have a property, has a known size and thin tails. The rest is
the series' own, and its size, skew and tails are all learned from the series' errors.
"""

import numpy as np

from riverhead.detect.batches import Batch
from riverhead.detect.detections import MIN_POINTS, SURPRISE, TOLERANCE
from riverhead.detect.forecast import Forecaster
from riverhead.detect.history import Flags, Floats, Integers

SIDES = np.array([-1.0, 1.0])[:, None]

_BEYOND_CHANCE = 0.4  # more deviations for a count's own noise than for chance, whose size is known
_HOURLY = 0.09  # more deviations at a point an hour, since there are more points to be wrong about
_GAIN = 0.02
_CLIP = 3.2  # deviations, beyond which an error teaches no more
_FIRST_DEVIATION = 1.5  # times a typical error among the first points
_FIRST_WEIGHT = 3.0  # of that guess, in points
_FEW_POINTS_PENALTY = 1.5
_NEW_SLOT = 0.7
_DISAGREEMENT_WEIGHT = 1.5  # the weight of the forecasts' disagreement
_NORMAL_KURTOSIS = 3.0
_NORMAL_PRIOR_POINTS = 100  # the weight of the first guess that tails are thin
_POISSON_POWER = 2 / 3  # of a count, in which chance is most nearly normal
_MIN_SHARE = 0.0075  # of the rows, by which a share must move
_MIN_VARIANCE = 1e-3**2
_ROUNDING = 1e-9
_RECORD_FADE = 0.99
_NEARLY_ALL = 0.95  # of a value, which is the most that noise can take away


class Ranges:
    """A margin is a distance from the forecast. In a pair, the downward margin comes first."""

    def __init__(self, batch: Batch, forecaster: Forecaster) -> None:
        self._batch, self._forecaster = batch, forecaster
        start = batch.values[:MIN_POINTS]
        # The third largest, so that neither a weekend nor two faults count as noise.
        typical = np.sort(np.abs(start - np.median(start, axis=0)), axis=0)[-3]
        self._variance: Floats = np.maximum((_FIRST_DEVIATION * typical) ** 2, _MIN_VARIANCE)
        self._points: Floats = np.full(batch.width, _FIRST_WEIGHT)  # how many points the variance is based on
        self._by_slot: Floats = np.ones(forecaster.size * batch.width)
        self._by_side: Floats = np.ones((2, batch.width))
        self._second: Floats = np.ones(batch.width)  # moments of the errors, in deviations
        self._fourth: Floats = np.full(batch.width, _NORMAL_KURTOSIS)
        # This is under 1 where a series is steadier than chance. A whole table has much the same rows at each run.
        self._dispersion: Floats = np.where(batch.is_size | (batch.is_share & batch.by_run), 0.0, 1.0)
        self._per_row: Floats = np.median(1 / batch.rows[:MIN_POINTS], axis=0)
        self._tolerated: Floats = np.zeros((2, batch.width))
        self._records: Floats = np.zeros((2, batch.width))  # the widest moves that were learned from

    def margin(self, point: int, forecast: Floats, disagreement: Floats) -> Floats:
        batch, forecaster = self._batch, self._forecaster
        self._point, self._at, self._forecast = point, forecaster.slots[point, forecaster.season], forecast
        per_row = 1 / batch.rows[point]
        thin = np.where(batch.is_share, 1, np.maximum(per_row / (self._per_row + 1e-300), 1))
        own = self._variance * self._by_slot[self._at] * thin + _DISAGREEMENT_WEIGHT * disagreement
        self._root = np.exp(forecast.clip(0, 600) / 2)
        self._sampling = np.where(batch.is_count, 1 / self._root**2, batch.is_share * per_row / 4)
        chance = np.where(batch.is_count | batch.by_run, np.minimum(self._dispersion, 1), 1) * self._sampling
        self._total = own + chance
        beyond_chance = np.maximum(1 - self._sampling / self._total, 0)
        self._power = np.maximum(batch.is_count * _POISSON_POWER * (1 - beyond_chance), 1e-6)

        caution = (1 + _FEW_POINTS_PENALTY / self._points) * (1 + forecaster.unseen())
        own *= (caution * (1 + _NEW_SLOT / (1 + forecaster.seen[-1]) ** 2)) ** 2
        deviations = batch.deviations * (1 + _HOURLY * batch.hourly)
        # Among so many points as hours give, chance too needs the wider range.
        deviations *= 1 + _BEYOND_CHANCE * batch.is_count * np.maximum(beyond_chance**2, batch.hourly)
        tails = np.maximum(self._fourth / (_NORMAL_KURTOSIS * self._second**2), 1) ** beyond_chance**2
        thin_tailed = deviations * np.sqrt(chance + own)
        learned = deviations * np.sqrt(chance + own * self._by_side) * tails
        self._even = np.minimum(learned, np.maximum(thin_tailed, batch.gross)) * batch.sensitivity
        self._least = batch.least_change + batch.breadth * (batch.more_change + batch.few_rows * np.sqrt(per_row))
        margin = np.maximum(_on_scale(self._even, SIDES, self._power, batch.sign), self._tolerated)
        margin[1] = np.maximum(margin[1], batch.by_chance[point] - forecast)
        return margin

    def needed(self, at: Integers, sides: Floats, in_a_row: Floats) -> Floats:
        """Return how far out on its side the point of each of these series must be for a finding.

        Each point before it on the same side counts as evidence, and so does having no rows at all.
        """
        batch, sensitivity = self._batch, self._batch.sensitivity[at]
        breadth = batch.breadth[at] / (1 + in_a_row + 2 * batch.empty[self._point, at])
        side = (sides > 0).astype(np.int64)
        even = self._even[side, at] * (1 + breadth * batch.widening[at])
        # The change that matters counts like noise, so it adds little to a range that is already wide.
        evidence = np.hypot(_on_scale(even, sides, self._power[at], batch.sign[at]), self._least[at] * sensitivity)
        # A duration's range does not widen with breadth, or one slow night of a warehouse would hide every slow model.
        records = TOLERANCE * self._records[side, at] * np.minimum(breadth / 2, batch.widening[at] > 0)
        needed: Floats = np.maximum(evidence, np.maximum(self._a_few_rows(at, sides), records) * sensitivity)
        return needed

    def learn(self, errors: Floats, which: Flags) -> None:
        squares = (np.expm1((self._power * errors).clip(-50, 50)) / self._power) ** 2
        scores = np.minimum(squares / self._total, _CLIP**2)
        surplus = which * (scores - 1)
        self._points += which
        gain = np.maximum(1 / self._points, _GAIN)
        # A series that began flat would take months to learn its noise from clipped errors alone.
        slight = gain * which * np.minimum(squares, (self._least / _CLIP) ** 2)
        self._variance = np.maximum(self._variance * (1 + gain * surplus), np.maximum(slight, _MIN_VARIANCE))
        if self._forecaster.season:
            by_slot = self._by_slot[self._at]
            self._by_slot[self._at] = by_slot ** (1 - which * _GAIN / 2) * (1 + 2 * _GAIN * surplus)
        self._by_side += _GAIN * (which & (SIDES * errors > _ROUNDING)) * (scores - self._by_side)
        slow_gain = which / (self._points + _NORMAL_PRIOR_POINTS)
        self._second += slow_gain * (scores - self._second)
        self._fourth += slow_gain * (scores**2 - self._fourth)
        dispersion = np.minimum(2 * squares / (self._sampling + 1e-300), _CLIP**2)
        self._dispersion += gain * which * (dispersion - self._dispersion)
        self._per_row += gain * which * (1 / self._batch.rows[self._point] - self._per_row)
        # The errors of the first two weeks are mostly those of a season that is not known yet.
        is_known = self._forecaster.seen[-1] > 1
        self._records = np.maximum(self._records * _RECORD_FADE, (which & is_known) * SIDES * errors)

    def tolerate(self, errors: Floats) -> None:
        """Widen the range so that a move of this size is normal from now on."""
        self._tolerated = np.maximum(self._tolerated, TOLERANCE * SIDES * errors)

    def _a_few_rows(self, at: Integers, sides: Floats) -> Floats:
        """Return the margins of a row or two more or less, which are no finding however steady a series has been."""
        batch = self._batch
        of_count = 2 * np.abs(np.log(np.maximum(1 + sides / self._root[at], 0.45))) * batch.is_count[at]
        # In a bucket, none or all of the rows is chance unless more were due than chance can withhold.
        none_or_all = np.abs(np.sin(2 * batch.values[self._point, at])) < _ROUNDING
        rows = np.where(none_or_all & ~batch.by_run[at], SURPRISE, 2)
        angle = self._forecast[at].clip(0, np.pi / 2)
        shares = np.sin(angle) ** 2 + sides * (_MIN_SHARE + rows / batch.rows[self._point, at])
        reachable = shares.clip(0, 1)
        of_share = np.where(shares == reachable, np.abs(np.arcsin(np.sqrt(reachable)) - angle), np.inf)
        return np.where(batch.is_share[at], of_share, of_count)


def _on_scale(even: Floats, sides: Floats, power: Floats, sign: Floats) -> Floats:
    """Convert a margin from the power of the series in which noise is even to the series' own scale."""
    margin = np.abs(np.log1p(np.maximum(sides * power * even, -_NEARLY_ALL))) / power
    # A mean's noise does not shrink as it nears zero, though its logarithm falls without end.
    to_zero = np.maximum(-np.log1p(-np.minimum(even, _NEARLY_ALL)), even)
    return np.where(sides * sign < 0, to_zero, margin)
