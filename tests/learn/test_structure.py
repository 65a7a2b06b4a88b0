"""One shelf of books behind many ways to address a book and to say what a call does."""

from typing import ClassVar

import pytest

from tests.support.application import ORIGIN, Application, Refused, Reply, one, only, route, slugify
from tests.support.recorder import Call
from tests.support.shelf import RECORDED, Shelf
from tests.support.twins import learned


class KnownByAddress(Shelf):
    def shown(self, book):
        return {"url": f"{ORIGIN}/books/{book['id']}", **only(book, "title", "colour")}


class KnownByHalLink(Shelf):
    def shown(self, book):
        return {**only(book, "title", "colour"), "_links": {"self": {"href": f"/books/{book['id']}"}}}


class GluedId(Shelf):
    def shown(self, book):
        return {"volumeid": str(book["id"]), **only(book, "title", "colour")}


class ListedAsAMap(Shelf):
    @route("GET /books")
    def index(self):
        return {str(each["id"]): self.shown(each) for each in self.books}


class ListedByKeyAlone(Shelf):
    @route("GET /books")
    def index(self):
        return {"ids": [each["id"] for each in self.books]}


class ActionAfterAColon(Shelf):
    @route("POST /books/{key}:paint")
    def paint(self, key):
        return self.update(key)

    def painting(self, key, colour):
        return f"POST /books/{key}:paint", {"colour": colour}


class EitherSlash(Shelf):
    def handle(self, method, target, body, headers):
        return super().handle(method, target.rstrip("/"), body, headers)

    def reading(self, key):
        return f"GET /books/{key}{'/' * (key % 3 == 0)}"

    def new_session(self):
        return [*super().new_session(), "GET /books/41/", "GET /books/43"]


class ReadByPost(Shelf):
    @route("POST /books/{key}/details")
    def details(self, key):
        return self.show(key)

    def reading(self, key):
        return f"POST /books/{key}/details", {}


class PutUnderAName(Shelf):
    def get(self, key, field="code"):
        return super().get(key, field)

    def shown(self, book):
        return only(book, "code", "title", "colour")

    def key(self, title, number):
        return slugify(title)

    @route("PUT /books/{key}")
    def put(self, key):
        self.add(self.body["title"], self.body["colour"])["code"] = key
        return {"ok": True}

    def making(self, title, colour):
        return f"PUT /books/{slugify(title)}", {"title": title, "colour": colour}


class MapUnderAName(PutUnderAName):
    @route("GET /books")
    def index(self):
        return {each["code"]: only(each, "title", "colour") for each in self.books}


class ChosenByABodyField(Shelf):
    @route("POST /service")
    def serve(self):
        task, self.body = self.body["task"], self.body.get("args", {})
        key = self.body.pop("book", None)
        done = {"listBooks": self.index, "addBook": self.create}.get(task)
        done = done() if done else {"getBook": self.show, "editBook": self.update, "removeBook": self.delete}[task](key)
        return {"result": done.body if isinstance(done, Reply) else done}

    def handle(self, method, target, body, headers):
        return super().handle(method, target, {**body, "args": dict(body.get("args", {}))}, headers)

    def listing(self):
        return "POST /service", {"task": "listBooks"}

    def making(self, title, colour):
        return "POST /service", {"task": "addBook", "args": {"title": title, "colour": colour}}

    def reading(self, key):
        return "POST /service", {"task": "getBook", "args": {"book": key}}

    def painting(self, key, colour):
        return "POST /service", {"task": "editBook", "args": {"book": key, "colour": colour}}

    def deleting(self, key):
        return "POST /service", {"task": "removeBook", "args": {"book": key}}


class DeletedByAListOfOne(Shelf):
    @route("POST /books/remove")
    def remove(self):
        for key in self.body["ids"]:
            self.delete(key)
        return {"ok": True}

    def deleting(self, key):
        return "POST /books/remove", {"ids": [key]}


class PageAtTheSameAddress(Shelf):
    @route("GET /books/{key}")
    def show(self, key):
        book = self.get(key)
        return f"<h1>{book['title']}</h1>" if "html" in self.headers.get("accept", "") else self.shown(book)

    def session(self):
        return [Call(f"GET /books/{key}", headers={"accept": "text/html"}) for key in (41, 42)] + super().session()


