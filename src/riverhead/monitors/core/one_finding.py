"""Give one finding for one bad load, however many of a table's automatic monitors it moves."""

from collections.abc import Sequence

from msgspec.structs import replace

from riverhead.domain.monitors import Recovery
from riverhead.domain.runs import Outcome
from riverhead.monitor_types.base import MonitorResult

_ORDER = ("freshness", "volume", "segments", "columns")  # each explains those after it
_MAX_ADDED_LINES = 2


def fold(results: Sequence[MonitorResult]) -> list[MonitorResult]:
    """Return one table's results, in which a failure is added to any other that covers the same points."""
    is_repaired = any(each.recovery is Recovery.REPAIRED for each in results)
    folded: list[MonitorResult] = []
    for result in sorted(results, key=lambda each: (not each.monitor.failing, _rank(each))):
        monitor, until = result.monitor, result.bad_until
        leader = next((number for number, each in enumerate(folded) if _covers(each, result)), None)
        # A person who resolved the finding has dealt with all that it reported, but not with any other fault.
        folded_to, known = monitor.progress.folded_to, set(monitor.progress.folded)
        was_reported = until and folded_to and until <= folded_to and known >= set(result.anomalies) and not is_repaired
        if not until or monitor.failing or monitor.options.blocking or (leader is None and not was_reported):
            is_over = result.outcome in (Outcome.PASS, Outcome.FAIL, Outcome.WARN)
            folded.append(replace(result, monitor=monitor.with_progress(folded_to=None)) if is_over else result)
            continue
        message = "Its anomalies were reported with another finding of this table."
        if leader is not None:
            folded[leader] = _with_details(folded[leader], result)
            message = f"Its anomalies are part of the finding of {folded[leader].monitor.declaration.name}."
        reported = result.anomalies if leader is not None else monitor.progress.folded
        monitor = monitor.with_progress(bad_since=None, folded_to=until, folded=reported)
        folded.append(MonitorResult(monitor, Outcome.SKIPPED, message))
    return folded


def _rank(result: MonitorResult) -> int:
    kind, progress = result.monitor.declaration.type, result.monitor.progress
    # A table that was emptied is also stale, but that is not what happened to it.
    if progress.ledger and progress.ledger.since:
        return -1
    has_shrunk = progress.resolved and progress.rows is not None and progress.rows < progress.resolved.usual_rows
    return _ORDER.index(kind) if kind in _ORDER and not has_shrunk else len(_ORDER)


def _covers(leader: MonitorResult, other: MonitorResult) -> bool:
    if not (leader.bad_until and other.bad_until and leader.began_at and other.began_at):
        return False
    return leader.began_at <= other.began_at and other.bad_until <= leader.bad_until


def _with_details(leader: MonitorResult, other: MonitorResult) -> MonitorResult:
    if {leader.monitor.declaration.type, other.monitor.declaration.type} == set(_ORDER[:2]) and _rank(other) >= 0:
        return leader  # both say that there are no rows
    message = "\n".join([leader.message, *other.message.splitlines()[:_MAX_ADDED_LINES]])
    return replace(leader, message=message, anomalies=tuple(sorted({*leader.anomalies, *other.anomalies})))
