"""Say how sure an inferred cause is. It is `high` only where nothing unchecked explains the findings as well."""

from collections.abc import Mapping, Sequence

from riverhead.domain.definitions import ProjectNode
from riverhead.domain.findings import CheckKind
from riverhead.domain.incidents import NOT_TRACED, Aspect, GroupedFinding, Suspect
from riverhead.domain.runs import Outcome
from riverhead.incidents.core import costs
from riverhead.incidents.core.groups import Group

Nodes = Mapping[str, ProjectNode]


def rival_sources(group: Group, nodes: Nodes) -> list[Suspect]:
    """Return the faults in other sources that could explain all the findings, and that no passing test rules out."""
    root = group.cause.node
    possible = (s for s in group.suspects.values() if costs.is_credible_data_fault(s) and s.node != root)
    return [suspect for suspect in possible if suspect.node in nodes and nodes[suspect.node].is_entry]


def confidence(group: Group, root_findings: Sequence[GroupedFinding], nodes: Nodes) -> str:
    cause = group.cause
    if cause.link >= costs.POSSIBLE or cause.via == NOT_TRACED or (cause.aspect is Aspect.CHECK and not cause.note):
        return "low"
    if _is_settled(group, root_findings, nodes):
        return "high"
    return "medium" if len(group.members) > 1 or root_findings or cause.prior < costs.UNSEEN_FAULT else "low"


def _is_settled(group: Group, root_findings: Sequence[GroupedFinding], nodes: Nodes) -> bool:
    cause, root = group.cause, nodes.get(group.cause.node)
    failed_builds = [member for member in root_findings if member.kind == CheckKind.RUN]
    if cause.prior in (costs.UPGRADE, costs.CHANGED_SQL):
        return False
    if cause.prior in (costs.EDIT, costs.SHARED_EDIT):
        links = (s.link for member in group.members for s in member.suspects if s.key == cause.key)
        can_do_it = min(links, default=cause.link) <= costs.LIKELY
        return can_do_it and (bool(failed_builds) or not rival_sources(group, nodes))
    if cause.aspect is Aspect.JOB:
        return True
    if root is None or not root.parents:
        is_named = cause.prior == costs.HINTED_FAULT and any(each.outcome is Outcome.ERROR for each in group.members)
        return bool(root_findings) or is_named
    # A model that used to build, and was not edited, may have been broken by its input.
    return bool(root_findings) and not rival_sources(group, nodes) and not any(each.good_at for each in failed_builds)
