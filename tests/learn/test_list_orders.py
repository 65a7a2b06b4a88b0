"""Orders by several fields."""

import random

from tests.support.application import Application, Reply, route
from tests.support.twins import learned

NAMES = [
    f"{first} {last}"
    for last in ("Marsh", "Holt", "Vane", "Crewe", "Pike", "Reed")
    for first in ("Ada", "Ben", "Cy", "Di", "Ed", "Flo")
]


class League(Application):
    """Players are ranked by `keys`, the highest first, and then by name."""

    def __init__(self, *keys):
        self.keys, draw = keys, random.Random(4)
        self.clubs = [{"id": 11 + at, "name": name} for at, name in enumerate(["Rovers", "Wasps", "Swifts"])]
        self.players = [
            {
                "id": 101 + at,
                "name": name,
                "club_id": 11 if at > 2 else 12 + at // 2,
                **{key: draw.randint(1, 6 if key == "wins" else 3) * 7 for key in keys},
            }
            for at, name in enumerate(draw.sample(NAMES, len(NAMES)))
        ]

    @route("GET /clubs")
    def all_clubs(self):
        return self.clubs

    @route("GET /players")
    def index(self):
        return sorted(self.players, key=lambda each: (*(-each[key] for key in self.keys), each["name"]))

    @route("GET /clubs/{id}/players")
    def of_club(self, key):
        return [each for each in self.index() if each["club_id"] == int(key)]

    @route("POST /players")
    def create(self):
        self.players.append({"id": 101 + len(self.players), **self.body})
        return Reply(201, self.players[-1])


def player(name, club, **scores):
    return "POST /players", {"name": name, "club_id": club, **scores}


def test_an_order_may_have_three_keys():
    calls = [
        "GET /players",
        player("Gus Lamb", 11, wins=7, goals=14),
        player("Bo Orr", 12, wins=14, goals=7),
        "GET /players",
    ]
    twins = learned(League("wins", "goals"), calls).twins()
    twins.agree(player("Cal Dunn", 11, wins=14, goals=14), player("Dot Finn", 11, wins=7, goals=9), "GET /players")


def test_a_short_list_under_a_parent_is_ordered_as_the_long_one_is():
    made = [player("Gus Lamb", 11, wins=7), player("Bo Orr", 11, wins=14)]
    calls = ["GET /clubs", "GET /players", "GET /clubs/12/players", "GET /clubs/13/players", *made, "GET /players"]
    league = League("wins")
    league.players[0]["wins"], league.players[1]["wins"] = 14, 35  # not in the order of creation
    twins = learned(league, calls).twins()
    twins.agree(
        player("Cal Dunn", 12, wins=14),
        player("Abe Finn", 12, wins=7),
        player("Zoe Hart", 12, wins=14),
        "GET /clubs/12/players",
    )


def test_a_list_under_a_parent_may_show_an_order_of_its_own():
    class Enrolled(League):
        @route("GET /clubs/{id}/players")
        def of_club(self, key):
            return [each for each in self.players if each["club_id"] == int(key)]

    calls = ["GET /clubs", "GET /players", player("Gus Lamb", 11, wins=7), "GET /clubs/11/players", "GET /players"]
    learned(Enrolled("wins"), calls).twins().agree(player("Cal Dunn", 12, wins=42), "GET /clubs/12/players")


def test_short_lists_that_also_fit_the_order_of_creation_do_not_tell_which_it_is():
    league = League("wins")
    league.players[0]["wins"], league.players[1]["wins"] = 42, 7
    calls = ["GET /clubs", "GET /players", "GET /clubs/12/players", player("Gus Lamb", 11, wins=7), "GET /players"]
    twins = learned(league, calls).twins()
    twins.agree(player("Zoe Hart", 12, wins=7), "GET /clubs/12/players", player("Cal Dunn", 12, wins=42))
    twins.withhold("GET /clubs/12/players")
