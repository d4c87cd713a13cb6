"""Say how each kind of bad data travels from a table to the next.

A null comes from a null or from an outer join, a duplicate from a duplicate or from a join that fans out. So failures
on one path in unrelated columns share no suspect. A passing test of the same kind ends the trail.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from riverhead.domain.digests import digest
from riverhead.domain.incidents import NOT_TRACED, DataTest
from riverhead.incidents.core.costs import CERTAIN, PLAUSIBLE, POSSIBLE
from riverhead.lineage.columns import ColumnLineage
from riverhead.lineage.relation import ROWS, Derivation, Ref, Relation, Value, normalize_column


class Fault(StrEnum):
    NULL = "null"
    VALUE = "value"
    DUPLICATE = "duplicate"
    MISSING = "missing"
    UNREADABLE = "unreadable"  # an error names this column
    READ = "read"  # a query that errors reads this column, so only an edit of it is suspect
    DROPPED = "dropped"  # a model stopped reading this column, though nobody edited it
    UNKNOWN = "unknown"


STRUCTURAL = (Fault.UNREADABLE, Fault.READ, Fault.DROPPED)  # they concern a column itself, and not its values
KIND_OF_TEST = {
    **dict.fromkeys(("not_null", "not_null_proportion", "expect_column_values_to_not_be_null"), Fault.NULL),
    **dict.fromkeys(("unique", "unique_combination_of_columns", "expect_column_values_to_be_unique"), Fault.DUPLICATE),
    **dict.fromkeys(("accepted_values", "not_accepted_values", "relationships", "relationships_where"), Fault.VALUE),
    **dict.fromkeys(("recency", "expect_row_values_to_have_recent_data"), Fault.MISSING),
}


class Lead(NamedTuple):
    """A place to look for one kind of bad data, with the cost and length of the path that led there."""

    link: float
    distance: int
    node: str
    kind: Fault
    column: str = ""
    probe: str = ""  # identifies what the failing test asserts, for as long as the column is a plain copy
    via: str = ""

    def on(self, ref: Ref, kind: Fault, link: float = CERTAIN, via: str = "", probe: str = "") -> "Lead":
        weaker = link > self.link
        return Lead(max(link, self.link), self.distance + 1, ref[0], kind, ref[1], probe, via if weaker else self.via)


def probe_of(test: DataTest) -> str:
    """Return a key that is equal for tests that assert the same thing of a column."""
    if test.generic_name == "relationships":
        return test.generic_name
    arguments = {name: value for name, value in test.arguments.items() if name not in ("model", "column_name")}
    if isinstance(values := arguments.get("values"), list):
        arguments["values"] = sorted(map(str, values))
    return digest([test.generic_name, arguments])


def column_leads(lead: Lead, refs: Iterable[Ref], link: float, via: str) -> Iterator[Lead]:
    """Yield leads for columns in which a null and a wrong value would do the same harm."""
    for ref in refs:
        if ref[1] != ROWS:
            yield from (lead.on(ref, kind, link, via) for kind in (Fault.NULL, Fault.VALUE))


def value_leads(lead: Lead, value: Value) -> Iterator[Lead]:
    """Yield the places that a null or a wrong value in an expression can come from."""
    other = Fault.VALUE if lead.kind is Fault.NULL else Fault.NULL
    for ref, how in value.inputs.items():
        if ref[1] == ROWS:
            if lead.kind is Fault.VALUE:
                yield from (
                    lead.on((ref[0], ""), k, PLAUSIBLE, "an aggregate") for k in (Fault.DUPLICATE, Fault.MISSING)
                )
            continue
        yield lead.on(ref, lead.kind, probe="" if how else lead.probe)
        if Derivation.CONDITIONAL in how or (lead.kind is Fault.VALUE and Derivation.AGGREGATED in how):
            yield lead.on(ref, other, PLAUSIBLE, "an expression")
    if lead.kind is Fault.NULL or any(value.inputs.values()):
        for join in value.outer_joins:
            yield from (lead.on((table, ""), Fault.MISSING, PLAUSIBLE, "an outer join") for table in join.tables)
            yield from (lead.on(key, Fault.NULL, PLAUSIBLE, "an outer join") for key in join.keys)
            yield from (lead.on(key, Fault.VALUE, PLAUSIBLE, "an outer join", "relationships") for key in join.keys)


def clears(test: DataTest, lead: Lead) -> bool:
    """Return whether a pass of this test of the lead's node shows that the bad data is not there."""
    same_column = normalize_column(test.column) == lead.column
    if lead.kind is Fault.DUPLICATE:
        # A table with any unique key has no doubled rows, though it may repeat another column's values.
        return test.generic_name == "unique" and bool(same_column or lead.link or not lead.column)
    if lead.kind is Fault.NULL:
        return same_column and test.generic_name == "not_null"
    return lead.kind is Fault.VALUE and same_column and lead.probe == probe_of(test)


def upstream_leads(lead: Lead, lineage: ColumnLineage) -> Iterator[Lead]:
    """Yield the places in a node's parents that its bad data can come from."""
    if lead.kind is Fault.UNKNOWN or lineage.why_not_traced(lead.node):
        for parent in lineage.graph.parents(lead.node):
            if lead.kind is not Fault.UNKNOWN:
                yield lead.on((parent, lead.column), lead.kind, PLAUSIBLE, NOT_TRACED)
            yield lead.on((parent, ""), Fault.UNKNOWN, POSSIBLE, NOT_TRACED)
    elif (relation := lineage.relation(lead.node)) is None:
        return
    elif lead.kind is Fault.MISSING:
        yield from (lead.on((table, ""), Fault.MISSING) for table in relation.rows.required)
        yield from column_leads(lead, relation.rows.inner_keys, PLAUSIBLE, "a join")
        yield from column_leads(lead, _filter_columns(relation), POSSIBLE, "a filter")
    elif lead.kind is Fault.DUPLICATE:
        yield from _duplicate_leads(lead, relation)
    elif value := relation.value(lead.column):
        if lead.kind in STRUCTURAL:
            yield from (lead.on(ref, lead.kind) for ref in value.inputs if ref[1] != ROWS)
        else:
            yield from value_leads(lead, value)
            yield from column_leads(lead, _filter_columns(relation), POSSIBLE, "a filter")


def _filter_columns(relation: Relation) -> set[Ref]:
    return {ref for ref, role in relation.rows.refs() if role == "filter"}


def _duplicate_leads(lead: Lead, relation: Relation) -> Iterator[Lead]:
    rows = relation.rows
    value = relation.value(lead.column) if lead.column else None
    own = {ref: how for ref, how in value.inputs.items() if ref[1] != ROWS} if value else {}
    for table in rows.multiplying:
        copied = [ref for ref, how in own.items() if ref[0] == table and not how]
        if copied:
            yield from (lead.on(ref, Fault.DUPLICATE) for ref in copied)
        elif len(rows.multiplying) == 1 or any(ref[0] == table for ref in own):
            yield lead.on((table, ""), Fault.DUPLICATE)
        else:
            keys = [key for key in rows.join_keys if key[0] == table] or [(table, "")]
            yield from (lead.on(key, Fault.DUPLICATE, PLAUSIBLE, "a join") for key in keys)
    if own:
        yield from (lead.on(ref, Fault.VALUE, POSSIBLE, "a key") for ref in own)
        if own.keys() & rows.group_keys:
            yield from column_leads(lead, rows.group_keys - own.keys(), POSSIBLE, "a grouping")
