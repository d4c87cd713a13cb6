"""dbt writes secrets into its artifacts in clear text. They are masked before anything is kept."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar, cast

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from riverhead.domain.text import storable

MASK = "*****"
# A shorter value would mask ordinary words and numbers in SQL.
SHORTEST_MASKED_IN_TEXT = 8

T = TypeVar("T")

# A bare "key" is left out: `unique_key` and `partition_key` hold column names.
_SECRET_NAME = re.compile(
    r"secret|passw(or)?d|passphrase|credential|token(?!s|iz)|webhook|bearer|authorization"
    r"|(api|access|account|private|signing|encryption|licen[sc]e|ssh|hash|auth)_?key|conn(ection)?_?str"
    r"|(?<![a-z])(pwd|pass|auth|dsn|salt)(?![a-z])",
    re.IGNORECASE,
)
_HARMLESS_ENDING = re.compile(r"_(schema|database|table|column|model|date|days|count|enabled|type)s?$", re.IGNORECASE)
# What identifies a node stays as it is, even if a password happens to be the same word.
_IDENTITY = frozenset(
    "unique_id type name package parents subject database schema table_name relation_name alias source_name".split()
)


class Secrets:
    def __init__(self, environ: Mapping[str, str], variables: Iterable[Mapping[str, Any]] = ()) -> None:
        self._values = {v for name, v in environ.items() if v and name.startswith("DBT_ENV_SECRET")}
        for mapping in variables:
            self._values.update(_secret_values(mapping, named_secret=False))
        long = {value for value in self._values if len(value) >= SHORTEST_MASKED_IN_TEXT}
        spellings = {spelling for value in long for spelling in _spellings(value)}
        self._in_text = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
        self._in_json = [msgspec.json.encode(storable(spelling))[1:-1] for spelling in spellings]

    def mask(self, value: T) -> T:
        """Mask the secrets in a text, or in every text of a JSON-like value or domain type."""
        return cast(T, self._mask(value)) if self._in_text else value

    def mask_vars(self, value: Any, *, named_secret: bool = False) -> Any:
        """Mask dbt vars. A whole value that is secret is masked however short it is."""
        if isinstance(value, dict):
            return {
                name: self.mask_vars(inner, named_secret=named_secret or _suggests_secret(name))
                for name, inner in value.items()
            }
        if isinstance(value, list):
            return [self.mask_vars(inner, named_secret=named_secret) for inner in value]
        if _can_be_secret(value) and (named_secret or str(value) in self._values):
            return MASK
        return self._mask(value)

    def _mask(self, value: object) -> object:
        if isinstance(value, str):
            for secret in self._in_text:
                value = value.replace(secret, MASK)
            return value
        if isinstance(value, dict):
            return {self._mask(name): self._mask(inner) for name, inner in value.items()}
        if isinstance(value, Struct):
            encoded = msgspec.json.encode(value)
            if not any(secret in encoded for secret in self._in_json):
                return value
            fields = asdict(value).items()
            return replace(value, **{name: self._mask(inner) for name, inner in fields if name not in _IDENTITY})
        if isinstance(value, list | tuple):
            return type(value)(map(self._mask, value))
        return value


def _suggests_secret(name: object) -> bool:
    spelled = str(name).replace("-", "_")
    return _SECRET_NAME.search(spelled) is not None and _HARMLESS_ENDING.search(spelled) is None


def _can_be_secret(value: object) -> bool:
    return value is not None and value != "" and not isinstance(value, bool)


def _secret_values(value: object, *, named_secret: bool) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _secret_values(inner, named_secret=named_secret or _suggests_secret(name))
    elif isinstance(value, list):
        for inner in value:
            yield from _secret_values(inner, named_secret=named_secret)
    elif named_secret and _can_be_secret(value):
        yield str(value)


def _spellings(secret: str) -> set[str]:
    """The secret as it is, and as SQL, a shell and JSON would escape it."""
    escaped = secret.replace("\\", "\\\\")
    return {
        secret,
        secret.replace("'", "''"),
        secret.replace("'", "'\"'\"'"),
        escaped.replace("'", "\\'"),
        escaped.replace('"', '\\"').replace("\n", "\\n"),
    }
