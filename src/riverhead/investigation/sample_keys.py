"""Add a table's key to a test that returns only what it tests, since `customer_id=null` identifies no row."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sqlglot import exp

from riverhead.domain.definitions import Definition, ProjectNode
from riverhead.domain.incidents import DataTest
from riverhead.domain.resources import is_name, name_key
from riverhead.domain.values import as_list
from riverhead.lineage.columns import ColumnLineage
from riverhead.lineage.parser import parse_query
from riverhead.lineage.relation import ROWS
from riverhead.lineage.resolver import EPHEMERAL_PREFIX
from riverhead.privacy.policy import Privacy

_MAX_GUESSED_COLUMNS = 3
_IDENTIFIER = re.compile(r"(?i:(^|_)(id|key|sk|pk|uuid|code|no|number))$|[a-z]I[dD]$")


class KeyedQuery(NamedTuple):
    sql: str
    order: exp.Window | None = None  # puts one row of each of the test's groups before any group's second row


class KeyFinder:
    def __init__(self, tests: Sequence[DataTest], privacy: Privacy, adapter: str | None, dialect: str) -> None:
        self._tests, self._privacy, self._adapter, self._dialect = tests, privacy, adapter, dialect
        self._lineage = ColumnLineage(privacy.columns.nodes, adapter)

    def with_key(self, test: Definition, sql: str, columns_of: Callable[[str], Sequence[str]]) -> KeyedQuery | None:
        """Return a test's query with a key, or None if it needs none or cannot have one.

        `columns_of` asks the warehouse for the columns of a query.
        """
        relation = self._lineage.resolve(ProjectNode("", "test", "", test.parents), sql)
        query = parse_query(sql, self._adapter)
        if not (query and relation and relation.complete and (path := _path_to_table(query.copy()))):
            return None
        returned = {ref for value in relation.columns.values() for ref in value.inputs if ref[1] != ROWS}
        source = _source(path[-1])
        name = source.name.lower().removeprefix(EPHEMERAL_PREFIX)
        parents = (self._lineage.nodes.get(parent) for parent in test.parents)
        tables = [each.unique_id for each in parents if each and name_key(each.table_name) == name]
        table = test.subject if test.subject in tables else next(iter(tables), None)
        if table is None or not returned <= {ref for ref, _ in relation.rows.refs()}:
            return None
        shown = {column for node, column in returned if node == table}

        def usable(names: Iterable[exp.Identifier]) -> list[exp.Identifier]:
            new = {name.name: name for name in names if name.name.lower() not in shown}
            personal = self._privacy.personal_columns(table, new)
            return [name for text, name in new.items() if text not in personal]

        declared = list(self._declared_keys(table))
        if test.generic_name != "not_null" and any(shown >= {name.name.lower() for name in key} for key in declared):
            return None
        if not (key := next(filter(None, map(usable, declared)), None)):
            empty = exp.select("*").from_(source.copy()).where("1 = 0")
            for cte in query.ctes if source.name.lower() != name else ():
                empty = empty.with_(cte.alias, cte.this.copy())
            columns = usable(exp.to_identifier(each, quoted=True) for each in columns_of(empty.sql(self._dialect)))
            key = ([each for each in columns if _IDENTIFIER.search(each.name)] or columns)[:_MAX_GUESSED_COLUMNS]
        if not key:
            return None
        order = _add_key(path, key)
        return KeyedQuery(path[0].sql(self._dialect, pretty=True, comments=False), order)

    def _declared_keys(self, table: str) -> Iterator[list[exp.Identifier]]:
        """Yield the columns of each test of uniqueness on a table, first those that are also tested for nulls."""
        tests = [test for test in self._tests if test.subject == table]
        filled = {test.column for test in tests if test.generic_name == "not_null"}
        for test in sorted(tests, key=lambda test: (test.column not in filled, test.unique_id)):
            written = {"unique": "column_name", "unique_combination_of_columns": "combination_of_columns"}
            names = [
                str(each).strip() for each in as_list(test.arguments.get(written.get(test.generic_name or "", "")))
            ]
            if names and all(map(is_name, names)):
                yield [exp.Identifier(this=name.strip('"`'), quoted=name[0] in '"`') for name in names]


def _source(select: exp.Select) -> Any:
    return next((arg.this for arg in select.args.values() if isinstance(arg, exp.From)), None)


def _path_to_table(query: Any) -> list[exp.Select]:
    """Return the selects from the outermost to the one that reads a table, or none if a key cannot pass them."""
    path, ctes = [], dict[str, exp.CTE]()
    uses = Counter(table.name.lower() for table in query.find_all(exp.Table) if not table.db)
    while isinstance(query, exp.Select) and _can_keep_rows(query):
        path.append(query)
        ctes |= {cte.alias.lower(): cte for cte in query.ctes if not cte.alias.lower().startswith(EPHEMERAL_PREFIX)}
        source = _source(query)
        if isinstance(source, exp.Table) and not source.db:
            if source.name.lower() in ctes and uses[source.name.lower()] > 1:
                break
            source = ctes.pop(source.name.lower(), source)
        if source is None or source.alias_column_names or source.args.get("pivots"):
            break
        if isinstance(source, exp.Table):
            return [] if path[0].args.get("group") else path  # a summary that the test returns is meant as one
        query = source.this
    return []


def _can_keep_rows(select: exp.Select) -> bool:
    """Return whether a select passes on single rows, or only counts them by columns that it returns."""
    has_window = any(item.find(exp.Window) for item in select.expressions)
    if has_window or any(map(select.args.get, ("distinct", "having", "qualify", "limit"))):
        return False
    aggregated = [item.unalias() for item in select.expressions if item.find(exp.AggFunc)]
    if not (group := select.args.get("group")):
        return not aggregated
    only_counts = all(isinstance(item, exp.Count) and not item.find(exp.Distinct) for item in aggregated)
    return only_counts and len(group.expressions) + len(aggregated) == len(select.expressions)


def _add_key(path: list[exp.Select], key: list[exp.Identifier]) -> exp.Window | None:
    """Pass a key through these selects. Return an order that spreads a sample over the groups, if there were any."""
    groups = []
    for select in path:
        if select.args.get("group"):
            # A count over a window has the same value, and keeps the rows.
            labels = [item for item in select.expressions if not item.find(exp.AggFunc)]
            for count in [item.unalias() for item in select.expressions if item.find(exp.AggFunc)]:
                count.replace(exp.Window(this=count.copy(), partition_by=[each.unalias().copy() for each in labels]))
            select.set("group", None)
            groups = [exp.column(each.args.get("alias") or each.this) for each in labels if each.output_name]
        if not select.is_star:
            source = _source(select)
            qualifier = (
                (source.args["alias"].this if source.alias else source.this) if select.args.get("joins") else None
            )
            kept = [item for item in select.expressions if select is not path[0] or not isinstance(item, exp.Literal)]
            select.set("expressions", [*(exp.column(name, qualifier) for name in key), *kept])
    by_key = exp.Order(expressions=[exp.column(name) for name in key])
    return exp.Window(this=exp.RowNumber(), partition_by=groups, order=by_key) if groups else None
