"""Give each table of one side a shape that follows from its SQL and its parents' shapes, and compare two of those."""

import re
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from riverhead.domain.definitions import ProjectNode
from riverhead.lineage.columns import ColumnLineage, Rewrite
from riverhead.lineage.exact import OTHER_COLUMNS, ExactResolver, as_table, hidden_columns, opaque, whole_shape
from riverhead.lineage.parser import parse_query
from riverhead.lineage.relation import ROWS, Certainty, Ref, Relation
from riverhead.lineage.resolver import EPHEMERAL_PREFIX

_UNNAMED = re.compile(r"_\d+")


class Version(NamedTuple):
    """A node as one side has it."""

    node: ProjectNode
    salt: Hashable = None  # what else decides its data: a seed's file, its config, or code with no SQL
    deciding: frozenset[str] = frozenset()  # the columns that decide its rows in some runs, such as incremental ones
    is_outdated: bool = False  # a macro writes its SQL from a parent's table, and the branch has not built it


class Traced(NamedTuple):
    relation: Relation
    is_followed: bool = False
    missing: Mapping[Ref, bool] = {}  # the columns that it reads and its parents lack, and whether that is certain
    ambiguous: frozenset[str] = frozenset()


class Difference(NamedTuple):
    rows: bool = False
    changed: frozenset[str] = frozenset()
    added: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()
    is_reordered: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(sorted(self.added | self.removed | (frozenset() if self.rows else self.changed)))

    @property
    def alters(self) -> bool:
        """Return whether anything that was there before may differ."""
        return self.rows or bool(self.changed or self.removed)


class Side(ColumnLineage):
    def __init__(
        self,
        nodes: Mapping[str, ProjectNode],
        adapter: str | None,
        version: Callable[[str], Version],
        places: set[str],
        borrow: Callable[[str], Traced | None] = lambda key: None,
    ) -> None:
        """`places` are both sides' schemas. `borrow` gives the other side's result where that is sure to be equal."""
        super().__init__(nodes, adapter)
        self.version, self._places, self._borrow = version, places, borrow
        self._traced: dict[str, Traced] = {}

    def traced(self, key: str) -> Traced:
        self.relation(key)
        return self._traced[key]

    def resolve(
        self, node: ProjectNode, sql: str | None, *, exact_dates: bool = False, rewrite: Rewrite | None = None
    ) -> Relation:
        key = node.unique_id
        self._traced[key] = self._borrow(key) or self.trace(self.version(key))
        return self._traced[key].relation

    def trace(self, version: Version) -> Traced:
        """Follow any version of a node over this side's tables."""
        node, read = version.node, set[int]()
        for parent in node.parents:
            self.relation(parent)
        parents = [self._table(key) for key in node.parents if key in self._traced]

        def find_table(database: str, schema: str, name: str) -> Relation | None:
            if table := self._find_table(node, database, schema, name):
                read.add(id(table))
                return table
            named = [part for part in (database, schema) if part not in self._places]
            return None if name.startswith(EPHEMERAL_PREFIX) else opaque((*named, name))

        query = parse_query(node.sql, self._adapter) if node.sql else None
        resolver, relation = ExactResolver(find_table, prefers_aliases=self._adapter == "clickhouse"), None
        try:
            relation = resolver.query(query, {}) if query else None
        except Exception:  # no shape of SQL may stop the comparison
            resolver.reads.clear()
        missing = {ref: is_sure for ref, is_sure in resolver.reads.items() if ref[0] in self.nodes and ref[1] != ROWS}
        faults = ({}, frozenset[str]()) if version.is_outdated else (missing, frozenset(resolver.ambiguous))
        if not (relation and resolver.is_traced) or (
            node.type != "test" and any(map(_UNNAMED.match, relation.columns))
        ):
            text = query.sql(comments=False, normalize=True) if query else (node.sql or "").strip()
            identity = None if text else node.unique_id
            return Traced(opaque((identity, text, version.salt, *map(whole_shape, parents))), False, *faults)
        if version.is_outdated or node.type == "snapshot":
            return Traced(opaque((whole_shape(relation), version.salt, *map(whole_shape, parents))), False, *faults)
        unread = [whole_shape(table) for table in parents if id(table) not in read]  # a macro may have queried it
        deciding = [
            (name, table.columns[name].shape)
            for table in (relation, *parents)
            for name in sorted(version.deciding.intersection(table.columns))
        ]
        if unread or deciding or version.salt:
            relation.rows.shape = hash((relation.rows.shape, *unread, *deciding, version.salt))
        return Traced(relation, True, *faults)

    def _table(self, unique_id: str) -> Relation:
        if unique_id not in self._tables:
            self._tables[unique_id] = as_table(unique_id, self.traced(unique_id).relation)
        return self._tables[unique_id]


def compare(old: Relation, new: Relation) -> Difference | None:
    changed, added, removed = set[str](), set[str](), set[str]()
    overridden = hidden_columns(new)
    for name in {*old.columns, *new.columns, *hidden_columns(old), *overridden, OTHER_COLUMNS}:
        before, after = _shape(old, name), _shape(new, name)
        if before == after:
            continue
        # Beside a `select *`, a new name would clash with an old column.
        is_beside = name in new.columns and not (new.complete or name in old.columns or name in overridden)
        (added if before is None or is_beside else removed if after is None else changed).add(name)
    order = [[name for name in one.columns if name in other.columns] for one, other in ((old, new), (new, old))]
    rows = old.rows.shape != new.rows.shape
    found = Difference(rows, frozenset(changed), frozenset(added), frozenset(removed), order[0] != order[1])
    return found if any(found) else None


def _shape(relation: Relation, name: str) -> int | None:
    found = relation.find(name)
    return found[1].shape if found and found[0] is not Certainty.ABSENT else None
