"""One step of a task: a recorded write with fresh values, the words that ask for it, and the change to expect."""

import base64
import random
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from envbuild.environments.engine.messages import Request
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer
from envbuild.environments.tasks.matching import Moment, alike, is_blank, name_fields
from envbuild.environments.tasks.side_effects import inputs_of
from envbuild.environments.tasks.task import Change
from envbuild.jsontypes import Json, JsonObject
from envbuild.names import words
from envbuild.rules.expressions import Call, Const, Expr, Path
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_list, as_text, holds_unknown
from envbuild.workflows.drafting.addressing import address, owners
from envbuild.workflows.drafting.moves import Blank, Move
from envbuild.workflows.drafting.naming import Namer, joined, labelled, quoted, spoken, with_article
from envbuild.workflows.drafting.values import Values

_LONGEST_VALUE = 200


class Unfit(Exception):
    """The step cannot be made here. Another draw may do."""


@dataclass(slots=True)
class DraftedStep:
    move: Move
    call: JsonObject
    subject: Ref
    involved: list[Ref]  # the subject, its owners, and what it was linked to
    sentence: str
    change: Change
    expected: JsonObject


@dataclass(slots=True)
class _Asked:
    """A field that the step is about, and what was sent for it."""

    field: str
    sent: dict[Path, Json]
    target: Ref | None = None


def link_input(rule: Expr) -> tuple[str, str] | None:
    """The type and key by which a rule finds what the caller names."""
    for node in rule.walk():
        if isinstance(node, Call) and node.name == "find" and inputs_of(node):
            type_name, key = node.arguments[:2]
            if isinstance(type_name, Const) and isinstance(key, Const):
                return type_name.value, key.value
    return None


