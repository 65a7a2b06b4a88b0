"""The recordings of test suites are written again without their secrets, wherever each format keeps them."""

import gzip
import json
import zipfile

import brotli
import pytest
import yaml

from envbuild.capture.read import read_capture, read_captures
from envbuild.warnings import lint
from tests.capture.readers import recorders
from tests.capture.readers.fixtures import b64, write, zipped
from tests.scrub.test_scrub import ANSWER, PASSWORD, SENT, assert_holds_the_login_without_secrets, run, scrubbed
from tests.secrets.traffic import TOKEN

LOGIN = ("POST", "/login", SENT, 200, ANSWER)
PACKED = brotli.compress(ANSWER.encode())
CODED = {"Content-Encoding": "br"}
OTHER = "open-sesame-42"


def vcr(body):
    interaction = recorders.vcr_interaction(*LOGIN)
    interaction["response"] |= {"body": body, "headers": CODED}
    return interaction


def nock(**fields):
    return json.dumps([recorders.nock_definition(*LOGIN) | fields])


def wiremock(**response):
    return json.dumps(recorders.mapping(*LOGIN[:4], "", response=response))


def aiohttp(body):
    request = {"method": "POST", "uri": recorders.SHOP, "body": body}
    return yaml.safe_dump(
        {"interactions": [{"request": request, "response": {"status": {"code": 200}, "body": {"string": ANSWER}}}]}
    )


FORMATS = {
    "aiohttp-mapping": aiohttp(json.loads(SENT)),
    "aiohttp-pairs": aiohttp(list(map(list, json.loads(SENT).items()))),
    "betamax": recorders.betamax(vcr({"string": "", "base64_string": b64(PACKED)})),
    "ruby-vcr": recorders.ruby_vcr(vcr({"encoding": "ASCII-8BIT", "string": PACKED})).replace("!!binary", "!binary"),
    "go-vcr": recorders.go_vcr(recorders.go_interaction(*LOGIN), version=2),
    "nock": nock(),
    "nock-chunks": nock(response=[PACKED[:9].hex(), PACKED[9:].hex()], rawHeaders=["Content-Encoding", "br"]),
    "nock-binary": nock(response=gzip.compress(ANSWER.encode()).hex(), responseIsBinary=True),
    "wiremock": wiremock(body=ANSWER),
    "wiremock-json": wiremock(jsonBody=json.loads(ANSWER)),
    "wiremock-base64": wiremock(base64Body=b64(PACKED), headers=CODED),
}


@pytest.mark.parametrize("text", FORMATS.values(), ids=FORMATS)
def test_each_format_is_written_again_without_its_secrets(tmp_path, text):
    output = scrubbed(tmp_path, text.encode())
    assert_holds_the_login_without_secrets(output)
    assert read_capture(output).format == read_capture(tmp_path / "capture").format
    assert "live-credential" in [each.code for each in lint([tmp_path / "capture"]).warnings]
    run(output, "-o", tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == output.read_bytes()


def stub(**request):
    return json.dumps(recorders.mapping("ANY", request=request))


def go_form():
    interaction = recorders.go_interaction(*LOGIN)
    interaction["request"]["form"] = {"client_secret": [OTHER]}
    return recorders.go_vcr(interaction)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(nock(path=None, rawHeaders=["Set-Cookie", f"sid={OTHER}"]), id="nock-raw-headers"),
        pytest.param(nock(path=None, reqheaders={"cookie": f"sid={OTHER}"}), id="nock-request-headers"),
        pytest.param(
            nock(response={"token": OTHER, "source": OTHER, "type": OTHER}), id="fields-named-like-a-format's"
        ),
        pytest.param(go_form(), id="go-form"),
        pytest.param(stub(headers={"X-Api-Key": {"contains": OTHER}}), id="stub-header"),
        pytest.param(stub(cookies={"session": {"equalTo": OTHER}}), id="stub-cookie"),
        pytest.param(stub(queryParameters={"api_key": {"hasExactly": [{"equalTo": OTHER}]}}), id="stub-query"),
        pytest.param(stub(bodyPatterns=[{"equalTo": f"a=1&password={OTHER}"}]), id="stub-body"),
        pytest.param(stub(basicAuthCredentials={"username": "ines", "password": OTHER}), id="stub-basic"),
        pytest.param(aiohttp([["password", OTHER], ["file", b"\xff"]]), id="aiohttp-upload"),
        pytest.param(
            recorders.ruby_vcr(vcr("") | {"response": {"headers": {b"Set-Cookie": [f"sid={OTHER}"]}}}), id="binary-name"
        ),
    ],
)
def test_what_no_transaction_holds_is_scrubbed_too(tmp_path, text):
    assert OTHER not in scrubbed(tmp_path, text.encode()).read_text()


def test_nock_lengths_follow_their_own_bodies(tmp_path):
    sent = json.dumps(json.loads(SENT), separators=(",", ":"))
    text = nock(reqheaders={"content-length": len(sent)}, response=[1], rawHeaders=["Content-Length", "3"])
    [login] = json.loads(scrubbed(tmp_path, text.encode()).read_text())
    assert login["reqheaders"]["content-length"] == len(json.dumps(login["body"], separators=(",", ":"))) != len(sent)
    assert login["rawHeaders"] == ["Content-Length", "3"]


FOLDER = {"mappings/login.json": wiremock(bodyFileName="login.bin", headers=CODED), "__files/login.bin": PACKED}


def test_wiremock_bodies_move_into_their_mappings(tmp_path):
    for name, content in (FOLDER | {"__files/spare.txt": PASSWORD}).items():
        write(tmp_path / "in" / name, content)
    assert {each.file for each in lint([tmp_path / "in"]).warnings} == {str(tmp_path / "in/mappings/login.json")}
    report = json.loads(run(tmp_path / "in", "-o", tmp_path / "out", "--json").stdout)
    assert report["left_out"] == [str(tmp_path / "in/__files/spare.txt")]
    assert [each.name for each in (tmp_path / "out").iterdir()] == ["mappings"]
    assert_holds_the_login_without_secrets(tmp_path / "out/mappings/login.json")
    assert TOKEN.encode() not in read_captures([tmp_path / "out"])[0][0].transactions[0].response_body.raw


def test_a_zipped_wiremock_folder_keeps_no_old_body(tmp_path):
    output = scrubbed(tmp_path, zipped(FOLDER))
    assert_holds_the_login_without_secrets(output)
    with zipfile.ZipFile(output) as archive:
        assert archive.namelist() == ["mappings/login.json"]
