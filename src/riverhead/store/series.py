"""Read and write series and their points."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace
from sqlalchemy import ColumnElement, Connection, Double, Table, func, literal_column, select, type_coerce

from riverhead.domain.elementary_ids import elementary_metric_ids
from riverhead.domain.metrics import FRESHNESS, ROW_COUNT, Mark, Point, Revision, Series, StoredPoint
from riverhead.store.rows import (
    batches,
    delete_rows,
    fetch,
    fetch_in,
    insert_in_scope,
    insert_rows,
    shared_keys,
    stream,
    update_rows,
)
from riverhead.store.schema import point_details, points, resources, series, series_properties, verdicts
from riverhead.store.types import Seconds, from_seconds

_MARK_TOLERANCE = 0.25  # a point keeps a user's mark if late rows change its value by no more than this share
_PROPERTIES = select(series_properties.c.properties).where(series_properties.c.id == series.c.properties_id)
SERIES = tuple(
    func.coalesce(_PROPERTIES.scalar_subquery(), "") if name == "properties" else series.c[name]
    for name in Series.__struct_fields__
)
BUCKET_START = type_coerce(
    type_coerce(points.c.bucket_end, Double) - points.c.hours * literal_column("3600", Double), Seconds
)
POINT = (points.c.series_id, BUCKET_START, *points.c["bucket_end", "value", "row_count", "mark"])
WITH_DETAILS = points.join(point_details, point_details.c.id == points.c.detail_id)
OF_PIPELINE = series.c.slicing_digest == ""


class PointDetails(NamedTuple):
    """This is a row of `point_details`, without its key."""

    resource_id: int
    measured_at: datetime
    source_value: str | None = None
    trained_on: int | None = None
    trained_from: datetime | None = None


@lru_cache(maxsize=4_096)
def hours_between(start: datetime | None, end: datetime) -> float | None:
    return None if start is None else (end.timestamp() - start.timestamp()) / 3_600


def detail_keys(db: Connection, wanted: Iterable[PointDetails]) -> dict[tuple[Any, ...], int]:
    """Return the key of each row of details, and save the new ones. The caller holds the scope's lock."""
    keys, c = dict[tuple[Any, ...], int](), point_details.c
    for batch in batches(dict.fromkeys(wanted)):
        among = c.resource_id.in_({row[0] for row in batch}), c.measured_at.in_({row[1] for row in batch})
        keys |= shared_keys(db, point_details, batch, *among)
    return keys


def load_series(db: Connection, resource_id: int, slicing_digest: str | None = None) -> list[Series]:
    query = select(*SERIES).filter_by(resource_id=resource_id)
    query = query if slicing_digest is None else query.filter_by(slicing_digest=slicing_digest)
    shared: dict[Any, Any] = {}  # most of their texts are the same
    rows = stream(db, query.order_by(series.c.id))
    return [Series(*(row[0], *(shared.setdefault(text, text) for text in row[1:-1]), row[-1])) for row in rows]


def save_series(db: Connection, scope_id: int, resource_id: int, wanted: Sequence[Series]) -> list[Series]:
    """Save series that share a scan key, and return them with their keys, in order."""
    query = select(*SERIES).filter_by(resource_id=resource_id)
    known = {row.digest: Series(*row) for row in fetch_in(db, query, series.c.digest, (each.digest for each in wanted))}
    new = [each for each in wanted if each.digest not in known]
    texts = dict.fromkeys((resource_id, each.properties) for each in wanted)
    text_keys = shared_keys(db, series_properties, texts, series_properties.c.resource_id == resource_id)

    def row_of(each: Series) -> dict[str, Any]:
        properties_id = text_keys[resource_id, each.properties]
        return asdict(each) | {"resource_id": resource_id, "context": each.context, "properties_id": properties_id}

    rows = map(row_of, new)
    keys = dict(zip((each.digest for each in new), insert_in_scope(db, series, scope_id, rows), strict=True))
    saved = [replace(each, id=keys.get(each.digest) or known[each.digest].id) for each in wanted]
    update_rows(db, series, (row_of(each) for each in saved if known.get(each.digest, each) != each))
    return saved


