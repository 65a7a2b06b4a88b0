"""An in-memory application behind a real HTTP server on loopback, which keeps a log and can be made to misbehave."""

import json
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

from tests.support.application import Reply

HANG_UP = Reply(0)


@dataclass
class Received:
    method: str
    target: str
    headers: dict
    body: object
    at: float
    status: int = 0

    @property
    def line(self):
        return f"{self.method} {self.target}"

    @property
    def writes(self):
        return self.method not in ("GET", "OPTIONS")


class Served:
    """`interfere` sees each request first. If it returns a `Reply`, the application does not see the request."""

    def __init__(self, application):
        self.application, self.log, self.interfere = application, [], lambda received: None
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.served = self
        self.url = application.origin = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def lines(self, pattern=""):
        return [each.line for each in self.log if re.search(pattern, each.line)]

    def answer(self, received):
        return self.application.handle(received.method, received.target, received.body, received.headers)


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        served, headers = self.server.served, {name.lower(): value for name, value in self.headers.items()}
        text = self.rfile.read(int(headers.get("content-length", 0))).decode()
        body = json.loads(text) if text and "json" in headers["content-type"] else dict(parse_qsl(text)) or None
        served.log.append(received := Received(self.command, self.path, headers, body, time.monotonic()))
        reply = served.interfere(received) or served.answer(received)
        received.status = reply.status
        if reply is not HANG_UP:
            content, media_type = reply.encoded()
            self.send_response(reply.status)
            for name, value in {"content-type": media_type, "content-length": len(content), **reply.headers}.items():
                if value != "":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = respond

    def log_message(self, *_):
        pass
