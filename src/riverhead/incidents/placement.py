"""Apply a person's own grouping: merge incidents, split one, or choose its root."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import join_some
from riverhead.domain.incidents import Incident, IncidentStatus, Severity
from riverhead.incidents.core.actions import Merge, Split
from riverhead.incidents.core.explanations import label_of
from riverhead.incidents.core.planner import as_merged, merged_by_hand
from riverhead.incidents.detail import find_incidents
from riverhead.incidents.queries.findings import FindingRow, describe_findings, move_findings
from riverhead.incidents.triage_session import TriageSession, require_active
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.store import incidents
from riverhead.store.lineage import ProjectIndex, project_index


def check_merge(context: Context, action: Merge) -> None:
    """Raise the error that a merge would, before a person is asked to confirm it."""
    with open_scopes(context) as (store, scopes), store.reading() as db:
        _parties([incident for _, incident in find_incidents(db, scopes, action.named)], action)


def _parties(named: Sequence[Incident], action: Merge) -> tuple[Incident, list[Incident]]:
    """Return the incident that is kept, and the others."""
    if len(named) < 2:
        raise RiverheadError("give at least two incidents to merge")
    if len({incident.scope_id for incident in named}) > 1:
        raise RiverheadError("only incidents in the same project and environment can be merged")
    survivor, *others = sorted(named, key=lambda incident: (incident.id != action.into, incident.id))
    for incident in (each for each in named if each.merged_into != survivor.id):
        require_active(incident)
    return survivor, others


def merge(session: TriageSession, action: Merge) -> list[int]:
    """Merge incidents, and return the id of the one that is kept."""
    survivor, others = _parties(session.load(action.named), action)
    session.unchanged += [
        f"#{o.id} was already merged into #{survivor.id}" for o in others if o.merged_into == survivor.id
    ]
    if others := [other for other in others if other.merged_into != survivor.id]:
        for other in others:
            survivor = merged_by_hand(survivor, other)
            session.save(as_merged(other, survivor.id, session.now), "merged", f"Merged into #{survivor.id}.")
        incidents.pin_findings(session.db, survivor.id, taken_from=[other.id for other in others])
        session.save(survivor, "merged", f"Merged with {', '.join(f'#{other.id}' for other in others)}.")
        session.regroup(survivor.scope_id, action.named)
    session.add_note(survivor.id, action.note)
    return [survivor.id]


def split(session: TriageSession, action: Split) -> list[int]:
    """Move findings, named by check or by resource, to one new incident. Return the old id and the new."""
    [old] = session.load([action.id])
    require_active(old)
    active, opening = _failing(session, old.id), f"Split from #{old.id}: "
    earlier = incidents.last_opened_with(session.db, old.scope_id, opening)
    either = active + _failing(session, earlier) if earlier else active
    if earlier and all(
        {row.incident_id for row in _named(either, name)} == {earlier} for name in action.checks or [""]
    ):
        session.unchanged.append(f"these checks were already moved to #{earlier}")
        return [old.id, earlier]
    if missing := [name for name in action.checks if not _named(active, name)]:
        failing = join_some([row.name for row in active], 10)
        raise RiverheadError(f"#{old.id} has no failing check '{missing[0]}'; its failing checks are {failing}")
    leaving = {row.id: row for name in action.checks for row in _named(active, name)}
    if len(leaving) in (0, len(active)):
        raise RiverheadError(f"to split #{old.id}, move at least one failing check and leave at least one behind")

    first = min(leaving.values(), key=lambda row: row.started_at)
    names = join_some([row.name for row in leaving.values()])
    # Regrouping fills in the title, the reasons and the severity.
    root, since = first.resource, first.started_at
    new = Incident(-1, old.scope_id, IncidentStatus.OPEN, Severity.LOW, root, "", (), "low", since, session.now)
    new = session.save(new, "opened", f"{opening}{names}.")
    session.save(old, "split", f"Moved {names} to the new incident #{new.id}.")
    move_findings(session.db, dict.fromkeys(leaving, new.id))
    for incident in (old, new):
        incidents.pin_findings(session.db, incident.id)
    session.add_note(new.id, action.note)
    session.regroup(old.scope_id, [old.id, new.id])
    return [old.id, new.id]


def choose_root(session: TriageSession, incident: Incident, name: str) -> None:
    """Set an incident's root. An empty name gives the choice back to Riverhead."""
    if name:
        project = project_index(session.db, incident.scope_id, nodes_unchanged=True)
        root = _find_root(session, project, incident, name)
        label = label_of(root, project.nodes, project.job_names)
        if incident.root_chosen and incident.root == root:
            session.unchanged.append(f"#{incident.id} already had the root cause {label}")
            return
        reasons = (f"{session.actor} chose {label} as the root cause.",)
        chosen = replace(incident, root=root, root_chosen=True, reasons=reasons, confidence="high", cause_fixed_at=None)
        session.save(chosen, "root", f"Root cause set to {label}.")
    elif incident.root_chosen:
        session.save(replace(incident, root_chosen=False), "root", "Riverhead chooses the root cause again.")
    else:
        session.unchanged.append(f"Riverhead already chooses the root cause of #{incident.id}")
        return
    session.regroup(incident.scope_id, [incident.id])


def _find_root(session: TriageSession, project: ProjectIndex, incident: Incident, name: str) -> str:
    from riverhead.catalog.names import match_resources  # these load the parser of EQL
    from riverhead.catalog.search import Finder

    finder = Finder(session.db, [session.scopes[incident.scope_id]], session.now)
    eligible = {*project.nodes, *project.job_names, name.lower()}  # any other resource only by its id
    if not (found := match_resources(finder, name, lambda row: row.public_id in eligible)):
        raise RiverheadError(f"there is no model, source, seed, snapshot or job named '{name}'")
    root = found[0].public_id
    if _cannot_cause(project, root, {row.resource for row in describe_findings(session.db, [incident.id])}):
        label = project.nodes[root].label
        raise RiverheadError(f"{label} cannot be the root cause of #{incident.id}: nothing that fails depends on it")
    return root


def _cannot_cause(project: ProjectIndex, root: str, failing: Collection[str]) -> bool:
    """Return whether a node is a dashboard or a metric, or lies below the failures and above none."""
    if root not in project.nodes or root in project.graph.upstream(failing):
        return False
    return project.nodes[root].type in ("exposure", "metric") or root in project.graph.downstream(failing)


def _failing(session: TriageSession, incident_id: int) -> list[FindingRow]:
    return [row for row in describe_findings(session.db, [incident_id]) if row.ended_at is None]


def _named(rows: Sequence[FindingRow], name: str) -> list[FindingRow]:
    of_check = [row for row in rows if name.lower() in (row.unique_id.lower(), row.name.lower())]
    return of_check or [row for row in rows if name.lower() in (row.resource.lower(), row.resource_name.lower())]
