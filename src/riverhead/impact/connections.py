"""Open the warehouses that hold a branch's tables and the environment's. Wherever possible that is one."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.targets import identify_target, identify_targets
from riverhead.domain.scopes import Scope
from riverhead.domain.targets import TargetIdentity
from riverhead.domain.values import as_dict, as_list
from riverhead.runtime.connections import connect, with_target
from riverhead.runtime.workspace import Workspace
from riverhead.warehouses.base import Limits, Warehouse
from riverhead.warehouses.profiles import Target, target_of_profile
from riverhead.warehouses.registry import open_warehouse


@contextmanager
def both_warehouses(workspace: Workspace, command: DbtCommand, scope: Scope) -> Iterator[tuple[Warehouse, Warehouse]]:
    """Yield the environment's warehouse and the branch's."""
    monitoring = workspace.local_settings.monitoring
    limits = Limits(monitoring.timeout_seconds, int(monitoring.max_gigabytes * 1024**3))
    with ExitStack() as stack:
        if not command.profile:
            own = stack.enter_context(connect(workspace, command))
            yield own, own
            return
        target, other = target_of_profile(command, command.environ), None
        if name := _target_of_environment(command, scope):
            other = target_of_profile(with_target(command, name), command.environ)
            if attached := _with_attached(target, other):
                target, other = attached, None
        own = stack.enter_context(open_warehouse(target, limits))
        yield stack.enter_context(open_warehouse(other, limits)) if other else own, own


def _target_of_environment(command: DbtCommand, scope: Scope) -> str | None:
    """Return the profile's target for the environment, if the branch's target is on another server or file."""
    known = [each for each in scope.targets if not each.is_guest] or [TargetIdentity(scope.environment)]

    def is_its(target: TargetIdentity) -> bool:
        return any(target.shares_address(each) if each.addresses else target.name == each.name for each in known)

    own = identify_target(command)
    found = [each for each in identify_targets(command) if is_its(each)]
    return None if any(map(own.shares_address, found)) else next((each.name for each in found), None)


def _with_attached(own: Target, other: Target) -> Target | None:
    """Return a DuckDB target that also has the other's file, unless both files go by the same name."""
    if {own.type, other.type} != {"duckdb"}:
        return None
    file, own_file = (each.path(str(each.get("path"))) for each in (other, own))
    attached = as_list(own.get("attach"))
    if any(own.path(str(as_dict(each).get("path"))).resolve() == file.resolve() for each in attached):
        return own
    if file.stem == own_file.stem or not file.is_file():
        return None
    return replace(own, settings=own.settings | {"attach": [*attached, {"path": str(file)}]})
