"""Attribute each change between two readings of an entity to the calls between them that were not about it."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import replace

from envbuild.environments.model import Effect, Rule
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, source_of, spread
from envbuild.learn.fields.companions import SUBJECT, learn_companions, learn_sent_children
from envbuild.learn.fields.disturbances import Change
from envbuild.learn.fields.held_values import HeldValues
from envbuild.learn.fields.polls import learn_polls
from envbuild.learn.priors.names import is_blank
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.rules import clock
from envbuild.rules.expressions import NOT_KNOWN, THIS, Choice, Expr, Path, any_of, call, own
from envbuild.rules.values import Ref, as_key, as_list

_MOST_SUSPECTS = 30


def learn_side_effects(
    history: History, behaviours: list[Behaviour], changes: list[Change], held_values: dict[LearnedType, HeldValues]
) -> None:
    of = {exchange: behaviour for behaviour in behaviours for exchange in behaviour.exchanges}
    blamed: dict[tuple[Behaviour, LearnedType, Expr], dict[str, list[tuple[Exchange, Change]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for change in spread([each for each in changes if not each.entity.type.fields[each.name].volatile], 2000):
        first, last = history.epoch(change.since), history.epoch(change.until)
        suspects = [history.exchanges[t] for t in history.write_times[first:last][-_MOST_SUSPECTS:]]
        tied = [
            (each, target) for each in suspects if each in of and (target := _relation(history, each, change.entity))
        ]
        timely = [pair for pair in tied if _happened_then(pair[0], change.value)]
        for exchange, target in timely[-1:] or tied[-3:]:
            blamed[of[exchange], change.entity.type, target][change.name].append(
                (exchange, replace(change, shared=len(tied) > 1))
            )
    for (behaviour, type_, target), fields in blamed.items():
        rules = {name: _changed_to(history, behaviour, type_, target, name, cases) for name, cases in fields.items()}
        if rules := {name: rule for name, rule in rules.items() if rule}:
            behaviour.side_effects.append(Effect(do="update", type=type_.name, target=target, set=rules))
            _mark_disturbed(history, behaviour, target, list(rules))
    for behaviour in behaviours:
        if behaviour.action == "create":
            learn_sent_children(history, behaviour, behaviours, held_values)
            learn_companions(history, behaviour, held_values)
    learn_polls(behaviours, changes, history)


def _relation(history: History, exchange: Exchange, entity: Entity) -> Expr | None:
    """How the changed entity is reached from the one that the call was about."""
    subject = exchange.subject
    if subject is None:
        return None
    for name, target in subject.type.links():
        for moment in (exchange.t, exchange.t - 0.5) if target is entity.type else ():
            if entity.ref in as_list(history.value(subject, name, moment)):
                return own(name, "old" if moment < exchange.t or exchange.action == "delete" else "this")
    for name, target in entity.type.links():
        parent = history.value(entity, name, exchange.t - 0.5)
        if target is subject.type and subject.ref in as_list(parent):
            return call("related", entity.type.name, name)
        if (
            entity.type is subject.type
            and entity.type.fields[name].scoping
            and parent == history.value(subject, name, exchange.t)
        ):
            return call(
                "without",
                call("related", entity.type.name, name, own(name, "old" if exchange.action == "delete" else "this")),
                THIS,
            )
    if entity.type is subject.type:
        return call("without", call("every", entity.type.name), THIS) if not entity.type.scopes else None
    sent = {
        as_key(leaf)
        for value in exchange.sent.values()
        for item in as_list(value)
        for leaf in as_list(item)
        if type(leaf) in (str, int)
    }
    return (
        call("every", entity.type.name)
        if any(as_key(key) in sent for key in entity.keys.values()) or exchange.action == "delete"
        else None
    )


def _happened_then(exchange: Exchange, value: Json) -> bool:
    parsed = clock.parse(value) if type(value) in (str, int, float) else None
    return bool(parsed and exchange.instant and -1.5 - clock.resolution(parsed[1]) < parsed[0] - exchange.instant < 1.5)


def _changed_to(
    history: History,
    behaviour: Behaviour,
    type_: LearnedType,
    target: Expr,
    name: str,
    cases: list[tuple[Exchange, Change]],
) -> Rule | None:
    field_, old = type_.fields[name], own(name, "old")
    guilty = {exchange for exchange, _ in cases}
    if field_.link and behaviour.action == "delete" and field_.link is behaviour.type:
        return None  # the link's `on_delete` says it
    expr: Expr = NOT_KNOWN
    if field_.clock and all(_happened_then(exchange, change.value) for exchange, change in cases):
        expr = call("now", field_.clock)
    elif (
        field_.link is behaviour.type
        and field_.many
        and isinstance(target, Path)
        and all(each.subject and each.subject.ref in change.value for each, change in cases)
    ):
        expr = call("append", old, SUBJECT)
    elif (
        len(steps := {_step(history, change) for _, change in cases if not change.shared}) == 1
        and isinstance(target, Path)
        and None not in steps
        and not any(_stood_still(history, each, target, name) for each in behaviour.examples if each not in guilty)
    ):
        expr = call("plus", old, steps.pop())
    innocent = [each for each in behaviour.examples if each not in guilty]
    if (
        field_.clock
        and isinstance(target, Path)
        and sum(_left_alone(history, each, target, name) for each in innocent) >= len(guilty)
    ):
        return None  # More often it does not move, so something else moved it.
    sent = [{key for key, value in each.sent.items() if not is_blank(value)} for each in guilty]
    telling = sorted(
        set().union(*sent) - {key for each in innocent for key, value in each.sent.items() if not is_blank(value)}
    )
    if (
        innocent
        and telling
        and all(each.intersection(telling) for each in sent)
        and not (isinstance(target, Path) and expr != NOT_KNOWN)
    ):
        shared = sorted(set.intersection(*sent).intersection(telling))
        expr = Choice(any_of([call("has", source_of(key)) for key in shared or telling]), expr, old)
    why = "the call changes it in a way that no rule explains" if NOT_KNOWN in expr.walk() else None
    return Rule(rule=expr, withheld=why, support=len(cases), evidence=sorted({each.cite for each in guilty})[:4])


def _left_alone(history: History, exchange: Exchange, target: Expr, name: str) -> bool:
    """Whether a time that was read after the call is from before it."""
    for ref in as_list(target.evaluate(history.scope(exchange, exchange.subject)))[:1]:
        times, values = history.entity(ref).lines.get(name, ((), ())) if isinstance(ref, Ref) else ((), ())
        later = next(
            (clock.parse(value) for t, value in zip(times, values, strict=True) if t >= exchange.t and value), None
        )
        return bool(later and exchange.instant and later[0] < exchange.instant - 2)
    return False


def _stood_still(history: History, exchange: Exchange, target: Expr, name: str) -> bool:
    """Whether a number was read just before and just after the call, and was the same."""
    for ref in as_list(target.evaluate(history.scope(exchange, exchange.subject)))[:1]:
        times, values = history.entity(ref).lines.get(name, ((), ())) if isinstance(ref, Ref) else ((), ())
        after = bisect_right(times, exchange.t - 0.5)
        if 0 < after < len(times) and history.epoch(times[after]) - history.epoch(times[after - 1]) == 1:
            return bool(values[after] == values[after - 1])
    return False


def _step(history: History, change: Change) -> int | None:
    before = history.value(change.entity, change.name, change.since)
    return (
        change.value - before if type(before) is type(change.value) is int and abs(change.value - before) == 1 else None
    )


def _mark_disturbed(history: History, behaviour: Behaviour, target: Expr, names: list[str]) -> None:
    for exchange in spread(behaviour.exchanges, 200) if isinstance(target, Path) else ():
        for ref in as_list(target.evaluate(history.scope(exchange, exchange.subject))):
            for name in names if isinstance(ref, Ref) else ():
                disturbed = history.entity(ref).disturbed
                disturbed[name] = min(disturbed.get(name, exchange.t), exchange.t)
