"""Define the commands around the web app: `riverhead serve`, `mcp`, `push`, `tokens`, `report` and `uploader`."""

import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from riverhead.cli.options import Environment, Json, NoEnv, Project, context
from riverhead.cli.record import Paths, report_recorded
from riverhead.cli.terminal import print_result, warn
from riverhead.domain.errors import MissingExtraError
from riverhead.private_files import write_private

tokens = typer.Typer(help="Manage a server's access tokens.", no_args_is_help=True, rich_markup_mode=None)
Name = Annotated[str, typer.Argument(help="The token's holder, as shown in timelines and audit logs.")]


class ReportFormat(StrEnum):
    HTML = "html"
    MARKDOWN = "markdown"


def serve(
    port: Annotated[int, typer.Option(min=0, max=65_535, help="The port. 0 picks a free one.", metavar="N")] = 8787,
    host: Annotated[
        str, typer.Option(help="The address to bind. A non-loopback address requires sign-in.", metavar="ADDRESS")
    ] = "127.0.0.1",
) -> None:
    """Serve the web app and its API. The server also checks for late runs and sends alerts."""
    from riverhead.web.server import serve

    with suppress(KeyboardInterrupt):
        serve(context(None, None), host, port, lambda url: print(f"Riverhead is at {url}", flush=True))


def mcp(
    triage: Annotated[bool, typer.Option("--triage", help="Also let the agent change incidents.")] = False,
    project: Project = None,
    env: Environment = None,
) -> None:
    """Serve a coding agent over MCP, on standard input and output. It only reads, unless --triage is given."""
    try:
        from riverhead.mcp.server import build_server
    except ImportError:
        raise MissingExtraError("`riverhead mcp`", "mcp") from None

    with suppress(KeyboardInterrupt):
        build_server(context(project, env), may_triage=triage).run()


def push(
    paths: Paths = [Path()],  # noqa: B006 - Typer only reads it
    project: Project = None,
    env: Environment = None,
    no_env: NoEnv = False,
    json: Json = False,
) -> None:
    """Upload dbt's artifacts, the job's details and the settings to the server at RIVERHEAD_URL."""
    from riverhead.workflows.push import push

    report_recorded(push(context(project, env), paths, use_env=not no_env), json=json)


def report(
    out: Annotated[
        Path | None,
        typer.Option(
            help="Output file, or - for stdout. Default: riverhead-report.html (stdout for Markdown).", metavar="FILE"
        ),
    ] = None,
    format: Annotated[
        ReportFormat,
        typer.Option(case_sensitive=False, help="Use markdown for a CI job summary.", metavar="html|markdown"),
    ] = ReportFormat.HTML,
    days: Annotated[int, typer.Option(help="Days of history to cover.", metavar="N")] = 30,
    samples: Annotated[bool, typer.Option(help="Include the sampled rows of failing tests.")] = True,
    project: Project = None,
    env: Environment = None,
) -> None:
    """Write a static report as one self-contained file."""
    from riverhead.reports.report import gather_report
    from riverhead.web.markdown import as_markdown
    from riverhead.web.render import as_html

    is_html = format == ReportFormat.HTML
    text = (as_html if is_html else as_markdown)(gather_report(context(project, env), days, samples=samples))
    out = out or Path("riverhead-report.html" if is_html else "-")
    if str(out) == "-":
        sys.stdout.buffer.write(text.encode())
    else:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_private(out, text.encode())
        warn(f"wrote {out}")


@tokens.command()
def create(
    name: Name,
    may: Annotated[
        list[str], typer.Option(help="Comma-separated permissions: read, upload, triage, settings.", metavar="WHAT")
    ] = ["read"],  # noqa: B006
) -> None:
    """Create a token and print it; it cannot be shown again. Once a token exists, the server requires sign-in."""
    from riverhead.server.tokens import create_token

    print(create_token(context(None, None), name, may))


@tokens.command("list")
def list_(json: Json = False) -> None:
    """List the tokens, without their secrets."""
    from riverhead.cli.tables import print_table
    from riverhead.server.tokens import list_tokens

    found = list_tokens(context(None, None))
    rows = [
        (t.name, ", ".join(t.may), f"{t.created_at:%Y-%m-%d}", "revoked" if t.revoked_at else "valid") for t in found
    ]
    print_result(found, lambda _: print_table(("name", "permissions", "created", "state"), rows), json)


@tokens.command()
def revoke(name: Name) -> None:
    """Revoke a token at once, or end all sessions of a person who has signed in with OIDC."""
    from riverhead.server.tokens import revoke_token

    revoke_token(context(None, None), name)


def uploader() -> None:
    """Print a module that uploads runs from Airflow or Dagster. Save it beside your DAGs as riverhead_uploader.py."""
    from importlib.resources import files

    sys.stdout.write(files("riverhead").joinpath("uploader.py").read_text(encoding="utf-8"))
