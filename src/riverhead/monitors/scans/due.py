"""Hold a monitor's progress back to the buckets that are due, once a scan has counted their rows."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from statistics import median

from msgspec.structs import replace

from riverhead.monitor_types.base import ActiveMonitor
from riverhead.monitors.core.arrivals import Look, due_end, observe, patience_of
from riverhead.monitors.scans.planner import PlannedScan, advance


def after_counts(
    active: ActiveMonitor, planned: PlannedScan, rows: Mapping[datetime, int], now: datetime
) -> ActiveMonitor:
    """Return the monitor after a scan that found these rows in each bucket, or in the whole table."""
    resolved, known, before = active.resolved, active.progress.arrivals, planned.before[active.declaration.id]
    earlier = before.progress.resolved if known.scanned_at else None
    counts = {end: count for end, count in rows.items() if end <= resolved.end}
    began = (earlier.began if earlier else None) or next((end for end, count in counts.items() if count), None)
    if not resolved.scan_key.time_column:
        resolved = replace(resolved, began=began, usual_rows=max(known.rows.values(), default=0))
        return active.with_progress(resolved=resolved, arrivals=replace(known, rows=counts, scanned_at=now))

    previous = known.scanned_at and max(known.scanned_at, planned.table.looked_at or known.scanned_at)
    bucket = timedelta(seconds=resolved.scan_key.bucket.seconds)
    look = Look(now, previous, bucket, planned.table.built_at, bool(resolved.sample_percent))
    known = observe(known, counts, look)
    resolved = replace(resolved, began=began, usual_rows=round(median(known.rows.values() or [0])))
    if active.series_options.waits_for_rows:
        due = due_end(known, counts, look, patience_of(active, table_has_freshness=planned.table.has_freshness))
        end = min(resolved.end, max(due or planned.scan.start, earlier.end if earlier else planned.scan.start))
        if not previous:  # the buckets that this scan judges show how long later scans are to wait
            known = replace(known, days=tuple(replace(each, seen=min(each.seen, now - end)) for each in known.days))
        note = "newer rows are not due yet, so they are not judged"
        resolved = replace(resolved, end=end, notes=(*resolved.notes, note)) if end < resolved.end else resolved
    return advance(before, resolved).with_progress(arrivals=known)
