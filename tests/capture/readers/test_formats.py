"""Every format gives the same transactions, and each has oddities of its own."""

import gzip
import json

import pytest
import yaml

from envbuild.capture.read import read_captures
from envbuild.codecs.bodies import FORM
from envbuild.errors import EnvbuildError
from tests.capture.readers import fixtures
from tests.capture.readers.fixtures import SESSIONS, SHOP, call, captured, evidence, read, tnetstring, write


@pytest.mark.parametrize("name", SESSIONS)
def test_every_format_gives_the_session_with_exact_values(tmp_path, name):
    capture = read(tmp_path, SESSIONS[name])
    create, fetch = capture.transactions
    assert (capture.format, capture.entries, capture.warnings) == (name.partition("/")[0], 2, [])
    assert (create.method, create.origin, create.path, create.status) == ("POST", SHOP, "/items", 201)
    assert create.query == (("tag", "a"), ("tag", ""), ("q", "café"))
    assert (create.request_body.data, fetch.request_body.kind) == ({"name": "thé"}, "none")
    assert create.response_body.data == {"id": 9007199254740993, "name": "thé"}
    assert repr(fetch.response_body.data) == repr({"code": "007", "price": 1.0, "name": "茶 🍵"})


@pytest.mark.parametrize("name", SESSIONS)
def test_a_file_cut_short_keeps_its_complete_entries(tmp_path, name):
    content = SESSIONS[name]
    capture = read(
        tmp_path,
        content[: content.rindex("007") if name in ("vcrpy", "betamax", "ruby-vcr", "go-vcr", "go-vcr/2") else -40],
    )
    assert capture.transactions
    assert capture.warnings[0].code == "damaged-capture"
    assert " line " in capture.warnings[0].message or " byte " in capture.warnings[0].message


def test_evidence_without_header_values(tmp_path):
    moved = call(1, "/new", "POST", 303, {"state": "unavailable"}, sent=["Content-Type"], answered=["location"])
    document = evidence(moved, call(2, "/items/7?x=1", after="request-1", answered=["etag", "content-type"]))
    capture = read(tmp_path, json.dumps(document))
    redirect, target = capture.transactions
    assert (redirect.request_headers, redirect.request_body.kind) == ((("content-type", ""),), "unknown")
    assert redirect.response_headers == (("location", "/items/7?x=1"),)
    assert target.response_headers == (("etag", ""), ("content-type", "application/json"))
    assert (target.step, target.request_body.kind, target.elapsed) == ("add", "none", None)
    assert capture.scenario == document["parameters"]


def test_evidence_with_header_values_and_markers(tmp_path):
    events = call(1, "/items?key=[REDACTED:key]", body=captured(b'{"t":"[REDACTED:page:add.t]"}'), redacted=True)
    items = [{"name": "Cookie", "value": None, "redacted": True}, {"name": "X-Key", "value": "[REDACTED:key]"}]
    events[1]["headers"] = {"state": "captured", "items": items}
    (transaction,) = read(tmp_path, json.dumps(evidence(events))).transactions
    assert transaction.request_headers == (("cookie", ""), ("x-key", "[REDACTED:key]"))
    assert transaction.query == (("key", "[REDACTED:key]"),)
    assert transaction.response_body.data == {"t": "[REDACTED:page:add.t]"}


@pytest.mark.parametrize(
    ("body", "kind", "warnings"),
    [
        (captured(b""), "none", []),
        (captured(b"") | {"redacted": True}, "unknown", []),
        ({"state": "not_requested"}, "unknown", []),
        ({"state": "unavailable", "reason": "body-size-limit"}, "unknown", ["body-over-scenario-limit"]),
        ({"state": "captured", "encoding": "utf-8", "text": "[1]"}, "json", []),
    ],
)
def test_evidence_bodies(tmp_path, body, kind, warnings):
    capture = read(tmp_path, json.dumps(evidence(call(1, body=body))))
    assert (capture.transactions[0].response_body.kind, [each.code for each in capture.warnings]) == (kind, warnings)


@pytest.mark.parametrize(
    ("events", "reason"),
    [
        (call(2)[1:], "request not recorded"),
        (call(2)[:2], "no answer"),
        (call(2) + call(2)[2:], "malformed entry"),
        (call(2, "/…", redacted=True), "redacted URL"),
        ([{"kind": "websocket-opened"}, {"kind": "a-kind-of-the-future"}], "WebSocket"),
    ],
)
def test_unusable_evidence_transactions_are_counted(tmp_path, events, reason):
    capture = read(tmp_path, json.dumps(evidence(call(1), events)))
    assert (capture.entries, len(capture.transactions), capture.skipped) == (2, 1, {reason: 1})


def test_omitted_events_are_reported(tmp_path):
    assert [each.code for each in read(tmp_path, json.dumps(evidence(call(1), dropped=4))).warnings] == [
        "events-omitted"
    ]


