"""Open a ticket because a person asks for one, whatever the routes and switches say."""

from riverhead.alerts.configured_channels import Channels
from riverhead.alerts.core.options import match_channels
from riverhead.alerts.queries import outbox
from riverhead.alerts.send import send_due
from riverhead.domain.errors import RiverheadError
from riverhead.domain.scopes import WHY_QUIET
from riverhead.incidents.detail import find_incidents
from riverhead.incidents.triage_session import locked, require_active
from riverhead.incidents.views import IncidentView, views_of
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.runtime.workspace import Workspace


def tracker_names(context: Context) -> list[str]:
    return Channels(Workspace(context)).trackers


def open_ticket(context: Context, incident_id: int, channel: str | None) -> IncidentView:
    """Ask for a ticket and try to open it now. If that fails, any later sender tries again."""
    workspace, trackers = Workspace(context), tracker_names(context)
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
        has_ticket = any(each.channel == name for each in outbox.audiences_of(session.db, [incident_id])[incident_id])
        if has_ticket or name in outbox.tickets_asked_for(session.db, [incident_id])[incident_id]:
            context.warn(f"a ticket for #{incident_id} was already asked for in {name}")
        else:
            session.save(incident, outbox.TICKET_REQUEST, f"{outbox.ASKED_FOR}{name}.")
    with open_scopes(context) as (store, _):
        report = send_due(store, [scope], workspace, workspace.local_settings.alerts.send_seconds)
        for backlog in (each for each in report.unsent if each.channel == name):
            context.warn(str(backlog))
        with store.reading() as db:
            return views_of(db, scope, [find_incidents(db, [scope], [incident_id])[0][1]])[0]
