"""Store a recording, completely or not at all."""

from collections.abc import Sequence

from msgspec.structs import replace

from riverhead.domain.clock_skew import TOLERANCE, clamp_times
from riverhead.domain.formats import duration
from riverhead.domain.runs import Recording
from riverhead.domain.scopes import PULL_REQUEST_ENVIRONMENT, Scope
from riverhead.domain.targets import TargetIdentity
from riverhead.runs.queries.clock_skew import restore_manifest_time, rewind_future
from riverhead.runs.queries.project import failing_node_ids
from riverhead.runs.recorder import Recorded, Recorder
from riverhead.runtime.saved_settings import save_on_recording
from riverhead.runtime.workspace import Workspace
from riverhead.store import scopes
from riverhead.store.database import Store, small_caches
from riverhead.store.invocations import find_invocation


def record(store: Store, recording: Recording, workspace: Workspace, *, save_settings: bool = True) -> Recorded:
    _parse_ahead(store, recording)
    now, warnings = workspace.context.clock(), []
    if (lead := recording.span[1] - now) > TOLERANCE:
        ahead = duration(lead.total_seconds())
        warnings.append(f"a dbt artifact's timestamp is {ahead} in the future, so it is recorded with the current time")
    recording = clamp_times(recording, now)
    with store.writing() as db, small_caches(db):
        if recording.manifest:
            recording = replace(recording, manifest=restore_manifest_time(db, recording.manifest))
        others = [s for s in scopes.list_scopes(db, recording.project) if s.environment != PULL_REQUEST_ENVIRONMENT]
        scope = scopes.lock_or_create_scope(db, recording)
        is_new = all(scope.id != other.id for other in others) and scope.environment != PULL_REQUEST_ENVIRONMENT
        if is_new and others and not recording.environment:
            warnings.append(_new_environment_warning(scope, others, recording.target_identity()))
        if not recording.pull_request:
            if any(not find_invocation(db, each.invocation_id) for each in recording.invocations):
                scopes.track_quiet_runs(db, scope, is_quiet=recording.is_quiet)
            if recording.invocations or recording.manifest:
                manifest_at = [recording.manifest.generated_at] if recording.manifest else []
                scope = rewind_future(db, scope, now, min([recording.span[0], *manifest_at]))
            if save_settings:
                save_on_recording(db, scope, workspace)
        recorder = Recorder(db, scope, recording, workspace)
        recorded = recorder.record()
    for warning in (*warnings, *recorder.warnings):
        workspace.context.warn(warning)
    return recorded


def _new_environment_warning(scope: Scope, others: Sequence[Scope], target: TargetIdentity) -> str:
    same_name = next((each for each in others if any(known.name == target.name for known in each.targets)), None)
    other = (same_name or others[0]).environment
    cause = "hosts, database files or schemas" if same_name or not target.name else "target names"
    return (
        f"created the environment {scope.label}: this run and the environment {other} use different {cause}. "
        f"To record runs in {other} instead, pass --env {other} or set RIVERHEAD_ENV"
    )


def _parse_ahead(store: Store, recording: Recording) -> None:
    """Parse the SQL of newly failing nodes before taking the write lock, so that other writers do not wait for it."""
    bad = {result.unique_id for i in recording.invocations for result in i.results if result.outcome.is_bad}
    if bad and recording.manifest and not recording.pull_request:
        with store.reading() as db:
            bad -= failing_node_ids(db, recording.project)
        if bad:
            from riverhead.incidents.diagnosis import parse_ahead  # loads the SQL parser

            parse_ahead(recording.manifest, bad)
