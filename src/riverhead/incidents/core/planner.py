"""Decide how the active incidents must change to match the groups of findings.

An incident follows the group that holds its root, so it keeps its id when the root moves. Findings that a person has
placed stay where they are.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import asdict, replace

from riverhead.domain.definitions import ProjectNode
from riverhead.domain.findings import Ending
from riverhead.domain.formats import join_some, plural
from riverhead.domain.incidents import MACHINE, Event, GroupedFinding, Incident, IncidentStatus, Resolution, Severity
from riverhead.domain.monitors import RECOVERY_TEXTS, Recovery
from riverhead.incidents.core.explanations import explain, label_of
from riverhead.incidents.core.groups import Group, group_findings, main_group
from riverhead.incidents.core.recovery import find_fix
from riverhead.incidents.core.severity import SeverityScale
from riverhead.lineage.graph import Graph


@dataclass
class IncidentChanges:
    """The changes to save. New incidents have negative ids."""

    incidents: list[Incident] = field(default_factory=list)
    moves: dict[int, int] = field(default_factory=dict)  # the new incident of each finding
    events: list[tuple[int, Event]] = field(default_factory=list)


def as_merged(incident: Incident, into: int, at: datetime) -> Incident:
    return replace(as_resolved(incident, Resolution.MERGED, at), merged_into=into, updated_at=at)


def as_resolved(incident: Incident, resolution: Resolution, at: datetime) -> Incident:
    return replace(incident, status=IncidentStatus.RESOLVED, resolution=resolution, resolved_at=at)


def inherit_triage(survivor: Incident, absorbed: Incident) -> Incident:
    """Give the survivor of a merge the other incident's acknowledgement, ticket and assignee, if it lacks them."""
    if survivor.status == IncidentStatus.OPEN and absorbed.status == IncidentStatus.ACKNOWLEDGED:
        survivor = replace(survivor, status=absorbed.status)
    if not (survivor.ticket_id or survivor.ticket_url):
        survivor = replace(survivor, ticket_id=absorbed.ticket_id, ticket_url=absorbed.ticket_url)
    return replace(
        survivor, assignee=survivor.assignee or absorbed.assignee, opened_at=min(survivor.opened_at, absorbed.opened_at)
    )


def merged_by_hand(survivor: Incident, absorbed: Incident) -> Incident:
    """Return the survivor with the severity of the worse one, and its status, so that a merge hides nothing."""
    merged = replace(
        inherit_triage(survivor, absorbed), severity_chosen=survivor.severity_chosen or absorbed.severity_chosen
    )
    if survivor.severity == absorbed.severity:
        return merged
    worse = max(survivor, absorbed, key=lambda each: Severity(each.severity).rank)
    return replace(merged, severity=worse.severity, status=worse.status)


