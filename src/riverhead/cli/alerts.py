"""Define `riverhead alerts`."""

import sys
from typing import Annotated

import typer

from riverhead.cli.options import Environment, Json, Project, Select, context
from riverhead.cli.terminal import print_result
from riverhead.domain.errors import RiverheadError

app = typer.Typer(help="Send alerts, and choose which checks send them.", no_args_is_help=True, rich_markup_mode=None)

Names = Annotated[list[str] | None, typer.Argument(help="Names of checks or resources.", metavar="[NAME]...")]
All = Annotated[bool, typer.Option("--all", help="Apply to all checks.")]
Until = Annotated[str | None, typer.Option(help="Expire at this date or time (UTC by default).", metavar="TIME")]
For = Annotated[str | None, typer.Option("--for", help="Expire after this long, such as '2 hours'.", metavar="LENGTH")]


@app.command()
def send(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Preview each alert and its routing; send none.")] = False,
    now: Annotated[bool, typer.Option("--now", help="Send now, without waiting for job runs to finish.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Also resend alerts rejected in the last week.")] = False,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """Send the alerts that are due. Exit with 2 if some could not be sent."""
    from riverhead.alerts.send import send_alerts
    from riverhead.cli.alert_view import print_preview, print_sent, warn_unsent

    report = send_alerts(context(project, env), dry_run=dry_run, skip_wait=now, retry=retry)
    print_result(report, print_preview if dry_run else print_sent, json)
    warn_unsent(report.unsent)
    sys.exit(2 if report.failed else 0)


@app.command()
def test(
    channels: Annotated[list[str] | None, typer.Argument(help="Default: all channels.", metavar="[CHANNEL]...")] = None,
    json: Json = False,
) -> None:
    """Send a test message to each channel. Exit with 2 if any channel did not accept it."""
    from riverhead.alerts.send import send_test_messages
    from riverhead.cli.alert_view import print_channel_tests

    results = send_test_messages(context(None, None, loads_pending=False), channels or [])
    print_result(results, print_channel_tests, json)
    sys.exit(0 if all(result.ok for result in results) else 2)


def _switch(
    command: typer.Context,
    names: Names = None,
    select: Select = None,
    all_: All = False,
    until: Until = None,
    length: For = None,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """Set the switch that the command is named after: `enable`, `disable`, `mute` or `unmute`."""
    from riverhead.alerts.switches import alert_states, parse_end_time, set_switches
    from riverhead.cli.alert_view import print_switches

    action, has_targets = command.info_name, bool(names) or select is not None
    if action == "mute" and not (has_targets or all_):
        raise RiverheadError("nothing to mute: pass names, --select or --all")
    if all_ and has_targets:
        raise RiverheadError("--all cannot be combined with names or --select")
    here, on, mutes = context(project, env), action in ("enable", "unmute"), action in ("mute", "unmute")
    views = set_switches(
        here, on=on, mutes=mutes, names=names or [], select=select, until=parse_end_time(here, until, length)
    )
    print_result(views, print_switches, json)
    for state in alert_states(here, names, None) if names else ():
        if on and state.silenced:
            here.warn(f"{state.name} still sends no alerts ({state.silenced})")
        elif not (on or state.silenced):
            here.warn(f"{state.name} still sends alerts; `riverhead alerts mute` silences it")


app.command("enable", help="Turn on alerts for the named checks, a resource's tests, or all tests.")(_switch)
app.command("disable", help="Turn off alerts for the named checks, a resource's tests, or all tests.")(_switch)
app.command("mute", help="Mute checks of any kind. Muted checks still record findings and can be root causes.")(_switch)
app.command("unmute", help="Let muted checks send alerts again.")(_switch)


@app.command()
def switches(project: Project = None, env: Environment = None, json: Json = False) -> None:
    """List the alert switches: what riverhead.yml or a command has enabled, disabled, muted or unmuted."""
    from riverhead.alerts.switches import list_switches
    from riverhead.cli.alert_view import print_switches

    print_result(list_switches(context(project, env)), print_switches, json)


@app.command()
def reset(project: Project = None, env: Environment = None, json: Json = False) -> None:
    """Undo every `enable`, `disable`, `mute` and `unmute`, so that only riverhead.yml and `meta` apply."""
    from riverhead.alerts.switches import reset_switches
    from riverhead.cli.alert_view import print_switches

    print_result(reset_switches(context(project, env)), print_switches, json)
