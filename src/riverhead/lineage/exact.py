"""Resolve a query so that equal shapes prove equal data.

`Resolver` gives shapes that say what probably changed. These also tell where each clause and each source stands, and
what cannot be followed by column is hashed whole. So two shapes may differ needlessly, but are never equal wrongly.
"""

import re
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

from sqlglot import exp

from riverhead.lineage.relation import (
    Certainty,
    Derivation,
    FromItem,
    OuterJoin,
    Ref,
    Relation,
    Rows,
    Value,
    combined,
    find_in,
    table_of,
)
from riverhead.lineage.resolver import FindTable, Resolver, conjuncts
from riverhead.lineage.scope import Ctes, Scope

CLOCK: Ref = ("", "clock")  # an input of each value that depends on when it is built
RUN_TIME = "1970-01-01 00:00:01"  # callers put this in the place of a time or an id that Jinja has filled in
OTHER_COLUMNS = "*"  # stands for the columns that a `select *` passes on without anything naming them

_FILTERS = ("where", "having", "qualify")
_NO_CLAUSES = frozenset({"expressions", "from", "from_", "with", "with_", "joins", "laterals", "hint", *_FILTERS})
_NO_MODIFIERS = frozenset({"this", "expression", "alias", "db", "catalog", "with", "with_", "distinct"})
_VOLATILE = re.compile(r"current_?(date|time|timestamp|datetime)\w*|localtime\w*|now|getdate|sysdate|rand|\w*uuid")
_GIVES_ROWS = re.compile(r"explod|unnest|generate_?s|_to_table|_elements|_each|_keys|_matches|arrayjoin|inline|stack")
# Warehouses supply these, so no parent has to.
_BARE_WORDS = re.compile(
    r"[_$].*|.*\$.*|(current|session|system)_\w+|user|level|row(id|num)|ctid|[xc]m(in|ax)|tableoid|sys\w+|file_?\w*|"
    r"(iso)?(year|quarter|month|week|day|hour|minute|(milli|micro|nano)?second)(s|of\w+)?|epoch|do[wy]|all|default"
)


def opaque(shape: Hashable, names: Iterable[str] = (), *, complete: bool = False) -> Relation:
    """Return a table whose rows and columns all depend on the whole of this shape."""
    table = table_of(f"#{hash(shape)}", names, complete=complete)
    table.rows.shape = hash(shape)
    return table


def whole_shape(relation: Relation) -> int:
    others = relation.value(OTHER_COLUMNS) if not relation.complete else None
    columns = tuple((name, value.shape) for name, value in relation.columns.items())
    return hash((relation.rows.shape, columns, others and others.shape, hidden_columns(relation)))


def hidden_columns(relation: Relation) -> frozenset[str]:
    """Return the names that were taken out of a `select *` over unknown columns."""
    stars = () if relation.complete else relation.stars
    return frozenset(name for star in stars for name in star.hidden | hidden_columns(star.relation))


