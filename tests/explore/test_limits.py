"""The budget, the pace, and when it stops."""

import json
import time
from email.utils import formatdate

import pytest

from envbuild.explore.client import Client, Stopped
from envbuild.explore.interruption import Interruption
from tests.support.application import Reply
from tests.support.nursery import THIN, Nursery
from tests.support.served import HANG_UP, Served


def after_writes(scene, count, then):
    """From that many writes on, `then` sees each request."""
    log = scene.server.log
    scene.server.interfere = lambda received: then(received) if sum(each.writes for each in log[:-1]) >= count else None


def assert_leftovers_are_listed(scene, report):
    assert scene.made()
    for row in scene.made():
        assert [each for each in report["left_behind"] if f" {row['id']} at " in each]
    assert json.loads(scene.output.read_text())["log"]["entries"]


@pytest.mark.parametrize("calls", [1, 5, 30])
def test_calls_is_a_hard_limit_and_covers_the_clean_up(scene, calls):
    report = scene.report(calls=calls)

    assert 0 < len(scene.server.log) == report["calls"] <= calls
    scene.assert_as_it_was()


def test_calls_that_are_sent_again_count(scene):
    busy = Reply(429, {}, {"retry-after": "0.001"})
    scene.server.interfere = lambda received: (
        busy if len(scene.server.log) % 3 == 0 and len(scene.server.log) < 30 else None
    )
    scene.run(calls=30)

    assert 20 < len(scene.server.log) <= 30


def test_it_is_paced(scene):
    began = time.monotonic()
    scene.report("--rate", 25, calls=20)

    assert all(each.at - began >= at / 25 for at, each in enumerate(scene.server.log))


@pytest.mark.parametrize(
    ("status", "asked"),
    [(429, lambda: "0.4"), (503, lambda: "0.4"), (429, lambda: formatdate(time.time(), usegmt=True)), (429, str)],
    ids=["seconds", "503", "date", "unsaid"],
)
def test_it_waits_as_it_is_asked_to_and_sends_the_call_again(status, asked):
    server, told = Served(Nursery()), []
    server.interfere = lambda received: None if server.log[1:] else Reply(status, {}, {"retry-after": asked()})
    answer = Client(server.url, 5, 1000, Interruption(), told.append).send("GET", "/login", (), b"")
    server.close()

    assert answer.status == 200
    waited = float(told[0].partition("waiting ")[2].partition(" ")[0])
    assert server.log[1].at - server.log[0].at >= waited * 0.99
    assert waited == {"0.4": 0.4, "": 1}.get(asked(), waited) > 0


def test_it_gives_up_on_endless_429(scene):
    scene.server.interfere = lambda received: Reply(429, {}, {"retry-after": "0.001"})
    with pytest.raises(Stopped, match="429 or 503 to 6 tries"):
        Client(scene.server.url, 50, 1000, Interruption(), print).send("GET", "/login", (), b"")


def test_nothing_is_sent_during_a_long_retry_after(scene):
    after_writes(scene, 2, lambda received: Reply(429, {}, {"retry-after": "3600"}))
    report = scene.report(exit_code=1)

    assert "a wait of 3,600 s" in report["stopped"]
    assert [each.status for each in scene.server.log].count(429) == 1
    assert_leftovers_are_listed(scene, report)


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (Reply(500, {}), "a server error (500)"),
        (HANG_UP, "no answer (the connection was closed)"),
        (Reply(401, {}), "the sign-in was lost"),
        (Reply(403, {}), "the sign-in was lost"),
    ],
    ids=["500", "dead", "401", "403"],
)
def test_it_stops_soon_and_says_why(scene, reply, why):
    after_writes(scene, 2, lambda received: reply)
    report = scene.report(exit_code=1)

    assert why in report["stopped"]
    assert [each.status for each in scene.server.log].count(reply.status) <= 10
    assert_leftovers_are_listed(scene, report)


def test_a_lost_sign_in_is_noticed_where_anybody_may_read(scene):
    after_writes(scene, 2, lambda received: Reply(401, {}) if received.writes else None)
    report = scene.report(exit_code=1)

    assert "the sign-in was lost" in report["stopped"]
    assert_leftovers_are_listed(scene, report)


def test_credentials_that_may_only_read_are_not_a_success(scene):
    after_writes(scene, 0, lambda received: Reply(401, {}) if received.writes else None)

    assert "lets no write in" in scene.report(exit_code=1)["stopped"]


def test_one_broken_route_does_not_cost_the_clean_up(scene):
    scene.server.interfere = lambda received: Reply(500, {}) if received.method == "PATCH" else None
    scene.run(calls=120)

    assert scene.server.lines("^PATCH")
    scene.assert_as_it_was()


def test_one_forbidden_list_does_not_bar_the_rest(stage):
    scene = stage(calls=["GET /api/tools", "GET /api/tools/7", *THIN])
    scene.server.interfere = lambda received: Reply(403, {}) if len(scene.server.log) == 1 else None
    scene.report()

    assert scene.server.lines("^POST")


def test_no_redirect_is_followed_and_no_proxy_is_used(scene, monkeypatch):
    other = Served(Nursery())
    monkeypatch.setenv("HTTP_PROXY", other.url)
    moved = Reply(307, None, {"location": f"{other.url}/api/beds"})
    after_writes(scene, 2, lambda received: moved if len(scene.server.log) % 4 == 0 else None)
    scene.run()
    other.close()

    assert {each.writes for each in scene.server.log if each.status == 307} == {True, False}
    assert other.log == []
    assert scene.app.trespasses == []
