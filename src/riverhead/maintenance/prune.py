"""Delete history that is older than the retention and no longer needed, for `riverhead prune`."""

import time
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from riverhead.alerts.core.config import SUPPRESSION_KEY, suppression_interval
from riverhead.domain.errors import RiverheadError, StoreError
from riverhead.domain.formats import plural
from riverhead.domain.scopes import PULL_REQUEST_ENVIRONMENT, Scope
from riverhead.domain.series import scan_key_digest
from riverhead.maintenance.queries.expiry import PrunePlan, Sweep, save_audit_entry
from riverhead.maintenance.queries.health import free_page_share
from riverhead.maintenance.queries.retention import HistoryNeeded, PrunePlanner, metas_with
from riverhead.monitor_types.base import ScanMonitor, StoredMonitor
from riverhead.monitor_types.options import CheckOptions
from riverhead.monitors.queries.monitors import stored_monitors
from riverhead.reports.incidents import HISTORY_LENGTH
from riverhead.reports.tests import FLAKY_WINDOW
from riverhead.runs.pending import count_pending
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import limit_to_this_project, open_scopes
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Connection, Store
from riverhead.store.locks import lock_scope
from riverhead.store.scopes import list_scopes
from riverhead.store.series import delete_unused_details
from riverhead.store.settings import FROM_FILE, FROM_SERVER, file_notes, saved_settings_only, values_from_source

_MAX_DAYS = 36_500
_MIN_FREE_SHARE_TO_COMPACT = 0.1  # less free space than this is soon used again
_LOCK_SECONDS = 1.0
_PAUSE_SECONDS = 0.12  # a writer that waits for a SQLite file retries every 0.1 seconds


class PrunedScope(Struct, frozen=True):
    project: str
    environment: str
    days: int | None  # None if the scope has no retention
    before: datetime | None
    rows: dict[str, int]  # by table


class PruneReport(Struct, frozen=True):
    dry_run: bool
    scopes: list[PrunedScope]


def prune(context: Context, days: int | None = None, *, dry_run: bool = False) -> PruneReport:
    if days is not None and not 1 <= days <= _MAX_DAYS:
        raise RiverheadError(f"--days must be between 1 and {_MAX_DAYS:,}")
    now = context.clock()
    workspace = Workspace(context)
    with open_scopes(context) as (store, known):
        with store.reading() as db:
            scopes = _scopes_to_prune(db, workspace, known)
        if days and len(projects := dict.fromkeys(scope.project for scope in scopes)) > 1:
            raise RiverheadError(f"--days applies to one project; choose one with --project: {', '.join(projects)}")
        if not days:
            workspace.require("retention_days")
        if dry_run and (pending := count_pending(workspace.state_folder)):
            context.warn(f"the counts omit {plural(pending, 'run')} not yet recorded; a real prune records those first")
        with store.reading() as db:
            retention = {scope.id: days or _retention_days(db, scope, workspace, scopes) for scope in scopes}
            limits = {key: now - timedelta(count) for key, count in retention.items() if count}
            plans = {key: _plan(db, key, before, now) for key, before in limits.items()}
        rows = {key: plan.counts() for key, plan in plans.items()}
        if plans and not dry_run:
            with store.batch():
                rows = {key: _execute_plan(store, key, context, plan, retention[key]) for key, plan in plans.items()}
                _compact(store, context)
    counts = {s.id: dict(sorted(rows.get(s.id, {}).items())) for s in scopes}
    pruned = [PrunedScope(s.project, s.environment, retention[s.id], limits.get(s.id), counts[s.id]) for s in scopes]
    return PruneReport(dry_run, pruned)


def _scopes_to_prune(db: Connection, workspace: Workspace, scopes: Sequence[Scope]) -> list[Scope]:
    """Return this project's scopes. Outside a dbt project, prefer the projects that saved this settings file."""
    scopes = limit_to_this_project(workspace, scopes)
    saved_here = {scope.project for scope in scopes if _is_saved_from_here(db, scope, workspace)}
    return [scope for scope in scopes if scope.project in saved_here or not saved_here]


def _is_saved_from_here(db: Connection, scope: Scope, workspace: Workspace) -> bool:
    note = file_notes(db, scope.id).get(FROM_FILE)
    return note is not None and note.origin == workspace.origin


