"""Normalise the names of column types, so that synonyms compare equal."""

import re
from collections.abc import Mapping
from functools import lru_cache

from riverhead.domain.tables import TypeClass

# Spellings that mean one thing wherever they are accepted. An engine adds its own.
_SYNONYMS = {
    **dict.fromkeys(("character varying", "char varying", "varchar", "nvarchar", "varchar2", "string"), "text"),
    **dict.fromkeys(("character", "bpchar", "nchar"), "char"),
    **dict.fromkeys(("int", "int4", "int32"), "integer"),
    **dict.fromkeys(("int8", "int64", "long"), "bigint"),
    **dict.fromkeys(("int2", "int16", "short"), "smallint"),
    **dict.fromkeys(("numeric", "number", "dec"), "decimal"),
    **dict.fromkeys(("double precision", "float8", "float64", "float"), "double"),
    **dict.fromkeys(("float4", "float32"), "real"),
    **dict.fromkeys(("timestamp without time zone", "timestamp_ntz", "datetime", "datetime64"), "timestamp"),
    **dict.fromkeys(("record", "row", "tuple"), "struct"),
    "timestamp with time zone": "timestamptz",
    "time without time zone": "time",
    "time with time zone": "timetz",
    "bool": "boolean",
}
_NAMES = {
    TypeClass.NUMBER: "tinyint smallint integer bigint hugeint utinyint usmallint uinteger ubigint uhugeint "
    "int128 int256 uint8 uint16 uint32 uint64 uint128 uint256 decimal bignumeric real double",
    TypeClass.TEXT: "text char citext",
    TypeClass.BOOLEAN: "boolean",
    TypeClass.DATE: "date",
    TypeClass.TIMESTAMP: "timestamp timestamp_s timestamp_ms timestamp_ns datetime2",
    TypeClass.INSTANT: "timestamptz timestamp_tz timestamp_ltz datetimeoffset",
}
_CLASSES = {name: type_class for type_class, names in _NAMES.items() for name in names.split()}
# These say how a value is stored or compared, and leave its type as it is.
_WRAPPER = re.compile(r"\b(?:(?:nullable|lowcardinality)\(|simpleaggregatefunction\(\w+,)((?:[^()]|\([^()]*\))*)\)")
_SUFFIX = re.compile(r" (?:not null|null|unsigned|collate \S+)(?=$|[ ,>)])")
_ZONED = re.compile(r"\btimestamp\((?:(\d),)?'[^']*'\)")
_CONTAINER = re.compile(r"(array|struct|map|object|vector)\b|.*\[\d*\]$")
_SIZE = re.compile(r"\((?:[\d,]+|max)\)")
_SIZE_BEFORE_ZONE = re.compile(r"(\(\d+\)) ?(with(?:out)? time zone)")


class TypeNames:
    def __init__(self, synonyms: Mapping[str, str] | None = None, implied: Mapping[str, str] | None = None) -> None:
        """Add an engine's synonyms. `implied` rewrites, by pattern, the sizes that the engine fills in or drops."""
        self._synonyms = _SYNONYMS | dict(synonyms or {})
        self._implied = {r"decimal\((\d+)\)": r"decimal(\1,0)", **(implied or {})}
        self._normalise = lru_cache(maxsize=1_024)(self._normalised)  # a warehouse has many columns of few types
        self._spellings = re.compile(rf"\b(?:{'|'.join(sorted(self._synonyms, key=len, reverse=True))})\b")

    def bare(self, data_type: str) -> str:
        """Return the type's usual name, without length or precision."""
        return _SIZE.sub("", self._normalise(data_type))

    def type_class(self, data_type: str) -> TypeClass:
        return _CLASSES.get(self.bare(data_type), TypeClass.OTHER)

    def same(self, declared: str, found: str) -> bool:
        """Return whether two types match. A declared type with no length or precision matches any.

        So does a container that does not name its elements, on either side: engines and generators leave them out.
        """
        wanted, actual = self._normalise(declared), self._normalise(found)
        return wanted in (actual, self.bare(found), _container(actual)) or actual == _container(wanted)

    def _normalised(self, data_type: str) -> str:
        text = " ".join(data_type.lower().replace('"', "").replace("`", "").split())
        text = _SIZE_BEFORE_ZONE.sub(r" \2\1", re.sub(r" ?([(),<>:\[\]]) ?", r"\1", _SUFFIX.sub("", text)))
        while (unwrapped := _WRAPPER.sub(r"\1", text)) != text:
            text = unwrapped
        text = self._spellings.sub(lambda match: self._synonyms[match[0]], text)
        text = _ZONED.sub(lambda match: f"timestamptz({match[1]})" if match[1] else "timestamptz", text)
        for pattern, meaning in self._implied.items():
            text = re.sub(pattern, meaning, text)
        return text


def _container(data_type: str) -> str | None:
    match = _CONTAINER.match(data_type)
    return match and ("array" if data_type.endswith("]") else match[1])
