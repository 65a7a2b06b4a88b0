"""Write observed traffic as HAR 1.2."""

import asyncio
import base64
from contextlib import suppress
from importlib.metadata import version
from urllib.parse import parse_qsl, urlsplit

from playwright.async_api import Error

from envbuild.capture.scenario.traffic import READ_SECONDS, Exchange, Traffic, header_pairs, iso_time
from envbuild.capture.scenario.urls import without_userinfo
from envbuild.jsontypes import JsonObject
from envbuild.limits import MAX_BODY_BYTES


def har_document(entries: list[JsonObject]) -> JsonObject:
    return {
        "log": {"version": "1.2", "creator": {"name": "envbuild", "version": version("envbuild")}, "entries": entries}
    }


async def har_entry(exchange: Exchange, traffic: Traffic) -> JsonObject:
    request, response, elapsed = exchange.request, exchange.response, exchange.elapsed_ms or 0
    body = await _response_body(exchange, traffic)
    sent = await header_pairs(request) if response else list(request.headers.items())
    answered = await header_pairs(response) if response else []
    seen = response.headers if response else {}
    query = parse_qsl(urlsplit(request.url).query, keep_blank_values=True)
    asked = {
        **_message(sent),
        "method": request.method,
        "url": without_userinfo(request.url),
        "queryString": _named(query),
    }
    if posted := request.post_data_buffer:
        asked.update(bodySize=len(posted), postData=_content(posted, request.headers))
    elif lengths := [value for name, value in sent if name.lower() == "content-length"]:
        asked["bodySize"] = int(lengths[0])  # the browser does not show a body that holds a file
    answer = {
        **_message(answered),
        "status": response.status if response else 0,
        "statusText": response.status_text if response else "",
        "redirectURL": seen.get("location", ""),
        "content": {**_content(body, seen), "size": -1 if body is None else len(body)},
    }
    return {
        "startedDateTime": iso_time(exchange.started_at or exchange.observed_at),
        "time": elapsed,
        "request": asked,
        "response": answer | ({"_error": request.failure} if request.failure else {}),
        "cache": {},
        "timings": {"send": 0, "wait": elapsed, "receive": 0},
        "_resourceType": request.resource_type,
    }


async def _response_body(exchange: Exchange, traffic: Traffic) -> bytes | None:
    if exchange.response and exchange.stage == "request-finished" and not exchange.redirected:
        with suppress(Error, TimeoutError):
            body = await asyncio.wait_for(traffic.read_body(exchange.response), READ_SECONDS)
            return body if len(body) <= MAX_BODY_BYTES else None
    return None


def _message(headers: list[tuple[str, str]]) -> JsonObject:
    return {"httpVersion": "", "headers": _named(headers), "cookies": [], "headersSize": -1, "bodySize": -1}


def _named(pairs: list[tuple[str, str]]) -> list[JsonObject]:
    return [{"name": name, "value": value} for name, value in pairs]


def _content(data: bytes | None, headers: dict[str, str]) -> JsonObject:
    content = {"mimeType": headers.get("content-type", "")}
    try:
        return content if data is None else {**content, "text": data.decode()}
    except UnicodeDecodeError:
        return {**content, "text": base64.b64encode(data or b"").decode(), "encoding": "base64"}
