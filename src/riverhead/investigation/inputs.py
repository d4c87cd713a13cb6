"""Say which columns of its inputs a model's columns and rows are made from, as far as the tables really have them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from riverhead.investigation.probe import Probe
from riverhead.lineage.graph import reachable
from riverhead.lineage.relation import ROWS, Derivation, Ref, Rows, Value


class Inputs:
    def __init__(self, probe: Probe) -> None:
        self._probe, self._lineage = probe, probe.case.lineage

    def of(self, node: str, columns: Iterable[str]) -> dict[Ref, Derivation]:
        found: dict[Ref, Derivation] = {}
        for name in columns:
            for ref, how in self._value(node, name).inputs.items():
                if ref[1] != ROWS and ref[1] in self._probe.columns(ref[0]):
                    found[ref] = found.get(ref, how) | how
        return found

    def copies(self, node: str, parent: str, but: Collection[str] = ()) -> dict[str, str]:
        """Return a parent's name for each column that comes from it unchanged, or that a join equates with it."""
        equal = defaultdict(list)
        for first, second in (pair for join in self._rows(node).joins for pair in join):
            equal[first].append(second)
            equal[second].append(first)
        found, theirs = {}, self._probe.columns(parent)
        for name in (name for name in self._probe.columns(node) if name not in but):
            copied = [ref for ref, how in self._value(node, name).inputs.items() if not how]
            refs = [*copied, *(other for ref in copied for other in equal[ref])]
            if column := next((column for each, column in refs if each == parent and column in theirs), None):
                found[name] = column
        return found

    def keys_that_multiply(self, node: str, key: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...], bool]]:
        """Yield the inputs whose duplicates would repeat a key, with their columns, and if those are only a part."""
        rows, own = self._rows(node), defaultdict(list)
        for parent, column in self.of(node, key):
            own[parent].append(column)
        yield from (
            (parent, tuple(columns), len(own) > 1) for parent, columns in own.items() if parent in rows.multiplying
        )
        # Going outwards from the key's table, each join must find at most one row.
        reached = list(own)
        for table in reached:
            for join in sorted(rows.joins):
                refs, far = [ref for pair in join for ref in pair], defaultdict(list)
                for other, column in refs if table in dict(refs) else ():
                    if other not in reached:
                        far[other].append(column)
                reached += far
                for other, columns in far.items():
                    if other in rows.multiplying and self._probe.columns(other).keys() >= set(columns):
                        yield other, tuple(dict.fromkeys(columns)), False

    def outer_keys(self, node: str, column: str) -> Iterator[tuple[Ref, Ref]]:
        """Yield the keys of the outer joins that can make a column null: the one that is kept, and its match."""
        for outer in sorted(self._value(node, column).outer_joins, key=lambda each: sorted(each.keys)):
            for join in sorted(self._rows(node).joins):
                if outer.keys.issuperset(ref for pair in join for ref in pair):
                    for first, second in join:
                        near, far = (second, first) if first[0] in outer.tables else (first, second)
                        if all(name in self._probe.columns(table) for table, name in (near, far)):
                            yield near, far

    def is_filtered(self, node: str, parent: str) -> bool:
        """Return whether a filter, or more than an equality in a join, may choose among a parent's rows."""
        rows = self._rows(node)
        unequal = rows.join_keys - {ref for join in rows.joins for pair in join for ref in pair}
        return any(ref[0] == parent for ref in (*unequal, *(ref for value in rows.filters for ref in value.inputs)))

    def closure(self, refs: Iterable[Ref]) -> list[Ref]:
        """Return these columns and all that they are made from, the nearest first."""
        return list(reachable(refs, lambda ref: () if ref[1] == ROWS else self._value(*ref).inputs))

    def columns_above(self, node: str, columns: Iterable[str]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        for above, column in self.closure((node, name) for name in columns):
            found[above] += [column] if column != ROWS else []
        return found

    def carrying_rows(self, node: str, direction: int) -> list[str]:
        """Return a table and those above it from which a loss of rows, or a gain, reaches it."""
        return list(
            reachable(
                [node], lambda key: sorted(self._rows(key).required if direction < 0 else self._rows(key).multiplying)
            )
        )

    def _value(self, node: str, column: str) -> Value:
        """Return a column's inputs. Where SQL cannot be followed, they are the columns of the same name."""
        if self._lineage.why_not_traced(node):
            return Value({(parent, column): Derivation.COPIED for parent in self._tables_read(node)})
        relation = self._lineage.relation(node)
        return (relation.value(column) if relation else None) or Value()

    def _rows(self, node: str) -> Rows:
        if self._lineage.why_not_traced(node):
            parents = set(self._tables_read(node))
            # Anything may filter these rows, so what is found above them is weak evidence.
            return Rows(
                [Value({(parent, ROWS): Derivation.COPIED for parent in parents})],
                required=parents,
                multiplying=parents,
            )
        return relation.rows if (relation := self._lineage.relation(node)) else Rows()

    def _tables_read(self, node: str) -> list[str]:
        return [parent for parent in self._lineage.graph.parents(node) if parent in self._probe.case.tables]
