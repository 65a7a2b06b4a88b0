"""Take an answered object apart into named fields: `title.raw` for a nested member, a link for an embedded entity."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from envbuild.jsontypes import Json
from envbuild.learn.structure.history import View
from envbuild.learn.structure.sites import Sighting
from envbuild.rules.values import kind_of

Place = tuple[Json, ...]
_LONGEST_FIXED_LIST = 4
_DEEPEST = 6


@dataclass
class Anatomy:
    """Which objects and lists in a type's answers are one value, and which hold fields of their own."""

    sent: dict[str, list[Json]]  # the objects and lists that the type's writes sent, by their last name
    held: dict[str, list[tuple[View, Json]]] = field(default_factory=lambda: defaultdict(list))
    _whole: dict[str, bool] = field(default_factory=dict)

    def study(self, view: View, name: str, value: Json, embedded: dict[int, Sighting]) -> None:
        if id(value) in embedded or (type(value) is list and value and id(value[0]) in embedded):
            self._whole[name] = True
            return
        self.held[name].append((view, value))
        if name.count(".") < _DEEPEST:
            for step, member in _members(value):
                self.study(view, f"{name}.{step}", member, embedded)

    def is_whole(self, name: str) -> bool:
        if name not in self._whole:
            self._whole[name] = self._judge(name)
        return self._whole[name]

    def _judge(self, name: str) -> bool:
        values = [value for _, value in self.held.get(name, ())]
        sent = self.sent.get(name.rpartition(".")[2], [])
        if {kind_of(value) for value in values} not in ({"object"}, {"array"}) or not any(values):
            return True
        if type(values[0]) is list:
            fixed = len({len(value) for value in values}) == 1 and all(any(_members(value)) for value in values)
            return (
                bool(sent)
                or not fixed
                or any("value" in item or ("id" in item and "href" not in item) for value in values for item in value)
            )
        if any(not key or "." in key or key.isdigit() for value in values for key in value):
            return True
        if sent and all(each in values for each in sent if each):
            return True
        if not all(values) and not all(type(member) is list for value in values for member in value.values()):
            return True
        shapes: dict[View, set[frozenset[str]]] = defaultdict(set)
        for view, value in self.held[name]:
            shapes[view].add(frozenset(value))
        # Members that come and go, and are all alike, are the entries of a map.
        alike = {kind_of(member) for value in values for member in value.values()}
        varies = any(len(each) > 1 for each in shapes.values())
        # So are those that only writes answer with: they report the call, not the entity.
        reported = all(view.label == "written" for view in shapes)
        return varies and (reported or (len(alike) == 1 and alike.isdisjoint(("array", "object"))))

    def leaves(self, name: str, place: Place, value: Json) -> Iterator[tuple[str, Place, Json]]:
        """Each field inside the value. An empty container that holds fields elsewhere has no name."""
        if type(value) not in (dict, list) or self.is_whole(name):
            yield name, place, value
        elif not value:
            yield "", place, value
        else:
            for step, member in value.items() if type(value) is dict else enumerate(value):
                yield from self.leaves(f"{name}.{step}", (*place, step), member)


def _members(value: Json) -> Iterator[tuple[Json, Json]]:
    if type(value) is dict:
        yield from value.items()
    elif type(value) is list and len(value) <= _LONGEST_FIXED_LIST and all(type(item) is dict for item in value):
        yield from enumerate(value)
