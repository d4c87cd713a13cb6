"""Find the shortest condition that tells the bad rows of a load from its good ones, in weighted samples.

Every row has a score, such as whether it is null or how large it is. A segment holds nearly all of the scores' excess
over earlier loads, while the other rows have next to none. The search is greedy, one column at a time.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from riverhead.domain.investigations import Condition

Labels = Mapping[str, str | None]
Shares = Mapping[tuple[str | None, ...], float]  # by the values of some columns

MAX_VALUES, _MAX_CONDITIONS = 5, 3
_NEARLY_ALL, _PURE = 0.85, 0.9
_NEXT_TO_NONE = 0.25
_SURPRISE = 9  # minus the log of the chance that a segment may have
_MIN_T_SQUARED = 30
_PRIOR_ROWS = 5  # the weight of all earlier rows in the usual score of one value
_EACH_VALUE = 0.97  # of two segments that fit alike, the one with fewer values wins
FEW_VALUES = 60


class Scored(NamedTuple):
    labels: Labels
    score: float
    weight: float = 1  # how many rows it stands for


class Segment(NamedTuple):
    conditions: tuple[Condition, ...] = ()
    bad_share: float | None = None
    good_share: float | None = None


def holds(conditions: Iterable[Condition], labels: Labels) -> bool:
    return all(labels[each.column] in each.values for each in conditions)


def mean_score(rows: Iterable[Scored]) -> float:
    rows = list(rows)
    return sum(row.score * row.weight for row in rows) / (sum(row.weight for row in rows) or 1)


def find_conditions(
    load: Sequence[Scored], earlier: Sequence[Scored], usual: float, columns: Iterable[str]
) -> tuple[Condition, ...]:
    """Return the segment in which the load's scores differ from those of earlier rows, or else from `usual`."""
    found, columns = list[Condition](), list(columns)
    while len(found) < _MAX_CONDITIONS:
        splits = (split for name in columns for split in _splits(load, earlier, usual, name, is_first=not found))
        if not (best := max(splits, key=lambda split: split[0], default=None)):
            break
        found.append(best[1])
        columns.remove(best[1].column)
        load, earlier = ([row for row in rows if holds(found, row.labels)] for rows in (load, earlier))
        usual = mean_score(earlier) if len(earlier) > _PRIOR_ROWS else usual
    return tuple(found)


def with_shares(conditions: tuple[Condition, ...], flagged: Sequence[Scored]) -> Segment:
    """Return a segment with its share of the rows whose score is 1, and of those whose score is 0."""
    if not conditions:
        return Segment()
    inside = [(row.score, row._replace(score=holds(conditions, row.labels))) for row in flagged]
    bad, good = (round(mean_score(row for flag, row in inside if flag == wanted), 4) for wanted in (1, 0))
    return Segment(conditions, bad, good)


def _splits(
    load: Sequence[Scored], earlier: Sequence[Scored], usual: float, column: str, *, is_first: bool
) -> Iterator[tuple[float, Condition]]:
    """Yield the conditions on one column that would do as a segment, each with how much of the variance it explains."""
    total, weight_before, excess, weight, seen = (defaultdict[str | None, float](float) for _ in range(5))
    for labels, score, rows in earlier:
        total[labels[column]] += score * rows
        weight_before[labels[column]] += rows
    squares, is_flag = 0.0, all(row.score in (0, 1) for row in load)
    for labels, score, rows in load:
        value = labels[column]
        residual = score - (total[value] + usual * _PRIOR_ROWS) / (weight_before[value] + _PRIOR_ROWS)
        excess[value] += residual * rows
        weight[value] += rows
        seen[value] += bool(score) or not is_flag
        squares += residual**2 * rows
    all_excess, all_weight = sum(excess.values()), sum(weight.values())
    ranked = sorted(excess, key=lambda value: (-excess[value], value or ""))
    orders = [ranked] if is_flag else [ranked, ranked[::-1]]  # a size may move either way
    for values in (order[:count] for order in orders for count in range(1, min(MAX_VALUES + 1, len(ranked)))):
        inside, rows = sum(excess[value] for value in values), sum(weight[value] for value in values)
        mean, other_mean = inside / rows, (all_excess - inside) / (all_weight - rows)
        gain = inside * mean + (all_excess - inside) * other_mean - all_excess**2 / all_weight
        # Real tables have bad rows of their own, whose number varies. A segment with no good row stands out anyway.
        needed = 0.5 if is_first and mean >= _PURE * (1 - usual) else _NEARLY_ALL
        is_enough = 0 < needed * all_excess <= inside if is_flag else gain * len(load) > _MIN_T_SQUARED * squares
        surprise = (sum(seen[value] for value in values) - len(values)) * math.log(all_weight / rows)
        if is_enough and abs(other_mean) <= _NEXT_TO_NONE * abs(mean) and surprise >= _SURPRISE:
            yield gain * _EACH_VALUE ** len(values), Condition(column, _in_order(values))


def shares_by_columns(rows: Sequence[Labels], columns: Iterable[str]) -> dict[tuple[str, ...], Shares]:
    """Return the shares of the values of each column, and of each pair of columns that have few."""
    counts: dict[tuple[str, ...], Counter[tuple[str | None, ...]]] = {}
    for name in columns:
        counts[name,] = Counter((row[name],) for row in rows)
    few = [name for (name,), values in counts.items() if 1 < len(values) <= FEW_VALUES]
    for first, second in combinations(few[:10], 2):
        counts[first, second] = Counter((row[first], row[second]) for row in rows)
    return {names: {key: count / len(rows) for key, count in each.items()} for names, each in counts.items()}


def changed_segment(usual: Mapping[tuple[str, ...], Shares], now: Sequence[Labels], deficit: float) -> Segment:
    """Return the largest segment that has all but vanished, if it accounts for a load's `deficit` in rows."""
    found = []
    for names, shares in usual.items():
        counts = Counter(tuple(row[name] for name in names) for row in now)
        expected = {key: share * len(now) for key, share in shares.items()}
        least = _SURPRISE - 3 + math.log(len(shares) + 1)  # among many values, some vanish by chance
        gone = [key for key, rows in expected.items() if rows >= least and counts[key] <= rows / 10]
        gone = sorted(gone, key=lambda key: -shares[key])[: MAX_VALUES if len(names) == 1 else 1]
        if gone and (share := sum(shares[key] for key in gone)) >= (deficit - 0.15) / 2:
            conditions = tuple(Condition(name, _in_order(key[at] for key in gone)) for at, name in enumerate(names))
            left = sum(counts[key] for key in gone) / len(now)
            found.append((share * _EACH_VALUE ** (len(gone) + 4 * len(names)), Segment(conditions, share, left)))
    return max(found, key=lambda each: each[0], default=(0, Segment()))[1]


def surging_values(usual: Shares, now: Sequence[str | None]) -> set[str | None]:
    """Return the values that are new, or twice as common as usual. A column of ever new values has none."""
    counts = Counter(now)
    surging = {
        value
        for value, rows in counts.items()
        if rows >= 2 * (expected := usual.get((value,), 0) * len(now)) + 3 * math.sqrt(expected) + 3
    }
    return surging if sum(usual.values()) > 0.5 else set()


def _in_order(values: Iterable[str | None]) -> tuple[str | None, ...]:
    return tuple(sorted(values, key=lambda value: value or ""))
