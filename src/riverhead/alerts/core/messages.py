"""The wording of alerts: the cause, then the evidence, the impact, the owners and a link."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from msgspec.structs import replace

from riverhead.alerts.core.config import DEFAULT_FIELDS, alert_config_of, distinct_names
from riverhead.alerts.core.planner import DueAlert
from riverhead.alerts.core.policy import FLAP_DELAY, FLAP_THRESHOLD, FLAP_WINDOW, new_recipients, recent_incidents
from riverhead.alerts.core.types import AlertFinding
from riverhead.domain.alerts import AlertEvent, Message, MessagePart
from riverhead.domain.formats import duration, join_some, plural, truncate
from riverhead.domain.incidents import Incident, Resolution
from riverhead.domain.investigations import Investigation
from riverhead.domain.monitors import RECOVERY_TEXTS, Recovery
from riverhead.domain.scopes import Scope
from riverhead.domain.text import one_line, plain
from riverhead.incidents.core.error_messages import headline
from riverhead.incidents.core.investigation_text import CONFIRMED_NOTE, outcome_line, trail_of

_MAX_CHECKS, _MAX_LISTED, _MAX_MENTIONED, _MAX_ROWS, _MAX_LATE_RUNS = 5, 30, 20, 3, 10
_MAX_TITLE_LENGTH, _MAX_LINE_LENGTH, _MAX_CODE_LENGTH, _MAX_LINK_LENGTH = 200, 300, 1_000, 1_000
_TITLE_PREFIXES = {
    AlertEvent.GREW: "Update: ",
    AlertEvent.REMINDER: "Still open: ",
    AlertEvent.ACKNOWLEDGED: "Acknowledged: ",
    AlertEvent.MERGED: "Merged: ",
    AlertEvent.RESOLVED: "Resolved: ",
}
_FLOOD_VERBS = {AlertEvent.OPENED: "opened", AlertEvent.GREW: "were updated", AlertEvent.REMINDER: "are still open"}
_RESOLUTION_TEXTS = {
    Resolution.RECOVERED: "The checks are passing again after {}",
    Resolution.REMOVED: "The checks were removed after failing for {}",
    Resolution.REGROUPED: "The failing checks were moved to other incidents after {}",
}
_LEAST_REPAIRED_FIRST = (Recovery.MOVED_ON, Recovery.ACCEPTED, Recovery.REPAIRED)


class IncidentFacts(NamedTuple):
    """What a message that calls for action says about an incident, beyond the incident's own fields."""

    failing: Sequence[tuple[AlertFinding, str]]  # each active finding, with the message of its last result
    reasons_without_results: Callable[[], Sequence[str]]
    changes: Sequence[str]
    exposures: Sequence[str]
    downstream: Sequence[str]
    skipped: Sequence[str]  # the unique ids of the nodes that dbt skipped
    owners: Sequence[str]
    command: str | None
    advice: Sequence[str]
    log_url: str | None
    samples: Mapping[str, Sequence[Mapping[str, Any]]]  # by check
    compiled_sql: Mapping[int, str]  # by compiled id, for the tests that list `test_query` in `alert_fields`
    investigation: Investigation | None
    is_confirmed: bool


