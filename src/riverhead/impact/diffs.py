"""Compare the tables that a branch has built with the environment's, the edited ones first, within a budget."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from msgspec.structs import replace

from riverhead.domain.definitions import Definition
from riverhead.domain.errors import NoSuchTableError, OverLimitError, UnreachableError, WarehouseError
from riverhead.domain.formats import join_some, truncate
from riverhead.domain.resources import name_key
from riverhead.domain.tables import Table
from riverhead.domain.values import as_list, as_text
from riverhead.impact.core.baseline import Baseline
from riverhead.impact.core.changes import label
from riverhead.impact.core.comparison import Comparison
from riverhead.impact.core.results import Diff
from riverhead.impact.core.sides import Difference
from riverhead.impact.table_diff import DiffPlan, TableDiff
from riverhead.lineage.exact import CLOCK
from riverhead.lineage.graph import reachable
from riverhead.privacy.core.columns import PersonalColumns
from riverhead.privacy.core.errors import withhold_values
from riverhead.warehouses.base import Warehouse

_WORD = re.compile(r"\w+")
_MAX_INPUTS, _MAX_ERROR_LENGTH = 10, 200


class Diffs:
    def __init__(
        self,
        warehouses: tuple[Warehouse, Warehouse],
        comparison: Comparison,
        baseline: Baseline,
        personal: Sequence[PersonalColumns],
        *,
        shows_values: bool,
    ) -> None:
        self._warehouses, self._comparison, self._edits = warehouses, comparison, comparison.edits
        self._passing, self._personal, self._shows_values = set(baseline.passing), personal, shows_values
        self._counts = cache(self._count_rows)
        self.found: dict[str, Diff] = {}
        self.notes: list[str] = []
        self.is_partial = False  # an edit has not been applied to all rows

    def run(self, keys: Sequence[str]) -> None:
        if names := self._topped_up(keys):
            self.is_partial = True
            self.notes.append(f"The branch only added rows to {join_some(names)}. To see all, use --full-refresh.")
        for at, key in enumerate(keys):
            name = label(self._edits.definition(key))
            try:
                diff = TableDiff(self._warehouses, self._plan(key)).run()
                self.found[key] = diff
                self.found[key] = replace(diff, other_data=self._other_data(key, diff))
            except OverLimitError:
                if self._warehouses[1].query_limits.timeout_seconds > 0:  # only this query was too large
                    self.notes.append(f"{name} was not compared: it does not fit the budget (see `impact`).")
                    continue
                left = join_some([label(self._edits.definition(each)) for each in keys[at:] if each not in self.found])
                self.notes += [f"The budget for queries (`impact`) was spent before {left}."] if left else []
                return
            except UnreachableError:
                raise
            except NoSuchTableError:
                self.notes.append(f"{name} was not compared: one side has no such table.")
            except WarehouseError as error:
                cause = truncate(withhold_values(str(error)), _MAX_ERROR_LENGTH)
                self.notes.append(f"{name} was not compared: {cause}")

    def _plan(self, key: str) -> DiffPlan:
        comparison, definition = self._comparison, self._edits.definition(key)
        difference, above = comparison.differences.get(key, Difference()), self._edited_above(key)
        relation = comparison.after.traced(key).relation
        words: Counter[str] = Counter()
        for old, new in map(self._edits.sql, above):
            before, after = (Counter(_WORD.findall((sql or "").lower())) for sql in (old, new))
            words += (before - after) + (after - before) if old and new else Counter()

        return DiffPlan(
            self._tables(key),
            _declared_key(definition) | self._keys[key],
            edited={name for each in above for name in comparison.own[each].columns} | set(difference.columns),
            is_volatile=lambda name: bool((value := relation.value(name)) and CLOCK in value.inputs),
            personal=lambda names: {
                n for side in self._personal for n, why in side.of_node(key, names).items() if why.basis
            },
            shows_values=self._shows_values,
            event_time=(as_text(definition.config.get("event_time")) or "").lower(),
            edited_words=words,
            may_lack_times=lambda: not difference.rows or bool(self._other_inputs(key)),
        )

    def _tables(self, key: str) -> tuple[Table, Table]:
        """Return both tables, quoted anew, since an upload may have written the environment's name."""
        sides = (side[key].definition for side in (self._edits.old, self._edits.new))
        old, new = (Table(each.database, each.schema, each.table_name or "", each.relation_name) for each in sides)
        exact = self._warehouses[1].dialect.exact
        return exact(old), exact(new)

    def _edited_above(self, key: str) -> list[str]:
        return [each for each in (key, *sorted(self._comparison.causes.get(key, ()))) if each in self._comparison.own]

    @cached_property
    def _keys(self) -> dict[str, dict[tuple[str, ...], bool]]:
        """The keys that each table's tests declare, each with whether its test passes in the environment."""
        keys = defaultdict[str, dict[tuple[str, ...], bool]](dict)
        for key, node in (*self._edits.old.items(), *self._edits.new.items()):
            test = node.definition
            columns = as_list(test.arguments.get("combination_of_columns") or test.column_name)
            if test.generic_name in ("unique", "unique_combination_of_columns") and test.subject and columns:
                is_plain = not test.config.get("where") and {test.warn_if, test.error_if} <= {None, "!= 0"}
                names = tuple(name_key(str(each)) for each in columns)
                keys[test.subject].setdefault(names, is_plain and key in self._passing)
        return keys

    def _other_data(self, key: str, diff: Diff) -> str | None:
        """Return why the two sides seem to be built from different data, if they do."""
        if not (diff.differs or diff.time_range):
            return None
        if cause := self._other_inputs(key):
            return cause
        difference = self._comparison.differences.get(key, Difference())
        unexplained = [
            each.name for each in diff.columns if each.differs and each.name.lower() not in difference.columns
        ]
        if not difference.rows and (
            diff.rows_before != diff.rows_after or (unexplained and "*" not in difference.columns)
        ):
            what = "the number of rows" if diff.rows_before != diff.rows_after else join_some(unexplained)
            return f"no edit can have changed {what}"
        return "the two end at different times" if diff.time_range and diff.time_range.end else None

    def _other_inputs(self, key: str) -> str | None:
        edits, differences = self._edits, self._comparison.differences
        if limited := sorted(edits.by_target.intersection(self._comparison.graph.upstream([key]))):
            return f"the SQL of {label(edits.definition(limited[0]))} depends on the target"

        if topped_up := self._topped_up(self._comparison.graph.upstream([key])):
            return f"{topped_up[0]} has kept the rows of an earlier build"

        def is_passed(each: str) -> bool:
            return each in differences or edits.definition(each).materialization == "ephemeral"

        inside = reachable([key], lambda at: filter(is_passed, self._comparison.graph.parents(at)))
        inputs = dict.fromkeys(parent for each in inside for parent in self._own_copies(each) if not is_passed(parent))
        for each in list(inputs)[:_MAX_INPUTS]:
            before, after = self._counts(each)
            if before != after:
                return (
                    f"{label(edits.definition(each))}, which no edit reaches, has {after:,} rows instead of {before:,}"
                )
        return None

    def _topped_up(self, keys: Iterable[str]) -> list[str]:
        """Name the incremental models that may differ, and that the branch has added to and not built whole."""
        nodes = (self._edits.new[key] for key in keys if key in self._comparison.differences)
        return [
            label(node.definition)
            for node in nodes
            if node.definition.materialization == "incremental"
            and (node.definition.relation_name or "?") in (node.compiled_code or "")
        ]

    def _own_copies(self, key: str) -> Iterator[str]:
        """Yield the parents that a node has read from the branch's tables, and not from the environment's."""
        node, is_apart = self._edits.new[key], self._warehouses[0] is not self._warehouses[1]
        for parent in node.definition.parents:
            old, new = (
                side[parent].definition.relation_name if parent in side else None
                for side in (self._edits.old, self._edits.new)
            )
            if old and new and (is_apart or old != new) and new in (node.compiled_code or new):
                yield parent

    def _count_rows(self, key: str) -> tuple[int, ...]:
        counts = []
        for warehouse, table in zip(self._warehouses, self._tables(key), strict=True):
            try:
                where = f" WHERE {required}" if (required := warehouse.required_filter(table)) else ""
                sql = f"SELECT COUNT(*) AS rh_rows FROM {warehouse.dialect.relation(table)}{where}"
                counts.append(int(warehouse.query(sql, f"rows of {table.full_name}").rows[0][0]))
            except UnreachableError:
                raise
            except WarehouseError:  # it is only a hint
                return 0, 0
        return tuple(counts)


def _declared_key(model: Definition) -> dict[tuple[str, ...], bool]:
    names = [
        name_key(name.strip()) for each in as_list(model.config.get("unique_key")) for name in str(each).split(",")
    ]
    return {tuple(names): False} if names and model.type != "snapshot" else {}
