"""Read a scope's nodes once under its lock, change them in memory, and write them back with their resources."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict, replace
from sqlalchemy import Connection, select

from riverhead.domain.definitions import RESOURCE_TYPES, TEST_TYPES, NodeState
from riverhead.store.definitions import CodeStore
from riverhead.store.rows import fetch, insert_in_scope, update_rows
from riverhead.store.schema import nodes, resources

IN_PROJECT = nodes.c.state.in_([NodeState.LIVE, NodeState.UNLISTED])


class StoredNode(Struct, frozen=True, gc=False):
    unique_id: str
    type: str
    name: str
    state: str
    state_since: datetime
    former_ids: tuple[str, ...] = ()
    macros: tuple[str, ...] = ()
    resource_id: int | None = None
    definition_id: int | None = None
    compiled_id: int | None = None
    compiled_at: datetime | None = None
    materialization: str | None = None
    ran_definition_id: int | None = None
    ran_compiled_id: int | None = None
    row_count: int | None = None
    id: int = 0  # until it is saved


class NodeTable:
    def __init__(self, db: Connection, scope_id: int) -> None:
        self._db = db
        self._scope_id = scope_id
        self.code = CodeStore(db, scope_id)
        query = select(*nodes.c[StoredNode.__struct_fields__])
        query = query.where(nodes.c.scope_id == scope_id, nodes.c.state != NodeState.REPLACED)
        self._saved = {row[-1]: StoredNode(*row) for row in fetch(db, query)}
        self._nodes = {node.unique_id: node for node in self._saved.values()}
        self._former = {old: node.unique_id for node in self._nodes.values() for old in node.former_ids}
        self._replaced: list[StoredNode] = []
        self._subjects: dict[str, str] = {}
        self.redefined = False  # whether anything that the catalog shows has changed

    def __iter__(self) -> Iterator[StoredNode]:
        return iter(list(self._nodes.values()))

    def get(self, unique_id: str) -> StoredNode | None:
        return self._nodes.get(unique_id)

    def find(self, unique_id: str) -> StoredNode | None:
        """Find a node by its id or by a former one, which a late result may still use."""
        return self._nodes.get(unique_id) or self._nodes.get(self._former.get(unique_id, ""))

    def put(self, node: StoredNode, subject: str | None = None) -> None:
        """Add or replace a node. For a test, `subject` is the node whose resource it belongs to."""
        self._nodes[node.unique_id] = node
        if subject:
            self._subjects[node.unique_id] = subject

    def rename(self, old_id: str, new_id: str) -> None:
        if proposed := self._nodes.get(new_id):
            self._replaced.append(replace(proposed, state=NodeState.REPLACED))
        node = self._nodes.pop(old_id)
        former = tuple(sorted({*node.former_ids, old_id} - {new_id}))
        self._nodes[new_id] = replace(node, unique_id=new_id, former_ids=former)
        self._former.update(dict.fromkeys(former, new_id))

    def save(self) -> list[StoredNode]:
        """Write what changed, and return the nodes that were there before and have changed."""
        self._add_resources()
        for test_id, subject_id in self._subjects.items():
            test, subject = self._nodes[test_id], self.find(subject_id)
            if subject and subject.resource_id != test.resource_id:
                self.put(replace(test, resource_id=subject.resource_id))

        changed = [n for n in (*self._replaced, *self) if n.id and n is not (old := self._saved[n.id]) and n != old]
        update_rows(self._db, nodes, map(asdict, changed))
        update_rows(self._db, resources, self._renamed_resources(changed))
        new = [node for node in self if not node.id]
        shown = (n for n in (*changed, *new) if n.type not in TEST_TYPES and n.state != NodeState.PROPOSED)
        self.redefined |= any(map(self._is_redefined, shown))
        for node, key in zip(new, insert_in_scope(self._db, nodes, self._scope_id, map(asdict, new)), strict=True):
            self.put(replace(node, id=key))
        self._saved = {node.id: node for node in self}
        self._replaced, self._subjects = [], {}
        return changed

    def _is_redefined(self, node: StoredNode) -> bool:
        old = self._saved.get(node.id)
        return old is None or (node.state, node.definition_id) != (old.state, old.definition_id)

    def _add_resources(self) -> None:
        new = [n for n in self if n.type in RESOURCE_TYPES and not n.resource_id and n.state != NodeState.PROPOSED]
        rows = (
            {
                "public_id": n.unique_id,
                "type": f"dbt_{n.type}",
                "name": n.name,
                "first_seen_at": n.state_since,
                "active_incidents_count": 0,
            }
            for n in new
        )
        for node, key in zip(new, insert_in_scope(self._db, resources, self._scope_id, rows), strict=True):
            self.put(replace(node, resource_id=key))

    def _renamed_resources(self, changed: Iterable[StoredNode]) -> Iterator[dict[str, object]]:
        for node in (each for each in changed if each.type in RESOURCE_TYPES and each.resource_id):
            old = self._saved[node.id]
            if (old.unique_id, old.name) != (node.unique_id, node.name):
                yield {"id": node.resource_id, "public_id": node.unique_id, "name": node.name}
