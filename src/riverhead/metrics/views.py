"""List metrics for `riverhead metrics list`, and find one by its name."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from riverhead.catalog.names import find_resources
from riverhead.catalog.queries.search import ResourceRow
from riverhead.catalog.search import Finder, select_resources
from riverhead.domain.errors import NotFoundError, RiverheadError
from riverhead.domain.formats import join_some
from riverhead.domain.metrics import ROW_COUNT, SEGMENT_ROWS, State
from riverhead.domain.monitors import ResolvedMonitor
from riverhead.domain.pages import Page, Paging
from riverhead.domain.pipeline import PIPELINE_METRICS, metric_id
from riverhead.domain.runs import Outcome
from riverhead.domain.scopes import Scope
from riverhead.domain.series import digests_watched, shape_of
from riverhead.metrics.queries.series import SeriesState, latest_points, series_page
from riverhead.metrics.refresh import measure_pending
from riverhead.monitor_types.registry import FRESHNESS_TYPES
from riverhead.monitors.queries.monitors import resolved_monitors_of
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.store.database import Connection, Store
from riverhead.store.subjects import subject_keys

INSIGHT = "insight"
RETIRED = "No monitor measures this metric any more."
_STATUS: dict[str | None, str] = {None: INSIGHT, State.LEARNING: Outcome.LEARNING, State.EXCLUDED: Outcome.SKIPPED}


class MetricView(Struct, frozen=True, gc=False):
    id: str
    resource: str
    name: str
    context: str
    status: str
    value: float
    shape: str
    at: datetime
    column: str | None
    dimension: str | None
    segment: str | None
    expected: float | None
    low: float | None
    high: float | None
    message: str | None
    incident: str | None
    project: str
    environment: str
    start: datetime | None = None  # of the bucket that ends at `at`
    timezone: str = "UTC"  # where its buckets begin
    monitor: str | None = None  # the type of the monitor that judges it

    @property
    def label(self) -> str:
        """Return its name in the words of the monitors' messages, after the name of its monitor."""
        name = "rows" if self.name in (ROW_COUNT, SEGMENT_ROWS) else self.name.replace("_", " ")
        name += f" of {self.column}" if self.column else ""
        name += f" where {self.dimension} is {self.segment}" if self.dimension else ""
        return f"{self.monitor}: {name}" if self.monitor and self.monitor != self.name else name


class Metric(NamedTuple):
    scope: Scope
    view: MetricView
    row: SeriesState
    is_retired: bool = False


@contextmanager
def measured_scopes(context: Context) -> Iterator[tuple[Store, list[Scope]]]:
    with open_scopes(context) as (store, scopes):
        measure_pending(store, scopes, context)
        yield store, scopes


def list_metrics(context: Context, select: str | None) -> list[MetricView]:
    views: list[MetricView] = []
    with measured_scopes(context) as (store, scopes):
        for scope in scopes:
            rows = None if select is None else select_resources(store, scope, select, context.clock())
            with store.reading() as db:
                keys = None if rows is None else _keys(db, scope, rows)
                views += (metric.view for metric in metrics_of(db, scope, keys))
    return views


def metric_page(context: Context, select: str | None, paging: Paging) -> Page[MetricView]:
    """Return one page of metrics, in the order in which they were first measured."""
    with measured_scopes(context) as (store, scopes):
        chosen = {s.id: select_resources(store, s, select, context.clock()) for s in scopes if select is not None}
        with store.reading() as db:
            keys = {key for s in scopes if s.id in chosen for key in _keys(db, s, chosen[s.id])}
            rows, total = series_page(db, [scope.id for scope in scopes], None if select is None else keys, paging)
            found = {m.row.id: m.view for s in scopes for m in metrics_of(db, s, set(rows.values()))}
    return Page([found[key] for key in rows if key in found], total)


