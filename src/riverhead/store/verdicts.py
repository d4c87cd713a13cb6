"""Read and write the verdicts on points.

Nearly all verdicts are routine: the value is in or near its range, or the monitor is still learning. One
such verdict is kept in its point's row, as rounded numbers and the key of a form, from which its sentence is rebuilt.
Any other verdict has a row of its own in `verdicts`.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec.structs import astuple
from sqlalchemy import ColumnElement, Connection, Select, Table, case, null, select

from riverhead.detect.sentences import EXCLUDED, FRESH_VIEW, against_range, rebuilt_early
from riverhead.domain.metrics import JudgedSeries, Series, Shape, State, StoredPoint, Verdict
from riverhead.domain.pipeline import PIPELINE_METRICS
from riverhead.domain.series import shape_of
from riverhead.store.functions import time_at
from riverhead.store.rows import batches, delete_rows, fetch_in, insert_rows, shared_keys, update_rows
from riverhead.store.schema import checks, point_details, points, series, verdict_forms, verdicts
from riverhead.store.series import POINT, SERIES, PointDetails, detail_keys

_DIGITS = 4  # the fewest that are kept of a routine verdict's numbers, and of the differences between them
_MAX_DECIMALS = 15
_SCORE_SCALE = 1_000.0
_EDGES = {"both": (True, True), "low": (True, False), "high": (False, True)}
_DUE = "due"  # in place of edges: the value is an age, and `high` is the age at which a rebuild is due
_IN_POINT = ("form_id", "detail_id", "expected", "low", "high", "score")
_NO_NUMBERS = (None, None, None, None)

Expression = ColumnElement[Any]
Numbers = tuple[float | None, ...]


class VerdictSource(NamedTuple):
    """This is one of the two places that verdicts are in. A query joins `table` to points and their details."""

    table: Table  # it has `check_id`, `state` and `sentence`
    on: ColumnElement[bool]
    expected: Expression
    low: Expression
    high: Expression
    score: Expression
    spread: Expression
    trained_on: Expression
    trained_from: Expression
    phrase: tuple[Expression, Expression]

    @property
    def columns(self) -> tuple[Expression, ...]:
        """Return the columns that `read_verdict` takes."""
        numbers = (self.expected, self.low, self.high, self.score, self.spread, self.trained_on)
        return (*self.table.c["state", "sentence"], *numbers, *self.phrase)


_p, _f, _v = points.c, verdict_forms.c, verdicts.c
SOURCES = (
    VerdictSource(
        verdict_forms,
        _f.id == _p.form_id,
        expected=_p.expected / _f.scale,
        low=_p.low / _f.scale,
        high=_p.high / _f.scale,
        score=_p.score / _SCORE_SCALE,
        spread=case((_p.score >= 0, _p.high - _p.expected), else_=_p.expected - _p.low) / _f.scale / _f.sensitivity,
        trained_on=point_details.c.trained_on,
        trained_from=point_details.c.trained_from,
        phrase=(_f.shape, _f.edges),
    ),
    VerdictSource(
        verdicts,
        (_v.series_id == _p.series_id) & (_v.bucket_end == _p.bucket_end),
        **{name: _v[name] for name in ("expected", "low", "high", "score", "spread", "trained_on")},
        trained_from=time_at(_v.trained_from),
        phrase=(null(), null()),
    ),
)
VERDICT_WIDTH = len(SOURCES[0].columns)


class _Form(NamedTuple):
    """This is a row of `verdict_forms`, without its keys."""

    state: State
    sentence: str
    shape: Shape | None = None
    edges: str | None = None
    scale: float = 1.0
    sensitivity: float = 1.0


def read_verdict(value: float, columns: Sequence[Any]) -> Verdict:
    state, sentence, expected, low, high, score, spread, trained_on, shape, edges = columns
    if edges == _DUE:
        sentence = rebuilt_early(value, high)
    elif shape:
        sentence = _phrase(value, low, high, Shape(shape), edges) + sentence
    return Verdict(State(state), sentence, expected, low, high, score, spread, trained_on or 0)


def load_judged(db: Connection, check_id: int, after: datetime) -> list[JudgedSeries]:
    """Return the points that end after a time, with a check's verdicts on them."""
    pairs: dict[int, list[tuple[StoredPoint, Verdict]]] = {}
    for source in SOURCES:
        query = _judged_by([check_id], source, *POINT, *source.columns).where(_p.bucket_end > after)
        for row in db.execute(query):
            point = StoredPoint(*row[: len(POINT)])
            pairs.setdefault(point.series_id, []).append((point, read_verdict(point.value, row[len(POINT) :])))
    found = []
    for row in fetch_in(db, select(*SERIES).order_by(series.c.id), series.c.id, sorted(pairs)):
        in_order = sorted(pairs.pop(row.id), key=lambda pair: pair[0].end)
        found.append(JudgedSeries(Series(*row), [point for point, _ in in_order], [each for _, each in in_order]))
    return found


