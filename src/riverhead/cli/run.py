"""Run dbt for `riverhead run`, and describe what was recorded."""

import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from riverhead.cli.terminal import warn, with_progress_bar
from riverhead.domain.formats import join_some, plural
from riverhead.domain.text import one_line
from riverhead.runtime.context import Context
from riverhead.workflows.run import RunReport, detect_interactive, run

if TYPE_CHECKING:
    from riverhead.runs.ingest import IngestReport
    from riverhead.runs.recorder import Recorded


def run_dbt(
    context: Context, command: Sequence[str], *, use_env: bool, gate: bool = False, alerts: bool | None = None
) -> None:
    context = detect_interactive(context)
    is_quiet_by_default = alerts is None and context.is_interactive
    if alerts is None:
        alerts = not is_quiet_by_default
    with with_progress_bar(context) as here:
        report = run(here, command, use_env=use_env, gate=gate, alerts=alerts)
    _summarise(report)
    record = report.record
    if is_quiet_by_default and record and record.holds_alerts and (record.incidents or record.resolved):
        warn("sent no alerts, because this command was typed at a terminal; to send them, use `riverhead run --alerts`")
    if report.exit_code < 0:
        # dbt was killed by a signal, so the caller should see the same signal.
        with suppress(OSError):
            signal.signal(-report.exit_code, signal.SIG_DFL)
        signal.raise_signal(-report.exit_code)
        sys.exit(128 - report.exit_code)
    sys.exit(report.exit_code)


def _summarise(report: RunReport) -> None:
    """Print a summary of the run on standard error, since standard output belongs to dbt."""
    if report.record is None:
        return
    if report.monitors:
        from riverhead.cli.incident_text import count_results

        warn(count_results(report.monitors))
    if report.record.incidents and not report.record.recorded.history_only:
        from riverhead.cli.incident_text import summarise

        for text in summarise(report.record.incidents):
            warn(text)
    if resolved := report.record.resolved:
        warn(f"resolved {join_some([f'#{key}' for key in resolved])}")
    warn(_describe(report.record.recorded, manifest=False))


def print_recorded(report: "IngestReport") -> None:
    for recorded in report.recorded:
        print(_describe(recorded))


def _describe(recorded: "Recorded", *, manifest: bool = True) -> str:
    parts = [
        f"{'recorded' if i.new else 'already recorded'} dbt {i.command or 'command'} ({plural(i.results, 'result')})"
        for i in recorded.invocations
    ]
    if manifest and recorded.manifest in ("current", "older"):
        parts.append("manifest" if recorded.manifest == "current" else "kept the stored manifest, which is newer")
    if recorded.catalog_tables:
        parts.append(f"catalog ({plural(recorded.catalog_tables, 'table')})")
    if recorded.history_only:
        parts.append("pull request run, kept as history only: it does not change the catalog, monitors or incidents")
    return one_line(f"{recorded.project}/{recorded.environment}: {'; '.join(parts) or 'nothing new'}")
