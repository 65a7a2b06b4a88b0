"""uvicorn's HTTP/1.1 connection, with a limit on a request's head and with offers of another protocol ignored."""

from http import HTTPStatus

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from envbuild.limits import MAX_REQUEST_HEAD_BYTES
from envbuild.serving.http.answers import Rejected


class Connection(HttpToolsProtocol):
    _unfinished_head = 0

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        while data:
            try:
                self.parser.feed_data(data)
                break
            except httptools.HttpParserUpgrade as upgrade:
                data = self._without_upgrade(data[upgrade.args[0] :])
            except httptools.HttpParserError:
                self._turn_down(Rejected(400, "the request is not valid HTTP/1.1", "check the scheme and the target"))
                return
        if self.scope is None or "method" in self.scope:
            self._unfinished_head = 0
            return
        self._unfinished_head += len(data)
        if self._unfinished_head > MAX_REQUEST_HEAD_BYTES:
            limit = f"{MAX_REQUEST_HEAD_BYTES // 1024} KiB"
            self._turn_down(Rejected(431, f"the request line and headers pass {limit}", "send less in them"))

    def _should_upgrade(self) -> bool:
        """The parser stops at the head of a request that offers an upgrade. This keeps that head from being served."""
        return True

    def _without_upgrade(self, rest: bytes) -> bytes:
        """The request again as an ordinary one. Java's client offers HTTP/2 on each, and its body would be lost."""
        method = self.scope["method"]
        if method == "CONNECT":
            self._turn_down(Rejected(400, "this server is not a proxy", "send requests to it directly"))
            return b""
        self.parser = httptools.HttpRequestParser(self)
        lines = [b"%s: %s\r\n" % pair for pair in self.headers if pair[0] != b"upgrade"]
        return b"".join([b"%s %s HTTP/1.1\r\n" % (method.encode(), self.url), *lines, b"\r\n", rest])

    def _turn_down(self, rejection: Rejected) -> None:
        answer = rejection.answer()
        headers = [*answer.headers, ("content-length", str(len(answer.body))), ("connection", "close")]
        lines = [f"HTTP/1.1 {answer.status} {HTTPStatus(answer.status).phrase}", *map(": ".join, headers), "", ""]
        self.transport.write("\r\n".join(lines).encode() + answer.body)
        self.transport.close()
