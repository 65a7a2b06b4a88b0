"""Lists whose few recordings also fit a wrong meaning, and the ways to their other pages."""

import base64
import json
from urllib.parse import urlencode

from tests.learn.test_list_dialects import ADD, Lent, get, lesson, shelf
from tests.learn.test_lists import WRITES, Library
from tests.support.application import ORIGIN, Reply, route
from tests.support.twins import learned


def test_a_cursor_may_hold_the_size_beside_the_position():
    def choose(books, query):
        asked = json.loads(base64.b64decode(query["cursor"])) if "cursor" in query else {"offset": 0}
        size = int(query.get("limit", 100))
        end = asked["offset"] + size
        return {"rows": books[asked["offset"] : end], "nextCursor": cursor(size, end) if end < len(books) else None}

    def cursor(size, offset):
        return base64.b64encode(json.dumps({"limit": size, "offset": offset}).encode()).decode()

    twins = lesson(shelf(choose), "", "limit=8", {"limit": 8, "cursor": cursor(8, 8)}).twins()
    twins.agree(ADD, get("limit=2"), get({"limit": 2, "cursor": cursor(2, 2)}))
    twins.withhold(get({"cursor": cursor(2, 2)}))


class Paged(Library):
    """Sorts the parameters of its addresses, and refuses a page past the end."""

    @route("GET /v1/books")
    def index(self):
        return self.page(self.books, "books")

    @route("GET /v1/rooms")
    def rooms(self):
        return self.page([{"id": 70 + at, "name": f"Room {letter}"} for at, letter in enumerate("ABCDE")], "rooms")

    def page(self, rows, noun):
        def address(number):
            pairs = sorted((self.query | {"page": number}).items())
            return f"{ORIGIN}/v1/{noun}?{urlencode([each for each in pairs if each != ('page', 1)])}"

        size, number = int(self.query.get("page_size", 50)), int(self.query.get("page", 1))
        if not (shown := rows[(number - 1) * size : number * size]):
            return Reply(404, {"detail": "Invalid page."})
        onward = address(number + 1) if number * size < len(rows) else None
        return {
            "count": len(rows),
            "next": onward,
            "previous": address(number - 1) if number > 1 else None,
            noun: shown,
        }


def paged():
    queries = ["", "page_size=4", "page_size=4&page=2", "page_size=7&page=2", "page=9"]
    return learned(Paged(), [*map(get, queries), "GET /v1/rooms", "GET /v1/rooms?page_size=2&page=2"]).twins()


def test_all_addresses_sort_their_parameters_if_one_does():
    paged().agree(get("page_size=2&page=3"))


def test_a_page_past_the_end_is_refused_on_every_list_though_the_size_is_not_known():
    paged().agree(get("page=3"), "GET /v1/rooms?page=2", "GET /v1/rooms?page_size=3&page=3")


def test_a_number_that_once_equals_the_count_of_rows_is_no_size():
    def choose(books, query):
        return [book for book in books if query.get("title", "") in book["title"]][: int(query.get("limit", 99))]

    twins = lesson(shelf(choose), "", "limit=4", "title=Roads&depth=2", "title=er&depth=2", "title=Kings").twins()
    twins.agree(ADD, get("title=e&depth=2"))


class Hiding(Library):
    @route("GET /v1/books")
    def index(self):
        return self.select(search=self.query.get("title", ""), ordering=self.query.get("sort", "id"))


def test_a_parameter_does_not_take_the_credit_for_what_a_list_hides():
    sorts = [f"sort={way}{field}" for way in ("", "-") for field in ("id", "title", "added", "pages")]
    lists = map(get, ["", "title=roads", "title=winter", "title=zz", "title=qq", *sorts[:-1]])
    twins = learned(Hiding(), ["GET /v1/books/24", "GET /v1/books/28", WRITES[0], *lists, WRITES[1]]).twins()
    twins.agree(ADD, get("title=river"), get("sort=-pages"))


