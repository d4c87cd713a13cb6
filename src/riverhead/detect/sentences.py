"""Word the sentences of verdicts. They do not name the metric, which the caller puts in front."""

import math

from riverhead.domain.formats import duration, plural
from riverhead.domain.metrics import DAY_SECONDS, Shape, State, Verdict

SIGNED = (Shape.LEVEL, Shape.SUM, Shape.EXTREME)
_WHOLE = (Shape.COUNT, Shape.TOTAL, Shape.SIZE, Shape.PART)
_SECONDS = (Shape.GAP, Shape.AGE, Shape.DURATION)
_TIME_UNITS = (("day", DAY_SECONDS, 2), ("hour", 3_600, 2), ("minute", 60, 2), ("second", 1, 0))
_MAX_DIGITS = 15

FRESH_VIEW = Verdict(State.NORMAL, "This view is fresh, because none of its parents is stale.")
EXCLUDED = Verdict(State.EXCLUDED, "This value is excluded: it is not checked, and not used for the baseline.")


def amount(value: float, shape: Shape, digits: int = 3) -> str:
    if shape in _SECONDS:
        unit, size = next((unit, size) for unit, size, least in _TIME_UNITS if abs(value) >= least * size)
        number = _number(value / size, digits - 1)
        return f"{number} {unit}" + ("" if number == "1" else "s")
    number = _number(round(value) if shape in _WHOLE else value, digits)
    return f"{number}%" if shape is Shape.PERCENT else number


def against_range(
    value: float, low: float | None, high: float | None, shape: Shape, *, far: bool = False, label: str = "expected"
) -> str:
    """Return a phrase such as "0 is far below the expected 940 to 1,060". An unmonitored side has no edge."""
    low, high = _reachable(low, high, shape)
    crossed = low if low is not None and value < low else high if high is not None and value > high else None
    # Enough digits to tell the value from the edge that it crossed.
    digits = 3
    while (
        crossed is not None and digits < _MAX_DIGITS and amount(value, shape, digits) == amount(crossed, shape, digits)
    ):
        digits += 1
    side = "within" if crossed is None else ("far " if far else "") + ("below" if value < crossed else "above")
    return f"{amount(value, shape, digits)} is {side} the {label} {span(low, high, shape, digits)}"


def rebuilt_early(age: float, allowed: float) -> str:
    return f"The model was rebuilt {duration(allowed - age)} early, {duration(age)} after its previous build."


def span(low: float | None, high: float | None, shape: Shape, digits: int = 3) -> str:
    edges = [amount(edge, shape, digits) for edge in _reachable(low, high, shape) if edge is not None]
    if len(edges) == 1:
        return f"{'maximum' if low is None else 'minimum'} of {edges[0]}"
    return " to ".join(dict.fromkeys(edges))


def _reachable(low: float | None, high: float | None, shape: Shape) -> tuple[float | None, float | None]:
    if shape not in _WHOLE:
        return low, high
    return (None if low is None else math.ceil(low)), (None if high is None else math.floor(high))


def shifted(value: float, before: float, shape: Shape, seconds: float) -> str:
    side = "up" if value > before else "down"
    now, then = amount(value, shape), amount(before, shape)
    return f"{now} is {side} from about {then}, and this new level has lasted {duration(seconds)}"


def stalled(value: float, expected: float, shape: Shape, seconds: float) -> str:
    if shape is Shape.TOTAL:
        now, usual = amount(value, shape), amount(expected, shape)
        return f"The count has stayed at {now} for {duration(seconds)}, but about {usual} was expected by now"
    return f"There have been no rows for {duration(seconds)}, which is an unusually long gap"


def idle(seconds: float) -> str:
    return f"There have been no rows for {duration(seconds)}. New rows are not expected at this time."


def static(seconds: float) -> str:
    return f"No change has been seen in {plural(int(seconds // DAY_SECONDS), 'day')}, so the table is taken as static."


def resized(value: float, before: float) -> str:
    return f"The table went from {amount(before, Shape.SIZE)} to {amount(value, Shape.SIZE)} rows."


def learning(missing: int, trained_on: int, what: str = "more point") -> Verdict:
    return Verdict(State.LEARNING, f"Still learning: {plural(missing, what)} needed.", trained_on=trained_on)


def false_alarm(value: float, shape: Shape) -> str:
    return f"{amount(value, shape)} was marked as normal."


def new_level(value: float, shape: Shape) -> str:
    return f"{amount(value, shape)} was accepted as the new normal."


ZERO = "The value is 0, which fails because fail_on_zero is set."


def _number(value: float, digits: int) -> str:
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text
