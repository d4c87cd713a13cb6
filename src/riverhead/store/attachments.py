"""Which active incidents are on which resources."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import Connection, func, select

from riverhead.catalog.matching import with_columns
from riverhead.domain.incidents import MACHINE
from riverhead.domain.resources import Entry
from riverhead.domain.runs import Outcome
from riverhead.elementary.builtin_tests import origin_of_test
from riverhead.incidents.severity import severity_of_kind
from riverhead.store.resources import resource_keys
from riverhead.store.rows import batches, fetch, insert_rows
from riverhead.store.schema import attachments, checks, definitions, findings, incidents, nodes, resources

_twins = resources.alias("twins")
_WITH_TWIN = resources.outerjoin(_twins, _twins.c.id == resources.c.twin_id)
_PLACE = (resources.c.public_id, _twins.c.public_id.label("twin"))


def attach_own_incidents(db: Connection, scope_id: int) -> None:
    """To the root, and to each resource with an active finding: its most severe, then its oldest."""
    query = select(
        *findings.c["id", "incident_id", "outcome", "started_at"], checks.c.kind, definitions.c.column_name, *_PLACE
    )
    query = query.select_from(
        _with_tests(findings.join(checks)).join(_WITH_TWIN, checks.c.resource_id == resources.c.id)
    )
    active = fetch(db, query.where(findings.c.scope_id == scope_id, findings.c.ended_at.is_(None)))
    wanted: dict[tuple[str, int], int | None] = {}
    for row in sorted(active, key=lambda r: (-severity_of_kind(r.kind, Outcome(r.outcome)).rank, r.started_at, r.id)):
        for public_id in with_columns([row.public_id, row.twin], row.column_name):
            wanted.setdefault((public_id, row.incident_id), row.id)
    roots = select(incidents.c.id, *_PLACE).select_from(
        incidents.join(_WITH_TWIN, incidents.c.root_id == resources.c.id)
    )
    for row in fetch(db, roots.where(incidents.c.scope_id == scope_id, incidents.c.resolved_at.is_(None))):
        for public_id in with_columns([row.public_id, row.twin], None):
            wanted.setdefault((public_id, row.id), None)

    keys = resource_keys(db, scope_id, {public_id for public_id, _ in wanted})
    links = {
        (keys[public_id], incident, finding) for (public_id, incident), finding in wanted.items() if public_id in keys
    }
    own = select(*attachments.c["resource_id", "incident_id", "finding_id", "id"]).filter_by(
        scope_id=scope_id, source=MACHINE
    )
    stored = {row[:3]: row for row in fetch(db, own)}
    new = [
        dict(zip(("resource_id", "incident_id", "finding_id"), link, strict=True))
        for link in sorted(links - stored.keys(), key=lambda link: link[:2])
    ]
    _exchange(db, scope_id, MACHINE, [row for link, row in stored.items() if link not in links], new)


def replace_imported(
    db: Connection, scope_id: int, source: str, entries: Mapping[tuple[str, str], Entry], kept: Collection[str] | None
) -> set[str]:
    """Make `entries`, by resource and incident, a source's whole set. Return the ids that it had before.

    Incidents in `kept` stay as they are if `entries` lacks them, and all do if it is None.
    """
    stored = fetch(db, select(*attachments.c["id", "resource_id", "entry"]).filter_by(scope_id=scope_id, source=source))
    listed = {incident_id for _, incident_id in entries}
    old = [r for r in stored if r.entry.incident_id in listed or (kept is not None and r.entry.incident_id not in kept)]
    keys = resource_keys(db, scope_id, {public_id for public_id, _ in entries})
    new = [
        {"resource_id": keys[public_id], "entry": entry}
        for (public_id, _), entry in entries.items()
        if public_id in keys
    ]
    _exchange(db, scope_id, source, old, new)
    return {row.entry.incident_id for row in old}


def entries_on(db: Connection, resource_ids: Iterable[int]) -> dict[int, list[Entry]]:
    assets = resources.alias("assets")
    query = select(
        *attachments.c["resource_id", "entry"],
        incidents,
        *assets.c["public_id", "type", "details"],
        checks.c.kind,
        nodes.c.unique_id,
        nodes.c.name.label("test"),
        *definitions.c["generic_name", "namespace", "column_name"],
    ).select_from(
        _with_tests(
            attachments.outerjoin(incidents)
            .outerjoin(findings, attachments.c.finding_id == findings.c.id)
            .outerjoin(checks)
        ).outerjoin(assets, assets.c.id == func.coalesce(checks.c.resource_id, incidents.c.root_id))
    )
    found = defaultdict(list)
    for batch in batches(resource_ids):
        for row in fetch(
            db, query.where(attachments.c.resource_id.in_(batch)).order_by(attachments.c.incident_id, attachments.c.id)
        ):
            found[row.resource_id].append(row.entry or _own_entry(row))
    return found


def _with_tests(source: Any) -> Any:
    return source.outerjoin(nodes, checks.c.node_id == nodes.c.id).outerjoin(
        definitions, nodes.c.definition_id == definitions.c.id
    )


def _own_entry(row: Any) -> Entry:
    is_test = row.kind == "test"
    test_name = ".".join(filter(None, (row.namespace, row.generic_name))) or row.test
    return Entry(
        incident_id=str(row.id),
        asset_id=row.public_id,
        incident_type="column" if row.column_name else row.type.removeprefix("dbt_"),
        status=row.status,
        severity=row.severity,
        created_at=row.opened_at,
        updated_at=row.updated_at,
        test_id=row.unique_id if is_test else None,
        test_name=test_name if is_test else None,
        test_type=(origin_of_test(test_name) if row.generic_name else "unknown") if is_test else None,
        assigned_to=row.assignee,
        ticket_url=row.ticket_url,
        ticket_id=row.ticket_id,
        name=row.title,
        database=row.details.database,
        schema=row.details.schema,
        object_name=row.details.object_name,
        column_name=(row.column_name or "").strip('"`'),
        source=MACHINE,
    )


def _exchange(
    db: Connection, scope_id: int, source: str, old: Collection[Any], new: Collection[dict[str, Any]]
) -> None:
    for batch in batches(row.id for row in old):
        db.execute(attachments.delete().where(attachments.c.id.in_(batch)))
    insert_rows(db, attachments, (row | {"scope_id": scope_id, "source": source} for row in new))
    count = select(func.count()).where(attachments.c.resource_id == resources.c.id).scalar_subquery()
    for batch in batches({*(row.resource_id for row in old), *(row["resource_id"] for row in new)}):
        db.execute(resources.update().where(resources.c.id.in_(batch)).values(active_incidents_count=count))
