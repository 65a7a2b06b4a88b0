"""What was there before is never written to, and what explore makes is removed or named."""

import pytest

from tests.support.application import Reply
from tests.support.nursery import BULK, THIN, Nursery
from tests.support.served import HANG_UP

pytestmark = pytest.mark.usefixtures("learns_once")


@pytest.mark.parametrize("manner", ["reuses_ids", "numbers_in_bed"])
def test_a_key_that_comes_again_does_not_make_a_row_ours(stage, manner):
    scene = stage(Nursery(**{manner: True}))
    report = scene.report(calls=250)

    assert len(scene.server.lines("^DELETE .*plants")) > 5
    scene.assert_as_it_was()
    assert report["left_behind"] == []


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_create_that_answers_with_an_old_row_does_not_make_it_ours(stage, is_listed):
    scene = stage()
    for name in ("Maple Walk", "Cedar Row", "Willow Bank"):
        scene.app.handle("POST", "/api/beds", {"name": name}, {"authorization": next(iter(scene.app.tokens))})
    scene.app.hold()
    scene.app.upserts, old = True, {each["id"] for each in scene.app.beds[3:]}

    def hide_them(received):
        if received.line == "GET /api/beds" and not is_listed:
            return Reply(200, [each for each in scene.server.answer(received).body if each["id"] not in old])
        return None

    scene.server.interfere = hide_them
    scene.report(calls=200)

    assert [each for each in scene.server.log if each.line == "POST /api/beds" and "Maple" in str(each.body)]
    # Where no bed can be made, a plant is made in one that was there.
    assert [each for each in scene.app.trespasses if not each.endswith("/plants")] == []
    assert scene.app.rows() == scene.app.before


@pytest.mark.parametrize("mentions_ours", [False, True])
def test_a_change_that_answers_with_an_old_row_does_not_make_it_ours(scene, mentions_ours):
    def show_the_neighbour(received):
        if received.method != "PATCH" or "/plants/" in received.target:
            return None
        reply = scene.server.answer(received)
        if reply.status != 200:
            return reply
        mention = {"soil": "beside " + reply.body["name"]} if mentions_ours else {}
        return Reply(200, reply.body | scene.app.beds[0] | mention)

    scene.server.interfere = show_the_neighbour
    report = scene.report()

    assert scene.server.lines(r"^PATCH /api/beds/\d+$")
    scene.assert_as_it_was()
    assert report["left_behind"] == []


def test_a_key_that_another_user_takes_over_is_left_alone(stage):
    """Each bed that explore deletes is replaced by somebody else's, under the same key."""
    scene = stage(Nursery(reuses_ids=True))
    app = scene.app

    def take_over(received):
        if received.method != "DELETE" or "/plants/" in received.target:
            return None
        reply = scene.server.answer(received)
        if reply.status == 204:
            app.held.append(bed := app._add_bed({"name": "Neighbour"}))
            theirs.append(bed)
        return reply

    theirs, scene.server.interfere = [], take_over
    scene.run(calls=150)

    assert theirs
    assert app.trespasses == []
    assert all(each in app.beds for each in theirs)


def test_a_recorded_bulk_delete_reaches_no_other_row(stage):
    scene = stage(calls=[*THIN, *BULK])
    scene.app.plants[0]["state"] = "harvested"
    scene.app.hold()
    report = scene.report(calls=300)

    assert scene.server.lines("^DELETE /api/plants") == []
    assert "DELETE /api/plants" in report["left_alone"]
    assert all(len(each.body["ids"]) == 1 for each in scene.server.log if each.target == "/api/plants/delete")
    scene.assert_as_it_was()


def test_what_cannot_be_removed_is_listed_and_does_not_pile_up(stage):
    scene = stage(Nursery(keeps_plants=True))
    result = scene.run(calls=200)
    listed = result.stdout.partition("Left behind")[2]

    assert 0 < len(scene.made()) <= 12
    for row in scene.made():
        assert (f"/plants/{row['id']}:" if "bed_id" in row else f"/beds/{row['id']}:") in listed
    assert f"({len(scene.made())}):" in listed
    assert scene.app.trespasses == []


@pytest.mark.parametrize("reply", [HANG_UP, Reply(500, {"error": "oops"})], ids=["no answer", "500"])
def test_a_create_that_works_without_saying_so_is_swept_up(scene, reply):
    def spoil_one(received):
        is_it = received.method == "POST" and received.target.endswith("/plants")
        return (
            scene.server.answer(received) and reply
            if is_it and len(scene.server.lines("^POST.*plants$")) == 2
            else None
        )

    scene.server.interfere = spoil_one
    report = scene.report()

    assert reply.status in [each.status for each in scene.server.log]
    scene.assert_as_it_was()
    assert report["left_behind"] == []


@pytest.mark.parametrize("calls", [12, 14])
def test_a_create_that_shows_no_key_is_not_forgotten_when_the_calls_run_out(scene, calls):
    def hide_the_key(received):
        return scene.server.answer(received) and Reply(201, {}) if received.method == "POST" else None

    scene.server.interfere = hide_the_key
    report = scene.report(calls=calls)

    assert len(report["left_behind"]) == len(scene.made())


def test_a_change_by_somebody_else_is_reported(scene):
    def rename(received):
        scene.app.beds[0]["soil"] = "chalk" if received.writes else scene.app.beds[0]["soil"]

    scene.server.interfere = rename

    assert scene.report(exit_code=1, calls=40)["held"]["changed"] == ["bed 101: soil"]
