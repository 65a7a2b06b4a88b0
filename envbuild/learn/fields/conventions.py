"""Carry what one write showed over to the type's other writes, and what one type showed over to the application."""

from collections import defaultdict

from envbuild.environments.model import Input, Rule
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, source_of
from envbuild.learn.fields.held_values import HeldValues
from envbuild.learn.fields.write_rules import resets
from envbuild.learn.priors.names import is_blank, is_id_like, tail
from envbuild.learn.structure.history import History, LearnedType
from envbuild.learn.synthesis.inputs import input_branches, sent_paths
from envbuild.rules.expressions import NOT_KNOWN, Call, Choice, Const, Expr, Path, agreed, call, own
from envbuild.rules.values import ABSENT, kind_of


def share_conventions(
    history: History, behaviours: list[Behaviour], held_values: dict[LearnedType, HeldValues]
) -> None:
    by_type: dict[LearnedType, list[Behaviour]] = defaultdict(list)
    for behaviour in behaviours:
        if behaviour.action in ("create", "update"):
            by_type[behaviour.type].append(behaviour)
    for type_, group in by_type.items():
        branches = [
            (each, name, *branch)
            for each in group
            for name, rule in each.rules.items()
            for branch in input_branches(rule.rule)
        ]
        for behaviour in group:
            if _takes_fields(behaviour):
                _borrow_inputs(behaviour, branches)
                _assume_plain_fields(behaviour, held_values[type_])
            if behaviour.action == "update" and behaviour.route.method == "PUT":
                _replace_or_keep(history, behaviour, group, held_values[type_])
    _share_id_reuse(behaviours)


def _takes_fields(behaviour: Behaviour) -> bool:
    """Whether the call sets fields in general, as opposed to being one action."""
    route = behaviour.route
    general = (
        route.ends_in_parameter
        or bool(route.verbs & {"update", "edit", "patch", "save"})
        or not route.bindings
        or not route.bindings[-1].keys
    )
    return behaviour.action == "create" or (
        general and route.method != "DELETE" and bool(behaviour.rules or route.ends_in_parameter) and not route.each
    )


def _holder(behaviour: Behaviour) -> tuple[str, ...] | None:
    """Where in the body the call sends fields under their own names."""
    for name, rule in behaviour.rules.items():
        for source, _, _ in input_branches(rule.rule):
            if source.root == "body" and tail(name.partition(".")[0]) == tail(source.parts[-1]):
                return source.parts[:-1]
    names = (source_of(name) for each in behaviour.examples for name in each.sent if behaviour.route.ends_in_parameter)
    return next(
        (
            name.parts[:-1]
            for name in names
            if name.root == "body" and name.parts and name.parts[-1] in behaviour.type.fields
        ),
        None,
    )


def _borrow_inputs(behaviour: Behaviour, branches: list[tuple[Behaviour, str, Path, Expr, Expr]]) -> None:
    sent = {name for each in [*behaviour.examples, *behaviour.kin] for name in each.sent}
    used = {path for rule in behaviour.rules.values() for path in sent_paths(rule.rule)}
    holder = _holder(behaviour)
    for donor, name, source, condition, value in branches:
        theirs, current = _holder(donor), behaviour.rules.get(name)
        if (
            donor is behaviour
            or donor.is_form != behaviour.is_form
            or not _takes_fields(donor)
            or source.root != "body"
        ):
            continue
        if (
            holder is None
            or theirs is None
            or source.parts[: len(theirs)] != theirs
            or any(path.root == "old" for path in value.paths())
        ):
            continue
        ours = Path("body", (*holder, *source.parts[len(theirs) :]))
        field_ = behaviour.type.fields[name]
        fixed = behaviour.action == "update" and (
            name in behaviour.type.ids or name in behaviour.type.natural or field_.scoping
        )
        # An input that was sent here without this effect does not have it, unless it was only ever sent blank.
        refuted = f"body.{ours.name}" in sent and any(
            not is_blank(each.value(ours))
            and each.subject
            and each.subject.last_seen >= 0
            and _was_read_after(each, name)
            for each in behaviour.examples
        )
        if (
            ours in used
            or fixed
            or refuted
            or (
                current
                and sent_paths(current.rule)
                and current.rule != NOT_KNOWN
                and len(set(sent_paths(current.rule))) == 1
                and tail(sent_paths(current.rule)[0].name) == tail(name)
            )
        ):
            continue
        rest = current.rule if current else own(name, "old")
        asked = ours if f"body.{ours.name}" in sent else condition.replaced(source, ours)
        _set(behaviour, name, Choice(asked, value.replaced(source, ours), rest), donor.rules[name].evidence)
        used.add(ours)
        behaviour.kin_inputs.append((donor, source, ours))


def _was_read_after(exchange: Exchange, name: str) -> bool:
    assert exchange.subject
    later = [t for t in exchange.subject.write_times if t > exchange.t]
    times = exchange.subject.lines.get(name, ((), ()))[0]
    return any(exchange.t <= t < (later[0] if later else t + 1) for t in times)


