"""Declare the fields of manifest.json that Riverhead reads, from dbt 0.19 on. Any of them may be absent or null."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Raw, Struct

if TYPE_CHECKING:
    _Config = dict[str, Any] | None
else:
    _Config = Raw


@lru_cache(maxsize=1_024)
def _decode_config(text: bytes) -> dict[str, Any] | None:
    config: dict[str, Any] | None = msgspec.json.decode(text, type=dict[str, Any] | None)
    return config and {key: value for key, value in config.items() if value not in (None, "", [], {})}


class _Configured(Struct, gc=False):
    """Configs are most of a manifest, and few of them differ. Equal ones share a dict, without its empty values."""

    config: _Config = None

    def __post_init__(self) -> None:
        written: object = self.config
        if isinstance(written, Raw):
            self.config = _decode_config(bytes(written))


class RawColumn(_Configured, gc=False):
    name: str | None = None
    description: str | None = None
    data_type: str | None = None
    quote: bool | None = None
    tags: Any = None
    meta: Any = None
    policy_tags: Any = None
    masking_policy: Any = None
    column_mask: Any = None
    databricks_tags: Any = None


class RawDependencies(Struct, gc=False):
    nodes: list[str] | None = None
    macros: list[str] | None = None


class RawTestMetadata(Struct, gc=False):
    name: str | None = None
    namespace: str | None = None
    kwargs: dict[str, Any] | None = None


class RawNode(_Configured, gc=False):
    unique_id: str | None = None
    resource_type: str | None = None
    name: str | None = None
    package_name: str | None = None
    path: str | None = None
    original_file_path: str | None = None
    patch_path: str | None = None
    description: str | None = None
    label: str | None = None
    tags: Any = None
    meta: Any = None
    group: str | None = None
    depends_on: RawDependencies | None = None
    columns: dict[str, RawColumn] | None = None
    checksum: Any = None
    language: str | None = None
    raw_code: str | None = None
    raw_sql: str | None = None
    compiled_code: str | None = None
    compiled_sql: str | None = None
    macro_sql: str | None = None
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    relation_name: str | None = None
    access: str | None = None
    version: Any = None
    deprecation_date: str | None = None
    # Tests.
    test_metadata: RawTestMetadata | None = None
    attached_node: str | None = None
    column_name: str | None = None
    sources: Any = None
    # Sources.
    identifier: str | None = None
    source_name: str | None = None
    source_description: str | None = None
    source_meta: Any = None
    loader: Any = None
    loaded_at_field: str | None = None
    freshness: Any = None
    # Exposures and groups.
    owner: Any = None
    type: str | None = None
    maturity: str | None = None
    url: str | None = None
    # Metrics, in their three shapes.
    model: Any = None
    sql: Any = None
    expression: Any = None
    calculation_method: str | None = None
    type_params: Any = None
    timestamp: str | None = None
    filter: Any = None
    filters: Any = None
    time_grains: Any = None
    time_granularity: Any = None
    dimensions: Any = None

    @property
    def code(self) -> str | None:
        return self.raw_code or self.raw_sql or self.macro_sql or None


Section = dict[str, RawNode] | None


class RawManifest(Struct):
    nodes: dict[str, RawNode]
    sources: Section = None
    exposures: Section = None
    metrics: Section = None
    groups: Section = None
    unit_tests: Section = None
    semantic_models: Section = None
    saved_queries: Section = None
    functions: Section = None
    macros: Section = None
    disabled: list[RawNode] | dict[str, list[RawNode]] | None = None
