"""Open a store and run transactions on it."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from riverhead.domain.errors import StoreError, WriteConflictError
from riverhead.private_files import create_private
from riverhead.store import version
from riverhead.store.location import SQLITE_CACHES, Location
from riverhead.store.locks import lock_schema
from riverhead.store.memo import ScopeCache

if TYPE_CHECKING:
    from riverhead.store.local_copy import LocalCopy

# Modules that may not import SQLAlchemy take the type of a connection from here.
__all__ = ["Connection"]

T = TypeVar("T")

LOCK_TIMEOUT_SECONDS = 120.0
_MAX_ATTEMPTS = 3


@lru_cache(maxsize=4)
def _engine(location: str, lock_timeout: float) -> Engine:
    """Return an engine, cached because compiling statements is half the time of a small ingest.

    Closing a store only disconnects its engine.
    """
    return Location(location).engine(lock_timeout)


def retry_on_conflict(write: Callable[[], T]) -> T:
    """Call `write`, retrying after a write conflict. Use this for a change that a later command cannot make."""
    for _ in range(_MAX_ATTEMPTS - 1):
        with suppress(WriteConflictError):
            return write()
    return write()


def _migrate_download(file: Path) -> None:
    """Migrate a file downloaded from a bucket. An unsupported one is refused later, under the bucket's address."""
    engine = _engine(str(file), LOCK_TIMEOUT_SECONDS)
    try:
        with engine.connect() as db:
            found = version.stored_version(db)
    finally:
        engine.dispose()
    if version.needs_migration(found):
        Store(str(file)).close()


