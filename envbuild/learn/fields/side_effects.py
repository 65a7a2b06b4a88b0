"""Learn what a call does to the entities that it is not about."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

from envbuild.environments.model import Effect, Rule
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, Route, source_of, spread
from envbuild.learn.fields.blame import Case, blame, happened_then
from envbuild.learn.fields.companions import SUBJECT, learn_companions
from envbuild.learn.fields.disturbances import Change
from envbuild.learn.fields.held_values import HeldValues
from envbuild.learn.fields.polls import learn_polls
from envbuild.learn.priors.names import is_blank, is_word
from envbuild.learn.priors.operations import ANY_VALUE, COPY, ONLY_IF_SENT, STEP
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.learn.synthesis.solve import close, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules import clock
from envbuild.rules.expressions import NOT_KNOWN, Choice, Const, Expr, Path, agreed, any_of, call, own
from envbuild.rules.values import UNKNOWN, Ref, as_list, same


def learn_side_effects(
    history: History, behaviours: list[Behaviour], changes: list[Change], held_values: dict[LearnedType, HeldValues]
) -> None:
    # Calls that differ only in the view that they ask for act alike.
    groups: dict[tuple[Route, str], list[Behaviour]] = defaultdict(list)
    for behaviour in behaviours:
        groups[behaviour.route, behaviour.action].append(behaviour)
    of = {exchange: tuple(group) for group in groups.values() for each in group for exchange in each.exchanges}
    blamed = blame(history, of, changes)
    for (group, target), fields in blamed.items():
        calls, type_ = [each for one in group for each in one.examples], next(iter(fields.values()))[0].entity.type
        rules = {name: rule for name in fields if (rule := _changed_to(history, calls, target, name, fields[name]))}
        # What another view shows in the place of a changed field is no longer known either.
        changed = {type_.fields[name].variant_of or name for name in rules}
        variants = [name for name, each in type_.fields.items() if (each.variant_of or name) in changed]
        rules = {name: Rule(rule=NOT_KNOWN) for name in variants} | rules
        for behaviour in group if rules else ():
            behaviour.side_effects.append(Effect(do="update", type=type_.name, target=target, set=rules))
        # Another way to create the same thing does the same to its parent, unless a reading says otherwise.
        for other in behaviours if group[0].action == "create" and isinstance(target, Path) else ():
            unblamed = (tuple(groups[other.route, other.action]), target) not in blamed
            if unblamed and other.action == "create" and other.type is group[0].type:
                untold = (name for name in rules if not _unchanged(history, other.examples, target, name, []))
                if lent := {name: rules[name] for name in untold}:
                    other.side_effects.append(Effect(do="update", type=type_.name, target=target, set=lent))
                    _disturb(history, other.examples, target, lent)
        if isinstance(target, Path):
            _disturb(history, calls, target, rules)
    learn_companions(history, behaviours, held_values)
    learn_polls(history, behaviours, held_values)


def _disturb(history: History, calls: list[Exchange], target: Expr, names: Iterable[str]) -> None:
    for exchange in calls:
        for entity, name in product(_reached(history, exchange, target), names):
            entity.disturbed[name] = min(entity.disturbed.get(name, exchange.t), exchange.t)


def _reached(history: History, exchange: Exchange, target: Expr) -> list[Entity]:
    refs = as_list(target.evaluate(history.scope(exchange, exchange.subject)))
    return [history.entity(ref) for ref in refs if isinstance(ref, Ref)]


def _changed_to(history: History, calls: list[Exchange], target: Expr, name: str, changed: list[Case]) -> Rule | None:
    field_, old = changed[0].entity.type.fields[name], own(name, "old")
    if calls[0].action == "delete" and field_.link is calls[0].route.type:
        return None  # the link's `on_delete` says it

    def verdict(rule: Expr, case: Case) -> bool | None:
        scope = history.scope(case.exchange, case.exchange.subject)
        scope.names["found"]["subject"] = scope.this
        if isinstance(rule, Choice):
            rule = rule.then if rule.condition.evaluate(scope) else rule.otherwise
        if rule.calls("now"):
            return case.changed and (happened_then(case.exchange, case.after) or (False if case.certain else None))
        value = rule.replaced(old, Const(case.before)).evaluate(scope.about(case.entity.ref))
        if rule == old and case.changed:
            return None if field_.clock else False
        return None if value is UNKNOWN else same(value, case.after) or (False if case.certain else None)

    cases = [*spread(changed, 30), *_unchanged(history, calls, target, name, changed)]
    rules: list[Proposal[Expr]] = [*_new_values(history, target, name, changed[0]), Proposal(NOT_KNOWN)]
    sent = [{key for key, value in each.exchange.sent.items() if not is_blank(value)} for each in changed]
    others = {key for each in set(calls) - {each.exchange for each in changed} for key in each.sent}
    if others and (telling := set().union(*sent) - others) and all(each & telling for each in sent):
        condition = any_of([call("has", source_of(key)) for key in sorted(telling.intersection(*sent) or telling)])
        rules += [Proposal(Choice(condition, each.rule, old), each.cost + ONLY_IF_SENT) for each in rules[:-1]]
        # Few calls do not show that an input is to blame; but unless one is, a sweep loses the field everywhere.
        if len({each.exchange for each in changed}) > 2 or not isinstance(target, Path):
            rules.append(Proposal(Choice(condition, NOT_KNOWN, old), -STEP))
    # A time that more often stood still was moved by something else.
    rules.insert(0, Proposal(old, len(changed)))
    ranked = solve(Task(cases, rules, verdict))
    expr = agreed([each.rule for each in close(ranked, 0) if each.rule not in (old, NOT_KNOWN)] or [ranked[0].rule])
    why = "the call changes it in a way that no rule explains" if NOT_KNOWN in expr.walk() else None
    evidence = sorted({each.exchange.cite for each in changed})[:4]
    return None if ranked[0].rule == old else Rule(rule=expr, withheld=why, support=len(changed), evidence=evidence)


def _new_values(history: History, target: Expr, name: str, case: Case) -> Iterator[Proposal[Expr]]:
    field_, old, subject = case.entity.type.fields[name], own(name, "old"), case.exchange.subject
    if subject is None or target == call("every", case.entity.type.name):
        return  # Which of them it changes is not known.
    if field_.clock:
        yield Proposal(call("now", field_.clock), STEP)
    elif field_.link is subject.type:
        rules: list[Expr] = [call("append", old, SUBJECT), call("without", old, SUBJECT)] if field_.many else [SUBJECT]
        yield from (Proposal(each, STEP) for each in rules)
    elif type(case.after) is int:
        yield from [Proposal(call("plus", old, 1), STEP), Proposal(call("plus", old, -1), STEP)]
    elif type(case.after) is bool or case.after is None or is_word(case.after):
        yield Proposal(Const(case.after), ANY_VALUE if is_word(case.after) else COPY)
    for other in subject.type.fields if not field_.clock and not is_blank(case.after) else ():
        if same(history.value(subject, other, case.exchange.t), case.after):
            yield Proposal(Path("found", ("subject", *other.split("."))), COPY if other == name else ANY_VALUE)


def _unchanged(history: History, calls: list[Exchange], target: Expr, name: str, changed: list[Case]) -> list[Case]:
    """The entities that a call reached, and whose field was then read as it had been before."""
    cases, known = [], {(each.exchange, each.entity) for each in changed}
    for exchange in spread(calls, 20):
        for entity in (each for each in _reached(history, exchange, target)[:20] if (exchange, each) not in known):
            times, values = entity.lines.get(name, ((), ()))
            at = bisect_right(times, exchange.t - 0.5)
            if at < len(times) and entity.type.fields[name].clock:
                parsed = clock.parse(values[at]) if values[at] else None
                still = alone = bool(parsed and exchange.instant and parsed[0] < exchange.instant - 2)
            else:
                still = 0 < at < len(times) and values[at] == values[at - 1]
                alone = still and history.epoch(times[at]) - history.epoch(times[at - 1]) == 1
            cases += [Case(exchange, entity, values[at], values[at], False, alone)] if still else []
    return cases
