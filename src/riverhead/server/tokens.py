"""Named tokens, with which people and programs sign in to a server."""

import hashlib
import secrets
from collections.abc import Sequence

from riverhead.domain.access import Permission, Person
from riverhead.domain.definitions import names_in
from riverhead.domain.errors import NotFoundError, RiverheadError
from riverhead.domain.incidents import MACHINE
from riverhead.domain.options import match_choice
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.server.queries import sessions, tokens

MAX_NAME_LENGTH = 200


def create_token(context: Context, name: str, may: Sequence[str]) -> str:
    """Create a token and return its secret, which cannot be retrieved later."""
    name, secret = name.strip(), f"rh_{secrets.token_urlsafe(32)}"
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()) or name.lower() == MACHINE:
        raise RiverheadError(
            f"a token name must be 1 to {MAX_NAME_LENGTH} printable characters, and cannot be '{MACHINE}'"
        )
    permissions = {match_choice(word, list(Permission), "permission") for word in names_in(list(may))}
    if not permissions:
        raise RiverheadError(f"a token needs at least one permission; choose from: {', '.join(Permission)}")
    with Workspace(context).open_store() as store, store.writing() as db:
        if any(row.name.lower() == name.lower() and not row.revoked_at for row in tokens.all_tokens(db)):
            raise RiverheadError(f"a token named '{name}' already exists; revoke it first, or choose another name")
        tokens.add_token(db, name, secret_digest(secret), sorted(permissions), context.actor, context.clock())
    return secret


def list_tokens(context: Context) -> list[tokens.TokenView]:
    with Workspace(context).open_store() as store, store.reading() as db:
        return tokens.all_tokens(db)


def revoke_token(context: Context, name: str) -> None:
    with Workspace(context).open_store() as store, store.writing() as db:
        named = [r.name for r in tokens.all_tokens(db) if r.name.lower() == name.strip().lower() and not r.revoked_at]
        if not (sessions.end_all_of(db, name.strip()) or named):
            raise NotFoundError(f"there is no active token or session named '{name}'", "tokens list")
        tokens.revoke(db, named, context.clock())


def authenticate(context: Context, secret: str) -> Person | None:
    """Return the person that a secret signs in, or None if it is not that of an active token."""
    with Workspace(context).open_store() as store, store.reading() as db:
        row = tokens.valid_token(db, secret_digest(secret.strip()))
    return Person(row.name, frozenset(each for each in Permission if each in row.may)) if row else None


def has_had_tokens(context: Context) -> bool:
    """Return whether a token was ever created, since revoking the last one must not open a server to everyone."""
    with Workspace(context).open_store() as store, store.reading() as db:
        return tokens.has_had_tokens(db)


def secret_digest(secret: str) -> str:
    """Hash a secret. With 256 random bits it needs no slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
