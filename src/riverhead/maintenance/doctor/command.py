"""Check an installation without changing anything, for `riverhead doctor`.

Checks that need the project run in a scratch store, which starts as a copy of the real one without its history.
"""

from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from riverhead.artifacts.command_line import DbtCommand
from riverhead.domain.errors import RiverheadError
from riverhead.domain.runs import Recording
from riverhead.domain.scopes import Scope
from riverhead.maintenance.doctor.privacy_checks import check_personal_columns, discover_sources
from riverhead.maintenance.doctor.publish_checks import check_dependent_views, check_publisher, check_publishing
from riverhead.maintenance.doctor.results import Checklist, DoctorCheck, Health
from riverhead.maintenance.doctor.service_checks import check_channels, check_hosted, check_server
from riverhead.maintenance.doctor.settings_checks import check_entries, check_monitors
from riverhead.maintenance.doctor.store_checks import check_store
from riverhead.maintenance.doctor.warehouse_checks import check_connection, check_discovery, check_shapes, check_tables
from riverhead.monitors.context import MonitorRun
from riverhead.runs.project_scope import current_scope, record_scope, scopes_outside_project
from riverhead.runtime.connections import dbt_command, has_project, has_warehouse
from riverhead.runtime.context import Context
from riverhead.runtime.settings_file import FILE_NAME
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Store
from riverhead.store.scopes import list_scopes

_AREA_ORDER = (
    "settings extras store server channels timer project warehouse personal tables queries publish services"
).split()
_SETTING_ADVICE = f"Fix {FILE_NAME}. Until then, commands skip any step that needs this setting, then exit with code 2."


class DoctorReport(Struct, frozen=True):
    healthy: bool
    checks: list[DoctorCheck]


def doctor(
    context: Context, *, project_dir: Path | None = None, profiles_dir: Path | None = None, target: str | None = None
) -> DoctorReport:
    context.names()
    checks, warnings = Checklist(context), list[str]()
    context = replace(context, warn=warnings.append)
    command = dbt_command(context, project_dir=project_dir, profiles_dir=profiles_dir, target=target)
    workspace = Workspace(context, command.project_folder)
    warnings.clear()  # these are about errors in the file, which `_check_file` lists by key
    _check_file(checks, workspace)
    check_server(checks, workspace)
    check_channels(checks, workspace)
    check_hosted(checks, workspace)
    check_publisher(checks, workspace, command)
    with TemporaryDirectory(prefix="riverhead-") as folder:
        file = str(Path(folder, "scratch.db"))
        check_store(checks, workspace, file)
        with closing(Store(file)) as scratch:
            _check_names(checks, context, command, scratch)
            _check_project(checks, workspace, command, scratch, has_project_dir=bool(project_dir))
    reported = {check.detail for check in checks.results}
    for warning in (each for each in warnings if each not in reported):
        checks.add("project", "manifest", Health.WARNING, warning)
    results = sorted(checks.results, key=lambda check: _AREA_ORDER.index(check.area))
    return DoctorReport(all(check.status is not Health.FAULT for check in results), results)


def _check_file(checks: Checklist, workspace: Workspace) -> None:
    if workspace.file is None:
        checks.add("settings", FILE_NAME, Health.OK, "not found, so the store's saved settings or the defaults apply")
    elif not workspace.file.mistakes:
        checks.add("settings", FILE_NAME, Health.OK, f"{workspace.settings_file} is valid")
    for mistake in workspace.file.mistakes if workspace.file else ():
        checks.add("settings", mistake.key.lower(), Health.FAULT, mistake.message, _SETTING_ADVICE)


def _check_names(checks: Checklist, context: Context, command: DbtCommand, scratch: Store) -> None:
    """Warn of an unknown project or environment, since a typo would start a new history with no baselines."""
    project, environment = context.names()
    with scratch.reading() as db:
        known = list_scopes(db, project or command.project_name) or list_scopes(db)
        named = list_scopes(db, project, environment)
    if known and not any(scope in named for scope in known):
        names = ", ".join(scope.label for scope in known)
        detail = f"nothing is recorded for {'/'.join(filter(None, (project, environment)))}; the store has: {names}"
        advice = "This is normal for a new project or environment. Otherwise, check --project, --env and RIVERHEAD_ENV."
        checks.add("project", "name", Health.WARNING, detail, advice)


def _check_project(
    checks: Checklist, workspace: Workspace, command: DbtCommand, scratch: Store, *, has_project_dir: bool
) -> None:
    context, scopes = workspace.context, list[Scope]()
    if has_project(command) or has_project_dir:
        with checks.catching("project", "dbt project", "Check --project-dir and --env, and run `dbt parse`."):
            scopes = _project_scope(checks, workspace, command, scratch)
    else:
        if not has_warehouse(workspace, command):
            checks.add("warehouse", "connection", Health.SKIPPED, "no dbt project or `connection` setting was found")
        with suppress(RiverheadError):  # `_check_names` has reported an unknown name
            scopes = scopes_outside_project(scratch, workspace, command, saves_settings=True)

    # Without a real scope, an empty one lets the settings' entries be validated, though they select nothing.
    for scope in scopes or [record_scope(scratch, workspace, Recording("doctor", "doctor"))]:
        run = MonitorRun(scratch, scope, workspace, command, context.clock(), dry_run=True)
        with check_connection(checks, run) if run.reads_tables() else nullcontext() as warehouse:
            is_project_known = bool(
                scopes and (scope.manifest_at or (warehouse and check_discovery(checks, run, warehouse)))
            )
            monitors = check_monitors(checks, run, is_project_known=is_project_known)
            if warehouse:
                check_tables(checks, run, warehouse, monitors)
                check_shapes(checks, warehouse)
                check_publishing(checks, run, warehouse)
                check_dependent_views(checks, warehouse)
                discover_sources(run, warehouse)
        check_entries(checks, run, is_project_known=is_project_known)
        check_personal_columns(checks, run)


def _project_scope(checks: Checklist, workspace: Workspace, command: DbtCommand, scratch: Store) -> list[Scope]:
    with scratch.reading() as db:
        is_recorded = any(scope.manifest_at for scope in list_scopes(db, command.project_name))
    if command.project_name and not (is_recorded or (command.target_folder / "manifest.json").exists()):
        detail = "the project has no manifest yet, so its monitors and tables were not checked"
        checks.add("project", command.project_name, Health.WARNING, detail, "Run `dbt parse`.")
        return []
    scope = current_scope(scratch, workspace, command, saves_settings=True)
    checks.add("project", scope.project, Health.OK, f"the environment is {scope.environment}")
    return [scope]
