"""Read and write the series, checks and schedules of pipeline metrics."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from msgspec.structs import asdict
from sqlalchemy import Connection, null, select

from riverhead.domain.findings import Check, CheckKind
from riverhead.domain.metrics import FRESHNESS, Mark, Series
from riverhead.domain.pipeline import (
    EXECUTION_TIME,
    PIPELINE_METRICS,
    SCHEDULED_METRICS,
    Asset,
    Execution,
    JobRun,
    MetricPoint,
    ScheduleState,
)
from riverhead.domain.runs import Anomaly, Outcome, Window
from riverhead.domain.self_checks import SELF_CHECKS
from riverhead.monitor_types.registry import FRESHNESS_TYPES
from riverhead.monitors.queries.monitors import check_states
from riverhead.monitors.views import CheckState
from riverhead.store.checks import NAMED_FINDINGS
from riverhead.store.nodes import IN_PROJECT
from riverhead.store.rows import fetch, fetch_in, insert_in_scope, insert_new_rows, insert_rows, update_rows
from riverhead.store.schema import (
    checks,
    findings,
    monitors,
    nodes,
    points,
    resources,
    results,
    series,
    timetables,
    verdicts,
)
from riverhead.store.series import BUCKET_START, OF_PIPELINE, hours_between
from riverhead.store.verdicts import SOURCES

Key = tuple[int, str]  # a resource's key, and a metric


class ActiveFinding(NamedTuple):
    """This is a finding that has not ended, with its check and its latest result."""

    id: int
    started_at: datetime
    incident_id: int
    check_id: int
    kind: str
    resource_id: int
    metric: str  # None unless the check is a pipeline metric or a self-check
    resource: str
    monitor_type: str | None
    outcome: str
    at: datetime
    anomalies: tuple[Anomaly, ...]
    message: str | None


class ModelTime(NamedTuple):
    """This is a model's execution time in one job run, with the verdict on it."""

    resource: str
    value: float
    expected: float | None
    state: str


def load_assets(db: Connection, scope_id: int, only: int | None = None) -> dict[int, Asset]:
    """Return every job and every model, by key. With `only`, that is the only model returned."""
    names, times = resources.c["id", "public_id", "name"], resources.c["first_seen_at", "deprecated_at"]
    built = select(*names, nodes.c.materialization, *times).join_from(nodes, resources)
    built = built.where(nodes.c.scope_id == scope_id, nodes.c.type.in_(["model", "snapshot"]), IN_PROJECT)
    built = built if only is None else built.where(resources.c.id == only)
    jobs = select(*names, null(), *times).where(resources.c.type == "job", resources.c.scope_id == scope_id)
    return {row[0]: Asset(*row) for query in (built, jobs) for row in fetch(db, query)}


def executions_of(db: Connection, invocation_key: int, resource_keys: Collection[int]) -> list[Execution]:
    measured = results.c["outcome", "status", "at", "execution_time", "rows_affected"]
    query = select(*checks.c["resource_id", "id", "kind"], *measured).join_from(results, checks)
    query = query.where(results.c.invocation_key == invocation_key, results.c.node_id.is_not(None))
    return [Execution(*row) for row in fetch(db, query) if row.resource_id in resource_keys]


def load_active_findings(db: Connection, scope_id: int) -> list[ActiveFinding]:
    query = select(
        *findings.c["id", "started_at", "incident_id"],
        *checks.c["id", "kind", "resource_id", "metric"],
        resources.c.public_id,
        monitors.c.type,
        *results.c["outcome", "at", "signs", "message"],
    ).select_from(NAMED_FINDINGS)
    rows = fetch(db, query.where(findings.c.scope_id == scope_id, findings.c.ended_at.is_(None)))
    return [ActiveFinding(*row) for row in rows]


def scheduled_checks(db: Connection, scope_id: int) -> list[CheckState]:
    """Return the checks of freshness and lateness that have a schedule, and the self-checks that fail."""
    return check_states(db, scope_id, [*SCHEDULED_METRICS, *SELF_CHECKS])


def has_finding_since(db: Connection, scope_id: int, check_id: int, since: datetime) -> bool:
    """Return whether a finding of the check has ended since that time."""
    query = select(findings.c.id).filter_by(scope_id=scope_id, check_id=check_id).where(findings.c.ended_at >= since)
    return db.scalar(query.limit(1)) is not None


def with_freshness_monitor(db: Connection, scope_id: int) -> set[int]:
    """Return the keys of the resources that have a working freshness monitor."""
    query = select(checks.c.resource_id).join_from(monitors, checks).where(monitors.c.scope_id == scope_id)
    query = query.where(monitors.c.type.in_(FRESHNESS_TYPES), monitors.c.removed_at.is_(None))
    return set(db.scalars(query.where(checks.c.latest_outcome.is_distinct_from(Outcome.ERROR))))


