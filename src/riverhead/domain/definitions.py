"""What a dbt project declares, and what its catalog says of the warehouse."""

from collections import Counter, defaultdict
from datetime import datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct

TEST_TYPES = frozenset({"test", "unit_test"})
BUILT_TYPES = frozenset({"model", "seed", "snapshot", "function"})
RESOURCE_TYPES = BUILT_TYPES | {"source", "exposure", "metric"}


class Column(Struct, frozen=True, omit_defaults=True, gc=False):
    name: str
    data_type: str | None = None
    description: str | None = None
    tags: tuple[str, ...] = ()
    meta: dict[str, Any] = {}
    quoted: bool = False


class Definition(Struct, frozen=True, omit_defaults=True, gc=False):
    """One version of a node, as the user wrote it. Nothing here may vary from run to run.

    Defaults are left out of the hash, so a new field does not make every stored definition look changed.
    """

    unique_id: str
    type: str
    name: str
    package: str | None = None
    path: str | None = None
    original_path: str | None = None
    patch_path: str | None = None
    description: str | None = None
    label: str | None = None
    tags: tuple[str, ...] = ()
    meta: dict[str, Any] = {}
    owners: tuple[str, ...] = ()
    group_name: str | None = None
    parents: tuple[str, ...] = ()
    config: dict[str, Any] = {}
    code: str | None = None
    language: str | None = None
    checksum: str | None = None
    columns: tuple[Column, ...] = ()
    # The relation. For a test, that of the node under test.
    database: str | None = None
    schema: str | None = None
    table_name: str | None = None
    relation_name: str | None = None
    # Models, seeds and snapshots.
    alias: str | None = None
    materialization: str | None = None
    unique_key: str | None = None
    incremental_strategy: str | None = None
    access: str | None = None
    version: str | None = None
    deprecation_date: str | None = None
    # Tests.
    subject: str | None = None
    subject_owners: tuple[str, ...] = ()
    parent_tags: tuple[str, ...] = ()
    all_tags: tuple[str, ...] = ()
    column_name: str | None = None
    generic_name: str | None = None
    namespace: str | None = None
    short_name: str | None = None
    arguments: dict[str, Any] = {}
    severity: str | None = None
    warn_if: str | None = None
    error_if: str | None = None
    quality_dimension: str | None = None
    # Sources.
    source_name: str | None = None
    source_description: str | None = None
    loader: str | None = None
    loaded_at_field: str | None = None
    warn_after: dict[str, Any] | None = None
    error_after: dict[str, Any] | None = None
    freshness_filter: str | None = None
    # Exposures, groups and metrics.
    subtype: str | None = None
    maturity: str | None = None
    url: str | None = None
    owner_name: str | None = None
    owner_email: str | None = None
    metric_model: str | None = None
    metric_time_column: str | None = None
    metric_filters: list[Any] | None = None
    metric_grains: list[Any] | None = None
    metric_dimensions: list[Any] | None = None
    # Known only from uploads that may not change settings. It is no part of the hash.
    unvetted: bool = False

    @property
    def checks_freshness(self) -> bool:
        return any(limit and limit["count"] is not None for limit in (self.warn_after, self.error_after))


class Node(Struct, frozen=True, omit_defaults=True, gc=False):
    """A definition as one manifest lists it, with the parts that vary from run to run."""

    definition: Definition
    digest: str
    enabled: bool = True
    compiled_code: str | None = None
    macros: tuple[str, ...] = ()


class NodeState(StrEnum):
    LIVE = "live"
    DISABLED = "disabled"
    GONE = "gone"
    UNLISTED = "unlisted"  # has results that are newer than any manifest, and no manifest lists it
    PROPOSED = "proposed"  # seen only in pull-request runs
    REPLACED = "replaced"  # was proposed, then turned out to be another node's new name


class Manifest(Struct, frozen=True):
    project: str | None
    invocation_id: str | None
    generated_at: datetime
    dbt_version: str | None
    adapter: str | None
    nodes: dict[str, Node]

    def places(self) -> dict[str, int]:
        """Count the models in each `database.schema`."""
        return dict(sum(map(Counter, self.places_by_config().values()), Counter[str]()))

    def places_by_config(self) -> dict[str, dict[str, int]]:
        """Count them for each custom database and schema. Seeds and snapshots stand in if there is no model."""
        built = [n.definition for n in self.nodes.values() if n.enabled and n.definition.type in BUILT_TYPES]
        # Elementary's 30 models can outnumber a project's own, and they come and go with its package.
        built = [each for each in built if each.package != "elementary"]
        places: dict[str, Counter[str]] = defaultdict(Counter)
        for model in [each for each in built if each.type == "model"] or built:
            custom = f"{model.config.get('database', '')}.{model.config.get('schema', '')}".lower()
            places[custom][".".join(filter(None, (model.database, model.schema))).lower()] += 1
        return {custom: dict(counts) for custom, counts in places.items()}


class CatalogTable(Struct, frozen=True):
    unique_id: str
    generated_at: datetime
    database: str | None
    schema: str | None
    name: str | None
    table_type: str | None
    columns: tuple[Column, ...]


def name_in_id(unique_id: str) -> str:
    """Guess the name of a node that no manifest describes. An id may end in a hash or a version."""
    kind, *rest = unique_id.split(".")
    if len(rest) < 2:
        return unique_id
    if kind in ("job", "table"):
        return ".".join(rest[1:])
    return rest[2] if kind in ("source", "unit_test") and len(rest) > 2 else rest[1]


class ProjectNode(Struct, frozen=True, gc=False):
    """The part of a node that lineage needs. The SQL and columns are loaded only for the nodes in question."""

    unique_id: str
    type: str
    name: str
    parents: tuple[str, ...] = ()
    database: str | None = None
    schema: str | None = None
    table_name: str | None = None
    materialization: str | None = None
    language: str | None = None
    source_name: str | None = None
    loader: str | None = None
    macros: tuple[str, ...] = ()
    sql: str | None = None
    catalog_columns: tuple[str, ...] = ()
    declared_columns: tuple[str, ...] = ()

    @classmethod
    def of(cls, node: Definition, sql: str | None = None) -> "ProjectNode":
        shared = ("parents", "database", "schema", "table_name", "materialization", "language", "source_name")
        described = {name: getattr(node, name) for name in shared}
        declared = tuple(column.name for column in node.columns)
        return cls(node.unique_id, node.type, node.name, sql=sql, declared_columns=declared, **described)

    @property
    def label(self) -> str:
        """Return the name that dbt selects it by: `source.table`, `model`, or `model.v2` if it has a version."""
        if self.source_name:
            return f"{self.source_name}.{self.name}"
        in_id = self.unique_id.split(".", 2)[-1]
        return in_id if self.type == "model" and in_id.startswith(f"{self.name}.v") else self.name

    @property
    def is_entry(self) -> bool:
        """Return whether data enters the project here, so that it can go wrong with no change to the project."""
        return not self.parents and self.type != "seed"

    @property
    def holds_rows(self) -> bool:
        """Return whether its rows date from its last build. Those of a view or a source are always current."""
        return self.type in BUILT_TYPES and self.materialization not in ("view", "ephemeral")


def names_in(written: object) -> tuple[str, ...]:
    """Return the names in a comma-separated text, an object with a name and an email, or a list of those."""
    if isinstance(written, dict):
        return names_in(written.get("email") or written.get("name"))
    if isinstance(written, list):
        return tuple(dict.fromkeys(name for entry in written for name in names_in(entry)))
    names = (name.strip() for name in str(written or "").split(","))
    return tuple(dict.fromkeys(filter(None, names)))
