"""Load findings and job runs for alerts."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cache, partial

from sqlalchemy import ColumnElement, Connection, FromClause, func, select

from riverhead.alerts.core.types import AlertFinding, JobStep
from riverhead.catalog.queries.trust import context_of
from riverhead.domain.definitions import TEST_TYPES, Definition, NodeState
from riverhead.domain.findings import CheckKind
from riverhead.domain.runs import Outcome
from riverhead.incidents.core.skips import Blocker, skipping_models
from riverhead.incidents.queries.findings import current_skips
from riverhead.store.checks import CHECK_ID, CHECK_NAME, MONITOR_JOIN, NAMED_CHECKS, NAMED_FINDINGS
from riverhead.store.definitions import load_definitions
from riverhead.store.nodes import IN_PROJECT
from riverhead.store.overview import load_graph
from riverhead.store.rows import fetch, fetch_in
from riverhead.store.schema import checks, definitions, findings, invocations, monitors, nodes, resources, results

_MAX_STEPS = 5_000
_HAS_OWN_NAME = checks.c.node_id.is_(None) | (checks.c.kind == CheckKind.SOURCE_FRESHNESS)
FailedStep = tuple[int, str, datetime]  # the job's key, the job run id, and when the step finished


def load_findings(db: Connection, scope_id: int, incident_ids: Iterable[int]) -> defaultdict[int, list[AlertFinding]]:
    """Return the findings of these incidents, by incident."""
    declaring = nodes.alias("declaring")
    query = select(
        *findings.c["incident_id", "ended_at"],
        CHECK_ID.label("check"),
        CHECK_NAME.label("name"),
        *checks.c["kind", "metric", "resource_id"],
        resources.c.public_id.label("resource"),
        resources.c.name.label("resource_name"),
        *monitors.c["type", "column_name"],
        *results.c["at", "compiled_id"],
        declaring.c.definition_id,
    ).select_from(NAMED_FINDINGS.outerjoin(declaring, _declares(declaring)))
    rows = fetch_in(db, query, findings.c.incident_id, incident_ids)
    tests = load_definitions(db, (row.definition_id for row in rows if row.definition_id))
    subjects = definitions_of(db, scope_id, {row.resource_id for row in rows})
    skipping = _tests_skipping_models(db, scope_id) if any(row.kind == CheckKind.TEST for row in rows) else set()
    by_incident = defaultdict(list)
    for row in rows:
        test = tests.get(row.definition_id)
        finding = AlertFinding(
            incident_id=row.incident_id,
            check=row.check,
            name=row.name,
            kind=row.kind,
            context=context_of(row.metric, row.type),
            active=row.ended_at is None,
            last_seen_at=row.at,
            resource=row.resource,
            resource_key=row.resource_id,
            resource_name=row.resource_name,
            column=row.column_name or (test.column_name if test else None),
            test=test,
            subject=subjects.get(row.resource_id),
            compiled_id=row.compiled_id,
            skips_models=row.check in skipping,
        )
        by_incident[row.incident_id].append(finding)
    return by_incident


def checks_as_findings(db: Connection, check_keys: Iterable[int], now: datetime) -> dict[int, AlertFinding]:
    """Return each check as if it were failing, with only the fields that switches read."""
    declaring, subject, of_test, of_subject = nodes.alias(), nodes.alias(), definitions.alias(), definitions.alias()
    is_subject = subject.c.type.not_in(TEST_TYPES) & subject.c.state.in_([NodeState.LIVE, NodeState.UNLISTED])
    query = select(
        *(*checks.c["id", "scope_id"], CHECK_ID, CHECK_NAME, checks.c.kind, *resources.c["public_id", "id", "name"]),
        func.coalesce(monitors.c.column_name, of_test.c.column_name),
        *(of_test.c.meta, *of_subject.c["meta", "source_name"]),
    ).select_from(
        checks.join(resources, checks.c.resource_id == resources.c.id)
        .outerjoin(nodes, checks.c.node_id == nodes.c.id)
        .outerjoin(monitors, MONITOR_JOIN)
        .outerjoin(declaring, _declares(declaring))
        .outerjoin(of_test, declaring.c.definition_id == of_test.c.id)
        .outerjoin(subject, (subject.c.resource_id == checks.c.resource_id) & is_subject)
        .outerjoin(of_subject, subject.c.definition_id == of_subject.c.id)
    )
    by_key, skipping = {}, cache(partial(_tests_skipping_models, db))
    for key, scope_id, *fields, test_meta, meta, source in fetch_in(db, query, checks.c.id, check_keys):
        test = Definition("", "", "", meta=test_meta or {})
        resource = Definition("", "", "", meta=meta or {}, source_name=source)
        by_key[key] = AlertFinding(*(*fields, test, resource, fields[0] in skipping(scope_id), now))
    return by_key


def _tests_skipping_models(db: Connection, scope_id: int) -> set[str]:
    query = select(nodes.c.unique_id, findings.c.started_at, results.c.at).select_from(NAMED_FINDINGS)
    query = query.where(findings.c.scope_id == scope_id, findings.c.ended_at.is_(None))
    failed = fetch(db, query.where(checks.c.kind == CheckKind.TEST, findings.c.outcome != Outcome.WARN))
    if not (failed and (skips := current_skips(db, scope_id))):
        return set()
    return skipping_models((Blocker(*row) for row in failed), skips, load_graph(db, scope_id))


def _declares(test: FromClause) -> ColumnElement[bool]:
    return (test.c.id == func.coalesce(monitors.c.test_id, checks.c.node_id)) & test.c.type.in_(TEST_TYPES)


def definitions_of(db: Connection, scope_id: int, resource_keys: Collection[int]) -> dict[int, Definition]:
    query = select(*nodes.c["resource_id", "definition_id"]).where(
        nodes.c.scope_id + 0 == scope_id
    )  # avoids that index
    query = query.where(nodes.c.type.not_in(TEST_TYPES), nodes.c.definition_id.is_not(None), IN_PROJECT)
    rows = fetch_in(db, query, nodes.c.resource_id, resource_keys)
    defined = load_definitions(db, (row.definition_id for row in rows))
    return {row.resource_id: defined[row.definition_id] for row in rows}


def failed_steps(db: Connection, incident_ids: Iterable[int], since: datetime) -> defaultdict[int, list[FailedStep]]:
    """Return, by incident, the steps of job runs since then in which one of its active findings began."""
    query = select(findings.c.incident_id, *invocations.c["job_resource_id", "job_run_id", "finished_at"])
    query = query.select_from(findings.join(results, findings.c.first_result_id == results.c.id).join(invocations))
    query = query.where(findings.c.ended_at.is_(None), invocations.c.job_run_id.is_not(None))
    query = query.where(invocations.c.finished_at > since).distinct()
    by_incident = defaultdict(list)
    for key, job_key, job_run_id, finished_at in fetch_in(db, query, findings.c.incident_id, incident_ids):
        by_incident[key].append((job_key, job_run_id, finished_at))
    return by_incident


def last_steps(db: Connection, job_key: int) -> list[JobStep]:
    """Return a job's latest invocations, newest first."""
    query = select(*invocations.c[JobStep._fields])
    query = query.filter_by(job_resource_id=job_key).order_by(invocations.c.finished_at.desc(), invocations.c.id.desc())
    return [JobStep(*row) for row in fetch(db, query.limit(_MAX_STEPS))]


def check_keys(db: Connection, scope_id: int, names: Collection[str]) -> list[int]:
    """Return the keys of the current checks with these ids or names, or with no names of all of them."""
    query = select(checks.c.id).select_from(NAMED_CHECKS).where(checks.c.scope_id == scope_id)
    query = query.where(checks.c.node_id.is_(None) | IN_PROJECT, monitors.c.removed_at.is_(None))
    return list(db.scalars(query.where(CHECK_ID.in_(names) | CHECK_NAME.in_(names)) if names else query))


def check_names(db: Connection, scope_id: int) -> set[str]:
    """Return every name that a switch can refer to, in lower case."""
    of_nodes = select(*nodes.c["unique_id", "name"]).where(nodes.c.scope_id == scope_id, nodes.c.type != "macro")
    others = select(CHECK_ID, CHECK_NAME, *resources.c["public_id", "name"]).select_from(NAMED_CHECKS)
    rows = fetch(db, of_nodes) + fetch(db, others.where(checks.c.scope_id == scope_id, _HAS_OWN_NAME))
    names = {name.lower() for row in rows for name in row}
    return names | {name.split(".", 2)[-1] for name in names if name.startswith("source.")}
