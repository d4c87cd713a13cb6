"""The triage actions. The command line, the forms and the bodies of the HTTP API all use these types."""

from dataclasses import dataclass, field
from typing import ClassVar

from riverhead.domain.pages import MAX_PAGE_SIZE


@dataclass(kw_only=True)
class _Action:
    __pydantic_config__: ClassVar = {"extra": "forbid"}
    name: ClassVar[str]  # the last part of its route
    note: str | None = None


@dataclass
class _BulkAction(_Action):
    ids: list[int] = field(metadata={"max_length": MAX_PAGE_SIZE})

    @property
    def named(self) -> list[int]:
        return self.ids


@dataclass
class Acknowledge(_BulkAction):
    """Acknowledge incidents, to show that someone is working on them."""

    name = "ack"


@dataclass
class Assign(_BulkAction):
    """Assign incidents to someone. A null assignee unassigns them."""

    name = "assign"
    assignee: str | None


@dataclass
class Resolve(_BulkAction):
    """Resolve incidents and end all their findings."""

    name = "resolve"


@dataclass
class Reopen(_BulkAction):
    """Reopen incidents that were resolved by hand, with the findings whose checks still fail."""

    name = "reopen"


@dataclass
class Edit(_BulkAction):
    """Set the severity, the root or the ticket, or add a note. Null keeps a field.

    "" clears a ticket field, or gives the choice of the root back to Riverhead.
    """

    name = "edit"
    severity: str | None = None
    root: str | None = None
    ticket_id: str | None = None
    ticket_url: str | None = None


@dataclass
class Merge(_BulkAction):
    """Merge several incidents into one."""

    name = "merge"
    into: int | None = None

    @property
    def named(self) -> list[int]:
        return self.ids if self.into is None else [*self.ids, self.into]


@dataclass
class Split(_Action):
    """Move some of an incident's checks to a new incident."""

    name = "split"
    id: int
    checks: list[str]

    @property
    def named(self) -> list[int]:
        return [self.id]


Action = Acknowledge | Assign | Resolve | Reopen | Edit | Merge | Split
