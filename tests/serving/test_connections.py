"""What a connection may send, in any pieces, and what the server holds of it."""

import asyncio
import re
import socket
import threading
import time
from unittest.mock import Mock

import pytest
import uvicorn

from envbuild.limits import MAX_REQUEST_HEAD_BYTES
from envbuild.serving.http.connection import Connection
from envbuild.serving.http.gate import Gate
from envbuild.testing import serve
from tests.serving.sockets import connected, exchange, statuses, until_closed

READ = b"GET /notes/1 HTTP/1.1\r\n\r\n"
LAST = b"GET /notes/3 HTTP/1.1\r\nConnection: close\r\n\r\n"
CREATE = b'POST /notes HTTP/1.1\r\nContent-Length: 16\r\n\r\n{"title":"Milk"}'
CHUNKED = b'POST /notes HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n10\r\n{"title":"Milk"}\r\n'
OFFER = b"HTTP/1.1\r\nConnection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\n"
TOO_MUCH = 2 * MAX_REQUEST_HEAD_BYTES


def test_heads_that_each_end_in_a_later_packet_do_not_add_up(url):
    one = b"GET /notes/1 HTTP/1.1\r\nUser-Agent: " + b"a" * 4000 + b"\r\n\r\n"
    with connected(url) as connection:
        connection.sendall(one[:10])
        received = b""
        for _ in range(count := TOO_MUCH // len(one)):
            connection.sendall(one[10:] + one[:10])
            received += connection.recv(65536)
        connection.sendall(LAST[10:])
        assert statuses(received + until_closed(connection)) == [200] * count + [404]


def test_a_head_of_the_stated_size_is_taken_after_any_other(url):
    head = b"GET /notes/1 HTTP/1.1\r\nX: %s\r\n\r\n"
    largest = head % (b"a" * (MAX_REQUEST_HEAD_BYTES - len(head % b"")))
    assert statuses(exchange(url, CREATE + largest + READ + largest + LAST)) == [201, 200, 200, 200, 200]


def test_a_long_pipeline_is_answered_in_order(url):
    received = exchange(url, CREATE * 500 + LAST)
    assert re.findall(rb'"id":(\d+)', received) == [b"%d" % number for number in (*range(3, 503), 3)]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        pytest.param(b"GET / HTTP/1.1\r\nX: " + b"a" * TOO_MUCH, 431, id="one-header"),
        pytest.param(b"GET / HTTP/1.1\r\n" + b"X: a\r\n" * (TOO_MUCH // 6) + b"\r\n", 431, id="many-headers"),
        pytest.param(b"GET /" + b"a" * TOO_MUCH, 431, id="endless-target"),
        pytest.param(b"\r\n" * TOO_MUCH, 431, id="blank-lines"),
        pytest.param(CHUNKED + b"0\r\n" + b"X: a\r\n" * (TOO_MUCH // 6) + b"\r\n", 431, id="trailers"),
        pytest.param(CHUNKED + b"1;x=" + b"a" * TOO_MUCH, 431, id="chunk-extension"),
        pytest.param(b"GET /" + b"a" * 70_000 + b" HTTP/1.1\r\n\r\n", 400, id="long-target"),
        pytest.param(b"GET http://notes.example HTTP/1.1\r\n\r\n", 400, id="no-path"),
        pytest.param(CHUNKED + b"zz\r\n", 400, id="bad-chunk"),
        pytest.param(b"nonsense\r\n\r\n", 400, id="not-http"),
    ],
)
def test_a_refusal_follows_the_answers_before_it_and_writes_nothing(http, url, raw, expected):
    received = exchange(url, READ + READ + raw)
    assert statuses(received) == [200, 200, expected]
    assert b'"error": "rejected"' in received
    assert http.get("/notes/3").status_code == 404


@pytest.mark.parametrize("line", [b"POST /notes", b"PUT /__envbuild/state", b"POST /agentenv", b"POST /mcp"])
@pytest.mark.parametrize("expectation", [b"", b"Expect: 100-continue\r\n"])
def test_a_declared_oversize_body_is_refused_before_it_is_sent(url, line, expectation):
    with connected(url) as connection:
        connection.sendall(line + b" HTTP/1.1\r\nContent-Length: 9999999999\r\n" + expectation + b"\r\n")
        # One who waited to be asked for the body does not send it, so nothing else can follow.
        assert statuses(until_closed(connection) if expectation else connection.recv(65536)) == [413]


def test_a_client_that_waits_is_asked_for_its_body(url):
    with connected(url) as connection:
        connection.sendall(b"POST /notes HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 16\r\n\r\n")
        assert statuses(connection.recv(65536)) == [100]
        connection.sendall(b'{"title":"Milk"}' + LAST)
        assert statuses(until_closed(connection)) == [201, 200]


def test_a_trailer_is_not_a_header(url):
    assert statuses(exchange(url, CHUNKED + b"0\r\nX-Envbuild-Sandbox: other\r\n\r\n" + LAST)) == [201, 200]


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_offers_of_an_upgrade_are_ignored_in_any_pieces(url, size):
    offers = [each.replace(b"HTTP/1.1\r\n", OFFER) for each in (CREATE, CHUNKED + b"0\r\n\r\n", READ)]
    raw = READ + b"".join(offers) + LAST
    with connected(url) as connection:
        for start in range(0, len(raw), size):
            connection.sendall(raw[start : start + size])
        assert statuses(until_closed(connection)) == [200, 201, 201, 200, 200]


def test_a_client_that_has_stopped_sending_is_answered(url):
    with connected(url) as connection:
        connection.sendall(CREATE + READ)
        connection.shutdown(socket.SHUT_WR)
        assert statuses(until_closed(connection)) == [201, 200]


def test_a_client_that_leaves_its_pipeline_causes_no_error(http, url, caplog):
    http.post("/__envbuild/faults", json={"operation": "get_note", "delay": 0.01, "times": 3})
    with connected(url) as connection:
        connection.sendall(READ * 50)
        connection.recv(1)
    http.get("/notes/1")
    http.get("/notes/1")
    assert caplog.records == []


@pytest.mark.anyio
@pytest.mark.parametrize("reads", [True, False], ids=["answers-are-slow", "client-never-reads"])
async def test_requests_are_not_taken_in_faster_than_they_are_answered(reads):
    server, transport = Mock(asyncio.Protocol), Mock(asyncio.Transport, **{"is_closing.return_value": False})
    connection = Gate(lambda: server)
    connection.connection_made(transport)
    connection.data_received(READ * 10_000)
    taken = server.data_received.call_args[0][0].count(READ)
    if not reads:
        connection.pause_writing()
    for _ in range(taken - 1 if reads else taken):
        connection.answered()
    server.connection_made.call_args[0][0].resume_reading()  # as uvicorn does after each answer

    assert 0 < taken < 1000
    assert (server.data_received.call_count, transport.resume_reading.called) == (1, False)
    connection.answered() if reads else connection.resume_writing()
    await asyncio.sleep(0)
    assert server.data_received.call_count == 2


def test_stopping_under_a_delayed_call_is_no_error_of_the_application(sandbox, caplog):
    sandbox.add_fault("get_note", delay=600)
    with serve(sandbox) as url:
        connection = connected(url)
        connection.sendall(READ)
        while not sandbox.requests():
            time.sleep(0.01)
    with connection:
        assert until_closed(connection) == b""
    assert [record for record in caplog.records if record.exc_info] == []


def test_a_program_may_give_its_own_uvicorn_the_connection_class():
    async def echo(scope, receive, send):
        body = (await receive())["body"]
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"%d" % len(body))]})
        await send({"type": "http.response.body", "body": body})

    server = uvicorn.Server(uvicorn.Config(echo, http=Connection, lifespan="off", ws="none", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        url = f"http://127.0.0.1:{listening.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listening],))
        thread.start()
        try:
            offered = exchange(url, b"POST /notes " + OFFER + b"Content-Length: 4\r\n\r\nMilk" + LAST)
            too_long = exchange(url, b"GET / HTTP/1.1\r\nX: " + b"a" * TOO_MUCH)
        finally:
            server.should_exit = True
            thread.join()

    assert (statuses(offered), b"Milk" in offered, statuses(too_long)) == ([200, 200], True, [431])
