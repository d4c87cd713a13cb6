"""Define `riverhead impact`."""

import sys
from typing import Annotated

import typer

from riverhead import backend
from riverhead.cli.options import Json, ProfilesDir, Project, ProjectDir, Vars, context
from riverhead.cli.terminal import print_result
from riverhead.domain.errors import RiverheadError

_FAIL_ON = "Exit with 1 on any of these, separated by commas: breaks, removed-checks, personal-data, data, changes."


def impact(
    against: Annotated[
        str | None, typer.Option(help="The environment to compare with. Default: production.", metavar="ENV")
    ] = None,
    target: Annotated[
        str | None, typer.Option("--target", help="The dbt target that the branch was built with.", metavar="NAME")
    ] = None,
    diff: Annotated[
        bool, typer.Option("--diff/--no-diff", help="Compare the data of what the branch has built.")
    ] = True,
    fail_on: Annotated[list[str] | None, typer.Option(help=_FAIL_ON, metavar="LIST")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a comment for a pull request.")] = False,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    variables: Vars = None,
    project: Project = None,
    json: Json = False,
) -> None:
    """Show what the project's current code changes, and what that breaks, before it is merged."""
    from riverhead.cli.impact_view import print_impact
    from riverhead.domain.options import match_choice
    from riverhead.impact.core.comment import as_comment
    from riverhead.impact.core.results import Flag
    from riverhead.runtime.connections import dbt_command

    if json and markdown:
        raise RiverheadError("--json and --markdown cannot be used together")
    words = (word for each in fail_on or () for word in each.replace(",", " ").split())
    failing = {match_choice(word, list(Flag), "value of --fail-on") for word in words}
    here = context(project, against, loads_pending=False)
    command = dbt_command(here, project_dir=project_dir, profiles_dir=profiles_dir, target=target, variables=variables)
    found = backend.impact(here, command, with_diff=diff)
    print_result(found, (lambda each: print(as_comment(each), end="")) if markdown else print_impact, json)
    sys.exit(1 if failing.intersection(found.flags) else 0)
