"""Each way in which real HAR files deviate, and the right result."""

import gzip
import json
import sys
import zlib

import brotli
import pytest

from envbuild.wire import first
from tests.capture.readers.fixtures import JSON, SHOP, b64, entry, har, read

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PLAIN = b'{"id":1}'
GZIPPED = gzip.compress(PLAIN)
PNG = b"\x89PNG\r\n\x1a\n\x00\xff"
FORM = "application/x-www-form-urlencoded"


def only(tmp_path, **fields):
    (transaction,) = read(tmp_path, har(entry(**fields))).transactions
    return transaction


def coded(raw, coding):
    return {"text": b64(raw), "content": {"encoding": "base64", "size": -1}, "answered": {"Content-Encoding": coding}}


def chunks(*pieces):
    return {"text": json.dumps(pieces), "answered": {"content-encoding": "gzip"}}


@pytest.mark.parametrize(
    ("times", "order"),
    [
        pytest.param(["2030-01-01T10:00:02Z", "2030-01-01T10:00:01Z"], [1, 0], id="unsorted"),
        pytest.param(["2030-01-01T10:00:00Z", "2030-01-01T11:00:00.1234567+02:00"], [1, 0], id="by-instant"),
        pytest.param(["2030-01-01T10:00:00Z"] * 3, [0, 1, 2], id="stable"),
        pytest.param([None, "", "soon"], [0, 1, 2], id="no-usable-time"),
        pytest.param(["2030-01-02T00:00:00Z", None, "2030-01-01T00:00:00Z"], [2, 0, 1], id="one-time-missing"),
    ],
)
def test_entries_are_ordered_by_start(tmp_path, times, order):
    capture = read(tmp_path, har(*(entry(startedDateTime=time) for time in times)))
    assert [each.entry for each in capture.transactions] == order


def test_minus_one_is_unknown(tmp_path):
    transaction = only(tmp_path, time=-1, content={"size": -1}, _error=None, _webSocketMessages=None)
    assert (transaction.elapsed, transaction.response_body.data) == (None, {"id": 1})


@pytest.mark.parametrize(
    ("odd", "reason", "warning"),
    [
        (entry(status=0, response={"content": {}}), "no answer", None),
        (entry(status=-1), "no answer", None),
        (entry("data:text/css,a", method=""), "not HTTP", None),
        (entry("blob:https://shop.example/1"), "not HTTP", None),
        (entry("chrome-extension://abc/x.js"), "not HTTP", None),
        (entry("shop.example:443", method="CONNECT"), "proxy tunnel", None),
        (entry(status=206, mime="video/mp4", answered={"Content-Range": "bytes 0-7/99"}), "part of a file", None),
        (entry("/other", status=304, text=None), "304 without an earlier body", None),
        (entry("wss://shop.example/live", status=101), "WebSocket", "websocket"),
        (entry(status=101), "WebSocket", "websocket"),
        (entry(_webSocketMessages=[{"data": "x"}]), "WebSocket", "websocket"),
        (entry(mime="text/event-stream", text=None), "event stream", "event-stream"),
        (None, "malformed entry", "malformed-entry"),
        ({"request": 7}, "malformed entry", "malformed-entry"),
        (entry("https://[broken/x"), "malformed entry", "malformed-entry"),
        (entry(status="fine"), "malformed entry", "malformed-entry"),
    ],
)
def test_an_odd_entry_is_counted_and_costs_nothing_else(tmp_path, odd, reason, warning):
    capture = read(tmp_path, har(entry(), odd, entry()))
    assert (capture.entries, capture.skipped) == (3, {reason: 1})
    assert [each.entry for each in capture.transactions] == [0, 2]
    assert [(each.code, each.pointers) for each in capture.warnings] == [(warning, ("/log/entries/1",))] * bool(warning)


def test_a_304_with_its_cached_body_is_the_resource(tmp_path):
    transaction = only(tmp_path, status=304, sent={"If-None-Match": '"a"'})
    assert (transaction.status, transaction.response_body.data, transaction.request_headers) == (200, {"id": 1}, ())


@pytest.mark.parametrize(("tag", "bodies"), [('W/"a"', [{"id": 1}] * 2), ('"b"', [{"id": 1}])])
def test_a_304_without_a_body_reuses_the_version_that_it_confirms(tmp_path, tag, bodies):
    again = entry(status=304, text="", mime="", at=1, answered={"ETag": tag}, content={"encoding": "base64"})
    transactions = read(tmp_path, har(entry(answered={"ETag": '"a"'}), again)).transactions
    assert [each.response_body.data for each in transactions] == bodies
    assert {(each.status, first(each.response_headers, "content-type")) for each in transactions} == {(200, JSON)}


@pytest.mark.parametrize("mark", [{"_fetchType": "Memory Cache"}, {"_fromCache": "disk"}, {}])
def test_a_cache_hit_keeps_its_body_and_is_marked(tmp_path, mark):
    transaction = only(tmp_path, content={"size": 0}, **mark)
    assert (transaction.response_body.data, transaction.cached) == ({"id": 1}, bool(mark))


