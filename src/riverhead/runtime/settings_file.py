"""Read `riverhead.yml`."""

import difflib
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, get_origin

import msgspec
import yaml
from msgspec import Struct
from msgspec.structs import FieldInfo

from riverhead.domain.bounded_yaml import BoundedLoader, reporting_yaml_errors
from riverhead.domain.definitions import names_in
from riverhead.domain.errors import RiverheadError
from riverhead.domain.settings import Mistake, Settings, nested
from riverhead.domain.text import storable

FILE_NAME = "riverhead.yml"
MAX_BYTES = 1024**2
_MAX_ENTRIES = 200  # far more than there are settings
_TOP_LEVEL_KEY = re.compile(rb"^(?=[a-z_]\w* *:)", re.MULTILINE | re.IGNORECASE)
_ANY_KEY = re.compile(rb"\b(\w+) *:")


class SettingsFile(Struct, frozen=True):
    """The valid settings of a file and its mistakes, so that a mistake in one key does not disable the others."""

    settings: Settings
    stated: frozenset[str]  # the dotted keys that it names, even where it gives the default
    mistakes: tuple[Mistake, ...] = ()

    def mistake_in(self, *keys: str) -> Mistake | None:
        """Return the first mistake that may affect one of these settings or sections."""
        doubts = ((mistake, doubt) for mistake in self.mistakes for doubt in mistake.doubts)
        return next((mistake for mistake, doubt in doubts if any(_is_within(doubt, key) for key in keys)), None)

    def shared(self, *, only_stated: bool = False) -> dict[str, object]:
        """Return the shared settings that no mistake affects."""
        values = self.settings.shared().items()
        return {k: v for k, v in values if not self.mistake_in(k) and (k in self.stated or not only_stated)}


class _Entry(NamedTuple):
    key: str
    value: object = None
    error: str | None = None  # after a YAML error, `value` holds only the keys found in the text


def read_settings(path: Path) -> Settings:
    """Read a settings file, and raise `RiverheadError` for its first mistake."""
    file = read_settings_file(path)
    if file.mistakes:
        raise RiverheadError(f"{path.parent}{os.sep}{file.mistakes[0].message}")
    return file.settings


def read_settings_file(path: Path) -> SettingsFile:
    try:
        with reporting_yaml_errors(FILE_NAME):
            if path.stat().st_size > MAX_BYTES:
                raise ValueError("the file is larger than the limit of 1 MiB")
            text = path.read_bytes()
        entries = list(islice(_entries(text), _MAX_ENTRIES))
        usable, errors = _validate_entries(entries)
        if errors and (len(entries) == _MAX_ENTRIES or not (usable or errors[0].key)):
            raise RiverheadError(errors[0].error)
    except RiverheadError as error:
        return SettingsFile(Settings(), frozenset(), (Mistake(FILE_NAME, str(error), frozenset(_leaf_keys(""))),))
    mistakes = (
        Mistake(_key_name(entry.key) or FILE_NAME, entry.error or "", _affected_keys(entry, usable)) for entry in errors
    )
    stated = frozenset(key for key, value in usable.items() if value is not None)
    return SettingsFile(_convert(nested(usable)), stated, tuple(mistakes))


def _entries(text: bytes) -> Iterator[_Entry]:
    """Yield each setting by its dotted key. If the YAML is broken, each top-level key is parsed alone."""
    try:
        yield from _parse_entries(text)
    except RiverheadError as error:
        blocks, line, is_explained = _TOP_LEVEL_KEY.split(text), 0, False
        for block in blocks:
            try:
                yield from _parse_entries(b"\n" * line + block)
            except RiverheadError as block_error:
                keys = [key.decode().lower() for key in _ANY_KEY.findall(block)]
                yield _Entry(keys[0] if line or block is not blocks[0] else "", dict.fromkeys(keys), str(block_error))
                is_explained = True
            line += block.count(b"\n")
        if not is_explained:
            yield _Entry("", None, str(error))


def _parse_entries(text: bytes) -> list[_Entry]:
    with reporting_yaml_errors(FILE_NAME):
        document = storable(yaml.load(text, _Loader))
        if not isinstance(document, dict):
            _convert(document)
            return []
    sections = {key for key, field in setting_fields() if _is_section(field.type)}
    entries = []
    for key, value in document.items():
        if str(key).lower() in sections and isinstance(value, dict):
            entries += [_Entry(f"{str(key).lower()}.{name}", inner) for name, inner in value.items()]
        elif "." in str(key):
            error = f"{FILE_NAME}: unknown setting '{_key_name(key)}'; write it as nested keys, without the dots"
            entries.append(_Entry(str(key), value, error))
        elif value is not None or str(key).lower() not in sections:
            entries.append(_Entry(str(key), value))
    return entries


