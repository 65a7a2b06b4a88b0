"""Carry what one write showed over to the type's other writes, and what one type showed over to the application."""

import re
from collections import defaultdict

from envbuild.environments.model import Input, Rule
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, source_of
from envbuild.learn.fields.held_values import HeldValues
from envbuild.learn.fields.write_rules import defaults_of, resets
from envbuild.learn.priors.names import is_blank, is_id_like, tail
from envbuild.learn.structure.history import History, LearnedType
from envbuild.learn.structure.lifetimes import serial
from envbuild.learn.synthesis.inputs import input_branches, sent_paths, unsent
from envbuild.rules import text
from envbuild.rules.expressions import NOT_KNOWN, Call, Choice, Const, Expr, Path, agreed, call, own
from envbuild.rules.values import UNKNOWN, as_list, kind_of

Holder = tuple[str, ...]  # where in the body a call sends fields under their own names


def share_conventions(
    history: History, behaviours: list[Behaviour], held_values: dict[LearnedType, HeldValues]
) -> None:
    by_type: dict[LearnedType, list[Behaviour]] = defaultdict(list)
    for behaviour in behaviours:
        if behaviour.action in ("create", "update"):
            by_type[behaviour.type].append(behaviour)
    for type_, group in by_type.items():
        holders = {each: _holder(each) for each in group if _takes_fields(each)}
        donors = {each: holder for each, holder in holders.items() if holder is not None}
        branches = {
            each: [(name, *branch) for name, rule in each.rules.items() for branch in input_branches(rule.rule)]
            for each in donors
        }
        for behaviour, holder in donors.items():
            for donor, theirs in donors.items():
                if donor is not behaviour and donor.is_form == behaviour.is_form:
                    _borrow_inputs(behaviour, holder, donor, theirs, branches[donor])
            _assume_plain_fields(behaviour, holder, held_values[type_])
        for behaviour in (each for each in holders if each.action == "update"):
            _replace_members(behaviour, defaults_of(group))
            _replace_or_keep(history, behaviour, group, held_values[type_])
    _share_id_reuse(behaviours)
    _share_escaping(behaviours, held_values)


def _takes_fields(behaviour: Behaviour) -> bool:
    """Whether the call sets fields in general, as opposed to being one action."""
    route = behaviour.route
    named = route.verbs & {"update", "edit", "patch", "save"}
    general = route.ends_in_parameter or named or not route.bindings or not route.bindings[-1].keys
    sets = route.method != "DELETE" and (behaviour.rules or route.ends_in_parameter) and not route.each
    return behaviour.action == "create" or bool(general and sets)


def _holder(behaviour: Behaviour) -> Holder | None:
    for name, rule in behaviour.rules.items():
        for source, _, _ in input_branches(rule.rule):
            if source.root == "body" and tail(name.partition(".")[0]) == tail(source.parts[-1]):
                return source.parts[:-1]
    names = (source_of(name) for each in behaviour.examples for name in each.sent if behaviour.route.ends_in_parameter)
    fields = (each.parts for each in names if each.root == "body" and each.parts)
    return next((parts[:-1] for parts in fields if parts[-1] in behaviour.type.fields), None)


def _borrow_inputs(
    behaviour: Behaviour, holder: Holder, donor: Behaviour, theirs: Holder, branches: list[tuple[str, Path, Expr, Expr]]
) -> None:
    sent = {name for each in [*behaviour.examples, *behaviour.kin] for name in each.sent}
    used = {path for rule in behaviour.rules.values() for path in sent_paths(rule.rule)}
    for name, source, condition, value in branches:
        ours, type_ = Path("body", (*holder, *source.parts[len(theirs) :])), behaviour.type
        if source.root != "body" or source.parts[: len(theirs)] != theirs or ours in used:
            continue
        rest = behaviour.rules[name].rule if name in behaviour.rules else own(name, "old")
        fixed = behaviour.action == "update" and (
            name in type_.ids or name in type_.natural or type_.fields[name].scoping
        )
        has_its_own = [tail(path.name) for path in set(sent_paths(rest))] == [tail(name)]
        # An input that was sent here without this effect does not have it, unless it was only ever sent blank.
        refuted = any(not is_blank(each.value(ours)) and _was_read_after(each, name) for each in behaviour.examples)
        if not (fixed or has_its_own or refuted or any(path.root == "old" for path in value.paths())):
            asked = ours if f"body.{ours.name}" in sent else condition.replaced(source, ours)
            _set(behaviour, name, Choice(asked, value.replaced(source, ours), rest), donor.rules[name].evidence)
            behaviour.kin_inputs.append((donor, source, ours))


def _was_read_after(exchange: Exchange, name: str) -> bool:
    if exchange.subject is None:
        return False
    later = [t for t in exchange.subject.write_times if t > exchange.t]
    times = exchange.subject.lines.get(name, ((), ()))[0]
    return any(exchange.t <= t < (later[0] if later else t + 1) for t in times)


def _set(behaviour: Behaviour, name: str, expr: Expr, evidence: list[str]) -> None:
    rule = behaviour.rules.get(name) or Rule(rule=expr, evidence=evidence)
    rule.rule = expr
    if name not in behaviour.rules:  # What is sent is set before what is made of it.
        first = not any(path.root == "this" for path in expr.paths())
        behaviour.rules = {name: rule, **behaviour.rules} if first else {**behaviour.rules, name: rule}