class Named(Lent):
    @route("GET /v1/{kind}")
    def index(self, kind):
        asked, self.query = self.query.get("book"), {}
        rows = super().index(kind)
        return [each for each in rows if not asked or asked in map(str, each["book"].values())]


def test_a_filter_may_name_a_link_by_its_id_or_by_its_name():
    lists = [f"GET /v1/{each}" for each in ("books", "readers", "branches", "loans")]
    twins = learned(Named(), [*lists, "GET /v1/loans?book=110", "GET /v1/loans?book=Book+B"]).twins()
    twins.agree("GET /v1/loans?book=112", "GET /v1/loans?book=Book+A")


class Rooms(Library):
    @route("GET /v1/rooms")
    def rooms(self):
        return [{"id": 1, "name": "East", "position": 1}, {"id": 2, "name": "West", "position": 2}]

    @route("GET /v1/rooms/{room}/books")
    def held(self, room):
        return [book | {"position": int(room)} for book in self.books if book["id"] % 2 == int(room) % 2]


def test_a_key_that_differs_only_between_lists_is_no_order():
    taught = learned(Rooms(), ["GET /v1/rooms", "GET /v1/rooms/1/books", "GET /v1/rooms/2/books"])
    orders = [each.listing.order for each in taught.environment.model.operations if "books" in each.route]
    assert orders == [["#"]]


def test_an_offset_may_end_in_the_name_of_a_field():
    def choose(books, query):
        rows = [book | {"start": book["added"]} for book in books]
        return {"total": len(rows), "rows": rows[int(query.get("b_start", 0)) :][: int(query.get("b_size", 99))]}

    lesson(shelf(choose), "", "b_size=4", "b_size=4&b_start=4").twins().agree(get("b_size=3&b_start=7"))


def test_a_selector_names_an_entry_of_a_map_and_its_value():
    def choose(books, query):
        rows = [{"id": book["id"], "labels": {book["genre"]: f"floor{book['id'] % 2}"}} for book in books]
        wanted = tuple(query.get("selector", "").split("="))
        return [row for row in rows if "selector" not in query or wanted in row["labels"].items()]

    twins = learned(
        shelf(choose), [get(""), get({"selector": "novel=floor1"}), get({"selector": "travel=floor1"})]
    ).twins()
    twins.agree(get({"selector": "history=floor0"}))
    twins.withhold(get({"selector": "history!=floor0"}))


class Nested(Library):
    """A room's list also holds the books of the rooms inside it."""

    @route("GET /v1/rooms")
    def rooms(self):
        return [{"id": 71, "name": "East"}, {"id": 72, "name": "East annex"}, {"id": 73, "name": "West"}]

    @route("GET /v1/books")
    def index(self):
        return [book | {"room_id": 71 + book["id"] % 3} for book in self.books]

    @route("GET /v1/rooms/{room}/books")
    def held(self, room):
        return [book for book in self.index() if book["room_id"] in {"71": (71, 72)}.get(room, (int(room),))]


def test_a_list_that_shows_the_rows_of_another_parent_is_not_answered_from_its_own():
    calls = ["GET /v1/rooms", "GET /v1/books", "GET /v1/rooms/71/books", "GET /v1/rooms/73/books"]
    learned(Nested(), calls).twins().never_wrong("GET /v1/books", "GET /v1/rooms/71/books", "GET /v1/rooms/72/books")


def test_a_state_that_only_late_rows_lack_is_not_written_as_a_value():
    class Long(Library):
        @route("GET /v1/books")
        def index(self):
            rows = [{"id": at, "title": f"Book {at}", "status": ("new", "lent", "lost")[at % 3]} for at in range(1, 61)]
            del rows[-1]["status"]
            return [each for each in rows if "all" in self.query or each.get("status") != "lost"]

    twins = learned(Long(), ["GET /v1/books?all=1", "GET /v1/books"]).twins()
    twins.never_wrong("GET /v1/books?all=1", "GET /v1/books", answered=2)
