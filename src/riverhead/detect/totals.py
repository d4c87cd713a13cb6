"""Judge a whole table's row count at each run, by its change in size and by how long it has not grown."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from riverhead.detect.ages import Waits, longest_allowed
from riverhead.detect.detections import (
    MIN_POINTS,
    MIN_SIZE_CHANGE,
    OUTLYING_CHANGE,
    POINTS_TO_SHIFT,
    SETTLING_SECONDS,
    TOLERANCE,
    Detection,
    Label,
)
from riverhead.detect.history import History, Integers
from riverhead.domain.metrics import Mark

_DEVIATIONS = 4.0
_GAIN = 0.05
_MIN_MISSED_ROWS = 20
_MIN_RISES = 5
_UNSEEN_WAIT = 0.6  # of the shortest time between two changes
_MAX_ROWS = 1e100  # so that squares stay finite


@dataclass
class _Changes:
    """This tracks the usual size of a table's changes, and the seconds from one to the next."""

    count: int = 0
    falls: int = 0
    mean: float = 0.0
    variance: float = 0.0
    interval: float = 0.0
    shortest: float = math.inf

    @property
    def only_grow(self) -> bool:
        return self.count >= _MIN_RISES and self.falls <= self.count / 10

    def due(self, seconds: float) -> float:
        return seconds / self.interval if self.interval else 0.0

    def add(self, change: float, seconds: float) -> None:
        self.count += 1
        self.falls += change < 0
        gain = max(1 / self.count, _GAIN)
        error = change - self.mean
        self.mean += gain * error
        self.variance = (1 - gain) * (self.variance + gain * error * error)
        self.interval += gain * (seconds - self.interval)
        self.shortest = min(self.shortest, seconds)


@dataclass
class _Table:
    sensitivity: float
    size: float  # the last usual one
    since: int  # when a run first saw it
    changes: _Changes
    tolerated: float = 0.0  # a change that was marked as a false alarm, as a part of the table

    def range_at(self, now: int, size: float) -> tuple[float, float, float]:
        changes = self.changes
        due = changes.due(now - self.since)
        steps = max(due, 1)
        noise = _DEVIATIONS * (1 + 6 / (changes.count + 1)) * math.sqrt(changes.variance * steps)
        least = max(MIN_SIZE_CHANGE * size, math.sqrt(size), 1)
        drift = changes.mean * steps
        down = max(noise - max(drift, 0), least) if changes.falls else least
        up = max(noise, least, drift / 2)
        down, up = (max(margin * self.sensitivity / 3, TOLERANCE * self.tolerated * size) for margin in (down, up))
        floor = min(size, 1)  # a table that had rows never loses them all by chance
        low, high = max(size + min(drift, 0) - down, floor), size + max(drift, 0) + up
        return max(size + changes.mean * due, floor), low, high


def detect_totals(history: History, indexes: Integers) -> Iterator[Detection]:
    times, values = history.seconds[indexes].tolist(), history.values[indexes].clip(0, _MAX_ROWS).tolist()
    yield from (Detection(Label.FEW_POINTS, MIN_POINTS - n, n) for n in range(min(len(values), MIN_POINTS)))
    if len(values) <= MIN_POINTS:
        return
    table, waits = _Table(history.tuning.sensitivity, values[0], times[0], _Changes()), Waits()
    early = sorted(abs(after - before) for before, after in pairwise(values[:MIN_POINTS]))
    outliers: list[int] = []  # when the latest points in a row were outside
    shift: tuple[int, float] | None = None  # since when, and by how many rows
    stalled = retired = False
    for count in range(1, len(values)):
        now, value, mark = times[count], values[count], history.marks.get(int(indexes[count]))
        expected, low, high = table.range_at(now, table.size)
        if shift and (mark or now - shift[0] >= SETTLING_SECONDS):
            shift = None
        if shift and not low <= value <= high:
            home = table.range_at(now, max(table.size - shift[1], 0))
            if home[1] <= value <= home[2]:
                (expected, low, high), table.size, shift = home, max(table.size - shift[1], 0), None

        outside = not low <= value <= high
        label, detail, waited = Label.BAD if outside else Label.USUAL, 0, now - table.since
        retired = value == table.size and (retired or mark is Mark.NEW_LEVEL)
        if value == table.size and table.changes.only_grow and not retired:
            # A table that has grown at every run was never seen waiting, so a run between two loads finds it new.
            usual = waits.usual(table.since) or _UNSEEN_WAIT * table.changes.shortest
            overdue = waited > longest_allowed(usual, table.sensitivity)
            stalled = overdue and expected - value >= _MIN_MISSED_ROWS and mark is None
            label, detail = (Label.STALLED, waited) if stalled else (label, detail)
        if count >= MIN_POINTS:
            offset = shift[1] if shift and label is Label.USUAL else 0.0
            label, detail = (Label.SHIFTED, now - shift[0]) if shift and offset else (label, detail)
            yield _detection(label, detail, table.changes.count, value, expected - offset, low - offset, high - offset)
        else:
            # Of the first changes, only one that dwarfs the rest is left out.
            outside = abs(value - table.size) > max(OUTLYING_CHANGE * early[-3], table.size / 3)

        outliers = [*outliers, now] if outside and value and not mark else []
        if outside and mark is Mark.FALSE_ALARM:
            table.tolerated = max(table.tolerated, abs(value - table.size) / max(table.size, 1))
        if not outside and value != table.size:
            waits.add(table.since, times[count - 1] - table.since, overlong=stalled)
            if not stalled:
                table.changes.add(value - table.size, waited)
        elif len(outliers) == POINTS_TO_SHIFT:
            shift, outliers = (outliers[0], value - expected + (shift[1] if shift else 0)), []
            if value != values[count - 1]:  # it may be the pace that is new
                table.changes.add(value - values[count - 1], now - times[count - 1])
        elif not (outside and (mark or count < MIN_POINTS)):
            continue
        table.size, table.since, stalled = value, now, False


def _detection(label: Label, detail: int, trained_on: int, value: float, *edges: float) -> Detection:
    expected, low, high = (max(edge, 0.0) for edge in edges)
    margin = high - expected if value > expected else expected - low
    return Detection(label, detail, trained_on, expected, low, high, (value - expected) / (margin or 1))
