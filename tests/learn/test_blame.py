"""Which call made a change that shows only in a later read."""

from tests.support.application import Application, Reply, one, route
from tests.support.twins import cases, learned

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


class Grounding(Garage):
    """A repair grounds its van until it is cancelled."""

    @route("POST /repairs")
    def repair(self):
        self.show(self.body["van_id"])["fault"] = "grounded"
        self.repairs.append({"id": 801 + len(self.repairs), **self.body})
        return Reply(201, self.repairs[-1])

    @route("DELETE /repairs/{id}")
    def cancel(self, key):
        self.show(one(self.repairs, "id", key, MISSING)["van_id"])["fault"] = "none"
        return Reply(204)


REPAIRS = ["GET /vans", repair(31, "Flat tyre"), "GET /vans/31", repair(32, "Worn clutch"), "GET /vans/32"]


@cases(
    ("garage", "more"),
    {
        "a sent text": (Garage, []),
        "a word": (Grounding, []),
        "beside a create": (Grounding, [van("Hearse")]),
        "and back again": (Grounding, ["DELETE /repairs/801", "DELETE /repairs/802", "GET /vans"]),
    },
)
def test_a_list_before_a_write_and_an_item_after_it_show_one_field(garage, more):
    twins = learned(garage(), [*REPAIRS, *more]).twins()
    twins.agree("GET /vans/35", repair(35, "Dead battery"), "GET /vans", "GET /vans/35")


def test_views_that_differ_with_no_write_to_the_entity_between_them_show_two_fields():
    class Brief(Garage):
        @route("GET /vans")
        def index(self):
            return [each | {"fault": "hidden"} for each in self.vans]

    twins = learned(Brief(), [*REPAIRS, "GET /vans/33"]).twins()
    twins.agree("GET /vans", "GET /vans/33")


def test_a_change_that_only_a_list_showed_leaves_the_items_field_unknown():
    class Loud(Garage):
        @route("GET /vans")
        def index(self):
            return [each | {"fault": each["fault"].upper()} for each in self.vans]

    items = [f"GET /vans/{key}" for key in range(31, 37)]
    calls = ["GET /vans", *items, repair(31, "Flat tyre"), "GET /vans", repair(32, "Worn clutch"), "GET /vans"]
    twins = learned(Loud(), calls).twins()
    twins.agree("GET /vans/34", repair(34, "Dead battery"), "GET /vans/35")
    twins.withhold("GET /vans/34", "/fault")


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
