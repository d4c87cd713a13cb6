"""The views of runs, jobs and checks that the queries build, and that pages and the API show."""

from datetime import datetime
from statistics import median
from urllib.parse import urlencode

from msgspec import Struct

_RECENT_RUNS = 3
_MIN_SLOWDOWN_RATIO, _MIN_SLOWDOWN_SECONDS = 1.25, 1.0


class RunView(Struct, frozen=True):
    """Describes a job run, or a single dbt command."""

    id: str  # the id of its first invocation
    project: str
    environment: str
    job: str
    job_name: str
    job_run_id: str | None
    command: str | None
    started_at: datetime
    finished_at: datetime
    outcome: str
    outcomes: dict[str, int]  # the number of results with each outcome; a node that was retried counts as it ended
    invocations: int
    attempts: int
    history_only: bool
    error: str | None
    job_run_url: str | None
    git_sha: str | None
    failed: tuple[str, ...] = ()  # only in a report: the first few nodes that failed

    @property
    def seconds(self) -> float:
        return (self.finished_at - self.started_at).total_seconds()


class NodeResult(Struct, frozen=True, gc=False):
    id: str
    name: str
    type: str
    outcome: str
    started_at: datetime
    finished_at: datetime
    seconds: float | None
    thread: str | None
    rows_affected: int | None
    message: str | None
    earlier: tuple[str, ...] = ()  # its outcomes in earlier attempts
    incident: str | None = None


class RunDetail(Struct, frozen=True):
    run: RunView
    steps: list[RunView]
    results: list[NodeResult]  # those that failed or warned, then the slowest
    incidents: list[str] = []  # of its failures


class JobView(Struct, frozen=True):
    id: str
    name: str
    project: str
    environment: str
    late: str | None  # the message of its lateness finding
    outcomes: list[str]
    seconds: list[float]
    last_finished_at: datetime | None


class LateJob(Struct, frozen=True):
    id: str
    name: str
    project: str
    environment: str
    message: str
    incident: str | None  # None until a lateness check has opened one


class ModelTimes(Struct, frozen=True):
    id: str
    name: str
    project: str
    environment: str
    seconds: list[float]  # the durations of its latest successful runs, oldest first

    @property
    def recent(self) -> float:
        """Return the median duration of the last few runs."""
        return median(self.seconds[-_RECENT_RUNS:])

    @property
    def baseline(self) -> float | None:
        """Return the median duration of the earlier runs, if there are enough of them."""
        earlier = self.seconds[:-_RECENT_RUNS]
        return median(earlier) if len(earlier) >= _RECENT_RUNS else None

    @property
    def is_slowing(self) -> bool:
        usual = self.baseline
        return usual is not None and self.recent >= max(usual * _MIN_SLOWDOWN_RATIO, usual + _MIN_SLOWDOWN_SECONDS)


class TestView(Struct, frozen=True, gc=False):
    id: str
    name: str
    kind: str
    resource: str
    resource_name: str
    project: str
    environment: str
    outcome: str | None
    at: datetime | None
    message: str | None
    incident: str | None
    history: list[str]  # its latest outcomes, oldest first
    recoveries: int  # how often it recently failed and then passed again
    silenced: str | None  # why it sends no alerts

    @property
    def reference(self) -> str:
        """Return how a form names it. The id of a source's freshness check would stand for the whole source."""
        name = self.name if self.id == self.resource else self.id
        return urlencode({"project": self.project, "env": self.environment, "name": name})


class ResultView(Struct, frozen=True, gc=False):
    at: datetime
    outcome: str
    message: str | None
    failures: int | None
    seconds: float | None
    rows_affected: int | None
    run: str | None  # the id of the dbt invocation
