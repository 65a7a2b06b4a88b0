"""More calls, odd ones among them, cost nothing that fewer had taught."""

import base64
from datetime import timedelta
from urllib.parse import quote_plus, unquote

import envbuild
from envbuild.capture.applications import group_applications
from envbuild.capture.read import read_captures
from envbuild.environments.engine.sandbox import Environment
from envbuild.learn.pipeline import learn_application
from envbuild.rules.expressions import Path, call
from tests.support.application import ORIGIN, Application, Reply, long_ago, one, only, route
from tests.support.recorder import record
from tests.support.twins import Lesson, learned

MISSING = {"message": "Not Found"}
NAMES = ["Ash", "Birch", "Cedar", "Damson", "Elder", "Fir", "Gorse", "Hazel"]
NAMES += ["Ivy", "Juniper", "Kale", "Larch", "Maple", "Nettle", "Oak", "Pine"]


class Shelves(Application):
    """Shelves with books, each of which takes the place after the last on its shelf."""

    def __init__(self, hours=0):
        self.now += timedelta(hours=hours)
        self.shelves = [{"id": 11 + at, "name": name} for at, name in enumerate(["Hall", "Study", "Loft", "Porch"])]
        self.books, self.last = [], 100
        for at, shelf in enumerate([11, 11, 11, 12, 13, 13, 14, 14, 14, 14]):
            self.add(f"{NAMES[at]} Lore", shelf, long_ago(at + hours))

    def add(self, title, shelf, made):
        self.last += 1
        self.books.append({"id": self.key(), "title": title, "shelf_id": shelf, "created_at": made})
        return self.books[-1]

    def key(self):
        return self.last

    @route("GET /shelves")
    def index(self):
        return [{**each, "book_count": len(self.on(each["id"]))} for each in self.shelves]

    @route("GET /shelves/{id}/books")
    def on(self, key):
        return [each for each in self.books if each["shelf_id"] == int(key)]

    @route("GET /books")
    def all_books(self):
        return self.books

    @route("POST /shelves/{id}/books")
    def create(self, key):
        return Reply(201, self.add(self.body["title"], int(key), self.stamp()))

    @route("DELETE /books/{id}")
    def remove(self, key):
        self.books.remove(one(self.books, "id", key, MISSING))
        return Reply(204)


def book(title, shelf):
    return f"POST /shelves/{shelf}/books", {"title": title}


LISTS = [f"GET /shelves/{key}/books" for key in (11, 12, 13, 14)]


def two_seedings(folder, kind, first, second):
    record(folder / "captures/1.har", kind(), first)
    record(folder / "captures/2.har", kind(hours=1), second)
    return folder / "captures"


def stand_in(folder, kind, first, second):
    envbuild.learn([two_seedings(folder, kind, first, second)], folder, "app")
    return Lesson(kind(), envbuild.load(folder / "app")).twins()


def test_children_that_one_seeding_never_listed_refute_no_count(tmp_path):
    first = ["GET /shelves", book("Tides", 12), book("Knots", 13), *LISTS, "GET /shelves"]
    second = ["GET /shelves", LISTS[1], book("Sails", 11), "GET /shelves", "DELETE /books/<id>", "GET /shelves"]

    envbuild.learn([two_seedings(tmp_path, Shelves, first, second)], tmp_path, "app")

    count = envbuild.load(tmp_path / "app").model.types["shelf"].fields["book_count"]
    assert count.computed
    assert count.computed.rule == call("count", "book", "shelf_id")


def test_rows_with_opaque_numbers_are_lent_with_the_list_that_showed_them(tmp_path):
    class Opaque(Shelves):
        def key(self):
            return base64.b64encode(f"LibraryBook:{self.last}".encode()).decode()

    first = ["GET /shelves", LISTS[0], book("Tides", 11), book("Knots", 11), LISTS[0]]
    second = ["GET /shelves", *LISTS, book("Sails", 11), book("Oars", 12)]

    stand_in(tmp_path, Opaque, first, second).never_wrong(*LISTS, book("Masts", 11), LISTS[0], answered=6)


def test_the_state_before_the_first_call_has_the_lists_of_its_own_seeding(tmp_path):
    first = ["GET /shelves", book("Tides", 12), book("Knots", 13), LISTS[1], "GET /books"]
    second = ["GET /shelves", LISTS[1], book("Sails", 11), book("Oars", 11)]
    captures, rounds = read_captures([two_seedings(tmp_path, Shelves, first, second)])[0], []

    learn_application(group_applications(captures)[0], "app", "last", inspect=rounds.append)

    Lesson(Shelves(), Environment(rounds[-1].environment.model, rounds[-1].beginning())).twins().agree("GET /books")


