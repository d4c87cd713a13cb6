"""Build the recording of a dbt process that Riverhead started, whether or not it left artifacts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace as with_fields
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.files import Artifact, open_artifact
from riverhead.artifacts.git import GitReader
from riverhead.artifacts.recording import UNKNOWN, RecordingReader
from riverhead.artifacts.request import read_request, variables_in
from riverhead.artifacts.run_folders import RunFolders
from riverhead.artifacts.secrets import Secrets
from riverhead.artifacts.targets import identify_target
from riverhead.artifacts.trigger import read_trigger
from riverhead.domain.definitions import Manifest, name_in_id
from riverhead.domain.errors import ArtifactError
from riverhead.domain.runs import MARKER_KEY, STOPPED, Invocation, Outcome, Recording, Result, is_v2

_FILES = ("manifest.json", "run_results.json", "sources.json", "freshness.json", "catalog.json")
_CUSTOM_PREFIX = "DBT_ENV_CUSTOM_ENV_"


class ObservedRun:
    def __init__(
        self,
        command: DbtCommand,
        folders: RunFolders,
        reader: RecordingReader,
        token: str,
        started_at: datetime,
        *,
        by_hand: bool,
    ) -> None:
        self._command, self._folders, self._token, self._started_at = command, folders, token, started_at
        self._log, self._target = folders.log, identify_target(command).used(by_hand=by_hand)
        self._reader = with_fields(
            reader, known_vars=[command.project_vars, *variables_in(command.args)], log=self._log
        )
        self._secrets = Secrets(reader.secret_environ, self._reader.known_vars)
        self._request = read_request(command.args, reader.environ, self._secrets)
        self._trigger = read_trigger(command.vars, _custom_variables(reader.environ), reader.environ, self._secrets)
        self._git = GitReader(command.project_folder, command.environ)

    def without_artifacts(self, finished_at: datetime, error: str | None) -> Recording:
        error = self._secrets.mask(error)
        invocation = Invocation(self._token, self._started_at, finished_at, self._request, self._trigger, error=error)
        return Recording(
            project=self._reader.project or self._command.project_name or UNKNOWN,
            environment=self._reader.environment,
            invocations=(invocation,),
            pull_request=self._trigger.is_pull_request,
            target=self._target,
        )

    def collect(self, finished_at: datetime, exit_code: int, stopped_by: str | None, problem: str | None) -> Recording:
        """Return the recording of the finished run. `problem` is a failure of the run that dbt does not know about."""
        with self._folders.reading():
            return self._collect(finished_at, exit_code, stopped_by, problem)

    def _collect(self, finished_at: datetime, exit_code: int, stopped_by: str | None, problem: str | None) -> Recording:
        artifacts, stale_manifest = self._find_artifacts()
        bare = self.without_artifacts(finished_at, None)
        recording = next(iter(self._reader.read(artifacts)), bare)
        has_results = any(each.results for each in recording.invocations)
        if exit_code and not has_results and recording.manifest and is_v2(recording.manifest.dbt_version):
            recording = recording.without_manifest()  # dbt v2 writes one even if it could not parse the project
        manifest = recording.manifest
        if manifest is None and not artifacts:
            # A broken project file has no name to give.
            named = self._reader.project or self._command.project_name
            named = named or (stale_manifest.metadata.project_name if stale_manifest else None)
            recording = replace(recording, project=named or recording.project)
        writes_results = self._request.executes_nodes or self._request.command == "freshness"
        if writes_results and not exit_code and not any(i.artifact for i in recording.invocations):
            self._reader.warn(f"dbt wrote no results for this run to {self._command.target_folder}")

        *others, last = recording.invocations or bare.invocations
        if last.artifact is None and manifest:
            last = replace(last, invocation_id=manifest.invocation_id or self._token, dbt_version=manifest.dbt_version)
        last = replace(last, results=tuple(self._with_logged_error(result, manifest) for result in last.results))
        if exit_code and not stopped_by and last.artifact == "sources" and manifest:
            last = replace(last, results=(*last.results, *self._failed_freshness_queries(last, manifest)))

        explained = any(r.outcome in (Outcome.FAIL, Outcome.ERROR) for i in (*others, last) for r in i.results)
        error = last.error
        if stopped_by:
            error = STOPPED.format(stopped_by)
        elif exit_code and (self._request.command == "run-operation" or not (error or (explained and exit_code == 1))):
            # The result of an operation says only `error`.
            logged = [text for text in map(self._secrets.mask, self._log.errors()[-5:]) if text not in (error or "")]
            error = "\n".join(filter(None, (error, *logged)))
            error = error or f"dbt exited with status {exit_code} and logged no error; see its output"
        checkout, trigger = self._git.checkout(manifest, self._secrets), self._trigger
        if checkout and not trigger.git_sha:
            trigger = replace(trigger, git_sha=checkout.head)
        invocations = tuple(
            replace(i, trigger=trigger, checkout=checkout, exit_code=exit_code, error=error or problem)
            for i in map(self._with_observed_request, (*others, last))
        )
        return replace(recording, invocations=invocations, pull_request=bare.pull_request, target=self._target)

    def _find_artifacts(self) -> tuple[list[Artifact], Artifact | None]:
        """Return the artifacts that this run wrote, and the manifest if it is another run's."""
        paths = {*map(self._folders.artifact, _FILES), *filter(None, [self._command.output_file])}
        found = list(_open_present(sorted(paths), self._started_at, self._reader.refuse))
        marked = [a for a in found if a.kind != "manifest" and (a.metadata.env or {}).get(MARKER_KEY) == self._token]
        manifest = next((artifact for artifact in found if artifact.kind == "manifest"), None)
        if manifest is None:
            return marked, None
        # Under partial parsing a manifest keeps an earlier run's `metadata.env`, and with it the marker.
        if marked:
            ours = any(manifest.invocation_id == artifact.invocation_id for artifact in marked)
        else:
            is_from_another_run = any(a.invocation_id == manifest.invocation_id for a in found if a is not manifest)
            ours = manifest.generated_at >= self._started_at and not is_from_another_run
        return ([manifest, *marked], None) if ours else (marked, manifest)

    def _with_observed_request(self, invocation: Invocation) -> Invocation:
        request = invocation.request.completed_by(self._request)
        retry_of = None if invocation.request.command_line else self._folders.retried
        if self._request.command not in (None, "retry"):
            # The job's identity comes from these, and must not depend on whether dbt got as far as writing them.
            given = self._request
            if request.excluded != given.excluded:  # the gate added to them, which a rebuild must not repeat
                request = replace(request, command_line=given.command_line)
            request = replace(request, selected=given.selected, excluded=given.excluded, selector=given.selector)
        return replace(invocation, request=request, retry_of=retry_of)

    def _with_logged_error(self, result: Result, manifest: Manifest | None) -> Result:
        """Add the error from the log to a model with failed batches, whose result has only a status."""
        if not result.failed_batches:
            return result
        name, node = name_in_id(result.unique_id), manifest.nodes.get(result.unique_id) if manifest else None
        table = f"{node.definition.schema}.{node.definition.table_name}" if node else name
        logged = self._log.batch_error(table) or self._log.error_in("model", name)
        return replace(result, message=self._secrets.mask(f"{result.message}\n{logged}")) if logged else result

    def _failed_freshness_queries(self, invocation: Invocation, manifest: Manifest) -> Iterator[Result]:
        """Yield an error for each source whose freshness query failed, since dbt leaves those out of sources.json."""
        answered = {result.unique_id for result in invocation.results}
        started = self._log.sources_started()
        narrowed = self._request.selected or self._request.excluded or self._request.selector
        for unique_id, node in manifest.nodes.items():
            source = node.definition
            if source.type != "source" or not node.enabled or unique_id in answered:
                continue
            expected = source.checks_freshness and source.loaded_at_field and not narrowed
            if f"{source.source_name}.{source.name}" in started if started else expected:
                message = self._log.error_in("source", source.name) or "The freshness query failed; see dbt's output."
                at = invocation.finished_at
                yield Result(unique_id, "source", "runtime error", Outcome.ERROR, at, self._secrets.mask(message))


def _open_present(paths: list[Path], started_at: datetime, refuse: Callable[[str], None]) -> Iterator[Artifact]:
    for path in filter(Path.is_file, paths):
        try:
            yield open_artifact(path)
        except ArtifactError as error:
            if path.stat().st_mtime >= started_at.timestamp():
                refuse(str(error))


def _custom_variables(environ: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that dbt copies into `metadata.env`."""
    return {name.removeprefix(_CUSTOM_PREFIX): v for name, v in environ.items() if name.startswith(_CUSTOM_PREFIX)}
