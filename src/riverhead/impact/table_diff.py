"""Compare one table of a branch with the environment's, in the warehouse."""

import math
import random
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from msgspec.structs import replace

from riverhead.domain.investigations import Condition
from riverhead.domain.tables import Table, TableColumn, TypeClass
from riverhead.impact.core.results import ColumnDiff, Diff, TimeRange
from riverhead.impact.diff_sql import DiffSql, Pair
from riverhead.investigation.core.rows import label
from riverhead.investigation.core.segments import FEW_VALUES, Scored, find_conditions
from riverhead.investigation.times import as_time
from riverhead.monitors.core.choices import is_sensitive, is_write_time, look_like_people
from riverhead.privacy.core.credentials import is_secret_name
from riverhead.privacy.core.names import snake_case
from riverhead.privacy.core.values import kind_of_value
from riverhead.warehouses.base import Warehouse

_TIMES = (TypeClass.DATE, TypeClass.TIMESTAMP, TypeClass.INSTANT)
_LOAD_TIME = re.compile(r"(^|_)(loaded|load|synced|etl|elt|ingested|extracted|emitted|dbt|fivetran|airbyte|sdc)(_|$)")
_SAMPLE_ROWS, _MAX_LABELS, _MAX_CANDIDATES, _MIN_ROWS_PER_VALUE = 1_000, 6, 30, 10


class DiffPlan(NamedTuple):
    """What is known of a table before it is read. Columns are named in lower case."""

    tables: tuple[Table, Table]  # before and after
    keys: Mapping[tuple[str, ...], bool] = {}  # each with whether it is known to be unique before
    edited: Collection[str] = ()  # the columns whose SQL has changed
    is_volatile: Callable[[str], bool] = lambda name: False  # it depends on when it is built
    personal: Callable[[list[str]], Collection[str]] = lambda names: ()
    shows_values: bool = True
    event_time: str | None = None
    edited_words: Collection[str] = ()  # the words that edits above it have added or taken away
    may_lack_times: Callable[[], bool] = lambda: True  # whether a shorter history can be other than the edits' doing


class _Totals(NamedTuple):
    rows: int
    nulls: dict[str, int]
    sums: dict[str, float | None]
    times: list[datetime | None]


