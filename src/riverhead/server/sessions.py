"""The sessions of people who have signed in with OIDC, and the rules that admit them."""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from riverhead.domain.access import Permission, Person
from riverhead.domain.settings import OidcSettings
from riverhead.domain.text import one_line, storable
from riverhead.domain.values import as_list
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.server.queries import sessions
from riverhead.server.tokens import MAX_NAME_LENGTH, secret_digest


def person_of(claims: Mapping[str, Any], settings: OidcSettings) -> Person:
    """Return the person that a provider's claims describe, with all that any rule grants, which may be nothing."""
    email, verified = str(claims.get("email") or ""), str(claims.get("email_verified")).lower()
    granted = [settings.groups.get(str(group), ()) for group in as_list(claims.get(settings.groups_claim))]
    matching = (email.lower(), f"@{email.rpartition('@')[2].lower()}") if verified == "true" else ()
    granted += (may for rule, may in settings.emails.items() if rule.lower() in matching)
    name = (verified != "false" and email) or claims.get("preferred_username") or claims["sub"]
    return Person(one_line(storable(str(name)))[:MAX_NAME_LENGTH], frozenset[Permission]().union(*granted))


def start_session(context: Context, person: Person, length: timedelta) -> str:
    """Return the new session's secret. Only its hash is stored."""
    secret, now = secrets.token_urlsafe(32), context.clock()
    with Workspace(context).open_store() as store, store.writing() as db:
        sessions.add(db, secret_digest(secret), person, now, now + length)
    return secret


def person_in_session(context: Context, secret: str) -> Person | None:
    with Workspace(context).open_store() as store, store.reading() as db:
        return sessions.find(db, secret_digest(secret), context.clock())


def end_session(context: Context, secret: str) -> None:
    with Workspace(context).open_store() as store, store.writing() as db:
        sessions.end(db, secret_digest(secret))
