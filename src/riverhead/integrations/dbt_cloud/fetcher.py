"""Download a finished run, and build a recording for each of its steps."""

from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from riverhead.artifacts.dbt_v2 import ABORTED
from riverhead.artifacts.files import Artifact, open_artifact
from riverhead.artifacts.manifest import read_manifest
from riverhead.artifacts.recording import RecordingReader
from riverhead.artifacts.request import read_request, variables_in
from riverhead.artifacts.secrets import Secrets
from riverhead.domain.digests import digest
from riverhead.domain.errors import ArtifactError
from riverhead.domain.runs import Invocation, Outcome, Recording, Trigger
from riverhead.domain.values import parse_time
from riverhead.integrations.dbt_cloud.api import CloudApi, CloudError
from riverhead.integrations.dbt_cloud.cursor import Cursor, ManifestStamp
from riverhead.integrations.dbt_cloud.responses import SUCCESS, CloudJob, CloudRun, CloudTrigger
from riverhead.integrations.dbt_cloud.scopes import as_project_name, environment_in_cloud, is_history_only, scope_of
from riverhead.integrations.dbt_cloud.steps import MANIFEST, PlannedStep, failure_message, plan_steps
from riverhead.metrics.queries.polled_jobs import ORCHESTRATOR
from riverhead.runtime.context import Context

MANUAL = "manual"
_CATEGORIES = {"ui": MANUAL, "rerun": MANUAL}
_MAX_MANIFEST_AGE = timedelta(days=1)  # packages and variables change without a commit
_MAX_RUNS_FOR_NAME = 3


class FetchedRun(Struct):
    recordings: list[Recording] = []
    manifests: dict[str, ManifestStamp] = {}  # saved in the cursor once the run is recorded
    errors: list[str] = []
    has_given_up: bool = False  # on some file or request of the run


