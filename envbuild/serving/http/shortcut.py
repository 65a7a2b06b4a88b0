"""Answer an ordinary call straight from the parser, in one write.

ASGI's task and its two writes cost more than the engine does (docs/performance.md). Whatever has to wait, for a long
body, a fault's delay, a slow reader or an earlier answer, still goes uvicorn's way, and gets the same answer.
"""

from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE

from envbuild.serving.http.asgi import Application, framed_headers, request_of
from envbuild.serving.http.connection import Connection

_LONGEST_HELD_BODY = 64 * 1024


class ShortcutConnection(Connection):
    _held: bytes | None = None  # the body so far of a request that uvicorn has not been told of

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._application: Application = self.config.app  # type: ignore[assignment]

    def on_headers_complete(self) -> None:
        busy = self.flow.write_paused or not (self.cycle is None or self.cycle.response_complete)
        if busy or self.expect_100_continue or self.parser.should_upgrade() or self.url[:1] != b"/":
            super().on_headers_complete()
        else:
            self.scope["method"], self._held = self.parser.get_method().decode(), b""

    def on_body(self, body: bytes) -> None:
        if self._held is None:
            super().on_body(body)
            return
        self._held += body
        if len(self._held) > _LONGEST_HELD_BODY:
            self._hand_over(self._held)

    def on_message_complete(self) -> None:
        if self._held is not None:
            if self.transport.is_closing() or self._answer(self._held):
                self._held = None
                return
            self._hand_over(self._held)
        super().on_message_complete()

    def _hand_over(self, body: bytes) -> None:
        self._held = None
        super().on_headers_complete()
        super().on_body(body)

    def _answer(self, body: bytes) -> bool:
        scope: Any = self.scope
        url = httptools.parse_url(self.url)
        scope["raw_path"], scope["query_string"] = url.path, url.query
        request = request_of(scope, self._application.origin)
        request.body = body
        answer = self._application.answer_at_once(request)
        if answer is None:
            return False
        last = not self.parser.should_keep_alive() or self.parser.get_http_version() == "1.0"
        lines = "".join([f"{name}: {value}\r\n" for name, value in framed_headers(answer)])
        head = STATUS_LINE[answer.status] + lines.encode() + (b"connection: close\r\n\r\n" if last else b"\r\n")
        self.transport.write(head if request.method == "HEAD" else head + answer.body)
        if last:
            self.transport.close()
        return True
