"""Parameters that have an answer show more of an entity."""

from tests.support.application import Application, Reply, one, route
from tests.support.twins import learned

MISSING = {"message": "Not Found"}


class Works(Application):
    """Lists and reads its `works`, each as `shown` gives it."""

    @route("GET /works")
    def index(self):
        return list(map(self.shown, self.works))

    @route("GET /works/{id}")
    def show(self, key):
        return self.shown(one(self.works, "id", key, MISSING))


class Gallery(Works):
    def __init__(self):
        people = [("Ada Marsh", "Leith"), ("Ben Holt", "Truro"), ("Cy Vane", "Whitby")]
        self.painters = [{"recordId": self.uuid(), "name": name, "town": town} for name, town in people]
        titles = ["Low Tide", "Red Barn", "Night Ferry", "Two Pears", "Salt Marsh"]
        self.works = [
            {"id": 301 + at, "title": title, "painter": self.reference(self.painters[at % 3]["recordId"])}
            for at, title in enumerate(titles)
        ]

    def reference(self, key):
        return {"kind": "link", "recordId": key}

    def shown(self, work):
        if self.query.get("expand") != "painter":
            return work
        return work | {"painter": self.painter(work["painter"]["recordId"]) | {"kind": "painter"}}

    @route("GET /painters")
    def all_painters(self):
        return self.painters

    @route("GET /painters/{id}")
    def painter(self, key):
        return one(self.painters, "recordId", key, MISSING)

    @route("PATCH /painters/{id}")
    def move(self, key):
        self.painter(key).update(self.body)
        return self.painter(key)

    @route("POST /works")
    def create(self):
        self.works.append({"id": 301 + len(self.works), **self.body})
        return Reply(201, self.works[-1])


def test_a_reference_is_shown_as_its_entity_on_request():
    gallery = Gallery()
    ada, ben, cy = (each["recordId"] for each in gallery.painters)

    def work(title, painter):
        return [
            ("POST /works", {"title": title, "painter": gallery.reference(painter)}),
            "GET /works/<id>?expand=painter",
        ]

    reads = [
        *(f"GET /works/{key}" for key in range(301, 306)),
        "GET /works/301?expand=painter",
        "GET /works/303?expand=painter",
    ]
    calls = [
        "GET /painters",
        "GET /works",
        *reads,
        (f"PATCH /painters/{ada}", {"town": "Oban"}),
        *work("Old Pier", ben),
        *work("Hay", ada),
    ]
    twins = learned(gallery, calls).twins()
    twins.agree((f"PATCH /painters/{ben}", {"town": "Hove"}), "GET /works/305?expand=painter", "GET /works/305")
    twins.agree(*work("Kite", cy))


class Lending(Works):
    """Only some works have a lender to include."""

    def __init__(self):
        titles = ["Low Tide", "Red Barn", "Night Ferry", "Two Pears", "Salt Marsh", "Old Pier"]
        self.works = [{"id": 301 + at, "title": title} for at, title in enumerate(titles)]
        self.lenders = {302: "Marsh Trust", 305: "Holt Estate"}

    def shown(self, work):
        included = self.query.get("include") == "lender" and work["id"] in self.lenders
        return work | ({"lender": self.lenders[work["id"]]} if included else {})

    @route("PATCH /works/{id}")
    def rename(self, key):
        one(self.works, "id", key, MISSING).update(self.body)
        return self.show(key)


def test_a_parameter_may_add_a_member_that_not_every_entity_has():
    calls = ["GET /works", "GET /works?include=lender", ("PATCH /works/302", {"title": "High Tide"}), "GET /works"]
    twins = learned(Lending(), calls).twins()
    twins.agree(("PATCH /works/305", {"title": "Fen"}), "GET /works", "GET /works?include=lender", "GET /works")


def test_a_member_that_a_parameter_adds_is_not_shown_unasked_by_another_route():
    calls = ["GET /works", "GET /works?include=lender", ("PATCH /works/301", {"title": "High Tide"}), "GET /works/303"]
    learned(Lending(), calls).twins().agree(("PATCH /works/305", {"title": "Fen"}), "GET /works/302")


def test_a_member_that_is_shown_unasked_is_shown_by_a_route_that_never_met_it():
    class Open(Lending):
        def shown(self, work):
            return work | ({"lender": self.lenders[work["id"]]} if work["id"] in self.lenders else {})

    calls = ["GET /works", "GET /works?include=lender", ("PATCH /works/301", {"title": "High Tide"})]
    learned(Open(), calls).twins().agree(("PATCH /works/305", {"title": "Fen"}))