def segments_with_rows(db: Connection, resource_id: int, slicing_digest: str, since: datetime) -> dict[str, datetime]:
    """Return the segments that have had rows, largest first, each with the end of its first such bucket."""
    query = select(series.c.segment, func.min(points.c.bucket_end)).join_from(series, points)
    query = query.where(series.c.resource_id == resource_id, series.c.slicing_digest == slicing_digest)
    query = query.where(series.c.segment.is_not(None), series.c.metric == ROW_COUNT)
    query = query.where(points.c.bucket_end > since, points.c.value > 0).group_by(series.c.segment)
    return dict(fetch(db, query.order_by(func.sum(points.c.value).desc(), series.c.segment)))


def newest_row_before(db: Connection, resource_id: int, slicing_digest: str, time: datetime) -> str | None:
    """Return the time of the table's newest row, as recorded by the freshness point that ends at `time`."""
    query = (
        select(point_details.c.source_value)
        .select_from(WITH_DETAILS.join(series, series.c.id == points.c.series_id))
        .where(points.c.bucket_end == time)
    )
    query = query.where(series.c.resource_id == resource_id, series.c.slicing_digest == slicing_digest)
    # An imported point has no row count, and its source value is a different time.
    newest: str | None = db.scalar(query.where(series.c.metric == FRESHNESS, points.c.row_count.is_not(None)))
    return newest


def replace_points(
    db: Connection,
    resource_id: int,
    measured: Mapping[Series, Sequence[Point]],
    after: datetime,
    until: datetime,
    now: datetime,
) -> list[Revision]:
    """Replace these series' points that end after `after` and no later than `until`. Return those that changed."""
    query = select(*points.c["series_id", "bucket_end", "value", "row_count", "mark"])
    query = query.add_columns(*point_details.c[PointDetails._fields]).select_from(WITH_DETAILS)
    query = query.where(points.c.bucket_end > after, points.c.bucket_end <= until)
    stored = {(row[0], row[1]): row for row in fetch_in(db, query, points.c.series_id, (each.id for each in measured))}
    new: list[dict[str, Any]] = []
    changed: list[dict[str, Any]] = []
    revisions = []
    for each, series_points in measured.items():
        id_at = elementary_metric_ids(each)
        for point in series_points:
            row: dict[str, Any] = {"series_id": each.id, "bucket_end": point.end, "value": point.value}
            row["row_count"] = point.rows
            if (old := stored.pop((each.id, point.end), None)) is None:
                row["details"] = PointDetails(resource_id, now, point.source_value)
                row["hours"], row["public_id"] = hours_between(point.start, point.end), id_at(point.end)
                new.append(row)
            elif (old.value, old.row_count, old.source_value) != (point.value, point.rows, point.source_value):
                row["details"] = PointDetails(resource_id, now, point.source_value, old.trained_on, old.trained_from)
                row["mark"] = old.mark if abs(point.value - old.value) <= _MARK_TOLERANCE * abs(old.value) else None
                changed.append(row)
                revisions.append(Revision(point, old.value, old.row_count or 0))
    keys = detail_keys(db, (row["details"] for row in (*new, *changed)))
    for row in (*new, *changed):
        row["detail_id"] = keys[row["details"]]
    if stored:
        query = select(*verdicts.primary_key).where(verdicts.c.bucket_end > after, verdicts.c.bucket_end <= until)
        judged = fetch_in(db, query, verdicts.c.series_id, {key for key, _ in stored})
        delete_rows(db, verdicts, (row._asdict() for row in judged if row[:2] in stored))
        delete_rows(db, points, ({"series_id": key, "bucket_end": end} for key, end in stored))
    update_rows(db, points, changed)
    insert_rows(db, points, new)
    return revisions


def forget_series(db: Connection, keys: Iterable[int]) -> None:
    for batch in batches(keys):
        for table in (verdicts, points):
            db.execute(table.delete().where(table.c.series_id.in_(batch)))
        db.execute(series.delete().where(series.c.id.in_(batch)))


