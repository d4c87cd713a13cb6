"""Read the store's format number without loading Alembic."""

from sqlalchemy import Connection, text

OLDEST = "0005"  # the first that was released
CURRENT = "0010"

_HAS_VERSION_TABLE = {
    "sqlite": "SELECT count(*) FROM sqlite_master WHERE name = 'alembic_version'",
    "postgresql": "SELECT count(*) FROM pg_tables "
    "WHERE tablename = 'alembic_version' AND schemaname = current_schema()",
}


def stored_version(db: Connection) -> str | None:
    if not db.scalar(text(_HAS_VERSION_TABLE[db.dialect.name])):
        return None
    found: str | None = db.scalar(text("SELECT version_num FROM alembic_version"))
    return found


def is_supported(version: str) -> bool:
    return len(version) == len(CURRENT) and version.isdecimal() and OLDEST <= version <= CURRENT


def needs_migration(version: str | None) -> bool:
    """Return whether opening a store in this format would create or migrate it."""
    return version is None or (version != CURRENT and is_supported(version))


def describe_unsupported(version: str) -> str:
    return f"has format {version}, but this version of Riverhead supports formats {OLDEST} to {CURRENT}"
