"""Hold a rebuilt table that does not shrink to its last size, however little else is known about it."""

import numpy as np

from riverhead.detect.batches import Batch
from riverhead.detect.detections import MIN_POINTS, MIN_SIZE_CHANGE, OUTLYING_CHANGE
from riverhead.detect.history import Flags, Floats
from riverhead.domain.metrics import DAY_SECONDS

_UNDONE_WITHIN = 7 * DAY_SECONDS


class Sizes:
    """A table is held until it has shown that it swings: by a fall or a jump in its first points, or by two losses."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        changes = np.diff(batch.values[:MIN_POINTS], axis=0)
        jump = np.maximum(OUTLYING_CHANGE * np.median(changes, axis=0), MIN_SIZE_CHANGE)
        self.held: Flags = batch.is_size & ((changes >= 0) & (changes <= jump)).all(axis=0)
        self._has_lost: Flags = np.zeros(batch.width, dtype=bool)
        self._growth: Floats = changes[-1]
        self.before: Floats = batch.values[MIN_POINTS - 1]  # the last size that was not anomalous
        self._due: Floats = self.before  # the same, with the growth since
        self._jump: Floats = np.zeros((3, batch.width))  # the last sudden rise, without and with growth, and its time

    def hold(self, point: int, forecast: Floats, margin: Floats) -> tuple[Floats, Floats]:
        """Return the forecast and the downward margin."""
        batch, (net, gross, at) = self._batch, self._jump
        # A row or two is not a loss.
        self._least = np.maximum(MIN_SIZE_CHANGE, 2 * np.exp(-self._due)) * batch.sensitivity
        # Nor is a fall that only takes back a sudden rise, as the fix of doubled rows does.
        fall, is_recent = self._due - batch.values[point], batch.seconds[point] - at < _UNDONE_WITHIN
        undone = is_recent & (fall > np.maximum(net - self._least, self._least)) & (fall < gross + self._least)
        self._due, self._jump = self._due - fall * undone, self._jump * ~undone
        forecast = np.where(self.held, np.maximum(forecast, self._due), forecast)
        return forecast, np.where(self.held, forecast - self._due + self._least, margin)

    def follow(self, point: int, kept_out: Flags) -> None:
        batch = self._batch
        value, change = batch.values[point], batch.values[point] - batch.values[point - 1]
        lost = (change < -self._least) & (value < self._due)
        self.held &= ~(lost & (self._has_lost | batch.false_alarm[point]))
        self._has_lost |= lost
        jumped = ~kept_out & (value - self._due > np.maximum(OUTLYING_CHANGE * self._growth, self._least))
        self._jump = np.where(jumped, [change - self._growth, change, batch.seconds[point]], self._jump)
        # A table that goes on growing after a loss has not made up for it.
        self._due = np.where(kept_out, self._due + self._growth * (value < self._due), value)
        self._growth = np.where(kept_out | (self.before != batch.values[point - 1]), self._growth, change.clip(0))
        self.before = np.where(kept_out, self.before, value)