class IncidentPlanner:
    """Makes one plan for one scope."""

    def __init__(
        self,
        scope_id: int,
        nodes: Mapping[str, ProjectNode],
        job_names: Mapping[str, str],
        graph: Graph,
        last_edited: Mapping[str, datetime],
        now: datetime,
        accepted_by: str | None = None,
    ) -> None:
        self._scope_id, self._nodes, self._last_edited, self._now = scope_id, nodes, last_edited, now
        self._job_names, self._accepted_by = job_names, accepted_by
        self._scale = SeverityScale(nodes, graph)
        self._plan = IncidentChanges()
        self._left: dict[int, list[GroupedFinding]] = {}  # by the incident that they are leaving

    def plan(self, findings: Sequence[GroupedFinding], incidents: Sequence[Incident]) -> IncidentChanges:
        before = {incident.id: incident for incident in incidents}
        findings = self._with_placements_kept(findings)
        groups = sorted(group_findings(findings), key=lambda group: (group.bad_at, group.members[0].check))
        group_of, absorbed_by = self._match(groups, findings, before)

        members: dict[int, list[GroupedFinding]] = defaultdict(list)
        for finding in findings:
            incident_id = self._plan.moves.get(finding.id, finding.incident_id)
            if incident_id in absorbed_by:
                incident_id = self._plan.moves[finding.id] = absorbed_by[incident_id]
            if incident_id is not None:
                members[incident_id].append(finding)

        self._left = defaultdict(list)
        for finding in findings:
            if finding.incident_id and self._plan.moves.get(finding.id, finding.incident_id) != finding.incident_id:
                self._left[finding.incident_id].append(finding)

        current = dict(before)
        for gone, survivor in absorbed_by.items():
            current[survivor] = inherit_triage(current[survivor], current.pop(gone))
            self._plan.incidents.append(as_merged(before[gone], survivor, self._now))
            self._add_event(gone, "merged", f"Merged into #{survivor}, which has the same cause.")
            self._add_event(survivor, "merged", f"#{gone} has the same cause, so it was merged into this incident.")
        for incident_id in [*current, *(key for key in group_of if key < 0)]:
            incident = self._update(
                incident_id, current.get(incident_id), members[incident_id], group_of.get(incident_id)
            )
            if incident != before.get(incident_id):
                self._plan.incidents.append(replace(incident, updated_at=max(self._now, incident.updated_at)))
        return self._plan

    def _with_placements_kept(self, findings: Sequence[GroupedFinding]) -> list[GroupedFinding]:
        """Put a check that a person placed back in that incident, if it has passed and now fails again."""
        placed = {finding.check: finding.incident_id for finding in findings if finding.pinned and finding.incident_id}
        returning = {s.id: placed[s.check] for s in findings if s.active and not s.pinned and s.check in placed}
        self._plan.moves |= {
            s.id: returning[s.id] for s in findings if s.id in returning and s.incident_id != returning[s.id]
        }
        return [replace(s, pinned=True, incident_id=returning[s.id]) if s.id in returning else s for s in findings]

    def _match(
        self, groups: Sequence[Group], findings: Sequence[GroupedFinding], incidents: Mapping[int, Incident]
    ) -> tuple[dict[int, Group], dict[int, int]]:
        """Give each group an incident. Return each incident's group, and the incidents that others absorb."""
        claims: dict[int, list[tuple[bool, int, int]]] = defaultdict(list)
        for number, group in enumerate(groups):
            for incident_id in {m.incident_id for m in group.members if m.incident_id in incidents and m.incident_id}:
                held = [member for member in group.members if member.incident_id == incident_id]
                has_root = incidents[incident_id].root in (group.cause.node, *(member.resource for member in held))
                claims[incident_id].append((has_root, len(held), -number))
        claimants = defaultdict(list)
        for incident_id in sorted(claims):
            claimants[-max(claims[incident_id])[2]].append(incident_id)
        pinned = {finding.incident_id for finding in findings if finding.pinned and finding.incident_id}
        pinned |= {incident.id for incident in incidents.values() if incident.root_chosen}

        group_of: dict[int, Group] = {}
        absorbed_by: dict[int, int] = {}
        for number, group in enumerate(groups):
            if not any(member.active for member in group.members):
                continue
            holders = sorted(
                {m.incident_id for m in group.members if m.pinned and m.incident_id}
                | (pinned & set(claimants[number])),
                key=lambda key: (incidents[key].root != group.cause.node, key),
            )
            target = next(iter([*holders, *claimants[number]]), -1 - number)
            group_of[target] = group
            absorbed_by |= {other: target for other in claimants[number] if other != target and other not in pinned}
            for member in group.members:
                if member.active and not member.pinned and member.incident_id != target:
                    self._plan.moves[member.id] = target
        return group_of, absorbed_by

    def _update(
        self, incident_id: int, old: Incident | None, members: list[GroupedFinding], group: Group | None
    ) -> Incident:
        if left := self._left.get(incident_id):
            self._add_event(incident_id, "split", f"A different cause was found for {_list_checks(left)}.")
        if old and not any(member.active for member in members):
            return self._resolve(old, members)
        has_pinned = any(member.pinned for member in members)
        if group is None or has_pinned:
            group = main_group(members, old.root if old else None)
        found = explain(group, self._nodes, self._job_names)
        if len(group.members) < len(members) and has_pinned:
            found = replace(found, reasons=(*found.reasons, "Some checks were added to this incident manually."))
        severity = self._scale.of(old.root if old and old.root_chosen else found.root, members)
        fix = find_fix(group, self._last_edited)
        if old is None:
            self._add_event(incident_id, "opened", f"Opened with {_list_checks(members)}.")
            fields = asdict(found) | {"opened_at": min(member.bad_at for member in members), "updated_at": self._now}
            return Incident(incident_id, self._scope_id, IncidentStatus.OPEN, severity, **fields)

        incident = old
        if joined := [member for member in members if member.active and member.id in self._plan.moves]:
            self._add_event(incident_id, "grew", f"Added {_list_checks(joined)}.")
        if old.root_chosen and old.root == found.root:
            incident = replace(incident, title=found.title, reasons=(*old.reasons[:1], *found.reasons))
        elif old.root_chosen:
            title = f"Failures caused by {label_of(old.root, self._nodes, self._job_names)}"
            own = f"Riverhead's own diagnosis, with {found.confidence} confidence: {found.title}."
            incident = replace(incident, title=title, reasons=(*old.reasons[:1], own))
        else:
            incident = replace(incident, **asdict(found))
            if found.root != old.root:
                moved = " to ".join(label_of(root, self._nodes, self._job_names) for root in (old.root, found.root))
                self._add_event(incident_id, "root", f"The root cause changed from {moved}.")
        if not old.severity_chosen and severity.rank > Severity(old.severity).rank:
            incident = replace(incident, severity=severity)
            self._add_event(incident_id, "severity", f"Severity rose from {old.severity} to {severity}.")
        fixed_at = fix.seen_at if fix and incident.root == found.root else None
        if bool(fixed_at) != bool(old.cause_fixed_at):
            waiting = plural(sum(member.active for member in members), "check")
            text = f"Cause fixed, waiting for {waiting} to pass." if fixed_at else "The root cause has come back."
            self._add_event(incident_id, "cause", text)
        return replace(incident, cause_fixed_at=fixed_at)

    def _resolve(self, incident: Incident, members: list[GroupedFinding]) -> Incident:
        endings, actor = {member.ending for member in members}, MACHINE
        if not members or incident.id in self._left:
            resolution, text = Resolution.REGROUPED, "the failing checks were moved to other incidents"
        elif self._accepted_by and Ending.RESOLVED in endings:
            resolution, text, actor = Resolution.BY_HAND, RECOVERY_TEXTS[Recovery.ACCEPTED], self._accepted_by
        elif endings == {Ending.REMOVED}:
            resolution, text = Resolution.REMOVED, "the failing checks were removed from the project"
        else:
            resolution = Resolution.RECOVERED
            text = "all checks passed or were removed" if Ending.REMOVED in endings else "all checks passed"
            text += " or were accepted as normal" if Ending.RESOLVED in endings else ""
        self._add_event(incident.id, "resolved", f"Resolved: {text}.", actor)
        at = max((member.ended_at for member in members if member.ended_at), default=self._now)
        return as_resolved(incident, resolution, at)

    def _add_event(self, incident_id: int, kind: str, text: str, actor: str = MACHINE) -> None:
        self._plan.events.append((incident_id, Event(self._now, actor, kind, text)))


def _list_checks(members: Sequence[GroupedFinding]) -> str:
    return f"{plural(len(members), 'failing check')}: {join_some(sorted(member.name for member in members))}"
