"""Query Elementary's tables in the warehouse, a batch at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple

from riverhead.artifacts.files import MAX_ID_LENGTH
from riverhead.domain import elementary_relations as names
from riverhead.domain.tables import TypeClass
from riverhead.domain.values import parse_time
from riverhead.integrations.elementary.batches import group_by
from riverhead.integrations.elementary.rows import ElementaryRow, rows_of
from riverhead.integrations.elementary.schemas import ElementarySchema

_TIME_OF = {names.INVOCATIONS: "run_started_at", names.TEST_RESULTS: "detected_at"}
DAY_OF = {names.METRICS: "bucket_end", names.SNAPSHOTS: "detected_at"}
# The rows of one invocation, by table.
RunRows = dict[str, list[ElementaryRow]]


class ListedInvocation(NamedTuple):
    at: datetime
    invocation_id: str
    rows: int


class PastVerdict(NamedTuple):
    at: datetime
    failed: bool


class HistorySource:
    def __init__(self, schema: ElementarySchema) -> None:
        self.schema, self._dialect = schema, schema.warehouse.dialect
        self.unplaced: Counter[str] = Counter()  # rows with no invocation or no time, by table

    def sizes(self) -> dict[str, int]:
        """Return the row count of each history table."""
        counts = {name: self._select(name, "COUNT(*)") for name in names.HISTORY_TABLES}
        return {name: int(rows[0][0]) for name, rows in counts.items() if rows}

    def project(self) -> dict[str, list[ElementaryRow]]:
        return {name: self._rows(name, "1 = 1") for name in (*names.PROJECT_TABLES, names.COLUMNS)}

    def invocations(self) -> list[ListedInvocation]:
        """List the invocations, oldest first. One may have results without a row in `dbt_invocations`."""
        times: dict[str, datetime] = {}
        rows: Counter[str] = Counter()
        for name in names.RUN_TABLES:
            key, at = (self._column(name, column) for column in ("invocation_id", _TIME_OF.get(name, "generated_at")))
            for found, first, count in self._select(name, f"MIN({key}), MIN({at}), COUNT(*)", grouped_by=key):
                if found and len(str(found)) <= MAX_ID_LENGTH and (began := parse_time(str(first))):
                    times[str(found)] = min(began, times.get(str(found), began))
                    rows[str(found)] += int(count)
                else:
                    self.unplaced[name] += int(count)
        return sorted(ListedInvocation(at, key, rows[key]) for key, at in times.items())

    def runs(self, ids: Sequence[str], tables: Iterable[str] = names.RUN_TABLES) -> dict[str, RunRows]:
        found: dict[str, RunRows] = {key: {name: [] for name in names.RUN_TABLES} for key in ids}
        for name in tables:
            for row in self._rows(name, self._of_invocations(name, ids)):
                found[row.text("invocation_id") or ""][name].append(row)
        return found

    def samples(self, ids: Sequence[str]) -> dict[str, list[ElementaryRow]]:
        """Return the sample rows by the id of their test result.

        Passing tests are skipped: they have only the points of their charts, which are imported as metrics.
        """
        if not (tests := self.schema.elementary_name(names.TEST_RESULTS)):
            return {}
        condition = self._of_invocations(names.TEST_RESULTS, ids)
        results = f"SELECT id FROM {self.schema.sql(tests)} WHERE status <> 'pass' AND {condition}"
        rows = self._rows(names.SAMPLES, f"elementary_test_results_id IN ({results})")
        return group_by(rows, lambda row: row.text("elementary_test_results_id") or "")

    def anomaly_verdicts(self, since: datetime) -> dict[str, list[PastVerdict]]:
        """Return the runs in which each anomaly test passed or failed, oldest first, by the test's id."""
        name, needed = names.TEST_RESULTS, ("test_unique_id", "invocation_id", "detected_at", "status", "test_type")
        if not all(self.schema.has(self.schema.elementary_name(name) or "", column) for column in needed):
            return {}
        day = self._dialect.render(self._dialect.time_constant(datetime.combine(since, time(), UTC), TypeClass.DATE))
        where = "test_type = 'anomaly_detection' AND status IN ('pass', 'warn', 'fail')"
        values = "test_unique_id, MIN(detected_at), MAX(CASE WHEN status = 'pass' THEN 0 ELSE 1 END)"
        found = defaultdict(list)
        for test, at, failed in self._select(
            name, values, "test_unique_id, invocation_id", f"{where} AND CAST(detected_at AS DATE) >= {day}"
        ):
            if test and (detected_at := parse_time(str(at))):
                found[str(test)].append(PastVerdict(detected_at, bool(failed)))
        return {test: sorted(verdicts) for test, verdicts in found.items()}

    def days(self, name: str) -> dict[date, int]:
        """Return how many rows a table of measurements has for each day, oldest first."""
        day, counts = f"CAST({self._column(name, DAY_OF[name])} AS DATE)", {}
        for found, count in self._select(name, f"MIN({day}), COUNT(*)", grouped_by=day):
            if at := parse_time(str(found)):
                counts[at.date()] = int(count)
            else:
                self.unplaced[name] += int(count)
        return dict(sorted(counts.items()))

    def measurements(self, name: str, days: Sequence[date]) -> dict[str, list[ElementaryRow]]:
        """Return the measurements of some days, by the full name of the table that was measured."""
        constants = (self._dialect.time_constant(datetime.combine(day, time(), UTC), TypeClass.DATE) for day in days)
        rows = self._rows(name, f"CAST({DAY_OF[name]} AS DATE) IN ({', '.join(map(self._dialect.render, constants))})")
        return group_by(rows, lambda row: row.text("full_table_name") or "unknown")

    def _of_invocations(self, name: str, ids: Sequence[str]) -> str:
        return f"{self._column(name, 'invocation_id')} IN ({', '.join(map(self._dialect.literal, ids))})"

    def _column(self, name: str, column: str) -> str:
        """Return the column's name, or SQL for NULL if this version of Elementary lacks the column."""
        has_it = self.schema.has(self.schema.elementary_name(name) or "", column)
        return column if has_it else f"CAST(NULL AS {self._dialect.stored_types['text']})"

    def _select(self, name: str, values: str, grouped_by: str = "", where: str = "") -> list[tuple[Any, ...]]:
        if not (table := self.schema.elementary_name(name)):
            return []
        sql = f"SELECT {values} FROM {self.schema.sql(table)}{where and f' WHERE {where}'}"
        sql += grouped_by and f" GROUP BY {grouped_by}"
        return self.schema.warehouse.query(sql, f"size of {name}").rows

    def _rows(self, name: str, condition: str) -> list[ElementaryRow]:
        if not (table := self.schema.elementary_name(name)):
            return []
        sql = f"SELECT * FROM {self.schema.sql(table)} WHERE {condition}"
        return rows_of(self.schema.warehouse.query(sql, f"import {name}"))
