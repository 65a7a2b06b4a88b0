"""When it must not begin."""

import json

import pytest
from click.testing import CliRunner

from envbuild.cli import main
from tests.support.application import Reply
from tests.support.nursery import Nursery
from tests.support.served import Served


def assert_refused(scene, result, said):
    assert result.exit_code == 2
    assert said in result.stderr
    assert "help: " in result.stderr
    assert not any(each.writes for each in scene.server.log)
    assert not scene.output.exists()


def test_without_allow_writes_nothing_is_sent(scene):
    result = CliRunner().invoke(main, [each for each in scene.arguments() if each != "--allow-writes"])

    assert_refused(scene, result, "--allow-writes was not given")
    assert scene.server.log == []


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("{host}", "--url is not an http"),
        ("htp://{host}", "--url is not an http"),
        ("http://{host}x", "--url is not an http"),
        ("http://ada:s3cr3t@{host}", "holds a user or a password"),
        ("http://{host}/staging?key=s3cr3t", "no recorded call lies under the path"),
        ("http://{host}/ap", "no recorded call lies under the path"),
    ],
)
def test_an_address_that_would_be_misread(scene, url, said):
    result = scene.run("--url", url.format(host=scene.server.url.removeprefix("http://")))

    assert_refused(scene, result, said)
    assert "s3cr3t" not in result.output
    assert scene.server.log == []


def test_the_address_may_end_in_a_recorded_path(scene):
    scene.report("--url", f"{scene.server.url}/api/", calls=1)

    assert scene.server.lines() == ["GET /api/beds"]


def test_nothing_listens(scene):
    closed = Served(Nursery())
    closed.close()

    assert_refused(scene, scene.run("--url", closed.url), "connection refused")


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply(404, {}), "GET /api/beds is answered with 404"),
        (Reply(200, "<html>Another application</html>"), "something other than JSON"),
        (Reply(301, None, {"location": "/elsewhere"}), "301, a redirect"),
    ],
)
def test_another_application_is_not_written_to(scene, reply, said):
    scene.server.interfere = lambda received: reply

    assert_refused(scene, scene.run(), said)


def test_an_existing_output_is_kept(scene):
    scene.output.write_text("mine")
    result = scene.run()

    assert (result.exit_code, scene.output.read_text(), scene.server.log) == (2, "mine", [])
    assert "exists already" in result.stderr


@pytest.mark.parametrize("calls", [["GET /api/seasons"], ["POST /api/logout", "GET /api/seasons"]])
def test_captures_with_nothing_to_explore(stage, calls):
    scene = stage(calls=calls)

    assert_refused(scene, scene.run(), "the captures show no entity")
    assert scene.server.log == []


def test_a_dry_run_lists_the_writes_and_sends_nothing(scene):
    arguments = ["explore", str(scene.capture), "--url", scene.server.url, "--dry-run"]

    text, data = (CliRunner().invoke(main, [*arguments, *more]) for more in ([], ["--json", "--allow-writes"]))

    assert (text.exit_code, data.exit_code, scene.server.log) == (0, 0, [])
    assert "  POST /api/beds\n" in text.stdout
    assert "POST /api/beds" in [each["operation"] for each in json.loads(data.stdout)["calls"] if each["writes"]]
