"""Imprint session recordings: the assembled `.json`, and the `.jsonl` that is streamed while recording."""

from functools import partial

from envbuild.capture.readers.builder import CaptureBuilder, StartCapture
from envbuild.capture.readers.containers import Source
from envbuild.capture.readers.exchange import (
    Exchange,
    Payload,
    as_list,
    as_object,
    as_size,
    as_status,
    as_text,
    header_pairs,
    instant,
    object_at,
    seconds,
)
from envbuild.capture.readers.jsonstream import BrokenJsonError, JsonStream, json_lines
from envbuild.capture.readers.payloads import CUT_SHORT
from envbuild.jsontypes import Json, JsonObject

_CUT_MARK = "\n[…truncated…]"


def read(source: Source, start: StartCapture) -> None:
    capture = start()
    session: JsonObject = {}
    with source.open_text() as file:
        try:
            JsonStream(file).fill(session, ("requests", "events"))
        except BrokenJsonError as error:
            capture.broke(error)
    _add_requests(capture, as_list(session.get("requests")), session.get("startedAt"))


def read_stream(source: Source, start: StartCapture) -> None:
    capture = start()
    began = None
    requests: list[JsonObject] = []
    bodies: dict[int, Json] = {}
    with source.open_text() as file:
        for line in json_lines(file):
            if isinstance(line, BrokenJsonError):
                capture.broke(line)
            data = as_object(as_object(line).get("data"))
            match as_object(line).get("kind"):
                case "meta":
                    began = data.get("startedAt")
                case "request":
                    requests.append(data)
                case "request-body":  # Despite its name, the body of the response.
                    bodies[as_size(data.get("seq"))] = data.get("body")
                case _ if "method" in data:  # A request under a kind that is damaged.
                    capture.skip_malformed("kind")
    for request in requests:
        if (number := as_size(request.get("seq"))) in bodies:
            as_object(request.get("response"))["body"] = bodies[number]
    _add_requests(capture, requests, began)


def _add_requests(capture: CaptureBuilder, requests: list[Json], began: Json) -> None:
    convert = partial(_exchange, instant(began))
    # They are written as their responses arrive; `seq` is the order in which they were sent.
    for request in sorted(requests, key=lambda request: as_size(as_object(request).get("seq"))):
        capture.add(convert, request)


def _exchange(began: float | None, request: JsonObject) -> Exchange:
    request = as_object(request)
    response = object_at(request, "response", optional=True)
    method, offset = as_text(request.get("method")), seconds(request.get("timestamp"))
    sent, answered = header_pairs(request.get("headers")), header_pairs(response.get("headers"))
    request_payload = _payload(request.get("body"))
    if request_payload.content is None and (method.upper() in ("GET", "HEAD") or "content-type" not in dict(sent)):
        request_payload.content = b""
    return Exchange(
        method=method,
        url=as_text(request.get("url")),
        status=as_status(response.get("status")),
        request_headers=sent,
        response_headers=answered,
        request=request_payload,
        response=_payload(response.get("body"), as_text(response.get("mimeType"))),
        started=None if began is None or offset is None else instant(began + offset),
        resource_type=as_text(request.get("resourceType")).lower(),
    )


def _payload(body: Json, content_type: str = "") -> Payload:
    if not isinstance(body, str):
        return Payload(None, content_type)
    return Payload(body, content_type, flaw=CUT_SHORT if body.endswith(_CUT_MARK) else "")