class MessageWriter(NamedTuple):
    scope: Scope
    public_url: str | None
    now: datetime

    def call_to_action(self, alert: DueAlert, facts: IncidentFacts) -> Message:
        """Write the first alert for an incident, an update or a reminder."""
        audience = alert.routed.audience
        last = audience.heard if audience and alert.event is AlertEvent.GREW else None
        mentions = new_recipients(alert.routed.state.people, last)
        message = self._incident_message(alert, list(_action_parts(alert, facts)), mentions, facts.log_url)
        return replace(message, title=message.title + CONFIRMED_NOTE * facts.is_confirmed)

    def status_change(
        self,
        alert: DueAlert,
        recoveries: Collection[str | None],
        actors: Sequence[str],
        facts: Callable[[], IncidentFacts],
    ) -> Message:
        """Write that an incident was acknowledged, merged or resolved. `actors` did so by hand, the latest last."""
        state, incident = alert.routed.state, alert.routed.state.incident
        age = duration(((incident.resolved_at or self.now) - incident.opened_at).total_seconds())
        if alert.event is AlertEvent.MERGED:
            lines = [f"This incident has the same cause as incident {incident.merged_into}, and was merged into it."]
        elif alert.event is AlertEvent.RESOLVED and not alert.routed.audience:
            note = "The run had finished by the time Riverhead noticed the delay, so this incident is already resolved."
            lines = [*state.late_runs[:_MAX_LATE_RUNS], note]
        elif incident.resolution in _RESOLUTION_TEXTS:
            how = next((f": {RECOVERY_TEXTS[each]}" for each in _LEAST_REPAIRED_FIRST if each in recoveries), "")
            lines = [f"{_RESOLUTION_TEXTS[Resolution(incident.resolution)].format(age)}{how}."]
        else:
            actor = actors[-1] if actors else "Someone"
            how = f": {RECOVERY_TEXTS[Recovery.ACCEPTED]}" if Recovery.ACCEPTED in recoveries else ""
            lines = [f"{actor} {alert.event} this incident" + (f" after {age}{how}." if incident.resolved_at else ".")]
        to_do = []
        if alert.event is AlertEvent.RESOLVED and Recovery.REPAIRED in recoveries and (left := facts()).advice:
            lines, to_do = [*lines, *left.advice], [_code("To rebuild them, run", left.command)]
        return self._incident_message(alert, [MessagePart("", "\n".join(map(_line, lines))), *to_do])

    def flood_summary(self, alerts: Sequence[DueAlert]) -> Message:
        """Write one message that lists the alerts beyond the flood limit."""
        event, states = alerts[0].event, [alert.routed.state for alert in alerts]
        people = distinct_names(name for state in states for name in state.people) if event.calls_for_action else ()
        parts = [MessagePart("", _listing([state.incident for state in states])), _people_part("Owners", people)]
        title = f"{len(alerts)} more incidents {_FLOOD_VERBS.get(event, f'were {event}')}"
        return self._message(event, title, parts, people)

    def digest(self, active: Sequence[Incident], resolved: Sequence[Incident], *, is_weekly: bool) -> Message:
        period = "Weekly" if is_weekly else "Daily"
        title = f"{period} digest: {plural(len(active), 'incident')} open, {len(resolved)} resolved"
        parts = [MessagePart("Open", _listing(active)), MessagePart("Resolved", _listing(resolved))]
        return self._message(AlertEvent.DIGEST, title, parts)

    def _incident_message(
        self, alert: DueAlert, parts: Sequence[MessagePart], mentions: Sequence[str] = (), log_url: str | None = None
    ) -> Message:
        incident = alert.routed.state.incident
        title = _line(_TITLE_PREFIXES.get(alert.event, "") + incident.title, _MAX_TITLE_LENGTH)
        return self._message(alert.event, title, parts, mentions, incident, log_url)

    def _message(
        self,
        event: AlertEvent,
        title: str,
        parts: Sequence[MessagePart],
        mentions: Sequence[str] = (),
        incident: Incident | None = None,
        log_url: str | None = None,
    ) -> Message:
        place, path, severity, root = f"{self.scope.project}/{self.scope.environment}", "/incidents", "", ""
        if incident:
            place = f"{incident.severity.capitalize()} · {place} · incident {incident.id}"
            path, severity, root = f"/incidents/{incident.merged_into or incident.id}", incident.severity, incident.root
        shown, mentioned = tuple(part for part in parts if part.text), tuple(mentions[:_MAX_MENTIONED])
        return Message(
            event, title, _line(place), self.now, shown, severity, root, mentioned, *self._link(path, log_url)
        )

    def _link(self, path: str, log_url: str | None) -> tuple[str | None, str]:
        """Return a link and its label: to the web app if there is one, and otherwise to the job's log."""
        app_url = (self.public_url or "").rstrip("/")
        link, label = (app_url + path, "Open in Riverhead") if app_url else (log_url, "Open the job log")
        is_safe = link and link.lower().startswith(("https://", "http://")) and len(link.split()) == 1
        return (link, label) if link and is_safe and len(link) <= _MAX_LINK_LENGTH else (None, "")


def _action_parts(alert: DueAlert, facts: IncidentFacts) -> Iterator[MessagePart]:
    state, findings, incident = alert.routed.state, alert.routed.findings, alert.routed.state.incident
    configs = [alert_config_of(finding) for finding in findings]
    fields = frozenset().union(*(config.fields for config in configs)) if configs else DEFAULT_FIELDS
    # What an investigation found may quote values, as a result does.
    found, has_results = facts.investigation, "result_message" in fields
    outcome = outcome_line(found, incident.reasons)
    causes = _cause_lines(alert, [*incident.reasons, outcome] if has_results else facts.reasons_without_results())
    yield MessagePart("", "\n".join(filter(None, causes)))
    if len(trail := trail_of(found)) > 1:
        tables = (f"{table.name} ({table.rows})" if table.rows else table.name for table in trail)
        yield MessagePart("Trail", _line(" → ".join(tables), _MAX_CODE_LENGTH))
    # Half a query cannot be pasted, so a long one is left to the incident's page.
    if found and found.query and has_results and "test_query" in fields and len(found.query) <= _MAX_CODE_LENGTH:
        yield _code("To see the rows, run", found.query)
    yield MessagePart("Changes just before the failure", _line(join_some(facts.changes)))
    evidence = [f"• {_evidence(finding, message, causes)}" for finding, message in facts.failing[:_MAX_CHECKS]]
    if len(facts.failing) > _MAX_CHECKS:
        evidence.append(f"and {plural(len(facts.failing) - _MAX_CHECKS, 'more check')}")
    yield MessagePart(f"Failing since {incident.opened_at:%Y-%m-%d %H:%M} UTC", "\n".join(evidence))
    if findings:
        yield from _optional_parts(min(findings, key=lambda finding: finding.resource != incident.root), facts)
    yield MessagePart("Impact", "\n".join(_impact(facts)))
    subscribers = distinct_names(name for config in configs for name in config.subscribers)
    owners = [person for person in state.people if person not in subscribers or person in facts.owners]
    for heading, people in (("Owners", owners), ("Subscribers", subscribers)):
        yield _people_part(heading, people if heading.lower() in fields else (), 1_000)
    yield MessagePart("Assigned to", _line(incident.assignee or ""))
    yield _code("After the fix, run", facts.command)
    yield MessagePart("", "\n".join(map(_line, facts.advice)))
    if alert.event is AlertEvent.REMINDER:
        yield _code("To stop the reminders, run", f"riverhead incidents ack {incident.id}")


