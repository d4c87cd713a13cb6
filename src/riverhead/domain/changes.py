"""What changed between two runs."""

from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from riverhead.domain.commits import Commit
from riverhead.domain.definitions import Definition

# For a check that has never passed, how far back a change or a passing test still counts.
LOOKBACK = timedelta(days=1)
MAX_SHRUNK_TABLES = 50  # that a diagnosis looks at
# Settings that alter neither the rows nor whether a node builds.
_HARMLESS_CONFIG = frozenset({"persist_docs", "access", "severity", "store_failures", "store_failures_as", "freshness"})


class ChangeKind(StrEnum):
    CODE = "code"  # the definition or the compiled SQL of a node, a macro included
    SHRANK = "shrank"
    DBT_VERSION = "dbt_version"


class Change(Struct, frozen=True):
    """A change of a node, dated by its first run in the new form, which may be long after the edit."""

    id: int
    kind: str
    at: datetime
    unique_id: str | None = None
    old: Definition | None = None
    new: Definition | None = None
    old_sql: str | None = None
    new_sql: str | None = None
    old_value: str | None = None
    new_value: str | None = None
    commit: Commit = Commit()
    job_run_url: str | None = None

    @property
    def code_changed(self) -> bool:
        old, new = self.old, self.new
        if old is None or new is None:
            return False
        if new.type == "source":
            return (old.database, old.schema, old.table_name) != (new.database, new.schema, new.table_name)
        if new.generic_name:
            return {**old.arguments, "model": None} != {**new.arguments, "model": None}
        if old.code and new.code:  # dbt 1 and v2 give the same code different checksums
            return old.code != new.code
        return bool(old.checksum and new.checksum) and old.checksum != new.checksum

    def config_changes(self, *, dbt_changed: bool = False) -> list[str]:
        """Return the config keys that changed. A new dbt brings new defaults, so then only shared keys count."""
        old, new = (self.old.config, self.new.config) if self.old and self.new else ({}, {})
        keys = old.keys() & new.keys() if dbt_changed else old.keys() | new.keys()
        return sorted(key for key in keys - _HARMLESS_CONFIG if old.get(key) != new.get(key))


def net_change(changes: list[Change]) -> Change:
    """Combine several changes of one node, oldest first. An edit that was reverted cancels out."""
    first, last = changes[0], changes[-1]
    commit = next((change for change in reversed(changes) if change.code_changed), last).commit
    return replace(last, id=first.id, old=first.old, old_sql=first.old_sql, old_value=first.old_value, commit=commit)
