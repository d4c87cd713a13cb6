"""Read an artifact's file within limits on size and nesting, and identify it by its header."""

import gzip
import json
import re
import zlib
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from riverhead.domain.errors import ArtifactError
from riverhead.domain.runs import is_v2
from riverhead.domain.values import as_dict, parse_time

MAX_BYTES = 1024**3
MAX_NESTING = 100
MAX_ID_LENGTH = 200

T = TypeVar("T")

_KINDS = {
    "manifest": "manifest",
    "run-results": "run_results",
    "sources": "sources",
    "freshness": "sources",
    "catalog": "catalog",
}
_SCHEMA_URL = re.compile(r"/dbt/([a-z-]+)/v\d+")
_NUL_ESCAPE = re.compile(rb"(\\\\)|\\u0000")
_BRACKETS = bytes.maketrans(b"[]{}", b"()()")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_NEITHER_STRUCTURE_NOR_ESCAPE = bytes(set(_NOT_STRUCTURE) - set(rb"\/bfnrtu"))
_PIECE_BYTES = 2**18
_TOO_DEEP = f"the JSON is nested more than {MAX_NESTING} levels deep"


class _Metadata(Struct):
    dbt_schema_version: str | None = None
    dbt_version: str | None = None
    generated_at: str | None = None
    invocation_id: str | None = None
    invocation_started_at: str | None = None
    env: dict[str, Any] | None = None
    project_name: str | None = None
    project_id: str | None = None
    adapter_type: str | None = None


class _Envelope(Struct):
    metadata: _Metadata | None = None
    args: Any = None


class Artifact(Struct, frozen=True):
    """Stands for a file whose header has been read. The body stays on disk until `load`."""

    path: Path
    kind: str
    generated_at: datetime
    metadata: _Metadata
    args: dict[str, Any]  # of the command that wrote a results file

    @property
    def invocation_id(self) -> str | None:
        return self.metadata.invocation_id or None

    @property
    def is_of_v2(self) -> bool:
        return is_v2(self.metadata.dbt_version)

    def load(self, shape: type[T]) -> T:
        return load_json(self.path, shape, f"not a valid dbt {self.kind} file")


def load_json(path: Path, shape: type[T], mismatch: str) -> T:
    data = _read(path)
    if _too_deep(data):
        raise _invalid(path, _TOO_DEEP)
    return _decode(path, data, shape, mismatch)


def open_artifact(path: Path) -> Artifact:
    envelope = _decode(path, _read(path), _Envelope, "not a dbt artifact")
    if _too_deep(msgspec.json.encode(envelope)):
        raise _invalid(path, _TOO_DEEP)
    if (metadata := envelope.metadata) is None or not metadata.dbt_schema_version:
        raise _invalid(path, "not an artifact of dbt 0.19 or later: metadata.dbt_schema_version is missing")
    schema = _SCHEMA_URL.search(metadata.dbt_schema_version)
    if schema is None or schema[1] not in _KINDS:
        raise _invalid(path, "not a manifest, run results, source freshness or catalog file")
    generated_at = parse_time(metadata.generated_at)
    if generated_at is None:
        raise _invalid(path, "metadata.generated_at is not an ISO 8601 time")
    if max(len(metadata.invocation_id or ""), len(metadata.project_name or "")) > MAX_ID_LENGTH:
        raise _invalid(path, f"the invocation id or project name is longer than {MAX_ID_LENGTH} characters")
    if schema[1] == "manifest" and is_v2(metadata.dbt_version):
        # dbt v2 writes it when the run ends, but it shows the project as it was at the start.
        generated_at = parse_time(metadata.invocation_started_at) or generated_at
    return Artifact(path, _KINDS[schema[1]], generated_at, metadata, as_dict(envelope.args))


def _invalid(path: Path, cause: str) -> ArtifactError:
    return ArtifactError(f"{path}: {cause}")


def _read(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            # Seeking unpacks without keeping anything, so a huge file is refused in constant memory.
            stream.seek(MAX_BYTES)
            if stream.read(1):
                raise _invalid(path, f"the uncompressed file is larger than the limit of {MAX_BYTES // 1024**2} MiB")
            stream.seek(0)
            data = stream.read()
    except EOFError:
        raise _invalid(path, "the gzip file is truncated") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise _invalid(path, f"not a valid gzip file: {error}") from None
    except OSError as error:
        raise _invalid(path, error.strerror or str(error)) from None
    if not data or data.isspace():
        raise _invalid(path, "the file is empty")
    return data


def _decode(path: Path, data: bytes, shape: type[T], mismatch: str) -> T:
    try:
        try:
            return msgspec.json.decode(_without_nul(data), type=shape)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeError):
            # dbt writes bare NaN and Infinity, which only the slower parser takes.
            standard = json.dumps(json.loads(data, parse_constant=str), ensure_ascii=False)
            return msgspec.json.decode(_without_nul(standard.encode(errors="replace")), type=shape)
    except msgspec.ValidationError as error:
        raise _invalid(path, f"{mismatch}: {error}") from None
    except RecursionError:
        raise _invalid(path, _TOO_DEEP) from None
    except ValueError as error:
        raise _invalid(path, f"truncated or not JSON: {error}") from None


def _without_nul(data: bytes) -> bytes:
    """Replace escaped NUL characters, which Postgres cannot store in text."""
    if rb"\u0000" not in data:
        return data
    return _NUL_ESCAPE.sub(lambda match: match[1] or rb"\ufffd", data)


def _too_deep(data: bytes) -> bool:
    pieces, start = [], 0
    while start < len(data):  # in pieces that fit the processor's cache, and that do not end inside an escape
        end = data.find(b",", start + _PIECE_BYTES) + 1 or len(data)
        # All that can follow a backslash is kept for now, so that only the escaped quotes go.
        piece = data[start:end].translate(None, _NEITHER_STRUCTURE_NOR_ESCAPE).replace(rb"\\", b"").replace(rb"\"", b"")
        pieces.append(piece.translate(_BRACKETS, _NOT_STRUCTURE).replace(b'""', b""))
        start = end
    brackets = re.sub(rb'"[^"]*"', b"", b"".join(pieces))
    for _ in range(MAX_NESTING):
        brackets = brackets.replace(b"()", b"")
    return b"()" in brackets
