"""WireMock's mappings. One that stands for a single call, as those of its recorder do, is read as that call."""

import re
from urllib.parse import urlencode

from envbuild.capture.readers.builder import CaptureBuilder
from envbuild.capture.readers.exchange import (
    NO_ANSWER,
    STUB,
    Exchange,
    MalformedError,
    Payload,
    SkippedError,
    as_list,
    as_object,
    as_status,
    as_text,
    header_pairs,
    json_payload,
    object_at,
)
from envbuild.capture.readers.origins import NO_ORIGIN
from envbuild.capture.readers.payloads import MISSING_FILE, TOO_LARGE, base64_payload
from envbuild.capture.readers.wiremock_sets import Recording, Stub, read_body_file
from envbuild.codecs.bodies import FORM
from envbuild.codecs.compression import TooLargeError
from envbuild.jsontypes import Json, JsonObject

# Templating may be turned on for the whole server, and then no mapping says so.
_TEMPLATE = re.compile(r"\{\{(?:request\.|now\}|jsonPath |\w{1,40} \w{1,40}=')")
_EXACT_BODIES = {"equalToJson": "application/json", "equalToXml": "application/xml", "equalTo": ""}


def read(recording: Recording, capture: CaptureBuilder) -> None:
    capture.broke(recording.damage)
    for stub in recording.stubs:
        capture.add(_exchange, stub, "" if stub.source.place == recording.place else stub.source.place.name)


def _exchange(stub: Stub) -> Exchange:
    request, response = object_at(stub.mapping, "request"), object_at(stub.mapping, "response")
    if response.get("fault"):
        raise SkippedError(NO_ANSWER)
    if request.get("method", "ANY") == "ANY" or response.get("proxyBaseUrl"):
        raise SkippedError(STUB)
    sent = [(name.lower(), value) for name, value in _exact_pairs(request, "headers")]
    if cookies := _exact_pairs(request, "cookies"):
        sent.append(("cookie", "; ".join(map("=".join, cookies))))
    answer = _response_payload(stub, response)
    if _is_template(answer.content, response) or _is_template(response.get("bodyFileName"), response):
        raise SkippedError(STUB)
    # A recording often has a date made into a template afterwards, and the rest of it is still true.
    answered = [header for header in header_pairs(response.get("headers")) if not _is_template(header[1], response)]
    return Exchange(
        method=as_text(request["method"]),
        url=_origin(request) + _target(request),
        status=as_status(response.get("status", 200)),
        request_headers=sent,
        response_headers=answered,
        request=_request_payload(request),
        response=answer,
    )


def _is_template(value: Json, response: JsonObject) -> bool:
    text = as_text(value)
    return "{{" in text and bool(response.get("transformers") or _TEMPLATE.search(text))


def _origin(request: JsonObject) -> str:
    """Only a mapping for one of several domains names its host."""
    host = as_text(as_object(request.get("host")).get("equalTo"))
    port = f":{as_text(request['port'])}" if request.get("port") else ""
    return f"{as_text(request.get('scheme')) or 'https'}://{host}{port}" if host else NO_ORIGIN


def _target(request: JsonObject) -> str:
    key = next((key for key in ("url", "urlPath") if key in request), None)
    if key is None:
        raise SkippedError(STUB)
    target, query = as_text(request[key]), urlencode(_exact_pairs(request, "queryParameters"))
    if not target.startswith("/"):
        raise MalformedError(f"request.{key}")
    return f"{target}?{query}" if query and "?" not in target else target


def _exact_pairs(request: JsonObject, key: str) -> list[tuple[str, str]]:
    pairs = []
    for name, matcher in object_at(request, f"request.{key}", optional=True).items():
        for each in map(as_object, as_list(as_object(matcher).get("hasExactly")) or [matcher]):
            if "equalTo" in each:
                pairs.append((as_text(name), as_text(each["equalTo"])))
            elif not each:
                raise MalformedError(f"request.{key}")
            elif not each.get("absent"):
                raise SkippedError(STUB)
    return pairs


def _request_payload(request: JsonObject) -> Payload:
    if form := _exact_pairs(request, "formParameters"):
        return Payload(urlencode(form), FORM)
    patterns = list(map(as_object, as_list(request.get("bodyPatterns"))))
    if request.get("bodyPatterns") and not any(patterns):
        raise MalformedError("request.bodyPatterns")
    for pattern in patterns:
        if "binaryEqualTo" in pattern:
            return base64_payload(pattern["binaryEqualTo"])
        for key, content_type in _EXACT_BODIES.items():
            if key in pattern and not any(mark in repr(pattern[key]) for mark in ("${json-unit.", "${xmlunit.")):
                return _inline(pattern[key], content_type)
    # The recorder does not keep an upload, and lets anything match it.
    if any("anything" not in pattern for pattern in patterns):
        raise SkippedError(STUB)
    return Payload(None if patterns or request.get("multipartPatterns") else b"")


def _response_payload(stub: Stub, response: JsonObject) -> Payload:
    if response.get("bodyFileName"):
        try:
            content = read_body_file(stub.source, response["bodyFileName"])
        except TooLargeError:
            return Payload(flaw=TOO_LARGE)
        return Payload(content, flaw=MISSING_FILE if content is None else "")
    if response.get("base64Body"):
        return base64_payload(response["base64Body"])
    if response.get("jsonBody") is not None:
        return json_payload(response["jsonBody"])
    return Payload(b"") if response.get("body") is None else _inline(response["body"])


def _inline(body: Json, content_type: str = "") -> Payload:
    return Payload(body, content_type) if isinstance(body, str) else json_payload(body)
