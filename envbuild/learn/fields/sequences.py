"""Types that draw their ids from one sequence."""

from itertools import pairwise

from envbuild.learn.behaviours import Behaviour
from envbuild.learn.structure.history import History, LearnedType
from envbuild.learn.structure.lifetimes import serial
from envbuild.rules.expressions import call

_MOST_TYPES = 60


def join_sequences(history: History, behaviours: list[Behaviour]) -> None:
    """Two types share one if no id is in both, and each one's ids fall between the other's in the order of creation."""
    counting = [
        type_
        for type_ in history.types.values()
        if type_.ids
        and any(
            each.type is type_ and type_.ids[0] in each.rules and each.rules[type_.ids[0]].rule.calls("next")
            for each in behaviours
        )
    ]
    groups: list[list[LearnedType]] = []
    for type_ in counting[:_MOST_TYPES]:
        fitting = (
            group
            for group in groups
            if all(type_.ids[0] == each.ids[0] and _are_disjoint(type_, each) for each in group)
        )
        group = next((group for group in fitting if any(_interleave(type_, each) for each in group)), None)
        if group is None:
            groups.append([type_])
        else:
            group.append(type_)
    for first, type_ in ((group[0], type_) for group in groups for type_ in group):
        group = next(each for each in groups if type_ in each)
        own, shared = (call("next", f"{each.name}.{type_.ids[0]}") for each in (type_, first))
        history.sequence_peers[type_.name, type_.ids[0]] = [each for each in group if each is not type_]
        for rule in (rule for each in behaviours if each.type is type_ for rule in each.rules.values()):
            rule.rule = rule.rule.replaced(own, shared)


def _are_disjoint(one: LearnedType, other: LearnedType) -> bool:
    return {*map(serial, one.entities)}.isdisjoint({*map(serial, other.entities)} - {None})


def _interleave(one: LearnedType, other: LearnedType) -> bool:
    numbered = [
        (number, entity)
        for type_ in (one, other)
        for entity in type_.entities
        if (number := serial(entity)) is not None
    ]
    made = [number for number, entity in sorted(numbered, key=lambda each: each[1].born or 0) if entity.birth]
    types = [entity.type for _, entity in sorted(numbered, key=lambda each: each[0])]
    switches = sum(a is not b for a, b in pairwise(types))
    return made == sorted(made) and switches > 1
