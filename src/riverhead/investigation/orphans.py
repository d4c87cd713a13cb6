"""Decide whether keys that match nothing are wrong themselves, or the rows that they refer to are lost."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from sqlglot import exp

from riverhead.domain.formats import join_some, plural
from riverhead.domain.incidents import GroupedFinding
from riverhead.domain.investigations import Condition, Trouble
from riverhead.domain.metrics import ROW_COUNT
from riverhead.domain.runs import Anomaly, AnomalyKind
from riverhead.incidents.core.evidence import onset
from riverhead.investigation import sources
from riverhead.investigation.core.origins import Origin
from riverhead.investigation.core.rows import label
from riverhead.investigation.core.segments import MAX_VALUES, Segment
from riverhead.investigation.leads import Lead
from riverhead.investigation.monitored import origin_at_source, recent_days
from riverhead.investigation.probe import Probe
from riverhead.investigation.times import during, time_key
from riverhead.lineage.relation import Ref
from riverhead.monitors.core.choices import is_sensitive
from riverhead.privacy.core.values import kind_of_column

_LOST = (AnomalyKind.FEWER_ROWS, AnomalyKind.STALE)


def origin_of_orphans(
    probe: Probe, finding: GroupedFinding, child: Lead, lost: Sequence[Ref], values: Sequence[Any]
) -> Origin | None:
    """Return the origin, given the orphans in their source, and the path of the parent's key from its own."""
    node, column = lost[0]
    watched = [each for each in probe.case.active if each.resource == node and each.signs]
    for each in watched:
        is_related = any(sign.trouble in _LOST or sign.column == column for sign in each.signs)
        if is_related and (origin := origin_at_source(probe, each)):
            return origin if origin.segment.conditions else _with_keys(probe, origin, column, values)

    child_key, (good_at, _) = time_key(probe, child.node), onset(finding)
    name, old_keys = probe.column(child.node, child.symptom.columns[0]), 0
    if child_key.time_column and finding.good_at and child.symptom.condition:
        start, _ = recent_days(finding)
        earlier, _ = during(probe, child.node, child_key, (start.replace(year=start.year - 1, day=1), start))
        are_old = f"{child.symptom.condition} AND {earlier}"
        sql = f"SELECT COUNT(DISTINCT {name})\nFROM {probe.table(child.node)} AS t\nWHERE {are_old}"
        old_keys = probe.ask(child.node, sql, ["keys"])[0]["keys"]
        probe.answer(
            f"{old_keys:,} of the {plural(len(values), 'key')} are in rows from before {good_at:%Y-%m-%d}, too."
        )

    facts = _parent_facts(probe, node, column)
    rows_before = probe.case.earlier.get(node, {}).get((ROW_COUNT, "", None))
    has_shrunk = rows_before is not None and facts["rows"] < rows_before
    # Keys that had a match when the check last passed have not changed, so their parents have.
    if has_shrunk or 2 * old_keys > len(values):
        is_rekeyed = rows_before == facts["rows"]
        trouble, what = (Trouble.VALUES, "changed") if is_rekeyed else (Trouble.MISSING_ROWS, "lost")
        spelled = probe.columns(node)[column].name
        count = round(rows_before - facts["rows"]) if has_shrunk and rows_before else len(values)
        text = "" if has_shrunk else f"It has {what} {plural(count, 'value')} of {spelled} that other rows refer to."
        origin = Origin(node, trouble, text, spelled if is_rekeyed else None, bad_rows=count)
        return origin if is_rekeyed else _with_keys(probe, origin, column, values)

    if all(isinstance(each, date) for each in values):  # no row is to blame for the day that it is dated
        start, end = recent_days(finding)
        days = sorted(filter(None, map(label, values)))
        is_recent = f"{start:%Y-%m-%d}" <= days[0] <= days[-1] <= f"{end:%Y-%m-%d}"
        return Origin(node, Trouble.MISSING_ROWS, f"It has no rows for {join_some(days)}.") if is_recent else None
    lengths = [len(label(each) or "") for each in values]
    look_wrong = 2 * sum(not facts["shortest"] <= each <= facts["longest"] for each in lengths) > len(values)
    key = time_key(probe, node)
    is_few = len(values) <= MAX_VALUES and child.bad_rows > len(values)
    if key.time_column and not (look_wrong or is_few):  # new keys may be those of new parents that did not arrive
        signs = [Anomaly(AnomalyKind.FEWER_ROWS)]
        if origin := sources.origin_of_anomalies(probe, node, signs, key, recent_days(finding), is_judged=False):
            return origin
    is_steady = rows_before == facts["rows"] and not key.time_column
    return sources.origin_of_rows(probe, child) if look_wrong or is_few or is_steady else None


def _parent_facts(probe: Probe, node: str, column: str) -> dict[str, int]:
    length = probe.dialect.render(probe.dialect.length(probe.dialect.as_text(exp.var(probe.column(node, column)))))
    sql = f"SELECT COUNT(*), MIN({length}), MAX({length})\nFROM {probe.table(node)} AS t"
    facts = {name: int(value or 0) for name, value in probe.ask(node, sql, ["rows", "shortest", "longest"])[0].items()}
    probe.answer(
        f"It has {plural(facts['rows'], 'row')}, with keys of {facts['shortest']} to {facts['longest']} characters."
    )
    return facts


def _with_keys(probe: Probe, origin: Origin, column: str, values: Sequence[Any]) -> Origin:
    """Name a few lost rows by their keys."""
    labels = sorted(filter(None, map(label, values)))
    is_whole = (
        origin.trouble is Trouble.MISSING_ROWS and len(labels) <= MAX_VALUES and (origin.bad_rows or 0) <= len(labels)
    )
    if not is_whole or is_sensitive(column) or kind_of_column(column, labels):
        return origin
    condition = Condition(probe.columns(origin.node)[column].name, tuple(labels))
    return origin._replace(segment=Segment((condition,), 1, 0))
