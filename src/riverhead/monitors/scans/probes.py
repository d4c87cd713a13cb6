"""Try monitors' queries on a warehouse without reading any row of a table."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace
from sqlglot import exp

from riverhead.domain.errors import WarehouseError
from riverhead.domain.metrics import (
    COLUMN_METRICS,
    EVENT_FRESHNESS,
    FRESHNESS,
    ROW_COUNT,
    SEGMENT_ROWS,
    Bucket,
    Measure,
    ScanKey,
)
from riverhead.domain.tables import Table, TableColumn, TypeClass
from riverhead.monitors.scans.runner import TABLE_MARK, run_scan, statements
from riverhead.monitors.scans.source import Scan
from riverhead.warehouses.base import Warehouse
from riverhead.warehouses.dialect import Dialect, Sql, number, text

# The range includes the start of daylight saving in the zone, and months of different lengths.
_START, _END, _ZONE = datetime(2026, 3, 1, tzinfo=UTC), datetime(2026, 5, 1, tzinfo=UTC), "Europe/London"
_TIMES = [datetime(2026, 3, 10, 12) + timedelta(minutes=minutes) for minutes in (0, 1)]  # noqa: DTZ001
_TIME_COLUMNS = {
    "a date": TableColumn("rh_date", "date", TypeClass.DATE),
    "a timestamp": TableColumn("rh_timestamp", "timestamp", TypeClass.TIMESTAMP),
    "a timestamp with a zone": TableColumn("rh_instant", "timestamptz", TypeClass.INSTANT),
    "ISO text": TableColumn("rh_text", "text", TypeClass.TEXT),
}
_MEASURED = {
    "integers": TableColumn("rh_integer", "integer", TypeClass.NUMBER),
    "decimals": TableColumn("rh_decimal", "decimal", TypeClass.NUMBER),
    "floating-point numbers": TableColumn("rh_double", "double", TypeClass.NUMBER),
    "text": _TIME_COLUMNS["ISO text"],
    "booleans": TableColumn("rh_boolean", "boolean", TypeClass.BOOLEAN),
}


def try_without_rows(scan: Scan, warehouse: Warehouse) -> None:
    """Run a scan of a real table under a condition that no row meets, or raise `WarehouseError`."""
    where = f"({scan.scan_key.where}\n) AND 1 = 0" if scan.scan_key.where else "1 = 0"
    measures = tuple(
        replace(each, query=f"SELECT * FROM (\n{each.query.strip().removesuffix(';')}\n) AS rh_tried WHERE 1 = 0")
        if each.query
        else each
        for each in scan.measures
    )
    # The last bucket alone, in case an engine estimates the cost before it sees that the condition is false.
    start = max(scan.start, scan.end - timedelta(seconds=1))
    tried = replace(scan, scan_key=replace(scan.scan_key, where=where), measures=measures, start=start)
    for sql in statements(tried, warehouse):
        warehouse.query(sql, f"trial of a scan of {scan.table.full_name}")


def probe_scans(dialect: Dialect) -> dict[str, Scan]:
    """Return a scan for each kind of query that monitors send, keyed by its purpose. Each reads two constant rows."""
    rows = " UNION ALL ".join(dialect.render(_row(dialect, time)) for time in _TIMES)
    table = Table(None, None, "constants", f"({rows}) AS rh_constants")
    columns = tuple(dict.fromkeys([*_TIME_COLUMNS.values(), *_MEASURED.values()]))
    return {name: Scan(table, columns, key, measures, _START, _END) for name, key, measures in _shapes(dialect)}


def run_probe(scan: Scan, warehouse: Warehouse) -> None:
    """Run a scan of constants, and raise `WarehouseError` if it fails or its answer is wrong."""
    found = {
        point.measure
        for point in run_scan(scan, warehouse).points
        if (point.value if point.measure.query else point.rows) == len(_TIMES)
        and (point.start is None or point.start <= _TIMES[0].replace(tzinfo=UTC) < point.end)
    }
    if wrong := [measure.metric for measure in scan.measures if measure not in found]:
        raise WarehouseError(f"the query ran, but returned a wrong value for {wrong[0]}")


def _shapes(dialect: Dialect) -> Iterator[tuple[str, ScanKey, tuple[Measure, ...]]]:
    count, daily = Measure(ROW_COUNT), ScanKey("rh_timestamp")
    time, amount = map(dialect.quoted, ("rh_timestamp", "rh_integer"))  # some engines fold a bare name to upper case
    yield "volume of a whole table", ScanKey(where="1 = 1"), (count,)
    for kind, column in _TIME_COLUMNS.items():
        zoned = ScanKey(column.name, Bucket("month"), _ZONE, _ZONE)
        yield f"volume by {kind}", ScanKey(column.name), (count,)
        yield f"freshness by {kind}, in a time zone", zoned, (Measure(FRESHNESS),)
    yield "volume by a time expression", ScanKey(f"COALESCE({time}, {time})"), (count,)
    yield "event freshness", daily, (Measure(EVENT_FRESHNESS, "rh_instant"),)
    yield "event freshness of a whole table", ScanKey(), (Measure(EVENT_FRESHNESS, "rh_timestamp"),)
    yield "dimensions", replace(daily, dimensions=("rh_date", "rh_boolean", "LOWER('A')")), (count,)
    yield "shares of segments", daily, tuple(Measure(SEGMENT_ROWS, name) for name in ("rh_integer", "rh_boolean"))
    for kind, column in _MEASURED.items():
        fitting = (name for name, metric in COLUMN_METRICS.items() if metric.applies_to in (None, column.type_class))
        yield f"metrics of {kind}", daily, tuple(Measure(name, column.name) for name in fitting)
    yield "business metric by an aggregate", daily, (Measure("total", aggregate=f"SUM({amount})"),)
    yield "business metric by a query", ScanKey(), (Measure("total", query=f"SELECT COUNT(*) FROM {TABLE_MARK}"),)


def _row(dialect: Dialect, time: datetime) -> Sql:
    values = {c.name: dialect.time_constant(time, c.type_class) for c in _TIME_COLUMNS.values()}
    values |= {
        "rh_text": dialect.as_text(text(time.isoformat())),
        "rh_integer": number(1),
        "rh_decimal": exp.Cast(this=number(1), to=exp.DataType.build("decimal")),
        "rh_double": dialect.as_double(number(1.5)),
        "rh_boolean": exp.true(),
    }
    return exp.select(*(exp.alias_(value, name, quoted=True) for name, value in values.items()))
