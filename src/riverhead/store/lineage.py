"""Load a scope's nodes for lineage."""

import copy
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, select

from riverhead.domain.definitions import TEST_TYPES, Column, ProjectNode
from riverhead.domain.findings import CheckKind
from riverhead.domain.incidents import DataTest
from riverhead.domain.resources import table_id
from riverhead.lineage.graph import Graph
from riverhead.store.definitions import load_compiled
from riverhead.store.memo import load_cached
from riverhead.store.nodes import IN_PROJECT
from riverhead.store.rows import batches, fetch, fetch_in
from riverhead.store.schema import catalog_tables, checks, definition_columns, definitions, nodes, resources

_DEFINED = nodes.outerjoin(definitions, nodes.c.definition_id == definitions.c.id)
_WITH_ROWS = ("model", "seed", "snapshot", "source")
_DESCRIBED = ("database", "schema", "table_name", "materialization", "language", "source_name", "loader")


class _NodeRow(NamedTuple):
    """What the index holds of a node besides its ProjectNode."""

    resource_id: int | None
    definition_id: int | None
    compiled_id: int | None
    former_ids: tuple[str, ...]
    owners: tuple[str, ...] | None
    url: str | None


class ProjectIndex:
    """A scope's graph. It is loaded at once without tests or SQL, and those are added for the nodes that need them."""

    def __init__(self, db: Connection, scope_id: int) -> None:
        self._db, self._scope_id = db, scope_id
        self._rows: dict[str, _NodeRow] = {}
        self.nodes: dict[str, ProjectNode] = {}
        self._load(nodes.c.type.not_in(TEST_TYPES))
        self.graph = Graph({unique_id: node.parents for unique_id, node in self.nodes.items()})
        self.new_ids = {old: key for key, row in self._rows.items() for old in row.former_ids if old not in self.nodes}

    @cached_property
    def job_names(self) -> dict[str, str]:
        """The name of each job by its id, which may hold only a number."""
        query = select(*resources.c["public_id", "name"]).filter_by(scope_id=self._scope_id, type="job")
        return dict(fetch(self._db, query))

    def owners(self, unique_id: str) -> tuple[str, ...]:
        return (self._rows[unique_id].owners or ()) if unique_id in self._rows else ()

    def definition_key(self, unique_id: str) -> int | None:
        return self._rows[unique_id].definition_id if unique_id in self._rows else None

    def url(self, unique_id: str) -> str | None:
        return self._rows[unique_id].url

    def add_tests(self, node_keys: Iterable[int]) -> None:
        for batch in batches(node_keys):
            self._load(nodes.c.id.in_(batch) & nodes.c.type.in_(TEST_TYPES))

    def add_sql(self, unique_ids: Iterable[str]) -> None:
        rows = {key: self._rows[key] for key in unique_ids if key in self._rows}
        compiled = load_compiled(self._db, (row.compiled_id for row in rows.values() if row.compiled_id))
        declared = defaultdict(list)
        for batch in batches(row.definition_id for row in rows.values() if row.definition_id):
            query = select(*definition_columns.c["definition_id", "name"]).order_by(definition_columns.c.id)
            for key, name in fetch(self._db, query.where(definition_columns.c.definition_id.in_(batch))):
                declared[key].append(name)
        catalog = self._reported_columns([self.nodes[key] for key in rows if self.nodes[key].type not in TEST_TYPES])
        for unique_id, row in rows.items():
            self.nodes[unique_id] = replace(
                self.nodes[unique_id],
                sql=compiled.get(row.compiled_id) if row.compiled_id else None,
                catalog_columns=tuple(column.name for column in catalog.get(unique_id, ())),
                declared_columns=tuple(declared[row.definition_id]),
            )

    def data_tests(self, of_nodes: Collection[str]) -> list[DataTest]:
        """Return the tests that have run on these nodes."""
        columns = definitions.c["subject", "parents", "generic_name", "column_name", "arguments", "config"]
        query = select(nodes.c.unique_id, *columns, checks.c.passed_at, checks.c.decided_at).select_from(
            _DEFINED.join(checks)
        )
        query = query.where(
            nodes.c.scope_id == self._scope_id, nodes.c.type == "test", definitions.c.id.is_not(None), IN_PROJECT
        )
        wanted = {self._rows[unique_id].resource_id for unique_id in of_nodes if unique_id in self._rows}
        return [
            DataTest(*row[:-1]) if row.passed_at == row.decided_at else DataTest(*row[:-2])
            for row in fetch_in(self._db, query, checks.c.resource_id, filter(None, wanted))
        ]

    def build_times(self) -> dict[str, datetime]:
        """Return when each node last built successfully."""
        query = select(nodes.c.unique_id, checks.c.passed_at).join_from(checks, nodes)
        query = query.where(checks.c.scope_id == self._scope_id, checks.c.kind == CheckKind.RUN)
        return dict(fetch(self._db, query.where(checks.c.passed_at.is_not(None))))

    def _reported_columns(self, described: list[ProjectNode]) -> dict[str, tuple[Column, ...]]:
        """Return each node's columns, from catalog.json or from the discovery of its table, whichever is newer."""
        names = {node.unique_id: [node.unique_id] for node in described}
        for node in described:
            if node.type in _WITH_ROWS and node.materialization != "ephemeral":
                names[node.unique_id].append(table_id(node.database, node.schema, node.table_name))
        query = select(*catalog_tables.c["unique_id", "generated_at", "columns"]).filter_by(scope_id=self._scope_id)
        reports = {
            report.unique_id: report
            for report in fetch_in(
                self._db, query, catalog_tables.c.unique_id, (name for both in names.values() for name in both)
            )
        }
        found = {unique_id: [reports[name] for name in both if name in reports] for unique_id, both in names.items()}
        return {key: max(each, key=lambda report: report.generated_at).columns for key, each in found.items() if each}

    def _load(self, condition: ColumnElement[bool]) -> None:
        query = select(
            *nodes.c["resource_id", "definition_id", "compiled_id", "former_ids"],
            *definitions.c["owners", "url", "parents"],
            *nodes.c["unique_id", "type", "name", "macros"],
            *definitions.c[_DESCRIBED],
        ).select_from(_DEFINED)
        for row in fetch(self._db, query.where(nodes.c.scope_id == self._scope_id, IN_PROJECT, condition)):
            self._rows[row.unique_id] = _NodeRow._make(row[: len(_NodeRow._fields)])
            described = dict(zip(_DESCRIBED, row[-len(_DESCRIBED) :], strict=True))
            self.nodes[row.unique_id] = ProjectNode(
                row.unique_id, row.type, row.name, row.parents or (), macros=row.macros, **described
            )


def project_index(db: Connection, scope_id: int, *, nodes_unchanged: bool = False) -> ProjectIndex:
    """Return an index for reading. A server loads the graph again only when it has changed."""
    index = copy.copy(load_cached(db, scope_id, ProjectIndex, nodes_unchanged=nodes_unchanged))
    index._db, index._rows, index.nodes = db, dict(index._rows), dict(index.nodes)
    return index
