"""Applications that give a deleted entity's id to the next, and that were put back between two recordings."""

import copy
import random
from datetime import timedelta

import pytest

import envbuild
from tests.learn.test_side_effects import Boards, board
from tests.support.application import Application, Refused, Reply, one, route
from tests.support.recorder import record
from tests.support.twins import Lesson, learned

MISSING = {"message": "Not Found"}


class Kennel(Application):
    """Ids follow the highest that is there, as SQLite's do. The newest dog comes first."""

    def __init__(self):
        names = ["Juno", "Basil", "Pepper", "Alfie", "Moss"]
        self.dogs = [{"id": at, "name": name, "revision": 1} for at, name in enumerate(names, 1)]

    @route("GET /dogs")
    def index(self):
        rows = [each for each in self.dogs[::-1] if each["id"] <= int(self.query.get("cursor", "dog:999")[4:])]
        size = int(self.query.get("limit", 100))
        return {"data": rows[:size], "next_cursor": f"dog:{rows[size]['id']}" if rows[size:] else None}

    @route("GET /dogs/{id}")
    def show(self, key):
        return one(self.dogs, "id", key, MISSING)

    @route("POST /dogs")
    def create(self):
        self.dogs.append({"id": self.dogs[-1]["id"] + 1, "name": self.body["name"], "revision": 1})
        return Reply(201, self.dogs[-1])

    @route("PATCH /dogs/{id}")
    def rename(self, key):
        dog = self.show(key)
        dog.update(name=self.body["name"], revision=dog["revision"] + 1)
        return dog

    @route("DELETE /dogs/{id}")
    def remove(self, key):
        self.dogs.remove(self.show(key))
        return Reply(204)


def add(name):
    return "POST /dogs", {"name": name}


def visit(*names):
    lives = (
        [add(name), ("PATCH /dogs/<id>", {"name": f"{name} II"}), "GET /dogs", "DELETE /dogs/<id>"] for name in names
    )
    return ["GET /dogs", *(call for life in lives for call in (*life, "GET /dogs/<id>"))]


STAYING = ["GET /dogs", add("Wren"), add("Clover"), add("Otto"), "GET /dogs/7", "GET /dogs"]
LATER = ["GET /dogs", add("Hazel"), ("PATCH /dogs/6", {"name": "Nutmeg"}), add("Bramble"), "GET /dogs", "GET /dogs/6"]


def test_an_id_that_comes_again_is_another_entity_and_keeps_its_place_in_the_order():
    calls = [
        add("Wren"),
        add("Clover"),
        "GET /dogs",
        "DELETE /dogs/7",
        "DELETE /dogs/6",
        *visit("Otto", "Fig", "Ziggy"),
    ]

    learned(Kennel(), ["GET /dogs", "GET /dogs/3", *calls]).twins().agree(*LATER)


def test_a_post_that_renames_an_entity_makes_no_other_with_its_id():
    class Posting(Kennel):
        @route("POST /dogs/{id}")
        def change(self, key):
            return self.rename(key)

    calls = [
        *STAYING,
        ("POST /dogs/6", {"name": "Robin"}),
        "GET /dogs/6",
        ("POST /dogs/7", {"name": "Fern"}),
        "GET /dogs",
    ]

    learned(Posting(), calls).twins().agree(add("Hazel"), ("POST /dogs/6", {"name": "Nutmeg"}), "GET /dogs")


def test_a_revision_that_counts_up_is_no_link_to_the_entity_with_that_id():
    lesson = learned(Kennel(), visit("Otto", "Fig", "Ziggy"))

    assert lesson.environment.model.types["dog"].fields["revision"].link is None


def test_a_cursor_that_no_page_gave_does_not_cost_the_paging():
    walk = ["GET /dogs?limit=2", "GET /dogs?limit=2&cursor=<next_cursor>", "GET /dogs?limit=2&cursor=<next_cursor>"]
    stale = ["GET /dogs?limit=3&cursor=dog:5", "GET /dogs?limit=50&cursor=dog:4"]

    twins = learned(Kennel(), ["GET /dogs", *walk, *STAYING, *stale]).twins()

    twins.agree(add("Hazel"), "GET /dogs?limit=3", "GET /dogs?limit=3&cursor=<next_cursor>")


@pytest.mark.parametrize("start", ["first", "last"])
def test_a_restore_between_two_captures_loses_neither(tmp_path, start):
    first, second = Kennel(), Kennel()
    second.now += timedelta(hours=1)
    record(tmp_path / "captures/1.har", first, STAYING)
    record(tmp_path / "captures/2.har", second, [*visit("Fig", "Ziggy", "Tansy")])

    envbuild.learn([tmp_path / "captures"], tmp_path, "app", start=start)

    Lesson(copy.deepcopy(Kennel()), envbuild.load(tmp_path / "app")).twins().agree(
        *LATER, "DELETE /dogs/2", "GET /dogs"
    )


