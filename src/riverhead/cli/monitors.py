"""Define `riverhead monitor`, which runs the monitors, `monitors`, which inspects them, and `approve`."""

import sys
from datetime import datetime
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from riverhead import backend
from riverhead.cli.options import Environment, Json, ProfilesDir, Project, ProjectDir, Select, Target, Vars, context
from riverhead.cli.terminal import print_result, warn, with_progress_bar
from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import plural
from riverhead.domain.text import one_line

if TYPE_CHECKING:
    from riverhead.monitors.approval import Approval, MonitorVersion


app = typer.Typer(help="Inspect monitors, and review anomalies.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, typer.Argument(help="A monitor, a table or an incident id.", metavar="NAME")]


def monitor(
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
    select: Select = None,
    as_of: Annotated[
        str | None, typer.Option(help="Run as of this time, in UTC unless it has an offset.", metavar="TIME")
    ] = None,
    rescan: Annotated[bool, typer.Option("--rescan", help="Scan each table's whole history again.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the SQL without running it.")] = False,
    alerts: Annotated[bool, typer.Option("--alerts/--no-alerts", help="Send the alerts that are due.")] = True,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """Run the table monitors and check for late jobs and models. Exit with 1 if a check fails."""
    from riverhead.cli.monitor_view import print_queries, print_report
    from riverhead.workflows.monitor import MonitorRequest, monitor
    from riverhead.workflows.run import detect_interactive

    options = (project_dir, profiles_dir, target, variables, select, _parse_time(as_of), rescan, dry_run, alerts)
    with with_progress_bar(context(project, env, loads_pending=False)) as here:
        report = monitor(detect_interactive(here), MonitorRequest(*options))
    print_result(report, print_queries if dry_run else print_report, json)
    if report.problem:
        warn(report.problem)
    sys.exit(2 if report.problem else 0 if report.healthy else 1)


@app.command("list")
def list_(project: Project = None, env: Environment = None, json: Json = False) -> None:
    """List the monitors with their latest results."""
    from riverhead.cli.monitor_view import print_monitors
    from riverhead.monitors.lookup import list_monitors

    print_result(list_monitors(context(project, env)), print_monitors, json)


@app.command()
def show(name: Name, project: Project = None, env: Environment = None, json: Json = False) -> None:
    """Show a monitor's latest points, each with its expected range and the reason for its verdict."""
    from riverhead.cli.monitor_view import print_details
    from riverhead.monitors.lookup import show_monitors

    print_result(show_monitors(context(project, env), name), print_details, json)


@app.command()
def backtest(
    name: Annotated[str | None, typer.Argument(help="A monitor or a table; by default all.", metavar="[NAME]")] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", help="Try an option, as in sensitivity=4.", metavar="OPTION=VALUE")
    ] = None,
    settings: Annotated[
        Path | None,
        typer.Option(help="Try this file in the place of riverhead.yml.", metavar="FILE", exists=True, dir_okay=False),
    ] = None,
    days: Annotated[int, typer.Option(help="How many days of history to replay.", metavar="N", min=1, max=3_650)] = 60,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """Replay stored history under the present settings, and list the incidents that would come and go."""
    from riverhead.cli.monitor_view import print_backtest
    from riverhead.domain.values import parse_yaml
    from riverhead.monitors.backtest import backtest

    if malformed := [change for change in changes or () if "=" not in change]:
        raise RiverheadError(f"--set takes an option and a value, as in sensitivity=4, not '{malformed[0]}'")
    pairs = (change.split("=", 1) for change in changes or ())
    options = {
        key.strip(): parse_yaml(value) if value[:1] in "[{" or " " not in value else value for key, value in pairs
    }
    print_result(backtest(context(project, env), name, settings, options, days), print_backtest, json)


@app.command()
def accept(name: Name, project: Project = None, env: Environment = None, json: Json = False) -> None:
    """Accept a lasting change in a monitor's values, or in a table's columns, as normal from now on."""
    _mark(name, "new_level", project, env, json)


@app.command()
def false_alarm(name: Name, project: Project = None, env: Environment = None, json: Json = False) -> None:
    """Mark a monitor's latest anomaly as a false alarm, so that the flagged points count as normal."""
    _mark(name, "false_alarm", project, env, json)


def _mark(name: str, mark: str, project: str | None, env: str | None, json: bool) -> None:
    from riverhead.cli.monitor_view import print_monitors
    from riverhead.domain.metrics import Mark
    from riverhead.monitors.feedback import mark_flagged

    print_result(mark_flagged(context(project, env), name, Mark(mark)), print_monitors, json)


def _parse_time(text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise RiverheadError(f"--as-of takes a time such as 2026-03-02T06:00:00Z, not '{text}'") from None


def approve(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the changes without approving them.")] = False,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """Approve and list pending monitor changes. Changes sent with an upload-only token wait for this approval."""
    print_result(backend.approve(context(project, env), dry_run=dry_run), _print_approval, json)


def _print_approval(approval: "Approval") -> None:
    for each in approval.changes:
        print(one_line(f"{each.project}/{each.environment}: {each.change} {each.monitor}"))
        for sign, version in (("-", each.old), ("+", each.new)):
            if version:
                print(f"  {sign} {_describe(version)}")
    count = plural(len(approval.changes), "change")
    if not approval.changes:
        print("Nothing is waiting for approval.")
    elif approval.dry_run:
        print(f"{count} would be approved.")
    else:
        print(f"Approved {count}. The next monitor run will use the new definitions.")


def _describe(version: "MonitorVersion") -> str:
    """Describe a monitor's version. JSON keeps line breaks in SQL visible, so nothing can hide behind a comment."""
    table = version.table or "no table"
    if version.relation and version.relation.replace('"', "").replace("`", "") != table:
        table += f", read as {dumps(version.relation)}"
    problem = f" ({one_line(version.problem)})" if version.problem else ""
    return f"{one_line(table)}: {dumps(version.options)}{problem}"
