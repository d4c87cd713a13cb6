"""Build the query that counts the rows of each value of several columns, in one pass."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlglot import exp

from riverhead.domain.metrics import Measure, Point
from riverhead.monitors.scans.source import ScanSource
from riverhead.warehouses.dialect import Sql, verbatim

_MAX_VALUES = 100  # of one column, so that a fault cannot add series without end
# Not every engine has grouping sets, so the rows are grouped by all columns, and each group is repeated for each.
_TEMPLATE = """\
SELECT {bucket}rh_column, rh_segment, rh_count, rh_total FROM (
SELECT *, DENSE_RANK() OVER (PARTITION BY rh_column ORDER BY rh_size DESC, rh_segment) AS rh_rank FROM (
SELECT *, SUM(rh_count) OVER (PARTITION BY {bucket}rh_column) AS rh_total,
  SUM(rh_count) OVER (PARTITION BY rh_column, rh_segment) AS rh_size FROM (
SELECT {bucket}rh_column, rh_segment, SUM(rh_part) AS rh_count FROM (
SELECT {bucket}rh_column, CASE rh_column {labels} END AS rh_segment, rh_part FROM (
SELECT {keys}, COUNT(*) AS rh_part FROM {rows} GROUP BY {keys}
) AS rh_joint CROSS JOIN ({columns}) AS rh_columns
) AS rh_repeated GROUP BY {bucket}rh_column, rh_segment
) AS rh_groups
) AS rh_sized
) AS rh_ranked WHERE rh_rank <= {most}"""


class SegmentQuery:
    def __init__(self, source: ScanSource, measures: Sequence[Measure]) -> None:
        self._source, self._measures = source, measures

    def tree(self) -> Sql:
        source = self._source
        labels = {f"rh_{n}": source.label(measure.column or "") for n, measure in enumerate(self._measures)}
        keys = ({"rh_bucket": source.bucket()} if source.time else {}) | labels
        rows = source.rows([exp.alias_(value, name, copy=False) for name, value in keys.items()])
        sql = _TEMPLATE.format(
            rows=source.dialect.render(rows),
            keys=", ".join(keys),
            bucket="rh_bucket, " if source.time else "",
            labels=" ".join(f"WHEN {n} THEN {name}" for n, name in enumerate(labels)),
            columns=" UNION ALL ".join(f"SELECT {n} AS rh_column" for n in range(len(labels))),
            most=_MAX_VALUES,
        )
        return verbatim(sql)

    def counts(self, rows: Sequence[tuple[Any, ...]]) -> dict[int, int]:
        return {int(row[0]) if self._source.time else 0: int(row[-1]) for row in rows}

    def points(self, rows: Sequence[tuple[Any, ...]]) -> Iterator[Point]:
        """Yield a point for each value and bucket that has rows. It rests on all the rows of its bucket."""
        source = self._source
        spans: list[tuple[datetime | None, datetime]] = [*source.buckets] or [(None, source.scan.end)]
        for *bucket, column, segment, count, total in sorted(rows):
            if 0 <= (position := int(bucket[0]) if bucket else 0) < len(spans):
                yield Point(self._measures[int(column)], *spans[position], float(count), int(total), segment)
