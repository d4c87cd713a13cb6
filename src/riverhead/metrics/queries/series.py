"""Read series for display, whether a table monitor or the pipeline measures them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from riverhead.domain.metrics import Mark, State
from riverhead.domain.pages import Paging
from riverhead.monitors.views import PointView
from riverhead.store.rows import fetch, fetch_in, paged
from riverhead.store.schema import (
    IS_BAD,
    checks,
    findings,
    monitors,
    point_details,
    points,
    resources,
    series,
    verdicts,
)
from riverhead.store.series import BUCKET_START
from riverhead.store.verdicts import SOURCES, VERDICT_WIDTH, read_verdict

_IN_CATALOG = resources.c.last_seen_at.is_(None) | (resources.c.type == "job")
_POINT = (BUCKET_START, *points.c["bucket_end", "value", "mark"])


class SeriesState(NamedTuple):
    """This is a series with its latest point, and the state of one check that judged that point."""

    point: PointView
    id: int
    resource_id: int
    digest: str
    slicing_digest: str  # empty for a pipeline metric
    context: str
    metric: str
    column_name: str | None
    dimension: str | None
    segment: str | None
    resource: str
    resource_name: str
    check_id: int | None
    latest_outcome: str | None
    outcome: str | None  # of the check's active finding
    incident_id: int | None
    monitor: str | None  # the type of the check's monitor


class FindingPeriod(NamedTuple):
    incident_id: int
    outcome: str
    started_at: datetime
    ended_at: datetime | None
    ending: str | None


def series_page(
    db: Connection, scope_ids: Collection[int], resource_ids: Collection[int] | None, paging: Paging
) -> tuple[dict[int, int], int]:
    """Return one page of series' keys, each mapped to its resource's key, and the total number of series."""
    query = select(*series.c["id", "resource_id"]).join(resources).where(series.c.scope_id.in_(scope_ids), _IN_CATALOG)
    if resource_ids is None:
        rows, total = paged(db, query.order_by(series.c.id), paging)
        return dict(rows), total
    rows = sorted(fetch_in(db, query, resources.c.id, resource_ids))
    return dict(paging.of(rows)), len(rows)


def latest_points(db: Connection, scope_id: int, resource_ids: Collection[int] | None) -> list[SeriesState]:
    """Return the series of the resources that are still in the project, once for each check that judged them."""
    later = points.alias("later")
    newest = select(func.max(later.c.bucket_end)).where(later.c.series_id == series.c.id).correlate(series)
    active = (findings.c.scope_id == scope_id) & (findings.c.check_id == checks.c.id) & findings.c.ended_at.is_(None)
    latest = series.join(resources).join(
        points, (points.c.series_id == series.c.id) & (points.c.bucket_end == newest.scalar_subquery())
    )
    states: list[SeriesState] = []
    for source in SOURCES:
        query = select(
            *_POINT,
            *source.columns,
            *series.c["id", "resource_id", "digest", "slicing_digest", "context", "metric"],
            *series.c["column_name", "dimension", "segment"],
            *resources.c["public_id", "name"],
            *checks.c["id", "latest_outcome"],
            *findings.c["outcome", "incident_id"],
            monitors.c.type,
        ).select_from(
            latest.outerjoin(point_details, point_details.c.id == points.c.detail_id)
            .join(source.table, source.on, isouter=source is SOURCES[-1])
            .outerjoin(checks, checks.c.id == source.table.c.check_id)
            .outerjoin(findings, active)
            .outerjoin(monitors, monitors.c.check_id == checks.c.id)
        )
        query = query.where(series.c.scope_id == scope_id, _IN_CATALOG)
        rows = fetch(db, query) if resource_ids is None else fetch_in(db, query, series.c.resource_id, resource_ids)
        judged = {state.id for state in states}
        found = (SeriesState(_point_view(row), *row[len(_POINT) + VERDICT_WIDTH :]) for row in rows)
        states += [state for state in found if state.check_id or state.id not in judged]
    return sorted(states, key=lambda state: (state.id, state.check_id or 0))


def last_points(
    db: Connection, series_id: int, check_id: int | None, limit: int, until: datetime | None = None
) -> list[PointView]:
    """Return a series' latest points, oldest first, with a check's verdicts where it gave any."""
    views: dict[datetime, PointView] = {}
    for source in SOURCES:
        joined = points.outerjoin(point_details, point_details.c.id == points.c.detail_id)
        joined = joined.outerjoin(source.table, source.on & (source.table.c.check_id == check_id))
        query = select(*_POINT, *source.columns).select_from(joined)
        query = query.where(points.c.series_id == series_id, *([points.c.bucket_end <= until] if until else []))
        rows = fetch(db, query.order_by(points.c.bucket_end.desc()).limit(limit))
        views |= {row[1]: _point_view(row) for row in reversed(rows) if row.state or row[1] not in views}
    return list(views.values())


def flagged_series(db: Connection, check_ids: Collection[int], since: datetime) -> set[int]:
    query = select(verdicts.c.series_id).where(verdicts.c.bucket_end >= since)
    return set(db.scalars(query.where(verdicts.c.check_id.in_(check_ids), IS_BAD)))


def findings_of(db: Connection, check_id: int, since: datetime) -> list[FindingPeriod]:
    query = select(*findings.c[FindingPeriod._fields]).join_from(findings, checks)
    query = query.where(findings.c.scope_id == checks.c.scope_id, checks.c.id == check_id)
    query = query.where(findings.c.ended_at.is_(None) | (findings.c.ended_at >= since))
    return [FindingPeriod(*row) for row in fetch(db, query)]


def _point_view(row: Sequence[Any]) -> PointView:
    """Read a row that starts with `_POINT` and a source's columns. An excluded point may have no verdict of its own."""
    start, end, value, mark = row[: len(_POINT)]
    if row[len(_POINT)] is None:
        return PointView(
            start, end, value, State.EXCLUDED if mark == Mark.EXCLUDED else None, None, None, None, None, None, mark
        )
    v = read_verdict(value, row[len(_POINT) : len(_POINT) + VERDICT_WIDTH])
    return PointView(start, end, value, v.state, v.expected, v.low, v.high, v.score, v.sentence, mark)
