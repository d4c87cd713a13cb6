"""Run DuckDB in Riverhead's process.

Even a reader's lock makes dbt fail, so a file that a build may need is copied at the first query, and the copy is read.
"""

import re
import shutil
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any
from uuid import uuid4

import duckdb

from riverhead.domain.errors import NoSuchTableError, UnreachableError, WarehouseError
from riverhead.domain.tables import Table, TableColumn, TableHints, TypeClass
from riverhead.domain.values import as_dict, as_list
from riverhead.warehouses.base import Limits, ListedColumn, ResultSet, Warehouse, deadline
from riverhead.warehouses.dialect import Dialect, Sql, call
from riverhead.warehouses.profiles import Target
from riverhead.warehouses.types import TypeNames

_FORMAT = re.compile(r"(?:ducklake:|sqlite:|duckdb:)*")
_NO_FILE = re.compile(r"$|:memory:|\w\w+:")  # a single letter before the colon is a Windows drive
_MISSING = re.compile(r'(Table|Schema) with name .* does not exist|Catalog "?.*"? does not exist|No files found')
_MEMORY_LIMIT = "1GB"  # DuckDB's default is most of the machine; beyond it, a sort goes to disk
# The database, and the logs in which DuckDB and SQLite keep what is committed and not yet merged.
_FILE_SUFFIXES = ("", ".wal", "-wal")
_PAUSE_SECONDS = 0.25
_WRITE_PERMISSIONS = 0o222
_FICLONE = 0x40049409  # Linux's request for a reflink


class DuckDBDialect(Dialect):
    types = TypeNames(
        {"float": "real", "int1": "tinyint", "int128": "hugeint", "bytea": "blob", "varbinary": "blob"}
        | dict.fromkeys(("char", "character", "bpchar"), "text"),
        {r"text\(\d+\)": "text"},
    )
    system_schemas = ("information_schema", "pg_catalog")
    sample_clause = "TABLESAMPLE SYSTEM ({} PERCENT)"

    def seconds(self, time: Sql, kind: TypeClass) -> Sql:
        return call("EPOCH", time)


