"""The base class of channels, their errors, and the request that most of them make."""

import json
from collections.abc import Mapping
from typing import ClassVar

from msgspec import Struct

from riverhead.alerts.core.types import Delivery
from riverhead.domain.alerts import AlertEvent
from riverhead.domain.errors import RiverheadError
from riverhead.runtime import http

ALL_EVENTS = frozenset(AlertEvent)
# Without threads, an acknowledgement would be one more message to read.
UNTHREADED_EVENTS = ALL_EVENTS - {AlertEvent.ACKNOWLEDGED}


class Channel(Struct, frozen=True):
    """A service that alerts are sent to. The fields of a subclass are its settings."""

    events: ClassVar[frozenset[AlertEvent]] = ALL_EVENTS
    is_read_by_people: ClassVar[bool] = True  # if so, a flood of messages is grouped
    has_rooms: ClassVar[bool] = False
    opens_tickets: ClassVar[bool] = False  # if so, it gets only what a route or a person names it for
    seconds_between: ClassVar[float] = 0  # the service's rate limit

    def send(self, delivery: Delivery, timeout: float) -> str | None:
        """Send a message, and return its thread if it starts one. Raise `RefusedError` or `UnavailableError`."""
        raise NotImplementedError

    def secrets(self) -> list[str]:
        """Return the values to mask in the service's responses."""
        raise NotImplementedError


class UrlChannel(Channel, frozen=True):
    """A channel whose address is one secret URL."""

    url: str

    def __post_init__(self) -> None:
        check_url(self.url)

    def secrets(self) -> list[str]:
        return [self.url]


class RefusedError(RiverheadError):
    """The service will never accept this message. `code` is the service's name for the error, if it has one."""

    def __init__(self, text: str, code: str | None = None) -> None:
        super().__init__(text)
        self.code = code


class UnavailableError(RiverheadError):
    """The service may accept the message later. `wait` is the delay in seconds that it asked for."""

    def __init__(self, text: str, wait: float | None = None) -> None:
        super().__init__(text)
        self.wait = wait


def as_json(body: object) -> bytes:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def check_url(url: str) -> None:
    if not http.is_url(url):
        raise ValueError("the URL must begin with https:// or http://")


def post(url: str, content: bytes, timeout: float, headers: Mapping[str, str] | None = None) -> str:
    """Send JSON to a service and return the body of its response. Raise `RefusedError` or `UnavailableError`."""
    headers = {"Content-Type": "application/json; charset=utf-8", **(headers or {})}
    try:
        response = http.request("POST", url, timeout, content=content, headers=headers)
    except http.RequestError as error:
        raise UnavailableError(str(error)) from None
    text = response.body.decode(errors="replace")
    if response.is_success:
        return text
    cause = f"status {response.status} {text}".strip()
    if http.is_retryable(response.status):
        raise UnavailableError(cause, http.retry_after(response.headers))
    raise RefusedError(cause)
