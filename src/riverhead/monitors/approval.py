"""Report the changes to monitors that upload-only tokens have made, and accept them with `riverhead approve`."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

import msgspec
from msgspec import Struct

from riverhead.domain.definitions import name_in_id
from riverhead.domain.formats import join_some, plural, truncate
from riverhead.domain.scopes import PULL_REQUEST_ENVIRONMENT, Scope
from riverhead.domain.self_checks import APPROVAL
from riverhead.domain.text import one_line
from riverhead.incidents.self_checks import update_self_check
from riverhead.monitor_types.base import ActiveMonitor, Declaration
from riverhead.monitors.baseline import trust_current
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.core.approval import MonitorChange, as_written
from riverhead.monitors.declarations import ScopeDeclarations, register
from riverhead.monitors.queries.baseline import audit_approval
from riverhead.privacy.policy import mark_rules, unmasked_columns
from riverhead.privacy.trusted_lineage import trust_lineage
from riverhead.runtime.connections import dbt_command
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Store

_MAX_NAME_LENGTH = 60


class MonitorVersion(Struct, frozen=True):
    table: str | None
    relation: str | None  # dbt's spelling of the table, which goes into queries as it is
    options: dict[str, Any]  # if there is a problem, all that the table's YAML says of monitors
    problem: str | None


class HeldChange(Struct, frozen=True):
    project: str
    environment: str
    resource: str
    monitor: str
    change: Literal["added", "changed", "removed"]
    old: MonitorVersion | None
    new: MonitorVersion | None


class Approval(Struct, frozen=True):
    changes: list[HeldChange]
    dry_run: bool


def register_trusted(run: MonitorRun) -> list[ActiveMonitor]:
    """Register the monitors that may run, and report all unapproved changes as one error."""
    declared = ScopeDeclarations(run)
    monitors = register(run, declared.trusted())
    problem = _problem(run.scope, declared.unapproved(), _unmasked(run))
    update_self_check(run.store, run.scope, APPROVAL, problem, run.now)
    return monitors


def approve(context: Context, *, dry_run: bool) -> Approval:
    """Trust the changes that are held back, and return them."""
    with open_scopes(context) as (store, scopes):
        runs = [_as_server(store, scope, context) for scope in scopes if scope.environment != PULL_REQUEST_ENVIRONMENT]
        return Approval([change for run in runs for change in _approve(run, dry_run=dry_run)], dry_run)


def _as_server(store: Store, scope: Scope, context: Context) -> MonitorRun:
    """Return a run that reads declarations as a server in this folder does. Warnings are left to `monitor`."""
    workspace = Workspace(replace(context, serving=True, warn=lambda _: None))
    return MonitorRun(store, scope, workspace, dbt_command(context), context.clock())


def _approve(run: MonitorRun, *, dry_run: bool) -> list[HeldChange]:
    declared = ScopeDeclarations(run)
    changes = declared.unapproved()
    views = [*(run.secrets.mask(_view(run.scope, change)) for change in changes), *_unmasked(run)]
    if dry_run:
        return views
    with run.store.batch():
        if views:
            with run.writing() as db:
                trust_lineage(db, run.scope.id)
                # Only the versions that were listed are saved, whatever has been uploaded since.
                trust_current(db, run.scope.id, declared.versions, {each.declaration.subject.key for each in changes})
                audit_approval(db, run.scope.id, run.context.actor, run.now, views)
        update_self_check(run.store, run.scope, APPROVAL, None, run.now)
    return views


def _unmasked(run: MonitorRun) -> list[HeldChange]:
    """Return a change for each column that a personal-data mark no longer reaches."""
    with run.store.reading() as db:
        found = unmasked_columns(db, run.scope, mark_rules(run.settings, run.command.scoped_vars))
    place = (run.scope.project, run.scope.environment)
    return [
        HeldChange(*place, node, f"the masking of {name_in_id(node)}.{column or '*'}", "removed", old, None)
        for node, reasons in found.items()
        for column, reason in reasons.items()
        for old in [MonitorVersion(name_in_id(node), None, {"personal": reason.text}, None)]
    ]


def _problem(scope: Scope, changes: Sequence[MonitorChange], unmasked: Sequence[HeldChange]) -> str | None:
    if not (changes or unmasked):
        return None
    command = shlex.join(["riverhead", "approve", "--project", scope.project, "--env", scope.environment])
    count = plural(len(changes) + len(unmasked), "change" if unmasked else "monitor change")
    lines = [f"Run `{command}` to accept {count}. Add --dry-run to review first."]
    if labels := _names(change.declaration.subject.label for change in changes):
        lines.append(f"An upload-only token changed the monitors of {labels}. Until you accept, the old monitors run.")
    if labels := _names(name_in_id(change.resource) for change in unmasked):
        lines.append(f"An upload-only token would unmask personal data in {labels}. Until you accept, it stays masked.")
    return "\n".join(lines)


def _names(labels: Iterable[str]) -> str:
    return join_some(sorted({truncate(one_line(label), _MAX_NAME_LENGTH) for label in labels}))


def _view(scope: Scope, change: MonitorChange) -> HeldChange:
    place = (scope.project, scope.environment, change.declaration.subject.id, change.declaration.name)
    old, new = (_version(each) if each else None for each in change)
    return HeldChange(*place, "changed" if old and new else "added" if new else "removed", old, new)


def _version(declaration: Declaration) -> MonitorVersion:
    table, options = declaration.subject.table, declaration.monitor or as_written(declaration.subject)
    name, relation = (table.full_name, table.relation_name) if table else (None, None)
    return MonitorVersion(name, relation, msgspec.to_builtins(options), declaration.problem)
