"""Open the store and choose the scopes that a command works on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from riverhead.domain.errors import NotFoundError
from riverhead.domain.scopes import Scope
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Store
from riverhead.store.scopes import list_scopes


@contextmanager
def open_scopes(context: Context) -> Iterator[tuple[Store, list[Scope]]]:
    """Open the store, and yield it with the scopes that match `--project` and `--env`. No setting is saved."""
    with Workspace(context).open_store() as store:
        with store.reading() as db:
            known, chosen = list_scopes(db), list_scopes(db, *context.names())
        if known and not chosen:
            raise no_such_scope(known, context)
        yield store, chosen


def no_such_scope(known: Sequence[Scope], context: Context) -> NotFoundError:
    wanted, names = "/".join(filter(None, context.names())), ", ".join(scope.label for scope in known)
    return NotFoundError(f"nothing is recorded for {wanted or 'this project'}; the store has: {names}")


def limit_to_this_project(workspace: Workspace, scopes: Sequence[Scope]) -> list[Scope]:
    """Limit a command that deletes or overrides to the current dbt project, unless `--project` names another."""
    name = workspace.folder_project
    if name is None or workspace.context.project or workspace.is_central:
        return list(scopes)
    matching = [scope for scope in scopes if scope.project.lower() == name.lower()]
    if scopes and not matching:
        others = ", ".join(dict.fromkeys(scope.project for scope in scopes))
        raise NotFoundError(
            f"nothing is recorded for this folder's project '{name}'; use --project with one of: {others}"
        )
    return matching
