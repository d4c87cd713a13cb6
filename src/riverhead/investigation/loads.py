"""Compare the bad load of a source with its earlier loads, to say what is wrong with it and in which segment."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from statistics import median

from riverhead.domain.formats import plural
from riverhead.domain.investigations import Condition, Trouble
from riverhead.domain.metrics import DAY_SECONDS, ROW_COUNT, SEGMENT_ROWS, ScanKey
from riverhead.domain.runs import Window
from riverhead.domain.tables import TypeClass
from riverhead.investigation.core import segments
from riverhead.investigation.core.origins import Origin
from riverhead.investigation.core.rows import Row, is_whole, label
from riverhead.investigation.core.segments import Scored, Segment, Shares
from riverhead.investigation.core.symptoms import Kind, Symptom
from riverhead.investigation.leads import is_bad, query_of
from riverhead.investigation.probe import Probe, all_of, has_values, where
from riverhead.monitors.core.choices import is_sensitive, is_write_time, look_like_people
from riverhead.monitors.scans.source import Scan, ScanSource
from riverhead.privacy.core.values import kind_of_column

_DAY, _WEEK, _WEEKS = timedelta(days=1), timedelta(days=7), 3
_SAMPLE = 4_000  # rows of each of a load's bad ones, its good ones, and earlier loads
_MAX_LABEL_LENGTH, _MAX_LISTED = 60, 100
_TIMES = (TypeClass.DATE, TypeClass.TIMESTAMP, TypeClass.INSTANT)


def time_key(probe: Probe, node: str) -> ScanKey:
    """Return what dates a table's rows: its monitors' choice, or else its load time or any other."""
    if choices := probe.case.choices.get(node):
        return ScanKey(choices.time_column)
    times = [name for name in probe.readable(node) if probe.columns(node)[name].type_class in _TIMES]
    return ScanKey(next((probe.columns(node)[name].name for name in [*write_times(probe, node), *times]), None))


def write_times(probe: Probe, node: str) -> list[str]:
    definition = probe.case.tables[node].definition
    loaded_at = (definition.loaded_at_field if definition else None) or ""
    times = (name for name in probe.readable(node) if probe.columns(node)[name].type_class in _TIMES)
    return sorted(
        (name for name in times if is_write_time(name, loaded_at)), key=lambda name: name != loaded_at.lower()
    )


def days_of(rows: Iterable[Row], key: ScanKey) -> Window | None:
    """Return the whole days that these rows are dated, if all of them are."""
    found = [as_time(row.get((key.time_column or "").lower())) for row in rows]
    times = sorted(filter(None, found))
    if not times or None in found or not 1900 < times[0].year <= times[-1].year < 9000:
        return None
    first, last = (datetime.combine(each.date(), time(), UTC) for each in (times[0], times[-1]))
    return first, last + _DAY


def as_time(value: object) -> datetime | None:
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            return None
    if isinstance(value, datetime):
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    return datetime.combine(value, time(), UTC) if isinstance(value, date) else None


def during(probe: Probe, node: str, key: ScanKey, window: Window) -> tuple[str, str]:
    """Return SQL for whether a row is in a window and passes a monitor's filter, and for its time in seconds."""
    table, render = probe.case.tables[node].table, probe.dialect.render
    assert table
    value = ScanSource(Scan(table, tuple(probe.columns(node).values()), key, (), *window), probe.warehouse).time
    assert value
    seconds, (start, end) = render(value.seconds(*window)), (round(each.timestamp()) for each in window)
    exact = f"{seconds} >= {start} AND {seconds} < {end}" if value.kind is TypeClass.TEXT else ""
    return all_of(
        " ".join(render(value.between(*window)).split()), exact, (key.where and f"{key.where}\n") or ""
    ), seconds


