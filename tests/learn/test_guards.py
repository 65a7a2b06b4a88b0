"""When a call is refused, withheld or accepted, and which refusals one route teaches another."""

import pytest

from tests.support.application import Application, Refused, Reply, one, route
from tests.support.collection import Folders, create, plain, session
from tests.support.recorder import Call
from tests.support.twins import cases, learned


class Depot(Application):
    """Shelves hold crates; a crate's name is its own on its shelf, and it goes from packed to sealed to shipped."""

    def __init__(self):
        self.rows = {"shelf": [], "crate": [], "courier": [], "permit": []}
        self.last = 100
        for kind in ("shelf", "courier", "permit"):
            for name in ("North", "South", "East"):
                self.add(kind, {"name": f"{name} {kind}"})
        for at, name in enumerate(["Apples", "Pears", "Plums", "Figs", "Limes", "Dates"]):
            self.add("crate", {"name": name, "shelf_id": 101 + at % 2, "count": 3 + at, "status": "packed"})

    def add(self, kind, sent):
        if "name" not in sent:
            raise Refused(422, {"error": f"{kind.title()} name is required"})
        if any(
            (each["name"], each.get("shelf_id")) == (sent["name"], sent.get("shelf_id")) for each in self.rows[kind]
        ):
            raise Refused(409, {"error": f"A {kind} named {sent['name']} already exists"})
        if not sent["name"] or sent.get("count", 0) < 0:
            raise Refused(422, {"error": "Out of range"})
        self.last += 1
        self.rows[kind].append({"id": self.last, **sent})
        return Reply(201, self.rows[kind][-1])

    def find(self, kind, key):
        return one(self.rows[kind], "id", key, {"error": f"{kind.title()} {key} was not found"})

    @route("GET /(courier|permit|shelf)s")
    def index(self, kind):
        return self.rows[kind]

    @route("POST /(courier|permit|shelf)s")
    def create(self, kind):
        return self.add(kind, self.body)

    @route("GET /(courier|permit|shelf|crate)s/{id}")
    def show(self, kind, key):
        return self.find(kind, key)

    @route("GET /shelfs/{id}/crates")
    def crates(self, key):
        return [each for each in self.rows["crate"] if each["shelf_id"] == self.find("shelf", key)["id"]]

    @route("POST /shelfs/{id}/crates")
    def pack(self, key):
        return self.add("crate", {**self.body, "shelf_id": self.find("shelf", key)["id"], "status": "packed"})

    @route("POST /crates/{id}/(seal|ship)")
    def act(self, key, action):
        return self.move(self.find("crate", key), {"seal": "sealed", "ship": "shipped"}[action])

    @route("PATCH /crates/{id}")
    def change(self, key):
        return self.move(self.find("crate", key), self.body["status"])

    def move(self, crate, status):
        if (crate["status"], status) not in [("packed", "sealed"), ("sealed", "shipped")]:
            raise Refused(409, {"error": "Not now"})
        crate["status"] = status
        return crate


def pack(name, shelf=101, count=5):
    return f"POST /shelfs/{shelf}/crates", {"name": name, "count": count}


def add(kind, name):
    return f"POST /{kind}s", {"name": name}


def move(crate, status):
    return f"PATCH /crates/{crate}", {"status": status}


ACCEPTED = [
    "GET /shelfs", "GET /couriers", "GET /permits", "GET /shelfs/101/crates", "GET /shelfs/102/crates",
    "GET /shelfs/101", "GET /couriers/104", "GET /couriers/105", "GET /permits/107", "GET /permits/108",
    *(add(kind, name) for kind in ("shelf", "courier", "permit") for name in (f"New {kind}", f"Spare {kind}")),
    pack("Quinces"), pack("Sloes", 102, 9), pack("Melons", count=2), "GET /crates/110", "GET /crates/111",
    "POST /crates/110/seal", "POST /crates/111/seal", "POST /crates/110/ship", "POST /crates/111/ship",
    move(112, "sealed"), move(113, "sealed"), move(112, "shipped"), "GET /shelfs/101/crates",
]  # fmt: skip
REFUSED = [
    pack("Apples"), "GET /shelfs/900", "GET /couriers/901",
    add("shelf", "North shelf"), add("courier", "South courier"), ("POST /shelfs", {}), ("POST /couriers", {}),
]  # fmt: skip


