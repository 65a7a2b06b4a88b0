"""A folder of WireMock mappings is one capture."""

import json
from pathlib import Path

import pytest

from envbuild.capture.read import read_capture, read_captures
from tests.capture.readers.fixtures import SHOP, b64, entry, har, read, write, zipped
from tests.capture.readers.recorders import mapping

FILES = {
    "mappings/a.json": json.dumps(
        mapping(path="/items/1", answer="", response={"bodyFileName": "a.json"}, insertionIndex=10)
    ),
    "mappings/more/b.json": json.dumps(mapping("POST", sent='{"a":1}', insertionIndex=9)),
    "__files/a.json": '{"id":1}',
    "__files/download.har": har(entry()),
    "__files/broken.json": "{",
}


def folder(path, files):
    for name, content in files.items():
        write(path / name, content if isinstance(content, str) else json.dumps(content))
    return path


def listed(tmp_path, *mappings, **more):
    return read(tmp_path, json.dumps({"mappings": mappings, **more}))


@pytest.mark.parametrize("named", [["."], ["shop"], ["shop/mappings"], ["shop/mappings/more", "shop/mappings/a.json"]])
def test_a_folder_is_one_capture_however_it_is_named(tmp_path, monkeypatch, named):
    monkeypatch.chdir(folder(tmp_path / "shop", FILES).parent)
    (capture,), warnings = read_captures(map(Path, named))
    assert (capture.path, capture.format, warnings, capture.warnings) == (Path("shop"), "wiremock", [], [])
    assert [(each.cite, each.method) for each in capture.transactions] == [("shop#0", "POST"), ("shop#1", "GET")]
    assert capture.transactions[1].response_body.data == {"id": 1}


def test_a_zipped_folder(tmp_path):
    capture = read(tmp_path, zipped({f"shop/{name}": content for name, content in FILES.items()}))
    assert [each.response_body.data for each in capture.transactions] == [{}, {"id": 1}]


@pytest.mark.parametrize("name", ["../notes.txt", "../../outside.txt", "..\\notes.txt", "link", "absolute", "gone"])
def test_a_body_file_is_looked_up_only_in_its_folder(tmp_path, name):
    outside = write(tmp_path / "outside.txt", "private")
    response = {"bodyFileName": str(outside) if name == "absolute" else name}
    shop = folder(
        tmp_path / "shop", {"mappings/a.json": mapping(response=response), "notes.txt": "private", "__files/a": ""}
    )
    (shop / "__files/link").symlink_to(outside)
    capture = read_capture(shop / "mappings/a.json")
    assert capture.transactions[0].response_body.kind == "unknown"
    assert [each.code for each in capture.warnings] == ["body-file-missing"]


def step(state, then=None):
    return {"scenarioName": "s", "requiredScenarioState": state, "newScenarioState": then}


def dated(second):
    return {"response": {"headers": {"Date": f"Tue, 01 Jan 2030 00:00:0{second} GMT"}}}


@pytest.mark.parametrize(
    ("extras", "order"),
    [
        pytest.param([{}, {}, {}], "012", id="by-the-numbers-in-their-names"),
        pytest.param([{}, {"insertionIndex": 1}, {"insertionIndex": 0}], "210", id="by-index"),
        pytest.param([dated(3), dated(1), dated(2)], "120", id="by-date"),
        pytest.param([step("b"), {}, step("Started", "b")], "210", id="by-state"),
        pytest.param([step("b", "Started"), step("Started", "b"), {}], "102", id="states-in-a-ring"),
        pytest.param([step("c"), {}, step("Started", "b")], "012", id="states-that-do-not-connect"),
    ],
)
def test_order(tmp_path, extras, order):
    files = {f"stubs/{9 + at}-call.json": mapping(path=f"/{at}", **more) for at, more in enumerate(extras)}
    (capture,), _ = read_captures([folder(tmp_path, files)])
    assert "".join(each.path[1] for each in capture.transactions) == order


def test_the_admin_api_lists_the_newest_first(tmp_path):
    capture = listed(tmp_path, mapping(path="/new"), mapping(path="/old"), meta={"total": 2})
    assert [each.path for each in capture.transactions] == ["/old", "/new"]


