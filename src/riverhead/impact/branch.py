"""Read a branch from dbt's target folder: its nodes, their compiled SQL, and what it has built."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.files import Artifact, open_artifact
from riverhead.artifacts.manifest import masked_sql
from riverhead.artifacts.recording import RecordingReader
from riverhead.artifacts.secrets import Secrets
from riverhead.domain.definitions import Definition, Manifest, Node
from riverhead.domain.elementary_tests import declares_monitor
from riverhead.domain.errors import ArtifactError, RiverheadError
from riverhead.domain.runs import Outcome, Recording
from riverhead.impact.core.edits import PLACE
from riverhead.impact.core.templates import unwrapped
from riverhead.runtime.context import Context

_FROM_ENVIRONMENT = re.compile(r"\btarget\b|env_var")


class _Unrendered(Struct, gc=False):
    unrendered_config: dict[str, Any] | None = None
    unrendered_database: Any = None
    unrendered_schema: Any = None


class _Settings(Struct):
    nodes: dict[str, _Unrendered]
    sources: dict[str, _Unrendered] | None = None


@dataclass
class Branch:
    command: DbtCommand
    file: Artifact
    recording: Recording
    manifest: Manifest
    _shared_at: float = math.inf  # when the files were last saved on which any node may depend

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        """How the nodes ended that dbt's last command ran, if it ran what the manifest has."""
        runs = [each for each in self.recording.invocations if each.request.executes_nodes]
        return {
            result.unique_id: result.outcome
            for run in runs
            for result in run.results
            if run.invocation_id == self.manifest.invocation_id
        }

    @property
    def is_trial(self) -> bool:
        return any(each.request.trial for each in self.recording.invocations)

    def files_saved_later(self) -> list[str]:
        """Return the project's files that are newer than the manifest, new ones beside its models included."""
        own = [each for each in self._own_definitions if each.original_path]
        paths = {"dbt_project.yml", *(each.original_path or "" for each in own)}
        paths |= {(each.patch_path or "").rpartition("://")[2] for each in own} - {""}
        for folder in {Path(each.original_path or "").parts[0] for each in own if each.type == "model"}:
            files = (self.command.project_folder / folder).rglob("*.sql")
            paths |= {str(file.relative_to(self.command.project_folder)) for file in files}
        written_at = self.file.path.stat().st_mtime
        return sorted(path for path in paths if written_at < self._modified(path) < math.inf)

    def files_that_differ(self) -> list[str]:
        """Return the newer files that no longer hold the code that the manifest has. A checkout makes all newer."""
        later, found = set(self.files_saved_later()), set()
        for each in self._own_definitions:
            if each.original_path in later and each.type in ("model", "macro") and each.code:
                text = (self.command.project_folder / each.original_path).read_text(encoding="utf-8", errors="replace")
                old, new = (" ".join(self._secrets.mask(code).split()) for code in (each.code, text))
                if old != new if each.type == "model" else old not in new:
                    found.add(each.original_path)
        return sorted(found)

    @cached_property
    def _own_definitions(self) -> list[Definition]:
        definitions = (node.definition for node in self.manifest.nodes.values())
        return [each for each in definitions if each.package == self.manifest.project]

    def settings_by_environment(self) -> dict[str, set[str]]:
        """Return the settings of each node that Jinja takes from the target or from environment variables."""
        raw = self.file.load(_Settings)
        found = {}
        for key, node in (raw.nodes | (raw.sources or {})).items():
            written = (
                {"database": node.unrendered_database, "schema": node.unrendered_schema} if key not in raw.nodes else {}
            )
            written |= node.unrendered_config or {}
            found[key] = {
                name
                for name, text in written.items()
                if "{" in str(text) and (_FROM_ENVIRONMENT.search(str(text)) or name in PLACE) and "hook" not in name
            }
        return found

    def nodes(self, baseline: Mapping[str, Node]) -> dict[str, Node]:
        """Return the nodes in force. After `dbt test`, only files still have the SQL of the models built before it."""
        nodes = {
            key: node for key, node in self.manifest.nodes.items() if node.enabled or declares_monitor(node.definition)
        }
        edited = [
            node.definition
            for key, node in nodes.items()
            if key not in baseline or node.definition.code != baseline[key].definition.code
        ]
        macros = [each for each in (*edited, *self._own_definitions) if each.type == "macro"]
        self._shared_at = max([self._modified("dbt_project.yml"), *map(self._edited_at, macros)])
        for key, node in nodes.items():
            if node.definition.type == "model" and not node.compiled_code:
                sql = self._read("compiled", node.definition, max(self._shared_at, self._edited_at(node.definition)))
                nodes[key] = replace(node, compiled_code=masked_sql(sql, node.definition, self._secrets))
        return nodes

    def has_built(self, key: str, upstream: Iterable[str]) -> bool:
        """Return whether a node's table is whole, and no leftover. `upstream` are the edits that reach it."""
        if key in self.outcomes or self.is_trial:
            return self.outcomes.get(key) is Outcome.PASS and not self.is_trial
        definition, edits = self.manifest.nodes[key].definition, [key, *upstream]
        if any(self.outcomes.get(each, Outcome.PASS) is not Outcome.PASS for each in edits):
            return False
        since = max(self._shared_at, *(self._edited_at(self.manifest.nodes[each].definition) for each in edits))
        ran = self._read("run", definition, since)
        return bool(
            ran and definition.schema and definition.schema in ran and unwrapped(ran, definition.code or "") == ran
        )

    @cached_property
    def _secrets(self) -> Secrets:
        return Secrets(self.command.environ, [self.command.vars])

    def _read(self, folder: str, node: Definition, since: float) -> str | None:
        """Return a node's file in a folder of dbt's, unless it is older than this."""
        file = self.command.target_folder / folder / (node.package or "") / (node.original_path or "")
        with suppress(OSError, UnicodeDecodeError):
            return file.read_text(encoding="utf-8") if file.stat().st_mtime >= since else None
        return None

    def _edited_at(self, node: Definition) -> float:
        folder = "" if node.package == self.manifest.project else f"dbt_packages/{node.package}/"
        return self._modified(f"{folder}{node.original_path}")

    def _modified(self, path: str) -> float:
        with suppress(OSError):
            return (self.command.project_folder / path).stat().st_mtime
        return math.inf


def read_branch(context: Context, command: DbtCommand) -> Branch:
    def fail(cause: str) -> None:
        raise ArtifactError(cause)

    file, results = (command.target_folder / name for name in ("manifest.json", "run_results.json"))
    if not file.is_file():
        raise RiverheadError(f"{file} does not exist; run `dbt compile` or `dbt build` on the branch first")
    artifacts = [open_artifact(each) for each in (file, results) if each.is_file()]
    reader = RecordingReader(context.names()[0], None, {}, command.environ, context.warn, fail, [command.vars])
    recording = reader.read(artifacts)[0]
    if recording.manifest is None:
        raise RiverheadError(f"{file} is no whole manifest; run `dbt compile` or `dbt build` on the branch again")
    return Branch(command, artifacts[0], recording, recording.manifest)
