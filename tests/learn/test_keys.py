"""Things that no `id` or `name` identifies, and things that only look like each other."""

from tests.support.application import ORIGIN, Application, Refused, Reply, one, route
from tests.support.twins import learned


class Relay(Application):
    """Mail hosts go by a field of any name, and their boxes say which host they are on only in their address."""

    def __init__(self):
        self.hosts = [{"host": "east.example", "note": "Quay"}, {"host": "west.example", "note": "Mill"}]
        self.boxes = [self.box(1, "ines@east.example"), self.box(2, "dara@east.example")]

    @staticmethod
    def box(key, address):
        return {"id": key, "address": address, "host": address.partition("@")[2]}

    @route("GET /hosts")
    def index(self):
        return {"entries": self.hosts}

    @route("GET /hosts/{host}")
    def show(self, host):
        return one(self.hosts, "host", host, {"title": "Not found"})

    @route("POST /hosts")
    def create(self):
        self.hosts.append({"host": self.body["host"], "note": self.body["note"]})
        return Reply(201, self.hosts[-1])

    @route("GET /hosts/{host}/boxes")
    def held(self, host):
        return [each for each in self.boxes if each["host"] == host]

    @route("POST /boxes")
    def open(self):
        self.boxes.append(self.box(len(self.boxes) + 1, self.body["address"]))
        return Reply(201, self.boxes[-1])


def host(name, note):
    return "POST /hosts", {"host": name, "note": note}


def box(address):
    return "POST /boxes", {"address": address}


RELAY = [
    *("GET /hosts", "GET /hosts/east.example", "GET /hosts/east.example/boxes", "GET /hosts/west.example/boxes"),
    *(host("north.example", "Dunes"), "GET /hosts/north.example", host("far.example", "Moor"), "GET /hosts"),
    *(box("bruno@north.example"), box("chidi@east.example"), box("ana@far.example"), "GET /hosts/east.example/boxes"),
    "GET /hosts/none.example",
]


def test_a_field_of_any_name_is_a_key_if_paths_take_its_values():
    twins = learned(Relay(), RELAY).twins()
    twins.agree(host("new.example", "Weir"), "GET /hosts/new.example", "GET /hosts/west.example", "GET /hosts")


def test_a_link_may_be_named_by_one_end_of_what_is_sent():
    learned(Relay(), RELAY).twins().agree(box("osk@west.example"), "GET /hosts/west.example/boxes")


class Scattered(Relay):
    """Which host takes a box follows from nothing that is sent."""

    @staticmethod
    def box(key, address):
        return {"id": key, "address": address, "host": ("east.example", "west.example")[key in (3, 6)]}


def test_a_parents_list_is_withheld_while_a_row_may_belong_to_it():
    calls = [*RELAY[:4], *(box(f"{each}@post.example") for each in ("ana", "bo", "cy")), *RELAY[2:4]]
    twins = learned(Scattered(), calls).twins()
    twins.agree("GET /hosts/west.example/boxes")
    twins.withhold(box("osk@post.example"), "/host")
    twins.withhold("GET /hosts/west.example/boxes")


class Peers(Application):
    """A peer is listed and deleted, by two of its fields together."""

    def __init__(self):
        self.peers = [{"ip": "192.0.2.1", "server": "a.example", "paid": True}]

    @route("GET /peers")
    def index(self):
        return self.peers

    @route("POST /peers")
    def create(self):
        self.peers.append({"ip": self.body["ip"], "server": self.body["server"], "paid": False})
        return Reply(201)

    @route("DELETE /peers/{ip}/{server}")
    def delete(self, ip, server):
        self.peers = [each for each in self.peers if (each["ip"], each["server"]) != (ip, server)]
        return Reply(204)


def test_rows_that_are_only_listed_and_deleted_go_by_the_fields_in_the_path():
    def peer(number, server):
        return ("POST /peers", {"ip": f"192.0.2.{number}", "server": f"{server}.example"}), "GET /peers"

    deletes = ["DELETE /peers/192.0.2.7/m.example", "GET /peers", "DELETE /peers/192.0.2.3/c.example", "GET /peers"]
    twins = learned(Peers(), ["GET /peers", *peer(7, "m"), *peer(3, "c"), *peer(5, "k"), *deletes]).twins()
    twins.agree(*peer(9, "b"), "DELETE /peers/192.0.2.1/a.example", "GET /peers")


