import gzip
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from envbuild.environments.engine.messages import Request
from envbuild.limits import MAX_REQUEST_BODY_BYTES, MAX_REQUEST_HEAD_BYTES
from tests.serving.sockets import exchange

JSON = {"content-type": "application/json"}


def test_answers_name_the_server_where_the_recorded_origin_stood(http, url):
    made = http.post("/notes", json={"title": "Milk"})
    assert made.headers["location"] == made.json()["url"] == f"{url}/notes/3"
    assert http.get("/notes/3", headers={"host": "alias.test:81"}).json()["url"] == "http://alias.test:81/notes/3"
    assert http.get("/notes/3", headers={"host": '"><b>'}).json()["url"] == f"{url}/notes/3"


def test_a_withheld_call_and_a_withheld_field_say_so(http):
    refused = http.get("/unheard-of")
    assert (refused.status_code, refused.headers["x-envbuild-source"]) == (501, "withheld")
    http.post("/notes", json={"title": "Milk"})
    assert http.get("/notes/3/score").headers["x-envbuild-withheld"] == "/score"


def test_head_has_the_length_of_the_body_that_it_leaves_out(http):
    head = http.head("/notes")
    assert (head.content, int(head.headers["content-length"])) == (b"", len(http.get("/notes").content))


def test_a_cookie_belongs_to_the_stand_in(http, client):
    plain = http.post("/session", data={"user": "ada"})
    assert plain.headers["set-cookie"] == "sid=stand-in; Path=/; HttpOnly"
    assert "strict-transport-security" not in plain.headers
    secure = client.post("/session", data={"user": "ada"})
    assert secure.headers["set-cookie"] == "sid=stand-in; Path=/; Secure; SameSite=None; HttpOnly"


@pytest.mark.parametrize(
    ("origin", "granted"),
    [
        ("http://localhost:5173", True),
        ("https://notes.example", True),
        ("https://other.example", False),
        ("null", False),
    ],
)
def test_cors_is_granted_to_loopback_and_recorded_origins(http, origin, granted):
    asked = {"origin": origin, "access-control-request-method": "POST", "access-control-request-headers": "x-a"}
    for answer in (http.options("/session", headers=asked), http.post("/session", headers={"origin": origin})):
        assert answer.headers.get_list("access-control-allow-origin") == ([origin] if granted else [])


def test_a_compressed_or_chunked_body_is_read(http):
    packed = http.post("/notes", content=gzip.compress(b'{"title": "a"}'), headers={"content-encoding": "gzip", **JSON})
    chunked = http.post("/notes", content=iter([b'{"tit', b'le": "b"}']), headers=JSON)
    assert [packed.json()["title"], chunked.json()["title"]] == ["a", "b"]


@pytest.mark.parametrize(
    ("make", "coding", "expected"),
    [
        pytest.param(lambda: b" " * (MAX_REQUEST_BODY_BYTES + 1), "identity", 413, id="large"),
        pytest.param(lambda: gzip.compress(b" " * (MAX_REQUEST_BODY_BYTES + 1), 1), "gzip", 413, id="large-unpacked"),
        pytest.param(lambda: b"{}", "gzip", 400, id="not-gzip"),
    ],
)
def test_a_body_that_cannot_be_taken_is_refused(http, make, coding, expected):
    assert http.post("/notes", content=make(), headers={"content-encoding": coding}).status_code == expected


def test_an_offer_of_http2_does_not_cost_the_body(http):
    head = (
        b"POST /notes HTTP/1.1\r\nHost: h\r\nConnection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nContent-Length: 16"
    )
    after = b"GET /notes/3 HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n"
    received = exchange(http.base_url, head + b'\r\n\r\n{"title":"Milk"}' + after)
    assert re.findall(rb"HTTP/1.1 (\d+)", received) == [b"201", b"200"]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        pytest.param(b"\x16\x03\x01\x02\x00", 400, id="tls-hello"),
        pytest.param(b"GET /\xff HTTP/1.1\r\n", 400, id="raw-byte-in-path"),
        pytest.param(b"GET /notes/%ff%00% HTTP/1.1\r\n", 404, id="broken-escapes"),
        pytest.param(b"GET /notes HTTP/1.0\r\nX: \xff\r\n", 200, id="no-host"),
        pytest.param(b"GET http://notes.example/notes HTTP/1.1\r\n", 200, id="absolute-target"),
        pytest.param(b"OPTIONS * HTTP/1.1\r\n", 501, id="asterisk"),
        pytest.param(b"CONNECT notes.example:443 HTTP/1.1\r\n", 400, id="connect"),
        pytest.param(b"POST /notes HTTP/1.1\r\nContent-Length: -1\r\n", 400, id="negative-length"),
        pytest.param(
            b"GET /notes HTTP/1.1\r\nX-Envbuild-Sandbox: " + b"a" * 300 + b"\r\n", 400, id="long-sandbox-name"
        ),
        pytest.param(b"GET / HTTP/1.1\r\nX: " + b"a" * 3 * MAX_REQUEST_HEAD_BYTES + b"\r\n", 431, id="long-head"),
        pytest.param(b"POST /mcp HTTP/1.1\r\n", 400, id="empty-mcp"),
    ],
)
def test_a_malformed_request_gets_a_plain_answer(http, raw, expected):
    received = exchange(http.base_url, raw + b"Connection: close\r\n\r\n")
    assert received.startswith(b"HTTP/1.1 %d " % expected)
    assert b"x-envbuild-source: " in received


def test_a_body_that_is_cut_short_writes_nothing(http):
    with socket.create_connection((http.base_url.host, http.base_url.port)) as connection:
        connection.sendall(b'POST /notes HTTP/1.1\r\nContent-Length: 99\r\n\r\n{"title":"Milk"}')
    assert [len(http.get("/notes").json()) for _ in range(2)] == [2, 2]


def test_a_delay_holds_up_no_other_call(http):
    http.post("/__envbuild/faults", json={"operation": "get_note", "delay": 1})
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(http.get, "/notes/1")
        while not http.get("/__envbuild/requests").json()["requests"]:
            pass
        assert (http.get("/notes").status_code, slow.done()) == (200, False)
        assert slow.result().status_code == 200


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["title", "done", "_method", "query", ""]), inner),
    max_leaves=6,
)


@settings(max_examples=150, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    method=st.sampled_from(["GET", "POST", "PATCH", "DELETE"]),
    path=st.sampled_from(["/notes", "/notes/1", "/notes/", "/notes?limit=", "/notes?done[", ""]),
    tail=st.just("") | st.text(max_size=6),
    body=VALUES,
)
def test_no_call_meets_a_bug_or_leaves_half_a_write(environment, method, path, tail, body):
    sandbox = environment.sandbox()
    answer = sandbox.handle(Request.build(method, path + tail, json=body))
    assert b"envbuild failed" not in answer.body
    assert answer.status < 400 or sandbox.state() == environment.sandbox().state()


def test_pipelined_answers_keep_their_order_past_a_delay(http):
    http.post("/__envbuild/faults", json={"operation": "create_note", "delay": 0.05})
    create = b'POST /notes HTTP/1.1\r\nContent-Length: 16\r\n\r\n{"title":"Milk"}'
    after = b"DELETE /notes/3 HTTP/1.1\r\n\r\nGET /notes/3 HTTP/1.1\r\nConnection: close\r\n\r\n"
    received = exchange(http.base_url, b"GET /notes/1 HTTP/1.1\r\n\r\n" + create + after)
    assert re.findall(rb"HTTP/1.1 (\d+)", received) == [b"200", b"201", b"204", b"404"]
