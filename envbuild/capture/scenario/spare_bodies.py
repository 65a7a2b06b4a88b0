"""A second copy of response bodies, for those that Playwright cannot read.

Playwright asks the page for a body. The page has none once it has navigated, which many do straight after
a create, nor when it read the body as a Blob. Chromium can keep bodies outside the page for a session that asks.
"""

from contextlib import suppress
from dataclasses import dataclass

from playwright.async_api import Error, Page, Request

from envbuild.capture.scenario.interception import decoded
from envbuild.jsontypes import JsonObject

_BUFFERS = {"maxTotalBufferSize": 200_000_000, "maxResourceBufferSize": 50_000_000}
_SAME_START_MS = 2


@dataclass(slots=True)
class _Sent:
    method: str
    url: str
    clock_offset: float  # from the browser's monotonic clock to the wall clock, in seconds
    started_ms: float = 0


class SpareBodies:
    def __init__(self) -> None:
        self._sent: dict[str, _Sent] = {}

    async def attach(self, page: Page) -> None:
        self._session = await page.context.new_cdp_session(page)
        self._session.on("Network.requestWillBeSent", self._note_request)
        self._session.on("Network.responseReceived", self._note_response)
        with suppress(Error):  # an older Chromium has no such command
            await self._session.send("Network.configureDurableMessages", _BUFFERS)
        await self._session.send("Network.enable")

    async def read(self, request: Request) -> bytes | None:
        # Playwright does not tell a request's protocol id, so it is recognised by its start.
        started = request.timing["startTime"]
        distances = {
            request_id: abs(sent.started_ms - started)
            for request_id, sent in self._sent.items()
            if (sent.method, sent.url) == (request.method, request.url)
        }
        nearest = min(distances, key=distances.__getitem__, default=None)
        if nearest is None or distances[nearest] > _SAME_START_MS:
            return None
        with suppress(Error):
            answer = await self._session.send("Network.getResponseBody", {"requestId": nearest})
            return decoded(answer, "body")
        return None

    def _note_request(self, event: JsonObject) -> None:
        request = event["request"]
        self._sent[event["requestId"]] = _Sent(
            request["method"], request["url"], event["wallTime"] - event["timestamp"]
        )

    def _note_response(self, event: JsonObject) -> None:
        if (sent := self._sent.get(event["requestId"])) and (timing := event["response"].get("timing")):
            sent.started_ms = (timing["requestTime"] + sent.clock_offset) * 1000
