"""Store trust scores, so that a search only reads them. They are computed again when a check or incident changes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache

from sqlalchemy import ColumnElement, Connection, case, func, select

from riverhead.catalog.core.trust import CheckStatus, Place, score_resources, trust_of_project
from riverhead.catalog.queries.edges import TABLES, VERTEX
from riverhead.domain.builtin_tests import TESTS_OF_DIMENSION
from riverhead.domain.findings import CheckKind
from riverhead.domain.incidents import MACHINE
from riverhead.domain.metrics import MetricContext
from riverhead.domain.pipeline import PIPELINE_METRICS
from riverhead.domain.resources import COLUMN_TYPES, Trust, name_key
from riverhead.domain.runs import Outcome
from riverhead.lineage.graph import reachable
from riverhead.monitor_types.registry import MONITOR_TYPES
from riverhead.store import dismissed
from riverhead.store.checks import CHECK_NAME, MONITOR_JOIN
from riverhead.store.functions import json_member
from riverhead.store.nodes import IN_PROJECT
from riverhead.store.rows import batches, fetch, fetch_in, insert_rows, stream, update_rows
from riverhead.store.schema import (
    attachments,
    checks,
    definitions,
    edges,
    findings,
    monitors,
    nodes,
    resources,
    results,
    trust,
)

_DIMENSION_OF = {test: dimension for dimension, tests in TESTS_OF_DIMENSION.items() for test in tests}
_DIMENSION_OF |= {name: each.traits().quality_dimension for name, each in MONITOR_TYPES.items()}
_DIMENSION_OF |= {CheckKind.SOURCE_FRESHNESS: "freshness"}
_DATA_CHECKS = (CheckKind.TEST, CheckKind.MONITOR, CheckKind.SOURCE_FRESHNESS)
_parents = resources.alias("parents")
_PLACED = resources.outerjoin(_parents, _parents.c.id == resources.c.parent_id)
_PLACE = (
    func.coalesce(_parents.c.twin_id, _parents.c.id, VERTEX),
    case((resources.c.type.in_(COLUMN_TYPES), resources.c.name_key), else_=""),
)
_PRESENT = resources.c.last_seen_at.is_(None) | (resources.c.type == "job")
# A resolve by hand does not make a test pass, or a model build. But it is how a job is retired.
_OUTLASTS_A_RESOLVE = (checks.c.kind != CheckKind.JOB) & checks.c.metric.is_(None)
_MAX_IN_REACH = 2_000
ENTRY_INCIDENT = json_member(attachments.c.entry, "incident_id")


def project_trust(db: Connection, scope_id: int) -> Trust | None:
    query = select(*trust.c["score", "lowered_by"]).filter_by(scope_id=scope_id, resource_id=None)
    return next((Trust(*row) for row in fetch(db, query)), None)


def update_trust(db: Connection, scope_id: int, around: Collection[int] | None = None) -> None:
    """Compute and save the scope's scores. A dbt resource and its table share a score, and so do their columns.

    If only the resources in `around` have changed, only they and what is downstream of them are scored again.
    """
    incidents = _incidents_by_place(db, scope_id)
    children = _children(db, scope_id) if incidents or around else {}
    selected = resources.c.scope_id == scope_id if around is None else _within_reach(db, scope_id, around, children)
    placed = fetch(db, select(*resources.c["id", "type"], *_PLACE).select_from(_PLACED).where(selected, _PRESENT))
    wanted = score_resources(placed, _check_statuses(db, scope_id, selected), incidents, children)
    _save(db, scope_id, wanted, trust.c.resource_id.in_(select(resources.c.id).where(selected)))
    _save(db, scope_id, _project_score(db, scope_id), trust.c.resource_id.is_(None))


def _project_score(db: Connection, scope_id: int) -> dict[int | None, Trust]:
    tables = select(trust.c.score, resources.c.name).join_from(resources, trust)
    tables = tables.where(
        resources.c.scope_id == scope_id, resources.c.twin_id.is_(None), resources.c.parent_id.is_(None)
    )
    active = select(findings.c.outcome).filter_by(scope_id=scope_id, ended_at=None)
    failing = active.union(
        dismissed.in_scopes([scope_id]).with_only_columns(findings.c.outcome).where(_OUTLASTS_A_RESOLVE)
    )
    scores = list(map(tuple, fetch(db, tables)))
    return {None: trust_of_project(scores, map(Outcome, db.scalars(failing)))} if scores else {}


def _within_reach(
    db: Connection, scope_id: int, keys: Collection[int], children: Mapping[int, list[int]]
) -> ColumnElement[bool]:
    """Return a condition for the resources whose score can depend on these, or for all if there are too many."""
    vertices = select(_PLACE[0]).select_from(_PLACED)
    starts = {vertex for (vertex,) in fetch_in(db, vertices, resources.c.id, keys)}
    reached = list(reachable(starts, lambda vertex: children.get(vertex, ()), _MAX_IN_REACH + 1))
    if len(reached) > _MAX_IN_REACH:
        return resources.c.scope_id == scope_id
    tables = select(resources.c.id).where(resources.c.id.in_(reached) | resources.c.twin_id.in_(reached))
    table_keys: list[int] = list(db.scalars(tables))
    return resources.c.id.in_(table_keys) | resources.c.parent_id.in_(table_keys)


def _check_statuses(
    db: Connection, scope_id: int, selected: ColumnElement[bool]
) -> Iterator[tuple[int, list[str], CheckStatus]]:
    """Yield the checks that are failing or whose last decisive result was a pass, each with its vertex and columns."""
    active = (findings.c.scope_id == scope_id) & (findings.c.check_id == checks.c.id) & findings.c.ended_at.is_(None)
    is_bad = checks.c.latest_outcome.in_([each for each in Outcome if each.is_bad])
    still_bad = case((is_bad & _OUTLASTS_A_RESOLVE, checks.c.latest_outcome))
    query = select(
        VERTEX,
        func.coalesce(definitions.c.column_name, monitors.c.column_name),
        CHECK_NAME,
        func.coalesce(findings.c.outcome, still_bad),
        results.c.signs,
        *checks.c["kind", "metric"],
        func.coalesce(monitors.c.type, definitions.c.generic_name),
        definitions.c.quality_dimension,
    ).select_from(
        checks.join(resources, checks.c.resource_id == resources.c.id)
        .outerjoin(nodes, checks.c.node_id == nodes.c.id)
        .outerjoin(definitions, (nodes.c.definition_id == definitions.c.id) & (checks.c.kind == CheckKind.TEST))
        .outerjoin(monitors, MONITOR_JOIN)
        .outerjoin(findings, active)
        .outerjoin(results, findings.c.last_result_id == results.c.id)
    )
    query = query.where(selected, checks.c.node_id.is_(None) | IN_PROJECT)
    decided = findings.c.id.is_not(None) | (checks.c.passed_at == checks.c.decided_at) | still_bad.is_not(None)
    for vertex, column, name, outcome, signs, *what in stream(
        db, query.where(monitors.c.removed_at.is_(None), decided)
    ):
        context, covers = _classify(*what)
        columns = [name_key(column), *(sign.column for sign in signs or ())]
        yield vertex, columns, CheckStatus(name, context, Outcome(outcome or Outcome.PASS), covers)


@lru_cache(maxsize=1_024)
def _classify(kind: str, metric: str | None, generic: str | None, declared: str | None) -> tuple[str, str | None]:
    """Return a check's context, and the quality dimension that it tests."""
    covers = (declared or _DIMENSION_OF.get(generic or kind, "other")).lower() if kind in _DATA_CHECKS else None
    return context_of(metric, generic if kind == CheckKind.MONITOR else None), None if metric else covers


