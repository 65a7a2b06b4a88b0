"""What goes through the proxy arrives as it was sent, and is recorded as the application saw it."""

import gzip
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import brotli
import httpx
import pytest
import trustme

from envbuild.limits import MAX_BODY_BYTES
from tests.capture.proxy.wire import CHUNKED, JSON, PATIENCE, answer, call, chunk, head

BINARY = bytes(range(256)) * 1000
TEXT = b'{"name":  "Cr\xc3\xa8me"}'
GZIPPED, BROTLI = gzip.compress(TEXT), brotli.compress(TEXT)


@pytest.mark.parametrize(
    ("given", "passed", "recorded"),
    [
        pytest.param(answer(BINARY, "Content-Type: application/x-thing"), BINARY, BINARY, id="binary"),
        pytest.param(answer(GZIPPED, JSON, "Content-Encoding: gzip"), GZIPPED, TEXT, id="gzip"),
        pytest.param(answer(BROTLI, JSON, "Content-Encoding: br"), BROTLI, TEXT, id="brotli"),
        pytest.param(head(JSON, CHUNKED) + chunk(TEXT[:5]) + chunk(TEXT[5:]) + chunk(b""), TEXT, TEXT, id="chunked"),
        pytest.param(head(CHUNKED, "Content-Length: 3") + chunk(TEXT) + chunk(b""), TEXT, TEXT, id="false-length"),
        pytest.param(head(JSON) + TEXT, TEXT, TEXT, id="ended-by-closing"),
    ],
)
def test_an_answer_keeps_its_bytes(upstream, recorder, given, passed, recorded):
    upstream.answers["/"] = given

    assert call(recorder.url, "/")[1] == passed
    (transaction,) = recorder.transactions()
    assert (transaction.origin, transaction.response_body.raw) == (upstream.origin, recorded)


@pytest.mark.parametrize(
    ("headers", "wire", "arrived", "recorded"),
    [
        pytest.param([f"Content-Length: {len(BINARY)}", "Expect: 100-continue"], BINARY, BINARY, BINARY, id="binary"),
        pytest.param([JSON, CHUNKED], chunk(TEXT[:5]) + chunk(TEXT[5:]) + chunk(b""), TEXT, TEXT, id="chunked"),
        pytest.param([JSON, "Content-Encoding: br", f"Content-Length: {len(BROTLI)}"], BROTLI, BROTLI, TEXT, id="br"),
        pytest.param([f"Content-Length: {len(TEXT)}", "Connection: content-length"], TEXT, TEXT, TEXT, id="hop-length"),
    ],
)
def test_a_request_keeps_its_bytes(upstream, recorder, headers, wire, arrived, recorded):
    call(recorder.url, "/", *headers, method="POST", body=wire)

    assert [each.body for each in upstream.received] == [arrived]
    assert recorder.transactions()[0].request_body.raw == recorded


def test_an_upload_keeps_its_bytes(upstream, recorder):
    request = recorder.client.build_request("POST", "/", data={"title": "Tide"}, files={"file": ("a.bin", BINARY)})
    sent = request.read()
    recorder.client.send(request)

    assert upstream.received[0].body == sent
    fields = recorder.transactions()[0].request_body.data
    assert (fields["title"], fields["file"]["size"]) == ("Tide", len(BINARY))


@pytest.mark.parametrize("target", ["/a%2Fb/%7e%c3%A8?q=a+b%20c&q=%2f&flag", "/a/../b//c/./", "//localhost/x", "/@x"])
def test_a_target_is_kept_as_sent(upstream, recorder, target):
    call(recorder.url, target)

    assert [each.target for each in upstream.received] == [target]
    assert recorder.entries()[0]["request"]["url"] == upstream.origin + target


@pytest.mark.parametrize(("method", "status"), [("HEAD", 200), ("DELETE", 204), ("GET", 304)])
def test_an_answer_without_a_body_keeps_its_headers(upstream, recorder, method, status):
    upstream.answers["/"] = head(JSON, "Content-Encoding: gzip", "Content-Length: 77", status=status)

    response = recorder.client.request(method, "/")

    assert (response.status_code, response.headers["content-length"], response.content) == (status, "77", b"")
    assert recorder.client.get("/next").json() == {}
    recorded = recorder.entries()[0]["response"]
    assert (recorded["status"], recorded["content"]["size"]) == (status, 0)


