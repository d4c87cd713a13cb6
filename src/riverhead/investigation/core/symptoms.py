"""State what a failing test found as a kind of bad rows in one table."""

from enum import Enum, auto
from typing import Any, NamedTuple

from sqlglot import exp

from riverhead.domain.definitions import Definition
from riverhead.lineage.relation import Ref, normalize_column


class Kind(Enum):
    NULL = auto()
    VALUE = auto()
    DUPLICATE = auto()  # the columns are a key
    ORPHAN = auto()  # the column's value is not in another table


class Symptom(NamedTuple):
    node: str
    kind: Kind
    columns: tuple[str, ...]
    condition: str = ""  # SQL that the bad rows meet; for duplicates and orphans, the rows that count at all
    parent: Ref | None = None  # where an orphan's value should be


def symptom_of_sql(query: exp.Query, node: str, dialect: str) -> Symptom | None:
    """Return the symptom of a test that filters or groups the rows of one table, through any layers of CTEs."""
    ctes = {cte.alias.lower(): cte.this for cte in query.find_all(exp.CTE)}
    conditions, keys = list[Any](), list[Any]()
    select: Any = query
    for _ in range(len(ctes) + 10):
        select = select.unnest()
        start = next((each for each in select.args.values() if isinstance(each, exp.From)), None)
        if not (isinstance(select, exp.Select) and start) or any(
            map(select.args.get, ("joins", "qualify", "laterals"))
        ):
            return None
        named = {each.alias.lower(): each.this for each in select.expressions if isinstance(each, exp.Alias)}
        conditions, keys = ([_inlined(each, named) for each in group] for group in (conditions, keys))
        having = select.args.get("having")
        counts = [each for each in conditions if each.find(exp.AggFunc)] + (
            [_inlined(having.this, named)] if having else []
        )
        if counts:
            if keys or len(counts) > 1 or not (_is_more_than_one(counts[0]) and select.args.get("group")):
                return None
            conditions = [each for each in conditions if not each.find(exp.AggFunc)]
            keys = [_group_key(each, select, named) for each in select.args["group"].expressions]
        if where := select.args.get("where"):
            conditions.append(_inlined(where.this, {}))
        select = start.this
        if isinstance(select, exp.Table):
            if select.db or select.name.lower() not in ctes:
                return _symptom(node, conditions, keys, dialect)
            select = ctes[select.name.lower()]
    return None


def built_in_sql(test: Definition, column: str, dialect: str) -> str | None:
    """Return SQL for one of dbt's own tests, made from its arguments alone. `column` is already quoted."""
    if test.generic_name == "unique":
        return f"select 1 from t where {column} is not null group by {column} having count(*) > 1"
    if test.generic_name == "accepted_values" and isinstance(values := test.arguments.get("values"), list):
        are_texts = test.arguments.get("quote", True)
        literals = (exp.convert(str(each) if are_texts or not isinstance(each, int) else each) for each in values)
        return f"select 1 from t where {column} not in ({', '.join(each.sql(dialect) for each in literals)})"
    return f"select 1 from t where {column} is null" if test.generic_name == "not_null" else None


def orphans_of(test: Definition) -> Symptom | None:
    """Return the symptom of a test of relationships, if it has no filter."""
    column, field = normalize_column(test.column_name), normalize_column(str(test.arguments.get("field", "")))
    if test.generic_name != "relationships" or not (test.subject and column and field):
        return None
    parent = next((each for each in test.parents if each != test.subject), test.subject)
    return Symptom(test.subject, Kind.ORPHAN, (column,), parent=(parent, field))


def _symptom(node: str, conditions: list[Any], keys: list[Any], dialect: str) -> Symptom | None:
    if any(each.find(exp.Query, exp.Window) for each in conditions) or not (conditions or keys):
        return None
    condition = exp.and_(*conditions).sql(dialect, comments=False) if conditions else ""
    if keys:
        is_plain = all(isinstance(each, exp.Column) for each in keys)
        return Symptom(node, Kind.DUPLICATE, tuple(each.name.lower() for each in keys), condition) if is_plain else None
    # The test's own condition is the outermost. Those further in are its `where` config, or only choose rows.
    own = conditions[0].unnest()
    columns = tuple(dict.fromkeys(column.name.lower() for column in own.find_all(exp.Column)))
    is_null = isinstance(own, exp.Is) and isinstance(own.expression, exp.Null) and not own.args.get("negate")
    kind = Kind.NULL if is_null and isinstance(own.this, exp.Column) else Kind.VALUE
    return Symptom(node, kind, columns, condition) if columns else None


def _inlined(expression: Any, named: dict[str, Any]) -> Any:
    """Return an expression in terms of the table that a select reads, without that table's alias."""

    def bare(node: Any) -> Any:
        return exp.Column(this=node.this) if isinstance(node, exp.Column) else node

    def replaced(node: Any) -> Any:
        if not (isinstance(node, exp.Column) and (value := named.get(node.name.lower()))):
            return bare(node)
        value = value.transform(bare)
        return value if isinstance(value, exp.Column | exp.Func) else exp.Paren(this=value)

    return expression.transform(replaced)


def _group_key(key: Any, select: exp.Select, named: dict[str, Any]) -> Any:
    if isinstance(key, exp.Literal) and key.is_int and int(key.name) <= len(select.expressions):
        return _inlined(select.expressions[int(key.name) - 1].unalias(), {})
    return _inlined(key, named)


def _is_more_than_one(condition: Any) -> bool:
    condition = condition.unnest()
    least = {exp.GT: "1", exp.NEQ: "1", exp.GTE: "2"}.get(type(condition))
    is_count = isinstance(condition.this, exp.Count) and not condition.this.find(exp.Distinct)
    return bool(least) and is_count and condition.expression.name == least
