"""The channels in the settings. They are never saved in the store, since they hold secrets."""

from functools import cached_property
from typing import Any

from riverhead.alerts.channels.base import Channel
from riverhead.alerts.channels.registry import channel_type, open_channel
from riverhead.alerts.core.routes import normalize_room
from riverhead.domain.errors import RiverheadError
from riverhead.domain.jinja import render
from riverhead.domain.options import lower_keys
from riverhead.runtime.workspace import Workspace


class Channels:
    def __init__(self, workspace: Workspace) -> None:
        self._environ = workspace.context.environ
        self._written = workspace.local_settings.alerts.channels
        self.names = list(self._written)
        self.kinds = {name: self._kind(name) for name in self.names}
        self.trackers = [name for name, kind in self.kinds.items() if kind.opens_tickets]

    @cached_property
    def default_rooms(self) -> dict[str, str | None]:
        """Return each channel's default room, or None for a channel that has no rooms."""
        return {name: self._default_room(name) if kind.has_rooms else None for name, kind in self.kinds.items()}

    def open(self, name: str) -> Channel:
        """Build a channel. Raise `RiverheadError` if its settings are invalid."""
        return open_channel(render(self._options(name), self._environ, {}))

    def _default_room(self, name: str) -> str:
        try:
            return normalize_room(str(render(self._options(name).get("channel") or "", self._environ, {})))
        except RiverheadError:
            return ""

    def _options(self, name: str) -> dict[str, Any]:
        return lower_keys(self._written[name], "a channel")

    def _kind(self, name: str) -> type[Channel]:
        """Return a channel's class. One with an invalid type still gets deliveries, which wait until it is fixed."""
        try:
            return channel_type(self._options(name))
        except RiverheadError:
            return Channel