def series_judged_by(db: Connection, check_ids: Collection[int]) -> set[int]:
    queries = (_judged_by(batch, source, _p.series_id) for batch in batches(check_ids) for source in SOURCES)
    return {key for query in queries for key in db.scalars(query.distinct())}


def save_verdicts(db: Connection, judged: Collection[tuple[int, JudgedSeries]]) -> None:
    """Save the verdicts that have changed. Each series is paired with the key of the check that judged it."""
    judged = [(check_id, each) for check_id, each in judged if each.points]
    routine = _save_routine(db, judged)
    stored = {row[:3]: row[3:] for row in _rows_of(db, select(verdicts), verdicts, judged)}
    new, outdated, names = [], [], verdicts.c.keys()
    for check_id, each in judged:
        in_points = routine.get((each.series.id, check_id), ())
        for point, verdict in zip(each.points, each.verdicts, strict=True):
            key = (each.series.id, point.end, check_id)
            values = None if point.end in in_points else (*astuple(verdict), each.trained_from)
            if values != (old := stored.get(key)):
                outdated += [dict(zip(names, key, strict=False))] if old else []
                new += [dict(zip(names, key + values, strict=True))] if values else []
    delete_rows(db, verdicts, outdated)
    insert_rows(db, verdicts, new)


def _save_routine(db: Connection, judged: Sequence[tuple[int, JudgedSeries]]) -> dict[tuple[int, int], set[datetime]]:
    """Save verdicts in their points' rows where possible. Return those points' ends, by series and check."""
    query = select(*_p["series_id", "bucket_end", *_IN_POINT], _f.check_id).outerjoin(verdict_forms, SOURCES[0].on)
    stored = {row[:2]: row[2:] for row in _rows_of(db, query, points, judged)}
    rows = fetch_in(db, select(point_details), point_details.c.id, {row[1] for row in stored.values()} - {None})
    details = {row[0]: row[1:4] for row in rows}
    wanted: dict[tuple[int, datetime], tuple[tuple[Any, ...] | None, PointDetails | None, Numbers]] = {}
    saved: dict[tuple[int, int], set[datetime]] = {}
    for check_id, each in judged:
        ends = saved[each.series.id, check_id] = set()
        shape = _shape(each)
        for point, verdict in zip(each.points, each.verdicts, strict=True):
            key = (each.series.id, point.end)
            if key in wanted or (old := stored.get(key)) is None or old[-1] not in (None, check_id):
                continue  # the row has another check's verdict
            measured = details.get(old[1])  # the points of pipeline metrics have no details
            if packed := _pack(point.value, shape, verdict, keeps_spread=bool(measured)):
                trained = measured and PointDetails._make((*measured, verdict.trained_on, each.trained_from))
                wanted[key] = (check_id, *packed[0]), trained, packed[1]
                ends.add(point.end)
            elif old[-1]:
                wanted[key] = None, measured and PointDetails(*measured), _NO_NUMBERS
    forms = dict.fromkeys(form for form, _, _ in wanted.values() if form)
    among = _f.check_id.in_({form[0] for form in forms}), _f.sentence.in_({form[2] for form in forms})
    form_keys = shared_keys(db, verdict_forms, forms, *among)
    keys = detail_keys(db, (each for _, each, _ in wanted.values() if each))
    new = ((key, (form and form_keys[form], its and keys[its], *rest)) for key, (form, its, rest) in wanted.items())
    names = ("series_id", "bucket_end", *_IN_POINT)
    update_rows(db, points, (dict(zip(names, key + row, strict=True)) for key, row in new if row != stored[key][:-1]))
    return saved


