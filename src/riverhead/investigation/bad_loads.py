"""Describe a bad load as an origin: its rows, their segment, since when, and the query that shows them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from riverhead.domain.investigations import Condition, Trouble
from riverhead.investigation.core import segments
from riverhead.investigation.core.origins import Origin
from riverhead.investigation.core.rows import Row
from riverhead.investigation.core.segments import Segment
from riverhead.investigation.core.symptoms import Kind, Symptom
from riverhead.investigation.leads import query_of
from riverhead.investigation.loads import Load
from riverhead.investigation.probe import all_of, has_values, where
from riverhead.investigation.times import as_time, write_times

_MAX_LISTED = 100


def flagged(load: Load, trouble: Trouble, columns: Sequence[str], flag: Callable[[Row], bool], usual: float) -> Origin:
    """Return the origin of the rows that are flagged. `usual` is their share, if there are no earlier rows to tell."""
    are_duplicates, bad = trouble is Trouble.DUPLICATES, [row for row in load.now if flag(row)]
    column = columns[0] if len(columns) == 1 and not are_duplicates else None

    def score(row: Row) -> float | None:  # a null can have no wrong value
        return None if trouble is Trouble.VALUES and column and row.get(column, 0) is None else flag(row)

    conditions = load.conditions(score, () if are_duplicates else columns, usual)
    if not (conditions or load.window) and load.has_all_good:  # a few rows of a whole table are named by their key
        few = (each for each in _own_values(load, bad) if len(each.values) <= segments.MAX_VALUES)
        conditions = tuple(each for each in few if each.column != column)[:1]
    flags, symptom = load.scored(load.now, score), load.symptom
    is_symptom = symptom and bad and all(row["rh_bad"] for row in bad)
    count, is_exact = sum(row.weight for row in flags if row.score), load.has_all_bad and load.has_all_good
    count, is_exact = (load.bad_rows, True) if is_symptom else (count, is_exact)
    if are_duplicates:  # each is counted once
        keys = {tuple(str(row[name]) for name in columns if name in row) for row in bad}
        count, is_exact = (len(keys), True) if load.has_all_bad and len(keys) > 1 else (count / 2, False)

    origin = estimated(load, trouble, column, segments.with_shares(conditions, flags), count, bad, columns)
    if symptom and is_symptom and not has_values(symptom.condition):
        origin = origin._replace(query=query_of(load.probe, symptom, load.filter))
    elif own := list(_own_values(load, bad)):
        best = min(own, key=lambda each: (each.column != column or len(each.values) > _MAX_LISTED, len(each.values)))
        origin = origin._replace(query=_rows_in(load, [Condition(best.column, best.values[:_MAX_LISTED])]))
    return origin._replace(is_estimate=not is_exact)


def estimated(
    load: Load,
    trouble: Trouble,
    column: str | None,
    segment: Segment,
    count: float,
    bad: Sequence[Row],
    key: Sequence[str] = (),
) -> Origin:
    """Return the origin of about so many rows in a segment. `bad` are rows that tell when they were loaded."""
    written = next(iter(write_times(load.probe, load.node)), "")
    copies = defaultdict(list)
    for row in bad:
        if time := as_time(row.get(written)):
            copies[str([row.get(name) for name in key])].append(time)
    # Of two copies, the later one is the fault.
    later = [time for times in copies.values() for time in sorted(times)[1:] if trouble is Trouble.DUPLICATES]
    since = min(later or chain(*copies.values()), default=load.window and load.window[0])
    are_missing = trouble in (Trouble.MISSING_ROWS, Trouble.NO_LOAD)
    query = (_count_by_day if are_missing else _rows_in)(load, segment.conditions)
    spelled = {name: each.name for name, each in load.probe.columns(load.node).items()}
    segment = segment._replace(conditions=tuple(Condition(spelled[c.column], c.values) for c in segment.conditions))
    column = column and spelled[column]
    return Origin(load.node, trouble, "", column, segment, since, round(count), True, query, (load.node,))


def _own_values(load: Load, bad: Sequence[Row]) -> Iterator[Condition]:
    """Yield the bad rows' values of each column in which no good row has any of them."""
    marked = set(map(id, bad))
    good = [load.labels(row) for row in load.now if id(row) not in marked]
    for name in load.labels(bad[0]) if bad and good else ():
        values = {load.labels(row)[name] for row in bad}
        if values.isdisjoint(row[name] for row in good):
            yield Condition(name, tuple(sorted(values, key=str)))


def _rows_in(load: Load, conditions: Sequence[Condition]) -> str:
    inside = all_of(*(_as_sql(load, each) for each in conditions))
    return query_of(load.probe, Symptom(load.node, Kind.VALUE, (), inside), load.filter)


def _count_by_day(load: Load, conditions: Sequence[Condition]) -> str:
    """Return the query that shows rows to be missing, since they cannot be shown themselves."""
    probe, node, time = load.probe, load.node, load.key.time_column
    rows = f"FROM {probe.table(node)} AS t{where(load.scope, *(_as_sql(load, each) for each in conditions))}"
    if not (time and load.window):
        return f"SELECT COUNT(*) AS row_count\n{rows}"
    time = probe.column(node, time.lower()) if time.lower() in probe.columns(node) else time
    return f"SELECT CAST({time} AS DATE) AS row_date, COUNT(*) AS row_count\n{rows}\nGROUP BY 1\nORDER BY 1"


def _as_sql(load: Load, condition: Condition) -> str:
    name, values = condition.column, condition.values
    listed = [load.probe.is_in(load.node, name, values, withheld=False)] if values != (None,) else []
    return " OR ".join([*listed, *[f"{load.probe.column(load.node, name)} IS NULL"] * (None in values)])
