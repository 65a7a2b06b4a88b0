"""What an operation takes: its path and query parameters and its body."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from envbuild.environments.engine.access import proves_identity
from envbuild.environments.engine.router import parameter_names
from envbuild.environments.engine.state import State
from envbuild.environments.model import Guard, Input, Model, Operation, Parameter
from envbuild.environments.shown import is_for_pages
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.expressions import Call, Compare, Const, Expr, Logic, Path
from envbuild.rules.values import ABSENT, as_list, kind_of
from envbuild.serving.interface.samples import held_values
from envbuild.serving.interface.summaries import summary_of

__all__ = ["JSON_KINDS", "Signature", "is_offered", "is_served", "signature_of", "summary_of"]

_Held = Callable[[str, str], list[Json]]  # values of a type's field

JSON_KINDS = ("string", "number", "boolean", "array", "object", "null")
_MOST_CHOICES = 30
_MOST_EXAMPLES = 4
_ROW_TERM = re.compile(r"([^\[]+)\[(\w+=.*)\](?: \(twice\))?")  # `filters[col=name,opr=ct]`: one row of a list
_ROLES = {
    "query": "A filter expression, such as `name = 'a' AND size > 3`.",
    "sort": "What to sort by.",
    "direction": "The direction of the sort.",
    "size": "The most rows on a page.",
    "page": "The number of the page.",
    "offset": "How many rows to skip.",
    "cursor": "The cursor that the page before gave.",
    "select": "The fields to show.",
    "ignored": "Has no effect.",
}


@dataclass(frozen=True, slots=True)
class Signature:
    """`path` and `query` are schemas of objects. `body` is None for an operation that takes none."""

    path: JsonObject
    query: JsonObject
    body: JsonObject | None
    encoding: str  # json, xml, form, multipart, text or binary


def is_served(operation: Operation) -> bool:
    return operation.reply is not None and not operation.withheld


def is_offered(operation: Operation) -> bool:
    """Whether a client can call it."""
    return is_served(operation) and not is_for_pages(operation)


def signature_of(operation: Operation, model: Model, start: State | None = None) -> Signature:
    """With `start`, inputs have examples from it too."""
    root: JsonObject = {}
    for name in parameter_names(operation.path):
        _place(root, ["path", name], {"type": "string"}, required=True)
    for name, schema, required in _declared(operation, model, partial(held_values, model, start)):
        steps = _steps(name, operation.example)
        if steps[0] in ("query", "body") or (len(steps) == 2 and steps[1] in parameter_names(operation.path)):
            sample = _sample(operation.example, steps)
            _place(root, steps, _with_sample(schema, sample), required)
    parts = {
        part: _finished(schema, operation.example.get(part, ABSENT), part, 0)
        for part, schema in root.get("properties", {}).items()
    }
    encoding = operation.example.get("encoding")
    return Signature(
        parts.get("path", {}),
        parts.get("query", {}),
        parts.get("body"),
        encoding if encoding in ("xml", "form", "multipart", "text", "binary") else "json",
    )


def _declared(operation: Operation, model: Model, held: _Held) -> Iterator[tuple[str, JsonObject, bool]]:
    for name, known in operation.inputs.items():
        yield name, _input_schema(known), known.required
    # The engine takes any credential, so no input stands for one. The application wants it all the same.
    for name in recorded if isinstance(recorded := operation.example.get("body"), dict) else ():
        if proves_identity(name):
            yield f"body.{name}", {"type": "string", "writeOnly": True}, False
    rows: dict[str, list[str]] = {}
    for name, parameter in operation.listing.parameters.items() if operation.listing else ():
        if "?" in name or parameter.only == []:
            continue  # It stands for any operator, or for no value at all.
        if row := _ROW_TERM.fullmatch(name):
            rows.setdefault(row[1], []).append(row[2])
        else:
            listed = operation.type or ""
            fields = model.types[listed].fields if "*" in name else ("",)
            for field in (each for each in fields if "." not in each):
                yield name.replace("*", field), _parameter_schema(parameter, field, partial(held, listed)), False
    for name, terms in rows.items():
        meaning = f"Objects with a `value` and one of these sets of members (`*` is any field): {'; '.join(terms)}."
        yield name, {"type": "array", "items": {"type": "object"}, "description": meaning}, False
    for locator in operation.find:
        for wanted in locator.by:
            for field, rule in wanted.items():
                for path in (each for each in rule.paths() if each.root in ("path", "query", "body") and each.parts):
                    needed = len(locator.by) == 1 and not locator.optional and rule == path
                    meaning = f"The {field} of the {locator.type}."
                    examples = held(locator.type, field) if rule == path else []
                    yield f"{path.root}.{path.name}", {"description": meaning, "examples": examples}, needed
    for effect in operation.effects:
        for field, setting in effect.set.items():
            sent = [each for each in setting.rule.paths() if each.root in ("query", "body")]
            if sent and (name := f"{sent[0].root}.{sent[0].name}") in operation.inputs:
                yield name, _setting_schema(effect.type, field, setting.rule, sent[0], held), False
    for path, allowed in filter(None, map(_allowed_by, operation.guards)):
        if (name := f"{path.root}.{path.name}") in operation.inputs:
            yield name, {"enum": allowed}, False


def _setting_schema(type_name: str, field: str, rule: Expr, sent: Path, held: _Held) -> JsonObject:
    meaning = f"Sets the {type_name}'s {field}"
    for node in rule.walk():
        match node:
            case Call(name="find", arguments=(Const(value=str() as other), Const(value=str() as key), by)) if (
                by == sent
            ):
                return {"description": f"{meaning}, by the {other}'s {key}.", "examples": held(other, key)}
    # What a function has worked on is no example of what to send.
    copies = all(node.name == "has" for node in rule.walk() if isinstance(node, Call))
    return {"description": f"{meaning}.", "examples": held(type_name, field) if copies else []}


def _allowed_by(guard: Guard) -> tuple[Path, list[Json]] | None:
    """The input and its values, if the application refuses every other."""
    match guard.when.operands[-1] if isinstance(guard.when, Logic) and guard.when.operator == "and" else guard.when:
        case Compare(operator="not in", left=Path() as path, right=Const(value=[_, *_] as allowed)):
            if guard.reply and set(guard.when.paths()) == {path} and len(allowed) <= _MOST_CHOICES:
                return path, list(allowed)
    return None


def _input_schema(known: Input) -> JsonObject:
    kinds = [kind for kind in known.kinds if kind in JSON_KINDS]
    schema: JsonObject = {"type": kinds[0] if len(kinds) == 1 else kinds} if kinds else {}
    return schema | ({"enum": known.only} if known.only and len(known.only) <= _MOST_CHOICES else {})


def _parameter_schema(parameter: Parameter, field: str, held: Callable[[str], list[Json]]) -> JsonObject:
    tested = [path.name for path in parameter.rule.paths() if path.root == "this"] if parameter.rule else []
    subject = field or " or ".join(dict.fromkeys(tested)) or "this"
    meaning = _ROLES.get(parameter.role) or f"Keeps the rows whose {subject} fits the value."
    if words := list(parameter.values)[:_MOST_CHOICES]:
        meaning += f" Known words: {', '.join(words)}."
    schema: JsonObject = {"description": meaning}
    if parameter.role in ("size", "page", "offset"):
        schema["type"] = "integer"
    elif parameter.only and len(parameter.only) <= _MOST_CHOICES:
        schema["enum"] = parameter.only
    elif parameter.role == "filter" and (field or len(set(tested)) == 1):
        schema["examples"] = held(subject)
    elif parameter.role in ("sort", "direction"):
        schema["examples"] = words[:_MOST_EXAMPLES]
    return schema


def _steps(name: str, example: Json) -> list[str]:
    """The way to a dotted name. A dot may be part of a member's name, which only the example can show."""
    steps, words = [], name.split(".")
    while words:
        held = example if isinstance(example, dict) else {}
        taken = next((count for count in range(len(words), 1, -1) if ".".join(words[:count]) in held), 1)
        steps.append(".".join(words[:taken]))
        example, words = held.get(steps[-1]), words[taken:]
    return steps


