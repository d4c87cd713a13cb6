"""Enable, disable and mute alerts by command. A command overrides an equally specific switch in the file or `meta`."""

from collections.abc import Callable, Sequence
from datetime import datetime

from msgspec import Struct

from riverhead.alerts.core.options import parse_until
from riverhead.alerts.core.switches import is_selected
from riverhead.alerts.queries.findings import check_keys, check_names, checks_as_findings
from riverhead.alerts.rules import AlertRules, file_switches, no_such_name
from riverhead.catalog.search import select_subjects
from riverhead.domain.alerts import Switch
from riverhead.domain.errors import RiverheadError
from riverhead.domain.option_types import parse_duration
from riverhead.domain.scopes import PULL_REQUEST_ENVIRONMENT, Scope
from riverhead.domain.text import storable
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import limit_to_this_project, open_scopes
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Store
from riverhead.store.locks import lock_scope
from riverhead.store.settings import command_switches, save_command_switches


class SwitchView(Struct, frozen=True):
    project: str
    environment: str
    action: str  # enable, disable, mute or unmute
    name: str | None
    select: str | None
    until: datetime | None
    set_by: str | None  # None for the file


class CheckAlerts(Struct, frozen=True):
    check: str
    name: str
    silenced: str | None  # why it sends no alerts


def alert_states(context: Context, names: Sequence[str], select: str | None) -> list[CheckAlerts]:
    """Return whether each named or selected check may alert, or with no target each check."""
    workspace, now, states = Workspace(context), context.clock(), []
    with open_scopes(context) as (store, scopes):
        for scope in _switchable_scopes(scopes, context):
            found = [] if select is None else select_subjects(store, scope, select, now)
            selected = {(key, column and column.lower()) for key, column in found}
            with store.reading() as db:
                rules = AlertRules(db, scope, workspace, now, lambda _: None)
                for each in checks_as_findings(db, check_keys(db, scope.id, names), now).values():
                    if select is None or is_selected(each, selected):
                        states.append(CheckAlerts(each.check, each.name, rules.why_silenced(each)))
    return states


def list_switches(context: Context) -> list[SwitchView]:
    with open_scopes(context) as (store, scopes):
        return _views(store, scopes, context)


def set_switches(
    context: Context, *, on: bool, mutes: bool, names: Sequence[str], select: str | None, until: datetime | None = None
) -> list[SwitchView]:
    """Save a switch for each target. With no target it applies to all, and replaces earlier commands of its kind."""
    names, select = [storable(name).strip() for name in names], storable(select)
    with open_scopes(context) as (store, scopes):
        _check_targets(store, _switchable_scopes(scopes, context), names, select, context)
    return save_switches(context, on=on, mutes=mutes, names=names, select=select, until=until)


def save_switches(
    context: Context, *, on: bool, mutes: bool, names: Sequence[str], select: str | None, until: datetime | None
) -> list[SwitchView]:
    """Do what `set_switches` does, for targets that are known to be valid."""
    if until and until <= context.clock():
        raise RiverheadError(f"the end time {until:%Y-%m-%d %H:%M} UTC is in the past")
    targets = [*((name, None) for name in names), *([(None, select)] if select is not None else ())] or [(None, None)]
    new = [Switch(on, mutes, name, query, until, context.actor) for name, query in targets]

    def replaced(old: list[Switch]) -> list[Switch]:
        if until:  # permanent switches are kept, and apply again afterwards
            return [*(switch for switch in old if not (switch.until and _target(switch) in map(_target, new))), *new]
        if names or select is not None:
            return [*(switch for switch in old if _target(switch) not in map(_target, new)), *new]
        return [*(switch for switch in old if switch.mutes != mutes), *new]

    with open_scopes(context) as (store, scopes):
        return _update_switches(store, _switchable_scopes(scopes, context), context, replaced)


def remove_switch(context: Context, action: str, name: str | None, select: str | None) -> list[SwitchView]:
    """Forget the commands that did this to one target."""

    def without(old: list[Switch]) -> list[Switch]:
        return [each for each in old if (_action(each), each.name, each.select) != (action, name, select)]

    with open_scopes(context) as (store, scopes):
        return _update_switches(store, _switchable_scopes(scopes, context), context, without)


def reset_switches(context: Context) -> list[SwitchView]:
    with open_scopes(context) as (store, scopes):
        return _update_switches(store, _switchable_scopes(scopes, context), context, lambda _: [])


def parse_end_time(context: Context, until: str | None, length: str | None) -> datetime | None:
    """Return the end time that `--until` or `--for` gives."""
    if until is not None and length is not None:
        raise RiverheadError("give --until or --for, not both")
    try:
        if length is not None:
            return context.clock() + parse_duration(length)
        return None if until is None else parse_until(until)
    except (ValueError, OverflowError) as error:
        raise RiverheadError(f"--for: {error}") from None


def _switchable_scopes(scopes: Sequence[Scope], context: Context) -> list[Scope]:
    chosen = [s for s in limit_to_this_project(Workspace(context), scopes) if s.environment != PULL_REQUEST_ENVIRONMENT]
    if not chosen:
        raise RiverheadError(
            "no run has been recorded yet; for now, turn alerts on or off under `alerts` in riverhead.yml"
        )
    return chosen


def _update_switches(
    store: Store, scopes: Sequence[Scope], context: Context, change: Callable[[list[Switch]], list[Switch]]
) -> list[SwitchView]:
    now = context.clock()
    with store.writing() as db:
        for scope in sorted(scopes, key=lambda scope: scope.id):
            lock_scope(db, scope.id)
            active = [switch for switch in command_switches(db, scope.id) if not switch.until or switch.until > now]
            save_command_switches(db, scope.id, change(active), context.actor, now)
    return _views(store, scopes, context)


def _check_targets(
    store: Store, scopes: Sequence[Scope], names: Sequence[str], select: str | None, context: Context
) -> None:
    if select is not None and not any(select_subjects(store, scope, select, context.clock()) for scope in scopes):
        context.warn(f"the query `{select}` matches nothing at the moment")
    with store.reading() as db:
        known = {name for scope in scopes if names for name in check_names(db, scope.id)}
    for name in names:
        if name.lower() not in known:
            raise RiverheadError(no_such_name(name, known))


def _action(switch: Switch) -> str:
    return (("disable", "enable"), ("mute", "unmute"))[switch.mutes][switch.on]


def _target(switch: Switch) -> tuple[object, ...]:
    return switch.mutes, switch.name and switch.name.lower(), switch.select


def _views(store: Store, scopes: Sequence[Scope], context: Context) -> list[SwitchView]:
    workspace, now, views = Workspace(context), context.clock(), []
    with store.reading() as db:
        for scope in scopes:
            written = file_switches(workspace.settings_for(db, scope).alerts, context.warn)
            for each in (*written, *command_switches(db, scope.id)):
                if each.until is None or each.until > now:
                    place = scope.project, scope.environment
                    views.append(SwitchView(*place, _action(each), each.name, each.select, each.until, each.actor))
    return views