class ExactResolver(Resolver):
    """Resolves one query. Afterwards it knows whether all was followed, and which references are at fault."""

    def __init__(self, find_table: FindTable, *, prefers_aliases: bool) -> None:
        super().__init__(find_table, None, exact_dates=True)
        self.is_traced = True
        self.reads: dict[Ref, bool] = {}  # the inputs of all references, and whether each is surely a column's name
        self.ambiguous: set[str] = set()
        self._prefers_aliases = prefers_aliases
        self._values: dict[int, Value] = {}
        self._clock_readings = 0

    def query(self, query: Any, ctes: Ctes, outer: Scope | None = None) -> Relation:
        relation = super().query(query, ctes, outer)
        self.is_traced &= not relation.rows.untraced
        return _with_modifiers(relation, query) if isinstance(query, exp.Subquery) else relation

    def _combine(self, query: exp.SetOperation, first: Relation, others: list[Relation]) -> Relation:
        result, branches = super()._combine(query, first, others), [first, *others]
        operators, left = [], query
        while isinstance(left, exp.SetOperation):
            operators.append((left.key, bool(left.args.get("distinct")), _modifiers(left)))
            left = left.this
        cte = query.find_ancestor(exp.CTE)
        is_recursive = cte and any(t.name.lower() == cte.alias.lower() and not t.db for t in query.find_all(exp.Table))
        is_aligned = all(each.complete and len(each.columns) == len(first.columns) for each in branches)
        if is_aligned and not is_recursive and set(operators) == {("union", False, ())}:
            result.rows.shape = hash(tuple(each.rows.shape for each in branches))
            return result
        shape = (tuple(operators), tuple(map(whole_shape, branches)))
        if not is_aligned:
            return opaque(shape, result.columns)
        result.rows.shape = hash(shape)
        return result

    def _select(self, select: exp.Select, scope: Scope) -> Relation:
        result, rows = super()._select(select, scope), scope.rows
        rows.logic = {entry for entry in rows.logic if entry[0] != "source"}  # it names a node, and not its data
        parts: list[Hashable] = [
            (name, self._condition(clause.this, scope)) for name in _FILTERS if (clause := select.args.get(name))
        ]
        calls = [(item, _calls(item)) for item in select.expressions]
        parts += (self._value(item, scope).shape for item, found in calls if any(map(_gives_rows, found)))
        is_aggregated = any(map(_aggregates, (call for _, found in calls for call in found)))
        may_be = all(any(isinstance(call, exp.Anonymous) for call in found) for _, found in calls)
        parts += ["one row"] if (is_aggregated or may_be) and not select.args.get("group") else []
        for name, clause in sorted(select.args.items()):
            if clause and name not in _NO_CLAUSES and (shape := self._clause(name, select, scope, result)):
                parts.append((name, shape))
                rows.logic |= {("grain", hash(shape))} if name in ("group", "distinct") else set()
        if parts:
            rows.shape = hash((rows.shape, *parts, frozenset(entry for entry in rows.logic if entry[0] == "grain")))
        return result

    def _grain(self, select: exp.Select, scope: Scope, positions: list[Value]) -> None:
        """Leave the grouping to `_clause`."""

    def _clause(self, name: str, select: exp.Select, scope: Scope, result: Relation) -> Hashable:
        """Return the shape of a clause such as GROUP BY or LIMIT, or None if it cannot change the rows."""
        clause, items = select.args[name], select.expressions
        if name == "order" and not (select.parent or any(map(select.args.get, ("limit", "offset", "distinct")))):
            return None
        if name == "windows" and not any(window.alias for window in clause):
            return None  # each is part of the columns that use it
        if not isinstance(clause, exp.Expression):
            return tuple(self._value(each, scope).shape for each in clause) if isinstance(clause, list) else str(clause)
        keys = list(clause.iter_expressions())
        numbers = [each for each in clause.find_all(exp.Literal) if _is_position(each) and int(each.name) <= len(items)]
        is_all = clause.args.get("all") or any(key.this and str(key.this).lower() == "all" for key in keys)
        if (
            (name == "distinct" and not keys)
            or (is_all and name != "group")
            or (select.is_star and (numbers or is_all))
        ):
            return self._value(clause, scope).shape, whole_shape(result)
        picked = [items[int(number.name) - 1] for number in numbers]
        if name != "group":
            return tuple(self._value(each, scope).shape for each in (clause, *picked))
        picked += [item for item in items if is_all and not item.find(exp.AggFunc, exp.Window)]
        keys = [key for key in keys if not _is_position(key)]
        return frozenset(self._value(each, scope).shape for each in (*keys, *picked)), bool(clause.args.get("totals"))

    def _condition(self, condition: Any, scope: Scope) -> Hashable:
        return frozenset(self._value(each, scope).shape for each in conjuncts(condition))

    def _project(self, item: Any, scope: Scope, result: Relation, *, is_spread: bool = False) -> Value:
        self.is_traced &= item.output_name.lower() not in result.columns  # engines differ in what they make of that
        return super()._project(item, scope, result, is_spread=is_spread)

    def _expand(self, star: exp.Star, sources: list[FromItem], scope: Scope, result: Relation) -> Value:
        left_out = {each.name.lower() for each in star.args.get("except_") or star.args.get("except") or ()}
        left_out.update(scope.shared)
        names = [*result.columns, *(name for each in sources for name in each.relation.columns if name not in left_out)]
        self.is_traced &= len(names) == len(set(names))
        replaced, start = {each.alias.lower() for each in star.args.get("replace") or ()}, len(result.stars)
        value = super()._expand(star, sources, scope, result)
        result.stars[start:] = [replace(each, hidden=each.hidden | replaced) for each in result.stars[start:]]
        return value

    def _join(self, join: exp.Join, scope: Scope) -> None:
        before = list(scope.sources.values())
        super()._join(join, scope)
        *_, joined = scope.sources.values()
        parts: list[Hashable] = [self._condition(join.args.get("on"), scope), join.side.upper(), join.method.upper()]
        parts.append(join.kind.upper() if join.kind.upper() not in ("INNER", "OUTER", "CROSS") else "")
        for column in join.args.get("using") or ():
            sides = [hit[1] for side in (before, [joined]) if (hit := find_in(side, column.name.lower()))]
            self.reads |= {ref: True for side in sides for ref in side.inputs}
            parts += (side.shape for side in sides)
        if join.method.upper() == "NATURAL":
            parts += (whole_shape(source.relation) for source in scope.sources.values())
        others = (arg for name, arg in join.args.items() if name not in ("this", "on"))
        parts += (self._value(arg, scope).shape for arg in others if isinstance(arg, exp.Expression))
        scope.rows.shape = hash((scope.rows.shape, *parts))

    def _add_source(self, item: Any, scope: Scope) -> Relation:
        is_first, relation = not scope.sources, super()._add_source(item, scope)
        if relation.any_column or isinstance(item, exp.Final):  # the rows of a pivot depend on every column
            relation = opaque(whole_shape(relation))
        if not is_first or scope.outer:  # the same table may be read twice
            place = hash((scope.rows.shape, len(scope.sources), _depth(scope)))
            source = FromItem(relation, frozenset({OuterJoin(frozenset(), frozenset(), place)}))
            columns = {name: value.across(source.outer_joins) for name, value in relation.columns.items()}
            relation = Relation(columns, relation.rows, [source], complete=relation.complete)
        scope.sources[next(reversed(scope.sources))] = FromItem(relation)
        scope.rows.shape = relation.rows.shape if is_first else hash((scope.rows.shape, relation.rows.shape))
        return relation

    def _from_item(self, item: Any, scope: Scope) -> Relation:
        relation = super()._from_item(item, scope)
        self.is_traced &= not relation.rows.untraced
        if isinstance(item, exp.Subquery):
            return relation
        if isinstance(item, exp.Table | exp.Lateral) and isinstance(item.this, exp.Identifier | exp.Subquery):
            return _with_modifiers(relation, item)
        return opaque(self._value(item, scope).shape, relation.columns, complete=relation.complete)

    def _value(self, expression: Any, scope: Scope) -> Value:
        if isinstance(expression, exp.EQ):  # its sides may be swapped
            sides = [self._value(side, scope) for side in (expression.this, expression.expression)]
            return combined(sides, Derivation.DERIVED, hash(("=", *sorted(side.shape for side in sides))))
        if (value := self._values.get(id(expression))) is None:
            readings, value = self._clock_readings, super()._value(expression, scope)
            if value.untraced:  # it may read any column
                shape = (value.shape, *(whole_shape(source.relation) for source in scope.sources.values()))
                value = Value(value.inputs, shape=hash(shape))
            if self._clock_readings > readings:
                value = replace(value, inputs={**value.inputs, CLOCK: Derivation.DERIVED})
            self._values[id(expression)] = value
        return value

    def _column(self, column: exp.Column, scope: Scope) -> Value:
        value, name = super()._column(column, scope), column.name.lower()
        if name not in scope.aliases:
            scope.proven.add(name)
        if not column.table and name not in scope.shared and (len(scope.sources) > 1 or name in scope.aliases):
            value = self._any_meaning(column, scope) or value
        for ref in value.inputs:
            self.reads[ref] = self.reads.get(ref, False) or (ref[1] == name and _is_surely_a_column(column))
        return value

    def _any_meaning(self, column: exp.Column, scope: Scope) -> Value | None:
        """Return all that an unqualified name can mean, if that is more than one thing."""
        name, clause = column.name.lower(), _clause_of(column)
        found = [hit for source in scope.sources.values() if (hit := find_in([source], name))]
        known = [value for certainty, value in found if certainty is Certainty.KNOWN]
        meanings = known or [value for certainty, value in found if certainty is Certainty.POSSIBLE]
        if name not in scope.aliases:
            if len(known) > 1 and clause in ("expressions", "where", "joins"):
                self.ambiguous.add(name)
            return combined(known) if len(known) > 1 else None
        is_input = (known or name in scope.proven) and clause in ("expressions", "where") and not self._prefers_aliases
        return combined(meanings if meanings and is_input else [*meanings, scope.aliases[name]])

    def _own_shape(self, node: Any, scope: Scope) -> int:
        shape = super()._own_shape(node, scope)
        if isinstance(node, exp.Window):  # it sees the rows of its own select
            clauses = node.parent_select.args if node.parent_select else {}
            return hash((shape, scope.rows.shape, *(bool(clauses.get(name)) for name in ("where", "group", "having"))))
        if isinstance(node, exp.Literal):
            self._clock_readings += RUN_TIME in node.name
        elif isinstance(node, exp.Func):
            self._clock_readings += bool(_VOLATILE.fullmatch(_function_name(node)))
        return shape

    def _subquery_value(self, query: exp.Query, scope: Scope) -> Value:
        inner = self.query(query, scope.ctes, scope)
        shape = inner.rows.shape if isinstance(query.parent, exp.Exists) else whole_shape(inner)
        return combined(inner.columns.values(), Derivation.DERIVED, shape)


