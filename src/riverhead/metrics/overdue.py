"""Find the jobs and models that should have run by now, and have not."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from riverhead.domain.findings import Check
from riverhead.domain.formats import join_some
from riverhead.domain.metrics import FRESHNESS
from riverhead.domain.pipeline import JOB_LATENESS, QUIET_TIME, Asset, MetricPoint, MetricResult, ScheduleState
from riverhead.domain.runs import Anomaly, AnomalyKind, Outcome
from riverhead.metrics.core import lateness
from riverhead.metrics.core.schedules import Schedule, Slot
from riverhead.metrics.queries.pipeline import has_finding_since
from riverhead.metrics.schedules import Arrival, ScheduleTracker
from riverhead.monitor_types.registry import FRESHNESS_TYPES

_RECORD_INTERVAL = timedelta(hours=1)  # so that frequent checks of an active finding do not fill the store
_MAX_PARENTS = 5
_IN_TIME_SO_FAR = (Outcome.PASS, Outcome.SKIPPED, Outcome.UNKNOWN)


class LateRun(NamedTuple):
    asset: Asset
    due: datetime
    finished_at: datetime


def _slot_after_dismissal(schedule: Schedule, check: Check, now: datetime) -> Slot | None:
    """Return the next slot after a manual resolve. Only a declared schedule is expected to go on."""
    return schedule.slot_after(check.latest_at or now) if schedule.is_declared else None


class LatenessChecker:
    def __init__(self, tracker: ScheduleTracker) -> None:
        self._recorder, self._tracker = tracker.recorder, tracker
        self._points: list[MetricPoint] = []
        self._stale_anomalies: dict[int, tuple[Anomaly, ...]] = {}
        self._only_warned: set[int] = set()

    def judge(self, asked: Mapping[int, datetime], rebuilt: set[int], *, only_forward: bool) -> None:
        """Judge each model or job as of its own time, and then the views. Those in `rebuilt` already have a new point.

        With `only_forward`, a run that is loaded late is judged as of the check's latest result.
        """
        recorder, is_checked = self._recorder, self._tracker.is_checked
        self._tracker.load(asked)
        wanted, unreachable = asked, set[int]()
        if not only_forward:
            unreachable = recorder.run_self_checks(max(asked.values())) if asked else set()
            asked = {key: self._known_until(key, at) for key, at in asked.items()}
        timed = {recorder.assets[key]: at for key, at in asked.items() if is_checked(recorder.assets[key])}
        recorder.open_checks({asset.timed_key: at for asset, at in timed.items()})
        views = {}
        for asset, at in timed.items():
            now = max(at, recorder.checks[asset.timed_key].latest_at or at)
            if (only_forward or now == at) and recorder.options(asset.timed_key, now):
                schedule = self._tracker.schedule(asset)
                if asset.is_view and not schedule:
                    views[asset] = now
                else:
                    self._judge(asset, schedule, now, has_point=asset.key in rebuilt and now == at)
        for asset, at in timed.items():
            if at < wanted[asset.key]:
                self._withhold_pass(asset, at, wanted[asset.key], is_unreachable=self._job_of(asset.key) in unreachable)
        if asked:
            self._judge_views(views, max(asked.values()), rebuilt)
            recorder.record(self._points, min(asked.values()))

    def judge_arrivals(self, arrivals: Iterable[Arrival]) -> list[LateRun]:
        """Fail the runs that arrived after they were due, as a check at that time would have, and return them."""
        recorder, late = self._recorder, dict[int, LateRun]()
        for asset, before, schedule, at, job in sorted(arrivals, key=lambda each: not each.asset.is_job):
            slot, key = self._next_slot(asset, before, schedule), asset.timed_key
            is_waited_for = self._tracker.is_checked(asset) and (not asset.is_retired(at) or schedule.is_declared)
            if not (slot and at > slot.due and is_waited_for) or key in recorder.failing:
                continue
            recorder.open_checks({key: at})
            check = recorder.checks[key]
            checked_at = max(slot.due, check.latest_at or slot.due)
            if checked_at < at and not has_finding_since(recorder.db, recorder.scope.id, check.id, slot.due):
                anomaly = Anomaly(AnomalyKind.MISSED if asset.is_job else AnomalyKind.NOT_REBUILT)
                if job in late or (job, JOB_LATENESS) in recorder.failing:
                    anomaly = Anomaly(AnomalyKind.MISSED, node=recorder.assets[job].id)
                point = lateness.overdue(asset, before, schedule, slot, checked_at)
                # A job that began in time took too long, so it shares the incident of its slowness, if there is one.
                was_running = asset.is_job and (self._tracker[job].good_start or at) < slot.due
                anomalies = (anomaly, Anomaly(AnomalyKind.SLOW)) if was_running else (anomaly,)
                self._fail(asset, point, anomalies, before.good_at or slot.opens, asset)
                late[asset.key] = LateRun(asset, slot.due, at)
        if late:
            recorder.record(self._points, min(run.due for run in late.values()))
        return list(late.values())

    def _judge(self, asset: Asset, schedule: Schedule | None, now: datetime, *, has_point: bool) -> None:
        state, check = self._as_of(asset, now), self._recorder.checks[asset.timed_key]
        slot = self._next_slot(asset, state, schedule)
        if schedule and slot and self._is_dismissed(asset, check) and not has_point:
            slot = _slot_after_dismissal(schedule, check, now)
            if slot is None or now <= slot.due:
                return
        if schedule and slot and now > slot.due and self._is_expected(asset, now):
            job = asset if asset.is_job else self._tracker.missing_job(state, slot)
            # A model that only waits for its job follows what was set for that job.
            configured_by = job if job and asset.timed_key not in self._recorder.settings.written else asset
            if self._recorder.settings.is_on(configured_by.timed_key):
                kind = AnomalyKind.MISSED if job else AnomalyKind.NOT_REBUILT
                anomaly = Anomaly(kind, node=job.id if job and job is not asset else "")
                point = lateness.overdue(asset, state, schedule, slot, now)
                self._fail(asset, point, (anomaly,), state.good_at or slot.opens, configured_by)
            else:
                self._recorder.replaced.add(asset.timed_key)
        else:
            outcome = Outcome.PASS if schedule else Outcome.LEARNING
            self._pass(asset, lateness.on_time(asset, state, slot, now), outcome, has_point=has_point)

    def unnoticed(self, asset: Asset, check: Check | None, now: datetime) -> MetricPoint | None:
        """Return the point that a check would record now, if the asset is overdue without a finding. Write nothing."""
        recorder = self._recorder
        if asset.timed_key in recorder.failing or not self._tracker.is_checked(asset):
            return None
        now = self._known_until(asset.key, now)
        state, schedule = self._as_of(asset, now), self._tracker.schedule(asset)
        slot = self._next_slot(asset, state, schedule)
        if schedule and slot and check and self._is_dismissed(asset, check):
            slot = _slot_after_dismissal(schedule, check, now)
        if schedule and slot and now > slot.due and self._is_expected(asset, now):
            return lateness.overdue(asset, state, schedule, slot, now)
        return None

    def _is_dismissed(self, asset: Asset, check: Check) -> bool:
        """Return whether someone has resolved the asset's finding manually."""
        is_bad = bool(check.latest_outcome) and Outcome(str(check.latest_outcome)).is_bad
        return is_bad and asset.timed_key not in self._recorder.failing

    def _is_expected(self, asset: Asset, now: datetime) -> bool:
        return not asset.is_retired(now) or self._tracker.is_declared(asset)

    def _next_slot(self, asset: Asset, state: ScheduleState, schedule: Schedule | None) -> Slot | None:
        slot = lateness.next_slot(asset, state, schedule) if schedule else None
        since = self._recorder.settings.declared_at.get(self._job_of(asset.key))
        follows_its_job = asset.is_job or not self._tracker.is_declared(asset)
        if schedule and slot and since and follows_its_job and slot.starts < since:
            return schedule.slot_after(since)  # a new schedule asks for no runs in the past
        return slot

    def _withhold_pass(self, asset: Asset, imported_until: datetime, now: datetime, *, is_unreachable: bool) -> None:
        """Replace a pass if imports from dbt Cloud are failing, or a run has come due since the last import."""
        key, recorder = asset.timed_key, self._recorder
        check, result = recorder.checks[key], recorder.results.get(key)
        if key in recorder.failing or (result.outcome if result else check.latest_outcome) not in _IN_TIME_SO_FAR:
            return
        slot = self._next_slot(asset, self._tracker[asset.key], self._tracker.schedule(asset))
        if is_unreachable or (slot and now > slot.due):
            # Its time stays behind, so that the runs which are still to be imported are judged as of their own.
            at = max(imported_until, check.latest_at or imported_until)
            recorder.results[key] = MetricResult(*key, Outcome.UNKNOWN if is_unreachable else Outcome.SKIPPED, at, "")

    def _known_until(self, key: int, now: datetime) -> datetime:
        """Return the time up to which an asset's runs are known, which for dbt Cloud is the last import."""
        return min(now, self._recorder.settings.imported_until.get(self._job_of(key), now))

    def _job_of(self, key: int) -> int:
        """Return the key of a model's job. For a job, return its own key."""
        return self._tracker[key].job_id or key

    def _as_of(self, asset: Asset, now: datetime) -> ScheduleState:
        """Return an asset's state.

        A job run that lacks some usual steps is unfinished until it has been quiet a while.
        """
        state = self._tracker[asset.key]
        if state.earlier_start and state.good_at and now - state.good_at < QUIET_TIME:
            return replace(state, good_start=state.earlier_start, good_at=state.earlier_start)
        return state

    def _judge_views(self, asked: dict[Asset, datetime], latest: datetime, rebuilt: set[int]) -> None:
        recorder, tracker = self._recorder, self._tracker
        behind = self._stale_views()
        failing = (recorder.assets.get(key) for key, metric in recorder.failing if metric == FRESHNESS)
        others = {view for view in (*behind, *failing) if view and view.is_view and tracker.is_checked(view)}
        tracker.load(view.key for view in others)
        others = {view for view in others - asked.keys() if not tracker.schedule(view)}
        recorder.open_checks({view.timed_key: latest for view in others})
        for view, at in (dict.fromkeys(others, latest) | asked).items():
            now = max(at, recorder.checks[view.timed_key].latest_at or at)
            if (parents := behind.get(view, [])[:_MAX_PARENTS]) and tracker[view.key].good_at:
                tracker.load(parent.key for parent in parents)
                since = min(tracker[parent.key].good_at or parent.first_seen_at for parent in parents)
                anomalies = {replace(a, node=a.node or p.id) for p in parents for a in self._stale_anomalies[p.key]}
                if all(parent.key in self._only_warned for parent in parents):
                    self._only_warned.add(view.key)
                point = lateness.stale_view(view, join_some([parent.name for parent in parents]), now - since, now)
                self._fail(view, point, tuple(sorted(anomalies)), since, view)
            elif tracker[view.key].good_at:
                point = lateness.on_time(view, tracker[view.key], None, now)
                self._pass(view, point, Outcome.PASS, has_point=False)

    def _stale_views(self) -> dict[Asset, list[Asset]]:
        """Return the views that read stale tables, directly or through other views, each with those tables."""
        by_id, behind = {asset.id: asset for asset in self._recorder.assets.values()}, defaultdict(list)
        for table in self._stale_tables():
            seen = {table.id}
            for node in (queue := [table.id]):
                for child in self._tracker.graph.children(node):
                    if child not in seen and child in by_id and by_id[child].is_view:
                        seen.add(child)
                        queue.append(child)
                        behind[by_id[child]].append(table)
        return behind

    def _stale_tables(self) -> Iterator[Asset]:
        recorder = self._recorder
        for row in recorder.findings:
            key = (row.resource_id, row.metric)
            is_unchanged = row.metric == FRESHNESS and key not in recorder.results and not recorder.is_gone(key)
            is_stale = (row.monitor_type in FRESHNESS_TYPES or is_unchanged) and row.outcome != Outcome.ERROR
            if is_stale and row.resource_id not in self._stale_anomalies:
                self._stale_anomalies[row.resource_id] = row.anomalies
                self._only_warned |= {row.resource_id} if row.outcome == Outcome.WARN else set()
        stale = (recorder.assets.get(key) for key in sorted(self._stale_anomalies))
        return (asset for asset in stale if asset and not (asset.is_view or asset.is_job))

    def _fail(
        self, asset: Asset, point: MetricPoint, anomalies: tuple[Anomaly, ...], since: datetime, configured_by: Asset
    ) -> None:
        """Record that an asset is overdue, with the severity from the options of `configured_by`."""
        key, now = asset.timed_key, point.end
        self._stale_anomalies[asset.key] = anomalies
        finding, options = self._recorder.failing.get(key), self._recorder.settings.of(configured_by.timed_key)
        if not isinstance(options, str) and options.severity == "warn":
            self._only_warned.add(asset.key)
        outcome = Outcome.WARN if asset.key in self._only_warned else Outcome.FAIL
        schedule = point.verdict.sentence.partition(" due by ")[2] if point.verdict else ""
        is_same = finding and (finding.anomalies, finding.outcome) == (anomalies, outcome)
        is_same = is_same and finding and schedule in (finding.message or "")
        if point.verdict and not (finding and is_same and now - finding.at < _RECORD_INTERVAL):
            age = (now - since).total_seconds()
            self._recorder.results[key] = MetricResult(*key, outcome, now, point.verdict.sentence, anomalies, age)
            self._points.append(point)

    def _pass(self, asset: Asset, point: MetricPoint, outcome: Outcome, *, has_point: bool) -> None:
        key = asset.timed_key
        assert point.verdict
        if self._recorder.settings.is_partial and key in self._recorder.failing and not has_point:
            return
        self._recorder.results[key] = MetricResult(*key, outcome, point.end, point.verdict.sentence)
        if key in self._recorder.failing and not has_point:
            self._points.append(point)
