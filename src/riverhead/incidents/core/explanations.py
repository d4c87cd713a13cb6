"""Describe a group of findings: its root, its title, and the reasons in plain words."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta

from msgspec.structs import replace

from riverhead.domain.definitions import ProjectNode, name_in_id
from riverhead.domain.findings import NO_FILTERED_ROWS, NO_ROWS, CheckKind
from riverhead.domain.formats import join_some, plural
from riverhead.domain.incidents import (
    DATA_ASPECTS,
    MISTAKE,
    NO_LONGER_READ,
    NOT_TRACED,
    SCHEDULER,
    Aspect,
    Diagnosis,
    GroupedFinding,
    Suspect,
)
from riverhead.domain.runs import AnomalyKind, Outcome
from riverhead.domain.self_checks import self_check_of
from riverhead.incidents.core import costs, error_messages
from riverhead.incidents.core.confidence import confidence, rival_sources
from riverhead.incidents.core.groups import Group
from riverhead.incidents.core.outages import shows_stop, source_of
from riverhead.incidents.core.proofs import as_proved

_SAME_TIME = timedelta(hours=3)
# Details of suspects outside the graph, and the start of their notes.
CONNECTION, DBT_VERSION = "connection", "dbt version"
CONNECTION_FAILED, ACCESS_DENIED = "The connection to the warehouse failed", "The warehouse denied access"
_SHARED_CHANGES = ("macro ", "package ", DBT_VERSION)
_MEASURED_KINDS = (CheckKind.MONITOR, CheckKind.METRIC)


def label_of(resource: str, nodes: Mapping[str, ProjectNode], job_names: Mapping[str, str]) -> str:
    return nodes[resource].label if resource in nodes else job_names.get(resource) or name_in_id(resource)


def findings_at_root(group: Group) -> list[GroupedFinding]:
    """Return the findings that show the cause itself, and not an effect of it."""
    cause = group.cause
    if cause.aspect is Aspect.JOB:
        return []
    if cause.aspect is Aspect.OUTAGE:
        return [each for each in group.members if shows_stop(each) and source_of(each.resource) == cause.detail]
    return [
        member
        for member in group.members
        if member.resource == cause.node and any(s.key == cause.key and s.link <= costs.LIKELY for s in member.suspects)
    ]


_NO_ROWS_TITLES = {NO_ROWS: "{} has no rows", NO_FILTERED_ROWS: "{} has no rows that match its freshness filter"}


def explain(
    group: Group, nodes: Mapping[str, ProjectNode], job_names: Mapping[str, str], *, quote: bool = True
) -> Diagnosis:
    """Return a group's root, title and reasons. Without `quote`, no reason holds the message of a result."""
    if not quote:
        group = replace(group, members=tuple(replace(member, message=None) for member in group.members))
    cause, members = group.cause, tuple({member.check: member for member in group.members}.values())
    first = min(members, key=lambda member: (member.bad_at, member.check))
    if self_check := self_check_of(first.check, first.resource):
        latest = max(members, key=lambda member: member.last_bad_at)
        return Diagnosis(first.resource, self_check.title, tuple((latest.message or "").splitlines()), "high")
    root = first.job if cause.aspect is Aspect.JOB else cause.node
    label = first.name if first.kind == CheckKind.JOB else label_of(root, nodes, job_names)
    if cause.aspect is Aspect.OUTAGE:
        label = f"the source {root.split('.')[2]}"
    root_findings = list({member.check: member for member in findings_at_root(group)}.values())
    shown = {member.check for member in root_findings}
    stale = {member.check for member in members if member.check not in shown and _was_not_rebuilt(member)}
    others = [member for member in members if member.active and member.check not in shown and member.check not in stale]

    reasons = [cause.note] if cause.note else []
    if reasons and not quote and _is_access_cause(cause):  # its stored note quotes the error
        reasons = [f"{CONNECTION_FAILED if cause.detail == CONNECTION else ACCESS_DENIED}."]
    if cause.aspect is Aspect.CHANGE and all(_last_passed_before(cause, member) for member in members):
        reasons.append(f"{'These checks' if len(members) > 1 else 'This check'} last passed before that change.")
    if cause.aspect is Aspect.OUTAGE:
        reasons += _outage_reasons(root_findings, label, nodes)
    elif root_findings:
        reasons.append(_root_reason(root_findings, label))
    if cause.aspect is Aspect.JOB:
        reasons.append(_job_reason([member for member in members if member.check not in stale] or members))
    elif others:
        reasons.append(_link_reason(cause, others, label, more=bool(root_findings)))
    onsets = [member.bad_at for member in members if member.check not in stale]
    if len(onsets) > 1 and max(onsets) - min(onsets) <= _SAME_TIME and all(member.good_at for member in members):
        reasons.append("The checks started failing at about the same time.")
    if waiting := sum(each.active and each.check in stale and each.resource != root for each in members):
        reasons.append(f"As a result, {plural(waiting, 'model')} {'are' if waiting > 1 else 'is'} stale.")
    reasons += _source_reasons(group, nodes)
    if cause.via == NOT_TRACED:
        reasons.append(
            "This root cause is less certain: columns could not be traced through a Python model or unparsable SQL."
        )
    if cause.aspect is Aspect.OUTAGE:
        title = _outage_title(root_findings, label, nodes[root].loader if root in nodes else None)
    else:
        title = _title(_most_exact(group), label, root_findings or [first])
    inferred = Diagnosis(root, title, tuple(reasons), confidence(group, root_findings, nodes))
    return inferred if cause.aspect is Aspect.OUTAGE else as_proved(inferred, members, nodes)


