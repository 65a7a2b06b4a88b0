"""An environment as an OpenAPI 3.1 document."""

import copy
import re
from collections.abc import Iterator
from http import HTTPStatus

from envbuild.codecs.bodies import FORM, decode_body, media_type_of
from envbuild.environments.engine.router import parameter_names
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.model import Model, Operation, Reply
from envbuild.jsontypes import JsonObject
from envbuild.rules.expressions import Const
from envbuild.rules.values import ABSENT
from envbuild.serving.exports.links import links_from
from envbuild.serving.exports.security import security_schemes
from envbuild.serving.interface.inputs import Signature, is_offered, is_served, signature_of
from envbuild.serving.interface.outputs import Outputs, Subject, any_of, schema_of_value
from envbuild.serving.interface.summaries import summary_of
from envbuild.wire import first

_METHODS = ("GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE")
_MEDIA_TYPES = {"json": "application/json", "form": FORM, "multipart": "multipart/form-data", "text": "text/plain"}
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_PARAMETER = re.compile(r"\{\w+\}")
_SAID = ["error", "call", "reason", "record"]
_REFUSAL = schema_of_value(dict.fromkeys([*_SAID, "override"], "")) | {"required": _SAID}
_WITHHELD = {
    "description": "The stand-in does not know the answer. The real application never sends this.",
    "content": {"application/json": {"schema": _REFUSAL}},
}


def openapi_document(environment: Environment) -> JsonObject:
    """Operations that share a method and a path become one, since OpenAPI has room for no more."""
    model, outputs, recorded = environment.model, Outputs(environment.model), _recorded_replies(environment)
    groups: dict[tuple[str, str], list[Operation]] = {}
    templates: dict[str, str] = {}  # paths that differ only in their parameters' names are one path
    for operation in model.operations:
        if operation.method in _METHODS and (is_offered(operation) or operation.name in recorded):
            template = templates.setdefault(_PARAMETER.sub("{}", operation.path), operation.path)
            groups.setdefault((template, operation.method), []).append(operation)
    targets = [(each, group[0].name, template) for (template, _), group in groups.items() for each in group]
    paths: JsonObject = {}
    schemes = security_schemes(model)
    for (template, method), group in groups.items():
        described = _operation(template, group, model)
        if schemes and all(operation.open for operation in group):
            described["security"] = []
        responses = described["responses"] = {}
        for operation in group:
            subject = Subject.of(operation)
            for meaning, reply in _replies(operation, model):
                _add_response(responses, reply.status, meaning, _content(reply, subject, outputs), list(reply.headers))
            for status, content in recorded.get(operation.name, ()):
                _add_response(responses, status, "", content, [])
            if operation.reply and (links := links_from(operation, template, targets, outputs)):
                responses[str(operation.reply.status)].setdefault("links", {}).update(links)
        responses.setdefault("501", {"$ref": "#/components/responses/withheld"})
        paths.setdefault(template, {})[method.lower()] = described
    document: JsonObject = {
        "openapi": "3.1.0",
        "info": {"title": model.name, "version": "1", "description": "Learned by envbuild from recorded traffic."},
        "servers": [{"url": origin} for origin in model.origins] or [{"url": "/"}],
        "paths": paths,
        "components": {"schemas": outputs.components, "responses": {"withheld": _WITHHELD}},
    }
    if schemes:
        document["security"] = [{name: []} for name in schemes]
        document["components"]["securitySchemes"] = schemes
    return copy.deepcopy(document)


def _operation(template: str, group: list[Operation], model: Model) -> JsonObject:
    signatures = [signature_of(operation, model) for operation in group]
    described: JsonObject = {"operationId": group[0].name, "summary": summary_of(group[0])}
    if len(group) > 1 or group[0].variant:
        described["description"] = "\n".join(f"- {summary_of(each)} `{each.label}`" for each in group)
    if not any(map(is_served, group)):
        described["description"] = "The stand-in answers only the calls that were recorded."
    if written := [each.description for each in group if each.description]:
        described["description"] = "\n\n".join(filter(None, [*written, described.get("description")]))
    if tags := list(dict.fromkeys(operation.type for operation in group if operation.type)):
        described["tags"] = tags
    in_path = zip(parameter_names(template), signatures[0].path.get("properties", {}).values(), strict=True)
    parameters = [_parameter(name, "path", schema, True) for name, schema in in_path]
    in_query = {name: schema for each in signatures for name, schema in each.query.get("properties", {}).items()}
    for name, schema in in_query.items():
        required = all(name in each.query.get("required", ()) for each in signatures)
        parameters.append(_parameter(name, "query", schema, required))
    return described | ({"parameters": parameters} if parameters else {}) | _request_body(signatures)


