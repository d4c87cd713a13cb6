"""Save the imported points and layouts of tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from riverhead.domain.metrics import Series
from riverhead.domain.resources import EVER_SINCE, Deprecation, Details, Resource, name_key, table_id
from riverhead.store.resources import resource_keys, searchable
from riverhead.store.rows import batches, fetch, insert_one, insert_rows, update_rows
from riverhead.store.schema import point_details, points, resources, schema_columns
from riverhead.store.series import WITH_DETAILS, PointDetails, detail_keys, hours_between, load_series, save_series

Values = Mapping[str, Any]


def subject_of(db: Connection, scope_id: int, full_table_name: str, at: datetime) -> tuple[int, str]:
    """Return the key and id of the resource that a table's monitors belong to.

    An unknown table is added as deprecated.
    """
    database, schema, name = [None, None, *full_table_name.rsplit(".", 2)][-3:]
    public_id = table_id(database, schema, name)
    if table := resource_keys(db, scope_id, [public_id]).get(public_id):
        present_first = (resources.c.last_seen_at.is_not(None), resources.c.type == "dbt_source", resources.c.id)
        users = select(*resources.c["id", "public_id"]).filter_by(twin_id=table).order_by(*present_first)
        return next(map(tuple, fetch(db, users)), (table, public_id))
    gone = Deprecation(EVER_SINCE, "the table is known only from Elementary's history", left=True)
    details = Details(database=database, schema=schema, object_name=name, deprecation=gone)
    row = searchable(Resource(public_id, "table", name_key(name), details))
    seen = {"first_seen_at": at, "last_seen_at": at}
    return insert_one(db, resources, row | seen | {"scope_id": scope_id, "active_incidents_count": 0}), public_id


def add_points(db: Connection, scope_id: int, resource_id: int, measured: Iterable[tuple[Series, Values]]) -> int:
    """Save points, and return how many are new. Of two points for one bucket, the one measured later counts."""
    by_series: dict[str, dict[datetime, Values]] = defaultdict(dict)
    keys = {each.digest: each.id for each in load_series(db, resource_id)}
    unknown: dict[str, dict[str, Series]] = defaultdict(dict)
    for each, point in sorted(measured, key=lambda pair: pair[1]["measured_at"]):
        by_series[each.digest][point["bucket_end"]] = point
        if each.digest not in keys:
            unknown[each.slicing_digest][each.digest] = each
    for wanted in unknown.values():
        keys |= {each.digest: each.id for each in save_series(db, scope_id, resource_id, list(wanted.values()))}

    new = {(keys[digest], end): point for digest, by_end in by_series.items() for end, point in by_end.items()}
    ends, newer = [end for _, end in new], []
    query = select(*points.c["series_id", "bucket_end", "row_count"], *point_details.c[PointDetails._fields])
    query = query.select_from(WITH_DETAILS).where(points.c.bucket_end.between(min(ends), max(ends)))
    for batch in batches(keys[digest] for digest in by_series):
        for stored in fetch(db, query.where(points.c.series_id.in_(batch))):
            found = new.pop((stored.series_id, stored.bucket_end), None)
            # A point with a row count was measured by Riverhead and has a verdict, so it is kept.
            if found and stored.row_count is None and found["measured_at"] > stored.measured_at:
                newer.append((stored.series_id, found, PointDetails(*stored[3:])))
    update_rows(db, points, _point_rows(db, newer))
    blank = PointDetails(resource_id, EVER_SINCE)
    insert_rows(db, points, _point_rows(db, [(key, point, blank) for (key, _), point in new.items()]))
    return len(new)


def _point_rows(db: Connection, found: Sequence[tuple[int, Values, PointDetails]]) -> Iterator[Values]:
    """Yield the row of each point, which is given with its series' key and its details so far."""
    details = [old._replace(measured_at=p["measured_at"], source_value=p["source_value"]) for _, p, old in found]
    keys = detail_keys(db, details)
    for (series_id, point, _), each in zip(found, details, strict=True):
        hours = hours_between(point["bucket_start"], point["bucket_end"])
        yield {**point, "series_id": series_id, "hours": hours, "detail_id": keys[each]}


def add_layouts(db: Connection, scope_id: int, resource_id: int, layouts: Mapping[datetime, list[Values]]) -> int:
    """Save each layout that differs from the one before it, and return how many were saved."""
    stored: dict[datetime, set[tuple[str, str]]] = defaultdict(set)
    query = select(*schema_columns.c["at", "name", "data_type"]).filter_by(resource_id=resource_id)
    for at, name, data_type in fetch(db, query):
        stored[at].add((name, data_type))
    before, new = None, []
    for at in sorted({*stored, *layouts}):
        layout = stored.get(at) or {(column["name"], column["data_type"]) for column in layouts[at]}
        new += [at] if at not in stored and layout != before else []
        before = layout
    place = {"scope_id": scope_id, "resource_id": resource_id}
    insert_rows(db, schema_columns, ({**column, **place, "at": at} for at in new for column in layouts[at]))
    return len(new)