def _last_passed_before(change: Suspect, member: GroupedFinding) -> bool:
    return bool(member.good_at) and any(s.key == change.key and not s.has_passed_since for s in member.suspects)


def _most_exact(group: Group) -> Suspect:
    """Return the cause, but call extra rows duplicates if a test of uniqueness shows them."""
    cause = group.cause
    doubled = replace(cause, aspect=Aspect.DUPLICATES)
    tests = (member for member in group.members if member.kind == CheckKind.TEST)
    is_shown = (s.key == doubled.key and s.via != "an aggregate" for test in tests for s in test.suspects)
    return doubled if cause.aspect is Aspect.EXTRA_ROWS and any(is_shown) else cause


def _outage_title(stops: Sequence[GroupedFinding], label: str, loader: str | None) -> str:
    is_stale = any(
        stop.kind == CheckKind.SOURCE_FRESHNESS or any(anomaly.trouble is AnomalyKind.STALE for anomaly in stop.signs)
        for stop in stops
    )
    title = f"Several tables of {label} are stale" if is_stale else f"Rows are missing from several tables of {label}"
    return f"{title} (loaded by {loader})" if loader else title


def _outage_reasons(stops: Sequence[GroupedFinding], label: str, nodes: Mapping[str, ProjectNode]) -> list[str]:
    tables = sorted({label_of(stop.resource, nodes, {}) for stop in stops})
    failing = sorted({label_of(stop.resource, nodes, {}) for stop in stops if stop.active})
    together = f"{plural(len(tables), 'table')} of {label} fell behind together, so check what loads them"
    remaining = [f"Still behind: {join_some(failing, 5)}."] if failing and failing != tables else []
    return [f"{together}: {join_some(tables, 5)}.", *remaining]