def test_a_place_that_begins_at_two_is_given_again_after_a_delete():
    class Placed(Shelves):
        def add(self, title, shelf, made):
            place = max((each["place"] for each in self.on(shelf)), default=1) + 1
            made = super().add(title, shelf, made)
            made["place"] = place
            return made

    shelves = Placed()
    shelves.books = shelves.on(11)
    again = [book("Tides", 12), book("Knots", 12), "DELETE /books/<id>", book("Sails", 12), book("Oars", 11)]
    twins = learned(shelves, ["GET /shelves", *LISTS, *again, book("Keels", 13)]).twins()
    twins.agree(book("Masts", 14), "DELETE /books/<id>", book("Decks", 14), book("Ropes", 14))


class Notes(Application):
    def __init__(self):
        self.notes = [self.new(at + 1, {"title": f"{name} Notes"}, long_ago(at)) for at, name in enumerate(NAMES[:5])]

    def new(self, key, sent, made):
        return {"id": key, "title": sent["title"], "owner": "marta", "updated_at": made}

    @route("GET /notes")
    def index(self):
        return self.notes

    @route("GET /notes/{id}")
    def show(self, key):
        return one(self.notes, "id", key, MISSING)

    @route("POST /notes")
    def create(self):
        self.notes.append(self.new(len(self.notes) + 1, self.body, self.stamp()))
        return Reply(201, self.notes[-1])

    @route("PATCH /notes/{id}")
    def change(self, key):
        self.show(key).update(title=self.body["title"], updated_at=self.stamp())
        return self.show(key)


def note(title, **more):
    return "POST /notes", {"title": title, **more}


def test_odd_texts_among_many_cost_only_texts_of_their_kind():
    class Coded(Notes):
        def new(self, key, sent, made):
            code = f"N-{sent['title']}" if "?" not in sent["title"] else self.token(6) + "!" * key
            return {**super().new(key, sent, made), "code": code}

    titles = ["Why?", *NAMES[:10], "Who? Me?", *NAMES[10:]]
    twins = learned(Coded(), list(map(note, titles))).twins()
    twins.agree(note("Quince"))
    twins.withhold(note("How?"), "/code")


def test_odd_calls_that_nothing_tells_from_some_plain_ones_cost_only_that_kind():
    class Queued(Notes):
        def new(self, key, sent, made):
            waits = sent.get("source") and sent["title"] in NAMES[5:8]
            return {**super().new(key, sent, made), "state": f"wait {key * 7 % 5}" if waits else "ready"}

    calls = [note(name, source="mail") if 4 < at < 10 else note(name) for at, name in enumerate(NAMES)]
    twins = learned(Queued(), calls).twins()
    twins.agree(note("Quince"))
    twins.withhold(note("Rowan", source="mail"), "/state")


def test_what_is_parsed_out_of_a_text_is_known_for_the_recorded_texts_however_many_calls_there_are():
    class Parsing(Notes):
        def new(self, key, sent, made):
            layout = sent.get("layout", "")
            return {**super().new(key, sent, made), "layout": layout, "interactive": "<input" in layout}

    form, blank = "<p><input></p>", "<p></p>"
    calls = [note(f"{NAMES[at % 16]} {at}", **({"layout": form} if at % 3 else {})) for at in range(100)]
    calls.insert(50, note("Bare", layout=blank))
    twins = learned(Parsing(), calls).twins()
    twins.agree(note("Quince", layout=form), note("Rowan", layout=blank), note("Sloe"))
    twins.withhold(note("Thorn", layout="<ul></ul>"), "/interactive")


def test_a_put_that_loses_a_field_costs_patch_nothing():
    class Replacing(Notes):
        @route("PUT /notes/{id}")
        def put(self, key):
            self.show(key)["owner"] = None
            return self.change(key)

    patches = [(f"PATCH /notes/{at % 4 + 1}", {"title": name}) for at, name in enumerate(NAMES)]
    twins = learned(Replacing(), ["GET /notes", *patches, ("PUT /notes/5", {"title": "Quince"})]).twins()
    twins.agree(("PATCH /notes/2", {"title": "Rowan"}))


