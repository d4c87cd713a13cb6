"""Turn a detection into a verdict, by applying the user's options and putting it into words."""

from riverhead.detect import sentences
from riverhead.detect.detections import SETTLING_SECONDS, Detection, Label
from riverhead.detect.history import History
from riverhead.domain.formats import duration
from riverhead.domain.metrics import Mark, Shape, State, Verdict

_LACKING: dict[int, str] = {
    Label.FEW_POINTS: "more point",
    Label.FEW_WEEKS: "more week",
    Label.FEW_DAYS: "more day",
    Label.FEW_CHANGES: "more change",
}
_FAR = 2.0  # times the range's margin


def verdict_on(history: History, index: int, detection: Detection) -> Verdict:
    label, detail, trained_on, expected, low, high, distance = detection
    tuning, shape, value = history.tuning, history.shape, float(history.values[index])
    mark = history.marks.get(index)
    forbidden = tuning.fail_on_zero and value == 0 and mark is None
    if label in _LACKING:
        if forbidden:
            return Verdict(State.ANOMALOUS, sentences.ZERO, trained_on=trained_on)
        return sentences.learning(int(detail), trained_on, _LACKING[label])

    if label == Label.STATIC:
        state, sentence = (State.ANOMALOUS, sentences.ZERO) if forbidden else (State.NORMAL, sentences.static(detail))
        return Verdict(state, sentence, trained_on=trained_on)

    spread = (high - expected if distance >= 0 else expected - low) / tuning.sensitivity
    if tuning.min_spike_percent is not None:
        high = max(high, expected + abs(expected) * tuning.min_spike_percent / 100)
    if tuning.min_drop_percent is not None:
        low = min(low, expected - abs(expected) * tuning.min_drop_percent / 100)
        low = low if shape in sentences.SIGNED else max(low, 0.0)
    if label == Label.USUAL or label == Label.SLIGHT:
        # The way back from the series' scale may have rounded an edge past the value.
        low, high = (min(low, value), max(high, value)) if abs(distance) <= 1 and mark is None else (low, high)

    if forbidden:
        state, sentence = State.ANOMALOUS, sentences.ZERO
    elif mark is not None:
        state = State.NORMAL
        sentence = (sentences.new_level if mark is Mark.NEW_LEVEL else sentences.false_alarm)(value, shape)
    else:
        state, sentence = _judged(history, value, detection, low, high)
    return Verdict(state, sentence, expected, low, high, distance * tuning.sensitivity, spread, trained_on)


def _judged(history: History, value: float, detection: Detection, low: float, high: float) -> tuple[State, str]:
    tuning, shape, label = history.tuning, history.shape, detection.label
    rises = detection.distance > 0 and label not in (Label.STALLED, Label.IDLE)
    edges = low if history.watches_drops else None, high if history.watches_spikes else None
    # A forecast beyond what the metric can reach is shown at that limit, and a value there has met it.
    is_met = label in (Label.SLIGHT, Label.BAD) and value == detection.expected
    is_watched = history.watches_spikes if rises else history.watches_drops
    if label in (Label.USUAL, Label.HOLIDAY) or is_met or not is_watched:
        ending = " for a holiday." if label == Label.HOLIDAY else "."
        return State.NORMAL, sentences.against_range(value, *edges, shape) + ending

    if label == Label.IDLE:
        return State.SHIFTED, sentences.idle(detection.detail)
    if label == Label.SHIFTED:
        words = sentences.shifted(value, detection.expected, shape, detection.detail)
    elif label == Label.STALLED and (shape is Shape.TOTAL or low <= value):
        words = sentences.stalled(value, detection.expected, shape, detection.detail)
    else:
        words = sentences.against_range(value, *edges, shape, far=abs(detection.distance) > _FAR)
    percent, option = (tuning.min_spike_percent, "spike") if rises else (tuning.min_drop_percent, "drop")
    if percent is not None and abs(value - detection.expected) <= abs(detection.expected) * percent / 100:
        side, usual = "above" if value > detection.expected else "below", sentences.amount(detection.expected, shape)
        ignored = f"{option}s of up to {percent:g}% are ignored (min_{option}_percent)"
        return State.ODD, f"{sentences.amount(value, shape)} is {side} the expected {usual}, but {ignored}."
    if tuning.min_value is not None and value < tuning.min_value:
        return State.ODD, f"{words}, but values below {tuning.min_value:g} are ignored (ignore_below)."
    if label == Label.SLIGHT:
        among = f" (with {tuning.watched:,} metrics monitored, some deviate by chance)" if tuning.watched > 1 else ""
        return State.ODD, f"{words}, but the deviation is too small to report{among}."
    if label == Label.SHIFTED:
        left = duration(max(SETTLING_SECONDS - detection.detail, 0))
        return State.SHIFTED, f"{words}. This level will count as normal in {left}, or sooner if you accept it."
    if label == Label.BAD and shape is Shape.SIZE:
        return State.ANOMALOUS, f"{words}. {sentences.resized(value, detection.detail)}"
    return State.ANOMALOUS, f"{words}."
