"""A damaged capture gives a result or a clear error, never a traceback. `FUZZ_EXAMPLES` lengthens the search."""

import contextlib
import gzip
import io
import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from envbuild.capture import inspect
from envbuild.capture.applications import group_applications
from envbuild.capture.read import read_captures
from envbuild.capture.readers import jsonstream
from envbuild.errors import EnvbuildError
from tests.capture.readers import fixtures
from tests.capture.readers.fixtures import SESSIONS, entry, har, write, zipped

search = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "150")),
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

PART = '--b\r\nContent-Disposition: form-data; name="a"; filename="f"\r\n\r\nx\r\n--b--\r\n'
BROWSING = har(
    entry("/", mime="text/html", text="<p>", _resourceType="document", answered={"ETag": "a", "Date": "x"}),
    entry("/", status=304, text="", sent={"If-None-Match": "a"}, request={"cookies": [{"name": "a", "value": "b"}]}),
    entry("https://api.shop.example/a", "POST", sent={"Origin": fixtures.SHOP}, post={"text": PART}),
    entry("http://[::1]:81/a.js", text="YQ==", content={"encoding": "base64", "_file": "x"}, mime="text/javascript"),
    entry("/f", "POST", 302, post={"params": [{"name": "a", "value": "b"}]}, response={"redirectURL": "/"}),
)
FILES = [each if isinstance(each, bytes) else each.encode() for each in (*SESSIONS.values(), BROWSING)]
FILES += [gzip.compress(BROWSING.encode(), mtime=0), zipped({"a.har": BROWSING, "x": "y"}), BROWSING.encode("utf-16")]
TREES = [BROWSING, SESSIONS["evidence"], SESSIONS["imprint"], SESSIONS["vcrpy/json"]]
TREES += [SESSIONS["betamax"], SESSIONS["nock"], SESSIONS["wiremock"]]
TREES.append(f'{{"records": [{SESSIONS["evidence"]}]}}')

TOKENS = [b'"', b"{", b"[", b"]", b"}", b",", b":", b"\\", b"\\ud800", b"\xff", b"\0", b"\n", b"-", b"9" * 30, b"1e999"]
TOKENS += [b"&a ", b"*a ", b"!!int ", b"!!binary ", b"!!set ", b"? ", b"<<: ", b"null"]
ODD = [
    "\ud800",
    "http://[",
    "http://a:99999",
    "https://é..x/",
    "0001-01-01T00:00:00+23:59",
    "9999-12-31T23:59:59-23:59",
]
ODD += ["multipart/form-data; boundary=", "text/x; charset=utf-7", "a; charset=utf-16", "base64", "gzip", "br", 10**400]
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(ODD)
KEYS = st.sampled_from(["name", "value", "url", "text", "x"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=4)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damage") / "capture"


def check(path):
    try:
        captures, _ = read_captures([path])
        group_applications(captures)
    except EnvbuildError as error:
        message = error.message
    else:
        for capture in captures:
            assert capture.entries >= len(capture.transactions)
            for each in capture.transactions:
                fields = [each.method, each.origin, each.path, each.query, each.request_headers, each.response_headers]
                message = json.dumps(fields, ensure_ascii=False)
                assert message.encode()
                assert 200 <= each.status <= 599
    assert message
    with contextlib.suppress(EnvbuildError):
        assert json.dumps(inspect.summarize(path), allow_nan=False)


@search
@given(st.sampled_from(FILES), st.data())
def test_damaged_bytes(path, content, data):
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        removed = data.draw(st.sampled_from([0, 1, 1, 2, 20, len(content)]))
        content = (
            content[:start] + data.draw(st.sampled_from(TOKENS) | st.binary(max_size=2)) + content[start + removed :]
        )
    check(write(path, content))


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@search
@given(st.sampled_from(TREES), st.data())
def test_fields_of_the_wrong_shape(path, text, data):
    document = json.loads(text)
    found = list(places(document))
    for _ in range(data.draw(st.integers(1, 4))):
        holder, key = found[data.draw(st.integers(0, len(found) - 1))]
        holder[key] = data.draw(VALUES)
    check(write(path, json.dumps(document)))


class Trickle(io.StringIO):
    """Gives a few characters at a time, so that the window ends inside every kind of token."""

    def read(self, size):
        return super().read(3)


@search
@given(st.lists(VALUES, max_size=4), st.sampled_from([None, 1]))
def test_streaming_gives_what_json_loads_gives(items, indent):
    text = json.dumps({"items": items}, indent=indent)
    streamed = {}
    jsonstream.JsonStream(Trickle(text)).fill(streamed, ["items"])
    assert repr(streamed) == repr(json.loads(text))