def test_a_time_that_is_older_after_the_next_write_was_not_moved():
    class Marked(Notes):
        def new(self, key, sent, made):
            return {**super().new(key, sent, made), "colour": "red", "pinned": False}

        @route("POST /notes")
        def create(self):
            made = super().create()
            self.now -= timedelta(seconds=3)  # The next call comes at once.
            return Reply(201, only(made.body, "id", "title"))

        @route("PUT /notes/{id}/colour")
        def paint(self, key):
            self.show(key)["colour"] = self.body["colour"]
            return Reply(204)

        @route("PUT /notes/{id}/pin")
        def pin(self, key):
            self.show(key)["pinned"] = self.body["pinned"]
            return Reply(204)

    calls = [("PUT /notes/1/colour", {"colour": "green"}), ("PUT /notes/1/pin", {"pinned": True}), "GET /notes"]
    for name, colour in zip(NAMES[6:9], ("blue", "pink", "grey"), strict=True):
        calls += [note(name), ("PUT /notes/<id>/colour", {"colour": colour}), "GET /notes/<id>"]
    twins = learned(Marked(), [*calls, note("Quince"), "GET /notes"]).twins()
    twins.agree(("PUT /notes/2/colour", {"colour": "blue"}), "GET /notes/2")


def test_a_list_that_leaves_a_field_out_at_times_shows_no_change_of_it():
    class Sparse(Notes):
        @route("GET /notes")
        def index(self):
            self.asked = not getattr(self, "asked", False)
            return [{**only(each, "id", "title"), **({"owner": None} if self.asked else {})} for each in self.notes]

    calls = ["GET /notes/1", "GET /notes", "GET /notes", "GET /notes/2", "GET /notes", "GET /notes", note("Quince")]
    learned(Sparse(), calls).twins().agree("GET /notes/1", "GET /notes/2")


def test_a_view_that_often_leaves_a_field_out_is_not_taken_for_one_that_shows_it_null():
    class Counting(Notes):
        @route("GET /notes")
        def index(self):
            rows = [{**each, "words": 2} for each in self.notes]
            return [only(each, *self.query["fields"].split(",")) for each in rows] if self.query else rows

        @route("GET /notes/{id}")
        def show(self, key):
            return {**super().show(key), "words": None}

    items = (call for key in (6, 7, 8) for call in (note(NAMES[key]), f"GET /notes/{key}"))
    reads = ["GET /notes", *(f"GET /notes/{key}" for key in range(1, 6)), *items, note("Quince")]
    narrow = ["GET /notes?fields=id,title", "GET /notes?fields=id,words", "GET /notes?fields=id,owner"]
    learned(Counting(), [*reads, *narrow]).twins().agree(note("Sloe"), "GET /notes/<id>", "GET /notes")


def test_a_thing_that_is_asked_for_twice_may_be_listed_twice():
    class Batched(Notes):
        @route("GET /stars")
        def stars(self):
            return [{"id": int(each), "starred": int(each) % 2 == 0} for each in self.query["ids"].split(",")]

    calls = [f"GET /stars?ids={each}" for each in ("21,22,23,24", "22", "21,23", "24,24")]
    learned(Batched(), calls).twins().agree("GET /stars?ids=23")


def test_the_next_page_has_the_last_slash_however_it_was_asked():
    class Paged(Notes):
        @route("GET /notes/?")
        def index(self):
            page, size = int(self.query.get("page", 1)), int(self.query["size"])
            following = f"{ORIGIN}/notes/?page={page + 1}&size={size}" if page * size < len(self.notes) else None
            return {"count": len(self.notes), "next": following, "results": self.notes[(page - 1) * size :][:size]}

    calls = [f"GET /notes{slash}?page={page}&size=2" for page in (1, 2, 3) for slash in ("", "/")]
    learned(Paged(), calls).twins().agree("GET /notes?page=1&size=3", "GET /notes/?page=2&size=1")


class Rooms(Application):
    """A room has a key of its own name from the start. Cutting a key answers only with its address."""

    def __init__(self):
        self.rooms, self.keys = [], []
        for name in ("Back Hall", "Map Room"):
            self.handle("PUT", f"/rooms/{name}", {"floor": 1}, {})

    def cut(self, room, label):
        key = {"room": room, "label": label, "name": quote_plus(label)}
        self.keys += [key] * (key not in self.keys)

    @route("GET /rooms")
    def index(self):
        return self.rooms

    @route("GET /rooms/{room}")
    def show(self, room):
        return one(self.rooms, "name", room, MISSING)

    @route("PUT /rooms/{room}")
    def put(self, room):
        self.rooms.append({"name": room, **self.body})
        self.cut(room, room)
        return Reply(201)

    @route("DELETE /rooms/{room}")
    def remove(self, room):
        self.rooms.remove(self.show(room))
        self.keys = [each for each in self.keys if each["room"] != room]
        return Reply(204)

    @route("GET /rooms/{room}/keys")
    def of(self, room):
        return [each for each in self.keys if each["room"] == room]

    @route("GET /rooms/{room}/keys/{key}")
    def key(self, room, key):
        return one(self.of(room), "name", key, MISSING)

    @route("POST /rooms/{room}/keys")
    def create(self, room):
        self.cut(room, self.body["label"])
        return Reply(201, headers={"location": f"{quote_plus(room)}/{quote_plus(quote_plus(self.body['label']))}"})


