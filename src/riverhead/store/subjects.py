"""Load the resources that can have monitors."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Text, cast, func, or_, select

from riverhead.domain.definitions import Definition, NodeState
from riverhead.domain.elementary_tests import declares_monitor
from riverhead.domain.findings import CheckKind
from riverhead.domain.monitors import ELEMENTARY, META_KEY, PIPELINE_KEY, Subject
from riverhead.domain.pipeline import SLA_TEST
from riverhead.domain.runs import Outcome
from riverhead.domain.tables import Table
from riverhead.store.definitions import load_definitions
from riverhead.store.discovered import discovered_tables
from riverhead.store.memo import load_cached
from riverhead.store.rows import fetch, fetch_in
from riverhead.store.schema import checks, definition_columns, definitions, invocations, nodes, resources, results

_MAX_BUILDS, _RECENT_BUILDS = 1_000, timedelta(days=15)
_DEFINED = nodes.join(definitions, nodes.c.definition_id == definitions.c.id)
_HAS_A_TABLE = nodes.c.type.in_(["model", "seed", "snapshot", "source"]) & (nodes.c.state == NodeState.LIVE)
IS_ELEMENTARY_TEST = (definitions.c.namespace == ELEMENTARY) & nodes.c.state.in_([NodeState.LIVE, NodeState.DISABLED])


def declaring_keys(db: Connection, scope_id: int, *, sources: bool) -> set[int]:
    """Return the keys of the resources whose YAML may declare a monitor. `sources` adds every source."""
    in_column = select(definition_columns.c.id).where(
        definition_columns.c.definition_id == definitions.c.id, _has_key(definition_columns.c.meta)
    )
    conditions = [_has_key(definitions.c.meta), in_column.exists(), *([nodes.c.type == "source"] if sources else [])]
    return _resource_keys(db, scope_id, (_HAS_A_TABLE & or_(*conditions)) | IS_ELEMENTARY_TEST)


def table_keys(db: Connection, scope_id: int) -> set[int]:
    """Return the keys of all resources that can have monitors."""
    query = select(nodes.c.resource_id).where(nodes.c.scope_id == scope_id, _HAS_A_TABLE)
    return {*filter(None, db.scalars(query)), *discovered_tables(db, scope_id)}


def pipeline_keys(db: Connection, scope_id: int) -> set[int]:
    """Return the keys of the resources whose YAML may configure a pipeline metric."""
    return load_cached(db, scope_id, _pipeline_keys)


def _pipeline_keys(db: Connection, scope_id: int) -> set[int]:
    in_meta = _HAS_A_TABLE & _has_key(definitions.c.meta) & _has_key(definitions.c.meta, PIPELINE_KEY)
    return _resource_keys(db, scope_id, in_meta | (IS_ELEMENTARY_TEST & (definitions.c.generic_name == SLA_TEST)))


def _resource_keys(db: Connection, scope_id: int, condition: ColumnElement[bool]) -> set[int]:
    query = select(nodes.c.resource_id).select_from(_DEFINED).where(nodes.c.scope_id == scope_id, condition)
    return set(filter(None, db.scalars(query)))


def subject_keys(db: Connection, scope_id: int, public_ids: Iterable[str]) -> dict[str, int]:
    """Return the key under which each resource is monitored.

    For a table that dbt knows, that is its dbt resource, since lineage runs through that.
    """
    query = select(resources.c.public_id, resources.c.id).where(resources.c.scope_id == scope_id)
    rows = fetch_in(db, query, resources.c.public_id, public_ids)
    twins = select(resources.c.twin_id, resources.c.id).join_from(nodes, resources)
    # Where a source and a model name one table, the model wins.
    twins = twins.where(_HAS_A_TABLE).order_by(nodes.c.type.desc(), nodes.c.id)
    known: dict[int, int] = dict(fetch_in(db, twins, resources.c.twin_id, (key for _, key in rows)))
    return {public_id: known.get(key, key) for public_id, key in rows}


def load_subjects(db: Connection, scope_id: int, keys: Collection[int]) -> list[Subject]:
    """Return those of these resources that are in the dbt project, or were discovered in the warehouse."""
    if not keys:
        return []
    built = (checks.c.node_id == nodes.c.id) & (checks.c.kind == CheckKind.RUN)
    query = select(*nodes.c["resource_id", "definition_id", "ran_definition_id"], checks.c.passed_at)
    query = query.select_from(nodes.outerjoin(checks, built)).where(_HAS_A_TABLE)
    rows = fetch_in(db, query, nodes.c.resource_id, keys)
    defined, tests = load_definitions(db, (row.definition_id for row in rows)), _tests(db, keys)
    subjects = [
        Subject(
            key=row.resource_id,
            id=node.unique_id,
            label=".".join(filter(None, (node.source_name, node.name, node.version and f"v{node.version}"))),
            table=_table_of(node),
            definition=node,
            definition_key=row.definition_id,
            tests=tuple(tests[row.resource_id]),
            version=row.ran_definition_id,
            built_at=row.passed_at,
        )
        for row in rows
        for node in [defined[row.definition_id]]
    ]
    if rest := set(keys) - {subject.key for subject in subjects}:
        found = {key: table for key, table in discovered_tables(db, scope_id).items() if key in rest}
        for key, public_id in fetch_in(db, select(*resources.c["id", "public_id"]), resources.c.id, found):
            label = ".".join(filter(None, (found[key].schema, found[key].name)))
            subjects.append(Subject(key, public_id, label, found[key]))
    return sorted(subjects, key=lambda subject: subject.id)


def touched_by(db: Connection, invocation_id: str) -> list[tuple[str, str, str]]:
    """Return the resource's id, the kind of check and the outcome for each node that an invocation ran."""
    joined = results.join(invocations).join(checks).join(resources, checks.c.resource_id == resources.c.id)
    query = select(resources.c.public_id, checks.c.kind, results.c.outcome).select_from(joined)
    query = query.where(invocations.c.invocation_id == invocation_id, results.c.node_id.is_not(None))
    return list(map(tuple, fetch(db, query)))


