"""Read and write invocations, their jobs and their results."""

import uuid
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Connection, Update, func, select

from riverhead.domain.monitors import COMMAND, JOB_NAME
from riverhead.domain.resources import Details, Resource
from riverhead.domain.runs import Invocation, Request, Result, Trigger
from riverhead.domain.scopes import Scope
from riverhead.store.locks import lock_invocation_id
from riverhead.store.resources import searchable
from riverhead.store.rows import batches, fetch, insert_one, insert_rows, update_rows
from riverhead.store.schema import invocations, resources, results, scopes
from riverhead.store.types import MICROSECOND

_STEPS = ("compile_started", "compile_completed", "execute_started", "execute_completed")
TIMINGS = {f"{step}_at": f"{step}_lead" for step in _STEPS}  # a result's fields, and the columns that hold them


class ResultLinks(NamedTuple):
    check_id: int | None
    node_id: int | None = None
    definition_id: int | None = None
    compiled_id: int | None = None


class KnownInvocation(NamedTuple):
    id: int
    scope_id: int
    job_resource_id: int
    digests: dict[str, str]
    pull_request: bool
    selected: tuple[str, ...] | None
    excluded: tuple[str, ...] | None
    selector: str | None
    project: str
    environment: str


def find_invocation(db: Connection, invocation_id: str) -> KnownInvocation | None:
    """Look up an invocation in any scope, and lock its id until the transaction ends."""
    lock_invocation_id(db, invocation_id)
    query = select(*invocations.c[KnownInvocation._fields[:-2]], scopes.c.project, scopes.c.environment)
    rows = fetch(db, query.join_from(invocations, scopes).where(invocations.c.invocation_id == invocation_id))
    return KnownInvocation(*rows[0]) if rows else None


def job_public_id(project: str, invocation: Invocation) -> str:
    return f"job.{project}.{invocation.job_key}".lower()


def save_job(db: Connection, scope: Scope, invocation: Invocation) -> int:
    details = Details(url=invocation.trigger.job_url)
    job = Resource(job_public_id(scope.project, invocation), "job", invocation.job_label, details)
    query = select(*resources.c["id", "first_seen_at", "last_seen_at"]).filter_by(scope_id=scope.id, public_id=job.id)
    row = searchable(job) | {"first_seen_at": invocation.started_at, "last_seen_at": invocation.finished_at}
    if (known := db.execute(query).first()) is None:
        return insert_one(db, resources, row | {"scope_id": scope.id, "active_incidents_count": 0})
    latest = row if invocation.finished_at >= known.last_seen_at else {}
    first_seen_at = min(known.first_seen_at, invocation.started_at)
    update_rows(db, resources, [latest | {"id": known.id, "first_seen_at": first_seen_at}])
    return int(known.id)


def save_invocation(db: Connection, scope_id: int, job_id: int, invocation: Invocation, *, pull_request: bool) -> int:
    row = asdict(invocation) | asdict(invocation.request) | asdict(invocation.trigger)
    row |= {
        "scope_id": scope_id,
        "job_resource_id": job_id,
        "pull_request": pull_request,
        "unmeasured": not pull_request and invocation.request.command != COMMAND,
        "digests": {invocation.artifact: invocation.digest} if invocation.artifact else {},
        "outcomes": {},
    }
    return insert_one(db, invocations, {name: value for name, value in row.items() if name in invocations.c})


def internal_invocation(now: datetime) -> Invocation:
    """Return a new invocation for results that belong to no dbt command."""
    return Invocation(str(uuid.uuid4()), now, now, Request(COMMAND), Trigger(job_name=JOB_NAME))


def save_internal_invocation(db: Connection, scope: Scope, now: datetime) -> tuple[int, str]:
    """Store an invocation for results that belong to no dbt command. Return its key and its id."""
    run = internal_invocation(now)
    return save_invocation(db, scope.id, save_job(db, scope, run), run, pull_request=False), run.invocation_id


def add_artifact(db: Connection, known: KnownInvocation, invocation: Invocation) -> None:
    """Note a further artifact of a stored invocation, which can write both run results and source freshness."""
    digests = known.digests | {invocation.artifact: invocation.digest}
    db.execute(invocations.update().filter_by(id=known.id).values(digests=digests, unmeasured=not known.pull_request))


def save_results(
    db: Connection, invocation_key: int, linked: Iterable[tuple[Result, ResultLinks]], *, replacing: bool = False
) -> dict[int, int]:
    """Store results, and return their keys by check. With `replacing`, a node's stored result is overwritten."""
    stored = result_keys_of_nodes(db, invocation_key) if replacing else {}
    for rows in batches(_row(invocation_key, *each) for each in linked):
        update_rows(db, results, (row | {"id": stored[row["node_id"]]} for row in rows if row["node_id"] in stored))
        insert_rows(db, results, (row for row in rows if row["node_id"] not in stored))
    query = select(*results.c["check_id", "id", "node_id", "outcome"]).filter_by(invocation_key=invocation_key)
    saved = fetch(db, query.order_by(results.c.id))
    outcomes = Counter(outcome for _, _, node_id, outcome in saved if node_id)
    db.execute(revision_update(invocations.c.id == invocation_key).values(outcomes=dict(outcomes)))
    return {check_id: key for check_id, key, _, _ in saved if check_id}


def _row(invocation_key: int, result: Result, links: ResultLinks) -> dict[str, Any]:
    row = asdict(result)
    row.update(zip(ResultLinks._fields, links, strict=True), invocation_key=invocation_key)
    for time, lead in TIMINGS.items():
        row[lead] = row[time] and (result.at - row[time]) // MICROSECOND
    return row


def result_keys_of_nodes(db: Connection, invocation_key: int) -> dict[int, int]:
    query = select(*results.c["node_id", "id"]).filter_by(invocation_key=invocation_key)
    return dict(fetch(db, query.where(results.c.node_id.is_not(None))))


def revision_update(condition: ColumnElement[bool]) -> Update:
    """Return an update that raises the revision of these invocations, so that they are published again."""
    return invocations.update().where(condition).values(revision=func.coalesce(invocations.c.revision, 0) + 1)


def replace_placeholder(db: Connection, placeholder: KnownInvocation, invocation: Invocation) -> None:
    """Fill in the record of a killed `riverhead run` with what dbt went on to write."""
    values = {name: getattr(invocation, name) for name in ("invocation_id", "finished_at", "dbt_version", "error")}
    values |= {"unmeasured": not placeholder.pull_request, "digests": {invocation.artifact: invocation.digest}}
    db.execute(invocations.update().filter_by(id=placeholder.id).values(values))