def context_of(metric: str | None, monitor_type: str | None) -> str:
    if metric in PIPELINE_METRICS:
        return PIPELINE_METRICS[metric].context
    return MONITOR_TYPES[monitor_type].traits().context if monitor_type in MONITOR_TYPES else MetricContext.OPERATIONAL


def _incidents_by_place(db: Connection, scope_id: int) -> dict[Place, set[str]]:
    query = select(*_PLACE, attachments.c.source, ENTRY_INCIDENT)
    query = query.select_from(_PLACED.join(attachments, attachments.c.resource_id == resources.c.id))
    found = defaultdict(set)
    for vertex, column, source, incident_id in fetch(db, query.where(attachments.c.scope_id == scope_id, _PRESENT)):
        found[vertex, column].add(f"#{incident_id}" if source == MACHINE else f"{source} {incident_id}")
    return found


def _children(db: Connection, scope_id: int) -> dict[int, list[int]]:
    children = defaultdict(list)
    for up, down in fetch(db, select(*edges.c["upstream", "downstream"]).filter_by(scope_id=scope_id, kind=TABLES)):
        children[up].append(down)
    return children


def _save(db: Connection, scope_id: int, wanted: Mapping[int | None, Trust], among: ColumnElement[bool]) -> None:
    query = select(*trust.c["resource_id", "id", "score", "lowered_by"]).filter_by(scope_id=scope_id).where(among)
    stored = {row[0]: (row[1], Trust(*row[2:])) for row in fetch(db, query)}
    for batch in batches(stored[key][0] for key in stored.keys() - wanted.keys()):
        db.execute(trust.delete().where(trust.c.id.in_(batch)))
    rows = {key: {"score": each.score, "lowered_by": each.lowered_by} for key, each in wanted.items()}
    changed = (key for key in wanted if key in stored and stored[key][1] != wanted[key])
    update_rows(db, trust, (rows[key] | {"id": stored[key][0]} for key in changed))
    insert_rows(
        db, trust, (rows[key] | {"scope_id": scope_id, "resource_id": key} for key in wanted if key not in stored)
    )
