"""Types that draw their ids from one sequence."""

from itertools import pairwise

from envbuild.learn.behaviours import Behaviour
from envbuild.learn.structure.history import Era, History, LearnedType
from envbuild.learn.structure.lifetimes import serial
from envbuild.rules.expressions import call

_MOST_TYPES = 60


def join_sequences(history: History, behaviours: list[Behaviour]) -> None:
    """Two types share one if no id is in both, and each one's ids fall between the other's in the order of creation."""
    creates = (each for each in behaviours if each.type.ids and each.type.ids[0] in each.rules)
    counting = {each.type for each in creates if each.rules[each.type.ids[0]].rule.calls("next")}
    groups: list[list[LearnedType]] = []
    for type_ in [each for each in history.types.values() if each in counting][:_MOST_TYPES]:
        if group := next((group for group in groups if _belongs(type_, group)), None):
            group.append(type_)
        else:
            groups.append([type_])
    for peers, type_ in ((group, type_) for group in groups for type_ in group):
        own, shared = (call("next", f"{each.name}.{type_.ids[0]}") for each in (type_, peers[0]))
        history.sequence_peers[type_.name, type_.ids[0]] = [each for each in peers if each is not type_]
        for rule in (rule for each in behaviours if each.type is type_ for rule in each.rules.values()):
            rule.rule = rule.rule.replaced(own, shared)


def _belongs(type_: LearnedType, group: list[LearnedType]) -> bool:
    apart = all(type_.ids[0] == each.ids[0] and _numbers(type_).isdisjoint(_numbers(each)) for each in group)
    return apart and any(_interleave(type_, each) for each in group)


def _numbers(type_: LearnedType) -> set[tuple[Era, int]]:
    return {(each.era, number) for each in type_.entities if (number := serial(each)) is not None}


def _interleave(one: LearnedType, other: LearnedType) -> bool:
    numbered = [(number, each) for each in (*one.entities, *other.entities) if (number := serial(each)) is not None]
    made = [(each.era, number) for number, each in sorted(numbered, key=lambda each: each[1].born or 0) if each.birth]
    rising = [entity for _, entity in sorted(numbered, key=lambda each: (each[1].era, each[0]))]
    return made == sorted(made) and sum(a.type is not b.type and a.era == b.era for a, b in pairwise(rising)) > 1