def test_headers_pass_but_for_hop_by_hop_ones_and_nothing_is_added(
    upstream, start_upstream, start_recorder, monkeypatch
):
    bystander = start_upstream()
    for variable in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(variable, bystander.origin)
    monkeypatch.setenv("no_proxy", "")
    recorder = start_recorder(upstream.origin)
    hops = ["Connection: X-Hop", "X-Hop: 1", "Keep-Alive: timeout=5"]
    upstream.answers["/"] = answer(b"", "Set-Cookie: a=1", "Set-Cookie: b=2; Path=/", *hops)

    for _ in range(2):
        response, _ = call(recorder.url, "/", "X-Tag: a", "X-Tag: b", "TE: trailers", "Proxy-Authorization: x", *hops)

    assert response.getheaders() == [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2; Path=/"), ("Content-Length", "0")]
    host = upstream.origin.removeprefix("http://")
    assert upstream.received[1].headers.items() == [("host", host), ("x-tag", "a"), ("x-tag", "b")]
    assert bystander.received == []


@pytest.mark.parametrize("media_type", ["text/event-stream", "application/json"])
def test_a_stream_is_passed_on_before_it_ends(upstream, recorder, media_type):
    def stream(request):
        yield head(f"Content-Type: {media_type}", CHUNKED) + chunk(b"[1]\n")
        upstream.released.wait()
        yield chunk(b"[2]\n") + chunk(b"")

    upstream.answers["/"] = stream
    with recorder.client.stream("GET", "/") as response:
        lines = response.iter_lines()
        assert next(lines) == "[1]"
        upstream.released.set()
        assert list(lines) == ["[2]"]
    assert recorder.entries()[0]["response"]["content"]["text"] == "[1]\n[2]\n"


def test_an_endless_stream_is_closed_when_its_client_leaves(upstream, recorder):
    closed = threading.Event()

    def endless(request):
        yield head(CHUNKED)
        try:
            while not upstream.released.wait(0.01):
                yield chunk(b"tick\n")
        finally:
            closed.set()

    upstream.answers["/"] = endless
    with recorder.client.stream("GET", "/") as response:
        next(response.iter_lines())

    assert closed.wait(PATIENCE)


def test_calls_run_side_by_side(upstream, recorder):
    together = threading.Barrier(20, timeout=PATIENCE)

    def when_all_are_here(request):
        together.wait()
        yield answer({"path": request.target})

    upstream.answers["*"] = when_all_are_here
    paths = [f"/{number}" for number in range(together.parties)]
    with ThreadPoolExecutor(len(paths)) as pool:
        assert [each.json()["path"] for each in pool.map(recorder.client.get, paths)] == paths
    assert {each.path: each.response_body.data["path"] for each in recorder.transactions()} == {p: p for p in paths}


def test_an_unreachable_application_gives_a_502_that_is_not_recorded(start_recorder):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        recorder = start_recorder(origin := f"http://127.0.0.1:{closed.getsockname()[1]}")
        response, _ = recorder.client.get("/"), recorder.client.get("/again")

    assert response.status_code == 502
    assert f"no answer from {origin}: connection refused" in response.json()["error"]
    assert sum("connection refused" in line for line in recorder.lines) == 1
    assert recorder.entries() == []


@pytest.mark.parametrize("given", [head("Set-Cookie sid=Zk29dj3Hs8a0"), head(status=999), lambda request: []])
def test_what_is_no_answer_gives_a_502_that_quotes_nothing(upstream, recorder, given):
    upstream.answers["/"] = given

    response = recorder.client.get("/")

    assert (response.status_code, recorder.entries()) == (502, [])
    assert "Zk29" not in response.text + "".join(recorder.lines)


@pytest.mark.parametrize("given", [answer({"id": 1})[:-2], head(JSON, CHUNKED) + chunk(b"[1]")])
def test_a_broken_answer_is_broken_for_the_client_and_has_no_recorded_body(upstream, recorder, given):
    upstream.answers["/"] = given

    with pytest.raises(httpx.RemoteProtocolError):
        recorder.client.get("/")
    assert recorder.transactions()[0].response_body.kind == "unknown"
    assert "warning: an answer is recorded without its body: it did not end" in recorder.lines


@pytest.mark.parametrize(
    ("pack", "header"),
    [
        pytest.param(bytes, JSON, id="large"),
        pytest.param(gzip.compress, "Content-Encoding: gzip", id="large-once-decoded"),
        pytest.param(gzip.compress, "Content-Type: application/gzip", id="large-archive"),
        pytest.param(lambda large: TEXT, "Content-Encoding: private", id="unknown-coding"),
    ],
)
def test_a_body_that_cannot_be_searched_is_passed_on_but_not_kept(upstream, recorder, pack, header):
    body = pack(bytes(MAX_BODY_BYTES + 1))
    upstream.answers["/"] = answer(body, header)

    assert call(recorder.url, "/", header, f"Content-Length: {len(body)}", method="PUT", body=body)[1] == body
    assert upstream.received[0].body == body
    (transaction,) = recorder.transactions()
    assert (transaction.request_body.kind, transaction.response_body.kind) == ("unknown", "unknown")
    assert sum("without its body" in line for line in recorder.lines) == 2


def test_https_needs_a_trusted_certificate(start_upstream, start_recorder, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    upstream = start_upstream(tls)
    upstream.answers["/"] = answer({}, "Set-Cookie: theme=dark; Secure; Domain=app.test; Path=/")
    assert "certificate is not trusted" in start_recorder(upstream.origin).client.get("/").json()["error"]

    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    recorder = start_recorder(upstream.origin)
    for _ in range(2):
        recorder.client.get("/")

    assert upstream.received[1].headers["Cookie"] == "theme=dark"
    first = recorder.transactions()[0]
    assert first.origin == upstream.origin
    assert dict(first.response_headers)["set-cookie"] == "theme=dark; Secure; Domain=app.test; Path=/"
