"""Parse a store's location, and connect to it."""

import logging
import re
import sqlite3
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from riverhead.domain.errors import MissingExtraError, StoreError
from riverhead.private_files import create_private

_CONNECT_SECONDS = 5
SQLITE_CACHES = (
    "PRAGMA mmap_size = 134217728",  # a scan then copies no pages
    "PRAGMA cache_size = -65536",  # 64 MiB at most: indexes on hashes are read at random
)
_POSTGRES_SCHEMES = ("postgres", "postgresql")
_BUCKET_SCHEMES = ("s3", "gs", "az")
_BUCKET_AND_KEY = re.compile(r"([A-Za-z0-9][A-Za-z0-9._-]*)((?:/(?!\.\.?(?:/|$))[A-Za-z0-9._=+@,:() -]+)*)(/?)")

# psycopg logs the clean-up that fails after a failed write. We report the write's own error.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


class BucketAddress(NamedTuple):
    scheme: str
    name: str
    key: str

    def __str__(self) -> str:
        return f"{self.scheme}://{self.name}/{self.key}"


def is_address(location: str) -> bool:
    """Return whether this is a URL or libpq's `host=... dbname=...`, which must not be taken for a file name."""
    return "://" in location or re.search(r"(^|\s)(host|dbname|password)=", location) is not None


def _bucket_address(scheme: str, rest: str) -> BucketAddress:
    if not (match := _BUCKET_AND_KEY.fullmatch(rest)):
        raise StoreError(  # the URL is not quoted, since it may hold a secret
            f"invalid store URL: expected {scheme}://BUCKET/FOLDER/store.db, using only letters, digits and "
            "`._=+@,:()-`. Put credentials and endpoints in environment variables; see docs/bucket.md"
        )
    name, path, is_folder = match.groups()
    return BucketAddress(scheme, name, (f"{path}/store.db" if is_folder or not path else path)[1:])


class Location:
    def __init__(self, location: str) -> None:
        self.file: Path | None = None
        self.bucket: BucketAddress | None = None
        scheme, separator, rest = location.strip().partition("://")
        if separator and scheme.lower() in _BUCKET_SCHEMES:
            self.bucket = _bucket_address(scheme.lower(), rest)
            return
        if not is_address(location):
            self.file = Path(location).absolute()
            self._url = URL.create("sqlite", database=str(self.file))
            return
        try:
            url = make_url(location)
        except (ArgumentError, ValueError):
            raise StoreError("invalid store URL: expected postgresql://USER:PASSWORD@HOST:PORT/DATABASE") from None
        if "@" in (url.host or ""):
            raise StoreError("invalid store URL: write an @ in the password as %40")
        if url.get_backend_name() not in _POSTGRES_SCHEMES:
            supported = "a file path or a postgresql:// URL, or an s3://, gs:// or az:// URL for a bucket"
            raise StoreError(f"unsupported store URL {url.drivername}://: use {supported}")
        self._url = url.set(drivername="postgresql")

    def __str__(self) -> str:
        return str(self.file or self.bucket or self._url.difference_update_query(["password", "sslpassword"]))

    def engine(self, lock_timeout: float) -> Engine:
        """Create an engine on which a writer waits `lock_timeout` seconds for another."""
        return self._sqlite(self.file, lock_timeout) if self.file else self._postgres(lock_timeout)

    def _sqlite(self, file: Path, lock_timeout: float) -> Engine:
        engine = create_engine(self._url, connect_args={"timeout": lock_timeout}, max_overflow=-1)

        @event.listens_for(engine, "do_connect")
        def create(*_: Any) -> None:
            create_private(file)  # SQLite gives its -wal and -shm files the same permissions

        @event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _: Any) -> None:
            connection.isolation_level = None
            for pragma in SQLITE_CACHES:
                connection.execute(pragma)

        @event.listens_for(engine, "begin")
        def begin(db: Connection) -> None:
            # A plain BEGIN that later writes fails at once when another writer is busy, whatever the timeout.
            db.exec_driver_sql("BEGIN IMMEDIATE" if db.get_execution_options().get("writes") else "BEGIN")

        return engine

    def _postgres(self, lock_timeout: float) -> Engine:
        url = self._url.set(drivername="postgresql+psycopg")
        options = {"connect_timeout": str(_CONNECT_SECONDS), "application_name": "riverhead", **url.query}
        try:
            url = url.set(query={**options, "client_encoding": "utf8"})
            # A server's connections outlive restarts of the database.
            engine = create_engine(url, paramstyle="format", pool_pre_ping=True)
        except ImportError:
            raise MissingExtraError("A Postgres store", "postgres") from None

        @event.listens_for(engine, "begin")
        def begin(db: Connection) -> None:
            if db.get_execution_options().get("writes"):
                db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
            else:
                db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            db.exec_driver_sql(f"SET LOCAL lock_timeout = {int(lock_timeout * 1000)}")

        @event.listens_for(engine, "do_executemany")
        def copy(cursor: Any, statement: str, rows: list[tuple[Any, ...]], _: Any) -> bool:
            """Stream the rows of a COPY here, where SQLAlchemy handles its errors like those of any statement."""
            if is_copy := statement.startswith("COPY "):
                with cursor.copy(statement) as stream:
                    for row in rows:
                        stream.write_row(row)
            return is_copy

        return engine
