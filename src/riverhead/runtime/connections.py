"""Choose and open the warehouse that a command queries."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.targets import identify_connection, identify_target, identify_targets
from riverhead.domain.connections import Reach, reach_of
from riverhead.domain.errors import RiverheadError, UnreachableError
from riverhead.domain.scopes import Scope
from riverhead.domain.values import parse_yaml
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Store
from riverhead.store.scopes import list_scopes

if TYPE_CHECKING:
    from riverhead.warehouses.base import Warehouse


def connection_reach(
    workspace: Workspace, scope: Scope, scopes: Sequence[Scope], command: DbtCommand | None = None
) -> Reach:
    """Return whether the setting `connection` reads the tables of a scope. `scopes` are all those in the store."""
    settings, file = workspace.local_settings, workspace.settings_file
    if not (settings.connection and file):
        return Reach.NO
    if named := [name.lower() for name in settings.server.monitored_environments]:
        return Reach.YES if scope.environment.lower() in named or scope.is_without_dbt else Reach.NO
    identity = identify_connection(settings.connection, file.parent, workspace.context.environ)
    is_target = any(map(identity.shares_address, identify_targets(command) if command else ()))
    return reach_of(identity, str(settings.connection.get("type")).lower(), scope, scopes, is_of_a_target=is_target)


def uses_connection(workspace: Workspace, command: DbtCommand, store: Store, scope: Scope) -> bool:
    """Return whether a scope is read through the setting `connection`, and not through dbt's profile."""
    workspace.require("connection", "server.monitored_environments")
    if not workspace.local_settings.connection:
        return False
    with store.reading() as db:
        reach = connection_reach(workspace, scope, list_scopes(db), command)
    if reach is not Reach.YES and (workspace.context.serving or not command.profile):
        verb = "`connection` does not seem to be" if reach is Reach.NO else "cannot tell whether `connection` is"
        raise UnreachableError(
            f"{verb} the database of {scope.label}. "
            f"If it is, add {scope.environment} to `server.monitored_environments` in riverhead.yml"
        )
    return reach is Reach.YES


def connect(
    workspace: Workspace,
    command: DbtCommand,
    within: tuple[Store, Scope] | None = None,
    *,
    writes: bool = False,
    before_dbt: bool = False,
) -> AbstractContextManager["Warehouse"]:
    """Open the setting `connection` if it reads the scope, and else the target that dbt would use for this command.

    `before_dbt` says that this command starts dbt next. It may then lock dbt's files, as dbt would have done by now.
    """
    from riverhead.warehouses.base import Limits  # these load the SQL builder
    from riverhead.warehouses.profiles import target_of_connection, target_of_profile
    from riverhead.warehouses.registry import open_warehouse

    workspace.require("connection")
    settings, file = workspace.local_settings, workspace.settings_file
    if file and settings.connection and (within is None or uses_connection(workspace, command, *within)):
        target = target_of_connection(settings.connection, file.parent, workspace.context.environ)
        own = identify_connection(settings.connection, file.parent, workspace.context.environ)
        may_lock = before_dbt and own.is_same_server(identify_target(command))
    else:
        target, may_lock = target_of_profile(command, command.environ), before_dbt
    if within:
        store, scope = within
        with store.reading() as db:
            settings = workspace.settings_for(db, scope)
            # A project may attach any file, so one with the same engine counts whatever its own file is.
            builders = (each for each in list_scopes(db) if not each.is_without_dbt)
            may_lock |= not (has_project(command) or any(each.adapter in (None, target.type) for each in builders))
    monitoring = settings.monitoring
    max_bytes = int(monitoring.max_gigabytes * 1024**3)
    limits = Limits(monitoring.timeout_seconds, max_bytes, monitoring.threads, writes, may_lock)
    key = (repr(target.settings), target.folders, writes)
    return workspace.snapshots.use(key, limits, lambda: open_warehouse(target, limits))


def dbt_command(
    context: Context,
    *,
    project_dir: Path | str | None = None,
    profiles_dir: Path | str | None = None,
    target: str | None = None,
    variables: str | None = None,
) -> DbtCommand:
    """Return a dbt command with these options, to resolve them as dbt would. `variables` is the YAML of `--vars`."""
    if variables and not isinstance(parse_yaml(variables), dict):
        raise RiverheadError("--vars must be a YAML mapping, such as '{country: DE}'")
    given = {"project-dir": project_dir, "profiles-dir": profiles_dir, "target": target, "vars": variables}
    options = [f"--{name}={value}" for name, value in given.items() if value]
    return DbtCommand(["dbt", "parse", *options], context.environ, context.folder)


def with_target(command: DbtCommand, name: str) -> DbtCommand:
    given = {option: command.args.get(option.replace("-", "_")) for option in ("project-dir", "profiles-dir", "vars")}
    options = [f"--{option}={value}" for option, value in (given | {"target": name}).items() if value]
    return DbtCommand(["dbt", "parse", *options], command.environ, command.cwd)


def has_project(command: DbtCommand) -> bool:
    return (command.project_folder / "dbt_project.yml").is_file()


def has_warehouse(workspace: Workspace, command: DbtCommand) -> bool:
    return has_project(command) or bool(workspace.local_settings.connection) or workspace.doubts("connection")