class Store:
    """An open store. Opening creates or migrates it, unless `auto_migrate` is false.

    A store in a bucket is a local copy, which a writer refreshes under a lease and then uploads.
    """

    def __init__(
        self,
        location: str,
        lock_timeout: float = LOCK_TIMEOUT_SECONDS,
        *,
        use_cache: bool = False,
        auto_migrate: bool = True,
    ) -> None:
        self._cache = ScopeCache() if use_cache else None
        self.location = Location(location)
        self.created = False
        self._trial = threading.local()
        self._lock_timeout = lock_timeout
        self._auto_migrate = auto_migrate
        self._copy: LocalCopy | None = None
        if self.location.bucket:
            from riverhead.store.local_copy import local_copy_of  # loads obstore

            with self._translating_errors():
                self._copy = local_copy_of(self.location.bucket, _migrate_download if auto_migrate else None)
                self._copy.refresh(force=True)
        self._file = self._copy.file if self._copy else self.location.file
        self._engine = _engine(str(self._file or location), lock_timeout)
        try:
            if auto_migrate:
                self._create_or_migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @property
    def exists(self) -> bool:
        if self._copy:
            return self._copy.version is not None
        with self._translating_errors():
            return self._file is None or self._file.exists()

    @property
    def bucket_bytes(self) -> int | None:
        """Return the size of a store in a bucket, or None if there is no such store."""
        if not (self._copy and self.exists):
            return None
        with self.reading() as db:
            size = db.exec_driver_sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            return int(size.scalar_one())

    def sqlite_file(self) -> Path | None:
        """Return the up-to-date SQLite file, for callers that open their own connection. Return None on Postgres."""
        self._refresh()
        return self._file

    def active_seconds(self) -> float:
        """Read a monotonic clock that stops while the store waits for a bucket."""
        return time.monotonic() - (self._copy.stopwatch.seconds if self._copy else 0)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Open a read transaction, which sees one snapshot whatever is written meanwhile."""
        if trial := getattr(self._trial, "db", None):
            yield trial
            return
        self._refresh()
        with self._transaction(writes=False) as db:
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Open a write transaction. In a bucket, any change uploads the whole store, unless it is part of a batch."""
        if trial := getattr(self._trial, "db", None):
            yield trial
            return
        with self._write_access(), self._transaction(writes=True) as db:
            lock_schema(db, exclusive=False)
            self.require_supported_format(db)  # a newer Riverhead may have migrated the store since we opened it
            yield db

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Run this thread's transactions as one, and roll it back at the end."""
        with self.writing() as db:
            self._trial.db = db
            try:
                yield
            finally:
                self._trial.db = None
                db.rollback()

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Send this thread's transactions to a bucket in one upload. Other writers wait from the first one on."""
        if not self._copy:
            yield
            return
        with self._translating_errors(), self._copy.batch():
            yield

    def write_in_batches(self, items: Iterator[T], write: Callable[[T], object]) -> None:
        """Write each item. A bucket gets an upload every few seconds, after which other writers get a turn."""
        if self._copy:
            with self._translating_errors():
                self._copy.write_in_batches(items, write)
        else:
            for item in items:
                write(item)

    def compact(self) -> None:
        """Shrink a SQLite file after rows were deleted. Postgres reuses the space by itself."""
        if self._file:
            with self._write_access(), closing(sqlite3.connect(self._file, self._lock_timeout)) as db:
                db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    def check_conditional_writes(self) -> None:
        """Raise `StoreError` for a bucket that cannot be written, or that would let jobs overwrite each other."""
        if self._copy:
            self._copy.check_writing()

    def require_supported_format(self, db: Connection) -> str | None:
        """Return the store's format, or None if it has none yet. Raise `StoreError` if the format is unsupported."""
        found = version.stored_version(db)
        if found is not None and not version.is_supported(found):
            raise StoreError(
                f"the store {self.location} {version.describe_unsupported(found)}. Nothing was changed. "
                "If a newer Riverhead wrote the store, upgrade Riverhead; otherwise use another store"
            )
        return found

    def _refresh(self) -> None:
        if self._copy:
            with self._translating_errors():
                self._copy.refresh()

    @contextmanager
    def _write_access(self) -> Iterator[None]:
        with self._translating_errors(), self._copy.writing() if self._copy else nullcontext():
            if self.location.file and not self._auto_migrate:
                self.location.file.parent.mkdir(parents=True, exist_ok=True)
                self._use_write_ahead_log(self.location.file)
            yield

    @contextmanager
    def _transaction(self, *, writes: bool) -> Iterator[Connection]:
        with (
            self._translating_errors(),
            self._engine.connect() as db,
            db.execution_options(writes=writes, scope_cache=self._cache).begin(),
        ):
            yield db

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error, OSError) as error:
            original = error.orig if isinstance(error, DBAPIError) else error
            cause = str(original).partition("\n")[0]
            # SQLite reports only an I/O error when the disk has no room for its shared memory.
            if getattr(original, "sqlite_errorname", "").startswith("SQLITE_IOERR"):
                cause += "; check whether the disk is full"
            raise StoreError(f"cannot use the store {self.location}: {cause}") from error

    def _create_or_migrate(self) -> None:
        file = self.location.file
        with self._translating_errors():
            if file:
                file.parent.mkdir(parents=True, exist_ok=True)
            with self.reading() as db:
                if self.require_supported_format(db) == version.CURRENT:
                    return
            if file:
                self._use_write_ahead_log(file)

        from riverhead.store.migrate import migrate  # Alembic is slow to load

        with self._transaction(writes=True) as db:
            lock_schema(db, exclusive=True)
            found = self.require_supported_format(db)
            if found != version.CURRENT:
                migrate(db, found, file)
                self.created = found is None

    def _use_write_ahead_log(self, file: Path) -> None:
        deadline = time.monotonic() + self._lock_timeout
        create_private(file)
        with closing(sqlite3.connect(file)) as connection:
            while True:
                try:
                    connection.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:
                    # This pragma does not always wait for other connections.
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.05)


@contextmanager
def rollback_on_error(db: Connection, on_error: Callable[[Exception], None]) -> Iterator[None]:
    """Run a block in a savepoint. On an error, roll it back and call `on_error`.

    An error that ended the whole transaction is raised instead.
    """
    savepoint = db.begin_nested()
    try:
        yield
        savepoint.commit()
    except Exception as error:
        if db.invalidated or _was_rolled_back(db.connection.driver_connection):
            raise
        savepoint.rollback()
        on_error(error)


@contextmanager
def small_caches(db: Connection) -> Iterator[None]:
    """Keep SQLite from holding pages in memory, for work that passes over many of them once."""
    if not isinstance(driver := db.connection.driver_connection, sqlite3.Connection):
        yield
        return
    driver.execute("PRAGMA mmap_size = 0")
    driver.execute("PRAGMA cache_size = -8192")
    try:
        yield
    finally:
        for pragma in () if db.invalidated else SQLITE_CACHES:
            driver.execute(pragma)


def _was_rolled_back(connection: object) -> bool:
    """Return whether SQLite ended the transaction, as on a full disk. It would then autocommit each statement."""
    return isinstance(connection, sqlite3.Connection) and not connection.in_transaction
