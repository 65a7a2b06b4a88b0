"""A malformed entry is reported with the name of its faulty field, and never with the value."""

import json

import pytest
import yaml

from envbuild import pointers
from envbuild.capture.read import read_captures
from envbuild.errors import EnvbuildError
from tests.capture.readers.fixtures import SESSIONS, entry, flows, har, read, tnetstring, write

VALUE = "hunter2 hunter2"


@pytest.mark.parametrize(
    ("name", "pointer", "field"),
    [
        ("har", "/log/entries/0/response/status", "response.status"),
        ("har", "/log/entries/0/request/url", "request.url"),
        ("har", "/log/entries/0/request/method", "request.method"),
        ("har", "/log/entries/0/request", "request"),
        ("har", "/log/entries/0/response", "response"),
        ("evidence", "/normalized_result/events/items/2/status", "response.status"),
        ("imprint", "/requests/0/url", "request.url"),
        ("imprint", "/requests/0/response/status", "response.status"),
        ("mitmproxy", "/0/response/status_code", "response.status_code"),
        ("mitmproxy", "/0/request/host", "request.host"),
        ("vcrpy", "/interactions/0/request/uri", "request.uri"),
        ("vcrpy", "/interactions/0/response/status/code", "response.status.code"),
        ("betamax", "/http_interactions/0/request", "request"),
        ("ruby-vcr", "/http_interactions/0/response/status/code", "response.status.code"),
        ("go-vcr", "/interactions/0/response/code", "response.code"),
        ("go-vcr", "/interactions/0/request/url", "request.url"),
        ("nock", "/0/scope", "scope"),
        ("nock", "/0/path", "path"),
        ("nock", "/0/status", "status"),
        ("wiremock", "/mappings/0/request/url", "request.url"),
        ("wiremock", "/mappings/0/request/bodyPatterns", "request.bodyPatterns"),
    ],
)
def test_the_faulty_field_is_named(tmp_path, name, pointer, field):
    document = flows() if name == "mitmproxy" else yaml.safe_load(SESSIONS[name].replace("\\ud83c\\udf75", ""))
    holder, _, key = pointer.rpartition("/")
    pointers.resolve(document, holder)[key] = VALUE
    capture = read(tmp_path, b"".join(map(tnetstring, document)) if name == "mitmproxy" else json.dumps(document))
    (warning,) = capture.warnings
    assert (capture.skipped, len(capture.transactions)) == ({"malformed entry": 1}, 1)
    assert f"`{field}`" in warning.message
    assert "hunter2" not in repr(warning)


def test_a_file_of_malformed_entries_is_refused_with_their_fields(tmp_path):
    path = write(tmp_path / "a.har", har(entry(status=VALUE), entry(method=VALUE), entry(status=VALUE)))
    with pytest.raises(EnvbuildError, match=r"not valid: `response\.status`, `request\.method`\)"):
        read_captures([path])
