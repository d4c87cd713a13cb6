"""Evaluate a user's SQL condition on points, such as `metric_date < '2026-01-01'`, as their warehouse would.

Whatever cannot be evaluated faithfully is an error, because a guess would be a wrong verdict.
"""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

from sqlglot import TokenType, exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import ErrorLevel, SqlglotError

from riverhead.domain.engines import engine_of
from riverhead.domain.errors import RiverheadError
from riverhead.monitor_types import sql_values as values
from riverhead.monitor_types.sql_functions import FUNCTIONS, PARTS, interval
from riverhead.monitor_types.sql_values import SEMANTICS, Semantics, UnsupportedError

Point = Mapping[str, object]
Evaluator = Callable[[Point], Any]

_NOW = "the run's time"
_TEXT_FIELDS = ("metric_name", "column_name", "dimension", "dimension_value")
# Elementary's names for the parts of a point, each with a value of its type.
_SAMPLE: Point = {
    "metric_date": date(2026, 1, 15),
    **dict.fromkeys(("metric_time_bucket", "bucket_start", "bucket_end", _NOW), values.as_timestamp("2026-01-15")),
    **dict.fromkeys(_TEXT_FIELDS, "1"),
    **dict.fromkeys(("metric_value", "value", "training_avg", "average", "anomaly_score"), 1.0),
}
_COMPARISONS = {
    **{exp.EQ: operator.eq, exp.NEQ: operator.ne, exp.LT: operator.lt},
    **{exp.LTE: operator.le, exp.GT: operator.gt, exp.GTE: operator.ge},
}
_ARITHMETIC: dict[type, Callable[..., object]] = {
    **{exp.Add: values.add, exp.Sub: values.subtract, exp.Mul: values.multiply, exp.Div: values.divide},
    **{exp.Mod: values.remainder, exp.DPipe: lambda _, left, right: values.as_text(left) + values.as_text(right)},
}
_CLOCKS = {
    **dict.fromkeys(("current_date", "today"), values.as_date),
    **dict.fromkeys(("current_timestamp", "current_datetime", "now", "getdate", "sysdate"), values.as_timestamp),
}
_CHOICES = ("coalesce", "ifnull", "nvl", "nullif", "if", "iff", "greatest", "least")
_CALLS = {*FUNCTIONS, *_CLOCKS, *_CHOICES}
_CALL_PREFIX = "riverhead_"
# These parts of a syntax node change its meaning.
_UNSUPPORTED_ARGS = ("symmetric", "format", "action", "query", "unnest", "field")
_TIMESTAMPS = ("TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMPNTZ", "TIMESTAMPLTZ", "DATETIME")


def evaluate_condition(condition: str, points: Iterable[Point], adapter: str | None, now: datetime) -> list[bool]:
    """Return for each point whether it meets the condition, or raise `RiverheadError`.

    Times count as they read on the clock of their zone, so `now` must be in the zone of the points.
    """
    evaluate = _compile(condition, adapter or "duckdb")
    rows = ({name: _sql_value(value) for name, value in {**point, _NOW: now}.items()} for point in points)
    return [bool(evaluate(row)) for row in rows]


def check_condition(condition: str) -> None:
    """Raise an error if a condition is valid in no warehouse. Which one it is for is known only when it runs."""
    for adapter in SEMANTICS:
        with suppress(RiverheadError):
            _compile(condition, adapter)
            return
    _compile(condition, "duckdb")


def _sql_value(value: object) -> object:
    if isinstance(value, datetime):
        return value.replace(tzinfo=None)
    return float(value) if isinstance(value, int | float) else value  # NumPy's floats too


@lru_cache(maxsize=1_024)
def _compile(condition: str, adapter: str) -> Evaluator:
    name = engine_of(adapter).lineage_dialect or adapter
    sql = SEMANTICS[name]._replace(name=name) if name in SEMANTICS else Semantics()
    try:
        tree = _parse(condition, Dialect.get_or_raise(name if Dialect.get(name) else ""))
        return _Compiler(condition, sql).truth(tree)
    except (SqlglotError, RecursionError) as error:
        cause = str(error).partition("\n")[0].replace(_CALL_PREFIX, "")
        raise RiverheadError(f"cannot parse the condition `{condition}`: {cause}") from None


