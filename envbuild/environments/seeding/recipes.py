"""How to make a call of a learned write: its recorded calls, and what each of their inputs is for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import quote, unquote

from envbuild.environments.engine.calls import Call, is_noise
from envbuild.environments.engine.inputs import is_positional
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.model import Input, Model, Operation
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json
from envbuild.rules import expressions
from envbuild.rules.values import ABSENT, as_text
from envbuild.wire import Pairs

Steps = tuple[str | int, ...]  # the way to an input, from `path`, `query` or `body`
Inputs = dict[Steps, Json]
_ROOTS = ("path", "query", "body")
_MOST_SAMPLES = 60


@dataclass(frozen=True, slots=True)
class Sample:
    """A recorded call that succeeded."""

    call: Call
    headers: Pairs
    inputs: Inputs


@dataclass(slots=True)
class Slot:
    """One input. It names an entity by a key, or gives a field its value, or else is sent as it was recorded."""

    known: Input
    recorded: list[Json] = field(default_factory=list)
    names: tuple[str, str] | None = None  # a type and its key
    locator: str = ""  # set if the entity is what the call addresses, or a parent of that
    fills: tuple[str, str] | None = None  # a type and its field
    unique: bool = False
    choices: list[Json] = field(default_factory=list)  # the values that its rules tell apart


@dataclass(eq=False, slots=True)
class Recipe:
    operation: Operation
    samples: list[Sample]
    slots: dict[Steps, Slot]

    def call(self, sample: Sample, inputs: Inputs) -> Call:
        parts: dict[str | int, Json] = {"path": {}, "query": {}, "body": ABSENT}
        for steps, value in inputs.items():
            _place(parts, steps, value)
        path = re.sub(r"\{([^{}]+)\}", lambda at: quote(as_text(parts["path"].get(at[1], "")), ""), self.operation.path)
        segments = list(map(unquote, path.split("/")[1:]))
        body = {} if parts["body"] is ABSENT and type(sample.call.body) is dict else _with_lists(parts["body"])
        return replace(sample.call, path=path, segments=segments, query=_with_lists(parts["query"]), body=body)


def _place(parts: dict[str | int, Json], steps: Steps, value: Json) -> None:
    for step in steps[:-1]:
        if type(parts.get(step)) is not dict:
            parts[step] = {}
        parts = parts[step]
    parts[steps[-1]] = dict(value) if type(value) is dict else value


def _with_lists(data: Json) -> Json:
    if type(data) is not dict:
        return data
    if data and all(type(step) is int for step in data):
        return [_with_lists(data[step]) for step in sorted(data)]
    return {name: _with_lists(value) for name, value in data.items()}


def _leaves(steps: Steps, value: Json) -> Iterator[tuple[Steps, Json]]:
    if (type(value) is dict and value) or is_positional(value):
        for step, member in value.items() if type(value) is dict else enumerate(value):
            yield from _leaves((*steps, step), member)
    elif value is not ABSENT and (len(steps) > 1 or value != {}):
        yield steps, value


def _sample(call: Call, headers: Pairs, path: Mapping[str, Json]) -> Sample:
    parts = zip(_ROOTS, (dict(path), call.query, call.body), strict=True)
    return Sample(call, headers, dict(leaf for root, data in parts for leaf in _leaves((root,), data)))


def recipes_of(environment: Environment) -> list[Recipe]:
    """One for each served operation that creates or updates."""
    samples = _recorded(environment)
    served = (each for each in environment.model.operations if each.reply and not each.withheld)
    writes = (each for each in served if each.kind != "delete" and any(one.do != "delete" for one in each.effects))
    return [_recipe(each, samples[each.name][:_MOST_SAMPLES] or [_example(each)], environment.model) for each in writes]


def _recorded(environment: Environment) -> dict[str, list[Sample]]:
    engine, samples = environment.engine, defaultdict[str, list[Sample]](list)
    with suppress(EnvbuildError):  # Without the tapes, each operation still has its example.
        for taped in (each for each in environment.tapes().calls if each.writes and each.body):
            with suppress(Refusal):
                call = engine.decode(taped.request)
                operations, path = engine.router.of(replace(call), taped.headers)
                for each in operations:
                    if each.reply and each.reply.status == taped.answer.status:
                        samples[each.name].append(_sample(call, taped.headers + tuple(each.asked.items()), path))
    return samples


def _example(operation: Operation) -> Sample:
    example = operation.example
    sent = (example.get("query", {}), example.get("body", ABSENT), example.get("encoding", "none"))
    call = Call(operation.method, operation.path, [], *sent, operation.variant)
    return _sample(call, tuple(operation.asked.items()), example.get("path", {}))


def _recipe(operation: Operation, samples: list[Sample], model: Model) -> Recipe:
    slots: dict[Steps, Slot] = {}
    named: dict[str, Slot] = {}
    for steps, value in (each for sample in samples for each in sample.inputs.items()):
        name = ".".join(map(str, steps))
        if steps not in slots:
            slots[steps] = Slot(operation.inputs.get(name) or Input(required=steps[0] == "path"))
            named |= {} if is_noise(str(steps[-1])) and name not in operation.inputs else {name: slots[steps]}
        slots[steps].recorded.append(value)

    def read_by(rule: expressions.Expr) -> list[Slot]:
        names = dict.fromkeys(f"{path.root}.{path.name}" for path in rule.paths())
        # A rule may read a list of one object whole, where a slot is each of its members.
        return [named[each] for name in names for each in named if each == name or each.startswith(f"{name}.0.")]

    for locator in operation.find:
        for key, rule in (next(iter(each.items())) for each in locator.by if each):
            for slot in (each for each in read_by(rule)[:1] if not each.names):
                slot.names, slot.locator = (locator.type, key), locator.name
    rules = [each.when for each in operation.guards]
    for effect in operation.effects:
        rules += filter(None, (effect.target, *(each.rule for each in effect.set.values())))
        for name, setting in effect.set.items():
            for slot in read_by(setting.rule):
                slot.fills = slot.fills or (effect.type, name)
                slot.unique |= effect.do == "create" and name in model.types[effect.type].keys
    for node in (node for rule in rules for node in rule.walk()):
        match node:
            case expressions.Call("find" | "missing", (expressions.Const(kind), expressions.Const(key), sent)):
                for slot in read_by(sent)[:1]:
                    slot.names = slot.names or (kind, key)
            case expressions.Call("holder", (_, _, sent, *_)) | expressions.Call("unique", (sent, *_)):
                for slot in read_by(sent):
                    slot.unique = True
            case expressions.Compare() if len(read := read_by(node)) == 1:
                read[0].choices += [each.value for each in node.children() if isinstance(each, expressions.Const)]
    return Recipe(operation, samples, slots)
