"""List a project's sources side by side, each with its last load, its volume and what checks it."""

from datetime import datetime
from itertools import pairwise

from msgspec import Struct

from riverhead.catalog.queries.search import matching_keys, rows_by_key
from riverhead.catalog.search import Finder, ResourceView
from riverhead.domain.findings import CheckKind
from riverhead.domain.formats import period_text
from riverhead.domain.pages import Page, Paging
from riverhead.eql.tree import And, compare
from riverhead.eql.words import words_query
from riverhead.metrics.queries import series
from riverhead.monitors.queries.monitors import resolved_monitors_of
from riverhead.monitors.views import PointView
from riverhead.reports.queries import source_index
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes

_POINTS = 30


class SourceView(Struct, frozen=True):
    resource: ResourceView
    name: str
    loaded_at: datetime | None  # the time of its newest row, where dbt checks its freshness
    last_load: str | None  # otherwise, what its volume shows
    volume: list[PointView]
    timezone: str
    checks: list[source_index.CheckCount]


def list_sources(context: Context, text: str, paging: Paging) -> Page[SourceView]:
    """Return the sources whose names have these words, those with an incident first."""
    query, now = And((compare("type", "dbt_source"), words_query(text.split(), in_ids=True))), context.clock()
    with open_scopes(context) as (store, scopes), store.reading() as db:
        keys, total, _ = matching_keys(db, scopes, query, now, paging, hide_deprecated=True, worst_first=True)
        counts, loaded = source_index.count_checks(db, keys), source_index.newest_rows(db, keys)
        volumes = source_index.volume_series(db, keys)
        monitors = resolved_monitors_of(db, {check_id for _, check_id in volumes.values()})
        views = []
        for key, resource in zip(keys, Finder(db, scopes, now).views(rows_by_key(db, keys)), strict=True):
            points = series.last_points(db, *volumes[key], _POINTS) if key in volumes else []
            resolved = monitors.get(volumes[key][1]) if key in volumes else None
            zone, name = resolved.scan_key.timezone if resolved else "UTC", resource.id.split(".", 2)[-1]
            checks = sorted(counts[key], key=lambda each: list(CheckKind).index(each.kind))
            views.append(SourceView(resource, name, loaded.get(key), _last_load(points, zone), points, zone, checks))
        return Page(views, total)


def _last_load(points: list[PointView], timezone: str) -> str | None:
    if not points:
        return None
    if points[-1].start:
        last = next((point for point in reversed(points) if point.value), None)
        shown = last or points[0]
        return f"{'rows dated' if last else 'no rows since'} {period_text(shown.start, shown.end, timezone)}"
    changed = [after for before, after in pairwise(points) if before.value != after.value]
    seen = period_text(None, (changed[-1] if changed else points[0]).end)
    return f"seen at {seen}" if changed else f"the same count since {seen}"
