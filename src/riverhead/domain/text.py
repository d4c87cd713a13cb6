"""Text that both stores accept."""

import re
from typing import Any, TypeVar, cast

T = TypeVar("T")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(value: T) -> T:
    """Text from a log, a variable or a command line may hold bytes that a database refuses."""
    cleaned: Any = value
    if isinstance(value, str):
        cleaned = _UNSTORABLE.sub("\ufffd", value)
    elif isinstance(value, list):
        cleaned = [storable(item) for item in value]
    elif isinstance(value, dict):
        cleaned = {storable(key): storable(item) for key, item in value.items()}
    return cast(T, cleaned)
