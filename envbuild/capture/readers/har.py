"""HAR, as browsers, proxies and test tools really write it, and the same entries in a Playwright trace."""

import json
import re
from collections.abc import Iterable
from functools import partial
from urllib.parse import quote_plus, unquote_plus

from envbuild.capture.readers.builder import CaptureBuilder, StartCapture
from envbuild.capture.readers.containers import Source
from envbuild.capture.readers.exchange import (
    MALFORMED,
    WEBSOCKET,
    Exchange,
    Payload,
    SkippedError,
    as_list,
    as_object,
    as_size,
    as_status,
    as_text,
    from_base64,
    header_pairs,
    instant,
    object_at,
    seconds,
)
from envbuild.capture.readers.jsonstream import BrokenJsonError, JsonStream, json_lines
from envbuild.capture.readers.payloads import DAMAGED, MISSING_FILE, TOO_LARGE
from envbuild.codecs.bodies import FORM, media_type_of
from envbuild.codecs.compression import TooLargeError, decompress
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.limits import MAX_BODY_BYTES
from envbuild.wire import first

_CHUNK_LIST = re.compile(r'\[\s*"[A-Za-z0-9+/=]*"(?:\s*,\s*"[A-Za-z0-9+/=]*")*+\s*\]')
# `|(?!)` never matches. In early Python 3.11 releases, a possessive group without it can match wrongly.
_PERCENT_ENCODED = re.compile(r"(?:[\w.~*!'()+\[\]-]|%[0-9A-Fa-f]{2}|(?!))*+", re.ASCII)
_BOUNDARY = "envbuild-rebuilt-form"

SET_ASIDE = "_setAside"  # marks an explored call that made the model worse


def read(source: Source, start: StartCapture) -> None:
    capture = start()
    capture.entries_pointer = "/log/entries"
    found = False
    with source.open_text() as file:
        stream = JsonStream(file)
        try:
            for _ in _values_named(stream, "log", "{"):
                for _ in _values_named(stream, "entries", "["):
                    found = True
                    _add_all(capture, stream.objects(_is_entry))
        except BrokenJsonError as error:
            capture.broke(error)
        else:
            if stream.peek():
                capture.broke("goes on after the end of its HAR document")
    if not found and not capture.damage:
        raise EnvbuildError(f"cannot read {source.label}: its HAR `log` has no `entries` list", "export it again")


def read_trace(source: Source, start: StartCapture) -> None:
    with source.open_text() as file:
        lines = json_lines(file)
        _add_all(start(), (line.get("snapshot") if isinstance(line, dict) else line for line in lines))


def _values_named(stream: JsonStream, name: str, opening: str) -> Iterable[None]:
    """Stop at each value of the object ahead that has this name and opens so; pass over the others."""
    for key in stream.keys():  # noqa: SIM118 (not a dict)
        if key == name and stream.peek() == opening:
            yield
        else:
            stream.value()


def _is_entry(value: Json) -> bool:
    return isinstance(value, dict) and "request" in value and "response" in value


def _add_all(capture: CaptureBuilder, entries: Iterable[Json]) -> None:
    convert = partial(_exchange, capture.source)
    for entry in entries:
        if isinstance(entry, BrokenJsonError):
            capture.broke(entry)
            capture.skip(MALFORMED)
        else:
            capture.add(convert, entry)


def _exchange(source: Source, entry: JsonObject) -> Exchange:
    request, response = object_at(entry, "request"), object_at(entry, "response", optional=True)
    if entry.get("_webSocketMessages"):
        raise SkippedError(WEBSOCKET)
    if entry.get(SET_ASIDE) is True:
        raise SkippedError("set aside by explore")
    sent, answered = header_pairs(request.get("headers")), header_pairs(response.get("headers"))
    _add_listed_cookies(request, response, sent, answered)
    status = as_status(response.get("status"))
    if response.get("redirectURL") and 300 <= status < 400 and not _header(answered, "location"):
        answered.append(("location", as_text(response["redirectURL"])))
    return Exchange(
        method=as_text(request.get("method")),
        url=as_text(request.get("url")),
        status=status,
        request_headers=sent,
        response_headers=answered,
        request=_request_payload(source, request, sent),
        response=_response_payload(source, entry, response, answered, status),
        started=instant(entry.get("startedDateTime")),
        elapsed=seconds(entry.get("time")),
        resource_type=as_text(entry.get("_resourceType")).lower(),
        cached=bool(
            entry.get("_fromCache")
            or "Cache" in as_text(entry.get("_fetchType"))
            or response.get("_fetchedViaServiceWorker")
            or response.get("fromDiskCache")
        ),
    )


def _header(headers: list[tuple[str, str]], name: str) -> str:
    return first(tuple(headers), name) or ""


def _add_listed_cookies(
    request: JsonObject, response: JsonObject, sent: list[tuple[str, str]], answered: list[tuple[str, str]]
) -> None:
    """An export may strip the cookie headers and keep the cookie lists."""
    if request.get("cookies") and not _header(sent, "cookie") and (cookies := _cookies(request["cookies"])):
        sent.append(("cookie", "; ".join(cookies)))
    if response.get("cookies") and not _header(answered, "set-cookie"):
        answered += [("set-cookie", f"{cookie}; Path=/") for cookie in _cookies(response["cookies"])]


def _cookies(listed: Json) -> list[str]:
    if isinstance(listed, dict):
        by_name = [{"name": name, "value": value} for name, value in listed.items()]
        listed = [listed] if "name" in listed and "value" in listed else by_name
    cookies = map(as_object, as_list(listed))
    return [f"{as_text(each['name'])}={as_text(each.get('value'))}" for each in cookies if each.get("name")]


