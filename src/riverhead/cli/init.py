"""Define `riverhead init`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from riverhead.cli.options import context
from riverhead.domain.formats import plural
from riverhead.domain.text import one_line

if TYPE_CHECKING:
    from riverhead.integrations.elementary.project.tests import DeclaredTest
    from riverhead.workflows.init import InitReport


def init(
    elementary: Annotated[
        bool, typer.Option("--elementary", help="Also replace Elementary's package with a stub; your tests are kept.")
    ] = False,
    project_dir: Annotated[
        Path | None, typer.Option(help="The dbt project's folder. Default: the current project.", metavar="DIR")
    ] = None,
) -> None:
    """Write riverhead.yml, with monitors on every source. It is safe to run again."""
    from riverhead.workflows.init import init

    report = init(context(None, None, loads_pending=False), project_dir, elementary=elementary)
    done = f"Wrote {', '.join(report.written)}" if report.written else "Nothing to change"
    print(one_line(f"{done} in {report.folder}"))
    if report.monitors_sources:
        print("Each source that the project declares gets monitors of volume, freshness, schema, segments and columns.")
        print("They read up to 10 GB a day on BigQuery, and for up to 5 minutes a day elsewhere; see riverhead.yml.")
    else:
        print("Sources are not monitored automatically. To enable it, set `monitoring.sources: true` in riverhead.yml.")
    if elementary:
        _show_swap(report)
    in_project = (report.folder / "dbt_project.yml").is_file()
    steps = f"{'dbt deps && ' * elementary}riverhead run -- dbt build"
    print(f"\nNext: {steps if in_project else 'set `connection` in riverhead.yml, and run `riverhead discover`'}")
    if elementary:
        print("To keep your history and dashboards, run: riverhead import elementary && riverhead publish --adopt")


def _show_swap(report: "InitReport") -> None:
    from riverhead.domain.elementary_tests import STUB_FOLDER

    def show(heading: str, rows: Sequence[tuple[Path, int, str]]) -> None:
        print(f"\n{heading}")
        for path, line, text in rows:
            print(f"  {one_line(os.path.relpath(path, report.folder))}:{line}  {one_line(text)}")

    print(f"{STUB_FOLDER} replaces Elementary's package; commit it with the project.")
    print(f"Riverhead, not dbt, now runs {plural(len(report.monitored), 'Elementary test')}.")
    if tests := report.no_longer_blocking:
        show("These tests no longer stop the build when they fail:", _rows(tests))
        print("To make one of them blocking, put `meta: {riverhead: {blocking: true}}` in its config, and build with")
        print("`riverhead run --gate -- dbt build`.")
    if report.unchecked:
        show("Riverhead does not support these tests, so each will be reported as an error:", _rows(report.unchecked))
    if report.uses:
        uses = [(use.path, use.line, f"{use.what}: {use.effect}") for use in report.uses]
        show("Other uses of Elementary's package:", uses)


def _rows(tests: Sequence["DeclaredTest"]) -> list[tuple[Path, int, str]]:
    return [(test.path, test.line, f"{test.name} on {test.subject}") for test in tests]
