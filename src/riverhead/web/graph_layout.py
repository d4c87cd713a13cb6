"""Lay out a lineage diagram from left to right: each node is right of its parents, and level with them if possible."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from riverhead.reports.graphs import DiagramNode

_BOX_HEIGHT, _COLUMN_GAP, _ROW_HEIGHT, _MARGIN = 42, 30, 54, 4
_TOP = 9  # room for the count that sits on a box's upper edge
_LETTER_WIDTH, _PADDING, _MIN_LETTERS, _MAX_LETTERS = 7, 18, 14, 28


class Box(NamedTuple):
    node: DiagramNode
    label: str
    x: int
    y: int
    width: int


class GraphLayout(NamedTuple):
    boxes: list[Box]
    edges: list[str]
    trail: list[str]  # the edges that bad rows took
    width: int
    height: int


def lay_out(nodes: Sequence[DiagramNode]) -> GraphLayout:
    column = dict.fromkeys((node.id for node in nodes), 0)
    for _ in nodes:  # bounded, since a made-up manifest can have a cycle
        column |= {n.id: min(max((column[p] + 1 for p in n.parents), default=0), len(nodes)) for n in nodes}
    columns = defaultdict(list)
    for node in nodes:
        columns[column[node.id]].append(node)

    row: dict[str, int] = {}
    boxes: dict[str, Box] = {}
    x = _MARGIN
    for key in sorted(columns):
        width = _PADDING + _LETTER_WIDTH * max(_MIN_LETTERS, *(len(_label(node)) for node in columns[key]))
        wanted = {node.id: fmean([row[p] for p in node.parents if p in row] or [0]) for node in columns[key]}
        free = 0
        for node in sorted(columns[key], key=lambda n: (wanted[n.id], not n.is_on_trail, not n.state, n.label)):
            row[node.id] = max(free, int(wanted[node.id]))
            free = row[node.id] + 1
            boxes[node.id] = Box(node, _label(node), x, _TOP + row[node.id] * _ROW_HEIGHT, width)
        x += width + _COLUMN_GAP
    pairs = [(boxes[parent], box) for box in boxes.values() for parent in box.node.parents]
    edges = [_edge(*pair) for pair in pairs]
    trail = [_edge(*pair) for pair in pairs if all(box.node.is_on_trail for box in pair)]
    height = max(box.y for box in boxes.values()) + _BOX_HEIGHT
    return GraphLayout(list(boxes.values()), edges, trail, x - _COLUMN_GAP + _MARGIN, height + 2 * _MARGIN)


def _label(node: DiagramNode) -> str:
    """Shorten a long name in the middle, since long names tend to differ at both ends."""
    half = _MAX_LETTERS // 2
    return node.label if len(node.label) <= _MAX_LETTERS else f"{node.label[: half - 1]}…{node.label[-half:]}"


def _edge(parent: Box, child: Box) -> str:
    """Return the SVG path of an edge. A long edge runs between two rows, so it never seems to touch other nodes."""
    start, middle = parent.x + parent.width, _BOX_HEIGHT // 2
    corners = [(start, parent.y + middle)]
    if child.x - start > _COLUMN_GAP:
        between = (child.y - _ROW_HEIGHT if child.y > parent.y else child.y) + (_BOX_HEIGHT + _ROW_HEIGHT) // 2
        corners += [(start + _COLUMN_GAP, between), (child.x - _COLUMN_GAP, between)]
    corners.append((child.x, child.y + middle))
    curves = (f"C{(x0 + x1) // 2},{y0} {(x0 + x1) // 2},{y1} {x1},{y1}" for (x0, y0), (x1, y1) in pairwise(corners))
    return f"M{corners[0][0]},{corners[0][1]}{''.join(curves)}"