def _stored(source: Source, holder: JsonObject, size: int = -1) -> Payload:
    """The body that a `content` or `postData` object holds or names."""
    payload = Payload(None, as_text(holder.get("mimeType")), size)
    text = holder.get("text")
    if name := holder.get("_file") or (holder.get("_sha1") and f"resources/{holder['_sha1']}"):
        try:
            payload.content = source.attachment(as_text(name))
        except TooLargeError:
            payload.flaw = TOO_LARGE
        if payload.content is not None or payload.flaw:
            return payload
        if not text:
            payload.flaw = MISSING_FILE
            return payload
    if isinstance(text, dict | list):  # Written by a script that forgot to serialise it.
        payload.content = json.dumps(text, ensure_ascii=False)
    elif isinstance(text, str):
        payload.content = text
        if as_text(holder.get("encoding") or holder.get("_encoding")).lower() == "base64":
            try:
                payload.content = _joined_chunks(text, hexadecimal=False) or from_base64(text)
                payload.size = -1 if size == len(text) else size  # Some producers measure the base64.
            except ValueError:
                # Text that opens as JSON or markup was only mislabelled.
                payload.flaw = "" if text.lstrip().startswith(("{", "[", "<")) else DAMAGED
    return payload


def _joined_chunks(text: str, hexadecimal: bool) -> bytes | None:
    """Polly.JS writes a binary or compressed body as a JSON list of its chunks."""
    if not _CHUNK_LIST.fullmatch(text):
        return None
    try:
        return b"".join(map(bytes.fromhex if hexadecimal else from_base64, json.loads(text)))
    except ValueError:
        return None


def _unmarked_chunks(text: str, coding: str, binary: bool) -> bytes | None:
    """The application may answer a list of hex strings too, so the chunks count only if they decompress."""
    for hexadecimal in (True, False):
        if joined := _joined_chunks(text, hexadecimal):
            try:
                if binary or (coding not in ("", "identity") and decompress(joined, coding, MAX_BODY_BYTES)):
                    return joined
            except TooLargeError:
                return joined
    return None


def _response_payload(
    source: Source, entry: JsonObject, response: JsonObject, headers: list[tuple[str, str]], status: int
) -> Payload:
    content = as_object(response.get("content"))
    payload = _stored(source, content, as_size(content.get("size")))
    if isinstance(payload.content, str) and payload.content.startswith('["'):
        coding, binary = _header(headers, "content-encoding"), bool(content.get("_isBinary"))
        payload.content = _unmarked_chunks(payload.content, coding, binary) or payload.content
    if not payload.content and not payload.flaw:
        stated_empty = _header(headers, "content-length") == "0"
        aborted = response.get("_error") or response.get("_failureText") or entry.get("_error")
        # Browsers write size 0 for a body that they no longer hold, so that alone does not show an empty one.
        untyped = payload.content_type in ("", "x-unknown") and not _header(headers, "content-type")
        if stated_empty or (payload.content is None and payload.size == 0 and (untyped or 300 <= status < 400)):
            payload.content = b""
        if aborted and not stated_empty:
            payload.content = None
    return payload


def _request_payload(source: Source, request: JsonObject, headers: list[tuple[str, str]]) -> Payload:
    posted = request.get("postData")
    if not posted:
        chunked = "chunked" in _header(headers, "transfer-encoding")
        # Some proxies count a GET's headers into its `bodySize`.
        counted = as_size(request.get("bodySize")) > 0 and as_text(request.get("method")).upper() not in ("GET", "HEAD")
        return Payload(None if chunked or counted else b"")
    posted = {"text": posted} if isinstance(posted, str) else object_at(request, "request.postData")
    payload = _stored(source, posted)
    if payload.content or payload.flaw:
        return payload
    if params := [param for param in as_list(posted.get("params")) if isinstance(param, dict)]:
        content_type = _header(headers, "content-type") or payload.content_type
        if media_type_of(content_type) == "multipart/form-data":
            headers[:] = [header for header in headers if header[0] != "content-type"]
            return Payload(_rebuilt_multipart(params), f"multipart/form-data; boundary={_BOUNDARY}")
        return Payload(_rebuilt_form(params, as_size(_header(headers, "content-length"))), content_type or FORM)
    return Payload(b"", payload.content_type)


def _rebuilt_form(params: list[JsonObject], sent_length: int) -> str:
    """Some producers list the values still percent-encoded and others decoded; the length sent tells, if known."""
    pairs = [(as_text(param.get("name")), as_text(param.get("value"))) for param in params]
    as_listed = "&".join(f"{name}={value}" for name, value in pairs)
    encoded = "&".join(f"{quote_plus(name)}={quote_plus(value)}" for name, value in pairs)
    could_be_encoded = all(_PERCENT_ENCODED.fullmatch(text) for pair in pairs for text in pair)
    if not could_be_encoded or sent_length == len(encoded):
        return encoded
    shows_escapes = "%" in as_listed and "\ufffd" not in unquote_plus(as_listed)
    return as_listed if sent_length == len(as_listed) or shows_escapes else encoded


def _rebuilt_multipart(params: list[JsonObject]) -> str:
    def quoted(value: Json) -> str:
        return '"' + as_text(value).translate({34: "%22", 13: "%0D", 10: "%0A"}) + '"'

    parts = []
    for param in params:
        head = f"Content-Disposition: form-data; name={quoted(param.get('name'))}"
        if param.get("fileName") is not None:
            head += f"; filename={quoted(param['fileName'])}"
        if content_type := " ".join(as_text(param.get("contentType")).split()):
            head += f"\r\nContent-Type: {content_type}"
        parts.append(f"--{_BOUNDARY}\r\n{head}\r\n\r\n{as_text(param.get('value'))}\r\n")
    return "".join(parts) + f"--{_BOUNDARY}--\r\n"