@pytest.mark.parametrize(
    "stub",
    [
        pytest.param(mapping(path="", request={"urlPathPattern": "/items/.*"}), id="path"),
        pytest.param(mapping("ANY"), id="method"),
        pytest.param(mapping(request={"queryParameters": {"q": {"contains": "a"}}}), id="query"),
        pytest.param(mapping(request={"headers": {"Accept": {"matches": ".*"}}}), id="header"),
        pytest.param(mapping(request={"bodyPatterns": [{"matchesJsonPath": "$.a"}]}), id="body"),
        pytest.param(mapping(sent='{"a":"${json-unit.any-string}"}'), id="part-of-the-body"),
        pytest.param(mapping(answer="{{name}}", response={"transformers": ["response-template"]}), id="template"),
        pytest.param(mapping(answer="{{now offset='1 hours'}}"), id="template-without-a-transformer"),
        pytest.param(mapping(response={"proxyBaseUrl": SHOP}), id="proxy"),
    ],
)
def test_a_stub_for_many_calls_is_no_recording(tmp_path, stub):
    capture = listed(tmp_path, stub, mapping(answer='"Hello {{name}}"'), mapping(response={"fault": "EMPTY_RESPONSE"}))
    assert (capture.skipped, len(capture.transactions)) == ({"stub, not a recording": 1, "no answer": 1}, 1)


def test_exact_matchers_give_the_request(tmp_path):
    request = {
        "urlPath": "/items",
        "queryParameters": {"tag": {"hasExactly": [{"equalTo": "a b"}, {"equalTo": "c"}]}, "q": {"absent": True}},
        "headers": {"X-Shop": {"equalTo": "1"}},
        "cookies": {"lang": {"equalTo": "en"}},
        "bodyPatterns": [{"binaryEqualTo": b64(b"\xff\0")}],
    }
    upload = mapping(
        "POST", answer="", request={"bodyPatterns": [{"anything": "anything"}]}, response={"base64Body": b64(b"[2]")}
    )
    exact, upload = listed(
        tmp_path, mapping("PUT", "", answer="", request=request, response={"jsonBody": [1]}), upload
    ).transactions
    assert (exact.query, exact.request_body.raw) == ((("tag", "a b"), ("tag", "c")), b"\xff\0")
    assert exact.request_headers == (("x-shop", "1"), ("cookie", "lang=en"))
    assert (exact.response_body.data, upload.response_body.data, upload.request_body.kind) == ([1], [2], "unknown")


def test_the_origin_is_the_one_that_stands_before_a_called_path(tmp_path):
    answer = json.dumps(
        {"logo": "https://cdn.example/a.png", "icon": "https://cdn.example/b.png", "self": f"{SHOP}/items"}
    )
    files = {"a/mappings/1.json": mapping(answer=answer), "b/mappings/1.json": mapping(path="/b")}
    captures, _ = read_captures([folder(tmp_path, files)])
    assert [each.transactions[0].origin for each in captures] == [SHOP, SHOP]
    assert read_captures([tmp_path / "b"])[0][0].transactions[0].origin == "http://wiremock.invalid"


def test_a_malformed_mapping_is_named_by_its_file(tmp_path):
    files = {"mappings/good.json": mapping(), "mappings/odd.json": {"request": {"method": "GET", "url": "/"}}}
    (capture,), _ = read_captures([folder(tmp_path, files)])
    assert "`response` in odd.json" in capture.warnings[0].message


def test_a_mapping_that_is_no_json_is_not_passed_over_in_silence(tmp_path):
    files = {"mappings/good.json": mapping(), "mappings/odd.json": "// a note\n" + json.dumps(mapping())}
    _, (warning,) = read_captures([folder(tmp_path, files)])
    assert (warning.code, Path(warning.file).name) == ("unusable-capture", "odd.json")


def test_a_template_in_a_header_costs_only_that_header(tmp_path):
    (call,) = listed(tmp_path, mapping(answer="", response={"headers": {"Date": "{{now}}", "ETag": "a"}})).transactions
    assert call.response_headers == (("etag", "a"),)
