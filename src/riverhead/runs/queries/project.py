"""Keep a scope's nodes and checks in step with manifests, catalogs and results."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from msgspec.structs import asdict, replace
from sqlalchemy import Connection, select

from riverhead.domain.definitions import TEST_TYPES, CatalogTable, Definition, Manifest, Node, NodeState, name_in_id
from riverhead.domain.elementary_tests import declares_monitor
from riverhead.domain.findings import CheckKind
from riverhead.domain.runs import Recording, Result
from riverhead.runs.core.renames import find_renames
from riverhead.store.checks import end_as_removed
from riverhead.store.definitions import load_definitions
from riverhead.store.nodes import NodeTable, StoredNode
from riverhead.store.rows import batches, fetch, insert_rows, update_rows
from riverhead.store.schema import catalog_tables, checks, definitions, findings, nodes, scopes


def apply_manifest(db: Connection, table: NodeTable, manifest: Manifest, *, first: bool) -> None:
    """Make a manifest the scope's current state. After the `first`, a new node is logged as a change when it runs."""
    at = manifest.generated_at
    _follow_renames(db, table, manifest)
    definition_keys = table.code.save_definitions(manifest.nodes.values(), at)
    is_vetted = not any(node.definition.unvetted for node in manifest.nodes.values())
    texts = (node.compiled_code for node in manifest.nodes.values())
    compiled_keys = table.code.save_compiled(texts, vetted=is_vetted)

    for unique_id, node in manifest.nodes.items():
        definition = node.definition
        state = NodeState.LIVE if node.enabled else NodeState.DISABLED
        stored = table.get(unique_id) or StoredNode(unique_id, definition.type, definition.name, state, at)
        stored = with_compiled(_in_state(stored, state, at), compiled_keys.get(node.compiled_code), at)
        if _is_usable(node) or not stored.definition_id:
            key = definition_keys[node.digest]
            # dbt adds to a node's macros as it runs the node, so they are all known only over several runs.
            macros = {*node.macros, *stored.macros} if stored.definition_id == key else node.macros
            stored = replace(
                stored,
                type=definition.type,
                name=definition.name,
                definition_id=key,
                macros=tuple(sorted(macros)),
                materialization=definition.materialization,
            )
        if first:
            stored = replace(stored, ran_definition_id=stored.definition_id, ran_compiled_id=stored.compiled_id)
        table.put(stored, _subject(definition, manifest))

    for stored in table:
        outdated = stored.state != NodeState.UNLISTED or stored.state_since <= at
        if stored.unique_id not in manifest.nodes and stored.state != NodeState.PROPOSED and outdated:
            table.put(_in_state(stored, NodeState.GONE, at))


def save_result_nodes(
    table: NodeTable, results: Sequence[Result], recording: Recording, manifest_at: datetime | None
) -> tuple[dict[str, int], Mapping[str | None, int]]:
    """Give every result a node. Return the keys of definitions by node id, and of compiled SQL by text.

    `manifest_at` is the time of the scope's current manifest, which may be newer than the recording's.
    """
    manifest, pull_request = recording.manifest, recording.pull_request
    listed = {r.unique_id: manifest.nodes[r.unique_id] for r in results if manifest and r.unique_id in manifest.nodes}
    by_digest = table.code.save_definitions(listed.values(), manifest.generated_at) if manifest else {}
    definition_keys = {unique_id: by_digest[node.digest] for unique_id, node in listed.items()}
    compiled_keys = table.code.save_compiled((r.compiled_code for r in results), vetted=not recording.unvetted)

    for result in results:
        node = listed.get(result.unique_id)
        name = node.definition.name if node else name_in_id(result.unique_id)
        stored = table.find(result.unique_id) or StoredNode(
            result.unique_id, result.type, name, NodeState.PROPOSED, result.at
        )
        subject = None
        if node and manifest and not stored.definition_id:
            stored = replace(stored, definition_id=definition_keys[result.unique_id])
            subject = None if pull_request else _subject(node.definition, manifest)
        if not pull_request:
            # A run that began with an older manifest may end after a newer one has dropped the node.
            current = manifest_at is None or (manifest.generated_at if node and manifest else result.at) > manifest_at
            if stored.state == NodeState.PROPOSED or (current and stored.state != NodeState.LIVE):
                stored = _in_state(stored, NodeState.UNLISTED if current else NodeState.GONE, result.at)
            stored = with_compiled(stored, compiled_keys.get(result.compiled_code), result.at)
        table.put(stored, subject)
    return definition_keys, compiled_keys


