"""Types that draw their ids from one sequence."""

from itertools import combinations

from networkx.utils import UnionFind

from envbuild.learn.behaviours import Behaviour
from envbuild.learn.entities.history import History, Kind
from envbuild.learn.entities.lifetimes import serial
from envbuild.rules.expressions import call

_MOST_TYPES = 60


def join_sequences(history: History, behaviours: list[Behaviour]) -> None:
    """Two types share one if no id is in both, and each one's ids fall between the other's in the order of creation."""
    counting = [
        kind
        for kind in history.kinds.values()
        if kind.ids
        and any(
            each.kind is kind and kind.ids[0] in each.rules and each.rules[kind.ids[0]].rule.calls("next")
            for each in behaviours
        )
    ]
    groups = UnionFind(counting)
    for one, other in combinations(counting[:_MOST_TYPES], 2):
        if one.ids[0] == other.ids[0] and _interleave(one, other):
            groups.union(one, other)
    for kind in counting:
        group = [each for each in counting if groups[each] is groups[kind]]
        own, shared = (call("next", f"{each.name}.{kind.ids[0]}") for each in (kind, group[0]))
        history.sequence_peers[kind.name, kind.ids[0]] = [each for each in group if each is not kind]
        for behaviour in behaviours:
            if behaviour.kind is kind and (rule := behaviour.rules.get(kind.ids[0])):
                rule.rule = rule.rule.map(lambda node, own=own, shared=shared: shared if node == own else node)  # type: ignore[misc]


def _interleave(one: Kind, other: Kind) -> bool:
    numbered = [
        (number, entity) for kind in (one, other) for entity in kind.entities if (number := serial(entity)) is not None
    ]
    numbers = [number for number, _ in numbered]
    made = [number for number, entity in sorted(numbered, key=lambda each: each[1].born or 0) if entity.birth]
    kinds = [entity.kind for _, entity in sorted(numbered, key=lambda each: each[0])]
    switches = sum(a is not b for a, b in zip(kinds, kinds[1:], strict=False))
    return len(set(numbers)) == len(numbers) and made == sorted(made) and switches > 1
