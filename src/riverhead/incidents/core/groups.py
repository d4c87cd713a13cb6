"""Group findings by the fewest causes that explain them well."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from riverhead.domain.findings import CheckKind
from riverhead.domain.incidents import Aspect, GroupedFinding, Suspect
from riverhead.domain.runs import Outcome
from riverhead.incidents.core import costs
from riverhead.incidents.core.outages import find_outages
from riverhead.incidents.core.proofs import with_proofs

Key = tuple[str, Aspect, str]
_NEVER_GOOD = datetime.min.replace(tzinfo=UTC)
_PLACEHOLDERS = (Aspect.FAILED_BUILD, Aspect.FAILED_CHECK, Aspect.ANYTHING)
_EDIT_COSTS = (costs.EDIT, costs.SHARED_EDIT, costs.CHANGED_SQL)
_LONG_STANDING = timedelta(days=2)


class Group(Struct, frozen=True):
    """Findings with the suspects that they all share. The fault came after `good_at`, and by `bad_at`."""

    members: tuple[GroupedFinding, ...]
    suspects: dict[Key, Suspect]
    good_at: datetime
    bad_at: datetime

    @property
    def cause(self) -> Suspect:
        return min(self.suspects.values(), key=lambda suspect: (suspect.prior + _link(suspect), suspect.key))


def group_findings(findings: Iterable[GroupedFinding]) -> list[Group]:
    """Group the findings that have suspects. The result does not depend on their order."""
    ordered = with_proofs(sorted((s for s in findings if s.suspects), key=lambda each: (each.check, each.bad_at)))
    first_time: dict[str, GroupedFinding] = {}
    groups = []
    outages, shown = list(find_outages(ordered)), _shown_at_origins(ordered)
    for finding, suspects in zip(ordered, _resolved_suspects(ordered), strict=True):
        # A check that passes and fails again while its incident lasts is taken to have the same fault still.
        first = finding if finding.apart_since else first_time.setdefault(finding.check, finding)
        good_at = first.apart_since or first.good_at or _NEVER_GOOD
        _doubt_edits(finding, suspects, shown)
        for outage in outages:
            if suspect := outage.explains(finding, suspects.values()):
                suspects[suspect.key] = suspect
            if finding.id in outage.findings:
                good_at = min(good_at, outage.bad_at - timedelta.resolution)
        groups.append(Group((finding,), suspects, good_at, first.bad_at))
    # Forty tests of one bad column are a single piece of evidence about what lies above it, so merge again.
    while len(merged := _merge_once(groups)) < len(groups):
        groups = merged
    return groups


def main_group(findings: Iterable[GroupedFinding], root: str | None) -> Group:
    """Return the group of an incident's findings that has its root, or else the largest."""
    return max(group_findings(findings), key=lambda group: (group.cause.node == root, len(group.members)))


def _link(suspect: Suspect) -> float:
    return suspect.link + costs.STEP * suspect.distance


def _shown_at_origins(findings: Iterable[GroupedFinding]) -> dict[Key, list[GroupedFinding]]:
    """Return the faults that a source's or a job's own check shows, each with those findings."""
    shown = defaultdict(list)
    for finding in findings:
        if finding.resource.startswith(("source.", "job.")):
            for suspect in finding.suspects:
                if suspect.node == finding.resource and suspect.link == costs.CERTAIN:
                    shown[suspect.key].append(finding)
    return shown


def _doubt_edits(finding: GroupedFinding, suspects: dict[Key, Suspect], shown: dict[Key, list[GroupedFinding]]) -> None:
    """Doubt a finding's edits if a fault that was seen at its origin at that time is sure to reach it."""
    sure = (s for s in suspects.values() if s.link <= (costs.LIKELY if s.aspect is Aspect.NOT_RUN else costs.CERTAIN))
    if any(_overlap(finding, other) for s in sure for other in shown.get(s.key, ()) if other is not finding):
        edits = (s for s in suspects.values() if s.aspect in (Aspect.CHANGE, Aspect.JOB) and s.prior in _EDIT_COSTS)
        suspects |= {edit.key: replace(edit, prior=costs.ONLY_IF_SEEN) for edit in edits}


def _overlap(one: GroupedFinding, other: GroupedFinding) -> bool:
    return all((a.apart_since or a.good_at or _NEVER_GOOD) < b.bad_at for a, b in ((one, other), (other, one)))


