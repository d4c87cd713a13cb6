"""Work out the Jinja in the arguments of Elementary's tests, anew for each run of the monitors.

What needs no project is rendered here, and dbt is asked for the rest. A macro may read the clock or the warehouse, so a
value that dbt gave earlier decides no result. It only keeps a monitor declared where dbt cannot be run.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

from riverhead.artifacts.targets import target_of_scope
from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import join_some
from riverhead.domain.jinja import JinjaError, is_template, render
from riverhead.domain.monitors import Subject
from riverhead.domain.pipeline import SLA_TEST
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.core.approval import texts_in
from riverhead.monitors.core.declarations import DeclarationReader
from riverhead.monitors.core.elementary_tests import written_arguments
from riverhead.monitors.queries.templates import SavedValues, load_values, save_values
from riverhead.runtime.dbt_compiler import find_compiler

_LEFT_TO_OTHERS_FOR = timedelta(days=8)  # a job may be weekly
_NO_DBT = (
    "only dbt can render `{}`, and it cannot be run here. "
    "Run `riverhead monitor` with this store where dbt and the project are, or write the value out"
)


class _Target:
    """This is the part of dbt's `target` that a store knows. To use any other part is an error, so dbt is asked."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __getitem__(self, key: str) -> str:
        if key != "name":  # an undefined value would not do, since a filter can give it a default
            raise JinjaError(f"cannot render this Jinja: target.{key} is not known here")
        return self.name


def reader_for(run: MonitorRun, subjects: Iterable[Subject]) -> tuple[DeclarationReader, set[int]]:
    """Return the reader of declarations, and the keys of the tests that are left to commands that can run dbt."""
    command, variables = run.command, run.command.scoped_vars
    environ = run.workspace.declarations_environ if run.workspace.is_central else command.environ
    target = (
        target_of_scope(run.scope, command).name or command.args["target"] or ("default" if command.profile else None)
    )
    names = {"run_started_at": run.now, **({"target": _Target(target)} if target else {})}
    reader = DeclarationReader(run.settings.monitoring, environ, variables, names)
    tests = [(key, test, written_arguments(test, s.definition, variables)) for s in subjects for key, test in s.tests]
    templates = {key: set(filter(is_template, texts_in(written))) for key, _, written in tests}
    if not (every := set().union(*templates.values())):
        return reader, set()

    rendered, for_dbt = _render_here(reader, every)
    compiler = None if run.context.serving else find_compiler(command, target, run.settings.monitoring.timeout_seconds)
    if compiler:
        compiled = compiler.render(for_dbt)
        # The deadline of an `execution_sla` is read whenever a run is recorded, without the project's vars or macros.
        deadlines = {text for key, test, _ in tests if test.generic_name == SLA_TEST for text in templates[key]}
        _save(run, compiled | {text: rendered[text] for text in deadlines & rendered.keys()})
        return replace(reader, compiled=compiled), set()

    saved = _recent_values(run)
    compiled = {text: saved.get(text, RiverheadError(_NO_DBT.format(text.strip()))) for text in for_dbt}
    needed = {key: own.intersection(for_dbt) for key, own in templates.items()}
    left = {
        key: t.name for key, t, _ in tests if t.generic_name != SLA_TEST and needed[key] and needed[key] <= {*saved}
    }
    if left and not run.context.serving:
        run.context.warn(f"did not check {join_some(list(left.values()))}: only dbt can render the arguments")
    return replace(reader, compiled=compiled), set(left)


def _render_here(reader: DeclarationReader, templates: Collection[str]) -> tuple[dict[str, Any], list[str]]:
    """Return the values of the templates that can be rendered without dbt, and the templates that need it."""
    rendered, for_dbt = {}, []
    for text in sorted(templates):
        try:
            rendered[text] = render(text, reader.environ, reader.variables, reader.names)
        except JinjaError:
            for_dbt.append(text)
        except RiverheadError:  # a var is not set, which is reported as the monitor's error
            continue
    return rendered, for_dbt


def _save(run: MonitorRun, values: Mapping[str, Any]) -> None:
    if values and not run.dry_run:
        valid = {text: run.secrets.mask(v) for text, v in values.items() if not isinstance(v, RiverheadError)}
        with run.writing() as db:
            save_values(db, run.scope, SavedValues(run.context.clock(), valid))


def _recent_values(run: MonitorRun) -> dict[str, Any]:
    with run.store.reading() as db:
        saved = load_values(db, run.scope)
    return saved.values if saved and run.context.clock() - saved.at < _LEFT_TO_OTHERS_FOR else {}
