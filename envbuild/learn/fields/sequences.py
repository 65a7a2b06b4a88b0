"""Types that draw their ids from one sequence."""

from itertools import pairwise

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
    groups: list[list[Kind]] = []
    for kind in counting[:_MOST_TYPES]:
        fitting = (
            group for group in groups if all(kind.ids[0] == each.ids[0] and _are_disjoint(kind, each) for each in group)
        )
        group = next((group for group in fitting if any(_interleave(kind, each) for each in group)), None)
        if group is None:
            groups.append([kind])
        else:
            group.append(kind)
    for first, kind in ((group[0], kind) for group in groups for kind in group):
        group = next(each for each in groups if kind in each)
        own, shared = (call("next", f"{each.name}.{kind.ids[0]}") for each in (kind, first))
        history.sequence_peers[kind.name, kind.ids[0]] = [each for each in group if each is not kind]
        for rule in (rule for each in behaviours if each.kind is kind for rule in each.rules.values()):
            rule.rule = rule.rule.replaced(own, shared)


def _are_disjoint(one: Kind, other: Kind) -> bool:
    return {*map(serial, one.entities)}.isdisjoint({*map(serial, other.entities)} - {None})


def _interleave(one: Kind, other: Kind) -> bool:
    numbered = [
        (number, entity) for kind in (one, other) for entity in kind.entities if (number := serial(entity)) is not None
    ]
    made = [number for number, entity in sorted(numbered, key=lambda each: each[1].born or 0) if entity.birth]
    kinds = [entity.kind for _, entity in sorted(numbered, key=lambda each: each[0])]
    switches = sum(a is not b for a, b in pairwise(kinds))
    return made == sorted(made) and switches > 1
