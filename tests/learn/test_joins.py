"""An entity that joins two others, and is made and listed at an address that names them both."""

from tests.support.application import Application, Reply, one, route
from tests.support.twins import learned

MISSING = {"message": "Not Found"}


class Rota(Application):
    def __init__(self):
        self.boats = [{"id": 11 + at, "name": name} for at, name in enumerate(["Gull", "Tern", "Skua"])]
        self.sailors = [{"id": 51 + at, "name": name} for at, name in enumerate(["Ada Marsh", "Ben Holt", "Cy Vane"])]
        held = [(11, 51, "Dawn watch"), (11, 52, "Galley duty"), (12, 51, "Night lookout")]
        self.shifts = [
            {"id": 301 + at, "boat_id": boat, "sailor_id": sailor, "title": title}
            for at, (boat, sailor, title) in enumerate(held)
        ]

    @route("GET /(boats|sailors|shifts)")
    def index(self, kind):
        return getattr(self, kind)

    @route("GET /(boats|sailors)/{id}")
    def show(self, kind, key):
        return one(getattr(self, kind), "id", key, MISSING)

    @route("GET /boats/{id}/shifts")
    def shifts_on(self, key):
        return [each for each in self.shifts if each["boat_id"] == int(key)]

    @route("GET /boats/{boat}/sailors/{sailor}")
    def shifts_of(self, boat, sailor):
        return [each for each in self.shifts if (each["boat_id"], each["sailor_id"]) == (int(boat), int(sailor))]

    @route("POST /boats/{boat}/sailors/{sailor}")
    def assign(self, boat, sailor):
        self.shifts.append({"id": 301 + len(self.shifts), "boat_id": int(boat), "sailor_id": int(sailor), **self.body})
        return Reply(204)


def shift(boat, sailor, title):
    address = f"/boats/{boat}/sailors/{sailor}"
    return [(f"POST {address}", {"title": title}), f"GET {address}"]


def test_a_post_to_the_list_under_two_parents_makes_a_row_of_both():
    reads = [
        "GET /boats",
        "GET /sailors",
        "GET /shifts",
        "GET /boats/11/shifts",
        "GET /boats/12/shifts",
        "GET /sailors/52",
    ]
    reads += [f"GET /boats/{boat}/sailors/{sailor}" for boat, sailor in [(11, 51), (11, 52), (12, 51), (12, 53)]]
    made = [*shift(12, 53, "Deck scrub"), *shift(13, 51, "Helm"), *shift(11, 52, "Net mending")]
    twins = learned(Rota(), [*reads, *made, "GET /shifts"]).twins()
    twins.agree(*shift(13, 52, "Bilge pump"), *shift(12, 52, "Rigging"), "GET /boats/11/sailors/52", "GET /shifts")
