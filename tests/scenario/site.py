"""A local web application whose pages and answers each test sets for itself."""

import base64
import hashlib
import json
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Received:
    method: str
    target: str
    headers: Message
    body: bytes


class Site:
    def __init__(self):
        self.received = []
        self.on_request = lambda received: None
        self.closing = threading.Event()
        self._answers = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self._server.handle_error = lambda *_: None  # the browser hangs up on purpose in some tests
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        self.page("/", "<h1>Home</h1>")

    def page(self, path, html, **options):
        self.answer(f"GET {path}", "<!doctype html><meta charset=utf-8>" + html, media_type="text/html", **options)

    def answer(self, route, body, *, status=200, media_type="application/json", headers=None, delay=0, stall=False):
        """`delay` holds back the whole answer; `stall` sends all but its last byte, or sends that so many seconds late.

        A header whose value is None is left out.
        """
        data = body if isinstance(body, bytes) else (body if isinstance(body, str) else json.dumps(body)).encode()
        self._answers[route] = (status, {"Content-Type": media_type, **(headers or {})}, data, delay, stall)

    def requests(self, prefix):
        return [each for each in self.received if each.target.startswith(prefix)]

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        site = self.server.site
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.received.append(Received(self.command, self.path, self.headers, body))
        site.on_request(site.received[-1])
        if key := self.headers["Sec-WebSocket-Key"]:
            self._greet_socket(key)
            return
        fallback = (200, {"Content-Type": "application/json"}, b"{}", 0, False)
        status, headers, data, delay, stall = site._answers.get(f"{self.command} {self.path.split('?')[0]}", fallback)
        site.closing.wait(delay)
        if status is None:
            return
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data[:-1] if stall else data)
        if stall and not site.closing.wait(60 if stall is True else stall):
            self.wfile.write(data[-1:])

    def _greet_socket(self, key):
        accept = base64.b64encode(hashlib.sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest())
        head = b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        self.wfile.write(head + b"Sec-WebSocket-Accept: " + accept + b"\r\n\r\n\x81\x05hello")
        self.server.site.closing.wait(60)

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET
