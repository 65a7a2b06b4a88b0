"""Give a type another name, everywhere that an environment mentions it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from envbuild.environments.corrections.stale import Stale
from envbuild.environments.engine.recordings import TOUCHED, Recording
from envbuild.environments.engine.replay.tapes import Facts, Tapes
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import dump_numbered, load_state
from envbuild.environments.engine.world import untold
from envbuild.environments.model import Model
from envbuild.rules.expressions import Call, Const, Expr
from envbuild.rules.functions import FUNCTIONS
from envbuild.rules.values import Ref
from envbuild.wording import near_match

TAKING_A_TYPE = [name for name, each in FUNCTIONS.items() if re.match(r"\w+\(type\b", each.signature)]


def rename_type(environment: Environment, old: str, new: str) -> Environment:
    if old not in environment.model.types:
        raise Stale(f"there is no type `{old}`", near_match(old, environment.model.types))
    if new in environment.model.types:
        raise Stale(f"there is already a type `{new}`", "choose another name, or rename that type first")
    names = {old: new}
    model: Model = _renamed(environment.model, names)
    model.types = dict(sorted((names.get(name, name), each) for name, each in model.types.items()))
    model.http.conditional_types = [names.get(each, each) for each in model.http.conditional_types]
    taken = {each.name for each in model.operations}
    for operation in model.operations:
        name = re.sub(rf"(?<=_){re.escape(old)}(?=(_\d+)?$)", new, operation.name)
        if operation.type == new and name not in taken:
            operation.name = name
    state = dump_numbered(environment.start, environment.model)
    state["entities"] = {names.get(name, name): held for name, held in state["entities"].items()}
    state["counters"] = {_sequence(name, names): number for name, number in state["counters"].items()}
    state["complete"] = {
        names.get(name, name): [[_term(term, old, new) for term in region] for region in regions]
        for name, regions in state["complete"].items()
    }
    recordings = [_with_topic(each, old, new) for each in environment.recordings]
    start = load_state(state, model, trusted=True)
    return Environment(model, start, recordings, tapes=lambda: _tapes(environment.tapes(), old, new))


def _with_topic(recording: Recording, old: str, new: str) -> Recording:
    """A topic is also a word of routes, so the old one stays."""
    depends, touches = ([*each, *[new] * (old in each)] for each in (recording.depends, recording.touches))
    return replace(recording, depends=depends, touches=touches)


def _tapes(tapes: Tapes, old: str, new: str) -> Tapes:
    def moved(value: Any) -> Any:
        if type(value) is Ref:
            return Ref(new, value.id) if value.type == old else value
        return list(map(moved, value)) if type(value) is list else value

    def renamed(facts: Facts) -> Facts:
        records = {
            moved(ref): record and {name: moved(value) for name, value in record.items()}
            for ref, record in facts.records.items()
        }
        marks = {untold(old): untold(new), TOUCHED + old: TOUCHED + new}
        counters = {marks.get(name) or _sequence(name, {old: new}): count for name, count in facts.counters.items()}
        return Facts(records, {name: count for name, count in facts.counters.items() if name in marks} | counters)

    calls = [
        replace(each, answer=_with_topic(each.answer, old, new), facts=renamed(each.facts)) for each in tapes.calls
    ]
    return Tapes(tapes.tapes, calls, renamed(tapes.opening))


def with_types_renamed(expr: Expr, names: Mapping[str, str]) -> Expr:
    def change(node: Expr) -> Expr:
        match node:
            case Call(name=function, arguments=(Const(value=str() as name), *rest)) if function in TAKING_A_TYPE:
                return Call(function, (Const(names.get(name, name)), *rest))
            case Call(name="next", arguments=(Const(value=str() as name),)):
                return Call("next", (Const(_sequence(name, names)),))
        return node

    return expr.map(change)


def _sequence(name: str, names: Mapping[str, str]) -> str:
    type_name, dot, rest = name.partition(".")
    return names.get(type_name, type_name) + dot + rest if dot else name


def _term(term: str, old: str, new: str) -> str:
    """A region's term holds the text of a filter."""
    return re.sub(rf"\b({'|'.join(TAKING_A_TYPE)})\('{re.escape(old)}'", rf"\1('{new}'", term)


def _renamed(part: Any, names: Mapping[str, str]) -> Any:
    if isinstance(part, Expr):
        return with_types_renamed(part, names)
    if isinstance(part, BaseModel):
        members = {
            key: names.get(held, held) if key in ("type", "link") else _renamed(held, names) for key, held in part
        }
        return part.model_copy(update=members)
    if isinstance(part, dict):
        return {key: _renamed(held, names) for key, held in part.items()}
    return [_renamed(held, names) for held in part] if isinstance(part, list) else part
