"""Define what a detection method says about a point, before the user's options and the wording are applied."""

from enum import IntEnum
from typing import NamedTuple

from riverhead.domain.metrics import DAY_SECONDS

# Fewer points than this say nothing about a series.
MIN_POINTS = 7
# So many points in a row on one side of the range are a new level.
POINTS_TO_SHIFT = 3
SETTLING_SECONDS = 14 * DAY_SECONDS
SURPRISE = 8.0  # minus the log of the chance that a wait for rows must have to be an outage
TOLERANCE = 1.2  # times a move that was marked as a false alarm
MIN_SIZE_CHANGE = 0.05  # of a whole table
OUTLYING_CHANGE = 5  # times the usual one, among a table's first changes


class Label(IntEnum):
    USUAL = 0
    SLIGHT = 1  # outside the range, by too little to matter
    BAD = 2  # for the size of a table, `detail` is the size before
    STALLED = 3  # nothing has arrived for too long; `detail` is for how many seconds
    SHIFTED = 4  # `detail` is for how many seconds
    HOLIDAY = 5  # usual only for a day off
    FEW_POINTS = 6  # `detail` is how many more are needed, here and below
    FEW_WEEKS = 7
    FEW_DAYS = 8
    FEW_CHANGES = 9
    IDLE = 10  # stalled, at a time when nothing is due; `detail` is for how many seconds
    STATIC = 11  # no change has ever been seen; `detail` is for how many seconds


class Detection(NamedTuple):
    """A detection holds a point's label and its expected range, in the metric's own unit."""

    label: int
    detail: float
    trained_on: int
    expected: float = 0.0
    low: float = 0.0
    high: float = 0.0
    distance: float = 0.0  # signed; the range ends at 1
