"""Count and sample the bad load of a source beside its earlier loads."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import cached_property
from statistics import median

from riverhead.domain.formats import plural
from riverhead.domain.investigations import Condition
from riverhead.domain.metrics import DAY_SECONDS, ROW_COUNT, SEGMENT_ROWS, ScanKey
from riverhead.domain.runs import Window
from riverhead.investigation.core import segments
from riverhead.investigation.core.rows import Row, is_whole, label
from riverhead.investigation.core.segments import Labels, Scored, Segment, Shares
from riverhead.investigation.core.symptoms import Symptom
from riverhead.investigation.leads import is_bad
from riverhead.investigation.probe import Probe, all_of
from riverhead.investigation.times import during, filter_of
from riverhead.monitors.core.choices import is_sensitive, look_like_people
from riverhead.privacy.core.values import kind_of_column

_DAY, _WEEK, _WEEKS = timedelta(days=1), timedelta(days=7), 3
_SAMPLE = 4_000  # rows of each of a load's bad ones, its good ones, and earlier loads
_MAX_LABEL_LENGTH = 60


class Load:
    """These are samples of a table's rows in a window and before it. With no window, the load is the whole table."""

    def __init__(self, probe: Probe, node: str, key: ScanKey, window: Window | None, symptom: Symptom | None) -> None:
        self.probe, self.node, self.key, self.symptom = probe, node, key, symptom
        self.window = window if key.time_column else None
        self.stored = {} if self.window else probe.case.earlier.get(node, {})
        self.filter = self.scope = filter_of(key)  # SQL for the load, and for the rows that it is compared with too
        period = "0"
        if self.window:
            start, end = self.window
            self.filter, _ = during(probe, node, key, self.window)
            # A rate of bad rows is steadier than a count, so it needs fewer days to compare with.
            self.scope, seconds = during(probe, node, key, (start - (1 if symptom else _WEEKS) * _WEEK, end))
            # The load is period 0, and each day before it is one of its own.
            period = f"LEAST(FLOOR(({seconds} - {start.timestamp():.0f}) / {DAY_SECONDS}.0), 0)"
        self._names = probe.readable(node, symptom.columns if symptom else ())
        listed = "".join(f"{probe.column(node, name)}, " for name in self._names)
        flag = f"CASE WHEN {is_bad(probe, symptom)} THEN 1 ELSE 0 END" if symptom else "0"
        source = (
            f"(\n  SELECT {listed}{period} AS rh_period, {flag} AS rh_bad\n"
            f"  FROM {probe.table(node)} AS t\n  WHERE {all_of(self.scope)}\n) AS rh_rows"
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
        rows = self.probe.ask(self.node, self._sample_sql, [*self._names, "rh_period", "rh_bad"])
        self.probe.answer(f"A sample of {plural(len(rows), 'row')} was searched for a segment.")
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

    @property
    def has_all_bad(self) -> bool:
        return self._rates[0] == 1

    @property
    def has_all_good(self) -> bool:
        return self._rates[1] == 1

    def labels(self, row: Row) -> Labels:
        return self._labels[id(row)]

    def scored(self, rows: Sequence[Row], score: Callable[[Row], float | None]) -> list[Scored]:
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

    def _summary(self) -> str:
        what = f"The load has {plural(self.rows, 'row')}" if self.window else f"It has {plural(self.rows, 'row')}"
        what += f", where {self.usual_rows:,.0f} are usual" if self.usual_rows is not None else ""
        if not self.symptom:
            return f"{what}."
        before = "" if self.usual_rate is None else f", against {self.usual_rate:.1%} in the week before"
        return f"{what}. {self.bad_rows / max(self.rows, 1):.1%} are bad{before}."