def test_a_create_did_not_make_what_is_named_like_its_parent_or_like_its_text_in_another_case():
    calls = ["GET /rooms", "GET /rooms/Map%20Room"]
    for room, label in (("Boot%20Room", "Spare Set"), ("Top%20Loft", "Élan Vital"), ("Old%20Shed", "Night")):
        cut = [(f"POST /rooms/{room}/keys", {"label": each}) for each in (label, label, label.swapcase())]
        calls += [(f"PUT /rooms/{room}", {"floor": 2}), f"GET /rooms/{room}", *cut, f"GET /rooms/{room}/keys"]
        calls += [f"GET /rooms/{room}/keys/{quote_plus(quote_plus(each))}" for each in (label, unquote(room))]
    operations = learned(Rooms(), calls).environment.model.operations
    (made,) = (each.effects[0] for each in operations if each.kind == "create" and each.type == "key")
    assert made.set["label"].rule == Path("body", ("label",))
    assert made.set["label"].support >= 6
    (put,) = (each for each in operations if each.kind == "create" and each.type == "room")
    assert [each.type for each in put.effects if each.set] == ["room", "key"]


def test_a_list_after_the_delete_of_its_parent_does_not_show_that_no_child_was_made():
    calls = ["GET /rooms", "GET /rooms/Map%20Room/keys", "GET /rooms/Map%20Room/keys/Map%2BRoom"]
    for room in ("Cellar", "Pantry", "Study"):
        calls += [(f"PUT /rooms/{room}", {"floor": 2}), f"GET /rooms/{room}", f"GET /rooms/{room}/keys"]
    calls += [("PUT /rooms/Porch", {"floor": 0}), "DELETE /rooms/Porch", "GET /rooms/Porch/keys"]
    learned(Rooms(), calls).twins().agree(("PUT /rooms/Attic", {"floor": 3}), "GET /rooms/Attic/keys")


def test_a_sort_word_that_breaks_ties_its_own_way_costs_the_plain_list_nothing():
    class Dated(Notes):
        def new(self, key, sent, made):
            return {
                "id": key,
                "title": sent["title"],
                "rank": sent.get("rank", key * 2 % 3),
                "size": sent.get("size", key % 2),
            }

        @route("GET /notes")
        def index(self):
            if "sort" in self.query:
                return sorted(self.notes, key=lambda each: each[self.query["sort"]])
            return sorted(self.notes, key=lambda each: (each["rank"], -each["id"]))

    made = [note(name, rank=at * at % 5, size=at * 3 % 4) for at, name in enumerate(NAMES[5:])]
    twins = learned(Dated(), ["GET /notes", *made, "GET /notes", "GET /notes?sort=size"]).twins()
    twins.agree(note("Quince", rank=1, size=2), "GET /notes")


def test_a_count_of_all_is_not_refuted_by_rows_that_no_answer_showed(tmp_path):
    class Counted(Notes):
        def __init__(self, hours=0):
            self.now += timedelta(hours=hours)
            names = enumerate(NAMES[: 5 + 4 * hours], 1 + 50 * hours)
            self.notes = [self.new(key, {"title": f"{name} Notes"}, long_ago(key)) for key, name in names]

        @route("GET /notes")
        def index(self):
            rows = [each for each in self.notes if self.query.get("q", "") in each["title"]]
            return {"items": rows, "filtered_count": len(rows), "total_count": len(self.notes)}

    first = ["GET /notes", "GET /notes?q=Ash", note("Quince"), "GET /notes?q=Qu", "GET /notes?q=e", "GET /notes"]
    second = ["GET /notes?q=r"]
    stand_in(tmp_path, Counted, first, second).agree(note("Rowan"), note("Sloe"), "GET /notes?q=Row")


