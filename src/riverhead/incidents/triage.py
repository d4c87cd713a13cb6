"""Apply triage actions to incidents. An action changes only what differs, so sending it again changes nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from riverhead.catalog.queries.attachments import reattach
from riverhead.domain.errors import RiverheadError
from riverhead.domain.incidents import Event, Incident, IncidentStatus, Resolution, Severity
from riverhead.domain.text import storable
from riverhead.incidents import placement
from riverhead.incidents.core.actions import Acknowledge, Action, Assign, Edit, Merge, Reopen, Resolve, Split
from riverhead.incidents.core.planner import as_resolved
from riverhead.incidents.triage_session import TriageSession, clean_text, locked, require_active, require_unmerged
from riverhead.incidents.views import IncidentView
from riverhead.runtime.context import Context
from riverhead.store import dismissed, incidents


class Triaged(NamedTuple):
    incidents: list[IncidentView]  # those that the last action concerns
    changes: list[tuple[int, Event]]
    unchanged: list[str]


def triage(context: Context, action: Action) -> list[IncidentView]:
    """Apply an action to all the incidents that it names, or to none. A split returns the old one and then the new."""
    done = apply_actions(context, [action], all_or_none=True)
    for reason in done.unchanged:
        context.warn(reason)
    return done.incidents


def apply_actions(context: Context, actions: Sequence[Action], *, all_or_none: bool) -> Triaged:
    """Apply actions in one transaction. Without `all_or_none`, an incident that cannot take one is passed over."""
    with locked(context, [key for action in actions for key in action.named]) as session:
        for action in actions:
            if isinstance(action, Merge):
                concerned = placement.merge(session, action)
            elif isinstance(action, Split):
                concerned = placement.split(session, action)
            else:
                concerned = action.ids
                _apply_to_each(session, action, all_or_none=all_or_none)
        return Triaged(session.views(concerned), session.changes, session.unchanged)


def _apply_to_each(
    session: TriageSession, action: Acknowledge | Assign | Resolve | Reopen | Edit, *, all_or_none: bool
) -> None:
    if isinstance(action, Edit):
        _check_edit(action)
    already = len(session.changes)
    for incident in session.load(action.ids):
        try:
            _check_state(session, incident, action)
        except RiverheadError as error:
            if all_or_none:
                raise
            session.unchanged.append(str(error))
        else:
            _apply(session, incident, action)
            session.add_note(incident.id, action.note)
    saved = list({key for key, event in session.changes[already:] if event.kind != "note"})
    changed = session.load(saved) if saved else []
    for scope_id in {incident.scope_id for incident in changed}:
        reattach(session.db, scope_id, [incident for incident in changed if incident.scope_id == scope_id])


def _check_edit(edit: Edit) -> None:
    if edit == Edit(edit.ids):
        raise RiverheadError("nothing to change: give a severity, a root cause, a ticket or a note")
    if edit.severity is not None and edit.severity.lower() not in list(Severity):
        raise RiverheadError(f"invalid severity '{edit.severity}': use one of {', '.join(reversed(Severity))}")
    if edit.ticket_url and not edit.ticket_url.lower().startswith(("https://", "http://")):
        raise RiverheadError("the ticket URL must start with https:// or http://")


def _check_state(session: TriageSession, incident: Incident, action: Action) -> None:
    if action != Edit(action.named, note=action.note):  # a note also shows on the incident that has absorbed this one
        require_unmerged(incident)
    if isinstance(action, Acknowledge | Assign) or (isinstance(action, Edit) and action.root is not None):
        require_active(incident)
    if isinstance(action, Reopen) and incident.resolved_at and not dismissed.of_incident(session.db, incident.id):
        later = dismissed.successor_of(session.db, incident.id)
        why = f"its checks have failed again in #{later}" if later else "none of its checks is still failing"
        raise RiverheadError(f"#{incident.id} cannot be reopened: {why}")


def _apply(session: TriageSession, incident: Incident, action: Acknowledge | Assign | Resolve | Reopen | Edit) -> None:
    match action:
        case Acknowledge() if incident.status != IncidentStatus.ACKNOWLEDGED:
            session.save(replace(incident, status=IncidentStatus.ACKNOWLEDGED), "acknowledged", "Acknowledged.")
        case Assign() if incident.assignee != (person := clean_text(action.assignee)):
            text = f"Assigned to {person}." if person else "Unassigned."
            session.save(replace(incident, assignee=person), "assigned", text)
        case Assign():
            state = f"assigned to {incident.assignee}" if incident.assignee else "unassigned"
            session.unchanged.append(f"#{incident.id} was already {state}")
        case Resolve() if incident.resolved_at is None:
            incidents.end_findings(session.db, incident.id, session.now)
            session.save(as_resolved(incident, Resolution.BY_HAND, session.now), "resolved", "Resolved manually.")
        case Reopen() if incident.resolved_at:
            dismissed.restore(session.db, incident.id)
            reopened = replace(incident, status=IncidentStatus.OPEN, resolution=None, resolved_at=None)
            session.save(reopened, "reopened", "Reopened.")
        case Edit():
            _edit(session, incident, action)
        case _:
            session.unchanged.append(f"#{incident.id} was already {incident.status}")


def _edit(session: TriageSession, incident: Incident, edit: Edit) -> None:
    if edit.severity is not None:
        changed = replace(incident, severity=edit.severity.lower(), severity_chosen=True)
        if changed == incident:
            session.unchanged.append(f"#{incident.id} already had the severity {incident.severity}")
        else:
            incident = session.save(changed, "severity", f"Severity set to {changed.severity}.")
    if (edit.ticket_id, edit.ticket_url) != (None, None):
        ticket_id = incident.ticket_id if edit.ticket_id is None else clean_text(edit.ticket_id)
        url = incident.ticket_url if edit.ticket_url is None else clean_text(edit.ticket_url)
        if (ticket_id, url) == (incident.ticket_id, incident.ticket_url):
            session.unchanged.append(f"#{incident.id} already had {'this' if ticket_id or url else 'no'} ticket")
        else:
            text = f"Ticket: {' '.join(filter(None, (ticket_id, url))) or 'none'}"
            incident = session.save(replace(incident, ticket_id=ticket_id, ticket_url=url), "ticket", text)
    if edit.root is not None:
        placement.choose_root(session, incident, storable(edit.root).strip())
