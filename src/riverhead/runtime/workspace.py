"""Find a command's settings and its store."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

from riverhead.artifacts.project_files import find_project_folder, read_project_file
from riverhead.artifacts.state_folder import STATE_FOLDER, make_state_folder
from riverhead.domain.digests import digest
from riverhead.domain.errors import RiverheadError, StoreError
from riverhead.domain.scopes import Scope
from riverhead.domain.settings import Settings
from riverhead.runtime.context import Context
from riverhead.runtime.settings_file import FILE_NAME, SettingsFile, read_settings_file
from riverhead.store.database import LOCK_TIMEOUT_SECONDS, Connection, Store
from riverhead.store.location import is_address
from riverhead.store.settings import FROM_FILE, FROM_SERVER, FROM_TIMER, file_notes, merged_values, values_from_source
from riverhead.warehouses.snapshots import Snapshots


def state_folder(context: Context) -> Path:
    """Return the path of `.riverhead`: in the current folder, or at the top of the dbt project that contains it."""
    here = context.folder
    return (here if (here / FILE_NAME).is_file() else find_project_folder(here) or here) / STATE_FOLDER


class Workspace:
    """The settings file and the store that a command uses. `settings_for` is the rule for which settings apply."""

    def __init__(self, context: Context, project_folder: Path | None = None) -> None:
        self.context, self.project_folder = context, project_folder
        self.state_folder = state_folder(context)
        self.snapshots = Snapshots()
        stated = context.environ.get("DBT_ENGINE_PROJECT_DIR") or context.environ.get("DBT_PROJECT_DIR")
        folders = (project_folder, context.folder / stated if stated else None, self.state_folder.parent)
        self._folders = [folder for folder in folders if folder]
        self.settings_file = next((f / FILE_NAME for f in self._folders if (f / FILE_NAME).is_file()), None)
        self.file = read_settings_file(self.settings_file) if self.settings_file else None
        self.origin = digest(str(self.settings_file))
        self._is_for_dbt = bool(project_folder and (project_folder / "dbt_project.yml").is_file())
        for message in self.mistakes if not context.serving else ():
            if message not in context.mistakes:
                context.mistakes.append(message)
                context.warn(message.replace(FILE_NAME, str(self.settings_file), 1))

    def use_uploaded(self, file: SettingsFile | None) -> None:
        """Use a project's uploaded settings instead of the server's own."""
        self.file, self.settings_file, self.origin, self._is_for_dbt = file, None, "upload", True

    @property
    def settings(self) -> Settings | None:
        """Return the file's settings, or None if there is no file."""
        return self.file.settings if self.file else None

    @property
    def local_settings(self) -> Settings:
        """Return the file's settings or the defaults, for keys that are never saved and for work without a scope."""
        return self.settings or Settings()

    @property
    def mistakes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(mistake.message for mistake in self.file.mistakes)) if self.file else ()

    def doubts(self, *keys: str) -> bool:
        """Return whether a mistake in the file may affect one of these settings or sections."""
        return bool(self.file and self.file.mistake_in(*keys))

    def require(self, *keys: str) -> None:
        """Raise an error if a mistake in the file may affect one of these settings or sections."""
        if mistake := self.file and self.file.mistake_in(*keys):
            if self.context.serving:
                raise StoreError(mistake.message)  # for the server's clients this is an outage, not a bad request
            raise RiverheadError(f"cannot read the setting `{keys[0]}`; fix the error in {FILE_NAME} first")

    @property
    def has_channels(self) -> bool:
        return bool(self.local_settings.alerts.channels)

    def is_for(self, project: str) -> bool:
        """Return whether the file applies to a project. One in a dbt project applies to others only by `--project`."""
        return bool(self.context.project and not self.context.serving) or self._project_name in (None, project)

    @property
    def is_central(self) -> bool:
        """Return whether this is a server outside any dbt project. Its file adds to what projects upload."""
        return self.context.serving and not self.is_of_project

    @property
    def is_of_project(self) -> bool:
        """Return whether the file lies in a dbt project, or is used to run one."""
        return self._is_for_dbt or self._project_name is not None

    @property
    def declarations_environ(self) -> Mapping[str, str]:
        """Return the variables that monitor declarations may read. A central server's hold its secrets, so none."""
        return {} if self.is_central else self.context.environ

    @property
    def declares_tables_without_dbt(self) -> bool:
        """Return whether the file declares monitors outside dbt, which get their own scope without `--project`."""
        settings = self.local_settings
        return bool(settings.connection and settings.monitors and not (self.is_of_project or self.context.project))

    def source_for(self, db: Connection, scope: Scope) -> str | None:
        """Return the source that the file counts as for a scope, or None if the file does not apply to it."""
        if not (self.file and self.is_for(scope.project)):
            return None
        if self.is_central:
            return FROM_SERVER
        if self.is_other_checkout(db, scope):
            return FROM_TIMER
        if self.is_of_project or (scope.is_without_dbt and self.file.shared(only_stated=True)):
            return FROM_FILE
        note = file_notes(db, scope.id).get(FROM_FILE)
        return FROM_FILE if note and note.origin == self.origin else FROM_TIMER

    def is_other_checkout(self, db: Connection, scope: Scope) -> bool:
        """Return whether a person runs this command on a job's environment, from another folder than the job's.

        The file then adds to the saved settings for this command only, and replaces none of them.
        """
        if not self.context.is_interactive or self.context.project or scope.only_quiet_runs is not False:
            return False
        notes = file_notes(db, scope.id)
        return FROM_FILE in notes and all(note.origin != self.origin for note in notes.values())

    def values_for(self, db: Connection, scope: Scope, source: str) -> dict[str, object]:
        """Return the file's shared settings by dotted key. One that a mistake may affect keeps its saved value."""
        assert self.file
        values = self.file.shared(only_stated=source != FROM_FILE)
        if source == FROM_TIMER and self.declares_tables_without_dbt:
            values = {key: value for key, value in values.items() if not key.startswith("monitor")}
        saved = values_from_source(db, scope.id, source) if self.file.mistakes else {}
        return values | {key: value for key, value in saved.items() if self.doubts(key)}

    def settings_for(self, db: Connection, scope: Scope) -> Settings:
        """Return the settings that apply to a scope: the saved ones combined with the file's, and its channels."""
        if not (source := self.source_for(db, scope)):
            return Settings.from_shared(merged_values(db, scope.id))
        unsaved = {source: self.values_for(db, scope, source)}
        if source == FROM_TIMER:
            unsaved[source] = values_from_source(db, scope.id, source) | unsaved[source]
        elif source == FROM_FILE:
            unsaved[FROM_SERVER] = {}
        values = merged_values(db, scope.id, **unsaved) | {"alerts.channels": self.local_settings.alerts.channels}
        if self.doubts("sample_rows", "personal_tags", "personal_columns"):
            values["sample_rows"] = 0
        return Settings.from_shared(values)

    @cached_property
    def folder_project(self) -> str | None:
        """Return the name of the dbt project that the command is run in, whether or not it has settings."""
        names = (read_project_file(folder, self.context.environ).get("name") for folder in self._folders)
        return next((str(name) for name in names if name), None)

    @cached_property
    def _project_name(self) -> str | None:
        folder = self.settings_file.parent if self.settings_file else None
        return read_project_file(folder, self.context.environ).get("name") if folder else None

    @property
    def location(self) -> str:
        if given := self.context.store or self.context.environ.get("RIVERHEAD_STORE"):
            return _resolve_location(given, self.context.folder)
        self.require("store")
        if self.settings_file and self.local_settings.store:
            return _resolve_location(self.local_settings.store, self.settings_file.parent)
        return str(self.state_folder / "store.db")

    @contextmanager
    def open_store(self, lock_timeout: float = LOCK_TIMEOUT_SECONDS) -> Iterator[Store]:
        if self.context.held_store:
            yield self.context.held_store
            return
        if self.context.server_url and not self.context.environ.get("RIVERHEAD_STORE"):
            raise RiverheadError(
                "this command needs direct access to the store, but RIVERHEAD_URL points to a server. "
                "Run the command on the server, or set RIVERHEAD_STORE. To upload artifacts, use `riverhead push`"
            )
        with closing(Store(self.location, lock_timeout)) as store:
            if store.created and store.location.file and store.location.file.parent == self.state_folder:
                make_state_folder(self.state_folder)
            yield store


def _resolve_location(location: str, folder: Path) -> str:
    return location if is_address(location) else str(folder / os.path.expanduser(location))  # noqa: PTH111 - pathlib's may raise
