"""Decide whether a source is the origin, from the bad rows that were traced to it or from what a monitor saw."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean, pvariance

from riverhead.domain.formats import plural
from riverhead.domain.investigations import Trouble
from riverhead.domain.metrics import ScanKey
from riverhead.domain.runs import Anomaly, AnomalyKind, Window
from riverhead.domain.tables import TypeClass
from riverhead.investigation.bad_loads import estimated, flagged
from riverhead.investigation.core import rows, segments
from riverhead.investigation.core.origins import Origin
from riverhead.investigation.core.rows import Row
from riverhead.investigation.core.segments import Segment
from riverhead.investigation.core.symptoms import Kind, Symptom
from riverhead.investigation.leads import Lead, is_missing
from riverhead.investigation.loads import Load
from riverhead.investigation.probe import Probe
from riverhead.investigation.times import days_of, time_key, write_times

_TROUBLES = {Kind.NULL: Trouble.NULLS, Kind.DUPLICATE: Trouble.DUPLICATES}
_MORE_OFTEN = 1.5
# By how much a count must differ from the usual one, if a monitor has judged it and if none has.
_JUDGED_CHANGE, _UNJUDGED_CHANGE = 0.03, 0.3
_MIN_T, _UNJUDGED_FACTOR = 4, 3


def origin_of_rows(probe: Probe, lead: Lead) -> Origin | None:
    """Return a source as the origin of the rows that were traced to it, unless such rows are usual there."""
    node, symptom, key = lead.node, lead.symptom, time_key(probe, lead.node)
    # Rows that are bad only for what was made of them are known by their keys alone.
    symptom = symptom if symptom.condition or symptom.kind is Kind.DUPLICATE else symptom._replace(condition=lead.among)
    load = Load(probe, node, key, days_of(lead.rows, key), symptom)
    usual = load.usual_rate
    if usual is None and symptom.kind is Kind.NULL:
        usual = _stored_null_rate(load, symptom.columns[0])
    if not load.bad_rows or load.bad_rows < _MORE_OFTEN * (usual or 0) * load.rows:
        return None
    is_seen = any(each.resource == node and each.signs for each in probe.case.active)
    are_copies = symptom.kind is Kind.DUPLICATE and rows.are_copies(lead.rows, write_times(probe, node))
    if lead.is_weak and usual is None and not (is_seen or are_copies):
        return None
    origin = flagged(load, _TROUBLES.get(symptom.kind, Trouble.VALUES), symptom.columns, _is_bad, usual or 0)
    if not lead.symptom.condition and symptom.kind is Kind.VALUE and lead.bad_rows > load.bad_rows:
        origin = origin._replace(bad_rows=lead.bad_rows, is_estimate=True)
    if symptom.kind is Kind.DUPLICATE and not are_copies:
        count, key_text = origin.bad_rows or 0, " and ".join(symptom.columns)
        verb = "is" if count == 1 else "are"
        origin = origin._replace(text=f"{plural(count, 'value')} of {key_text} {verb} in more than one row.")
    return origin._replace(trail=lead.trail, share=lead.share)


def origin_of_anomalies(
    probe: Probe, node: str, anomalies: Sequence[Anomaly], key: ScanKey, window: Window | None, *, is_judged: bool
) -> Origin | None:
    """Return a source as the origin if its load shows one of these anomalies. A monitor may have judged it already."""
    present = probe.columns(node)
    kinds = {each.trouble for each in anomalies if not each.column}
    nulls = [each.column for each in anomalies if each.trouble is AnomalyKind.NULLS and each.column in present]
    repeated = [each.column for each in anomalies if each.trouble is AnomalyKind.MORE_ROWS]
    symptom, choices = None, probe.case.choices.get(node)
    if repeated:
        plain = [name for name, each in present.items() if each.type_class is not TypeClass.OTHER]
        whole_row = tuple(name for name in plain if name not in write_times(probe, node))
        symptom = Symptom(node, Kind.DUPLICATE, (choices.key.lower(),) if choices and choices.key else whole_row)
    elif nulls and AnomalyKind.FEWER_ROWS not in kinds:
        symptom = Symptom(node, Kind.NULL, (nulls[0],), is_missing(probe, node, nulls[0], or_blank=True))
    load = Load(probe, node, key, window, symptom)
    usual_rows, least = load.usual_rows, _JUDGED_CHANGE if is_judged else _UNJUDGED_CHANGE
    least = least if is_judged else max(least, _MIN_T / math.sqrt(usual_rows or 1))  # a few rows vary by chance
    change = load.rows / usual_rows - 1 if usual_rows else 0

    if not load.rows and (least < 1 or is_judged) and (usual_rows or is_judged):
        since = f" since {load.window[0]:%Y-%m-%d %H:%M} UTC" if load.window else ""
        trouble, text = Trouble.NO_LOAD, f"No rows have been loaded{since}."
        if load.usual_rate is None and AnomalyKind.STALE not in kinds:  # the rows of earlier loads are gone too
            trouble = Trouble.MISSING_ROWS
            text = f"The table has no rows{since}, and none in the days before." if since else "The table is empty."
        return estimated(load, trouble, None, Segment(), usual_rows or 0, ())._replace(text=text)
    if symptom:
        usual = load.usual_rate or (_stored_null_rate(load, nulls[0]) if symptom.kind is Kind.NULL else 0) or 0
        if load.bad_rows > _MORE_OFTEN * usual * load.rows + (0 if is_judged else 3 + 0.01 * load.rows):
            return flagged(load, _TROUBLES[symptom.kind], symptom.columns, _is_bad, usual)
    if AnomalyKind.MORE_ROWS in kinds and usual_rows and change >= least:
        return estimated(load, Trouble.EXTRA_ROWS, None, Segment(), load.rows - usual_rows, load.now)

    gone = load.lost_segment(-change)
    is_short = change <= -least and (AnomalyKind.FEWER_ROWS in kinds or -change >= (gone.bad_share or 2) / 2)
    if not is_short:
        columns = dict.fromkeys(each.column for each in anomalies if each.column in probe.readable(node))
        found = [each for column in columns for each in _changed_values(load, column, is_judged=is_judged)]
        if found:
            return max(found, key=lambda each: each[0])[1]
    is_seen_gone = is_judged and any(each.trouble is AnomalyKind.FEWER_ROWS for each in anomalies)
    shares = {name.lower() for name in choices.segments} & {each.column for each in anomalies} if choices else set()
    is_watched = is_judged and any(each.column in shares for each in gone.conditions)
    if not (is_short or (gone.conditions and (is_seen_gone or is_watched))):
        return None
    share = gone.bad_share or 0
    lost = load.rows * share / max(1 - share, 0.01) if gone.conditions else (usual_rows or 0) - load.rows
    gone = gone._replace(bad_share=1) if gone.conditions else gone
    return estimated(load, Trouble.MISSING_ROWS, None, gone, lost, load.now)


def _changed_values(load: Load, column: str, *, is_judged: bool) -> Iterator[tuple[float, Origin]]:
    """Yield the ways in which a column's values differ from earlier ones, each with how clear it is."""
    now, usual = [row[column] for row in load.now], load.usual_shares.get((column,), {})
    is_code = not any(map(rows.is_number, now)) or (len(usual) <= segments.FEW_VALUES and sum(usual.values()) > 0.95)
    if is_code and (surging := segments.surging_values(usual, list(map(rows.label, now)))):
        share = sum(usual.get((value,), 0) for value in surging)
        trouble = Trouble.NULLS if surging == {None} else Trouble.VALUES
        yield math.inf, flagged(load, trouble, [column], lambda row: rows.label(row[column]) in surging, share)
        return
    rate = load.stored.get(("nonpositive_percent", column, None))
    rate = fmean(rows.is_not_positive(row[column]) for row in load.earlier) if load.earlier else rate and rate / 100
    if rate is not None and sum(map(rows.is_not_positive, now)) >= (3 * rate + 0.005) * len(now) + 3:
        yield math.inf, flagged(load, Trouble.VALUES, [column], lambda row: rows.is_not_positive(row[column]), rate)
        return

    # Without earlier rows there is only the typical size that a monitor stored, which is a mean of roots.
    def score(row: Row) -> float | None:
        size = rows.size(row[column])
        return size if load.earlier or size is None else math.exp(size / 2)

    after, before = ([each for each in map(score, group) if each is not None] for group in (load.now, load.earlier))
    typical = load.stored.get(("typical_size", column, None))
    if len(after) < 2 or not (len(before) > 1 or typical):
        return
    usual_score = fmean(before) if before else math.sqrt(typical or 0)
    shift = fmean(after) - usual_score
    noise = math.sqrt(pvariance(after) / len(after) + (pvariance(before) / len(before) if before else 0))
    conditions = load.conditions(score, [column], usual_score)
    if not (conditions or abs(shift) > _MIN_T * noise):
        return
    scored = load.scored(load.now, score)
    inside = [each for each in scored if segments.holds(conditions, each.labels)]
    earlier = [each for each in load.scored(load.earlier, score) if segments.holds(conditions, each.labels)]
    level, old = segments.mean_score(inside), segments.mean_score(earlier) if earlier else usual_score
    times = math.exp(level - old) if before else (level / old) ** 2
    count = round(sum(each.weight for each in inside))
    if not is_judged and 1 / _UNJUDGED_FACTOR < times < _UNJUDGED_FACTOR:
        return
    segment = Segment(conditions, 1, 0) if conditions else Segment()
    origin = estimated(load, Trouble.VALUES, column, segment, count, load.now)
    factor = f"{times:.2g} times" if times < 100 else f"{times:,.0f} times"
    text = f"In about {count:,} rows, {origin.column} is typically {factor} its usual size."
    yield abs(math.log(times)) * math.sqrt(count), origin._replace(text=text)


def _stored_null_rate(load: Load, column: str) -> float | None:
    stored = (load.stored.get((metric, column, None)) for metric in ("missing_percent", "null_percent"))
    return next((percent / 100 for percent in stored if percent is not None), None)


def _is_bad(row: Row) -> bool:
    return bool(row["rh_bad"])
