"""Match rows of two tables by the columns that they share, and tell how some rows' values differ from the rest."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from statistics import fmean, pstdev
from typing import Any

Row = Mapping[str, Any]  # by the columns' names in lower case
_IDENTIFIER = re.compile(r"(^|_)(id|key|sk|pk|uuid)$")
_MAX_LINK_COLUMNS = 5
_MIN_ROWS = 10
_LEAST_SPREAD = 0.1  # of logarithms, so that a slight move of a constant is not odd


def label(value: object) -> str | None:
    """Return a value as text that is the same after a cast between a number and a text, or a time and its date."""
    if isinstance(value, datetime):
        return (value.astimezone(UTC) if value.tzinfo else value).date().isoformat()
    if isinstance(value, float | Decimal) and math.isfinite(value) and value == int(value):
        return str(int(value))
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def keys_of(rows: Iterable[Row], columns: Sequence[str]) -> list[tuple[str | None, ...]]:
    return [tuple(label(row[name]) for name in columns) for row in rows]


def choose_link(rows: Sequence[Row], columns: Iterable[str]) -> list[str]:
    """Return the few columns that best identify these rows. An id alone may recur in another input of a union."""
    distinct = {
        name: len(set(keys_of(rows, [name])))
        for name in columns
        if name in rows[0] and all(isinstance(row[name], str | int | date) or is_whole(row[name]) for row in rows)
    }
    ids = [name for name in distinct if _IDENTIFIER.search(name) and 2 * distinct[name] >= max(distinct.values())]
    ranked = sorted(distinct, key=lambda name: (name not in ids, isinstance(rows[0][name], date), -distinct[name]))
    # A time may fall on another day after a cast, so it is used only if there is no id.
    return [name for name in ranked if not (ids and isinstance(rows[0][name], date))][:_MAX_LINK_COLUMNS]


def is_whole(value: object) -> bool:
    return isinstance(value, Decimal) and value.as_tuple().exponent == 0


def is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def size(value: Any) -> float | None:
    """Return the logarithm of a number's size or of a text's length, unless it has none."""
    magnitude = abs(float(value)) if is_number(value) else len(value) if isinstance(value, str) else 0
    return math.log(magnitude) if 0 < magnitude < math.inf else None


def is_not_positive(value: Any) -> bool:
    return is_number(value) and not 0 < float(value) < math.inf


def oddity(values: Sequence[Any], usual: Sequence[Any]) -> float:
    """Return how unlike the usual values these are. From 1 on, chance and the choice of the rows do not explain it."""
    present, others = ([each for each in group if each is not None] for group in (values, usual))
    if len(others) < _MIN_ROWS or not values:
        return 0
    scores = [_excess(1 - len(present) / len(values), 1 - len(others) / len(usual))]
    if present:
        counts = Counter(map(label, others))
        # The values that were seen only once tell how often a new one is to be expected.
        new_anyway = sum(count == 1 for count in counts.values()) / len(others)
        scores.append(_excess(fmean(label(each) not in counts for each in present), new_anyway))
        scores.append(_excess(fmean(map(is_not_positive, present)), fmean(map(is_not_positive, others))))
    sizes, usual_sizes = ([each for each in map(size, group) if each is not None] for group in (present, others))
    if sizes and len(usual_sizes) >= _MIN_ROWS:
        scores.append(abs(fmean(sizes) - fmean(usual_sizes)) / (2.5 * max(pstdev(usual_sizes), _LEAST_SPREAD)))
    return max(scores)


def are_copies(rows: Sequence[Row], ignored: Iterable[str]) -> bool:
    """Return whether most of these rows are repeated in all their other columns."""
    columns = list(rows[0].keys() - set(ignored))
    counts = Counter(tuple(str(row[name]) for name in columns) for row in rows)
    return len(columns) > 1 and 2 * sum(count for count in counts.values() if count > 1) > len(rows)


def _excess(share: float, usual: float) -> float:
    return (share - usual) / 0.7
