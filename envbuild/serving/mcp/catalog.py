"""The tools of an environment, and how a tool's arguments become a call."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode

from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.router import unescape_segment
from envbuild.environments.engine.state import State
from envbuild.environments.model import Model, Operation
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.values import ABSENT, as_text, kind_of
from envbuild.serving.interface.inputs import Signature, is_offered, signature_of
from envbuild.serving.interface.outputs import Outputs
from envbuild.serving.interface.summaries import description_of
from envbuild.serving.mcp.naming import free_name, tool_names
from envbuild.serving.mcp.reports import body_schema_of, report_schema
from envbuild.wording import closest

MAX_CATALOG_BYTES = 900_000  # under a megabyte with the protocol's own wrapping
_WRAPPING_BYTES = 130  # a tool's annotations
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
    on_route: list[Operation] = field(default_factory=list)  # the arguments and the state choose among these
    body_schema: JsonObject = field(default_factory=dict)

    @property
    def output_schema(self) -> JsonObject:
        return report_schema(self.body_schema)

    @property
    def read_only(self) -> bool:
        return not any(each.effects for each in self.on_route) and (
            self.operation.kind in ("read", "list") or (self.operation.kind, self.operation.method) == ("other", "GET")
        )

    @property
    def destructive(self) -> bool:
        """A create that also updates, say a count in its parent, only adds."""
        return any(
            effect.do == "delete" or (effect.do == "update" and each.kind != "create")
            for each in self.on_route
            for effect in each.effects
        )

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


class Catalog(dict[str, Tool]):
    """Tools by their listed names. Some also answer to another."""

    def __init__(self) -> None:
        super().__init__()
        self.aliases: dict[str, str] = {}

    def named(self, name: str) -> Tool | None:
        return self.get(self.aliases.get(name, name))

    def __missing__(self, name: str) -> Tool:
        if (tool := self.named(name)) is None:
            raise KeyError(name)
        return tool


def no_such_tool(name: str, names: Collection[str]) -> EnvbuildError:
    near = closest(name[:100], names)
    return EnvbuildError(f"there is no tool {name[:100]!r}", f"did you mean {near}?" if near else "list the tools")


def build_catalog(model: Model, start: State | None = None) -> Catalog:
    """A catalog that would be too large loses detail, and after that the operations that were recorded least."""
    try:
        return _catalog(model, start)
    except RecursionError:
        cause = f"cannot make tools of {model.name}: its views show each other too many levels deep"
        raise EnvbuildError(cause, "shorten the chain in model.yaml") from None


def _catalog(model: Model, start: State | None) -> Catalog:
    served = list(filter(is_offered, model.operations))
    names, outputs = tool_names(model, served), Outputs(model)
    signatures = [signature_of(operation, model, start) for operation in served]
    routes: dict[str, list[Operation]] = {}
    for operation in served:
        routes.setdefault(operation.label, []).append(operation)
    tools = Catalog()
    tools.aliases = {other: name for name, other in names}
    for depth, typed in ((_FULL_DEPTH, True), (_FULL_DEPTH, False), (1, False), (0, False)):
        for (name, _), operation, signature in zip(names, served, signatures, strict=True):
            schema, places = _arguments(signature, depth)
            on_route = routes[operation.label]
            body = body_schema_of(on_route, outputs) if typed else {}
            tools[name] = Tool(name, description_of(operation), schema, operation, signature, places, on_route, body)
        sizes = {
            name: len(json.dumps([tool.to_json(), tool.output_schema])) + _WRAPPING_BYTES
            for name, tool in tools.items()
        }
        if (excess := sum(sizes.values()) - MAX_CATALOG_BYTES) <= 0:
            return tools
    for name in sorted(tools, key=lambda name: tools[name].operation.calls):
        if excess > 0:
            excess -= sizes[tools.pop(name).name]
    return tools


def _arguments(signature: Signature, depth: int) -> tuple[JsonObject, dict[str, tuple[str, str | None]]]:
    """Arguments are flat: path parameters, then the body's members, then query parameters."""
    properties: JsonObject = {}
    places: dict[str, tuple[str, str | None]] = {}
    required = []
    for part, schema in (("path", signature.path), ("body", signature.body), ("query", signature.query)):
        whole = part == "body" and schema is not None and "properties" not in schema
        members: dict[str | None, Json] = {None: schema} if whole else (schema or {}).get("properties", {})
        for member, described in members.items():
            wanted = member or part
            argument = free_name(f"{part}_{wanted}" if wanted in properties else wanted, properties)
            meaning = "The body." if whole else f"`{member}` in the {part}."
            properties[argument] = _complete(described, meaning, depth)
            if part == "query" and properties[argument]["type"] is _ANY_TYPE and "examples" not in described:
                properties[argument] = {"type": "string", "description": properties[argument]["description"]}
            if part == "path":
                properties[argument]["type"] = ["string", "integer"]
            places[argument] = (part, member)
            required += [argument] if member in (schema or {}).get("required", ()) else []
    return {"type": "object", "properties": properties, **({"required": required} if required else {})}, places


def _complete(schema: JsonObject, meaning: str, depth: int) -> JsonObject:
    """The schema to a depth, with the type, description and `items` that strict clients ask of every parameter."""
    result = {key: value for key, value in schema.items() if depth > 1 or (depth and key == "enum")}
    kinds = list(dict.fromkeys(map(kind_of, schema.get("enum", ()))))
    result.setdefault("type", schema.get("type", kinds[0] if len(kinds) == 1 else kinds or _ANY_TYPE))
    result["description"] = schema.get("description", meaning) if depth else meaning
    if "properties" in result:
        members = result["properties"].items()
        result["properties"] = {name: _complete(each, f"Its `{name}`.", depth - 1) for name, each in members}
    if "array" in result["type"]:
        items = result.setdefault("items", {})
        result["items"] = _complete(items, "One item.", depth - 1) if "properties" in items else items
    return result
