"""Check a table's whole count against its buckets, to find rows that come or go outside the window."""

from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from riverhead.domain.formats import plural
from riverhead.domain.monitors import Ledger, Recovery

_DAY = timedelta(days=1)
_LASTS = timedelta(days=14)  # as long as a new level of a series does
_MIN_ROWS = 10
_LOST_SHARE, _GAINED_SHARE = 0.05, 0.01  # of the table
_LOST_DAYS, _GAINED_DAYS = 2, 1.5  # days' worth of rows, which a retention job trims or which come late
_MAX_TRIM_SHARE, _MAX_TRIM_DAYS = 0.25, 31
_LEFT_OVER = 0.1  # of a fault, after a repair


class Counts(NamedTuple):
    """These are a table's rows, and how many of them are dated before each of two times, or have no time."""

    total: int
    before_old_cut: int
    before_cut: int
    oldest: float | None = None  # the time of its first row in seconds, if that was read


def balance(ledger: Ledger | None, counts: Counts, cut: datetime, daily_rows: float, now: datetime) -> Ledger:
    """Return the ledger after a new count. The rows from `cut` on are judged in their buckets."""
    if ledger is None:
        return Ledger(cut, counts.before_cut, counts.total, now, oldest=counts.oldest)
    change, days = counts.before_old_cut - ledger.older, max(1.0, (now - ledger.counted_at) / _DAY)
    moved = replace(
        ledger, cut=cut, older=counts.before_cut, total=counts.total, counted_at=now, rows_moved=False, ending=None
    )
    if counts.oldest is not None:
        moved = replace(moved, oldest=counts.oldest)
        trimmed = min((counts.oldest - (ledger.oldest or counts.oldest)) / _DAY.total_seconds(), _MAX_TRIM_DAYS)
        most = min((trimmed + _LOST_DAYS) * daily_rows, _MAX_TRIM_SHARE * ledger.total)
        if trimmed > 0 and -change <= most and counts.total < ledger.total:
            change = 0  # a retention job took the oldest days

    def matters(rows: int, excused: int = 0) -> bool:
        """Return whether a change is too large, beyond an excused change in the same direction."""
        share, usual = (_LOST_SHARE, _LOST_DAYS) if rows < 0 else (_GAINED_SHARE, _GAINED_DAYS)
        size = abs(rows) - abs(excused) * (excused * rows > 0)
        return size > max(_MIN_ROWS, share * ledger.total, usual * daily_rows * days)

    if ledger.since and abs(ledger.unexplained + change) < _LEFT_OVER * abs(ledger.unexplained):
        return replace(moved, unexplained=0, since=None, ending=Recovery.REPAIRED)
    if matters(change) and not matters(change, ledger.owed):
        return replace(moved, owed=0)  # a late repair of buckets that were reported
    if matters(change, ledger.tolerated):
        if change < 0 and counts.total >= ledger.total:  # the rows are still there, with newer times
            return replace(moved, rows_moved=True)
        return replace(moved, unexplained=ledger.unexplained + change, since=ledger.since or now)
    if ledger.since and now - ledger.since >= _LASTS:
        is_trim = abs(ledger.unexplained) < _MAX_TRIM_SHARE * counts.total
        return replace(moved.accepted() if is_trim else moved, unexplained=0, since=None, ending=Recovery.MOVED_ON)
    return moved


def describe(ledger: Ledger, time_column: str) -> str:
    rows, older = plural(abs(ledger.unexplained), "row"), f"before {ledger.cut:%Y-%m-%d}"
    if ledger.unexplained < 0:
        return f"The table has lost {rows} dated {older}, and now has {ledger.total:,}."
    return f"The table has gained {rows} whose {time_column} is {older} or null, and now has {ledger.total:,}."