def test_a_value_that_lingers_after_the_last_child_is_known_while_there_are_children():
    class Signed(Shelves):
        def __init__(self):
            super().__init__()
            self.shelves += [{"id": 15 + at, "name": name} for at, name in enumerate(["Shed", "Barn", "Attic"])]
            self.used = {11, 12, 13, 14}

        @route("GET /shelves")
        def index(self):
            self.used |= {each["shelf_id"] for each in self.books}
            signs = (f"/signs/{each['name']}/" if each["id"] in self.used else "/blank/" for each in self.shelves)
            return [{**each, "sign": sign} for each, sign in zip(self.shelves, signs, strict=True)]

    calls = ["GET /shelves", "GET /books", book("Tides", 15), "GET /shelves", "DELETE /books/<id>", "GET /shelves"]
    twins = learned(Signed(), [*calls, book("Knots", 16), "GET /shelves", book("Oars", 11), "GET /books"]).twins()
    twins.agree(book("Masts", 15), book("Decks", 16), book("Ropes", 17), "GET /shelves")
    twins.agree("DELETE /books/104")
    twins.withhold("GET /shelves", "/1/sign")


def test_a_count_of_all_is_withheld_where_only_filtered_lists_are_complete():
    class Counted(Notes):
        @route("GET /notes")
        def index(self):
            rows = [each for each in self.notes if each["owner"] == self.query["owner"]]
            return {"items": rows, "filtered_count": len(rows), "total_count": len(self.notes)}

        def new(self, key, sent, made):
            return {**super().new(key + 40, sent, made), "owner": sent.get("owner", "marta")}

    ours, theirs = "GET /notes?owner=marta", "GET /notes?owner=ines"
    calls = [ours, note("Quince", owner="ines"), theirs, ours, note("Rowan", owner="ines"), theirs]
    twins = learned(Counted(), calls).twins()
    twins.agree(note("Sloe", owner="ines"))
    twins.withhold(theirs, "/total_count")


class Unique(Notes):
    last = 5

    def add(self, title):
        self.last += 1
        self.notes.append({"id": self.last, "title": title, "created_at": self.stamp()})
        return Reply(201, self.notes[-1])

    def new(self, key, sent, made):
        return {"id": key, "title": sent["title"], "created_at": made}

    def is_taken(self, title):
        return any(each["title"] == title for each in self.notes)

    @route("POST /notes")
    def create(self):
        title = self.body["title"]
        return Reply(422, {"message": "Title already exists"}) if self.is_taken(title) else self.add(title)

    @route("DELETE /notes/{id}")
    def remove(self, key):
        self.notes.remove(self.show(key))
        return Reply(204)


def test_a_duplicate_that_was_once_let_through_is_withheld():
    class Lax(Unique):
        def is_taken(self, title):
            return title != "Oak" and super().is_taken(title)

    calls = [note(name) for name in ("Ivy", "Kale", "Oak", "Larch") for _ in range(2)]
    learned(Lax(), ["GET /notes", *calls]).twins().withhold(note("Ash Notes"))


def test_a_namesake_that_was_made_within_the_same_second_refutes_no_duplicate():
    class Quick(Unique):
        @route("POST /imports")
        def bring(self):
            self.add("Oak")
            self.notes[-1]["created_at"] = self.made
            return Reply(204)

        def add(self, title):
            made = super().add(title)
            self.made = getattr(self, "made", made.body["created_at"])
            return made

    calls = [*map(note, ["Ivy", "Ivy", "Kale", "Pine", "Oak"]), "DELETE /notes/<id>", "POST /imports", "GET /notes"]
    calls.insert(0, "GET /notes")
    learned(Quick(), calls).twins().agree(note("Ash Notes"))


def test_a_child_that_is_listed_even_under_a_deleted_parent_refutes_no_cascade():
    class Lenient(Rooms):
        @route("GET /keys")
        def all_keys(self):
            return self.keys

        @route("GET /rooms/{room}/keys")
        def listed(self, room):
            return self.of(room) or [{"room": room, "label": room, "name": quote_plus(room)}]

        def of(self, room):
            return [each for each in self.keys if each["room"] == room]

    calls = ["GET /rooms", "GET /rooms/Map%20Room", "GET /keys"]
    for room in ("Cellar", "Pantry"):
        calls += [(f"PUT /rooms/{room}", {"floor": 2}), (f"POST /rooms/{room}/keys", {"label": "Spare"})]
        calls += [f"GET /rooms/{room}/keys", f"GET /rooms/{room}/keys/Spare", f"DELETE /rooms/{room}"]
        calls += [f"GET /rooms/{room}/keys/Spare", f"GET /rooms/{room}/keys"]
    assert learned(Lenient(), calls).environment.model.types["key"].fields["room"].on_delete == "cascade"
