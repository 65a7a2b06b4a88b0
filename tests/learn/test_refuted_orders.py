"""A list that refutes its order costs no other order."""

from operator import itemgetter

from tests.learn.test_list_orders import League, player
from tests.support.application import route
from tests.support.twins import learned


class Sorted(League):
    """Equal rows come newest first, but oldest first when sorted by rating."""

    def __init__(self):
        super().__init__("wins")
        for at, each in enumerate(self.players):
            each["rating"] = 1000 + 10 * (at - (at == 30))

    @route("GET /players")
    def index(self):
        by = self.query.get("sort")
        rows = self.players[:: 1 if by == "rating" else -1]
        return (sorted(rows, key=itemgetter(by)) if by else rows)[: int(self.query.get("limit", 100))]

    @route("GET /clubs/{id}/players")
    def of_club(self, key):
        return sorted((each for each in self.players[::-1] if each["club_id"] == int(key)), key=itemgetter("wins"))


def test_a_sort_that_breaks_ties_in_its_own_way_costs_no_other_order():
    sorts = [f"GET /players?sort={each}" for each in ("wins", "rating", "rating&limit=20", "wins&limit=5")]
    calls = ["GET /players", *sorts, player("Gus Lamb", 11, wins=7, rating=900), "GET /players"]
    calls += ["GET /clubs", "GET /clubs/11/players"]
    twins = learned(Sorted(), calls).twins()
    twins.agree(player("Cal Dunn", 12, wins=14, rating=900), "GET /players", "GET /players?sort=wins")
    assert twins.compare("GET /players?sort=rating").outcome != "wrong"