def test_a_bundle_gives_its_scenario_captures_in_time_order(tmp_path):
    records = [evidence(call(5, "/late")), {"operation": "other"}, evidence(call(1, "/early"))]
    bundle = json.dumps({"artifacts": [], "records": records})
    captures, _ = read_captures([write(tmp_path / "b.json", bundle)])
    assert [(t.capture, t.path) for each in captures for t in each.transactions] == [
        ("b.json", "/early"),
        ("b.json~2", "/late"),
    ]
    assert [(each.entry, each.path) for each in read(tmp_path, bundle).transactions] == [(1, "/early"), (0, "/late")]


def test_an_evidence_summary_is_refused_by_name(tmp_path):
    with pytest.raises(EnvbuildError, match="summary view"):
        read(tmp_path, json.dumps(evidence() | {"normalized_result": {"parent_evidence_id": "ev_1"}}))


def test_imprint_bodies_that_are_cut_or_missing_are_unknown(tmp_path):
    session = json.loads(SESSIONS["imprint"])
    session["requests"][0]["response"]["body"] += "\n[…truncated…]"
    del session["requests"][1]["response"]["body"]
    capture = read(tmp_path, json.dumps(session))
    assert [each.response_body.kind for each in capture.transactions] == ["unknown", "unknown"]
    assert capture.transactions[1].started - capture.transactions[0].started == 1
    assert [each.code for each in capture.warnings] == ["body-cut-short"]


def test_flows_of_other_kinds_and_versions(tmp_path):
    create, fetch = fixtures.flows()
    fetch["request"] |= {"host": "192.0.2.1", "headers": [[b"Host", b"shop.example"]]}
    fetch["response"] = {b"code": 200, b"body": gzip.compress(b"[1]"), b"headers": [[b"Content-Encoding", b"gzip"]]}
    records = [tnetstring(create | {"response": None}), tnetstring({"type": "tcp"}), b"5:9:ab,}", tnetstring(fetch)]
    capture = read(tmp_path, b"".join(records) + b"\n")
    assert capture.skipped == {"no answer": 1, "not HTTP": 1, "malformed entry": 1}
    assert [(each.origin, each.response_body.data) for each in capture.transactions] == [(SHOP, [1])]


def test_a_cassette_with_python_tags_is_plain_data(tmp_path):
    marker = tmp_path / "made"
    text = f"""
interactions:
- request: {{method: POST, uri: !!python/unicode '{SHOP}/a', body: !!python/object/apply:os.mkdir ['{marker}']}}
  response:
    status: {{code: 200}}
    headers: [!!python/tuple [Content-Encoding, [gzip]], !!python/tuple [X-Day, [2030-01-01]]]
    body: {{string: !!binary {fixtures.b64(gzip.compress(b"[1]"))}}}
"""
    (transaction,) = read(tmp_path, text).transactions
    assert (transaction.response_body.data, transaction.response_headers) == ([1], (("x-day", "2030-01-01"),))
    assert (transaction.request_body.kind, marker.exists()) == ("unknown", False)


def test_an_older_httpx_cassette(tmp_path):
    interaction = {"request": {"method": "GET", "uri": SHOP}, "response": {"status_code": 200, "content": "[1]"}}
    (transaction,) = read(tmp_path, yaml.safe_dump({"interactions": [interaction]})).transactions
    assert (transaction.path, transaction.status, transaction.response_body.data) == ("/", 200, [1])


@pytest.mark.parametrize(
    ("held", "content_type", "kind", "data"),
    [
        pytest.param({"a": "b c", "n": [1, 2]}, FORM, "form", {"a": "b c", "n": ["1", "2"]}, id="typed-as-a-form"),
        pytest.param({"a": "b c"}, None, "json", {"a": "b c"}, id="mapping"),
        pytest.param([{"a": None}], None, "json", [{"a": None}], id="list"),
        pytest.param([["a", "1"], ["a", "2"]], None, "form", {"a": ["1", "2"]}, id="pairs"),
        pytest.param([["a", "1"]], "application/json", "json", [["a", "1"]], id="pairs-typed-as-json"),
        pytest.param({"file": b"\xff"}, None, "unknown", None, id="upload"),
        pytest.param({"args": [["a"]], "state": 0}, None, "unknown", None, id="form-data-object"),
        pytest.param(["one", "two"], None, "unknown", None, id="chunks-of-a-stream"),
    ],
)
def test_an_aiohttp_cassette_holds_fields_in_place_of_a_body(tmp_path, held, content_type, kind, data):
    cassette = fixtures.cassette()
    cassette["interactions"][0]["request"] |= {
        "body": held,
        "headers": {"Content-Type": [content_type]} if content_type else {},
    }
    body = read(tmp_path, yaml.safe_dump(cassette)).transactions[0].request_body
    assert (body.kind, body.data) == (kind, data)
