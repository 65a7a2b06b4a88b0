"""The shelf of books in the manners of whole families of APIs, where creates, rows and items all differ."""

import pytest

from tests.support.application import ORIGIN, Refused, Reply, only, route, slugify
from tests.support.shelf import Shelf
from tests.support.twins import learned


class LocationOnly(Shelf):
    @route("POST /books")
    def create(self):
        return Reply(201, headers={"location": f"{ORIGIN}/books/{super().create().body['id']}"})

    @route("PATCH /books/{key}")
    def update(self, key):
        super().update(key)
        return Reply(204)


class Receipts(Shelf):
    """Rows and the answer to a create are links, and an update answers with what it changed."""

    def link(self, book):
        return {"id": str(book["id"]), "link": f"{ORIGIN}/books/{book['id']}"}

    @route("GET /books")
    def index(self):
        return {"data": {"collection": [self.link(each) for each in self.books], "@total": len(self.books)}}

    @route("POST /books")
    def create(self):
        return Reply(201, {"data": self.link(self.add(self.body["title"], self.body["colour"]))})

    @route("GET /books/{key}")
    def show(self, key):
        return {
            "data": {**self.link(self.get(key)), "type": "book", "attributes": only(self.get(key), "title", "colour")}
        }

    @route("PATCH /books/{key}")
    def update(self, key):
        self.get(key).update(self.body)
        return {"data": {**self.link(self.get(key)), "type": "book", "attribute": self.body}}


class Manifests(Shelf):
    def get(self, key, field="code"):
        return super().get(key, field)

    def key(self, title, number):
        return slugify(title)

    def shown(self, book):
        return {
            "kind": "Book",
            "metadata": {"name": book["code"], "namespace": "home"},
            "spec": only(book, "title", "colour"),
        }

    @route("GET /books")
    def index(self):
        return {"kind": "BookList", "metadata": {}, "items": super().index()}

    @route("POST /books")
    def create(self):
        book = self.add(**self.body["spec"])
        book["code"] = self.body["metadata"]["name"]
        return Reply(201, self.shown(book))

    @route("PATCH /books/{key}")
    def update(self, key):
        self.get(key).update(self.body["spec"])
        return self.show(key)

    def making(self, title, colour):
        return "POST /books", {"metadata": {"name": slugify(title)}, "spec": {"title": title, "colour": colour}}

    def painting(self, key, colour):
        return f"PATCH /books/{key}", {"spec": {"colour": colour}}


class ResourceNames(Shelf):
    def shown(self, book):
        return {"name": f"books/{book['id']}", **only(book, "title", "colour")}

    @route("GET /books")
    def index(self):
        return {"books": super().index(), "nextPageToken": ""}


class Documents(Shelf):
    """Every write answers 201 with a receipt, and the stored members stand beside underscored ones."""

    def get(self, key, field="code"):
        return super().get(key, field)

    def key(self, title, number):
        return slugify(title)

    def shown(self, book):
        return {"_id": book["code"], **only(book, "title", "colour")}

    @route("GET /books")
    def index(self):
        rows = [{"id": each["code"], "key": each["code"]} for each in sorted(self.books, key=lambda each: each["code"])]
        return {"total_rows": len(rows), "rows": rows}

    @route("PUT /books/{key}")
    def put(self, key):
        book = next((each for each in self.books if each["code"] == key), None) or self.add("", "")
        book.update(self.body, code=key)
        return Reply(201, {"ok": True, "id": key})

    def making(self, title, colour):
        return f"PUT /books/{slugify(title)}", {"title": title, "colour": colour}

    def painting(self, key, colour):
        return f"PUT /books/{key}", {"title": f"In {colour}", "colour": colour}


class SearchHits(Shelf):
    def shown(self, book):
        return {"_index": "books", "_id": str(book["id"]), "_source": only(book, "title", "colour")}

    @route("GET /books")
    def index(self):
        return {"hits": {"total": {"value": len(self.books)}, "hits": super().index()}}

    @route("POST /books")
    def create(self):
        return Reply(201, {**only(super().create().body, "_index", "_id"), "result": "created"})

    @route("PATCH /books/{key}")
    def update(self, key):
        return {**only(super().update(key), "_index", "_id"), "result": "updated"}


class Embedded(Shelf):
    def shown(self, book):
        return {**only(book, "title", "colour"), "_links": {"self": {"href": f"{ORIGIN}/books/{book['id']}"}}}

    @route("GET /books")
    def index(self):
        return {"_embedded": {"books": super().index()}, "_links": {"self": {"href": f"{ORIGIN}/books"}}}


