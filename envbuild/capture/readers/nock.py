"""The list of definitions that nock's recorder and nock.back write."""

import re

from envbuild.capture.readers.builder import StartCapture
from envbuild.capture.readers.containers import Source
from envbuild.capture.readers.exchange import (
    MALFORMED,
    Exchange,
    MalformedError,
    Payload,
    as_object,
    as_status,
    as_text,
    header_pairs,
    json_payload,
)
from envbuild.capture.readers.jsonstream import BrokenJsonError, JsonStream
from envbuild.capture.readers.payloads import DAMAGED
from envbuild.codecs.bodies import is_binary_type, media_type_of
from envbuild.jsontypes import Json, JsonObject

_HEX = re.compile(r"[0-9a-fA-F]*")
_ANY_BODY = "*"


def read(source: Source, start: StartCapture) -> None:
    capture = start()
    capture.field_names = {"url": "scope"}
    with source.open_text() as file:
        stream = JsonStream(file)
        try:
            for definition in stream.objects(lambda value: "scope" in as_object(value) and "path" in value):
                if isinstance(definition, BrokenJsonError):
                    capture.broke(definition)
                    capture.skip(MALFORMED)
                else:
                    capture.add(_exchange, as_object(definition))
            if stream.peek():
                capture.broke("goes on after the end of its list")
        except BrokenJsonError as error:
            capture.broke(error)


def binary_body(definition: JsonObject, key: str) -> bytes | None:
    """The bytes of the `body` or the `response`, if they are written in hexadecimal."""
    held = definition.get(key)
    headers = dict(header_pairs(definition.get("reqheaders")) if key == "body" else _response_headers(definition))
    is_compressed = headers.get("content-encoding", "") not in ("", "identity")
    # A compressed answer is a list of its chunks.
    chunks: list[Json] = held if isinstance(held, list) and "content-encoding" in headers else [held]
    if not all(isinstance(each, str) and len(each) % 2 == 0 and _HEX.fullmatch(each) for each in chunks):
        return None
    raw = bytes.fromhex("".join(chunks))
    if chunks is held or (key == "response" and definition.get("responseIsBinary")):
        return raw
    # Nothing marks a request's body, nor an answer in an old file, and a digest is hexadecimal too.
    media_type = media_type_of(headers.get("content-type", ""))
    may_be_binary = is_compressed or is_binary_type(media_type) or media_type.startswith("multipart/")
    is_unmarked = key == "body" or "responseIsBinary" not in definition
    return raw if is_unmarked and may_be_binary and raw.decode(errors="ignore").encode() != raw else None


def paired(headers: Json) -> Json:
    """`rawHeaders` is a mapping, or a list in which names and values take turns."""
    if isinstance(headers, list) and headers and isinstance(headers[0], str):
        return [list(pair) for pair in zip(headers[::2], headers[1::2], strict=False)]
    return headers


def _response_headers(definition: JsonObject) -> list[tuple[str, str]]:
    return header_pairs(paired(definition.get("rawHeaders")) or definition.get("headers"))


def _exchange(definition: JsonObject) -> Exchange:
    scope, path = as_text(definition.get("scope")).rstrip("/"), as_text(definition.get("path"))
    if not path.startswith("/"):
        raise MalformedError("path")
    if not scope:
        raise MalformedError("scope")
    if definition.get("port") and scope.count(":") == 1:  # Old files keep it apart.
        scope += f":{as_text(definition['port'])}"
    return Exchange(
        method=as_text(definition.get("method")),
        url=scope + path,
        status=as_status(definition.get("status", 200)),
        request_headers=header_pairs(definition.get("reqheaders")),
        response_headers=_response_headers(definition),
        request=Payload() if definition.get("body") == _ANY_BODY else _payload(definition, "body"),
        response=_payload(definition, "response"),
    )


def _payload(definition: JsonObject, key: str) -> Payload:
    held = definition.get(key, "")
    if (raw := binary_body(definition, key)) is not None:
        return Payload(raw)
    if key == "response" and definition.get("responseIsBinary"):
        return Payload(flaw=DAMAGED)
    # The recorder parses every body that is JSON.
    return Payload(held) if isinstance(held, str) else json_payload(held)
