import base64
import gzip
import hashlib
import json
import zipfile
import zlib
from pathlib import Path

import brotli
import pytest
import yaml
from click.testing import CliRunner

from envbuild.capture.read import read_capture
from envbuild.cli import main
from envbuild.warnings import lint
from tests.secrets.traffic import TOKEN, b64

PASSWORD = "Tr0ub4dor&3-horse"
URL = "https://shop.test/login"
SENT = json.dumps({"user": "ines", "password": PASSWORD})
ANSWER = json.dumps({"token": TOKEN, "id": 9007199254740993, "email": "ines@mail.test"})
EVIDENCE = Path(__file__).parents[2] / "datasets/saved-values/notes.evidence.json"


def run(*arguments):
    return CliRunner().invoke(main, ["scrub", *map(str, arguments)], catch_exceptions=False)


def pairs(**values):
    return [{"name": name.replace("_", "-"), "value": value} for name, value in values.items()]


def entry(content=None, posted=None, coding="identity", **more):
    request = {"method": "POST", "url": URL, "headers": [], "postData": posted or {"text": SENT}}
    headers = pairs(Content_Type="application/json", Content_Encoding=coding)
    return {
        "request": request,
        "response": {"status": 200, "headers": headers, "content": content or {"text": ANSWER}},
    } | more


def har(*entries):
    return json.dumps({"log": {"version": "1.2", "entries": list(entries)}}).encode()


def packed_har(coding, compress):
    return har(entry({"text": b64(compress(ANSWER.encode())), "encoding": "base64"}, coding=coding))


def netstring(value):
    if isinstance(value, dict | list):
        items = [each for pair in value.items() for each in pair] if isinstance(value, dict) else value
        payload, mark = b"".join(map(netstring, items)), b"}" if isinstance(value, dict) else b"]"
    else:
        payload = value if isinstance(value, bytes) else str(value).encode()
        mark = {bytes: b",", str: b";", int: b"#", float: b"^"}[type(value)]
    return b"%d:%s%s" % (len(payload), payload, mark)


def flow():
    request = {"method": b"POST", "scheme": b"https", "host": "shop.test", "port": 443, "path": b"/login"}
    request |= {"headers": [[b"Host", b"shop.test"]], "content": SENT.encode(), "timestamp_start": 1.5}
    response = {
        "status_code": 200,
        "headers": [[b"Content-Encoding", b"br"]],
        "content": brotli.compress(ANSWER.encode()),
    }
    return netstring({"type": "http", "request": request, "response": response})


def cassette(body):
    request = {"method": "POST", "uri": URL, "body": SENT, "headers": {"X-Token": [TOKEN]}}
    response = {"status": {"code": 200}, "headers": {"Content-Encoding": ["gzip"]}, "body": {"string": body}}
    return {"interactions": [{"request": request, "response": response}], "version": 1}


IMPRINT = {"seq": 0, "method": "POST", "url": URL, "body": SENT, "response": {"status": 200, "body": ANSWER}}
STREAM = [{"kind": "meta", "data": {"imprintVersion": "0.7"}}, {"kind": "request", "data": IMPRINT}]
FORMATS = {
    "har": har(entry()),
    "har-in-utf-16": har(entry()).decode().encode("utf-16"),
    "gzipped-har": gzip.compress(har(entry())),
    "base64-body": har(entry({"text": b64(ANSWER), "encoding": "base64"})),
    "gzip-body": packed_har("gzip", gzip.compress),
    "deflate-body": packed_har("deflate", zlib.compress),
    "brotli-body": packed_har("br", brotli.compress),
    "hex-chunks": har(entry({"text": json.dumps([gzip.compress(ANSWER.encode()).hex()])}, coding="gzip")),
    "params-only": har(entry(posted={"params": pairs(user="ines", password="Tr0ub4dor%263-horse")})),
    "mitmproxy": flow(),
    "vcrpy-yaml": yaml.safe_dump(cassette(gzip.compress(ANSWER.encode()))).encode(),
    "vcrpy-json": json.dumps(cassette(ANSWER)).encode(),
    "imprint": json.dumps({"imprintVersion": "0.7", "requests": [IMPRINT]}).encode(),
    "imprint-stream-cut-short": "\n".join([*map(json.dumps, STREAM), '{"kind": "event", "data": "Tr0ub4']).encode(),
}


