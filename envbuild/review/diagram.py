"""Lay out the entity types: each stands to the right of the types that it refers to."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import mean

import networkx as nx

from envbuild.environments.model import Model

WIDTH, HEIGHT = 176, 54
_COLUMN, _ROW, _LANE, _MARGIN, _LOOP = 244, 72, 16, 12, 22
_LEAST_ACROSS = 5
_Lanes = dict[tuple[str, int], int]  # the height at which arrows to a type cross the column at an x


@dataclass(frozen=True)
class Box:
    name: str
    x: int
    y: int


@dataclass(frozen=True)
class Arrow:
    source: str
    target: str
    fields: list[str]
    many: bool
    path: str  # SVG path data


@dataclass(frozen=True)
class Diagram:
    width: int
    height: int
    boxes: list[Box]
    arrows: list[Arrow]


def lay_out(model: Model) -> Diagram:
    links: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, entity_type in model.types.items():
        for field_name, field in entity_type.fields.items():
            if field.link:
                links[name, field.link].append(field_name)
    boxes, lanes = _place_linked(list(links))
    right = max((box.x + WIDTH for box in boxes.values()), default=0)
    top = max([*(box.y + _ROW for box in boxes.values()), *(y + _LANE for y in lanes.values())], default=_MARGIN)
    step = WIDTH + 2 * _MARGIN
    across = max(right // step, _LEAST_ACROSS)
    for number, name in enumerate([name for name in model.types if name not in boxes]):
        boxes[name] = Box(name, _MARGIN + number % across * step, top + number // across * _ROW)
    arrows = [
        Arrow(*ends, names, any(model.types[ends[0]].fields[each].many for each in names), _path(boxes, lanes, *ends))
        for ends, names in links.items()
    ]
    width = max((box.x for box in boxes.values()), default=0) + WIDTH + 2 * _LOOP
    height = max([*(box.y + HEIGHT for box in boxes.values()), *lanes.values()], default=0) + _MARGIN
    return Diagram(width, height, list(boxes.values()), arrows)


def _place_linked(links: list[tuple[str, str]]) -> tuple[dict[str, Box], _Lanes]:
    """A column holds boxes, and between them a lane for each type whose arrows have to cross it."""
    graph = nx.DiGraph([(target, source) for source, target in links if source != target])
    groups = nx.condensation(graph)  # Types that refer to each other share a column.
    columns = [
        sorted(name for group in generation for name in groups.nodes[group]["members"])
        for generation in nx.topological_generations(groups)
    ]
    depth = {name: number for number, names in enumerate(columns) for name in names}
    reach = {name: max((depth[each] for each in graph.successors(name)), default=0) for name in depth}
    crossing = [[name for name in depth if depth[name] < number < reach[name]] for number in range(len(columns))]
    heights = [len(names) * _ROW + len(others) * _LANE for names, others in zip(columns, crossing, strict=True)]
    boxes: dict[str, Box] = {}
    lanes: _Lanes = {}
    levels: dict[str, int] = {}  # where the arrows to each type run in the column before
    for number, names in enumerate(columns):
        pull = {
            name: mean([levels[each] for each in graph.predecessors(name) if each in levels] or [0]) for name in names
        }
        pull |= {name: levels[name] for name in crossing[number]}
        x, y = _MARGIN + number * _COLUMN, _MARGIN + (max(heights) - heights[number]) // 2
        for name in sorted(pull, key=pull.__getitem__):
            if name in names:
                boxes[name], levels[name], y = Box(name, x, y), y + HEIGHT // 2, y + _ROW
            else:
                lanes[name, x], levels[name], y = y, y, y + _LANE
    return boxes, lanes


def _path(boxes: dict[str, Box], lanes: _Lanes, source: str, target: str) -> str:
    start, end = boxes[source], boxes[target]
    if start.x == end.x:
        x, bend, first, last = end.x + WIDTH, end.x + WIDTH + 2 * _LOOP, start.y + HEIGHT - 10, end.y + 10
        return f"M{x},{first} C{bend},{first} {bend},{last} {x},{last}"
    x, y = start.x, start.y + HEIGHT // 2
    path = f"M{x},{y}"
    for column in range(start.x - _COLUMN, end.x - 1, -_COLUMN):
        level, middle = lanes.get((target, column), end.y + HEIGHT // 2), (x + column + WIDTH) // 2
        path += f" C{middle},{y} {middle},{level} {column + WIDTH},{level}" + f" H{column}" * (column != end.x)
        x, y = column, level
    return path