def _resolved_suspects(findings: Sequence[GroupedFinding]) -> Iterator[dict[Key, Suspect]]:
    """Yield each finding's suspects, with each placeholder replaced by the suspects of other findings."""
    replacements: dict[tuple[str, Aspect], list[tuple[GroupedFinding, Suspect]]] = defaultdict(list)
    for finding in findings:
        for suspect in finding.suspects:
            if suspect.aspect in _PLACEHOLDERS:
                continue
            if finding.kind in (CheckKind.RUN, CheckKind.JOB):
                replacements[finding.resource, Aspect.FAILED_BUILD].append((finding, suspect))
            elif finding.kind in (CheckKind.TEST, CheckKind.MONITOR):
                replacements[finding.resource, Aspect.FAILED_CHECK].append((finding, suspect))
            if suspect.node == finding.resource and suspect.aspect is not Aspect.CHECK and suspect.link <= costs.LIKELY:
                replacements[finding.resource, Aspect.ANYTHING].append((finding, suspect))

    for finding in findings:
        resolved: dict[Key, Suspect] = {}
        for suspect in finding.suspects:
            candidates = [suspect]
            if suspect.aspect in _PLACEHOLDERS:
                candidates = [
                    replace(s, link=max(s.link, suspect.link), distance=s.distance + suspect.distance, via=suspect.via)
                    for other, s in replacements.get((suspect.node, suspect.aspect), ())
                    if suspect.aspect is Aspect.ANYTHING or other.ended_at is None or other.ended_at > finding.bad_at
                ]
            for candidate in candidates:
                if candidate.key not in resolved or _link(candidate) < _link(resolved[candidate.key]):
                    resolved[candidate.key] = candidate
        yield resolved


@dataclass
class _Candidate:
    """A suspect at one moment, with the groups that it could explain, the best linked first."""

    key: Key
    prior: float
    links: list[tuple[float, int]]

    def best_offer(self, explained: dict[int, int]) -> tuple[float, list[int]]:
        """Return the lowest cost per group at which this can explain unexplained groups, and those groups."""
        total, chosen = self.prior, list[int]()
        for link, group in self.links:
            if group not in explained:
                if chosen and link >= total / len(chosen):
                    break
                total += link
                chosen.append(group)
        return (total / len(chosen) if chosen else 0.0), chosen


def _merge_once(groups: Sequence[Group]) -> list[Group]:
    """Merge groups by greedy facility location: take the cheapest cause until all groups are explained."""
    candidates = list(_candidates(groups))
    explained: dict[int, int] = {}
    offers = [(candidate.best_offer(explained)[0], number) for number, candidate in enumerate(candidates)]
    heapq.heapify(offers)
    while offers and len(explained) < len(groups):
        offered, number = heapq.heappop(offers)
        cost, chosen = candidates[number].best_offer(explained)
        if chosen and cost <= offered:
            explained.update(dict.fromkeys(chosen, number))
            candidates[number].prior = 0.0
            cost, chosen = candidates[number].best_offer(explained)
        if chosen:
            heapq.heappush(offers, (cost, number))

    explained_by = defaultdict(list)
    for index, group in enumerate(groups):
        explained_by[explained[index]].append(group)
    return [_joined(together) for together in explained_by.values()]


def _candidates(groups: Sequence[Group]) -> Iterator[_Candidate]:
    sharing = defaultdict(list)
    for index, group in enumerate(groups):
        for key in group.suspects:
            sharing[key].append(index)
    for key in sorted(sharing):
        # A check that passed after a fault was already there is not that fault's, so one suspect can cause two faults.
        remaining = set(sharing[key])
        for first in sorted(sharing[key], key=lambda index: groups[index].bad_at):
            if first in remaining:
                affected = [i for i in sharing[key] if i == first or _began_with(groups[i], groups[first], key)]
                remaining.difference_update(affected)
                suspects = [groups[i].suspects[key] for i in affected]
                links = sorted((_link(suspect), i) for suspect, i in zip(suspects, affected, strict=True))
                yield _Candidate(key, min(suspect.prior for suspect in suspects), links)


def _began_with(group: Group, first: Group, key: Key) -> bool:
    # A check that has never passed may have been failing all along, but a long-standing warning is no evidence of that.
    if group.good_at == _NEVER_GOOD and group.suspects[key].distance and group.bad_at - first.bad_at > _LONG_STANDING:
        return any(member.outcome is not Outcome.WARN for member in first.members)
    return group.good_at < first.bad_at <= group.bad_at


def _joined(groups: Sequence[Group]) -> Group:
    if len(groups) == 1:
        return groups[0]
    suspects = {}
    for key in set.intersection(*(set(group.suspects) for group in groups)):
        versions = [group.suspects[key] for group in groups]
        best_known = min(versions, key=lambda suspect: (suspect.prior, not suspect.note))
        suspects[key] = replace(max(versions, key=_link), prior=best_known.prior, note=best_known.note)
    members = tuple(sorted((m for group in groups for m in group.members), key=lambda member: member.check))
    return Group(members, suspects, max(g.good_at for g in groups), min(g.bad_at for g in groups))
