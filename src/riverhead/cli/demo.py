"""Run the demo, and explain each step."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from riverhead import backend
from riverhead.alerts.send import send_alerts
from riverhead.cli import metric_view
from riverhead.cli.alert_view import print_alert
from riverhead.cli.impact_view import print_impact
from riverhead.cli.incident_view import print_details as print_incidents
from riverhead.cli.monitor_view import print_details, print_report
from riverhead.cli.status_view import print_status
from riverhead.cli.terminal import console, line
from riverhead.impact.core.results import Flag
from riverhead.incidents.detail import show_incidents
from riverhead.metrics.detail import show_metrics
from riverhead.monitors.lookup import show_monitors
from riverhead.reports.status import status
from riverhead.runtime.connections import dbt_command
from riverhead.workflows.demo import LATE_JOB, WEEKS, Demo
from riverhead.workflows.monitor import MonitorRequest, monitor

_MONITOR, _METRIC = "logistics.shipments.volume", "order_lines:execution_time"


def show_demo(folder: Path) -> None:
    demo, screen = Demo(folder), console()

    def step(text: str, command: str = "") -> None:
        screen.print(line((text, "bold"), (f"\n$ {command}" if command else "", "cyan")))

    def show_status() -> None:
        screen.print(line(("$ riverhead status", "cyan")))
        print_status(status(demo.context), demo.context.clock(), everything=False)

    demo.write_project()
    step(f"Wrote a coffee shop's dbt project to {folder}. Building it:", "riverhead run -- dbt build")
    demo.build(expected_status=0)
    show_status()
    step(f"Adding {WEEKS} weeks of simulated history for two jobs. The dbt builds shown here and the tables are real.")
    demo.simulate_history()

    step("\nSomeone edits a model, and opens a pull request:", "dbt compile && riverhead impact --fail-on breaks")
    demo.edit_model()
    impact = backend.impact(demo.context, dbt_command(demo.context), with_diff=False)
    print_impact(impact)
    step(f"\nIt exits with {int(Flag.BREAKS in impact.flags)}, which stops the pull request before anything is built.")

    faults = "a price import duplicates three products, and the carriers' export is cut short"
    step(f"Suppose that it is merged all the same. Overnight, {faults}.", "riverhead run -- dbt build")
    demo.break_data()
    demo.build(expected_status=1)
    show_status()

    incidents = status(demo.context).scopes[0].incidents
    widest = max(incidents, key=lambda incident: len(incident.findings))
    step(
        f"\n{len(widest.findings)} of those failing checks share one root cause, traced by queries in the warehouse:",
        f"riverhead incidents show {widest.id}",
    )
    print_incidents(show_incidents(demo.context, [int(widest.id)]), demo.context.clock())

    step("\nThe incident becomes a single alert. The demo only previews it:", "riverhead alerts send --dry-run")
    alerts = send_alerts(demo.context, dry_run=True).alerts
    print_alert(next(alert for alert in alerts if alert.incident == widest.id))

    step("No dbt test notices the missing shipments, but a monitor does:", f"riverhead monitors show {_MONITOR}")
    print_details(show_monitors(demo.context, _MONITOR))

    step(
        f"\nThe simulated job {LATE_JOB} did not run today. No dbt test notices that either:",
        "riverhead monitor -s \"type = 'job'\"",
    )
    print_report(monitor(demo.context, MonitorRequest(select="type = 'job'", alerts=False)))
    step("\nEvery model has metrics from its run history:", f"riverhead metrics show {_METRIC}")
    metric_view.print_details(show_metrics(demo.context, _METRIC))

    program = "riverhead" if shutil.which("riverhead") else shlex.quote(os.path.relpath(sys.argv[0], folder))
    step("\nCommands to try next:")
    print(f"  cd {shlex.quote(str(folder))}")
    for arguments in (
        *(f"incidents show {incident.id}" for incident in incidents if incident is not widest),
        "search 'trust_score < 50'",
        "lineage daily_revenue.revenue",
        'sql "select name, status, execution_time from model_run_results"',
    ):
        print(f"  {program} {arguments}")
    step("\nOpen the web app on the demo's store, at http://127.0.0.1:8787:")
    print(f"  cd {shlex.quote(str(folder))} && {program} serve")
