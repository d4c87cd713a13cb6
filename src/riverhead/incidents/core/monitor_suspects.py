"""Find everything that could have caused an anomaly in a monitor or a pipeline metric."""

from riverhead.domain.incidents import ALL_MODELS, MISTAKE, SCHEDULER, Aspect, GroupedFinding
from riverhead.domain.runs import Anomaly, AnomalyKind
from riverhead.incidents.core import costs, error_messages
from riverhead.incidents.core.costs import LIKELY, PLAUSIBLE
from riverhead.incidents.core.evidence import Evidence
from riverhead.incidents.core.leads import Fault, Lead
from riverhead.incidents.core.traces import Tracer


def suspect_anomalies(finding: GroupedFinding, evidence: Evidence, tracer: Tracer, start: Lead) -> None:
    """Add the suspects of each of a finding's anomalies. `start` is the lead on the check's resource."""
    if not finding.signs:  # a mistake in its options, which one line of the settings may have made for many
        tracer.suspect(start, Aspect.JOB, f"{MISTAKE} {error_messages.signature(finding.message)}", costs.SAME_DENIAL)
    for anomaly in finding.signs:
        here = start._replace(node=anomaly.node, distance=1) if anomaly.node else start
        if anomaly.trouble is AnomalyKind.FAILING_TESTS:
            tracer.suspect(here, Aspect.FAILED_CHECK)
        elif anomaly.trouble in (AnomalyKind.SLOW, AnomalyKind.ALL_SLOW):
            _suspect_slowness(anomaly, finding, evidence, tracer, here)
        elif anomaly.trouble is AnomalyKind.MISSED:
            _suspect_missed_run(evidence, tracer, here)
        elif anomaly.trouble is AnomalyKind.NOT_REBUILT:
            _suspect_not_rebuilt(evidence, tracer, here)
        elif anomaly.trouble in (AnomalyKind.UNREADABLE, AnomalyKind.SCHEMA):
            _suspect_structure(anomaly, tracer, here)
        else:
            _suspect_data(anomaly, tracer, here)
            # Monitors of one table that begin to fail together have seen one bad load, whatever each measures.
            tracer.suspect(here._replace(link=LIKELY), Aspect.LOAD)
            if anomaly.trouble is not AnomalyKind.MORE_ROWS:
                lacks_rows = anomaly.trouble in (AnomalyKind.STALE, AnomalyKind.FEWER_ROWS)
                _suspect_upstream_jobs(evidence, tracer, here._replace(link=LIKELY if lacks_rows else PLAUSIBLE))


def _suspect_structure(anomaly: Anomaly, tracer: Tracer, here: Lead) -> None:
    if not anomaly.column:
        tracer.suspect(here, Aspect.ERROR, "", costs.HINTED_FAULT)
        tracer.suspect(here, Aspect.FAILED_BUILD)
        return
    tracer.suspect(here, Aspect.VALUES, anomaly.column, costs.HINTED_FAULT)
    tracer.follow([here._replace(kind=Fault.UNREADABLE, column=anomaly.column)])


def _suspect_data(anomaly: Anomaly, tracer: Tracer, here: Lead) -> None:
    if anomaly.trouble in (AnomalyKind.NULLS, AnomalyKind.VALUES):
        aspect, kind = (
            (Aspect.NULLS, Fault.NULL) if anomaly.trouble is AnomalyKind.NULLS else (Aspect.VALUES, Fault.VALUE)
        )
        tracer.suspect(here, aspect, anomaly.column, costs.HINTED_FAULT)
        tracer.follow([here._replace(kind=kind, column=anomaly.column)])
        # A sum or a share also moves with the rows that it is over, but only a count of them can show that.
        moved = here._replace(link=PLAUSIBLE, via="a change in row count")
        tracer.follow_rows(moved, (Aspect.MISSING_ROWS, Aspect.EXTRA_ROWS), costs.ONLY_IF_SEEN)
        return
    if anomaly.trouble is AnomalyKind.MORE_ROWS:
        tracer.suspect(here, Aspect.EXTRA_ROWS, "", costs.HINTED_FAULT)
        tracer.follow_rows(here._replace(link=LIKELY), (Aspect.EXTRA_ROWS,), costs.UNSEEN_FAULT)
        tracer.follow([here._replace(kind=Fault.DUPLICATE)])
    else:
        tracer.suspect(here, Aspect.MISSING_ROWS, "", costs.HINTED_FAULT)
        tracer.follow([here._replace(kind=Fault.MISSING)])
    if anomaly.column:  # a segment's rows may only have moved to another
        relabelled = here._replace(link=LIKELY, column=anomaly.column)
        tracer.follow(relabelled._replace(kind=kind) for kind in (Fault.VALUE, Fault.NULL))


