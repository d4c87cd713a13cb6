"""Read the `job` part of an upload: who ran dbt, and any failure that left no artifact."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from riverhead.artifacts.command_line import parse_arguments
from riverhead.artifacts.dbt_v2 import ABORTED
from riverhead.artifacts.request import read_request, variables_in
from riverhead.artifacts.secrets import Secrets
from riverhead.domain.digests import digest
from riverhead.domain.errors import RiverheadError
from riverhead.domain.runs import Invocation, Outcome, Recording, Trigger
from riverhead.domain.steps import StoredInvocation
from riverhead.domain.text import storable
from riverhead.domain.values import parse_time
from riverhead.privacy.core.credentials import mask_credentials

_FAILED = (Outcome.FAIL, Outcome.ERROR)


class JobPart(Struct, frozen=True, forbid_unknown_fields=True):
    """What an orchestrator says about a run, beyond what its artifacts hold."""

    job_id: str | None = None
    job_name: str | None = None
    job_run_id: str | None = None
    job_url: str | None = None
    job_run_url: str | None = None
    orchestrator: str | None = None
    task: str | None = None
    attempt: str | int | None = None
    cause_category: str | None = None
    cause: str | None = None
    pull_request_id: str | None = None
    git_sha: str | None = None
    # These four describe a failed attempt.
    error: str | None = None
    command: str | None = None
    started_at: str | None = None
    finished_at: str | None = None
    ended: bool | None = None  # False means that a later upload will report the end


def apply_job(recording: Recording, job: JobPart) -> Recording:
    invocations = tuple(
        replace(each, trigger=replace(each.trigger, **_trigger_fields(job)), ends_job_run=_ends_job_run(job))
        for each in recording.invocations
    )
    is_pull_request = recording.pull_request or any(each.trigger.is_pull_request for each in invocations)
    return replace(recording, invocations=invocations, pull_request=is_pull_request or bool(job.pull_request_id))


def as_invocation(job: JobPart, scope_names: object, now: datetime, warn: Callable[[str], None]) -> Invocation:
    """Return the sender's attempt as an invocation. The same fields for the same scope give the same id."""
    if job.error and not (job.finished_at or job.job_run_id):
        raise RiverheadError("`job` has `error`, so it also needs `finished_at` or `job_run_id`")
    if job.ended and not (job.job_run_id and (job.job_id or job.job_name)):
        raise RiverheadError("`job` has `ended`, so it also needs `job_run_id` and either `job_id` or `job_name`")
    try:
        args = parse_arguments(shlex.split(storable(job.command or "")))
    except ValueError:
        args = {}
    secrets = Secrets({}, variables_in(args))
    if job.command and "which" not in args:
        warn("job: ignored `command`; it must be a dbt command, such as `dbt run --select orders`")
    finished_at = _parse_time(job, "finished_at") or now
    return Invocation(
        invocation_id=digest([scope_names, storable(asdict(replace(job, ended=None)))]),
        started_at=min(_parse_time(job, "started_at") or finished_at, finished_at),
        finished_at=finished_at,
        request=read_request(args if "which" in args else {}, {}, secrets),
        trigger=Trigger(**_trigger_fields(job)),
        error=secrets.mask(storable(job.error)) or None,
        ends_job_run=_ends_job_run(job),
    )


def shows_failure(invocations: Iterable[Invocation]) -> bool:
    return any(each.error or any(result.outcome in _FAILED for result in each.results) for each in invocations)


def with_stated_error(recording: Recording, failure: Invocation) -> Recording:
    """Give the sender's error to an invocation whose artifact says only that dbt aborted."""
    stated = (replace(each, error=failure.error) if each.error == ABORTED else each for each in recording.invocations)
    return replace(recording, invocations=tuple(stated))


def is_failure_recorded(steps: Sequence[StoredInvocation], failure: Invocation) -> bool:
    """Return whether a stored invocation of the job run already shows that this attempt failed."""
    task, attempt = failure.trigger.task, failure.trigger.attempt
    return bool(task and attempt) and any(
        step.error or any((step.outcomes or {}).get(outcome) for outcome in _FAILED)
        for step in steps
        if (step.task, step.attempt) == (task, attempt) and failure.request.command in (None, step.command)
    )


def _trigger_fields(job: JobPart) -> dict[str, str]:
    fields = asdict(job).items()
    stated = {name: storable(str(value)) for name, value in fields if value and name in Trigger.__struct_fields__}
    return {name: mask_credentials(text) for name, text in stated.items()}


def _ends_job_run(job: JobPart) -> bool | None:
    """Return False or None. The end is marked after the upload is stored, on the invocation that is then the latest."""
    return None if job.ended is None else False


def _parse_time(job: JobPart, name: str) -> datetime | None:
    time = parse_time(getattr(job, name))
    if getattr(job, name) and time is None:
        raise RiverheadError(f"job: `{name}` is not an ISO 8601 time")
    return time
