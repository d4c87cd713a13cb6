"""Find everything upstream or downstream of one column."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from riverhead.lineage.columns import ColumnLineage

VALUE, TABLE = "value", "table"


class LineageStep(NamedTuple):
    """A column that a walk has reached.

    `role` is `value` if the column's value flows all the way, or else the first other role on the way. Where columns
    cannot be traced, the role is `table` and there is no column.
    """

    node: str
    column: str | None
    role: str = VALUE
    distance: int = 0


def upstream_of(lineage: ColumnLineage, node: str, column: str) -> list[LineageStep]:
    return _walk(LineageStep(node, column), partial(inputs_of, lineage))


def downstream_of(lineage: ColumnLineage, node: str, column: str) -> list[LineageStep]:
    return _walk(LineageStep(node, column), partial(readers_of, lineage))


def inputs_of(lineage: ColumnLineage, step: LineageStep) -> Iterator[LineageStep]:
    if step.column is None or lineage.why_not_traced(step.node):
        yield from (LineageStep(parent, None, TABLE) for parent in lineage.graph.parents(step.node))
    else:
        yield from (LineageStep(*ref, role) for ref, role in lineage.inputs(step.node, step.column))


def readers_of(lineage: ColumnLineage, step: LineageStep) -> Iterator[LineageStep]:
    for child in lineage.graph.children(step.node):
        if step.column is None or lineage.relation(child) is None or lineage.why_not_traced(child):
            yield LineageStep(child, None, TABLE)
            continue
        names = lineage.columns(child)
        # Through `select *`, a column can pass that nothing lists.
        for name in names if lineage.knows_all_columns(child) else dict.fromkeys([*names, step.column]):
            roles = (role for ref, role in lineage.inputs(child, name) if ref == (step.node, step.column))
            if role := next(roles, None):
                yield LineageStep(child, name, role)


def _walk(start: LineageStep, neighbours: Callable[[LineageStep], Iterator[LineageStep]]) -> list[LineageStep]:
    found = {start[:2]: start}
    for step in (queue := [start]):
        for near in neighbours(step):
            role = near.role if step.role == VALUE or near.role == TABLE else step.role
            known = found.get(near[:2])
            if known is None or (role == VALUE and known.role != VALUE):
                found[near[:2]] = reached = LineageStep(near.node, near.column, role, step.distance + 1)
                queue.append(reached)
    del found[start[:2]]
    return sorted(found.values(), key=lambda step: (step.distance, step.node, step.column or ""))
