"""Find the columns that are updated after their rows arrive.

The newest bucket of such a column always differs from the older ones, so it cannot be judged against them. A time
column of that kind moves rows out of their buckets.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from riverhead.domain.metrics import ROW_COUNT, Revision, Shape
from riverhead.domain.profiles import Rewrites
from riverhead.domain.series import shape_of

_DAYS = 3  # a fault and its repair change one bucket twice, and a habit changes a new one each day
_FORGOTTEN_AFTER = timedelta(days=4)
_LEAST_CHANGE = 0.02


def rewritten_columns(revisions: Iterable[Revision], time_column: str | None) -> dict[str, datetime]:
    """Return the columns that changed in place, each with the end of the last bucket in which it did."""
    found: dict[str, datetime] = {}
    for each in revisions if time_column else ():
        point, rows = each.point, each.point.rows or 0
        if point.measure.metric == ROW_COUNT:
            column, has_changed = time_column, each.old_value - point.value > _LEAST_CHANGE * each.old_value
        else:
            shape = shape_of(point.measure.metric, in_buckets=True)
            whole = 100 if shape is Shape.PERCENT else rows if shape is Shape.PART else abs(each.old_value)
            column, has_changed = point.measure.column, abs(point.value - each.old_value) > _LEAST_CHANGE * whole / 2
            has_changed &= abs(rows - each.old_rows) <= _LEAST_CHANGE * rows
        if column and has_changed:
            found[column] = max(point.end, found.get(column, point.end))
    return found


def with_changes(known: Mapping[str, Rewrites], changed: Mapping[str, datetime]) -> dict[str, Rewrites]:
    updated = dict(known)
    for column, end in changed.items():
        old = known.get(column, Rewrites(0, end - _FORGOTTEN_AFTER))
        if end > old.bucket_end and old.days < _DAYS:
            gap = end - old.bucket_end  # a column that is only repaired now and then must stay watched
            is_recent = old.days and gap <= _FORGOTTEN_AFTER
            updated[column] = Rewrites(old.days + 1 / max(1, round(gap / timedelta(days=1))) if is_recent else 1, end)
    return updated


def with_doubts(
    known: Mapping[str, Rewrites], columns: Iterable[str], end: datetime, *, is_sure: bool
) -> dict[str, Rewrites]:
    """Record that the newest buckets of these columns differed from the older ones at their first scan.

    One change then confirms the habit.
    """
    doubt = Rewrites(_DAYS - (not is_sure) / _FORGOTTEN_AFTER.days, end - timedelta(seconds=1))
    return {**dict.fromkeys(columns, doubt), **{name: each for name, each in known.items() if each.days >= doubt.days}}


def habitual(known: Mapping[str, Rewrites]) -> list[str]:
    return [column for column, each in known.items() if each.days >= _DAYS]