STYLES = [Shelf, *(each for each in Shelf.__subclasses__() if each.__module__ == __name__), MapUnderAName]


@pytest.mark.parametrize("style", STYLES, ids=lambda style: style.__name__)
def test_a_new_session_is_served_in_each_style(style):
    shelf = style()
    learned(shelf, shelf.session()).twins().agree(*shelf.new_session())


def test_a_post_that_only_reads_is_no_write():
    shelf = ReadByPost()
    operations = learned(shelf, shelf.session()).environment.model.operations

    assert [each.kind for each in operations if each.path.endswith("/details")] == ["read"]


def test_a_list_of_several_keys_is_withheld_where_every_call_named_one():
    shelf = DeletedByAListOfOne()
    learned(shelf, shelf.session()).twins().withhold(("POST /books/remove", {"ids": [41, 42]}))


class NewIdOnUpdate(Shelf):
    def add(self, title, colour):
        return self._with_id(super().add(title, colour))

    def _with_id(self, book):
        book["id"] = self.uuid()
        return book

    @route("PUT /books/{key}")
    def replace(self, key):
        book = self.get(key)
        book.update(self.body)
        return self.shown(self._with_id(book))


def test_an_update_may_give_a_new_id():
    def life(title, colour):
        return [
            ("POST /books", {"title": title, "colour": "plain"}),
            "GET /books/<id>",
            ("PUT /books/<id>", {"colour": colour}),
            "GET /books/<id>",
            "GET /books",
        ]

    calls = ["GET /books", *(call for book in RECORDED for call in life(*book))]
    learned(NewIdOnUpdate(), calls).twins().agree(*life("Gulls", "silver"))


class QuietForms(Shelf):
    """Books are made under a room by a form whose answer names nothing."""

    @route("GET /rooms/{key}")
    def room(self, key):
        return {"id": int(key), "name": f"Room {key}"}

    @route("POST /rooms/{key}/books")
    def submit(self, key):
        self.add(self.body["title"], self.body["colour"])
        return Reply(302, headers={"location": "/done"})


def test_creates_that_were_never_seen_again_do_not_outvote_one_that_was():
    def form(title, colour):
        return Call("POST /rooms/7/books", {"title": title, "colour": colour}, "form")

    hidden = [("PATCH /books/44", {"title": "Renamed"}), "DELETE /books/45"]
    calls = [
        "GET /books",
        "GET /rooms/7",
        *(form(*book) for book in RECORDED[:3]),
        *hidden,
        "GET /books",
        "GET /books/46",
    ]
    operations = learned(QuietForms(), calls).environment.model.operations

    assert [(each.kind, each.type) for each in operations if each.route.startswith("POST /rooms")] == [
        ("create", "book")
    ]


class Deduplicating(Shelf):
    """A book is known by its room and its spine together."""

    def __init__(self):
        self.books, self.last = [], 40

    @route("POST /books")
    def create(self):
        held = [each for each in self.books if only(each, "room", "spine") == only(self.body, "room", "spine")]
        book = held[0] if held else self.add("", "")
        book.update(self.body)
        return self.shown(book)

    def shown(self, book):
        return only(book, "id", "room", "spine", "colour")


def test_a_create_finds_its_entity_by_the_fields_that_tell_the_recorded_ones_apart():
    def put(room, spine, colour):
        return "POST /books", {"room": room, "spine": spine, "colour": colour}

    calls = [put("attic", "tides", "red"), put("attic", "maps", "blue"), put("hall", "tides", "green")]
    calls = ["GET /books", *calls, put("attic", "maps", "black"), put("hall", "tides", "white"), "GET /books"]
    twins = learned(Deduplicating(), calls).twins()

    twins.agree(
        put("cellar", "knots", "grey"), put("cellar", "reefs", "pink"), put("cellar", "knots", "teal"), "GET /books"
    )