def _parameter(name: str, place: str, schema: JsonObject, required: bool) -> JsonObject:
    schema = dict(schema)
    described = {"name": name, "in": place, "required": required}
    described |= {"description": schema.pop("description")} if "description" in schema else {}
    return described | (
        {"content": {"application/json": {"schema": schema}}} if schema.get("type") == "object" else {"schema": schema}
    )


def _request_body(signatures: list[Signature]) -> JsonObject:
    schemas: dict[str, list[JsonObject]] = {}
    for each in signatures:
        if each.encoding == "xml":  # Its schema is that of the data, which lacks the envelope and the namespaces.
            schemas["application/xml"] = [{"type": "string"}]
        elif each.body is not None:
            schemas.setdefault(_MEDIA_TYPES.get(each.encoding, "application/octet-stream"), []).append(each.body)
    content = {media_type: {"schema": any_of(rivals)} for media_type, rivals in schemas.items()}
    required = all(each.body and "required" in each.body for each in signatures)
    return {"requestBody": {"required": required, "content": content}} if content else {}


def _replies(operation: Operation, model: Model) -> Iterator[tuple[str, Reply]]:
    denied = None if operation.open else operation.denied or model.access.denied
    replies = [
        ("", operation.reply),
        *((f"There is no such {locator.type}.", locator.missing) for locator in operation.find),
        *((f"Refused: {guard.name}.", guard.reply) for guard in operation.guards),
        ("The page is past the end.", operation.listing.beyond if operation.listing else None),
        ("The call has no accepted credentials.", denied),
    ]
    return ((meaning, reply) for meaning, reply in replies if reply)


def _content(reply: Reply, subject: Subject, outputs: Outputs) -> JsonObject:
    """Each media type's schema."""
    if reply.page:
        return {"text/html": {"type": "string"}}
    if reply.body == Const(ABSENT):
        return {}
    stated = reply.headers.get("content-type")
    media_type = media_type_of(stated.value) if isinstance(stated, Const) and isinstance(stated.value, str) else ""
    if reply.file:
        return {media_type or "*/*": {}}
    if reply.text or reply.prefix or reply.xml:
        return {media_type or "text/plain": {"type": "string"}}
    return {media_type or "application/json": outputs.schema(reply.body, subject)}


def _add_response(responses: JsonObject, status: int, meaning: str, content: JsonObject, headers: list[str]) -> None:
    response = responses.setdefault(str(status), {"description": f"{_PHRASES.get(status, status)}."})
    if meaning not in response["description"]:
        response["description"] += f" {meaning}"
    for media_type, schema in content.items():
        held = response.setdefault("content", {}).setdefault(media_type, {"schema": schema})
        held["schema"] = any_of([*held["schema"].get("anyOf", [held["schema"]]), *schema.get("anyOf", [schema])])
    for name in headers:
        if name != "content-type":
            response.setdefault("headers", {})[name] = {"schema": {"type": "string"}}


def _recorded_replies(environment: Environment) -> dict[str, list[tuple[int, JsonObject]]]:
    """The JSON answers of the operations that only recordings serve. Pages and assets are no part of an API."""
    replies: dict[str, list[tuple[int, JsonObject]]] = {}
    for recording in environment.recordings:
        method, _, target = recording.call.partition(" ")
        media_type = media_type_of(first(recording.headers, "content-type") or "")
        operations, _ = environment.engine.router.match(method, target.partition("?")[0].split("/")[1:], "")
        if "json" in media_type and operations and not is_served(operations[0]):
            body = decode_body(recording.body(), media_type)
            schema = schema_of_value(body.data) if body.kind == "json" else {}
            replies.setdefault(operations[0].name, []).append((recording.status, {media_type: schema}))
    return replies
