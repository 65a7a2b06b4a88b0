"""mitmproxy flow files. Only fields that every version writes are relied on."""

from envbuild.capture.readers.builder import StartCapture
from envbuild.capture.readers.containers import Source
from envbuild.capture.readers.exchange import (
    MALFORMED,
    NOT_HTTP,
    WEBSOCKET,
    Exchange,
    MalformedError,
    Payload,
    SkippedError,
    as_object,
    as_size,
    as_status,
    as_text,
    header_pairs,
    instant,
    object_at,
)
from envbuild.capture.readers.tnetstring import BrokenRecordError, read_records
from envbuild.jsontypes import JsonObject


def read(source: Source, start: StartCapture) -> None:
    capture = start()
    capture.field_names |= {"url": "request.host", "status": "response.status_code"}
    with source.open() as stream:
        try:
            for flow in read_records(stream):
                if isinstance(flow, BrokenRecordError):
                    capture.broke(flow)
                    capture.skip(MALFORMED)
                else:
                    capture.add(_exchange, flow)
        except BrokenRecordError as error:
            capture.broke(error)


def _exchange(flow: JsonObject) -> Exchange:
    kind = as_text(as_object(flow).get("type", "http"))
    if kind != "http":
        raise SkippedError(WEBSOCKET if kind == "websocket" else NOT_HTTP)
    request, response = object_at(flow, "request"), object_at(flow, "response", optional=True)
    sent = header_pairs(request.get("headers"))
    started, ended = instant(request.get("timestamp_start")), instant(response.get("timestamp_end"))
    return Exchange(
        method=as_text(request.get("method")),
        url=_url(request, dict(sent).get("host", "")),
        status=as_status(response.get("status_code", response.get("code"))),
        request_headers=sent,
        response_headers=header_pairs(response.get("headers")),
        request=_payload(request),
        response=_payload(response),
        started=started,
        elapsed=ended - started if started and ended and ended >= started else None,
    )


def _url(request: JsonObject, host_header: str) -> str:
    for name in ("scheme", "path"):
        if not isinstance(request.get(name), str | bytes):
            raise MalformedError(f"request.{name}")
    # A transparent proxy knows the server by its address only; the client's own name for it is in the request.
    host = as_text(request.get("host"))
    address = f"[{host}]" if ":" in host else host
    authority = as_text(request.get("authority")) or host_header or f"{address}:{as_size(request.get('port'))}"
    path = as_text(request["path"])
    return f"{as_text(request['scheme'])}://{authority}{path if path.startswith('/') else '/'}"


def _payload(message: JsonObject) -> Payload:
    content = message.get("content", message.get("body"))  # None when the body was streamed
    return Payload(content if isinstance(content, bytes | str) else None)
