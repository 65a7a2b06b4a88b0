"""Calls that explore sends for what they alone can show."""

import pytest

from envbuild.explore.drafts import Draft
from envbuild.explore.live import Live
from tests.support.application import route
from tests.support.nursery import THIN, Nursery

pytestmark = pytest.mark.usefixtures("learns_once")


class Sheltering(Nursery):
    def _add_bed(self, given):
        bed = super()._add_bed(given)
        bed["covers"] = given.get("covers", [])
        return bed


def test_a_list_of_several_items_is_also_sent_the_other_way_round(stage):
    bed = ("POST /api/beds", {"name": "North Field", "covers": ["fleece", "glass", "net"]})
    scene = stage(Sheltering(), ["GET /api/beds", bed, "GET /api/beds/<id>", "DELETE /api/beds/<id>"])
    scene.report(calls=100)
    sent = [each.body.get("covers") or [] for each in scene.server.log if each.line == "POST /api/beds"]

    assert any(covers[::-1] in sent for covers in sent if len(set(covers)) == 3)
    scene.assert_as_it_was()


def test_the_first_change_of_each_kind_comes_a_tick_later_and_is_followed_by_a_list(stage, monkeypatch):
    scene, waits = stage(calls=THIN), []
    monkeypatch.setattr(Live, "wait_for_the_clock", lambda self: waits.append(len(scene.server.log)))
    scene.report(calls=150)
    lines = scene.server.lines()

    for action in ("sow", "harvest"):
        first = next(at for at, line in enumerate(lines) if line.endswith(action))
        assert first in waits
        assert lines[first + 2].partition("?")[0].endswith("/plants")


def test_rows_that_a_list_hides_unless_asked_are_among_the_first_read(stage):
    class Fallow(Nursery):
        @route("GET /api/beds")
        def list_beds(self):
            return super().list_beds()[self.query.get("fallow") != "1" :]

    scene = stage(Fallow(), ["GET /api/beds", "GET /api/beds?fallow=1", *THIN])
    scene.report(calls=80)

    assert [each.target for each in scene.server.log[:2]] == ["/api/beds", "/api/beds?fallow=1"]


def test_an_item_of_a_list_that_was_left_out_does_not_bring_it_back_as_an_object():
    draft = Draft("PATCH", "/beds", {"path": {}, "query": {}, "body": {"name": "North"}})

    assert draft.set(("body", "covers", "0", "kind"), "net").get(("body",)) == {"name": "North"}
    assert draft.set(("body", "cover", "kind"), "net").get(("body", "cover")) == {"kind": "net"}
