"""Store which active incidents are on which resources. Entries are written whole, so that a search only reads them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, func, null, select

from riverhead.catalog.core.matcher import with_columns
from riverhead.catalog.queries.trust import ENTRY_INCIDENT, update_trust
from riverhead.domain.builtin_tests import origin_of_test
from riverhead.domain.findings import CheckKind
from riverhead.domain.incidents import MACHINE, Incident, severity_of_kind
from riverhead.domain.resources import AttachedIncident, Resource, name_key
from riverhead.domain.runs import Outcome
from riverhead.store.checks import CHECK_ID, CHECK_NAME, MONITOR_JOIN
from riverhead.store.functions import json_member
from riverhead.store.incidents import active_incidents
from riverhead.store.resources import resource_keys
from riverhead.store.rows import batches, fetch, fetch_in, insert_rows
from riverhead.store.schema import (
    attachments,
    checks,
    definitions,
    findings,
    incidents,
    monitors,
    nodes,
    resources,
    results,
)

_Attached = tuple[int, AttachedIncident]  # to the resource with that key
_Test = tuple[str | None, str | None, str | None]  # id, name and type
_twins = resources.alias("twins")
_WITH_TWIN = resources.outerjoin(_twins, _twins.c.id == resources.c.twin_id)
_OF_A_CHECK = ("kind", "column_name", "signs")
_ASSET = (*resources.c["public_id", "type", "details"], _twins.c.public_id.label("twin"))


def attach_own_incidents(db: Connection, scope_id: int) -> None:
    """Replace the entries of Riverhead's incidents in a scope, as opposed to imported ones, and update trust."""
    entries = _own_entries(db, active_incidents(db, scope_id))
    replace_entries(db, scope_id, MACHINE, entries, kept=())


def reattach(db: Connection, scope_id: int, changed: Sequence[Incident]) -> None:
    """Update the entries of incidents that were edited or resolved while all others stayed as they were."""
    wanted = _by_resource(db, scope_id, _own_entries(db, [each for each in changed if not each.resolved_at]))
    stored: dict[_Attached, int] = {}
    for ids in batches(str(incident.id) for incident in changed):
        stored |= _stored(db, scope_id, MACHINE, ENTRY_INCIDENT.in_(ids))
    _exchange(db, scope_id, MACHINE, {pair: stored[pair] for pair in stored.keys() - wanted}, wanted - stored.keys())
    if {(key, entry.incident_id) for key, entry in stored} != {(key, entry.incident_id) for key, entry in wanted}:
        update_trust(db, scope_id, around={key for key, _ in (*stored, *wanted)})


def _own_entries(db: Connection, active: Sequence[Incident]) -> dict[tuple[str, str], AttachedIncident]:
    """Return an entry for each incident's root, and for each resource with an active finding.

    Where a resource has several findings in one incident, the most severe is used, and then the oldest.
    """
    failing = select(
        *findings.c["id", "incident_id", "outcome", "started_at"],
        checks.c.kind,
        CHECK_ID.label("unique_id"),
        CHECK_NAME.label("name"),
        func.coalesce(monitors.c.type, checks.c.metric).label("measure"),
        results.c.signs,
        *definitions.c["generic_name", "namespace", "column_name"],
        *_ASSET,
    ).select_from(
        findings.join(checks)
        .outerjoin(nodes, checks.c.node_id == nodes.c.id)
        .outerjoin(definitions, nodes.c.definition_id == definitions.c.id)
        .outerjoin(monitors, MONITOR_JOIN)
        .join(results, findings.c.last_result_id == results.c.id)
        .join(_WITH_TWIN, checks.c.resource_id == resources.c.id)
    )
    by_id = {incident.id: incident for incident in active}
    failing = failing.where(findings.c.ended_at.is_(None))
    rows = fetch_in(db, failing, findings.c.incident_id, by_id)
    rows.sort(key=lambda row: (-severity_of_kind(row.kind, Outcome(row.outcome)).rank, row.started_at, row.id))
    roots = select(incidents.c.id.label("incident_id"), *(null().label(name) for name in _OF_A_CHECK), *_ASSET)
    roots = roots.select_from(incidents.join(_WITH_TWIN, incidents.c.root_id == resources.c.id))
    rows += fetch_in(db, roots, incidents.c.id, by_id)

    entries: dict[tuple[str, str], AttachedIncident] = {}
    for row in rows:
        test: _Test = (None, None, None)
        if row.kind == CheckKind.TEST:
            name = ".".join(filter(None, (row.namespace, row.generic_name))) or row.name
            test = row.unique_id, name, origin_of_test(name) if row.generic_name else "unknown"
        elif row.kind in (CheckKind.MONITOR, CheckKind.METRIC):
            test = row.unique_id, row.measure, MACHINE
        asset = Resource(row.public_id, row.type, "", row.details)
        for column in [anomaly.column for anomaly in row.signs or ()] or [row.column_name]:
            entry = _own_entry(by_id[row.incident_id], asset, test, (column or "").strip('"`'))
            for public_id in with_columns([asset.id, row.twin], entry.column_name):
                entries.setdefault((public_id, entry.incident_id), entry)
    return entries


