"""Find the origin of what a monitor, a metric or an error reported. These name no rows, but a time or a column."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta

from sqlglot import exp

from riverhead.domain.incidents import Aspect, GroupedFinding
from riverhead.domain.metrics import ScanKey
from riverhead.domain.runs import Anomaly, AnomalyKind, Window
from riverhead.domain.tables import TypeClass
from riverhead.incidents.core.evidence import onset
from riverhead.investigation import sources
from riverhead.investigation.core.origins import Origin, schema_change
from riverhead.investigation.edits import Edits, Figure, moved
from riverhead.investigation.inputs import Inputs
from riverhead.investigation.probe import Probe, where
from riverhead.investigation.times import during, filter_of, time_key
from riverhead.lineage.relation import Ref

_DAY = timedelta(days=1)
_MAX_SOURCES = 3
_MATERIAL_ROWS, _MATERIAL_SIZE = 0.02, 0.1
_DIRECTIONS = {AnomalyKind.FEWER_ROWS: -1, AnomalyKind.STALE: -1, AnomalyKind.MORE_ROWS: 1}


def recent_days(finding: GroupedFinding) -> Window:
    """Return the whole days whose rows a nightly load brought between a check's last pass and its failure."""
    start, end = (datetime.combine(each.date(), time(), UTC) for each in onset(finding))
    return min(start, end - _DAY), end


def scope_of(probe: Probe, finding: GroupedFinding) -> tuple[ScanKey, Window | None]:
    """Return how a finding's monitor dates and filters the rows, and the buckets that it found bad."""
    progress = probe.case.monitors.get(finding.check)
    if not (progress and progress.resolved and progress.bad_since):
        return ScanKey(), None
    key, end = progress.resolved.scan_key, progress.bad_until or progress.resolved.end
    return key, (progress.bad_since, end) if key.time_column and progress.bad_since < end else None


def origin_at_source(probe: Probe, finding: GroupedFinding) -> Origin | None:
    """Return what is wrong with a source whose own monitor fails."""
    node, progress = finding.resource, probe.case.monitors.get(finding.check)
    if progress and any(sign.trouble is AnomalyKind.SCHEMA for sign in finding.signs):
        old, now = {name.lower(): name for name, _ in progress.accepted or ()}, probe.columns(node)
        gone, new = [old[name] for name in old if name not in now], [now[name].name for name in now if name not in old]
        retyped = [now[sign.column].name for sign in finding.signs if sign.column in now and sign.column in old]
        return schema_change(node, gone, new, retyped) if gone or retyped else None
    key, window = scope_of(probe, finding)
    if key.time_column and not window:
        return None
    return sources.origin_of_anomalies(probe, node, finding.signs, key, window, is_judged=True)


def named_columns(finding: GroupedFinding) -> list[Ref]:
    """Return the columns that a failing query needs from a source or from an edited model, the nearest first."""
    edited = {each.node for each in finding.suspects if each.aspect is Aspect.CHANGE}
    named = (each for each in finding.suspects if each.aspect is Aspect.VALUES and each.detail and not each.link)
    named = (each for each in named if each.node in edited or each.node.startswith("source."))
    return [(each.node, each.detail) for each in sorted(named, key=lambda each: each.distance) if finding.good_at]


def origins_of_error(probe: Probe, finding: GroupedFinding, edits: Edits) -> Iterator[Origin]:
    """Yield the tables that have lost a column which the finding's query needs."""
    case, is_edited = probe.case, any(each.aspect is Aspect.CHANGE for each in finding.suspects)
    for node, column in named_columns(finding):
        origin = edits.cause_of_lost_column(node, column)
        if case.is_origin(node) and column not in probe.columns(node):
            watching = (each for each in case.active if each.resource == node and each.check in case.monitors)
            changed = [each for each in watching if any(sign.trouble is AnomalyKind.SCHEMA for sign in each.signs)]
            # A column that only an edit has asked for may never have been there.
            unseen = None if is_edited else schema_change(node, [column], [])
            origin = origin_at_source(probe, changed[0]) if changed else unseen
        if origin:
            yield origin._replace(trail=(node, finding.resource))


def figure_of(probe: Probe, finding: GroupedFinding) -> Figure | None:
    """Return the figure of a model that its monitor or metric found off."""
    node, (key, window), dialect = finding.resource, scope_of(probe, finding), probe.dialect
    rows = f"FROM {probe.table(node)} AS t{where(rows_watched(probe, node, key, window))}"
    for sign in sorted(finding.signs, key=lambda each: bool(each.column)):
        if direction := _DIRECTIONS.get(sign.trouble):
            return moved("the count of rows", f"SELECT COUNT(*) {rows}", _MATERIAL_ROWS, direction)
        if sign.column in probe.readable(node, [sign.column]):
            column = probe.column(node, sign.column)
            if probe.columns(node)[sign.column].type_class is not TypeClass.NUMBER:
                return moved(
                    f"the count of values of {sign.column}", f"SELECT COUNT(DISTINCT {column}) {rows}", _MATERIAL_SIZE
                )
            size = dialect.render(dialect.as_double(exp.Abs(this=exp.var(column))))
            return moved(f"the mean size of {sign.column}", f"SELECT AVG({size}) {rows}", _MATERIAL_SIZE)
    return None


def rows_watched(probe: Probe, node: str, key: ScanKey, window: Window | None) -> str:
    return during(probe, node, key, window)[0] if window else filter_of(key)


def origins_of_move(probe: Probe, finding: GroupedFinding, inputs: Inputs) -> Iterator[Origin]:
    """Yield the loads upstream of a model that move its count of rows or its values."""
    node, case = finding.resource, probe.case
    asked: dict[str, list[Anomaly]] = {}
    for sign in finding.signs:
        direction = _DIRECTIONS.get(sign.trouble)
        above = inputs.columns_above(node, [sign.column] if sign.column else [])
        carrying = inputs.carrying_rows(node, direction) if direction else []
        for each in dict.fromkeys([*carrying, *above]):
            # A table that is here for no column is counted or summed, so any change in its rows matters.
            rows = direction if each in carrying else None if above[each] else 0
            if case.is_origin(each):
                either = [AnomalyKind.FEWER_ROWS, AnomalyKind.MORE_ROWS] if rows == 0 else []
                kinds = [AnomalyKind.MORE_ROWS if rows == 1 else AnomalyKind.FEWER_ROWS] if rows else either
                asked.setdefault(each, []).extend(map(Anomaly, kinds))
                asked[each] += (Anomaly(AnomalyKind.VALUES, name) for name in above.get(each, []))

    seen = {each.resource: each for each in case.active if each.resource in asked and each.check in case.monitors}
    for source in sorted(asked, key=lambda each: each not in seen)[:_MAX_SOURCES]:
        is_judged, key = source in seen, time_key(probe, source)
        key, window = scope_of(probe, seen[source]) if is_judged else (key, scope_of(probe, finding)[1])
        signs = asked[source]
        if is_judged:  # only what the source's own monitor saw counts as judged
            moves = {_DIRECTIONS.get(each.trouble) for each in signs} - {None}
            columns, signs = {each.column for each in signs} - {""}, list(seen[source].signs)
            if not any(_DIRECTIONS.get(each.trouble) in moves or each.column in columns for each in signs):
                continue
        window = window or recent_days(finding)
        if origin := sources.origin_of_anomalies(probe, source, signs, key, window, is_judged=is_judged):
            yield origin._replace(trail=(source, node))
