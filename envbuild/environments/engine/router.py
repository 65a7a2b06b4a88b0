"""Match a call to a route. A literal segment wins over a parameter."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Generic, TypeVar

from envbuild import effort

Target = TypeVar("Target")
_PARAMETER = re.compile(r"\{(\w+)\}(.*)")
_DEEPEST = 64


@dataclass(slots=True)
class _Node(Generic[Target]):
    literals: dict[str, "_Node[Target]"] = field(default_factory=dict)
    parameters: dict[str, "_Node[Target]"] = field(default_factory=dict)  # by suffix, as in `{id}.json`
    ends: dict[tuple[str, str], tuple[list[str], list[Target]]] = field(default_factory=dict)
    plain: "_Node[Target] | None" = None  # its only parameter, if that has no suffix
    deep: bool = False  # the parameter that leads here takes any number of segments


_NOWHERE: _Node[Any] = _Node()


class Router(Generic[Target]):
    def __init__(self, aliases: dict[str, str] | None = None, deep: Iterable[str] = ()) -> None:
        self._root: _Node[Target] = _Node()
        self._fixed: dict[tuple[str, ...], list[Target]] = {}  # routes without parameters need no search
        self._aliases = [(alias.split("/")[1:], main.split("/")[1:]) for alias, main in (aliases or {}).items()]
        for template in deep:
            self._node_of(template).deep = True

    def add(self, method: str, template: str, variant: str, target: Target) -> None:
        node, names = self._node_of(template), parameter_names(template)
        node.ends.setdefault((method, variant), (names, []))[1].append(target)
        literals = list(map(unescape_segment, template.split("/")[1:]))
        if not names and self.canonical(literals) == literals:
            self._fixed[method, variant, *literals] = node.ends[method, variant][1]

    def _node_of(self, template: str) -> _Node[Target]:
        node = self._root
        for segment in template.split("/")[1:]:
            if parameter := _PARAMETER.fullmatch(segment):
                node.parameters.setdefault(parameter[2], _Node())
                node.parameters = dict(sorted(node.parameters.items(), key=lambda item: -len(item[0])))
                node.plain = node.parameters[""] if list(node.parameters) == [""] else None
                node = node.parameters[parameter[2]]
            else:
                node = node.literals.setdefault(unescape_segment(segment), _Node())
        return node

    def canonical(self, segments: list[str]) -> list[str]:
        for alias, main in self._aliases:
            if segments[: len(alias)] == alias:
                return main + segments[len(alias) :]
        return segments

    def match(self, method: str, segments: list[str], variant: str) -> tuple[list[Target], dict[str, str]]:
        """The targets of the route and the values of its parameters; no targets if there is no such route."""
        if fixed := self._fixed.get((method, variant, *segments)):
            return fixed, {}
        if self._aliases:
            segments = self.canonical(segments)
        # The search's first choices are tried straight on, as they mostly lead to the route.
        node, values = self._root, []
        for segment in segments:
            if segment in node.literals:
                node = node.literals[segment]
            elif node.plain and segment and not node.plain.deep:
                node = node.plain
                values.append(segment)
            else:
                node = _NOWHERE
                break
        if not node.ends:
            node = self._descend(self._root, segments, 0, values := []) or _NOWHERE
        if (end := node.ends.get((method, variant))) is None:
            return [], {}
        (names, targets), named = end, {}
        for name in names:
            named[name] = values.pop(0)
        return targets, named

    def _descend(self, node: _Node[Target], segments: list[str], at: int, values: list[str]) -> _Node[Target] | None:
        while at < len(segments) and not node.parameters:  # Without a choice there is nothing to come back to.
            if segments[at] not in node.literals:
                return None
            node, at = node.literals[segments[at]], at + 1
        if at == len(segments):
            return node if node.ends else None
        segment = segments[at]
        if segment in node.literals and (end := self._descend(node.literals[segment], segments, at + 1, values)):
            return end
        for suffix, child in node.parameters.items():
            for until in range(at + 1, min(len(segments), at + _DEEPEST) + 1) if child.deep else (at + 1,):
                if child.deep:
                    effort.step()
                taken = "/".join(segments[at:until]) if child.deep else segment
                if len(taken) > len(suffix) and taken.endswith(suffix):
                    values.append(taken.removesuffix(suffix))
                    if end := self._descend(child, segments, until, values):
                        return end
                    values.pop()
        return None


@lru_cache(maxsize=4096)
def escape_segment(literal: str) -> str:
    """A literal segment, written so that it cannot be taken for a parameter or for two segments."""
    return re.sub(r"[%{}/ ]", lambda found: f"%{ord(found[0]):02X}", literal)


def unescape_segment(segment: str) -> str:
    return re.sub(r"%(25|7B|7D|2F|20)", lambda found: chr(int(found[1], 16)), segment)


def parameter_names(template: str) -> list[str]:
    return [found[1] for segment in template.split("/") if (found := _PARAMETER.fullmatch(segment))]
