"""Define `riverhead incidents`, which lists, shows and triages incidents."""

import re
import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from riverhead import backend
from riverhead.cli.options import Environment, Json, ProfilesDir, Project, ProjectDir, Target, Vars, context
from riverhead.cli.terminal import print_result
from riverhead.domain.errors import RiverheadError
from riverhead.incidents.core.actions import Acknowledge, Action, Assign, Edit, Merge, Reopen, Resolve, Split
from riverhead.runtime.context import Context

if TYPE_CHECKING:
    from riverhead.incidents.views import IncidentView

app = typer.Typer(help="List, inspect and triage incidents.", no_args_is_help=True, rich_markup_mode=None)

Ids = Annotated[list[str], typer.Argument(help="Incident ids.", metavar="ID...")]
Id = Annotated[str, typer.Argument(help="The incident's id.", metavar="ID")]
Note = Annotated[str | None, typer.Option("--note", help="Add a note to the timeline.", metavar="TEXT")]


@app.command("list")
def list_(
    everything: Annotated[bool, typer.Option("--all", help="Include resolved incidents.")] = False,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """List the active incidents, most severe first."""
    here = context(project, env)
    _report(backend.list_incidents(here, everything=everything), here, json)


@app.command()
def show(ids: Ids, project: Project = None, env: Environment = None, json: Json = False) -> None:
    """Show an incident's root cause, what changed, what is affected, and the command to rebuild it."""
    from riverhead.cli.incident_view import print_details

    here = context(project, env)
    print_result(backend.show_incidents(here, _parse_ids(ids)), partial(print_details, now=here.clock()), json)


@app.command()
def investigate(
    incident: Id,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """Query the warehouse for an incident's cause now, and show the incident with what was found."""
    from riverhead.cli.incident_view import print_details
    from riverhead.runtime.connections import dbt_command

    key, *others = _parse_ids([incident])
    if others:
        raise RiverheadError("pass one incident id")
    here = context(project, env)
    if here.server_url and (project_dir or profiles_dir or target or variables):
        here.warn("dbt's options are ignored, since the server at RIVERHEAD_URL uses its own connection")
    command = dbt_command(here, project_dir=project_dir, profiles_dir=profiles_dir, target=target, variables=variables)
    print_result([backend.investigate(here, key, command)], partial(print_details, now=here.clock()), json)


@app.command()
def ack(ids: Ids, note: Note = None, project: Project = None, env: Environment = None, json: Json = False) -> None:
    """Acknowledge incidents, to show that someone is working on them."""
    _triage(Acknowledge(_parse_ids(ids), note=note), project, env, json)


@app.command()
def assign(
    ids: Annotated[list[str], typer.Argument(help="Incident ids, then the assignee.", metavar="ID... [PERSON]")],
    to: Annotated[str | None, typer.Option(help="The assignee. Pass '' to unassign.", metavar="PERSON")] = None,
    note: Note = None,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """Assign incidents to someone."""
    if to is None:
        *ids, to = ids
        if not ids or to.removeprefix("#").isdecimal():
            raise RiverheadError("pass ids and an assignee, such as: riverhead incidents assign 3 oncall@example.com")
    _triage(Assign(_parse_ids(ids), to, note=note), project, env, json)


@app.command()
def resolve(ids: Ids, note: Note = None, project: Project = None, env: Environment = None, json: Json = False) -> None:
    """Resolve incidents and all their findings. A later failure opens a new incident."""
    _triage(Resolve(_parse_ids(ids), note=note), project, env, json)


@app.command()
def reopen(ids: Ids, note: Note = None, project: Project = None, env: Environment = None, json: Json = False) -> None:
    """Reopen incidents that were resolved by hand, and whose checks still fail."""
    _triage(Reopen(_parse_ids(ids), note=note), project, env, json)


@app.command()
def edit(
    ids: Ids,
    severity: Annotated[str | None, typer.Option(help="critical, high, normal or low.", metavar="LEVEL")] = None,
    root: Annotated[
        str | None, typer.Option(help="The root cause; '' lets Riverhead choose.", metavar="RESOURCE")
    ] = None,
    ticket_id: Annotated[str | None, typer.Option(help="The ticket's id; '' clears it.", metavar="TEXT")] = None,
    ticket_url: Annotated[str | None, typer.Option(help="The ticket's URL; '' clears it.", metavar="URL")] = None,
    note: Note = None,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """Set the severity, the root cause or the ticket, or add a note."""
    _triage(Edit(_parse_ids(ids), severity, root, ticket_id, ticket_url, note=note), project, env, json)


@app.command()
def ticket(
    incident: Id,
    channel: Annotated[str | None, typer.Option(help="The tracker, if there are several.", metavar="NAME")] = None,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """Open a ticket for an incident in Jira or GitHub Issues."""
    here = context(project, env)
    view = backend.open_ticket(here, _parse_ids([incident])[0], channel)
    print_result([view], lambda _: print(view.ticket_url or "The ticket is not open yet."), json)
    sys.exit(0 if view.ticket_url or view.ticket_id else 2)


@app.command()
def merge(
    ids: Ids,
    into: Annotated[str | None, typer.Option(help="The incident to keep. Default: the oldest.", metavar="ID")] = None,
    note: Note = None,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """Merge several incidents into one."""
    _triage(Merge(_parse_ids(ids), None if into is None else _parse_ids([into])[0], note=note), project, env, json)


@app.command()
def split(
    incident: Id,
    checks: Annotated[list[str], typer.Argument(help="Checks or resources, by name or id.", metavar="CHECK...")],
    note: Note = None,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """Move some of an incident's checks to a new incident."""
    _triage(Split(_parse_ids([incident])[0], checks, note=note), project, env, json)


def _triage(action: Action, project: str | None, env: str | None, json: bool) -> None:
    here = context(project, env)
    _report(backend.triage(here, action), here, json)


def _parse_ids(arguments: Sequence[str]) -> list[int]:
    words = [word for text in arguments for word in text.replace(",", " ").split()]
    if invalid := [word for word in words if not re.fullmatch(r"#?[0-9]{1,18}", word)]:
        imported = "If this is an imported incident, it cannot be used here"
        raise RiverheadError(f"invalid incident id '{invalid[0]}': use a number, such as 12. {imported}")
    if not words:
        raise RiverheadError("pass at least one incident id")
    return [int(word.removeprefix("#")) for word in words]


def _report(incidents: "Sequence[IncidentView]", here: Context, json: bool) -> None:
    from riverhead.cli.incident_view import print_incidents

    print_result(incidents, partial(print_incidents, now=here.clock()), json)
