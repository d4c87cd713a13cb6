"""Give the nodes, results and errors of dbt v2 the meaning that they have in dbt 1, whose file formats it shares."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from riverhead.artifacts.manifest_format import RawManifest, RawNode
from riverhead.domain.definitions import BUILT_TYPES, TEST_TYPES, Definition
from riverhead.domain.formats import plural
from riverhead.domain.runs import Outcome, Result
from riverhead.domain.values import as_dict, as_list

# When dbt v2 aborts, it gives this error to every selected node, even to those that it has built.
_PLACEHOLDER = "Compilation Error"
ABORTED = "dbt stopped before it had run all nodes; its log has the cause"
# These are on every node, and would make a move from dbt 1 look like an edit of each.
_ENGINE_CONFIG = ("static_analysis", "schema_origin", "latest_version_pointer", "quoting")
_STATUS_WORDS = frozenset({"Pass", "Warn", "Error", "Skipped", "Skipped due to upstream failure"})
_COUNTING_STATEMENTS = ("INSERT", "MERGE", "UPDATE", "DELETE")
_EMPTY_INPUT = re.compile(r"\(select \* from \S+ (?:where false )?limit 0\)")
_VERSIONED_UNIT_TEST = re.compile(r"\A(unit_test(?:\.[^.]+){3})\.v")
_REWORDINGS = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"\A(?:\[error\]:? )?(?:\[\w+ \(dbt\d+\)\]: )?", ""),
        (r"\n +0: .*(?:\n +(?:\d+:|at) .*)+", ""),  # a Rust backtrace
        (r"\s*\(in (?:run/|dbt_internal_packages/|<|:)[^)\n]*\)(?:\. Treating as failing test\.)?", ""),
        (r"\n +--> (?:run/|<|:).*", ""),
        (r"\AError materializing test test\.\w+\.([^.\s]+)\S* ", r"Database Error in test \1 "),
        (r"\A.*Compilation Error for (\w+)\.\w+\.(\S+) from (\S+): ", r"Compilation Error in \1 \2 (\3)\n  "),
    )
]


def plain_error(message: str) -> str:
    """Remove the codes and the places in generated files that dbt v2 adds to an error, and use dbt 1's first line."""
    for pattern, replacement in _REWORDINGS:
        message = pattern.sub(replacement, message)
    return message.strip()


def normalize_manifest(raw: RawManifest) -> None:
    raw.macros = {key: macro for key, macro in (raw.macros or {}).items() if not key.startswith("snapshot.")}
    raw.unit_tests = {_normalize_id(key): test for key, test in (raw.unit_tests or {}).items()}
    disabled = raw.disabled.values() if isinstance(raw.disabled, dict) else [raw.disabled or []]
    sections = (section.values() for section in (raw.nodes, raw.sources, raw.unit_tests) if section)
    for nodes in (*sections, *disabled):
        for node in nodes:
            _normalize_node(node)


def _normalize_id(unique_id: str) -> str:
    return _VERSIONED_UNIT_TEST.sub(r"\1_v", unique_id)


def _normalize_node(node: RawNode) -> None:
    for column in (node.columns or {}).values():
        if column.config is not None:
            # Outside its config, a column without meta or tags has those of its table.
            column.meta = column.tags = None
    config = node.config = {key: value for key, value in (node.config or {}).items() if key not in _ENGINE_CONFIG}
    for key in config.keys() & {"pre-hook", "post-hook"}:
        config[key] = [{"index": None} | as_dict(hook) for hook in as_list(config[key])]
    if config.get("severity") == "WARN":
        config["severity"] = "warn"
    if node.resource_type == "seed":
        config["materialized"] = config.get("materialized") or "seed"
    if node.raw_code == "--placeholder--":
        node.raw_code = None
    if node.depends_on and node.depends_on.macros:
        # dbt 1 lists a test's own macro first, and no macro for a snapshot's block.
        own = f".test_{node.test_metadata and node.test_metadata.name}"
        macros = (macro for macro in node.depends_on.macros if not macro.startswith("snapshot."))
        node.depends_on.macros = sorted(macros, key=lambda macro: not macro.endswith(own))


def is_placeholder(message: object) -> bool:
    return message == _PLACEHOLDER


def is_left_out(result: Result, definition: Definition | None) -> bool:
    """Return whether a result is a model's freshness, or the skip that dbt v2 reports for every ephemeral model."""
    if result.type == "source":
        return result.unique_id.startswith("model.")
    is_ephemeral = definition.materialization == "ephemeral" if definition else result.message == "Skipped"
    return result.type == "model" and result.outcome is Outcome.SKIPPED and is_ephemeral


def ran_empty(results: Iterable[tuple[Result, Definition | None]]) -> bool:
    """Return whether the SQL of most nodes shows that they ran with `--empty`, which the arguments do not record."""
    votes = [
        _EMPTY_INPUT.search(result.compiled_code) is not None
        for result, node in results
        if result.compiled_code and node and node.parents and "limit 0" not in (node.code or "")
    ]
    return 2 * sum(votes) > len(votes)


def normalize_result(result: Result, definition: Definition | None) -> Result:
    message = None if result.message in _STATUS_WORDS else result.message
    changes: dict[str, Any] = {"message": plain_error(message) if message and result.outcome.is_bad else message}
    changes["unique_id"] = _normalize_id(result.unique_id)
    if result.compile_started_at == result.execute_started_at:
        changes |= {"compile_started_at": None, "compile_completed_at": None}
    if result.type in BUILT_TYPES:
        if result.status == "warn":  # it was built, with a warning
            changes |= {"status": "success", "outcome": Outcome.PASS}
        # A statement whose rows were not counted reports 0.
        is_counted = result.type == "seed" or result.adapter_response.get("code") in _COUNTING_STATEMENTS
        if result.rows_affected == 0 and not is_counted:
            changes["rows_affected"] = None
    elif result.type in TEST_TYPES and result.outcome is Outcome.PASS:
        changes["failures"] = result.failures or 0
    elif result.type in TEST_TYPES and result.outcome.is_bad and not message:
        if result.type == "unit_test":
            changes |= {"status": "fail", "outcome": Outcome.FAIL, "failures": 1}
            changes["message"] = "actual differs from expected"
        elif result.failures is not None:
            changes["message"] = _test_message(result, result.failures, definition)
    return replace(result, **changes)


def _test_message(result: Result, failures: int, test: Definition | None) -> str:
    got = f"Got {plural(failures, 'result')}"
    if test is None:
        return got
    has_failed = result.outcome is Outcome.FAIL
    verb, condition = ("fail", test.error_if) if has_failed else ("warn", test.warn_if)
    return f"{got}, configured to {verb} if {condition or '!= 0'}"
