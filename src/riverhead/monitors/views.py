"""Define the views of monitors that commands and the API return."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from riverhead.domain.metrics import State
from riverhead.domain.pipeline import metric_id
from riverhead.domain.runs import Outcome
from riverhead.domain.scopes import Scope
from riverhead.domain.tables import Usage
from riverhead.monitor_types.base import MonitorResult, StoredMonitor


class PointView(Struct, frozen=True, gc=False):
    start: datetime | None
    end: datetime
    value: float
    state: str | None
    expected: float | None
    low: float | None
    high: float | None
    score: float | None
    sentence: str | None
    mark: str | None

    @property
    def is_bad(self) -> bool:
        return self.state is not None and State(self.state).is_bad

    @property
    def has_range(self) -> bool:
        return self.low is not None or self.high is not None


def chart_limits(points: Sequence[PointView]) -> tuple[float, float]:
    """Return the bottom and the top of a chart. The expected range is cut off where it would squash the points.

    It is also cut off at zero, unless a value is negative.
    """
    values = [point.value for point in points]
    bottom, top = min(values), max(values)
    room = top - bottom or abs(top) or 1
    edges = [edge for point in points for edge in (point.low, point.high) if edge is not None]
    floor = max(bottom - room, 0) if bottom >= 0 else bottom - room
    return max(min([bottom, *edges]), floor), min(max([top, *edges]), top + room)


class MonitorView(Struct, frozen=True):
    id: str
    name: str
    type: str
    resource: str
    column: str | None
    project: str
    environment: str
    blocking: bool
    outcome: str | None
    message: str | None
    at: datetime | None
    incident: str | None
    chosen: str | None  # what an automatic monitor watches, and why

    @property
    def is_failing(self) -> bool:
        return self.outcome in (Outcome.FAIL, Outcome.ERROR)

    @property
    def blocks(self) -> bool:
        return self.blocking and self.is_failing


class ReadSummary(Struct, frozen=True):
    """This says what a run of the monitors read. Queries of metadata are not counted."""

    tables: int = 0
    queries: int = 0
    seconds: float = 0.0
    bytes_billed: int = 0
    left_out: list[str] = []  # the tables that did not fit the budget
    budget_percent: float | None = None  # how much of today's budget the automatic monitors have spent

    def __add__(self, other: "ReadSummary") -> "ReadSummary":
        totals = (mine + theirs for mine, theirs in zip(astuple(self)[:-1], astuple(other)[:-1], strict=True))
        percents = [each for each in (self.budget_percent, other.budget_percent) if each is not None]
        return ReadSummary(*totals, budget_percent=max(percents, default=None))  # type: ignore[misc]


def summary_of(usages: Iterable[Usage], left_out: list[str], budget_percent: float | None) -> ReadSummary:
    read = (ReadSummary(1, each.queries, each.seconds, each.bytes) for each in usages if each.queries)
    total = sum(read, ReadSummary(left_out=left_out, budget_percent=budget_percent))
    return replace(total, seconds=round(total.seconds, 3))


class TablesReport(NamedTuple):
    results: list[MonitorView]
    queries: list[str]  # of a dry run
    problem: str | None = None  # why no table could be read
    read: ReadSummary = ReadSummary()


class CheckState(NamedTuple):
    """This is the latest state of a check of freshness or lateness, or of a self-check."""

    resource_id: int
    metric: str
    latest_at: datetime
    latest_outcome: str | None
    resource: str
    name: str
    # These come from its active finding, if it has one.
    outcome: str | None
    incident_id: int | None
    message: str | None


def view_of(scope: Scope, monitor: StoredMonitor) -> MonitorView:
    """Return the view of a stored monitor, with its latest result."""
    return MonitorView(
        id=monitor.id,
        name=monitor.name,
        type=monitor.type,
        resource=monitor.resource,
        column=monitor.column,
        project=scope.project,
        environment=scope.environment,
        blocking=bool(monitor.monitor and monitor.monitor.blocking),
        outcome=monitor.outcome,
        message=monitor.message,
        at=monitor.at,
        incident=str(monitor.incident_id) if monitor.incident_id else None,
        chosen=monitor.progress.chosen,
    )


def view_of_result(scope: Scope, result: MonitorResult, at: datetime) -> MonitorView:
    declared = result.monitor.declaration
    place = (declared.subject.id, declared.column, scope.project, scope.environment)
    state = (result.outcome, result.message, at)
    return MonitorView(
        declared.id,
        declared.name,
        declared.type,
        *place,
        declared.is_blocking,
        *state,
        None,
        result.monitor.progress.chosen,
    )


def view_of_check(scope: Scope, check: CheckState) -> MonitorView:
    if check.outcome:
        outcome, message = check.outcome, check.message
    elif check.latest_outcome == Outcome.PASS:
        outcome, message = Outcome.PASS, "No run is overdue."
    else:
        outcome = Outcome.SKIPPED if check.latest_outcome == Outcome.SKIPPED else Outcome.ERROR
        until = f"{check.latest_at:%Y-%m-%d %H:%M} UTC"
        message = f"Cannot check for late runs: dbt Cloud runs are imported only up to {until}."
    key, name = metric_id(check.resource, check.metric), f"{check.name}.{check.metric}"
    place = (check.resource, None, scope.project, scope.environment)
    incident = str(check.incident_id) if check.incident_id else None
    return MonitorView(key, name, check.metric, *place, False, outcome, message, check.latest_at, incident, None)