def as_table(unique_id: str, relation: Relation) -> Relation:
    """Return a model's relation as its readers see it. Only a column that it lacks has the model as its input."""
    columns = {
        name: Value({CLOCK: Derivation.DERIVED} if CLOCK in value.inputs else {}, shape=value.shape)
        for name, value in relation.columns.items()
    }
    rows = Rows(tables={f"#{relation.rows.shape}"}, shape=relation.rows.shape)
    if relation.complete:
        return Relation(columns, rows, node=unique_id)
    return Relation(columns, rows, relation.stars, relation.node, complete=False)


def _modifiers(node: Any) -> tuple[tuple[str, str], ...]:
    """Return what follows a table or a query, such as a sample, a pivot or a limit."""
    given = ((name, arg) for name, arg in node.args.items() if arg and name not in _NO_MODIFIERS)
    return tuple((name, " ".join(map(str, arg if isinstance(arg, list) else [arg]))) for name, arg in given)


def _with_modifiers(relation: Relation, node: Any) -> Relation:
    return opaque((whole_shape(relation), modifiers)) if (modifiers := _modifiers(node)) else relation


def _calls(item: Any) -> list[Any]:
    if isinstance(item.unalias(), exp.Column):
        return []
    return [each for each in item.walk(prune=lambda node: isinstance(node, exp.Query)) if isinstance(each, exp.Func)]


