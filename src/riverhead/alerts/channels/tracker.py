"""The base class of issue trackers. No tracker has a key for idempotence, so a ticket is found again by a marker."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Any, ClassVar, TypeVar

import msgspec
from msgspec import Struct

from riverhead.alerts.channels.base import Channel, RefusedError, UnavailableError, as_json
from riverhead.alerts.core.types import Delivery
from riverhead.domain.alerts import AlertEvent, Message
from riverhead.runtime import http

T = TypeVar("T")
_NOT_CONNECTED = ("ConnectError", "ConnectTimeout")


class Ticket(Struct, frozen=True, omit_defaults=True):
    """What is known of an incident's ticket. It is stored as JSON, in the place of a thread."""

    id: str = ""
    url: str = ""
    asked_at: datetime | None = None  # when a request to create it was sent, of which no reply is known


class NotReceivedError(UnavailableError):
    """The service has certainly not acted on the request."""


class Tracker(Channel, frozen=True):
    events: ClassVar = frozenset({AlertEvent.OPENED, AlertEvent.GREW, AlertEvent.MERGED, AlertEvent.RESOLVED})
    is_read_by_people: ClassVar = False
    opens_tickets: ClassVar = True
    seconds_between: ClassVar = 1.0
    found_after: ClassVar[timedelta]  # by when a search is taken to find a new ticket

    def deliver(self, delivery: Delivery, timeout: float, now: datetime, save: Callable[[Ticket], None]) -> None:
        """Open, update or close the ticket. `save` stores what is known, before anything that may be cut off."""
        ticket, message = msgspec.json.decode(delivery.thread or "{}", type=Ticket), delivery.message
        marker, is_new = f"riverhead-{delivery.key}", not ticket.id
        if ticket.asked_at and (found := self.find(marker, ticket.asked_at, timeout)):
            save(ticket := found)
        elif ticket.asked_at and now < ticket.asked_at + self.found_after:
            raise UnavailableError("the reply to a new ticket was lost; waiting to see whether it exists")
        elif is_new:
            if not message.event.closes:
                self._open(marker, message, timeout, now, save)
            return
        if message.event is not AlertEvent.GREW and (message.event.closes or not is_new):
            self.set_state(ticket, message.event, timeout)
        if message.event is not AlertEvent.OPENED or not is_new:
            self.comment(ticket, message, timeout)

    def _open(
        self, marker: str, message: Message, timeout: float, now: datetime, save: Callable[[Ticket], None]
    ) -> None:
        save(Ticket(asked_at=now))
        try:
            ticket = self.create(marker, message, timeout)
        except (RefusedError, NotReceivedError):
            save(Ticket())
            raise
        save(ticket)

    def send(self, delivery: Delivery, timeout: float) -> None:
        """Try the settings, for `alerts test`, without opening a ticket."""
        raise NotImplementedError

    def create(self, marker: str, message: Message, timeout: float) -> Ticket:
        raise NotImplementedError

    def find(self, marker: str, since: datetime, timeout: float) -> Ticket | None:
        raise NotImplementedError

    def comment(self, ticket: Ticket, message: Message, timeout: float) -> None:
        raise NotImplementedError

    def set_state(self, ticket: Ticket, event: AlertEvent, timeout: float) -> None:
        """Close the ticket, or for `opened` reopen it. Doing so twice must be harmless."""
        raise NotImplementedError

    def wait_asked_for(self, response: http.Response) -> float | None:
        """Return the seconds to wait if a response says that a rate limit is reached."""
        asked = http.retry_after(response.headers)
        return (60 if asked is None else asked) if response.status == 429 else None

    def request(
        self, method: str, url: str, headers: Mapping[str, str], timeout: float, shape: type[T], body: Any
    ) -> T:
        content = None if body is None else as_json(body)
        try:
            response = http.request(
                method, url, timeout, headers={"Content-Type": "application/json", **headers}, content=content
            )
        except http.RequestError as error:
            raise (NotReceivedError if error.cause in _NOT_CONNECTED else UnavailableError)(str(error)) from None
        if response.is_success:
            try:
                return msgspec.json.decode(response.body or b"null", type=shape)
            except msgspec.DecodeError:
                raise UnavailableError("the response did not come from the tracker's API; check its URL") from None
        cause = f"status {response.status} {response.body.decode(errors='replace')}".strip()
        if (wait := self.wait_asked_for(response)) is not None:
            raise NotReceivedError(cause, wait)
        if http.is_retryable(response.status):
            raise UnavailableError(cause, http.retry_after(response.headers))
        raise RefusedError(cause)
