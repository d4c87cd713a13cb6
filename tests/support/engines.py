"""An empty schema in each engine that runs here as it does for users."""

import os
import uuid
from collections.abc import Callable
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from sqlalchemy import make_url

from riverhead.domain.tables import Table
from riverhead.warehouses.base import Limits, Warehouse
from riverhead.warehouses.profiles import target_of_connection
from riverhead.warehouses.registry import open_warehouse
from riverhead.warehouses.relatives import PostgresRelative
from tests.support.buckets import bucket  # noqa: F401 - a fixture

TRINO = os.environ.get("RIVERHEAD_TEST_TRINO")
POSTGRES = os.environ.get("RIVERHEAD_TEST_POSTGRES")
UNDER_CI = bool(os.environ.get("CI"))


def on(*engines):
    return pytest.mark.parametrize("engine", engines, indirect=True)


STAND_INS = ("fakesnow", "chdb", "zetasql", "bqemulator", "spark")
SLOW = ("bqemulator", "spark")  # only --long runs them


def every_route_but(*left_out):
    return on(*(name for name in ("duckdb", "postgres", "trino", "dbt-postgres", *STAND_INS) if name not in left_out))


every_route = every_route_but()


@dataclass
class Engine:
    name: str
    connection: dict  # as in profiles.yml
    database: str | None
    schema: str
    execute: Callable[[str], list]  # one statement, in which a bare table name is in the schema
    adapter: Warehouse | None = None  # it takes a second to start, so a test has one
    translate: Callable[[str], str] = str  # into the engine's own SQL
    run: Callable[[str], list] | None = None  # a statement in the engine's own SQL

    def __post_init__(self):
        self.run = self.run or self.execute

    def relation(self, name):
        """The table's name as dbt would write it."""
        quoted = ".".join(f'"{part}"' for part in (self.database, self.schema, name) if part)
        return self.translate(f"select * from {quoted}").split(" ", 3)[3]

    def table(self, name):
        return Table(self.database, self.schema, name)

    def open(self, **limits):
        """On DuckDB it sees what was written before its first query."""
        if self.adapter:
            self.adapter.limits = Limits(**limits)
            return nullcontext(self.adapter)
        return connect(self.connection, **limits)


def target(connection):
    return target_of_connection(connection, Path.cwd(), {})


def connect(connection, **limits):
    return open_warehouse(target(connection), Limits(**limits))


@contextmanager
def duckdb_engine(folder):
    import duckdb

    file = str(folder / "warehouse.duckdb")
    with duckdb.connect(file) as database:
        database.execute("CREATE SCHEMA raw")

    def execute(sql):
        with duckdb.connect(file) as database:
            return database.execute("USE warehouse.raw; SET TimeZone = 'UTC'").execute(sql).fetchall()

    yield Engine("duckdb", {"type": "duckdb", "path": file, "schema": "raw"}, "warehouse", "raw", execute)


@contextmanager
def postgres_engine(url, through_dbt=False):
    import psycopg

    with psycopg.connect(url, autocommit=True) as database:
        database.execute("CREATE SCHEMA raw; SET search_path = raw; SET timezone = 'UTC'")

        def execute(sql):
            cursor = database.execute(sql)
            return cursor.fetchall() if cursor.description else []

        info = database.info
        connection = {"type": "postgres", "host": info.host, "port": info.port, "user": info.user}
        connection |= {"password": info.password or "", "dbname": info.dbname, "schema": "raw"}
        with closing(PostgresRelative(target(connection), Limits())) if through_dbt else nullcontext() as adapter:
            yield Engine("postgres", connection, info.dbname, "raw", execute, adapter)


@contextmanager
def trino_engine(url):
    from trino import dbapi

    address, schema = urlsplit(url), f"raw_{uuid.uuid4().hex[:12]}"
    place = {"host": address.hostname, "port": address.port, "user": "riverhead", "catalog": "memory", "schema": schema}
    with dbapi.connect(**place, timezone="UTC") as server:

        def execute(sql):
            return [tuple(row) for row in server.cursor().execute(sql).fetchall()]

        execute(f"CREATE SCHEMA {schema}")
        yield Engine("trino", {"type": "trino", **place}, "memory", schema, execute)
        execute(f"DROP SCHEMA {schema} CASCADE")


@contextmanager
def new_postgres_database(template="template1"):
    if not POSTGRES:
        (pytest.fail if UNDER_CI else pytest.skip)("no Postgres: set RIVERHEAD_TEST_POSTGRES to a server's URL")
    import psycopg

    name = f"riverhead_test_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        # A zone far from UTC shows any time that depends on the server's.
        server.execute(f"ALTER DATABASE {name} SET timezone = 'Asia/Tokyo'")
        yield make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")