def _parse(condition: str, dialect: Dialect) -> Any:
    """Parse a condition. Calls are renamed first, so that SQLGlot leaves their names and arguments as written."""
    tokens = dialect.tokenize(condition)
    if any(token.token_type is TokenType.SELECT for token in tokens):
        raise RiverheadError(f"the condition `{condition}` must not contain a subquery")
    for position, (token, following) in enumerate(pairwise(tokens)):
        is_type = position and tokens[position - 1].token_type in (TokenType.DCOLON, TokenType.ALIAS)
        if following.token_type is not TokenType.L_PAREN or is_type:
            continue
        if (name := token.text.lower()) in _CALLS:
            token.token_type, token.text = TokenType.VAR, _CALL_PREFIX + name
            if name == "extract":  # `extract(part from x)` becomes `extract(part, x)`
                rest = tokens[position + 2 :]
                for separator in [each for each in rest if each.token_type in (TokenType.FROM, TokenType.COMMA)][:1]:
                    rest[0].token_type, separator.token_type = TokenType.VAR, TokenType.COMMA
        elif token.token_type is TokenType.VAR and name != "cast":
            raise RiverheadError(f"cannot evaluate the condition `{condition}`: the function {name} is not supported")
    trees = [tree for tree in dialect.parser().parse(tokens, condition) if tree]
    if len(trees) != 1:
        raise RiverheadError(f"the condition `{condition}` must be one SQL expression")
    return trees[0]