def test_every_answer_of_one_url_is_kept(tmp_path):
    capture = read(tmp_path, har(entry(status=404), entry(at=1), entry(at=2)))
    assert [each.status for each in capture.transactions] == [404, 200, 200]


def test_wrong_types_are_normalised(tmp_path):
    sent = [(":path", "/items"), ("Accept", ["a", "b"]), ("X-Count", 3), ("X-None", None)]
    transaction = only(tmp_path, method="get", status="200", sent=sent, request={"cookies": {"theme": "dark"}})
    assert (transaction.method, transaction.status) == ("GET", 200)
    expected = (("accept", "a"), ("accept", "b"), ("x-count", "3"), ("x-none", ""), ("cookie", "theme=dark"))
    assert transaction.request_headers == expected


def test_cookies_are_split_at_newlines_and_never_at_commas(tmp_path):
    dated = "a=1; Expires=Fri, 01 Jan 2100 00:00:00 GMT"
    headers = only(tmp_path, answered=[("Set-Cookie", f"{dated}\r\nb=2"), ("set-cookie", "c=3")]).response_headers
    assert [value for name, value in headers if name == "set-cookie"] == [dated, "b=2", "c=3"]


@pytest.mark.parametrize(("method", "kept"), [("GET", ()), ("HEAD", (("content-length", "8"),))])
def test_headers_of_the_old_wire_bytes_are_dropped(tmp_path, method, kept):
    answered = {"Content-Type": JSON, "Content-Length": "8", "Content-Encoding": "br", "Transfer-Encoding": "chunked"}
    assert only(tmp_path, method=method, answered=answered).response_headers == (("content-type", JSON), *kept)


def test_the_url_itself_is_parsed(tmp_path):
    url = "HTTPS://ann:pw@Shop.Example:443/a%2Fb/é x?t=1&t=&q=a+%26&flag#part"
    transaction = only(tmp_path, url=url, request={"queryString": [{"name": "t", "value": "9"}]})
    assert (transaction.origin, transaction.path) == (SHOP, "/a%2Fb/%C3%A9%20x")
    assert transaction.query == (("t", "1"), ("t", ""), ("q", "a &"), ("flag", ""))
    assert transaction.request_headers == (("authorization", "Basic YW5uOnB3"),)


@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({"text": b64(PLAIN), "content": {"encoding": "base64", "size": 8}}, id="base64"),
        pytest.param({"content": {"encoding": "utf-8"}}, id="charset-as-encoding"),
        pytest.param({"answered": {"Content-Encoding": "gzip"}}, id="gzip-header-over-text"),
        pytest.param(coded(PLAIN, "br"), id="br-header-over-decoded-bytes"),
        pytest.param(coded(GZIPPED, "gzip"), id="still-gzipped"),
        pytest.param(coded(zlib.compress(PLAIN), "deflate"), id="still-deflated"),
        pytest.param(coded(brotli.compress(PLAIN), "br"), id="still-brotli"),
        pytest.param(coded(zstd.compress(PLAIN), "zstd"), id="still-zstd"),
        pytest.param(chunks(GZIPPED[:9].hex(), GZIPPED[9:].hex()), id="hex-chunks"),
        pytest.param(chunks(b64(GZIPPED[:10]), b64(GZIPPED[10:])), id="base64-chunks"),
        pytest.param({"content": {"size": 11}}, id="size-disagrees"),
        pytest.param({"mime": ""}, id="no-media-type"),
        pytest.param({"mime": "text/html"}, id="wrong-media-type"),
    ],
)
def test_a_json_answer_is_recovered(tmp_path, fields):
    body = only(tmp_path, **fields).response_body
    assert (body.kind, body.data, body.raw) == ("json", {"id": 1}, PLAIN)


def test_an_applications_own_list_of_hex_strings_is_left_alone(tmp_path):
    assert only(tmp_path, **chunks("c0ffee", "00")).response_body.data == ["c0ffee", "00"]


def test_bytes_that_fail_to_decompress_stay_opaque_under_their_header(tmp_path):
    transaction = only(tmp_path, **coded(GZIPPED[:-9], "gzip"))
    assert (transaction.response_body.kind, transaction.response_body.raw) == ("binary", GZIPPED[:-9])
    assert ("content-encoding", "gzip") in transaction.response_headers


