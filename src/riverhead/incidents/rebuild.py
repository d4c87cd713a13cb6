"""Build the command that rebuilds and retests what an incident broke, and advice on what that command leaves out."""

import shlex
from collections.abc import Iterator

from riverhead.domain.definitions import ProjectNode
from riverhead.domain.findings import CheckKind
from riverhead.domain.formats import join_some
from riverhead.domain.monitors import Recovery
from riverhead.domain.pipeline import JOB_LATENESS, metric_id
from riverhead.domain.runs import Outcome
from riverhead.domain.scopes import Scope
from riverhead.domain.self_checks import self_check_of
from riverhead.incidents.views import FindingView, IncidentView
from riverhead.store.lineage import ProjectIndex

_RUN = "riverhead run -- "


def usual_target(scope: Scope) -> str | None:
    """Return the name of the dbt target that builds a scope. A monitor or a freshness check records none itself."""
    return next((target.name for target in scope.targets if target.name and not target.is_guest), None)


def rerun_command(command_line: str, target: str | None) -> str:
    """Return the command that repeats a failed job, whose target may have come from its own profile or variables."""
    program, *words = command_line.split() or [""]
    names_target = any(word.partition("=")[0] == "--target" or word.startswith("-t") for word in words)
    is_dbt = program.rpartition("/")[2] == "dbt"
    return _RUN + command_line + (f" --target {shlex.quote(target)}" if target and is_dbt and not names_target else "")


def rebuild_command(view: IncidentView, project: ProjectIndex, origins: list[str], target: str | None) -> str:
    reached = project.graph.downstream(origins)
    elsewhere = [f.resource for f in view.findings if f.resource in project.nodes and f.resource not in reached]
    selection = [f"{_selector(project.nodes[node])}+" for node in dict.fromkeys([*origins, *elsewhere])]
    options = ["--target", target] if target else []
    build = ["dbt", "build", "--select", *selection, *options]
    if windows := [window for finding in view.findings for window in finding.failed_batches]:
        start, end = min(start for start, _ in windows), max(end for _, end in windows)
        build += ["--event-time-start", f"{start:%Y-%m-%d %H:%M:%S}", "--event-time-end", f"{end:%Y-%m-%d %H:%M:%S}"]
    stale = [
        _selector(project.nodes[f.resource])
        for f in view.findings
        if f.kind == "source_freshness" and f.resource in project.nodes
    ]
    steps = [["dbt", "source", "freshness", "--select", *dict.fromkeys(stale), *options]] if stale else []
    return " && ".join(_RUN + shlex.join(step) for step in [*steps, build])


def monitor_command(view: IncidentView, target: str | None) -> str | None:
    monitored = dict.fromkeys(
        finding.resource
        for finding in view.findings
        if finding.kind == "monitor" and not self_check_of(finding.check, finding.resource)
    )
    query = " or ".join(f"id = {_quoted(resource)}" for resource in monitored)
    options = ["--target", target] if target else []
    return shlex.join(["riverhead", "monitor", "--select", query, *options]) if monitored else None


def rebuild_advice(view: IncidentView, project: ProjectIndex, origins: list[str]) -> Iterator[str]:
    active = [finding for finding in view.findings if finding.active]
    if jobs := {each.resource for each in active if _is_job_finding(each)}:
        names = join_some(sorted(project.job_names.get(job, job) for job in jobs))
        yield f"This incident stays open until the job {names} runs again, or until you resolve it."
    if outdated := _built_before_repair(view, project):
        yield f"Tables that were built before the repair stay wrong until you rebuild them: {join_some(outdated)}."
    with_bad_rows = [
        each.resource for each in active if each.check.startswith("test.") and each.outcome != Outcome.ERROR
    ]
    between = project.graph.downstream(origins).keys() & project.graph.upstream(with_bad_rows).keys()
    nodes = (project.nodes[key] for key in between if key in project.nodes)
    # A full refresh can be expensive, and can lose rows that the source no longer has, so it is not in the command.
    if incremental := sorted(node.label for node in nodes if node.materialization == "incremental"):
        yield f"Incremental models keep old bad rows, so you may need --full-refresh for {join_some(incremental)}."


def _built_before_repair(view: IncidentView, project: ProjectIndex) -> list[str]:
    """Return the tables downstream of repaired data that have not been built since it was last seen to be bad."""
    repaired = [finding for finding in view.findings if finding.recovery == Recovery.REPAIRED]
    built_at = project.build_times() if repaired else {}
    return sorted(
        {
            project.nodes[key].label
            for finding in repaired
            for key in project.graph.downstream([finding.resource]).keys() & built_at.keys() & project.nodes.keys()
            if key != finding.resource and project.nodes[key].holds_rows and built_at[key] <= finding.last_seen_at
        }
    )


def _is_job_finding(finding: FindingView) -> bool:
    return finding.kind == CheckKind.JOB or finding.check == metric_id(finding.resource, JOB_LATENESS)


def _quoted(text: str) -> str:
    """Quote a text for EQL. Double quotes read best inside a shell's single ones."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _selector(node: ProjectNode) -> str:
    if node.type == "source":
        return f"source:{node.label}"
    return node.unique_id.split(".", 2)[-1]  # with the version, if it has one
