"""The latest known state of each scope, and what is wrong."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from riverhead.app.context import Context
from riverhead.app.reading import open_scopes
from riverhead.domain.runs import Outcome, Window
from riverhead.domain.scopes import Scope
from riverhead.domain.wording import duration, plural
from riverhead.incidents.skips import Blocker, skipped_because_of
from riverhead.store import overview
from riverhead.store.database import Connection


class LastInvocation(Struct, frozen=True):
    invocation_id: str
    command: str | None
    job: str
    finished_at: datetime
    exit_code: int | None
    history_only: bool


class CheckCounts(Struct, frozen=True):
    type: str
    outcomes: dict[str, int]
    oldest_result_at: datetime | None


class Failure(Struct, frozen=True):
    check: str
    kind: str
    name: str
    resource: str
    outcome: str
    since: datetime
    last_seen_at: datetime
    owners: tuple[str, ...]
    message: str
    failed_batches: tuple[Window, ...]
    skipped: list[str]


class ScopeStatus(Struct, frozen=True):
    project: str
    environment: str
    last_invocation: LastInvocation | None
    checks: list[CheckCounts]
    failures: list[Failure]


class Status(Struct, frozen=True):
    healthy: bool
    scopes: list[ScopeStatus]


def status(context: Context) -> Status:
    with open_scopes(context) as (store, scopes), store.reading() as db:
        states = [scope_status(db, scope) for scope in scopes]
    return Status(all(f.outcome == Outcome.WARN for state in states for f in state.failures), states)


def scope_status(db: Connection, scope: Scope) -> ScopeStatus:
    row = overview.latest_invocation(db, scope.id)
    last = None
    if row:
        last = LastInvocation(row.invocation_id, row.command, row.job, row.finished_at, row.exit_code, row.pull_request)
    return ScopeStatus(scope.project, scope.environment, last, _counts(db, scope), _failures(db, scope))


def _counts(db: Connection, scope: Scope) -> list[CheckCounts]:
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    times = defaultdict(list)
    for row in overview.count_checks(db, scope.id):
        if row.outcome:
            outcomes[row.type][row.outcome] += row.checks
            times[row.type].append(row.oldest)
    return [CheckCounts(name, dict(sorted(outcomes[name].items())), min(times[name])) for name in sorted(outcomes)]


def _failures(db: Connection, scope: Scope) -> list[Failure]:
    rows = overview.describe_findings(db, scope.id)
    skipped = _skipped(db, scope, rows)
    failures = [
        Failure(
            check=row.unique_id,
            kind=row.kind,
            name=row.name,
            resource=row.resource,
            outcome=row.outcome,
            since=row.started_at,
            last_seen_at=row.at,
            owners=row.owners or (),
            message=_message(row),
            failed_batches=row.failed_batches,
            skipped=skipped.get(row.unique_id, []),
        )
        for row in rows
    ]
    return sorted(
        failures, key=lambda f: (f.outcome == Outcome.WARN, f.kind != "job", -len(f.skipped), f.since, f.check)
    )


def _skipped(db: Connection, scope: Scope, rows: Sequence[Any]) -> dict[str, list[str]]:
    blockers = [
        Blocker(row.unique_id, row.type, row.started_at, row.invocation_key)
        for row in rows
        if row.outcome != Outcome.WARN and row.kind in ("run", "test")
    ]
    skips = overview.standing_skips(db, scope.id) if blockers else {}
    return skipped_because_of(blockers, skips, overview.load_graph(db, scope.id)) if skips else {}


def _message(row: Any) -> str:
    if row.kind == "source_freshness" and row.outcome == Outcome.ERROR:
        return f"The freshness query failed: {row.message or 'dbt gave no reason'}"
    if row.kind == "source_freshness" and row.age_seconds is not None:
        limit = (row.warn_after if row.outcome == Outcome.WARN else row.error_after) or {}
        allowed = f", and the limit is {plural(limit['count'], limit['period'])}" if limit.get("count") else ""
        return f"Stale: the newest row is {duration(row.age_seconds)} old{allowed}"
    return str(row.message or (plural(row.failures, "failing row") if row.failures else f"dbt reported {row.status}"))
