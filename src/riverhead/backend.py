"""Send a request to the server that `RIVERHEAD_URL` names, or else answer it from the store.

Each function imports its own feature, so that a command loads only what it uses.
"""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from riverhead.domain.errors import RiverheadError
from riverhead.domain.pages import Page, Paging
from riverhead.runtime.context import Context
from riverhead.server.client import call_server, fetch_all_pages

if TYPE_CHECKING:
    from riverhead.artifacts.command_line import DbtCommand
    from riverhead.catalog.detail import ResourceDetail
    from riverhead.catalog.lineage import Lineage
    from riverhead.catalog.search import ResourceView
    from riverhead.impact.core.results import Impact
    from riverhead.incidents.core.actions import Action
    from riverhead.incidents.detail import IncidentDetail
    from riverhead.incidents.views import IncidentView
    from riverhead.integrations.elementary.incidents.importer import ImportReport
    from riverhead.metrics.views import MetricView
    from riverhead.monitors.approval import Approval
    from riverhead.reports.incidents import Feed
    from riverhead.reports.status import Status


def status(context: Context) -> "Status":
    from riverhead.reports.status import Status, status

    return call_server(context, "status", Status) if context.server_url else status(context)


def search(context: Context, text: str, *, limit: int | None, timeout: float) -> "list[ResourceView]":
    from riverhead.catalog.search import ResourceView, search

    if context.server_url:
        return fetch_all_pages(context, "search", Page[ResourceView], {"q": text, "timeout": timeout}, limit)
    return search(context, text, limit=limit, timeout=timeout)


def list_incidents(context: Context, *, everything: bool) -> "list[IncidentView]":
    from riverhead.incidents.views import IncidentView
    from riverhead.reports.incidents import list_incidents

    if context.server_url:
        return fetch_all_pages(context, "incidents", Page[IncidentView], {"status": "all" if everything else "active"})
    return list_incidents(context, everything=everything)


def show_incidents(context: Context, ids: Sequence[int], *, ask_model: bool = True) -> "list[IncidentDetail]":
    from riverhead.incidents.detail import IncidentDetail, show_incidents

    if context.server_url:
        return [
            call_server(context, f"incidents/{key}", IncidentDetail, {"generate": ask_model})
            for key in dict.fromkeys(ids)
        ]
    return show_incidents(context, ids, ask_model=ask_model)


def incident_feed(context: Context, feed: "Feed", paging: Paging) -> "Page[IncidentView]":
    from riverhead.incidents.views import IncidentView
    from riverhead.reports.incidents import incident_feed

    query = {"status": feed.status, "text": feed.text, **paging._asdict()}
    if context.server_url:
        return call_server(context, "incidents", Page[IncidentView], query)
    return incident_feed(context, feed, paging)


def search_page(context: Context, text: str, paging: Paging) -> "Page[ResourceView]":
    from riverhead.catalog.search import ResourceView, search_page

    if context.server_url:
        return call_server(context, "search", Page[ResourceView], {"q": text, **paging._asdict()})
    return search_page(context, text, paging, 30, worst_first=True)


def show_resource(context: Context, name: str) -> "list[ResourceDetail]":
    from riverhead.catalog.detail import ResourceDetail, show_resource

    if context.server_url:
        return call_server(context, "resource", Page[ResourceDetail], {"id": name}).items
    return show_resource(context, name)


def lineage(context: Context, name: str) -> "list[Lineage]":
    from riverhead.catalog.lineage import Lineage, lineage

    if context.server_url:
        return call_server(context, "lineage", Page[Lineage], {"id": name}).items
    return lineage(context, name)


def metrics_of(context: Context, resource_id: str) -> "list[MetricView]":
    from riverhead.metrics.views import MetricView, list_metrics

    select = "id = '{}'".format(resource_id.replace("\\", "\\\\").replace("'", "''"))
    if context.server_url:
        return fetch_all_pages(context, "metrics", Page[MetricView], {"select": select})
    return list_metrics(context, select)


def open_ticket(context: Context, incident_id: int, channel: str | None) -> "IncidentView":
    from riverhead.alerts.tickets import open_ticket
    from riverhead.incidents.views import IncidentView

    if context.server_url:
        return call_server(context, f"incidents/{incident_id}/ticket", IncidentView, json={"channel": channel})
    return open_ticket(context, incident_id, channel)


def investigate(context: Context, incident_id: int, command: "DbtCommand | None") -> "IncidentDetail":
    """Investigate an incident now. A server ignores `command`, since it has its own connection."""
    from riverhead.incidents.detail import IncidentDetail

    if context.server_url:
        return call_server(context, f"incidents/{incident_id}/investigate", IncidentDetail, json={})
    from riverhead.workflows.investigate import investigate_now

    return investigate_now(context, incident_id, command)


def impact(context: Context, command: "DbtCommand", *, with_diff: bool) -> "Impact":
    """Compare a branch with the context's environment. A server only supplies that environment's project."""
    from riverhead.impact.assess import assess
    from riverhead.impact.core.baseline import Baseline

    if context.server_url:
        return assess(context, command, lambda here: call_server(here, "baseline", Baseline), with_diff=with_diff)
    from riverhead.impact.baselines import find_baseline

    return assess(context, command, find_baseline, with_diff=with_diff)


def triage(context: Context, action: "Action") -> "list[IncidentView]":
    from riverhead.incidents.triage import triage
    from riverhead.incidents.views import IncidentView

    if context.server_url:
        return call_server(context, f"incidents/{action.name}", Page[IncidentView], json=asdict(action)).items
    return triage(context, action)


def import_incidents(context: Context, path: Path, source: str, *, everything: bool) -> "ImportReport":
    from riverhead.integrations.elementary.incidents.importer import ImportReport, import_incidents

    if not context.server_url:
        return import_incidents(context, path, source, everything=everything)
    try:
        with (context.folder / path).open("rb") as file:
            return call_server(
                context, "incidents/import", ImportReport, {"source": source, "all": everything}, content=file
            )
    except OSError as error:
        raise RiverheadError(f"{path}: {error.strerror}") from None


def approve(context: Context, *, dry_run: bool) -> "Approval":
    from riverhead.monitors.approval import Approval, approve

    if context.server_url:
        return call_server(context, "approve", Approval, json={"dry_run": dry_run})
    return approve(context, dry_run=dry_run)
