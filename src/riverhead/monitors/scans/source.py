"""Describe a scan, and build the SQL for the rows that its queries read."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property, reduce

from msgspec import Struct
from sqlglot import exp

from riverhead.domain.errors import RiverheadError, WarehouseError
from riverhead.domain.metrics import DAY_SECONDS, Measure, ScanKey
from riverhead.domain.resources import is_name
from riverhead.domain.tables import Table, TableColumn, TypeClass
from riverhead.monitor_types.buckets import windows
from riverhead.monitor_types.table import find_column
from riverhead.monitors.scans.times import TimeValue, bucket_number
from riverhead.warehouses.base import Warehouse
from riverhead.warehouses.dialect import Sql, text, verbatim

_TIMES = (TypeClass.DATE, TypeClass.TIMESTAMP, TypeClass.INSTANT, TypeClass.TEXT)
_CAST_HINT = "replace the column name with a SQL expression that converts the column to a timestamp"
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Scan(Struct, frozen=True):
    table: Table
    columns: tuple[TableColumn, ...]
    scan_key: ScanKey
    measures: tuple[Measure, ...]
    start: datetime
    end: datetime
    max_segments: int = 100
    kept_segments: tuple[str, ...] = ()  # returned even if they are not among the largest
    newest_before: datetime | None = None  # the newest time before `start`, if it is known
    sample_percent: float | None = None


class ScanSource:
    def __init__(self, scan: Scan, warehouse: Warehouse) -> None:
        self.scan, self.dialect, self._warehouse = scan, warehouse.dialect, warehouse
        self.buckets = windows(scan.start, scan.end, scan.scan_key) if scan.scan_key.time_column else []

    @cached_property
    def time(self) -> TimeValue | None:
        return self.time_value(written) if (written := self.scan.scan_key.time_column) else None

    def time_value(self, written: str) -> TimeValue:
        scan_key, column = self.scan.scan_key, self._column(written)
        value = self._value(written)
        kind = None if column else self.dialect.pseudo_columns.get(written.strip().lower())
        if kind is None:
            column = column or self._typed(value)
            if (kind := column.type_class) not in _TIMES:
                raise WarehouseError(f"`{written}` has type {column.data_type}, not date or timestamp; {_CAST_HINT}")
        if kind is TypeClass.DATE and written == scan_key.time_column and scan_key.bucket.seconds % DAY_SECONDS:
            raise RiverheadError(f"`{written}` is a date with no time of day, so its buckets must be whole days")
        # A date is a day of the calendar that the buckets follow.
        zone = scan_key.timezone if kind is TypeClass.DATE and scan_key.time_column else scan_key.column_timezone
        return TimeValue(value, kind, zone, self.dialect)

    def seconds(self) -> Sql:
        assert self.time
        return self.time.seconds(self.buckets[0][0], self.buckets[-1][1])

    def bucket(self) -> Sql:
        return bucket_number(self.seconds(), self.buckets)

    def label(self, written: str) -> Sql:
        """Return SQL for a dimension's value as text. A null is NULL, so the text NULL gets quotes."""
        value = self._as_text(written)
        quoted = exp.Case().when(value.eq(text("NULL")), text('"NULL"')).else_(value)
        return exp.Coalesce(this=quoted, expressions=[text("NULL")])

    def segment(self) -> Sql:
        labels = map(self.label, self.scan.scan_key.dimensions)
        return reduce(lambda a, b: exp.DPipe(this=exp.DPipe(this=a, expression=text("; ")), expression=b), labels)

    def rows(self, values: Sequence[Sql], since: datetime | None = None, limit: int | None = None) -> Sql:
        """Select these values from the rows that pass the filter and lie in the buckets, or as far back as `since`."""
        conditions = [self.time.between(since or self.buckets[0][0], self.buckets[-1][1])] if self.time else []
        query = self.filtered(values, conditions)
        return (query.limit(limit, copy=False) if limit else query).subquery("rh_rows", copy=False)

    def filtered(self, values: Sequence[Sql], conditions: Sequence[Sql] = ()) -> Sql:
        """Select these values from all rows that pass the filter and these conditions."""
        where = self.scan.scan_key.where
        return self._select(values, [*conditions, parenthesize(where)] if where else conditions)

    def check_time_format(self) -> None:
        """Raise an error if a text time column is not ISO 8601, since the table would then seem empty."""
        if self.time and self.time.kind is TypeClass.TEXT:
            one = self._select([self.time.value], [exp.GT(this=self.time.value, expression=text(""))]).limit(1)
            found = self._warehouse.query(self.dialect.render(one), f"time format of {self.scan.table.full_name}").rows
            if found and not _ISO_DATE.match(found[0][0]):
                written = self.scan.scan_key.time_column
                raise WarehouseError(f"`{written}` holds text that does not start with YYYY-MM-DD; {_CAST_HINT}")

    def _select(self, values: Sequence[Sql], conditions: Sequence[Sql]) -> Sql:
        rows = self.dialect.rows_of(self.scan.table, self.scan.columns)
        if percent := self.scan.sample_percent:
            rows += " " + self.dialect.sample_clause.format(f"{percent:f}")
        if required := self._warehouse.required_filter(self.scan.table):
            conditions = [*conditions, parenthesize(required)]
        table = exp.From(this=verbatim(rows))
        return exp.Select(expressions=list(values)).from_(table, copy=False).where(*conditions, copy=False)

    def _as_text(self, written: str) -> Sql:
        column, value = self._column(written), self._value(written)
        if not column and not self.dialect.casts_booleans_to_text:
            column = self._typed(value)
        if column and column.type_class is TypeClass.BOOLEAN:
            return exp.Case().when(value, text("true")).when(exp.not_(value), text("false"))
        return self.dialect.as_text(value)

    def _typed(self, value: Sql) -> TableColumn:
        return self._warehouse.expression_type(self.scan.table, self.dialect.render(value), self.scan.columns)

    def _column(self, written: str) -> TableColumn | None:
        exact = next((column for column in self.scan.columns if column.name == written), None)
        return exact or (find_column(written.strip(), self.scan.columns) if is_name(written) else None)

    def _value(self, written: str) -> Sql:
        if column := self._column(written):
            return exp.column(column.name, quoted=True)
        return verbatim(written.strip()) if is_name(written) else parenthesize(written)


def parenthesize(sql: str) -> Sql:
    """Wrap a user's SQL in parentheses, unchanged. A comment at its end must not swallow what follows."""
    ending = "\n" if any(mark in sql for mark in ("--", "#", "//")) else ""
    return verbatim(f"({sql}{ending})")
