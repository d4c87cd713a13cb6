"""The settings of each scope, saved so that views and other machines see them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select

from riverhead.domain.alerts import Switch
from riverhead.domain.incidents import REPEAT_WINDOW
from riverhead.domain.settings import Settings
from riverhead.store.rows import fetch, insert_rows
from riverhead.store.schema import audit, settings

# The sources of settings: the project's file, the file of a timer that runs `monitor`, a server's file, and commands.
FROM_FILE, FROM_TIMER, FROM_SERVER, FROM_COMMAND = "file", "timer", "server", "command"
_FILE_NOTES = "about"  # a pseudo-source, whose keys are the sources above
_SWITCHES = "alerts.switches"
_JOINED_LISTS = ("monitors", "pipeline", "personal_tags")


class FileNote(Struct, frozen=True):
    """Which file the settings of one source came from, and the mistakes that it had."""

    origin: str  # a hash of the file's path
    is_of_project: bool = False
    mistakes: tuple[str, ...] = ()


class AuditEntry(NamedTuple):
    at: datetime
    actor: str
    old_value: Any  # JSON
    new_value: Any


def merged_values(db: Connection, scope_id: int, **unsaved: dict[str, object]) -> dict[str, object]:
    """Return a scope's settings by dotted key: a timer's file adds to the project's, and a server's overrides both.

    Each argument in `unsaved` replaces the saved values of the source that it names.
    """
    by_source: dict[str, dict[str, Any]] = defaultdict(dict)
    for source, key, value in fetch(db, select(*settings.c["source", "key", "value"]).filter_by(scope_id=scope_id)):
        by_source[source][key] = value
    by_source |= unsaved
    project, timer = by_source[FROM_FILE], by_source[FROM_TIMER]
    joined = {
        key: project[key] + [entry for entry in timer[key] if entry not in project[key]]
        for key in _JOINED_LISTS
        if key in project and key in timer
    }
    return project | timer | joined | by_source[FROM_SERVER]


def file_notes(db: Connection, scope_id: int) -> dict[str, FileNote]:
    return msgspec.convert(values_from_source(db, scope_id, _FILE_NOTES), dict[str, FileNote])


def save_file_note(db: Connection, scope_id: int, source: str, note: FileNote | None) -> None:
    if file_notes(db, scope_id).get(source) != note:
        row = {"scope_id": scope_id, "source": _FILE_NOTES, "key": source}
        db.execute(settings.delete().filter_by(**row))
        insert_rows(db, settings, [row | {"value": note}] if note else [])


def values_from_source(db: Connection, scope_id: int, source: str) -> dict[str, object]:
    """Return the values that one source has saved, by dotted key."""
    return dict(fetch(db, select(*settings.c["key", "value"]).filter_by(scope_id=scope_id, source=source)))


def saved_settings_only(db: Connection, scope_id: int) -> Settings:
    """Return only what is saved for a scope, ignoring the current folder's file.

    This is for work that must not depend on who runs it: a purge, a prune, the views and the stored pipeline metrics.
    Other code uses `Workspace.settings_for`.
    """
    return Settings.from_shared(merged_values(db, scope_id))


def command_switches(db: Connection, scope_id: int) -> list[Switch]:
    query = select(settings.c.value).filter_by(scope_id=scope_id, source=FROM_COMMAND, key=_SWITCHES)
    return msgspec.convert(db.scalar(query) or [], list[Switch])


def save_command_switches(db: Connection, scope_id: int, switches: Sequence[Switch], actor: str, at: datetime) -> None:
    old, row = command_switches(db, scope_id), {"scope_id": scope_id, "source": FROM_COMMAND, "key": _SWITCHES}
    if old != switches:
        db.execute(settings.delete().filter_by(**row))
        insert_rows(db, settings, [row | {"value": switches}])
        change = {"subject": f"setting {_SWITCHES}", "old_value": old, "new_value": switches}
        insert_rows(db, audit, [row | change | {"at": at, "actor": actor}])


def add_audit(db: Connection, scope_id: int, actor: str, at: datetime, check_id: int, old: object, new: object) -> None:
    """Record a change to a check: its options as mappings, or a person's feedback on its verdicts as text."""
    row = {"scope_id": scope_id, "at": at, "actor": actor, "subject": f"check {check_id}"}
    insert_rows(db, audit, [row | {"old_value": old, "new_value": new}])


def load_audit(db: Connection, scope_id: int, check_id: int) -> list[AuditEntry]:
    """Return the changes to a check, newest first."""
    query = select(*audit.c[AuditEntry._fields]).filter_by(scope_id=scope_id, subject=f"check {check_id}")
    return [AuditEntry(*row) for row in fetch(db, query.order_by(audit.c.at.desc(), audit.c.id.desc()))]


def was_just_marked(db: Connection, scope_id: int, actor: str, now: datetime, check_id: int, mark: str) -> bool:
    """Return whether the last change to a check was this same feedback, a moment ago."""
    latest = load_audit(db, scope_id, check_id)[:1]
    return any((each.actor, each.new_value) == (actor, mark) and now - each.at < REPEAT_WINDOW for each in latest)


def save_settings(
    db: Connection, scope_id: int, values: Mapping[str, object], actor: str, at: datetime, source: str = FROM_FILE
) -> None:
    old = values_from_source(db, scope_id, source)
    changed = sorted(key for key in old.keys() | values.keys() if old.get(key) != values.get(key))
    if not changed:
        return
    db.execute(settings.delete().filter_by(scope_id=scope_id, source=source))
    common = {"scope_id": scope_id, "source": source, "at": at, "actor": actor}
    insert_rows(db, settings, (common | {"key": key, "value": value} for key, value in values.items()))
    changes = (
        {"subject": f"setting {key}", "old_value": old.get(key), "new_value": values.get(key)} for key in changed
    )
    insert_rows(db, audit, (common | change for change in changes))
