"""Credentials reach the application, and no file or message."""

import pytest
from click.testing import CliRunner

from envbuild.cli import main
from tests.support.application import Reply
from tests.support.nursery import PASSWORD

FIELD = ("--field", "password=NURSERY_PASSWORD")


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("NURSERY_PASSWORD", PASSWORD)


def scrub(scene):
    result = CliRunner().invoke(main, ["scrub", str(scene.capture), "-o", str(scene.folder / "scrubbed.har")])
    assert result.exit_code == 0, result.output
    (scene.folder / "scrubbed.har").replace(scene.capture)
    assert PASSWORD not in scene.capture.read_text()


def assert_no_secret(scene, result):
    written = [each.read_text() for each in scene.folder.rglob("*") if each.is_file() and each != scene.capture]
    for secret in (PASSWORD, *scene.app.tokens, *scene.app.csrf, *scene.app.csrf.values()):
        assert secret not in "".join([*written, result.output])


@pytest.mark.parametrize("way", ["json", "form"])
@pytest.mark.parametrize("is_scrubbed", [False, True], ids=["raw", "scrubbed"])
def test_it_repeats_a_recorded_sign_in(stage, way, is_scrubbed):
    scene = stage(way=way)
    old, scene.app.tokens = scene.app.tokens, set()
    if is_scrubbed:
        scrub(scene)
    result = scene.run(credentials=FIELD if is_scrubbed else (), calls=40)

    assert result.exit_code == 0, result.output
    assert len(scene.server.lines("^POST .*/login")) == 1
    assert {each.status for each in scene.server.log if each.line == "POST /api/beds"} == {201}
    assert 401 not in {each.status for each in scene.server.log}
    assert not any(token in repr(scene.server.log) for token in old)
    scene.assert_as_it_was()
    assert_no_secret(scene, result)


def test_a_header_takes_the_place_of_the_sign_in_even_if_the_application_repeats_it(stage):
    scene = stage(way="json")

    def repeat(received):
        reply = scene.server.answer(received)
        reply.headers["x-debug"] = f"seen {received.headers['authorization'].split()[1]} today"
        return reply

    scene.server.interfere = repeat
    result = scene.run(calls=30)

    assert result.exit_code == 0, result.output
    assert scene.server.lines("login") == []
    assert "x-debug" in scene.output.read_text()
    assert_no_secret(scene, result)


def test_a_redirect_to_the_sign_in_page_is_a_lost_sign_in(stage):
    scene = stage(way="form")
    detour = Reply(302, None, {"location": "/login?next=/home"})
    scene.server.interfere = lambda received: detour if len(scene.server.log) > 15 else None

    assert "the sign-in was lost" in scene.report(exit_code=1, credentials=())["stopped"]


@pytest.mark.parametrize(
    ("way", "given", "said"),
    [
        ("json", (), "needs --field password=VARIABLE"),
        ("json", ("--field", "password=WRONG"), "refused the recorded sign-in"),
        ("form", ("--field", "password=WRONG"), "refused the recorded sign-in"),
        ("key", (), "the captures hold no sign-in"),
        ("key", ("--header", "Authorization=WRONG"), "did not accept the credentials"),
    ],
)
def test_without_good_credentials_it_writes_nothing(stage, monkeypatch, way, given, said):
    monkeypatch.setenv("WRONG", "not-the-Right-1-at-all")
    scene = stage(way=way)
    scrub(scene)
    result = scene.run(credentials=given)

    assert result.exit_code == 2
    assert said in result.stderr
    assert "not-the-Right" not in result.output
    assert len(scene.server.lines("^POST .*login")) <= 1
    assert scene.server.lines("^(?!GET|POST .*login)") == []
    assert not scene.output.exists()


@pytest.mark.parametrize("given", ["Authorization=Bearer s3cr3t", "Authorization=s3cr3t", "s3cr3t"])
def test_a_credential_typed_in_place_of_a_variable_is_not_repeated(scene, given):
    result = scene.run(credentials=("--header", given))

    assert result.exit_code == 2
    assert "s3cr3t" not in result.output
    assert scene.server.log == []
