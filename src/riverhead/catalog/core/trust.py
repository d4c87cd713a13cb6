"""Compute trust scores, from 0 to 100."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from riverhead.domain.formats import join_some, plural
from riverhead.domain.resources import Deduction, Trust
from riverhead.domain.runs import Outcome

_POINTS_FOR_CHECKS = 50
_POINTS_FOR_COVERAGE = (20, 10, 5)  # with no quality dimension tested, with one, and with two
_POINTS_PER_INCIDENT, _MAX_DIRECT, _MAX_UPSTREAM = 10, 2, 3
_CAPS = {**dict.fromkeys((Outcome.ERROR, Outcome.FAIL), (49, "a failing check")), Outcome.WARN: (79, "a warning")}
_CAP_FOR_INCIDENTS = 79, "an active incident"
_HEALTH = {Outcome.PASS: 1.0, Outcome.WARN: 0.5}

Place = tuple[int, str]  # a vertex of lineage, and one of its columns or ""


class CheckStatus(NamedTuple):
    """A check that has passed or is failing."""

    name: str
    context: str
    outcome: Outcome
    covers: str | None  # the quality dimension that it tests


def score_resources(
    resources: Iterable[tuple[int, str, int, str]],
    checks: Iterable[tuple[int, Collection[str], CheckStatus]],
    incidents: Mapping[Place, set[str]],
    children: Mapping[int, list[int]],
) -> dict[int | None, Trust]:
    """Return the score of each resource that has checks, by key. Each resource is a key, type, vertex and column.

    Each check comes with its vertex and columns. A column's checks also count for its table. A table's incidents also
    count for everything downstream, and for its own columns unless they are on other columns.
    """
    checks_at = defaultdict(list)
    for vertex, columns, check in checks:
        for name in {"", *columns}:
            checks_at[vertex, name].append(check)
    on_table = {vertex: names for (vertex, column), names in incidents.items() if not column}
    above = _incidents_upstream(children, on_table)
    on_columns = {(vertex, name) for (vertex, column), names in incidents.items() if column for name in names}
    by_place: dict[Place, Trust] = {}
    scores: dict[int | None, Trust] = {}
    for key, kind, vertex, column in resources:
        if (at := (vertex, column)) in checks_at:
            if at not in by_place:
                of_table = {name for name in on_table.get(vertex, ()) if (vertex, name) not in on_columns}
                upstream = (above.get(vertex, set()) | of_table) - incidents.get(at, set())
                holds_data = not column and kind != "job"
                by_place[at] = _score(checks_at[at], incidents.get(at, ()), upstream, holds_data=holds_data)
            scores[key] = by_place[at]
    return scores


def _incidents_upstream(children: Mapping[int, list[int]], on_vertex: Mapping[int, set[str]]) -> dict[int, set[str]]:
    """Return the incidents upstream of each vertex.

    The walk stops at a vertex that already has as many as can count, so that many incidents cost little more than few.
    """
    above = defaultdict[int, set[str]](set)
    for name, start in sorted((name, vertex) for vertex, names in on_vertex.items() for name in names):
        for vertex in (queue := list(children.get(start, ()))):
            if name not in above[vertex] and len(above[vertex]) < _MAX_UPSTREAM + len(on_vertex.get(vertex, ())):
                above[vertex].add(name)
                queue += children.get(vertex, ())
    return above


def _score(
    checks: Sequence[CheckStatus], direct: Collection[str], upstream: Collection[str], *, holds_data: bool
) -> Trust:
    """Score one resource. `direct` and `upstream` are the names of the active incidents on it and upstream of it."""
    deductions = _deductions_for_checks(checks)
    kinds = len({check.covers for check in checks if check.covers})
    if holds_data and kinds < len(_POINTS_FOR_COVERAGE):
        reason = f"tests cover only {plural(kinds, 'kind')} of data problem" if kinds else "the data is not tested"
        deductions.append(Deduction(_POINTS_FOR_COVERAGE[kinds], reason))
    for names, limit, where in ((direct, _MAX_DIRECT, "on this resource"), (upstream, _MAX_UPSTREAM, "upstream")):
        if counted := sorted(names)[:limit]:
            reason = f"{'incidents' if len(counted) > 1 else 'an incident'} {where}: {', '.join(counted)}"
            deductions.append(Deduction(_POINTS_PER_INCIDENT * len(counted), reason))
    return _capped(deductions, (check.outcome for check in checks), has_incident=bool(direct or upstream))


def trust_of_project(scores: Sequence[tuple[int, str]], outcomes: Iterable[Outcome]) -> Trust:
    """Return the mean of the resources' scores, under the same caps. Each score comes with its resource's name."""
    lowest = [name for score, name in sorted(scores) if score < 100]
    lost = round(100 - fmean(score for score, _ in scores))
    reason = f"the score is the average of {plural(len(scores), 'resource')}; lowest scoring: {join_some(lowest)}"
    return _capped([Deduction(lost, reason)] if lost else [], outcomes)


def _deductions_for_checks(checks: Sequence[CheckStatus]) -> list[Deduction]:
    """Return the deductions for failing checks. Each context weighs the same, however many checks it has."""
    if all(check.outcome is Outcome.PASS for check in checks):
        return []
    of_context = defaultdict(list)
    for check in checks:
        of_context[check.context].append(check)
    deductions = []
    for context, group in sorted(of_context.items()):
        if bad := sorted(check.name for check in group if check.outcome.is_bad):
            lost = _POINTS_FOR_CHECKS / len(of_context) * (1 - fmean(_HEALTH.get(check.outcome, 0) for check in group))
            reason = f"{len(bad)} of {plural(len(group), f'{context} check')} not passing: {join_some(bad)}"
            deductions.append(Deduction(max(1, round(lost)), reason))
    return deductions


def _capped(deductions: list[Deduction], outcomes: Iterable[Outcome], *, has_incident: bool = False) -> Trust:
    score = max(0, 100 - sum(each.points for each in deductions))
    caps = [_CAPS.get(outcome, (100, "")) for outcome in outcomes] + [_CAP_FOR_INCIDENTS] * has_incident
    cap, what = min(caps, default=(100, ""))
    if score > cap:
        deductions = [*deductions, Deduction(score - cap, f"{what} caps the score at {cap}")]
    return Trust(min(score, cap), tuple(deductions))