def _shape(judged: JudgedSeries) -> Shape:
    if judged.series.slicing_digest:
        return shape_of(judged.series.metric, in_buckets=judged.points[0].start is not None)
    return PIPELINE_METRICS[judged.series.metric].shape


@lru_cache(maxsize=1_024)  # many series are constant, and have the same verdicts
def _pack(value: float, shape: Shape, verdict: Verdict, *, keeps_spread: bool) -> tuple[_Form, Numbers] | None:
    """Return the form and the numbers of a routine verdict. A form never quotes a value, which may be personal."""
    state, sentence, expected, low, high, score, spread, _ = astuple(verdict)
    if (expected, low, high, score) == _NO_NUMBERS:
        is_plain = verdict in (EXCLUDED, FRESH_VIEW) or sentence.startswith("Still learning")
        return (_Form(state, sentence), _NO_NUMBERS) if is_plain else None
    if high and expected is None and verdict == Verdict(State.NORMAL, rebuilt_early(value, high), high=high):
        return _Form(state, "", shape, _DUE), (None, None, high, None)
    # Z-scores stay exact, so that they can be compared with Elementary's.
    if state.is_bad or state is State.LEARNING or None in (expected, low, high, score, spread) or "z-score" in sentence:
        return None
    if not math.isfinite((high - low + expected + score) * 10**_MAX_DECIMALS):
        return None
    margin = high - expected if score >= 0 else expected - low
    spread = spread if keeps_spread else margin  # only Elementary's relations show it
    sensitivity = round(margin / spread, 2) if spread else 1.0
    if sensitivity <= 0 or not math.isclose(margin / sensitivity, spread):
        return None
    score = math.copysign(math.ceil(abs(score) * _SCORE_SCALE), score)  # upward, so that it keeps its sign
    for scale, *scaled in _roundings(expected, low, high):
        for edges in _EDGES:
            phrase = _phrase(value, scaled[1] / scale, scaled[2] / scale, shape, edges)
            # A rest that went on with digits would mean that the last number differs.
            if (rest := sentence.removeprefix(phrase)) == "." or rest.startswith((", ", " for ")):
                return _Form(state, rest, shape, edges, scale, sensitivity), (*scaled, score)
    return None


def _roundings(expected: float, low: float, high: float) -> Iterator[tuple[float, float, float, float]]:
    """Yield a scale and the numbers multiplied by it, ever more exactly. SQLite stores a whole number in few bytes."""
    smallest = min(filter(None, map(abs, (expected, low, high, high - expected, expected - low))), default=10**_DIGITS)
    fewest = max(0, _DIGITS - 1 - math.floor(math.log10(smallest)))
    for decimals in range(fewest, _MAX_DECIMALS + 1)[:2]:
        scale = 10.0**decimals
        yield scale, round(expected * scale, 0), round(low * scale, 0), round(high * scale, 0)
    yield 1.0, expected, low, high


def _phrase(value: float, low: float, high: float, shape: Shape, edges: str) -> str:
    has_low, has_high = _EDGES[edges]
    return against_range(value, low if has_low else None, high if has_high else None, shape)


def _judged_by(check_ids: Collection[int], source: VerdictSource, *columns: Expression) -> "Select[Any]":
    """Select from the points that these checks have judged. No index leads to them, so go through their resources."""
    joined = checks.join(series, series.c.resource_id == checks.c.resource_id).join(points, _p.series_id == series.c.id)
    joined = joined.outerjoin(point_details, point_details.c.id == _p.detail_id)
    joined = joined.join(source.table, source.on & (source.table.c.check_id == checks.c.id))
    return select(*columns).select_from(joined).where(checks.c.id.in_(check_ids))


def _rows_of(
    db: Connection, query: "Select[Any]", table: Table, judged: Collection[tuple[int, JudgedSeries]]
) -> list[Any]:
    """Fetch the rows of these series, from the earliest point that was judged."""
    if not judged:
        return []
    query = query.where(table.c.bucket_end >= min(each.points[0].end for _, each in judged))
    return fetch_in(db, query, table.c.series_id, {each.series.id for _, each in judged})