def _cause_lines(alert: DueAlert, reasons: Sequence[str]) -> list[str]:
    lines = [_line(reason) for reason in reasons]
    if alert.event is not AlertEvent.OPENED:
        lines.insert(0, _line(f"{alert.reason[0].upper()}{alert.reason[1:]}."))
    elif (times := len(recent_incidents(alert.routed.state)) + 1) >= FLAP_THRESHOLD:
        lines.append(
            f"Flapping: opened {times} times in {FLAP_WINDOW.total_seconds() / 3_600:g} hours. "
            f"If it opens again, an alert is sent only after it stays open for {duration(FLAP_DELAY.total_seconds())}."
        )
    return lines


def _optional_parts(finding: AlertFinding, facts: IncidentFacts) -> Iterator[MessagePart]:
    """Yield the long parts that are sent only if a check's `alert_fields` lists them."""
    fields, test = alert_config_of(finding).fields, finding.test
    if "tags" in fields:
        tags = distinct_names(tag for node in (test, finding.subject) if node for tag in node.tags)
        yield MessagePart("Tags", _line(", ".join(tags)))
    if test and "test_parameters" in fields:
        yield _code("Parameters", _json({key: value for key, value in test.arguments.items() if key != "model"}))
    if test and finding.compiled_id and "test_query" in fields:
        yield _code("Query", facts.compiled_sql[finding.compiled_id])
    if "test_results_sample" in fields:
        yield _code("Sample of failing rows", "\n".join(map(_json, facts.samples.get(finding.check, ())[:_MAX_ROWS])))


def _evidence(finding: AlertFinding, message: str, causes: Sequence[str]) -> str:
    """Return the line for one failing check. Its result is left out if a line of the cause already quotes it."""
    config = alert_config_of(finding)
    places = {"table": finding.resource_name, "column": finding.column}
    where = [name for field, name in places.items() if name and field in config.fields]
    text = _line(finding.name, 100)
    if not all(name in finding.name for name in where):
        text += f" ({_line('.'.join(where), 100)})"
    result = _line(headline(message) or message)
    if "result_message" in config.fields and not any(line.endswith(f": {result}") for line in causes):
        text += f": {result}"
    return text + (f" — {_line(config.description)}" if config.description and "description" in config.fields else "")


def _impact(facts: IncidentFacts) -> Iterator[str]:
    for noun, names in (("exposure", facts.exposures), ("downstream resource", facts.downstream)):
        if names:
            yield _line(f"{plural(len(names), noun)}: {join_some(names)}")
    if models := [node for node in facts.skipped if not node.startswith(("test.", "unit_test."))]:
        yield f"dbt skipped {plural(len(models), 'model')}"


def _listing(incidents: Sequence[Incident]) -> str:
    lines = [f"• {each.id} ({each.severity}): {_line(each.title, 80)}" for each in incidents[:_MAX_LISTED]]
    if len(incidents) > _MAX_LISTED:
        lines.append(f"and {len(incidents) - _MAX_LISTED} more. To see them, run: riverhead incidents list --all")
    return "\n".join(lines)


def _people_part(heading: str, people: Sequence[str], max_length: int = _MAX_LINE_LENGTH) -> MessagePart:
    return MessagePart(heading, _line(join_some(people, _MAX_MENTIONED), max_length))


def _line(text: str, max_length: int = _MAX_LINE_LENGTH) -> str:
    return truncate(one_line(text), max_length)


def _code(heading: str, text: str | None) -> MessagePart:
    return MessagePart(heading, truncate(plain(text or "").strip(), _MAX_CODE_LENGTH), is_code=True)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
