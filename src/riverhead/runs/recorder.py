"""Write a recording into its scope, without personal values and inside the caller's transaction."""

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from riverhead.artifacts.command_line import DbtCommand
from riverhead.catalog.queries.attachments import attach_own_incidents
from riverhead.catalog.queries.resources import sync_resources
from riverhead.domain.definitions import TEST_TYPES, NodeState
from riverhead.domain.findings import CHECK_KIND_OF_TYPE, Check
from riverhead.domain.history import IMPORTED
from riverhead.domain.runs import Invocation, Recording
from riverhead.domain.scopes import Scope
from riverhead.domain.self_checks import APPROVAL
from riverhead.incidents.core.findings import is_decisive, is_late
from riverhead.incidents.core.jobs import job_result
from riverhead.incidents.findings import UpdateLevel, apply_results, job_history
from riverhead.incidents.queries.changes import NodeRun, log_changes, log_changes_since
from riverhead.incidents.self_checks import record_self_check
from riverhead.incidents.update import update_incidents
from riverhead.metrics.refresh import measure_new_runs
from riverhead.monitors.queries.baseline import drop_baseline, has_baseline, is_current
from riverhead.privacy.core.marks import Basis, MarkRules
from riverhead.privacy.policy import Privacy, mark_rules, redact_recording, stored_marks
from riverhead.privacy.purge import apply_new_marks
from riverhead.privacy.trusted_lineage import load_trusted, preserving_lineage, trust_lineage
from riverhead.runs.queries import project
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.store import checks, invocations, scopes
from riverhead.store.database import Connection
from riverhead.store.definitions import mark_vetted
from riverhead.store.nodes import NodeTable
from riverhead.store.settings import saved_settings_only

_CURRENT = (NodeState.LIVE, NodeState.UNLISTED)
_PURGED_WARNING = "removed any stored values of columns newly marked as personal data; see `riverhead doctor`"


class RecordedInvocation(Struct, frozen=True):
    invocation_id: str
    command: str | None
    results: int
    new: bool


class Recorded(Struct, frozen=True):
    project: str
    environment: str
    history_only: bool
    manifest: str | None  # "current", "older" or "history"
    catalog_tables: int
    invocations: list[RecordedInvocation]