def series_for(db: Connection, scope_id: int, keys: Collection[Key]) -> dict[Key, Series]:
    """Return the series of these metrics, and create those that do not exist."""
    query = select(*series.c["resource_id", "metric", "id"]).where(OF_PIPELINE)
    found = {(row[0], row[1]): row[2] for row in fetch_in(db, query, series.c.resource_id, {key for key, _ in keys})}
    new = [key for key in keys if key not in found]
    blank = dict.fromkeys(("slicing_digest", "full_table_name"), "")
    rows = (
        blank | {"resource_id": key, "digest": name, "metric": name, "context": PIPELINE_METRICS[name].context}
        for key, name in new
    )
    found |= zip(new, insert_in_scope(db, series, scope_id, rows), strict=True)
    return {key: Series(key[1], "", key[1], "", "", id=found[key]) for key in keys}


def metric_checks(db: Connection, keys: Collection[Key]) -> dict[Key, tuple[Check, dict[str, Any] | None]]:
    """Return the existing checks of these metrics, each with the options that it last ran with."""
    query = select(*checks.c["resource_id", "metric", "options"], *checks.c[Check.__struct_fields__])
    rows = fetch_in(db, query.where(checks.c.kind == CheckKind.METRIC), checks.c.resource_id, {key for key, _ in keys})
    return {(row[0], row[1]): (Check(*row[3:]), row[2]) for row in rows}


def add_metric_checks(db: Connection, scope_id: int, keys: Sequence[Key]) -> list[Check]:
    rows = ({"kind": CheckKind.METRIC, "resource_id": key, "metric": metric} for key, metric in keys)
    return list(map(Check, insert_in_scope(db, checks, scope_id, rows)))


def save_options(db: Connection, written: Mapping[int, object]) -> None:
    update_rows(db, checks, ({"id": key, "options": options} for key, options in written.items()))


def add_points(db: Connection, measured: Iterable[tuple[Series, MetricPoint]]) -> None:
    rows = (
        {
            "series_id": each.id,
            "hours": hours_between(point.start, point.end),
            "bucket_end": point.end,
            "value": point.value,
            "mark": Mark.EXCLUDED if point.excluded else None,
        }
        for each, point in measured
    )
    insert_new_rows(db, points, rows)


def drop_points_of(db: Connection, run: JobRun) -> None:
    """Delete a job run's points, because the run has continued and will be measured again."""
    of_job = select(series.c.id).where(series.c.resource_id == run.job_resource_id)
    for table in (verdicts, points):
        db.execute(table.delete().where(table.c.series_id.in_(of_job), table.c.bucket_end == run.finished_at))


def times_in(db: Connection, run: JobRun) -> list[ModelTime]:
    """Return the execution times of a job run's models."""
    joined = series.join(points).join(resources, series.c.resource_id == resources.c.id)
    query = select(BUCKET_START, resources.c.public_id, points.c.value)
    scope = select(resources.c.scope_id).where(resources.c.id == run.job_resource_id).correlate(None).scalar_subquery()
    query = query.select_from(joined).where(series.c.scope_id == scope, OF_PIPELINE, series.c.metric == EXECUTION_TIME)
    query = query.where(points.c.bucket_end.between(run.started_at, run.finished_at))
    judged = (query.join(each.table, each.on).add_columns(each.expected, each.table.c.state) for each in SOURCES)
    return [ModelTime(*row) for each in judged for start, *row in fetch(db, each) if start == run.started_at]


def successful_runs(db: Connection, keys: Collection[int], since: datetime) -> dict[int, list[Window]]:
    """Return the start and end of each model's successful runs, as its freshness points record them."""
    query = select(series.c.resource_id, BUCKET_START, points.c.bucket_end).join_from(series, points)
    query = query.where(OF_PIPELINE, series.c.metric == FRESHNESS)
    query = query.where(points.c.bucket_end > since, points.c.hours.is_not(None)).order_by(points.c.bucket_end)
    found = defaultdict(list)
    for key, start, end in fetch_in(db, query, series.c.resource_id, keys):
        found[key].append((start, end))
    return found


def load_timetables(db: Connection, keys: Iterable[int]) -> dict[int, ScheduleState]:
    query = select(*timetables.c[ScheduleState.__struct_fields__])
    return {row.resource_id: ScheduleState(*row) for row in fetch_in(db, query, timetables.c.resource_id, keys)}


def save_timetables(db: Connection, scope_id: int, changed: Collection[ScheduleState]) -> None:
    update_rows(db, timetables, (asdict(each) for each in changed if each.id))
    insert_rows(db, timetables, (asdict(each) | {"scope_id": scope_id} for each in changed if not each.id))
