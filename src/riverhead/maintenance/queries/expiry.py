"""Delete expired rows, except those that a remaining row refers to."""

from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from heapq import merge

from sqlalchemy import Column, Connection, Table, func, select

from riverhead.store import schema
from riverhead.store.rows import batches, insert_one, stream, update_rows
from riverhead.store.series import count_points_before, delete_points_before

Reference = Column[int]

# In the order of deletion: a row is deleted before the rows that it refers to.
PRUNED = (
    *(schema.incidents, schema.deliveries, schema.results, schema.samples, schema.changes, schema.invocations),
    *(schema.job_runs, schema.definitions, schema.compiled_code, schema.points, schema.series),
    *(schema.schema_columns, schema.summaries),
)
# A row with one of these references is deleted with the row that it refers to. Any other reference keeps that row.
OWNED: set[Reference] = {
    *(table.c.incident_id for table in (schema.findings, schema.timeline, schema.outbox, schema.audiences)),
    schema.deliveries.c.audience_id,
    schema.samples.c.result_id,
    schema.result_parts.c.result_id,
    schema.definition_columns.c.definition_id,
}
WITHOUT_FOREIGN_KEY: dict[Reference, Table] = {
    schema.checks.c.latest_result_id: schema.results,
    schema.invocations.c.job_run_key: schema.job_runs,
    schema.timetables.c.job_run_key: schema.job_runs,
}
_BATCH_SIZE = 500


class PrunePlan:
    """Holds the keys of one scope's rows to delete. They are in arrays, since there may be millions."""

    def __init__(self) -> None:
        self._keys: dict[Table, array[int]] = defaultdict(lambda: array("q"))
        self._roots: dict[Table, array[int]] = {}  # the keys to delete, without the rows that they own
        self.horizons: Mapping[int, datetime] = {}  # by series: its points that end before this are deleted
        self._point_counts = Counter[str]()

    def counts(self) -> Counter[str]:
        keyed = {table.name: len(keys) for table, keys in self._keys.items() if table is not schema.points}
        return self._point_counts + Counter(keyed)

    def add_points(self, db: Connection, horizons: Mapping[int, datetime]) -> None:
        """Add old points. They have no keys of their own, so those of their series stand for them."""
        self.horizons, self._point_counts = horizons, count_points_before(db, horizons)
        self._roots[schema.points] = self._keys[schema.points] = array("q", sorted(horizons))

    def has(self, table: Table, key: int) -> bool:
        keys = self._keys[table]
        return (index := bisect_left(keys, key)) < len(keys) and keys[index] == key

    def add(self, db: Connection, table: Table, expired: Iterable[int]) -> None:
        """Add a table's expired keys, in ascending order. Call this once for each table, in the order of `PRUNED`."""
        highest = None if any(column.table is table for column in OWNED) else highest_key(db, table)
        roots, sweep = array("q"), Sweep(db, self.horizons, self)
        for batch in batches(key for key in expired if key != highest):
            roots.extend(sweep.unused(table, batch))
        self._roots[table] = roots
        self._add_with_owned(db, table, roots)

    def spare(self, table: Table, keys: Collection[int]) -> None:
        """Take keys back out of the plan. This works only for a table that owns no other rows."""
        self._roots[table] = self._keys[table] = array("q", (key for key in self._keys[table] if key not in keys))

    def steps(self) -> Iterator[tuple[Table, list[int]]]:
        """Yield batches of keys to delete. The store is consistent after each batch."""
        return ((table, batch) for table in PRUNED for batch in batches(self._roots.get(table, ()), _BATCH_SIZE))

    def _add_with_owned(self, db: Connection, table: Table, keys: "array[int]") -> None:
        self._keys[table] = array("q", merge(self._keys[table], keys)) if self._keys[table] else keys
        for column in references_to(table):
            if column in OWNED:
                owned = (key for batch in batches(keys) for key in _referring(db, column, batch))
                self._add_with_owned(db, column.table, array("q", sorted(owned)))


class Sweep:
    """Finds and deletes unreferenced rows within one transaction. Rows in `plan` count as already deleted."""

    def __init__(self, db: Connection, horizons: Mapping[int, datetime], plan: PrunePlan | None = None) -> None:
        self._db, self._horizons, self._plan = db, horizons, plan or PrunePlan()
        self._current_references: dict[Reference, set[int]] = {}

    def unused(self, table: Table, keys: list[int]) -> list[int]:
        for column in references_to(table):
            if keys and column not in OWNED:
                used = self._used(column, keys)
                keys = [key for key in keys if key not in used]
        return keys

    def remove(self, table: Table, keys: list[int]) -> Counter[str]:
        """Delete these rows, except any that came into use after planning. The caller holds the scope's lock."""
        if table is schema.points:
            return delete_points_before(self._db, {key: self._horizons[key] for key in keys})
        return _delete(self._db, table.c.id, self.unused(table, keys))

    def _used(self, column: Reference, keys: list[int]) -> set[int]:
        if column.table is schema.points:
            with_points = self._db.scalars(select(column).where(column.in_(keys)).distinct())
            return {key for key in with_points if not self._plan.has(schema.points, key)}
        if column.table in PRUNED or column.table in (owned.table for owned in OWNED):
            query = select(column.table.c.id, column).where(column.in_(keys))
            return {key for referrer, key in stream(self._db, query) if not self._plan.has(column.table, referrer)}
        if column not in self._current_references:  # these have no index, and do not grow with history
            self._current_references[column] = set(self._db.scalars(select(column)))
        return self._current_references[column]


def references_to(table: Table) -> list[Reference]:
    declared = (
        key.parent for other in schema.metadata.tables.values() for key in other.foreign_keys if key.references(table)
    )
    found = [*declared, *(column for column, target in WITHOUT_FOREIGN_KEY.items() if target is table)]
    return sorted(found, key=lambda column: (column.table is schema.results, str(column)))  # the largest last


def highest_key(db: Connection, table: Table) -> int | None:
    """Return a table's highest key. That row must stay, or SQLite would reuse the key."""
    key: int | None = db.scalar(select(func.max(table.c.id)))
    return key


def save_audit_entry(db: Connection, key: int | None, scope_id: int, actor: str, at: datetime, summary: object) -> int:
    """Insert or update the one audit row of a prune, so that it is accurate at every step. Return its key."""
    if key is None:
        row = {"scope_id": scope_id, "at": at, "actor": actor, "subject": "prune", "new_value": summary}
        return insert_one(db, schema.audit, row)
    update_rows(db, schema.audit, [{"id": key, "new_value": summary}])
    return key


def _delete(db: Connection, column: Reference, keys: list[int]) -> Counter[str]:
    table, removed = column.table, Counter[str]()
    for owner in references_to(table):
        if owner in OWNED:
            for batch in batches(keys if column.primary_key else _referring(db, column, keys)):
                removed += _delete(db, owner, batch)
    return removed + Counter({table.name: db.execute(table.delete().where(column.in_(keys))).rowcount})


def _referring(db: Connection, column: Reference, keys: list[int]) -> list[int]:
    return list(db.scalars(select(column.table.c.id).where(column.in_(keys))))
