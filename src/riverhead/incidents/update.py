"""Bring a scope's incidents in line with its findings, inside the caller's transaction."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

from msgspec.structs import replace

from riverhead.catalog.queries.attachments import attach_own_incidents, reattach
from riverhead.catalog.queries.trust import update_trust
from riverhead.domain.formats import join_some
from riverhead.domain.incidents import MACHINE, Event, GroupedFinding
from riverhead.domain.scopes import Scope
from riverhead.incidents.core import recovery
from riverhead.incidents.core.planner import IncidentPlanner
from riverhead.incidents.findings import UpdateLevel
from riverhead.incidents.queries.changes import last_edits
from riverhead.incidents.queries.findings import findings_of_incident, load_findings, move_findings
from riverhead.store import checks, incidents
from riverhead.store.database import Connection
from riverhead.store.lineage import ProjectIndex, project_index
from riverhead.store.locks import lock_scope

# With one invocation for each node, evidence about a finding keeps arriving for a while.
_STILL_ARRIVING = timedelta(hours=2)
_MAX_REVISITED = 200


def update_incidents(db: Connection, scope: Scope, moved: UpdateLevel, began_at: datetime, now: datetime) -> None:
    if moved is UpdateLevel.FINDINGS:
        regroup(db, scope, began_at, now)
    elif moved is UpdateLevel.CHECKS:
        update_trust(db, scope.id)


@contextmanager
def applying_feedback(
    db: Connection, scope: Scope, check_ids: Collection[int], actor: str, now: datetime
) -> Iterator[None]:
    """Update the incidents after a block that judges these checks again, because a person has marked their points.

    The new results keep the time of their data, so that later runs are not taken for late ones. But a finding that
    they end has not recovered: the person has ended it, and has done so now.
    """
    before = checks.active_findings(db, scope.id)
    yield
    ended = (before.keys() & set(check_ids)) - checks.active_findings(db, scope.id).keys()
    checks.end_as_accepted(db, filter(None, (before[key].id for key in ended)), now)
    regroup(db, scope, now, now, accepted_by=actor)


def regroup(
    db: Connection,
    scope: Scope,
    began_at: datetime,
    now: datetime,
    accepted_by: str | None = None,
    only: Collection[int] | None = None,
) -> None:
    """Diagnose new findings, group all findings again, and save the incidents that result.

    `began_at` and `now` are the start and end of the run, or of the triage action, that calls for this. Triage
    names the incidents that it has changed in `only`, and leaves the others to the next run.
    """
    if only is None:
        project, active = ProjectIndex(db, scope.id), incidents.active_incidents(db, scope.id)
        findings = load_findings(db, scope.id, project.new_ids)
    else:
        project = project_index(db, scope.id, nodes_unchanged=True)
        active = [each for each in incidents.incidents_by_id(db, only).values() if not each.resolved_at]
        findings = [each for incident in active for each in findings_of_incident(db, incident.id, project.new_ids)]
    edited = last_edits(db, scope.id, min((incident.opened_at for incident in active), default=now))

    def with_new_diagnoses(selected: Collection[GroupedFinding]) -> list[GroupedFinding]:
        from riverhead.incidents.diagnosis import diagnose  # loads the SQL parser

        return diagnose(db, scope, project, selected, findings)

    if new := [finding for finding in findings if finding.active and not finding.suspects]:
        first_failures = (each for each in findings if each.active and each.suspects and not each.previous_bad_at)
        recent = [each for each in first_failures if each.bad_at > now - _STILL_ARRIVING]
        findings = with_new_diagnoses([*new, *recent[-_MAX_REVISITED:]])
    if outlived := _on_rebuilt_data(project, recovery.retests_after_fix(findings, edited, began_at)):
        for incident_id in sorted({each.finding.incident_id for each in outlived if each.finding.incident_id}):
            names = join_some([each.finding.name for each in outlived if each.finding.incident_id == incident_id])
            text = f"Removed from this incident because they still failed after the fix and a rebuild: {names}."
            incidents.add_events(db, [(incident_id, Event(now, MACHINE, "split", text))])
        findings = with_new_diagnoses([recovery.detach(each.finding, each.fix) for each in outlived])
    if reedited := _on_rebuilt_data(project, recovery.retests_after_edit(findings, edited)):
        restarted = {finding.id: replace(finding, bad_at=finding.last_bad_at) for finding, _, _ in reedited}
        findings = with_new_diagnoses(restarted.values())

    planner = IncidentPlanner(scope.id, project.nodes, project.job_names, project.graph, edited, now, accepted_by)
    plan = planner.plan(findings, active)
    real_id = incidents.save_incidents(db, scope.id, plan.incidents)
    move_findings(db, {finding: real_id.get(key, key) for finding, key in plan.moves.items()})
    incidents.add_events(db, ((real_id.get(key, key), event) for key, event in plan.events))
    if only is None:
        attach_own_incidents(db, scope.id)
    else:
        reattach(db, scope.id, list(incidents.incidents_by_id(db, [*only, *real_id.values()]).values()))


def link_ticket(db: Connection, incident_id: int, ticket_id: str, url: str, now: datetime) -> None:
    """Record a ticket that Riverhead has opened. A ticket that the incident already has stays its own."""
    lock_scope(db, incidents.incidents_by_id(db, [incident_id])[incident_id].scope_id)
    [incident] = incidents.incidents_by_id(db, [incident_id]).values()
    incidents.add_events(db, [(incident_id, Event(now, MACHINE, "ticket", f"Ticket: {ticket_id} {url}"))])
    if not (incident.ticket_id or incident.ticket_url):
        incident = replace(incident, ticket_id=ticket_id, ticket_url=url, updated_at=now)
        incidents.save_incidents(db, incident.scope_id, [incident])
        reattach(db, incident.scope_id, [incident])


def _on_rebuilt_data(project: ProjectIndex, retests: Sequence[recovery.Retest]) -> list[recovery.Retest]:
    if not retests:
        return []
    project.add_tests(each.finding.node_key for each in retests if each.finding.node_key)
    built_at = project.build_times()
    return [each for each in retests if recovery.fails_on_rebuilt_data(each, project.nodes, project.graph, built_at)]
