"""Build a node's definition from its entry in a manifest."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from riverhead.artifacts.manifest_format import RawColumn, RawNode, RawTestMetadata
from riverhead.domain.definitions import TEST_TYPES, Column, Definition, name_in_id, names_in
from riverhead.domain.elementary_tests import declares_monitor
from riverhead.domain.monitors import ELEMENTARY
from riverhead.domain.values import as_dict, as_list, as_text, threshold
from riverhead.privacy.core.marks import POLICY_KEYS

# These have fields of their own, or say nothing of what the node does.
_NOT_CONFIG = frozenset({"tags", "meta", "enabled", "docs", "group"})
_LAST_NAME_IN_CALL = re.compile(r"""\b(ref|source)\(\s*(?:['"]([^'"]+)['"]\s*,\s*)?['"]([^'"]+)['"]""")


def define(unique_id: str, node_type: str, node: RawNode, earlier: Mapping[str, Definition]) -> Definition:
    config = node.config or {}
    meta = as_dict(node.meta) | as_dict(node.source_meta) | as_dict(config.get("meta"))
    name = node.name or name_in_id(unique_id)
    group_name = node.group or as_text(config.get("group"))
    owners = names_in(meta.get("owner") or config.get("owner") or node.owner)
    if not owners and (group := earlier.get(f"group.{node.package_name}.{group_name}")):
        owners = group.owners
    fields: dict[str, Any] = {"code": node.code, **_SPECIFIC_FIELDS.get(node_type, _built_fields)(node, config)}
    definition = Definition(
        unique_id=unique_id,
        type=node_type,
        name=name,
        package=node.package_name or None,
        path=_posix(node.path),
        original_path=_posix(node.original_file_path),
        patch_path=_posix(node.patch_path),
        description=node.description or None,
        label=node.label or None,
        tags=_tags(config.get("tags"), node.tags, meta.get("tags")),
        meta=meta,
        owners=owners if node_type == "source" else tuple(sorted(owners)),
        group_name=group_name,
        parents=tuple(sorted(set(node.depends_on.nodes or ()))) if node.depends_on else (),
        config={k: v for k, v in config.items() if k not in _NOT_CONFIG},
        checksum=as_text(node.checksum.get("checksum") if isinstance(node.checksum, dict) else node.checksum),
        columns=tuple(_column(key, column) for key, column in (node.columns or {}).items()),
        database=node.database or None,
        schema=node.schema or None,
        table_name=node.identifier or node.alias or name,
        **fields,
    )
    return _with_test_fields(definition, node, earlier) if node_type in TEST_TYPES else definition


def _built_fields(node: RawNode, config: dict[str, Any]) -> dict[str, Any]:
    return {
        "alias": node.alias or None,
        "language": node.language or None,
        # A test has a relation only in runs that store failures.
        "relation_name": None if node.resource_type == "test" else node.relation_name or None,
        "materialization": as_text(config.get("materialized")),
        "unique_key": as_text(config.get("unique_key")),
        "incremental_strategy": as_text(config.get("incremental_strategy")),
        "access": node.access or None,
        "version": as_text(node.version),
        "deprecation_date": node.deprecation_date or None,
    }


def _source_fields(node: RawNode, config: dict[str, Any]) -> dict[str, Any]:
    freshness = as_dict(node.freshness or config.get("freshness"))
    return {
        "relation_name": node.relation_name or None,
        "source_name": node.source_name or None,
        "source_description": node.source_description or None,
        "loader": as_text(node.loader),
        "loaded_at_field": node.loaded_at_field or as_text(config.get("loaded_at_field")),
        "warn_after": threshold(freshness.get("warn_after")),
        "error_after": threshold(freshness.get("error_after")),
        "freshness_filter": as_text(freshness.get("filter")),
    }


def _owned_fields(node: RawNode, config: dict[str, Any]) -> dict[str, Any]:
    owner = as_dict(node.owner)
    return {
        "subtype": node.type or None,
        "maturity": node.maturity or None,
        "url": node.url or None,
        "owner_name": as_text(owner.get("name")),
        "owner_email": ", ".join(names_in(owner.get("email"))) or None,
    }


def _metric_fields(node: RawNode, config: dict[str, Any]) -> dict[str, Any]:
    parameters = as_dict(node.type_params)
    measure = parameters.get("measure")
    measure_name = measure.get("name") if isinstance(measure, dict) else measure
    return {
        "subtype": node.calculation_method or node.type or None,
        "code": as_text(node.sql or node.expression or parameters.get("expr") or measure_name),
        "metric_model": as_text(node.model),
        "metric_time_column": node.timestamp
        or as_text(as_dict(parameters.get("metric_aggregation_params")).get("agg_time_dimension")),
        "metric_filters": as_list(node.filters or as_dict(node.filter).get("where_filters")),
        "metric_grains": as_list(node.time_grains or node.time_granularity),
        "metric_dimensions": as_list(node.dimensions),
    }


_SPECIFIC_FIELDS = {
    "source": _source_fields,
    "exposure": _owned_fields,
    "group": _owned_fields,
    "metric": _metric_fields,
}


def _column(key: str, column: RawColumn) -> Column:
    config = column.config or {}
    policies = {key: value for key in POLICY_KEYS if (value := getattr(column, key) or config.get(key))}
    meta = policies | as_dict(column.meta) | as_dict(config.get("meta"))
    return Column(
        name=column.name or key,
        data_type=column.data_type or None,
        description=column.description or None,
        tags=_tags(config.get("tags"), column.tags, meta.get("tags")),
        meta=meta,
        quoted=bool(column.quote),
    )


def _tags(*written: object) -> tuple[str, ...]:
    return tuple(sorted({str(tag) for tags in written if tags for tag in as_list(tags)}))


def _posix(path: str | None) -> str | None:
    return path.replace("\\", "/") if path else None


def _with_test_fields(test: Definition, node: RawNode, nodes: Mapping[str, Definition]) -> Definition:
    """Add what a test takes from its arguments and from the nodes that it reads."""
    generic = node.test_metadata or RawTestMetadata()
    arguments = generic.kwargs or {}
    parents = [nodes[parent] for parent in test.parents if parent in nodes]
    subject_id = _subject(test, node, parents, str(arguments.get("model", "")))
    subject = nodes.get(subject_id or "")
    parent_tags = tuple(sorted({tag for parent in parents for tag in parent.tags}))
    subject_owners = subject.owners if subject else ()
    inherited_owners = subject_owners if subject else [o for parent in parents for o in parent.owners]
    test = replace(
        test,
        description=test.description or as_text(test.meta.get("description")),
        meta={key: value for key, value in test.meta.items() if key != "description"},
        owners=tuple(sorted({*test.owners, *inherited_owners})),
        database=subject.database if subject else test.database,
        schema=subject.schema if subject else test.schema,
        table_name=subject.table_name if subject else None,
        materialization="unit" if test.type == "unit_test" else test.materialization,
        subject=subject_id,
        subject_owners=subject_owners,
        parent_tags=parent_tags,
        all_tags=tuple(dict.fromkeys(parent_tags + test.tags)),
        column_name=node.column_name or as_text(arguments.get("column_name")),
        generic_name=generic.name or None,
        namespace=generic.namespace or _implied_namespace(node, generic),
        short_name=_short_name(test.name, generic),
        arguments=arguments,
        severity=as_text(test.config.get("severity")),
        warn_if=as_text(test.config.get("warn_if")),
        error_if=as_text(test.config.get("error_if")),
        quality_dimension=as_text(test.meta.get("quality_dimension")),
    )
    if declares_monitor(test) and _is_turned_off(test, node):
        return replace(test, config=test.config | {"enabled": False})
    return test


def _implied_namespace(node: RawNode, generic: RawTestMetadata) -> str | None:
    """Return Elementary's namespace if the test is Elementary's but was written without it.

    dbt 1 also finds a package's test by its bare name. The test's own macro is the first that it depends on.
    """
    macros = (node.depends_on.macros or []) if node.depends_on else []
    return ELEMENTARY if macros[:1] == [f"macro.{ELEMENTARY}.test_{generic.name}"] else None


def _is_turned_off(test: Definition, node: RawNode) -> bool:
    """Return whether the user disabled the test.

    dbt disables the stub's tests too, but only after it has found their parents.
    """
    return (node.config or {}).get("enabled") is False and not test.parents


def _subject(test: Definition, node: RawNode, parents: list[Definition], model_argument: str) -> str | None:
    """Return the id of the node under test. A relationships test has two parents, in no reliable order."""
    override = "override_primary_test_model_id"
    if stated := as_text(test.config.get(override) or test.meta.get(override)) or node.attached_node:
        return stated
    if len(test.parents) == 1:
        return test.parents[0]
    if call := _LAST_NAME_IN_CALL.search(model_argument):
        function, qualifier, name = call.groups()
        for parent in parents:
            if parent.name == name and parent.source_name == (qualifier if function == "source" else None):
                return parent.unique_id
    # A disabled test has no parents, but still names its source.
    if not test.parents and (sources := as_list(node.sources)):
        return ".".join(["source", test.package or "", *map(str, as_list(sources[-1]))])
    return None


def _short_name(name: str, generic: RawTestMetadata) -> str:
    """Return the generic test's name, unless the user gave the test a custom name."""
    if not generic.name:
        return name
    bare = name.removeprefix(f"{generic.namespace}_")
    made_by_dbt = bare.startswith((f"{generic.name}_", f"source_{generic.name}_"))
    return generic.name if made_by_dbt or generic.namespace == ELEMENTARY else name
