"""Print the results of `riverhead incidents list` and `show`."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from rich.text import Text

from riverhead.cli import incident_text as phrases
from riverhead.cli.terminal import console, line, print_sections
from riverhead.domain.formats import join_some, plural
from riverhead.domain.investigations import Investigation
from riverhead.domain.text import one_line
from riverhead.incidents.core import investigation_text as investigated
from riverhead.incidents.detail import IncidentDetail
from riverhead.incidents.views import IncidentView

_MAX_LISTED = 12
_MAX_DIFF_LINES = 40
_MAX_SAMPLE_ROWS = 5
_MAX_QUERIES = 3
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def print_incidents(incidents: Sequence[IncidentView], now: datetime) -> None:
    screen = console()
    if not incidents:
        screen.print("No incidents. `--all` includes resolved ones.")
    for incident in incidents:
        checks = sum(finding.active or bool(incident.resolved_at) for finding in incident.findings)
        scope, opened = f"{incident.project}/{incident.environment}", f"opened {phrases.ago(incident.opened_at, now)}"
        facts = "; ".join([scope, plural(checks, "check"), opened, *phrases.status_notes(incident)])
        screen.print(phrases.heading(incident), line((f" {one_line(facts)}", "dim")), soft_wrap=True)


def print_details(incidents: Sequence[IncidentDetail], now: datetime) -> None:
    for number, incident in enumerate(incidents):
        print("\n" * bool(number), end="")
        _print_detail(incident, now)


def _print_detail(incident: IncidentDetail, now: datetime) -> None:
    screen = console()
    opened = f"opened {phrases.time_and_age(incident.opened_at, now)}"
    facts = [f"{incident.project}/{incident.environment}", opened, *phrases.status_notes(incident)]
    screen.print(phrases.heading(incident))
    screen.print(line(one_line("; ".join(facts))), soft_wrap=True)
    if incident.summary.generated:  # the default summary would only repeat the title and the reasons
        screen.print(phrases.summary_text(incident.summary))
    found, certainty = (
        incident.investigation,
        "confirmed" if incident.confirmed else f"{incident.confidence} confidence",
    )
    reasons = filter(None, [*incident.reasons, investigated.outcome_line(found, incident.reasons)])
    sections: dict[str, Iterable[Text | str]] = {
        f"Cause ({certainty}): {incident.root}": (f"- {reason}" for reason in reasons),
        "Trail": _trail(found) if found and found.is_confirmed else (),
        "To see the rows, run": [line((_indented(found.query), "cyan"))] if found and found.query else (),
        "What changed": _changes(incident),
        "Checks": _checks(incident),
        "Failing rows": _samples(incident),
        "SQL for all failing rows": () if found and found.query else _queries(incident),
        "Affected": _affected(incident),
        "People and links": _links(incident),
        "Rebuild and retest": _rebuild(incident),
        "Timeline": (f"{e.at:%Y-%m-%d %H:%M}  {e.actor}: {e.text}" for e in incident.timeline),
    }
    print_sections(screen, sections)


def _trail(found: Investigation) -> Iterator[Text | str]:
    trail = investigated.trail_of(found)
    width = max((len(table.name) for table in trail), default=0)
    of_origin = [
        found.column and f"in the column {found.column}",
        found.since and f"since {found.since:%Y-%m-%d %H:%M} UTC",
    ]
    for table in trail:
        is_origin = table.resource == found.origin
        facts = " ".join(filter(None, [table.rows, *(of_origin if is_origin else ())]))
        yield line(f"    {'  ' if is_origin else '→ '}{one_line(table.name):{width}}  {one_line(facts)}".rstrip())
    if found.segment and found.bad_share is not None and found.good_share is not None:
        bad, good = map(investigated.share_text, (found.bad_share, found.good_share))
        shares = f"{bad} of the {investigated.row_noun(found)}s and {good} of the {investigated.good_rows(found)}"
        yield f"The segment {investigated.segment_text(found.segment)} has {shares}."
    elif found.segment:
        yield f"The segment is {investigated.segment_text(found.segment)}."
    yield line((f"    Found with {investigated.cost_text(found)}; use --json to see the SQL of each step", "dim"))


def _indented(sql: str) -> str:
    """Indent a query, but not inside its literals, so that it finds the same rows when it is pasted."""
    return "    " + re.sub(r"('[^']*')|\n", lambda match: match[1] or "\n    ", sql)


def _rebuild(incident: IncidentDetail) -> Iterator[Text | str]:
    if incident.command:
        yield line((f"    {incident.command}", "cyan"))
    yield from incident.advice


def _changes(incident: IncidentDetail) -> Iterator[Text | str]:
    if not incident.changes and incident.findings:
        yield ("No change to code, config, macros or the dbt version was recorded just before the failure.")
    for change in incident.changes[:_MAX_LISTED]:
        links = ", ".join(filter(None, [change.git_sha and f"commit {change.git_sha}", change.job_run_url]))
        yield (f"{change.summary}, first run {change.at:%Y-%m-%d %H:%M}" + (f" ({links})" if links else ""))
        if change.git_author or change.uncommitted:
            yield line(
                f"      {change.git_author}: {change.git_message}" if change.git_author else "      not committed"
            )
        lines = (change.diff or "").splitlines()
        yield from (line((f"      {text}", _DIFF_STYLES.get(text[:1], ""))) for text in lines[:_MAX_DIFF_LINES])
        yield from _more(len(lines) - _MAX_DIFF_LINES, "line")
    yield from _more(len(incident.changes) - _MAX_LISTED, "change")


def _checks(incident: IncidentDetail) -> Iterator[Text | str]:
    for finding in incident.findings[:_MAX_LISTED]:
        yield phrases.check_line(finding, phrases.short_message(finding) if finding.active else finding.ending or "")
        if finding.failed_batches:
            yield line(f"          {phrases.failed_batches(finding)}")
    yield from _more(len(incident.findings) - _MAX_LISTED, "check")


def _samples(incident: IncidentDetail) -> Iterator[Text | str]:
    names = {finding.check: finding.name for finding in incident.findings}
    for sample in incident.samples[:_MAX_LISTED]:
        yield (names[sample.check])
        for row in sample.rows[:_MAX_SAMPLE_ROWS]:
            cells = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in row.items())
            yield line(f"      {'  '.join(cells)}".replace("\n", " "))
        yield from _more(len(sample.rows) - _MAX_SAMPLE_ROWS, "row")
    yield from _more(len(incident.samples) - _MAX_LISTED, "sample")


def _queries(incident: IncidentDetail) -> Iterator[Text | str]:
    names = {finding.check: finding.name for finding in incident.findings}
    for query in incident.queries[:_MAX_QUERIES]:
        yield names[query.check]
        lines = [text for text in query.sql.splitlines() if text.strip()]
        yield from (line((f"      {text}", "cyan")) for text in lines[:_MAX_DIFF_LINES])
        yield from _more(len(lines) - _MAX_DIFF_LINES, "line")
    yield from _more(len(incident.queries) - _MAX_QUERIES, "test")


def _affected(incident: IncidentDetail) -> Iterator[Text | str]:
    exposures = [resource for resource in incident.affected if resource.type == "exposure"]
    for exposure in exposures[:_MAX_LISTED]:
        owners_note = f"({', '.join(exposure.owners)})" if exposure.owners else None
        yield " ".join(filter(None, [f"exposure {exposure.name}", owners_note, exposure.url]))
    yield from _more(len(exposures) - _MAX_LISTED, "exposure")
    by_owner: dict[tuple[str, ...], list[str]] = {}
    for resource in incident.affected:
        if resource.type != "exposure":
            by_owner.setdefault(resource.owners, []).append("metric " * (resource.type == "metric") + resource.name)
    for owners, names in list(by_owner.items())[:_MAX_LISTED]:
        yield (f"{join_some(names, _MAX_LISTED)} ({', '.join(owners) or 'no owner'})")
    if incident.skipped:
        yield (f"dbt skipped {phrases.skipped_text(incident.skipped, _MAX_LISTED)}")


def _links(incident: IncidentDetail) -> Iterator[Text | str]:
    links = {
        "owners": ", ".join(incident.owners),
        "job": " ".join(filter(None, [incident.job, incident.job_run_url])),
        "commit": incident.git_sha,
        "ticket": " ".join(filter(None, [incident.ticket_id, incident.ticket_url])),
    }
    yield from (f"{name}: {value}" for name, value in links.items() if value)


def _more(count: int, noun: str) -> Iterator[Text | str]:
    if count > 0:
        yield line((f"    ... and {plural(count, f'more {noun}')}; use --json to see all", "dim"))
