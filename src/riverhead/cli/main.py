"""The `riverhead` command. Modules of use cases are loaded by the command that needs them."""

import gc
import os
import sys

import typer

import riverhead
from riverhead.cli import catalog, incidents, reading, recording
from riverhead.cli.terminal import warn
from riverhead.domain.errors import RiverheadError
from riverhead.eql.errors import QueryError

app = typer.Typer(
    help="Watch dbt pipelines: record every run, and see what broke.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(context_settings={"allow_interspersed_args": False})(recording.run)
app.command()(recording.ingest)
app.command()(reading.status)
app.add_typer(incidents.app, name="incidents")
incidents.app.command("import")(catalog.import_incidents)
app.command(help=catalog.SEARCH_HELP)(catalog.search)
app.command()(catalog.show)
app.command()(reading.lineage)
app.command()(reading.sql)
app.command()(recording.demo)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"riverhead {riverhead.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_print_version, is_eager=True, help="Print the version."),
) -> None:
    pass


def main() -> None:
    gc.set_threshold(200_000)  # a large manifest is millions of objects with no cycles
    try:
        app(prog_name="riverhead")
    except QueryError as error:
        warn(error.message)
        print(f"  {error.excerpt}\n  {error.caret}", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        if os.environ.get("RIVERHEAD_DEBUG"):
            raise
        expected = isinstance(error, RiverheadError | OSError)
        warn(str(error) if expected else f"internal error: {error!r}. Set RIVERHEAD_DEBUG=1 to see where")
        sys.exit(2)
