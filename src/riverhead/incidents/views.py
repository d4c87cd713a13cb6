"""Build the views of incidents and their findings."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from riverhead.domain.formats import duration, plural
from riverhead.domain.incidents import Incident, Severity
from riverhead.domain.runs import Outcome, Window
from riverhead.domain.scopes import Scope
from riverhead.incidents.core.investigation_text import CONFIRMED_NOTE
from riverhead.incidents.queries.findings import FindingRow, describe_findings
from riverhead.store import incidents
from riverhead.store.database import Connection


class FindingView(Struct, frozen=True):
    check: str
    kind: str
    resource: str
    active: bool
    name: str
    outcome: str
    since: datetime
    last_seen_at: datetime
    ended_at: datetime | None
    ending: str | None
    owners: tuple[str, ...]
    message: str
    failed_batches: tuple[Window, ...]
    recovery: str | None = None
    ended_by: str | None = None  # the person who resolved it, or marked its anomaly


class IncidentView(Struct, frozen=True):
    id: str
    project: str
    environment: str
    status: str
    severity: str
    title: str
    root: str
    confidence: str
    reasons: tuple[str, ...]
    waiting_for: int | None  # how many checks still have to pass, once the cause is fixed
    opened_at: datetime
    updated_at: datetime
    resolved_at: datetime | None
    resolution: str | None
    merged_into: str | None
    assignee: str | None
    ticket_id: str | None
    ticket_url: str | None
    findings: list[FindingView]
    confirmed: bool = False  # an investigation has shown that the root is the origin

    @property
    def heading(self) -> str:
        return self.title + CONFIRMED_NOTE * self.confirmed


def active_views(db: Connection, scope: Scope) -> list[IncidentView]:
    return worst_first(views_of(db, scope, incidents.active_incidents(db, scope.id)))


def worst_first(views: list[IncidentView], scopes: Sequence[Scope] = ()) -> list[IncidentView]:
    """Sort active incidents by severity, with those of quiet `scopes` after the rest, and resolved ones last."""
    quiet = {(scope.project, scope.environment) for scope in scopes if scope.is_quiet}

    def order(view: IncidentView) -> tuple[float, ...]:
        if view.resolved_at:
            return 2, -view.resolved_at.timestamp(), int(view.id)
        is_quiet = (view.project, view.environment) in quiet
        return is_quiet, -Severity(view.severity).rank, -len(view.findings), int(view.id)

    return sorted(views, key=order)


def views_of(db: Connection, scope: Scope, chosen: Sequence[Incident]) -> list[IncidentView]:
    findings, origins = defaultdict(list), set()
    for row in describe_findings(db, [incident.id for incident in chosen]):
        findings[row.incident_id].append(_finding_view(row))
        if row.investigation and row.investigation.is_confirmed and row.investigation.onset == row.bad_at:
            origins.add((row.incident_id, row.investigation.origin))
    computed = {"id", "merged_into", "project", "environment", "waiting_for", "findings", "confirmed"}
    return [
        IncidentView(
            **{name: getattr(incident, name) for name in IncidentView.__struct_fields__ if name not in computed},
            id=str(incident.id),
            merged_into=str(incident.merged_into) if incident.merged_into else None,
            confirmed=(incident.id, incident.root) in origins,
            project=scope.project,
            environment=scope.environment,
            waiting_for=sum(f.active for f in findings[incident.id])
            if incident.cause_fixed_at and not incident.resolved_at
            else None,
            findings=sorted(
                findings[incident.id],
                key=lambda f: (not f.active, f.resource != incident.root, f.kind == "test", f.since, f.check),
            ),
        )
        for incident in chosen
    ]


def _finding_view(row: FindingRow) -> FindingView:
    return FindingView(
        check=row.unique_id,
        kind=row.kind,
        resource=row.resource,
        active=row.ended_at is None,
        name=row.name,
        outcome=row.outcome,
        since=row.started_at,
        last_seen_at=row.at,
        ended_at=row.ended_at,
        ending=row.ending,
        owners=row.owners or (),
        message=_message(row),
        failed_batches=row.failed_batches,
        recovery=row.recovery,
        ended_by=row.ended_by,
    )


def _message(row: FindingRow) -> str:
    message = (row.kind == "source_freshness" and freshness_message(row)) or row.message
    return message or (plural(row.failures, "failing row") if row.failures else f"dbt reported {row.status}")


def freshness_message(result: Any) -> str | None:
    """Describe a result of `dbt source freshness`, for which dbt writes no message."""
    if result.outcome == Outcome.ERROR:
        return f"The freshness query failed: {result.message or 'dbt gave no reason'}"
    if result.age_seconds is None:
        return None
    if result.outcome == Outcome.PASS:
        return f"The newest row is {duration(result.age_seconds)} old"
    limit = (result.warn_after if result.outcome == Outcome.WARN else result.error_after) or {}
    allowed = f", and the limit is {plural(limit['count'], limit['period'])}" if limit.get("count") else ""
    return f"Stale: the newest row is {duration(result.age_seconds)} old{allowed}"
