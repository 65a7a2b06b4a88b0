"""A shelf of books, and one session on it that any style of API can carry."""

from typing import ClassVar

from tests.support.application import Application, Reply, one, only, route, slugify

HELD = [("Tides", "teal"), ("Old Maps", "ochre"), ("Knots", "grey")]
RECORDED = [("Sea Birds", "white"), ("Reefs", "coral"), ("Night Sky", "navy"), ("Winds", "azure")]


class Shelf(Application):
    """Plain REST. Each style below changes how one or two things are said."""

    missing: ClassVar = {"error": "no such book"}

    def __init__(self):
        self.books, self.last = [], 40
        for title, colour in HELD:
            self.add(title, colour)

    def add(self, title, colour):
        self.last += 1
        self.books.append({"id": self.last, "code": slugify(title), "title": title, "colour": colour})
        return self.books[-1]

    def get(self, key, field="id"):
        return one(self.books, field, key, self.missing)

    def shown(self, book):
        return only(book, "id", "title", "colour")

    def key(self, title, number):
        return number

    @route("GET /books")
    def index(self):
        return [self.shown(each) for each in self.books]

    @route("POST /books")
    def create(self):
        return Reply(201, self.shown(self.add(self.body["title"], self.body["colour"])))

    @route("GET /books/{key}")
    def show(self, key):
        return self.shown(self.get(key))

    @route("PATCH /books/{key}")
    def update(self, key):
        self.get(key).update(self.body)
        return self.shown(self.get(key))

    @route("DELETE /books/{key}")
    def delete(self, key):
        self.books.remove(self.get(key))
        return Reply(204)

    def listing(self):
        return "GET /books"

    def making(self, title, colour):
        return "POST /books", {"title": title, "colour": colour}

    def reading(self, key):
        return f"GET /books/{key}"

    def painting(self, key, colour):
        return f"PATCH /books/{key}", {"colour": colour}

    def deleting(self, key):
        return f"DELETE /books/{key}"

    def session(self):
        keys = [self.key(title, number) for number, (title, _) in enumerate(HELD + RECORDED, 41)]
        calls = [self.listing(), *map(self.reading, keys[:3])]
        for key, book in zip(keys[3:], RECORDED, strict=True):
            calls += [self.making(*book), self.reading(key), self.listing()]
        for key, colour in zip(keys[3:], ["black", "amber"], strict=False):
            calls += [self.painting(key, colour), self.reading(key)]
        for key in keys[5:]:
            calls += [self.deleting(key), self.reading(key), self.listing()]
        return calls

    def new_session(self):
        made, held = self.key("Gulls", 44), self.key("Old Maps", 42)
        calls = [self.making("Gulls", "silver"), self.reading(made), self.painting(held, "lime"), self.reading(held)]
        return [*calls, self.listing(), self.deleting(held), self.reading(held), self.listing()]
