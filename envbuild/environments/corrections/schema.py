"""The JSON Schema of `overrides.yaml`, for editors. Operations and types take the model's own."""

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from envbuild.environments.corrections.entries import INFERRED
from envbuild.environments.model import EntityType, Operation
from envbuild.jsontypes import JsonObject

_TEXT: JsonObject = {"type": "string"}
_RULE = 'Text with expressions between braces, such as "{slug(body.title)}"; or JSON that holds such texts.'
_DESCRIPTIONS = {
    "Operation": {
        "route": "The method and path, such as `POST /folders/{id}/archive`.",
        "name": "Its MCP tool's name.",
        "description": "What its MCP tool says of it.",
        "find": "How its entities are found, and the answer when one is `missing`.",
        "inputs": "What may be sent, such as `body.title` or `query.force`.",
        "guards": "Refusals, tried before the learned ones and before any recording.",
        "effects": "The creates, updates and deletes that follow the learned ones.",
        "reply": "The status, headers and body. A new operation needs one.",
    },
    "Guard": {"when": "The condition. `false` lifts the learned guard of this name.", "reply": "The error."},
    "Effect": {"set": "A rule for each field.", "target": "The entity, if not the one that the call addresses."},
    "Reply": {"body": _RULE},
}


def overrides_schema() -> JsonObject:
    parts = models_json_schema([(Operation, "validation"), (EntityType, "validation")], schema_generator=_Quiet)[1][
        "$defs"
    ]
    for kind, inferred in INFERRED.items():
        part = parts[kind.__name__]
        part["required"] = [each for each in part["required"] if each not in inferred]
    for name, descriptions in _DESCRIPTIONS.items():
        parts[name].pop("description", None)
        for key, description in descriptions.items():
            parts[name]["properties"][key]["description"] = description
    for name, key in (("Operation", "inputs"), ("EntityType", "fields")):
        named = parts[name]["properties"][key]
        named["additionalProperties"] = {"anyOf": [named["additionalProperties"], {"type": "null"}]}
        named |= {"type": ["object", "array"], "items": _TEXT}
    for key in ("find", "guards", "effects"):
        listed = parts["Operation"]["properties"][key]
        del listed["type"]
        listed |= _one_or_more(listed.pop("items"))
    parts["Operation"]["properties"]["route"]["pattern"] = r"^[A-Za-z-]+\s+/"
    parts["Rule"] = {"description": _RULE, "if": {"type": "object", "required": ["rule"]}, "then": parts["Rule"]}
    where = {**_TEXT, "examples": ["read", "create", "update", "write"]}
    correction = _object({"rule": {"description": _RULE}, "withhold": {"type": ["boolean", "string"]}, "in": where})
    correction["oneOf"] = [{"required": ["rule"]}, {"required": ["withhold"]}]
    field = {"anyOf": [{"type": ["string", "number", "boolean"]}, correction]}
    paths = _one_or_more({**_TEXT, "pattern": "^/"})
    ignored = _object({"parameter": _TEXT, "in": _TEXT}) | {"required": ["parameter"]}
    sections = {
        "envbuild": {"enum": [1, "1"]},
        "operations": _one_or_more({"$ref": "#/$defs/Operation"}),
        "types": _named({"anyOf": [_TEXT, {"$ref": "#/$defs/EntityType"}]}),
        "fields": _named(_one_or_more(field)) | {"propertyNames": {"pattern": r"^[^.]+\..+$"}},
        "routes": _object({"merge": paths, "split": paths}) | {"type": ["object", "null"]},
        "ignore": _one_or_more({"anyOf": [_TEXT, ignored]}),
    }
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "envbuild overrides"}
    return heading | _object(sections) | {"type": ["object", "null"], "$defs": parts}


class _Quiet(GenerateJsonSchema):
    """An expression that is a default has no JSON form."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012


def _object(properties: JsonObject) -> JsonObject:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _named(member: JsonObject) -> JsonObject:
    return {"type": ["object", "null"], "additionalProperties": member}


def _one_or_more(item: JsonObject) -> JsonObject:
    return {"if": {"type": ["array", "null"]}, "then": {"items": item}, "else": item}
