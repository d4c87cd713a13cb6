"""The dbt project and the scope of a command that reads the warehouse without running dbt."""

from pathlib import Path

from riverhead.app.context import Context
from riverhead.app.record import record
from riverhead.app.workspace import Workspace
from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.files import Artifact, open_artifact
from riverhead.artifacts.recording import RecordingReader
from riverhead.artifacts.secrets import Secrets
from riverhead.artifacts.trigger import read_trigger
from riverhead.artifacts.values import parse_yaml
from riverhead.domain.errors import ArtifactError, RiverheadError
from riverhead.domain.runs import Recording
from riverhead.domain.scopes import PULL_REQUEST_ENVIRONMENT, Scope, choose_environment
from riverhead.store.database import Store
from riverhead.store.scopes import list_scopes

_PROJECT_WITHOUT_DBT = "warehouse"


def dbt_command(
    context: Context,
    *,
    project_dir: Path | str | None = None,
    profiles_dir: Path | str | None = None,
    target: str | None = None,
    variables: str | None = None,
) -> DbtCommand:
    """What dbt would make of these options. `variables` is the YAML of its `--vars`."""
    if variables and not isinstance(parse_yaml(variables), dict):
        raise RiverheadError("--vars must be YAML with keys and values, such as '{country: DE}'")
    given = {"project-dir": project_dir, "profiles-dir": profiles_dir, "target": target, "vars": variables}
    options = [f"--{name}={value}" for name, value in given.items() if value]
    return DbtCommand(["dbt", "parse", *options], context.environ, context.folder)


def has_warehouse(workspace: Workspace, command: DbtCommand) -> bool:
    return _has_project(command) or bool(workspace.settings and workspace.settings.connection)


def current_scope(store: Store, workspace: Workspace, command: DbtCommand, *, record_manifest: bool) -> Scope:
    """The scope of the project's manifest, else the stored one that is meant, with the settings saved in it.

    Without `record_manifest`, nothing is written for a dbt project, so its scope must be in the store already.
    """
    context = workspace.context
    project, environment = context.names()
    if not _has_project(command):
        if not has_warehouse(workspace, command):
            raise RiverheadError(
                f"there is no dbt_project.yml in {command.project_folder}. "
                "Name the project's folder with --project-dir, or set `connection` in riverhead.yml"
            )
        recording = Recording(project or _PROJECT_WITHOUT_DBT, environment)
        return _record(store, workspace, recording, save_settings=record_manifest)

    file = command.target_folder / "manifest.json"
    manifest = open_artifact(file) if file.exists() else None
    if manifest and manifest.kind != "manifest":
        raise ArtifactError(f"{file}: not a manifest; run `dbt parse`")
    project = project or (manifest and manifest.metadata.project_name) or command.project_name
    with store.reading() as db:
        known = [scope for scope in list_scopes(db, project, environment) if scope.manifest_at]

    listing = [scope for scope in known if manifest and scope.manifest_at == manifest.generated_at]
    if manifest and len(listing) != 1:
        recording = _read(context, command, manifest)
        if record_manifest:
            return _record(store, workspace, recording, save_settings=True)
        return _of_recording(recording, known)
    scope = listing[0] if manifest else _meant(known, command, file)
    if record_manifest and not is_pull_request(context, manifest):
        _record(store, workspace, Recording(scope.project, scope.environment), save_settings=True)
    return scope


def _has_project(command: DbtCommand) -> bool:
    return (command.project_folder / "dbt_project.yml").is_file()


def _read(context: Context, command: DbtCommand, manifest: Artifact) -> Recording:
    def refuse(cause: str) -> None:
        raise ArtifactError(cause)

    reader = RecordingReader(*context.names(), command.environ, command.environ, context.warn, refuse, [command.vars])
    return reader.read([manifest])[0]


def _record(store: Store, workspace: Workspace, recording: Recording, *, save_settings: bool) -> Scope:
    recorded = record(store, recording, workspace, save_settings=save_settings)
    if recorded.history_only:
        workspace.context.warn("a pull request's manifest changes no definition, so the stored ones are used")
    with store.reading() as db:
        return list_scopes(db, recorded.project, recorded.environment)[0]


def is_pull_request(context: Context, manifest: Artifact | None) -> bool:
    recorded = (manifest and manifest.metadata.env) or {}
    return read_trigger({}, recorded, context.environ, Secrets({})).is_pull_request


def _of_recording(recording: Recording, known: list[Scope]) -> Scope:
    environment = choose_environment(recording, known, None).lower()
    if scope := next((scope for scope in known if scope.environment.lower() == environment), None):
        return scope
    raise RiverheadError("this project's manifest is not recorded yet; run `riverhead ingest` on dbt's target folder")


def _meant(known: list[Scope], command: DbtCommand, missing: Path) -> Scope:
    scopes = [scope for scope in known if scope.environment != PULL_REQUEST_ENVIRONMENT]
    scopes = [scope for scope in scopes if scope.environment == command.args["target"]] or scopes
    if not scopes:
        raise RiverheadError(f"there is no {missing}, and no manifest of this project is recorded; run `dbt parse`")
    if len(scopes) > 1:
        names = ", ".join(scope.environment for scope in scopes)
        raise RiverheadError(f"there is no {missing}; run `dbt parse`, or choose with --env one of: {names}")
    return scopes[0]
