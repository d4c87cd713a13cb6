"""Report what keeps alerts from reaching people: invalid settings, silent tests and unsent messages."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta

from msgspec import Struct

from riverhead.alerts.queries import deliveries
from riverhead.domain.alerts import DeliveryState, Destination
from riverhead.domain.formats import plural
from riverhead.domain.scopes import Scope
from riverhead.runtime.saved_settings import mistakes_in_settings
from riverhead.runtime.workspace import Workspace
from riverhead.store.checks import failing_tests
from riverhead.store.database import Connection
from riverhead.store.settings import command_switches

REFUSALS_SHOWN_FOR = timedelta(days=7)


class Backlog(Struct, frozen=True):
    channel: str
    room: str | None
    waiting: int
    refused: int
    since: datetime
    error: str | None
    paused_until: datetime | None = None  # the service asked for a pause

    def __str__(self) -> str:
        counts = {"waiting": self.waiting, "refused": self.refused}
        text = " and ".join(f"{plural(count, 'alert')} {state}" for state, count in counts.items() if count)
        text += f": {self.error}" if self.error else ""
        if self.paused_until:
            text += f"; the service asked Riverhead to wait until {self.paused_until:%Y-%m-%d %H:%M} UTC"
        return f"channel {Destination(self.channel, self.room or '')} has {text}"


def backlogs(db: Connection, scope_ids: Collection[int], now: datetime) -> list[Backlog]:
    by_destination = defaultdict(list)
    for row in deliveries.unsent(db, scope_ids, now - REFUSALS_SHOWN_FOR):
        by_destination[row.channel, row.room].append(row)
    return [
        Backlog(
            channel,
            room or None,
            waiting=sum(row.state == DeliveryState.WAITING for row in rows),
            refused=sum(row.state == DeliveryState.REFUSED for row in rows),
            since=min(row.created_at for row in rows),
            error=next((r.error for r in sorted(rows, key=lambda r: r.tried_at or now, reverse=True) if r.error), None),
            paused_until=max((r.paused_until for r in rows if r.paused_until and r.paused_until > now), default=None),
        )
        for (channel, room), rows in sorted(by_destination.items())
    ]


def settings_mistakes(db: Connection, scope: Scope, workspace: Workspace) -> list[str]:
    """Return the mistakes in the files that apply to a scope, and in its routes and switches."""
    mistakes, alerts = mistakes_in_settings(db, scope, workspace), workspace.settings_for(db, scope).alerts
    if alerts.routes or alerts.enable or alerts.disable or alerts.mute:
        from riverhead.alerts.rules import AlertRules

        rules = AlertRules(db, scope, workspace, workspace.context.clock(), mistakes.append)
        mistakes += rules.mistakes_in_environments()
        _ = rules.switches, alerts.channels and rules.routes  # routes name channels, which only the sender knows
    return mistakes


def is_all_muted(db: Connection, scope_id: int, now: datetime) -> bool:
    for_all = [each for each in command_switches(db, scope_id) if each.mutes and not (each.name or each.select)]
    return [each.on for each in for_all if not each.until or each.until > now][-1:] == [False]


def count_silent_tests(db: Connection, scope: Scope, workspace: Workspace) -> int:
    """Count the failing tests whose alerts are not switched on."""
    if not (failing := failing_tests(db, scope.id)):
        return 0
    from riverhead.alerts.core.switches import TESTS_OFF
    from riverhead.alerts.queries.findings import checks_as_findings
    from riverhead.alerts.rules import AlertRules

    now = workspace.context.clock()
    rules = AlertRules(db, scope, workspace, now, lambda _: None)  # its mistakes are shown beside this count
    return sum(rules.why_silenced(finding) == TESTS_OFF for finding in checks_as_findings(db, failing, now).values())
