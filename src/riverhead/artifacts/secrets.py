"""Mask secrets before anything is stored, since dbt writes variables into its artifacts in clear text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast
from urllib.parse import quote, unquote

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from riverhead.domain.definitions import Definition
from riverhead.domain.text import storable
from riverhead.privacy.core.credentials import (
    MASK,
    NOT_A_SECRET,
    credentials_in,
    is_secret,
    is_secret_name,
    mask_credentials,
    may_be_secret_key,
)
from riverhead.privacy.core.names import AMBIGUOUS_KINDS, personal_kind
from riverhead.privacy.core.values import is_numeric_key, kind_of_value

__all__ = ["MASK", "Secrets"]

# A shorter value would mask ordinary words and numbers in SQL, unless it mixes letters with digits.
_MIN_MASKED_LENGTH, _MIN_MIXED_LENGTH = 8, 6

T = TypeVar("T")

# What identifies a node stays as it is, even if a password happens to be the same word.
_IDENTITY = frozenset(
    "unique_id type name package parents subject database schema table_name relation_name alias source_name".split()
)
_WORD = re.compile(r"[a-z_]+|[A-Z_]+|\d+")
_SLUG = re.compile(r"[a-z\d_.:/=,-]+|[A-Z\d_-]+")
_ESCAPE = re.compile(r"\\[nrt]")
_MIXED = re.compile(r"(?=.*\d)(?=.*[^\W\d_]).*")
# These name whoever runs the job, which errors and triggers are meant to show.
_OPERATOR_NAME = re.compile(r"(?i)(?:^|_)(?:user|username|login|actor|author|committer|owner)$|^git|^ci_|^build")
_VARIABLE_CALL = re.compile(r"""\{\{-?\s*(?:env_)?var\(\s*['"](\w+)['"][^{}]{0,200}\}\}""")
_CONTEXT, _MIN_CONTEXT = 40, 8  # characters of SQL before a call, by which its value is found


class Secrets:
    """Holds the values to mask. Those of `DBT_ENV_SECRET_*` are certain, and the others are guessed from names."""

    def __init__(self, environ: Mapping[str, str], variables: Iterable[Mapping[str, Any]] = ()) -> None:
        self._certain = {v for name, v in environ.items() if v and name.startswith("DBT_ENV_SECRET")}
        named = [entry for mapping in variables for entry in _leaves(mapping)]
        self._from_vars = {value for name, value, is_named in named if is_named or is_secret(name, value)}
        from_process = {value for name, value in environ.items() if is_secret(name, value)}
        texts = (*environ.values(), *(value for _, value, _ in named))
        in_urls = {form for text in texts for a, b in credentials_in(text) for form in (text[a:b], unquote(text[a:b]))}
        guesses = self._from_vars | from_process | in_urls
        self._guessed = {value for value in guesses if not NOT_A_SECRET.fullmatch(value)}
        # These vary with who runs dbt and how, so they must not change a definition.
        candidates = [(name, value) for name, value, _ in named]
        candidates += [(name, value) for name, value in environ.items() if not _OPERATOR_NAME.search(name)]
        self._run_specific = {value for name, value in candidates if _is_personal(name, value)}
        short = {(n, v) for n, v, is_named in named if (is_named or _is_personal(n, v)) and not _is_distinctive(v)}
        self._after = {(rf"""\b{re.escape(name)}\\?["']?\s*[:=]\s*[\\"']{{0,6}}""", value) for name, value in short}
        self._compile()

    def learn(self, names: Iterable[str | None], code: Sequence[tuple[str, str | None]]) -> None:
        """Take into account a project's names, and the source of each node with its compiled SQL.

        A guess that is one of the project's own words is dropped: masking it would make unchanged SQL look edited.
        And the SQL shows what a secret variable held, even if this process does not have it.
        """
        project_names, source = set(names), "\0".join(raw for raw, _ in code)
        self._guessed -= {v for v in self._guessed if v in project_names or (_WORD.fullmatch(v) and v in source)}
        all_compiled = [compiled for _, compiled in code if compiled]
        for raw, compiled in code:
            for before, value in _rendered_secrets(raw, compiled, all_compiled) if "var(" in raw else ():
                self._run_specific.add(value)
                self._after |= set() if _is_distinctive(value) else {(re.escape(before), value)}
        self._run_specific -= {v for v in self._run_specific if v in project_names or _is_written_in(source, v)}
        self._compile()

    def mask(self, value: T) -> T:
        """Mask the secrets in a text, or in every text of a JSON-like value or domain type."""
        return cast(T, (self._in_definitions if isinstance(value, Definition) else self._in_any).mask(value))

    def mask_vars(self, value: Any, *, name: str = "", named_secret: bool = False, personal: bool = False) -> Any:
        """Mask dbt vars. A whole value that is secret, or personal if that is asked for, is masked however short."""
        if isinstance(value, dict):
            return {
                key: self.mask_vars(
                    inner, name=str(key), named_secret=named_secret or is_secret_name(str(key)), personal=personal
                )
                for key, inner in value.items()
            }
        if isinstance(value, list):
            return [self.mask_vars(inner, name=name, named_secret=named_secret, personal=personal) for inner in value]
        text = str(value)
        is_secret_var = text in self._from_vars and (_is_distinctive(text) or is_secret(name, text))
        is_known = text in self._certain or is_secret_var
        if _can_be_secret(value) and (named_secret or is_known or (personal and _is_personal(name, text))):
            return MASK
        return self.mask(value)

    def _compile(self) -> None:
        certain = {value for value in self._certain if len(value) >= _MIN_MASKED_LENGTH}
        self._in_definitions = _Masker(certain, self._guessed, set())
        self._in_any = _Masker(certain, self._guessed | self._run_specific, self._after)


class _Masker:
    def __init__(self, certain: set[str], guessed: set[str], after: set[tuple[str, str]]) -> None:
        guessed = set(filter(_is_distinctive, guessed - certain))
        # A word, a number or a short value is masked only as a whole word.
        alone = {value for value in guessed if _WORD.fullmatch(value) or len(value) < _MIN_MASKED_LENGTH}
        spellings = {spelling for value in certain | (guessed - alone) for spelling in _spellings(value)}
        self._anywhere = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
        placed = sorted(after | {(r"(?<!\w)", value) for value in alone})
        self._placed = [(value, rf"({before}){re.escape(value)}(?!\w)") for before, value in placed]
        self._in_json = [_as_json(storable(text))[1:-1] for text in {*spellings, *(value for _, value in placed)}]
        self._masked: dict[str, str] = {}  # results repeat the manifest's SQL, and each other's responses

    def mask(self, value: object) -> object:
        if isinstance(value, str):
            return self._masked.get(value) or self._masked.setdefault(value, self._mask_text(value))
        if isinstance(value, dict):
            return {self.mask(name): self.mask(inner) for name, inner in value.items()}
        if isinstance(value, Struct):
            encoded = _as_json(value)
            if not (any(secret in encoded for secret in self._in_json) or credentials_in(_ESCAPE.sub(" ", encoded))):
                return value
            fields = asdict(value).items()
            return replace(value, **{name: self.mask(inner) for name, inner in fields if name not in _IDENTITY})
        if isinstance(value, list | tuple):
            return type(value)(map(self.mask, value))
        return value

    def _mask_text(self, text: str) -> str:
        for secret in self._anywhere:
            text = text.replace(secret, MASK)
        for secret, pattern in self._placed:
            text = re.sub(pattern, rf"\1{MASK}", text) if secret in text else text
        return mask_credentials(text)


def _as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _is_distinctive(value: str) -> bool:
    is_mixed = len(value) >= _MIN_MIXED_LENGTH and _MIXED.fullmatch(value[:_MIN_MASKED_LENGTH]) is not None
    return is_mixed or len(value) >= _MIN_MASKED_LENGTH


def _is_personal(name: str, value: str) -> bool:
    """Return whether a variable's value is personal data.

    A tenant in `client_name: acme` and a server in `VAULT_ADDR` are not people, and they tell runs apart.
    """
    kind = personal_kind(name) if value and "{" not in value and not personal_kind(value) else None
    is_named = kind is not None and not (kind in AMBIGUOUS_KINDS and _SLUG.fullmatch(value))
    return is_named or (kind_of_value(value) is not None and not is_numeric_key(name, value))


def _is_written_in(source: str, value: str) -> bool:
    return _is_distinctive(value) and value in source


def _can_be_secret(value: object) -> bool:
    return value is not None and value != "" and not isinstance(value, bool)


def _leaves(value: object, name: str = "", *, is_named: bool = False) -> Iterator[tuple[str, str, bool]]:
    """Yield each var's name and value, and whether its name or one above it is that of a secret."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _leaves(inner, str(key), is_named=is_named or is_secret_name(str(key)))
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, name, is_named=is_named)
    elif _can_be_secret(value):
        yield name, str(value), is_named


def _rendered_secrets(raw: str, compiled: str | None, all_compiled: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the value of each secret variable that stands in a string literal, with the text before it."""
    for call in _VARIABLE_CALL.finditer(raw):
        if not (is_secret_name(call[1]) or may_be_secret_key(call[1])):
            continue
        before = raw[max(0, call.start() - _CONTEXT) : call.start()].rpartition("}")[2].lstrip()
        after = raw[call.end() : call.end() + _CONTEXT].partition("{")[0].rstrip()
        # A macro has no compiled SQL of its own.
        texts = [compiled] if compiled else all_compiled if len(before) >= _MIN_CONTEXT and "macro" in raw else []
        if "'" in before and "'" in after:
            pattern = rf"{re.escape(before)}([^'\n]{{1,4096}}?){re.escape(after)}"
            values = {value for text in texts for value in re.findall(pattern, text)}
            value = values.pop() if len(values) == 1 else ""
            if value and is_secret(call[1], value) and not NOT_A_SECRET.fullmatch(value) and value != MASK:
                yield before, value


def _spellings(secret: str) -> set[str]:
    """Return the secret as it is, and as SQL, a shell, JSON and a URL would escape it."""
    escaped = secret.replace("\\", "\\\\")
    return {
        secret,
        secret.strip() if len(secret.strip()) >= _MIN_MASKED_LENGTH else secret,
        secret.replace("'", "''"),
        secret.replace("'", "'\"'\"'"),
        escaped.replace("'", "\\'"),
        escaped.replace('"', '\\"').replace("\n", "\\n"),
        quote(storable(secret), safe=""),
    }
