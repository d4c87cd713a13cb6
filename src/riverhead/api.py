"""Provide the public Python API. Each method imports its feature when called, so importing Riverhead is cheap."""

import os
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from riverhead.domain.errors import RiverheadError
from riverhead.runtime.context import Context

if TYPE_CHECKING:
    from riverhead.alerts.send import SendReport
    from riverhead.catalog.search import ResourceView
    from riverhead.impact.core.results import Impact
    from riverhead.incidents.detail import IncidentDetail
    from riverhead.incidents.views import IncidentView
    from riverhead.integrations.elementary.incidents.importer import ImportReport
    from riverhead.metrics.detail import MetricDetail
    from riverhead.metrics.views import MetricView
    from riverhead.reports.status import Status
    from riverhead.runs.ingest import IngestReport
    from riverhead.workflows.monitor import MonitorReport


class Riverhead:
    """Offers the command line's features to Python. Defaults come from the environment and `riverhead.yml`.

    Methods raise `RiverheadError` when they cannot do their job. Warnings go to `on_warning`, or else to
    standard error.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        *,
        project: str | None = None,
        env: str | None = None,
        on_warning: Callable[[str], None] | None = None,
    ) -> None:
        location = os.fspath(store) if store else None
        self._context = Context(location, project, env, warn=on_warning or Context.warn)

    def _load_pending(self) -> Context:
        from riverhead.runs.pending import load_pending

        return load_pending(self._context)

    def ingest(self, *paths: str | os.PathLike[str], use_env: bool = True) -> "IngestReport":
        """Record artifacts. Files that cannot be read are listed in the report's `errors`."""
        from riverhead.runs.ingest import ingest

        return ingest(self._context, [Path(path) for path in paths], use_env=use_env)

    def run(self, command: Sequence[str], *, use_env: bool = True, gate: bool = False, alerts: bool = True) -> int:
        """Run dbt, record it, monitor and alert. Return its exit status, or minus the signal that ended it."""
        from riverhead.workflows.run import run

        return run(self._context, command, use_env=use_env, gate=gate, alerts=alerts).exit_code

    def monitor(
        self,
        project_dir: str | os.PathLike[str] | None = None,
        *,
        select: str | None = None,
        as_of: datetime | None = None,
        target: str | None = None,
        rescan: bool = False,
        dry_run: bool = False,
        alerts: bool = True,
    ) -> "MonitorReport":
        """Run the table monitors and lateness checks, for all resources or those that an EQL query selects."""
        from riverhead.workflows.monitor import MonitorRequest, monitor

        folder = Path(project_dir) if project_dir else None
        request = MonitorRequest(
            folder, target=target, select=select, as_of=as_of, rescan=rescan, dry_run=dry_run, alerts=alerts
        )
        return monitor(self._context, request)

    def send_alerts(self, *, dry_run: bool = False, now: bool = False) -> "SendReport":
        """Send the alerts that are due. With `now`, do not wait for job runs to finish."""
        from riverhead.alerts.send import send_alerts

        return send_alerts(self._load_pending(), dry_run=dry_run, skip_wait=now)

    def metrics(self, select: str | None = None) -> "list[MetricView]":
        """Return the metrics with their latest points, for all resources or those that an EQL query selects."""
        from riverhead.metrics.views import list_metrics

        return list_metrics(self._load_pending(), select)

    def metric(self, metric_id: str) -> "list[MetricDetail]":
        """Return the details of one metric, for each scope that has it."""
        from riverhead.metrics.detail import show_metrics

        return show_metrics(self._load_pending(), metric_id)

    def status(self) -> "Status":
        """Return the latest known state, and what is failing."""
        from riverhead import backend

        return backend.status(self._load_pending())

    def incidents(self, *, include_resolved: bool = False) -> "list[IncidentView]":
        """Return the active incidents, most severe first."""
        from riverhead import backend

        return backend.list_incidents(self._load_pending(), everything=include_resolved)

    def incident(self, incident_id: str | int) -> "IncidentDetail":
        """Return one incident, with what changed, what is affected, and its timeline."""
        from riverhead import backend

        return backend.show_incidents(self._load_pending(), [_parse_id(incident_id)])[0]

    def investigate(
        self, incident_id: str | int, project_dir: str | os.PathLike[str] | None = None, *, target: str | None = None
    ) -> "IncidentDetail":
        """Query the warehouse for an incident's cause now, and return the incident with what was found."""
        from riverhead import backend
        from riverhead.runtime.connections import dbt_command

        command = dbt_command(self._context, project_dir=Path(project_dir) if project_dir else None, target=target)
        return backend.investigate(self._load_pending(), _parse_id(incident_id), command)

    def impact(
        self, project_dir: str | os.PathLike[str] | None = None, *, target: str | None = None, diff: bool = True
    ) -> "Impact":
        """Compare a project's current artifacts with this object's environment, or else with production."""
        from riverhead import backend
        from riverhead.runtime.connections import dbt_command

        command = dbt_command(self._context, project_dir=Path(project_dir) if project_dir else None, target=target)
        return backend.impact(self._context, command, with_diff=diff)

    def search(self, query: str, *, limit: int | None = None, timeout: float = 30) -> "list[ResourceView]":
        """Return the resources that an EQL query selects, each with its active incidents."""
        from riverhead import backend

        return backend.search(self._load_pending(), query, limit=limit, timeout=timeout)

    def import_incidents(
        self, path: str | os.PathLike[str], *, source: str = "elementary", include_all: bool = False
    ) -> "ImportReport":
        """Replace the active incidents imported from another tool with those in a file."""
        from riverhead import backend

        return backend.import_incidents(self._load_pending(), Path(path), source, everything=include_all)

    def sql(self, query: str, *, timeout: float = 60) -> list[dict[str, Any]]:
        """Run one read-only query on the store."""
        from riverhead.reports.sql import sql

        with sql(self._load_pending(), query, timeout) as result:
            return list(result.objects())


def _parse_id(incident_id: str | int) -> int:
    if not str(incident_id).isdecimal():
        raise RiverheadError(f"invalid incident id '{incident_id}': use a number, such as 12")
    return int(incident_id)
