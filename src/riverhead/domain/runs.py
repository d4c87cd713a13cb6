"""What happened when dbt ran."""

import re
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from riverhead.domain.commits import Checkout
from riverhead.domain.definitions import CatalogTable, Manifest
from riverhead.domain.digests import digest
from riverhead.domain.settings import Mistake
from riverhead.domain.targets import ANY_CONFIG, TargetIdentity

Window = tuple[datetime, datetime]

# Other commands, `docs generate` and `compile` among them, report success for nodes that never ran.
EXECUTING_COMMANDS = frozenset({"build", "run", "test", "seed", "snapshot", "retry"})
# `riverhead run` has dbt put a token under this key of `metadata.env`, to tell its artifacts from stale ones.
MARKER_KEY = "RIVERHEAD_RUN"
STOPPED = "dbt was stopped by {} before it finished"
KILLED = "`riverhead run` was killed before it could record how dbt ended"
_PULL_REQUEST_CAUSE = re.compile(r"pull_request|merge_request|merge_group", re.IGNORECASE)
_MAX_JOB_NAME_LENGTH = 120


class Outcome(StrEnum):
    PASS = "pass"
    WARN = "warn"
    FAIL = "fail"
    ERROR = "error"
    SKIPPED = "skipped"
    LEARNING = "learning"
    UNKNOWN = "unknown"

    @property
    def is_bad(self) -> bool:
        return self in (Outcome.WARN, Outcome.FAIL, Outcome.ERROR)


class AnomalyKind(StrEnum):
    FEWER_ROWS = "fewer_rows"
    MORE_ROWS = "more_rows"
    STALE = "stale"
    NULLS = "nulls"
    VALUES = "values"
    SCHEMA = "schema"
    UNREADABLE = "unreadable"  # the table, or with a column's name that column
    # Of pipeline metrics.
    MISSED = "missed"  # the job did not run
    NOT_REBUILT = "not_rebuilt"  # it did, and left the table as it was
    SLOW = "slow"
    ALL_SLOW = "all_slow"  # and so were most models of the job run
    FAILING_TESTS = "failing_tests"


class Anomaly(Struct, frozen=True, order=True, gc=False):
    """The kind and the place of what a monitor found, from which its cause is traced through lineage."""

    trouble: AnomalyKind
    column: str = ""
    node: str = ""  # if it was seen on another resource than the check's


class Result(Struct, frozen=True, omit_defaults=True, gc=False):
    """One result of one check. `status` is dbt's word for it, and `outcome` is ours."""

    unique_id: str
    type: str
    status: str
    outcome: Outcome
    at: datetime
    message: str | None = None
    failures: int | None = None
    execution_time: float | None = None
    compile_started_at: datetime | None = None
    compile_completed_at: datetime | None = None
    execute_started_at: datetime | None = None
    execute_completed_at: datetime | None = None
    thread_id: str | None = None
    rows_affected: int | None = None
    query_id: str | None = None
    adapter_response: dict[str, Any] = {}
    compiled_code: str | None = None
    relation_name: str | None = None
    # Microbatch models.
    built_batches: tuple[Window, ...] | None = None
    failed_batches: tuple[Window, ...] | None = None
    # Source freshness.
    max_loaded_at: str | None = None
    snapshotted_at: str | None = None
    age_seconds: float | None = None
    warn_after: dict[str, Any] | None = None
    error_after: dict[str, Any] | None = None
    freshness_filter: str | None = None
    # Monitors. Their `age_seconds` is the time since the first bad bucket began.
    signs: tuple[Anomaly, ...] | None = None


class Trigger(Struct, frozen=True, omit_defaults=True):
    """Who started an invocation, and why."""

    orchestrator: str | None = None
    job_id: str | None = None
    job_name: str | None = None
    job_run_id: str | None = None
    job_url: str | None = None
    job_run_url: str | None = None
    task: str | None = None
    attempt: str | None = None
    cause_category: str | None = None
    cause: str | None = None
    pull_request_id: str | None = None
    git_sha: str | None = None
    account_id: str | None = None
    project_id: str | None = None
    project_name: str | None = None
    env: str | None = None
    env_id: str | None = None
    dbt_user: str | None = None

    @property
    def is_of_a_job(self) -> bool:
        return bool(self.job_id or self.job_name)

    @property
    def is_pull_request(self) -> bool:
        return bool(self.pull_request_id or _PULL_REQUEST_CAUSE.search(self.cause_category or ""))