class RunFetcher:
    def __init__(
        self, api: CloudApi, cursor: Cursor, context: Context, job: CloudJob, folder: Path, *, gives_up: bool
    ) -> None:
        """Prepare to fetch one run.

        With `gives_up`, a failed request is reported as an error of the run, and the import continues.
        """
        self._api, self._cursor, self._context, self._job = api, cursor, context, job
        self._folder, self._gives_up = folder, gives_up
        self._environ = {**context.environ, "DBT_ENV_SECRET_OF_RIVERHEAD": api.account.token}
        self._files: dict[Path, Artifact | None] = {}
        self._seen: set[tuple[str, object]] = set()
        self._fetched = FetchedRun()

    def fetch(self, run: CloudRun) -> FetchedRun:
        try:
            run = replace(self._api.run(run.id), finished_at=run.finished_at)
        except CloudError as error:
            self._give_up(f"run {run.id}", error)
        steps = plan_steps(run, self._job)
        if not steps:
            return self._fetched
        project, environment = scope_of(self._cursor, run, self._job, self._context, lambda: self._project(run, steps))
        variables = [mapping for planned in steps for mapping in variables_in(planned.args)]
        reader = RecordingReader(project, environment, {}, self._environ, self._warn, self._refuse, variables)
        secrets, recordings = Secrets(self._environ, variables), self._fetched.recordings
        for planned in steps:
            began = recordings[-1].span[1] if recordings else run.start
            if recording := self._read_step(run, planned, reader, secrets, began):
                recordings.append(recording)
        if recordings:
            *others, last = recordings[-1].invocations
            recordings[-1] = replace(recordings[-1], invocations=(*others, replace(last, ends_job_run=True)))
        return self._fetched

    def _read_step(
        self, run: CloudRun, planned: PlannedStep, reader: RecordingReader, secrets: Secrets, began: datetime
    ) -> Recording | None:
        step, scope = planned.step, f"{reader.project}/{reader.environment}".lower()
        artifacts = [each for name in planned.files if (each := self._new_artifact(run.id, step.index, name))]
        has_run = bool(artifacts) or step.status == SUCCESS
        if not (has_run or planned.is_blamed):
            return None
        requested = read_request(planned.args, {}, secrets)
        target = requested.target_name or self._target_name(run)
        stamp = ManifestStamp(digest([run.git_sha or run.id, run.dbt_version, target, requested.vars]), run.end)
        if has_run and (is_history_only(run, self._job) or self._lacks_manifest(scope, stamp)):
            artifacts += filter(None, [self._artifact(run.id, step.index, MANIFEST)])
        read = reader.read(artifacts)
        recording = read[0] if read else Recording(str(reader.project), reader.environment)
        if recording.manifest and not is_history_only(run, self._job):
            self._fetched.manifests[scope] = stamp

        invocations = [invocation for each in read for invocation in each.invocations]
        if not invocations:
            if (
                step.status == SUCCESS
                and requested.command
                and (requested.executes_nodes or requested.command == "freshness")
            ):
                reader.warn(f"dbt Cloud has no results for run {run.id}, step {step.index}")
            start = parse_time(step.started_at) or began
            end = parse_time(step.finished_at) or (run.end if planned.is_blamed else start)
            invocations = [Invocation(f"dbt-cloud-{run.id}-{step.index}", min(start, end), end, requested)]
        is_explained = any(r.outcome in (Outcome.FAIL, Outcome.ERROR) for i in invocations for r in i.results)
        completed = []
        for invocation in invocations:
            error = invocation.error if run.has_failed else None
            if planned.is_blamed and (run.was_cut_off or error == ABORTED or not (error or is_explained)):
                error = failure_message(run, step, secrets)
            # As with `riverhead run`, a step is the same step whether or not dbt recorded its arguments.
            request = invocation.request.completed_by(requested)
            request = replace(
                request,
                command=invocation.request.command,
                selected=requested.selected if requested.command else request.selected,
                target_name=request.target_name or target,
            )
            trigger = secrets.mask(self._trigger(run, invocation.trigger))
            completed.append(replace(invocation, request=request, trigger=trigger, error=error))
        return replace(recording, invocations=tuple(completed), pull_request=is_history_only(run, self._job))

    def _lacks_manifest(self, scope: str, stamp: ManifestStamp) -> bool:
        known = self._fetched.manifests.get(scope) or self._cursor.manifests.get(scope)
        is_recent = known and timedelta(0) <= stamp.at - known.at < _MAX_MANIFEST_AGE
        return not (known and is_recent and known.made_from == stamp.made_from)

    def _target_name(self, run: CloudRun) -> str | None:
        usual = self._job.settings.target_name if self._job.settings else None
        return (run.trigger.target_name_override if run.trigger else None) or usual

    def _trigger(self, run: CloudRun, recorded: Trigger) -> Trigger:
        account, job, cause = self._api.account, self._job, run.trigger or CloudTrigger()
        pages = f"{account.origin}/deploy/{account.id}/projects/{job.project_id}"
        pull_request = cause.pull_request_id if is_history_only(run, job) else None
        return replace(
            recorded,
            orchestrator=ORCHESTRATOR,
            job_id=str(job.id),
            job_name=job.name,
            job_run_id=str(run.id),
            job_url=f"{pages}/jobs/{job.id}",
            job_run_url=f"{pages}/runs/{run.id}",
            cause_category=_CATEGORIES.get(cause.cause_category or "", cause.cause_category),
            cause=cause.cause,
            pull_request_id=str(pull_request) if pull_request else None,
            git_sha=run.git_sha,
            account_id=str(account.id),
            project_id=str(job.project_id),
            env=environment_in_cloud(run, job),
            env_id=str(run.environment_id),
        )

    def _project(self, run: CloudRun, steps: list[PlannedStep]) -> str:
        """Return dbt's name for the project. Only a manifest has it, so other runs are tried if this one left none."""
        for planned in steps:
            if planned.files and (name := self._project_in(run.id, planned.step.index)):
                return name
        project_id = self._job.project_id
        others = [each for each in self._api.latest_runs(project_id) if each.artifacts_saved and each.id != run.id]
        for other in sorted(others, key=lambda each: each.status != SUCCESS)[:_MAX_RUNS_FOR_NAME]:
            if name := self._project_in(other.id, 0):
                return name
        title = None
        with suppress(CloudError):  # this route is deprecated
            title = self._api.project_name(project_id)
        name = as_project_name(title or "") or f"project_{project_id}"
        self._context.warn(
            f"cannot tell the name of dbt Cloud project {project_id} from any manifest, so the project's runs are "
            f"recorded under '{name}'. Use --project to choose another name"
        )
        return name

    def _project_in(self, run_id: int, step: int) -> str | None:
        if manifest := self._artifact(run_id, step, MANIFEST):
            with suppress(ArtifactError):  # the error is reported when its step is read
                return manifest.metadata.project_name or read_manifest(manifest, Secrets({})).project
        return None

    def _new_artifact(self, run_id: int, step: int, name: str) -> Artifact | None:
        """Return a step's artifact unless an earlier step had the same one.

        The steps share one folder, so a step that wrote nothing may show an earlier step's file.
        """
        artifact = self._artifact(run_id, step, name)
        if artifact is None or (key := (name, artifact.invocation_id or artifact.generated_at)) in self._seen:
            return None
        self._seen.add(key)
        return artifact

    def _artifact(self, run_id: int, step: int, name: str) -> Artifact | None:
        file = self._folder / f"run {run_id}, step {step or 'last'}" / name
        if file not in self._files:
            file.parent.mkdir(exist_ok=True)
            self._files[file] = None
            try:
                self._files[file] = open_artifact(file) if self._api.download(run_id, step, file) else None
            except ArtifactError as error:
                self._refuse(str(error))
            except CloudError as error:
                self._give_up(str(file), error)
        return self._files[file]

    def _give_up(self, what: str, error: CloudError) -> None:
        if not self._gives_up:
            raise error
        self._fetched.has_given_up = True
        self._refuse(f"{what}: skipped after repeated failures: {error}")

    def _refuse(self, message: str) -> None:
        self._fetched.errors.append(self._without_folder(message))

    def _warn(self, message: str) -> None:
        self._context.warn(self._without_folder(message))

    def _without_folder(self, message: str) -> str:
        """Drop the temporary folder from the paths in a message. What is left names a file's run and step."""
        return message.replace(str(self._folder / "run "), "run ")
