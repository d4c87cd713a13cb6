"""Hold what one run of the monitors works with."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.secrets import Secrets
from riverhead.domain.connections import Reach
from riverhead.domain.scopes import Scope
from riverhead.domain.settings import Settings
from riverhead.monitors.queries.baseline import has_baseline
from riverhead.monitors.queries.monitors import has_monitors
from riverhead.runtime.connections import connect, connection_reach
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Connection, Store
from riverhead.store.locks import lock_scope
from riverhead.store.scopes import list_scopes
from riverhead.store.subjects import declaring_keys

if TYPE_CHECKING:
    from riverhead.warehouses.base import Warehouse


@dataclass(frozen=True)
class MonitorRun:
    store: Store
    scope: Scope
    workspace: Workspace
    command: DbtCommand
    now: datetime
    rescan: bool = False
    dry_run: bool = False
    other_settings: Settings | None = None  # to try in the place of the scope's
    before_dbt: bool = False  # true for the gate

    @property
    def context(self) -> Context:
        return self.workspace.context

    @cached_property
    def settings(self) -> Settings:
        """Return the scope's settings, saved ones included, so that a job without the file removes no monitors."""
        with self.store.reading() as db:
            return self.other_settings or self.workspace.settings_for(db, self.scope)

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(self.command.environ, [self.command.vars])

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Open a write transaction that holds the scope's lock."""
        with self.store.writing() as db:
            lock_scope(db, self.scope.id)
            yield db

    def may_have_monitors(self) -> bool:
        """Return whether the scope may have monitors. This is quick, and loads no heavy module."""
        sources, listed = self.settings.monitoring.sources, self.settings.monitors
        with self.store.reading() as db:
            is_stored = has_baseline(db, self.scope.id) or has_monitors(db, self.scope.id)
            return bool(is_stored or listed or declaring_keys(db, self.scope.id, sources=sources))

    def reads_tables(self) -> bool:
        """Return false if this folder has no connection to the scope's tables. If unsure, let `connect` fail."""
        if (self.command.project_folder / "dbt_project.yml").is_file() or self.workspace.doubts("connection"):
            return True
        with self.store.reading() as db:
            return connection_reach(self.workspace, self.scope, list_scopes(db)) is not Reach.NO

    def connect(self) -> AbstractContextManager["Warehouse"]:
        return connect(self.workspace, self.command, (self.store, self.scope), before_dbt=self.before_dbt)
