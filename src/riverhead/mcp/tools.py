"""The tools that an agent can call. Each docstring is the tool's description."""

from typing import Annotated, Any, Literal

from pydantic import Field

from riverhead import backend
from riverhead.domain.errors import RiverheadError
from riverhead.domain.pages import Paging
from riverhead.domain.runs import Outcome
from riverhead.impact.core.wording import diff_lines, reached_text
from riverhead.incidents.core.actions import Acknowledge, Action, Assign, Edit, Reopen, Resolve
from riverhead.incidents.views import FindingView, IncidentView
from riverhead.mcp.answers import pick
from riverhead.privacy.core.errors import withhold_values
from riverhead.reports.incidents import Feed
from riverhead.runtime.connections import dbt_command
from riverhead.runtime.context import Context

_Answer = dict[str, Any]
Limit = Annotated[int, Field(ge=1, le=50)]
Name = Annotated[str, Field(description="An id, a model's name, or SOURCE.TABLE.")]
_RESOURCE = "id type name project environment owners has_active_incident trust_score"
_ENTRY = "incident_id source name severity status column_name"


def list_incidents(
    context: Context, status: Literal["active", "resolved", "all"] = "active", text: str = "", limit: Limit = 20
) -> _Answer:
    """List what is broken, worst first: one incident for each root cause. `text` filters by title, check or table."""
    page = backend.incident_feed(context, Feed(status, text=text or None), Paging(0, limit))
    if not (page.total or backend.status(context).scopes):  # an empty list would read as an all-clear
        raise RiverheadError("nothing is recorded in this store; start `riverhead mcp` in the dbt project's folder")
    return {"total": page.total, "incidents": list(map(_summary, page.items))}


def get_incident(context: Context, id: int) -> _Answer:
    """Read an incident: its root cause, the queries that prove it, what changed, and the command that rebuilds."""
    [incident] = backend.show_incidents(context, [id], ask_model=False)
    has_error, found = any(each.outcome == Outcome.ERROR for each in incident.findings), incident.investigation
    proved = "state reason origin column segment since bad_rows trail query cleared"
    return _summary(incident) | {
        # A database's error may quote a row, and the reasons quote the error.
        "reasons": [withhold_values(each, of_job=True) if has_error else each for each in incident.reasons],
        "investigation": found and pick(found, proved),
        **pick(incident, "confidence command advice owners skipped"),
        "findings": list(map(_finding, incident.findings)),
        "changes": [pick(each, "resource summary at diff git_sha") for each in incident.changes],
        "affected": [each.id for each in sorted(incident.affected, key=lambda each: each.type != "exposure")],
        "timeline": [pick(each, "at actor text") for each in reversed(incident.timeline)],
    }


def search(context: Context, query: str, limit: Limit = 20) -> _Answer:
    """Search the catalog by name, or with EQL such as `type = 'dbt_exposure' and has upstream(has_active_incident)`."""
    page = backend.search_page(context, query, Paging(0, limit))
    return {"total": page.total, "resources": [pick(each, _RESOURCE) for each in page.items]}


def get_resource(context: Context, name: Name) -> list[_Answer]:
    """Read a table, model, dashboard or job: its documented columns, checks, and incidents on it and upstream."""
    return [
        pick(each, f"{_RESOURCE} description tags database schema object_name subtype path deprecated_reason")
        | pick(each, "still_failing_upstream")
        | {
            "columns": [" ".join(filter(None, (column.name, column.data_type))) for column in each.columns],
            "checks": [
                f"{c.name}: {c.outcome or 'not run'}" for c in sorted(each.checks, key=lambda c: c.outcome == "pass")
            ],
            "incidents": [pick(entry, _ENTRY) for entry in each.incidents],
            "upstream_incidents": [pick(entry, _ENTRY) for entry in each.upstream_incidents],
        }
        for each in backend.show_resource(context, name)
    ]


def get_lineage(context: Context, name: Name) -> list[_Answer]:
    """List what a resource is made from and what reads it, nearest first. For a column, add .COLUMN."""
    return [
        pick(each, "project environment resource column not_traced")
        | {
            side: [
                f"{'.'.join(filter(None, (r.resource, r.column)))} ({r.role}, {r.distance})"
                for r in getattr(each, side)
            ]
            for side in ("upstream", "downstream")
        }
        for each in backend.lineage(context, name)
    ]


def get_metrics(context: Context, name: Name) -> list[_Answer]:
    """Read the latest value and expected range of each metric of a table or a job, the anomalous ones first."""
    resource = backend.show_resource(context, name)[0]
    metrics = backend.metrics_of(context, resource.parent or resource.id)
    ordered = sorted(metrics, key=lambda each: each.status not in (Outcome.FAIL, Outcome.WARN))
    return [pick(each, "label environment status value message start at incident") for each in ordered]


def get_impact(context: Context, diff: bool = False) -> _Answer:
    """Show what the edits in this checkout change and break, compared with `environment`, by default production.

    Run `dbt compile` first. With `diff`, it also compares the data of what `dbt build` has built, in the warehouse.
    """
    impact = backend.impact(context, dbt_command(context), with_diff=diff)
    return pick(impact, "verdict environment flags notes incidents") | {
        "risks": [each.text for each in impact.risks],
        "changes": [
            pick(e, "resource kind columns note") | {"reaches": list(map(reached_text, e.affected))}
            for e in impact.changes
        ],
        "data": [f"{name}: {' '.join(diff_lines(each))}" for name, each in impact.diffs()],
    }


def triage_incident(
    context: Context,
    id: int,
    action: Literal["acknowledge", "assign", "resolve", "reopen", "note"],
    note: str = "",
    assignee: str = "",
) -> _Answer:
    """Change an incident. One whose checks pass again resolves by itself, so there is no need to after a fix."""
    if (action == "assign") != bool(assignee.strip()) or (action == "note" and not note.strip()):
        raise RiverheadError("`assignee` goes with the action assign and no other, and the action note needs `note`")
    actions: dict[str, Action] = {
        "acknowledge": Acknowledge([id]),
        "assign": Assign([id], assignee),
        "resolve": Resolve([id]),
        "reopen": Reopen([id]),
        "note": Edit([id]),
    }
    actions[action].note = note or None
    return _summary(backend.triage(context, actions[action])[0])


def _summary(incident: IncidentView) -> _Answer:
    names = "id title severity status root confirmed project environment opened_at assignee ticket_url merged_into"
    return pick(incident, names) | {"failing_checks": sum(each.active for each in incident.findings)}


def _finding(finding: FindingView) -> _Answer:
    message = withhold_values(finding.message, of_job=True) if finding.outcome == Outcome.ERROR else finding.message
    return pick(finding, "name kind resource active outcome since") | {"message": message}


READING = (list_incidents, get_incident, search, get_resource, get_lineage, get_metrics)
