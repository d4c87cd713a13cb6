"""Define column types that behave alike on SQLite and Postgres."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import BigInteger, DateTime, Dialect, Double, Integer, LargeBinary, Text, TypeDecorator

# SQLite numbers rows by itself only in a column declared INTEGER.
Key = BigInteger().with_variant(Integer(), "sqlite")

_to_json = msgspec.json.Encoder().encode
_EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_MD5 = re.compile("[0-9a-f]{32}")


def _as_naive_utc(time: datetime | None) -> datetime | None:
    return time and time.astimezone(UTC).replace(tzinfo=None)


@lru_cache(maxsize=64)  # the rows of a batch mostly share their times
def _as_utc_text(time: datetime | None) -> str | None:
    return None if time is None else time.astimezone(UTC).isoformat(" ", "microseconds")[:26]


@lru_cache(maxsize=4_096)
def _as_time(stored: datetime | str | None) -> datetime | None:
    time = datetime.fromisoformat(stored) if isinstance(stored, str) else stored
    return time and time.replace(tzinfo=UTC)


@lru_cache(maxsize=4_096)  # the points of a table's series share their times
def from_seconds(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


@lru_cache(maxsize=4_096)
def to_seconds(time: datetime | None) -> float | None:
    return None if time is None else time.timestamp()


def _as_id_bytes(text: str | None) -> bytes | None:
    if text is None:
        return None
    return bytes.fromhex(text) if _MD5.fullmatch(text) else text.encode().ljust(17)


def _as_json_text(value: Any) -> str | None:
    if not value and type(value) in (tuple, dict):  # most are empty
        return "[]" if value == () else "{}"
    return None if value is None else msgspec.json.format(_to_json(value), indent=0).decode()


class Utc(TypeDecorator[datetime]):
    """Stores a time in UTC without a zone, so that views read the same whatever the server's zone is."""

    impl = DateTime
    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[datetime | None], Any]:
        return _as_utc_text if dialect.name == "sqlite" else _as_naive_utc

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], datetime | None]:
        return _as_time


class Seconds(TypeDecorator[datetime]):
    """Stores a time as the seconds since 1970. Microseconds are kept, and SQLite needs only 4 bytes without them."""

    impl = Double
    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[datetime | None], Any]:
        return to_seconds

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], datetime | None]:
        return from_seconds


class Micros(TypeDecorator[datetime]):
    """Stores a time as the microseconds since 1970. `functions.time_of` makes it comparable with a `Utc`."""

    impl = BigInteger
    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[datetime | None], Any]:
        return lambda time: None if time is None else (time - _EPOCH) // MICROSECOND

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], datetime | None]:
        return lambda number: None if number is None else _EPOCH + number * MICROSECOND


class HashId(TypeDecorator[str]):
    """Stores an MD5 hash in 16 bytes, and any other id as text padded to be longer. `functions.id_text` reads both."""

    impl = LargeBinary
    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[str | None], bytes | None]:
        return _as_id_bytes


class JsonText(TypeDecorator[Any]):
    """Stores JSON as text, spaced as in Elementary's relations, and reads it back as `shape`."""

    impl = Text
    cache_ok = True

    def __init__(self, shape: Any = Any) -> None:
        super().__init__()
        self.shape = shape
        self._decoder = msgspec.json.Decoder(shape)

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], str | None]:
        return _as_json_text

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], Any]:
        decode = self._decoder.decode
        return lambda text: None if text is None else decode(text)
