"""A refusal whose cause no recording shows is not put down to what a few of its calls happen to share."""

from tests.support.application import Reply, route
from tests.support.collection import Folders, plain
from tests.support.twins import learned

LONG = "Moved to the upper shelf in the hall"


class Kept(Folders):
    """A keeper may look after the first folder only."""

    @route("PATCH /api/folders/{key}")
    def change(self, key):
        if "keeper" in self.body and key != "11":
            return Reply(422, {"errors": ["Warden is invalid"]})
        return super().change(key)


def test_a_condition_is_not_sure_beside_an_unexplained_refusal_in_the_same_words():
    def change(key, note):
        return f"PATCH /api/folders/{key}", {"keeper": 6, "note": note}

    refused = [change(12, "Short"), change(13, "Brief"), change(12, LONG), change(14, "Curt")]
    calls = ["GET /api/folders", change(11, LONG), "GET /api/folders/11", *refused]
    twins = learned(Kept(lambda app, sent: plain(app, {"keeper": 5, "note": "", **sent})), calls).twins()

    assert twins.compare(change(11, "Terse")).outcome != "wrong"
