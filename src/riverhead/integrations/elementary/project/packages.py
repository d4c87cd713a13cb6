"""Replace Elementary's package with the stub, in a project's list of packages and in its lock file."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from riverhead.domain.elementary_tests import STUB_FOLDER
from riverhead.domain.errors import RiverheadError
from riverhead.domain.monitors import ELEMENTARY
from riverhead.integrations.elementary.project.yaml_file import YamlFile, child

Entry = dict[str, Any]

LOCK = "package-lock.yml"
_HASH = "sha1_hash"
_STUB: Entry = {"local": STUB_FOLDER}
_ADDRESS = re.compile(r"[/:](dbt-data-reliability([/.].*)?|elementary(\.git)?/?)$", re.IGNORECASE)
# The kinds of entries, with the fields that dbt fills in before it hashes one.
_GIT: Entry = {"revision": None, "warn-unpinned": None, "subdirectory": None}
_KINDS: dict[str, Entry] = {
    "package": {"install_prerelease": False},
    "git": _GIT,
    "private": _GIT | {"provider": None},
    "tarball": {},
    "local": {},
}
# The fields that dbt v2 hashes, in its order.
_V2_FIELDS = (*_KINDS, "version", "install_prerelease", "provider", *_GIT)


class Packages:
    def __init__(self, folder: Path, install_folder: Path) -> None:
        self._folder = folder
        self._install_folder = install_folder
        self._file = _list_file(folder)
        self._entries = _entries(self._file)
        self._lock = YamlFile(folder / LOCK)
        self._locked = _entries(self._lock)
        # A way of hashing is trusted only if it reproduces the lock's current hash.
        stored = self._lock.data.get(_HASH)
        self._hash = next((way for way in (_hash, _hash_of_v2) if way(self._entries) == stored), None)
        self._lock_is_current = self._hash is not None

    def swapped(self) -> dict[Path, bytes]:
        """Return the new text of each file that must change."""
        listed = [index for index, entry in enumerate(self._entries) if self._is_elementary(entry, self._folder)]
        if len(listed) > 1:
            raise RiverheadError(f"{self._file.path} lists Elementary more than once; remove all but one entry")
        if self._has_stub():
            return {}
        self._refuse_if_needed_by_another(is_listed=bool(listed))
        listing, entries = _swap(self._file, listed[0] if listed else None, _STUB, keep_as_comment=True)
        by_hand = f"Replace Elementary's entry with `local: {STUB_FOLDER}`"
        changes = {self._file.path: self._file.checked(listing, self._file.data | {"packages": entries}, by_hand)}
        if self._lock.text:
            changes[self._lock.path] = self._swapped_lock(entries)
        return changes

    def loses_pins(self) -> bool:
        """Return whether `dbt deps` will resolve every version again, because the lock's hash is out of date."""
        pinned = any("local" not in entry and not self._is_elementary(entry, self._folder) for entry in self._locked)
        return pinned and not self._lock_is_current and not self._has_stub()

    def lists(self, package: str) -> bool:
        written = (str(entry.get(key, "")) for entry in self._entries for key in (*_KINDS, "name"))
        return any(package in text.replace("-", "_") for text in written)

    def others(self) -> list[Path]:
        """Return the folders of the other packages that are on disk."""
        local = (self._folder / str(entry["local"]) for entry in self._entries if "local" in entry)
        folders = {folder.resolve() for folder in (*local, *self._install_folder.glob("*"))}
        return sorted(folder for folder in folders if _name_of(folder) not in (None, ELEMENTARY))

    def _has_stub(self) -> bool:
        return any(self._is_stub(entry, self._folder) for entry in self._entries)

    def _is_stub(self, entry: Entry, base: Path) -> bool:
        return "local" in entry and (base / str(entry["local"])).resolve() == (self._folder / STUB_FOLDER).resolve()

    def _is_elementary(self, entry: Entry, base: Path) -> bool:
        if "local" in entry:
            folder = base / str(entry["local"])
            if name := _name_of(folder):
                return name == ELEMENTARY
        # A fork can have any address, but the lock knows its name.
        same = (locked for locked in self._locked if _place(locked) == _place(entry))
        if name := next((known["name"] for known in (entry, *same) if known.get("name")), None):
            return bool(name == ELEMENTARY)
        return self._is_stub(entry, base) or any(_ADDRESS.search(f"/{part}") for part in _place(entry))

    def _refuse_if_needed_by_another(self, *, is_listed: bool) -> None:
        """Raise if another package installs Elementary, since dbt allows only one package of each name."""
        needing = list(self._needing_elementary())
        locked = any(self._is_elementary(entry, self._folder) for entry in self._locked)
        if needing or (locked and self._lock_is_current and not is_listed):
            raise RiverheadError(
                f"{f'the package {needing[0]}' if needing else 'another package'} depends on Elementary, so"
                " Riverhead's stub cannot replace Elementary. Remove that dependency, or keep Elementary and run"
                " `riverhead init` without --elementary. Riverhead reads your Elementary tests either way"
            )

    def _needing_elementary(self) -> Iterator[str | None]:
        for folder in self.others():
            entries = _entries(_list_file(folder))
            if any(self._is_elementary(entry, folder) and not self._is_stub(entry, folder) for entry in entries):
                yield _name_of(folder)

    def _swapped_lock(self, listed: list[Entry]) -> bytes:
        index = next((i for i, entry in enumerate(self._locked) if self._is_elementary(entry, self._folder)), None)
        # Only dbt 1.10 and later allow a name here.
        stub = _STUB | {"name": ELEMENTARY} if any("name" in entry for entry in self._locked) else _STUB
        text, entries = _swap(self._lock, index, stub, keep_as_comment=False)
        expected = self._lock.data | {"packages": entries}
        if self._hash:
            expected[_HASH] = self._hash(listed)
            text = text.replace(self._lock.data[_HASH], expected[_HASH])
        return self._lock.checked(text, expected, "Delete this file")


