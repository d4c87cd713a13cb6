"""Save imported runs. They fill in what the store lacks, and update checks but never findings."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec.structs import asdict
from sqlalchemy import Connection, Table, select

from riverhead.domain.definitions import NodeState
from riverhead.domain.findings import CHECK_KIND_OF_TYPE, Check
from riverhead.domain.history import IMPORTED, PastResult, PastRun
from riverhead.domain.scopes import Scope
from riverhead.incidents.core.findings import next_check
from riverhead.runs.queries.project import with_compiled
from riverhead.store import checks
from riverhead.store.definitions import CodeStore
from riverhead.store.invocations import (
    ResultLinks,
    find_invocation,
    result_keys_of_nodes,
    revision_update,
    save_invocation,
    save_job,
    save_results,
)
from riverhead.store.nodes import NodeTable, StoredNode
from riverhead.store.rows import fetch_in, insert_rows, update_rows
from riverhead.store.samples import save_samples
from riverhead.store.schema import invocations, result_parts, results, samples

T = TypeVar("T")


def imported_marks(db: Connection, invocation_ids: Iterable[str]) -> dict[str, str | None]:
    query = select(*invocations.c["invocation_id", "digests"])
    rows = fetch_in(db, query, invocations.c.invocation_id, invocation_ids)
    return {row.invocation_id: row.digests.get(IMPORTED) for row in rows}


class PastRunWriter:
    """Saves one batch of runs, oldest first. The caller holds the scope's lock."""

    def __init__(self, db: Connection, scope: Scope, runs: Sequence[PastRun]) -> None:
        self._db, self._scope, self._runs = db, scope, runs
        self.nodes = NodeTable(db, scope.id)
        everything = [past for run in runs for past in run.results]
        code = CodeStore(db, scope.id)
        self._definitions = code.save_definitions((p.node for p in everything), runs[0].invocation.started_at)
        self._compiled = code.save_compiled({past.result.compiled_code for past in everything})
        self._checks: dict[int, Check] = {}
        self._failing = checks.active_findings(db, scope.id)
        self._moved: set[int] = set()
        self.new_keys: list[int] = []
        self.results = self.samples = 0

    def save(self) -> None:
        for run in self._runs:
            for past in run.results:
                self._admit(past, pull_request=run.invocation.trigger.is_pull_request)
        self.nodes.save()
        for run in self._runs:
            self._save_run(run)
        checks.save_checks(self._db, (self._checks[key] for key in self._moved))

    def _admit(self, past: PastResult, *, pull_request: bool) -> None:
        """Add a result's node if it is new.

        A node that neither a manifest nor Elementary lists has left the project.
        """
        result, definition = past.result, past.node.definition
        node, subject = self.nodes.find(result.unique_id), None
        if node is None:
            state, key = NodeState.PROPOSED if pull_request else NodeState.GONE, self._definitions[past.node.digest]
            node = StoredNode(result.unique_id, result.type, definition.name, state, result.at, definition_id=key)
            subject = definition.subject
        compiled = None if pull_request or self._scope.manifest_at else self._compiled.get(result.compiled_code)
        self.nodes.put(with_compiled(node, compiled, result.at), subject)

    def _save_run(self, run: PastRun) -> None:
        db, invocation = self._db, run.invocation
        known = find_invocation(db, invocation.invocation_id)
        if known is None:
            job_id, pull_request = save_job(db, self._scope, invocation), invocation.trigger.is_pull_request
            key = save_invocation(db, self._scope.id, job_id, invocation, pull_request=pull_request)
            self._save_results(key, None if pull_request else job_id, run)
            self.new_keys.append(key)
        elif known.scope_id == self._scope.id:
            self._save_results(known.id, None if known.pull_request else known.job_resource_id, run)
        digests = (known.digests if known else {}) | {IMPORTED: run.mark}
        condition = invocations.c.invocation_id == invocation.invocation_id
        db.execute(revision_update(condition).values(digests=digests, imported=run.extras))

    def _save_results(self, invocation_key: int, job_id: int | None, run: PastRun) -> None:
        """Save the results that the invocation lacks. Without a job, they are history only and update no check."""
        pairs = {node.id: (past, node) for past in run.results if (node := self.nodes.find(past.result.unique_id))}
        stored = result_keys_of_nodes(self._db, invocation_key)
        new = [pair for key, pair in pairs.items() if key not in stored]
        asked = [node for _, node in new if job_id and node.type in CHECK_KIND_OF_TYPE]
        unseen = [node for node in asked if node.id not in self._checks]
        self._checks |= checks.checks_of_nodes(self._db, self._scope.id, unseen, job_id or 0) if unseen else {}
        check_ids = {node.id: self._checks[node.id].id for node in asked}
        linked = [(past.result, self._links(past, node, check_ids.get(node.id))) for past, node in new]
        save_results(self._db, invocation_key, linked)
        keys = result_keys_of_nodes(self._db, invocation_key)
        self.results += len(new)
        for node in asked:
            if check_ids[node.id] not in self._failing:  # a failing check takes its state from its finding
                result, request = pairs[node.id][0].result, run.invocation.request
                self._checks[node.id] = next_check(self._checks[node.id], result, keys[node.id], request)
                self._moved.add(node.id)
        self._save_details(invocation_key, {keys[key]: past for key, (past, _) in pairs.items()})

    def _links(self, past: PastResult, node: StoredNode, check_id: int | None) -> ResultLinks:
        compiled_id = self._compiled.get(past.result.compiled_code)
        return ResultLinks(check_id, node.id, self._definitions[past.node.digest], compiled_id)

    def _save_details(self, invocation_key: int, by_key: dict[int, PastResult]) -> None:
        db = self._db
        counted = ((key, past.failed_row_count) for key, past in by_key.items())
        update_rows(db, results, ({"id": key, "failed_row_count": n} for key, n in counted if n is not None))
        parts = self._lacking(result_parts, invocation_key, {k: p.parts for k, p in by_key.items() if p.parts})
        insert_rows(db, result_parts, (asdict(part) | {"result_id": k} for k, items in parts.items() for part in items))
        taken = self._lacking(samples, invocation_key, {k: p.samples for k, p in by_key.items() if p.samples})
        sampled = [(key, part_id, rows) for key, items in taken.items() for part_id, rows in items.items()]
        save_samples(db, sampled)
        self.samples += sum(len(rows) for _, _, rows in sampled)

    def _lacking(self, table: Table, invocation_key: int, wanted: dict[int, T]) -> dict[int, T]:
        """Return `wanted` without the results that already have rows in a table."""
        query = select(table.c.result_id).join_from(table, results).where(results.c.invocation_key == invocation_key)
        present: set[int] = set(self._db.scalars(query)) if wanted else set()
        return {key: value for key, value in wanted.items() if key not in present}
