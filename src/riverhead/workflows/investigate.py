"""Investigate an incident on demand."""

from riverhead.artifacts.command_line import DbtCommand
from riverhead.domain.errors import RiverheadError
from riverhead.incidents.detail import IncidentDetail, find_incidents, show_incidents
from riverhead.investigation.incidents import investigate
from riverhead.monitors.context import MonitorRun
from riverhead.runtime.connections import dbt_command
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.runtime.workspace import Workspace


def investigate_now(context: Context, incident_id: int, command: DbtCommand | None = None) -> IncidentDetail:
    """Investigate an active incident, and return it, or the one that it has turned out to be part of."""
    command = command or dbt_command(context)
    with open_scopes(context) as (store, scopes):
        with store.reading() as db:
            [(scope, incident)] = find_incidents(db, scopes, [incident_id])
        if incident.resolved_at:
            raise RiverheadError(f"#{incident_id} is resolved, so there is nothing to investigate")
        workspace = Workspace(context, command.project_folder)
        investigate(MonitorRun(store, scope, workspace, command, context.clock()), [incident_id])
    [detail] = show_incidents(context, [incident_id], ask_model=False)
    return show_incidents(context, [int(detail.merged_into)], ask_model=False)[0] if detail.merged_into else detail
