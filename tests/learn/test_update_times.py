"""Whether a write moves a time that is kept in whole seconds."""

from datetime import timedelta

from tests.support.application import one, route
from tests.support.collection import CREATED, Folders, create, plain
from tests.support.twins import learned


class Stamped(Folders):
    """Calls come `pause` seconds apart. No write but the create sets the time."""

    def __init__(self, pause):
        self.pause = timedelta(seconds=pause)
        super().__init__(
            lambda application, sent: plain(application, {**sent, "views": 0, "updated_at": application.stamp()})
        )

    def handle(self, *call):
        self.now += self.pause - timedelta(seconds=3, microseconds=137_219)
        return super().handle(*call)

    @route("POST /api/folders/{key}/view")
    def view(self, key):
        one(self.rows, "id", key, {})["views"] += 1
        return self.show(key)


def test_a_time_that_stayed_through_calls_in_a_later_tick_is_not_the_present():
    calls = [call for title in CREATED for call in (create(title), ("PATCH /api/folders/<id>", {"title": title[3:]}))]
    twins = learned(Stamped(0.55), ["GET /api/folders", *calls, "GET /api/folders"]).twins()
    twins.agree(("PATCH /api/folders/12", {"title": "Spring Plans"}))


def test_a_count_that_rose_within_the_tick_of_the_create_may_not_move_the_time():
    calls = [call for title in CREATED for call in (create(title), "POST /api/folders/<id>/view")]
    twins = learned(Stamped(0.01), ["GET /api/folders", *calls, "GET /api/folders"]).twins()
    twins.withhold("POST /api/folders/12/view", "/updated_at")
