"""The Evidence that a browser scenario leaves, old and new, alone or in a bundle."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from envbuild.capture.readers.builder import CaptureBuilder, StartCapture
from envbuild.capture.readers.containers import Source
from envbuild.capture.readers.detect import NotACaptureError
from envbuild.capture.readers.exchange import (
    INCOMPLETE,
    NO_ANSWER,
    REDACTED_URL,
    WEBSOCKET,
    Exchange,
    MalformedError,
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
    seconds,
)
from envbuild.capture.readers.jsonstream import BrokenJsonError, JsonStream
from envbuild.capture.readers.payloads import DAMAGED, OVER_SCENARIO_LIMIT
from envbuild.capture.readers.urls import origin_of
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject

_OPERATION = "capture_browser_scenario"
_LARGE_PARTS = ("records", "records[]", "normalized_result", "events", "items", "steps")
_NAMED_MARKER = re.compile(r"(?:\[|%5B)REDACTED(?::|%3A)", re.IGNORECASE)
_ENDINGS = ("request-finished", "request-failed")


def load_records(source: Source) -> tuple[list[JsonObject], BrokenJsonError | None]:
    """The scenario captures in the file, and the place where it breaks, if it does."""
    document: JsonObject = {}
    damage = None
    with source.open_text() as file:
        try:
            JsonStream(file).fill(document, _LARGE_PARTS)
        except BrokenJsonError as error:
            damage = error
    candidates = map(as_object, as_list(document["records"]) if "records" in document else [document])
    # In a file that is cut short, `operation` may be among what was lost.
    scenarios = [each for each in candidates if each.get("operation", _OPERATION if damage else "") == _OPERATION]
    if records := [each for each in scenarios if isinstance(_events(each).get("items"), list)]:
        return records, damage
    if damage:
        raise EnvbuildError(f"cannot read {source.label}: it {damage}", "record the scenario again")
    if scenarios:
        message = f"cannot read {source.label}: it is Evidence without events, such as a summary view"
        raise EnvbuildError(message, "use the full record, or the bundle that holds it")
    raise NotACaptureError(source.label, "it holds no browser-scenario Evidence")


def read(source: Source, start: StartCapture) -> None:
    records, damage = load_records(source)
    for record in records:
        capture = start()
        capture.scenario = as_object(record.get("parameters"))
        _read_events(record, capture)
        if (dropped := as_size(_events(record).get("dropped"))) > 0:
            message = f"{dropped:,} events passed the scenario's limits and were not kept, so calls may be missing"
            capture.warn("events-omitted", message, "raise the limits that `events.omissions` names, and run it again")
        if damage and record is records[-1]:
            capture.broke(damage)


def _events(record: JsonObject) -> JsonObject:
    return as_object(as_object(record.get("normalized_result")).get("events"))


@dataclass(slots=True)
class _Call:
    """The events of one transaction, by kind; `network-content` goes under `request-content` or `response-content`."""

    events: defaultdict[str, list[JsonObject]] = field(default_factory=lambda: defaultdict(list))
    next_hop: str = ""
    step: str | None = None

    def one(self, kind: str) -> JsonObject:
        found = self.events.get(kind, [{}])
        if len(found) > 1:
            raise MalformedError("transaction_id")
        return found[0]


def _read_events(record: JsonObject, capture: CaptureBuilder) -> None:
    steps = _step_ids(record)
    calls: defaultdict[str, _Call] = defaultdict(_Call)
    requested: dict[str, _Call] = {}
    sockets = 0
    for event in map(as_object, _events(record)["items"]):
        kind, identity = as_text(event.get("kind")), as_text(event.get("transaction_id"))
        sockets += kind == "websocket-opened"
        if not identity:
            # Very old files do not say which events belong together.
            if kind == "request":
                capture.skip(INCOMPLETE)
            continue
        call = calls[identity]
        call.events[f"{as_text(event.get('phase'))}-content" if kind == "network-content" else kind].append(event)
        if kind == "request":
            requested[identity] = call
            call.step = steps.get(as_size(event.get("step_index")))
            if (previous := as_text(event.get("redirected_from_transaction_id"))) in calls:
                calls[previous].next_hop = _url(event)
    for call in requested.values():
        capture.add(_exchange, call)
    for _ in calls.keys() - requested.keys():
        capture.skip(INCOMPLETE)
    for _ in range(sockets):
        capture.skip(WEBSOCKET)


def _step_ids(record: JsonObject) -> dict[int, str]:
    actions = as_list(as_object(record.get("parameters")).get("actions"))
    planned = enumerate(["scenario_start", *(as_text(as_object(action).get("step_id")) for action in actions)])
    steps = map(as_object, as_list(record["normalized_result"].get("steps")))
    ran = [(as_size(step.get("step_index")), as_text(step.get("step_id"))) for step in steps]
    return {index: name for index, name in [*planned, *ran] if name}


def _url(event: JsonObject) -> str:
    url = event.get("url")
    return as_text(url.get("url") if isinstance(url, dict) else url)


def _exchange(call: _Call) -> Exchange:
    request, response = call.one("request"), call.one("response")
    url = _url(request)
    if _lost_part_of_its_url(url, as_object(request.get("url"))):
        raise SkippedError(REDACTED_URL)
    if not response:
        raise SkippedError(WEBSOCKET if url.startswith("ws") else NO_ANSWER)
    sent_content, answered_content = call.one("request-content"), call.one("response-content")
    sent, answered = _headers(request, sent_content), _headers(response, answered_content)
    if call.next_hop and not dict(answered).get("location"):
        answered = [header for header in answered if header[0] != "location"]
        answered.append(("location", _as_location(call.next_hop, url)))
    ending = next((call.events[kind][0] for kind in _ENDINGS if kind in call.events), {})
    request_payload = _payload(as_object(sent_content.get("body")))
    if request_payload.content is None and not request_payload.flaw and not _sent_a_body(request, sent_content, sent):
        request_payload.content = b""
    response_payload = _payload(as_object(answered_content.get("body")))
    if response_payload.content is None and ("content-length", "0") in answered:
        response_payload.content = b""
    return Exchange(
        method=as_text(request.get("method")),
        url=url,
        status=as_status(response.get("status")),
        request_headers=sent,
        response_headers=answered,
        request=request_payload,
        response=response_payload,
        started=instant(ending.get("started_at")) or instant(request.get("observed_at")),
        elapsed=seconds(ending.get("elapsed_ms")),
        step=call.step,
        resource_type=as_text(request.get("resource_type")).lower(),
    )


def _lost_part_of_its_url(url: str, address: JsonObject) -> bool:
    """A call would pass for another without that part. A marker that names its secret loses nothing."""
    if address.get("redacted"):
        return not _NAMED_MARKER.search(url.partition("://")[2].partition("/")[2]) or not origin_of(url)
    return bool(address.get("query_parameter_names")) and "?" not in url  # Very old files drop the query.


def _as_location(target: str, url: str) -> str:
    """The hop shows where the redirect led, not how it was spelled; within one origin a path is the usual way."""
    origin = origin_of(url)
    path = target.removeprefix(origin)
    return path if origin and path.startswith("/") and not path.startswith("//") else target


def _headers(event: JsonObject, content: JsonObject) -> list[tuple[str, str]]:
    headers = as_object(content.get("headers"))
    if headers.get("state") == "captured":
        return header_pairs(headers.get("items"))
    return [(as_text(name).lower(), "") for name in as_list(event.get("header_names"))]


def _sent_a_body(request: JsonObject, content: JsonObject, headers: list[tuple[str, str]]) -> bool:
    """For a request whose body the file does not hold."""
    if request.get("method") in ("GET", "HEAD") or ("content-length", "0") in headers:
        return False
    # Clients put a type on every call, and seldom send a DELETE the kind of body that a browser does not expose.
    sign = "content-length" if request.get("method") in ("DELETE", "OPTIONS") else "content-type"
    return as_object(content.get("body")).get("state") == "unavailable" or sign in dict(headers)


def _payload(body: Json) -> Payload:
    payload = Payload(None, as_text(body.get("media_type")))
    if body.get("reason") in ("body-size-limit", "body-allocation-limit"):
        payload.flaw = OVER_SCENARIO_LIMIT
    if body.get("state") != "captured" or (body.get("redacted") and body.get("bytes") == 0):
        return payload
    if isinstance(body.get("content"), str):
        try:
            payload.content = from_base64(body["content"])
        except ValueError:
            payload.flaw = DAMAGED
    elif isinstance(body.get("text"), str):
        payload.content = body["text"]
    return payload
