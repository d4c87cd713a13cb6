"""Print the results of `riverhead search` and `riverhead show`."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from riverhead.catalog.detail import ResourceDetail
from riverhead.catalog.search import ResourceView
from riverhead.cli.tables import print_csv, print_table
from riverhead.cli.terminal import console, line, print_sections
from riverhead.domain.formats import plural
from riverhead.domain.incidents import MACHINE
from riverhead.domain.resources import AttachedIncident
from riverhead.domain.text import one_line


def print_resources(resources: Sequence[ResourceView]) -> None:
    rows = [
        (r.id, f"{r.project}/{r.environment}", _condition(r), r.trust_score, ", ".join(r.owners)) for r in resources
    ]
    print_table(("id", "scope", "state", "trust", "owners"), rows, keep_rows=True)


def print_resources_csv(resources: Sequence[ResourceView]) -> None:
    print_csv(ResourceView.__struct_fields__, [list(row.values()) for row in msgspec.to_builtins(resources)])


def print_details(resources: Sequence[ResourceDetail]) -> None:
    screen = console()
    for number, resource in enumerate(resources):
        scope = f"  {resource.type} in {resource.project}/{resource.environment}"
        screen.print(line(("\n" * bool(number) + one_line(resource.id), "bold"), (scope, "dim")), soft_wrap=True)
        width = max((len(column.name) for column in resource.columns), default=0)
        sections: dict[str, Iterable[str]] = {
            "": _facts(resource),
            f"Trust score {resource.trust_score}": _trust(resource),
            "Incidents": map(_entry, resource.incidents) if resource.incidents else ["None."],
            "Incidents upstream": map(_entry, resource.upstream_incidents),
            "Upstream, resolved by hand and not passed since": map(one_line, resource.still_failing_upstream),
            "Checks": (
                f"{(c.outcome or 'not run').upper():<8} {one_line(c.name)}"
                + (f"  ({c.at:%Y-%m-%d %H:%M} UTC)" if c.at else "")
                for c in resource.checks
            ),
            "Columns": (
                f"{one_line(c.name):<{width}}  "
                + one_line("; ".join(filter(None, (c.data_type, _condition(c), c.description))))
                for c in resource.columns
            ),
        }
        indented = {title: [line(f"    {text}".rstrip()) for text in lines] for title, lines in sections.items()}
        print_sections(screen, indented)


def _condition(resource: ResourceView) -> str:
    words = [plural(resource.active_incidents_count, "incident")] if resource.incidents else []
    words += ["deprecated"] if resource.deprecated else ["deprecated upstream"] * resource.depends_on_deprecated
    return ", ".join(words)


def _trust(resource: ResourceView) -> list[str]:
    lowered = [f"{-each.points:>4}  {one_line(each.reason)}" for each in resource.trust_lowered_by]
    return [] if resource.trust_score is None else lowered or ["No deductions."]


def _facts(resource: ResourceView) -> Iterator[str]:
    facts = {
        "description": resource.description,
        "deprecated": resource.deprecated_reason,
        "deprecated upstream": resource.depends_on_deprecated_reason,
        "owners": ", ".join(resource.owners),
        "tags": ", ".join(resource.tags),
        "meta": msgspec.json.format(msgspec.json.encode(resource.meta), indent=0).decode() if resource.meta else None,
        "location": ".".join(filter(None, (resource.database, resource.schema, resource.object_name))),
        "kind": resource.data_type or resource.subtype,
        "file": resource.path,
        "url": resource.url,
        "seen": f"{resource.first_seen:%Y-%m-%d} to {resource.last_seen:%Y-%m-%d}",
    }
    return (f"{name}: {one_line(value)}" for name, value in facts.items() if value)


def _entry(entry: AttachedIncident) -> str:
    origin = f"#{entry.incident_id}" if entry.source == MACHINE else f"{entry.source} {entry.incident_id}"
    place = ".".join(filter(None, (entry.object_name, entry.column_name)))
    facts = [
        entry.status,
        " on ".join(filter(None, (entry.test_name, place))),
        f"since {entry.created_at:%Y-%m-%d %H:%M} UTC" if entry.created_at else None,
        entry.assigned_to and f"assigned to {entry.assigned_to}",
        " ".join(filter(None, (entry.ticket_id, entry.ticket_url))),
    ]
    return one_line(f"{origin} {entry.severity.upper()} {entry.name or ''} ({'; '.join(filter(None, facts))})")