def _swap(file: YamlFile, index: int | None, stub: Entry, *, keep_as_comment: bool) -> tuple[str, list[Entry]]:
    """Return the file's new text, and the entries that it should then hold."""
    entries, node = _entries(file), child(file.root, "packages")
    fields = [f"{key}: {value}" for key, value in stub.items()]
    if node and index is not None:
        text = file.with_item_replaced(node, index, fields, keep_as_comment=keep_as_comment)
        return text, [*entries[:index], stub, *entries[index + 1 :]]
    flow = "{" + ", ".join(fields) + "}"
    if node and file.data.get("packages") is not None:
        return file.with_first(node, flow), [stub, *entries]
    return file.with_key("packages", "  - " + "\n    ".join(fields), f"[{flow}]"), [stub]


def _list_file(folder: Path) -> YamlFile:
    usual, other = YamlFile(folder / "packages.yml"), YamlFile(folder / "dependencies.yml")
    if "packages" in usual.data and "packages" in other.data:
        raise RiverheadError(f"{folder}: dbt allows `packages` in packages.yml or in dependencies.yml, not in both")
    return other if "packages" in other.data else usual


def _entries(file: YamlFile) -> list[Entry]:
    entries = file.data.get("packages")
    if entries is not None and not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        raise RiverheadError(f"{file.path}: `packages` must be a list of packages")
    return entries or []


def _name_of(folder: Path) -> str | None:
    file = folder / "dbt_project.yml"
    return YamlFile(file).data.get("name") if file.is_file() else None


def _place(entry: Entry) -> list[str]:
    return [str(entry[key]) for key in (*_KINDS, "subdirectory") if entry.get(key)]


def _hash(entries: list[Entry]) -> str:
    """Hash the entries as dbt 1 does when they hold no Jinja."""
    filled = (
        next((fields for kind, fields in _KINDS.items() if kind in entry), {}) | entry | {"unrendered": entry}
        for entry in entries
    )
    return _sha1(json.dumps(entry, sort_keys=True, default=str) for entry in filled)


def _hash_of_v2(entries: list[Entry]) -> str:
    known = ({key: entry[key] for key in _V2_FIELDS if entry.get(key) is not None} for entry in entries)
    return _sha1(json.dumps(entry, separators=(",", ":"), ensure_ascii=False, default=str) for entry in known)


def _sha1(lines: Iterable[str]) -> str:
    return hashlib.sha1("\n".join(sorted(lines)).encode(), usedforsecurity=False).hexdigest()
