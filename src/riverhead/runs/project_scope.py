"""Find the scope for a command that reads the warehouse without running dbt. It must match the connection."""

from pathlib import Path

from msgspec.structs import replace

from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.dbt_v2_log import may_be_partial
from riverhead.artifacts.files import Artifact, open_artifact
from riverhead.artifacts.log import RunLog
from riverhead.artifacts.recording import RecordingReader
from riverhead.artifacts.secrets import Secrets
from riverhead.artifacts.targets import identify_target, target_of_manifest, target_of_scope
from riverhead.artifacts.trigger import is_in_a_job, read_trigger
from riverhead.domain.errors import ArtifactError, RiverheadError
from riverhead.domain.runs import Recording
from riverhead.domain.scopes import PULL_REQUEST_ENVIRONMENT, Scope
from riverhead.runs.record import record
from riverhead.runtime.connections import has_project, has_warehouse, uses_connection
from riverhead.runtime.context import Context
from riverhead.runtime.saved_settings import save_on_checking
from riverhead.runtime.scopes import no_such_scope
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Store
from riverhead.store.locks import lock_scope
from riverhead.store.scopes import find_environment, list_scopes

_PROJECT_WITHOUT_DBT = "warehouse"


class WrongTargetError(RiverheadError):
    """The command's dbt target does not connect to the intended scope."""

    def __init__(self, scope: Scope, message: str) -> None:
        super().__init__(message)
        self.scope = scope


def is_pull_request(context: Context, manifest: Artifact | None) -> bool:
    recorded = (manifest and manifest.metadata.env) or {}
    return read_trigger({}, recorded, context.environ, Secrets({})).is_pull_request


def is_by_hand(context: Context, *, is_quiet: bool) -> bool:
    return context.is_interactive or (is_quiet and not is_in_a_job(context.environ))


def _scope_without_dbt(store: Store, workspace: Workspace, command: DbtCommand, *, saves_settings: bool) -> Scope:
    """Return the scope of a folder that has only `connection`, and create it if it is new."""
    if not has_warehouse(workspace, command):
        raise RiverheadError(
            f"there is no dbt_project.yml in {command.project_folder}. "
            "Pass the project's folder as --project-dir, or set `connection` in riverhead.yml"
        )
    workspace.require("connection")
    project, environment = workspace.context.names()
    return record_scope(store, workspace, Recording(project or _PROJECT_WITHOUT_DBT, environment), saves_settings)


def scopes_outside_project(
    store: Store, workspace: Workspace, command: DbtCommand, *, saves_settings: bool
) -> list[Scope]:
    """Return the scopes to check from outside a dbt project: the stored ones, and one for any declared tables."""
    names = workspace.context.names()
    with store.reading() as db:
        known, chosen = list_scopes(db), list_scopes(db, *names)
    is_new = not chosen and bool(names[0] or not known)
    if has_warehouse(workspace, command) and (is_new or workspace.declares_tables_without_dbt):
        declared = _scope_without_dbt(store, workspace, command, saves_settings=saves_settings)
        chosen = [declared, *(scope for scope in chosen if scope.id != declared.id)]
    elif known and not chosen:
        raise no_such_scope(known, workspace.context)
    chosen = [scope for scope in chosen if scope.environment != PULL_REQUEST_ENVIRONMENT] or chosen
    if saves_settings and workspace.file:
        with store.writing() as db:
            for scope in sorted(chosen, key=lambda scope: scope.id):
                lock_scope(db, scope.id)
                save_on_checking(db, scope, workspace)
    return chosen


def current_scope(
    store: Store,
    workspace: Workspace,
    command: DbtCommand,
    *,
    saves_settings: bool,
    fresh_manifest: Path | None = None,
    is_quiet: bool = False,
) -> Scope:
    """Return the scope whose tables this command reaches, and record the folder's manifest if it belongs there.

    `fresh_manifest` is a manifest that this command has just written, so there is no doubt about its target.
    """
    if not has_project(command):
        return _scope_without_dbt(store, workspace, command, saves_settings=saves_settings)
    context, file = workspace.context, fresh_manifest or command.target_folder / "manifest.json"
    manifest = open_artifact(file) if file.exists() else None
    if manifest and manifest.kind != "manifest":
        raise ArtifactError(f"{file} is not a dbt manifest; run `dbt parse`")
    if manifest and may_be_partial(manifest, RunLog(command.log_file, manifest.invocation_id or "")):
        manifest = None
    by_hand = is_by_hand(context, is_quiet=is_quiet)
    if manifest and fresh_manifest:
        target = identify_target(command).used(by_hand=by_hand)
        recording = replace(_read_manifest(context, command, manifest), target=target, is_quiet=is_quiet)
        return record_scope(store, workspace, recording, saves_settings)

    project, environment = context.names()
    project = project or (manifest and manifest.metadata.project_name) or command.project_name
    with store.reading() as db:
        known = [scope for scope in list_scopes(db, project) if scope.manifest_at]
    named = [scope for scope in known if not environment or scope.environment.lower() == environment.lower()]
    same_manifest = [scope for scope in named if manifest and scope.manifest_at == manifest.generated_at]
    if len(same_manifest) == 1 or manifest is None:
        stored = same_manifest[0] if same_manifest else _only_scope(named, command, file)
        scope = _resolve_scope(store, workspace, command, stored, known)
    else:
        recording = _read_manifest(context, command, manifest)
        recording = replace(recording, target=target_of_manifest(recording, manifest, command).used(by_hand=by_hand))
        with store.reading() as db:
            built_in = find_environment(db, recording).lower()
        intended = next((scope for scope in named if scope.environment.lower() == built_in), None)
        new = Scope(0, recording.project, built_in, [], manifest.generated_at, None, None, (recording.target,))
        scope = _resolve_scope(store, workspace, command, intended or new, known)
        if intended and environment and not intended.accepts(recording.target_identity()):
            context.warn(f"using the stored manifest of {scope.label}, because {file} is for another environment")
        elif scope.environment.lower() == built_in:
            return record_scope(store, workspace, recording, saves_settings)
    if saves_settings and not is_pull_request(context, manifest):
        record_scope(store, workspace, Recording(scope.project, scope.environment), saves_settings)
    return scope


