"""The commands that record."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from riverhead.cli.options import Environment, Json, NoEnv, Project, context
from riverhead.cli.terminal import one_line, print_json, warn
from riverhead.domain.wording import plural

if TYPE_CHECKING:
    from riverhead.app.record import Recorded
    from riverhead.app.run import RunReport


def run(
    command: Annotated[list[str], typer.Argument(help="The dbt command, as in: -- dbt build", metavar="-- dbt ARGS")],
    project: Project = None,
    env: Environment = None,
    no_env: NoEnv = False,
) -> None:
    """Run dbt and record it. The exit status is dbt's."""
    from riverhead.app.run import run

    report = run(context(project, env), command, use_env=not no_env)
    _summarise(report)
    if report.exit_code < 0:
        # dbt died of a signal, so our caller should see the same.
        with suppress(OSError):
            signal.signal(-report.exit_code, signal.SIG_DFL)
        signal.raise_signal(-report.exit_code)
        sys.exit(128 - report.exit_code)
    sys.exit(report.exit_code)


def ingest(
    paths: Annotated[
        list[Path], typer.Argument(help="Folders or files, plain or .gz.", metavar="PATH...", readable=False)
    ],
    project: Project = None,
    env: Environment = None,
    no_env: NoEnv = False,
    json: Json = False,
) -> None:
    """Record dbt's artifacts: manifest, run results, source freshness and catalog."""
    from riverhead.app.ingest import ingest

    report = ingest(context(project, env), paths, use_env=not no_env)
    if json:
        print_json(report)
    else:
        for recorded in report.recorded:
            print(_describe(recorded))
    for error in report.errors:
        warn(error)
    sys.exit(2 if report.errors else 0)


def demo(folder: Annotated[Path, typer.Argument(help="Where to write the project.")] = Path("riverhead-demo")) -> None:
    """Build a small shop project with real dbt, break it, and show the result."""
    from riverhead.cli.demo import show_demo

    show_demo(folder)


def _summarise(report: "RunReport") -> None:
    """On standard error, since standard output is dbt's."""
    if report.record is None:
        return
    if report.record.status.incidents and not report.record.recorded.history_only:
        from riverhead.cli.incident_text import summarise

        for text in summarise(report.record.status.incidents):
            warn(text)
    warn(_describe(report.record.recorded, manifest=False))


def _describe(recorded: "Recorded", *, manifest: bool = True) -> str:
    parts = [
        f"{'recorded' if i.new else 'already had'} dbt {i.command or 'command'} ({plural(i.results, 'result')})"
        for i in recorded.invocations
    ]
    if manifest and recorded.manifest in ("current", "older"):
        parts.append("manifest" if recorded.manifest == "current" else "an older manifest, which replaces nothing")
    if recorded.catalog_tables:
        parts.append(f"catalog ({plural(recorded.catalog_tables, 'table')})")
    if recorded.history_only:
        parts.append("a pull request, so history only: it changes no definition or finding")
    return one_line(f"{recorded.project}/{recorded.environment}: {'; '.join(parts) or 'nothing new'}")
