"""Describe one resource: its details, columns, checks, and the incidents on it and upstream of it."""

from msgspec.structs import asdict

from riverhead.catalog.names import find_resources
from riverhead.catalog.queries.search import ResourceRow
from riverhead.catalog.search import Finder, ResourceView
from riverhead.domain.resources import AttachedIncident
from riverhead.eql.fields import BY_NAME
from riverhead.eql.tree import And, Compare, Related, compare
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.store import dismissed
from riverhead.store.overview import ResourceCheck, checks_on


class ResourceDetail(ResourceView, frozen=True):
    columns: list[ResourceView]
    checks: list[ResourceCheck]
    upstream_incidents: list[AttachedIncident]
    still_failing_upstream: tuple[str, ...] = ()  # resources whose checks have not passed since a resolve by hand


def show_resource(context: Context, name: str) -> list[ResourceDetail]:
    """Return the resource with this name, once for each scope that has it."""
    with open_scopes(context) as (store, scopes), store.reading() as db:
        now = context.clock()
        found = find_resources(Finder(db, scopes, now), name)
        return [_detail(Finder(db, [scope], now), row) for scope in scopes for row in found if row.scope_id == scope.id]


def _detail(finder: Finder, row: ResourceRow) -> ResourceDetail:
    [view] = finder.views([row])
    columns = sorted(
        finder.rows(Related("parent", compare("id", view.id))), key=lambda column: column.details.position or 0
    )
    table = view.parent or view.id
    is_upstream = Related("downstream", compare("id", table))
    above = And((Compare(BY_NAME["has_active_incident"], "=", True), is_upstream))
    failing = dismissed.resources_in(finder.db, row.scope_id)
    upstream = finder.rows(is_upstream) if failing else ()
    entries: dict[tuple[str, str], AttachedIncident] = {}
    place = (view.database, view.schema, view.object_name)
    for resource in finder.views(finder.rows(above)):
        # A model that reads its own table through a source is upstream of itself.
        for entry in resource.incidents if (resource.database, resource.schema, resource.object_name) != place else ():
            entries.setdefault((entry.source, entry.incident_id), entry)
    for resource in finder.views(finder.rows(compare("id", table))) if view.parent else ():
        own = {(entry.source, entry.incident_id) for entry in view.incidents}
        entries = {
            (e.source, e.incident_id): e for e in resource.incidents if (e.source, e.incident_id) not in own
        } | entries
    return ResourceDetail(
        **asdict(view),
        columns=[
            column
            for column in finder.views(columns)
            if view.deprecated or not column.deprecated or column.incidents or column.last_seen >= view.last_seen
        ],
        checks=checks_on(finder.db, row.scope_id, table, view.name if view.parent else None),
        upstream_incidents=list(entries.values()),
        still_failing_upstream=tuple(each.public_id for each in upstream if each.id in failing),
    )
