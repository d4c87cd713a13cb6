"""Turn a scope's outbox and its digests into deliveries, inside the caller's transaction."""

import uuid
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from riverhead.alerts.channels.base import Channel
from riverhead.alerts.channels.webhook import with_data
from riverhead.alerts.configured_channels import Channels
from riverhead.alerts.context import AlertContext
from riverhead.alerts.core.digests import DigestOptions, listed_incidents
from riverhead.alerts.core.messages import MessageWriter
from riverhead.alerts.core.options import match_channels
from riverhead.alerts.core.planner import DueAlert, group_alerts, reason_for
from riverhead.alerts.core.policy import NOTHING_NEW, decide, next_notification
from riverhead.alerts.core.types import Audience, Delivery
from riverhead.alerts.queries import deliveries, outbox
from riverhead.alerts.rules import AlertRules
from riverhead.domain.alerts import AlertEvent, Message
from riverhead.domain.incidents import Incident
from riverhead.domain.options import read_options
from riverhead.domain.scopes import Scope
from riverhead.incidents.views import views_of
from riverhead.store import incidents
from riverhead.store.database import Connection

_MAX_MESSAGES_PER_PASS = 200  # so that the scope's lock is held briefly


class HeldAlert(Struct, frozen=True):
    incident: str
    title: str
    channel: str | None
    reason: str
    until: datetime | None


class AlertPlanner:
    def __init__(
        self, db: Connection, scope: Scope, rules: AlertRules, channels: Channels, now: datetime, *, skip_wait: bool
    ) -> None:
        self._db, self._scope, self._kinds, self._now = db, scope, channels.kinds, now
        self._context = AlertContext(db, scope, rules, channels, now, skip_wait=skip_wait)
        self._writer = MessageWriter(scope, rules.public_url, now)
        self.held: list[HeldAlert] = []
        self._due: list[DueAlert] = []
        self._for_other_senders: set[int] = set()  # incidents that were sent to channels which this sender lacks
        for incident in self._context.incidents:
            self._decide(incident)

    def preview(self) -> list[Delivery]:
        """Return the deliveries that `save` would queue."""
        return [self._delivery(group) for group in group_alerts(self._due) if group[0].is_supported]

    def save(self) -> bool:
        """Queue the deliveries that are due, up to a limit. Return whether all were queued."""
        groups, unsaved = group_alerts(self._due), []
        for audience in self._context.handed_over:
            outbox.save_audience(self._db, audience)
        for number, group in enumerate(groups, 1):
            audiences = [self._save_audience(alert) for alert in group]
            if group[0].is_supported:
                delivery = self._delivery(group, audiences[0] if len(group) == 1 else None)
                deliveries.add_deliveries(self._db, self._scope.id, [delivery], self._now)
            # Messages for people are all saved in one pass, or the next pass would start the flood again.
            if number >= _MAX_MESSAGES_PER_PASS and not group[0].is_for_people:
                unsaved = groups[number:]
                break
        unfinished = self._for_other_senders | {alert.routed.state.incident.id for group in unsaved for alert in group}
        resolved = {incident.id for incident in self._context.incidents if incident.resolved_at}
        outbox.clear(self._db, resolved - unfinished)
        outbox.mark_noticed(self._db, self._context.entries.values(), self._now)
        return not unsaved

    def _decide(self, incident: Incident) -> None:
        key, destinations = str(incident.id), list(self._context.route(incident))
        if not (destinations or incident.resolved_at):
            self.held.append(HeldAlert(key, incident.title, None, self._context.why_silent(incident), None))
        for routed in destinations:
            channel = routed.destination.channel
            decision = decide(routed.state, routed.audience.heard if routed.audience else None, self._now)
            if (kind := self._kinds.get(channel)) is None:
                self._for_other_senders.add(incident.id)
            elif event := decision.event:
                self._due.append(DueAlert(routed, event, decision.reason, kind.is_read_by_people, event in kind.events))
            elif decision is not NOTHING_NEW:
                self.held.append(HeldAlert(key, incident.title, channel, decision.reason, decision.not_before))

    def _delivery(self, group: list[DueAlert], audience_id: int | None = None) -> Delivery:
        message = self._writer.flood_summary(group) if len(group) > 1 else self._message(group[0])
        return Delivery(str(uuid.uuid4()), *group[0].routed.destination, message, reason_for(group), audience_id)

    def _message(self, alert: DueAlert) -> Message:
        incident = alert.routed.state.incident
        view, investigation = self._context.view(incident), None
        if alert.event.calls_for_action:
            facts = self._context.facts(incident)
            message, investigation = self._writer.call_to_action(alert, facts), facts.investigation
        else:
            actors = [line.actor for line in incidents.timeline_of(self._db, incident.id) if line.kind == alert.event]
            recoveries = {each.recovery for each in view.findings}
            message = self._writer.status_change(alert, recoveries, actors, lambda: self._context.facts(incident))
        return with_data(message, incident=view, investigation=investigation, url=message.link)

    def _save_audience(self, alert: DueAlert) -> int:
        """Record what the alert tells its destination, and return the audience's id."""
        routed, old, closes = alert.routed, alert.routed.audience, alert.event.closes
        notification = next_notification(routed.state, alert.event, old.heard if old else None, self._now)
        old = old or self._context.closed_ticket(routed.state.incident, routed.destination)
        audience = old or Audience(0, routed.state.incident.id, *routed.destination, uuid.uuid4().hex, notification)
        return outbox.save_audience(self._db, replace(audience, heard=notification, is_closed=closes))


def due_digests(
    db: Connection, scope: Scope, rules: AlertRules, kinds: Mapping[str, type[Channel]], now: datetime
) -> Iterator[Delivery]:
    """Yield the digests that are due and not yet queued. Raise `RiverheadError` if `alerts.digest` is invalid."""
    if not (written := rules.settings.digest):
        return
    options = read_options(DigestOptions, {"every": written} if isinstance(written, str) else written)
    start, end = options.last_period(now)
    for name in match_channels(options.to, rules.settings.channels) or kinds:
        # The id follows from the time, so each digest is queued only once.
        key = str(uuid.uuid5(uuid.NAMESPACE_OID, repr((scope.project, scope.environment, name, end.timestamp()))))
        if name not in kinds or AlertEvent.DIGEST not in kinds[name].events or deliveries.is_known(db, key):
            continue
        active, resolved = listed_incidents(
            incidents.active_incidents(db, scope.id),
            incidents.resolved_between(db, scope.id, start.astimezone(UTC), end.astimezone(UTC)),
        )
        message = MessageWriter(scope, rules.public_url, now).digest(active, resolved, is_weekly=options.is_weekly)
        message = with_data(message, incidents=views_of(db, scope, active + resolved))
        yield Delivery(key, name, "", message, f"the digest was due at {end:%Y-%m-%d %H:%M %Z}")
