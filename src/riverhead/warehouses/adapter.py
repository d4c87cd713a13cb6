"""Connect to any engine through the dbt adapter that is installed for it."""

import re
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import local
from time import monotonic
from typing import Any

import sqlglot

from riverhead.domain.engines import Address, engine_of
from riverhead.domain.errors import NoSuchTableError, UnreachableError, WarehouseError
from riverhead.domain.tables import Table, TableColumn
from riverhead.warehouses.base import Limits, ListedColumn, ResultSet, Warehouse, deadline
from riverhead.warehouses.dialect import Dialect
from riverhead.warehouses.profiles import Target

_MISSING = re.compile(
    r"""\b(relation|table|object|schema|database) ("[^"]*"|'[^']*'|\S+) does not exist|invalid object name"""
    r"|(table|view|schema|catalog)_not_found",
    re.IGNORECASE,
)
_QUOTES = re.compile(r"""['"`\\]""")
_PREAMBLE = re.compile(r"^(?:(?:Database|Runtime) Error )+")
_NAME = "riverhead"


class AdapterWarehouse(Warehouse):
    """Runs queries through a dbt adapter.

    Subclasses declare what their engine can do. The base class assumes nothing, and cancels a query itself when it
    times out.
    """

    keeps_connections = False  # true where no transaction stays open, or `end_statement` ends it
    has_server_timeout = False
    end_statement: str | None = None

    def __init__(self, target: Target, limits: Limits) -> None:
        require_adapter(target.type)
        super().__init__(target, limits)
        if not hasattr(self, "dialect"):
            self.dialect = Dialect(target.type if sqlglot.Dialect.get(target.type) else "")
        self._adapter: Any = None
        self._project = TemporaryDirectory(prefix="riverhead-")
        self._thread = local()

    def columns(self, table: Table) -> list[TableColumn]:
        # Adapters list nothing for a table that is missing, forbidden or of a rare kind. A query tells these apart.
        sql, label = f"SELECT * FROM {self.dialect.relation(table)} WHERE 1 = 0", f"columns of {table.full_name}"
        found = self._known_columns(self.dialect.exact(table)) or self._describe(sql, label)
        return [self.dialect.column(column.name, column.data_type) for column in found]

    def log_in(self) -> None:
        self._try_connect(self._connect)

    def close(self) -> None:
        if self._adapter:
            self._adapter.cleanup_connections()
        self._project.cleanup()

    def _session_statements(self) -> list[str]:
        """Return the statements to run at the start of each session."""
        return []

    def _fetch(self, sql: str, max_rows: int | None) -> ResultSet:
        with self._session() as adapter:
            # `adapter.execute` would guess types anew, and turn the text "1" into a number.
            _, cursor = adapter.connections.add_query(sql, auto_begin=False)
            bounded = max_rows is not None and hasattr(cursor, "fetchmany")
            rows = cursor.fetchmany(max_rows) if bounded else cursor.fetchall()
            names = tuple(column[0] for column in cursor.description)
            return ResultSet(names, [tuple(row) for row in rows][:max_rows])

    def _write(self, statements: Sequence[str]) -> None:
        with self._session() as adapter:
            for sql in statements:
                adapter.execute(sql, auto_begin=True)
            adapter.commit_if_has_connection()

    def _result_type(self, sql: str, label: str) -> str:
        return str(self._describe(sql, label)[0].data_type)

    def _known_columns(self, exact: Table) -> list[Any]:
        parts = exact.database, exact.schema, exact.name
        if any(_QUOTES.search(part or "") for part in parts):  # dbt's macros put names into SQL unescaped
            return []
        is_elsewhere = (exact.database or "").lower() not in ("", (self.default_database or "").lower())
        if is_elsewhere and engine_of(self.target.type).address is Address.DATABASE:
            return []  # the macro would look for the name in the connection's own database
        with self._session() as adapter:
            quoting = dict.fromkeys(("database", "schema", "identifier"), True)
            return list(adapter.get_columns_in_relation(adapter.Relation.create(*parts, quote_policy=quoting)))

    def _describe(self, sql: str, label: str) -> list[Any]:
        with self._session() as adapter:
            return list(adapter.get_column_schema_from_query(self._read_statement(sql, label)))

    def _list_columns(self, database: str | None, schemas: Sequence[str]) -> list[ListedColumn]:
        qualifier = f"{self.dialect.quoted(self.dialect.folded(database))}." if database else ""
        condition = self._in_condition("table_schema", schemas)
        return self._list_columns_from(f"{qualifier}information_schema.columns", condition)

    @contextmanager
    def _session(self) -> Iterator[Any]:
        """Yield the adapter, connected and with its errors translated. dbt keeps one connection for each thread."""
        connection, began, seconds = self._try_connect(self._connect), monotonic(), self.query_limits.timeout_seconds
        try:
            with self._interruptible(self._cancel_all), deadline(seconds, lambda: self._cancel(connection)):
                if getattr(self._thread, "prepared", None) != (connection.handle, seconds):
                    for statement in self._session_statements():
                        self._adapter.connections.add_query(statement, auto_begin=False)
                    self._thread.prepared = connection.handle, seconds
                yield self._adapter
        except WarehouseError:
            raise
        except Exception as error:  # an adapter lets its driver's own errors through
            if monotonic() - began >= seconds:
                raise self._timeout_error() from None
            message = _PREAMBLE.sub("", self._error_text(re.split(r"\n\s*LINE \d+:", str(error))[0]))
            raise (NoSuchTableError if _MISSING.search(message) else WarehouseError)(message) from None
        finally:
            # Cancelling can end a session.
            if not (self.keeps_connections and monotonic() - began < seconds and self._end_transaction()):
                with suppress(Exception):  # a cancelled connection cannot roll back, and dbt then drops it
                    self._adapter.release_connection()

    def _end_transaction(self) -> bool:
        """Return whether the connection is fit for another query."""
        if self.end_statement:
            self._thread.prepared = None
            try:
                self._adapter.connections.add_query(self.end_statement, auto_begin=False)
            except Exception:
                return False
        return True

    def _connect(self) -> Any:
        enter_dbt(self.target.environ)
        self._adapter = self._adapter or start_adapter(self.target.settings, Path(self._project.name))
        connection = self._adapter.acquire_connection("riverhead")
        _ = connection.handle  # dbt connects when this is first read
        return connection

    def _cancel_all(self) -> None:
        """Cancel every running query, as dbt does on Ctrl-C."""
        enter_dbt(self.target.environ)
        with self._adapter.connection_named("riverhead-cancel"):
            self._adapter.cancel_open_connections()

    def _cancel(self, connection: Any) -> None:
        if not self.has_server_timeout:
            enter_dbt(self.target.environ)
            # The query may have ended meanwhile, and some adapters cannot cancel at all.
            with suppress(Exception), self._adapter.connection_named("riverhead-cancel"):
                self._adapter.connections.cancel(connection)