def _source_reasons(group: Group, nodes: Mapping[str, ProjectNode]) -> Iterator[str]:
    """Name the sources that could be at fault instead of the root."""
    cause = group.cause
    is_bad_data = cause.aspect is Aspect.CHANGE and all(member.kind != CheckKind.RUN for member in group.members)
    if is_bad_data and (rivals := sorted({nodes[rival.node].label for rival in rival_sources(group, nodes)})):
        yield f"Bad data in {join_some(rivals)} could also explain the failure."
    if sources := sorted(nodes[key].label for key in _possible_sources(group, nodes, cause.aspect)):
        is_edited = any(s.aspect is Aspect.CHANGE for member in group.members for s in member.suspects)
        start = "Look" if is_edited else "No code change explains the failure, so look"
        yield f"{start} first at the source {join_some(sources)}."
    if incomplete := sorted(nodes[key].label for key in _incomplete_sources(group, nodes)):
        yield f"Rows missing from the source {join_some(incomplete)} could also explain the failure."


def _is_access_cause(cause: Suspect) -> bool:
    return cause.aspect is Aspect.JOB and not cause.detail.startswith((SCHEDULER, *_SHARED_CHANGES))


def _with_message(statement: str, message: str) -> str:
    return f"{statement}: {message}" if message else f"{statement}."


def _title(cause: Suspect, label: str, shown_by: list[GroupedFinding]) -> str:
    first = shown_by[0]
    here = [member for member in shown_by if member.resource == cause.node]
    if any(member.kind == CheckKind.RUN for member in here):
        return f"{label} fails to build" + (" after a change" if cause.aspect is Aspect.CHANGE else "")
    if stale := [member for member in here if member.kind == CheckKind.SOURCE_FRESHNESS]:
        if title := _NO_ROWS_TITLES.get(stale[-1].message or ""):
            return title.format(label)
        return f"{label} cannot be read" if stale[0].outcome is Outcome.ERROR else f"{label} is stale"
    seen = {anomaly.trouble for member in here for anomaly in member.signs}
    if cause.aspect is Aspect.MISSING_ROWS and seen == {AnomalyKind.STALE}:
        return f"{label} is stale"
    if cause.aspect is Aspect.VALUES and AnomalyKind.SCHEMA in seen:
        return f"The columns of {label} changed"
    if cause.via == NO_LONGER_READ and not here:
        return f"The column {label}.{cause.detail} may be gone"
    if cause.aspect is Aspect.CHANGE and cause.prior == costs.CHANGED_SQL:
        return f"Checks fail after the compiled SQL of {label} changed"
    if cause.aspect is Aspect.CHECK and first.outcome is Outcome.ERROR and first.kind in _MEASURED_KINDS:
        return f"The {first.kind} {first.name} cannot run"
    if cause.aspect in (Aspect.SLOW, Aspect.NOT_RUN):
        return _title_of_runs(cause, label)
    if cause.aspect is Aspect.JOB:
        if cause.detail == CONNECTION:
            return "The warehouse cannot be reached"
        if cause.detail == SCHEDULER:
            return "Several jobs did not run"
        if cause.detail.startswith(MISTAKE):
            return "Some checks cannot run because their options are invalid"
        if cause.detail.startswith(_SHARED_CHANGES):
            return f"Failures after a change to the {cause.detail}"
        return f"The job {label} failed" if first.kind == CheckKind.JOB else "The warehouse refuses access"
    column = f"{label}.{cause.detail}"
    return {
        Aspect.NULLS: f"Nulls in {column}",
        Aspect.VALUES: f"{column} cannot be read"
        if first.outcome is Outcome.ERROR
        else f"Unexpected values in {column}",
        Aspect.DUPLICATES: f"Duplicate rows in {label}",
        Aspect.MISSING_ROWS: f"Rows are missing from {label}",
        Aspect.EXTRA_ROWS: f"More rows than usual in {label}",
        Aspect.LOAD: f"Unusual data in {label}",
        Aspect.CHANGE: f"Checks fail after a change to {label}",
        Aspect.ERROR: f"{label} cannot be read",
    }.get(cause.aspect, f"{first.name} {'warns' if first.outcome is Outcome.WARN else 'fails'}")


