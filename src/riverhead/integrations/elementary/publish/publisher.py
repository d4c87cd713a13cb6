"""Run `riverhead publish`."""

from contextlib import ExitStack

from msgspec import Struct

from riverhead.artifacts.command_line import DbtCommand
from riverhead.domain.connections import Reach
from riverhead.domain.elementary_relations import PUBLISHED, kept_name
from riverhead.domain.errors import NotFoundError, RiverheadError, WarehouseError
from riverhead.domain.scopes import PULL_REQUEST_ENVIRONMENT, Scope
from riverhead.integrations.elementary.publish import layout
from riverhead.integrations.elementary.publish.adoption import adopt_relations, restore_relations
from riverhead.integrations.elementary.publish.guards import (
    check_adoption,
    check_reserved_names,
    check_same_environment,
)
from riverhead.integrations.elementary.publish.writer import BatchWriter
from riverhead.integrations.elementary.queries.publication import Publication
from riverhead.integrations.elementary.schemas import ElementarySchema, find_schema
from riverhead.runs.pending import open_with_pending
from riverhead.runs.project_scope import is_built_with_target, target_reaches_scope
from riverhead.runtime.connections import connect, connection_reach
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Store
from riverhead.store.scopes import list_scopes
from riverhead.warehouses.inserts import create_table


class Published(Struct, frozen=True):
    project: str
    environment: str
    schema: str
    rows: dict[str, int]  # how many were written, by relation
    kept: list[str]  # the new names of what was adopted


class Restored(Struct, frozen=True):
    schema: str
    restored: list[str]


def publish(
    context: Context,
    command: DbtCommand,
    schema_name: str | None = None,
    *,
    adopt: bool = False,
    ran_in: tuple[str, str] | None = None,
) -> Published:
    """Publish one scope to the warehouse. `ran_in` is the project and environment of a run that has just ended."""
    workspace = Workspace(context, command.project_folder)
    with open_with_pending(workspace) as store, ExitStack() as stack:
        scope = _scope_of_target(store, workspace, command, *(ran_in or context.names()))
        warehouse = stack.enter_context(connect(workspace, command, (store, scope), writes=True))
        warehouse.require("publish")
        schema = find_schema(warehouse, workspace, command, schema_name)
        check_reserved_names(schema)
        check_same_environment(schema, scope, was_named=bool(context.environment and not ran_in))
        if foreign := [name for name in PUBLISHED if schema.is_foreign(name)]:
            check_adoption(store, scope, schema, command, foreign, adopt=adopt)

        _create_tables(schema)
        missing = [name for name in PUBLISHED if name not in schema.relations or name in foreign]
        with store.reading() as db:
            writer = BatchWriter(schema, scope, Publication(db, scope.id), context)
            writer.write(is_visible=len(missing) < len(PUBLISHED))
        if foreign:
            for warning in adopt_relations(schema, foreign, missing):
                context.warn(warning)
        elif missing:
            warehouse.write([layout.create_view(schema, name) for name in missing], "publish")
    return Published(scope.project, scope.environment, str(schema), dict(writer.rows), list(map(kept_name, foreign)))


def undo_adoption(context: Context, command: DbtCommand, schema_name: str | None = None) -> Restored:
    """Give Elementary's relations their names back. The store is needed only to tell where `connection` leads."""
    workspace = Workspace(context, command.project_folder)
    with ExitStack() as stack:
        within = None
        if workspace.local_settings.connection and command.profile:
            store = stack.enter_context(open_with_pending(workspace))
            within = (store, _scope_of_target(store, workspace, command, *context.names()))
        warehouse = stack.enter_context(connect(workspace, command, within, writes=True))
        schema = find_schema(warehouse, workspace, command, schema_name)
        restored, warnings = restore_relations(schema)
    for warning in warnings:
        context.warn(warning)
    return Restored(str(schema), restored)


def _scope_of_target(
    store: Store, workspace: Workspace, command: DbtCommand, project: str | None, environment: str | None
) -> Scope:
    """Choose the scope that belongs to the target.

    A laptop's runs must not reach production's dashboards, nor the other way round.
    """
    with store.reading() as db:
        everything, known = list_scopes(db), list_scopes(db, project or command.project_name, environment)
    known = [scope for scope in known if environment or scope.environment != PULL_REQUEST_ENVIRONMENT]
    if not known:
        raise NotFoundError("nothing to publish: no data is recorded for the chosen project and environment")
    connected = [scope for scope in known if connection_reach(workspace, scope, everything, command) is Reach.YES]
    of_target = [scope for scope in known if is_built_with_target(command, scope)]
    reached = [scope for scope in known if environment or target_reaches_scope(command, scope)]
    for likely in (of_target if command.names_target else [], connected, of_target, reached):
        if len(likely) == 1:
            return likely[0]
    names = ", ".join(f"{scope.project}/{scope.environment}" for scope in known)
    raise RiverheadError(f"choose what to publish with --project and --env; the store has: {names}")


def _create_tables(schema: ElementarySchema) -> None:
    warehouse, dialect = schema.warehouse, schema.warehouse.dialect
    missing = {name: columns for name, columns in layout.tables().items() if name not in schema.relations}
    statements = [create_table(dialect, schema.table(name), columns) for name, columns in missing.items()]
    statements += [] if layout.CURRENT in schema.relations else [layout.create_view(schema, layout.CURRENT)]
    refusal = None
    if not schema.relations:
        above = None if schema.database == warehouse.default_database else schema.database
        try:
            warehouse.write([f"CREATE {dialect.schema_keyword} {dialect.quoted(above, schema.name)}"], "publish")
        except WarehouseError as error:  # the schema may already exist, and be empty
            refusal = None if "exists" in str(error) else error
    try:
        if statements:
            warehouse.write(statements, "publish")
    except WarehouseError as error:
        raise WarehouseError(f"cannot create tables in {schema}: {refusal or error}") from None
