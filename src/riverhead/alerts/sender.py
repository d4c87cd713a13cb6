"""Send the queued deliveries. Each channel has its own thread, so that a dead one holds up no other."""

import math
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Concatenate, ParamSpec

import msgspec
from filelock import FileLock, Timeout

from riverhead.alerts.channels.base import Channel, RefusedError, UnavailableError
from riverhead.alerts.channels.registry import mask_secrets
from riverhead.alerts.channels.tracker import Ticket, Tracker
from riverhead.alerts.configured_channels import Channels
from riverhead.alerts.core.types import Delivery
from riverhead.alerts.queries import deliveries, outbox
from riverhead.domain.errors import RiverheadError
from riverhead.incidents.update import link_ticket
from riverhead.store.database import Connection, Store, retry_on_conflict

P = ParamSpec("P")
REQUEST_SECONDS = 10.0
_LEASE = timedelta(minutes=5)
_PAUSES = (0.5, 2.0)  # seconds after each failure in a row; after one more, the channel is left to the next sender
_FIRST_BACKOFF_SECONDS, _MAX_BACKOFF_SECONDS = 2.0, 900.0
_BURST = 3  # messages that are sent before a channel's rate limit applies
_UNKNOWN_CHANNEL_EXPIRY = timedelta(days=7)  # a channel that this sender lacks may be in another's settings
_MAX_WAIT_SECONDS = 60.0  # the longest pause that a sender with no deadline waits out
_MAX_ATTEMPT_SECONDS = 60.0  # a timeout applies to each read, so a response that trickles in never reaches it
_CLAIM_WAIT_SECONDS = 15.0  # seconds that a sender with no deadline waits for another sender's claim
_MAX_OVERTIME_SECONDS = 120.0  # the most that a slow bucket may add to a deadline