class Board(Application):
    """Members and notes are both numbered from 1, and both carry a user's name."""

    def __init__(self):
        self.members = [{"id": 1, "username": "ines", "seat": "chair"}, {"id": 2, "username": "ines", "seat": "clerk"}]
        self.notes = [
            {"id": 1, "username": "ines", "text": "Call at noon"},
            {"id": 2, "username": "ines", "text": "Pay"},
        ]

    @route("GET /{kind}")
    def index(self, kind):
        return getattr(self, kind)

    @route("POST /notes")
    def write(self):
        self.notes.append({"id": len(self.notes) + 1, "username": "ines", "text": self.body["text"]})
        return Reply(201, self.notes[-1])


def test_two_types_are_not_one_for_sharing_an_author():
    notes = [("POST /notes", {"text": each}) for each in ("Lock up", "Buy tea", "Mend the gate")]
    twins = learned(Board(), ["GET /members", "GET /notes", *notes[:2], "GET /notes", "GET /members"]).twins()
    twins.agree(notes[2], "GET /notes", "GET /members")


class Desk(Application):
    """A list shows only where its tickets are, and more fields if it is asked for them."""

    def __init__(self):
        self.tickets = [{"id": 1, "subject": "Bent key", "room": "Hall"}, {"id": 2, "subject": "Leak", "room": "Loft"}]

    @staticmethod
    def stub(ticket):
        return {"id": ticket["id"], "kind": "ticket", "at": f"{ORIGIN}/ticket/{ticket['id']}"}

    @route("GET /search")
    def index(self):
        asked = list(filter(None, self.query.get("fields", "").split(",")))
        return {"items": [self.stub(each) | {name: each[name] for name in asked} for each in self.tickets]}

    @route("GET /ticket/{id}")
    def show(self, key):
        return one(self.tickets, "id", key, {})

    @route("POST /ticket")
    def create(self):
        self.tickets.append({"id": len(self.tickets) + 1, **self.body})
        return Reply(201, self.stub(self.tickets[-1]))


def ticket(subject, room):
    return ("POST /ticket", {"subject": subject, "room": room}), "GET /ticket/<id>"


def test_a_row_is_the_entity_whose_address_it_gives():
    calls = ["GET /search", "GET /ticket/1", "GET /ticket/2", *ticket("Draught", "Porch"), *ticket("Damp", "Cellar")]
    learned(Desk(), [*calls, "GET /search"]).twins().agree(*ticket("Mice", "Barn"), "GET /search")


def test_a_selection_may_add_fields_to_a_list():
    lists = ["GET /search", "GET /search?fields=subject,room"]
    calls = [*lists, "GET /ticket/1", *ticket("Draught", "Porch"), *ticket("Damp", "Cellar"), *lists]
    learned(Desk(), calls).twins().agree(*ticket("Mice", "Barn"), "GET /search?fields=room", "GET /search")


class Pages(Application):
    """Every page has a slot whose id is `heading`."""

    def __init__(self):
        self.pages = []

    @route("POST /pages")
    def create(self):
        self.pages.append({"id": self.uuid(), "slot": {"id": "heading", "text": self.body["text"]}})
        return Reply(201, self.pages[-1])

    @route("GET /pages")
    def index(self):
        return self.pages


def test_a_slot_with_one_id_in_every_owner_is_not_shared():
    pages = [("POST /pages", {"text": each}) for each in ("Tides", "Moorings", "Fuel dock", "Winter")]
    learned(Pages(), ["GET /pages", *pages[:3], "GET /pages"]).twins().agree(pages[3], pages[0], "GET /pages")


class Switch(Application):
    state = "running"

    @route("GET /engine")
    def show(self):
        return {"state": self.state}

    @route("POST /engine")
    def turn(self):
        if self.body["state"] not in ("running", "stopped"):
            raise Refused(400, {"error": "No"})
        self.state = self.body["state"]
        return {"state": self.state}


def test_a_setting_without_a_key_may_be_written_by_post():
    def turn(state):
        return ("POST /engine", {"state": state}), "GET /engine"

    twins = learned(Switch(), ["GET /engine", *turn("stopped"), *turn("running"), *turn("pausing")]).twins()
    twins.agree(*turn("stopped"))
    twins.withhold(turn("resting")[0])
