"""Write observed traffic as HAR 1.2, without its credentials."""

import asyncio
import base64
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from playwright.async_api import Error

from envbuild.capture.scenario.traffic import READ_SECONDS, Exchange, Traffic, header_pairs, iso_time
from envbuild.capture.scenario.urls import origin_of, without_userinfo
from envbuild.capture.scrub.documents import Document, Package
from envbuild.capture.scrub.rewrite import rewrite_package, show_package
from envbuild.capture.secrets.detector import Detector
from envbuild.capture.secrets.replacer import Replacer
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.limits import MAX_BODY_BYTES


def har_document(entries: list[JsonObject]) -> JsonObject:
    return {
        "log": {"version": "1.2", "creator": {"name": "envbuild", "version": version("envbuild")}, "entries": entries}
    }


def recorded_origin(url: str) -> str:
    """The origin of the address that a user asks to record."""
    if not url.lower().startswith(("http://", "https://")) or (origin := origin_of(url)) is None:
        raise EnvbuildError("the URL is not an http:// or https:// address", "give one such as http://localhost:3000")
    return origin


def redacted_har(entries: list[JsonObject], passwords: Iterable[str] = ()) -> JsonObject:
    """The HAR of `entries`, whose credentials are replaced in place. `passwords` are known to be some."""
    har = har_document(entries)
    package, detector = Package(Path("the recording"), "", [Document("", har, lambda data: b"")]), Detector()
    for password in passwords:
        detector.field("password", password, True)
    show_package(detector, package)
    for entry in entries:
        # Some answers are a credential only because of what was asked for.
        request, text = entry["request"], entry["response"]["content"].get("text", "")
        query = tuple((each["name"], each["value"]) for each in request["queryString"])
        detector.answer(urlsplit(request["url"]).path, query, text)
        _show_upload(detector, request.get("postData", {}))
    rewrite_package(Replacer(detector.findings()), package)
    return har


def _show_upload(detector: Detector, posted: JsonObject) -> None:
    """A form that opens with a file is passed over as binary, though a password may follow the file."""
    if posted.get("mimeType", "").lower().startswith("multipart/"):
        raw = base64.b64decode(posted["text"]) if "encoding" in posted else posted["text"].encode()
        textual = (part for part in raw.split(b"\r\n--") if b"\0" not in part)
        detector.text(b"\r\n--".join(textual).decode(errors="surrogateescape"), True)


async def har_entry(exchange: Exchange, traffic: Traffic) -> JsonObject:
    request, response = exchange.request, exchange.response
    body = await _response_body(exchange, traffic)
    sent = await header_pairs(request) if response else list(request.headers.items())
    asked = har_request(request.method, request.url, sent, request.post_data_buffer)
    if response:
        answer = har_response(response.status, response.status_text, await header_pairs(response), body)
    else:
        answer = har_response(0, "", [], None)
    answer |= {"_error": request.failure} if request.failure and body is None else {}
    entry = har_call(exchange.started_at or exchange.observed_at, exchange.elapsed_ms or 0, asked, answer)
    return {**entry, "_resourceType": request.resource_type}


def har_call(started_at: float, elapsed_ms: float, request: JsonObject, response: JsonObject) -> JsonObject:
    return {
        "startedDateTime": iso_time(started_at),
        "time": elapsed_ms,
        "request": request,
        "response": response,
        "cache": {},
        "timings": {"send": 0, "wait": elapsed_ms, "receive": 0},
    }


def har_request(method: str, url: str, headers: list[tuple[str, str]], body: bytes | None) -> JsonObject:
    query = parse_qsl(urlsplit(url).query, keep_blank_values=True)
    request = {**_message(headers), "method": method, "url": without_userinfo(url), "queryString": _named(query)}
    if body:
        request.update(bodySize=len(body), postData=_content(body, headers))
    elif length := _header(headers, "content-length"):
        request["bodySize"] = int(length)  # of a body that is not kept: the browser shows none that holds a file
    return request


def har_response(status: int, reason: str, headers: list[tuple[str, str]], body: bytes | None) -> JsonObject:
    return {
        **_message(headers),
        "status": status,
        "statusText": reason,
        "redirectURL": _header(headers, "location"),
        "content": {**_content(body, headers), "size": -1 if body is None else len(body)},
    }


async def _response_body(exchange: Exchange, traffic: Traffic) -> bytes | None:
    if exchange.response and exchange.stage == "request-finished" and not exchange.redirected:
        with suppress(Error, TimeoutError):
            body = await asyncio.wait_for(traffic.read_body(exchange.response), READ_SECONDS)
            return body if len(body) <= MAX_BODY_BYTES else None
    elif exchange.response and not exchange.redirected:
        kept = await traffic.read_abandoned(exchange)
        return kept if kept and len(kept) <= MAX_BODY_BYTES else None
    return None


def _message(headers: list[tuple[str, str]]) -> JsonObject:
    return {"httpVersion": "", "headers": _named(headers), "cookies": [], "headersSize": -1, "bodySize": -1}


def _named(pairs: list[tuple[str, str]]) -> list[JsonObject]:
    return [{"name": name, "value": value} for name, value in pairs]


def _header(headers: list[tuple[str, str]], wanted: str) -> str:
    return next((value for name, value in headers if name.lower() == wanted), "")


def _content(data: bytes | None, headers: list[tuple[str, str]]) -> JsonObject:
    content = {"mimeType": _header(headers, "content-type")}
    try:
        return content if data is None else {**content, "text": data.decode()}
    except UnicodeDecodeError:
        return {**content, "text": base64.b64encode(data or b"").decode(), "encoding": "base64"}
