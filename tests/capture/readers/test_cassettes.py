"""What betamax, Ruby VCR, go-vcr and nock each do in their own way."""

import gzip
import json

import pytest

from envbuild.capture.readers.detect import NotACaptureError
from envbuild.codecs.bodies import FORM
from tests.capture.readers import recorders
from tests.capture.readers.fixtures import SHOP, b64, read

CALL = ("POST", "/items", '{"a":1}', 200, "[1]")
PACKED = gzip.compress(b"[1]")
PNG = b"\x89PNG\r\n\x1a\n\xff"


def only(tmp_path, content):
    (transaction,) = read(tmp_path, content).transactions
    return transaction


@pytest.mark.parametrize(
    ("body", "data"),
    [
        pytest.param({"encoding": "utf-8", "string": "", "base64_string": b64(PACKED)}, [1], id="gzip-in-base64"),
        pytest.param({"encoding": "ISO-8859-1", "string": '["thÃ©"]'}, ["thé"], id="utf-8-taken-for-latin-1"),
        pytest.param({"encoding": "ISO-8859-1", "string": '["thé"]'}, ["thé"], id="latin-1"),
        pytest.param({"encoding": "utf-8", "string": '["thÃ©"]'}, ["thÃ©"], id="utf-8"),
        pytest.param({"base64_string": "not base64!"}, None, id="damaged"),
        pytest.param("[1]", [1], id="bare-text"),
    ],
)
def test_betamax_bodies(tmp_path, body, data):
    interaction = recorders.vcr_interaction(*CALL, at="2030-01-01T00:00:05")
    interaction["response"]["body"] = body
    transaction = only(tmp_path, recorders.betamax(interaction))
    assert (transaction.response_body.data, transaction.started) == (data, 1893456005)


def test_ruby_tags_are_read_as_the_text_or_bytes_that_they_mark(tmp_path):
    text = f"""---
http_interactions:
- request:
    method: :post
    uri: {SHOP}/a
    body:
      string: !ruby/string:SafeText {{str: a=b, safe: true}}
  response:
    status: {{code: 200}}
    headers:
      !binary "{b64(b"Content-Encoding")}": [!binary "{b64(b"gzip")}"]
    body:
      encoding: ASCII-8BIT
      string: !binary |-
        {b64(PACKED)}
  recorded_at: Tue, 01 Jan 2030 01:00:05 +0100
"""
    call = only(tmp_path, text)
    assert (call.method, call.request_body.data, call.response_body.data) == ("POST", {"a": "b"}, [1])
    assert call.started == 1893456005


@pytest.mark.parametrize(
    ("uri", "origin", "path"),
    [
        ("<API_URL>/items", "https://api-url.invalid", "/items"),
        ("<<BASE>>items", "https://base.invalid", "/items"),
        ("http://<USER>:<KEY>@<TEAM>.shop.example:81/items", "http://team.shop.example.invalid:81", "/items"),
        ("https://<KEY>@shop.example/items/<ID>", SHOP, "/items/<ID>"),
    ],
)
def test_a_placeholder_for_the_host_becomes_a_host_that_cannot_exist(tmp_path, uri, origin, path):
    interaction = recorders.vcr_interaction(*CALL)
    interaction["request"]["uri"] = uri
    transaction = only(tmp_path, recorders.ruby_vcr(interaction))
    assert (transaction.origin, transaction.path) == (origin, path)


@pytest.mark.parametrize(("duration", "elapsed"), [("", None), ("1m2.5s", 62.5), ("250ms", 0.25), (500_000_000, 0.5)])
def test_go_durations(tmp_path, duration, elapsed):
    interaction = recorders.go_interaction(*CALL)
    interaction["response"]["duration"] = duration
    assert only(tmp_path, recorders.go_vcr(interaction, version=2)).elapsed == elapsed


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        pytest.param({"content_length": 0}, "none", id="left-out-when-empty"),
        pytest.param({"content_length": 9}, "unknown", id="removed-by-a-hook"),
        pytest.param({"form": {"a": ["b"]}, "headers": {"Content-Type": [FORM]}}, "form", id="only-the-form"),
        pytest.param({"form": {"page": ["2"]}}, "none", id="the-query-as-a-form"),
        pytest.param({"body": PACKED, "headers": {"Content-Encoding": ["gzip"]}}, "json", id="binary"),
    ],
)
def test_go_request_bodies(tmp_path, fields, kind):
    interaction = recorders.go_interaction(*CALL)
    interaction["request"] = {"url": SHOP, "method": "POST"} | fields
    assert only(tmp_path, recorders.go_vcr(interaction, version=2)).request_body.kind == kind


@pytest.mark.parametrize(
    ("fields", "raw"),
    [
        pytest.param(
            {"response": [PACKED[:9].hex(), PACKED[9:].hex()], "rawHeaders": ["Content-Encoding", "gzip"]},
            b"[1]",
            id="compressed-chunks",
        ),
        pytest.param({"response": [PACKED.hex()], "rawHeaders": {"content-encoding": "gzip"}}, b"[1]", id="mapping"),
        pytest.param(
            {"response": [PACKED.hex()], "rawHeaders": None, "headers": {"content-encoding": "gzip"}},
            b"[1]",
            id="old-headers",
        ),
        pytest.param({"response": PNG.hex(), "responseIsBinary": True}, PNG, id="binary"),
        pytest.param({"response": ["cafe"]}, b'["cafe"]', id="a-list-of-digests"),
        pytest.param({"response": "cafe", "rawHeaders": ["Content-Type", "text/plain"]}, b"cafe", id="a-digest"),
        pytest.param({"response": False}, b"false", id="json-scalar"),
    ],
)
def test_nock_answers(tmp_path, fields, raw):
    assert only(tmp_path, json.dumps([recorders.nock_definition(*CALL) | fields])).response_body.raw == raw


@pytest.mark.parametrize(("content_type", "raw"), [("image/png", PNG), ("text/plain", PNG.hex().encode())])
def test_a_nock_request_is_hexadecimal_only_if_its_type_is_binary(tmp_path, content_type, raw):
    fields = {"body": PNG.hex(), "reqheaders": {"content-type": content_type, "x-try": 2}, "scope": f"{SHOP}:8443/v1"}
    call = only(tmp_path, json.dumps([recorders.nock_definition(*CALL) | fields]))
    assert (call.request_body.raw, call.origin, call.path) == (raw, f"{SHOP}:8443", "/v1/items")
    assert ("x-try", "2") in call.request_headers


@pytest.mark.parametrize("text", ["[]", '[{"scope": "read"}]', "[section]\na = 1", '{"mappings": [{"from": "a"}]}'])
def test_other_lists_are_no_captures(tmp_path, text):
    with pytest.raises(NotACaptureError):
        read(tmp_path, text)