def _assume_plain_fields(behaviour: Behaviour, holder: Holder, held: HeldValues) -> None:
    """A type that stores what it is sent by name is taken to do so for a free-form field that no call sent."""
    sent = {tail(name) for each in behaviour.examples for name in each.sent}
    for name, field_ in behaviour.type.fields.items() if not behaviour.is_form else ():
        rest = behaviour.rules[name].rule if name in behaviour.rules else None
        special = field_.link or field_.clock or field_.computed or field_.hidden or field_.part or field_.variant_of
        settled = name in held.sent or tail(name) in sent or (rest and not isinstance(rest, Const))
        if special or settled or field_.volatile or "." in name or is_id_like(name) or name.endswith("_url"):
            continue
        task = held.held(name)
        kinds = {kind_of(value) for value in task.values()} - {"null", "absent"}
        seeded = {
            repr(each) for row, each in task.targets.items() if (one := task.table.rows[row].entity) and not one.writes
        }
        plain = all(type(item) in (str, bool, int, float) for value in task.values() for item in as_list(value))
        moves = any(len({*map(repr, each.values(name))}) > 1 for each in behaviour.type.entities[:300])
        if len(kinds) == 1 and plain and len(seeded) > 1 and not moves:
            source = Path("body", (*holder, name))
            _set(behaviour, name, Choice(call("has", source), source, rest or own(name, "old")), [])
            behaviour.assumed[f"body.{source.name}"] = Input(kinds=sorted(kinds), assumed=True)


def _replace_members(behaviour: Behaviour, defaults: dict[str, Json]) -> None:
    """A sent object that put one member which it lacked back to its default does so with the others."""
    rules = {name: rule for name, rule in behaviour.rules.items() if "." in name and name in defaults}
    replaced = {name.rpartition(".")[0] for name, rule in rules.items() if unsent(rule.rule) == Const(defaults[name])}
    for name, rule in rules.items():
        for source, condition, value in input_branches(rule.rule) if name.rpartition(".")[0] in replaced else ():
            if unsent(rule.rule) == own(name, "old"):
                whole = call("has", Path(source.root, source.parts[:-1]))
                rule.rule = Choice(condition, value, Choice(whole, Const(defaults[name]), own(name, "old")))


def _replace_or_keep(history: History, behaviour: Behaviour, group: list[Behaviour], held: HeldValues) -> None:
    """What an update does to a field that it is not sent, where no example of that field shows it."""
    defaults, route = defaults_of(group), behaviour.route
    cleared, kept = resets(history, behaviour, held, defaults)
    posted = behaviour.kin and any(
        each.route.method == "POST" and each.route.template == route.template for each in group
    )
    # A PUT may replace the whole; a call of another method does so only if it was seen to.
    if not (cleared and not kept) and (route.method != "PUT" or (not cleared and (kept or posted))):
        return
    for name, rule in behaviour.rules.items():
        expr, old = rule.rule, own(name, "old")
        if isinstance(expr, Choice) and expr.otherwise == old and name not in kept and name not in behaviour.type.keys:
            default = Const(defaults.get(name, UNKNOWN))
            certain = default == NOT_KNOWN or (cleared and not kept)
            rule.rule = Choice(expr.condition, expr.then, default if certain else agreed([old, default]))


def _share_escaping(behaviours: list[Behaviour], held_values: dict[LearnedType, HeldValues]) -> None:
    """An application that escapes some texts may escape one whose examples had nothing to escape."""
    escaped: dict[tuple[LearnedType, str], Expr] = {}
    copies = []
    for behaviour, name, rule in ((each, *item) for each in behaviours for item in each.rules.items()):
        for source, _, value in input_branches(rule.rule):
            style = value.children()[-1] if isinstance(value, Call) and value.name == "text" else None
            if isinstance(style, Const) and text.only_escapes(style.value):
                escaped[behaviour.type, name] = style
            elif value == source:
                texts = [each for each in held_values[behaviour.type].held(name).values() if type(each) is str]
                copies += [((behaviour.type, name), rule, source, " ".join(texts))] if " " in "".join(texts) else []
    raw = {field for field, _, _, seen in copies if re.search(r"[<>]|&(?![#\w]+;)", seen)}
    for field, rule, source, _ in copies if len(escaped) > len(raw) else ():
        if field not in raw:
            spelled = Call("text", (source, escaped.get(field) or next(iter(escaped.values()))))
            value = spelled if field in escaped or (len(escaped) > 2 and not raw) else agreed([source, spelled])
            rule.rule = (
                Choice(rule.rule.condition, value, rule.rule.otherwise) if isinstance(rule.rule, Choice) else value
            )


def _share_id_reuse(behaviours: list[Behaviour]) -> None:
    """One database either reuses the highest id after a delete or does not."""
    creates = (each for each in behaviours if each.action == "create")
    keyed = [
        (each.type, name, each.rules[name]) for each in creates for name in each.type.ids[:1] if name in each.rules
    ]
    reusing = {type_ for type_, _, rule in keyed if rule.rule.calls("above")}
    for type_, name, rule in keyed if reusing else ():
        if type_ in reusing or not _skipped_a_freed_id(type_):
            rule.rule = rule.rule.replaced(call("next", f"{type_.name}.{name}"), call("above", name))


def _skipped_a_freed_id(type_: LearnedType) -> bool:
    numbers = {each: number for each in type_.entities[:500] if (number := serial(each)) is not None}
    births = ((number, made.birth.t - 0.5) for made, number in numbers.items() if made.birth)
    return any(number > 1 + max((n for each, n in numbers.items() if each.alive(t)), default=0) for number, t in births)
