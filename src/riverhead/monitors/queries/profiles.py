"""Store what automatic monitors have learned about tables, and what they have spent."""

from collections.abc import Iterable, Mapping
from datetime import date

import msgspec
from sqlalchemy import Connection, select

from riverhead.domain.profiles import Profile
from riverhead.domain.tables import Usage
from riverhead.store.cursors import read_cursor, save_cursor
from riverhead.store.rows import batches, fetch_in, insert_rows
from riverhead.store.schema import profiles


def load_profiles(db: Connection, keys: Iterable[int]) -> dict[int, Profile]:
    rows = fetch_in(db, select(*profiles.c["resource_id", "state"]), profiles.c.resource_id, keys)
    return {key: msgspec.convert(state, Profile) for key, state in rows}


def has_profiles(db: Connection, scope_id: int) -> bool:
    return db.scalar(select(profiles.c.id).filter_by(scope_id=scope_id).limit(1)) is not None


def save_profiles(db: Connection, scope_id: int, changed: Mapping[int, Profile]) -> None:
    for batch in batches(changed):
        db.execute(profiles.delete().where(profiles.c.resource_id.in_(batch)))
    rows = ({"scope_id": scope_id, "resource_id": key, "state": profile} for key, profile in changed.items())
    insert_rows(db, profiles, rows)


def spent_on(db: Connection, budget: str, day: date) -> Usage:
    stored = read_cursor(db, budget, dict[date, Usage]) or {}
    return stored.get(day, Usage())


def add_spending(db: Connection, budget: str, day: date, usage: Usage) -> Usage:
    """Add to a day's spending, and return all of it. The caller holds the scope's lock."""
    spent = spent_on(db, budget, day)
    spent.add(usage)
    save_cursor(db, budget, {day: spent})
    return spent
