"""Incidents, and the suspects from which their causes are chosen."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from msgspec import Struct

from riverhead.domain.findings import CheckKind
from riverhead.domain.investigations import Investigation
from riverhead.domain.runs import Anomaly, Outcome

MACHINE = "riverhead"
REPEAT_WINDOW = timedelta(minutes=5)  # the same note or mark by the same person within this time counts once
RAN_LATE = "late"  # the kind of the event that tells of a run which was late between two checks
# Details of suspects.
ALL_MODELS, SCHEDULER, MISTAKE = "all models", "scheduler", "mistake"
# Steps on the way from a suspect to a finding.
NOT_TRACED, NO_LONGER_READ = "SQL that could not be followed", "SQL that no longer reads it"


class IncidentStatus(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    RESOLVED = "resolved"


class Resolution(StrEnum):
    RECOVERED = "recovered"
    REMOVED = "removed"
    MERGED = "merged"
    REGROUPED = "regrouped"
    BY_HAND = "by_hand"


class Severity(StrEnum):
    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Aspect(StrEnum):
    """What may be wrong at a node."""

    NULLS = "nulls"
    VALUES = "values"
    DUPLICATES = "duplicates"
    MISSING_ROWS = "missing_rows"
    EXTRA_ROWS = "extra_rows"
    LOAD = "load"  # several monitors of one table went wrong at once
    OUTAGE = "outage"  # several tables of its dbt source stopped loading
    SLOW = "slow"
    NOT_RUN = "not_run"
    CHANGE = "change"
    ERROR = "error"
    CHECK = "check"  # nothing is known but that one check fails
    JOB = "job"  # a cause outside the graph: the connection, a grant, a macro, dbt's version
    # These stand for other suspects, known only when all findings are seen together.
    FAILED_BUILD = "failed_build"  # whatever made this node fail to build
    FAILED_CHECK = "failed_check"  # whatever made a test or a monitor of this node fail
    ANYTHING = "anything"  # whatever a check on this node shows to be wrong


DATA_ASPECTS = (Aspect.NULLS, Aspect.VALUES, Aspect.DUPLICATES, Aspect.MISSING_ROWS, Aspect.EXTRA_ROWS)


class Suspect(Struct, frozen=True, omit_defaults=True, gc=False):
    """Something that could have caused a finding. Both costs are in the units of `incidents.costs`."""

    node: str
    aspect: Aspect
    detail: str
    prior: float  # the cost of believing in it at all
    link: float = 0.0  # the cost of believing that it reaches this finding
    distance: int = 0
    via: str = ""  # the weakest step on the way
    note: str = ""  # the evidence, as a sentence
    has_passed_since: bool = False  # it is a change, and the check passed once more after it

    @property
    def key(self) -> tuple[str, Aspect, str]:
        return self.node, self.aspect, self.detail


class GroupedFinding(Struct, frozen=True):
    """A finding, with what grouping needs to know of it. The fault came after `good_at`, and by `bad_at`."""

    id: int
    check: str
    kind: str
    name: str
    resource: str
    job: str
    outcome: Outcome
    good_at: datetime | None
    bad_at: datetime
    last_bad_at: datetime
    previous_bad_at: datetime | None = None
    apart_since: datetime | None = None  # it outlived a cause that was last seen then
    message: str | None = None
    signs: tuple[Anomaly, ...] = ()
    node_key: int | None = None
    suspects: tuple[Suspect, ...] = ()
    incident_id: int | None = None
    pinned: bool = False  # a person put it in its incident
    ended_at: datetime | None = None
    ending: str | None = None
    investigation: Investigation | None = None
    passed_at: datetime | None = None  # it is later than `good_at` if that pass saw older data
    failures: int | None = None

    @property
    def active(self) -> bool:
        return self.ended_at is None


class DataTest(Struct, frozen=True, gc=False):
    """A test's declaration, with the time of its last pass if it is not failing."""

    unique_id: str
    subject: str | None
    parents: tuple[str, ...]
    generic_name: str | None
    column: str | None
    arguments: dict[str, Any]
    config: dict[str, Any]
    passed_at: datetime | None = None
    failed_at: datetime | None = None  # in an incident that is still active


class Diagnosis(Struct, frozen=True):
    root: str
    title: str
    reasons: tuple[str, ...]
    confidence: str


class Incident(Struct, frozen=True):
    id: int
    scope_id: int
    status: str
    severity: str
    root: str
    title: str
    reasons: tuple[str, ...]
    confidence: str
    opened_at: datetime
    updated_at: datetime
    cause_fixed_at: datetime | None = None
    resolved_at: datetime | None = None
    resolution: str | None = None
    merged_into: int | None = None
    root_chosen: bool = False
    severity_chosen: bool = False
    assignee: str | None = None
    ticket_id: str | None = None
    ticket_url: str | None = None


class Event(Struct, frozen=True):
    """One line of an incident's timeline."""

    at: datetime
    actor: str
    kind: str
    text: str


def severity_of_kind(kind: str, outcome: Outcome) -> Severity:
    if outcome is Outcome.WARN:
        return Severity.LOW
    return Severity.HIGH if kind in (CheckKind.RUN, CheckKind.JOB) else Severity.NORMAL
