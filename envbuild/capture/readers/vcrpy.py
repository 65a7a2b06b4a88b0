"""The interactions of a vcrpy cassette."""

from urllib.parse import urlencode

from envbuild.capture.readers.exchange import (
    Exchange,
    Payload,
    as_status,
    as_text,
    header_pairs,
    json_payload,
    object_at,
)
from envbuild.codecs.bodies import FORM, media_type_of
from envbuild.jsontypes import Json, JsonObject


def exchange(interaction: JsonObject) -> Exchange:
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
        request=_request_payload(request.get("body"), media_type_of(dict(sent).get("content-type", ""))),
        response=_payload(response.get("body", response.get("content"))),
    )


def holds_fields(body: Json) -> bool:
    """For aiohttp, a cassette holds what was passed as `data` or `json`, and not the bytes that were sent."""
    return isinstance(body, list) or (isinstance(body, dict) and not _holds_bytes(body))


def _request_payload(body: Json, media_type: str) -> Payload:
    if body is None:
        return Payload(b"")
    if not holds_fields(body):
        return _payload(body)
    if _is_python_object(body) or media_type.startswith("multipart/"):
        return Payload()
    # aiohttp adds the type after vcrpy has taken the headers, so it is there only if the caller set it.
    if media_type == FORM or (not media_type and is_pairs(body)):
        if isinstance(body, dict):
            return Payload(urlencode(body, doseq=True), FORM)
        return Payload(urlencode(list(map(tuple, body))) if is_pairs(body) else None, FORM)
    # A list with neither pairs nor a JSON type may be the chunks of a stream.
    is_stream = isinstance(body, list) and "json" not in media_type and body and all(type(each) is str for each in body)
    return Payload() if is_stream else json_payload(body)


def _holds_bytes(body: JsonObject) -> bool:
    return bool(body.keys() & {"string", "base64_string"}) and body.keys() <= {"string", "base64_string", "encoding"}


def is_pairs(body: Json) -> bool:
    pairs = body if isinstance(body, list) else []
    return bool(pairs) and all(isinstance(pair, list) and len(pair) == 2 and type(pair[0]) is str for pair in pairs)


def _is_python_object(body: Json) -> bool:
    """What is left of a `FormData` or an iterator once its tag is dropped."""
    return isinstance(body, dict) and ("_fields" in body or body.keys() == {"args", "state"})


def _payload(body: Json) -> Payload:
    content = body.get("string") if isinstance(body, dict) else body
    return Payload(content if isinstance(content, bytes | str) else None)