class Request(Struct, frozen=True, omit_defaults=True):
    """What dbt was asked to do."""

    command: str | None = None
    command_line: str | None = None
    selected: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    selector: str | None = None
    operation: str | None = None  # the macro of `run-operation`
    vars: dict[str, Any] = {}
    full_refresh: bool = False
    trial: bool = False  # --empty or --sample: what passes on such data proves nothing
    backfill: bool = False
    target_name: str | None = None
    profile_name: str | None = None
    threads: int | None = None

    @property
    def executes_nodes(self) -> bool:
        return self.command is None or self.command in EXECUTING_COMMANDS

    @property
    def runs_tests(self) -> bool:
        return self.command in ("test", "build", "retry")

    def completed_by(self, given: "Request") -> "Request":
        """Add what an artifact leaves out from the command that dbt was given. dbt v2 records no arguments."""
        names = ("target_name",) if self.command_line else self.__struct_fields__
        return replace(self, **{name: getattr(self, name) or getattr(given, name) for name in names})


class Invocation(Struct, frozen=True, omit_defaults=True):
    """One dbt command, read from an artifact, or observed by `riverhead run` if there is none."""

    invocation_id: str
    started_at: datetime
    finished_at: datetime
    request: Request
    trigger: Trigger = field(default_factory=Trigger)
    dbt_version: str | None = None
    results: tuple[Result, ...] = ()
    # The kind of artifact and a hash of its results tell a repeat from another run under the same id.
    artifact: str | None = None
    digest: str | None = None
    marker: str | None = None
    exit_code: int | None = None
    error: str | None = None  # a failure that no node's result explains
    ends_job_run: bool | None = None  # from the caller: True if no step follows, False if the end is reported later
    checkout: Checkout | None = None
    retry_of: str | None = None  # the id of the invocation whose selection it has, if its artifact does not say

    @property
    def job_label(self) -> str:
        return _shortened(self.trigger.job_name or self.trigger.job_id or self._command_and_selection())

    @property
    def job_key(self) -> str:
        key = self.trigger.job_id or self.trigger.job_name or self._command_and_selection()
        return _shortened(key.lower())

    def _command_and_selection(self) -> str:
        request = self.request
        words = ["dbt", request.command or "command", *filter(None, [request.operation])]
        for flag, terms in (("-s", request.selected), ("--exclude", request.excluded)):
            words += [flag, *terms] if terms else []
        return " ".join([*words, "--selector", request.selector] if request.selector else words)


class Recording(Struct, frozen=True, omit_defaults=True):
    """Artifacts that belong together. They go to one scope, in one transaction."""

    project: str
    environment: str | None = None
    manifest: Manifest | None = None
    invocations: tuple[Invocation, ...] = ()
    catalog: tuple[CatalogTable, ...] = ()
    pull_request: bool = False
    places: dict[str, int] = {}  # where the results were built, if there is no manifest to say so
    unvetted: bool = False  # it was uploaded with a token that may not change settings
    target: TargetIdentity = TargetIdentity()  # as far as the profile tells
    is_quiet: bool = False  # typed at a terminal, or run with `--no-alerts`
    settings_mistakes: tuple[Mistake, ...] = ()  # of an upload, whose settings lack the keys that are in doubt

    def without_manifest(self) -> "Recording":
        return replace(self, manifest=None, places=self.manifest.places()) if self.manifest else self

    def target_identity(self) -> TargetIdentity:
        """Return all that the profile and the artifacts tell of the target."""
        places = self.manifest.places_by_config() if self.manifest else {ANY_CONFIG: self.places} if self.places else {}
        names = (each.request.target_name for each in reversed(self.invocations))
        return replace(self.target, name=self.target.name or next(filter(None, names), None), places=places)

    @property
    def span(self) -> Window:
        """Return the period from the start of the last invocation to the latest time in any artifact."""
        ends = [invocation.finished_at for invocation in self.invocations]
        ends += [self.manifest.generated_at] if self.manifest else [table.generated_at for table in self.catalog[:1]]
        end = max(ends, default=datetime.min.replace(tzinfo=UTC))
        return (self.invocations[-1].started_at if self.invocations else end), end


def _shortened(name: str) -> str:
    if len(name) <= _MAX_JOB_NAME_LENGTH:
        return name
    return f"{name[:80]}... (shortened, {digest(name)[:12]})"


def is_v2(dbt_version: str | None) -> bool:
    """Return whether this is a version of dbt's Rust engine, which is also called Fusion."""
    return (dbt_version or "").startswith("2.")


def was_interrupted(error: str | None) -> bool:
    """Return whether a job's error is `STOPPED` or `KILLED`. The store has no other record of that."""
    return (error or "").startswith((KILLED, STOPPED.partition("{")[0]))
