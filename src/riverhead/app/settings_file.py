"""Reading `riverhead.yml`."""

import difflib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_origin

import msgspec
import yaml
from msgspec import Struct
from msgspec.structs import FieldInfo

from riverhead.domain.bounded_yaml import BoundedLoader, naming_mistakes
from riverhead.domain.definitions import names_in
from riverhead.domain.errors import RiverheadError
from riverhead.domain.settings import Settings
from riverhead.domain.text import storable

FILE_NAME = "riverhead.yml"
MAX_BYTES = 1024**2


def read_settings(path: Path) -> Settings:
    return _read(path)[0]


def stated_settings(path: Path) -> dict[str, object]:
    """The shared settings that the file names, by dotted key, even where it gives the default."""
    settings, written = _read(path)
    named = {
        *written,
        *(f"{name}.{key}" for name, inner in written.items() if isinstance(inner, dict) for key in inner),
    }
    return {key: value for key, value in settings.shared().items() if key in named}


def usable_settings(path: Path) -> tuple[Settings, dict[str, str]]:
    """Without the top-level keys that have a mistake, and with the mistake in each of those."""
    with naming_mistakes(path):
        written, mistakes = _document(path), {}
        if isinstance(written, dict):
            for key, value in written.items():
                try:
                    with naming_mistakes(path):
                        _converted({key: value})
                except RiverheadError as error:
                    mistakes[str(key).lower()] = str(error)
            written = {key: value for key, value in written.items() if str(key).lower() not in mistakes}
        return _converted(written)[0], mistakes


def _read(path: Path) -> tuple[Settings, Any]:
    with naming_mistakes(path):
        return _converted(_document(path))


def _document(path: Path) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError("larger than the limit of 1 MiB")
    return storable(yaml.load(path.read_bytes(), _Loader))


def _converted(document: object) -> tuple[Settings, Any]:
    written = _known_keys(document, Settings, "")
    settings = msgspec.convert(written, Settings, strict=False)
    try:
        settings.shared()
    except TypeError:  # JSON has no such keys, so it could not be stored
        raise ValueError("a key such as on, no, true or null must be in quotes") from None
    return settings, written


class _Loader(BoundedLoader):
    """PyYAML lets the last of two equal keys win without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if (name := str(key.value).lower()) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is set twice", problem_mark=key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)


def _known_keys(written: object, shape: Any, prefix: str) -> object:
    """Take keys in any letter case, drop empty values, and refuse a key that is not a setting."""
    if written is None:
        return {}
    if get_origin(shape) is list and not isinstance(written, list):  # one entry, or names between commas
        return names_in(written) if isinstance(written, str) else [written]
    if not (isinstance(written, dict) and _is_section(shape)):
        return written
    shapes = {field.name: field.type for field in msgspec.structs.fields(shape)}
    known = {}
    for key, value in written.items():
        name = str(key).lower()
        if name not in shapes:
            raise ValueError(f"unknown setting '{prefix}{key}'; the nearest known one is '{_nearest(prefix + name)}'")
        if value is not None:
            known[name] = _known_keys(value, shapes[name], f"{prefix}{name}.")
    return known


def setting_fields(shape: Any = Settings, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every setting and section, by its dotted key."""
    for field in msgspec.structs.fields(shape):
        yield prefix + field.name, field
        if _is_section(field.type):
            yield from setting_fields(field.type, f"{prefix}{field.name}.")


def _is_section(shape: Any) -> bool:
    return isinstance(shape, type) and issubclass(shape, Struct)


def _nearest(key: str) -> str:
    return difflib.get_close_matches(key, dict(setting_fields()), n=1, cutoff=0)[0]
