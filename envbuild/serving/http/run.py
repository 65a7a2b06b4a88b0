"""Listen on a port."""

import asyncio
import errno
import socket
import ssl
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import uvicorn

from envbuild.errors import EnvbuildError
from envbuild.serving.http.asgi import Handler, origin_of
from envbuild.serving.http.gate import Gate, paced
from envbuild.serving.http.trust import is_loopback

if sys.platform == "win32":
    from asyncio import ProactorEventLoop as _PlatformLoop
else:
    from uvloop import Loop as _PlatformLoop

_BACKLOG = 2048
_KEEP_ALIVE_SECONDS = 120  # longer than clients keep an idle connection, so that none is closed under a request


class Listener:
    """A bound port. Connections wait from the moment it is made, and are answered once `run` is called."""

    def __init__(self, host: str, port: int, certificate: Path | None = None, key: Path | None = None) -> None:
        if certificate:
            _check_certificate(certificate, key)
        self._certificate, self._key = certificate, key
        self._socket = _bind(host, port)
        address, port = self._socket.getsockname()[:2]
        self.exposed = not is_loopback(address)
        self.url = origin_of("https" if certificate else "http", host or address, port)

    def run(self, application: Handler, prepare: Callable[[], Awaitable[None]] | None = None) -> None:
        """Serve until the process is told to stop. `prepare` runs first, in the server's event loop."""
        self._serve(self._server(application), prepare)

    def close(self) -> None:
        self._socket.close()

    @contextmanager
    def in_background(self, application: Handler) -> Iterator[str]:
        """Serve from a thread while the block runs. Gives the server's address."""
        server = self._server(application)
        thread = threading.Thread(target=self._serve, args=(server,), name="envbuild", daemon=True)
        thread.start()
        try:
            while thread.is_alive() and not server.started:
                time.sleep(0.002)
            yield self.url
        finally:
            server.should_exit = True
            thread.join()
            self.close()

    def _serve(self, server: uvicorn.Server, prepare: Callable[[], Awaitable[None]] | None = None) -> None:
        async def serve() -> None:
            if prepare:
                await prepare()
            await server.serve([self._socket])

        with asyncio.Runner(loop_factory=_Loop) as runner:
            runner.run(serve())

    def _server(self, application: Handler) -> uvicorn.Server:
        config = uvicorn.Config(
            paced(application),
            interface="asgi3",
            http="httptools",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            reset_contextvars=False,  # `paced` finds its connection by one
            server_header=False,
            date_header=False,  # the same calls give the same answers
            backlog=_BACKLOG,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=1,
            ssl_certfile=self._certificate,
            ssl_keyfile=self._key,
        )
        return uvicorn.Server(config)


class _Loop(_PlatformLoop):
    """Puts a `Gate` before each protocol of the servers that it runs."""

    async def create_server(self, protocol_factory: Any, *arguments: Any, **options: Any) -> Any:
        return await super().create_server(lambda: Gate(protocol_factory), *arguments, **options)


def _bind(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        return socket.create_server(address, family=family, backlog=_BACKLOG)
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno in (errno.EADDRINUSE, errno.EACCES):
            cause = "it is in use" if error.errno == errno.EADDRINUSE else "permission is denied"
            advice = "choose another with --port; 0 takes any free one"
            raise EnvbuildError(f"cannot listen on port {port}: {cause}", advice) from None
        advice = "give --host an address of this machine, such as 127.0.0.1"
        raise EnvbuildError(f"cannot listen on {host!r}: it is not an address of this machine", advice) from None


def _check_certificate(certificate: Path, key: Path | None) -> None:
    for path in filter(None, (certificate, key)):
        if not path.is_file():
            raise EnvbuildError(f"cannot read {path}: it is not a file", "give --cert and --key each a PEM file")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError:
        advice = "give --cert a PEM certificate, and --key its PEM key without a passphrase"
        raise EnvbuildError(f"cannot use {certificate}: it is not a certificate with a matching key", advice) from None
