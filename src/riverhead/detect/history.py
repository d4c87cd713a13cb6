"""Define the detector's input, which is one series with its options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from riverhead.domain.metrics import DetectorOptions, Mark, Shape

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

LARGEST = float(np.finfo(np.float64).max)
_HARMLESS_WHEN_LOW = (Shape.GAP, Shape.AGE, Shape.DURATION)


@dataclass(frozen=True)
class History:
    shape: Shape
    # Local wall-clock times, ascending: a bucket's start or a run's time. Buckets may be missing, or repeat an hour.
    times: NDArray[np.datetime64]
    values: Floats
    step: int | None  # a bucket's nominal seconds; None for one point at each run
    rows: Floats | None = None  # the number of rows behind each point
    lengths: Floats | None = None  # each bucket's real length over the nominal one
    marks: Mapping[int, Mark] = field(default_factory=dict)  # by index
    first: int = 0  # verdicts are wanted from this index on
    tuning: DetectorOptions = field(default_factory=DetectorOptions)

    @cached_property
    def seconds(self) -> Integers:
        return self.times.astype("datetime64[s]", copy=False).view(np.int64)

    @property
    def watches_spikes(self) -> bool:
        return self.tuning.direction != "drop" or self.shape in _HARMLESS_WHEN_LOW

    @property
    def watches_drops(self) -> bool:
        return self.tuning.direction != "spike" and self.shape not in _HARMLESS_WHEN_LOW

    @property
    def excluded(self) -> Flags:
        """Flag the points that are neither judged nor learned from."""
        excluded: Flags = ~np.isfinite(self.values)
        for index, mark in self.marks.items():
            excluded[index] |= mark is Mark.EXCLUDED
        return excluded
