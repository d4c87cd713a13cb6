"""Read an invocation and its results from run_results.json or sources.json."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from riverhead.artifacts import dbt_v2
from riverhead.artifacts.files import Artifact
from riverhead.artifacts.manifest import masked_sql
from riverhead.artifacts.request import parse_vars, read_request
from riverhead.artifacts.secrets import Secrets
from riverhead.artifacts.trigger import read_trigger
from riverhead.domain.definitions import TEST_TYPES, Manifest
from riverhead.domain.digests import digest
from riverhead.domain.findings import CHECK_KIND_OF_TYPE
from riverhead.domain.formats import plural
from riverhead.domain.runs import MARKER_KEY, Invocation, Outcome, Request, Result, Window
from riverhead.domain.text import without_colour
from riverhead.domain.values import as_count, as_dict, as_list, as_number, as_text, parse_time, threshold

_OUTCOMES = {
    "success": Outcome.PASS,
    "pass": Outcome.PASS,
    "no-op": Outcome.PASS,
    "reused": Outcome.PASS,
    "warn": Outcome.WARN,
    "fail": Outcome.FAIL,
    "error": Outcome.ERROR,
    "runtime error": Outcome.ERROR,
    "partial success": Outcome.ERROR,
    "skipped": Outcome.SKIPPED,
}
# dbt v2 spells statuses in other ways: `Pass`, `RuntimeError`, `no_op`.
_SPELLINGS = {status.replace(" ", "").replace("-", ""): status for status in _OUTCOMES}
_HOOK_TYPES = frozenset({"operation", "macro"})
_MAX_RUN_SECONDS = 366 * 86_400


class _RawTiming(Struct, gc=False):
    name: str | None = None
    started_at: str | None = None
    completed_at: str | None = None


class _RawResult(Struct, gc=False):
    unique_id: str | None = None
    status: Any = None
    message: Any = None
    failures: Any = None
    execution_time: Any = None
    timing: list[_RawTiming] | None = None
    thread_id: Any = None
    adapter_response: Any = None
    compiled_code: str | None = None
    relation_name: str | None = None
    batch_results: Any = None
    error: Any = None
    max_loaded_at: Any = None
    snapshotted_at: Any = None
    max_loaded_at_time_ago_in_s: Any = None
    criteria: Any = None


class RawResults(Struct):
    results: list[_RawResult]
    args: dict[str, Any] | None = None
    elapsed_time: Any = None


def read_invocation(
    artifact: Artifact,
    raw: RawResults,
    manifest: Manifest | None,
    environ: Mapping[str, str],
    secrets: Secrets,
    warn: Callable[[str], None],
) -> Invocation:
    args = {"which": "freshness", **(raw.args or {})} if artifact.kind == "sources" else raw.args or {}
    request = read_request(args, environ, secrets)
    finished_at = artifact.generated_at
    started_at = min(_started_at(artifact, raw, manifest), finished_at)

    reader = _ResultReader(artifact, request, manifest, secrets, (started_at, finished_at))
    results = [reader.read(entry, entry.unique_id) for entry in raw.results if entry.unique_id]
    if nameless := len(raw.results) - len(results):
        warn(f"{artifact.path}: skipped {plural(nameless, 'result')} with no unique_id")
    is_aborted = artifact.is_of_v2 and any(dbt_v2.is_placeholder(result.message) for result in results)
    if artifact.is_of_v2:
        definitions = {key: node.definition for key, node in manifest.nodes.items()} if manifest else {}
        pairs = [(r, definitions.get(r.unique_id)) for r in results if not dbt_v2.is_placeholder(r.message)]
        results = [dbt_v2.normalize_result(*pair) for pair in pairs if not dbt_v2.is_left_out(*pair)]
        request = replace(request, trial=request.trial or dbt_v2.ran_empty(pairs))
    # Of two results for one node, the later one counts. In a tie, the failure counts.
    results.sort(key=lambda result: (result.unique_id, result.at, result.outcome.is_bad, result.status))
    latest = {result.unique_id: result for result in results}
    if repeated := len(results) - len(latest):
        warn(f"{artifact.path}: skipped {plural(repeated, 'duplicate result')}; kept the latest for each node")

    executed = artifact.kind == "sources" or request.executes_nodes
    unexplained = [
        f"{result.unique_id} failed: {result.message or result.status}"
        for result in latest.values()
        if result.outcome is Outcome.ERROR and not (executed and result.type in CHECK_KIND_OF_TYPE)
    ]
    # The digest is taken before masking, which depends on the variables of whoever loads the file.
    summaries = (repr((r.unique_id, r.status, r.failures, r.message, as_number(r.execution_time))) for r in raw.results)
    content = digest([finished_at, request.command, sorted(summaries)])
    return Invocation(
        invocation_id=artifact.invocation_id or content,
        started_at=started_at,
        finished_at=finished_at,
        request=request,
        trigger=read_trigger(parse_vars(args.get("vars")), artifact.metadata.env or {}, environ, secrets),
        dbt_version=artifact.metadata.dbt_version,
        results=tuple(r for r in latest.values() if executed and r.type not in _HOOK_TYPES),
        artifact=artifact.kind,
        digest=content,
        marker=as_text((artifact.metadata.env or {}).get(MARKER_KEY)),
        error=dbt_v2.ABORTED if is_aborted else "\n".join(unexplained) or None,
    )


def _started_at(artifact: Artifact, raw: RawResults, manifest: Manifest | None) -> datetime:
    end = artifact.generated_at
    if stated := parse_time(artifact.metadata.invocation_started_at):
        return stated
    if not artifact.is_of_v2:
        return end - timedelta(seconds=min(max(as_number(raw.elapsed_time) or 0, 0), _MAX_RUN_SECONDS))
    # The elapsed time of dbt v2 is the sum over its nodes, which ran in parallel.
    starts = [parse_time(step.started_at) for result in raw.results for step in result.timing or ()]
    if manifest and manifest.invocation_id == artifact.invocation_id:
        starts.append(manifest.generated_at)
    return min((at for at in starts if at and (end - at).total_seconds() < _MAX_RUN_SECONDS), default=end)


class _ResultReader:
    def __init__(
        self, artifact: Artifact, request: Request, manifest: Manifest | None, secrets: Secrets, span: Window
    ) -> None:
        self._is_freshness = artifact.kind == "sources"
        self._runs_tests = request.runs_tests
        self._nodes = manifest.nodes if manifest else {}
        self._compiled_together = manifest is not None and manifest.invocation_id == artifact.invocation_id
        self._secrets = secrets
        self._span = span

    def read(self, raw: _RawResult, unique_id: str) -> Result:
        node = self._nodes.get(unique_id)
        prefix, dot, _ = unique_id.partition(".")
        node_type = node.definition.type if node else prefix if dot else "unknown"
        if self._is_freshness:
            node_type = "source"
        written = (as_text(raw.status) or "unknown").lower()
        status = _SPELLINGS.get(written.replace(" ", "").replace("_", "").replace("-", ""), written)

        steps = {t.name: (parse_time(t.started_at), parse_time(t.completed_at)) for t in raw.timing or ()}
        compiling, executing = steps.get("compile", (None, None)), steps.get("execute", (None, None))
        # Trino repeats the whole SQL here on every run.
        response = {k: v for k, v in as_dict(raw.adapter_response).items() if k != "query"}
        compiled = raw.compiled_code or (node.compiled_code if node and self._compiled_together else None)
        batches = as_dict(raw.batch_results)
        criteria, message = as_dict(raw.criteria), as_text(raw.message or raw.error)
        return Result(
            unique_id=unique_id,
            type=node_type,
            status=status,
            outcome=outcome_of(status, node_type, runs_tests=self._runs_tests),
            at=self._within_invocation(executing[1] or compiling[1]),
            message=self._secrets.mask(message and without_colour(message)),
            failures=as_count(raw.failures),
            execution_time=as_number(raw.execution_time),
            compile_started_at=compiling[0],
            compile_completed_at=compiling[1],
            execute_started_at=executing[0],
            execute_completed_at=executing[1],
            thread_id=as_text(raw.thread_id),
            rows_affected=None if response.get("rows_affected") == "-1" else as_count(response.get("rows_affected")),
            query_id=as_text(response.get("query_id")),
            adapter_response=self._secrets.mask(response),
            compiled_code=masked_sql(compiled, node.definition if node else None, self._secrets),
            relation_name=raw.relation_name or None if node_type in TEST_TYPES else None,
            built_batches=_windows(batches.get("successful")) if batches else None,
            failed_batches=_windows(batches.get("failed")) if batches else None,
            max_loaded_at=as_text(raw.max_loaded_at),
            snapshotted_at=as_text(raw.snapshotted_at),
            age_seconds=as_number(raw.max_loaded_at_time_ago_in_s),
            warn_after=threshold(criteria.get("warn_after")) if criteria else None,
            error_after=threshold(criteria.get("error_after")) if criteria else None,
            freshness_filter=self._secrets.mask(as_text(criteria.get("filter"))),
        )

    def _within_invocation(self, time: datetime | None) -> datetime:
        start, end = self._span
        return min(max(time, start), end) if time else end


def outcome_of(status: str, node_type: str, *, runs_tests: bool) -> Outcome:
    if node_type == "source" and status == "error":
        return Outcome.FAIL  # the query worked, and the data is stale
    if node_type in TEST_TYPES and status == "success" and not runs_tests:
        return Outcome.UNKNOWN  # compiled, never run
    return _OUTCOMES.get(status, Outcome.UNKNOWN)


def _windows(pairs: object) -> tuple[Window, ...]:
    times = ([parse_time(edge) for edge in as_list(pair)] for pair in as_list(pairs))
    return tuple(sorted((pair[0], pair[1]) for pair in times if len(pair) == 2 and pair[0] and pair[1]))
