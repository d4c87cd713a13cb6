"""Options that several commands share."""

from typing import Annotated

import typer

from riverhead.app.context import Context
from riverhead.cli.terminal import warn

Project = Annotated[str | None, typer.Option("--project", help="The project's name.", metavar="NAME")]
Environment = Annotated[
    str | None, typer.Option("--env", help="The environment's name. Default: RIVERHEAD_ENV.", metavar="NAME")
]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
NoEnv = Annotated[bool, typer.Option("--no-env", help="Take no job details from this process's variables.")]


def context(project: str | None, environment: str | None) -> Context:
    return Context(project=project, environment=environment, warn=warn)
