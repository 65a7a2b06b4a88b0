"""What the application does by itself when a change is made, as the model's effects tell it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from envbuild.environments.engine.messages import Refusal
from envbuild.environments.model import Effect, Model, Operation
from envbuild.environments.tasks.matching import Moment, alike
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.expressions import NOT_KNOWN, Call, Choice, Const, Expr, Path
from envbuild.rules.functions.generators import GENERATORS
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_list, holds_unknown

SENT = ("body", "query", "path")
_MANY = 1_000_000


def inputs_of(rule: Expr) -> list[Path]:
    """What the caller sends to choose the rule's value. An input that only decides a branch is none."""
    if isinstance(rule, Path):
        return [rule] if rule.root in (*SENT, "value") else []
    children = (rule.then, rule.otherwise) if isinstance(rule, Choice) else rule.children()
    return list(dict.fromkeys(path for child in children for path in inputs_of(child)))


def main_effect(operation: Operation) -> Effect | None:
    return next((each for each in operation.effects if not each.first), None)


def _is_made_up(node: Expr) -> bool:
    """A time, a token, a number in a sequence, or a counter's next value."""
    is_step = isinstance(node, Call) and node.name == "plus" and any(each.root == "old" for each in node.paths())
    return is_step or (isinstance(node, Call) and node.name in GENERATORS)


@dataclass(slots=True)
class Consequences:
    """What may come with the changes that were asked for."""

    fields: set[tuple[Ref, str]] = field(default_factory=set)
    deleted: set[Ref] = field(default_factory=set)
    created: Counter[tuple[Ref, str]] = field(default_factory=Counter)  # how many of a type, beside an entity


class SideEffects:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._writes: dict[tuple[str, str], list[tuple[Effect, Operation]]] = defaultdict(list)
        chosen, kept = set(), set()
        for operation in model.operations:
            if main := main_effect(operation):
                self._writes[main.do, main.type].append((main, operation))
            for effect in (each for each in operation.effects if each.do == "update"):
                sent = {name for name, rule in effect.set.items() if inputs_of(rule.rule)}
                chosen |= {(effect.type, name) for name in sent}
                has_purpose = sent or any(isinstance(rule.rule, Const) for rule in effect.set.values())
                if has_purpose or effect is not main:  # A call that only counts or stamps is made for that.
                    made_up = (name for name, rule in effect.set.items() if any(map(_is_made_up, rule.rule.walk())))
                    kept |= {(effect.type, name) for name in made_up}
        self.bookkeeping = kept - chosen  # times and counters, which no caller chooses

    def is_made_on_purpose(self, type_name: str) -> bool:
        return bool(self._writes.get(("create", type_name)))

    def add(self, to: Consequences, do: str, ref: Ref, asked: Collection[str], start: Moment, end: Moment) -> None:
        """Add what comes with any call that could have made this change of the `asked` fields."""
        for main, operation in self._writes.get((do, ref.type), ()):
            rules = [(name, main.set[name].rule) for name in asked if name in main.set]
            able = [
                rule for name, rule in rules if not isinstance(rule, Const) or alike(rule.value, end.get(ref, name))
            ]
            if do == "update" and not able:
                continue
            names = _call_with([path for rule in able for path in inputs_of(rule)])
            made: Counter[tuple[Ref, str]] = Counter()
            for effect in operation.effects:
                if effect.do == "create":
                    made[ref, effect.type] += 0 if effect is main else _MANY if effect.each else 1
                    continue
                for target in [ref] if effect is main else _targets(effect, ref, start, end):
                    if effect.do == "delete":
                        to.deleted.add(target)
                    elif start.exists(target) and end.exists(target):
                        sent = names if target == ref else dict.fromkeys(names, UNKNOWN)
                        to.fields.update((target, name) for name in _following(effect, target, sent, start, end))
            to.created |= made

    def stored_under(self, type_name: str, names: Collection[str]) -> set[str]:
        """The fields, and those of the same entity that they are computed from."""
        fields, found, waiting = self._model.types[type_name].fields, set(), list(names)
        while waiting:
            if (name := waiting.pop()) in fields and name not in found:
                found.add(name)
                paths = computed.rule.paths() if (computed := fields[name].computed) else []
                waiting += [each for path in paths if path.root == "this" for each in (path.name, *path.parts[:1])]
        return found


def _call_with(inputs: list[Path]) -> JsonObject:
    """The names of a call that sends these inputs, with any values, and nothing else."""
    names: JsonObject = {root: {} for root in (*SENT, "header", "found", "value")}
    for path in inputs:
        *steps, last = path.root, *path.parts
        holder = names
        for step in steps:
            holder = holder.setdefault(step, {}) if isinstance(holder.get(step, {}), dict) else {}
        holder[last] = UNKNOWN
    return names


def _following(effect: Effect, ref: Ref, names: JsonObject, start: Moment, end: Moment) -> Iterator[str]:
    """The fields that are now as the effect leaves them when they are not sent."""

    def opened(node: Expr) -> Expr:
        is_old = isinstance(node, Path) and node.root == "old" and start.get(ref, node.name) is UNKNOWN
        return Const(ABSENT) if is_old or node == NOT_KNOWN else node

    scope = Scope(end.world, ref, names, start.world)
    for name, rule in effect.set.items():
        if not alike(start.get(ref, name), now := end.get(ref, name)):
            value = _value(rule.rule.map(opened).map(lambda node: NOT_KNOWN if _is_made_up(node) else node), scope)
            if holds_unknown(value) or alike(value, now):
                yield name


def _targets(effect: Effect, ref: Ref, start: Moment, end: Moment) -> set[Ref]:
    if effect.target is None:
        return {ref} if effect.type == ref.type else set()
    found: set[Ref] = set()
    for moment in (each for each in (start, end) if each.exists(ref)):
        targets = _value(effect.target, Scope(moment.world, ref, {}, start.world))
        if targets is UNKNOWN:  # The call named it, so the entity is likely to link to it.
            targets = list(linked(moment, ref))
        found.update(each for each in as_list(targets) if isinstance(each, Ref) and each.type == effect.type)
    return found


def linked(moment: Moment, ref: Ref) -> set[Ref]:
    held = (moment.layer.record(ref) or {}).values()
    return {each for value in held for each in as_list(value) if isinstance(each, Ref)}


def _value(rule: Expr, scope: Scope) -> Json:
    try:
        return rule.evaluate(scope)
    except (Refusal, RecursionError):
        return UNKNOWN
