"""Turn traffic into the network events of Evidence, with the content that the scenario selects."""

import asyncio
from collections import defaultdict
from collections.abc import Callable

from playwright.async_api import Error, Request, Response

from envbuild.capture.scenario.events import TOO_MANY_TRANSACTIONS, EventLog
from envbuild.capture.scenario.observed import (
    HeaderLine,
    HttpBody,
    Text,
    Url,
    allocation,
    body_allocation,
    oversized,
    unavailable,
)
from envbuild.capture.scenario.schema import NetworkContent
from envbuild.capture.scenario.traffic import READ_SECONDS, Exchange, Traffic, header_pairs, iso_time
from envbuild.jsontypes import Json, JsonObject

_CONCURRENT_READS = 16
_NOT_REQUESTED = {"state": "not_requested"}
_NOT_EXPOSED = {"state": "not_exposed"}
_WITHHELD = "Withheld: a step was to save a secret from this transaction and could not."
_NO_RESPONSE_BODY = {
    "request-failed": "The request failed before its response ended.",
    "response-unfinished": "The response had not ended when the scenario did.",
    "cancelled": "The capture was interrupted.",
}


class NetworkRecorder:
    def __init__(self, traffic: Traffic, log: EventLog, content: NetworkContent) -> None:
        self._traffic, self._log, self._content = traffic, log, content
        self._events: defaultdict[Exchange, list[JsonObject]] = defaultdict(list)
        self._unread: dict[tuple[Exchange, str], JsonObject | None] = {}
        self._reads: dict[asyncio.Task[None], tuple[Exchange, JsonObject]] = {}
        self._readers = asyncio.Semaphore(_CONCURRENT_READS)
        traffic.listeners.append(self._record)

    async def drain(self) -> None:
        """Wait for the reads that have begun, before the next step can take their page away."""
        if self._reads:
            await asyncio.wait(list(self._reads))

    async def finish(self, *, cancelled: bool) -> None:
        self._traffic.listeners.remove(self._record)
        for exchange in self._traffic.exchanges:
            if not exchange.ended:
                self._emit(exchange, "request-unfinished", reason="cancelled" if cancelled else "capture-ended")
                self._read(exchange, "request", "response")
        if not cancelled:
            return await self.drain()
        for read, (exchange, source) in list(self._reads.items()):
            if read.cancel():
                headers = {"state": "unavailable", "message": _NO_RESPONSE_BODY["cancelled"]}
                headers = headers if self._content.header_values else _NOT_REQUESTED
                body = _no_body("cancelled") if self._wants_body(source["kind"]) else _NOT_REQUESTED
                self._add_content(exchange, source, headers, body)
        return None

    def withhold(self, chosen: Callable[[Exchange], bool]) -> None:
        """Drop whatever could hold a secret whose value never became known."""
        for event in (event for exchange, events in self._events.items() if chosen(exchange) for event in events):
            if "url" in event:
                event["url"] = {"url": "", "origin": None, "query_parameter_names": [], "redacted": True}
                continue
            if event["headers"] != _NOT_REQUESTED:
                event["headers"] = {"state": "unavailable", "message": _WITHHELD}
            if event["body"] != _NOT_REQUESTED:
                event["body"] = unavailable("body-read-failed", _WITHHELD)

    def _record(self, exchange: Exchange) -> None:
        request, response = exchange.request, exchange.response
        if exchange.stage == "request":
            event = self._emit(exchange, "request", request, observed_at=iso_time(exchange.observed_at))
            self._unread[exchange, "request"] = event
        elif exchange.stage == "response" and response:
            self._unread[exchange, "response"] = self._emit(exchange, "response", response, status=response.status)
            self._read(exchange, "request")  # only now does the browser know the headers it really sent
        else:
            started = exchange.started_at
            timing: JsonObject = {"started_at": started and iso_time(started), "elapsed_ms": exchange.elapsed_ms}
            failure = Text(request.failure or "failed") if exchange.stage == "request-failed" else None
            self._emit(exchange, exchange.stage, failure=failure, **{k: v for k, v in timing.items() if v is not None})
            self._read(exchange, "request", "response")

    def _emit(
        self, exchange: Exchange, kind: str, message: Request | Response | None = None, **more: Json
    ) -> JsonObject | None:
        if self._beyond_limit(exchange):
            self._log.omit(kind, TOO_MANY_TRANSACTIONS)
            return None
        request, predecessor = exchange.request, exchange.predecessor
        fields: JsonObject = {
            "transaction_id": _transaction_id(exchange),
            "method": request.method,
            "url": Url(request.url),
            "resource_type": request.resource_type,
            "header_names": [Text(name) for name in sorted(message.headers)] if message else [],
            "status": None,
            "failure": None,
            "redirected_from_transaction_id": _transaction_id(predecessor) if predecessor else None,
        }
        if predecessor is None:
            fields["redirected_from_transaction_state"] = "unknown" if request.redirected_from else "root"
        if event := self._log.add(kind, fields | more):
            self._events[exchange].append(event)
        return event

    def _beyond_limit(self, exchange: Exchange) -> bool:
        return exchange.number > self._log.limits.max_network_transactions

    def _wants_body(self, phase: str) -> bool:
        return self._content.request_body if phase == "request" else self._content.response_body

    def _read(self, exchange: Exchange, *phases: str) -> None:
        for phase in phases:
            if (exchange, phase) not in self._unread or not (self._content.header_values or self._wants_body(phase)):
                continue
            if source := self._unread.pop((exchange, phase)):
                read = asyncio.create_task(self._read_content(exchange, source))
                self._reads[read] = exchange, source
                read.add_done_callback(self._reads.pop)
            elif self._beyond_limit(exchange):
                self._log.omit("network-content", TOO_MANY_TRANSACTIONS)
            else:
                self._log.omit_with("network-content", _transaction_id(exchange), phase)

    async def _read_content(self, exchange: Exchange, source: JsonObject) -> None:
        response = exchange.response if source["kind"] == "response" else None
        message = response or exchange.request
        async with self._readers:
            if not self._wants_body(source["kind"]):
                body: Json = _NOT_REQUESTED
            else:
                body = await self._response_body(exchange, response) if response else self._request_body(exchange)
            pairs = await header_pairs(message) if exchange.response else list(message.headers.items())
        # The names that the page saw leave out Cookie and Set-Cookie.
        source["header_names"] = [Text(name) for name in sorted({name.lower() for name, _ in pairs})]
        self._add_content(exchange, source, self._headers(pairs), body)

    def _add_content(self, exchange: Exchange, source: JsonObject, headers: Json, body: Json) -> None:
        fields = {
            "transaction_id": source["transaction_id"],
            "phase": source["kind"],
            "source_event_sequence": source["sequence"],
            "headers": headers,
            "body": body,
        }
        if event := self._log.add("network-content", fields):
            self._events[exchange].append(event)

    def _headers(self, pairs: list[tuple[str, str]]) -> JsonObject:
        if not self._content.header_values:
            return _NOT_REQUESTED
        items = [HeaderLine(name, value) for name, value in pairs]
        if allocation(items) > self._log.limits.max_network_header_allocation_bytes:
            message = "The headers are larger than capture.limits.max_network_header_allocation_bytes."
            return {"state": "unavailable", "message": message}
        return {"state": "captured", "items": items}

    def _request_body(self, exchange: Exchange) -> Json:
        data = exchange.request.post_data_buffer
        return self._admit(data, exchange.request, "browser-exposed-request-bytes") if data else _NOT_EXPOSED

    async def _response_body(self, exchange: Exchange, response: Response) -> Json:
        if exchange.stage != "request-finished":
            if (data := await self._traffic.read_abandoned(exchange)) is not None:
                return self._admit(data, response, "playwright-response-body-bytes")
            return _no_body("request-failed" if exchange.ended else "response-unfinished")
        if exchange.redirected:
            return _NOT_EXPOSED
        try:
            async with asyncio.timeout(READ_SECONDS):
                data = await self._traffic.read_body(response)
        except TimeoutError:
            return unavailable("body-read-timeout", f"The browser did not give the body within {READ_SECONDS} s.")
        except Error:
            return unavailable("body-read-failed", "The browser no longer held the body.")
        return self._admit(data, response, "playwright-response-body-bytes")

    def _admit(self, data: bytes, message: Request | Response, representation: str) -> Json:
        limits, cost = self._log.limits, body_allocation(len(data))
        if len(data) > limits.max_network_body_bytes:
            return oversized(len(data), limits.max_network_body_bytes)
        if cost > limits.max_network_body_allocation_bytes:
            return unavailable(
                "body-allocation-limit",
                "The body needs more than capture.limits.max_network_body_allocation_bytes.",
                limit_allocation_bytes=limits.max_network_body_allocation_bytes,
                observed_allocation_bytes=cost,
            )
        return HttpBody(data, message.headers.get("content-type"), representation, limits.max_network_body_bytes)


def _transaction_id(exchange: Exchange) -> str:
    return f"request-{exchange.number}"


def _no_body(reason: str) -> JsonObject:
    return unavailable(reason, _NO_RESPONSE_BODY[reason])
