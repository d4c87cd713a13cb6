"""Check the sources before dbt runs, and skip everything downstream of a failing blocking monitor.

This is `riverhead run --gate`. The gate fails closed: a blocking monitor that cannot be evaluated blocks, and if it is
not even known which monitors block, dbt does not run.
"""

import json
import subprocess
from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from riverhead.artifacts import selection
from riverhead.artifacts.command_line import GATED_TYPES, DbtCommand
from riverhead.artifacts.project_files import has_default_selector
from riverhead.artifacts.run_folders import RunFolders
from riverhead.artifacts.secrets import Secrets
from riverhead.domain.definitions import BUILT_TYPES
from riverhead.domain.errors import RiverheadError, StoreError, cause_of
from riverhead.domain.formats import join_some, plural
from riverhead.lineage.graph import Graph
from riverhead.monitor_types.base import Declaration
from riverhead.monitors.checks import run_monitors
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.declarations import ScopeDeclarations, is_due, register
from riverhead.monitors.views import MonitorView, view_of_result
from riverhead.runs.pending import open_with_pending
from riverhead.runs.project_scope import current_scope, is_pull_request
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Store
from riverhead.store.overview import load_graph

_MAX_DBT_OUTPUT_LINES = 10


class Gate(NamedTuple):
    argv: list[str]  # the dbt command to run; empty if dbt must not run
    results: list[MonitorView]
    problem: str | None = None  # why a blocking monitor could not be evaluated


class _Verdict(NamedTuple):
    graph: Graph
    results: list[MonitorView]
    unevaluated: list[Declaration]  # the blocking monitors that have no result
    cause: str | None


def check_sources(context: Context, command: DbtCommand, folders: RunFolders, *, is_quiet: bool) -> Gate:
    if is_pull_request(context, None):
        context.warn("--gate is ignored, because monitors do not run in a pull request job")
        return Gate(folders.argv, [])
    mask = Secrets(command.environ, [command.vars]).mask
    try:
        workspace = Workspace(context, command.project_folder)
        workspace.require("monitors", "monitoring.defaults", "monitoring.sources")
        listed = _list_nodes(context, folders)
        selected = [node for node in listed if node.partition(".")[0] in GATED_TYPES[command.args["which"]]]
        graph, results, unevaluated, cause = _Checker(workspace, command, folders, selected, is_quiet).verdict()
    except Exception as error:  # whatever it was, the sources were not checked
        return Gate([], [], mask(f"dbt was not run: --gate could not tell which nodes to skip: {cause_of(error)}"))

    built = {node for node in selected if node.partition(".")[0] in BUILT_TYPES}
    reasons = {(view.resource, view.name): (view.message or "").partition("\n")[0] for view in results if view.blocks}
    reasons |= {(each.subject.id, each.name): "the monitor could not be evaluated" for each in unevaluated}
    for (source, name), reason in reasons.items():
        count = len(built.intersection(graph.downstream([source])))
        context.warn(f"{name} blocks {plural(count, 'node')} downstream: {reason}")
    problem = None
    if unevaluated:
        names = join_some([each.name for each in unevaluated])
        problem = mask(f"--gate skipped the downstream nodes because it could not evaluate {names}: {cause}")
        context.warn(problem)

    if not (blocked := sorted({source for source, _ in reasons})):
        return Gate(folders.argv, results)
    if _needs_explicit_selection(command):
        downstream = graph.downstream(blocked)
        kept = [listed[node] for node in selected if node not in downstream]
        return Gate(selection.select_by_name(folders.argv, kept, blocked), results, problem)
    types_downstream = {source: {node.partition(".")[0] for node in graph.downstream([source])} for source in blocked}
    return Gate(selection.exclude_downstream(folders.argv, types_downstream), results, problem)


class _Checker(NamedTuple):
    workspace: Workspace
    command: DbtCommand
    folders: RunFolders
    selected: Collection[str]
    is_quiet: bool

    def verdict(self) -> _Verdict:
        try:
            with open_with_pending(self.workspace) as store, self.workspace.snapshots.shared():
                return self._run_monitors(store)
        except StoreError as error:
            # The driver's message would make the incident blame the warehouse.
            self.workspace.context.warn(str(error))
            cause = "Riverhead's store could not be used"
        except Exception as error:
            cause = cause_of(error)
        # Without the store, the manifest and the settings file still tell which monitors block.
        with TemporaryDirectory(prefix="riverhead-") as folder, closing(Store(str(Path(folder, "gate.db")))) as scratch:
            _, graph, sources, declared = self._load_declarations(scratch)
        if not (self.workspace.file or any(each.is_blocking for each in declared)):
            raise RiverheadError(cause)  # the store may hold monitors of a file that this job lacks
        blocking = [each for each in declared if each.is_blocking and each.subject.id in sources]
        return _Verdict(graph, [], blocking, cause)

    def _run_monitors(self, store: Store) -> _Verdict:
        run, graph, sources, declared = self._load_declarations(store)
        monitors = [each for each in register(run, declared) if each.declaration.subject.id in sources]
        due = [each for each in monitors if each.failing or is_due(run, each)]
        checked = run_monitors(run, due)
        results = [view_of_result(run.scope, each, run.now) for each in checked.results]
        evaluated = {view.id for view in results}
        unevaluated = [each.declaration for each in due if each.declaration.is_blocking]
        return _Verdict(graph, results, [each for each in unevaluated if each.id not in evaluated], checked.problem)

    def _load_declarations(self, store: Store) -> tuple[MonitorRun, Graph, set[str], Sequence[Declaration]]:
        """Return the monitor run, the graph, the sources upstream of the selected nodes, and all declarations."""
        workspace, command = self.workspace, self.command
        with self.folders.reading():
            manifest = self.folders.artifact("manifest.json")
            scope = current_scope(
                store, workspace, command, saves_settings=True, fresh_manifest=manifest, is_quiet=self.is_quiet
            )
        run = MonitorRun(store, scope, workspace, command, workspace.context.clock(), before_dbt=True)
        with store.reading() as db:
            graph = load_graph(db, scope.id)
        declared = (found := ScopeDeclarations(run)).trusted()
        for each in (*declared, *found.empty_entries):
            if each.is_blocking and each.subject.id.startswith("job."):
                raise RiverheadError(str(each.problem))  # an entry whose `select` cannot be read, or finds nothing
        sources = {node for node in graph.upstream(self.selected) if node.startswith("source.")}
        return run, graph, sources, declared


def _needs_explicit_selection(command: DbtCommand) -> bool:
    """Return whether `--exclude` would not work, so that the nodes to run must be listed by name.

    dbt ignores `--exclude` next to a YAML selector, and dbt 1.8 ignores its `+` if indirect selection is empty.
    """
    args = command.args
    by_default = not (args.get("select") or args.get("exclude")) and has_default_selector(command.project_folder)
    return bool(args.get("selector")) or by_default or str(args["indirect_selection"]).lower() == "empty"


def _list_nodes(context: Context, folders: RunFolders) -> dict[str, list[str]]:
    """Return the fully qualified name of each selected node, by id. This also brings the manifest up to date."""
    process = subprocess.run(
        selection.list_command(folders.argv),
        env=folders.environ,
        cwd=context.folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if process.returncode:
        output = "\n".join((process.stdout + process.stderr).strip().splitlines()[-_MAX_DBT_OUTPUT_LINES:])
        raise RiverheadError(f"`dbt ls` exited with status {process.returncode}:\n{output}")
    nodes = (json.loads(line) for line in process.stdout.splitlines() if line.startswith("{"))
    return {node["unique_id"]: node["fqn"] for node in nodes}
