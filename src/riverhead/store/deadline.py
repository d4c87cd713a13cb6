"""A time limit on the queries of a transaction."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from riverhead.domain.errors import RiverheadError

LONGEST_SECONDS = 86_400


def check_timeout(seconds: float) -> None:
    if not 0 < seconds <= LONGEST_SECONDS:
        raise RiverheadError(f"the timeout must be above 0 and at most {LONGEST_SECONDS} seconds")


def too_slow(seconds: float) -> RiverheadError:
    return RiverheadError(f"the query was stopped after {seconds:g} seconds; --timeout gives it longer")


@contextmanager
def within(db: Connection, seconds: float) -> Iterator[None]:
    deadline = time.monotonic() + seconds
    driver: Any = db.connection.driver_connection
    on_sqlite = db.dialect.name == "sqlite"
    if on_sqlite:
        driver.set_progress_handler(lambda: time.monotonic() > deadline, 1_000)
    else:
        db.exec_driver_sql(f"SET LOCAL statement_timeout = {max(1, round(seconds * 1000))}")
        db.exec_driver_sql("SET LOCAL jit = off")  # compiling a large query takes longer than running it
    try:
        yield
    except DBAPIError as error:
        if time.monotonic() > deadline:
            raise too_slow(seconds) from error
        raise
    finally:
        if on_sqlite:
            driver.set_progress_handler(None, 0)
    if not on_sqlite:
        db.exec_driver_sql("SET LOCAL statement_timeout = DEFAULT")