def _suspect_missed_run(evidence: Evidence, tracer: Tracer, here: Lead) -> None:
    job = evidence.jobs.get(here.node, here.node)
    tracer.suspect(here._replace(node=job), Aspect.NOT_RUN, "", costs.HINTED_FAULT)
    note = "Several jobs stopped running at once, so check the scheduler that starts them."
    tracer.suspect(here, Aspect.JOB, SCHEDULER, costs.SEVERAL_JOBS, note)


def _suspect_upstream_jobs(evidence: Evidence, tracer: Tracer, here: Lead) -> None:
    """For a table that may lack rows, suspect the jobs that build it and the tables upstream of it."""
    for node, distance in tracer.trails.tables_above(here.node).items():
        if job := evidence.jobs.get(node):
            lead = here._replace(node=job, distance=distance)
            tracer.suspect(lead, Aspect.NOT_RUN, "", costs.ONLY_IF_SEEN)
            tracer.suspect(lead, Aspect.JOB, SCHEDULER, costs.ONLY_IF_SEEN)
            if here.link <= LIKELY:
                tracer.suspect(lead, Aspect.FAILED_BUILD)


def _suspect_slowness(
    anomaly: Anomaly, finding: GroupedFinding, evidence: Evidence, tracer: Tracer, here: Lead
) -> None:
    whole_run = here._replace(node=finding.job)
    if anomaly.trouble is AnomalyKind.ALL_SLOW:
        note = "Most models in the run were slow, so check the warehouse rather than a single model."
        tracer.suspect(whole_run, Aspect.SLOW, ALL_MODELS, costs.HINTED_FAULT, note)
        return
    tracer.suspect(whole_run, Aspect.SLOW, ALL_MODELS, costs.ONLY_IF_SEEN)
    tracer.suspect(here, Aspect.SLOW, "", costs.UNSEEN_FAULT if here.node == finding.job else costs.HINTED_FAULT)
    if edit := evidence.edit(here.node, finding):
        tracer.blame(here, edit)
    for node, distance in tracer.trails.failing_above(here.node).items():
        more = Lead(LIKELY, distance, node, here.kind, via="a larger input")
        tracer.suspect(more, Aspect.EXTRA_ROWS, "", costs.ONLY_IF_SEEN)


def _suspect_not_rebuilt(evidence: Evidence, tracer: Tracer, here: Lead) -> None:
    tracer.suspect(here, Aspect.NOT_RUN, "", costs.HINTED_FAULT)
    for node, distance in tracer.trails.failing_above(here.node).items():
        above = here._replace(node=node, distance=here.distance + distance)
        tracer.suspect(above, Aspect.FAILED_BUILD)
        if distance:  # `dbt build` skips what lies below a failing test, and the gate below a monitor
            tracer.suspect(above._replace(link=LIKELY), Aspect.FAILED_CHECK)
            tracer.suspect(above._replace(link=PLAUSIBLE), Aspect.NOT_RUN, "", costs.ONLY_IF_SEEN)
    if job := evidence.jobs.get(here.node):
        tracer.suspect(here._replace(node=job), Aspect.FAILED_BUILD)
        # The job may still be running.
        tracer.suspect(here._replace(node=job, link=LIKELY), Aspect.NOT_RUN, "", costs.ONLY_IF_SEEN)
        note = "These models are stale because the job ran but no longer builds them."
        tracer.suspect(here._replace(node=job, link=PLAUSIBLE), Aspect.NOT_RUN, ALL_MODELS, note=note)
