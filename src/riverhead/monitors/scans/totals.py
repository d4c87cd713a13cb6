"""Count a table's rows that lie before a monitor's window, or have no time."""

import math
from datetime import datetime

from sqlglot import exp

from riverhead.domain.errors import OverLimitError, UnreachableError, WarehouseError
from riverhead.domain.metrics import DAY_SECONDS
from riverhead.domain.tables import Usage
from riverhead.monitor_types.base import ActiveMonitor
from riverhead.monitor_types.buckets import floor
from riverhead.monitors.core.ledger import Counts, balance
from riverhead.monitors.scans.source import Scan, ScanSource
from riverhead.monitors.scans.times import TimeValue
from riverhead.warehouses.base import Warehouse
from riverhead.warehouses.dialect import call, number

_QUICK_SECONDS = 2


def with_ledger(active: ActiveMonitor, scan: Scan, warehouse: Warehouse, now: datetime) -> ActiveMonitor:
    """Count the table for a monitor that checks its total. A slow or failed count is made once a day."""
    options, progress, resolved = active.series_options, active.progress, active.resolved
    if not (options.checks_total and scan.scan_key.time_column) or options.method == "zscore":
        return active
    ledger, cut = progress.ledger, floor(resolved.end - options.window, scan.scan_key)
    is_quick = progress.count_seconds < _QUICK_SECONDS or (ledger and ledger.since)
    if progress.counted_at and not is_quick and progress.counted_at.date() == now.date():
        return active
    usage, recent = Usage(), progress.arrivals.rows.values()
    try:
        with warehouse.metered(usage):
            counts = _count_older(scan, ledger.cut if ledger else cut, cut, warehouse)
            if not usage.bytes and (not ledger or counts.before_old_cut < ledger.older):  # it reads all of a column
                counts = counts._replace(oldest=_oldest(scan, warehouse))
    except UnreachableError:
        raise
    except WarehouseError:
        return active.with_progress(counted_at=now, count_seconds=_QUICK_SECONDS)
    daily_rows = max(recent, default=0) * max(1, DAY_SECONDS / scan.scan_key.bucket.seconds)
    seconds = _QUICK_SECONDS if usage.bytes else round(usage.seconds)
    return active.with_progress(
        ledger=balance(ledger, counts, cut, daily_rows, now), counted_at=now, count_seconds=seconds
    )


def _oldest(scan: Scan, warehouse: Warehouse) -> float | None:
    source = ScanSource(scan, warehouse)
    assert source.time
    first = TimeValue(call("MIN", source.time.value), source.time.kind, "UTC", warehouse.dialect)
    query = source.filtered([first.seconds(scan.end, scan.end).as_("rh_0")], [])
    seconds = warehouse.query(warehouse.dialect.render(query), f"oldest row of {scan.table.full_name}").rows[0][0]
    return float(seconds) if seconds is not None and math.isfinite(seconds) else None


def _count_older(scan: Scan, old_cut: datetime, cut: datetime, warehouse: Warehouse) -> Counts:
    """Count the whole table by its metadata if that is exact, so that only recent partitions are read."""
    source = ScanSource(scan, warehouse)
    assert source.time
    total = None if scan.scan_key.where else warehouse.facts(scan.table, fresh=True).rows
    if total is None and warehouse.bills_bytes and warehouse.hints(scan.table).partition_column:
        raise OverLimitError("counting the rows would read every partition")
    newer = [call("COUNT", exp.Case().when(source.time.since(time), number(1))) for time in (old_cut, cut)]
    values = [value.as_(f"rh_{position}") for position, value in enumerate([call("COUNT", exp.Star()), *newer])]
    query = source.filtered(values, [] if total is None else [source.time.since(min(old_cut, cut))])
    counted, *since = map(
        int, warehouse.query(warehouse.dialect.render(query), f"count of {scan.table.full_name}").rows[0]
    )
    total = counted if total is None else total
    return Counts(total, total - since[0], total - since[1])
