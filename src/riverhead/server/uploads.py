"""Record what a runner has uploaded."""

from collections.abc import Iterable, Iterator
from dataclasses import replace as with_fields
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from riverhead.artifacts.discovery import find_sets
from riverhead.artifacts.files import load_json
from riverhead.artifacts.recording import RecordingReader
from riverhead.domain.access import Permission, Person
from riverhead.domain.digests import digest
from riverhead.domain.errors import RiverheadError
from riverhead.domain.runs import Invocation, Recording
from riverhead.domain.scopes import Scope
from riverhead.domain.settings import Settings
from riverhead.incidents.views import IncidentView, active_views
from riverhead.metrics.refresh import end_job_run, measure_pending
from riverhead.runs.ingest import IngestReport
from riverhead.runs.record import record
from riverhead.runtime.context import Context
from riverhead.runtime.settings_file import SettingsFile, read_settings_file
from riverhead.runtime.workspace import Workspace
from riverhead.server.job_part import (
    JobPart,
    apply_job,
    as_invocation,
    is_failure_recorded,
    shows_failure,
    with_stated_error,
)
from riverhead.server.tasks import after_end, after_upload
from riverhead.store import job_runs
from riverhead.store.database import Store
from riverhead.store.scopes import list_scopes


class Upload(Struct, frozen=True):
    sender: Person
    job: JobPart
    artifacts: list[Path]
    recording: Path | None  # from `riverhead run` and `push`, which read the artifacts and mask their secrets
    settings: Path | None


class UploadReport(IngestReport, frozen=True):
    warnings: list[str]
    incidents: list[IncidentView]  # the active ones, if the sender has the read permission


def record_upload(context: Context, upload: Upload) -> UploadReport:
    report = UploadReport([], [], [], [])
    context = with_fields(context, warn=report.warnings.append)
    workspace, project_workspace = Workspace(context), Workspace(context)
    uploaded = _read_settings(upload, context)
    is_vetted = Permission.SETTINGS in upload.sender.may
    job, stated = upload.job, as_invocation(upload.job, context.names(), context.clock(), context.warn)
    with workspace.open_store() as store:
        recordings: Iterable[Recording] = _read_recordings(upload, context, report.errors)
        if job.error:
            recordings = _with_failure(store, context, list(recordings), job, stated)
        for recording in recordings:
            project_workspace.use_uploaded(
                uploaded and replace(uploaded, mistakes=(*uploaded.mistakes, *recording.settings_mistakes))
            )
            recorded = record(store, recording if is_vetted else _mark_unvetted(recording), project_workspace)
            report.recorded.append(recorded)
            with store.reading() as db:
                [scope] = list_scopes(db, recorded.project, recorded.environment)
            if not workspace.is_for(scope.project):
                context.warn(f"no alerts are sent for {scope.project}: the server was started for another project")
            elif not recorded.history_only:
                measure_pending(store, [scope], context)
                new = [each.invocation_id for each in recorded.invocations if each.new]
                after_upload(store, scope, workspace, new, is_vetted=is_vetted)
        if job.ended:
            _end_job_run(store, workspace, stated)
        if report.recorded and Permission.READ in upload.sender.may:
            with store.reading() as db:
                report.incidents.extend(active_views(db, scope))
    return report


def _read_settings(upload: Upload, context: Context) -> SettingsFile | None:
    """Read the uploaded settings. Mistakes in them are only warnings, so that the run is still recorded."""
    if upload.settings is None:
        return None
    if Permission.SETTINGS not in upload.sender.may:
        context.warn(
            f"the server ignored the uploaded settings: token '{upload.sender.name}' lacks the `settings` permission"
        )
        return None
    uploaded = read_settings_file(upload.settings)
    for mistake in uploaded.mistakes:
        context.warn(f"the server ignored some of the uploaded settings: {mistake.message}")
    if uploaded.settings.connection or uploaded.settings.alerts.channels:
        context.warn("ignored uploaded `connection` and `alerts.channels`; set them in the server's riverhead.yml")
    return replace(uploaded, settings=Settings.from_shared(uploaded.settings.shared()))


def _read_recordings(upload: Upload, context: Context, errors: list[str]) -> Iterator[Recording]:
    if upload.recording:
        yield _rehash(load_json(upload.recording, Recording, "not a recording"), context)
    reader = RecordingReader(*context.names(), {}, {}, context.warn, errors.append)
    for artifacts in find_sets(upload.artifacts, errors.append):
        yield from (apply_job(recording, upload.job) for recording in reader.read(artifacts))


def _with_failure(
    store: Store, context: Context, recordings: list[Recording], job: JobPart, failure: Invocation
) -> list[Recording]:
    """Add an invocation for a failed attempt, unless its artifacts or the store already show the failure."""
    if shows_failure(each for recording in recordings for each in recording.invocations):
        return [with_stated_error(recording, failure) for recording in recordings]
    project, environment = context.names()
    with store.reading() as db:
        scopes = list_scopes(db, recordings[-1].project if recordings else project, environment)
        if any(is_failure_recorded(job_runs.steps_of_same_run(db, scope, failure), failure) for scope in scopes):
            return recordings
        with_job = [scope for scope in scopes if job_runs.find_job(db, scope, failure)]
    *others, last = recordings or [Recording(project or _only_project(with_job or scopes), environment)]
    failure = replace(failure, finished_at=max(failure.finished_at, last.span[1]))
    return [*others, apply_job(replace(last, invocations=(*last.invocations, failure)), job)]


def _only_project(scopes: list[Scope]) -> str:
    if len({scope.project for scope in scopes}) != 1:
        raise RiverheadError("cannot tell which dbt project this upload belongs to; pass its name as `project`")
    return scopes[0].project


def _end_job_run(store: Store, workspace: Workspace, invocation: Invocation) -> None:
    """End a job run in every scope, since one job may run several projects."""
    with store.reading() as db:
        scopes = list_scopes(db, *workspace.context.names())
    for scope in scopes:
        if (last := end_job_run(store, scope, workspace.context, invocation)) and workspace.is_for(scope.project):
            after_end(store, scope, last)


def _rehash(recording: Recording, context: Context) -> Recording:
    """Recompute the hashes of a recording's definitions, which are stored by hash. A sender's are not trusted."""
    named = with_fields(context, project=recording.project, environment=recording.environment)
    if named.names()[0] is None:
        raise RiverheadError("the uploaded recording has no project name")
    if recording.manifest is None:
        return recording
    nodes = {
        key: replace(node, digest=digest(replace(node.definition, unvetted=False)))
        for key, node in recording.manifest.nodes.items()
    }
    return replace(recording, manifest=replace(recording.manifest, nodes=nodes))


def _mark_unvetted(recording: Recording) -> Recording:
    """Mark a recording from a sender without the settings permission, and remove what would be trusted."""
    # The SQL of a vetted invocation's failing tests is run for samples, so none may be added to one.
    invocations = tuple(
        each
        if each.artifact == "run_results"
        else replace(each, results=tuple(replace(result, compiled_code=None) for result in each.results))
        for each in recording.invocations
    )
    manifest = recording.manifest
    if manifest:
        nodes = {key: replace(n, definition=replace(n.definition, unvetted=True)) for key, n in manifest.nodes.items()}
        manifest = replace(manifest, nodes=nodes)
    # An entry under a table's own id would count as discovered in the warehouse, and so as trusted.
    catalog = tuple(table for table in recording.catalog if not table.unique_id.lower().startswith("table."))
    return replace(recording, manifest=manifest, invocations=invocations, catalog=catalog, unvetted=True)