def _validate_entries(entries: list[_Entry]) -> tuple[dict[str, object], list[_Entry]]:
    """Return the values that can be used, by key, and the other entries with their errors."""
    counts, usable, errors = Counter(entry.key.lower() for entry in entries), {}, []
    for entry in entries:
        try:
            with reporting_yaml_errors(FILE_NAME):
                if entry.error:
                    raise RiverheadError(entry.error)
                if counts[entry.key.lower()] > 1:
                    raise ValueError(f"'{entry.key}' is set twice")
                _convert(nested({entry.key: entry.value}))
            usable[entry.key.lower()] = entry.value
        except RiverheadError as error:
            errors.append(entry._replace(error=str(error)))
    return usable, errors


def _affected_keys(entry: _Entry, usable: Collection[str]) -> frozenset[str]:
    """Return the settings that an invalid entry may have meant. Its keys may be misspelled or wrongly indented."""
    key, inside = entry.key.lower(), set(_keys_in(entry.value))
    known = [name for name, _ in setting_fields()]
    by_name = {name.rpartition(".")[2]: name for name in reversed(known)}
    if key in known:
        meant = [key]
    else:
        section, _, name = key.rpartition(".")
        by_name |= {each.rpartition(".")[2]: each for each in known if each.rpartition(".")[0] == section}
        meant = [by_name[nearest] for nearest in difflib.get_close_matches(name, by_name, n=1)]
    meant += inside & set(Settings.__struct_fields__)
    doubts = {key, *(leaf for each in meant for leaf in _leaf_keys(each))}.difference(usable)
    return frozenset(doubts | ({"monitors"} if "blocking" in {key, *inside} else set()))


def _keys_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (str(key).lower() for key in value)
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _keys_in(inner)


def _leaf_keys(section: str) -> Iterator[str]:
    return (key for key, field in setting_fields() if _is_within(key, section) and not _is_section(field.type))


def _is_within(key: str, section: str) -> bool:
    return not section or key == section or key.startswith(f"{section}.")


def _convert(document: object) -> Settings:
    settings = msgspec.convert(_normalize_keys(document, Settings, ""), Settings, strict=False)
    try:
        settings.shared()
    except TypeError:  # JSON has no such keys, so it could not be stored
        raise ValueError("a key such as `on`, `no`, `true` or `null` must be in quotes") from None
    return settings


class _Loader(BoundedLoader):
    """Rejects duplicate keys, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if (name := str(key.value).lower()) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is set twice", problem_mark=key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)


def _normalize_keys(written: object, shape: Any, prefix: str) -> object:
    """Put keys in lower case, drop empty values, and reject a key that is not a setting."""
    if written is None:
        return {}
    if get_origin(shape) is dict and not isinstance(written, dict):
        raise ValueError(f"`{prefix[:-1]}` must be a mapping of keys and values; see docs/reference/settings.md")
    if get_origin(shape) is list and not isinstance(written, list):  # one entry, or names between commas
        return names_in(written) if isinstance(written, str) else [written]
    if not (isinstance(written, dict) and _is_section(shape)):
        return written
    shapes = {field.name: field.type for field in msgspec.structs.fields(shape)}
    known = {}
    for key, value in written.items():
        name = str(key).lower()
        if name not in shapes:
            raise ValueError(f"unknown setting '{prefix}{_key_name(key)}'; did you mean '{_nearest(prefix + name)}'?")
        if value is not None:
            known[name] = _normalize_keys(value, shapes[name], f"{prefix}{name}.")
    return known


def setting_fields(shape: Any = Settings, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Yield every setting and section with its dotted key."""
    for field in msgspec.structs.fields(shape):
        yield prefix + field.name, field
        if _is_section(field.type):
            yield from setting_fields(field.type, f"{prefix}{field.name}.")


def _is_section(shape: Any) -> bool:
    return isinstance(shape, type) and issubclass(shape, Struct)


def _key_name(key: object) -> str:
    """Return a key's name alone. Without a space after the colon, YAML includes the value, which may be a secret."""
    return re.split(r"[:=]", str(key))[0][:100]


def _nearest(key: str) -> str:
    return difflib.get_close_matches(key, dict(setting_fields()), n=1, cutoff=0)[0]
