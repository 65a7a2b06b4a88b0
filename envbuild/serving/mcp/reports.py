"""What a tool gives: an answer as one JSON object, and the schema of that."""

import json
from urllib.parse import unquote

from envbuild import decimals
from envbuild.codecs.bodies import decode_body
from envbuild.environments.engine.messages import Answer
from envbuild.environments.engine.request_log import GUESSED
from envbuild.environments.model import Operation
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.expressions import Const
from envbuild.rules.values import ABSENT, kind_of
from envbuild.serving.interface.outputs import Outputs, Subject, any_of

LONGEST_PAGE = 50_000  # characters of an answer that is not JSON
_MOST_POINTERS = 200
_POINTERS = {"type": "array", "items": {"type": "string"}}
_MEMBERS = {
    "status": {"type": "integer"},
    "source": {"enum": ["state", "recording", "withheld"]},
    "body": {},
    "headers": {"type": "object"},
    "withheld": _POINTERS,
    "guessed": _POINTERS,
}
_IS_REGULAR = {"properties": {"status": {"maximum": 399}}, "not": {"required": ["irregular"]}}


def report_of(answer: Answer, body_schema: JsonObject) -> JsonObject:
    report: JsonObject = {"status": answer.status, "source": answer.source}
    if answer.source == "withheld":
        return report | dict(answer.json())
    body = decode_body(answer.body, answer.header("content-type") or "")
    if body.kind == "json":
        report["body"] = body.data
    elif body.kind == "binary":
        report["body"] = f"({len(answer.body)} bytes of {body.media_type or 'binary data'})"
    elif answer.body:
        text = body.data if body.kind == "text" else answer.body.decode(errors="replace")
        report |= {"body": text[:LONGEST_PAGE], **({"cut_from": len(text)} if len(text) > LONGEST_PAGE else {})}
    # A client throws away a result that breaks the schema, and a recording or a fault can hold anything.
    if answer.status < 400 and "body" in report and not _fits(report["body"], body_schema):
        report["irregular"] = True
    # Where to go next, and how many rows there are, is often said only in a header.
    telling = ("location", "link", "total", "count", "page", "retry-after")
    if headers := {name: value for name, value in answer.headers if any(word in name for word in telling)}:
        report["headers"] = headers
    if guessed := answer.header(GUESSED):
        report["guessed"] = [unquote(each.strip()) for each in guessed.split(",")][:_MOST_POINTERS]
    return report | ({"withheld": list(answer.withheld[:_MOST_POINTERS])} if answer.withheld else {})


def as_text(report: JsonObject) -> str:
    # Half a surrogate pair is valid in JSON but cannot be sent as UTF-8.
    return decimals.dumps(report, ensure_ascii=False).encode(errors="replace").decode()


def as_plain(report: JsonObject) -> JsonObject:
    """The report with only values that any JSON library can send."""
    return dict(json.loads(as_text(report)))


def report_schema(body_schema: JsonObject) -> JsonObject:
    """Errors fit it too, since some clients check those."""
    typed = {"if": _IS_REGULAR, "then": {"properties": {"body": body_schema}}} if body_schema else {}
    return {"type": "object", "properties": _MEMBERS, **typed}


def body_schema_of(operations: list[Operation], outputs: Outputs) -> JsonObject:
    """The successful bodies of a route's operations. An entity inside another is only said to be an object."""
    schemas = []
    for operation in operations:
        for reply in (operation.reply, *(guard.reply for guard in operation.guards)):
            if reply is None or reply.status >= 400:
                continue
            if reply.file or reply.prefix:
                return {}
            if reply.page or reply.text or reply.xml:
                schemas.append({"type": "string"})
            elif reply.body != Const(ABSENT):
                schemas.append(_inlined(outputs.schema(reply.body, Subject.of(operation)), outputs, True))
    return any_of(schemas)


def _inlined(schema: JsonObject, outputs: Outputs, outermost: bool) -> JsonObject:
    """Without `$ref`, which many clients cannot follow, and with null for whatever may be withheld."""
    if "$ref" in schema:
        view = outputs.components[schema["$ref"].rpartition("/")[2]]
        return _inlined(view if outermost else {"type": view["type"]} if "type" in view else {}, outputs, False)
    if "anyOf" in schema:
        rivals = [each for each in schema["anyOf"] if each != {"type": "null"}]
        return any_of([_inlined(each, outputs, outermost) for each in rivals])
    if schema.get("type", "null") == "null":
        return {}
    result: JsonObject = {"type": schema["type"] if isinstance(schema["type"], list) else [schema["type"], "null"]}
    if "properties" in schema:
        result["properties"] = {name: _inlined(each, outputs, outermost) for name, each in schema["properties"].items()}
    return result | ({"items": _inlined(schema["items"], outputs, outermost)} if schema.get("items") else {})


def _fits(value: Json, schema: JsonObject) -> bool:
    """For the four keywords that `_inlined` writes. A general validator would take longer than the call."""
    if "anyOf" in schema:
        return any(_fits(value, each) for each in schema["anyOf"])
    if schema and kind_of(value) not in schema["type"] and not (type(value) is int and "integer" in schema["type"]):
        return False
    if isinstance(value, dict):
        return all(_fits(value[name], each) for name, each in schema.get("properties", {}).items() if name in value)
    return not isinstance(value, list) or "items" not in schema or all(_fits(each, schema["items"]) for each in value)
