"""Transform each shape of series to a scale on which its noise is even and its seasons are additive."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from riverhead.detect.detections import MIN_POINTS, SURPRISE
from riverhead.detect.history import LARGEST, Floats, History, Integers
from riverhead.detect.seasons import Grain, grain_of
from riverhead.domain.metrics import Shape

GAP_UNIT = 60.0  # seconds
_TINY = 1e-300
_Undo = Callable[[Floats], Floats]


class NoiseProfile(NamedTuple):
    """A noise profile describes a shape on its scale, where 0.1 is about a tenth more for all but shares."""

    deviations: float  # from the forecast to the edge of the range, if the series' tails are thin
    least_change: float  # the smallest change that matters if only one series is monitored
    # These three say what a finding needs for each unit of the logarithm of the number of series watched.
    more_change: float
    widening: float = 0.07  # as a part of the range
    few_rows: float = 0.0  # more change, for a point of one row
    gross: float = np.inf  # heavy tails widen the range no further, or past storms would hide a fault of this size


_COUNT = NoiseProfile(2.7, 0.08, 0.008, 0.11)
_SHARE = NoiseProfile(3.4, 0.035, 0.002, gross=0.2)
_MEAN = NoiseProfile(3.3, 0.1, 0.09, few_rows=0.7, gross=0.7)
_SPREAD = NoiseProfile(4.0, 0.35, 0.2, 0.25, 1.0)
_NOISE = {
    Shape.LEVEL: _MEAN,
    Shape.SUM: _MEAN,
    Shape.EXTREME: _SPREAD,
    Shape.DEVIATION: _SPREAD,
    Shape.VARIANCE: _SPREAD,
    Shape.GAP: NoiseProfile(5.5, 0.6, 0.0),
    Shape.DURATION: NoiseProfile(2.1, 0.5, 0.04, 0.0),
}


@dataclass(slots=True)
class Scaled:
    history: History
    indexes: Integers  # of its points in the history
    first: int  # detections are wanted from the point at this index on
    values: Floats
    restore: Callable[[Floats], Floats]  # takes the points from `first` on back to the metric's unit
    noise: NoiseProfile
    is_count: bool = False
    is_share: bool = False
    stretch: Floats | None = None  # what was taken off each value for its bucket's length
    sign: float = 0.0  # of a level whose values are logarithms
    rows: Floats | None = None  # those behind each mean or share, which is uncertain if they are few
    by_chance: Floats | None = None  # the highest values that chance alone explains

    @property
    def grain(self) -> Grain:
        return grain_of(self.history.step, self.history.seconds[self.indexes[:MIN_POINTS]])


def scaled(history: History, indexes: Integers) -> Iterator[Scaled]:
    """Yield the points at these indexes on their scale. A series that changes its sign comes in two pieces."""
    first = int(indexes.searchsorted(history.first))
    if first == len(indexes):
        return
    shape, values = history.shape, history.values[indexes]
    rows = None if history.rows is None or shape is Shape.COUNT else np.fmax(history.rows[indexes], 1)
    if shape is Shape.PERCENT or (shape is Shape.PART and rows is not None):
        whole = rows if shape is Shape.PART and rows is not None else np.full(len(values), 100)
        angles = np.arcsin(np.sqrt((values / whole).clip(0, 1)))
        yield Scaled(history, indexes, first, angles, partial(_share, whole[first:]), _SHARE, is_share=True, rows=rows)
    elif shape in (Shape.COUNT, Shape.SIZE, Shape.PART):
        lengths = _lengths(history, indexes)
        logs, restore = np.log1p(values.clip(0) / lengths), partial(_positive, 1.0, lengths[first:])
        yield Scaled(history, indexes, first, logs, restore, _COUNT, True, stretch=np.log(lengths))
    elif shape in (Shape.GAP, Shape.DURATION):
        unit = GAP_UNIT if shape is Shape.GAP else 1.0  # a change of less than this does not matter
        lengths = np.ones(len(values)) if shape is Shape.GAP else _lengths(history, indexes)
        logs, restore = np.log1p(values.clip(0) / unit / lengths), partial(_positive, unit, lengths[first:])
        chance = None
        if shape is Shape.GAP and history.step and history.rows is not None:
            longest = history.step * _chance_gaps(history.rows[indexes]) * history.tuning.sensitivity / 3
            chance = np.log1p(longest / unit)
        yield Scaled(history, indexes, first, logs, restore, _NOISE[shape], by_chance=chance)
    else:
        yield from _signed(history, indexes, first, rows)


def _chance_gaps(rows: Floats) -> Floats:
    """Return the longest gap, in buckets, that rows would leave if they came at random at their rate so far."""
    rows, count = np.nan_to_num(rows), np.arange(len(rows))
    # The buckets since the last row do not lower the rate, or an outage would excuse itself.
    last = np.maximum.accumulate(np.roll(count * (rows > 0), 1) * (count > 0))
    rate = np.maximum(rows.cumsum()[last], 1) / (last + 1)
    gaps: Floats = (SURPRISE + 2 * np.log1p(rate)) / rate
    return gaps


def _signed(history: History, indexes: Integers, first: int, rows: Floats | None) -> Iterator[Scaled]:
    """Use logarithms while the series keeps its sign, and from then on a scale that passes through zero."""
    shape, values = history.shape, history.values[indexes]
    lengths = _lengths(history, indexes) if shape is Shape.SUM else np.ones(len(values))
    values = np.sqrt(values.clip(0)) if shape is Shape.VARIANCE else values
    if rows is not None and shape is Shape.LEVEL and not values.all():
        # A mean that is often exactly zero rests on the few rows that are not, and how often says how few.
        zeros = (values == 0).cumsum() - (values == 0)
        rows = np.where(zeros > 1, np.log(np.arange(1, len(values) + 1) / np.maximum(zeros, 1)), rows)

    def piece(start: int, stop: int, points: Floats, undo: _Undo, stretch: Floats, sign: float = 0.0) -> Scaled:
        restore = partial(_level, undo, shape, lengths[start:stop])
        noise, behind = _NOISE[shape], None if rows is None else rows[:stop]
        return Scaled(history, indexes[:stop], start, points, restore, noise, stretch=stretch, sign=sign, rows=behind)

    signs = np.sign(values)
    sign = float(signs[0])
    turn = int((signs != sign).argmax()) or len(values)
    if first < turn:
        stretch = sign * np.log(lengths[:turn])
        logs = sign * np.log(np.abs(values[:turn]).clip(_TINY)) - stretch
        yield piece(first, turn, logs, lambda points: sign * np.exp(sign * points), stretch, sign=sign)
    if turn < len(values):
        # Only points that come no later than the first verdict on this scale may set its unit.
        sizes = np.abs(values[: max(turn + 1, MIN_POINTS)])
        unit = float(np.sort(sizes[sizes > 0])[(np.count_nonzero(sizes) - 1) // 2])
        if sign and shape in (Shape.DEVIATION, Shape.VARIANCE) and rows is not None:
            # The more rows there are, the further from usual it is that all are alike.
            unit /= max(float(rows[turn]) / 100, 1) ** 0.5
        points = np.arcsinh((values / lengths / unit).clip(-LARGEST, LARGEST))
        stretch = np.tanh(points) * np.log(lengths)
        yield piece(max(first, turn), len(values), points, lambda points: unit * np.sinh(points), stretch)


def _lengths(history: History, indexes: Integers) -> Floats:
    return np.ones(len(indexes)) if history.lengths is None else history.lengths[indexes]


def _share(whole: Floats, angles: Floats) -> Floats:
    shares: Floats = (np.sin(angles.clip(0, np.pi / 2)) ** 2).round(12)
    return whole * shares


def _positive(unit: float, lengths: Floats, logs: Floats) -> Floats:
    values: Floats = np.expm1(logs) * unit * lengths
    return np.clip(values, 0, LARGEST)


def _level(undo: _Undo, shape: Shape, lengths: Floats, points: Floats) -> Floats:
    values = undo(points) * lengths
    if shape in (Shape.DEVIATION, Shape.VARIANCE):
        values = values.clip(0) ** (2 if shape is Shape.VARIANCE else 1)
    return values.clip(-LARGEST, LARGEST)
