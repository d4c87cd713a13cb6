"""Define the options that several commands share, and build a command's context from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from riverhead.cli.terminal import warn
from riverhead.domain.errors import RiverheadError
from riverhead.runtime.context import Context

Project = Annotated[str | None, typer.Option("--project", help="The project's name.", metavar="NAME")]
Environment = Annotated[
    str | None, typer.Option("--env", help="The environment's name. Default: RIVERHEAD_ENV.", metavar="NAME")
]
ProjectDir = Annotated[Path | None, typer.Option(help="The dbt project's folder.", metavar="DIR")]
ProfilesDir = Annotated[Path | None, typer.Option(help="The folder that contains profiles.yml.", metavar="DIR")]
Target = Annotated[str | None, typer.Option("--target", help="The dbt target to use.", metavar="NAME")]
Vars = Annotated[str | None, typer.Option("--vars", help="The same as dbt's --vars.", metavar="YAML")]
Select = Annotated[str | None, typer.Option("--select", "-s", help="Filter resources by this query.", metavar="EQL")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print the result as CSV.")]
Timeout = Annotated[float, typer.Option(help="Stop the query after this long.", metavar="SECONDS")]
NoEnv = Annotated[bool, typer.Option("--no-env", help="Do not read job details from environment variables.")]


_settings_errors: list[str] = []  # those that the current command has warned about


@contextmanager
def failing_on_settings_errors(*, enabled: bool) -> Iterator[None]:
    """Exit with 2 if the command carried on despite an error in the settings, so that it does not look successful."""
    _settings_errors.clear()
    try:
        yield
    except SystemExit as end:
        raise (SystemExit(2) if enabled and _settings_errors and end.code in (None, 0, 1) else end) from None


def check_one_format(json: bool, csv: bool) -> None:
    if json and csv:
        raise RiverheadError("--json and --csv cannot be used together")


def context(project: str | None, environment: str | None, *, loads_pending: bool = True) -> Context:
    """Return a command's context, after loading any pending runs into the store.

    A command that must change nothing, or that finds its own store, turns `loads_pending` off.
    """
    here = Context(project=project, environment=environment, warn=warn, mistakes=_settings_errors)
    if not loads_pending:
        return here
    from riverhead.runs.pending import load_pending

    return load_pending(here)
