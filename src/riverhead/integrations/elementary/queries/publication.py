"""Read Elementary's relations in pieces. A piece is published whole, and again when its fingerprint changes."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    Boolean,
    CompoundSelect,
    Connection,
    DateTime,
    Float,
    Integer,
    Select,
    Text,
    func,
    select,
    type_coerce,
)

from riverhead.domain import elementary_relations as names
from riverhead.domain.digests import digest
from riverhead.domain.resources import EVER_SINCE
from riverhead.store import views
from riverhead.store.functions import day_text, time_at
from riverhead.store.rows import fetch
from riverhead.store.schema import audit, invocations, points, schema_columns, scopes, series, verdicts
from riverhead.store.series import OF_PIPELINE
from riverhead.store.settings import saved_settings_only
from riverhead.store.types import JsonText
from riverhead.store.views.expressions import Expression

# One row of a relation, in the order of `columns_of`.
Values = tuple[object, ...]

RUNS, METRICS, LAYOUTS = "runs", "metrics", "layouts"
OF_PROJECT = (*names.PROJECT_TABLES, names.COLUMNS)
# The relations of each kind of piece. A piece is an invocation, a day, or a share of a table of the project.
RELATIONS = {
    RUNS: (*names.RUN_TABLES, names.SAMPLES, *names.ALERT_VIEWS),
    METRICS: (names.METRICS, *names.SCORE_VIEWS),
    LAYOUTS: (names.SNAPSHOTS,),
    **{name: (name,) for name in OF_PROJECT},
}
_TIME_OF = {METRICS: points.c.bucket_end, LAYOUTS: schema_columns.c.at}
_DAY_OF = {METRICS: day_text(time_at(points.c.bucket_end)), LAYOUTS: day_text(schema_columns.c.at)}
_SHARES = 16
_TYPES = {BigInteger: "bigint", Integer: "integer", Float: "double", Boolean: "boolean", DateTime: "timestamp"}


class Piece(NamedTuple):
    kind: str
    key: str
    fingerprint: str
    rows: int  # an estimate
    is_pruned: bool = False  # it may have lost rows, so the published version is kept


def columns_of(relation: str) -> dict[str, str]:
    """Return a relation's columns, each with the name of its type."""
    return {column.name: _type_name(column) for column in _branches(relation)[0].selected_columns}


def _type_name(column: Expression) -> str:
    column_type = getattr(column.type, "impl_instance", column.type)
    return next((name for kind, name in _TYPES.items() if isinstance(column_type, kind)), "text")


class Publication:
    """Reads the pieces of one scope within one transaction."""

    def __init__(self, db: Connection, scope_id: int) -> None:
        self._db, self._scope_id = db, scope_id
        self._shares: dict[str, dict[str, list[Values]]] = {}
        self._pruned_before = _pruned_before(db, scope_id)

    def pieces(self) -> list[Piece]:
        return [*(piece for name in OF_PROJECT for piece in self._of_project(name)), *self._runs(), *self._days()]

    def rows(self, kind: str, relation: str, keys: Sequence[str]) -> Iterator[tuple[str, Values]]:
        """Yield the rows that some pieces have in a relation, each after the key of its piece."""
        if kind in OF_PROJECT:
            yield from ((key, row) for key in keys for row in self._shares[kind][key])
            return
        key: Expression = invocations.c.invocation_id if kind == RUNS else _DAY_OF[kind]
        wanted: Expression = key.in_(keys)
        if kind != RUNS:  # add a condition that can use an index
            wanted &= _TIME_OF[kind] >= _start_of(min(keys))
        for branch in _branches(relation):
            rows = fetch(self._db, branch.add_columns(key).where(scopes.c.id == self._scope_id, wanted))
            yield from ((row[-1], row[:-1]) for row in rows)

    def _of_project(self, name: str) -> Iterator[Piece]:
        shares = self._shares[name] = defaultdict(list)
        query = _branches(name)[0].where(scopes.c.id == self._scope_id)
        for row in sorted(fetch(self._db, query), key=lambda row: row.unique_id):
            shares[str(zlib.crc32(row.unique_id.encode()) % _SHARES)].append(tuple(row))
        # An empty share is a piece too, since it ends what was in it.
        return (Piece(name, key, digest(shares[key]), len(shares[key])) for key in map(str, range(_SHARES)))

    def _runs(self) -> Iterator[Piece]:
        switches = saved_settings_only(
            self._db, self._scope_id
        ).elementary  # they decide the rows of the alerts_* views
        query = select(*invocations.c["invocation_id", "revision", "outcomes", "started_at"])
        query = query.filter_by(scope_id=self._scope_id).order_by(invocations.c.finished_at)
        for key, revision, outcomes, at in fetch(self._db, query):
            rows = 1 + sum((outcomes or {}).values())
            yield Piece(RUNS, key, digest([revision, outcomes, switches]), rows, at < self._pruned_before)

    def _days(self) -> Iterator[Piece]:
        measured = points.join(series, (points.c.series_id == series.c.id) & ~OF_PIPELINE).outerjoin(verdicts)
        varying = (
            *points.c["series_id", "value", "detail_id", "form_id", "expected", "score"],
            *verdicts.c["check_id", "expected", "score", "spread", "trained_on"],
            *map(func.length, (verdicts.c.state, series.c.segment, series.c.full_table_name)),
        )
        sums = map(func.sum, varying)
        of_kind = {
            METRICS: select(*sums).select_from(measured).where(series.c.scope_id == self._scope_id),
            LAYOUTS: select(func.max(schema_columns.c.id)).where(schema_columns.c.scope_id == self._scope_id),
        }
        for kind, query in of_kind.items():
            day = _DAY_OF[kind]
            for *facts, count, key in fetch(self._db, query.add_columns(func.count(), day).group_by(day).order_by(day)):
                # A sum's last digits depend on the order of the rows.
                fingerprint = digest([count, *(f"{float(fact or 0):.12g}" for fact in facts)])
                yield Piece(kind, key, fingerprint, count, _start_of(key) < self._pruned_before)


def _pruned_before(db: Connection, scope_id: int) -> datetime:
    prunes = fetch(db, select(*audit.c["at", "new_value"]).filter_by(scope_id=scope_id, subject="prune"))
    return max((at - timedelta(what["days"]) for at, what in prunes), default=EVER_SINCE)


def _start_of(day: str) -> datetime:
    return datetime.fromisoformat(day).replace(tzinfo=UTC)


@cache
def _branches(relation: str) -> "list[Select[Any]]":
    """Return the SELECTs of a view, changed to leave JSON columns as text."""
    query: Any = views.definitions()[relation]
    branches: Any = query.selects if isinstance(query, CompoundSelect) else [query]
    return [branch.with_only_columns(*map(_json_as_text, branch.selected_columns)) for branch in branches]


def _json_as_text(column: Expression) -> Expression:
    return type_coerce(column, Text).label(column.name) if isinstance(column.type, JsonText) else column
