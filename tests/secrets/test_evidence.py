import json
import socket

import pytest
from click.testing import CliRunner

from benchmarks import secret_rates
from benchmarks.planted import development, places
from envbuild.capture.secrets.kept import GENERATED, NAMED, kept_places
from envbuild.cli import learn, scrub
from tests.secrets.traffic import TOKEN, call, redacted


def test_only_credentials_with_no_sign_reach_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a token was tried against its issuer"))
    listed = ["silent-field", "license-header", "app-id-parameter", "team-header", "vendor-key-field"]
    unlisted = ["feed-address", "share-link", "community", "copy-button"]
    expected = dict.fromkeys(listed, True) | dict.fromkeys(unlisted, False)
    assert secret_rates.escapes(development.CREDENTIALS, tmp_path) == expected


def test_only_look_alikes_that_could_be_credentials_are_replaced(tmp_path):
    doubtful = ["card-approval", "device-model", "postal-code", "visibility"]
    assert secret_rates.losses(development.ORDINARY, tmp_path) == doubtful


NEXT = {"link": f'<https://shop.test/rows?page=2&token={TOKEN}>; rel="next"'}


@pytest.mark.parametrize(
    ("value", "calls"),
    [
        pytest.param(TOKEN, [call(f"/rows?token={TOKEN}", answered=NEXT)], id="page-link-repeats-the-credential"),
        pytest.param(TOKEN, [call("/a", answer={"token": TOKEN}), call("/rows", answered=NEXT)], id="issued-elsewhere"),
        pytest.param(TOKEN, [call("/join", answer={"next": f"/go?token={TOKEN}"})], id="next-is-another-route"),
        pytest.param("blue-door", [call(sent={"app_key": "blue-door"})], id="words-that-are-never-shown"),
        pytest.param(
            "blue-door",
            [call(answer={"app_key": "blue-door"}), call(headers={"x-app-key": "blue-door"})],
            id="words-that-are-sent-as-a-credential",
        ),
    ],
)
def test_evidence_of_a_credential_outweighs_that_of_data(value, calls):
    assert value not in repr(redacted(*calls))


@pytest.mark.parametrize(
    ("recorded", "expected"),
    [
        pytest.param(call(answer=[{"blob": TOKEN}]), [("response field `/*/blob`", GENERATED)], id="silent-name"),
        pytest.param(call(answer={"app_key": "wiki"}), [("response field `/app_key`", NAMED)], id="spared-word"),
        pytest.param(call(f"/a?t={TOKEN}"), [("request parameter `t`", GENERATED)], id="parameter"),
        pytest.param(call(headers={"x-grant": TOKEN}), [("request header `x-grant`", GENERATED)], id="header"),
        pytest.param(call(answer={TOKEN: {"a": TOKEN}}), [("response field `/*/a`", GENERATED)], id="value-as-key"),
        pytest.param(call(answer={"api_key": TOKEN}), [], id="replaced"),
        pytest.param(call(answer={"id": TOKEN, "type": "nodes.scheduleTriggerOnTheHour"}), [], id="ids-and-words"),
    ],
)
def test_what_is_kept_is_listed_by_place(recorded, expected):
    assert [(each.place, each.reason) for each in kept_places(redacted(recorded))] == expected


@pytest.mark.parametrize("command", [learn.command, scrub.command], ids=["learn", "scrub"])
def test_the_commands_name_the_place_and_not_the_value(tmp_path, command):
    secret_rates.plant({"note": (TOKEN, lambda value: places.call("/note", {"blob": value}))}, tmp_path)

    def run(*options):
        return CliRunner().invoke(command, [str(tmp_path / "planted.har"), "-o", str(tmp_path / "out"), *options])

    text, as_json = run(), run("--json")
    assert "response field `/blob` looks generated (1 call, first planted.har entry 0)" in text.stdout
    assert [each["place"] for each in json.loads(as_json.stdout)["kept"]] == ["response field `/blob`"]
    assert TOKEN not in text.output + as_json.output
    assert json.loads(run("--json", "--mask", "blob").stdout)["kept"] == []
