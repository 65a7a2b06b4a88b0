"""Attribute each change between two readings of an entity to the calls between them that were not about it."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from envbuild.environments.model import Effect, Rule
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.entities.history import Entity, History, Kind
from envbuild.learn.exchanges import Exchange, source_of, spread
from envbuild.learn.fields.evidence import rule_from
from envbuild.learn.fields.holdings import Holdings
from envbuild.learn.fitting.atoms import entity_atoms
from envbuild.learn.fitting.search import fit
from envbuild.learn.fitting.table import Atom, Problem, Row, Table
from envbuild.learn.naming import is_blank
from envbuild.rules import clock
from envbuild.rules.expressions import NOT_KNOWN, THIS, Choice, Compare, Const, Expr, Path, agreed, any_of, call, own
from envbuild.rules.values import UNKNOWN, Ref, as_key, as_list

_MOST_SUSPECTS = 30
SUBJECT = Path("found", ("subject",))


@dataclass(frozen=True, slots=True)
class Change:
    entity: Entity
    name: str
    since: float
    until: float
    value: Json


def find_disturbances(history: History) -> list[Change]:
    """The changes that an entity's own writes do not account for."""
    changes = []
    for kind in history.kinds.values():
        stored = [name for name, trait in kind.traits.items() if not trait.computed]
        for entity in kind.entities:
            for name in stored:
                times, values = entity.lines.get(name, ((), ()))
                if len(values) < 2 or values.count(values[0]) == len(values):
                    continue
                for (since, before), (until, after) in pairwise(zip(times, values, strict=True)):
                    if before != after and bisect_right(entity.write_times, since) == bisect_right(
                        entity.write_times, until
                    ):
                        changes.append(Change(entity, name, since, until, after))
                        entity.disturbed.setdefault(name, int(until))
    return changes


