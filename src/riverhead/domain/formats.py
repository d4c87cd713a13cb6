"""Format counts, durations and long texts for messages."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo


def plural(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if str(noun).endswith("ch") else "s"
    return f"{count:,} {noun}{ending}"


def duration(seconds: float) -> str:
    for unit, size, least in (("day", 86_400, 2), ("hour", 3_600, 2), ("minute", 60, 1)):
        if seconds >= least * size:
            return plural(int(seconds // size), unit)
    return plural(max(0, int(seconds)), "second")


def clock_time(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 60:
        return f"{seconds:.{2 if seconds < 1 else 1}f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def period_text(start: datetime | None, end: datetime, timezone: str = "UTC") -> str:
    """Name a point by the time that its rows are from: a bucket by its own days, and not by the moment it ends."""
    if start is None:
        return f"{end.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    start, end = (at.astimezone(ZoneInfo(timezone)) for at in (start, end))
    if start.time() != time() or end.time() != time():
        return f"{start:%Y-%m-%d %H:%M} to {end:%H:%M %Z}"
    last = end.date() - timedelta(days=1)
    return f"{last}" if last == start.date() else f"{start.date()} to {last}"


def bucket_text(start: datetime, end: datetime) -> str:
    """Name a bucket's length, such as `day` or `6 hours`."""
    hours = (end - start) / timedelta(hours=1)
    days = round(hours / 24) if hours >= 23 else 0  # a day on which the clocks change is shorter or longer
    if days == 7 or 28 <= days <= 31:
        return "week" if days == 7 else "month"
    return (plural(days, "day") if days else plural(round(hours), "hour")).removeprefix("1 ")


def join_some(names: Sequence[str], most: int = 3) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def truncate(text: str, longest: int, mark: str = "… ({:,} characters cut)") -> str:
    """Shorten a text to `longest` characters, the mark included."""
    if len(text) <= longest:
        return text
    kept = max(0, longest - len(mark.format(len(text))))
    return text[:kept] + mark.format(len(text) - kept)
