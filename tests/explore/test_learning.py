"""What a whole run teaches, and what it says of that."""

import json

import pytest

from tests.support.nursery import API_KEY, CHECK, Nursery
from tests.support.served import Served


@pytest.fixture(scope="module")
def explored(stage):
    """It runs on another port than it was recorded on, and something still listens there."""
    elsewhere = Served(Nursery())
    scene = stage(origin=elsewhere.url.replace("127.0.0.1", "localhost"))
    result = scene.run("--json", calls=600)
    assert result.exit_code == 0, result.output
    scene.assert_as_it_was()
    yield scene, json.loads(result.stdout), result.stderr, elsewhere
    elsewhere.close()


def test_the_stand_in_agrees_far_more_on_a_session_that_it_never_saw(explored):
    scene = explored[0]
    before, after = scene.outcomes(CHECK, [scene.capture], [scene.capture, scene.output])

    assert before["agree"] <= len(CHECK) * 0.3
    assert after["agree"] >= len(CHECK) * 0.7
    assert after["wrong"] == 0


def test_the_capture_is_under_the_recorded_origin_which_is_never_called(explored):
    scene, report, _, elsewhere = explored
    text = scene.output.read_text()
    entries = json.loads(text)["log"]["entries"]

    assert elsewhere.log == []
    assert len(entries) == len(scene.server.log) == report["calls"] <= 600
    assert {each["request"]["url"].partition("/api")[0] for each in entries} == {
        elsewhere.url.replace("127.0.0.1", "localhost")
    }
    assert scene.server.url.removeprefix("http://") not in text
    assert API_KEY not in text


def test_no_account_route_is_called(explored):
    scene, report, *_ = explored

    assert scene.server.lines("logout|password|token|settings") == []
    assert len(report["left_alone"]) == 5
    assert not [each for each in report["open"] if "token" in each]


def test_it_finds_the_delete_behind_allow(explored):
    report = explored[1]

    assert report["found"] == ["DELETE /api/beds/{bed}/plants/{plant}"]
    assert "plant: no delete of a plant was recorded" in report["settled"]
    assert not set(report["settled"]) & set(report["open"])
    assert report["left_behind"] == report["held"]["changed"] == []


def test_each_round_is_judged_on_the_same_fresh_sessions(explored):
    rounds, final = explored[1]["rounds"], explored[1]["agreement"]
    calls = [each["calls"] for each in rounds]

    assert calls == sorted(set(calls))
    assert calls[0] == 0
    assert {each["agreement"]["calls"] for each in rounds} == {final["calls"]}
    assert rounds[0]["agreement"]["agree"] < rounds[-1]["agreement"]["agree"] == final["agree"]
    assert final["wrong"] <= final["calls"] / 20  # Its addresses are under another origin than the model's.
    assert calls[-1] + final["calls"] <= explored[1]["calls"]


def test_progress_is_a_few_lines(explored):
    assert 3 <= len(explored[2].splitlines()) <= 15
