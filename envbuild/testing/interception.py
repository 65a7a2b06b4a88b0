"""Answer every httpx and requests client in the process from sandboxes, as vcrpy does from a cassette."""

import http.client
import importlib.util
import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import httpx

from envbuild.capture.browsing.hosts import is_loopback
from envbuild.capture.readers.urls import origin_of
from envbuild.environments.engine.sandbox import Sandbox
from envbuild.errors import EnvbuildError
from envbuild.testing.transport import Transport

_Router = Callable[[str], Transport | None]


@contextmanager
def intercept(sandbox: Sandbox, *others: Sandbox) -> Iterator[None]:
    """Each sandbox answers for its recorded origins. A call to any other machine raises `EnvbuildError`."""
    transports = {
        origin: Transport(each, keep_origins=True)
        for each in (*others, sandbox)
        for origin in each.environment.model.origins
    }

    def transport_for(url: str) -> Transport | None:
        origin = origin_of(url)
        if origin not in transports and not is_loopback(origin):
            advice = "give `intercept` a sandbox of it too, or learn it with the others: --origin for each"
            raise EnvbuildError(f"a call to {origin} was stopped, because no sandbox answers for it", advice)
        return transports.get(origin)

    with ExitStack() as stack:
        stack.enter_context(_httpx(transport_for))
        if importlib.util.find_spec("requests"):
            stack.enter_context(_requests(transport_for))
        yield


@contextmanager
def _httpx(transport_for: _Router) -> Iterator[None]:
    send, send_async = httpx.HTTPTransport.handle_request, httpx.AsyncHTTPTransport.handle_async_request

    def handle(self: httpx.HTTPTransport, request: httpx.Request) -> httpx.Response:
        ours = transport_for(str(request.url))
        return ours.handle_request(request) if ours else send(self, request)

    async def handle_async(self: httpx.AsyncHTTPTransport, request: httpx.Request) -> httpx.Response:
        ours = transport_for(str(request.url))
        return await (ours.handle_async_request(request) if ours else send_async(self, request))

    with (
        patch.object(httpx.HTTPTransport, "handle_request", handle),
        patch.object(httpx.AsyncHTTPTransport, "handle_async_request", handle_async),
    ):
        yield


@contextmanager
def _requests(transport_for: _Router) -> Iterator[None]:
    import requests
    import urllib3

    send = requests.adapters.HTTPAdapter.send

    def handle(self: Any, request: Any, stream: bool = False, timeout: Any = None, *rest: Any, **named: Any) -> Any:
        if (ours := transport_for(request.url)) is None:
            return send(self, request, stream, timeout, *rest, **named)
        patience = timeout[1] if isinstance(timeout, tuple) else getattr(timeout, "read_timeout", timeout)
        sent = httpx.Request(
            request.method,
            request.url,
            headers=[
                (name, value.encode("latin-1") if isinstance(value, str) else value)
                for name, value in request.headers.items()
            ],
            content=request.body.read() if hasattr(request.body, "read") else request.body,
            extensions={"timeout": {"read": patience}},
        )
        try:
            received = _as_received(ours.handle_request(sent), request.method)
        except httpx.ReadTimeout as error:
            raise requests.ReadTimeout(str(error), request=request) from None
        raw = urllib3.HTTPResponse(
            received,
            urllib3.HTTPHeaderDict(received.getheaders()),
            received.status,
            reason=received.reason,
            preload_content=False,
            original_response=received,  # requests takes the cookies from it
            request_method=request.method,
        )
        return self.build_response(request, raw)

    with patch.object(requests.adapters.HTTPAdapter, "send", handle):
        yield


def _as_received(response: httpx.Response, method: str) -> http.client.HTTPResponse:
    lines = [f"HTTP/1.1 {response.status_code} {response.reason_phrase}".encode()]
    lines += [b"%s: %s" % pair for pair in response.headers.raw]
    wire = io.BytesIO(b"\r\n".join([*lines, b"", response.read()]))
    socket: Any = SimpleNamespace(makefile=lambda mode: wire)
    received = http.client.HTTPResponse(socket, method=method)
    received.begin()
    return received