@pytest.fixture(scope="module")
def depot():
    return learned(Depot(), ACCEPTED + REFUSED)


@cases(
    "calls",
    {
        "a name is taken under its parent": [pack("Pears", 102), pack("Kiwis"), pack("Kiwis")],
        "and is free under another": [pack("Pears", 101), "GET /shelfs/101/crates"],
        "state changes that were seen": ["POST /crates/114/seal", move(114, "shipped")],
        "a number near those that were sent": [pack("Kiwis", count=0), pack("Yams", count=250)],
        "a third type is missed in the words of two others": ["GET /permits/902"],
        "and its name is taken in them": [add("permit", "East permit")],
        "and required in them": [("POST /permits", {})],
    },
)
def test_answered(depot, calls):
    depot.twins().agree(*calls)


@cases(
    "call",
    {
        "an action from a state that it was never seen from": "POST /crates/114/ship",
        "a sent status that never followed this one": move(114, "shipped"),
        "a negative count": pack("Kiwis", count=-1),
        "a count far above all": pack("Kiwis", count=10**7),
        "an empty name": pack(""),
    },
)
def test_withheld(depot, call):
    depot.twins().withhold(call)


def test_one_type_alone_does_not_make_a_convention():
    twins = learned(Depot(), [*ACCEPTED, "GET /shelfs/900", add("shelf", "North shelf")]).twins()
    twins.withhold("GET /permits/902")
    twins.withhold(add("permit", "East permit"))


def test_a_wording_that_another_type_contradicts_is_not_shared():
    class Wordy(Depot):
        def find(self, kind, key):
            return one(self.rows[kind], "id", key, {"error": {"shelf": "No shelf", "courier": "Gone"}.get(kind, "?")})

    learned(Wordy(), ACCEPTED + REFUSED).twins().withhold("GET /permits/902")


def refusing(is_bad, error):
    def make(application, sent):
        if is_bad(sent):
            application.count -= 1
            raise Refused(400, error)
        return plain(application, sent)

    held = [{"title": f"Box {at}", "size": 10 + at, "mode": ("fast", "slow")[at % 2]} for at in range(6)]
    return Folders(make, held)


BODIES = [{"title": title, "size": 12, "mode": "fast"} for title in ("Tide Report", "Floor Keys", "Blue Kettle")]


def sending(**changes):
    return create(**{"title": "Lamp Oil", "size": 12, "mode": "slow", **changes})


def test_a_limit_that_the_error_states_is_kept_exactly():
    folders = refusing(lambda sent: sent["size"] > 50, {"size": ["must be at most 50"]})
    learned(folders, [*session(BODIES), sending(size=80)]).twins().agree(sending(size=51), sending(size=50))


def test_a_limit_that_is_left_open_refuses_beyond_the_refused_value_and_withholds_before_it():
    folders = refusing(lambda sent: sent["size"] > 50, {"size": ["is too large"]})
    twins = learned(folders, [*session(BODIES), sending(size=80)]).twins()
    twins.agree(sending(size=90), sending(size=13))
    twins.withhold(sending(size=60, title="Wicks"))


def test_the_choices_that_an_error_lists_are_accepted():
    error = {"mode": "must be one of 'fast', 'slow' or 'idle'"}
    folders = refusing(lambda sent: sent["mode"] not in ("fast", "slow", "idle"), error)
    learned(folders, [*session(BODIES), sending(mode="warp")]).twins().agree(sending(mode="zoom"), sending(mode="idle"))


def test_a_word_outside_choices_that_are_not_listed_is_withheld():
    folders = refusing(lambda sent: sent["mode"] not in ("fast", "slow", "idle"), {"mode": "is invalid"})
    twins = learned(folders, [*session(BODIES), sending(mode="warp")]).twins()
    twins.agree(sending(mode="warp"))
    twins.withhold(sending(mode="idle"))


def test_a_refusal_that_nothing_explains_loses_that_call_and_not_its_route():
    folders = refusing(lambda sent: sent["title"] == "Root Cellar", {"code": 7})
    twins = learned(folders, [*session(BODIES), sending(title="Root Cellar")]).twins()
    twins.agree(sending(), "GET /api/folders")
    twins.withhold(sending(title="Root Cellar", size=13))


