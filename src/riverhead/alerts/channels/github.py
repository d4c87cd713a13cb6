"""Keep a ticket in GitHub Issues."""

import re
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any, ClassVar, TypeVar

from msgspec import Struct

from riverhead.alerts.channels.base import RefusedError, check_url
from riverhead.alerts.channels.text import fit_message
from riverhead.alerts.channels.tracker import Ticket, Tracker
from riverhead.alerts.core.types import Delivery
from riverhead.domain.alerts import AlertEvent, Message
from riverhead.domain.formats import truncate
from riverhead.domain.markdown import as_code, as_text
from riverhead.runtime import http

T = TypeVar("T")
_MAX_TITLE_LENGTH, _MAX_BODY_LENGTH, _PAGE_SIZE = 256, 65_000, 50
_CLOCK_SKEW = timedelta(hours=1)
_STATES = {
    AlertEvent.OPENED: {"state": "open"},
    AlertEvent.MERGED: {"state": "closed", "state_reason": "not_planned"},
    AlertEvent.RESOLVED: {"state": "closed", "state_reason": "completed"},
}


class _Issue(Struct):
    number: int
    html_url: str
    body: str | None = None
    pull_request: Any = None


class GitHub(Tracker, frozen=True):
    token: str
    repository: str
    labels: tuple[str, ...] = ()
    api_url: str = "https://api.github.com"

    found_after: ClassVar = timedelta(minutes=1)

    def __post_init__(self) -> None:
        check_url(self.api_url)
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", self.repository):
            raise ValueError("`repository` must be OWNER/NAME")

    def secrets(self) -> list[str]:
        return [self.token]

    def send(self, delivery: Delivery, timeout: float) -> None:
        if not self._call("GET", self.repository, timeout, dict[str, Any]).get("has_issues"):
            raise RefusedError(f"issues are switched off in {self.repository}")

    def create(self, marker: str, message: Message, timeout: float) -> Ticket:
        title, body = truncate(message.title, _MAX_TITLE_LENGTH, "…"), f"{_body(message)}\n\n<!-- {marker} -->"
        issue = {"title": title, "body": body, "labels": self.labels}
        return self._ticket(self._call("POST", f"{self.repository}/issues", timeout, _Issue, issue))

    def find(self, marker: str, since: datetime, timeout: float) -> Ticket | None:
        """List the issues, since the search lags. A label would not do: without push access it is dropped."""
        start = f"{(since - _CLOCK_SKEW).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        for page in count(1):
            query = f"state=all&since={start}&sort=created&direction=desc&per_page={_PAGE_SIZE}&page={page}"
            issues = self._call("GET", f"{self.repository}/issues?{query}", timeout, list[_Issue])
            for issue in issues:
                if not issue.pull_request and f"<!-- {marker} -->" in (issue.body or ""):
                    return self._ticket(issue)
            if len(issues) < _PAGE_SIZE:
                break
        return None

    def comment(self, ticket: Ticket, message: Message, timeout: float) -> None:
        body = f"{as_text(message.title)}\n\n{_body(message)}"
        self._call("POST", f"{_path(ticket)}/comments", timeout, object, {"body": body})

    def set_state(self, ticket: Ticket, event: AlertEvent, timeout: float) -> None:
        self._call("PATCH", _path(ticket), timeout, object, _STATES[event])

    def wait_asked_for(self, response: http.Response) -> float | None:
        """GitHub reports a rate limit as 403 or as 429."""
        if response.status not in (403, 429):
            return None
        if (asked := http.retry_after(response.headers)) is not None:
            return asked
        reset = response.headers.get("x-ratelimit-reset", "")
        if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            return min(3_600, max(1, int(reset) - datetime.now(UTC).timestamp()))
        return 60 if response.status == 429 or b"rate limit" in response.body else None

    def _ticket(self, issue: _Issue) -> Ticket:
        return Ticket(f"{self.repository}#{issue.number}", issue.html_url)

    def _call(self, method: str, path: str, timeout: float, shape: type[T], body: object = None) -> T:
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        url = f"{self.api_url.rstrip('/')}/repos/{path}"
        return self.request(method, url, headers, timeout, shape, body)


def _path(ticket: Ticket) -> str:
    """A ticket stays in its own repository, though the setting may have changed since."""
    return ticket.id.replace("#", "/issues/")


def _body(message: Message) -> str:
    return fit_message(message, _markdown, lambda text: len(text) <= _MAX_BODY_LENGTH)


def _markdown(message: Message) -> str:
    blocks = []
    for part in message.parts:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", part.text))])
        lines = (as_text(line.removeprefix("• ")) for line in part.text.splitlines() if line.strip())
        blocks += [f"**{as_text(part.heading)}**"] if part.heading else []
        blocks.append(f"{fence}\n{part.text}\n{fence}" if part.is_code else "\n".join(f"- {line}" for line in lines))
    link = [f"[{message.link_label}](<{re.sub('[<>]', '', message.link)}>)"] if message.link else []
    return "\n\n".join([*blocks, *link, as_code(message.place)])