def metrics_of(db: Connection, scope: Scope, resource_keys: Collection[int] | None) -> list[Metric]:
    """Return the metrics of these resources. If several checks judge a series, a failing one gives its status."""
    rows = latest_points(db, scope.id, resource_keys)
    resolved = resolved_monitors_of(db, {row.check_id for row in rows if row.slicing_digest and row.check_id})
    is_retired = _retirement(resolved)
    rows.sort(
        key=lambda row: (not is_retired(row), bool(row.outcome), row.point.is_bad, row.monitor not in FRESHNESS_TYPES)
    )
    metrics = (
        _metric(scope, row, resolved.get(row.check_id or 0), is_retired=is_retired(row))
        for row in {row.id: row for row in rows}.values()
    )
    return sorted(metrics, key=lambda metric: (metric.view.resource, metric.view.column or "", metric.view.id))


def find_metrics(db: Connection, scopes: Sequence[Scope], ref: str, now: datetime) -> list[Metric]:
    """Return the metric with this id in each scope that has it. `RESOURCE:NAME` takes any name of a resource."""
    resource, _, name = ref.strip().rpartition(":")
    if not resource:
        raise RiverheadError(f"invalid metric '{ref}': expected RESOURCE:NAME; see `riverhead metrics list`")
    rows, found, known = find_resources(Finder(db, scopes, now), resource), [], set()
    for scope in scopes:
        metrics = metrics_of(db, scope, _keys(db, scope, [row for row in rows if row.scope_id == scope.id]))
        known |= {metric.view.name for metric in metrics}
        matches = [m for m in metrics if m.view.id.lower().endswith(f":{name.lower()}")]
        matches = matches or [m for m in metrics if m.view.name.lower() == name.lower()]
        matches = [m for m in matches if not m.is_retired] or matches
        if len(matches) > 1:
            raise RiverheadError(f"'{ref}' matches several metrics: {join_some([m.view.id for m in matches], 5)}")
        found += matches
    if not found:
        has = join_some(sorted(known), 10) or "none"
        raise NotFoundError(f"{rows[0].public_id} has no metric '{name}'; available metrics: {has}")
    return found


def _keys(db: Connection, scope: Scope, rows: Sequence[ResourceRow]) -> set[int]:
    """Return the keys under which these resources have metrics. A table has those of its dbt resource."""
    return set(subject_keys(db, scope.id, (row.public_id for row in rows)).values())


def _retirement(resolved_by_check: Mapping[int, ResolvedMonitor | None]) -> Callable[[SeriesState], bool]:
    """Return a function that tells whether a row's monitor is removed, or now measures something else."""

    @cache
    def watched(check_id: int, segment: str | None) -> set[str]:
        resolved = resolved_by_check[check_id]
        return digests_watched(resolved, segment) if resolved else set()

    return lambda row: row.check_id in resolved_by_check and row.digest not in watched(row.check_id, row.segment)


def _metric(scope: Scope, row: SeriesState, resolved: ResolvedMonitor | None, *, is_retired: bool) -> Metric:
    view = _view(scope, row, resolved.scan_key.timezone if resolved else "UTC")
    if is_retired:
        view = replace(view, status=Outcome.SKIPPED, message=RETIRED, incident=None)
    return Metric(scope, view, row, is_retired)


def _view(scope: Scope, row: SeriesState, timezone: str) -> MetricView:
    point, status = row.point, _STATUS.get(row.point.state, Outcome.PASS)
    if point.is_bad:
        status = row.outcome or (Outcome.WARN if row.latest_outcome == Outcome.WARN else Outcome.FAIL)
    if row.slicing_digest:
        key, shape = f"{row.metric}.{row.digest[:8]}", shape_of(row.metric, in_buckets=point.start is not None)
    else:
        key, shape = row.metric, PIPELINE_METRICS[row.metric].shape
    return MetricView(
        id=metric_id(row.resource, key),
        resource=row.resource,
        name=row.metric,
        context=row.context,
        status=status,
        value=point.value,
        shape=shape,
        at=point.end,
        column=row.column_name,
        dimension=row.dimension,
        segment=row.segment,
        expected=point.expected,
        low=point.low,
        high=point.high,
        message=point.sentence,
        incident=str(row.incident_id) if row.incident_id and point.is_bad else None,
        project=scope.project,
        environment=scope.environment,
        start=point.start if row.slicing_digest else None,  # a pipeline metric has no buckets
        timezone=timezone,
        monitor=row.monitor,
    )
