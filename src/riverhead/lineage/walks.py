"""Everything upstream or downstream of one column."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from riverhead.lineage.columns import ColumnLineage

VALUE, TABLE = "value", "table"


class Step(NamedTuple):
    """`role` is `value` if the column's value flows all the way, or the first other role on the way.

    Where columns cannot be followed, the role is `table` and there is no column.
    """

    node: str
    column: str | None
    role: str = VALUE
    distance: int = 0


def upstream_of(lineage: ColumnLineage, node: str, column: str) -> list[Step]:
    def inputs(step: Step) -> Iterator[Step]:
        if step.column is None or lineage.why_not_traced(step.node):
            yield from (Step(parent, None, TABLE) for parent in lineage.graph.parents(step.node))
        else:
            yield from (Step(*ref, role) for ref, role in lineage.inputs(step.node, step.column))

    return _walk(Step(node, column), inputs)


def downstream_of(lineage: ColumnLineage, node: str, column: str) -> list[Step]:
    def readers(step: Step) -> Iterator[Step]:
        for child in lineage.graph.children(step.node):
            if step.column is None or lineage.relation(child) is None or lineage.why_not_traced(child):
                yield Step(child, None, TABLE)
                continue
            names = lineage.columns(child)
            # Through `select *`, a column can pass that nothing lists.
            for name in names if lineage.knows_all_columns(child) else dict.fromkeys([*names, step.column]):
                roles = (role for ref, role in lineage.inputs(child, name) if ref == (step.node, step.column))
                if role := next(roles, None):
                    yield Step(child, name, role)

    return _walk(Step(node, column), readers)


def _walk(start: Step, neighbours: Callable[[Step], Iterator[Step]]) -> list[Step]:
    found = {start[:2]: start}
    for step in (queue := [start]):
        for near in neighbours(step):
            role = near.role if step.role == VALUE or near.role == TABLE else step.role
            known = found.get(near[:2])
            if known is None or (role == VALUE and known.role != VALUE):
                found[near[:2]] = reached = Step(near.node, near.column, role, step.distance + 1)
                queue.append(reached)
    del found[start[:2]]
    return sorted(found.values(), key=lambda step: (step.distance, step.node, step.column or ""))
