"""Answers that report on the call, or hide what it did, are not taken for the entity."""

import pytest

from tests.support.application import Reply, only, route
from tests.support.shelf import Shelf
from tests.support.twins import learned


class Receipts(Shelf):
    """One book or several may be sent, and only their ids come back."""

    @route("POST /books")
    def create(self):
        if isinstance(self.body, list):
            return [only(self.add(**each), "id") for each in self.body]
        return only(self.add(**self.body), "id")

    def session(self):
        return [*super().session(), ("POST /books", [{"title": each, "colour": "red"} for each in ("Ebb", "Flow")])]


class Retiring(Shelf):
    """A deleted book leaves the list, and reads as before."""

    retired = ()

    @route("GET /books")
    def index(self):
        return [self.shown(each) for each in self.books if each["id"] not in self.retired]

    @route("DELETE /books/{key}")
    def delete(self, key):
        self.retired += (self.get(key)["id"],)
        return Reply(204)


class Detailed(Shelf):
    @route("GET /books/{key}")
    def show(self, key):
        book = self.get(key)
        more = {"code": book["code"]} if self.query.get("level") == "2" else {}
        return {**self.shown(book), "shelved": {"at": {"room": "attic", **more}}}

    def session(self):
        return ["GET /books/41?level=2", "GET /books/42?level=2", *super().session()]


@pytest.mark.parametrize("style", [Receipts, Retiring, Detailed], ids=lambda style: style.__name__)
def test_a_new_session_is_served(style):
    shelf = style()
    learned(shelf, shelf.session()).twins().agree(*shelf.new_session())


class ReportingChanges(Shelf):
    @route("PATCH /books/{key}")
    def update(self, key):
        return {"id": super().update(key)["id"], "changed": self.body}

    def session(self):
        return [*super().session(), ("PATCH /books/41", {"title": "Neaps", "pages": 7}), "GET /books/41"]


def test_what_one_update_reported_is_not_repeated_by_the_next():
    shelf = ReportingChanges()
    twins = learned(shelf, shelf.session()).twins()
    twins.agree(("PATCH /books/42", {"title": "Charts"}), shelf.painting(42, "lime"), shelf.reading(42))


class WithSteps(Shelf):
    """The caller numbers the steps of each book itself."""

    def shown(self, book):
        return {**super().shown(book), "steps": book.get("steps", [])}

    @route("POST /books")
    def create(self):
        book = self.add(self.body["title"], self.body["colour"])
        book["steps"] = self.body["steps"]
        return Reply(201, self.shown(book))

    def making(self, title, colour):
        steps = [{"id": "s1", "name": f"Bind {title}", "ink": colour, "passes": len(title)}]
        return "POST /books", {"title": title, "colour": colour, "steps": steps}


def test_ids_that_the_caller_gives_inside_a_sent_list_name_no_entities():
    shelf = WithSteps()
    learned(shelf, shelf.session()).twins().agree(*shelf.new_session())


class ShuffledSequels(Shelf):
    """A set of links, shown in another order at each read."""

    turn = 0

    def shown(self, book):
        self.turn += 1
        return {**super().shown(book), "book_ids": book.get("book_ids", [])[:: 1 if self.turn % 2 else -1]}

    def session(self):
        linking = [(f"PATCH /books/{key}", {"book_ids": [41, 42, 43][: 47 - key]}) for key in (44, 45)]
        reads = ["GET /books/44", "GET /books/44", "GET /books/45", "GET /books/45"]
        return [*super().session(), *linking, *reads]


def test_links_in_no_fixed_order_are_not_served_stale_after_a_write():
    shelf = ShuffledSequels()
    twins = learned(shelf, shelf.session()).twins()
    twins.never_wrong(shelf.reading(42), ("PATCH /books/42", {"book_ids": [43]}), shelf.reading(42), answered=3)


class CountingPages(Shelf):
    @route("GET /books")
    def index(self):
        return Reply(200, super().index()[:10], {"x-totalpages": str(1 + (len(self.books) > 10))})


def test_a_header_that_counts_pages_withholds_a_list_that_may_be_cut():
    shelf = CountingPages()
    twins = learned(shelf, shelf.session()).twins()
    twins.agree(*(shelf.making(f"Atlas {letter}", "red") for letter in "ABCDEFGH"))
    twins.withhold(shelf.listing())
