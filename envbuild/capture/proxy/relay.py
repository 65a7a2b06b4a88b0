"""The proxy as an ASGI application: pass each call on to one origin, and keep a copy."""

import asyncio
import json
import os
import ssl
import time
from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import aclosing, suppress
from typing import Any, TypeAlias

import httpx

from envbuild.capture.proxy.addresses import Move, is_editable_json
from envbuild.capture.proxy.admission import Refusal, admit
from envbuild.capture.proxy.calls import Call
from envbuild.capture.proxy.headers import Headers, end_to_end, value_of, with_length, without
from envbuild.limits import MAX_BODY_BYTES

Event: TypeAlias = MutableMapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Event]]
Send: TypeAlias = Callable[[Event], Awaitable[None]]
Chunks: TypeAlias = asyncio.Queue[bytes]  # an empty one is the last

GRACE_SECONDS = 3  # for an answer to end, once its client has left or the recording is stopped
_CONNECT_SECONDS = 30
_STREAM_SECONDS = 0.5  # JSON of no stated length that takes longer is a stream
_FAILURES = (httpx.TransportError, OSError)


class Relay:
    def __init__(
        self,
        application: str,
        proxy: str,
        transport: httpx.AsyncBaseTransport,
        exact_bodies: bool,
        warn: Callable[[str], None],
    ) -> None:
        self.calls: list[Call] = []
        self._application, self._proxy = application, proxy
        self._transport, self._exact_bodies, self._warn = transport, exact_bodies, warn

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        method, headers = scope["method"], scope["headers"]
        target = scope["raw_path"] + (b"?" + scope["query_string"] if scope["query_string"] else b"")
        try:
            known_as = admit(method, target, headers, self._application, self._proxy)
            body = await _read_body(receive)
            headers, body = self._outgoing(headers, body, Move(known_as, self._application))
            call, response = await self._ask(method, target, headers, body)
        except Refusal as refusal:
            self._warn(f"not recorded: {refusal.message}; {refusal.help}")
            text = json.dumps({"error": f"envbuild record: {refusal.message}", "help": refusal.help}).encode()
            await _start(send, refusal.status, with_length([(b"content-type", b"application/json")], text))
            await _write(send, text, more=False)
            return
        self.calls.append(call)
        chunks: Chunks = asyncio.Queue(1)
        async with aclosing(response), asyncio.TaskGroup() as tasks:
            reading = tasks.create_task(_read_answer(response, call, chunks))
            passing = tasks.create_task(self._pass_on(call, chunks, send, Move(self._application, known_as)))
            # The end of the client's connection shows only here, and a stream may never end by itself.
            leaving = tasks.create_task(_until_gone(receive))
            await asyncio.wait([passing, leaving], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([passing], timeout=GRACE_SECONDS)
            for task in (reading, passing, leaving):
                task.cancel()

    def _outgoing(self, sent: Headers, body: bytes, move: Move) -> tuple[Headers, bytes]:
        host = self._application.partition("://")[2].encode()
        headers = [(b"host", host), *move.headers(without(end_to_end(sent), "host", "expect"))]
        if self._edits(headers):
            headers, body = move.json(headers, body)
        if value_of(sent, "transfer-encoding"):
            return [*without(headers, "content-length"), (b"transfer-encoding", b"chunked")], body
        return with_length(headers, body) if body else headers, body

    async def _ask(self, method: str, target: bytes, headers: Headers, body: bytes) -> tuple[Call, httpx.Response]:
        # The target is no part of the URL, so it is not normalised and has no say in where the connection goes.
        extensions = {"target": target, "timeout": {"connect": _CONNECT_SECONDS}}
        stream = httpx.ByteStream(body)  # unlike `content`, it brings no headers
        request = httpx.Request(method, self._application, headers=headers, stream=stream, extensions=extensions)
        started_at = time.time()
        try:
            response = await self._transport.handle_async_request(request)
        except _FAILURES as error:
            cause, advice = _explained(error)
            raise Refusal(502, f"no answer from {self._application}: {cause}", advice) from None
        except asyncio.CancelledError:
            advice = "the application may still carry it out"
            raise Refusal(503, "the recording stopped before a call was answered", advice) from None
        if not 200 <= response.status_code < 600:
            await response.aclose()
            cause = f"{self._application} answered with status {response.status_code}"
            raise Refusal(502, cause, "only 200 to 599 can be passed on")
        url, kept = self._application + target.decode(), body if len(body) <= MAX_BODY_BYTES else None
        answered = response.status_code, response.reason_phrase, response.headers.raw
        return Call(started_at, request.method, url, headers, kept, *answered), response

    async def _pass_on(self, call: Call, chunks: Chunks, send: Send, move: Move) -> None:
        headers, held, ended = move.headers(end_to_end(call.answer_headers)), b"", False
        if self._edits(headers):
            held, ended = await _gather(chunks, None if value_of(headers, "content-length") else _STREAM_SECONDS)
            if ended and call.elapsed_ms is not None:
                headers, held = move.json(headers, held)
        await _start(send, call.status, headers)
        await _write(send, held, more=True)
        while not ended and (chunk := await chunks.get()):
            await _write(send, chunk, more=True)
        if call.elapsed_ms is not None:  # Otherwise the connection is closed, so that the client too sees the break.
            await _write(send, b"", more=False)

    def _edits(self, headers: Headers) -> bool:
        return not self._exact_bodies and is_editable_json(headers)


async def _read_body(receive: Receive) -> bytes:
    body = bytearray()
    while (event := await receive())["type"] == "http.request":
        body += event.get("body", b"")
        if not event.get("more_body"):
            return bytes(body)
    raise Refusal(400, "a client left before its request ended", "nothing of it was forwarded")


async def _until_gone(receive: Receive) -> None:
    await receive()


async def _read_answer(response: httpx.Response, call: Call, chunks: Chunks) -> None:
    body = bytearray()
    with suppress(*_FAILURES):
        async for chunk in response.aiter_raw():
            if len(body) <= MAX_BODY_BYTES:
                body += chunk
            await chunks.put(chunk)
        call.answer_body = bytes(body) if len(body) <= MAX_BODY_BYTES else None
        call.elapsed_ms = round((time.time() - call.started_at) * 1000, 3)
    await chunks.put(b"")


async def _gather(chunks: Chunks, seconds: float | None) -> tuple[bytes, bool]:
    """What comes within the time and the limit, and whether that is all."""
    held = bytearray()
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while len(held) <= MAX_BODY_BYTES:
                if not (chunk := await chunks.get()):
                    return bytes(held), True
                held += chunk
    return bytes(held), False


async def _start(send: Send, status: int, headers: Headers) -> None:
    await send({"type": "http.response.start", "status": status, "headers": headers})


async def _write(send: Send, body: bytes, *, more: bool) -> None:
    await send({"type": "http.response.body", "body": body, "more_body": more})


def _explained(error: BaseException) -> tuple[str, str]:
    """The cause and the next step. The library's own message is not used, because it may quote a header."""
    advice = "check the URL, and that the application is running"
    if isinstance(error, httpx.ConnectTimeout):
        return f"no connection within {_CONNECT_SECONDS} seconds", advice
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"its certificate is not trusted ({cause.verify_message})", "name its authority in SSL_CERT_FILE"
        if isinstance(cause, ssl.SSLError):
            return "TLS failed", "check that it speaks HTTPS, and asks for no client certificate"
        if isinstance(cause, OSError) and cause.errno:
            return (os.strerror(cause.errno) if cause.errno > 0 else str(cause.strerror)).lower(), advice
        cause = cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause.__cause__ or cause.__context__
    return "it closed the connection, or did not speak HTTP", advice
