"""Clients stay on the proxy, and the proxy stays on its application."""

import gzip
import json

import pytest

from envbuild.capture.proxy.addresses import Move
from tests.capture.proxy.wire import CHUNKED, JSON, answer, call, chunk, head

MOVE = Move("https://app.test", "http://127.0.0.1:9")


@pytest.mark.parametrize(
    ("name", "value", "moved"),
    [
        ("Location", "https://app.test/a?b", "http://127.0.0.1:9/a?b"),
        ("Location", "HTTPS://App.test:443", "http://127.0.0.1:9"),
        ("Location", "//app.test/a", "http://127.0.0.1:9/a"),
        ("Link", "<https://app.test/2>, <https://cdn.test/>", "<http://127.0.0.1:9/2>, <https://cdn.test/>"),
        ("Set-Cookie", "a=secure; secure; domain=.app.test; HttpOnly", "a=secure; HttpOnly"),
        ("Set-Cookie", "__Host-a=1; Secure; Path=/", None),
        ("Location", "https://app.test.example/a", None),
        ("Location", "https://app.test:8443/a", None),
        ("Location", "https://app.test@other.test/", None),
        ("Location", "http://app.test/a", None),
        ("Location", "https://sso.test/?redirect_uri=https://app.test/back", None),
        ("X-Issuer", "https://app.test", None),
    ],
)
def test_only_the_applications_addresses_move_in_headers(name, value, moved):
    assert MOVE.headers([(name.encode(), value.encode())]) == [(name.encode(), (moved or value).encode())]


@pytest.mark.parametrize(
    ("body", "moved"),
    [
        (rb'["https://app.test/a", "https://app.test"]', rb'["http://127.0.0.1:9/a", "http://127.0.0.1:9"]'),
        (rb'["https:\/\/app.test\/a"]', rb'["http:\/\/127.0.0.1:9\/a"]'),
        (rb'["see https://app.test/a", "<a href=\"https://app.test/a\">"]', None),
    ],
)
def test_only_a_string_that_is_an_address_moves_in_json(body, moved):
    assert MOVE.json([], body)[1] == (moved or body)


def test_a_redirect_is_left_to_the_client_and_recorded_as_sent(upstream, recorder):
    upstream.answers["/old"] = answer(b"", f"Location: {upstream.origin}/new", status=302)
    known_as = recorder.url.replace("127.0.0.1", "localhost")

    response, _ = call(recorder.url, "/old", f"Host: {known_as.removeprefix('http://')}")

    assert (response.getheader("Location"), len(upstream.received)) == (f"{known_as}/new", 1)
    assert dict(recorder.transactions()[0].response_headers)["location"] == f"{upstream.origin}/new"


@pytest.mark.parametrize(
    "framed",
    [
        pytest.param(lambda body: answer(body, JSON), id="plain"),
        pytest.param(lambda body: answer(gzip.compress(body), JSON, "Content-Encoding: gzip"), id="gzip"),
        pytest.param(lambda body: head(JSON, CHUNKED) + chunk(body[:16]) + chunk(body[16:]) + chunk(b""), id="chunked"),
    ],
)
def test_an_address_in_json_leads_to_the_proxy_and_returns_as_the_applications(upstream, recorder, framed):
    real = {"url": f"{upstream.origin}/items/1"}
    upstream.answers["/"] = framed(json.dumps(real).encode())

    item = recorder.client.get("/").json()
    recorder.client.put(item["url"], json=item, headers={"Origin": recorder.url, "Referer": f"{recorder.url}/"})

    assert item == {"url": f"{recorder.url}/items/1"}
    put = upstream.received[1]
    assert json.loads(put.body) == real
    assert (put.headers["Origin"], put.headers["Referer"]) == (upstream.origin, f"{upstream.origin}/")
    read, written = recorder.transactions()
    assert read.response_body.data == written.request_body.data == real


@pytest.mark.parametrize(
    ("headers", "exact_bodies"),
    [([JSON], True), ([JSON, "Content-Digest: sha-256=:AA==:"], False), (["Content-Type: text/plain"], False)],
)
def test_bodies_in_which_no_address_moves(upstream, start_recorder, headers, exact_bodies):
    recorder = start_recorder(upstream.origin, exact_bodies=exact_bodies)
    body = json.dumps([upstream.origin, recorder.url]).encode()
    upstream.answers["/"] = answer(body, *headers)

    assert call(recorder.url, "/", *headers, f"Content-Length: {len(body)}", method="POST", body=body)[1] == body
    assert upstream.received[0].body == body


def test_a_base_path_is_part_of_the_address(upstream, start_recorder):
    recorder = start_recorder(f"{upstream.origin}/api/v1/")

    recorder.client.get("items")

    assert recorder.url.endswith("/api/v1")
    assert recorder.entries()[0]["request"]["url"] == f"{upstream.origin}/api/v1/items"


def test_a_token_in_the_base_path_is_not_shown(upstream, start_recorder):
    assert start_recorder(f"{upstream.origin}/rest/q8Zr4LmX2vTb9KwN").url.endswith("/rest/*")


def test_no_call_reaches_another_origin(upstream, recorder, start_upstream):
    other = start_upstream()
    host = other.origin.removeprefix("http://")
    upstream.answers["/away"] = answer(b"", f"Location: {other.origin}/", status=307)

    assert call(recorder.url, f"{other.origin}/")[0].status == 400
    assert call(recorder.url, host, method="CONNECT")[0].status == 400
    assert call(recorder.url, f"@{host}/")[0].status == 400
    assert call(recorder.url, "/here", f"Host: {host}")[0].status == 200
    assert call(recorder.url, "/away")[0].getheader("Location") == f"{other.origin}/"
    assert ([each.target for each in upstream.received], other.received) == (["/here", "/away"], [])


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (["Host: rebound.test"], 403),
        (["Host: 127.0.0.1.rebound.test"], 403),
        (["Origin: https://other.test"], 403),
        (["Origin: null"], 403),
        (["Sec-Fetch-Site: cross-site"], 403),
        (["Connection: Upgrade", "Upgrade: websocket"], 501),
        (["Origin: http://localhost:5173", "Sec-Fetch-Site: cross-site"], 200),
        (["Connection: Upgrade", "Upgrade: h2c"], 200),
    ],
)
def test_who_may_call(upstream, recorder, headers, status):
    assert call(recorder.url, "/", *headers)[0].status == status
    assert len(upstream.received) == len(recorder.entries()) == (status == 200)
