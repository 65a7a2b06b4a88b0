"""What forms add to the operations: the inputs that they take, what they store, and how they come back."""

import re
from collections.abc import Container, Iterator

from envbuild.codecs.pages.parts import Slot
from envbuild.environments.model import Input, Operation, Reply, Rule
from envbuild.learn.exchanges import Exchange, source_of
from envbuild.learn.pages.lifting import REFUSED
from envbuild.learn.pages.naming import KEY_FIELD, free_name
from envbuild.learn.pages.session import Session
from envbuild.rules.expressions import NOT_KNOWN, Choice, Const, Expr, Logic, Path, call
from envbuild.rules.values import ABSENT


def inputs_seen(exchanges: list[Exchange]) -> dict[str, Input]:
    inputs = {}
    for name in dict.fromkeys(name for each in exchanges for name in each.sent):
        seen = [each.sent.get(name, ABSENT) for each in exchanges]
        only = {repr(each): each for each in seen if each is not ABSENT}
        inputs[name] = Input(only=list(only.values()), required=ABSENT not in seen)
    return inputs


def relays(session: Session, taken: set[str]) -> Iterator[Operation]:
    for visit, name in {(visit.route, name): (visit, name) for visit, name in session.relays}.values():
        reply = Reply(status=visit.real.status, headers={"location": source_of(f"body.{name}")})
        # Only to a path of the stand-in's own.
        inputs = {f"body.{name}": Input(kinds=["string"], required=True, form=r"/(?![/\\])[^\s]*")}
        taken.add(called := free_name("relay", taken))
        route, evidence = f"POST {visit.template}", [visit.real.cite]
        yield Operation(route=route, name=called, kind="other", inputs=inputs, reply=reply, evidence=evidence)


def store_controls(operation: Operation, controls: list[Slot]) -> None:
    """A form writes what it shows, even if the session did not open it again to see that."""
    operation.effects = [each.model_copy() for each in operation.effects]
    for effect in (each for each in operation.effects[:1] if each.do == "update" and each.type == operation.type):
        for slot in (each for each in controls if each.name not in effect.set and each.name != KEY_FIELD):
            if all(type(each) is bool for each in slot.values.values()):
                effect.set = effect.set | {slot.name: Rule(rule=as_typed(slot))}


def as_typed(slot: Slot) -> Expr:
    sent = Path("body", tuple(each for each in slot.hint.replace("]", "").split("[") if each))
    if any(type(each) is bool for each in slot.values.values()):
        return Choice(call("has", sent), call("flag", sent), Const(False))
    return Logic("or", (sent, Const("")))


def refuse_with_pages(operation: Operation, refusals: dict[str, Reply]) -> None:
    """A refusal that stood for a page is that page again. One that came from another form has no page here."""
    guards = []
    for guard in operation.guards:
        if guard.reply and guard.reply.status == REFUSED and "html" in str(guard.reply.headers.get("content-type")):
            page = next((refusals[cite] for cite in guard.reply.evidence if cite in refusals), None)
            reason = None if page else f"how this form comes back when {guard.name} is not known"
            guard = guard.model_copy(update={"reply": page, "withheld": reason})
        guards.append(guard)
    operation.guards = guards


def allow_blanks(operation: Operation, controls: set[str]) -> None:
    """A text that its form does not ask for may be empty, though none was."""
    for name in ("body." + each.replace("]", "").replace("[", ".") for each in controls):
        if (known := operation.inputs.get(name)) and known.within and known.kinds == ["string"]:
            operation.inputs = operation.inputs | {name: known.model_copy(update={"within": (0, known.within[1])})}


def forget_chance_defaults(operation: Operation, typed: Container[str]) -> None:
    """A text that was typed, or a time of day, is no constant, though every recorded write left it in some slot."""

    def checked(rule: Rule) -> Rule:
        value = rule.rule.value if isinstance(rule.rule, Const) else None
        is_chance = type(value) is str and (value in typed or re.search(r"\d:\d\d", value))
        return Rule(rule=NOT_KNOWN, withheld="it was the same only by chance") if is_chance else rule

    operation.effects = [
        effect.model_copy(update={"set": {name: checked(rule) for name, rule in effect.set.items()}})
        for effect in operation.effects
    ]