@pytest.mark.parametrize(
    ("fields", "kind", "warning"),
    [
        ({"text": None, "content": {"size": 50}}, "unknown", None),
        ({"text": None}, "unknown", None),
        ({"text": None, "content": {"size": 0}}, "unknown", None),
        ({"text": "", "answered": {"Content-Length": "50"}}, "unknown", None),
        ({"text": "", "response": {"_error": "net::ERR_ABORTED"}}, "unknown", None),
        ({"text": ""}, "none", None),
        ({"text": None, "status": 204}, "none", None),
        ({"text": None, "answered": {"Content-Length": "0"}}, "none", None),
        ({"text": '[{"id":1},{"i', "content": {"size": 20}}, "unknown", "body-cut-short"),
        ({"text": "<html><p>a", "mime": "text/html", "content": {"size": 9000}}, "unknown", "body-cut-short"),
        ({"text": "x" * 2**20, "mime": "text/css", "content": {"size": 2**20 + 9000}}, "unknown", "body-cut-short"),
        ({"text": b64(PNG * 99), "mime": "image/png", "content": {"encoding": "base64"}}, "binary", None),
        ({"text": "<html></html>", "mime": "text/html", "content": {"size": 9000}}, "text", None),
        ({"text": "\x12\ufffd\x08", "mime": "text/html"}, "unknown", "body-damaged"),
        ({"text": '"caf\ufffd"', "content": {"size": 6}}, "unknown", "body-damaged"),
        ({"text": '"the \ufffd character"'}, "json", None),
        ({"text": "!not base64!", "content": {"encoding": "base64"}}, "unknown", "body-damaged"),
        ({"text": '{"id":'}, "text", None),
        ({"text": "[" * 200 + "]" * 200}, "unknown", "body-too-deep"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_empty_unknown_and_damaged_bodies_are_told_apart(tmp_path, fields, kind, warning):
    capture = read(tmp_path, har(entry(**fields)))
    assert capture.transactions[0].response_body.kind == kind
    assert [each.code for each in capture.warnings] == [warning] * bool(warning)


def test_text_and_its_charset_header_agree(tmp_path):
    transaction = only(tmp_path, text="café", answered={"Content-Type": "text/plain; charset=ISO-8859-1"})
    assert transaction.response_body.raw == "café".encode()
    assert transaction.response_headers == (("content-type", "text/plain; charset=utf-8"),)


@pytest.mark.parametrize(
    "fields", [{"text": b64(PNG), "content": {"encoding": "base64"}}, {"text": PNG.decode("latin-1")}]
)
def test_a_binary_body_comes_back_as_it_went_in(tmp_path, fields):
    assert only(tmp_path, mime="image/png", **fields).response_body.raw == PNG


def params(*pairs, mime=FORM):
    return {"post": {"mimeType": mime, "params": [{"name": name, "value": value} for name, value in pairs]}}


@pytest.mark.parametrize(
    ("fields", "kind", "data"),
    [
        pytest.param({"post": {"mimeType": "", "text": ""}}, "none", None, id="empty-post-data"),
        pytest.param(params(("a", "x & y"), ("a", "100%")), "form", {"a": ["x & y", "100%"]}, id="decoded-params"),
        pytest.param(params(("a", "x+%26+%2541")), "form", {"a": "x & %41"}, id="encoded-params-decoded-once"),
        pytest.param(params(("a", "1+1")), "form", {"a": "1+1"}, id="plus-without-escapes"),
        pytest.param(params(("a", "1+1")) | {"sent": {"Content-Length": 5}}, "form", {"a": "1 1"}, id="length-tells"),
        pytest.param(params(("a", "é"), mime="multipart/form-data"), "multipart", {"a": "é"}, id="multipart-params"),
        pytest.param(
            {"post": {"mimeType": f"{FORM}; charset=UTF-8", "text": "a=1", "params": [{"name": "a", "value": "2"}]}},
            "form",
            {"a": "1"},
            id="text-wins",
        ),
        pytest.param({"sent": {"Content-Length": "120"}}, "unknown", None, id="left-out"),
        pytest.param({"post": {"text": b64(PLAIN), "encoding": "base64"}}, "json", {"id": 1}, id="marked-base64"),
        pytest.param({"post": {"text": b64(PNG), "encoding": "base64"}}, "binary", None, id="binary"),
        pytest.param(
            {"post": {"text": b64(GZIPPED), "encoding": "base64"}, "sent": {"Content-Encoding": "gzip"}},
            "json",
            {"id": 1},
            id="compressed",
        ),
    ],
)
def test_request_bodies(tmp_path, fields, kind, data):
    body = only(tmp_path, method="POST", **fields).request_body
    assert (body.kind, body.data) == (kind, data)


def test_a_redirect_keeps_its_target(tmp_path):
    transaction = only(tmp_path, status=302, text="", response={"redirectURL": "/next"})
    assert transaction.response_headers == (("location", "/next"),)


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_an_upload_stored_as_text_keeps_its_fields(tmp_path, encoding):
    raw = '--b\r\nContent-Disposition: form-data; name="a"\r\n\r\nthé\r\n--b--\r\n'.encode()
    post = {"mimeType": "multipart/form-data; boundary=b", "text": raw.decode(encoding)}
    assert only(tmp_path, method="POST", post=post, sent={"Content-Length": len(raw)}).request_body.data == {"a": "thé"}