def save_catalog(db: Connection, scope_id: int, tables: Iterable[CatalogTable]) -> bool:
    """Keep the newest entry for each node, and return whether any was new. A catalog may cover only some nodes."""
    newest = {table.unique_id: table for table in sorted(tables, key=lambda table: table.generated_at)}
    if not newest:
        return False
    query = select(*catalog_tables.c["unique_id", "id", "generated_at"]).filter_by(scope_id=scope_id)
    known = {row.unique_id: row for row in fetch(db, query)}
    newer = [t for t in newest.values() if t.unique_id in known and t.generated_at > known[t.unique_id].generated_at]
    new = [table for table in newest.values() if table.unique_id not in known]
    update_rows(db, catalog_tables, (asdict(table) | {"id": known[table.unique_id].id} for table in newer))
    insert_rows(db, catalog_tables, (asdict(table) | {"scope_id": scope_id} for table in new))
    return bool(newer or new)


def move_checks_to_subjects(db: Connection, changed: Iterable[StoredNode]) -> bool:
    """Move each test's check to the resource that the test now reads. Return whether a failing check moved."""
    subject = select(nodes.c.resource_id).where(nodes.c.id == checks.c.node_id).scalar_subquery()
    failing = 0
    for batch in batches(node.id for node in changed if node.resource_id):
        moving = (checks.c.node_id.in_(batch), checks.c.resource_id != subject)
        active = findings.c.ended_at.is_(None) & findings.c.check_id.in_(select(checks.c.id).where(*moving))
        failing += db.execute(findings.update().where(active).values(diagnosed=False)).rowcount
        db.execute(checks.update().where(*moving).values(resource_id=subject))
    return failing > 0


def failing_node_ids(db: Connection, project: str) -> set[str]:
    """Return the ids of the nodes with an active finding in any environment of a project."""
    joined = findings.join(checks).join(nodes).join(scopes, findings.c.scope_id == scopes.c.id)
    query = select(nodes.c.unique_id).select_from(joined)
    return set(db.scalars(query.where(scopes.c.project == project, findings.c.ended_at.is_(None))))


def end_removed_findings(db: Connection, scope_id: int, at: datetime) -> bool:
    """End the findings of checks that left the project or can no longer run. Return whether there were any."""
    limits = definitions.c["warn_after", "error_after"]
    query = select(findings.c.id, checks.c.kind, nodes.c.state, nodes.c.materialization, *limits).select_from(
        findings.join(checks).join(nodes).outerjoin(definitions, nodes.c.definition_id == definitions.c.id)
    )
    removed = []
    for row in fetch(db, query.where(findings.c.scope_id == scope_id, findings.c.ended_at.is_(None))):
        is_gone = row.state in (NodeState.GONE, NodeState.DISABLED) or row.materialization == "ephemeral"
        is_freshness = row.kind == CheckKind.SOURCE_FRESHNESS and row.state == NodeState.LIVE
        counts = ((limit or {}).get("count") for limit in (row.warn_after, row.error_after))
        if is_gone or (is_freshness and all(count is None for count in counts)):
            removed.append(row.id)
    end_as_removed(db, removed, at)
    return bool(removed)


def _is_usable(node: Node) -> bool:
    """Return whether the manifest's definition of a node should replace the stored one.

    dbt resolves nothing for a disabled node, so the definition from its last run says more. Elementary's tests are the
    exception: they declare monitors, which Riverhead runs.
    """
    return node.enabled or declares_monitor(node.definition)


def _follow_renames(db: Connection, table: NodeTable, manifest: Manifest) -> None:
    left = {
        node.definition_id: node.state
        for node in table
        if node.definition_id
        and node.state in (NodeState.LIVE, NodeState.DISABLED)
        and node.unique_id not in manifest.nodes
    }
    appeared = [
        node.definition
        for unique_id, node in manifest.nodes.items()
        if _is_usable(node) and ((stored := table.get(unique_id)) is None or stored.state == NodeState.PROPOSED)
    ]
    if left and appeared:
        old = [d for key, d in load_definitions(db, left).items() if left[key] == NodeState.LIVE or declares_monitor(d)]
        for old_id, new_id in find_renames(old, appeared).items():
            table.rename(old_id, new_id)


def _subject(definition: Definition, manifest: Manifest) -> str | None:
    if definition.type not in TEST_TYPES:
        return None
    return definition.subject or next((p for p in definition.parents if p in manifest.nodes), None)


def _in_state(node: StoredNode, state: NodeState, at: datetime) -> StoredNode:
    return node if node.state == state else replace(node, state=state, state_since=at)


def with_compiled(node: StoredNode, key: int | None, at: datetime) -> StoredNode:
    """Return the node with this compiled SQL, unless it already has a newer version."""
    if key is None or key == node.compiled_id or (node.compiled_at and at < node.compiled_at):
        return node
    return replace(node, compiled_id=key, compiled_at=at)
