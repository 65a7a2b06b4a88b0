"""The service as an ASGI application."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from functools import lru_cache
from typing import Any

from envbuild.environments.engine.messages import Answer, Request
from envbuild.limits import MAX_REQUEST_BODY_BYTES, MAX_STATE_BYTES
from envbuild.serving.http import browsers
from envbuild.serving.http.answers import Rejected
from envbuild.serving.http.control import PREFIX
from envbuild.serving.http.service import Service, too_large
from envbuild.wire import Pairs

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Handler = Callable[[Message, Receive, Send], Awaitable[None]]

_HOST = re.compile(r"([\w.-]{1,253}|\[[0-9a-fA-F:.]{2,45}\])(:\d{1,5})?", re.ASCII)


class Application:
    """`mounts` are whole paths that another handler answers. A handler may raise `Rejected` before it sends."""

    def __init__(self, service: Service, mounts: Mapping[str, Handler], origin: str = "") -> None:
        self._service = service
        self._mounts = mounts
        self.origin = origin

    def is_mounted(self, path: str) -> bool:
        return path in self._mounts

    def answer_at_once(self, request: Request) -> Answer | None:
        """The answer, or None for a request that may have to wait and so must come through `__call__`.

        The server does not use it. It is kept for callers of release 0.1.
        """
        if self.is_mounted(request.target.partition("?")[0]) or self._service.sandboxes.has_faults(request.headers):
            return None
        return self._service.respond(request)[0]

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        request = request_of(scope, self.origin)
        sent = dict(request.headers)
        try:
            if mounted := self._mounts.get(request.target.partition("?")[0]):
                page = self._allowed_page(sent)
                if page and request.method == "OPTIONS" and "access-control-request-method" in sent:
                    return await send_answer(browsers.preflight(page, sent), send)
                return await mounted(scope, receive, _granting(send, page) if page else send)
            if request.method != "GET" or "content-length" in sent or "transfer-encoding" in sent:
                limit = MAX_REQUEST_BODY_BYTES
                if request.method == "PUT" and request.target.startswith(PREFIX):
                    self._service.trust.require_control(request.headers)  # before a stranger's body is read
                    limit = MAX_STATE_BYTES
                request.body = await read_body(receive, limit, sent.get("content-length"))
            answer, delay = self._service.respond(request, sent)
        except Rejected as rejection:
            answer, delay = rejection.answer(), 0
            if page := self._allowed_page(sent):  # The service grants its own answers.
                answer.headers = browsers.with_cors(answer.headers, page)
        if delay:
            await asyncio.sleep(delay)
        await send(_start_of(answer))
        return await send({"type": "http.response.body", "body": answer.body})

    def _allowed_page(self, sent: dict[str, str]) -> str | None:
        return sent["origin"] if "origin" in sent and self._service.trust.allows_origin(sent["origin"]) else None


def _granting(send: Send, page: str) -> Send:
    """`send`, with the headers that let a page of this origin read the answer."""

    async def granting(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = tuple((name.decode("latin-1"), value.decode("latin-1")) for name, value in message["headers"])
            granted = browsers.with_cors(headers, page)
            message["headers"] = [(name.encode(), value.encode("latin-1", "replace")) for name, value in granted]
        await send(message)

    return granting


def request_of(scope: Message, origin: str = "") -> Request:
    """The request without its body. Unless `origin` is given, the server is at whatever address the client used."""
    headers = tuple([(name.decode("latin-1"), value.decode("latin-1")) for name, value in scope["headers"]])
    target = scope["raw_path"] + b"?" + scope["query_string"] if scope["query_string"] else scope["raw_path"]
    if not origin:
        host = ""
        for name, value in headers:
            if name == "host":
                host = value
                break
        origin = _origin(scope["scheme"], host, scope["server"])
    return Request(scope["method"], target.decode(errors="replace"), headers, b"", origin)


@lru_cache(maxsize=64)
def _origin(scheme: str, host: str, server: tuple[str, int]) -> str:
    # The origin is written into pages and headers, so a Host that is not one is not repeated.
    return f"{scheme}://{host}" if _HOST.fullmatch(host) else origin_of(scheme, *server)


def origin_of(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


async def read_body(receive: Receive, limit: int, declared: str | None = None) -> bytes:
    """`declared` is the request's Content-Length."""
    if declared and int(declared.lstrip("0") or 0) > limit:
        raise too_large(limit)
    chunks, size = [], 0
    while True:
        message = await receive()
        if message["type"] != "http.request":
            raise Rejected(400, "the connection closed before the body ended")
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if size > limit:
            raise too_large(limit)
        if not message.get("more_body"):
            return b"".join(chunks)


def framed_headers(answer: Answer) -> Pairs:
    length = len(answer.body) if answer.length is None else answer.length
    return answer.headers if answer.status in (204, 304) else (*answer.headers, ("content-length", str(length)))


def _start_of(answer: Answer) -> Message:
    headers = [(name.encode(), value.encode()) for name, value in framed_headers(answer)]
    return {"type": "http.response.start", "status": answer.status, "headers": headers}


async def send_answer(answer: Answer, send: Send) -> None:
    await send(_start_of(answer))
    await send({"type": "http.response.body", "body": answer.body})
