"""A request as rules see it. The learner and the engine decode requests here, so that they cannot differ."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from urllib.parse import unquote

import prison

from envbuild.capture.secrets.names import is_credential_name
from envbuild.codecs.bodies import group_fields, parse_json
from envbuild.codecs.xml.messages import read_message
from envbuild.codecs.xml.tree import parse, xml_text
from envbuild.jsontypes import Json, JsonObject
from envbuild.limits import MAX_NESTING
from envbuild.rules.values import ABSENT, UNKNOWN
from envbuild.wire import NO_BODY, Body, Pairs

OVERRIDES = frozenset({"x-http-method-override", "x-http-method", "x-method-override"})
_VARIANT_NAMES = frozenset({"jsonrpc", "query", "operationName", "action"})
ROUTING_MEMBERS = _VARIANT_NAMES | {"_method"}  # A body without these has no say in the method or the variant.
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")  # no set, since what is looked for may be a list
_CACHE_BUSTER = re.compile(r"_+|_+(t|ts|dc|cb|r|v|time|timestamp)|cb|no_?cache|cache_?bust(er)?|rnd", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"[a-z]{2,12}\d?|\d{1,6}")
_BRACKETED = re.compile(r"([^\[\]]+)((?:\[[^\[\]]*\]){1,16})")
_GRAPHQL = re.compile(r"\s*(?:(query|mutation|subscription)\b\s*(\w*)|\{|fragment\b)")
_GRAPHQL_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_ACTION = re.compile(r"[A-Za-z][\w.:-]{1,63}")


@dataclass(slots=True)
class Call:
    method: str
    path: str  # as sent
    segments: list[str]  # decoded
    query: JsonObject
    body: Json  # ABSENT when there is none
    encoding: str  # the kind of body
    variant: str = ""
    rpc: bool = False  # it is one JSON-RPC 2 request
    xml: str = ""  # a body that may be XML, until `with_xml_read` has read it
    namespace: str | None = None  # of the XML that was read
    sent: Body = NO_BODY  # for the bytes of its files

    def carry(self, file: Body) -> None:
        """Take the whole body as one file."""
        self.sent, self.body, self.encoding, self.variant = file, file.data, file.kind, ""


def decode_call(method: str, path: str, query: Pairs, headers: Pairs, body: Body) -> Call:
    parameters = decode_query(query) if query else {}
    data = body.data if body.kind == "json" else _data_of(body)
    if method == "POST":
        method, data = _overridden(headers, data)
    segments = path.split("/")[1:]
    if "%" in path:
        segments = list(map(unquote, segments))
    call = Call(method, path, segments, parameters, data, body.kind, "", False, "", None, body)
    if (query and not _VARIANT_NAMES.isdisjoint(parameters)) or (
        type(data) is dict and not _VARIANT_NAMES.isdisjoint(data)
    ):
        _take_variant(call)
    if type(data) is str:
        call.xml = xml_text(body)
    return call


def _data_of(body: Body) -> Json:
    if body.kind in ("none", "unknown"):
        return ABSENT if body.kind == "none" else UNKNOWN
    if body.kind == "binary":
        return f"sha256:{hashlib.sha256(body.raw).hexdigest()}"
    return nested(body.data) if body.kind in ("form", "multipart") else body.data


def decode_query(query: Pairs) -> JsonObject:
    return nested(group_fields((name, _structured(value)) for name, value in query))


def with_xml_read(call: Call, namespaces: Collection[str] | None = None) -> Call:
    """The call with its XML as data. XML of other `namespaces` stays text, as it is in models that read none."""
    message = read_message(parse(call.xml)) if call.xml and (namespaces is None or namespaces) else None
    if message is None or (namespaces is not None and message.namespace not in namespaces):
        return call
    variant = "/".join(filter(None, [call.variant, message.operation]))
    return replace(call, body=message.data, encoding="xml", variant=variant, xml="", namespace=message.namespace)


def is_noise(name: str, recorded: Json = None) -> bool:
    """Whether a parameter only defeats a cache or proves who is calling.

    Every credential in a redacted capture is a stand-in, so a `recorded` flag, number or plain word is a real input.
    """
    plain = type(recorded) in (bool, int, float) or (type(recorded) is str and bool(_PLAIN_WORD.fullmatch(recorded)))
    return bool(_CACHE_BUSTER.fullmatch(name)) or (is_credential_name(name) and not plain)


def _overridden(headers: Pairs, data: Json) -> tuple[str, Json]:
    if type(data) is dict and "_method" in data and str(data["_method"]).upper() in METHODS:
        return data["_method"].upper(), _without(data, "_method")
    for name, value in headers:
        if name in OVERRIDES and value.upper() in METHODS:
            return value.upper(), data
    return "POST", data


def _take_variant(call: Call) -> None:
    """Move the name of the operation, where one route serves many, out of the inputs."""
    body = call.body if type(call.body) is dict else {}
    if "jsonrpc" in body and type(body.get("method")) is str:
        call.variant, call.body = body["method"], _without(body, "method", "jsonrpc")
        call.rpc = True
    elif variant := _graphql_variant(body):
        call.variant, call.body = variant, _without(body, "query", "operationName", "extensions")
    elif variant := _graphql_variant(call.query):
        call.variant, call.query = variant, _without(call.query, "query", "operationName", "extensions")
    elif call.encoding != "json" and _is_action(body.get("action")):
        call.variant, call.body = body["action"], _without(body, "action")
    elif _is_action(call.query.get("action")) and ("." in call.segments[-1] or call.method != "GET"):
        call.variant, call.query = call.query["action"], _without(call.query, "action")


def _is_action(value: Json) -> bool:
    return type(value) is str and bool(_ACTION.fullmatch(value))


def _graphql_variant(fields: JsonObject) -> str:
    document, name = fields.get("query"), fields.get("operationName")
    if type(document) is not str:
        return f"query {name}" if type(name) is str and "extensions" in fields else ""
    start = _GRAPHQL.match(document)
    if not start or not document.rstrip().endswith("}"):
        return ""
    first_field = re.search(r"\{\s*(\w+)", document)
    name = name or start[2] or (first_field[1] if first_field else "anonymous")
    # Two documents of one name may select different fields, so the text counts too, whatever its layout.
    words = [*re.findall(r"[^\s,\w]|\w+", document), *_GRAPHQL_STRING.findall(document)]
    return f"{start[1] or 'query'} {name} {hashlib.sha256(' '.join(words).encode(errors='replace')).hexdigest()[:6]}"


def _without(fields: JsonObject, *names: str) -> JsonObject:
    return {name: value for name, value in fields.items() if name not in names}


def _structured(text: str) -> Json:
    """JSON or Rison inside a parameter; anything else stays text."""
    try:
        if text.startswith(("{", "[")):
            return parse_json(text)
        if text.startswith(("(", "!(")) and text.endswith(")") and text.count("(") <= MAX_NESTING:
            return prison.loads(text)
    except Exception:  # The Rison parser raises assorted errors.
        pass
    return text


def nested(fields: JsonObject) -> JsonObject:
    """Read `issue[labels][]` as nested data. A name that clashes with another stays as it is."""
    if not any("[" in name for name in fields):
        return fields
    result: JsonObject = {name: value for name, value in fields.items() if not _BRACKETED.fullmatch(name)}
    for name, value in fields.items():
        if not (match := _BRACKETED.fullmatch(name)):
            continue
        steps = [match[1], *match[2][1:-1].split("][")]
        if steps[-1] == "":
            steps, value = steps[:-1], value if type(value) is list else [value]
        node: Json = result
        for step in steps[:-1]:
            node = node.setdefault(step, {}) if type(node) is dict else None
        if type(node) is dict and steps[-1] not in node:
            node[steps[-1]] = value
        else:
            result[name] = value
    return result
