"""Check the entries of the settings that other commands validate only when they use them."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace

from riverhead.alerts.configured_channels import Channels
from riverhead.alerts.planner import due_digests
from riverhead.alerts.rules import AlertRules
from riverhead.domain.formats import plural
from riverhead.maintenance.doctor.results import Checklist, Health
from riverhead.metrics.settings import PipelineSettings
from riverhead.monitor_types.base import ActiveMonitor
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.declarations import declare, register

_MONITORS_ADVICE = "Fix the monitor's declaration; see docs/monitors.md."
_PIPELINE_ADVICE = "Fix the entry under `pipeline`; see docs/pipeline-metrics.md."
_ALERTS_ADVICE = "Fix the entry under `alerts`; see docs/alerts.md."
_UNMATCHED_ADVICE = "Fix the entry, unless it refers to something that has not run yet or is in another environment."


def check_monitors(checks: Checklist, run: MonitorRun, *, is_project_known: bool) -> list[ActiveMonitor]:
    """Check the monitors' declarations, and return the monitors that can run.

    An entry that selects nothing is reported only if `is_project_known`.
    """
    monitors: list[ActiveMonitor] = []
    with _capturing(checks, run, "monitors", _MONITORS_ADVICE) as (quiet, warnings):
        monitors = register(quiet, declare(quiet))
        for each in monitors:
            if problem := each.declaration.problem:
                checks.add("settings", each.declaration.name, Health.FAULT, run.secrets.mask(problem), _MONITORS_ADVICE)
        _add_all(checks, "monitors", warnings if is_project_known else [], Health.WARNING, _UNMATCHED_ADVICE)
        if not any(each.declaration.problem for each in monitors):
            _add_valid(checks, run, "monitors", f"{plural(len(monitors), 'monitor')} declared", is_project_known)
    return [each for each in monitors if not each.declaration.problem]


def check_entries(checks: Checklist, run: MonitorRun, *, is_project_known: bool) -> None:
    """Check the entries under `pipeline` and `alerts`."""
    with _capturing(checks, run, "pipeline", _PIPELINE_ADVICE) as (quiet, errors), run.store.reading() as db:
        pipeline = PipelineSettings(db, run.scope, run.settings, quiet.context)
        errors += (f"{key[1]}: {found}" for key in list(pipeline.written) if isinstance(found := pipeline.of(key), str))
        _add_all(checks, "pipeline", errors, Health.FAULT, _PIPELINE_ADVICE)
        unmatched = [f"nothing matches {query}" for query in pipeline.unmatched if is_project_known]
        _add_all(checks, "pipeline", unmatched, Health.WARNING, _UNMATCHED_ADVICE)
        if not errors and (run.settings.pipeline or pipeline.written):
            _add_valid(checks, run, "pipeline", "the entries are valid", is_project_known)

    with _capturing(checks, run, "alerts", _ALERTS_ADVICE) as (quiet, errors), run.store.reading() as db:
        rules = AlertRules(db, run.scope, quiet.workspace, run.now)
        _ = rules.routes, rules.switches
        with checks.catching("settings", "alerts.digest", _ALERTS_ADVICE):
            list(due_digests(db, run.scope, rules, Channels(run.workspace).kinds, run.now))
        _add_all(checks, "alerts", errors, Health.FAULT, _ALERTS_ADVICE)
        if not errors and (rules.routes or len(rules.switches) > 1):
            _add_valid(checks, run, "alerts", "the routes and alert options are valid", is_project_known)
        errors.clear()
        rules.warn_of_mistakes()
        _add_all(checks, "alerts", errors if is_project_known else [], Health.WARNING, _UNMATCHED_ADVICE)


@contextmanager
def _capturing(checks: Checklist, run: MonitorRun, name: str, advice: str) -> Iterator[tuple[MonitorRun, list[str]]]:
    """Yield a copy of the run and the list that receives its warnings. An error in the block becomes a fault."""
    workspace, warnings = copy(run.workspace), list[str]()
    workspace.context = replace(run.context, warn=warnings.append)
    with checks.catching("settings", name, advice):
        yield replace(run, workspace=workspace), warnings


def _add_all(checks: Checklist, subject: str, details: list[str], status: Health, advice: str) -> None:
    for detail in details:
        checks.add("settings", subject, status, detail, advice)


def _add_valid(checks: Checklist, run: MonitorRun, subject: str, detail: str, is_project_known: bool) -> None:
    if is_project_known:
        checks.add("settings", subject, Health.OK, f"{detail} in {run.scope.label}")
    else:
        checks.add("settings", subject, Health.SKIPPED, "selectors were not checked, because no tables are known yet")
