"""Store the points of pipeline metrics, judge them, and record the results and findings."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime

from riverhead.domain.findings import Check
from riverhead.domain.metrics import JudgedSeries, Series
from riverhead.domain.pipeline import (
    JOB_METRICS,
    MEMORY,
    PIPELINE_METRICS,
    SCHEDULED_METRICS,
    Asset,
    MetricPoint,
    MetricResult,
)
from riverhead.domain.runs import Outcome, Request, Result
from riverhead.domain.scopes import Scope
from riverhead.domain.self_checks import DBT_CLOUD_POLL, PIPELINE_SETTINGS
from riverhead.incidents.findings import UpdateLevel, apply_results
from riverhead.incidents.self_checks import record_self_check
from riverhead.metrics.core.options import PipelineOptions
from riverhead.metrics.core.verdicts import case_of, result_of, with_paces
from riverhead.metrics.poll_check import poll_state
from riverhead.metrics.queries import pipeline
from riverhead.metrics.queries.pipeline import Key
from riverhead.metrics.settings import PipelineSettings
from riverhead.monitors.core.marks import INSTANT
from riverhead.monitors.core.verdicts import judge_cases
from riverhead.runtime.context import Context
from riverhead.store import checks, invocations
from riverhead.store.database import Connection
from riverhead.store.rows import batches
from riverhead.store.series import load_points
from riverhead.store.settings import add_audit, saved_settings_only
from riverhead.store.verdicts import save_verdicts

_SERIES_AT_ONCE = 1_000
_MAX_ERRORS = 10


class MetricRecorder:
    """A recorder collects results until `close` saves them. Use it in one transaction, under the scope's lock."""

    def __init__(self, db: Connection, scope: Scope, context: Context, only: int | None = None) -> None:
        """Load a scope's state. `only` limits it to one model, for a caller that just reads that model's schedule."""
        self.db, self.scope, self._actor = db, scope, context.actor
        self.settings = PipelineSettings(db, scope, saved_settings_only(db, scope.id), context)
        self.now = context.clock()  # results have times of their own
        self.assets: Mapping[int, Asset] = pipeline.load_assets(db, scope.id, only)
        self.replaced: set[Key] = set()
        self._problems: dict[str, str | None] = {}  # of self-checks, by name
        self.reset(load_findings=not only)

    def reset(self, *, load_findings: bool = True) -> None:
        """Forget the results so far and load the active findings, so that work can go on after `close`."""
        self.findings = pipeline.load_active_findings(self.db, self.scope.id) if load_findings else []
        self.failing = {(row.resource_id, row.metric): row for row in self.findings if row.metric in PIPELINE_METRICS}
        self.results: dict[Key, MetricResult] = {}
        self.checks: dict[Key, Check] = {}

    def run_self_checks(self, now: datetime) -> set[int]:
        """Check what could keep metrics from being judged. Return the keys of the jobs whose runs do not arrive."""
        polls = poll_state(self.db, self.scope.id, self.settings, now)
        errors = "\n".join(self.settings.errors[:_MAX_ERRORS])
        self._problems = {DBT_CLOUD_POLL: polls.problem, PIPELINE_SETTINGS: errors or None}
        return polls.unreachable

    def record(self, points: Iterable[MetricPoint], history_start: datetime) -> None:
        """Store points with their verdicts. The detector sees the history after `history_start`."""
        of_series: dict[Key, list[MetricPoint]] = defaultdict(list)
        for point in points:
            if point.resource_key in self.assets and self.settings.is_on(point.key):
                of_series[point.key].append(point)
        series = pipeline.series_for(self.db, self.scope.id, of_series)
        pipeline.add_points(self.db, ((series[key], each) for key, group in of_series.items() for each in group))
        judged = {key: group for key, group in of_series.items() if self.settings.is_judged(key)}
        self.open_checks({key: max(each.end for each in group) for key, group in judged.items()})
        self._keep_verdicts({key: group for key, group in judged.items() if group[0].verdict}, series)
        firsts = {key: min(each.end for each in group) for key, group in judged.items() if not group[0].verdict}
        for keys in batches(firsts, _SERIES_AT_ONCE):
            self.detect({key: firsts[key] for key in keys}, series, history_start)

    def judge_changed(self, now: datetime) -> None:
        """Judge again the failing metrics whose options have changed, since the next run may never come."""
        failing_at = {key: row.at for key, row in self.failing.items() if key[1] not in SCHEDULED_METRICS}
        failing_at = {key: at for key, at in failing_at.items() if not (self.is_gone(key) or self.settings.is_partial)}
        if changed := self.open_checks(dict.fromkeys(failing_at, now)):
            series = pipeline.series_for(self.db, self.scope.id, changed)
            self.detect({key: failing_at[key] for key in changed}, series, min(failing_at.values()) - MEMORY)

    def open_checks(self, asked: Mapping[Key, datetime]) -> list[Key]:
        """Load or create these checks. Audit those whose options have changed, and return their keys."""
        keys = [key for key in asked if key not in self.checks]
        found = pipeline.metric_checks(self.db, keys)
        new = [key for key in keys if key not in found]
        added = pipeline.add_metric_checks(self.db, self.scope.id, new)
        found |= {key: (check, None) for key, check in zip(new, added, strict=True)}
        changed = {}
        for key in keys:
            self.checks[key], before = found[key]
            if (written := self.settings.stored_form(key)) != (before or {}):
                changed[key] = written
                add_audit(self.db, self.scope.id, self._actor, asked[key], self.checks[key].id, before or {}, written)
        pipeline.save_options(self.db, {self.checks[key].id: written for key, written in changed.items()})
        return list(changed)

    def options(self, key: Key, at: datetime) -> PipelineOptions | None:
        """Return a metric's options. If they are invalid, make that the metric's result and return None."""
        options = self.settings.of(key)
        if isinstance(options, str):
            self.results[key] = MetricResult(*key, Outcome.ERROR, at, options)
            return None
        return options

    def detect(self, firsts: Mapping[Key, datetime], series: Mapping[Key, Series], history_start: datetime) -> None:
        """Judge each series from the point that ends at its time in `firsts`. The newest point gives the result."""
        oldest = min(history_start, min(firsts.values()) - INSTANT)
        points = load_points(self.db, (series[key].id for key in firsts), oldest)
        models, cases = sum(not asset.is_job for asset in self.assets.values()), {}
        for key, first in firsts.items():
            group = points[series[key].id]
            if options := self.options(key, group[-1].end):
                new, watched = sum(point.end >= first for point in group), 1 if key[1] in JOB_METRICS else models
                cases[key] = case_of(self.assets[key[0]], series[key], group, new, options, watched)
        judged = dict(zip(cases, judge_cases(list(with_paces(cases).values())), strict=True))
        save_verdicts(self.db, [(self.checks[key].id, each) for key, each in judged.items()])
        for key, each in judged.items():
            if result := result_of(key[0], each, cases[key].options, failing=key in self.failing):
                self.results[key] = result

    def close(self, invocation_of: Callable[[Key], int], now: datetime) -> UpdateLevel:
        """Update the findings. Verdicts are a metric's history, so a result is stored only if a finding needs it."""
        db, moved = self.db, UpdateLevel.NOTHING
        if gone := [row.id for key, row in self.failing.items() if self.is_gone(key)]:
            checks.end_as_removed(db, gone, now)
            moved = UpdateLevel.FINDINGS
        for name, problem in self._problems.items():
            moved = max(moved, record_self_check(db, self.scope, name, problem, now))
        stored = {key: _check_result(result) for key, result in self.results.items()}
        kept = defaultdict(list)
        for key, result in stored.items():
            if result.outcome.is_bad or key in self.failing:
                kept[invocation_of(key)].append((result, invocations.ResultLinks(self.checks[key].id)))
        result_keys: dict[int, int] = {}
        for invocation_key, linked in kept.items():
            result_keys |= invocations.save_results(db, invocation_key, linked)
        judged = [(self.checks[key], result) for key, result in stored.items()]
        active = checks.active_findings(db, self.scope.id)
        return max(moved, apply_results(db, self.scope.id, Request(), judged, result_keys, active))

    def is_gone(self, key: Key) -> bool:
        is_off = not (self.settings.is_judged(key) or self.settings.is_partial)
        return is_off or key in self.replaced or key[0] not in self.assets

    def _keep_verdicts(self, timed: Mapping[Key, Sequence[MetricPoint]], series: Mapping[Key, Series]) -> None:
        if not timed:
            return
        oldest = min(each.end for group in timed.values() for each in group) - INSTANT
        points, judged = load_points(self.db, (series[key].id for key in timed), oldest), []
        for key, group in timed.items():
            verdicts = {each.end: each.verdict for each in group if each.verdict}
            new = [point for point in points[series[key].id] if point.end in verdicts]
            judged.append((self.checks[key].id, JudgedSeries(series[key], new, [verdicts[point.end] for point in new])))
        for batch in batches(judged, _SERIES_AT_ONCE):
            save_verdicts(self.db, batch)


def _check_result(result: MetricResult) -> Result:
    outcome = result.outcome
    return Result("", "metric", outcome, outcome, result.at, result.message, age_seconds=result.age, signs=result.signs)
