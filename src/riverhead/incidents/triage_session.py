"""Hold the incidents of one triage request, and note what happens to each."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from riverhead.domain.errors import RiverheadError
from riverhead.domain.incidents import REPEAT_WINDOW, Event, Incident
from riverhead.domain.scopes import Scope
from riverhead.domain.text import storable
from riverhead.incidents.detail import find_incidents
from riverhead.incidents.update import regroup
from riverhead.incidents.views import IncidentView, views_of
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.store import incidents
from riverhead.store.database import Connection
from riverhead.store.locks import lock_scope

_MAX_TEXT_LENGTH = 10_000


@dataclass
class TriageSession:
    """A transaction that holds the locks of some incidents' scopes."""

    db: Connection
    actor: str
    now: datetime
    scopes: dict[int, Scope]
    changes: list[tuple[int, Event]] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)  # why an incident was left as it was

    def load(self, ids: Sequence[int]) -> list[Incident]:
        return [incident for _, incident in find_incidents(self.db, list(self.scopes.values()), ids)]

    def save(self, incident: Incident, kind: str, text: str) -> Incident:
        real_id = incidents.save_incidents(self.db, incident.scope_id, [replace(incident, updated_at=self.now)])
        incident = replace(incident, id=real_id.get(incident.id, incident.id))
        self._add_event(incident.id, kind, text)
        return incident

    def add_note(self, incident_id: int, note: str | None) -> None:
        if not (text := clean_text(note)):
            return
        recent = (each for each in incidents.timeline_of(self.db, incident_id) if self.now - each.at < REPEAT_WINDOW)
        if any((each.actor, each.kind, each.text) == (self.actor, "note", text) for each in recent):
            self.unchanged.append(f"#{incident_id} already has this note")
        else:
            self._add_event(incident_id, "note", text)

    def regroup(self, scope_id: int, ids: Sequence[int]) -> None:
        regroup(self.db, self.scopes[scope_id], self.now, self.now, only=ids)

    def views(self, ids: Sequence[int]) -> list[IncidentView]:
        found = self.load(ids)
        views = {
            view.id: view
            for key, scope in self.scopes.items()
            for view in views_of(self.db, scope, [each for each in found if each.scope_id == key])
        }
        return [views[str(each.id)] for each in found]

    def _add_event(self, incident_id: int, kind: str, text: str) -> None:
        self.changes.append((incident_id, Event(self.now, self.actor, kind, text)))
        incidents.add_events(self.db, self.changes[-1:])


@contextmanager
def locked(context: Context, ids: Sequence[int]) -> Iterator[TriageSession]:
    with open_scopes(context) as (store, scopes), store.writing() as db:
        for scope_id in sorted({scope.id for scope, _ in find_incidents(db, scopes, ids)}):
            lock_scope(db, scope_id)
        yield TriageSession(db, context.actor, context.clock(), {scope.id: scope for scope in scopes})


def require_unmerged(incident: Incident) -> None:
    if incident.merged_into:
        raise RiverheadError(f"#{incident.id} was merged into #{incident.merged_into}; use that id instead")


def require_active(incident: Incident) -> None:
    require_unmerged(incident)
    if incident.resolved_at:
        raise RiverheadError(f"#{incident.id} is already resolved")


def clean_text(text: str | None) -> str | None:
    if text and len(text) > _MAX_TEXT_LENGTH:
        raise RiverheadError(f"a note, assignee or ticket can have at most {_MAX_TEXT_LENGTH:,} characters")
    return storable(text or "").strip() or None
