"""Read what one run added to dbt's log. The log explains failures that leave no artifact, and never proves a pass."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from riverhead.artifacts.dbt_v2 import plain_error
from riverhead.domain.text import storable, without_colour

_MAX_BYTES = 16 * 1024**2
# The `debug` format has a level and a thread after the time; `text` has neither.
_ENTRY = re.compile(r"^\d\d:\d\d:\d\d(?:\.\d+)? +(?:\[(\w+) *\](?: \[([^\n]{0,40}?)\])?: ?)?", re.MULTILINE)
_FRESHNESS_START = re.compile(r"(?:START|ERROR) freshness of (.+?) \.*\s*\[(?:RUN|ERROR)")
_ERROR_START = re.compile(r"^\s*(Encountered an error|\w+ Error\b)")
_NEXT_INVOCATION = re.compile(r"^=+ \S+ \| \S+ =+$", re.MULTILINE)
_BATCH_EXCEPTION = "Exception on worker thread."
_BATCH_FAILED = re.compile(r"ERROR creating batch .+? of (.+?) \.*\s*\[ERROR")


class Entry(NamedTuple):
    level: str | None
    thread: str | None
    text: str
    status: str | None = None  # of a test, in the JSON format


class RunLog:
    """Reads one run's part of the log. Create it before dbt starts, or later with the id of the invocation."""

    def __init__(self, file: Path, invocation_id: str | None = None) -> None:
        self._file, self._invocation_id = file, invocation_id
        self._inode, self._offset = 0, 0
        self._ignored: list[bytes] = []
        with suppress(OSError):
            before = file.stat()
            self._inode, self._offset = before.st_ino, before.st_size if invocation_id is None else 0

    def leave_out(self, texts: Iterable[bytes]) -> None:
        """Ignore what other runs have appended meanwhile."""
        self._ignored = list(texts)

    def errors(self) -> list[str]:
        found = (e.text for e in self.entries if e.level == "error" or (not e.level and _ERROR_START.match(e.text)))
        return [plain_error(text.strip().removeprefix("Encountered an error:")) for text in found if text.strip()]

    def sources_started(self) -> set[str]:
        """Return the sources whose freshness check started, as `source_name.table`."""
        return {found[1] for entry in self.entries if (found := _FRESHNESS_START.search(entry.text))}

    def error_in(self, node_type: str, name: str) -> str | None:
        mention = f"Error in {node_type} {name} ("
        return next((entry.text.strip() for entry in reversed(self.entries) if mention in entry.text), None)

    def batch_error(self, table: str) -> str | None:
        """Return the error of the first batch that failed in `schema.table`.

        The error names no model, but the next line from its thread about a failed batch does.
        """
        unclaimed: dict[str | None, list[str]] = {}
        for _, thread, text, _ in self.entries:
            if _BATCH_EXCEPTION in text:
                unclaimed.setdefault(thread, []).append(text.partition(_BATCH_EXCEPTION)[2].strip())
            elif failed := _BATCH_FAILED.search(text):
                errors = unclaimed.pop(thread, [])
                # In a log without threads, errors that overlap cannot be told apart.
                if len(errors) == 1 and f".{failed[1]}".endswith(f".{table}"):
                    return errors[0]
        return None

    @cached_property
    def entries(self) -> list[Entry]:
        text, wanted, entries = self._text(), self._invocation_id, []
        for line in re.findall(r'^\{"data".*', text, re.MULTILINE):
            with suppress(ValueError, KeyError, TypeError, AttributeError):
                if wanted is None or f'"{wanted}"' in line:
                    event = json.loads(line)
                    info, status = event["info"], event["data"].get("status")
                    message = without_colour(storable(info["msg"]))
                    entries.append(Entry(info["level"], info.get("thread"), message, status))
        if wanted is not None:
            text = _NEXT_INVOCATION.split(text.partition(f" | {wanted} =")[2], maxsplit=1)[0]
        _, *parts = _ENTRY.split(text)
        return entries or list(map(Entry, parts[::3], parts[1::3], parts[2::3]))

    def _text(self) -> str:
        """Return the end of what this run wrote. dbt may have rotated the file meanwhile."""
        with suppress(OSError), self._file.open("rb") as stream:
            now = self._file.stat()
            start = self._offset if now.st_ino == self._inode and now.st_size >= self._offset else 0
            stream.seek(max(start, now.st_size - _MAX_BYTES))
            text = stream.read(_MAX_BYTES)
            for other in self._ignored:
                text = text.replace(other, b"")
            return without_colour(storable(text.decode(errors="replace")))
        return ""