class _Compiler:
    """Turns a syntax tree into a function of a point."""

    def __init__(self, condition: str, sql: Semantics) -> None:
        self._condition, self._sql = condition, sql

    def truth(self, node: Any) -> Evaluator:
        return self._checked(node, lambda: _strict(_as_truth, self._value(node)))

    def _value(self, node: Any) -> Evaluator:
        return self._checked(node, lambda: self._negated(node, self._build(node)))

    def _checked(self, node: Any, build: Callable[[], Evaluator]) -> Evaluator:
        """Build a node's function, and try it on a sample, so that no mistake hides in a rare branch."""

        def evaluate(point: Point) -> Any:
            try:
                return inner(point)
            except (UnsupportedError, TypeError, ValueError, ArithmeticError) as error:
                raise self._error(node, error) from error

        try:
            inner = build()
        except UnsupportedError as error:
            raise self._error(node, error) from None
        self._sample(node, evaluate)
        return evaluate

    def _sample(self, node: Any, evaluate: Evaluator) -> object:
        try:
            return evaluate(_SAMPLE)
        except RiverheadError as error:
            reads_text = any(column.name.lower() in _TEXT_FIELDS for column in node.find_all(exp.Column))
            if isinstance(error.__cause__, (ValueError, ArithmeticError) if reads_text else ZeroDivisionError):
                return None  # real values may do
            raise

    def _error(self, node: Any, error: Exception) -> RiverheadError:
        causes = {TypeError: "these arguments are not supported", ArithmeticError: "a value is not a valid number"}
        is_clear = isinstance(error, ZeroDivisionError)
        cause = next((text for kind, text in causes.items() if isinstance(error, kind) and not is_clear), str(error))
        part = node.sql(self._sql.name, normalize_functions="lower", unsupported_level=ErrorLevel.IGNORE)
        where = f"`{part.replace(_CALL_PREFIX, '')}` in " if node.parent else ""
        return RiverheadError(f"cannot evaluate {where}the condition `{self._condition}`: {cause}")

    def _negated(self, node: Any, evaluate: Evaluator) -> Evaluator:
        return _strict(operator.not_, evaluate) if node.args.get("negate") else evaluate

    def _build(self, node: Any) -> Evaluator:
        sql, value = self._sql, self._value
        if any(map(node.args.get, _UNSUPPORTED_ARGS)):
            raise UnsupportedError("it is not supported")
        if compare := _COMPARISONS.get(type(node)):
            return self._comparison(compare, node.this, node.expression)
        if calculate := _ARITHMETIC.get(type(node)):
            return _strict(partial(calculate, sql), value(node.this), value(node.expression))
        match node:
            case exp.Paren():
                return value(node.this)
            case exp.Null() | exp.Boolean():
                return _constant(node.this)
            case exp.Literal():
                text = node.name
                return _constant(text if node.is_string else int(text) if text.isdigit() else Decimal(text))
            case exp.Column():
                if (name := node.name.lower()) not in _SAMPLE:
                    raise UnsupportedError(f"no such column: {node.name}")
                return lambda point: point.get(name)
            case exp.Neg():
                return _strict(partial(values.multiply, sql, -1), value(node.this))
            case exp.Interval():
                unit = node.args.get("unit")
                return _strict(partial(interval, unit=unit.name if unit else None), value(node.this))
            case exp.Cast() if not isinstance(node, exp.TryCast):
                return _strict(partial(self._cast, node.to), value(node.this))
            case exp.CurrentDate() | exp.CurrentTimestamp() | exp.CurrentDatetime() if not node.this:
                return self._call("today" if isinstance(node, exp.CurrentDate) else "now", [])
            case exp.Anonymous():
                return self._call(node.name.lower().removeprefix(_CALL_PREFIX), node.expressions)
            case exp.Case():
                branches, subject = node.args["ifs"], node.this
                test = partial(self._comparison, operator.eq, subject) if subject else self.truth
                results = [*(each.args["true"] for each in branches), node.args.get("default") or exp.Null()]
                return _first_true([test(each.this) for each in branches], self._branches(results))
        return self._predicate(node)

    def _predicate(self, node: Any) -> Evaluator:
        match node:
            case exp.And() | exp.Or():
                return _connect([self.truth(node.this), self.truth(node.expression)], isinstance(node, exp.Or))
            case exp.Not():
                return _strict(operator.not_, self.truth(node.this))
            case exp.In():
                return _connect([self._comparison(operator.eq, node.this, each) for each in node.expressions], True)
            case exp.Between():
                limits = ((operator.ge, node.args["low"]), (operator.le, node.args["high"]))
                return _connect([self._comparison(how, node.this, limit) for how, limit in limits], False)
            case exp.Is() if isinstance(node.expression, exp.Null | exp.Boolean):
                tested = self._value(node.this) if isinstance(node.expression, exp.Null) else self.truth(node.this)
                return lambda point: tested(point) is node.expression.this
            case exp.NullSafeEQ() | exp.NullSafeNEQ():
                equal = self._comparison(operator.eq, node.this, node.expression)
                sides, wanted = [self._value(node.this), self._value(node.expression)], isinstance(node, exp.NullSafeEQ)
                return lambda point: (equal(point) or all(side(point) is None for side in sides)) == wanted
            case exp.Like() | exp.ILike():
                return self._like(node, values.known(self._sql.like_escape))
            case exp.Escape() if isinstance(node.this, exp.Like | exp.ILike):
                return self._negated(node.this, self._like(node.this, node.expression.name))
        raise UnsupportedError("it is not supported")

    def _comparison(self, how: Callable[[Any, Any], bool], left: Any, right: Any) -> Evaluator:
        return _strict(partial(values.compare, self._sql, how), self._value(left), self._value(right))

    def _like(self, node: Any, escape: str) -> Evaluator:
        matches = partial(values.matches_like, escape=escape, ignore_case=isinstance(node, exp.ILike))
        return _strict(matches, self._value(node.this), self._value(node.expression))

    def _call(self, name: str, arguments: Sequence[Any]) -> Evaluator:
        if name == "extract" and arguments and not _part_name(arguments[0]):
            raise UnsupportedError(f"the date part {arguments[0].name} is not supported")
        if name in FUNCTIONS:
            parts = (_constant(part) if (part := _part_name(each)) else self._value(each) for each in arguments)
            return _strict(partial(FUNCTIONS[name], self._sql), *parts)
        if name in _CLOCKS and not arguments:
            return lambda point: _CLOCKS[name](point[_NOW])
        if name in ("if", "iff") and len(arguments) == 3:
            return _first_true([self.truth(arguments[0])], self._branches(arguments[1:]))
        if name == "nullif" and len(arguments) == 2:
            return _first_true(
                [self._comparison(operator.eq, *arguments)], [_constant(None), self._branches(arguments)[0]]
            )
        branches = self._branches(arguments)
        if name in ("coalesce", "ifnull", "nvl"):
            return lambda point: next((found for each in branches if (found := each(point)) is not None), None)
        if name in ("greatest", "least"):
            return partial(self._extreme, operator.gt if name == "greatest" else operator.lt, branches)
        raise UnsupportedError("these arguments are not supported")

    def _extreme(self, is_better: Callable[[Any, Any], bool], branches: Sequence[Evaluator], point: Point) -> object:
        skips_nulls, best = values.known(self._sql.skips_nulls), None
        for found in (each(point) for each in branches):
            if found is None and not skips_nulls:
                return None
            if best is None or (found is not None and values.compare(self._sql, is_better, found, best)):
                best = found
        return best

    def _branches(self, nodes: Sequence[Any]) -> list[Evaluator]:
        """Return the functions of alternatives, such as those of a CASE, which all take the widest type among them."""
        branches = [self._value(node) for node in nodes]
        types = {type(self._sample(node, branch)) for node, branch in zip(nodes, branches, strict=True)}
        widen: dict[type, Callable[[Any], object]] = {datetime: values.as_timestamp, date: values.as_date}
        widen |= {float: float, Decimal: Decimal}
        convert = next((convert for kind, convert in widen.items() if kind in types), None)
        return [_strict(convert, branch) for branch in branches] if convert else branches

    def _cast(self, to: Any, value: Any) -> object:
        sql, kind, sizes = self._sql, to.this.name, [int(each.name) for each in to.expressions]
        if kind == "DATE":
            return values.as_date(value)
        if kind in _TIMESTAMPS:
            return values.as_timestamp(value)
        if kind == "INTERVAL":
            return interval(value)
        if kind in ("DOUBLE", "FLOAT"):
            return float(values.as_number(value))
        if kind in ("INT", "BIGINT", "SMALLINT") and sql.name:
            truncates = sql.name in ("spark", "databricks")
            return int(values.as_number(value) if truncates else values.rounded(sql, value, is_cast=True))
        if kind == "DECIMAL" and (sizes or sql.name in ("postgres", "bigquery")):
            exact = Decimal(str(values.as_number(value)))
            return values.rounded(sql, exact, [*sizes, 0][1]) if sizes else exact
        if kind in ("TEXT", "VARCHAR") and not sizes and type(value) in (str, int, date):
            return str(value)
        raise UnsupportedError("this cast is not supported")


