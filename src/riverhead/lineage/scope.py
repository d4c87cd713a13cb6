"""Look up the names that one select can refer to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from riverhead.lineage.relation import (
    UNTRACED,
    Certainty,
    Derivation,
    FromItem,
    Relation,
    Rows,
    Value,
    combined,
    find_in,
)

Ctes = Mapping[str, Relation]


@dataclass
class Scope:
    ctes: Ctes
    outer: "Scope | None"
    sources: dict[str, FromItem] = field(default_factory=dict)
    aliases: dict[str, Value] = field(default_factory=dict)
    shared: dict[str, Value] = field(default_factory=dict)  # the columns of USING, which belong to neither side
    windows: dict[str, Any] = field(default_factory=dict)
    rows: Rows = field(default_factory=Rows)
    proven: set[str] = field(default_factory=set)  # names that were read before any alias took them

    def column(self, parts: list[str]) -> Value:
        """Resolve a reference from the parts of `db.table.column.field`, of which only the column is required."""
        for position, (table, name) in enumerate(pairwise(parts)):
            if source := self.source(table):
                value = (source.relation.value(name) or Value(shape=hash(name))).across(source.outer_joins)
                return value.at(parts[position + 2 :])
        return self._unqualified(parts[0]).at(parts[1:])

    def source(self, alias: str) -> FromItem | None:
        return self.sources.get(alias) or (self.outer.source(alias) if self.outer else None)

    def _unqualified(self, name: str) -> Value:
        if name in self.shared:
            return self.shared[name]
        found = find_in(self.sources.values(), name)
        if found and found[0] == Certainty.KNOWN:
            return found[1]
        # Some warehouses let a query use its own earlier aliases.
        if name in self.aliases:
            return self.aliases[name]
        is_possible = found is not None and found[0] == Certainty.POSSIBLE
        # A table's name stands for its whole row, but that of an unnest for its element.
        if (source := self.sources.get(name)) and not source.relation.any_column:
            row = whole_row(source)
            return (
                replace(combined([found[1], UNTRACED], Derivation.DERIVED), fields=source)
                if found and is_possible
                else row
            )
        if self.outer and not is_possible:
            return self.outer._unqualified(name)
        return found[1] if found else Value(shape=hash(name))


def whole_row(source: FromItem) -> Value:
    """Return all of a relation's columns as one value."""
    relation = source.relation
    values = [*relation.columns.values(), *([] if relation.complete else [relation.any_column or UNTRACED])]
    shape = hash((*relation.columns, *(value.shape for value in values)))
    return replace(combined(values, Derivation.DERIVED, shape).across(source.outer_joins), fields=source)