def test_a_parameter_that_changes_an_answer_is_not_ignored():
    class Translated(Folders):
        @route("GET /api/folders/{key}")
        def show(self, key):
            row = super().show(key)
            return row | ({"title": f"[{self.query['lang']}] {row['title']}"} if "lang" in self.query else {})

    reads = [f"GET /api/folders/{key}?lang={lang}" for key, lang in [(11, "fr"), (12, "de"), (13, "fi")]]
    twins = learned(Translated(plain), [*session(), *reads]).twins()
    twins.never_wrong("GET /api/folders/14", "GET /api/folders/14?lang=sv", "GET /api/folders/14?lang=fr")


@cases(
    ("name", "values", "asked"),
    {
        "a flag": ("secret", [True, False, True], False),
        "a word": ("session", ["morning", "evening", "morning"], "evening"),
        "a number": ("sid", [101, 102, 103], 500),
    },
)
def test_an_input_that_is_only_named_like_a_credential_is_stored(name, values, asked):
    bodies = [{"title": each["title"], name: value} for each, value in zip(BODIES, values, strict=True)]
    learned(Folders(plain, bodies[:1]), session(bodies[::-1])).twins().agree(create("Lamp Oil", **{name: asked}))


class Clubs(Application):
    """A club is made under its name, with members that must exist."""

    def __init__(self):
        self.players = [{"name": name, "age": 20 + len(name)} for name in ("ada", "bertil", "cyrus", "dinah")]
        self.clubs = [{"name": name, "players": ["ada"]} for name in ("chess", "rowing")]

    @route("GET /(players|clubs)")
    def index(self, kind):
        return getattr(self, kind)

    @route("GET /(players|clubs)/{name}")
    def show(self, kind, name):
        return one(getattr(self, kind), "name", name, {"error": "Not found"})

    @route("POST /players")
    def enrol(self):
        self.players.append(self.body)
        return Reply(201, self.body)

    @route("POST /clubs/{name}")
    def found(self, name):
        if any(each["name"] == name for each in self.clubs):
            raise Refused(409, {"error": f"Club {name} already exists"})
        for player in set(self.body["players"]) - {each["name"] for each in self.players}:
            raise Refused(400, {"error": f"No such player: {player}"})
        self.clubs.append({"name": name, **self.body})
        return Reply(201, self.clubs[-1])


def found(name, *players):
    return f"POST /clubs/{name}", {"players": list(players)}


CLUBS = [
    "GET /players", "GET /clubs", "GET /players/ada", "GET /players/cyrus", "GET /clubs/chess",
    ("POST /players", {"name": "edith", "age": 31}), "GET /players/edith",
    found("darts", "ada", "cyrus"), found("choir", "dinah"), found("bowls", "bertil", "ada"), "GET /clubs/darts",
]  # fmt: skip


def test_a_key_in_the_path_is_taken_and_an_error_names_the_item_that_is_missing():
    twins = learned(Clubs(), [*CLUBS, found("chess", "ada"), found("polo", "nobody")]).twins()
    twins.agree(found("rowing", "dinah"), found("golf", "ada", "phantom"), found("golf", "ada"))


def test_a_key_that_is_held_never_makes_a_second_entity():
    learned(Clubs(), CLUBS).twins().withhold(found("rowing", "dinah"))


def test_a_refusal_is_not_given_to_a_call_in_a_mode_that_was_never_seen():
    class Moded(Folders):
        @route("POST /api/folders")
        def create(self):
            held = [row for row in self.rows if row["title"] == self.body["title"]]
            if held and self.body["action"] == "create":
                raise Refused(409, {"error": "title already exists"})
            return dict(held[0]) if held else super().create()

    folders = Moded(lambda application, sent: plain(application, {"title": sent["title"]}))
    bodies = [{"title": each["title"], "action": "create"} for each in BODIES]
    twins = learned(folders, [*session(bodies), create("North Tower", action="create")]).twins()
    twins.agree(create("Paper Boats", action="create"))
    twins.withhold(create("Paper Boats", action="merge"))


def test_a_filter_that_is_only_named_like_a_credential_filters():
    class Talks(Folders):
        @route("GET /api/folders")
        def index(self):
            return [row for row in self.rows if self.query.get("session", row["session"]) == row["session"]]

    held = [{"title": f"Talk {at}", "session": ("morning", "evening")[at % 2]} for at in range(4)]
    twins = learned(Talks(plain, held), ["GET /api/folders", "GET /api/folders?session=morning"]).twins()
    twins.agree("GET /api/folders?session=evening", "GET /api/folders?token=test")


