"""The tools of an environment, and how a tool's arguments become a call."""

import json
import re
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from anyascii import anyascii

from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.router import unescape_segment
from envbuild.environments.model import Model, Operation
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.values import ABSENT, as_text
from envbuild.serving.interface.inputs import Signature, is_offered, signature_of, summary_of

MAX_CATALOG_BYTES = 900_000  # under a megabyte with the protocol's own wrapping
_WRAPPING_BYTES = 130  # a tool's annotations
_LONGEST_NAME = 64  # the strictest limit among model providers, for tools and for their arguments
_FULL_DEPTH = 8
_ANY_TYPE = ["string", "number", "boolean", "array", "object", "null"]
_PARAMETER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    input_schema: JsonObject
    operation: Operation
    signature: Signature
    places: dict[str, tuple[str, str | None]]  # each argument's part of the call, and its name there

    def to_json(self) -> JsonObject:
        return {"name": self.name, "description": self.description, "inputSchema": self.input_schema}

    def call(self, arguments: JsonObject) -> Call:
        """An argument that the schema lacks is sent all the same, so that the answer says why it is withheld."""
        takes = self.signature.body
        is_object = takes is not None and "properties" in takes
        parts: JsonObject = {"path": {}, "query": {}, "body": {} if is_object else ABSENT}
        if takes is None and self.operation.example.get("body") == {}:
            parts["body"] = {}
        spare = "body" if is_object and "body" not in self.places else "query"
        for argument, value in arguments.items():
            part, name = self.places.get(argument, (spare, argument))
            if name is None:
                parts[part] = value
            elif part == "body" and self.signature.encoding in ("json", "xml"):
                parts[part][name] = value
            elif value is not None:
                parts[part][name] = _as_sent(value)
        segments = self._segments(parts["path"])
        path = "".join(f"/{quote(segment, safe=':@,', errors='replace')}" for segment in segments)
        encoding = "none" if parts["body"] is ABSENT else self.signature.encoding
        return Call(
            self.operation.method, path, segments, parts["query"], parts["body"], encoding, self.operation.variant
        )

    def _segments(self, values: JsonObject) -> list[str]:
        for argument, (part, name) in self.places.items():
            if part == "path" and not (isinstance(values.get(name or ""), str) and values[name or ""]):
                raise EnvbuildError(f"{self.name} needs `{argument}`", "give it as a text or a number")
        return [
            values[found[1]] + segment[found.end() :]
            if (found := _PARAMETER.match(segment))
            else unescape_segment(segment)
            for segment in self.operation.path.split("/")[1:]
        ]


def target_of(call: Call) -> str:
    """The call's path and query, for the request log."""
    pairs = {name: value if isinstance(value, str) else json.dumps(value) for name, value in call.query.items()}
    return f"{call.path}?{urlencode(pairs, errors='replace')}" if pairs else call.path


def _as_sent(value: Json) -> Json:
    """A path, a query and a form carry text. Only structured values, sent as JSON there, keep their kinds."""
    return value if isinstance(value, dict | list) else as_text(value)


def build_catalog(model: Model) -> dict[str, Tool]:
    """A catalog that would be too large loses detail, and after that the operations that were recorded least."""
    served = [(operation, signature_of(operation, model)) for operation in model.operations if is_offered(operation)]
    for depth in (_FULL_DEPTH, 1, 0):
        tools: dict[str, Tool] = {}
        for operation, signature in served:
            name = _free_name(operation.name, tools)
            tools[name] = _tool(name, operation, signature, depth)
        sizes = {name: len(json.dumps(tool.to_json())) + _WRAPPING_BYTES for name, tool in tools.items()}
        if (excess := sum(sizes.values()) - MAX_CATALOG_BYTES) <= 0:
            return tools
    for name in sorted(tools, key=lambda name: tools[name].operation.calls):
        if excess > 0:
            excess -= sizes[tools.pop(name).name]
    return tools


def _free_name(wanted: str, taken: JsonObject) -> str:
    stem = re.sub(r"[^A-Za-z0-9_-]+", "_", anyascii(wanted))[:_LONGEST_NAME] or "unnamed"
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem[: _LONGEST_NAME - len(str(number)) - 1]}_{number}"
    return name


def _tool(name: str, operation: Operation, signature: Signature, depth: int) -> Tool:
    """Arguments are flat: path parameters, then the body's members, then query parameters."""
    properties: JsonObject = {}
    places: dict[str, tuple[str, str | None]] = {}
    required = []
    for part, schema in (("path", signature.path), ("body", signature.body), ("query", signature.query)):
        whole = part == "body" and schema is not None and "properties" not in schema
        members: dict[str | None, Json] = {None: schema} if whole else (schema or {}).get("properties", {})
        for member, described in members.items():
            wanted = member or part
            argument = _free_name(f"{part}_{wanted}" if wanted in properties else wanted, properties)
            meaning = "The body." if whole else f"`{member}` in the {part}."
            properties[argument] = _complete(described, meaning, depth)
            if part == "path":
                properties[argument]["type"] = ["string", "integer"]
            places[argument] = (part, member)
            required += [argument] if member in (schema or {}).get("required", ()) else []
    input_schema = {"type": "object", "properties": properties, **({"required": required} if required else {})}
    return Tool(name, f"{summary_of(operation)} {operation.label}", input_schema, operation, signature, places)


def _complete(schema: JsonObject, meaning: str, depth: int) -> JsonObject:
    """The schema to a depth, with the type, description and `items` that strict clients ask of every parameter."""
    result = {key: value for key, value in schema.items() if depth > 1 or (depth and key == "enum")}
    result.setdefault("type", schema.get("type", _ANY_TYPE))
    result["description"] = schema.get("description", meaning) if depth else meaning
    if "properties" in result:
        members = result["properties"].items()
        result["properties"] = {name: _complete(each, f"Its `{name}`.", depth - 1) for name, each in members}
    if "array" in result["type"]:
        result.setdefault("items", {})
    return result
