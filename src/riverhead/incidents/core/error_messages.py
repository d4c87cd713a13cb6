"""Extract facts from the error messages of dbt and of warehouses."""

import re

_FRAME = re.compile(
    r"^\s*(\w+ Error( in \w+ \S+( \(.*\))?)?:?|\d+ \(\w+\): .*compilation error:|compiled (code|SQL) at .*|\^+)\s*$"
)
_ASIDE = re.compile(r"^\s*(LINE \d+|HINT|DETAIL|Candidate|Did you mean|>|--> |\(in \S+:\d+\))", re.IGNORECASE)
_CONNECTION = re.compile(
    r"(could not|couldn't|cannot|failed to|unable to) (connect|establish|translate host|set lock)"
    r"|connection (\w+ )*?(refused|reset|closed|aborted|timed out|lost|failed|error)|connection to server .* failed"
    r"|(server closed|terminating|lost) (the )?connection|too many (connections|clients)|ssl (syscall )?error"
    r"|max retries exceeded|name or service not known|the database system is (starting up|shutting down)"
    r"|authentication failed|(token|session) (has )?expired|incorrect username or password|no active warehouse",
    re.IGNORECASE,
)
# Snowflake's "does not exist or not authorized" is nearly always the former.
_PERMISSION = re.compile(
    r"permission[ _]denied( for \w+)?|access denied"
    r"|insufficient[ _](privileges|permissions)|must be owner|(?<!or )not authorized",
    re.IGNORECASE,
)
_QUOTES_DATA = re.compile(r"conver(t|sion)|invalid input|cannot cast|is not recognized|violates", re.IGNORECASE)
_QUOTED = re.compile(r"""["'`]([^"'`\n]+)["'`]""")
_COLUMN = re.compile(r"""\b(?:column|identifier|unrecognized name:)\s+["'`]?([\w.]*\w)""")
_NAMED = re.compile(r"\b(?:column|identifier|field|relation|table|with name|name:)\s+(?=([\w.]+))", re.IGNORECASE)


def headline(message: str | None) -> str:
    """Return the warehouse's message, without dbt's wrapper, the quoted SQL or the suggestions."""
    lines: list[str] = []
    for line in (message or "").splitlines():
        if _ASIDE.match(line) and lines:
            break
        if line.strip() and not _FRAME.match(line):
            lines.append(" ".join(line.split()))
    return " ".join(lines[:3])[:500]


def signature(message: str | None) -> str:
    """Return a key that is equal for the same error in different nodes."""
    return re.sub(r"\b[0-9a-f-]{16,}\b|\b\d+\b", "#", headline(message).lower())


def is_connection_error(message: str | None) -> bool:
    text = headline(message)
    return _CONNECTION.search(text) is not None and not _QUOTES_DATA.search(text)


def permission_error(message: str | None) -> str | None:
    """Return the wording of a permission error without the name of the object, or None for another error."""
    text = headline(message)
    found = _PERMISSION.search(text)
    return found[0].lower() if found and not _QUOTES_DATA.search(text) else None


def is_access_error(message: str | None) -> bool:
    return is_connection_error(message) or permission_error(message) is not None


def missing_columns(message: str | None) -> set[str]:
    """Return the names that an error explicitly calls columns."""
    text = headline(message).lower()
    return set() if _QUOTES_DATA.search(text) else {name.rpartition(".")[2] for name in _COLUMN.findall(text)}


def names_in(message: str | None) -> set[str]:
    """Return the columns and tables that an error names, in lower case."""
    text = headline(message).lower()
    return {name.strip(".").rpartition(".")[2] for name in (*_QUOTED.findall(text), *_NAMED.findall(text))}