class Checked(Folders):
    """A folder's shade is one of a few, and is changed only along with its rank."""

    @route("POST /api/folders")
    def create(self):
        if self.body["shade"] not in ("teal", "rust", "plum", "sand"):
            raise Refused(400, {"shade": f"{self.body['shade']} is not a valid choice."})
        return super().create()

    @route("PATCH /api/folders/{key}")
    def change(self, key):
        if "shade" in self.body and "rank" not in self.body:
            raise Refused(400, {"error": "Provide both shade and rank"})
        return super().change(key)


SHADED = [
    {"title": title, "shade": shade, "rank": rank}
    for title, shade, rank in [("Blue Kettle", "teal", 1), ("Old Mill", "rust", 2), ("Tide Report", "plum", 1)]
]


def test_an_error_that_speaks_of_choices_puts_every_untried_value_in_doubt():
    def sending(value):
        return create(**{**SHADED[0], "title": "North Tower", "shade": value})

    twins = learned(Checked(plain, []), [*session(SHADED), sending("beige")]).twins()
    twins.agree(sending("beige"), sending("rust"))
    twins.withhold(sending("gold"))


def test_an_input_is_required_only_along_with_another():
    changes = [{"shade": "rust", "rank": 2}, {"shade": "teal", "rank": 1}, {"title": "Keys"}, {"shade": "plum"}]
    calls = [*session(SHADED), *(("PATCH /api/folders/11", each) for each in changes)]
    twins = learned(Checked(plain, SHADED), calls).twins()
    twins.agree(("PATCH /api/folders/12", {"shade": "teal"}), ("PATCH /api/folders/12", {"title": "Boats"}))


def test_a_failed_precondition_is_laid_to_the_header_and_not_to_the_body():
    class Tagged(Folders):
        @route("PATCH /api/folders/{key}")
        def change(self, key):
            if self.headers.get("if-match") not in ("*", str(self.show(key)["revision"])):
                raise Refused(412, {"error": "Precondition failed"})
            one(self.rows, "id", key, None)["revision"] += 1
            return super().change(key)

    def change(key, tag, **body):
        return Call(f"PATCH /api/folders/{key}", body, headers={"if-match": tag} if tag else {})

    writes = [change(11, tag, title=f"Plan {tag}", rank=int(tag) + 3) for tag in "123"]
    calls = [*session(), *writes, change(11, "1", title="Late"), change(11, None, title="Blind")]
    twins = learned(Tagged(lambda *both: {**plain(*both), "revision": 1, "rank": 0}), calls).twins()
    twins.agree(change(12, "1", title="Keys"), change(12, "1", title="Boats", rank=9), change(12, None, title="Mill"))
    twins.agree(change(12, "*", title="Mill"))


def test_an_error_repeats_its_status_and_not_an_id_that_equals_it():
    class Numbered(Folders):
        @route("GET /api/folders/{key}")
        def show(self, key):
            return dict(one(self.rows, "id", key, {"error": {"status": 404, "text": "no such folder"}}))

    learned(Numbered(plain), [*session(), "GET /api/folders/404"]).twins().agree("GET /api/folders/812")


def test_a_bare_acknowledgement_needs_no_second_example():
    class Terse(Folders):
        @route("PATCH /api/folders/{key}")
        def change(self, key):
            super().change(key)
            return Reply(200, "1", {"content-type": "text/html"})

    calls = [*session(), ("PATCH /api/folders/11", {"title": "Keys"}), "GET /api/folders/11"]
    answer = learned(Terse(plain), calls).twins().compare(("PATCH /api/folders/12", {"title": "Boats"})).answer
    assert (answer.body, answer.withheld) == (b"1", ())


def test_a_field_that_is_shown_may_be_one_that_cannot_be_sent():
    def make(application, sent):
        if "shared" in sent:
            raise Refused(400, {"error": "shared is read-only"})
        return {**plain(application, sent), "shared": False}

    twins = learned(Folders(make), [*session(), create("Keys", shared=True)]).twins()
    twins.agree(create("Boats", shared=True))
