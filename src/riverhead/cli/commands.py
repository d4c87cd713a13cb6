"""Register the commands. Each command imports its feature only when it runs, so that `--help` stays fast."""

import typer

import riverhead
from riverhead.cli import (
    alerts,
    catalog,
    impact,
    incidents,
    init,
    integrations,
    maintenance,
    metrics,
    monitors,
    record,
    reports,
    server,
)

app = typer.Typer(
    help="Watch dbt pipelines: record every run, and see what broke.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(init.init)
app.command(context_settings={"allow_interspersed_args": False})(record.run)
app.command()(record.ingest)
app.command()(monitors.monitor)
app.add_typer(monitors.app, name="monitors")
app.command()(monitors.approve)
app.add_typer(metrics.app, name="metrics")
app.command()(reports.status)
app.add_typer(incidents.app, name="incidents")
incidents.app.command("import")(catalog.import_incidents)
app.add_typer(alerts.app, name="alerts")
app.command(help=catalog.SEARCH_HELP)(catalog.search)
app.command()(catalog.show)
app.command()(catalog.discover)
app.command()(reports.lineage)
app.command()(impact.impact)
app.command()(reports.sql)
app.command()(server.serve)
app.command()(server.mcp)
app.command()(server.push)
app.add_typer(server.tokens, name="tokens")
app.command()(server.report)
app.command()(server.uploader)
imports = typer.Typer(help="Import history from another tool.", no_args_is_help=True, rich_markup_mode=None)
imports.command("elementary")(integrations.import_elementary)
imports.command("dbt-cloud")(integrations.import_dbt_cloud)
app.add_typer(imports, name="import")
app.command()(integrations.publish)
app.command()(maintenance.prune)
app.command()(maintenance.doctor)
store = typer.Typer(help="Manage the store.", no_args_is_help=True, rich_markup_mode=None)
store.command()(maintenance.copy)
app.add_typer(store, name="store")
app.command()(record.demo)


def _print_version(requested: bool) -> None:
    if requested:
        print(f"riverhead {riverhead.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_print_version, is_eager=True, help="Print the version."),
) -> None:
    pass
