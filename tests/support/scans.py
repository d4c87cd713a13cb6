"""Tables and scans for the tests of monitors' SQL."""

import re
from datetime import UTC, datetime

from riverhead.domain.metrics import COLUMN_METRICS, Measure, ScanKey
from riverhead.monitors.scans.source import Scan

ROWS, FRESHNESS = Measure("row_count"), Measure("freshness")
DAILY, HOUR, DAY = ScanKey("ts"), 3_600, 86_400
DOUBLE, INSTANT = "DOUBLE PRECISION", "TIMESTAMP WITH TIME ZONE"


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def fill(engine, columns, rows, table="t"):
    """Makes a table. `columns` gives each name its type, and the values are cast from text."""

    def cell(value, data_type):
        if "TIMESTAMP" in data_type and isinstance(value, str):  # some engines want the seconds
            value = re.sub(r"(?<= \d\d:\d\d)(?!:)", ":00", value)
        quoted = "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"
        return f"CAST({quoted} AS {data_type})"

    values = ", ".join(f"({', '.join(map(cell, row, columns.values()))})" for row in rows)
    names = ", ".join(f'"{name}"' for name in columns)
    engine.execute(f"CREATE TABLE {table} AS SELECT * FROM (VALUES {values}) AS v ({names})")


def scan_of(engine, warehouse, measures, slicing=DAILY, start="2026-12-01", end="2026-12-04", table="t", **more):
    columns = tuple(warehouse.columns(engine.table(table)))
    return Scan(engine.table(table), columns, slicing, tuple(measures), at(start), at(end), **more)


def values(readings, measure=ROWS):
    return [point.value for point in readings.points if point.measure == measure]


def all_measures(columns):
    metrics = COLUMN_METRICS.items()
    fitting = [(name, c) for c in columns for name, m in metrics if m.applies_to in (None, c.type_class)]
    return [Measure(name, c.name) for name, c in fitting if (name, c.type_class) != ("duplicate_count", "other")]
