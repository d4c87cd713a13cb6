"""Decide whether a look at a table is worth reading it for its automatic monitors."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import Enum, auto

from msgspec.structs import replace

from riverhead.domain.profiles import Profile
from riverhead.monitor_types.base import ActiveMonitor
from riverhead.monitor_types.buckets import windows
from riverhead.monitors.core.arrivals import Look, earliest_lag, overdue_lag

_MAX_RESTLESS_LOOKS = 2
_SETTLING = timedelta(hours=6)  # for the last rows of a table that is written all the time, which are often updated
_RETRY = timedelta(minutes=50)
_DAILY, _WEEKLY = timedelta(hours=25), timedelta(days=7)


class Reading(Enum):
    NOTHING = auto()
    AGE = auto()  # the table is unchanged, so its freshness needs no query
    COUNT = auto()
    EVERYTHING = auto()


def choose_reading(
    profile: Profile, monitors: Sequence[ActiveMonitor], version: str | None, look: Look, *, is_costly: bool
) -> tuple[Reading, Profile]:
    """Return what to read, and the profile after this look. A table's `version` changes with its rows."""
    is_unchanged = version is not None and version == profile.read_version
    seen = replace(profile, seen_version=version)
    if (
        not (profile.choices and profile.read_at)
        or profile.left_out_at
        or not all(m.progress.checked_at for m in monitors)
    ):
        return Reading.EVERYTHING, seen
    # Bad rows may have been repaired if the table has changed, and an error may pass at any time.
    if any(monitor.failing and not (is_unchanged and monitor.progress.bad_since) for monitor in monitors):
        return Reading.EVERYTHING, seen

    unread = look.now - profile.read_at
    is_restless = version is None or profile.restless_looks >= _MAX_RESTLESS_LOOKS
    if profile.choices.time_column:
        awaited = [(each, end) for each in monitors if (end := _awaited_end(each, look, is_restless=is_restless))]
        if is_unchanged:  # the version is only a hint, so rows are not called missing without a scan
            awaited = [(each, end) for each, end in awaited if _is_overdue(each, end, look)]
        is_due = bool(awaited) and (unread >= _RETRY or not is_restless)
    else:
        # The version is only a hint, and a series needs points to learn from.
        is_due = unread >= _WEEKLY if is_costly and is_unchanged else look.is_rare or unread >= _DAILY
    if is_due:
        return Reading.EVERYTHING, seen

    seen = replace(
        seen, restless_looks=min(profile.restless_looks + 1, _MAX_RESTLESS_LOOKS) * (version != profile.seen_version)
    )
    if not (is_unchanged or is_restless):
        return Reading.EVERYTHING, seen
    if profile.choices.time_column:
        return Reading.NOTHING, seen
    return Reading.AGE if is_unchanged else Reading.NOTHING if is_costly else Reading.COUNT, seen


def _awaited_end(monitor: ActiveMonitor, look: Look, *, is_restless: bool) -> datetime | None:
    """Return the end of the first bucket that was not yet judged, if its rows may be there by now."""
    resolved, days = monitor.progress.resolved, monitor.progress.arrivals.days
    if not (resolved and resolved.scan_key.time_column and resolved.measures):
        return None
    if (delay := monitor.options.delay) is None:
        delay = earliest_lag(days) if is_restless and len(days) > 2 else timedelta()
        delay = max(delay, min(_SETTLING, look.bucket / 4) if is_restless and not look.is_rare else timedelta())
    ended = windows(resolved.end, look.now - delay, resolved.scan_key) if look.now - delay > resolved.end else []
    return ended[0][1] if ended else None


def _is_overdue(monitor: ActiveMonitor, end: datetime, look: Look) -> bool:
    return monitor.options.delay is not None or look.now - end >= overdue_lag(monitor.progress.arrivals, end, look)