class Stage:
    """A state in which steps are made one after the other. A step that does not fit changes nothing."""

    def __init__(self, environment: Environment, state: State, chance: random.Random, values: Values) -> None:
        self.environment, self.state, self.chance, self.values = environment, state, chance, values
        self.layer, self.namer = Layer(state.layer), Namer(environment, state)
        self.start = environment.referee.moment(state)
        self.steps: list[DraftedStep] = []

    @property
    def now(self) -> Moment:
        return self.environment.referee.moment(self.state, self.layer)

    def take(self, move: Move, about: Ref | None) -> DraftedStep:
        """Make the move, such that it involves `about`. Raises `Unfit`."""
        blank, before, draft = self.chance.choice(move.samples).copy(), self.now, Layer(self.layer)
        found = self._addressed(move, blank, about, before)
        subject = found.get("this") if move.effect.do != "create" else None
        asked = [] if move.effect.do == "delete" else self._filled(move, blank, found, about, before)
        call = blank.call()
        request = Request.build(call["method"], call["path"], json=call.get("json", ABSENT), form=call.get("form"))
        answer = self.environment.front.answer(request, None, self.state, draft, False, False)
        if answer.source != "state" or answer.status >= 400 or answer.operation != move.operation.name:
            raise Unfit
        after = self.environment.referee.moment(self.state, draft)
        made = (ref for ref in draft.records.get(move.effect.type, ()) if self.layer.record(ref) is None)
        if (subject := subject or next(made, None)) is None or subject.type != move.effect.type:
            raise Unfit
        moment = after if after.exists(subject) else before
        involved = [subject, *owners(subject, moment), *found.values(), *(each.target for each in asked if each.target)]
        if about and about not in involved:
            raise Unfit
        step = DraftedStep(move, call, subject, involved, *self._told(move, subject, found, asked, before, after))
        draft.commit()
        self.namer.mentioned |= {subject, *found.values()}
        self.steps.append(step)
        return step

    def _addressed(self, move: Move, blank: Blank, about: Ref | None, now: Moment) -> dict[str, Ref]:
        if not move.operation.find:
            return {}
        innermost = move.operation.find[-1]
        choices = now.members(innermost.type)
        if innermost.name == "this":  # A second step on one entity would leave no trace of the first.
            used = {
                ref for step in self.steps for ref in (step.involved if move.effect.do == "delete" else [step.subject])
            }
            choices = [ref for ref in choices if self.start.exists(ref) and ref not in used]
        if about:
            near = [about, *owners(about, now)]
            close = [ref for ref in choices if ref in near or about in owners(ref, now)]
            choices = close or [ref for ref in choices if _may_link(ref, about, now)]
        if not choices or (found := address(blank, self.chance.choice(choices), now)) is None:
            raise Unfit
        return found

    def _filled(self, move: Move, blank: Blank, found: dict[str, Ref], about: Ref | None, now: Moment) -> list[_Asked]:
        """Give some of the recorded inputs fresh values, and leave out the others."""
        effect, inputs = move.effect, move.operation.inputs
        keys = {
            path for each in move.operation.find for by in each.by for rule in by.values() for path in inputs_of(rule)
        }
        options: dict[str, list[Path]] = {}
        for name in sorted(effect.set, key=lambda name: not isinstance(effect.set[name].rule, Path)):
            rule = effect.set[name].rule
            if paths := [each for each in inputs_of(rule) if each not in keys and blank.get(each) is not ABSENT]:
                options[name], keys = paths, keys | set(paths)

        def is_needed(name: str) -> bool:
            known = (inputs.get(f"{path.root}.{path.name}") for path in options[name])
            is_named = effect.do == "create" and name in name_fields(now.types[effect.type])[:1]
            link = link_input(effect.set[name].rule)
            is_owner = effect.do == "create" and now.types[effect.type].fields[name].on_delete == "cascade"
            is_about = bool(link and about and link[0] == about.type and about not in found.values())
            return (
                is_named
                or is_about
                or (is_owner and not found)
                or any(each and each.required for each in known)
                or options[name][0].root == "path"
            )

        optional = [name for name in options if not is_needed(name)]
        least = int(effect.do == "update" and len(optional) == len(options))
        left_out = set(optional) - set(self.chance.sample(optional, min(len(optional), self.chance.randint(least, 2))))
        asked: list[_Asked] = []
        fields = now.types[effect.type].fields
        for name in sorted(options, key=lambda name: fields[name].on_delete != "cascade"):
            known = [*found.values(), *(each.target for each in asked if each.target)]
            one = None if name in left_out else self._value(move, name, options[name], known, about, now)
            for path in options[name]:
                blank.put(path, one.sent[path] if one else ABSENT)
            asked += [one] if one else []
        return asked

    def _value(
        self, move: Move, name: str, paths: list[Path], known: list[Ref], about: Ref | None, now: Moment
    ) -> _Asked | None:
        entity_type = now.types[move.effect.type]
        if link := link_input(move.effect.set[name].rule):
            place = {each.type: each for ref in known for each in (*owners(ref, now), ref)}
            fitting = [
                ref
                for ref in now.members(link[0])
                if (ref not in known or link[0] != move.effect.type)
                and all(place.get(each.type, each) == each for each in (ref, *owners(ref, now)))
            ]
            if not self.environment.referee.side_effects.is_made_on_purpose(link[0]):  # It is a choice of a few.
                recorded = {as_text(each) for value in move.recorded(paths[0]) for each in as_list(value)}
                fitting = [ref for ref in fitting if as_text(now.get(ref, link[1])) in recorded] or fitting
            target = about if about in fitting else self.chance.choice(fitting) if fitting else None
            if target is None or type(key := now.get(target, link[1])) not in (str, int):
                return None
            return _Asked(name, dict.fromkeys(paths[:1], key) | dict.fromkeys(paths[1:], ABSENT), target)
        if entity_type.fields[name].link:
            return None
        is_name = name in name_fields(entity_type)[:1] or (name in entity_type.keys and len(paths) == 1)
        sent = {path: self.values.fresh(move, path, is_name=is_name) for path in paths}
        is_usable = all(value is not ABSENT and len(quoted(value)) <= _LONGEST_VALUE for value in sent.values())
        is_taken = is_name and now.layer.lookup(move.effect.type, name, str(sent[paths[0]]))
        return _Asked(name, sent) if is_usable and not is_taken else None

    def _the(self, ref: Ref, now: Moment, beside: Collection[Ref] = (), *, noun: bool = True) -> str:
        if (said := self.namer.the(ref, now, beside, noun=noun)) is None:
            raise Unfit
        return said

    def _told(
        self, move: Move, subject: Ref, found: dict[str, Ref], asked: list[_Asked], before: Moment, after: Moment
    ) -> tuple[str, Change, JsonObject]:
        expected: JsonObject = {"type": subject.type}
        if move.effect.do == "delete":
            if after.exists(subject):
                raise Unfit
            routed = (each for each in self.environment.model.operations if each.label == move.operation.label)
            verb = "Permanently delete" if any(each.kind == "update" for each in routed) else "Delete"
            return f"{verb} {self._the(subject, before)}.", "deleted", expected | {"fields": self.namer.where(subject)}
        if move.effect.do == "update":
            fixed = [name for name, rule in move.effect.set.items() if isinstance(rule.rule, Const)]
            asked = asked or [_Asked(name, {}) for name in fixed if type(after.get(subject, name)) in (str, bool)]
            asked = [
                each for each in asked if not alike(before.get(subject, each.field), after.get(subject, each.field))
            ]
        fields = {each.field: self._held(subject, each, after) for each in asked}
        if move.effect.do == "create":
            if parent := found.get(move.operation.find[-1].name) if found else None:
                links = (name for name in after.types[subject.type].fields if after.get(subject, name) == parent)
                if (link := next(links, None)) is None:
                    raise Unfit
                fields[link] = self.namer.written(parent, after)
            return self._creating(subject, parent, asked, before, after), "created", expected | {"fields": fields}
        if not asked:
            raise Unfit
        clauses = [self._setting(subject, each, before, after) for each in asked]
        where = self.namer.where(subject)
        keys = after.types[subject.type].keys
        apart = len(where) > 1 or keys[:1] != list(where) or not where.keys().isdisjoint(fields)
        expected |= {"where": where, "fields": fields} if apart else {"fields": where | fields}
        return f"For {self._the(subject, before)}, {joined(clauses)}.", "changed", expected

    def _held(self, subject: Ref, asked: _Asked, after: Moment) -> Json:
        held = after.get(subject, asked.field)
        if holds_unknown(held) or is_blank(held) or (asked.target and asked.target not in as_list(held)):
            raise Unfit
        if not asked.target:  # Where a day was asked for, the hour that one route adds to it is not expected.
            fitting = (each for each in asked.sent.values() if after.has(subject, asked.field, each))
            return next(fitting, after.shown(held)) if type(held) is str else after.shown(held)
        links = [self.namer.written(each, after) for each in as_list(held)]
        return links if isinstance(held, list) else links[0]

    def _said(self, subject: Ref, asked: _Asked, before: Moment, after: Moment) -> str:
        """The value that a solver has to send."""
        if asked.target:
            noun = set(words(asked.field)).isdisjoint(words(asked.target.type))
            return self._the(asked.target, before, owners(subject, after), noun=noun)
        if len(asked.sent) > 1:
            return "an entry with " + joined([f"{spoken(p.parts[-1])} {quoted(v)}" for p, v in asked.sent.items()])
        held = after.get(subject, asked.field)
        sent = next(iter(asked.sent.values()), held)
        if "base64" in asked.field and type(sent) is str:
            with suppress(ValueError):
                return f"{quoted(base64.b64decode(sent).decode())} (in base64, {sent})"
        return quoted(held if type(held) in (bool, int, float) else sent)

    def _setting(self, subject: Ref, asked: _Asked, before: Moment, after: Moment) -> str:
        name, said = labelled(asked.field), self._said(subject, asked, before, after)
        held, was = after.get(subject, asked.field), before.get(subject, asked.field)
        if isinstance(held, list) and (len(asked.sent) > 1 or (asked.target and len(held) > 1)):
            return f"add {said} to its {name}"
        only = "only " if asked.target and isinstance(held, list) and (was or was is UNKNOWN) else ""
        return f"set its {name} to {only}{said}"

    def _creating(self, subject: Ref, parent: Ref | None, asked: list[_Asked], before: Moment, after: Moment) -> str:
        naming, details = name_fields(after.types[subject.type])[:1], []
        for each in sorted(asked, key=lambda each: (each.field not in naming, each.target is not None)):
            said, name = self._said(subject, each, before, after), labelled(each.field)
            is_clumsy = name.startswith('"') or (not said.startswith(('"', "[")) and not said[0].isdigit())
            details.append(f"{name} set to {said}" if is_clumsy else f"{name} {said}")
        if not details:
            raise Unfit
        within = f" in {self._the(parent, before)}," if parent else ""
        return f"Create {with_article(spoken(subject.type))}{within} with {joined(details)}."


def _may_link(one: Ref, other: Ref, now: Moment) -> bool:
    """Whether they have the same owners, where they have owners of one type."""
    theirs = {each.type: each for each in owners(other, now)}
    return all(theirs.get(each.type, each) == each for each in (one, *owners(one, now)))