def _set(behaviour: Behaviour, name: str, expr: Expr, evidence: list[str]) -> None:
    rule = behaviour.rules.get(name) or Rule(rule=expr, evidence=evidence)
    rule.rule = expr
    if name not in behaviour.rules:  # What is sent is set before what is made of it.
        behaviour.rules = (
            {name: rule, **behaviour.rules}
            if not any(path.root == "this" for path in expr.paths())
            else {**behaviour.rules, name: rule}
        )


def _assume_plain_fields(behaviour: Behaviour, held: HeldValues) -> None:
    """A type that stores what it is sent by name is taken to do so for a free-form field that no call sent."""
    holder = _holder(behaviour)
    sent = {tail(name) for each in behaviour.examples for name in each.sent}
    for name, field_ in behaviour.type.fields.items() if holder is not None and not behaviour.is_form else ():
        current = behaviour.rules.get(name)
        special = (
            field_.link
            or field_.clock
            or field_.computed
            or field_.hidden
            or field_.part
            or field_.variant_of
            or field_.volatile
        )
        if (
            special
            or "." in name
            or is_id_like(name)
            or name in held.sent
            or tail(name) in sent
            or (current and not isinstance(current.rule, Const))
        ):
            continue
        values = list(held.held(name).targets.values())
        if any(type(value) is str and value.startswith(("/", "http")) for value in values) and name.endswith("_url"):
            continue
        types = {kind_of(value) for value in values if value is not ABSENT} - {"null"}
        seeded = {
            repr(value)
            for row, value in held.held(name).targets.items()
            if (entity := held.table.rows[row].entity) and not entity.writes
        }
        if (
            len(types) == 1
            and types <= {"string", "boolean", "number"}
            and len(seeded) > 1
            and not any(len({*map(repr, each.values(name))}) > 1 for each in behaviour.type.entities[:300])
        ):
            source = Path("body", (*(holder or ()), name))
            _set(
                behaviour, name, Choice(call("has", source), source, current.rule if current else own(name, "old")), []
            )
            behaviour.assumed[f"body.{source.name}"] = Input(kinds=sorted(types), assumed=True)


def _replace_or_keep(history: History, behaviour: Behaviour, group: list[Behaviour], held: HeldValues) -> None:
    """What a PUT does to a field that it is not sent, where no example of that field shows it."""
    cleared, kept = resets(history, behaviour, held)
    if (kept and not cleared) or (
        behaviour.kin
        and not cleared
        and behaviour.route.template in {each.route.template for each in group if each.route.method == "POST"}
    ):
        return
    defaults = {
        name: rule.rule.otherwise
        for each in group
        if each.action == "create"
        for name, rule in each.rules.items()
        if isinstance(rule.rule, Choice)
    }
    for name, rule in behaviour.rules.items():
        old, default = own(name, "old"), defaults.get(name)
        if (
            isinstance(rule.rule, Choice)
            and rule.rule.otherwise == old
            and not _was_kept(history, behaviour, name, rule.rule.condition)
        ):
            unsent = (
                NOT_KNOWN
                if not isinstance(default, Const)
                else default
                if cleared and not kept
                else agreed([old, default])
            )
            rule.rule = Choice(rule.rule.condition, rule.rule.then, unsent)


def _was_kept(history: History, behaviour: Behaviour, name: str, sent: Expr) -> bool:
    scopes = (history.scope(each, each.subject) for each in behaviour.examples)
    return any(
        not sent.evaluate(scope)
        and not is_blank(own(name, "old").evaluate(scope))
        and own(name, "old").evaluate(scope) == own(name).evaluate(scope)
        for scope in scopes
    )


def _share_id_reuse(behaviours: list[Behaviour]) -> None:
    """One database either reuses the highest id after a delete or does not."""
    keyed = [
        (each, name, rule)
        for each in behaviours
        if each.action == "create"
        for name, rule in each.rules.items()
        if name in each.type.ids[:1]
    ]
    reusing = {each.type for each, _, rule in keyed if rule.rule.calls("above")}
    for behaviour, name, rule in keyed if reusing else ():
        if behaviour.type in reusing or not _skipped_a_freed_id(behaviour.type, name):
            for draw in [node for node in rule.rule.walk() if isinstance(node, Call) and node.name == "next"]:
                rule.rule = rule.rule.replaced(draw, call("above", name))


def _skipped_a_freed_id(type_: LearnedType, name: str) -> bool:
    numbers = [
        (entity, int(entity.fixed[name])) for entity in type_.entities[:500] if str(entity.fixed.get(name)).isdecimal()
    ]
    return any(
        made.birth
        and number
        > 1 + max((each for other, each in numbers if other is not made and other.alive(made.birth.t - 0.5)), default=0)
        for made, number in numbers
    )