def _function_name(call: Any) -> str:
    return str(call.name.lower() if isinstance(call, exp.Anonymous) else call.key)


def _gives_rows(call: Any) -> bool:
    return bool(_GIVES_ROWS.search(_function_name(call)))


def _aggregates(call: Any) -> bool:
    if not isinstance(call, exp.AggFunc):
        return False
    while isinstance(call.parent, exp.Filter | exp.IgnoreNulls | exp.RespectNulls | exp.WithinGroup):
        call = call.parent
    return not (isinstance(call.parent, exp.Window) and call.arg_key == "this")


def _is_position(node: Any) -> bool:
    """Return whether this is a number that stands for a projection, as in `group by 1`."""
    places = (exp.Group, exp.Ordered, exp.Tuple, exp.Paren, exp.Rollup, exp.Cube, exp.GroupingSets)
    return isinstance(node, exp.Literal) and node.is_int and isinstance(node.parent, places)


def _depth(scope: Scope) -> int:
    return 1 + _depth(scope.outer) if scope.outer else 0


def _clause_of(node: Any) -> str:
    while node.parent and not isinstance(node.parent, exp.Select):
        node = node.parent
    return str(node.arg_key)


def _is_surely_a_column(column: exp.Column) -> bool:
    """Return whether a name cannot be a keyword, an argument's name or a variable, which parse alike."""
    doubtful = (exp.Anonymous, exp.Kwarg, exp.PropertyEQ, exp.Comprehension, exp.Lambda, exp.Collate)
    return not (_BARE_WORDS.fullmatch(column.name.lower()) or (not column.table and column.find_ancestor(*doubtful)))
