"""The sessions of a server, of which only the hashes are stored."""

from datetime import datetime

from sqlalchemy import Connection, select

from riverhead.domain.access import Permission, Person
from riverhead.store.rows import fetch, insert_rows
from riverhead.store.schema import sessions


def add(db: Connection, digest: str, person: Person, now: datetime, until: datetime) -> None:
    db.execute(sessions.delete().where(sessions.c.expires_at <= now))
    insert_rows(
        db, sessions, [{"digest": digest, "name": person.name, "may": tuple(sorted(person.may)), "expires_at": until}]
    )


def find(db: Connection, digest: str, now: datetime) -> Person | None:
    query = select(*sessions.c["name", "may"]).where(sessions.c.digest == digest, sessions.c.expires_at > now)
    return next((Person(name, frozenset(map(Permission, may))) for name, may in fetch(db, query)), None)


def end(db: Connection, digest: str) -> None:
    db.execute(sessions.delete().filter_by(digest=digest))


def end_all_of(db: Connection, name: str) -> bool:
    """End a person's sessions, and return whether there were any."""
    keys = [key for key, holder in fetch(db, select(*sessions.c["id", "name"])) if holder.lower() == name.lower()]
    return bool(db.execute(sessions.delete().where(sessions.c.id.in_(keys))).rowcount)