def _title_of_runs(cause: Suspect, label: str) -> str:
    if not cause.node.startswith("job."):
        return f"{label} is {'slow' if cause.aspect is Aspect.SLOW else 'stale'}"
    if cause.aspect is Aspect.SLOW:
        return f"Most models in the job {label} are slow" if cause.detail else f"The job {label} is slow"
    return f"The job {label} no longer builds some models" if cause.detail else f"The job {label} is late"


def _root_reason(root_findings: list[GroupedFinding], label: str) -> str:
    first = min(root_findings, key=lambda member: (member.kind == CheckKind.TEST, member.kind == CheckKind.METRIC))
    if first.kind == CheckKind.RUN:
        return _with_message(f"{label} failed to build", error_messages.headline(first.message))
    if first.kind == CheckKind.SOURCE_FRESHNESS:
        return f"{label} failed its freshness check."
    if first.kind in _MEASURED_KINDS:
        first_line = next(iter((first.message or "").splitlines()), "")
        return _with_message(f"The {first.kind} {first.name} reported a problem", first_line)
    return f"{join_some([member.name for member in root_findings], 2)} failed on {label} itself."


def _was_not_rebuilt(member: GroupedFinding) -> bool:
    return any(anomaly.trouble is AnomalyKind.NOT_REBUILT for anomaly in member.signs)


def _job_reason(members: Sequence[GroupedFinding]) -> str:
    if all(member.kind == CheckKind.JOB for member in members):
        return _with_message(
            "The job itself failed, rather than a model or test", error_messages.headline(members[0].message)
        )
    return f"{plural(len(members), 'failing check')} {'have' if len(members) > 1 else 'has'} this cause."


def _link_reason(cause: Suspect, others: list[GroupedFinding], label: str, *, more: bool) -> str:
    what = {
        Aspect.NULLS: f"{label}.{cause.detail}",
        Aspect.VALUES: f"{label}.{cause.detail}",
        Aspect.CHANGE: f"the change to {label}",
    }.get(cause.aspect, label)
    if cause.via == NOT_TRACED:
        what = label
    count = plural(len(others), "other failing check" if more else "failing check")
    which = "some of those checks" if len(others) > 1 else "that check"
    through = f" The problem reaches {which} through {cause.via}." if cause.via else ""
    is_only_evidence = len(others) > 1 and not more and not cause.note
    meeting = " That is the nearest upstream dependency they all share." if is_only_evidence else ""
    return f"{count} {'is' if len(others) == 1 else 'are'} downstream of {what}.{through}{meeting}"


def suspected_sources(group: Group, nodes: Mapping[str, ProjectNode]) -> list[str]:
    """Return the sources that the reasons tell a person to look at."""
    return sorted(_possible_sources(group, nodes, group.cause.aspect) | _incomplete_sources(group, nodes))


def _incomplete_sources(group: Group, nodes: Mapping[str, ProjectNode]) -> set[str]:
    return _possible_sources(group, nodes, Aspect.MISSING_ROWS) if group.cause.aspect is Aspect.VALUES else set()


def _possible_sources(group: Group, nodes: Mapping[str, ProjectNode], aspect: Aspect) -> set[str]:
    """Return the sources that would explain the findings as well as the root does, if only they had a check."""
    cause = group.cause
    if cause.aspect not in DATA_ASPECTS or (cause.node in nodes and nodes[cause.node].type == "source"):
        return set()
    keys = set(group.suspects)
    for member in group.members:
        link = next((suspect.link for suspect in member.suspects if suspect.key == cause.key), cause.link)
        if aspect in (Aspect.DUPLICATES, Aspect.EXTRA_ROWS):  # either side of a join can double its rows
            link = max(link, costs.PLAUSIBLE)
        keys -= {suspect.key for suspect in member.suspects if suspect.link > link}
    similar = (group.suspects[key] for key in keys if group.suspects[key].aspect is aspect)
    return {s.node for s in similar if s.node in nodes and nodes[s.node].type == "source"}
