"""Read the project's nodes from manifest.json."""

import hashlib
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence

from riverhead.artifacts.dbt_v2 import normalize_manifest
from riverhead.artifacts.files import Artifact
from riverhead.artifacts.manifest_format import RawManifest, RawNode
from riverhead.artifacts.node_fields import define
from riverhead.artifacts.secrets import Secrets
from riverhead.domain.definitions import TEST_TYPES, Definition, Manifest, Node
from riverhead.domain.digests import digest
from riverhead.domain.elementary_tests import OFF_SWITCH, RELATION_MODEL
from riverhead.privacy.core.values import withhold_queried_values

# Groups come first and tests last, since each takes owners from what came before.
_ORDER = {"group": 0, **dict.fromkeys(TEST_TYPES, 2)}
_NOT_TRACKED = frozenset({"operation", "analysis", "sql_operation", "rpc"})
# Their macros change only with dbt's own version. An adapter may build on another's.
_DBT_PACKAGES = frozenset({"dbt", "dbt_postgres", "dbt_spark"})


def read_manifest(artifact: Artifact, secrets: Secrets) -> Manifest:
    metadata = artifact.metadata
    internal = _DBT_PACKAGES | {f"dbt_{metadata.adapter_type}"}
    definitions: dict[str, Definition] = {}
    nodes: dict[str, Node] = {}
    entries = deque(sorted(_entries(artifact), key=lambda entry: _ORDER.get(entry[1], 1)))
    unused = _unused_stub_nodes(entries)
    secrets.learn(
        (x for _, _, n, _ in entries for x in (n.database, n.schema, n.name, n.alias, n.identifier, n.package_name)),
        [(n.code or "", n.compiled_code or n.compiled_sql) for _, _, n, _ in entries],
    )
    while entries:
        unique_id, node_type, node, enabled = entries.popleft()  # frees the entry's memory for the definitions
        if unique_id in nodes or node_type in _NOT_TRACKED or unique_id in unused:
            continue
        if node_type == "macro" and node.package_name in internal:
            continue
        definition = definitions[unique_id] = secrets.mask(define(unique_id, node_type, node, definitions))
        nodes[unique_id] = Node(
            definition,
            digest(definition),
            enabled=enabled and (node.config or {}).get("enabled") is not False,
            compiled_code=masked_sql(node.compiled_code or node.compiled_sql, definition, secrets),
            macros=tuple(sorted(set(node.depends_on.macros or ()))) if node.depends_on else (),
        )
    packages = [d.package for d in definitions.values() if d.package and d.type != "macro"]
    return Manifest(
        project=metadata.project_name or _package_with_id(metadata.project_id, packages) or most_common(packages),
        invocation_id=artifact.invocation_id,
        generated_at=artifact.generated_at,
        dbt_version=metadata.dbt_version,
        adapter=metadata.adapter_type,
        nodes=nodes,
    )


def masked_sql(compiled: str | None, definition: Definition | None, secrets: Secrets) -> str | None:
    """Mask secrets and queried values in compiled SQL. A test keeps its literals, since it is rerun for a sample."""
    if compiled and definition and definition.type not in TEST_TYPES:
        return withhold_queried_values(secrets.mask(compiled), definition.code or "")
    return secrets.mask(compiled or None)


def most_common(packages: Iterable[str]) -> str | None:
    counts = Counter(packages)
    return max(sorted(counts), key=counts.__getitem__, default=None)


def _unused_stub_nodes(entries: Sequence[tuple[str, str, RawNode, bool]]) -> set[str]:
    """Return the stub's nodes to ignore. Its models are part of the project only if something refers to them."""
    unused = {unique_id for unique_id, _, node, _ in entries if (node.raw_code or "").startswith(RELATION_MODEL)}
    if unused:
        unused -= {parent for _, _, node, _ in entries if node.depends_on for parent in node.depends_on.nodes or ()}
    return unused | {OFF_SWITCH}


def _package_with_id(project_id: str | None, packages: Iterable[str]) -> str | None:
    by_id = {hashlib.md5(package.encode(), usedforsecurity=False).hexdigest(): package for package in set(packages)}
    return by_id.get(project_id or "")


def _entries(artifact: Artifact) -> Iterator[tuple[str, str, RawNode, bool]]:
    raw = artifact.load(RawManifest)
    if artifact.is_of_v2:
        normalize_manifest(raw)
    sections = {
        "model": raw.nodes,
        "source": raw.sources,
        "exposure": raw.exposures,
        "metric": raw.metrics,
        "group": raw.groups,
        "unit_test": raw.unit_tests,
        "semantic_model": raw.semantic_models,
        "saved_query": raw.saved_queries,
        "function": raw.functions,
        "macro": raw.macros,
    }
    for usual_type, section in sections.items():
        for unique_id, node in (section or {}).items():
            prefix, dot, _ = unique_id.partition(".")
            yield unique_id, node.resource_type or (prefix if dot else usual_type), node, True
    disabled = raw.disabled or []
    if isinstance(disabled, dict):
        # Partial parsing can leave a test's earlier versions before its current one.
        current = (versions[-1:] if key.startswith("test.") else versions for key, versions in disabled.items())
        disabled = [node for versions in current for node in versions]
    for node in disabled:
        if node.unique_id and node.resource_type:
            yield node.unique_id, node.resource_type, node, False
