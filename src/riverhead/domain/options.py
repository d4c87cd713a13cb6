"""The one reader of options as people type them, for monitors, pipeline metrics, channels, routes and digests."""

import difflib
from collections.abc import Collection
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec
from msgspec import Struct
from msgspec.structs import FieldInfo, asdict

from riverhead.domain.errors import RiverheadError
from riverhead.domain.values import as_list

S = TypeVar("S", bound=Struct)
_MAX_LISTED = 10


def read_options(shape: type[S], written: object, base: S | None = None, *, owner: str = "the entry") -> S:
    """Return the options as a struct, with those of `base` for any that are left out. Raise `RiverheadError`.

    Keys and the words of a `Literal` may be in any letter case, and a tuple may be given as one value. A function
    in a field's `Annotated` type converts what was typed, and raises `ValueError` if it cannot.
    """
    fields, values = _fields(shape), asdict(base) if base else {}
    for key, value in lower_keys(written, owner).items():
        name = match_choice(key, fields, "option")
        try:
            values |= {} if value is None else {name: _read(fields[name].type, value, name)}
        except (ValueError, TypeError, OverflowError) as error:
            raise RiverheadError(f"{name}: {error}") from None
    if missing := [name for name, field in fields.items() if field.required and values.get(name) in (None, [])]:
        raise RiverheadError(f"{owner} needs {' and '.join(missing)}")
    try:
        return msgspec.convert(values, shape, strict=False)
    except msgspec.ValidationError as error:
        raise RiverheadError(str(error).replace("`$.", "`")) from None


def match_choice(word: object, choices: Collection[str], what: str) -> str:
    """Return a word in lower case, or raise `RiverheadError` if it is none of the choices."""
    name = str(word).strip().lower()
    if name not in choices:
        nearest = difflib.get_close_matches(name, list(choices), n=1, cutoff=0)[0]
        listed = f" (choices: {', '.join(choices)})" if len(choices) <= _MAX_LISTED else ""
        raise RiverheadError(f"unknown {what} '{word}'; the closest match is '{nearest}'{listed}")
    return name


def lower_keys(written: object, what: str) -> dict[str, Any]:
    if written is not None and not isinstance(written, dict):
        raise RiverheadError(f"{what} must be a mapping of option names to values")
    return {str(key).lower(): value for key, value in (written or {}).items()}


@cache
def _fields(shape: type[Struct]) -> dict[str, FieldInfo]:
    return {field.name: field for field in msgspec.structs.fields(shape)}


def _read(shape: Any, value: object, name: str) -> object:
    origin, args = get_origin(shape), get_args(shape)
    if origin is Annotated and callable(args[-1]):
        return args[-1](value)
    if origin in (Annotated, Union, UnionType):
        return _read(args[0], value, name)
    if origin is tuple:
        return list(dict.fromkeys(_read(args[0], each, name) for each in as_list(value)))
    return match_choice(value, args, name) if origin is Literal else value
