"""Move checks and findings by one invocation's results."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from riverhead.domain.findings import Check, Finding
from riverhead.domain.runs import Invocation, Outcome, Request, Result
from riverhead.incidents.findings import is_decisive, is_late, next_check, next_finding
from riverhead.store import checks, invocations
from riverhead.store.database import Connection


def job_result(db: Connection, invocation: Invocation, finding: Finding | None) -> Result | None:
    """A job passes when an invocation of it completes, whatever became of the nodes."""
    if invocation.error:
        return Result(invocation.job_key, "job", "error", Outcome.ERROR, invocation.finished_at, invocation.error)
    if finding:
        # Neither a later step of the same job run, nor one that only writes docs, shows that the failed step works.
        request, failed = invocation.request, invocations.invocation_of_result(db, finding.last_result_id)
        repeated = (failed.command, failed.selected, failed.operation) == (
            request.command,
            request.selected,
            request.operation,
        )
        same_job_run = failed.job_run_id is not None and failed.job_run_id == invocation.trigger.job_run_id
        if not repeated and (same_job_run or not request.executes_nodes):
            return None
    return Result(invocation.job_key, "job", "success", Outcome.PASS, invocation.finished_at)


def judge(
    db: Connection,
    scope_id: int,
    request: Request,
    judged: Iterable[tuple[Check, Result]],
    result_keys: Mapping[int, int],
    active: Mapping[int, Finding],
) -> bool:
    """Return whether any finding moved."""
    moved_checks, moved_findings = [], []
    for check, result in judged:
        moved = next_check(check, result, result_keys[check.id], request)
        moved_checks.append(moved)
        finding = before = active.get(check.id)
        if not is_decisive(result, request):
            continue
        if not is_late(check, result):
            finding = next_finding(check, before, result, result_keys[check.id], request)
        elif (
            before
            and not before.failed_batches
            and (first := checks.first_failure_after(db, check.id, moved.passed_at))
        ):
            # A late result cannot undo a newer one, but it can correct since when the check has failed.
            finding = replace(before, first_result_id=first[0], started_at=first[1], passed_at=moved.passed_at)
            if finding != before:
                finding = replace(finding, worsened_at=None, diagnosed=False)
        if finding and finding != before:
            moved_findings.append(finding)
    checks.save_checks(db, moved_checks)
    checks.save_findings(db, scope_id, moved_findings)
    return bool(moved_findings)
