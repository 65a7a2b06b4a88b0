"""An httpx transport that answers from a sandbox, without a socket."""

import time

import anyio
import httpx

from envbuild.environments.engine.messages import Answer, Request
from envbuild.environments.engine.replies import header_text
from envbuild.environments.engine.sandbox import Sandbox
from envbuild.serving.http.asgi import framed_headers
from envbuild.serving.http.service import Service


class Transport(httpx.BaseTransport, httpx.AsyncBaseTransport):
    """For `httpx.Client` and `httpx.AsyncClient`. It answers for every host, the control routes included."""

    def __init__(self, sandbox: Sandbox, *, keep_origins: bool = False) -> None:
        """With `keep_origins`, the addresses in answers stay on the recorded hosts, whichever one is called."""
        self._keeps_origins = keep_origins
        self._service = Service.in_process(sandbox)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        answer, delay = self._service.respond(_request(request, request.read(), self._keeps_origins))
        if delay:
            time.sleep(min(delay, _patience(request)))
        return _response(request, answer, delay)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        answer, delay = self._service.respond(_request(request, await request.aread(), self._keeps_origins))
        await anyio.sleep(min(delay, _patience(request)))
        return _response(request, answer, delay)


def _request(request: httpx.Request, body: bytes, keeps_origins: bool) -> Request:
    headers = tuple((name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in request.headers.raw)
    origin = "" if keeps_origins else f"{request.url.scheme}://{request.url.netloc.decode()}"
    return Request(request.method, request.url.raw_path.decode(), headers, body, origin)


def _patience(request: httpx.Request) -> float:
    limit = request.extensions.get("timeout", {}).get("read")
    return float("inf" if limit is None else limit)


def _response(request: httpx.Request, answer: Answer, delay: float) -> httpx.Response:
    if delay > _patience(request):
        raise httpx.ReadTimeout(f"a fault delays the answer by {delay} s", request=request)
    extensions = {}
    is_json = answer.header("content-type") == "application/json"  # A navigation is told in a page.
    if answer.status == 501 and answer.source == "withheld" and is_json:  # `raise_for_status` quotes the phrase.
        refusal = answer.json()
        extensions["reason_phrase"] = header_text(f"Withheld: {refusal['reason']}; {refusal['record']}").encode()
    stream = httpx.ByteStream(b"" if request.method == "HEAD" else answer.body)
    return httpx.Response(answer.status, headers=framed_headers(answer), stream=stream, extensions=extensions)