def relabel_series(db: Connection, resource_id: int, renamed: Sequence[Series]) -> None:
    """Save series under their new labels. If a label is taken, the points move to the series that has it."""
    taken = {each.digest: each.id for each in load_series(db, resource_id)}
    for each in renamed:
        key, id_at = taken.setdefault(each.digest, each.id), elementary_metric_ids(each)
        # A point's id is a hash of its label, which would let a guess at the label be checked.
        moved = [
            row | {"series_id": key, "public_id": id_at(row["bucket_end"])} for row in _rows_of(db, points, each.id)
        ]
        if key == each.id:
            update_rows(db, points, moved)
            update_rows(db, series, [asdict(each)])
            continue
        kept = {row["bucket_end"] for row in _rows_of(db, points, key)}
        judged = [row | {"series_id": key} for row in _rows_of(db, verdicts, each.id)]
        for table, rows in ((points, moved), (verdicts, judged)):
            insert_rows(db, table, (row for row in rows if row["bucket_end"] not in kept))
        forget_series(db, [each.id])


def series_with_points(db: Connection, resource_id: int, digest: str, after: datetime, until: datetime) -> set[int]:
    """Return the keys of a scan key's series that have a point which ends after `after` and no later than `until`."""
    within = points.c.bucket_end > after, points.c.bucket_end <= until
    has_point = select(points.c.series_id).where(points.c.series_id == series.c.id, *within).exists()
    return set(
        db.scalars(select(series.c.id).filter_by(resource_id=resource_id, slicing_digest=digest).where(has_point))
    )


def load_points(db: Connection, series_ids: Iterable[int], after: datetime) -> dict[int, list[StoredPoint]]:
    """Return the points of each series that end after a time, oldest first."""
    loaded = defaultdict(list)
    query = select(*POINT).where(points.c.bucket_end > after).order_by(*points.primary_key)
    for batch in batches(series_ids):
        with db.execute(query.where(points.c.series_id.in_(batch))) as result:
            for key, start, end, value, rows, mark in result.cursor.fetchall():  # the driver's rows take half the time
                loaded[key].append(StoredPoint(key, from_seconds(start), from_seconds(end), value, rows, mark))  # type: ignore[arg-type]
    return loaded


def mark_points(db: Connection, marked: Iterable[StoredPoint], mark: Mark) -> None:
    update_rows(db, points, ({"series_id": each.series_id, "bucket_end": each.end, "mark": mark} for each in marked))


def count_points_before(db: Connection, horizons: Mapping[int, datetime]) -> Counter[str]:
    """Count, by table, the rows that `delete_points_before` would delete."""
    counts = Counter[str]()
    for table, is_old in _before(horizons):
        counts[table.name] += db.scalar(select(func.count()).where(is_old)) or 0
    return counts


def delete_points_before(db: Connection, horizons: Mapping[int, datetime]) -> Counter[str]:
    """Delete the points of each series that end before its time, with their verdicts. Return the counts by table."""
    counts = Counter[str]()
    for table, is_old in _before(horizons):
        counts[table.name] += db.execute(table.delete().where(is_old)).rowcount
    return counts


def delete_unused_details(db: Connection, scope_id: int) -> None:
    """Delete the details that no point refers to. The caller holds the scope's lock."""
    measured = select(point_details.c.resource_id).join(resources).where(resources.c.scope_id == scope_id)
    for (key,) in fetch(db, measured.distinct()):
        used = select(points.c.detail_id).join(series).where(series.c.resource_id == key, ~OF_PIPELINE)
        db.execute(
            point_details.delete().where(point_details.c.resource_id == key, point_details.c.id.not_in(used.distinct()))
        )


def _before(horizons: Mapping[int, datetime]) -> Iterator[tuple[Table, ColumnElement[bool]]]:
    by_time = defaultdict(list)
    for key, time in horizons.items():
        by_time[time].append(key)
    for time, keys in by_time.items():
        for batch in batches(keys):
            yield from ((t, t.c.series_id.in_(batch) & (t.c.bucket_end < time)) for t in (verdicts, points))


def _rows_of(db: Connection, table: Table, series_id: int) -> list[dict[str, Any]]:
    return [row._asdict() for row in fetch(db, select(table).filter_by(series_id=series_id))]
