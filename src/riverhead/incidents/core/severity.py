"""Rate an incident's severity by how bad the failure is and by what it affects."""

from collections.abc import Collection, Iterable, Mapping
from enum import IntEnum
from functools import cached_property

from riverhead.domain.definitions import ProjectNode
from riverhead.domain.findings import CheckKind
from riverhead.domain.incidents import GroupedFinding, Severity
from riverhead.domain.runs import AnomalyKind, Outcome
from riverhead.lineage.graph import Graph

_MANY_DEPENDENTS = 10
_MANY_ROWS = 100


class Harm(IntEnum):
    MINOR = 0  # no data is known to be wrong, or its owner asked only for a warning
    SOME_ROWS = 1
    MANY_ROWS = 2
    NOT_BUILT = 3


# For a failure that little depends on, for one that much depends on, and for one in a table that an exposure reads.
_SEVERITIES = {
    Harm.MINOR: (Severity.LOW, Severity.LOW, Severity.NORMAL),
    Harm.SOME_ROWS: (Severity.NORMAL, Severity.NORMAL, Severity.HIGH),
    Harm.MANY_ROWS: (Severity.NORMAL, Severity.HIGH, Severity.HIGH),
    Harm.NOT_BUILT: (Severity.HIGH, Severity.CRITICAL, Severity.CRITICAL),
}
_HARM_OF_ANOMALY = {
    **dict.fromkeys((AnomalyKind.SLOW, AnomalyKind.ALL_SLOW), Harm.MINOR),
    **dict.fromkeys((AnomalyKind.NULLS, AnomalyKind.VALUES, AnomalyKind.FAILING_TESTS), Harm.SOME_ROWS),
}


def harm_of_anomalies(kinds: Iterable[AnomalyKind], outcome: Outcome) -> Harm:
    """Return the harm that a monitor or metric shows. One with no anomaly could not run."""
    harms = (_HARM_OF_ANOMALY.get(kind, Harm.MANY_ROWS) for kind in kinds)
    return Harm.MINOR if outcome is Outcome.WARN else max(harms, default=Harm.MINOR)


def _harm(finding: GroupedFinding) -> Harm:
    if finding.outcome is Outcome.WARN:
        return Harm.MINOR
    if finding.kind in (CheckKind.RUN, CheckKind.JOB):
        return Harm.NOT_BUILT
    if finding.kind in (CheckKind.MONITOR, CheckKind.METRIC):
        if not finding.signs and finding.outcome is Outcome.FAIL:
            return Harm.SOME_ROWS
        return harm_of_anomalies((anomaly.trouble for anomaly in finding.signs), finding.outcome)
    counted = finding.investigation.bad_rows if finding.investigation else None
    is_many = finding.kind == CheckKind.SOURCE_FRESHNESS or max(finding.failures or 0, counted or 0) >= _MANY_ROWS
    return Harm.MANY_ROWS if is_many else Harm.SOME_ROWS


class SeverityScale:
    def __init__(self, nodes: Mapping[str, ProjectNode], graph: Graph) -> None:
        self._nodes, self._graph = nodes, graph

    def of(self, root: str, findings: Iterable[GroupedFinding]) -> Severity:
        """Return the severity of the worst finding. A mere warning below an error adds nothing to its reach."""
        touched: dict[Harm, set[str]] = {}
        for finding in findings:
            touched.setdefault(_harm(finding), {root}).add(finding.resource)
        return max((self.rate(*each) for each in touched.items()), key=lambda severity: severity.rank)

    def rate(self, harm: Harm, touched: Collection[str]) -> Severity:
        contained, wide, exposed = _SEVERITIES[harm]
        if not self._read_by_exposures.isdisjoint(touched):
            return exposed
        is_wide = not self._feeding_exposures.isdisjoint(touched) or (
            len(self._graph.downstream(touched, limit=_MANY_DEPENDENTS + 1)) > _MANY_DEPENDENTS
        )
        return wide if is_wide else contained

    @cached_property
    def _read_by_exposures(self) -> set[str]:
        return {parent for node in self._nodes.values() if node.type == "exposure" for parent in node.parents}

    @cached_property
    def _feeding_exposures(self) -> set[str]:
        return set(self._graph.upstream(self._read_by_exposures))