def learn_side_effects(
    history: History, behaviours: list[Behaviour], changes: list[Change], holdings: dict[Kind, Holdings]
) -> None:
    of = {exchange: behaviour for behaviour in behaviours for exchange in behaviour.exchanges}
    blamed: dict[tuple[Behaviour, Kind, Expr], dict[str, list[tuple[Exchange, Change]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for change in spread([each for each in changes if not each.entity.kind.traits[each.name].volatile], 2000):
        first, last = history.epoch(change.since), history.epoch(change.until)
        suspects = [history.exchanges[t] for t in history.write_times[first:last][-_MOST_SUSPECTS:]]
        tied = [
            (each, target) for each in suspects if each in of and (target := _relation(history, each, change.entity))
        ]
        timely = [pair for pair in tied if _happened_then(pair[0], change.value)]
        for exchange, target in timely[-1:] or tied[-3:]:
            blamed[of[exchange], change.entity.kind, target][change.name].append((exchange, change))
    for (behaviour, kind, target), fields in blamed.items():
        rules = {name: _changed_to(history, behaviour, kind, target, name, cases) for name, cases in fields.items()}
        if rules := {name: rule for name, rule in rules.items() if rule}:
            behaviour.side_effects.append(Effect(do="update", type=kind.name, target=target, set=rules))
            _mark_disturbed(history, behaviour, target, list(rules))
    for behaviour in behaviours:
        if behaviour.action == "create":
            _learn_companions(history, behaviour, holdings)
    _learn_polls(behaviours, changes, history)


def _relation(history: History, exchange: Exchange, entity: Entity) -> Expr | None:
    """How the changed entity is reached from the one that the call was about."""
    subject = exchange.subject
    if subject is None:
        return None
    for name, target in subject.kind.links():
        for moment in (exchange.t, exchange.t - 0.5) if target is entity.kind else ():
            if entity.ref in as_list(history.value(subject, name, moment)):
                return own(name, "old" if moment < exchange.t or exchange.action == "delete" else "this")
    for name, target in entity.kind.links():
        parent = history.value(entity, name, exchange.t - 0.5)
        if target is subject.kind and subject.ref in as_list(parent):
            return call("related", entity.kind.name, name)
        if (
            entity.kind is subject.kind
            and entity.kind.traits[name].scoping
            and parent == history.value(subject, name, exchange.t)
        ):
            return call(
                "without",
                call("related", entity.kind.name, name, own(name, "old" if exchange.action == "delete" else "this")),
                THIS,
            )
    if entity.kind is subject.kind:
        return call("without", call("every", entity.kind.name), THIS) if not entity.kind.scopes else None
    sent = {
        as_key(leaf)
        for value in exchange.sent.values()
        for item in as_list(value)
        for leaf in as_list(item)
        if type(leaf) in (str, int)
    }
    return (
        call("every", entity.kind.name)
        if any(as_key(key) in sent for key in entity.keys.values()) or exchange.action == "delete"
        else None
    )


def _happened_then(exchange: Exchange, value: Json) -> bool:
    parsed = clock.parse(value) if type(value) in (str, int, float) else None
    return bool(parsed and exchange.instant and -1.5 - clock.resolution(parsed[1]) < parsed[0] - exchange.instant < 1.5)


def _changed_to(
    history: History, behaviour: Behaviour, kind: Kind, target: Expr, name: str, cases: list[tuple[Exchange, Change]]
) -> Rule | None:
    trait, old = kind.traits[name], own(name, "old")
    guilty = {exchange for exchange, _ in cases}
    if trait.link and behaviour.action == "delete" and trait.link is behaviour.kind:
        return None  # the link's `on_delete` says it
    expr: Expr = NOT_KNOWN
    if trait.clock and all(_happened_then(exchange, change.value) for exchange, change in cases):
        expr = call("now", trait.clock)
    elif (
        trait.link is behaviour.kind
        and trait.many
        and isinstance(target, Path)
        and all(each.subject and each.subject.ref in change.value for each, change in cases)
    ):
        expr = call("append", old, SUBJECT)
    elif (
        len(steps := {_step(history, change) for _, change in cases}) == 1
        and isinstance(target, Path)
        and None not in steps
    ):
        expr = call("plus", old, steps.pop())
    innocent = [each for each in behaviour.examples if each not in guilty]
    if (
        trait.clock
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


def _learn_companions(history: History, behaviour: Behaviour, holdings: dict[Kind, Holdings]) -> None:
    """A create may make a second thing, such as a default child."""
    made = [each for each in behaviour.examples if each.subject]
    for kind in history.kinds.values():
        for link in (name for name, target in kind.links() if target is behaviour.kind and kind.traits[name].scoping):
            pairs = [
                (
                    each,
                    [
                        child
                        for child in history.holders(kind, link, each.subject.ref)
                        if child.birth is None and child.born is not None and child.born <= each.t + 1
                    ],
                )
                for each in made
                if each.subject
            ]
            pairs = [(each, children) for each, children in pairs if children]
            if (
                not pairs
                or 2 * len(pairs) < len(made)
                or len({len(children) for _, children in pairs}) > 1
                or len(pairs[0][1]) > 6
            ):
                continue
            for position in range(len(pairs[0][1])):
                rows = [
                    Row(history.scope(each, child := sorted(children, key=lambda one: one.rank)[position]), each, child)
                    for each, children in pairs
                ]
                behaviour.side_effects.append(
                    Effect(do="create", type=kind.name, set=_companion_rules(history, holdings[kind], link, rows))
                )
            if len(pairs[0][1]) == 1:
                _point_at_companion(history, behaviour, kind, link, pairs)


def _companion_rules(history: History, held: Holdings, link: str, rows: list[Row]) -> dict[str, Rule]:
    kind, table = held.kind, Table(rows)
    rules = {link: Rule(rule=SUBJECT, support=len(rows), evidence=[row.exchange.cite for row in rows][:4])}
    atoms = [Atom(own(link), link, True, True), *entity_atoms(kind.traits[link].link or kind, own(link), 1, 0)]
    for name, trait in kind.traits.items():
        if not trait.computed and name != link:
            values = (next(iter(row.entity.values(name)), UNKNOWN) if row.entity else UNKNOWN for row in rows)
            targets = {at: value for at, value in enumerate(values) if value is not UNKNOWN}
            problem = Problem(history, held.spellings, table, targets, atoms, name, "create", kind, held.held(name))
            rules[name] = rule_from(problem, trait.initial or (fit(problem) if targets else trait.fill))
    return rules


def _point_at_companion(
    history: History, behaviour: Behaviour, kind: Kind, link: str, pairs: list[tuple[Exchange, list[Entity]]]
) -> None:
    for name, target in behaviour.kind.links():
        if target is kind and all(
            each.subject and history.value(each.subject, name, each.t) == children[0].ref for each, children in pairs
        ):
            rule = Rule(
                rule=call("only", call("related", kind.name, link)), support=len(pairs), evidence=[pairs[0][0].cite]
            )
            behaviour.rules.pop(name, None)
            behaviour.side_effects.append(Effect(do="update", type=behaviour.kind.name, set={name: rule}))


def _learn_polls(behaviours: list[Behaviour], changes: list[Change], history: History) -> None:
    """A status that moves on from one read to the next, with no write between, does so for each entity."""
    polled: dict[tuple[Kind, str], list[Change]] = defaultdict(list)
    for change in changes:
        reading = history.exchanges[int(change.until)]
        if (
            reading.action == "read"
            and reading.subject is change.entity
            and not any(
                history.exchanges[t].subject is change.entity or history.exchanges[t].action == "other"
                for t in history.write_times[history.epoch(change.since) : history.epoch(change.until)][:5]
            )
        ) and change.entity.kind.traits[change.name].volatile:
            polled[change.entity.kind, change.name].append(change)
    for behaviour in behaviours:
        stages = {name: _stages(history, cases) for (kind, name), cases in polled.items() if kind is behaviour.kind}
        status = next(
            (
                name
                for name, steps in stages.items()
                if steps and all(type(each) is str and each.replace(" ", "_").isidentifier() for each in steps)
            ),
            None,
        )
        if behaviour.action != "read" or behaviour.route.mode != "item" or status is None:
            continue
        # If the first read after a create has already moved on, a read moves on before it answers.
        made = [
            each
            for each in behaviour.kind.entities[:200]
            if each.birth and len(each.values(status)) > 1 and each.lines[status][0][0] == each.birth.t
        ]
        behaviour.reply_first = not made or any(each.values(status)[0] == each.values(status)[1] for each in made)
        rules = {status: _advance(status, status, stages[status], polled[behaviour.kind, status], history)}
        for name in stages.keys() - {status}:
            with_status = {
                history.value(each.entity, status, each.until): each.value for each in polled[behaviour.kind, name]
            }
            rules[name] = _follow_status(
                behaviour.kind, name, status, with_status, polled[behaviour.kind, name], history
            )
        behaviour.side_effects.append(
            Effect(
                do="update",
                type=behaviour.kind.name,
                set=dict(sorted(rules.items(), key=lambda item: item[0] != status)),
            )
        )


def _stages(history: History, cases: list[Change]) -> dict[Json, list[Json]]:
    stages: dict[Json, list[Json]] = defaultdict(list)
    for change in cases:
        before = history.value(change.entity, change.name, change.since)
        if type(before) in (list, dict):
            return {}
        stages[before].append(change.value)
    return stages


def _advance(name: str, status: str, stages: dict[Json, list[Json]], cases: list[Change], history: History) -> Rule:
    expr: Expr = own(name, "old")
    for before, afters in stages.items():
        # Polls come at any pace, so a stage may be skipped: the nearest one is next.
        nearest = [each for each in afters if not any(each in stages.get(other, ()) for other in afters)]
        expr = Choice(
            Compare("==", own(status, "old"), Const(before)), agreed([Const(each) for each in nearest or afters]), expr
        )
    return Rule(rule=expr, support=len(cases), evidence=[history.exchanges[int(each.until)].cite for each in cases][:4])


def _follow_status(
    kind: Kind, name: str, status: str, values: dict[Json, Json], cases: list[Change], history: History
) -> Rule:
    expr: Expr = own(name, "old")
    for stage, value in values.items():
        seen = {repr(each.value) for each in cases if history.value(each.entity, status, each.until) == stage}
        fixed = len(seen) == 1 and (
            len({each.entity for each in cases}) > 1 or type(value) in (bool, int, float) or is_blank(value)
        )
        result = (
            call("now", kind.traits[name].clock) if kind.traits[name].clock else Const(value) if fixed else NOT_KNOWN
        )
        expr = Choice(Compare("==", own(status), Const(stage)), result, expr)
    moved = Choice(Compare("!=", own(status), own(status, "old")), expr, own(name, "old"))
    return Rule(
        rule=moved, support=len(cases), evidence=[history.exchanges[int(each.until)].cite for each in cases][:4]
    )
