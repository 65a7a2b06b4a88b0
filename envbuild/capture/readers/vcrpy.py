"""vcrpy cassettes, in YAML or JSON."""

from urllib.parse import urlencode

from envbuild import decimals
from envbuild.capture.readers.builder import CaptureBuilder, StartCapture
from envbuild.capture.readers.containers import Source
from envbuild.capture.readers.exchange import (
    Exchange,
    Payload,
    as_list,
    as_object,
    as_status,
    as_text,
    header_pairs,
    object_at,
)
from envbuild.capture.readers.jsonstream import BrokenJsonError, JsonStream
from envbuild.codecs.bodies import FORM, media_type_of
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.limits import MAX_CASSETTE_BYTES, MIB, in_mib
from envbuild.safe_yaml import YamlSyntaxError, load_yaml


def read(source: Source, start: StartCapture) -> None:
    capture = start()
    capture.field_names["url"] = "request.uri"
    capture.entries_pointer = "/interactions"
    with source.open_text() as file:
        is_json = JsonStream(file).peek() == "{"
    cassette = _load_json(capture) if is_json else _load_yaml(capture)
    for interaction in as_list(as_object(cassette).get("interactions")):
        capture.add(_exchange, interaction)


def _load_json(capture: CaptureBuilder) -> Json:
    cassette: JsonObject = {}
    with capture.source.open_text() as file:
        try:
            JsonStream(file).fill(cassette, ("interactions",))
        except BrokenJsonError as error:
            capture.broke(error)
    return cassette


def _load_yaml(capture: CaptureBuilder) -> Json:
    label = capture.source.label
    with capture.source.open_text() as file:
        # Measured first, so that one that is too large is never held.
        if sum(len(piece) for piece in iter(lambda: file.read(MIB), "")) > MAX_CASSETTE_BYTES:
            message = f"cannot read {label}: the cassette passes the limit of {in_mib(MAX_CASSETTE_BYTES)}"
            raise EnvbuildError(message, "record it as several cassettes")
    with capture.source.open_text() as file:
        text = file.read()
    try:
        return load_yaml(text, label, drop_tags=True)
    except YamlSyntaxError as error:
        before = "\n".join(text.split("\n", error.line)[: error.line])
        complete, found, _ = before.rpartition("\n- ")
        if not found:
            raise
        capture.broke(f"is not valid YAML at line {error.line}")
        return load_yaml(complete, label, drop_tags=True)


def _exchange(interaction: JsonObject) -> Exchange:
    request, response = object_at(interaction, "request"), object_at(interaction, "response", optional=True)
    # Older cassettes of httpx have `status_code` and `content` in place of `status` and `body`.
    status = response.get("status", response.get("status_code"))
    sent = header_pairs(request.get("headers"))
    return Exchange(
        method=as_text(request.get("method")),
        url=as_text(request.get("uri")),
        status=as_status(status.get("code") if isinstance(status, dict) else status),
        request_headers=sent,
        response_headers=header_pairs(response.get("headers")),
        request=_request_payload(request.get("body"), dict(sent).get("content-type", "")),
        response=_payload(response.get("body", response.get("content"))),
    )


def _request_payload(body: Json, content_type: str) -> Payload:
    if body is None:
        return Payload(b"")
    if not isinstance(body, dict) or body.keys() == {"string"}:
        return _payload(body)
    # For aiohttp, a cassette holds the fields that were passed and not the bytes that were sent.
    if media_type_of(content_type) == FORM:
        return Payload(urlencode(body, doseq=True))
    try:
        return Payload(decimals.dumps(body), "application/json")
    except TypeError:  # An open file or another object.
        return Payload()


def _payload(body: Json) -> Payload:
    content = body.get("string") if isinstance(body, dict) else body
    return Payload(content if isinstance(content, bytes | str) else None)
