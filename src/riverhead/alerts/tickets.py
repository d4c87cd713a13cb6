"""Open a ticket because a person asks for one, whatever the routes and switches say."""

import uuid

import msgspec
from msgspec.structs import replace

from riverhead.alerts.channels.tracker import Ticket
from riverhead.alerts.configured_channels import Channels
from riverhead.alerts.core.options import match_channels
from riverhead.alerts.core.types import Audience
from riverhead.alerts.queries import deliveries, outbox
from riverhead.alerts.send import send_due
from riverhead.domain.errors import RiverheadError
from riverhead.domain.scopes import WHY_QUIET
from riverhead.incidents.detail import find_incidents
from riverhead.incidents.triage_session import locked, require_active
from riverhead.incidents.views import IncidentView, views_of
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Connection


def tracker_names(context: Context) -> list[str]:
    return Channels(Workspace(context)).trackers


def open_ticket(context: Context, incident_id: int, channel: str | None) -> IncidentView:
    """Try to open a ticket now, and return the incident with that ticket. After a failure, later senders try again."""
    workspace = Workspace(context)
    trackers = Channels(workspace).trackers
    if not trackers or (channel is None and len(trackers) > 1):
        advice = f"name one of: {', '.join(trackers)}" if trackers else "add a channel of the type jira or github"
        raise RiverheadError(f"there is no one tracker to open a ticket in; {advice}")
    [name] = match_channels([channel], trackers) if channel else trackers
    with locked(context, [incident_id]) as session:
        [incident] = session.load([incident_id])
        require_active(incident)
        scope = session.scopes[incident.scope_id]
        if scope.is_quiet or not workspace.is_for(scope.project):
            why = WHY_QUIET if scope.is_quiet else "these settings are another project's"
            raise RiverheadError(f"nothing is sent for {scope.label}: {why}")
        audience, ticket = _ticket_in(session.db, incident_id, name)
        if audience and ticket.id and not (incident.ticket_id or incident.ticket_url):
            # A person has taken the ticket off the incident, so it is replaced.
            outbox.save_audience(session.db, replace(audience, key=uuid.uuid4().hex, is_closed=True))
            outbox.save_thread(session.db, audience.id, "{}")
        elif audience and ticket.id:
            context.warn(f"#{incident_id} already has a ticket in {name}")
        elif audience:
            deliveries.requeue_refused(session.db, [scope.id], incident.opened_at, audience.id)
        if name not in outbox.tickets_asked_for(session.db, [incident_id])[incident_id]:
            session.save(incident, outbox.TICKET_REQUEST, f"{outbox.ASKED_FOR}{name}.")
    with open_scopes(context) as (store, _):
        report = send_due(store, [scope], workspace, workspace.local_settings.alerts.send_seconds)
        for backlog in (each for each in report.unsent if each.channel == name):
            context.warn(str(backlog))
        with store.reading() as db:
            [view] = views_of(db, scope, [find_incidents(db, [scope], [incident_id])[0][1]])
            _, ticket = _ticket_in(db, incident_id, name)
    return replace(view, ticket_id=ticket.id or None, ticket_url=ticket.url or None)


def _ticket_in(db: Connection, incident_id: int, channel: str) -> tuple[Audience | None, Ticket]:
    found = {each.channel: each for each in outbox.audiences_of(db, [incident_id])[incident_id]}.get(channel)
    return found, msgspec.json.decode((found and outbox.thread_of(db, found.id)) or "{}", type=Ticket)