def rewritten_since(db: Connection, resource_id: int, since: datetime | None) -> bool:
    """Return whether a full refresh or a backfill has built the resource since that time."""
    query = select(results.c.id).select_from(checks.join(results).join(invocations))
    query = query.where(checks.c.resource_id == resource_id, checks.c.kind == CheckKind.RUN)
    query = query.where(results.c.outcome == Outcome.PASS, invocations.c.full_refresh | invocations.c.backfill)
    return db.scalar((query.where(results.c.at > since) if since else query).limit(1)) is not None


def build_times(db: Connection, resource_id: int) -> list[datetime]:
    """Return the times of the resource's recent successful builds, oldest first."""
    query = select(results.c.at).select_from(checks.join(results)).where(results.c.outcome == Outcome.PASS)
    query = query.where(checks.c.resource_id == resource_id, checks.c.kind == CheckKind.RUN)
    times: list[datetime] = list(db.scalars(query.order_by(results.c.at.desc()).limit(_MAX_BUILDS)))
    recent = [time for time in times if times[0] - time <= _RECENT_BUILDS]
    return sorted(times[: max(len(recent), 2)])


def _has_key(meta: ColumnElement[object], key: str = META_KEY) -> ColumnElement[bool]:
    return func.lower(cast(meta, Text)).contains(f'"{key}"')


def _tests(db: Connection, keys: Iterable[int]) -> dict[int, list[tuple[int, Definition]]]:
    query = select(*nodes.c["id", "resource_id", "definition_id"]).select_from(_DEFINED)
    rows = fetch_in(db, query.where(IS_ELEMENTARY_TEST).order_by(nodes.c.unique_id), nodes.c.resource_id, keys)
    defined = load_definitions(db, (row.definition_id for row in rows))
    tests = defaultdict(list)
    for key, resource_id, definition_id in rows:
        test = defined[definition_id]
        if declares_monitor(test) and test.config.get("enabled") is not False:
            tests[resource_id].append((key, test))
    return tests


def _table_of(node: Definition) -> Table | None:
    if node.materialization == "ephemeral":
        return None
    return Table(node.database, node.schema, node.table_name or node.name, node.relation_name)