class KeyInTheBody(Shelf):
    """Every write goes to the collection and answers with the key alone."""

    def shown(self, book):
        return {"Id": book["id"], "Title": book["title"], "Colour": book["colour"]}

    @route("POST /books")
    def create(self):
        return {"Id": self.add(self.body["Title"], self.body["Colour"])["id"]}

    @route("PATCH /books")
    def paint(self):
        self.get(self.body["Id"])["colour"] = self.body["Colour"]
        return only(self.body, "Id")

    @route("DELETE /books")
    def drop(self):
        self.delete(self.body["Id"])
        return only(self.body, "Id")

    def making(self, title, colour):
        return "POST /books", {"Title": title, "Colour": colour}

    def painting(self, key, colour):
        return "PATCH /books", {"Id": key, "Colour": colour}

    def deleting(self, key):
        return "DELETE /books", {"Id": key}


class SingularAndPlural(Shelf):
    """PUT creates, without a key."""

    def handle(self, method, target, body, headers):
        method = {("PUT", False): "POST", ("PUT", True): "PATCH"}.get((method, target.count("/") > 1), method)
        reply = super().handle(
            method, target if target == "/books" else target.replace("/book", "/books"), body, headers
        )
        return Reply(200, reply.body) if reply.status == 201 else reply

    def making(self, title, colour):
        return "PUT /book", {"title": title, "colour": colour}

    def reading(self, key):
        return f"GET /book/{key}"

    def painting(self, key, colour):
        return f"PUT /book/{key}", {"colour": colour}

    def deleting(self, key):
        return f"DELETE /book/{key}"


class BareResults(Shelf):
    """A create answers with a number, other writes with `true`, and a missing book is `null`."""

    @route("POST /rpc")
    def serve(self):
        method, sent = self.body["method"], self.body["params"]
        self.body = {name: value for name, value in sent.items() if name not in ("id", "book_id")}
        results = {
            "getAllBooks": self.index,
            "createBook": lambda: self.create().body["id"],
            "getBook": lambda: self.show(sent["book_id"]),
            "updateBook": lambda: bool(self.update(sent["id"])),
            "removeBook": lambda: bool(self.delete(sent["book_id"])),
        }
        try:
            return {"jsonrpc": "2.0", "id": 1, "result": results[method]()}
        except Refused:
            return {"jsonrpc": "2.0", "id": 1, "result": None}

    def rpc(self, method, **params):
        return "POST /rpc", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}

    def listing(self):
        return self.rpc("getAllBooks")

    def making(self, title, colour):
        return self.rpc("createBook", title=title, colour=colour)

    def reading(self, key):
        return self.rpc("getBook", book_id=key)

    def painting(self, key, colour):
        return self.rpc("updateBook", id=key, colour=colour)

    def deleting(self, key):
        return self.rpc("removeBook", book_id=key)


class Sigils(Shelf):
    """A key has punctuation and a server's name, and each answer calls it something else."""

    def key(self, title, number):
        return f"@{slugify(title)}:shelf.test"

    def get(self, key, field="code"):
        return super().get(key[1:].partition(":")[0], field)

    def shown(self, book):
        return {"name": self.key(book["code"], 0), "displayname": book["title"], "colour": book["colour"]}

    @route("GET /books")
    def index(self):
        return {"books": super().index(), "total": len(self.books)}

    @route("PUT /books/{key}")
    def put(self, key):
        if "displayname" not in self.body:
            return self.update(key)
        return Reply(201, self.shown(self.add(self.body["displayname"], self.body["colour"])))

    def making(self, title, colour):
        return f"PUT /books/{self.key(title, 0)}", {"displayname": title, "colour": colour}

    def painting(self, key, colour):
        return f"PUT /books/{key}", {"colour": colour}


class KeyInTheQuery(Shelf):
    @route("GET /book.php")
    def get_one(self):
        return self.show(self.query["id"])

    @route("POST /book.php")
    def change(self):
        return self.update(self.query["id"]) if "id" in self.query else self.create()

    @route("DELETE /book.php")
    def drop(self):
        return self.delete(self.query["id"])

    def making(self, title, colour):
        return "POST /book.php", {"title": title, "colour": colour}

    def reading(self, key):
        return f"GET /book.php?id={key}"

    def painting(self, key, colour):
        return f"POST /book.php?id={key}", {"colour": colour}

    def deleting(self, key):
        return f"DELETE /book.php?id={key}"


class ItemAsAListOfOne(Shelf):
    @route("GET /books/{key}")
    def show(self, key):
        return [super().show(key)]

    @route("POST /books")
    def create(self):
        return {"ID": super().create().body["id"]}


@pytest.mark.parametrize(
    "style", [each for each in Shelf.__subclasses__() if each.__module__ == __name__], ids=lambda style: style.__name__
)
def test_a_new_session_is_served_in_each_style(style):
    shelf = style()
    learned(shelf, shelf.session()).twins().agree(*shelf.new_session())