def scrubbed(tmp_path, content, *options):
    source, output = tmp_path / "capture", tmp_path / "out" / "capture"
    source.write_bytes(content)
    result = run(source, "-o", output, *options)
    assert result.exit_code == 0, result.output
    assert source.read_bytes() == content
    assert TOKEN not in result.output
    assert "Tr0ub4" not in result.output
    return output


def assert_holds_the_login_without_secrets(output):
    [login] = read_capture(output).transactions
    answer = login.response_body.data
    assert login.request_body.data["user"] == "ines"
    assert login.request_body.data["password"].startswith("redacted")
    assert answer["token"].startswith("redacted")
    assert answer["id"] == 9007199254740993
    assert [each.code for each in lint([output]).warnings] == ["personal-data"]


@pytest.mark.parametrize("content", FORMATS.values(), ids=FORMATS)
def test_each_format_is_written_again_without_its_secrets(tmp_path, content):
    output = scrubbed(tmp_path, content)
    assert_holds_the_login_without_secrets(output)
    assert read_capture(output).format == read_capture(tmp_path / "capture").format
    assert "live-credential" in [each.code for each in lint([tmp_path / "capture"]).warnings]
    assert TOKEN.encode() not in output.read_bytes()
    assert b"Tr0ub4" not in output.read_bytes()
    run(output, "-o", tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == output.read_bytes()


def test_an_archive_renames_the_bodies_that_change(tmp_path):
    name = hashlib.sha1(ANSWER.encode()).hexdigest() + ".json"
    typed = {"type": "before", "params": {"selector": "input[name=password]", "value": "Typo-in-passw0rd"}}
    with zipfile.ZipFile(tmp_path / "made.zip", "w") as archive:
        archive.writestr("har.har", har(entry({"_file": name})))
        archive.writestr(name, ANSWER)
        archive.writestr("trace.trace", json.dumps(typed) + "\n")
    output = scrubbed(tmp_path, (tmp_path / "made.zip").read_bytes())
    assert_holds_the_login_without_secrets(output)
    with zipfile.ZipFile(output) as archive:
        [body] = [each for each in archive.namelist() if each.endswith(".json")]
        assert body == hashlib.sha1(archive.read(body)).hexdigest() + ".json"
        assert b"Typo" not in archive.read("trace.trace")


def test_bodies_beside_a_har_move_into_it(tmp_path):
    (tmp_path / "answer.json").write_text(ANSWER)
    assert_holds_the_login_without_secrets(scrubbed(tmp_path, har(entry({"_file": "answer.json"}))))
    assert (tmp_path / "answer.json").read_text() == ANSWER


def test_what_no_reader_uses_is_scrubbed_too(tmp_path):
    secrets = [f"{place}9Zk3u7Qx2LwP5mB8vT" for place in ("aA", "bB", "cC", "dD", "eE")]
    failed = {
        "request": {"method": "GET", "url": f"https://u:{secrets[0]}@shop.test/?sig={secrets[1]}"},
        "response": {},
    }
    failed["request"]["cookies"] = pairs(shop=secrets[2], lang="en")
    socket = entry(_webSocketMessages=[{"type": "send", "data": json.dumps({"auth_token": secrets[3]})}])
    text = scrubbed(tmp_path, har(failed, socket, entry(comment=f"Bearer {secrets[4]}"))).read_text()
    assert [secret for secret in secrets if secret in text] == []
    assert json.loads(text)["log"]["entries"][0]["request"]["cookies"][1] == {"name": "lang", "value": "en"}


def test_what_imprint_saw_typed_and_stored_is_scrubbed(tmp_path):
    events = [{"type": "input", "detail": json.dumps({"selector": "#password", "value": "opensesame"})}]
    session = {"imprintVersion": "0.7", "requests": [], "events": events}
    session["storageSnapshots"] = [{"localStorage": {"app.jwt": TOKEN, "theme": "dark"}}]
    result = json.loads(scrubbed(tmp_path, json.dumps(session).encode()).read_text())
    assert json.loads(result["events"][0]["detail"])["value"] == "redacted000001"
    assert result["storageSnapshots"] == [{"localStorage": {"app.jwt": "redacted000002xxxxxxxxxx", "theme": "dark"}}]


def test_lengths_follow_the_new_body(tmp_path):
    login = entry()
    login["request"] |= {"headers": pairs(Content_Length=str(len(SENT))), "bodySize": len(SENT)}
    request = json.loads(scrubbed(tmp_path, har(login)).read_text())["log"]["entries"][0]["request"]
    assert len(request["postData"]["text"]) == request["bodySize"] == int(request["headers"][0]["value"]) != len(SENT)


def test_evidence_keeps_true_digests_and_loses_its_literals(tmp_path):
    evidence = json.loads(EVIDENCE.read_text())
    fill = {"action": "fill", "locator": {"kind": "css", "selector": "#password"}}
    evidence["parameters"]["actions"].append(fill | {"value": {"source": "literal", "value": "letmein"}})
    result = json.loads(scrubbed(tmp_path, json.dumps(evidence).encode()).read_text())
    bodies = [
        each["body"] for each in result["normalized_result"]["events"]["items"] if "content" in each.get("body", {})
    ]
    contents = [base64.b64decode(body["content"]) for body in bodies]
    assert [(hashlib.sha256(each).hexdigest(), len(each)) for each in contents] == [
        (b["sha256"], b["bytes"]) for b in bodies
    ]
    assert any(b'"token": "redacted' in each for each in contents)
    assert result["parameters"]["actions"][-1]["value"] == {"source": "literal", "value": "redacted000001"}


def test_a_folder_shares_its_stand_ins_and_reports_by_place(tmp_path):
    later = entry({"text": "{}"}, {"text": "{}"})
    later["request"]["headers"] = pairs(Authorization=f"Bearer {TOKEN}")
    (tmp_path / "in/api").mkdir(parents=True)
    (tmp_path / "in/login.har").write_bytes(har(entry()))
    (tmp_path / "in/api/later.har").write_bytes(har(later))
    (tmp_path / "in/notes.txt").write_text(PASSWORD)
    report = json.loads(run(tmp_path / "in", "-o", tmp_path / "out", "--json", "--mask", "email").stdout)
    [login], [read] = (read_capture(tmp_path / "out" / name).transactions for name in ("login.har", "api/later.har"))
    assert dict(read.request_headers)["authorization"] == f"Bearer {login.response_body.data['token']}"
    assert login.response_body.data["email"] == "person1@masked.example"
    assert not (tmp_path / "out/notes.txt").exists()
    assert report["credentials"] == 2
    assert [(each["place"], each["names"]) for capture in report["captures"] for each in capture["replaced"]] == [
        ("request body", ["password"]),
        ("response body", ["token", "email"]),
        ("request header `authorization`", ["token"]),
    ]


def test_a_mask_that_names_nothing_is_reported(tmp_path):
    (tmp_path / "a.har").write_bytes(har(entry()))
    assert "--mask emial names no field" in run(tmp_path / "a.har", "-o", tmp_path / "b.har", "--mask", "emial").stderr


@pytest.mark.parametrize(
    ("source", "output", "cause"),
    [
        pytest.param("in/a.har", "in/a.har", "it is an input", id="onto-the-input"),
        pytest.param("in/a.har", "link.har", "it is an input", id="onto-a-link-to-it"),
        pytest.param("in/a.har", "in", "it is an input", id="into-its-own-folder"),
        pytest.param("in", "in/out", "it is inside", id="inside-the-input"),
        pytest.param("missing.har", "out.har", "no such file", id="missing"),
        pytest.param("notes.txt", "out.har", "not a capture", id="something-else"),
        pytest.param("cut.har", "out.har", "cut short", id="cut-short"),
    ],
)
def test_what_cannot_be_done_exits_2_and_writes_nothing(tmp_path, source, output, cause):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.har").write_bytes(har(entry()))
    (tmp_path / "link.har").symlink_to(tmp_path / "in/a.har")
    (tmp_path / "notes.txt").write_text("hello")
    (tmp_path / "cut.har").write_bytes(har(entry(), entry())[:-40])
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    result = run(tmp_path / source, "-o", tmp_path / output)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
