"""The types of channel, and how to build a channel from its settings."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from riverhead.alerts.channels.apprise import Apprise
from riverhead.alerts.channels.base import Channel
from riverhead.alerts.channels.github import GitHub
from riverhead.alerts.channels.jira import Jira
from riverhead.alerts.channels.pagerduty import PagerDuty
from riverhead.alerts.channels.slack import SlackBot, SlackWebhook
from riverhead.alerts.channels.teams import Teams
from riverhead.alerts.channels.webhook import Webhook
from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import truncate
from riverhead.domain.options import match_choice, read_options
from riverhead.domain.text import one_line

_TYPES: dict[str, type[Channel]] = {
    "slack": SlackWebhook,
    "teams": Teams,
    "pagerduty": PagerDuty,
    "webhook": Webhook,
    "apprise": Apprise,
    "jira": Jira,
    "github": GitHub,
}
_MIN_SECRET_LENGTH, _MAX_ERROR_LENGTH = 6, 300


def channel_type(options: Mapping[str, Any]) -> type[Channel]:
    """Return the class for a channel's options, whose keys are in lower case. No secret has to be set."""
    if not options.get("type"):
        raise RiverheadError(f"the channel has no `type`; set it to one of: {', '.join(_TYPES)}")
    name = match_choice(options["type"], _TYPES, "type of channel")
    return SlackBot if name == "slack" and "token" in options else _TYPES[name]


def open_channel(options: Mapping[str, Any]) -> Channel:
    kind = channel_type(options)
    fields = {key: str(value).strip() if type(value) in (str, int) else value for key, value in options.items()}
    if empty := [key for key, value in fields.items() if value == ""]:
        raise RiverheadError(f"the option `{empty[0]}` is empty")
    if kind is SlackBot and fields.get("channel", "") is None:
        raise RiverheadError("the option `channel` is empty; in YAML, a name that begins with # needs quotes")
    return read_options(kind, {key: value for key, value in fields.items() if key != "type"})


def mask_secrets(text: str, channel: Channel) -> str:
    """Mask a channel's secrets in an error, since a service's response may repeat any part of the request."""
    for secret in channel.secrets():
        pieces = {secret, *re.split(r"[/?&=:@]", secret)}
        for piece in sorted(pieces | set(map(unquote, pieces)), key=len, reverse=True):
            text = text.replace(piece, "*****") if len(piece) >= _MIN_SECRET_LENGTH else text
    return truncate(one_line(text), _MAX_ERROR_LENGTH, "…")
