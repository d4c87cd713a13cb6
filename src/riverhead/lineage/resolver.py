"""Resolve a query's syntax tree into the relation that it produces."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from sqlglot import exp

from riverhead.lineage.relation import (
    ROWS,
    UNTRACED,
    Derivation,
    FromItem,
    OuterJoin,
    Relation,
    Rows,
    Value,
    add_branch,
    combined,
    find_in,
)
from riverhead.lineage.scope import Ctes, Scope, whole_row

# Takes a table's database, schema and name in lower case. None means that it is no node of the project.
FindTable = Callable[[str, str, str], Relation | None]

EPHEMERAL_PREFIX = "__dbt__cte__"
_CONDITIONAL = (
    exp.Case,
    exp.If,
    exp.Is,
    exp.NullSafeEQ,
    exp.NullSafeNEQ,
    exp.Coalesce,
    exp.Nullif,
    exp.TryCast,
    exp.SafeDivide,
    exp.RegexpExtract,
)
# Aggregates that return the value of one of their rows, and the clauses that choose it.
_PICKS = (exp.ArgMax, exp.ArgMin, exp.AnyValue, exp.First, exp.Last, exp.Order, exp.Limit, exp.HavingMax)
_WRAPPERS = (exp.Alias, exp.Paren, exp.IgnoreNulls, exp.RespectNulls)
_TRANSPARENT = (exp.Alias, exp.Paren, exp.Cast, exp.DataType, exp.DataTypeParam, exp.Identifier)
_CASE_SENSITIVE = (exp.Literal, exp.RawString, exp.National, exp.ByteString, exp.UnicodeString, exp.JSONPathKey)
# Jinja puts the day of the run, or its id, into the SQL. That is no change of logic.
DATE_OR_RUN_ID = re.compile(r"\d{4}-\d\d-\d\d|[0-9a-f]{8}-[0-9a-f]{4}-")


class Resolver:
    def __init__(self, find_table: FindTable, own_name: str | None, *, exact_dates: bool) -> None:
        self._find_table = find_table
        self._own_name = own_name
        self._exact_dates = exact_dates

    def query(self, query: Any, ctes: Ctes, outer: Scope | None = None) -> Relation:
        ctes = dict(ctes)
        for cte in getattr(query, "ctes", ()):
            name = cte.alias.lower()
            ephemeral = self._find_table("", "", name) if name.startswith(EPHEMERAL_PREFIX) else None
            ctes[name] = ephemeral or _with_column_aliases(self.query(cte.this, ctes, outer), cte)
        if isinstance(query, exp.Select):
            return self._select(query, Scope(ctes, outer))
        if isinstance(query, exp.SetOperation):
            return self._set_operation(query, ctes, outer)
        if isinstance(query, exp.Subquery):
            return self.query(query.this, ctes, outer)
        return self._from_item(query, Scope(ctes, outer))

    def _set_operation(self, query: exp.SetOperation, ctes: Ctes, outer: Scope | None) -> Relation:
        branches, left = [], query
        by_name = bool(query.args.get("by_name"))
        while isinstance(left.this, exp.Union) and isinstance(left, exp.Union) and not left.this.ctes:
            if bool(left.this.args.get("by_name")) != by_name:
                break
            branches.append(left.expression)  # a union of hundreds of tables would overflow the stack
            left = left.this
        first, *others = (self.query(b, ctes, outer) for b in [left.this, left.expression, *reversed(branches)])
        return self._combine(query, first, others)

    def _combine(self, query: exp.SetOperation, first: Relation, others: list[Relation]) -> Relation:
        result = Relation(dict(first.columns), stars=list(first.stars), complete=first.complete)
        result.rows.include(first.rows)
        for other in others:
            result.rows.include(other.rows, optional=isinstance(query, exp.Except))
            if not isinstance(query, exp.Union):
                compared = [*first.columns.values(), *other.columns.values(), _row_count(result.rows.tables)]
                result.rows.filters.append(combined(compared))
                continue
            add_branch(result, first, other, by_name=bool(query.args.get("by_name")))
        if query.args.get("distinct"):
            result.rows.multiplying.clear()
            result.rows.logic.add(("grain", hash(query.key)))
        return result

    def _select(self, select: exp.Select, scope: Scope) -> Relation:
        rows = scope.rows
        if start := next((arg for arg in select.args.values() if isinstance(arg, exp.From)), None):
            first = self._add_source(start.this, scope)
            rows.include(first.rows)
            if first.node:
                rows.logic.add(("source", hash(first.node)))
        for join in select.args.get("joins") or ():
            self._join(join, scope)
        for lateral in select.args.get("laterals") or ():
            self._add_source(lateral, scope)

        scope.windows = {window.name.lower(): window for window in select.args.get("windows") or ()}
        result = Relation(rows=rows)
        is_spread = select.args.get("kind") == "VALUE"  # BigQuery's SELECT AS VALUE
        positions = [self._project(item, scope, result, is_spread=is_spread) for item in select.expressions]
        for clause in filter(None, map(select.args.get, ("where", "having", "qualify"))):
            for condition in conjuncts(clause.this):
                value = self._value(condition, scope)
                rows.filters.append(value)
                # An incremental model's look at itself comes and goes between builds.
                if not any(table.name.lower() == self._own_name for table in condition.find_all(exp.Table)):
                    rows.logic.add(("filter", value.shape))
        self._grain(select, scope, positions)
        return result

    def _grain(self, select: exp.Select, scope: Scope, positions: list[Value]) -> None:
        rows = scope.rows
        keys = []
        if group := select.args.get("group"):
            for key in group.iter_expressions():
                number = int(key.name) if isinstance(key, exp.Literal) and key.is_int else None
                keys += [self._value(key, scope)] if number is None else positions[number - 1 : number]
            if group.args.get("all"):
                keys = [v for v in positions if not any(Derivation.AGGREGATED in how for how in v.inputs.values())]
            rows.group_keys |= {ref for key in keys for ref in key.inputs if ref[1] != ROWS}
            rows.logic.add(("grain", hash(frozenset(key.shape for key in keys))))
        for name in ("distinct", "limit"):
            if clause := select.args.get(name):
                # With DISTINCT ON or LIMIT, the order decides which rows are kept.
                order = select.args.get("order") if name == "limit" or clause.args.get("on") else None
                value = combined(self._value(part, scope) for part in (clause, order) if part)
                rows.filters += [value] if value.inputs else []
                rows.logic.add(("grain", value.shape))
        if group or select.args.get("distinct") or select.args.get("qualify"):
            rows.multiplying = set()

    def _project(self, item: Any, scope: Scope, result: Relation, *, is_spread: bool = False) -> Value:
        star = item.this if isinstance(item, exp.Column) else item.expression if isinstance(item, exp.Dot) else item
        if isinstance(star, exp.Star):
            return self._expand(star, self._starred(item, scope), scope, result)
        # DuckDB's UNNEST turns a struct into columns.
        inner = item.unalias().this if isinstance(item.unalias(), exp.Explode) else item if is_spread else None
        if inner and (fields := self._fields(inner, scope)):
            return self._expand(exp.Star(), [fields], scope, result)
        if is_spread or _is_pattern(item):
            result.complete, scope.rows.untraced = False, True
            return Value()

        value = self._value(item.expression if isinstance(item, exp.PropertyEQ) else item, scope)
        if fields := self._fields(item, scope):
            value = replace(value, fields=fields)
        name = (item.name if isinstance(item, exp.PropertyEQ) else item.output_name).lower()
        if not name or name in result.columns:  # it still has its place in a union
            name = f"_{len(result.columns) + 1}"
        result.columns[name] = value
        if isinstance(item, exp.Alias):
            scope.aliases[name] = value
        return value

    def _starred(self, item: Any, scope: Scope) -> list[FromItem]:
        """Return what `*`, `table.*` or `struct.*` stands for."""
        if isinstance(item, exp.Star):
            return list(scope.sources.values())
        if isinstance(item, exp.Dot):
            value = replace(self._value(item.this, scope), fields=self._fields(item.this, scope))
        elif source := scope.source(item.table.lower()):
            return [source]
        else:
            value = scope.column([part.name.lower() for part in item.parts[:-1]])
        scope.rows.untraced |= value.untraced and not value.fields
        return [value.fields or FromItem(Relation(complete=False, any_column=combined([value], Derivation.DERIVED)))]

    def _fields(self, node: Any, scope: Scope) -> FromItem | None:
        """Return the fields of a struct, a whole row, or the one row that an aggregate picks from each group."""
        node, choosers = _picked(node)
        fields = None
        if isinstance(node, exp.Struct):
            fields, inner = FromItem(Relation()), replace(scope, aliases=dict(scope.aliases))
            for item in node.expressions:
                self._project(item, inner, fields.relation)
        elif isinstance(node, exp.Column):
            fields = (
                self._starred(node, scope)[0]
                if node.is_star
                else scope.column([p.name.lower() for p in node.parts]).fields
            )
        if fields and choosers:
            order = combined(self._value(each, scope) for each in choosers)
            scope.rows.filters += [order] if order.inputs and order not in scope.rows.filters else []
            scope.rows.logic.add(("grain", order.shape))
        return fields

    def _expand(self, star: exp.Star, sources: list[FromItem], scope: Scope, result: Relation) -> Value:
        renames = {old.this.name.lower(): old.alias.lower() for old in star.args.get("rename") or ()}
        hidden = frozenset(c.name.lower() for c in star.args.get("except_") or star.args.get("except") or ())
        if star.args.get("ilike"):
            result.complete, scope.rows.untraced = False, True
            return Value()
        for source in sources:
            for name, value in source.relation.columns.items():
                if name not in hidden:
                    result.columns.setdefault(renames.get(name, name), value.across(source.outer_joins))
            result.stars.append(replace(source, hidden=hidden | renames.keys()))
            result.complete &= source.relation.complete
        result.columns.update({new: scope.column([old]) for old, new in renames.items()})
        result.columns.update({new.alias.lower(): self._value(new, scope) for new in star.args.get("replace") or ()})
        return Value()

    def _join(self, join: exp.Join, scope: Scope) -> None:
        before = dict(scope.sources)
        joined = self._add_source(join.this, scope)
        alias = next(reversed(scope.sources))
        sides = [self._value(on, scope) for on in conjuncts(join.args.get("on"))]
        equal = (on for on in conjuncts(join.args.get("on")) if isinstance(on, exp.EQ))
        pairs = [[self._value(on.this, scope), self._value(on.expression, scope)] for on in equal]
        using = [column.name.lower() for column in join.args.get("using") or ()]
        if join.method.upper() == "NATURAL":
            using = [name for name in joined.columns if any(name in s.relation.columns for s in before.values())]
        for name in using:
            found = [hit[1] for hit in (find_in(before.values(), name), joined.find(name)) if hit]
            sides.append(combined(found))
            pairs += [found] if len(found) == 2 else []
            if found:
                scope.shared[name] = {"RIGHT": found[-1], "FULL": sides[-1]}.get(join.side.upper(), found[0])
        keys = frozenset(ref for side in sides for ref in side.inputs if ref[1] != ROWS)
        side, rows = join.side.upper(), scope.rows
        shape = hash((side, frozenset(joined.rows.tables), frozenset(value.shape for value in sides)))

        if side in ("RIGHT", "FULL"):
            added = OuterJoin(frozenset(rows.required), keys, shape)
            scope.sources.update({name: replace(s, outer_joins=s.outer_joins | {added}) for name, s in before.items()})
        if side in ("LEFT", "FULL"):
            added = OuterJoin(frozenset(joined.rows.required), keys, hash((shape, frozenset(joined.rows.logic))))
            scope.sources[alias] = FromItem(joined, frozenset({added}))
        rows.include(joined.rows, optional=side == "LEFT")
        rows.join_keys |= keys
        single = [(a, b) for a, b in pairs if len(a.inputs) == len(b.inputs) == 1]
        rows.joins |= {tuple((next(iter(a.inputs)), next(iter(b.inputs))) for a, b in single)} if single else set()
        rows.inner_keys |= set() if side else keys
        rows.logic.add(("outer join" if side else "inner join", shape))

    def _add_source(self, item: Any, scope: Scope) -> Relation:
        item = item.this if isinstance(item, exp.Final) else item
        relation = _with_column_aliases(self._from_item(item, scope), item)
        alias = (item.alias or (item.name if isinstance(item, exp.Table) else "")).lower()
        if pivots := item.args.get("pivots"):
            inner = Scope(scope.ctes, scope, {alias: FromItem(relation)})
            turned = combined((self._value(pivot, inner) for pivot in pivots), Derivation.DERIVED)
            used = {column.name.lower() for pivot in pivots for column in pivot.find_all(exp.Column)}
            kept = {name: value for name, value in relation.columns.items() if name not in used}
            # An unknown column may have passed through, or be one of the new ones.
            rows = relation.rows if relation.complete else replace(relation.rows, untraced=True)
            relation = Relation(kept, rows, complete=False, any_column=turned)
            alias = pivots[-1].alias.lower() or alias
        scope.sources[alias if alias and alias not in scope.sources else f"#{len(scope.sources)}"] = FromItem(relation)
        return relation

    def _from_item(self, item: Any, scope: Scope) -> Relation:
        if isinstance(item, exp.Table) and isinstance(item.this, exp.Identifier):
            database, schema, name = (part.lower() for part in (item.catalog, item.db, item.name))
            cte = None if schema else scope.ctes.get(name)
            table = cte or self._find_table(database, schema, name) or Relation(complete=False)
            if item.args.get("joins"):  # in parentheses
                return Relation(rows=replace(table.rows, untraced=True), complete=False)
            return table
        if isinstance(item, exp.Subquery):
            return self.query(item, scope.ctes, scope.outer)
        if isinstance(item, exp.Lateral) and isinstance(item.this, exp.Subquery):
            return self.query(item.this, scope.ctes, scope)
        # An unnest, a table function or a list of values: every column comes from all its arguments.
        arguments = [
            self._value(part, scope) for part in item.iter_expressions() if not isinstance(part, exp.TableAlias)
        ]
        value = combined(arguments, Derivation.DERIVED)
        alias = item.args.get("alias")
        names = [column.name.lower() for column in alias.columns] if isinstance(alias, exp.TableAlias) else []
        # DuckDB's PIVOT and some functions take a whole table.
        takes_table = any(t is not item and t.parent_select is item.parent_select for t in item.find_all(exp.Table))
        rows = Rows(untraced=value.untraced or takes_table)
        return Relation(dict.fromkeys(names, value), rows, complete=bool(names), any_column=None if names else value)

    def _value(self, expression: Any, scope: Scope) -> Value:
        """Resolve an expression. This does not recurse, since a long chain of `+` or `OR` is a deep tree."""
        parts, shape = [], []
        stack = [(expression, Derivation.COPIED)]
        while stack:
            node, how = stack.pop()
            if isinstance(node, exp.Column) and not node.is_star:
                value = self._column(node, scope)
            elif isinstance(node, exp.Column | exp.Star) and not isinstance(node.parent, exp.Count | exp.Column):
                value = combined(map(whole_row, self._starred(node, scope)))
            elif isinstance(node, exp.Dot) and (fields := self._fields(node.this, scope)):
                value = whole_row(fields).at([node.name.lower()])
            elif isinstance(node, exp.Columns | exp.PositionalColumn):
                value = UNTRACED
            elif isinstance(node, exp.Query):
                value = self._subquery_value(node, scope)
            else:
                if isinstance(node, exp.AggFunc | exp.Window):
                    how |= Derivation.AGGREGATED
                    parts.append(_row_count(scope.rows.multiplying))
                if isinstance(node, exp.Window) and (named := scope.windows.get(node.alias.lower())):
                    stack += ((part, how | Derivation.DERIVED) for part in named.iter_expressions())
                if isinstance(node, _CONDITIONAL):
                    how |= Derivation.CONDITIONAL | Derivation.DERIVED
                elif not isinstance(node, _TRANSPARENT):
                    how |= Derivation.DERIVED
                if isinstance(node, exp.Alias | exp.Paren):
                    stack.append((node.this, how))
                else:
                    shape.append(self._own_shape(node, scope))
                    stack += ((child, how) for child in node.iter_expressions())
                continue
            parts.append(combined([value], how))
            shape.append(value.shape)
        return combined(parts, shape=shape[0] if len(shape) == 1 else hash(tuple(shape)))

    def _column(self, column: exp.Column, scope: Scope) -> Value:
        return scope.column([part.name.lower() for part in column.parts])

    def _own_shape(self, node: Any, scope: Scope) -> int:
        """Hash a node without its children, but with their places, so that `f(g(a), b)` is not `f(g(a, b))`."""
        if isinstance(node, exp.Literal) and not self._exact_dates and DATE_OR_RUN_ID.match(node.name):
            return hash("a day")
        words = [node.key]
        for name, arg in node.args.items():
            if arg and name != "quoted":
                words += (name, "" if isinstance(arg, exp.Expression) else len(arg) if isinstance(arg, list) else arg)
        text = " ".join(map(str, words))
        return hash(text if isinstance(node, _CASE_SENSITIVE) else text.lower())

    def _subquery_value(self, query: exp.Query, scope: Scope) -> Value:
        inner = self.query(query, scope.ctes, scope)
        scope.rows.tables |= inner.rows.tables
        values = [*inner.columns.values(), *inner.rows.filters, _row_count(inner.rows.tables)]
        is_unknown = not inner.complete and inner.rows.tables and not isinstance(query.parent, exp.Exists)
        scope.rows.untraced |= inner.rows.untraced or bool(is_unknown)
        shape = hash((tuple(value.shape for value in values), frozenset(inner.rows.logic)))
        return combined(values, Derivation.DERIVED, shape)


def _picked(node: Any) -> tuple[Any, list[Any]]:
    """Return the expression that an aggregate picks one value of, and the expressions that choose the row."""
    choosers, is_indexed = [], False
    while True:
        if isinstance(node, exp.Bracket) and not is_indexed and node.this.find(exp.ArrayAgg):
            is_indexed = True
        elif isinstance(node, exp.ArrayAgg) and is_indexed:
            is_indexed = False
        elif isinstance(node, _PICKS) and not node.args.get("count"):
            choosers += [each for each in node.iter_expressions() if each is not node.this]
        elif not isinstance(node, _WRAPPERS):
            return (None if is_indexed else node), choosers
        node = node.this


def _is_pattern(item: Any) -> bool:
    """Return whether a projection picks its columns by a pattern, as `* like 'a%'` and `columns('a.*')` do."""
    operators = (each for each in (item, item.this) if isinstance(each, exp.Binary | exp.Apply))
    return item.find(exp.Columns) is not None or any(each.this.is_star for each in operators)


def _row_count(tables: set[str]) -> Value:
    return Value({(table, ROWS): Derivation.AGGREGATED for table in tables})


def conjuncts(condition: Any) -> Iterator[Any]:
    stack = [condition] if condition else []
    while stack:
        node = stack.pop().unnest() if isinstance(stack[-1], exp.Paren) else stack.pop()
        if isinstance(node, exp.And):
            stack += (node.expression, node.this)
        else:
            yield node


def _with_column_aliases(relation: Relation, item: Any) -> Relation:
    names = [name.lower() for name in item.alias_column_names]
    return relation.renamed(names) if names else relation
