"""List incidents, and gather the data of an incident's page."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from riverhead.alerts.queries.findings import load_findings
from riverhead.alerts.rules import AlertRules
from riverhead.domain.errors import RiverheadError
from riverhead.domain.findings import CheckKind
from riverhead.domain.formats import join_some
from riverhead.domain.incidents import Incident, Resolution
from riverhead.domain.monitors import COMMAND
from riverhead.domain.pages import MAX_PAGE_SIZE, Page, Paging
from riverhead.domain.scopes import Scope, scopes_for_exit_status
from riverhead.incidents.core.explanations import label_of
from riverhead.incidents.detail import DetailLoader, IncidentDetail, find_incidents
from riverhead.incidents.queries.findings import describe_findings, first_run_of
from riverhead.incidents.views import IncidentView, views_of, worst_first
from riverhead.metrics.unchecked import overdue_now, unchecked_note
from riverhead.reports.charts import Chart, charts_of_checks
from riverhead.reports.graphs import Diagram, incident_diagram
from riverhead.reports.queries.check_index import fixing_run, last_results
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.runtime.summaries import Summariser
from riverhead.runtime.workspace import Workspace
from riverhead.store import dismissed, incidents
from riverhead.store.database import Connection
from riverhead.store.incidents import Feed, feed_page
from riverhead.store.lineage import project_index

__all__ = ["Feed"]

HISTORY_LENGTH = 30
_MAX_FINDINGS = 100
_CHARTED_AFTER_RESOLUTION = timedelta(days=7)


class IncidentPage(Struct, frozen=True):
    detail: IncidentDetail
    root_name: str
    diagram: Diagram
    charts: list[Chart]
    histories: dict[str, list[str]]  # the latest outcomes of each check that is shown
    run: str | None  # the id of the invocation in which the incident first appeared
    fixed_in: str | None  # of the one in which its last check recovered
    still_failing: int  # the checks that would be reopened with it
    continued_in: int | None  # an active incident in which its checks have failed again
    silenced: str | None = None  # why none of its checks may alert


def incident_feed(context: Context, feed: Feed, paging: Paging) -> Page[IncidentView]:
    with open_scopes(context) as (store, scopes), store.reading() as db:
        return feed_in(db, scopes, feed, paging)


def feed_in(db: Connection, scopes: Sequence[Scope], feed: Feed, paging: Paging) -> Page[IncidentView]:
    page = _feed_page(db, scopes, feed, paging)
    views = {
        view.id: view
        for scope in scopes
        for view in views_of(db, scope, [each for each in page.items if each.scope_id == scope.id])
    }
    return Page([views[str(each.id)] for each in page.items], page.total)


def _feed_page(db: Connection, scopes: Sequence[Scope], feed: Feed, paging: Paging) -> Page[Incident]:
    roots, name = set[str](), (feed.text or "").lower()
    for project in (project_index(db, scope.id) for scope in scopes if name):
        roots |= project.graph.upstream(key for key, node in project.nodes.items() if node.label.lower() == name).keys()
    quiet = [scope.id for scope in scopes if scope.is_quiet]
    return feed_page(db, [scope.id for scope in scopes], replace(feed, roots=tuple(roots)), paging, quiet)


def active_ids(context: Context, feed: Feed) -> list[int]:
    """Return the ids of all the active incidents in a feed."""
    with open_scopes(context) as (store, scopes), store.reading() as db:
        page = _feed_page(db, scopes, feed, Paging(0, MAX_PAGE_SIZE + 1))
    if len(ids := [each.id for each in page.items if not each.resolved_at]) > MAX_PAGE_SIZE:
        raise RiverheadError(f"at most {MAX_PAGE_SIZE:,} incidents can be changed at once; narrow the filters")
    return ids


def incident_views(context: Context, ids: Sequence[int]) -> list[IncidentView]:
    with open_scopes(context) as (store, scopes), store.reading() as db:
        return [view for scope, each in find_incidents(db, scopes, ids) for view in views_of(db, scope, [each])]


def incident_pages(context: Context, ids: Sequence[int], opened: Sequence[str] = ()) -> list[IncidentPage]:
    with open_scopes(context) as (store, scopes):
        with store.reading() as db:
            details = {scope.id: DetailLoader(db, scope) for scope in scopes}
            found = find_incidents(db, scopes, ids)
            pages = [(scope, _page(db, scope, incident, details[scope.id], opened)) for scope, incident in found]
            pages = [(scope, replace(page, silenced=_silenced(db, scope, context, page))) for scope, page in pages]
            facts = [details[scope.id].summary_facts(page.detail) for scope, page in pages]
        summarise = Summariser(store, context, ask_model=False).summarise
        return [
            replace(page, detail=replace(page.detail, summary=summarise(scope.id, *page_facts)))
            for (scope, page), page_facts in zip(pages, facts, strict=True)
        ]


def _silenced(db: Connection, scope: Scope, context: Context, page: IncidentPage) -> str | None:
    rules, key = AlertRules(db, scope, Workspace(context), context.clock(), lambda _: None), int(page.detail.id)
    whys = {rules.why_silenced(each) for each in load_findings(db, scope.id, [key])[key] if each.active}
    return None if None in whys else ", and ".join(sorted(map(str, whys))) or None


def _page(
    db: Connection, scope: Scope, incident: Incident, details: DetailLoader, opened: Sequence[str]
) -> IncidentPage:
    detail = details.of(incident)
    row_of = {row.unique_id: row for row in describe_findings(db, [incident.id])}
    shown = [row_of[finding.check] for finding in detail.findings[:_MAX_FINDINGS]]
    measured = [row for row in shown if row.kind in (CheckKind.MONITOR, CheckKind.METRIC)]
    until = incident.resolved_at and incident.resolved_at + _CHARTED_AFTER_RESOLUTION
    charts = charts_of_checks(db, scope, {r.check_id: r.resource_id for r in measured}, incident.opened_at, until)
    results = last_results(db, (row.check_id for row in shown if row.kind != CheckKind.METRIC), HISTORY_LENGTH, None)
    histories = {row.unique_id: [outcome for outcome, _ in results.get(row.check_id, ())] for row in shown}
    run, project = first_run_of(db, incident.id), details.project
    return IncidentPage(
        detail,
        label_of(detail.root, project.nodes, project.job_names),
        incident_diagram(project, detail, opened),
        charts,
        histories,
        run.invocation_id if run and run.command != COMMAND else None,
        fixing_run(db, incident.id) if incident.resolution == Resolution.RECOVERED else None,
        len(dismissed.of_incident(db, incident.id)) if incident.resolved_at else 0,
        dismissed.successor_of(db, incident.id) if incident.resolved_at else None,
    )


def list_incidents(context: Context, *, everything: bool) -> list[IncidentView]:
    load = incidents.all_incidents if everything else incidents.active_incidents
    with open_scopes(context) as (store, scopes), store.reading() as db:
        for scope in scopes_for_exit_status(scopes) if not context.serving else ():
            if overdue := overdue_now(db, scope, context):
                names = join_some([each.name for each in overdue])
                note = unchecked_note(scope, context.clock(), has_overdue=True)
                context.warn(f"runs are overdue in {scope.label}, with no incident opened yet: {names}. {note or ''}")
        return worst_first([view for scope in scopes for view in views_of(db, scope, load(db, scope.id))], scopes)
