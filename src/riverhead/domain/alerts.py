"""The types of alerts: messages, their deliveries, and what each destination was last notified of.

`Switch`, `LastNotification` and `Message` are stored as JSON, so a new field needs a default.
"""

from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from msgspec import Struct

ALERTS_KEY = "alerts"  # under `meta.riverhead`


class AlertEvent(StrEnum):
    OPENED = "opened"
    GREW = "grew"
    ACKNOWLEDGED = "acknowledged"
    REMINDER = "reminder"
    MERGED = "merged"
    RESOLVED = "resolved"
    DIGEST = "digest"
    TEST = "test"

    @property
    def closes(self) -> bool:
        return self in (AlertEvent.MERGED, AlertEvent.RESOLVED)

    @property
    def calls_for_action(self) -> bool:
        return self in (AlertEvent.OPENED, AlertEvent.GREW, AlertEvent.REMINDER)


class DeliveryState(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    REFUSED = "refused"
    EMPTY = "empty"  # a digest that had nothing to say


class Destination(NamedTuple):
    channel: str
    room: str = ""  # a Slack channel other than the bot's usual one

    def __str__(self) -> str:
        return f"{self.channel} ({self.room})" if self.room else self.channel


class Switch(Struct, frozen=True, omit_defaults=True):
    """Turn the alerts of tests on or off, or with `mutes` those of any check. With no target, it applies to all."""

    on: bool
    mutes: bool = False
    name: str | None = None  # of a check or a resource
    select: str | None = None
    until: datetime | None = None
    actor: str | None = None  # who set it by command


class LastNotification(Struct, frozen=True):
    """The state of an incident in the last message that called for action."""

    at: datetime
    severity: str
    root: str
    people: tuple[str, ...]
    acknowledged: bool = False
    checks: int = 0


class MessagePart(Struct, frozen=True):
    heading: str
    text: str
    is_code: bool = False


class Message(Struct, frozen=True):
    """An alert as plain text. A channel must keep its texts from becoming markup."""

    event: AlertEvent
    title: str
    place: str  # project, environment and incident
    at: datetime
    parts: tuple[MessagePart, ...] = ()
    severity: str = ""
    root: str = ""
    mentions: tuple[str, ...] = ()
    link: str | None = None
    link_label: str = ""
    data: dict[str, Any] = {}  # for a webhook
