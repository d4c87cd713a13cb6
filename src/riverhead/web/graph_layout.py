"""Lay out a lineage diagram from left to right: each node is right of its parents, and level with them if possible."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple
from unicodedata import east_asian_width

from riverhead.reports.graphs import DiagramNode

_BOX_HEIGHT, _COLUMN_GAP, _ROW_HEIGHT, _MARGIN = 42, 36, 58, 4
_TOP = 9  # room for the count that sits on a box's upper edge
_PADDING, _MIN_WIDTH, _MAX_LETTERS = 20, 100, 30
_LABEL_PITCH, _CAPTION_PITCH = 7.2, 6.3  # of a monospaced font
_STATES = {"cause": "root cause", "failing": "failing", "broken": "incident", "skipped": "skipped"}


class Line(NamedTuple):
    text: str
    width: int  # the browser fits the text to this, whatever font it has


class Box(NamedTuple):
    node: DiagramNode
    label: Line
    caption: Line
    x: int
    y: int
    width: int


class Edge(NamedTuple):
    path: str
    role: str
    is_on_trail: bool  # bad rows took it


class GraphLayout(NamedTuple):
    boxes: list[Box]
    edges: list[Edge]
    width: int
    height: int


def lay_out(nodes: Sequence[DiagramNode]) -> GraphLayout:
    column, lines = _columns(nodes), {node.key: _lines(node) for node in nodes}
    columns = defaultdict(list)
    for node in nodes:
        columns[column[node.key]].append(node)

    row: dict[str, int] = {}
    boxes: dict[str, Box] = {}
    x = _MARGIN
    for key in sorted(columns):
        width = max(_MIN_WIDTH, *(_PADDING + line.width for node in columns[key] for line in lines[node.key]))
        wanted = {node.key: _wanted_row(node, row) for node in columns[key]}
        free = 0
        for node in sorted(columns[key], key=lambda n: (wanted[n.key], not n.is_on_trail, not n.state, not n.parents)):
            row[node.key] = free if wanted[node.key] == math.inf else max(free, int(wanted[node.key]))
            free = row[node.key] + 1
            boxes[node.key] = Box(node, *lines[node.key], x, _TOP + row[node.key] * _ROW_HEIGHT, width)
        x += width + _COLUMN_GAP
    edges = [
        Edge(_edge(boxes[parent], box), role, box.node.is_on_trail and boxes[parent].node.is_on_trail)
        for box in boxes.values()
        for parent, role in box.node.parents.items()
    ]
    height = max(box.y for box in boxes.values()) + _BOX_HEIGHT + _TOP
    return GraphLayout(list(boxes.values()), edges, x - _COLUMN_GAP + _MARGIN, height + _MARGIN)


def _columns(nodes: Sequence[DiagramNode]) -> dict[str, int]:
    """Put each node right of its parents. One with no parents moves up to its first child."""
    column = dict.fromkeys((node.key for node in nodes), 0)
    for _ in nodes:  # bounded, since a made-up manifest can have a cycle
        moved = {n.key: min(max((column[p] + 1 for p in n.parents), default=0), len(nodes)) for n in nodes}
        if moved == column:
            break
        column = moved
    for first in (node for node in nodes if not node.parents):
        column[first.key] = min((column[n.key] - 1 for n in nodes if first.key in n.parents), default=0)
    return column


def _wanted_row(node: DiagramNode, row: Mapping[str, int]) -> float:
    """Return the mean row of the parents that give a node its value, or infinity if any free row will do."""
    placed = [parent for parent in node.parents if parent in row]
    rows = [row[parent] for parent in [each for each in placed if not node.parents[each]] or placed]
    return fmean(rows) if rows else math.inf


def _lines(node: DiagramNode) -> tuple[Line, Line]:
    caption = _shortened(node.label) if node.column else node.type.replace("_", " ")
    caption += f" · {_STATES[node.state]}" if node.state in _STATES else ""
    return _line(_shortened(node.column or node.label), _LABEL_PITCH), _line(caption, _CAPTION_PITCH)


def _line(text: str, pitch: float) -> Line:
    return Line(text, round(pitch * sum(1 + (east_asian_width(letter) in "WF") for letter in text)))


def _shortened(name: str) -> str:
    """Shorten a long name in the middle, since long names tend to differ at both ends."""
    half = _MAX_LETTERS // 2
    return name if len(name) <= _MAX_LETTERS else f"{name[: half - 1]}…{name[-half:]}"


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