def _part_name(node: Any) -> str | None:
    """Return the date part that an argument names without quotes, as in `dateadd(day, 1, x)` or `WEEK(MONDAY)`."""
    name = node.name.lower().removeprefix(_CALL_PREFIX)
    if isinstance(node, exp.Anonymous) and len(node.expressions) == 1:
        name = f"{name}({node.expressions[0].name.lower()})"
    elif not isinstance(node, exp.Column | exp.Var):
        return None
    return name if name in PARTS else None


def _constant(value: object) -> Evaluator:
    return lambda _: value


def _strict(function: Callable[..., object], *arguments: Evaluator) -> Evaluator:
    """Return a call of a function that gives null if any argument is null."""

    def evaluate(point: Point) -> object:
        found = [argument(point) for argument in arguments]
        return None if None in found else function(*found)

    return evaluate


def _as_truth(value: object) -> bool:
    if not isinstance(value, bool):
        raise UnsupportedError("it must be true or false")
    return value


def _connect(terms: Sequence[Evaluator], decisive: bool) -> Evaluator:
    """Return the OR of the terms if `decisive` is true, and else their AND. A null matters only if no term decides."""

    def evaluate(point: Point) -> bool | None:
        has_null = False
        for term in terms:
            if (found := term(point)) is decisive:
                return decisive
            has_null |= found is None
        return None if has_null else not decisive

    return evaluate


def _first_true(tests: Sequence[Evaluator], results: Sequence[Evaluator]) -> Evaluator:
    """Return the result of the first test that is true. The last result is the default."""
    return lambda point: results[next((number for number, test in enumerate(tests) if test(point)), -1)](point)
