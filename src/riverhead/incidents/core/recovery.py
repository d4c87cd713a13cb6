"""Decide when an incident's cause is fixed, and which findings have outlived it."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from riverhead.domain.definitions import ProjectNode
from riverhead.domain.findings import Ending
from riverhead.domain.incidents import Aspect, GroupedFinding
from riverhead.incidents.core.explanations import findings_at_root
from riverhead.incidents.core.groups import Group, group_findings
from riverhead.lineage.graph import Graph, reachable

# `dbt run` rebuilds the tables a little before `dbt test` shows that the root is fixed.
_SAME_JOB_RUN = timedelta(hours=1)


class Fix(NamedTuple):
    last_bad_at: datetime
    seen_at: datetime


class Retest(NamedTuple):
    """A finding that failed again after `roots` were fixed or edited. It proves something only on rebuilt data."""

    finding: GroupedFinding
    roots: set[str]
    fix: Fix


def _fix_by_edit(edited_at: datetime) -> Fix:
    just_before = edited_at - timedelta(microseconds=1)
    return Fix(just_before, just_before)


def find_fix(group: Group, last_edited: Mapping[str, datetime]) -> Fix | None:
    """Return when the group's cause was fixed, or None if it has not been.

    It is fixed once the root's own checks pass, or a person accepts their anomalies. A root with none is fixed once it
    is edited again and another check of the group passes.
    """
    if root_findings := findings_at_root(group):
        ends = [member.ended_at for member in root_findings if member.ended_at and member.ending != Ending.REMOVED]
        if not ends or any(member.active for member in root_findings):
            return None
        return Fix(max(member.last_bad_at for member in root_findings), max(ends))
    edited_at = last_edited.get(group.cause.node)
    if group.cause.aspect is Aspect.CHANGE and edited_at and edited_at > group.bad_at:
        ends = [
            m.ended_at for m in group.members if m.ending == Ending.RECOVERED and m.ended_at and m.ended_at >= edited_at
        ]
        return _fix_by_edit(edited_at)._replace(seen_at=min(ends)) if ends else None
    return None


def retests_after_fix(
    findings: Sequence[GroupedFinding], last_edited: Mapping[str, datetime], run_started_at: datetime
) -> list[Retest]:
    """Return the findings that failed in this run although the cause of their group is fixed."""
    if all(finding.active for finding in findings):
        return []
    return [
        Retest(member, roots, fix)
        for group in group_findings(findings)
        if (fix := find_fix(group, last_edited))
        for roots in [{group.cause.node, *(each.resource for each in findings_at_root(group))}]
        for member in group.members
        if member.active and not member.pinned and member.last_bad_at >= run_started_at
    ]


def retests_after_edit(findings: Sequence[GroupedFinding], last_edited: Mapping[str, datetime]) -> list[Retest]:
    """Return the findings that blame an edit which has since been changed again, and perhaps undone."""
    return [
        Retest(finding, {suspect.node}, _fix_by_edit(last_edited[suspect.node]))
        for finding in findings
        for suspect in finding.suspects
        if finding.active
        and suspect.aspect is Aspect.CHANGE
        and finding.bad_at < last_edited.get(suspect.node, finding.bad_at) <= finding.last_bad_at
    ]


def detach(finding: GroupedFinding, fix: Fix) -> GroupedFinding:
    """Return a finding that outlived its cause as a new fault, outside its incident."""
    apart_since = max(fix.last_bad_at, finding.previous_bad_at or fix.last_bad_at)
    return replace(finding, apart_since=apart_since, bad_at=finding.last_bad_at, incident_id=None)


def fails_on_rebuilt_data(
    retest: Retest, nodes: Mapping[str, ProjectNode], graph: Graph, built_at: Mapping[str, datetime]
) -> bool:
    """Return whether every table between the root and the finding was rebuilt, in order, from the fixed root."""
    finding, roots, fix = retest
    fixed_at = fix.seen_at
    if finding.previous_bad_at:
        fixed_at = min(fixed_at, max(finding.previous_bad_at, fix.last_bad_at, fix.seen_at - _SAME_JOB_RUN))
    read = nodes[finding.check].parents if finding.check in nodes else (finding.resource,)
    between = graph.upstream(read).keys() & graph.downstream(roots).keys()
    tables = {node for node in between if node in nodes and nodes[node].holds_rows}
    for table in tables:
        built = built_at.get(table)
        if built is None or built > finding.last_bad_at or (table not in roots and built <= fixed_at):
            return False
        above = reachable(graph.parents(table), lambda node: () if node in tables else graph.parents(node))
        if any(built_at.get(each, built) > built for each in tables.intersection(above)):
            return False
    return finding.last_bad_at >= fixed_at
