"""Bring a scope's incidents in line with its findings, inside the caller's transaction."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from riverhead.domain.incidents import MACHINE, Event, Incident, Symptom
from riverhead.domain.scopes import Scope
from riverhead.domain.wording import some_of
from riverhead.incidents.grouping import group_symptoms
from riverhead.incidents.planning import Planner
from riverhead.incidents.recovery import fails_on_rebuilt_data, find_fix
from riverhead.store import incidents
from riverhead.store.changes import last_edits
from riverhead.store.database import Connection
from riverhead.store.lineage import ProjectIndex
from riverhead.store.symptoms import load_symptoms, move_findings

# With one invocation for each node, evidence about a finding keeps arriving for a while.
_STILL_ARRIVING = timedelta(hours=2)
_MOST_REVISITED = 200


def regroup(db: Connection, scope: Scope, began_at: datetime, now: datetime) -> None:
    """`began_at` and `now` span the run, or the person's action, that calls for it."""
    project = ProjectIndex(db, scope.id)
    symptoms = load_symptoms(db, scope.id, project.new_ids)
    active = incidents.active_incidents(db, scope.id)
    edited = last_edits(db, scope.id, min((incident.opened_at for incident in active), default=now))

    outlived = _outlived_their_cause(db, project, symptoms, active, edited, began_at, now)
    symptoms = [outlived.get(symptom.id, symptom) for symptom in symptoms]
    if asked := [symptom for symptom in symptoms if symptom.active and not symptom.suspects]:
        from riverhead.app.diagnose import diagnose  # loads the SQL parser

        young = [s for s in symptoms if s.active and s.suspects and s.bad_at > now - _STILL_ARRIVING]
        diagnosed = diagnose(db, scope, project, [*asked, *young[-_MOST_REVISITED:]], symptoms)
        symptoms = [diagnosed.get(symptom.id, symptom) for symptom in symptoms]

    plan = Planner(scope.id, project.nodes, project.graph, edited, now).plan(symptoms, active)
    real_id = incidents.save_incidents(db, scope.id, plan.incidents)
    move_findings(db, {finding: real_id.get(key, key) for finding, key in plan.moves.items()})
    incidents.add_events(db, ((real_id.get(key, key), event) for key, event in plan.events))


def _outlived_their_cause(
    db: Connection,
    project: ProjectIndex,
    symptoms: Sequence[Symptom],
    active: Sequence[Incident],
    edited: dict[str, datetime],
    began_at: datetime,
    now: datetime,
) -> dict[int, Symptom]:
    """The findings that have just failed again on data rebuilt from a mended root, cut loose to be diagnosed anew."""
    partly_ended = {symptom.incident_id for symptom in symptoms if not symptom.active}
    again = [
        s for s in symptoms if s.active and not s.pinned and s.last_bad_at >= began_at and s.incident_id in partly_ended
    ]
    if not again:
        return {}
    project.add_tests(symptom.node_key for symptom in again if symptom.node_key)
    built_at, outlived = project.build_times(), dict[int, Symptom]()
    for incident in (incident for incident in active if incident.id in partly_ended):
        groups = group_symptoms(s for s in symptoms if s.incident_id == incident.id)
        fix = next((find_fix(group, edited) for group in groups if group.cause.node == incident.root), None)
        loose = [
            replace(
                s,
                suspects=(),
                incident_id=None,
                apart_since=max(fix.last_bad_at, s.previous_bad_at or s.bad_at),
                bad_at=s.last_bad_at,
            )
            for s in again
            if fix
            and s.incident_id == incident.id
            and fails_on_rebuilt_data(s, incident.root, fix, project.nodes, project.graph, built_at)
        ]
        if loose:
            text = f"Still failing on rebuilt data, so not this incident's: {some_of([s.name for s in loose])}."
            incidents.add_events(db, [(incident.id, Event(now, MACHINE, "split", text))])
            outlived |= {symptom.id: symptom for symptom in loose}
    return outlived