class TableDiff:
    def __init__(self, warehouses: tuple[Warehouse, Warehouse], plan: DiffPlan) -> None:
        """Rows are matched only if both sides have the same warehouse."""
        self._warehouses, self._plan, dialect = warehouses, plan, warehouses[1].dialect
        sides = list(zip(warehouses, plan.tables, strict=True))
        self._columns = [{each.name.lower(): each for each in at.columns(table)} for at, table in sides]
        filters = [at.required_filter(table) for at, table in sides]
        self._sql = DiffSql(dialect, [dialect.relation(table) for table in plan.tables], filters)
        old, new = self._columns
        self._pairs = {name: Pair(old[name], column) for name, column in new.items() if name in old}
        self._hidden = {name for name in old | new if is_secret_name(name)} | set(plan.personal(list(old | new)))
        self._ignored = {name for name, pair in self._pairs.items() if self._is_load_time(name, pair)}

    def run(self) -> Diff:
        time = self._time_column()
        totals, times = [self._totals(side, time) for side in (0, 1)], None
        if time and (times := self._shared_range(time, *totals)):
            self._sql.restrict(times, time)
            whole, totals = totals, [self._totals(side, None) for side in (0, 1)]
            left_out = [each.rows - part.rows for each, part in zip(whole, totals, strict=True)]
            times = replace(times, left_out_before=left_out[0], left_out_after=left_out[1])
        diff, changed = Diff(totals[0].rows, totals[1].rows, time_range=times), dict[str, int]()
        usable = [
            name for name, pair in self._pairs.items() if name not in self._ignored and self._sql.is_comparable(pair)
        ]
        usable = sorted(usable, key=lambda name: name not in self._plan.edited)[
            : self._warehouses[1].dialect.max_aggregates // 2
        ]
        can_join = self._warehouses[0] is self._warehouses[1] and "investigations" not in self._warehouses[1].lacks
        if can_join and (key := self._key(usable)):
            diff, changed = self._joined(diff, key, [name for name in usable if name not in key], totals)
        columns = tuple(self._column(name, totals, changed, diff) for name in self._columns[0] | self._columns[1])
        moved = (diff.rows_added, diff.rows_removed, diff.rows_repeated, diff.rows_after - diff.rows_before)
        differs = any(moved) or any(each.differs and each.type_before for each in columns)
        exact = [self._pairs[name] for name in usable if not self._sql.tolerance(self._pairs[name])]
        if can_join and exact and not (diff.key or differs):  # totals miss a change of text
            diff = replace(diff, rows_unmatched=int(self._ask(1, self._sql.unmatched(exact))[0][0] or 0))
        left = tuple(pair.name for name, pair in self._pairs.items() if name not in usable)
        return replace(diff, columns=columns, differs=differs or bool(diff.rows_unmatched), not_compared=left)

    def _is_load_time(self, name: str, pair: Pair) -> bool:
        is_named = pair.kind in _TIMES and bool(_LOAD_TIME.search(snake_case(name)))
        if name in self._plan.edited:
            return is_named and self._plan.is_volatile(name)
        return is_named or name == "dbt_scd_id" or self._plan.is_volatile(name)

    def _time_column(self) -> Pair | None:
        """Return the column that dates the rows, unless the edits have to do with time."""
        times = [name for name, pair in self._pairs.items() if pair.kind in _TIMES]
        if any(name in self._plan.edited or name in self._plan.edited_words for name in times):
            return None
        times = [name for name in times if name not in self._ignored and name not in self._hidden]
        chosen = [name for name in times if name == self._plan.event_time]
        return next((self._pairs[name] for name in chosen or times if chosen or not is_write_time(name, None)), None)

    def _totals(self, side: int, time: Pair | None) -> _Totals:
        columns, sql, dialect = self._columns[side], self._sql, self._warehouses[1].dialect
        summed = [name for name, each in columns.items() if self._has_total(name, each)]
        wanted = ["COUNT(*)", *map(sql.count, columns.values()), *(sql.total(columns[name]) for name in summed)]
        wanted += [f"{end}({dialect.quoted(time[side].name)})" for end in ("MIN", "MAX")] if time else []
        parts = (wanted[at : at + dialect.max_aggregates] for at in range(0, len(wanted), dialect.max_aggregates))
        rows, *found = (value for part in parts for value in self._ask(side, sql.aggregates(side, part))[0])
        values = iter(found)
        nulls = {name: int(rows) - int(next(values) or 0) for name in columns}
        sums = {name: _finite(next(values)) for name in summed}
        return _Totals(int(rows), nulls, sums, list(map(as_time, values)))

    def _has_total(self, name: str, column: TableColumn) -> bool:
        return column.type_class in (TypeClass.NUMBER, TypeClass.BOOLEAN) and name not in self._hidden

    def _shared_range(self, time: Pair, before: _Totals, after: _Totals) -> TimeRange | None:
        """Return the times that both have. At an end where they differ, the last shared one may be partly loaded."""
        (first, last), (new_first, new_last) = before.times, after.times
        if not (first and last and new_first and new_last) or (first, last) == (new_first, new_last):
            return None
        is_shorter = first != new_first or new_last < last
        may_cut = is_shorter and self._plan.may_lack_times()
        step = timedelta(days=1) if time.kind is TypeClass.DATE else timedelta(seconds=1)
        latest_start, earliest_end = (
            max(first, new_first).replace(microsecond=0),
            min(last, new_last).replace(microsecond=0),
        )
        cuts_start, cuts_end = may_cut and first != new_first, new_last > last or (may_cut and new_last < last)
        if not (cuts_start or cuts_end) or earliest_end - latest_start <= step:
            return None
        return TimeRange(time.name, latest_start + step if cuts_start else None, earliest_end if cuts_end else None)

    def _key(self, usable: Collection[str]) -> Sequence[str]:
        """Return a key that identifies the rows before. One that is not edited matches more of them."""
        keys = [(key, is_sure) for key, is_sure in self._plan.keys.items() if all(name in usable for name in key)]
        for key, is_sure in sorted(
            keys, key=lambda each: (any(name in self._plan.edited for name in each[0]), not each[1])
        ):
            if is_sure or not int(self._ask(0, self._sql.repeated_keys([self._pairs[name] for name in key]))[0][0]):
                return key
        return ()

    def _joined(
        self, diff: Diff, key: Sequence[str], compared: Sequence[str], totals: Sequence[_Totals]
    ) -> tuple[Diff, dict[str, int]]:
        labels, usual = self._labels([name for name in compared if name not in self._plan.edited], diff.rows_before)
        nullable = [name for name in key if any(each.nulls[name] for each in totals)]
        parts = ([self._pairs[name] for name in names] for names in (key, nullable, compared, labels))
        groups = self._ask(1, self._sql.join(*parts))
        width = len(compared) + 3
        added, removed, changed, *by_column = (
            int(each or 0) for each in (groups[0][:width] if groups else [0] * width)
        )
        if len(key) == 1:  # rows without a key can only be counted
            more = totals[1].nulls[key[0]] - totals[0].nulls[key[0]]
            added, removed = added + max(more, 0), removed + max(-more, 0)
        repeated = (diff.rows_after - added) - (diff.rows_before - removed)
        different = [(dict(zip(labels, map(label, row[width + 1 :]), strict=True)), int(row[width])) for row in groups]
        segment = _segment(different, usual, diff.rows_before) if labels and groups else ()
        inside = sum(n for row, n in different if all(row[each.column] in each.values for each in segment))
        found = replace(
            diff,
            key=tuple(self._pairs[name].name for name in key),
            rows_added=added,
            rows_removed=removed,
            rows_changed=changed,
            rows_repeated=max(repeated, 0),
            segment=segment,
            segment_share=inside / sum(n for _, n in different) if segment else None,
        )
        return found, dict(zip(compared, by_column, strict=True))

    def _labels(self, names: Sequence[str], rows: int) -> tuple[list[str], list[dict[str, str | None]]]:
        """Return the columns with few values that may be shown, and a sample of their rows."""
        plain = (name for name in names if self._is_plain(self._pairs[name]))
        names = [name for name in plain if name not in self._hidden and not is_sensitive(name)][:_MAX_CANDIDATES]
        if not (names and rows and self._plan.shows_values):
            return [], []
        found = self._ask(0, self._sql.sample(0, [self._pairs[name] for name in names], _SAMPLE_ROWS / rows))
        sample = [dict(zip(names, map(label, row), strict=True)) for row in found]
        values = {name: {row[name] for row in sample} for name in names}
        most = min(FEW_VALUES, len(sample) // _MIN_ROWS_PER_VALUE)
        few = [name for name in names if 1 < len(values[name]) <= most and _may_be_shown(values[name])]
        return sorted(few, key=lambda name: self._pairs[name].kind is TypeClass.NUMBER)[:_MAX_LABELS], sample

    def _is_plain(self, pair: Pair) -> bool:
        return pair.kind in (TypeClass.TEXT, TypeClass.BOOLEAN, TypeClass.NUMBER) and not self._sql.tolerance(pair)

    def _column(self, name: str, totals: Sequence[_Totals], changed: dict[str, int], diff: Diff) -> ColumnDiff:
        old, new = (columns.get(name) for columns in self._columns)
        nulls, sums = [each.nulls.get(name) for each in totals], [each.sums.get(name) for each in totals]
        spelling, types = (
            (new or self._columns[0][name]).name,
            [each.data_type if each else None for each in (old, new)],
        )
        found = ColumnDiff(spelling, types[0], types[1], nulls[0], nulls[1], sums[0], sums[1], changed.get(name))
        if not (old and new):
            return found
        bare = self._warehouses[1].dialect.types.bare
        if bare(old.data_type) != bare(new.data_type):
            return found
        if name in self._ignored:
            return replace(found, differs=False)
        if name in changed:  # other rows move every total, which says nothing of this column
            return replace(found, differs=bool(changed[name]))
        tolerance = self._sql.tolerance(self._pairs[name]) or 1e-9
        is_close = math.isclose(sums[0] or 0, sums[1] or 0, rel_tol=tolerance, abs_tol=tolerance * 1e3)
        return replace(found, differs=name not in map(str.lower, diff.key) and not (is_close and nulls[0] == nulls[1]))

    def _ask(self, side: int, sql: str) -> list[tuple[Any, ...]]:
        return list(self._warehouses[side].query(sql, f"data diff of {self._plan.tables[1].full_name}").rows)


def _segment(
    different: Sequence[tuple[dict[str, str | None], int]], usual: Sequence[dict[str, str | None]], rows: int
) -> tuple[Condition, ...]:
    """Return the condition that the different rows share, set against the table as a whole."""
    labels, counts = zip(*different, strict=True)
    drawn = random.Random(0).choices(labels, counts, k=min(sum(counts), _SAMPLE_ROWS))
    load = [Scored(each, 1, sum(counts) / len(drawn)) for each in drawn]
    load += (Scored(each, 0, rows / len(usual)) for each in usual)
    found = find_conditions(load, [], 0, labels[0])
    return found if all(_may_be_shown(each.values) for each in found) else ()


def _may_be_shown(values: Collection[str | None]) -> bool:
    return not (look_like_people(values) or any(map(kind_of_value, values)))


def _finite(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
