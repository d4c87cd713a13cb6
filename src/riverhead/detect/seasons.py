"""Place a time in each seasonal cycle that a series may follow."""

from enum import Enum, auto

import numpy as np

from riverhead.detect.detections import MIN_POINTS
from riverhead.detect.history import Integers
from riverhead.domain.metrics import DAY_SECONDS

WEEK_SECONDS = 7 * DAY_SECONDS
DAYS_OF_MONTH = 31
HOUR_OF_LIKE_DAYS = 2  # the hourly profile that tells workdays from weekends


class Grain(Enum):
    HOURS = auto()
    DAYS = auto()
    OTHER = auto()  # too far apart to show a week


def grain_of(step: int | None, seconds: Integers) -> Grain:
    """Return a series' grain. For runs, only the first few decide it, so that no later run changes a verdict."""
    if step is not None:
        return Grain.OTHER if step > DAY_SECONDS else Grain.DAYS if step == DAY_SECONDS else Grain.HOURS
    waits = np.sort(np.diff(seconds[:MIN_POINTS]))
    usual = waits[len(waits) // 2] / DAY_SECONDS if len(waits) else np.inf
    return Grain.OTHER if usual > 1.5 else Grain.DAYS if usual > 0.7 else Grain.HOURS


def weekday(seconds: Integers) -> Integers:
    """Return the day of the week, where Monday is 0."""
    return (seconds // DAY_SECONDS + 3) % 7


def sunday_after(seconds: Integers) -> Integers:
    return seconds + (6 - weekday(seconds)) * DAY_SECONDS


def slots(grain: Grain, seconds: Integers) -> tuple[Integers, int]:
    """Return each time's slot in each profile, from the flat one to the weekly one, and the total number of slots."""
    day = weekday(seconds)
    profiles = [(np.zeros_like(seconds), 1)]
    if grain is Grain.DAYS:
        profiles += [(day // 5, 2), (day, 7)]
    elif grain is Grain.HOURS:
        hour = seconds // 3_600 % 24
        profiles += [(hour, 24), (day // 5 * 24 + hour, 48), (day * 24 + hour, 168)]
    starts = np.cumsum([0, *(size for _, size in profiles)])
    places = [slot + start for (slot, _), start in zip(profiles, starts, strict=False)]
    return np.stack(places, axis=-2), int(starts[-1])


def day_of_month(seconds: Integers) -> Integers:
    """Return the day of the month, counted from 0. The last day of every month has the same number."""
    numbers = seconds // DAY_SECONDS
    # Calendar arithmetic is slow, and the series of a batch share their days.
    days = np.arange(numbers.min(), numbers.max() + 1).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    table = np.where((days + 1).astype("datetime64[M]") > months, DAYS_OF_MONTH - 1, (days - months).astype(np.int64))
    found: Integers = table[numbers - numbers.min()]
    return found
