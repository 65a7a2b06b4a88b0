"""Fill the gaps in each entity's timeline by running its writes' rules forward and winding them back."""

from collections import defaultdict
from itertools import pairwise

from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, spread
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.learn.synthesis.values import makes_up
from envbuild.rules.expressions import Call, Choice, Expr, Logic, own
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, holds_unknown, same

_MOST_FOLLOWED = 50


def infer_gaps(history: History, behaviours: list[Behaviour]) -> None:
    of = {exchange: behaviour for behaviour in behaviours for exchange in behaviour.exchanges}
    for type_ in history.types.values():
        stored = [name for name, field_ in type_.fields.items() if not field_.computed]
        for entity in type_.entities:
            if entity.writes:
                _infer(history, entity, [name for name in stored if name not in entity.fixed], of)
    history.changed()
    history.derives = True


def _infer(history: History, entity: Entity, names: list[str], of: dict[Exchange, Behaviour]) -> None:
    writes = [(span, write, history.scope(write, entity)) for span, write in enumerate(entity.writes, 1) if write in of]
    for span, write, scope in reversed(writes):
        for name in names if write.action == "update" else ():
            unread = history.value(entity, name, write.t - 0.5) is UNKNOWN
            if (
                unread
                and _leaves_alone(_rule(of[write], name), name, scope)
                and (value := history.value(entity, name, write.t)) is not UNKNOWN
            ):
                entity.inferred[name, span - 1] = value
    for span, write, scope in writes:
        rules = of[write].rules
        for name in [
            *(each for each in names if each not in rules),
            *(each for each in rules if each not in entity.fixed),
        ]:
            rule = _rule(of[write], name)
            wanted = history.value(entity, name, write.t) is UNKNOWN and not rule.calls("token", "above")
            if wanted and not holds_unknown(value := rule.evaluate(scope)):
                entity.inferred[name, span] = value


def unexplained_changes(
    history: History, type_: LearnedType, of: dict[Exchange, Behaviour]
) -> dict[Behaviour, set[str]]:
    """Where writes follow each other unread, the fields that then differ from what their rules give.

    What the rules give before the last write is entered as inferred, so that its rule can be fitted to the change.
    """
    blamed: dict[Behaviour, set[str]] = defaultdict(set)
    disturbed = {name for entity in type_.entities for name in entity.disturbed}  # others' writes may be the cause
    names = [
        name
        for name, each in type_.fields.items()
        if not (each.computed or each.volatile or each.clock or name in disturbed)
    ]
    for entity in spread([each for each in type_.entities if len(each.writes) > 1], _MOST_FOLLOWED):
        for span, (one, other) in enumerate(pairwise(entity.writes[:_MOST_FOLLOWED]), 1):
            if one not in of or other not in of:
                continue
            unread = [each for each in names if history.value(entity, each, one.t) is UNKNOWN]
            for name in unread:
                first, second = (_rule(of[each], name) for each in (one, other))
                read = history.value(entity, name, other.t)
                if read is UNKNOWN or makes_up(first) or makes_up(second):
                    continue
                entity.inferred[name, span] = between = first.evaluate(history.scope(one, entity))
                given = UNKNOWN if holds_unknown(between) else second.evaluate(history.scope(other, entity))
                if holds_unknown(given) or same(given, read):
                    del entity.inferred[name, span]
                else:
                    blamed[of[other]].add(name)
    return blamed


def _rule(behaviour: Behaviour, name: str) -> Expr:
    return behaviour.rules[name].rule if name in behaviour.rules else own(name, "old")


def _leaves_alone(rule: Expr, name: str, scope: Scope) -> bool:
    if isinstance(rule, Choice):
        decided = rule.condition.evaluate(scope)
        return decided is not UNKNOWN and _leaves_alone(rule.then if decided else rule.otherwise, name, scope)
    if isinstance(rule, Logic) and rule.operator == "or" and rule.operands[0] != own(name, "old"):
        first = rule.operands[0].evaluate(scope)
        return first is not UNKNOWN and not first and _leaves_alone(rule.operands[-1], name, scope)
    if isinstance(rule, Call) and rule.name == "agreed":
        return all(_leaves_alone(each, name, scope) for each in rule.arguments)
    return rule == own(name, "old")
