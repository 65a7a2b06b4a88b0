"""Follow the requests of a browser context from start to end, for whoever records or waits for them."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, TypeAlias

from playwright.async_api import BrowserContext, Error, Page, Request, Response

from envbuild.capture.scenario.interception import is_compressed
from envbuild.capture.scenario.spare_bodies import SpareBodies

READ_SECONDS = 5
Stage: TypeAlias = Literal["request", "response", "request-finished", "request-failed"]


@dataclass(slots=True, eq=False)
class Exchange:
    """One request and what became of it. Each hop of a redirect is an exchange of its own."""

    number: int
    request: Request
    predecessor: "Exchange | None"
    observed_at: float = field(default_factory=time.time)
    response: Response | None = None
    stage: Stage = "request"
    copied_body: bytes | None = None  # read before the page had its answer

    @property
    def ended(self) -> bool:
        return self.stage in ("request-finished", "request-failed")

    @property
    def redirected(self) -> bool:
        return self.response is not None and self.response.status in (301, 302, 303, 307, 308)

    @property
    def started_at(self) -> float | None:
        """The browser's own start, in seconds since the epoch, once it has reported one."""
        return started / 1000 if (started := self.request.timing["startTime"]) > 0 else None

    @property
    def elapsed_ms(self) -> float | None:
        return round(elapsed, 3) if (elapsed := self.request.timing["responseEnd"]) >= 0 else None


class Traffic:
    def __init__(self, context: BrowserContext, owns: Callable[[Request], bool] = lambda request: True) -> None:
        self.exchanges: list[Exchange] = []
        self.listeners: list[Callable[[Exchange], None]] = []
        self.unfollowed: Callable[[Exchange], bool] = lambda exchange: False
        self._owns = owns
        self._by_request: dict[Request, Exchange] = {}
        self._spares: list[SpareBodies] = []
        self._changed = asyncio.Event()
        self._ended = False
        context.on("request", self._start)
        context.on("response", lambda response: self._advance(response.request, "response", response))
        context.on("requestfinished", lambda request: self._advance(request, "request-finished"))
        context.on("requestfailed", lambda request: self._advance(request, "request-failed"))

    async def keep_bodies_of(self, page: Page) -> None:
        with suppress(Error):  # a popup can close at once
            await (spare := SpareBodies()).attach(page)
            self._spares.append(spare)

    def end(self) -> None:
        """The page is gone, so nobody should wait for more."""
        self._ended = True
        self._changed.set()

    async def until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            if self._ended:
                raise Error("the page was closed")
            self._changed.clear()
            await self._changed.wait()

    async def read_body(self, response: Response) -> bytes:
        """The decoded body of a finished response. Raises Playwright's `Error` when it is gone."""
        if response.request.method == "HEAD" or response.status in (204, 205, 304):
            return b""
        if (exchange := self._by_request.get(response.request)) and exchange.copied_body is not None:
            return exchange.copied_body
        with suppress(Error):
            if body := await response.body():
                return body
        for spare in self._spares:
            if (kept := await spare.read(response.request)) is not None:
                return kept
        if response.headers.get("content-length", "0") != "0":
            raise Error("the browser no longer holds the body")
        return await response.body()

    async def read_abandoned(self, exchange: Exchange) -> bytes | None:
        """The body of a response that the page left unread, which never counts as finished, if all of it came."""
        if exchange.copied_body is not None or exchange.response is None:
            return exchange.copied_body
        with suppress(TimeoutError):
            async with asyncio.timeout(READ_SECONDS):
                for spare in self._spares:
                    if (kept := await spare.read(exchange.request)) and _is_whole(kept, exchange.response.headers):
                        return kept
        return None

    def _start(self, request: Request) -> None:
        predecessor = self._by_request.get(request.redirected_from) if request.redirected_from else None
        # The browser announces the next hop even of a redirect that it was told not to follow.
        if self._owns(request) and not (predecessor and self.unfollowed(predecessor)):
            self._by_request[request] = exchange = Exchange(len(self.exchanges) + 1, request, predecessor)
            self.exchanges.append(exchange)
            self._advance(request, "request")

    def _advance(self, request: Request, stage: Stage, response: Response | None = None) -> None:
        if (exchange := self._by_request.get(request)) and not exchange.ended:
            exchange.stage, exchange.response = stage, response or exchange.response
            for listener in self.listeners:
                listener(exchange)
            self._changed.set()


def _is_whole(body: bytes, headers: dict[str, str]) -> bool:
    if "content-length" in headers and not is_compressed(headers):
        return headers["content-length"] == str(len(body))
    media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        return media_type.endswith(("/json", "+json")) and isinstance(json.loads(body), dict | list)
    except (ValueError, RecursionError):
        return False


async def header_pairs(message: Request | Response) -> list[tuple[str, str]]:
    """The headers as they crossed the wire, or as the page saw them when the browser does not say."""
    with suppress(Error, TimeoutError):
        async with asyncio.timeout(READ_SECONDS):
            return [(header["name"], header["value"]) for header in await message.headers_array()]
    return list(message.headers.items())


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
