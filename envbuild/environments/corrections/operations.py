"""Add a written operation to a model: to the learned one of its route, or as a new one."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from rapidfuzz.distance import DamerauLevenshtein

from envbuild.environments.corrections import inference
from envbuild.environments.corrections.document import Written
from envbuild.environments.corrections.entries import Entry
from envbuild.environments.corrections.fields import accept_inputs, order_rules
from envbuild.environments.corrections.inference import placed_rules, rules_of, with_content_type
from envbuild.environments.corrections.names import require_field, require_known_names, require_type
from envbuild.environments.corrections.stale import Stale
from envbuild.environments.engine.router import parameter_names
from envbuild.environments.engine.shown_fields import type_of
from envbuild.environments.lookup import route_shape
from envbuild.environments.model import Effect, Input, Listing, Model, Operation, Part, Reply
from envbuild.environments.model.soundness import operation_flaws, pages_of
from envbuild.rules.expressions import Const, Expr, Path
from envbuild.rules.syntax import to_text
from envbuild.wording import clipped, near_match

_MERGED = {"route", "name", "type", "withheld", "find", "inputs", "guards", "effects", "listing", "reply", "denied"}
_TOOL_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_SHORTEST_TYPO = len("body.") + 4
_Part = TypeVar("_Part", bound=Part)


def add_operation(model: Model, entry: Entry) -> list[Operation]:
    """Change the model in place, and give the operations that changed. A mistake raises `EnvbuildError`."""
    own = entry.operation
    shape = route_shape(own.route)
    either = {route_shape(each).rstrip("/") for each in model.routing.either_slash}
    shapes = (shape, shape.rstrip("/"), f"{shape}/") if route_shape(own.path).rstrip("/") in either else (shape,)
    on_route = [each for each in model.operations if route_shape(each.route) in shapes]
    learned = [each for each in on_route if each.variant == own.variant]
    if not (learned or own.variant or own.reply or own.name):
        learned = on_route  # It is about all the variants.
    named = [each for each in learned if each.name == own.name]
    chosen = named or [each for each in learned if own.when in (None, each.when)]
    if not chosen and not (own.reply or own.withheld):
        if learned:
            advice = "give it a `reply`, or put the condition in a guard or an effect"
            raise entry.written.at("when").error("with a `when` of its own, this is a new behaviour", advice)
        labels = dict.fromkeys(each.label for each in model.operations)
        cause = f"no operation was learned for `{own.label}`, and a new one needs a `reply`"
        raise entry.written.at("route").error(cause, near_match(own.label, labels))
    if not chosen:
        # OpenAPI allows a path only one set of names for its parameters.
        path = next(
            (each.path for each in model.operations if route_shape(each.path) == route_shape(own.path)), own.path
        )
        chosen = [Operation(route=f"{own.method} {path}", variant=own.variant, name="", kind="other")]
        model.operations.insert(model.operations.index(learned[0]) if learned else len(model.operations), chosen[0])
    for operation in chosen:
        _Addition(model, entry, operation).make(names_it=operation is chosen[0])
    return chosen


def laid_over(learned: _Part | None, own: _Part) -> _Part:
    """The learned part, with the keys that were written."""
    return learned.model_copy(update={key: getattr(own, key) for key in own.model_fields_set}) if learned else own


@contextmanager
def blaming(written: Written, *steps: str | int) -> Iterator[None]:
    """An operation that lacks a part of what was written would answer wrongly, so nothing is left out as stale."""
    try:
        yield
    except Stale as stale:
        raise written.at(*steps).error(stale.message, stale.help) from None


class _Addition:
    def __init__(self, model: Model, entry: Entry, operation: Operation) -> None:
        self._model, self._written, self._operation = model, entry.written, operation
        self._learned = operation.model_copy(deep=True)
        names = parameter_names(entry.operation.path), parameter_names(operation.path)
        self._parameters = dict(zip(*names, strict=True))
        self._own: Operation = inference.with_parameters(entry.operation, self._parameters)
        self._is_new = operation.reply is None  # A withheld operation has no rules to add to.
        self._unchanged = set(rules_of(self._learned))

    def make(self, names_it: bool) -> None:
        operation, own = self._operation, self._own
        for key in own.model_fields_set - _MERGED:
            setattr(operation, key, getattr(own, key))
        operation.corrected = True
        if isinstance(sent := own.example.get("path"), dict):
            operation.example["path"] = {self._parameters.get(name, name): value for name, value in sent.items()}
        if own.type:
            with blaming(self._written, "type"):
                require_type(self._model, own.type)
        operation.type = own.type or (None if self._is_new and own.reply else operation.type)
        self._add_locators()
        self._add_effects()
        self._add_guards()
        self._add_replies()
        if own.listing:
            self._add_listing(own.listing)
        operation.type = operation.type or self._addressed()
        is_open = operation.kind == "other" or (self._is_new and operation.kind != "sign-in")
        if is_open and "kind" not in own.model_fields_set and (own.reply or own.effects):
            operation.kind = inference.kind_of(operation)
        self._check_rules()
        self._add_inputs()
        if names_it:
            self._add_name()
        for flaw in operation_flaws(operation, self._model):
            place, _, cause = flaw.partition(": ")
            raise self._written.at(*place.split("/")).error(f"`{place}`: {cause}")
        if lost := {each.template for each in pages_of(self._model)} - self._model.templates.keys():
            raise self._written.error(
                f"there is no template `{min(lost)}`", near_match(min(lost), self._model.templates)
            )

    def _addressed(self) -> str | None:
        return next((each.type for each in self._operation.find if each.name == "this"), None)

    def _add_locators(self) -> None:
        operation, own = self._operation, self._own
        roots = {path.root for rule in rules_of(own.guards) for path in rule.paths()}
        says_how = "find" in own.model_fields_set and all(each.by or each.entity for each in own.find)
        if self._is_new and not (operation.find or says_how) and (own.reply or roots & {"this", "old", "found"}):
            first = own.effects[0] if own.effects else None
            creates = own.kind == "create" or (first is not None and first.do == "create")
            subject = own.type or (first.type if first and not first.target else None)
            operation.find = inference.locators(self._model, operation.path, None if creates else subject)
            if creates or own.listing or subject not in (None, "", self._addressed()):
                operation.find = inference.as_parents(operation.find)
        for at, locator in enumerate(own.find):
            if locator.missing:
                locator.missing = self._error(locator.missing, "find", at, "missing")
            names = [each.name for each in operation.find]
            if locator.name in names:
                position = names.index(locator.name)
                locator = operation.find[position] = laid_over(operation.find[position], locator)
            elif locator.by or locator.entity:
                locator.type = locator.type or (operation.type or "" if locator.name == "this" else locator.name)
                operation.find.append(locator)
            else:
                cause = f"the operation finds no `{locator.name}`, and a new one needs `by`"
                raise self._written.at("find", at).error(cause, near_match(locator.name, names))
            with blaming(self._written, "find", at, "type"):
                require_type(self._model, locator.type)
            for field in (field for wanted in locator.by for field in wanted):
                with blaming(self._written, "find", at, "by"):
                    require_field(self._model, locator.type, field)

    def _add_effects(self) -> None:
        operation, learned = self._operation, list(self._operation.effects)
        for at, effect in enumerate(self._own.effects):
            self._complete(effect, at)
            same = next((each for each in learned if _aim(each) == _aim(effect)), None)
            held = same.set if same else {}
            rules = {
                name: rule for name, rule in effect.set.items() if name not in held or held[name].rule != rule.rule
            }
            for name, rule in rules.items():
                with blaming(self._written.at("effects", at, "set").key(name)):
                    require_field(self._model, effect.type, name)
                rule.corrected = True
                if isinstance((written := self._written.at("effects", at, "set", name)).data, str):
                    rule.rule = self._in_full(effect, name, rule.rule, written)
            if same:
                learned.remove(same)
                same.set |= rules
            else:
                if effect.do == "create":
                    effect.set = inference.drawn_keys(self._model, effect.type) | effect.set
                operation.effects.append(effect)
            if rules and (same or effect.do == "create"):
                with blaming(self._written, "effects", at):
                    order_rules(self._model.types[effect.type], [same or effect])
        if self._is_new and operation.effects:
            operation.type = operation.type or operation.effects[0].type
            if "reply_first" not in self._own.model_fields_set:
                operation.reply_first = operation.effects[0].do == "delete"

    def _in_full(self, effect: Effect, name: str, rule: Expr, written: Written) -> Expr:
        """What a rule without `rule:` stands for."""
        if effect.do == "update":
            return inference.kept_unless_sent(name, rule)
        if Path("this", (name,)) in rule.paths():
            others = [f"`found.{each.name}.{name}`" for each in self._operation.find if each.type == effect.type]
            advice = f"did you mean {' or '.join([*others, f'`body.{name}`'])}?"
            raise written.error(f"in a create, `this` is the new {effect.type}, which has no `{name}` yet", advice)
        return rule

    def _complete(self, effect: Effect, at: int) -> None:
        operation, written = self._operation, self._written.at("effects", at)
        made = next((each.type for each in operation.effects if each.do == "create" and not each.first), None)
        this = self._addressed() or made
        aimed = type_of(self._model, effect.target, this, self._found()) if effect.target else None
        effect.type = effect.type or aimed or this or operation.type or ""
        if not effect.type:
            raise written.error("the call addresses no entity, so this effect needs a `type`")
        with blaming(written, "type"):
            require_type(self._model, effect.type)
        if "do" not in effect.model_fields_set:
            if not effect.set and operation.method != "DELETE":
                raise written.error("this effect needs `set`, or `do: delete`")
            is_there = effect.target or self._addressed() == effect.type
            effect.do = "delete" if not effect.set else "update" if is_there else "create"
        if effect.do != "create" and not effect.target and this != effect.type:
            parent = next((each.name for each in operation.find if each.type == effect.type), None)
            if parent is None:
                advice = """give it a `target`, such as "{find('TYPE', 'id', body.id)}\""""
                raise written.error(f"the call addresses no {effect.type} to {effect.do}", advice)
            effect.target = Path("found", (parent,))

    def _add_guards(self) -> None:
        learned, first = self._operation.guards, []
        for at, own in enumerate(self._own.guards):
            if any(own.model_dump() == each.model_dump() for each in learned):
                continue
            written, given = self._written.at("guards", at), own.model_fields_set
            same = next((each for each in learned if each.name == own.name), None)
            same = same or next((each for each in learned if each.when == own.when and not each.corrected), None)
            if same is None and ("when" not in given or own.when == Const(False)):
                names = [each.name for each in learned]
                cause = f"no guard `{own.name}` was learned, and a new one" if own.name else "a guard"
                raise written.error(f"{cause} needs a `when` that can hold", near_match(own.name, names))
            learned = [each for each in learned if each is not same]
            guard = laid_over(same, own)
            if guard.when == Const(False):
                continue
            if own.reply:
                guard.reply = self._error(own.reply, "guards", at, "reply", learned=same.reply if same else None)
                guard.withheld, guard.suspected = None, guard.suspected and same is not None and guard.when == same.when
            elif own.withheld:
                guard.reply = None
            elif not (guard.reply or guard.withheld):
                raise written.error("a guard needs its error", "add `reply: {status: 422, body: ...}`, or `withheld`")
            guard.name, guard.corrected = guard.name or clipped(to_text(guard.when)[1:-1], 80), True
            first.append(guard)
        earlier = [each for each in learned if each.corrected]
        self._operation.guards = [*earlier, *first, *(each for each in learned if not each.corrected)]

    def _error(self, own: Reply, *steps: str | int, learned: Reply | None = None) -> Reply:
        if "status" not in own.model_fields_set and learned is None:
            raise self._written.at(*steps).error("an error needs its `status`")
        if not 200 <= own.status <= 599:
            raise self._written.at(*steps, "status").error("a status is from 200 to 599")
        return self._reply(own, learned)

    def _reply(self, own: Reply, learned: Reply | None) -> Reply:
        reply = laid_over(learned, own)
        if learned and own.headers:
            reply.headers = learned.headers | {name.lower(): rule for name, rule in own.headers.items()}
        if learned and own.status != learned.status and "status" in own.model_fields_set:
            reply.status_by = own.status_by
        return reply if learned and reply.body == learned.body else with_content_type(reply)

    def _add_replies(self) -> None:
        operation, own = self._operation, self._own
        if own.denied:
            operation.denied = self._error(own.denied, "denied", learned=operation.denied)
        if own.reply:
            operation.reply = self._reply(own.reply, operation.reply)
        if own.withheld and own.withheld != operation.withheld:
            operation.withheld = own.withheld
        elif own.reply and (self._is_new or not own.withheld):
            operation.withheld = None
        elif self._is_new and not own.withheld:
            for key in (each for each in ("effects", "inputs", "listing") if getattr(own, each)):
                cause = f"`{operation.label}` is withheld, so it takes `{key}` only with a `reply`"
                raise self._written.key(key).error(cause, "add `reply: {status: 200, body: ...}`")

    def _add_listing(self, own: Listing) -> None:
        operation = self._operation
        parameters = dict(operation.listing.parameters) if operation.listing else {}
        for name, parameter in own.parameters.items():
            parameters[name] = merged = laid_over(parameters.get(name), parameter)
            if merged.role == "filter" and merged.rule is None and parameter.model_fields_set <= {"role"}:
                advice = 'give it one such as "{state == value}", or another `role`'
                raise self._written.at("listing", "parameters", name).error(
                    f"the filter `{name}` has no `rule`", advice
                )
        if operation.listing is None:
            if not operation.type:
                raise self._written.key("listing").error("a list needs the `type` of its rows")
            own.order = own.order or ["#"]
            if "within" not in own.model_fields_set:
                own.within = inference.links_to(self._model.types[operation.type], operation.find)
            if own.size is None and own.longest is None:
                own.longest = sys.maxsize
        operation.listing = laid_over(operation.listing, own).model_copy(update={"parameters": parameters})

    def _found(self) -> dict[str, str]:
        return {each.name: each.type for each in self._operation.find}

    def _check_rules(self) -> None:
        operation = self._operation
        made = next((each.type for each in operation.effects if each.do == "create" and not each.first), None)
        for steps, rule in placed_rules(self._own):
            if rule in self._unchanged:
                continue
            this = self._addressed()
            if steps[0] == "effects" and steps[2] == "set":
                this = self._own.effects[int(steps[1])].type
            elif steps[0] == "listing" or (steps[0] == "reply" and operation.listing):
                this = operation.type
            elif steps[0] in ("effects", "reply"):
                this = this or made
            with blaming(self._written, *steps):
                require_known_names(self._model, rule, this, self._found())
                self._require_sent(rule)

    def _require_sent(self, rule: Expr) -> None:
        """An input that no capture sent may well be meant, unless it is one slip away from one that was."""
        names, listing = parameter_names(self._operation.path), self._operation.listing
        known = {*self._learned.inputs, *self._own.inputs, *(listing.parameters if listing else ())}
        for path in rule.paths():
            if path.root == "path" and path.parts and path.parts[0] not in names:
                written = parameter_names(self._own.path)
                raise Stale(f"the route has no parameter `{path.parts[0]}`", near_match(path.parts[0], written))
            name = f"{path.root}.{path.name}"
            near = sorted(each for each in known if DamerauLevenshtein.distance(each, name) == 1)
            if near and name not in known and len(name) >= _SHORTEST_TYPO:
                raise Stale(f"no recorded call sent `{name}`", f"did you mean `{near[0]}`? If not, list it in `inputs`")

    def _add_inputs(self) -> None:
        """What a written effect or reply reads has a known effect. A guard says nothing of the values that pass it."""
        operation, own = self._operation, self._own
        if operation.withheld and self._is_new:
            return
        for name in own.inputs:
            if name.partition(".")[0] not in ("body", "query"):
                raise (
                    self._written.at("inputs")
                    .key(name)
                    .error(f"`{name}` is not an input", f"did you mean `body.{name}` or `query.{name}`?")
                )
        parameters = operation.listing.parameters if operation.listing else {}
        before = dict(operation.inputs)
        for rule in rules_of([own.effects, own.reply, own.when, own.find, own.guards if self._is_new else None]):
            if rule not in self._unchanged or self._is_new:
                accept_inputs(operation, rule)
                operation.inputs |= {each.root: Input() for each in rule.paths() if each == Path("body")}
        read = {name: each for name, each in operation.inputs.items() if name in before or name not in parameters}
        operation.inputs = read | own.inputs

    def _add_name(self) -> None:
        operation, name = self._operation, self._own.name
        others = {each.name: each for each in self._model.operations if each is not operation}
        if name in others:
            raise self._written.at("name").error(f"`{name}` is the name of {others[name].label}", "choose another")
        if name and name != operation.name and not _TOOL_NAME.fullmatch(name):
            advice = "use up to 64 letters, digits, `_`, `-` and `.`; a sentence goes in `description`"
            raise self._written.at("name").error(f"`{name}` cannot name a tool", advice)
        operation.name = name or operation.name or inference.name_of(operation, set(others))


def _aim(effect: Effect) -> tuple[object, ...]:
    """Two effects that share this are one, so that a pasted create does not happen twice."""
    return effect.do, effect.type, effect.target, effect.each, effect.when, effect.first
