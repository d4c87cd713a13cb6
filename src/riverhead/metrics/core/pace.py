"""Tell how fast the warehouse was around each run of a model, so that a busy night is not blamed on one model."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from riverhead.domain.metrics import StoredPoint

_PAUSE_SECONDS = 600  # with nothing running, after which the warehouse may be in another state
_MIN_MODELS = 8
_ORDINARY = 0.35  # as a logarithm; a greater change in pace is a finding about the job


def paces(durations: Sequence[Sequence[StoredPoint]]) -> list[list[float]]:
    """Return for each point of these series how many times their usual time the models around it took."""
    points = [point for series in durations for point in series]
    if not points:
        return [[] for _ in durations]
    logs = [np.log1p([max(point.value, 0) for point in series]) for series in durations]
    departures = np.concatenate([each - median(each.tolist()) for each in logs])
    ends = np.array([point.end.timestamp() for point in points])
    starts = ends - [point.value for point in points]
    order, found = starts.argsort(), np.ones(len(points))
    pauses = np.flatnonzero(starts[order][1:] > np.maximum.accumulate(ends[order])[:-1] + _PAUSE_SECONDS)
    for stretch in np.split(order, pauses + 1):
        if len(stretch) >= _MIN_MODELS and abs(pace := median(departures[stretch].tolist())) <= _ORDINARY:
            found[stretch] = np.exp(pace)
    return [each.tolist() for each in np.split(found, np.cumsum([len(series) for series in durations])[:-1])]
