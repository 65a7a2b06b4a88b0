"""Which call made a change that shows only in a later read."""

from tests.support.application import Application, Reply, one, route
from tests.support.twins import learned

MISSING = {"message": "Not Found"}


class Garage(Application):
    """A repair notes its title on the van. Adding a van changes no other."""

    def __init__(self):
        names = ["Blue Van", "Old Tipper", "Night Bus", "Milk Float", "Flatbed", "Horsebox"]
        self.vans = [{"id": 31 + at, "name": name, "fault": "none"} for at, name in enumerate(names)]
        self.repairs = []

    @route("GET /vans")
    def index(self):
        return self.vans

    @route("GET /vans/{id}")
    def show(self, key):
        return one(self.vans, "id", key, MISSING)

    @route("POST /vans")
    def create(self):
        self.vans.append({"id": 31 + len(self.vans), **self.body, "fault": "none"})
        return Reply(201, self.vans[-1])

    @route("POST /repairs")
    def repair(self):
        self.show(self.body["van_id"])["fault"] = self.body["title"]
        self.repairs.append({"id": 801 + len(self.repairs), **self.body})
        return Reply(201, self.repairs[-1])


def repair(van, title):
    return "POST /repairs", {"van_id": van, "title": title}


def van(name):
    return "POST /vans", {"name": name}


def test_a_cause_that_one_change_proves_clears_the_calls_that_stood_by_another():
    alone = [repair(31, "Flat tyre"), "GET /vans/31", repair(32, "Worn clutch"), "GET /vans/32"]
    among_others = [repair(33, "Cracked mirror"), *map(van, ["Hearse", "Camper", "Pickup"]), "GET /vans/33"]
    before = ["GET /vans", "GET /vans/31", "GET /vans/32", "GET /vans/33"]
    twins = learned(Garage(), [*before, *alone, *among_others, "GET /vans"]).twins()
    twins.agree(van("Minibus"), "GET /vans", repair(35, "Dead battery"), "GET /vans")


class Terse(Garage):
    """The answer to a create leaves out the fault."""

    @route("POST /vans")
    def create(self):
        self.vans.append({"id": 31 + len(self.vans), **self.body, "fault": "none"})
        return Reply(201, {"id": self.vans[-1]["id"], "name": self.body["name"]})


def test_an_entity_that_was_first_read_after_a_change_does_not_cost_the_creates_rule():
    prompt = [call for name in ("Hearse", "Camper", "Pickup") for call in (van(name), "GET /vans/<id>")]
    late = [van("Gritter"), repair("<id>", "Rusty sill"), "GET /vans/<van_id>"]
    twins = learned(Terse(), ["GET /vans", *prompt, *late]).twins()
    twins.agree(van("Minibus"), "GET /vans/<id>")


class Crew(Application):
    """Neither write answers with anything. An inquiry makes no member."""

    def __init__(self):
        self.members = [{"id": self.uuid(), "name": name} for name in ("Ada Marsh", "Ben Holt", "Cy Vane")]

    @route("GET /crew")
    def index(self):
        return self.members

    @route("POST /inquiries")
    def inquire(self):
        return Reply(204)

    @route("POST /crew")
    def join(self):
        self.members.append({"id": self.uuid(), **self.body})
        return Reply(204)


def test_a_write_did_not_make_what_the_next_list_lacked():
    names = ["Di Crewe", "Ed Pike", "Flo Reed"]
    steps = [(f"POST /{path}", {"name": name}) for name in names for path in ("inquiries", "crew")]
    twins = learned(Crew(), ["GET /crew", *(call for step in steps for call in (step, "GET /crew"))]).twins()
    twins.agree(("POST /crew", {"name": "Gus Lamb"}), "GET /crew")
    twins.never_wrong("GET /crew", ("POST /inquiries", {"name": "Hal Orr"}), "GET /crew")