class DuckDB(Warehouse):
    dialect = DuckDBDialect("duckdb")
    renames_with_schema = False
    has_grants = False

    def __init__(self, target: Target, limits: Limits) -> None:
        super().__init__(target, limits)
        self._opening = Lock()
        self._database: duckdb.DuckDBPyConnection | None = None
        self._scratch = TemporaryDirectory(prefix="riverhead-")

    @property
    def default_database(self) -> str | None:
        return str(self.target.get("database") or self.query("SELECT current_database()", "database").rows[0][0])

    @property
    def default_schema(self) -> str:
        return super().default_schema or "main"

    def columns(self, table: Table) -> list[TableColumn]:
        answer = self.query(f"DESCRIBE SELECT * FROM {self.dialect.relation(table)}", f"columns of {table.full_name}")
        return [self.dialect.column(name, data_type) for name, data_type, *_ in answer.rows]

    def hints(self, table: Table) -> TableHints:
        """Return a hash of how the table is stored. That misses deletions, which the count shows."""
        relation = self.dialect.relation(table)
        blocks = "SUM(HASH(block_id, block_offset, count, stats, has_updates))"
        try:
            stored = f"SELECT {blocks} FROM pragma_storage_info({self.dialect.literal(relation)})"
            [(version,)] = self.query(stored, f"size of {table.full_name}").rows
        except UnreachableError:
            raise
        except WarehouseError:  # it is a view, or is in another format
            return TableHints()
        [(rows,)] = self.query(f"SELECT COUNT(*) FROM {relation}", f"size of {table.full_name}").rows
        return TableHints(rows, f"{rows} {version}")

    def log_in(self) -> None:
        with self._opening:
            self._database = self._database or self._try_connect(self._connect)

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._scratch.cleanup()

    def _fetch(self, sql: str, max_rows: int | None) -> ResultSet:
        self.log_in()
        with self._opening:
            assert self._database
            cursor = self._database.cursor()
        stop = cursor.interrupt
        with cursor, self._interruptible(stop), deadline(self.query_limits.timeout_seconds, stop) as passed:
            try:
                # Some settings belong to a cursor, not to its database.
                for statement in self._settings():
                    cursor.execute(statement)
                if passed.is_set():
                    raise self._timeout_error()
                cursor.execute(sql)
                names = tuple(column[0] for column in cursor.description or ())
                return ResultSet(names, cursor.fetchall() if max_rows is None else cursor.fetchmany(max_rows))
            except duckdb.Error as error:
                if passed.is_set():
                    raise self._timeout_error() from None
                message = self._error_text(str(error).partition("\nLINE ")[0])
                raise (NoSuchTableError if _MISSING.search(message) else WarehouseError)(message) from None

    def _write(self, statements: Sequence[str]) -> None:
        self._fetch(";\n".join(["BEGIN", *statements, "COMMIT"]), None)

    def _result_type(self, sql: str, label: str) -> str:
        return str(self.query(f"DESCRIBE {sql}", label).rows[0][1])

    def _list_columns(self, database: str | None, schemas: Sequence[str]) -> list[ListedColumn]:
        listed = self._list_columns_from("information_schema.columns", self._in_condition("table_schema", schemas))
        return [row for row in listed if database is None or str(row[0]).lower() == database.lower()]

    def _connect(self) -> duckdb.DuckDBPyConnection:
        copies = Path(self._scratch.name) / "copies"
        copies.mkdir()
        copied: dict[Path, Path] = {}
        locked: list[Path] = []

        def locate(file: Path, *, copies_all: bool = False) -> Path:
            if self.limits.writes:
                return file
            if not file.is_file():
                raise UnreachableError(f"the DuckDB file {file} does not exist")
            if not copies_all and (self.limits.may_lock or not file.stat().st_mode & _WRITE_PERMISSIONS):
                locked.append(file)
                return file
            if file not in copied:
                copied[file] = copy_database(file, copies / uuid4().hex, self.limits.timeout_seconds)
            return copied[file]

        try:
            database = self._open(locate)
        except (duckdb.IOException, duckdb.ConnectionException, duckdb.BinderException):
            if not locked:
                raise
            database = self._open(partial(locate, copies_all=True))  # a writer has one of the files open
        self.is_kept = bool(copied)
        # An open file outlives its name, so even a kill leaves nothing behind. Windows refuses this, and other
        # formats open their files again by name: those copies go when we close.
        if database.execute("SELECT bool_and(type = 'duckdb') FROM duckdb_databases()").fetchall() == [(True,)]:
            shutil.rmtree(copies, ignore_errors=True)
        return database

    def _open(self, locate: Callable[[Path], Path]) -> duckdb.DuckDBPyConnection:
        """Open the target's databases. `locate` returns the file to open for each one that the profile names."""
        target = self.target
        config = {"memory_limit": _MEMORY_LIMIT, **as_dict(target.get("config_options"))}
        config["temp_directory"] = str(Path(self._scratch.name) / "spill")
        if token := target.get("motherduck_token") or as_dict(target.get("settings")).get("motherduck_token"):
            config["motherduck_token"] = token
        path = self._path_to_open(str(target.get("path") or ":memory:"), locate)
        read_only = not (self.limits.writes or path.startswith(":memory:"))
        with ExitStack() as on_failure:
            database = on_failure.enter_context(duckdb.connect(path, read_only=read_only, config=config))
            for extension in as_list(target.get("extensions")):
                database.execute(self._extension(extension))
            for secret in as_list(target.get("secrets")):
                database.execute(self._secret(secret))
            if target.get("use_credential_provider") == "aws":
                database.execute(self._secret({"type": "s3", "provider": "credential_chain"}))
            for statement in self._settings():
                database.execute(statement)
            for attachment in as_list(target.get("attach")):
                database.execute(self._attachment(attachment, locate))
            on_failure.pop_all()
        return database

    def _path_to_open(self, path: str, locate: Callable[[Path], Path]) -> str:
        file = _FORMAT.sub("", path, count=1)
        return path if _NO_FILE.match(file) else path.removesuffix(file) + str(locate(self.target.path(file)))

    def _settings(self) -> list[str]:
        settings = {"file_search_path": ",".join(map(str, self.target.folders)), **as_dict(self.target.get("settings"))}
        # The first would put files beside the user's, and the second is set when connecting.
        kept = {name: value for name, value in settings.items() if name not in ("temp_directory", "motherduck_token")}
        return [*(f"SET {name} = {self._value(value)}" for name, value in kept.items()), "SET TimeZone = 'UTC'"]

    def _extension(self, extension: str | Mapping[str, str]) -> str:
        name, repo = (extension, "") if isinstance(extension, str) else (extension["name"], extension["repo"])
        source = f" FROM {repo if repo.isidentifier() else self._value(repo)}" if repo else ""
        return f"INSTALL {self._value(name)}{source}; LOAD {self._value(name)}"

    def _attachment(self, attachment: Mapping[str, Any], locate: Callable[[Path], Path]) -> str:
        options = {name: attachment.get(name) for name in ("type", "secret")} | as_dict(attachment.get("options"))
        if not (path := attachment.get("path")):
            raise UnreachableError("an entry of `attach` has no `path`; add the path of the database to attach")
        if str(options["type"] or "duckdb").lower() in ("duckdb", "sqlite", "ducklake"):
            path = self._path_to_open(path, locate)
        alias = f" AS {alias}" if (alias := attachment.get("alias")) else ""
        options["read_only"] = not self.limits.writes or bool(attachment.get("read_only"))
        return f"ATTACH {self._value(path)}{alias} ({self._options(options)})"

    def _secret(self, secret: Mapping[str, Any]) -> str:
        options = {name: value for name, value in secret.items() if name not in ("name", "persistent")}
        name = self.dialect.quoted(secret.get("name") or f"riverhead_{uuid4().hex}")
        return f"CREATE OR REPLACE TEMPORARY SECRET {name} ({self._options(options)})"

    def _options(self, options: Mapping[str, Any]) -> str:
        return ", ".join(f"{name} {self._value(value)}" for name, value in options.items() if value is not None)

    def _value(self, value: object) -> str:
        if isinstance(value, dict):
            return f"MAP {{{', '.join(f'{self._value(key)}: {self._value(inner)}' for key, inner in value.items())}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(self._value, value))}]"
        return self.dialect.literal(value) if isinstance(value, str) else str(value)


