"""What an operation takes: its path and query parameters and its body."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from envbuild.environments.engine.access import proves_identity
from envbuild.environments.engine.router import parameter_names
from envbuild.environments.model import Input, Model, Operation, Parameter
from envbuild.environments.shown import is_for_pages
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.values import ABSENT, kind_of

JSON_KINDS = ("string", "number", "boolean", "array", "object", "null")
_MOST_CHOICES = 30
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


def signature_of(operation: Operation, model: Model) -> Signature:
    root: JsonObject = {}
    for name in parameter_names(operation.path):
        _place(root, ["path", name], {"type": "string"}, required=True)
    for name, schema, required in _declared(operation, model):
        steps = _steps(name, operation.example)
        if steps[0] in ("query", "body") or (len(steps) == 2 and steps[1] in parameter_names(operation.path)):
            sample = _sample(operation.example, steps)
            _place(root, steps, _with_sample(schema, sample), required)
    parts = root.get("properties", {})
    encoding = operation.example.get("encoding")
    return Signature(
        parts.get("path", {}),
        parts.get("query", {}),
        parts.get("body"),
        encoding if encoding in ("xml", "form", "multipart", "text", "binary") else "json",
    )


def _declared(operation: Operation, model: Model) -> Iterator[tuple[str, JsonObject, bool]]:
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
            fields = model.types[operation.type or ""].fields if "*" in name else ("",)
            for field in (each for each in fields if "." not in each):
                yield name.replace("*", field), _parameter_schema(parameter, field), False
    for name, terms in rows.items():
        meaning = f"Objects with a `value` and one of these sets of members (`*` is any field): {'; '.join(terms)}."
        yield name, {"type": "array", "items": {"type": "object"}, "description": meaning}, False
    for locator in operation.find:
        for wanted in locator.by:
            for field, rule in wanted.items():
                for path in (each for each in rule.paths() if each.root in ("path", "query", "body") and each.parts):
                    needed = len(locator.by) == 1 and not locator.optional and rule == path
                    yield f"{path.root}.{path.name}", {"description": f"The {field} of the {locator.type}."}, needed
    for effect in operation.effects:
        for field, setting in effect.set.items():
            sent = [each for each in setting.rule.paths() if each.root in ("query", "body")]
            if sent and (name := f"{sent[0].root}.{sent[0].name}") in operation.inputs:
                yield name, {"description": f"Sets the {effect.type}'s {field}."}, False


def _input_schema(known: Input) -> JsonObject:
    kinds = [kind for kind in known.kinds if kind in JSON_KINDS]
    schema: JsonObject = {"type": kinds[0] if len(kinds) == 1 else kinds} if kinds else {}
    return schema | ({"enum": known.only} if known.only and len(known.only) <= _MOST_CHOICES else {})


def _parameter_schema(parameter: Parameter, field: str) -> JsonObject:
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
        example = example.get(step, ABSENT) if isinstance(example, dict) else ABSENT
    return example


def _with_sample(schema: JsonObject, sample: Json) -> JsonObject:
    if sample is ABSENT or sample is None or "writeOnly" in schema:
        return schema
    shaped = {"type": kind_of(sample)} | schema
    if shaped["type"] == "array" and isinstance(sample, list) and len(kinds := set(map(kind_of, sample))) == 1:
        shaped.setdefault("items", {"type": kinds.pop()})
    fits = shaped["type"] == kind_of(sample) and sample in shaped.get("enum", [sample])
    return shaped | ({"examples": [sample]} if fits and len(repr(sample)) <= 300 else {})


def _place(root: JsonObject, steps: list[str], schema: JsonObject, required: bool) -> None:
    """Add to what is already said of the place: the first to state a keyword has it."""
    node = root
    for step in steps:
        node.setdefault("type", "object")
        if required and step not in node.setdefault("required", []):
            node["required"].append(step)
        node = node.setdefault("properties", {}).setdefault(step, {})
    for keyword, value in schema.items():
        node.setdefault(keyword, value)


def summary_of(operation: Operation) -> str:
    """One sentence on what the operation does."""
    noun = (operation.type or "").replace("_", " ")
    one = f"{'an' if noun[:1] in 'aeio' else 'a'} {noun}"
    verbs = {"read": "Read", "create": "Create", "update": "Change", "delete": "Delete"}
    parents = [locator.type.replace("_", " ") for locator in operation.find if locator.name != "this"]
    within = f" of one {parents[-1]}" if parents else ""
    keys = [key for each in operation.find if each.name == "this" for wanted in each.by for key in list(wanted)[:1]]
    by = f", found by its {' or '.join(dict.fromkeys(keys))}" if keys else ""
    if noun and operation.kind == "list":
        return f"List the {noun} entries{within}."
    if noun and operation.kind in verbs:
        return f"{verbs[operation.kind]} {one}{within}{by}."
    return "Sign in." if operation.kind == "sign-in" else f"{operation.name.replace('_', ' ').capitalize()}."
