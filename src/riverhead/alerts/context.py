"""Load what the policy and the messages need to know about the incidents in a scope's outbox."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache, partial

from msgspec.structs import replace

from riverhead.alerts.configured_channels import Channels
from riverhead.alerts.core.config import alert_config_of, distinct_names, owners_of
from riverhead.alerts.core.messages import IncidentFacts
from riverhead.alerts.core.planner import RoutedIncident
from riverhead.alerts.core.policy import FLAP_WINDOW, AlertState, EarlierIncident, is_job_run_in_progress
from riverhead.alerts.core.routes import RouteMatch, Router
from riverhead.alerts.core.types import AlertFinding, Audience
from riverhead.alerts.queries import findings, outbox
from riverhead.alerts.rules import AlertRules
from riverhead.domain.alerts import Destination
from riverhead.domain.incidents import Incident, Resolution, Severity
from riverhead.domain.scopes import Scope
from riverhead.incidents.detail import DetailLoader
from riverhead.incidents.views import views_of
from riverhead.metrics.queries.polled_jobs import polled_jobs
from riverhead.store import incidents, overview
from riverhead.store.database import Connection
from riverhead.store.definitions import load_compiled

_MAX_LATE_RUN_AGE = timedelta(days=1)


class AlertContext:
    def __init__(
        self,
        db: Connection,
        scope: Scope,
        rules: AlertRules,
        channels: Channels,
        now: datetime,
        *,
        skip_wait: bool,
    ) -> None:
        """Load the outbox. With `skip_wait`, no alert waits for its job run to finish."""
        self._db, self._scope, self._rules, self._now = db, scope, rules, now
        self._wait = timedelta(minutes=0 if skip_wait else rules.settings.wait_minutes)
        self.entries = outbox.outbox_of(db, scope.id)
        found = incidents.incidents_by_id(db, self.entries.keys()).values()
        self.incidents = sorted(found, key=lambda incident: (-Severity(incident.severity).rank, incident.id))
        self._late_runs = self._load_late_runs()
        reportable = [each for each in self.incidents if not each.resolved_at or each.id in self._late_runs]
        ids = [incident.id for incident in reportable]
        self._findings = findings.load_findings(db, scope.id, ids)
        self._audiences = outbox.audiences_of(db, self.entries)
        self._trackers, self.handed_over = channels.trackers, list[Audience]()
        self._asked_for = outbox.tickets_asked_for(db, ids if self._trackers else ())
        self._hand_over_tickets()
        self._roots = findings.definitions_of(db, scope.id, {self.entries[key].root_id for key in ids})
        self._router = Router(
            rules.routes if ids else (), channels.default_rooms, rules.selections, scope.environment, channels.trackers
        )
        self._failed_steps = findings.failed_steps(db, ids if self._wait else (), now - self._wait)
        self._last_steps = cache(partial(findings.last_steps, db))
        self._polled_jobs = polled_jobs(db, scope).values()
        self._earlier = self._load_earlier(reportable)
        self._merged_audiences: dict[int | None, list[Audience]] = defaultdict(list)  # by the surviving incident
        for incident in self.incidents:
            self._merged_audiences[incident.merged_into] += self._audiences[incident.id]
        self._details = DetailLoader(db, scope)
        self.facts = cache(self._load_facts)
        self.view = cache(lambda incident: views_of(db, scope, [incident])[0])

    def route(self, incident: Incident) -> Iterator[RoutedIncident]:
        """Yield the incident at each destination that has been notified of it, or that it is routed to now."""
        audiences = {each.destination: each for each in self._audiences[incident.id] if not each.is_closed}
        is_unreported_late_run = incident.id in self._late_runs and not self._audiences[incident.id]
        reported = [each for each in self._findings[incident.id] if each.active or is_unreported_late_run]
        alerting = [finding for finding in reported if not self._rules.why_silenced(finding)]
        matches = self._router.destinations(alerting, incident.severity, self.entries[incident.id].root_id)
        for merged in self._merged_audiences[incident.id]:
            if not (incident.resolved_at or merged.is_closed):
                reason = f"this channel got alerts for #{merged.incident_id}, which was merged into this incident"
                matches.setdefault(merged.destination, RouteMatch([], [reason]))
        if incident.ticket_id or incident.ticket_url:  # only a person can ask for a second ticket
            for name in set(self._trackers) - {each.channel for each in self._audiences[incident.id]}:
                matches.pop(Destination(name), None)
        asked_for = {Destination(name) for name in self._asked_for[incident.id]}
        matches |= {each: RouteMatch(reported, ["a person asked for a ticket"]) for each in asked_for}
        for destination in dict.fromkeys([*audiences, *matches]):
            if match := matches.get(destination):
                state = self._state(incident, destination, match.findings)
                if destination in asked_for:
                    state = state._replace(job_run_since=None, earlier=(), awaits_import=False)
            elif destination.channel in self._trackers:  # an open ticket is kept up to date
                match = RouteMatch(reported, ["it has the incident's ticket"])
                state = self._state(incident, destination, reported)
            else:
                state = AlertState(incident, is_routed=False)
                match = RouteMatch([], ["it received earlier alerts about this incident"])
            yield RoutedIncident(destination, state, audiences.get(destination), *match)

    def closed_ticket(self, incident: Incident, destination: Destination) -> Audience | None:
        """Return the audience of a ticket that was closed, so that a reopened incident reopens it."""
        tickets = (each for each in self._audiences[incident.id] if each.channel in self._trackers)
        return next((each for each in tickets if each.destination == destination), None)

    def _hand_over_tickets(self) -> None:
        """Give the ticket of a merged incident to the one that remains, unless that has its own."""
        active = {incident.id for incident in self.incidents if not incident.resolved_at}
        for incident in self.incidents:
            for audience in list(self._audiences[incident.id]):
                if (
                    (heir := incident.merged_into) is None
                    or heir not in active
                    or audience.channel not in self._trackers
                ):
                    continue
                if not audience.is_closed and all(each.channel != audience.channel for each in self._audiences[heir]):
                    self._audiences[incident.id].remove(audience)
                    self.handed_over.append(replace(audience, incident_id=heir))
                    self._audiences[heir].append(self.handed_over[-1])

    def why_silent(self, incident: Incident) -> str:
        active = [finding for finding in self._findings[incident.id] if finding.active]
        return ", and ".join(sorted({self._rules.why_silenced(finding) or "no route matches" for finding in active}))

    def _state(self, incident: Incident, destination: Destination, routed: Sequence[AlertFinding]) -> AlertState:
        entry, configs = self.entries[incident.id], [alert_config_of(finding) for finding in routed]
        people = [*(owners_of(self._roots[entry.root_id]) if entry.root_id in self._roots else ())]
        people += [owner for config in configs for owner in config.owners]
        people += [name for config in configs for name in config.subscribers]
        noticed_at = entry.noticed_at or self._now
        last_seen_at = max((finding.last_seen_at for finding in routed), default=incident.opened_at)
        failed_at = [
            finished_at
            for job_key, job_run_id, finished_at in self._failed_steps[incident.id]
            if is_job_run_in_progress(job_run_id, finished_at, self._last_steps(job_key))
        ]
        return AlertState(
            incident,
            is_routed=True,
            people=distinct_names(people),
            lasted=max(last_seen_at - incident.opened_at, self._now - noticed_at),
            job_run_since=min(*failed_at, noticed_at) if failed_at else None,
            earlier=[EarlierIncident(at, notified.get(destination)) for at, notified in self._earlier[incident.id]],
            wait=self._wait,
            remind_after=timedelta(hours=self._rules.settings.remind_hours),
            suppressed_for=min((config.suppressed_for for config in configs), default=timedelta(0)),
            checks=sum(each.active for each in self._findings[incident.id]) * (destination.channel in self._trackers),
            late_runs=self._late_runs.get(incident.id, ()),
            awaits_import=any(job.holds_alert(incident.opened_at, self._now) for job in self._polled_jobs),
        )

    def _load_facts(self, incident: Incident) -> IncidentFacts:
        detail, by_check = self._details.of(incident), {each.check: each for each in self._findings[incident.id]}
        with_query = [each for each in self._findings[incident.id] if "test_query" in alert_config_of(each).fields]
        cleared = detail.investigation.cleared if detail.investigation else ()
        return IncidentFacts(
            failing=[(by_check[each.check], each.message) for each in detail.findings if each.active],
            reasons_without_results=lambda: self._details.reasons_without_messages(detail),
            changes=[change.summary for change in detail.changes if change.resource not in cleared],
            exposures=[each.name for each in detail.affected if each.type == "exposure"],
            downstream=[each.name for each in detail.affected if each.type != "exposure"],
            skipped=detail.skipped,
            owners=detail.owners,
            command=detail.command,
            advice=detail.advice,
            log_url=detail.job_run_url,
            samples={sample.check: sample.rows for sample in detail.samples},
            compiled_sql=load_compiled(self._db, [each.compiled_id for each in with_query if each.compiled_id]),
            investigation=detail.investigation,
            is_confirmed=detail.confirmed,
        )

    def _load_late_runs(self) -> dict[int, list[str]]:
        """Return the late runs of each recovered incident, unless a day of later runs has been recorded since."""
        resolved_at = {each.id: each.resolved_at for each in self.incidents if each.resolution == Resolution.RECOVERED}
        late_runs = outbox.late_runs(self._db, resolved_at)
        if not (late_runs and (latest := overview.latest_invocation(self._db, self._scope.id, self._now))):
            return {}
        since = latest.finished_at - _MAX_LATE_RUN_AGE
        return {key: texts for key, texts in late_runs.items() if (resolved_at[key] or since) > since}

    def _load_earlier(self, active: list[Incident]) -> dict[int, list[tuple[datetime, dict[Destination, datetime]]]]:
        """Return when each incident's predecessors were resolved, and when each destination was last alerted."""
        earlier = defaultdict(list)
        if active:
            intervals = (alert_config_of(each).suppressed_for for group in self._findings.values() for each in group)
            since = min(incident.opened_at for incident in active) - max([FLAP_WINDOW, *intervals])
            rows = outbox.earlier_incidents(self._db, self._scope.id, [incident.id for incident in active], since)
            audiences = outbox.audiences_of(self._db, {row.id for row in rows})
            for row in rows:
                notified = {audience.destination: audience.heard.at for audience in audiences[row.id]}
                earlier[row.incident_id].append((row.resolved_at, notified))
        return earlier