def require_adapter(kind: str) -> None:
    if not all(map(find_spec, ("dbt", "dbt.config", "dbt.adapters", f"dbt.adapters.{kind}"))):
        raise UnreachableError(
            f"Riverhead reads {kind} through dbt 1 and its adapter, which are not installed in its environment. "
            f"If your project runs on dbt v2, they would replace it, so give Riverhead an environment of its own. "
            f"In Riverhead's environment, run: pip install 'dbt-core<2' dbt-{kind}"
        )


def enter_dbt(environ: Mapping[str, str]) -> None:
    """Set dbt's invocation context, which each thread needs before it calls into dbt."""
    from dbt_common.context import set_invocation_context

    set_invocation_context(environ)


def start_adapter(settings: Mapping[str, Any], folder: Path) -> Any:
    """Create a dbt adapter for a dummy project in the empty `folder`.

    The settings are already rendered, and are never written to a file.
    """
    from dbt.adapters.factory import get_adapter, register_adapter, reset_adapters
    from dbt.config.profile import Profile
    from dbt.config.runtime import RuntimeConfig, load_project
    from dbt.context.providers import generate_runtime_macro_context
    from dbt.flags import set_from_args
    from dbt.parser.manifest import ManifestLoader
    from dbt_common.events.event_manager_client import cleanup_event_logger

    cleanup_event_logger()  # else dbt prints to our standard output
    (folder / "dbt_project.yml").write_text(f"{{name: {_NAME}, profile: {_NAME}, query-comment: null}}")
    places = {"project_dir": str(folder), "profiles_dir": str(folder)}
    args = Namespace(**places, profile=None, target=None, threads=1, vars={}, which="run-operation")
    args.send_anonymous_usage_stats = False
    set_from_args(args, None)

    output = {name: value for name, value in settings.items() if name != "threads"}
    profile = Profile.from_credentials(Profile._credentials_from_profile(output, _NAME, _NAME), 1, _NAME, _NAME)
    config = RuntimeConfig.from_parts(load_project(str(folder), False, profile, {}), profile, args)
    reset_adapters()  # type: ignore[no-untyped-call]
    register_adapter(config, get_context("spawn"))
    adapter: Any = get_adapter(config)
    # An adapter lists a table's columns with a macro.
    adapter.set_macro_resolver(ManifestLoader.load_macros(config, lambda _: None, base_macros_only=True))
    adapter.set_macro_context_generator(generate_runtime_macro_context)
    return adapter
