"""Find the dbt sources of which several tables stopped loading together. They share a loader, so it is one fault."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from riverhead.domain.findings import CheckKind
from riverhead.domain.incidents import Aspect, GroupedFinding, Suspect
from riverhead.domain.investigations import Trouble
from riverhead.domain.runs import AnomalyKind, Outcome
from riverhead.incidents.core import costs

# A monitor dates a stop by its first empty bucket, which may begin up to a day after the last load.
_BUCKET = timedelta(days=1)
_NO_LOAD = (AnomalyKind.STALE, AnomalyKind.FEWER_ROWS)


class Outage(NamedTuple):
    source: str
    root: str  # the table that was seen to stop first
    tables: frozenset[str]
    findings: frozenset[int]
    bad_at: datetime

    def explains(self, finding: GroupedFinding, suspects: Iterable[Suspect]) -> Suspect | None:
        """Return the outage as a suspect of a finding, if rows that the source lacks could have caused it."""
        paths = []
        for each in suspects:
            if each.aspect in (Aspect.MISSING_ROWS, Aspect.LOAD) and each.node in self.tables:
                paths.append(each)
            elif (
                each.aspect is Aspect.MISSING_ROWS and each.link <= costs.LIKELY and source_of(each.node) == self.source
            ):
                paths.append(replace(each, link=costs.PLAUSIBLE))  # that table may have no check to show its stop
        if not paths:
            return None
        best = min(paths, key=lambda each: (each.link, each.distance))
        prior = costs.OUTAGE if finding.id in self.findings else costs.ONLY_IF_SEEN
        if finding.id in self.findings and finding.investigation and finding.investigation.is_confirmed:
            prior = costs.ALSO_PROVED
        return Suspect(self.root, Aspect.OUTAGE, self.source, prior, best.link, best.distance, best.via)


def source_of(resource: str) -> str | None:
    """Return the part of a source table's id that names its dbt source, or None for another resource."""
    return ".".join(resource.split(".")[:3]) if resource.startswith("source.") else None


def shows_stop(finding: GroupedFinding) -> bool:
    """Return whether a finding shows that a source table is stale or lacks rows, for no reason proved of it alone."""
    proof = finding.investigation
    if not source_of(finding.resource) or finding.outcome is Outcome.ERROR:
        return False
    if proof and proof.is_confirmed and (proof.segment or proof.trouble not in (Trouble.NO_LOAD, Trouble.MISSING_ROWS)):
        return False
    return finding.kind == CheckKind.SOURCE_FRESHNESS or any(
        anomaly.trouble in _NO_LOAD and not anomaly.column for anomaly in finding.signs
    )


def find_outages(findings: Sequence[GroupedFinding]) -> Iterator[Outage]:
    stops: dict[str, list[list[GroupedFinding]]] = defaultdict(list)
    for finding in sorted(filter(shows_stop, findings), key=lambda each: (each.bad_at, each.id)):
        earlier = stops[source_of(finding.resource) or ""]
        if earlier and _stopped_with(finding, earlier[-1][0]):
            earlier[-1].append(finding)
        else:
            earlier.append([finding])
    for source, each_stop in stops.items():
        for together in each_stop:
            if len(tables := frozenset(each.resource for each in together)) > 1:
                root = min(together, key=lambda each: each.id).resource
                yield Outage(source, root, tables, frozenset(each.id for each in together), together[0].bad_at)


def _stopped_with(finding: GroupedFinding, first: GroupedFinding) -> bool:
    """Return whether a table got no load after the first was seen to have stopped."""
    if finding.apart_since or (first.ended_at and first.ended_at < finding.bad_at):
        return False
    slack = _BUCKET if finding.kind == CheckKind.MONITOR else timedelta()
    return finding.good_at is None or finding.good_at - slack < first.bad_at
