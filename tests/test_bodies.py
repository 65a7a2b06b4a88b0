"""Bodies are judged by their bytes."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envbuild.codecs.bodies import FORM, decode_body, nests_too_deeply
from envbuild.limits import MAX_NESTING

JSON = "application/json"
MULTIPART = (
    '--x\r\nContent-Disposition: form-data; name="títle"\r\n\r\nthé\r\n'
    '--x\r\nContent-Disposition: form-data; name="f"; filename="a.gif"\r\n'
    "Content-Type: image/gif\r\n\r\nGIF\r\n--x--\r\n"
).encode()
PARTS = {"títle": "thé", "f": {"filename": "a.gif", "content_type": "image/gif", "size": 3}}


@pytest.mark.parametrize(
    ("raw", "content_type", "kind", "data"),
    [
        (b"", JSON, "none", None),
        (b'[123456789012345678901234567890, 1.0, "007"]', JSON, "json", [123456789012345678901234567890, 1.0, "007"]),
        (b'\xef\xbb\xbf{"a":1}', "", "json", {"a": 1}),
        ('{"a":"é"}'.encode("utf-16"), JSON, "json", {"a": "é"}),
        (b'{"a":1}', FORM, "json", {"a": 1}),
        (b"12", "application/problem+json", "json", 12),
        (b"12", "text/plain", "text", "12"),
        (b"[NaN]", JSON, "text", "[NaN]"),
        (b"[1e999]", JSON, "text", "[1e999]"),
        (b"a=1&a=&b=x+%C3%A9&c=%E9", FORM, "form", {"a": ["1", ""], "b": "x é", "c": "é"}),
        (b"a=1", "", "form", {"a": "1"}),
        (b"a=1", "text/plain", "text", "a=1"),
        (b"caf\xe9", "text/plain; charset=iso-8859-1", "text", "café"),
        (b"caf\xe9", "text/plain; charset=zlib", "binary", None),
        (b"\x00\x01", "text/plain", "binary", None),
        (MULTIPART, "multipart/form-data; boundary=x", "multipart", PARTS),
        (MULTIPART, "multipart/form-data", "multipart", PARTS),
        (MULTIPART.replace(b"\r\n", b"\n"), "multipart/form-data; boundary=x", "multipart", PARTS),
        (b"--x--\r\n", "multipart/form-data; boundary=x", "multipart", {}),
        (b"--x\r\nbroken", "multipart/form-data; boundary=x", "text", "--x\r\nbroken"),
    ],
)
def test_decoding(raw, content_type, kind, data):
    body = decode_body(raw, content_type)
    assert (body.kind, repr(body.data), body.raw) == (kind, repr(data), raw)


@pytest.mark.parametrize("guard", [")]}'\n", ")]}',\n", "while(1);", "for(;;);", "for (;;);"])
def test_an_xssi_guard_is_kept_apart(guard):
    body = decode_body(f"{guard}[1]".encode(), "text/plain")
    assert (body.prefix, body.data) == (guard, [1])


@settings(derandomize=True, deadline=None)
@given(st.integers(MAX_NESTING - 2, MAX_NESTING + 2), st.text('[]{}"\\a', max_size=6))
def test_nesting_is_measured_whatever_the_strings_hold(depth, text):
    value = text
    for level in range(depth):
        value = {text: value} if level % 2 else [text, value]
    assert nests_too_deeply(json.dumps(value)) is (depth > MAX_NESTING)


def test_a_wide_document_is_not_deep():
    assert decode_body(json.dumps([{"a": [[]]}] * 1000).encode(), JSON).kind == "json"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.sampled_from([MULTIPART, b'{"a":[1]}', b"a=%41"]),
    st.integers(0, len(MULTIPART)),
    st.binary(max_size=4),
    st.sampled_from(["", JSON, FORM, "multipart/form-data; boundary=é€", "text/x; charset=utf-7"]) | st.text(),
)
def test_no_content_raises(valid, position, damage, content_type):
    raw = valid[:position] + damage + valid[position + 1 :]
    assert decode_body(raw, content_type).raw == raw