def replace_entries(
    db: Connection,
    scope_id: int,
    source: str,
    entries: Mapping[tuple[str, str], AttachedIncident],
    kept: Collection[str] | None,
) -> set[str]:
    """Make `entries`, by resource and incident, a source's whole set. Return the incidents that lost an entry.

    Incidents in `kept` stay as they are if `entries` lacks them, and all do if it is None.
    """
    wanted, stored = _by_resource(db, scope_id, entries), _stored(db, scope_id, source)
    listed = {incident_id for _, incident_id in entries}
    old = {
        (resource_id, entry): stored[resource_id, entry]
        for resource_id, entry in stored.keys() - wanted
        if entry.incident_id in listed or (kept is not None and entry.incident_id not in kept)
    }
    _exchange(db, scope_id, source, old, wanted - stored.keys())
    update_trust(db, scope_id)
    return {entry.incident_id for _, entry in old}


def _by_resource(db: Connection, scope_id: int, entries: Mapping[tuple[str, str], AttachedIncident]) -> set[_Attached]:
    keys = resource_keys(db, scope_id, {public_id for public_id, _ in entries})
    return {(keys[public_id], entry) for (public_id, _), entry in entries.items() if public_id in keys}


def _stored(db: Connection, scope_id: int, source: str, *conditions: ColumnElement[bool]) -> dict[_Attached, int]:
    query = select(*attachments.c["id", "resource_id", "entry"]).filter_by(scope_id=scope_id, source=source)
    return {(resource_id, entry): key for key, resource_id, entry in fetch(db, query.where(*conditions))}


def _exchange(db: Connection, scope_id: int, source: str, old: Mapping[_Attached, int], new: set[_Attached]) -> None:
    for batch in batches(old.values()):
        db.execute(attachments.delete().where(attachments.c.id.in_(batch)))
    common = {"scope_id": scope_id, "source": source}
    ordered = sorted(new, key=lambda pair: (pair[0], pair[1].incident_id))
    insert_rows(db, attachments, (common | {"resource_id": key, "entry": entry} for key, entry in ordered))
    count = select(func.count()).where(attachments.c.resource_id == resources.c.id).scalar_subquery()
    for batch in batches({resource_id for resource_id, _ in (*old, *new)}):
        db.execute(resources.update().where(resources.c.id.in_(batch)).values(active_incidents_count=count))


def entries_on(db: Connection, resource_ids: Iterable[int]) -> dict[int, list[AttachedIncident]]:
    """Return each resource's entries: Riverhead's first, and those of one source in order of id."""
    found = defaultdict(list)
    query = select(attachments.c.resource_id, attachments.c.entry)
    for resource_id, entry in fetch_in(db, query, attachments.c.resource_id, resource_ids):
        found[resource_id].append(entry)
    for entries in found.values():
        if len(entries) > 1:
            entries.sort(key=lambda e: (e.source != MACHINE, e.source, len(e.incident_id), e.incident_id))
    return found


def _own_entry(incident: Incident, asset: Resource, test: _Test, column: str) -> AttachedIncident:
    test_id, test_name, test_type = test
    return AttachedIncident(
        incident_id=str(incident.id),
        asset_id=asset.id,
        incident_type="column" if column else asset.type.removeprefix("dbt_"),
        status=incident.status,
        severity=incident.severity,
        created_at=incident.opened_at,
        updated_at=incident.updated_at,
        test_id=test_id,
        test_name=test_name,
        test_type=test_type,
        assigned_to=incident.assignee,
        ticket_url=incident.ticket_url,
        ticket_id=incident.ticket_id,
        name=incident.title,
        database=asset.details.database,
        schema=asset.details.schema,
        object_name=asset.details.object_name,
        column_name=column,
        source=MACHINE,
    )


def resources_with_incidents(db: Connection, scope_id: int) -> list[str]:
    query = select(resources.c.public_id).where(resources.c.active_incidents_count > 0)
    return list(db.scalars(query.where(resources.c.scope_id + 0 == scope_id)))


def columns_with_incidents(db: Connection, scope_id: int) -> set[tuple[str, str | None]]:
    """Return the resource and the column of each entry, whether or not the catalog has that column."""
    query = select(resources.c.public_id, json_member(attachments.c.entry, "column_name")).join_from(
        attachments, resources
    )
    return {
        (key, name_key(column) or None) for key, column in fetch(db, query.where(attachments.c.scope_id == scope_id))
    }


def count_imported(db: Connection, scope_ids: Collection[int]) -> int:
    query = select(attachments.c.source, ENTRY_INCIDENT).where(attachments.c.scope_id.in_(scope_ids))
    return len(set(fetch(db, query.where(attachments.c.source != MACHINE))))