class Load:
    """These are samples of a table's rows in a window and before it. With no window, the load is the whole table."""

    def __init__(self, probe: Probe, node: str, key: ScanKey, window: Window | None, symptom: Symptom | None) -> None:
        self._probe, self.node, self._symptom = probe, node, symptom
        self.window = window if key.time_column else None
        self.stored = {} if self.window else probe.case.earlier.get(node, {})
        self._filter = scope = (key.where and f"{key.where}\n") or ""
        period = "0"
        if self.window:
            start, end = self.window
            self._filter, _ = during(probe, node, key, self.window)
            # A rate of bad rows is steadier than a count, so it needs fewer days to compare with.
            scope, seconds = during(probe, node, key, (start - (1 if symptom else _WEEKS) * _WEEK, end))
            # The load is period 0, and each day before it is one of its own.
            period = f"LEAST(FLOOR(({seconds} - {start.timestamp():.0f}) / {DAY_SECONDS}.0), 0)"
        written = (key.time_column or "") if self.window else ""
        self._scope, self._time = (
            scope,
            probe.column(node, written.lower()) if written.lower() in probe.columns(node) else written,
        )
        self._names = probe.readable(node, symptom.columns if symptom else ())
        listed = "".join(f"{probe.column(node, name)}, " for name in self._names)
        flag = f"CASE WHEN {is_bad(probe, symptom)} THEN 1 ELSE 0 END" if symptom else "0"
        source = (
            f"(\n  SELECT {listed}{period} AS rh_period, {flag} AS rh_bad\n"
            f"  FROM {probe.table(node)} AS t\n  WHERE {all_of(scope)}\n) AS rh_rows"
        )
        sql = f"SELECT rh_period, COUNT(*), SUM(rh_bad)\nFROM {source}\nGROUP BY rh_period"
        counts = {int(row["period"]): row for row in probe.ask(node, sql, ["period", "rows", "bad"])}
        self._daily = {period: int(row["rows"]) for period, row in counts.items() if period}
        self.rows, self.bad_rows = (int(counts[0][name]) if 0 in counts else 0 for name in ("rows", "bad"))
        earlier = sum(self._daily.values())
        self.usual_rate = (
            sum(int(row["bad"]) for period, row in counts.items() if period) / earlier if earlier else None
        )
        probe.answer(self._summary())

        strata = [self.bad_rows, self.rows - self.bad_rows, earlier]
        self._rates = rates = [min(1, _SAMPLE / max(rows, 1)) for rows in strata]
        rate = (
            f"CASE WHEN rh_period < 0 THEN {rates[2]:.8f} WHEN rh_bad = 1 THEN {rates[0]:.8f} ELSE {rates[1]:.8f} END"
        )
        drawn = f"{probe.dialect.random} < {rate}"
        self._sample_sql = f"SELECT {listed}rh_period, rh_bad\nFROM {source}\nWHERE {drawn}\nLIMIT {4 * _SAMPLE}"

    @cached_property
    def _sample(self) -> list[Row]:
        rows = self._probe.ask(self.node, self._sample_sql, [*self._names, "rh_period", "rh_bad"])
        self._probe.answer(f"A sample of {plural(len(rows), 'row')} was searched for a segment.")
        return rows

    @property
    def now(self) -> list[Row]:
        return [row for row in self._sample if not row["rh_period"]]

    @property
    def earlier(self) -> list[Row]:
        return [row for row in self._sample if row["rh_period"]]

    @property
    def usual_rows(self) -> float | None:
        """Return how many rows the same days of earlier weeks had, or the whole table before."""
        if not self.window:
            return self.stored.get((ROW_COUNT, "", None))
        days, first = (self.window[1] - self.window[0]) / _DAY, min(self._daily, default=0)
        if not self._daily or days < 1 or days > 7:
            return None
        weeks = [
            sum(self._daily.get(day - back, 0) for day in range(round(days))) for back in (7, 14, 21) if -back >= first
        ]
        return median(weeks) if weeks else days * median(self._daily.values())

    @cached_property
    def _labels(self) -> dict[int, dict[str, str | None]]:
        """Return the values of the columns that may make a segment, for each row of the sample by its identity."""
        rows, columns = self._sample, []
        for name in self._names:
            values = {row[name] for row in rows} - {None}
            if not all(isinstance(each, str | int) or is_whole(each) for each in values) or is_sensitive(name):
                continue
            labels = {label(each) or "" for each in values}
            is_short = max(map(len, labels), default=0) <= _MAX_LABEL_LENGTH
            if labels and is_short and not (kind_of_column(name, labels) or look_like_people(labels)):
                columns.append(name)
        return {id(row): {name: label(row[name]) for name in columns} for row in rows}

    def scored(self, rows: Iterable[Row], score: Callable[[Row], float | None]) -> list[Scored]:
        rate = [self._rates[2 if row["rh_period"] else 1 - row["rh_bad"]] for row in rows]
        pairs = ((row, score(row), each) for row, each in zip(rows, rate, strict=True))
        return [
            Scored(self._labels[id(row)], float(value), 1 / each) for row, value, each in pairs if value is not None
        ]

    def conditions(
        self, score: Callable[[Row], float | None], but: Sequence[str], usual: float
    ) -> tuple[Condition, ...]:
        """Return the segment in which a score is off. `usual` is its mean, if there are no earlier rows to tell."""
        load, earlier = self.scored(self.now, score), self.scored(self.earlier, score)
        columns = [name for name in (load[0].labels if load else ()) if name not in but]
        return segments.find_conditions(load, earlier, segments.mean_score(earlier) if earlier else usual, columns)

    def flagged(
        self, trouble: Trouble, columns: Sequence[str], flag: Callable[[Row], bool], usual: float = 0
    ) -> Origin:
        """Return the origin of the rows that are flagged, or that the symptom makes bad."""
        column = columns[0] if len(columns) == 1 and trouble is not Trouble.DUPLICATES else None
        bad = [row for row in self.now if flag(row)]

        def score(row: Row) -> float | None:  # a null can have no wrong value
            return None if trouble is Trouble.VALUES and column and row.get(column, 0) is None else flag(row)

        found = self.conditions(score, () if trouble is Trouble.DUPLICATES else columns, usual) or self._by_key(
            bad, column
        )
        flags = self.scored(self.now, score)
        count = sum(row.weight for row in flags if row.score)
        is_exact = self._rates[0] == 1 and (self._rates[1] == 1 or all(row["rh_bad"] for row in bad))
        if bad and all(row["rh_bad"] for row in bad):
            count, is_exact = self.bad_rows, True
        if trouble is Trouble.DUPLICATES:  # each is counted once
            keys = {tuple(str(row[name]) for name in columns if name in row) for row in bad}
            count, is_exact = (len(keys), True) if self._rates[0] == 1 and len(keys) > 1 else (count / 2, False)
        return self.origin(
            trouble, column, segments.with_shares(found, flags), bad, round(count), is_estimate=not is_exact
        )

    def origin(
        self,
        trouble: Trouble,
        column: str | None,
        segment: Segment,
        bad: Sequence[Row],
        count: int,
        *,
        is_estimate: bool,
    ) -> Origin:
        probe, node, symptom = self._probe, self.node, self._symptom
        written = next(iter(write_times(probe, node)), "")
        times = sorted(filter(None, (as_time(row.get(written)) for row in bad)))
        # Of two copies, the later one is the fault.
        since = times[len(times) // 2 * (trouble is Trouble.DUPLICATES)] if times else self.window and self.window[0]
        inside = [self._condition(each) for each in segment.conditions]
        if symptom and bad and bad[0]["rh_bad"] and not has_values(symptom.condition):
            query = query_of(probe, symptom, self._filter)
        elif trouble in (Trouble.MISSING_ROWS, Trouble.NO_LOAD):
            query = self._count_by_day(inside)
        else:
            chosen = self._singling_out(bad, column) if len(bad) < len(self.now) else ""
            query = query_of(probe, Symptom(node, Kind.VALUE, (), chosen or all_of(*inside)), self._filter)
        spelled = {name: each.name for name, each in probe.columns(node).items()}
        conditions = tuple(Condition(spelled[each.column], each.values) for each in segment.conditions)
        segment = segment._replace(conditions=conditions)
        return Origin(node, trouble, "", column and spelled[column], segment, since, count, is_estimate, query, (node,))

    @cached_property
    def usual_shares(self) -> dict[tuple[str, ...], Shares]:
        """Return the shares of the values that recur from load to load, in the earlier rows or as monitors saw them."""
        columns = list(self._labels[id(self._sample[0])]) if self._sample else []
        counts: dict[str, dict[tuple[str | None, ...], float]] = defaultdict(dict)
        for (metric, column, value), rows in self.stored.items():
            if metric == SEGMENT_ROWS and column in columns and rows:
                counts[column][None if value == "NULL" else value,] = rows
        if not self.earlier:
            return {(name,): {key: n / sum(each.values()) for key, n in each.items()} for name, each in counts.items()}
        labels, periods = [self._labels[id(row)] for row in self.earlier], [row["rh_period"] for row in self.earlier]
        found: dict[tuple[str, ...], Shares] = {}
        for names, shares in segments.shares_by_columns(labels, columns).items():
            seen = {(tuple(row[name] for name in names), day) for row, day in zip(labels, periods, strict=True)}
            days = Counter(key for key, _ in seen)
            found[names] = {
                key: share for key, share in shares.items() if days[key] >= math.ceil(0.6 * len(self._daily))
            }
        return found

    def lost_segment(self, deficit: float) -> Segment:
        now = [self._labels[id(row)] for row in self.now]
        return segments.changed_segment(self.usual_shares, now, deficit) if now else Segment()

    def _singling_out(self, bad: Sequence[Row], column: str | None) -> str:
        """Return SQL for the bad rows by up to a hundred of their values, of a column that no good row shares."""
        marked = set(map(id, bad))
        good = [self._labels[id(row)] for row in self.now if id(row) not in marked]
        found = []
        for name in self._labels[id(bad[0])] if bad else ():
            values = {self._labels[id(row)][name] for row in bad} - {None}
            if values and values.isdisjoint(row[name] for row in good):
                found.append((name != column or len(values) > _MAX_LISTED, len(values), name, sorted(values, key=str)))
        if not found:
            return ""
        *_, name, listed = min(found)
        return self._probe.is_in(self.node, name, listed[:_MAX_LISTED], withheld=False)

    def _count_by_day(self, conditions: Sequence[str]) -> str:
        """Return the query that shows rows to be missing, since they cannot be shown themselves."""
        rows = f"FROM {self._probe.table(self.node)} AS t{where(self._scope, *conditions)}"
        if not self._time:
            return f"SELECT COUNT(*) AS row_count\n{rows}"
        return f"SELECT CAST({self._time} AS DATE) AS row_date, COUNT(*) AS row_count\n{rows}\nGROUP BY 1\nORDER BY 1"

    def _by_key(self, bad: Sequence[Row], column: str | None) -> tuple[Condition, ...]:
        """Name a few bad rows of a whole table by a column in which no good row has their values."""
        labels = [self._labels[id(row)] for row in bad]
        for name in labels[0] if labels and not self.window and self._rates[1] == 1 else ():
            values = {row[name] for row in labels}
            rows = sum(self._labels[id(row)][name] in values for row in self.now)
            if name != column and len(values) <= segments.MAX_VALUES and rows == len(bad) < len(self.now):
                return (Condition(name, tuple(sorted(values, key=str))),)
        return ()

    def _condition(self, condition: Condition) -> str:
        listed = self._probe.is_in(self.node, condition.column, condition.values, withheld=False)
        is_null = f"{self._probe.column(self.node, condition.column)} IS NULL"
        return (
            listed
            if None not in condition.values
            else is_null
            if len(condition.values) == 1
            else f"{listed} OR {is_null}"
        )

    def _summary(self) -> str:
        what = f"The load has {plural(self.rows, 'row')}" if self.window else f"It has {plural(self.rows, 'row')}"
        what += f", where {self.usual_rows:,.0f} are usual" if self.usual_rows is not None else ""
        if not self._symptom:
            return f"{what}."
        before = "" if self.usual_rate is None else f", against {self.usual_rate:.1%} in the week before"
        return f"{what}. {self.bad_rows / max(self.rows, 1):.1%} are bad{before}."
