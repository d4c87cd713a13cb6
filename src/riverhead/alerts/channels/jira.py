"""Keep a ticket in Jira Cloud, through version 3 of its REST API."""

import base64
from datetime import datetime, timedelta
from typing import Annotated, Any, ClassVar, TypeVar

from msgspec import Meta, Struct, field

from riverhead.alerts.channels.base import RefusedError, as_json, check_url
from riverhead.alerts.channels.text import fit_message
from riverhead.alerts.channels.tracker import Ticket, Tracker
from riverhead.alerts.core.types import Delivery
from riverhead.domain.alerts import AlertEvent, Message
from riverhead.domain.formats import truncate

T = TypeVar("T")
_Json = dict[str, Any]
_MAX_SUMMARY_LENGTH, _MAX_DOCUMENT_BYTES = 255, 32_000
_USUAL_NAMES = ("done", "resolved", "closed", "reopened", "to do", "open")


class _Issue(Struct):
    key: str


class _Found(Struct):
    issues: list[_Issue] = []


class _Category(Struct):
    key: str


class _Status(Struct, rename="camel"):
    name: str
    status_category: _Category

    @property
    def is_done(self) -> bool:
        return self.status_category.key == "done"


class _Transition(Struct):
    id: str
    to: _Status


class _Workflow(Struct):
    fields: dict[str, _Status]
    transitions: list[_Transition]


class Jira(Tracker, frozen=True):
    url: str  # the site
    email: str
    token: str
    project: Annotated[str, Meta(pattern=r"^\w+$")]
    issue_type: str = "Task"
    labels: tuple[str, ...] = ()
    fields: _Json = field(default_factory=dict)  # further fields that the project requires
    done_status: str | None = None
    api_url: str | None = None  # a scoped token has another than the site

    found_after: ClassVar = timedelta(minutes=5)  # the search may lack recent writes

    def __post_init__(self) -> None:
        for url in (self.url, self.api_url or self.url):
            check_url(url)

    def secrets(self) -> list[str]:
        return [self.token, self._credentials]

    def send(self, delivery: Delivery, timeout: float) -> None:
        project = self._call("GET", f"project/{self.project}", timeout, _Json)
        types = [each.get("name") for each in project.get("issueTypes", ())]
        if self.issue_type not in types:
            raise RefusedError(f"{self.project} has no issue type '{self.issue_type}'; it has {', '.join(types)}")

    def create(self, marker: str, message: Message, timeout: float) -> Ticket:
        fields = {
            "project": {"key": self.project},
            "issuetype": {"name": self.issue_type},
            "summary": truncate(message.title, _MAX_SUMMARY_LENGTH, "…"),
            "description": _document(message, []),
            "labels": [*self.labels, marker],
        }
        return self._ticket(self._call("POST", "issue", timeout, _Issue, {"fields": self.fields | fields}))

    def find(self, marker: str, since: datetime, timeout: float) -> Ticket | None:
        query = {"jql": f'project = "{self.project}" AND labels = "{marker}"', "fields": ["key"], "maxResults": 1}
        return next(map(self._ticket, self._call("POST", "search/jql", timeout, _Found, query).issues), None)

    def comment(self, ticket: Ticket, message: Message, timeout: float) -> None:
        body = _document(message, [_block("paragraph", message.title, {"type": "strong"})])
        self._call("POST", f"{self._path(ticket)}/comment", timeout, object, {"body": body})

    def set_state(self, ticket: Ticket, event: AlertEvent, timeout: float) -> None:
        """Workflows name their steps freely, so a step is chosen by the category of the status that it leads to."""
        workflow = self._call("GET", f"{self._path(ticket)}?fields=status&expand=transitions", timeout, _Workflow)
        if workflow.fields["status"].is_done == event.closes:
            return
        wanted = self.done_status.lower() if self.done_status and event.closes else None
        steps = [
            e for e in workflow.transitions if e.to.is_done == event.closes and wanted in (None, e.to.name.lower())
        ]
        if not steps:
            goal = self.done_status if wanted else f"a status that is {'done' if event.closes else 'not done'}"
            raise RefusedError(f"no transition leads from the status of {ticket.id} to {goal}")
        step = min(steps, key=lambda each: each.to.name.lower() not in _USUAL_NAMES)
        self._call("POST", f"{self._path(ticket)}/transitions", timeout, object, {"transition": {"id": step.id}})

    @property
    def _credentials(self) -> str:
        return base64.b64encode(f"{self.email}:{self.token}".encode()).decode()

    def _ticket(self, issue: _Issue) -> Ticket:
        return Ticket(issue.key, f"{self.url.rstrip('/')}/browse/{issue.key}")

    def _path(self, ticket: Ticket) -> str:
        if ticket != self._ticket(_Issue(ticket.id)):  # on another site, the same key is another issue
            raise RefusedError(f"{ticket.url} is not on this channel's site")
        return f"issue/{ticket.id}"

    def _call(self, method: str, path: str, timeout: float, shape: type[T], body: object = None) -> T:
        url = f"{(self.api_url or self.url).rstrip('/')}/rest/api/3/{path}"
        return self.request(method, url, {"Authorization": f"Basic {self._credentials}"}, timeout, shape, body)


def _document(message: Message, lead: list[_Json]) -> _Json:
    """Write Atlassian's document format, in which text is never markup and may not be empty."""

    def render(shorter: Message) -> _Json:
        blocks = list(lead)
        for part in shorter.parts:
            blocks += [_block("paragraph", part.heading, {"type": "strong"})] if part.heading else []
            texts = [part.text] if part.is_code else part.text.splitlines()
            blocks += (_block("codeBlock" if part.is_code else "paragraph", text) for text in texts if text.strip())
        if shorter.link:
            blocks.append(_block("paragraph", shorter.link_label, {"type": "link", "attrs": {"href": shorter.link}}))
        return {"type": "doc", "version": 1, "content": [*blocks, _block("paragraph", shorter.place)]}

    return fit_message(message, render, lambda document: len(as_json(document)) <= _MAX_DOCUMENT_BYTES)


def _block(kind: str, text: str, *marks: _Json) -> _Json:
    return {"type": kind, "content": [{"type": "text", "text": text} | ({"marks": marks} if marks else {})]}
