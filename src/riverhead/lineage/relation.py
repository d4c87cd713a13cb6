"""Describe what a query's columns and rows are made from, in terms of the nodes that it reads."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Flag, IntEnum, auto

Ref = tuple[str, str]  # a node's id, and a column's name in lower case
ROWS = "*"  # in place of a column: the number of rows matters, as it does to count() and sum()


class Derivation(Flag):
    COPIED = 0
    DERIVED = auto()
    CONDITIONAL = auto()  # a null can become a value, or a value a null
    AGGREGATED = auto()


@dataclass(frozen=True)
class OuterJoin:
    """An outer join: a column from its optional side is null wherever the keys find no match."""

    tables: frozenset[str]
    keys: frozenset[Ref]
    shape: int


@dataclass(frozen=True)
class Value:
    """The inputs of an expression.

    `shape` is equal for expressions that differ only in layout, aliases and the CTEs that they pass through.
    """

    inputs: Mapping[Ref, Derivation] = field(default_factory=dict)
    outer_joins: frozenset[OuterJoin] = frozenset()
    shape: int = 0
    untraced: bool = False  # it has inputs that the SQL does not name, so `inputs` is a guess
    fields: "FromItem | None" = field(default=None, compare=False)  # of a whole row or a struct

    def across(self, outer_joins: frozenset[OuterJoin]) -> "Value":
        if not outer_joins:
            return self
        shapes = frozenset(join.shape for join in outer_joins)
        fields = self.fields and replace(self.fields, outer_joins=self.fields.outer_joins | outer_joins)
        return Value(self.inputs, self.outer_joins | outer_joins, hash((self.shape, shapes)), self.untraced, fields)

    def at(self, path: Iterable[str]) -> "Value":
        """Return a field of this value, as in `payload.customer.id`."""
        value = self
        for name in path:
            found = find_in([value.fields], name) if value.fields else None
            value = found[1] if found else combined([value], Derivation.DERIVED, hash((value.shape, name)))
        return value


UNTRACED = Value(untraced=True)


def combined(values: Iterable[Value], how: Derivation = Derivation.COPIED, shape: int | None = None) -> Value:
    parts = list(values)
    if len(parts) == 1 and not how and shape is None:
        return parts[0]
    inputs: dict[Ref, Derivation] = {}
    for part in parts:
        for ref, its_how in part.inputs.items():
            inputs[ref] = inputs.get(ref, how) | its_how
    outer_joins = frozenset(join for part in parts for join in part.outer_joins)
    shape = hash(tuple(part.shape for part in parts)) if shape is None else shape
    return Value(inputs, outer_joins, shape, any(part.untraced for part in parts))


@dataclass
class Rows:
    """The clauses and tables that decide which rows a query returns."""

    filters: list[Value] = field(default_factory=list)
    join_keys: set[Ref] = field(default_factory=set)
    inner_keys: set[Ref] = field(default_factory=set)
    joins: set[tuple[tuple[Ref, Ref], ...]] = field(default_factory=set)  # each with the columns that it equates
    group_keys: set[Ref] = field(default_factory=set)
    tables: set[str] = field(default_factory=set)
    required: set[str] = field(default_factory=set)  # a row lost there is a row lost here
    multiplying: set[str] = field(default_factory=set)  # a row doubled there is a row doubled here
    logic: set[tuple[str, int]] = field(default_factory=set)  # each clause's kind and shape
    shape: int = 0  # equal only if the rows surely are; only `ExactResolver` sets it
    untraced: bool = False  # on the way, columns were matched by position or by a pattern, and so were guessed

    def include(self, other: "Rows", *, optional: bool = False) -> None:
        self.filters += [value for value in other.filters if value not in self.filters]
        self.join_keys |= other.join_keys
        self.joins |= other.joins
        self.group_keys |= other.group_keys
        self.tables |= other.tables
        self.multiplying |= other.multiplying
        self.logic |= other.logic
        self.untraced |= other.untraced
        if not optional:
            self.inner_keys |= other.inner_keys
            self.required |= other.required

    def refs(self) -> Iterator[tuple[Ref, str]]:
        """Yield each column that filters, joins or groups the rows, with its role."""
        yield from ((ref, "filter") for value in self.filters for ref in value.inputs if ref[1] != ROWS)
        yield from ((ref, "join") for ref in self.join_keys)
        yield from ((ref, "group") for ref in self.group_keys)


class Certainty(IntEnum):
    KNOWN = 0
    POSSIBLE = 1  # the table's columns are not all known
    ABSENT = 2  # still worth following: it is how a query that reads a dropped column looks


@dataclass(frozen=True)
class FromItem:
    """A relation as one query reads it."""

    relation: "Relation"
    outer_joins: frozenset[OuterJoin] = frozenset()
    hidden: frozenset[str] = frozenset()


@dataclass
class Relation:
    columns: dict[str, Value] = field(default_factory=dict)
    rows: Rows = field(default_factory=Rows)
    stars: list[FromItem] = field(default_factory=list)  # where columns that are not listed may come from
    node: str | None = None  # set if this is a node's table, and not a query
    complete: bool = True
    any_column: Value | None = None  # of an unnest or pivot, whose column names the SQL does not give

    def find(self, name: str) -> tuple[Certainty, Value] | None:
        if name in self.columns:
            return Certainty.KNOWN, self.columns[name]
        if self.node:
            return (Certainty.ABSENT if self.complete else Certainty.POSSIBLE), column_of(self.node, name)
        if self.any_column:
            return Certainty.POSSIBLE, replace(self.any_column, shape=hash((self.any_column.shape, name)))
        return find_in(self.stars, name)

    def value(self, name: str) -> Value | None:
        found = self.find(name)
        return found[1] if found else None

    @property
    def is_traced(self) -> bool:
        """Return whether the inputs of its columns and filters are certain."""
        return not (self.rows.untraced or any(v.untraced for v in (*self.columns.values(), *self.rows.filters)))

    def open_tables(self) -> set[str | None]:
        """Return the tables whose unknown columns it passes on. None stands for any that is no node."""
        if self.complete:
            return set()
        return {table for star in self.stars for table in star.relation.open_tables()} or {self.node}

    def renamed(self, names: list[str]) -> "Relation":
        """Return the relation with its first columns renamed, as by `AS t(a, b)`."""
        values = list(self.columns.values())
        if not self.complete and self.rows.tables:  # the order of its columns is unknown
            return Relation(dict.fromkeys(names, UNTRACED), replace(self.rows, untraced=True), complete=False)
        return replace(self, columns=dict(zip([*names, *list(self.columns)[len(names) :]], values, strict=False)))


def normalize_column(name: str | None) -> str:
    """Return a declared name as lineage holds it. `name_key` would cut one such as `weight [kg]`."""
    return (name or "").strip('"`').lower()


def column_of(node: str, name: str) -> Value:
    return Value({(node, name): Derivation.COPIED}, shape=hash((node, name)))


def table_of(node: str, names: Iterable[str], *, complete: bool) -> Relation:
    rows = Rows(tables={node}, required={node}, multiplying={node})
    return Relation({name: column_of(node, name) for name in names}, rows, node=node, complete=complete)


def find_in(sources: Iterable[FromItem], name: str) -> tuple[Certainty, Value] | None:
    """Find a column in the source that surely has it, or else in all the sources that may."""
    found = [
        (hit[0], hit[1].across(source.outer_joins))
        for source in sources
        if name not in source.hidden and (hit := source.relation.find(name))
    ]
    if not found:
        return None
    best = min(certainty for certainty, _ in found)
    values = [value for certainty, value in found if certainty == best]
    return best, values[0] if best == Certainty.KNOWN else combined(values)


def add_branch(union: Relation, first: Relation, other: Relation, *, by_name: bool) -> None:
    """Add the values of a further branch to a union's columns."""
    is_aligned = first.open_tables() == other.open_tables() and (
        first.complete or len(first.columns) == len(other.columns)
    )
    # Where positions are unknown, equal names are only the best guess.
    is_guess = not (by_name or is_aligned) and bool(other.rows.tables)
    union.rows.untraced |= is_guess
    listed = list(other.columns.values())
    for position, name in enumerate(list(union.columns | (other.columns if by_name else {}))):
        if by_name or is_guess:
            found = other.find(name)
            value = found[1] if found and found[0] != Certainty.ABSENT else None
        else:
            value = listed[position] if position < len(listed) else None
        own = union.columns.get(name) or (None if union.complete else union.value(name))
        union.columns[name] = combined(
            filter(None, [own, value]), Derivation.DERIVED if is_guess else Derivation.COPIED
        )
    union.stars += other.stars
    union.complete &= other.complete or not by_name