class Seeded(Kennel):
    """Each seeding draws other ids for the same dogs and keepers. A new dog is the head keeper's."""

    def __init__(self, seed):
        self._random, self.now = random.Random(seed), self.now + timedelta(hours=seed)
        self.keepers = [{"id": self.uuid(), "name": name} for name in ("Ada Marsh", "Ben Holt", "Cy Vane")]
        names = ["Juno", "Basil", "Pepper", "Alfie", "Moss"]
        self.dogs = [
            {"id": self.uuid(), "name": name, "revision": 1, "keeper_id": self.keepers[at % 3]["id"]}
            for at, name in enumerate(names)
        ]

    @route("GET /keepers")
    def all_keepers(self):
        return self.keepers

    @route("GET /dogs")
    def index(self):
        return self.dogs

    @route("POST /dogs")
    def create(self):
        self.dogs.append({"id": self.uuid(), **self.body, "revision": 1, "keeper_id": self.keepers[0]["id"]})
        return Reply(201, self.dogs[-1])


@pytest.mark.parametrize(("start", "seeding"), [("first", 0), ("last", 1)])
def test_a_database_that_was_seeded_anew_with_other_ids_is_known_by_its_names(tmp_path, start, seeding):
    for seed, names in enumerate([("Wren", "Otto"), ("Fig", "Ziggy")]):
        record(tmp_path / f"captures/{seed}.har", Seeded(seed), ["GET /keepers", *visit(*names)])

    envbuild.learn([tmp_path / "captures"], tmp_path, "app", start=start)

    Lesson(Seeded(seeding), envbuild.load(tmp_path / "app")).twins().agree(add("Hazel"), "GET /dogs", "GET /keepers")


class Laned(Boards):
    def __init__(self, seed=0):
        self._random = random.Random(seed)
        super().__init__(lambda name: ["To do", "Doing", "Done"])
        self.now += timedelta(hours=seed)

    @route("GET /lanes")
    def filtered(self):
        return self.children(self.query["board_id"], "lanes")


@pytest.mark.parametrize("lanes", ["GET /boards/{}/lanes", "GET /lanes?board_id={}"])
def test_the_same_names_under_another_parent_are_no_new_seeding(tmp_path, lanes):
    boards = Laned()
    first, second = (lanes.format(each["id"]) for each in boards.boards[:2])
    made = [*board("Shed", "home"), *board("Porch", "home")]
    record(tmp_path / "captures/1.har", boards, ["GET /boards", first, *made, "GET /boards"])
    record(tmp_path / "captures/2.har", boards, [second, *board("Cellar", "home")])

    envbuild.learn([tmp_path / "captures"], tmp_path, "app", start="last")

    Lesson(boards, envbuild.load(tmp_path / "app")).twins().agree(*board("Barn", "home"), "GET /boards")


def test_the_same_names_under_a_reseeded_parent_are_a_new_seeding(tmp_path):
    for seed, name in enumerate(["Shed", "Porch"]):
        boards = Laned(seed)
        lanes = [f"GET /boards/{each['id']}/lanes" for each in boards.boards]
        record(tmp_path / f"captures/{seed}.har", boards, ["GET /boards", *lanes, *board(name, "home")])

    envbuild.learn([tmp_path / "captures"], tmp_path, "app", start="last")

    Lesson(boards, envbuild.load(tmp_path / "app")).twins().agree("GET /boards", *lanes)


class Walks(Application):
    """A walk's route must lie in the walk's own park."""

    def __init__(self):
        self.parks = [{"id": 11, "name": "Riverside"}, {"id": 12, "name": "Old Common"}]
        names = ["Weir loop", "Heath path", "Towpath", "Pond circuit"]
        self.trails = [{"id": 31 + at, "name": name, "park_id": 11 + at % 2} for at, name in enumerate(names)]
        self.walks = []

    @route("GET /parks")
    def all_parks(self):
        return self.parks

    @route("GET /parks/{id}/trails")
    def trails_in(self, key):
        return [each for each in self.trails if str(each["park_id"]) == key]

    @route("POST /walks")
    def create(self):
        if one(self.trails, "id", self.body["trail_id"], MISSING)["park_id"] != self.body["park_id"]:
            raise Refused(422, {"message": "Trail is not included in the list"})
        self.walks.append({"id": 501 + len(self.walks), **self.body})
        return Reply(201, self.walks[-1])


def test_a_link_to_what_lies_under_another_parent_is_refused_as_the_application_did():
    def walk(title, park, trail):
        return "POST /walks", {"title": title, "park_id": park, "trail_id": trail}

    reads = ["GET /parks", "GET /parks/11/trails", "GET /parks/12/trails"]
    walks = [
        walk("Dawn", 11, 31),
        walk("Noon", 12, 32),
        walk("Dusk", 11, 33),
        walk("Lost", 11, 32),
        walk("Off", 12, 33),
    ]

    learned(Walks(), [*reads, *walks]).twins().agree(walk("Late", 12, 34), walk("Astray", 12, 31))
