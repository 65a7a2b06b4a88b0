"""Any worker may accept a request. One for another's sandbox is answered there, by passing ASGI's messages across."""

import asyncio
import itertools
import pickle
import socket
import struct
import zlib
from collections.abc import Mapping
from functools import partial
from typing import Any

from envbuild.serving.http.answers import Rejected
from envbuild.serving.http.asgi import Application, Message, Receive, Send, send_answer
from envbuild.serving.http.control import PREFIX, sandbox_meant
from envbuild.serving.http.sandboxes import DEFAULT, HEADER, key_of

_HEADER = HEADER.encode()
_PREFIX = PREFIX.encode()
_SHORT_BODY_BYTES = 64 * 1024  # sent along unasked
_LENGTH = struct.Struct("!Q")
_CALL, _TO_CALLER, _TO_OWNER = range(3)


def owner_of(name: str, workers: int) -> int:
    return zlib.crc32(key_of(name).encode()) % workers


class Relay:
    """One worker's ASGI application. `peers` has a socket to each of the others, by its number."""

    def __init__(self, application: Application, peers: Mapping[int, socket.socket]) -> None:
        self._application, self._peers = application, peers
        self._links: dict[int, _Link] = {}

    async def connect(self) -> None:
        for number, peer in self._peers.items():
            link = partial(_Link, self._application)
            _, self._links[number] = await asyncio.get_running_loop().create_unix_connection(link, sock=peer)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        sent, path = dict(scope["headers"]), scope["raw_path"]
        name = sent[_HEADER].decode("latin-1") if _HEADER in sent else DEFAULT
        if path.startswith(_PREFIX):
            name = sandbox_meant(path.decode(), name)
        link = self._links.get(owner_of(name, len(self._peers) + 1))
        # MCP's GET reaches no sandbox, and may be a stream without an end.
        if link is None or (scope["method"] != "POST" and self._application.is_mounted(path.decode())):
            await self._application(scope, receive, send)
            return
        declared = int(sent.get(b"content-length", b"").lstrip(b"0") or 0)
        is_short = declared <= _SHORT_BODY_BYTES and b"expect" not in sent and b"transfer-encoding" not in sent
        try:
            answer = await link.call(scope, await receive() if is_short else None, receive)
        except Rejected as rejection:
            await send_answer(rejection.answer(), send)
        else:
            for message in answer:
                await send(message)


class _Link(asyncio.Protocol):
    """Calls in both directions between two workers. The socket has no address, so what it brings can be unpickled."""

    def __init__(self, application: Application) -> None:
        self._application = application
        self._unread = bytearray()
        self._numbers = itertools.count()
        self._awaited: dict[tuple[int, int], asyncio.Future[Any]] = {}
        self._answering: dict[int, asyncio.Task[None]] = {}

    def connection_made(self, transport: Any) -> None:
        self._transport: asyncio.Transport = transport
        self._loop = asyncio.get_running_loop()

    def connection_lost(self, error: Exception | None) -> None:
        for task in self._answering.values():
            task.cancel()
        for future in self._awaited.values():
            if not future.done():
                future.set_exception(_stopped())

    def data_received(self, data: bytes) -> None:
        unread = self._unread
        unread += data
        while len(unread) >= _LENGTH.size and len(unread) >= (end := _LENGTH.size + _LENGTH.unpack_from(unread)[0]):
            kind, number, content = pickle.loads(unread[_LENGTH.size : end])
            del unread[:end]
            if kind == _CALL:
                self._answering[number] = self._loop.create_task(self._answer(number, *content))
            elif not (future := self._awaited.pop((kind, number))).done():
                future.set_result(content)

    async def call(self, scope: Message, first: Message | None, receive: Receive) -> list[Message]:
        """What the other worker's application sends. It is given the body only as it asks, so its limits hold."""
        number = next(self._numbers)
        answer: list[Message] | None = await self._exchange(_CALL, number, (scope, first), _TO_CALLER)
        while answer is None:
            answer = await self._exchange(_TO_OWNER, number, await receive(), _TO_CALLER)
        return answer

    async def _answer(self, number: int, scope: Message, first: Message | None) -> None:
        answer: list[Message] = []
        more = True

        async def receive() -> Message:
            nonlocal first, more
            if not more:
                await self._loop.create_future()  # Only a disconnection could follow, and that is the caller's concern.
            message: Message = first or await self._exchange(_TO_CALLER, number, None, _TO_OWNER)
            first, more = None, message.get("more_body", False)
            return message

        async def send(message: Message) -> None:
            answer.append(message)

        try:
            await self._application(scope, receive, send)
        finally:
            del self._answering[number]
            self._write(_TO_CALLER, number, answer)

    def _exchange(self, kind: int, number: int, content: object, expected: int) -> asyncio.Future[Any]:
        if self._transport.is_closing():
            raise _stopped()
        self._write(kind, number, content)
        future = self._awaited[expected, number] = self._loop.create_future()
        return future

    def _write(self, kind: int, number: int, content: object) -> None:
        if not self._transport.is_closing():
            data = pickle.dumps((kind, number, content))
            self._transport.write(_LENGTH.pack(len(data)) + data)


def _stopped() -> Rejected:
    return Rejected(503, "the worker that holds this sandbox has stopped", "start the server again")
