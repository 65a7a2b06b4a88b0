"""Listen on loopback until told to stop. The traffic stays in memory until it is redacted."""

import asyncio
import os
import socket
import threading
from collections.abc import Callable
from functools import cache
from urllib.parse import urlsplit

import httpx
import uvicorn

from envbuild.capture.browsing.hosts import server_of
from envbuild.capture.proxy.relay import GRACE_SECONDS, Relay
from envbuild.capture.scenario.background import run_to_end
from envbuild.capture.scenario.har import recorded_origin, redacted_har
from envbuild.capture.secrets.wording import safe_name
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.limits import MAX_REQUEST_HEAD_BYTES

_POLL_SECONDS = 0.05
_KEEP_ALIVE_SECONDS = 120  # so that the client is the one to close an idle connection


def record_through_proxy(
    url: str,
    *,
    port: int = 0,
    exact_bodies: bool = False,
    listening: Callable[[str], None],
    progress: Callable[[str], None],
    stop: threading.Event,
) -> JsonObject:
    """Forward calls to `url`'s origin until `stop` is set, and return a redacted HAR.

    `listening` is given the address that clients use in place of `url`.
    """
    application, base_path = _split(url)
    transport = _transport()
    warn = cache(lambda line: progress(f"warning: {line}"))  # once each
    with _listen(port) as listener:
        proxy = f"http://127.0.0.1:{listener.getsockname()[1]}"
        if server_of(proxy) == server_of(application):
            raise EnvbuildError(f"the proxy would forward to itself at {proxy}", "choose another --port")
        relay = Relay(application, proxy, transport, exact_bodies, warn)
        # Some services take their token as a segment of the base path.
        listening(proxy + "/".join(segment and safe_name(segment) for segment in base_path.split("/")))
        run_to_end(_serve(relay, listener, progress, stop), stop)
    return redacted_har([call.entry(warn) for call in sorted(relay.calls, key=lambda call: call.started_at)])


def _split(url: str) -> tuple[str, str]:
    origin, parts = recorded_origin(url), urlsplit(url)
    if "@" in parts.netloc or parts.query:
        raise EnvbuildError("the URL holds a user or a query", "leave it out, and let the client send it")
    return origin, parts.path.rstrip("/")


def _transport() -> httpx.AsyncHTTPTransport:
    """Not a client, which would bring headers, cookies, redirects and the environment's proxy."""
    # A kept connection may close just as a write goes out, and a write cannot be tried again.
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    try:
        return httpx.AsyncHTTPTransport(limits=limits)
    except OSError:
        raise EnvbuildError("SSL_CERT_FILE does not name a file of certificates", "give it a PEM file") from None


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise EnvbuildError(f"cannot listen on port {port}: {cause}", "choose another, or leave --port out") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio sets it only on sockets of its own making
    return listener


async def _serve(relay: Relay, listener: socket.socket, progress: Callable[[str], None], stop: threading.Event) -> None:
    config = uvicorn.Config(
        relay,
        http="h11",  # httptools would hide the host of an absolute target
        h11_max_incomplete_event_size=MAX_REQUEST_HEAD_BYTES,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="critical",  # its errors may quote a header
        access_log=False,
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    progress("recording; point your client at that address, and press Ctrl-C here to save")
    while not stop.is_set() and not serving.done():
        await asyncio.sleep(_POLL_SECONDS)
    progress("saving")
    server.should_exit = True
    await serving
