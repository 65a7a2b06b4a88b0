"""Stand between the page and the network, for what Playwright's events cannot do.

Chromium puts a password challenge to one interceptor only, so nothing else may intercept: not even `page.route`.
"""

import base64
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from playwright.async_api import CDPSession, Error

from envbuild.capture.scenario.values import MAX_RESPONSE_CHARACTERS
from envbuild.codecs.text import to_bytes
from envbuild.jsontypes import JsonObject

MAX_RESPONSE_BYTES = 3 * MAX_RESPONSE_CHARACTERS


@dataclass(slots=True)
class Copy:
    """The body of the answer that `selects` picks by method and URL, read before the page can drop it."""

    selects: Callable[[str, str], bool]
    body: bytes | None = None
    too_large: bool = False


class Interceptor:
    def __init__(self) -> None:
        self.challenges: list[str] = []  # who asked for a password, and how
        self.refused: set[str] = set()  # URLs to which nothing more is sent
        self._copy: Copy | None = None
        self._awaited: dict[str, Copy] = {}

    async def start(self, cdp: CDPSession) -> None:
        self._cdp = cdp
        self._cdp.on("Fetch.requestPaused", self._pass_on)
        self._cdp.on("Fetch.authRequired", self._decline)
        await self._cdp.send("Fetch.enable", {"handleAuthRequests": True})

    @contextmanager
    def copying(self, selects: Callable[[str, str], bool]) -> Iterator[Copy]:
        self._copy = Copy(selects)
        try:
            yield self._copy
        finally:
            self._copy = None

    async def _send(self, command: str, event: JsonObject, **more: object) -> JsonObject:
        return await self._cdp.send(f"Fetch.{command}", {"requestId": event["requestId"], **more})

    async def _decline(self, event: JsonObject) -> None:
        """The browser would wait for a person to type a password. Declined, the 401 or 407 is an ordinary answer."""
        challenge = event["authChallenge"]
        asker = "a proxy" if challenge.get("source") == "Proxy" else "the server"
        self.challenges.append(f"{asker} asked for a password ({challenge['scheme'].capitalize()})")
        with suppress(Error):
            await self._send("continueWithAuth", event, authChallengeResponse={"response": "CancelAuth"})

    async def _pass_on(self, event: JsonObject) -> None:
        request = event["request"]
        with suppress(Error):  # the page may have given the request up
            if "responseStatusCode" in event or "responseErrorReason" in event:
                await self._answer(event, self._awaited.pop(event["requestId"], None))
            elif request["url"] in self.refused:
                await self._fail(event)
            elif self._copy and self._copy.selects(request["method"], request["url"]):
                self._awaited[event["requestId"]] = self._copy
                await self._send("continueRequest", event, interceptResponse=True)
            else:
                await self._send("continueRequest", event)

    async def _answer(self, event: JsonObject, copy: Copy | None) -> None:
        headers = {header["name"].lower(): header["value"] for header in event.get("responseHeaders", [])}
        length = headers.get("content-length", "")
        # The browser reads what it may cache by itself, and a cached answer cannot be told from a new one here.
        cacheable = event["request"]["method"] == "GET" and "no-store" not in headers.get("cache-control", "")
        if not copy or not 200 <= event.get("responseStatusCode", 0) < 300 or cacheable or is_compressed(headers):
            await self._send("continueRequest", event)
        elif not length.isdecimal():
            await self._relay(event, copy)
        elif int(length) > MAX_RESPONSE_BYTES:
            copy.too_large = True
            await self._send("continueRequest", event)
        else:
            with suppress(Error):
                body = decoded(await self._send("getResponseBody", event), "body")
                copy.body = body if len(body) == int(length) else None  # one that broke off raises nothing
            await (self._fail(event) if copy.body is None else self._send("continueRequest", event))

    async def _fail(self, event: JsonObject) -> None:
        await self._send("failRequest", event, errorReason="Failed")

    async def _relay(self, event: JsonObject, copy: Copy) -> None:
        """A body of no stated length may never end. It is read in pieces, after which only a copy can be passed on."""
        body = bytearray()
        with suppress(Error):
            stream = (await self._send("takeResponseBodyAsStream", event))["stream"]
            while copy.body is None and not copy.too_large:
                piece = await self._cdp.send("IO.read", {"handle": stream, "size": 2**20})
                body += decoded(piece, "data")
                copy.too_large = len(body) > MAX_RESPONSE_BYTES
                copy.body = bytes(body) if piece["eof"] and not copy.too_large else None
            await self._cdp.send("IO.close", {"handle": stream})
        if copy.body is None:
            await self._fail(event)
        else:
            head = {"responseCode": event["responseStatusCode"], "responseHeaders": event["responseHeaders"]}
            await self._send("fulfillRequest", event, **head, body=base64.b64encode(body).decode())


def is_compressed(headers: dict[str, str]) -> bool:
    return headers.get("content-encoding", "identity").strip().lower() != "identity"


def decoded(answer: JsonObject, field: str) -> bytes:
    """Bytes as the browser's protocol sends them."""
    return base64.b64decode(answer[field]) if answer.get("base64Encoded") else to_bytes(answer[field])