def _retention_days(db: Connection, scope: Scope, workspace: Workspace, chosen: Sequence[Scope]) -> int | None:
    """Return the days of history that a scope keeps, or None to keep everything.

    A settings file from another checkout can only lengthen the saved retention, unless `--env` names the scope.
    """
    if scope.environment == PULL_REQUEST_ENVIRONMENT and not saved_settings_only(db, scope.id).retention_days:
        others = (each for each in list_scopes(db, scope.project) if each.id != scope.id)
        return max(filter(None, (_retention_days(db, each, workspace, chosen) for each in others)), default=None)
    saved = saved_settings_only(db, scope.id).retention_days
    if not (workspace.settings and workspace.is_for(scope.project)):
        return saved
    file_days = workspace.settings.retention_days
    has_other_file = bool(values_from_source(db, scope.id, FROM_FILE)) and not _is_saved_from_here(db, scope, workspace)
    is_only = [each.id for each in chosen if each.environment != PULL_REQUEST_ENVIRONMENT] == [scope.id]
    applies = is_only and (workspace.context.environment or not has_other_file)
    if file_days and applies and "retention_days" not in values_from_source(db, scope.id, FROM_SERVER):
        return file_days
    return saved and max(saved, file_days or 0)


def _plan(db: Connection, scope_id: int, before: datetime, now: datetime) -> PrunePlan:
    # The window for flaky tests is long enough for digests, flapping and rejected messages too.
    incidents_for = max([FLAKY_WINDOW, *map(suppression_interval, metas_with(db, scope_id, SUPPRESSION_KEY))])
    points_since = _points_since(stored_monitors(db, scope_id), now)
    needed = HistoryNeeded(incidents_for, HISTORY_LENGTH, points_since, CheckOptions().memory)
    return PrunePlanner(db, scope_id, before, now, needed).plan()


def _points_since(monitors: Sequence[StoredMonitor], now: datetime) -> dict[tuple[int, str], datetime | None]:
    """Return the time from which points are needed, by resource and scan key. None means all of them.

    Removed monitors count too: one may come back, and it does not rescan what it has seen.
    """
    since: dict[tuple[int, str], datetime] = {}
    unknown = []
    for stored in monitors:
        options, scanned = stored.monitor, stored.progress.resolved
        if isinstance(options, ScanMonitor):
            end = min(scanned.end, now) if scanned and not stored.removed else now - (options.delay or timedelta())
            # A scan starts on a bucket's edge, and reads the point before that.
            start = end - options.memory - timedelta(seconds=3 * options.bucket.seconds)
            for scan_key in (options.scan_key(), *([scanned.scan_key] if scanned else [])):
                key = stored.subject_key, scan_key_digest(scan_key)
                since[key] = min(start, since.get(key, start))
        elif scanned and not (options or stored.removed):
            # Its declaration is invalid, so there is no telling which points it needs.
            unknown.append((stored.subject_key, scan_key_digest(scanned.scan_key)))
    return {**since, **dict.fromkeys(unknown)}


def _execute_plan(store: Store, scope_id: int, context: Context, plan: PrunePlan, days: int | None) -> Counter[str]:
    """Delete the planned rows in short transactions, so that other writers get a turn. Return counts by table."""
    removed, audit_key, steps = Counter[str](), None, plan.steps()
    step = next(steps, None)
    while step:
        with store.writing() as db:
            lock_scope(db, scope_id)
            sweep, until = Sweep(db, plan.horizons), time.monotonic() + _LOCK_SECONDS
            while step:
                removed += sweep.remove(*step)
                step = next(steps, None)
                if time.monotonic() >= until:
                    break
            if not step and plan.horizons:
                delete_unused_details(db, scope_id)
            summary = {"days": days, "rows": dict(removed)}
            audit_key = save_audit_entry(db, audit_key, scope_id, context.actor, context.clock(), summary)
        if step and store.location.file:
            time.sleep(_PAUSE_SECONDS)
    return removed


def _compact(store: Store, context: Context) -> None:
    with store.reading() as db:
        if free_page_share(db) < _MIN_FREE_SHARE_TO_COMPACT:
            return
    try:
        store.compact()
    except StoreError as error:
        context.warn(f"the rows were deleted, but the store's file could not be compacted: {error}")
