"""Find a scope's expired rows: those that are old, and that no verdict, alert or open incident depends on."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, Text, cast, func, select

from riverhead.alerts.queries.outbox import earlier_incidents
from riverhead.domain.alerts import DeliveryState
from riverhead.domain.changes import MAX_SHRUNK_TABLES, ChangeKind
from riverhead.domain.findings import CheckKind
from riverhead.domain.monitors import COMMAND
from riverhead.domain.pipeline import MEMORY
from riverhead.domain.runs import Outcome
from riverhead.maintenance.queries.expiry import PrunePlan, highest_key
from riverhead.store import schema
from riverhead.store.checks import NAMED_CHECKS, RESULT_AT
from riverhead.store.incidents import active_incidents
from riverhead.store.nodes import IN_PROJECT
from riverhead.store.overview import load_graph
from riverhead.store.rows import fetch, stream
from riverhead.store.schema import (
    audiences,
    changes,
    checks,
    definitions,
    deliveries,
    findings,
    incidents,
    invocations,
    job_runs,
    monitors,
    nodes,
    outbox,
    points,
    resources,
    results,
    samples,
    schema_columns,
    series,
)
from riverhead.store.verdicts import series_judged_by

_PIPELINE_HISTORY = MEMORY + timedelta(weeks=1)  # a metric's page compares its last week with earlier ones
_LAST_JOB_RUNS = 2  # a run is compared with the one before
_IS_LIVE = IN_PROJECT | (monitors.c.id.is_not(None) & monitors.c.removed_at.is_(None))


class HistoryNeeded(NamedTuple):
    """Says how much history the features still read, whatever the retention is."""

    incidents_for: timedelta  # how long resolved incidents and sent messages are needed
    last_results: int  # of each check in an open incident
    points_since: Mapping[tuple[int, str], datetime | None]  # by resource and scan key; None keeps all points
    unmonitored_points_for: timedelta


class _SeriesExtent(NamedTuple):
    id: int
    resource_id: int
    slicing_digest: str
    oldest: datetime | None  # the ends of its first and its latest bucket
    newest: datetime | None
    type: str  # of its resource
    last_seen_at: datetime | None


def metas_with(db: Connection, scope_id: int, key: str) -> list[dict[str, Any]]:
    """Return the `meta` of each node whose `meta` mentions a key."""
    query = select(definitions.c.meta).join_from(nodes, definitions, nodes.c.definition_id == definitions.c.id)
    has_key = func.lower(cast(definitions.c.meta, Text)).contains(key)
    return list(db.scalars(query.where(nodes.c.scope_id == scope_id, has_key)))


class PrunePlanner:
    def __init__(self, db: Connection, scope_id: int, before: datetime, now: datetime, needs: HistoryNeeded) -> None:
        self._db, self._scope_id, self._before, self._now, self._needs = db, scope_id, before, now, needs
        self._plan = PrunePlan()
        self._open = active_incidents(db, scope_id)
        is_open = (incidents.c.scope_id == scope_id, incidents.c.resolved_at.is_(None))
        self._open_checks = select(findings.c.check_id).join(incidents).where(*is_open)
        self._alerted_before = min(before, now - needs.incidents_for)
        # An invocation is kept until pipeline metrics have measured it, or until it is too old for them.
        is_measured = invocations.c.unmeasured.is_not(True) | (invocations.c.finished_at < now - _PIPELINE_HISTORY)
        self._is_old = (invocations.c.finished_at < before) & is_measured
        # A paused project keeps the baselines that it had at its last run.
        last_run = db.scalar(select(func.max(job_runs.c.started_at)).filter_by(scope_id=scope_id))
        self._learned_before = min(before, min(last_run or now, now) - _PIPELINE_HISTORY)

    def plan(self) -> PrunePlan:
        db, plan = self._db, self._plan
        plan.add(db, incidents, self._incidents())
        plan.add(
            db, deliveries, self._keys(deliveries, deliveries.c.audience_id.is_(None), ~self._is_delivery_needed())
        )
        plan.add(db, results, self._results())
        plan.add(db, samples, self._samples())
        plan.add(db, changes, self._changes())
        self._add_runs()
        plan.add(db, definitions, self._keys(definitions, definitions.c.first_seen_at < self._before))
        plan.add(db, schema.compiled_code, self._keys(schema.compiled_code))
        self._add_series()
        plan.add(db, schema_columns, self._schema_columns())
        shown_since = min([self._before, *(incident.opened_at for incident in self._open)])
        plan.add(db, schema.summaries, self._keys(schema.summaries, schema.summaries.c.at < shown_since))
        return plan

    def _keys(self, table: Table, *conditions: ColumnElement[bool]) -> Iterator[int]:
        query = select(table.c.id).where(table.c.scope_id == self._scope_id, *conditions).order_by(table.c.id)
        return (key for (key,) in stream(self._db, query))

    def _is_delivery_needed(self) -> ColumnElement[bool]:
        """Return the condition that a delivery is recent or still waiting."""
        is_recent = func.coalesce(deliveries.c.tried_at, deliveries.c.created_at) >= self._alerted_before
        return is_recent | (deliveries.c.state == DeliveryState.WAITING)

    def _incidents(self) -> list[int]:
        db, long_ago = self._db, self._alerted_before
        old = set(self._keys(incidents, incidents.c.resolved_at < long_ago, incidents.c.updated_at < long_ago))
        old -= {highest_key(db, incidents)}
        old -= set(db.scalars(select(audiences.c.incident_id).join(deliveries).where(self._is_delivery_needed())))
        unsent = select(outbox.c.incident_id).join(audiences, audiences.c.incident_id == outbox.c.incident_id)
        old -= set(db.scalars(unsent.where(~audiences.c.is_closed)))
        if self._open:  # whether an incident is alerted on depends on the earlier ones that it repeats
            since = min(incident.opened_at for incident in self._open) - self._needs.incidents_for
            old -= {row.id for row in earlier_incidents(db, self._scope_id, [each.id for each in self._open], since)}
        merged = select(*incidents.c["id", "merged_into"]).filter_by(scope_id=self._scope_id)
        pairs = [set(pair) for pair in fetch(db, merged.where(incidents.c.merged_into.is_not(None)))]
        while split := [pair for pair in pairs if len(pair & old) == 1]:
            old.difference_update(*split)
        return sorted(old)

    def _results(self) -> Iterator[int]:
        kept = {*self._last_results_of_open_checks(), *self._builds(), *self._holders_of_parts()}
        query = select(results.c.id).join(invocations).where(invocations.c.scope_id == self._scope_id, self._is_old)
        old = stream(self._db, query.where(results.c.at < self._before).order_by(results.c.id))
        return (key for (key,) in old if key not in kept)

    def _samples(self) -> Iterator[int]:
        """Return old samples. They hold users' data, so they expire before their result unless a page shows them."""
        latest = select(checks.c.latest_result_id).select_from(NAMED_CHECKS).where(checks.c.scope_id == self._scope_id)
        shown = {*self._db.scalars(latest.where(_IS_LIVE))}
        shown.update(self._db.scalars(self._open_checks.with_only_columns(findings.c.last_result_id)))
        query = select(*samples.c["id", "result_id"]).select_from(samples.join(results).join(invocations))
        query = query.where(invocations.c.scope_id == self._scope_id, results.c.at < self._before)
        old = stream(self._db, query.order_by(samples.c.id))
        return (key for key, result in old if result not in shown and not self._plan.has(samples, key))

    def _last_results_of_open_checks(self) -> Iterator[int]:
        recency = _recency(results.c.at, results.c.check_id)
        ranked = select(results.c.id, recency).where(results.c.check_id.in_(self._open_checks)).subquery()
        return iter(self._db.scalars(select(ranked.c.id).where(ranked.c.recency <= self._needs.last_results)))

    def _holders_of_parts(self) -> Iterator[int]:
        """Yield the results whose parts are shared by one that is recent, or is the latest of its check."""
        query = select(results.c.parts_of).join_from(monitors, checks).join(results, results.c.check_id == checks.c.id)
        stays = (results.c.at >= self._before) | (results.c.id == checks.c.latest_result_id)
        return iter(self._db.scalars(query.where(checks.c.scope_id == self._scope_id, stays).distinct()))

    def _builds(self) -> Iterator[int]:
        """Yield the builds to keep: those that date a failure, and full refreshes that make a monitor rescan."""
        run, other = checks.alias("run"), checks.alias("other")
        last = select(results.c.id).where(results.c.check_id == run.c.id, results.c.outcome == Outcome.PASS)
        last = last.order_by(results.c.at.desc()).limit(1).correlate(run, other, findings)
        rewrote = last.join(invocations).where(invocations.c.full_refresh | invocations.c.backfill)
        beside = run.join(other, other.c.resource_id == run.c.resource_id)
        is_test = other.c.kind == CheckKind.TEST
        is_failing = (findings.c.check_id == other.c.id) & (findings.c.scope_id == self._scope_id)
        is_failing &= findings.c.ended_at.is_(None)
        for build, joined, *conditions in (
            (last, run),
            (last.where(other.c.passed_at >= RESULT_AT), beside, is_test),
            (last.where(findings.c.passed_at >= RESULT_AT), beside.join(findings, is_failing), is_test),
            (rewrote, run, run.c.resource_id.in_(select(checks.c.resource_id).join_from(monitors, checks))),
        ):
            query = select(build.scalar_subquery()).select_from(joined).where(*conditions)
            yield from self._db.scalars(query.where(run.c.scope_id == self._scope_id, run.c.kind == CheckKind.RUN))

    def _changes(self) -> list[int]:
        """Return old changes, except those upstream of a check since it last passed: they may explain a failure."""
        graph, since = load_graph(self._db, self._scope_id), dict[str, datetime]()
        for good_at, start in sorted(self._last_good_times()):
            for node in (queue := [start]):
                if node not in since:
                    since[node] = good_at - MEMORY  # data can go bad long before its check fails
                    queue += graph.parents(node)
        earliest = min(since.values(), default=self._before)
        query = select(*changes.c["id", "kind", "at"], *nodes.c["unique_id", "type"]).outerjoin_from(changes, nodes)
        query = query.where(changes.c.scope_id == self._scope_id, changes.c.at < self._before)
        old, shrunk = set(), []
        for row in stream(self._db, query.order_by(changes.c.at, changes.c.id)):
            reaches_all = row.type in (None, "macro")
            if row.at < (earliest if reaches_all else since.get(row.unique_id, self._before)):
                old.add(row.id)
            if row.kind == ChangeKind.SHRANK and row.at >= earliest:
                shrunk.append(row.id)
        return sorted(old - set(shrunk[-MAX_SHRUNK_TABLES:]))

    def _last_good_times(self) -> Iterator[tuple[datetime, str]]:
        """Yield when each node last passed, for every live check and every finding that is kept."""
        query = select(func.coalesce(nodes.c.unique_id, resources.c.public_id)).select_from(NAMED_CHECKS)
        query = query.where(checks.c.scope_id == self._scope_id)
        for node, passed_at in fetch(self._db, query.add_columns(checks.c.passed_at).where(_IS_LIVE)):
            yield passed_at or self._now, node
        good_at = func.coalesce(findings.c.good_at, findings.c.started_at)
        found = query.join(findings, findings.c.check_id == checks.c.id).add_columns(good_at, findings.c.id)
        yield from ((at, node) for node, at, key in stream(self._db, found) if not self._plan.has(findings, key))

    def _add_runs(self) -> None:
        """Add old invocations and job runs. A job run is kept or deleted with all its invocations."""
        db, plan = self._db, self._plan
        in_scope = invocations.c.scope_id == self._scope_id
        is_from_dbt = invocations.c.command.is_distinct_from(COMMAND)
        # The latest of each kind is kept for `status`, for comparing dbt versions, and to place a run that dies early.
        partition = [
            *invocations.c["job_resource_id", "target_name", "pull_request"],
            invocations.c.dbt_version.is_(None),
        ]
        recency = _recency(invocations.c.finished_at, *partition)
        ranked = select(invocations.c.id, recency).where(in_scope, is_from_dbt).subquery()
        latest: set[int] = set(db.scalars(select(ranked.c.id).where(ranked.c.recency == 1)))
        old = self._keys(invocations, self._is_old)
        plan.add(db, invocations, (key for key in old if key not in latest))

        runs = select(*job_runs.c["id", "finished_at"], _recency(job_runs.c.started_at, job_runs.c.job_resource_id))
        ranked = runs.filter_by(scope_id=self._scope_id).subquery()
        is_unneeded = (ranked.c.recency > _LAST_JOB_RUNS) & (ranked.c.finished_at < self._learned_before)
        unneeded = select(ranked.c.id).where(is_unneeded)
        plan.add(db, job_runs, db.scalars(unneeded.order_by(ranked.c.id)))
        steps = select(*invocations.c["id", "job_run_key"]).where(in_scope, invocations.c.finished_at < self._before)
        plan.spare(invocations, {key for key, run in stream(self._db, steps) if run and not plan.has(job_runs, run)})

    def _add_series(self) -> None:
        """Add old points and empty series. A series that an open incident's charts show is kept whole."""
        shown = series_judged_by(self._db, set(self._db.scalars(self._open_checks)))
        ends = (
            select(end(points.c.bucket_end)).where(points.c.series_id == series.c.id) for end in (func.min, func.max)
        )
        query = select(*series.c["id", "resource_id", "slicing_digest"], *(end.scalar_subquery() for end in ends))
        query = query.add_columns(*resources.c["type", "last_seen_at"]).join_from(series, resources)
        rows = [_SeriesExtent(*row) for row in fetch(self._db, query.where(series.c.scope_id == self._scope_id))]
        horizons = {row.id: min(at, self._before) for row in rows if row.id not in shown and (at := self._horizon(row))}
        old = (row.id for row in rows if row.id in horizons and row.oldest and row.oldest < horizons[row.id])
        self._plan.add_points(self._db, {key: horizons[key] for key in old})
        ended = (row.id for row in rows if row.id in horizons and (not row.newest or row.newest < horizons[row.id]))
        self._plan.add(self._db, series, sorted(ended))

    def _horizon(self, row: _SeriesExtent) -> datetime | None:
        """Return the time before which nothing reads a series' points, or None if all are needed."""
        newest = min(row.newest or self._now, self._now)
        if row.slicing_digest:
            unmonitored = self._now - self._needs.unmonitored_points_for
            return self._needs.points_since.get((row.resource_id, row.slicing_digest), unmonitored)
        if row.type == "job":
            return min(newest, self._learned_before)
        return self._learned_before if row.last_seen_at else newest - _PIPELINE_HISTORY

    def _schema_columns(self) -> list[int]:
        """Return old snapshots of columns. Each table keeps its latest, to compare the next one with."""
        query = select(*schema_columns.c["id", "resource_id", "at"]).filter_by(scope_id=self._scope_id)
        snapshots: dict[int, dict[datetime, list[int]]] = defaultdict(lambda: defaultdict(list))
        for key, resource_id, at in stream(self._db, query):
            snapshots[resource_id][at].append(key)
        highest = highest_key(self._db, schema_columns)
        old = (by_time[at] for by_time in snapshots.values() for at in sorted(by_time)[:-1] if at < self._before)
        return sorted(key for keys in old if highest not in keys for key in keys)


def _recency(time: ColumnElement[Any], *partition: ColumnElement[Any]) -> ColumnElement[int]:
    """Return a row's rank within its partition, starting at 1 for the latest."""
    return func.rank().over(partition_by=partition, order_by=time.desc()).label("recency")