def copy_database(file: Path, folder: Path, timeout_seconds: float) -> Path:
    """Copy a database into `folder`, and try again until nothing was written during the copy.

    The copy keeps the file's name, because DuckDB names the catalog after it.
    """
    give_up_at = time.monotonic() + timeout_seconds
    while True:
        folder.mkdir()
        if _copy_if_unchanged(file, folder):
            return folder / file.name
        shutil.rmtree(folder)
        if time.monotonic() > give_up_at:
            raise UnreachableError(f"cannot copy {file}: it was still being written after {timeout_seconds:g} s")
        time.sleep(_PAUSE_SECONDS)


def _copy_if_unchanged(file: Path, folder: Path) -> bool:
    try:
        before = _file_stats(file)
        for ending in before:
            _copy_file(Path(f"{file.resolve()}{ending}"), folder / f"{file.name}{ending}")
        return _file_stats(file) == before
    except FileNotFoundError:  # a checkpoint took the log away
        return False
    except OSError as error:
        raise UnreachableError(f"cannot copy {file} to {folder}: {error.strerror}; set TMPDIR elsewhere") from None


def _copy_file(source: Path, copy: Path) -> None:
    """Copy a file. A file system that has reflinks shares the blocks, and writes no data."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError), source.open("rb") as old, copy.open("wb") as new:
            fcntl.ioctl(new, _FICLONE, old.fileno())
            return
    shutil.copyfile(source, copy)


def _file_stats(file: Path) -> dict[str, tuple[int, int, int]]:
    parts = {ending: Path(f"{file.resolve()}{ending}") for ending in _FILE_SUFFIXES}
    stats = {ending: part.stat() for ending, part in parts.items() if not ending or part.exists()}
    return {ending: (stat.st_ino, stat.st_size, stat.st_mtime_ns) for ending, stat in stats.items()}