class Rooms(Application):
    """Nothing has an id: a box goes by its room's name and its own."""

    missing: ClassVar = {"error": "not found"}

    def __init__(self):
        self.rooms = [{"name": "attic", "floor": 3}, {"name": "cellar", "floor": 0}]
        self.boxes = [{"room": "attic", "name": "toys", "size": 11}, {"room": "cellar", "name": "toys", "size": 12}]

    @route("GET /api/rooms")
    def index(self):
        return self.rooms

    @route("GET /api/rooms/{room}")
    def room(self, room):
        return one(self.rooms, "name", room, self.missing)

    @route("GET /api/boxes")
    def all_boxes(self):
        return self.boxes

    @route("GET /api/boxes/{room}")
    def boxes_in(self, room):
        return [each for each in self.boxes if each["room"] == self.room(room)["name"]]

    @route("GET /api/boxes/{room}/{name}")
    def box(self, room, name):
        return one(self.boxes_in(room), "name", name, self.missing)

    @route("PUT /api/boxes/{room}/{name}")
    def put(self, room, name):
        self.boxes.append({"room": room, "name": name, "size": self.body["size"]})
        return Reply(201)

    @route("DELETE /api/boxes/{room}/{name}")
    def delete(self, room, name):
        self.boxes.remove(self.box(room, name))
        return Reply(204)


def boxing():
    calls = ["GET /api/rooms", "GET /api/rooms/attic", "GET /api/rooms/cellar", "GET /api/boxes"]
    for size, box in enumerate(["attic/maps", "cellar/maps", "cellar/jars"], 20):
        calls += [(f"PUT /api/boxes/{box}", {"size": size}), f"GET /api/boxes/{box}", "GET /api/boxes/cellar"]
    calls += ["DELETE /api/boxes/cellar/maps", "GET /api/boxes/cellar/maps", "GET /api/boxes/attic", "GET /api/boxes"]
    return calls


def test_a_key_may_have_several_parts():
    twins = learned(Rooms(), boxing()).twins()

    twins.agree(("PUT /api/boxes/attic/jars", {"size": 31}), "GET /api/boxes/attic/jars", "GET /api/boxes/cellar/jars")
    twins.agree("DELETE /api/boxes/cellar/toys", "GET /api/boxes/attic/toys", "GET /api/boxes/cellar")


def test_one_part_of_a_key_may_be_empty():
    rooms = Rooms()
    rooms.boxes += [{"room": "attic", "name": "", "size": 13}, {"room": "cellar", "name": "", "size": 14}]
    twins = learned(rooms, boxing()).twins()

    twins.agree(("PUT /api/boxes/attic/jars", {"size": 31}), "DELETE /api/boxes/cellar/toys", "GET /api/boxes")


class Files(Application):
    def __init__(self):
        self.files = {"notes": "a folder", "notes/plan": "first", "todo": "second"}

    def handle(self, method, target, body, headers):
        self.body, path = body, target.removeprefix("/api/files/")
        if method == "PUT":
            status = 200 if path in self.files else 201
            self.files[path] = body["text"]
        elif path not in self.files:
            return Refused(404, {"error": "no such file"}).reply
        elif method == "DELETE":
            del self.files[path]
            return Reply(204)
        shown = {"path": path, "name": path.rpartition("/")[2], "text": self.files[path], "writable": True}
        return Reply(status if method == "PUT" else 200, shown)


def test_a_path_may_have_any_depth():
    calls = [f"GET /api/files/{path}" for path in ("notes", "notes/plan", "todo")]
    for path in ("drafts", "drafts/one", "notes/plan/annex"):
        calls += [(f"PUT /api/files/{path}", {"text": f"all about {len(path)}"}), f"GET /api/files/{path}"]
    calls += ["DELETE /api/files/drafts/one", "GET /api/files/drafts/one"]
    twins = learned(Files(), calls).twins()
    deep = "/api/files/notes/plan/late"

    twins.agree((f"PUT {deep}", {"text": "new"}), (f"PUT {deep}/again", {"text": "newer"}), f"GET {deep}/again")
    twins.agree(f"DELETE {deep}/again", f"GET {deep}/again", f"GET {deep}")


class Translated(Shelf):
    @route("GET /books/{key}")
    def show(self, key):
        book = super().show(key)
        return book | {"title": f"[{self.query['lang']}] {book['title']}"} if "lang" in self.query else book


def test_a_parameter_that_changes_a_value_is_never_ignored():
    calls = ["GET /books", "GET /books/41?lang=fr", "GET /books/42?lang=de", "GET /books/43", "GET /books/42?lang=fr"]
    twins = learned(Translated(), calls).twins()

    twins.agree("GET /books/41", "GET /books/41?lang=fr")
    twins.never_wrong("GET /books/42", "GET /books/41?lang=de", "GET /books/43?lang=fr", "GET /books/43?lang=it")
