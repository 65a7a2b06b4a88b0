"""An application that answers with the very bytes that a test gives it, and a recorder in front of it."""

import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from envbuild.capture.proxy.run import record_through_proxy
from envbuild.capture.read import read_capture
from tests.capture.proxy.wire import PATIENCE, answer
from tests.scenario.site import Received


class Upstream(ThreadingHTTPServer):
    """`answers` holds, by path, an answer's bytes or a function of the request that yields them in pieces."""

    request_queue_size = 128

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.answers, self.received, self.released = {}, [], threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        pass  # the proxy hangs up on purpose in some tests

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while self.headers["Transfer-Encoding"] and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:-2]
        if self.headers["Transfer-Encoding"]:
            self.rfile.readline()
        request = Received(self.command, self.requestline.split()[1], self.headers, body)
        self.server.received.append(request)
        given = self.server.answers.get(request.target.partition("?")[0]) or self.server.answers.get("*") or answer({})
        for piece in given(request) if callable(given) else [given]:
            self.wfile.write(piece)

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET


class Recorder:
    """The proxy on a thread of this process."""

    def __init__(self, url, path, stack, **options):
        self.path, self.lines, self._stop, address = path, [], threading.Event(), Future()
        told = {"listening": address.set_result, "progress": self.lines.append, "stop": self._stop}
        self._har = stack.enter_context(ThreadPoolExecutor(1)).submit(record_through_proxy, url, **told, **options)
        stack.callback(self._stop.set)
        self.url = address.result(PATIENCE)
        self.client = stack.enter_context(httpx.Client(base_url=self.url, trust_env=False, timeout=PATIENCE))

    def entries(self):
        self._stop.set()
        self.path.write_text(json.dumps(har := self._har.result(PATIENCE)))
        return har["log"]["entries"]

    def transactions(self):
        self.entries()
        return read_capture(self.path).transactions


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start_upstream(stack):
    return lambda tls=None: stack.enter_context(Upstream(tls))


@pytest.fixture
def upstream(start_upstream):
    return start_upstream()


@pytest.fixture
def start_recorder(stack, tmp_path):
    return lambda url, **options: Recorder(url, tmp_path / "app.har", stack, **options)


@pytest.fixture
def recorder(upstream, start_recorder):
    return start_recorder(upstream.origin)


@pytest.fixture
def start_command(stack):
    """Starts `envbuild ...`, and gives the process and the address that it prints."""

    def start(*arguments):
        command = [sys.executable, "-m", "envbuild", *map(str, arguments)]
        process = stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        stack.callback(process.send_signal, signal.SIGTERM)
        return process, process.stdout.readline().split()[-1]

    return start
