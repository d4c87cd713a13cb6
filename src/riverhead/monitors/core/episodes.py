"""Turn verdicts into the incidents that they would have opened, and compare two sets of them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from riverhead.domain.metrics import JudgedSeries, State
from riverhead.monitor_types.base import ActiveMonitor, JudgedPoint
from riverhead.monitors.core.results import describe_point


class Episode(Struct, frozen=True):
    """An episode is a stretch of bad points of one table, which would have been one incident."""

    resource: str
    monitors: tuple[str, ...]
    since: datetime
    until: datetime  # when its last bad point would have left the window
    message: str
    change: Literal["new", "gone", "same"] = "same"


def episodes_of(monitor: ActiveMonitor, judged: JudgedSeries) -> Iterator[Episode]:
    """Yield an episode for each bad point. A new level only prolongs what an anomaly began."""
    declared, is_open = monitor.declaration, False
    for point, verdict in zip(judged.points, judged.verdicts, strict=True):
        is_open = verdict.state is State.ANOMALOUS or (is_open and verdict.state.is_bad)
        if is_open:
            message = describe_point(monitor, JudgedPoint(judged.series, point, verdict))
            since = point.start or point.end
            until = max(since + monitor.options.window, point.end) if point.start else since + timedelta(days=1)
            yield Episode(declared.subject.id, (declared.name,), since, until, message)


def merged(episodes: Iterable[Episode]) -> list[Episode]:
    """Join the episodes of a table that overlap or touch."""
    joined: list[Episode] = []
    for each in sorted(episodes, key=lambda each: (each.resource, each.since)):
        if joined and (last := joined[-1]).resource == each.resource and each.since <= last.until:
            monitors = tuple(dict.fromkeys(last.monitors + each.monitors))
            joined[-1] = replace(last, monitors=monitors, until=max(last.until, each.until))
        else:
            joined.append(each)
    return joined


def compared(before: Sequence[Episode], after: Sequence[Episode]) -> list[Episode]:
    def is_among(one: Episode, others: Sequence[Episode]) -> bool:
        return any(one.resource == e.resource and one.since <= e.until and e.since <= one.until for e in others)

    found = [each if is_among(each, before) else replace(each, change="new") for each in after]
    found += [replace(each, change="gone") for each in before if not is_among(each, after)]
    return sorted(found, key=lambda each: (each.since, each.resource))
