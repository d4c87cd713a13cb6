"""Judge the series whose very appearance is a fault, and for which the detector has no history."""

from collections.abc import Sequence
from datetime import datetime
from statistics import median

from riverhead.detect.detections import MIN_POINTS
from riverhead.detect.sentences import amount
from riverhead.domain.metrics import NOT_FINITE, ROW_COUNT, SEGMENT_ROWS, Series, Shape, State, StoredPoint, Verdict

_MIN_ROWS = 20
_SURGE, _NULL_SURGE = 1.5, 0.1  # times the usual rows of all segments together
_MIN_PERCENT, _MIN_NEW_PERCENT = 1.0, 5.0


def newcomer_verdict(
    series: Series, points: Sequence[StoredPoint], index: int, began: datetime | None, usual_rows: int
) -> Verdict | None:
    """Return the verdict on values that are not finite, or on a new segment that has many rows at once."""
    value, is_new = points[index].value, began is not None and points[0].end > began
    if series.metric == NOT_FINITE:  # it has no point where it is zero
        is_usual = index >= MIN_POINTS or not is_new
        usual = median(point.value for point in points[: index or 1]) if is_usual else 0.0
        high = 2 * usual + _MIN_PERCENT
        # A column that has never had a finite value is not normal for being old.
        state = State.ANOMALOUS if value > high or value == 100 else State.NORMAL
        sentence = f"{amount(value, Shape.PERCENT)} of the values are NaN or infinite"
        return Verdict(state, f"{sentence}, and usually {amount(usual, Shape.PERCENT)} are.", usual, 0.0, high)
    if (
        series.metric == SEGMENT_ROWS
        and is_new
        and index < MIN_POINTS
        and not any(each.value for each in points[:index])
    ):
        percent = 100 * value / (points[index].rows or 1)
        if value >= _MIN_ROWS and percent >= _MIN_NEW_PERCENT:
            return Verdict(
                State.ANOMALOUS, f"This value is new, and has {amount(percent, Shape.PERCENT)} of the rows.", 0.0
            )
    least = max(_MIN_ROWS, usual_rows * (_NULL_SURGE if series.segment == "NULL" else _SURGE))
    if series.metric == ROW_COUNT and series.dimension and is_new and not index and usual_rows and value >= least:
        rows, usual_text = amount(value, Shape.COUNT), amount(usual_rows, Shape.COUNT)
        return Verdict(
            State.ANOMALOUS, f"This segment is new and has {rows}, where all segments usually have {usual_text}.", 0.0
        )
    return None
