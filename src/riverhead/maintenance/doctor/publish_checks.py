"""Check whether `publish.after_run` would work and views have moved over, without writing to the warehouse."""

from riverhead.artifacts.command_line import DbtCommand
from riverhead.domain.elementary_relations import PUBLISHED, kept_name
from riverhead.domain.settings import Settings
from riverhead.integrations.elementary.publish import layout
from riverhead.integrations.elementary.publish.guards import (
    check_adoption,
    check_reserved_names,
    check_same_environment,
)
from riverhead.integrations.elementary.schemas import ElementarySchema, find_schema
from riverhead.maintenance.doctor.results import Checklist, Health
from riverhead.monitors.context import MonitorRun
from riverhead.runtime.connections import has_warehouse
from riverhead.runtime.workspace import Workspace
from riverhead.warehouses.base import Warehouse
from riverhead.warehouses.postgres import PostgresDialect

_SCHEMA_ADVICE = "Fix `publish.schema`, or run `riverhead publish` once; see docs/sql-tables.md."
_PRIVILEGES_ADVICE = "Grant the role the missing privilege, or change `publish.schema`."
_WHY_UNWRITABLE_ON_POSTGRES = """
    SELECT 'the database is a read-only standby' WHERE pg_is_in_recovery()
    UNION ALL SELECT 'Postgres can write only in the database of the connection, which is ' || current_database()
    WHERE current_database() <> {database}
    UNION ALL SELECT 'Postgres reserves schema names that start with pg_' WHERE left({schema}, 3) = 'pg_'
    UNION ALL SELECT 'the schema does not exist, and the role ' || current_user || ' may not create it'
    WHERE {schema} NOT IN (SELECT nspname FROM pg_namespace)
    AND NOT has_database_privilege(current_database(), 'CREATE')
    UNION ALL SELECT 'the role ' || current_user || ' lacks ' || wanted || ' on the schema'
    FROM pg_namespace n CROSS JOIN unnest(ARRAY[{on_schema}]) AS wanted
    WHERE n.nspname = {schema} AND NOT has_schema_privilege(n.oid, wanted)
    UNION ALL SELECT 'the role ' || current_user || ' lacks ' || wanted || ' on ' || c.relname
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    CROSS JOIN unnest(ARRAY['SELECT', 'INSERT']) AS wanted
    WHERE n.nspname = {schema} AND c.relname IN ({tables}) AND NOT has_table_privilege(c.oid, wanted)
"""


def check_publisher(checks: Checklist, workspace: Workspace, command: DbtCommand) -> None:
    settings = workspace.settings
    if not (settings and settings.publish.after_run):
        return
    if workspace.context.server_url:
        detail = "this setting has no effect here: RIVERHEAD_URL is set, so only the server can publish"
        advice = "Set `connection` and `publish` in the server's riverhead.yml, and run `riverhead doctor` there."
        checks.add("publish", "after_run", Health.WARNING, detail, advice)
    elif not has_warehouse(workspace, command):
        detail = "no dbt project or `connection` setting was found, so there is no warehouse to publish to"
        checks.add("publish", "after_run", Health.FAULT, detail, "Set `connection`, or pass --project-dir.")
    elif settings.server != Settings().server and not settings.connection:
        detail = "`riverhead serve` cannot publish: it does not use dbt's profile, and `connection` is not set"
        checks.add("publish", "after_run", Health.WARNING, detail, "If you run a server, set `connection`.")


def check_publishing(checks: Checklist, run: MonitorRun, warehouse: Warehouse) -> None:
    settings = run.workspace.settings
    if not (settings and settings.publish.after_run) or run.context.server_url:
        return
    with checks.catching("publish", "schema", _SCHEMA_ADVICE):
        schema = find_schema(warehouse, run.workspace, run.command, None)
        _check_privileges(checks, schema)
        check_reserved_names(schema)
        check_same_environment(schema, run.scope, was_named=False)
        if foreign := [name for name in PUBLISHED if schema.is_foreign(name)]:
            check_adoption(run.store, run.scope, schema, run.command, foreign, adopt=False)
        checks.add("publish", "schema", Health.OK, f"{schema} has no conflicting tables or views")


def check_dependent_views(checks: Checklist, warehouse: Warehouse) -> None:
    """Warn of views that still read the relations which `publish --adopt` renamed, and so get no new rows."""
    advice = "Drop the view, and create it again on the relation of the original name."
    with checks.catching("publish", "views", "Check that the warehouse role can read the catalog."):
        for view in warehouse.views_reading([kept_name(name) for name in PUBLISHED]):
            detail = f"the view reads a relation named {kept_name('*')}, which gets no new rows"
            checks.add("publish", view, Health.WARNING, detail, advice)


def _check_privileges(checks: Checklist, schema: ElementarySchema) -> None:
    warehouse, literal = schema.warehouse, schema.warehouse.dialect.literal
    if not isinstance(warehouse.dialect, PostgresDialect):
        detail = f"write access to {schema} was not checked; Riverhead cannot check it on {warehouse.target.type}"
        checks.add("publish", "rights", Health.SKIPPED, detail, "To test it, run `riverhead publish` once.")
        return
    is_complete = {*layout.tables(), layout.CURRENT, *PUBLISHED} <= schema.relations.keys()
    query = _WHY_UNWRITABLE_ON_POSTGRES.format(
        database=literal(schema.database) if schema.database else "current_database()",
        schema=literal(schema.name),
        on_schema="'USAGE'" if is_complete else "'USAGE', 'CREATE'",
        tables=", ".join(map(literal, layout.tables())),
    )
    if causes := warehouse.query(query, "doctor").rows:
        checks.add("publish", "rights", Health.FAULT, f"cannot write in {schema}: {causes[0][0]}", _PRIVILEGES_ADVICE)
    else:
        checks.add("publish", "rights", Health.OK, f"the warehouse role can write to {schema}")
