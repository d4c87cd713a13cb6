"""Write Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Iterator

from riverhead.domain.formats import truncate
from riverhead.domain.text import one_line

_MAX_TEXT_LENGTH = 300
_PLAIN = re.compile(r"(?!\d+[.)] )[A-Za-z0-9](?:[A-Za-z0-9 .,;()%+=→'-]|: |(?<=[A-Za-z0-9])_+(?=[A-Za-z0-9]))*")


def table(names: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> Iterator[str]:
    for row in (names, ["---"] * len(names), *rows):
        yield f"| {' | '.join(cell.replace('|', '¦') for cell in row)} |"


def as_code(text: str) -> str:
    """Format text as inline code, the only place where GitHub and GitLab add no links, mentions or markup."""
    text = truncate(one_line(text), _MAX_TEXT_LENGTH) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def as_text(text: str) -> str:
    """Leave a sentence as it is if nothing in it can be taken for markup or a link, and else format it as code."""
    is_plain = len(text) <= _MAX_TEXT_LENGTH and _PLAIN.fullmatch(text) and "www." not in text.lower()
    return text if is_plain else as_code(text)
