"""What stands between a client's socket and uvicorn, to add what uvicorn has no setting for.

Left alone it holds heads, trailers and pipelined requests without limit, and loses the body of a request that offers
an upgrade. So httptools reads the bytes first, to decide whether and when they go on. uvicorn is reached only through
asyncio's protocols and transports and through ASGI.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from http import HTTPStatus
from typing import Any

import httptools

from envbuild.limits import MAX_REQUEST_HEAD_BYTES
from envbuild.serving.http.answers import Rejected
from envbuild.serving.http.asgi import Handler, Message, Receive, Send, framed_headers
from envbuild.serving.http.line import Line

_PIECE_BYTES = 8 * 1024  # passed on at a time: it bounds the requests that wait, and by how much a limit is overshot
_LINGER_SECONDS = 1  # closing on a client that is still sending would cost it the refusal
_GATE: ContextVar["Gate"] = ContextVar("gate")


def paced(application: Handler) -> Handler:
    """The application for a server whose protocols are each behind a `Gate`."""

    async def answer(scope: Message, receive: Receive, send: Send) -> None:
        gate = _GATE.get()
        scope["headers"] = scope["headers"][: gate.header_counts.popleft()]  # Trailers are not headers.
        try:
            await application(scope, receive, send)
        except asyncio.CancelledError:  # The server is stopping. uvicorn would print a traceback and send a 500.
            await gate.abort()
        finally:
            gate.answered()

    return answer


class Gate(asyncio.Protocol):
    def __init__(self, make_protocol: Callable[[], asyncio.Protocol]) -> None:
        self.header_counts: deque[int] = deque()  # of the requests that the application has yet to start on
        self._make_protocol = make_protocol
        self._parser = httptools.HttpRequestParser(self)
        self._target = b""
        self._headers: list[tuple[bytes, bytes]] = []
        self._unread = memoryview(b"")
        self._unfinished = 0  # bytes of a head, of trailers or of a chunk's first line
        self._unanswered = 0  # whole requests; -1 while the body of one that was answered early is still coming
        self._next_step: Callable[[], None] | None = None  # for when all those are answered
        self._may_write = True
        self._ended = self._refused = False

    def connection_made(self, transport: Any) -> None:
        self._transport: asyncio.Transport = transport
        self._open()

    def _open(self) -> None:
        self._protocol, self._line = self._make_protocol(), Line(self._transport, self._regulate)
        self._protocol.connection_made(self._line)  # type: ignore[arg-type]

    def connection_lost(self, error: Exception | None) -> None:
        self._protocol.connection_lost(error)
        self._unread, self._target, self._headers = memoryview(b""), b"", []

    def pause_writing(self) -> None:
        self._may_write = False
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self._may_write = True
        self._protocol.resume_writing()
        asyncio.get_running_loop().call_soon(self._advance)

    def eof_received(self) -> bool:
        """A client that has only stopped sending still gets the answers that are at hand, if TLS allows."""
        self._ended = True
        if lingers := self._unanswered > 0 and self._transport.can_write_eof():
            self._close_soon()
        return lingers

    def data_received(self, data: bytes) -> None:
        if self._refused:
            return
        if self._unanswered > 0 or self._unread or len(data) > _PIECE_BYTES or not self._may_write:
            self._unread = memoryview(b"".join([self._unread, data]))
        else:
            self._pass_on(data)
        if self._unread or self._next_step:
            self._advance()

    async def abort(self) -> None:
        self._transport.abort()
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(0)  # for uvicorn to hear of it

    def answered(self) -> None:
        self._line.flush()
        self._unanswered -= 1
        if self._unanswered < 0 and any(name.lower() == b"expect" for name, _ in self._headers):
            self._turn_down(None)  # The body may never come, and the next request would be taken for it.
        if self._unread or self._next_step or self._ended:
            self._advance()

    def _advance(self) -> None:
        while self._unanswered <= 0 and self._may_write and not self._transport.is_closing():
            if step := self._next_step:
                self._next_step = None
                step()
            elif self._unread:
                piece, self._unread = self._unread[:_PIECE_BYTES], self._unread[_PIECE_BYTES:]
                self._pass_on(bytes(piece))
            else:
                if self._ended:
                    self._transport.close()
                break
        self._regulate()

    def _regulate(self) -> None:
        if self._transport.is_closing() or self._ended:
            return
        if not self._refused and (self._unread or self._line.paused):
            self._transport.pause_reading()
        else:
            self._transport.resume_reading()

    def _pass_on(self, piece: bytes) -> None:
        self._unfinished += len(piece)
        before = self._unanswered
        _GATE.set(self)  # for the task that uvicorn starts
        try:
            self._parser.feed_data(piece)
        except httptools.HttpParserUpgrade as offer:
            self._protocol.data_received(piece[: offer.args[0] - 1])  # the requests before this one
            self._decline_upgrade(piece[offer.args[0] :])
        except httptools.HttpParserError:
            if self._unanswered > before:  # The whole requests before the fault are answered first.
                self._line.muted = True
                self._protocol.data_received(piece)
                self._line.muted = False
            self._turn_down(Rejected(400, "the request is not valid HTTP/1.1", "check the scheme and the target"))
        else:
            if self._unfinished <= MAX_REQUEST_HEAD_BYTES:
                self._protocol.data_received(piece)
            else:
                what = "the request line and headers, the trailers or a chunk's extensions"
                self._turn_down(Rejected(431, f"{what} pass {MAX_REQUEST_HEAD_BYTES // 1024} KiB", "send less in them"))

    def on_message_begin(self) -> None:
        self._target, self._headers = b"", []

    def on_url(self, part: bytes) -> None:
        self._target += part

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers.append((name, value))

    def on_headers_complete(self) -> None:
        self._unfinished = 0
        if not self._parser.should_upgrade():
            httptools.parse_url(self._target).path.decode("ascii")  # raises for a target that ASGI cannot carry
            self.header_counts.append(len(self._headers))

    def on_body(self, body: bytes) -> None:
        self._unfinished = 0

    def on_message_complete(self) -> None:
        self._unfinished = 0
        self._unanswered += not self._parser.should_upgrade()

    def _decline_upgrade(self, rest: bytes) -> None:
        """Read the request again as an ordinary one. Java's client offers HTTP/2 on each."""
        method, version = self._parser.get_method(), self._parser.get_http_version().encode()
        if method == b"CONNECT":
            self._turn_down(Rejected(400, "this server is not a proxy", "send requests to it directly"))
            return
        lines = [b"%s: %s\r\n" % pair for pair in self._headers if pair[0].lower() != b"upgrade"]
        head = b"".join([b"%s %s HTTP/%s\r\n" % (method, self._target, version), *lines, b"\r\n"])
        self._unread = memoryview(b"".join([head, rest, self._unread]))
        self._parser, self._next_step = httptools.HttpRequestParser(self), self._reopen

    def _reopen(self) -> None:
        """Replace the protocol that has read most of the offer."""
        self._line.muted = True
        self._protocol.connection_lost(None)
        self._open()

    def _turn_down(self, rejection: Rejected | None) -> None:
        self._refused, self._unread = True, memoryview(b"")
        self._next_step = lambda: self._refuse(rejection)

    def _refuse(self, rejection: Rejected | None) -> None:
        if rejection and self._unanswered == 0:
            answer = rejection.answer()
            headers = map(": ".join, [*framed_headers(answer), ("connection", "close")])
            lines = [f"HTTP/1.1 {answer.status} {HTTPStatus(answer.status).phrase}", *headers, "", ""]
            self._line.write("\r\n".join(lines).encode() + answer.body)
        self._line.flush()
        self._line.writable = False
        if not self._transport.is_closing() and self._transport.can_write_eof():
            with suppress(OSError):  # The client may be gone.
                self._transport.write_eof()
        self._close_soon()

    def _close_soon(self) -> None:
        asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._transport.close)
