"""Complete an invocation of dbt v2 with the failures that only its log tells."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import takewhile

from msgspec.structs import replace

from riverhead.artifacts.dbt_v2 import ABORTED, is_placeholder, plain_error
from riverhead.artifacts.files import Artifact, open_artifact
from riverhead.artifacts.log import RunLog
from riverhead.artifacts.results import RawResults
from riverhead.artifacts.secrets import Secrets
from riverhead.domain.definitions import BUILT_TYPES, TEST_TYPES, Definition, Manifest
from riverhead.domain.errors import ArtifactError
from riverhead.domain.runs import EXECUTING_COMMANDS, Invocation, Outcome, Result

_FAILED = re.compile(r"\s*Failed \[.{7}\] (\w+) +(\S+)")
_TEST_FAILED = re.compile(r"Finished running \[.{7}\] (?:unit )?test \S*?([^.\s]+) \[fail\]")
_CANCELLED = re.compile(r"\[(?:TaskCancelled|OperationCanceled) \(")
_MAX_ERRORS = 5


def log_beside(artifact: Artifact) -> RunLog:
    """Return an invocation's part of the project's log. It is empty unless the artifact is where dbt wrote it."""
    return RunLog(artifact.path.absolute().parent.parent / "logs" / "dbt.log", artifact.invocation_id or "")


def may_be_partial(manifest: Artifact, log: RunLog, results: Artifact | None = None) -> bool:
    """Return whether a manifest may lack nodes. dbt v2 writes one even if it could not parse the project."""
    if not manifest.is_of_v2:
        return False
    with suppress(ArtifactError):
        results = results or open_artifact(manifest.path.with_name("run_results.json"))
        if results.invocation_id == manifest.invocation_id:
            raw = results.load(RawResults)
            if raw.results or (raw.args or {}).get("which") in EXECUTING_COMMANDS:
                return all(is_placeholder(each.message) for each in raw.results) and not _FailureLog(log).failed
    return bool(log.errors())


def with_logged_failures(
    invocation: Invocation, manifest: Manifest | None, log: RunLog, secrets: Secrets
) -> Invocation:
    """Add the failures that dbt v2 leaves out of its results or misreports, and the errors that made it abort."""
    is_aborted = invocation.error == ABORTED
    results = {result.unique_id: result for result in invocation.results}
    if not invocation.request.executes_nodes and not is_aborted:
        return invocation
    failures = _FailureLog(log)
    unexplained = dict.fromkeys(failures.errors)
    for node in failures.nodes_in(manifest) if manifest and invocation.request.executes_nodes else ():
        error, known = failures.error_of(node), results.get(node.unique_id)
        unexplained.pop(error or "", None)
        if result := failures.result_of(node, known, invocation.finished_at):
            results[node.unique_id] = replace(result, message=secrets.mask(result.message))

    error = invocation.error
    if is_aborted or not results:
        logged = secrets.mask("\n".join(map(plain_error, list(unexplained)[-_MAX_ERRORS:])))
        error = logged or (None if results else error)  # `--fail-fast` is no failure of the job
    return replace(invocation, results=tuple(results.values()), error=error)


class _FailureLog:
    """Holds what failed before dbt began to cancel nodes, which it also reports as failed."""

    def __init__(self, log: RunLog) -> None:
        entries = list(takewhile(lambda e: not (e.level == "error" and _CANCELLED.search(e.text)), log.entries))
        self._texts = [entry.text for entry in entries if entry.level == "info"]
        self.errors = [entry.text for entry in entries if entry.level == "error" and not _FAILED.match(entry.text)]
        lines = [(found[1], found[2], entry.status) for entry in entries if (found := _FAILED.match(entry.text))]
        self.failed = {(kind, label.rpartition(".")[2] if kind in TEST_TYPES else label) for kind, label, _ in lines}
        self._found_rows = {label.rpartition(".")[2] for _, label, status in lines if status == "fail"}
        self._found_rows |= {found[1] for text in self._texts if (found := _TEST_FAILED.match(text))}

    def nodes_in(self, manifest: Manifest) -> Iterator[Definition]:
        for node in (node.definition for node in manifest.nodes.values() if node.enabled):
            label = f"{node.schema}.{node.table_name}" if node.type in BUILT_TYPES else node.name
            if (node.type, label) in self.failed:
                yield node

    def error_of(self, node: Definition) -> str | None:
        file = node.original_path if node.type in BUILT_TYPES else None
        names = "|".join(map(re.escape, filter(None, (node.unique_id, file))))
        mention = re.compile(rf"\b(?:{names})(?![\w.])")
        return next((text for text in self.errors if mention.search(text.partition("\n")[0])), None)

    def result_of(self, node: Definition, known: Result | None, at: datetime) -> Result | None:
        """Return a better result than the known one, if the log has one."""
        if known and not (known.outcome is Outcome.FAIL and node.type in TEST_TYPES):
            return None
        result = known or Result(node.unique_id, node.type, "fail", Outcome.FAIL, at, "It failed; see dbt's output.")
        if error := self.error_of(node):  # a test whose query failed may be reported as one that found a row
            return replace(result, status="error", outcome=Outcome.ERROR, failures=None, message=plain_error(error))
        if node.type == "unit_test":
            heading = f"Test failed: {node.name}\n"
            tables = [text.removeprefix(heading).strip() for text in self._texts if text.startswith(heading)]
            if len(tables) == 1:  # the versions of a model share their tests' names
                return replace(result, message=f"actual differs from expected:\n\n{tables[0]}")
        is_sure = node.name in self._found_rows and not (node.type == "unit_test" and node.version)
        return result if is_sure and not known else None