class Sender:
    """Sends until a deadline on the store's own clock, so that a slow bucket never leaves a sent message unmarked."""

    def __init__(
        self, store: Store, scope_ids: Collection[int], clock: Callable[[], datetime], deadline: float
    ) -> None:
        self._store, self._scope_ids, self._deadline = store, scope_ids, deadline
        self._began_at, self._began = clock(), time.monotonic()
        self._last_start = self._began + self._seconds_left() + _MAX_OVERTIME_SECONDS
        self._attempt_started_at: dict[str, float] = {}  # by channel
        self._claiming, self._has_stopped = threading.Lock(), False
        self.sent: list[Delivery] = []
        self.problems: dict[str, str] = {}

    def deliver(self, channels: Channels) -> None:
        with self._store.reading() as db:
            waiting = deliveries.waiting_channels(db, self._scope_ids)
            dead = list(filter(has_died, deliveries.claimants(db)))
        for sender in dead:
            self._write(deliveries.release, sender)
            _remove_lock_file(sender)
        for name in sorted(set(waiting) - set(channels.kinds)):
            self._write(
                deliveries.expire_channel, self._scope_ids, name, self._now() - _UNKNOWN_CHANNEL_EXPIRY, self._now()
            )
        if not (names := [name for name in waiting if name in channels.kinds]):
            return
        with _sender_lock() as sender:
            threads = {
                n: threading.Thread(target=self._run_channel, args=(channels, n, sender), daemon=True) for n in names
            }
            for thread in threads.values():
                thread.start()
            for name, thread in threads.items():
                while thread.is_alive() and self._seconds_left() > -0.5 and not self._is_stuck(name):
                    thread.join(0.1)
            if any(thread.is_alive() for thread in threads.values()):
                with self._claiming:
                    self._has_stopped = True
                self._write(
                    deliveries.release, sender, error="the service did not respond in time", tried_at=self._now()
                )

    def _is_stuck(self, name: str) -> bool:
        return time.monotonic() - self._attempt_started_at.get(name, math.inf) > _MAX_ATTEMPT_SECONDS

    def _run_channel(self, channels: Channels, name: str, sender: str) -> None:
        try:
            try:
                channel = channels.open(name)
            except RiverheadError as error:
                self._write(deliveries.set_channel_error, self._scope_ids, name, str(error), self._now())
            else:
                self._drain(channel, name, sender)
        except RiverheadError as error:  # from the store
            self.problems[name] = str(error)

    def _drain(self, channel: Channel, name: str, sender: str) -> None:
        failures, tries, has_no_deadline = 0, 0, self._deadline == math.inf
        while failures <= len(_PAUSES) and time.monotonic() < self._last_start:
            with self._store.reading() as db:
                row = deliveries.next_due(db, self._scope_ids, name, self._now())
                paused_until = deliveries.paused_until(db, self._scope_ids, name)
                held = deliveries.claimed(db, self._scope_ids, name) if row is None and has_no_deadline else []
            if held and self._wait_for_claims(held, name):
                continue
            # A delivery that has just failed here is retried soon, whatever its back-off says.
            if row is None or (not failures and row.next_try_at > max(self._now(), paused_until or self._began_at)):
                return
            wait = max(
                (paused_until - self._now()).total_seconds() if paused_until else 0,
                _PAUSES[failures - 1] if failures else channel.seconds_between * (tries >= _BURST),
            )
            if wait >= min(self._seconds_left(), _MAX_WAIT_SECONDS):
                return
            time.sleep(wait)
            with self._claiming, self._store.writing() as db:
                if self._has_stopped:
                    return
                delivery = deliveries.claim(db, row, sender, self._now(), self._now() + _LEASE)
                is_follow_up = delivery and not delivery.message.event.calls_for_action
                if delivery and is_follow_up and deliveries.were_earlier_refused(db, delivery):
                    deliveries.mark_refused(db, delivery, None, self._now())
                    continue
            if delivery:
                failures, tries = self._attempt(channel, delivery, failures), tries + 1

    def _wait_for_claims(self, held: list[int], name: str) -> bool:
        """Wait for another sender's claims to change. Return whether they did, and note a problem if not."""
        until = time.monotonic() + _CLAIM_WAIT_SECONDS
        while time.monotonic() < until:
            time.sleep(0.1)
            with self._store.reading() as db:
                if deliveries.claimed(db, self._scope_ids, name) != held:
                    return True
        self.problems[name] = "an unsent alert is locked by another process; try again in 5 minutes"
        return False

    def _attempt(self, channel: Channel, delivery: Delivery, failures: int) -> int:
        """Send one delivery and save the outcome. Return the number of failures in a row."""
        try:
            thread = self._send(channel, delivery)
        except RefusedError as error:
            self._write(deliveries.mark_refused, delivery, mask_secrets(str(error), channel), self._now())
            return 0
        except Exception as error:
            retry_after = error.wait if isinstance(error, UnavailableError) else None
            text = mask_secrets(str(error), channel) if isinstance(error, RiverheadError) else type(error).__name__
            backoff = min(_FIRST_BACKOFF_SECONDS * 2 ** min(delivery.attempts, 20), _MAX_BACKOFF_SECONDS)
            until = self._now() + timedelta(seconds=backoff if retry_after is None else retry_after)
            self._write(deliveries.postpone, delivery, text, self._now(), until, pause=retry_after is not None)
            return failures + 1
        self._write(deliveries.mark_sent, delivery, thread, self._now())
        self.sent.append(delivery)
        return 0

    def _send(self, channel: Channel, delivery: Delivery) -> str | None:
        self._attempt_started_at[delivery.channel] = time.monotonic()
        try:
            timeout = max(0.1, min(REQUEST_SECONDS, self._seconds_left()))
            if not isinstance(channel, Tracker):
                return channel.send(delivery, timeout)
            channel.deliver(
                delivery, timeout, self._now(), lambda ticket: self._write(_save_ticket, delivery, ticket, self._now())
            )
            return None
        finally:
            del self._attempt_started_at[delivery.channel]

    def _write(self, query: Callable[Concatenate[Connection, P], None], *args: P.args, **kwargs: P.kwargs) -> None:
        """Run a query in a transaction, and retry on a conflict, since an unmarked message would be sent again."""

        def write() -> None:
            with self._store.writing() as db:
                query(db, *args, **kwargs)

        retry_on_conflict(write)

    def _now(self) -> datetime:
        return self._began_at + timedelta(seconds=time.monotonic() - self._began)

    def _seconds_left(self) -> float:
        return self._deadline - self._store.active_seconds()


def _save_ticket(db: Connection, delivery: Delivery, ticket: Ticket, now: datetime) -> None:
    assert delivery.audience_id
    incident_id = outbox.save_thread(db, delivery.audience_id, msgspec.json.encode(ticket).decode())
    if ticket.id:
        link_ticket(db, incident_id, ticket.id, ticket.url, now)


@contextmanager
def _sender_lock() -> Iterator[str]:
    """Yield a new sender's name, and hold a file lock by which other senders can tell that it is alive."""
    name = uuid.uuid4().hex
    lock = FileLock(_lock_file(name), thread_local=False)
    with suppress(OSError):
        lock.acquire()
    try:
        yield name
    finally:
        lock.release()
    _remove_lock_file(name)  # after an error the file stays, so that the next sender releases this one's claims


def has_died(name: str) -> bool:
    try:
        if not _lock_file(name).exists():
            return False
        with FileLock(_lock_file(name), timeout=0):
            return True
    except (Timeout, OSError):
        return False


def _remove_lock_file(name: str) -> None:
    with suppress(OSError):
        _lock_file(name).unlink()


def _lock_file(name: str) -> Path:
    return Path(tempfile.gettempdir(), f"riverhead-sender-{name}.lock")