def _sample(example: Json, steps: list[str]) -> Json:
    for step in steps:
        example = _by_position(example)
        example = example.get(step, ABSENT) if isinstance(example, dict) else ABSENT
    return example


def _by_position(value: Json) -> Json:
    return {str(at): item for at, item in enumerate(value)} if isinstance(value, list) else value


def _with_sample(schema: JsonObject, sample: Json) -> JsonObject:
    if sample is ABSENT or sample is None or "writeOnly" in schema:
        return schema
    shaped = {"type": kind_of(sample)} | schema
    if shaped["type"] == "array" and isinstance(sample, list) and len(kinds := set(map(kind_of, sample))) == 1:
        shaped.setdefault("items", {"type": kinds.pop()})
    short = sample != "" and len(repr(sample)) <= 300
    return shaped | ({"examples": [sample, *schema.get("examples", ())]} if short else {})


def _place(root: JsonObject, steps: list[str], schema: JsonObject, required: bool) -> None:
    """Add to what is already said of the place: the first to state a keyword has it."""
    node = root
    for step in steps:
        node.setdefault("type", "object")
        if required and step not in node.setdefault("required", []):
            node["required"].append(step)
        node = node.setdefault("properties", {}).setdefault(step, {})
    for keyword, value in schema.items():
        node[keyword] = [*node.get(keyword, ()), *value] if keyword == "examples" else node.get(keyword, value)


def _finished(schema: JsonObject, recorded: Json, part: str, depth: int) -> JsonObject:
    """With only the examples that fit, and with a list where the inputs name the members of its first item."""
    result = {keyword: value for keyword, value in schema.items() if keyword != "examples"}
    if "properties" in schema:
        result["properties"] = {
            name: _finished(each, _sample(recorded, [name]), part, depth + 1)
            for name, each in schema["properties"].items()
        }
        if depth and list(schema["properties"]) == ["0"] and not isinstance(recorded, dict):
            return {"type": "array", "items": result["properties"]["0"], "maxItems": 1}
    offered = schema.get("examples", [])
    if part == "query" and offered and "type" not in schema and "enum" not in schema:
        seen = list(dict.fromkeys([*map(kind_of, offered), "string"]))
        result["type"] = seen if len(seen) > 1 else "string"
    kinds = as_list(result.get("type", list(JSON_KINDS)))
    if kinds == ["array"]:
        offered = [each if isinstance(each, list) else [each] for each in offered]
    elif kinds == ["string"]:
        offered = [str(each) if type(each) is int else each for each in offered]
    fitting = {repr(each): each for each in offered if kind_of(each) in kinds and each in schema.get("enum", [each])}
    return result | ({"examples": list(fitting.values())[:_MOST_EXAMPLES]} if fitting else {})