def target_reaches_scope(command: DbtCommand, scope: Scope) -> bool:
    """Return whether the command's dbt target can be assumed to see the scope's tables."""
    target = identify_target(command)
    return scope.is_reached_by(target) and target.reaches(target_of_scope(scope, command))


def _resolve_scope(
    store: Store, workspace: Workspace, command: DbtCommand, intended: Scope, known: list[Scope]
) -> Scope:
    """Return the intended scope if the connection reaches it, else the target's scope, or raise an error."""
    target, is_named, warn = command.args["target"], bool(workspace.context.names()[1]), workspace.context.warn
    of_target = [] if is_named else [scope for scope in known if is_built_with_target(command, scope)]
    other = of_target[0] if of_target and not is_built_with_target(command, intended) else None
    if other and command.names_target:
        return other
    if uses_connection(workspace, command, store, intended) or (not other and target_reaches_scope(command, intended)):
        return intended
    if other and not other.is_quiet:
        warn(f"checking {other.label} because target {target} points there; dbt's manifest is for {intended.label}")
        return other
    has_no_address = not any(each.addresses for each in intended.targets)
    if (
        is_named
        and command.names_target
        and has_no_address
        and not any(is_built_with_target(command, s) for s in known)
    ):
        return intended
    name = target_of_scope(intended, command).name
    label, origin = intended.label, "you asked for" if is_named else "dbt's manifest is for"
    advice = f"use --target {name}" if name and name != target else "pass that environment's dbt target as --target"
    raise WrongTargetError(
        intended,
        f"no tables were checked: {origin} {label}, but target {target} points elsewhere. To check {label}, {advice}. "
        f"To check {target}, first run `dbt parse --target {target}`{' and leave out --env' if is_named else ''}",
    )


def is_built_with_target(command: DbtCommand, scope: Scope) -> bool:
    """Return whether the command's dbt target is the one that the scope was built with."""
    target = command.args["target"]
    return bool(target) and target_of_scope(scope, command).name == target and target_reaches_scope(command, scope)


def _only_scope(known: list[Scope], command: DbtCommand, missing: Path) -> Scope:
    """Return the one scope that the command can mean when there is no manifest, or raise an error."""
    scopes = [scope for scope in known if scope.environment != PULL_REQUEST_ENVIRONMENT]
    if built := [scope for scope in scopes if is_built_with_target(command, scope)]:
        # Production and a developer's clone of it may both match.
        own = identify_target(command)
        same_file = [scope for scope in built if not all(map(own.has_other_file, scope.targets))]
        scopes = same_file or [scope for scope in built if not scope.is_quiet] or built
    problem = f"{missing} is from a dbt command that failed" if missing.exists() else f"{missing} does not exist"
    if not scopes:
        raise RiverheadError(f"{problem}, and no manifest is stored for this project; run `dbt parse`")
    if len(scopes) > 1:
        names = ", ".join(scope.environment for scope in scopes)
        raise RiverheadError(f"{problem}; run `dbt parse`, or pass --env with one of: {names}")
    return scopes[0]


def _read_manifest(context: Context, command: DbtCommand, manifest: Artifact) -> Recording:
    def fail(cause: str) -> None:
        raise ArtifactError(cause)

    reader = RecordingReader(*context.names(), command.environ, command.environ, context.warn, fail, [command.vars])
    return reader.read([manifest])[0]


def record_scope(store: Store, workspace: Workspace, recording: Recording, saves_settings: bool = True) -> Scope:
    """Store a recording, and return the scope that it went to."""
    recorded = record(store, recording, workspace, save_settings=saves_settings)
    if recorded.history_only:
        workspace.context.warn("dbt's manifest is from a pull request, so the stored manifest is used instead")
    with store.reading() as db:
        return list_scopes(db, recorded.project, recorded.environment)[0]