class Recorder:
    def __init__(self, db: Connection, scope: Scope, recording: Recording, workspace: Workspace) -> None:
        self._db, self._scope, self._recording, self._context = db, scope, recording, workspace.context
        self._workspace = workspace
        self._nodes = NodeTable(db, scope.id)
        self._manifest_at: datetime | None = scope.manifest_at
        self._moved, self._tests_changed = UpdateLevel.NOTHING, False
        self.warnings: list[str] = []

    def record(self) -> Recorded:
        recording = self._recording
        update_baseline(self._db, self._scope, recording, self._context)
        with self._preserving_lineage():
            manifest = self._record_manifest()
        has_new_catalog = not recording.pull_request and project.save_catalog(
            self._db, self._scope.id, recording.catalog
        )
        recording = self._recording = self._redacted_recording(is_current=manifest == "current")
        with self._preserving_lineage():  # results bring compiled SQL too
            stored = [self._record_invocation(invocation) for invocation in recording.invocations]
        recorded = Recorded(
            self._scope.project,
            self._scope.environment,
            history_only=recording.pull_request,
            manifest=manifest,
            catalog_tables=len(recording.catalog),
            invocations=stored,
        )
        if has_new_catalog or self._nodes.redefined:
            at = recording.manifest.generated_at if recording.manifest else recording.span[1]
            current = recording.manifest if manifest == "current" else None
            sync_resources(self._db, self._scope.id, self._nodes, current, at, self._scope.manifest_at)
        [scope] = scopes.list_scopes(self._db, self._scope.project, self._scope.environment)
        if not recording.pull_request:
            # Only the scope's saved settings may delete stored values, not the settings of whoever loads a run.
            saved = mark_rules(saved_settings_only(self._db, scope.id), self._project_vars)
            if apply_new_marks(self._db, scope, saved, redefined=self._nodes.redefined):
                self.warnings.append(_PURGED_WARNING)
            if self._nodes.redefined or any(each.new for each in recorded.invocations):
                self._moved = max(self._moved, measure_new_runs(self._db, scope, self._context, recording.span[1]))
        if self._moved < UpdateLevel.FINDINGS and (has_new_catalog or self._nodes.redefined or self._tests_changed):
            attach_own_incidents(self._db, scope.id)
        else:
            update_incidents(self._db, scope, self._moved, *recording.span)
        return recorded

    def _preserving_lineage(self) -> AbstractContextManager[None]:
        return preserving_lineage(self._db, self._scope.id) if self._could_unmask else nullcontext()

    @cached_property
    def _could_unmask(self) -> bool:
        if self._recording.pull_request or not self._recording.unvetted:
            return False
        marks, _ = stored_marks(self._db, self._scope, self._mark_rules)
        return bool(load_trusted(self._db, self._scope.id)) or any(why.basis is Basis.MARKED for why in marks.values())

    def _redacted_recording(self, *, is_current: bool) -> Recording:
        """Withhold personal values by what the store knows, and by the manifest too unless it is the current one."""
        recording, manifest = self._recording, self._recording.manifest
        if manifest and not is_current:
            recording = redact_recording(recording, lambda: Privacy.from_manifest(manifest, self._mark_rules))
        scope = replace(self._scope, adapter=manifest.adapter) if manifest else self._scope
        return redact_recording(recording, lambda: Privacy.from_store(self._db, scope, self._mark_rules))

    @cached_property
    def _mark_rules(self) -> MarkRules:
        given = {name: value for each in self._recording.invocations for name, value in each.request.vars.items()}
        return mark_rules(self._workspace.settings_for(self._db, self._scope), self._project_vars | given)

    @cached_property
    def _project_vars(self) -> dict[str, Any]:
        folder = self._workspace.project_folder or self._context.folder
        command = DbtCommand(["dbt", "parse"], self._context.environ, folder)
        return command.scoped_vars if command.project_name == self._scope.project else {}

    def _record_manifest(self) -> str | None:
        manifest = self._recording.manifest
        if manifest is None:
            return None
        # The same artifacts may be loaded again without the variables that marked them as a pull request's.
        known = invocations.find_invocation(self._db, manifest.invocation_id or "")
        if self._recording.pull_request or (known and known.pull_request):
            return "history"
        mark_vetted(self._db, self._scope.id, manifest.nodes.values())
        if self._manifest_at and manifest.generated_at < self._manifest_at:
            return "older"
        if manifest.generated_at == self._manifest_at and known:
            return "current"
        project.apply_manifest(self._db, self._nodes, manifest, first=self._manifest_at is None)
        changed = self._nodes.save()
        self._tests_changed = any(node.type in TEST_TYPES for node in changed)
        has_moved = project.move_checks_to_subjects(self._db, changed)
        if project.end_removed_findings(self._db, self._scope.id, manifest.generated_at) or has_moved:
            self._moved = UpdateLevel.FINDINGS
        scopes.save_manifest_info(self._db, self._scope, manifest)
        self._manifest_at = manifest.generated_at
        return "current"

    def _record_invocation(self, invocation: Invocation) -> RecordedInvocation:
        db, scope, first_id = self._db, self._scope, invocation.invocation_id
        if invocation.retry_of and (retried := invocations.find_invocation(db, invocation.retry_of)):
            selection = {"selected": retried.selected or (), "excluded": retried.excluded or ()}
            request = replace(invocation.request, selector=retried.selector, **selection)
            invocation = replace(invocation, request=request)
        known = invocations.find_invocation(db, first_id)
        if known and self._conflicts(invocation, known):
            invocation = replace(invocation, invocation_id=f"{first_id}~{(invocation.digest or '')[:8]}")
            self.warnings.append(
                f"invocation {first_id} is already stored with different content, "
                f"so this one was stored as {invocation.invocation_id}"
            )
            known = invocations.find_invocation(db, invocation.invocation_id)

        new = known is None or (known.scope_id == scope.id and invocation.artifact not in (None, *known.digests))
        if new:
            key, job_id = self._save_invocation(invocation, known)
            self._record_results(key, job_id, invocation, known.digests if known else None)
        elif known and known.scope_id != scope.id:
            self.warnings.append(
                f"skipped invocation {first_id}: it is already recorded in {known.project}/{known.environment}"
            )
        return RecordedInvocation(invocation.invocation_id, invocation.request.command, len(invocation.results), new)

    def _conflicts(self, invocation: Invocation, known: invocations.KnownInvocation) -> bool:
        """Return whether a different invocation is already stored under the same id."""
        if invocation.artifact in known.digests:
            return known.digests[invocation.artifact] != invocation.digest
        return invocation.artifact is not None and known.scope_id != self._scope.id and IMPORTED not in known.digests

    def _save_invocation(self, invocation: Invocation, known: invocations.KnownInvocation | None) -> tuple[int, int]:
        """Insert the invocation, or complete the row that it already has. Return its key and its job's."""
        db, scope, pull_request = self._db, self._scope, self._recording.pull_request
        job_id = invocations.save_job(db, scope, invocation)
        if known:
            invocations.add_artifact(db, known, invocation)
            return known.id, job_id
        placeholder = invocations.find_invocation(db, invocation.marker or "")
        if placeholder and placeholder.scope_id == scope.id:
            invocations.replace_placeholder(db, placeholder, invocation)
            return placeholder.id, placeholder.job_resource_id
        return invocations.save_invocation(db, scope.id, job_id, invocation, pull_request=pull_request), job_id

    def _record_results(
        self, invocation_key: int, job_id: int, invocation: Invocation, earlier: Collection[str] | None
    ) -> None:
        """Store and judge the results. `earlier` holds the kinds of artifact already stored for this invocation."""
        db, scope_id = self._db, self._scope.id
        linked = self._link(invocation, job_id)
        rows = [(result, links) for _, (_, result, links) in linked]
        replacing = IMPORTED in (earlier or ())
        if self._recording.pull_request:
            invocations.save_results(db, invocation_key, rows, replacing=replacing)
            return

        current = [(check, ran) for check, ran in linked if check and ran[0].state in _CURRENT]
        judged = {check.id: (check, result) for check, (_, result, _) in current}
        active = checks.active_findings(db, scope_id)
        if earlier is None:
            check = checks.check_of_job(db, scope_id, job_id)
            if ending := job_result(job_history(db), invocation, active.get(check.id)):
                rows.append((ending, invocations.ResultLinks(check.id)))
                judged[check.id] = check, ending
        result_keys = invocations.save_results(db, invocation_key, rows, replacing=replacing)
        self._log_changes(invocation_key, invocation, current)
        self._moved = max(
            self._moved, apply_results(db, scope_id, invocation.request, judged.values(), result_keys, active)
        )

    def _link(self, invocation: Invocation, job_id: int) -> list[tuple[Check | None, NodeRun]]:
        """Find or store the node, definition, SQL and check of each result. A pull request's have no check."""
        db, scope_id, history_only = self._db, self._scope.id, self._recording.pull_request
        definition_keys, compiled_keys = project.save_result_nodes(
            self._nodes, invocation.results, self._recording, self._manifest_at
        )
        self._nodes.save()
        pairs = [(result, node) for result in invocation.results if (node := self._nodes.find(result.unique_id))]
        checked = {node.id: node for _, node in pairs if node.type in CHECK_KIND_OF_TYPE and not history_only}
        check_by_node = checks.checks_of_nodes(db, scope_id, checked.values(), job_id)
        linked = []
        for result, node in pairs:
            check = check_by_node.get(node.id)
            definition_id = definition_keys.get(result.unique_id, node.definition_id)
            compiled_id = compiled_keys.get(result.compiled_code)
            links = invocations.ResultLinks(check.id if check else None, node.id, definition_id, compiled_id)
            linked.append((check, (node, result, links)))
        return linked

    def _log_changes(
        self, invocation_key: int, invocation: Invocation, current: Iterable[tuple[Check, NodeRun]]
    ) -> None:
        latest: list[NodeRun] = []
        late: list[NodeRun] = []
        for check, (node, result, links) in current:
            if node.type != "source" and is_decisive(result, invocation.request):
                (late if is_late(check, result) else latest).append((node, result, links))
        log_changes(self._db, self._scope.id, invocation_key, invocation, self._nodes, latest)
        log_changes_since(self._db, self._scope.id, invocation, late)


def update_baseline(db: Connection, scope: Scope, recording: Recording, context: Context) -> None:
    """Keep or drop the approved baseline of monitors. Call this under the scope's lock, before recording."""
    manifest = recording.manifest
    if recording.pull_request:
        return
    if recording.unvetted:
        from riverhead.monitors.baseline import preserve_baseline  # loads the parser of EQL

        preserve_baseline(db, scope, recording, context)
    elif manifest and (has_baseline(db, scope.id) or load_trusted(db, scope.id)):
        is_newer = scope.manifest_at is None or manifest.generated_at > scope.manifest_at
        if is_newer or is_current(db, scope.id, manifest):
            drop_baseline(db, scope.id)
            trust_lineage(db, scope.id)
            now = context.clock()
            update_incidents(db, scope, record_self_check(db, scope, APPROVAL, None, now), now, now)
