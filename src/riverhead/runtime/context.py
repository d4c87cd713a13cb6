"""The context of a command: its options, environment variables, clock and output."""

import getpass
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from riverhead.domain.errors import RiverheadError, cause_of

if TYPE_CHECKING:
    from riverhead.store.database import Store

_MAX_NAME_LENGTH, _MAX_AGENT_LENGTH = 200, 60


def _now() -> datetime:
    return datetime.now(UTC)


def _print_warning(message: str) -> None:
    with suppress(OSError):
        print(f"riverhead: {message}", file=sys.stderr)


@dataclass(frozen=True)
class Context:
    store: str | None = None
    project: str | None = None
    environment: str | None = None
    warn: Callable[[str], None] = _print_warning
    folder: Path = field(default_factory=Path.cwd)
    environ: Mapping[str, str] = field(default_factory=os.environ.copy)
    clock: Callable[[], datetime] = _now
    show_progress: Callable[[int, int], None] = lambda done, total: None  # called as tables are scanned
    serving: bool = False
    is_interactive: bool = False  # a person typed the command at a terminal
    held_store: "Store | None" = None  # the store that a server keeps open
    mistakes: list[str] = field(default_factory=list)  # mistakes in the settings that did not stop the command

    @property
    def server_url(self) -> str | None:
        """Return the URL of the server to use instead of a store, if there is one."""
        return None if self.store or self.serving else self.environ.get("RIVERHEAD_URL", "").strip() or None

    @property
    def actor(self) -> str:
        """Return who acts, with the agent through which they do, if any."""
        try:
            name = self.environ.get("RIVERHEAD_USER") or getpass.getuser()
        except (KeyError, OSError):  # a container's user may have no name
            name = "unknown"
        agent = "".join(filter(str.isprintable, self.environ.get("RIVERHEAD_AGENT", "")))[:_MAX_AGENT_LENGTH]
        return f"{name} via {agent}" if agent else name

    def names(self) -> tuple[str | None, str | None]:
        """Return the project and the environment, each None unless the user has named it."""
        names = [(name or "").strip() for name in (self.project, self.environment or self.environ.get("RIVERHEAD_ENV"))]
        if any(len(name) > _MAX_NAME_LENGTH or not name.isprintable() for name in names):
            raise RiverheadError(
                f"a project or environment name must be at most {_MAX_NAME_LENGTH} printable characters"
            )
        return names[0] or None, names[1] or None

    @contextmanager
    def warn_on_error(self, text: str) -> Iterator[None]:
        """Turn any error in the block into a warning. Its cause replaces the `{}` in `text`."""
        try:
            yield
        except Exception as error:
            self.warn(text.format(cause_of(error)))
