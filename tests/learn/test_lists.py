"""Filters, search, order, paging and totals, in the dialects that applications use."""

import base64
import json
from urllib.parse import quote

import prison
import pytest

from tests.support.application import Application, Reply, long_ago, one, only, route
from tests.support.collection import CREATED, HELD, Folders, create
from tests.support.twins import cases, learned

BOOKS = [
    ("Salt Roads", "travel", 310), ("Iron Harvest", "history", 122), ("A River Apart", "novel", 451),
    ("Moth Season", "novel", 198), ("Winter Roads", "travel", 264), ("Copper Kings", "history", 587),
    ("Low Tide", "poetry", 64), ("River Kings", "history", 333), ("Glass Orchard", "novel", 276),
    ("Ember Days", "poetry", 91), ("Tin Harbour", "travel", 405), ("Deep Winter", "novel", 149),
]  # fmt: skip
NEW = {"title": "Night River", "genre": "poetry", "pages": 77}


class Library(Application):
    """Lists the newest first, and leaves out withdrawn books unless asked."""

    def __init__(self):
        self.books = [
            {"id": 21 + at, "title": title, "genre": genre, "pages": pages, "added": long_ago(at)}
            | {"state": "withdrawn" if at in (3, 7) else "shelved"}
            for at, (title, genre, pages) in enumerate(BOOKS)
        ]

    def select(self, genre=None, search="", ordering="-added", state="shelved", min_pages=0, lucky=None, **ignored):
        rows = [
            dict(book)
            for book in self.books
            if genre in (None, book["genre"])
            and state in ("all", book["state"])
            and search.lower() in book["title"].lower()
            if book["pages"] >= int(min_pages) and not (lucky and sum(map(ord, book["title"] + lucky)) % 3)
        ]
        return sorted(rows, key=lambda book: book[ordering.lstrip("-")], reverse=ordering[0] == "-")

    @route("GET /v1/books")
    def index(self):
        rows = self.select(**self.query)
        names = self.query["fields"].split(",") if "fields" in self.query else list(self.books[0])
        return {"count": len(rows), "results": [only(row, *names) for row in rows]}

    @route("GET /v1/books/{id}")
    def show(self, key):
        return one(self.books, "id", key, {"detail": "Not found."})

    @route("POST /v1/books")
    def create(self):
        self.books.append({"id": self.books[-1]["id"] + 1, **self.body, "added": self.stamp(), "state": "shelved"})
        return Reply(201, self.books[-1])


WRITES = [
    ("POST /v1/books", {"title": "Fern Hollow", "genre": "novel", "pages": 233}),
    ("POST /v1/books", {"title": "Brass Roads", "genre": "travel", "pages": 180}),
]


@pytest.fixture(scope="module")
def library():
    queries = ["", "state=all", "state=withdrawn", "genre=novel", "genre=travel", "search=roads", "search=KING"]
    queries += [
        "ordering=title",
        "ordering=-pages",
        "min_pages=310",
        "min_pages=150",
        "fields=id,title",
        "fields=id,pages",
    ]
    queries += ["_=1772442000123", "_=1772442000999", "lang=en", "lang=fr", "lucky=a", "lucky=b"]
    reads = ["GET /v1/books/22", "GET /v1/books/25?book_id=25", "GET /v1/books/26?book_id=26"]
    return learned(Library(), [*(f"GET /v1/books?{each}" for each in queries), *reads, *WRITES, "GET /v1/books"])


@cases(
    "query",
    {
        "default filter and order": "",
        "filter": "genre=poetry",
        "filter that nothing passes": "genre=cookery",
        "default filter lifted": "state=all&genre=history",
        "search": "search=river",
        "search in another case": "search=WINTER",
        "order": "ordering=title&genre=novel",
        "order reversed": "ordering=-title",
        "order by another recorded field": "ordering=pages",
        "lower bound": "min_pages=264",
        "field selection": "fields=id,genre",
        "cache buster": "genre=history&_=1772449999999",
        "parameter without effect": "genre=history&lang=fr",
        "all at once": "genre=travel&search=roads&ordering=-pages",
    },
)
def test_an_unrecorded_query_is_answered_before_and_after_a_write(library, query):
    library.twins().agree(f"GET /v1/books?{query}", ("POST /v1/books", NEW), f"GET /v1/books?{query}")


def test_a_parameter_that_repeats_the_key_is_ignored(library):
    library.twins().agree("GET /v1/books/29?book_id=29")


@cases("query", {"never recorded": "shelf=3", "of unexplained effect": "lucky=c"})
def test_a_parameter_of_unknown_effect_is_withheld(library, query):
    library.twins().withhold(f"GET /v1/books?{query}")


class Paged(Library):
    @route("GET /v1/books")
    def index(self):
        return self.page(self.select(**self.query))


class ByPage(Paged):
    def page(self, rows):
        number, size = int(self.query.get("page", 1)), int(self.query.get("per_page", 4))
        return Reply(200, rows[(number - 1) * size : number * size], {"x-total-count": str(len(rows))})


class ByZeroBasedPage(Paged):
    def page(self, rows):
        number, size = int(self.query.get("page", 0)), int(self.query.get("size", 4))
        numbers = {"totalElements": len(rows), "totalPages": -(-len(rows) // size), "number": number}
        return {"content": rows[number * size : (number + 1) * size], **numbers}


class ByOffset(Paged):
    def page(self, rows):
        skip, take = int(self.query.get("skip", 0)), int(self.query.get("take", 4))
        return {"data": rows[skip : skip + take], "meta": {"total": len(rows), "skip": skip, "take": take}}


class ByCursor(Paged):
    def page(self, rows):
        start = json.loads(base64.b64decode(self.query["cursor"]))["offset"] if "cursor" in self.query else 0
        end = start + int(self.query.get("limit", 4))
        cursor = base64.b64encode(json.dumps({"offset": end}).encode()).decode() if end < len(rows) else None
        return {"items": rows[start:end], "next_cursor": cursor, "has_more": end < len(rows)}


class ByLastId(Paged):
    def page(self, rows):
        rest = [row for row in rows if row["id"] < int(self.query.get("starting_after", 10**6))]
        limit = int(self.query.get("limit", 4))
        return {"object": "list", "data": rest[:limit], "has_more": len(rest) > limit}


NEXT = "cursor=<next_cursor>"


@cases(
    ("application", "recorded", "asked"),
    {
        "page, with the total in a header": (
            ByPage,
            ["", "page=2", "page=3", "per_page=3&page=2", "per_page=50"],
            ["page=3", "per_page=5&page=2", "per_page=2", "page=9"],
        ),
        "page from zero": (
            ByZeroBasedPage,
            ["", "page=1", "page=2", "size=3&page=1", "size=50"],
            ["page=2", "size=5&page=1", "size=2"],
        ),
        "offset": (ByOffset, ["", "skip=4", "skip=8", "skip=2&take=3"], ["skip=7", "skip=1&take=6", "skip=40"]),
        "cursor": (ByCursor, ["", NEXT, NEXT, "limit=6", f"limit=6&{NEXT}"], ["limit=5", *[f"limit=5&{NEXT}"] * 2]),
        "last id": (
            ByLastId,
            ["", "starting_after=29", "starting_after=23", "limit=6", "limit=6&starting_after=26"],
            ["limit=3", "limit=3&starting_after=31", "starting_after=25"],
        ),
    },
)
def test_pages_follow_a_write(application, recorded, asked):
    lesson = learned(application(), [*(f"GET /v1/books?{each}" for each in recorded), *WRITES, "GET /v1/books"])
    lesson.twins().agree(("POST /v1/books", NEW), *(f"GET /v1/books?{each}" for each in asked))


def test_rows_that_were_never_seen_are_not_answered_for():
    twins = learned(ByPage(), ["GET /v1/books", "GET /v1/books?page=2", "GET /v1/books/32"]).twins()
    twins.withhold("GET /v1/books?page=3")
    twins.withhold("GET /v1/books/21")


class Queried(Library):
    @route("POST /v1/books/search")
    def by_post(self):
        return {"hits": self.select(**self.body.get("filter", {}), ordering=self.body.get("sort", "-added"))}

    @route("GET /v1/catalogue")
    def by_parameter(self):
        asked = json.loads(self.query["where"]) if "where" in self.query else prison.loads(self.query["q"])
        rows = self.select(**asked.get("filter", {}), ordering=asked.get("sort", "-added"))
        return {"count": len(rows), "result": rows}


@cases(
    "ask",
    {
        "by POST": lambda query: ("POST /v1/books/search", query),
        "as JSON in a parameter": lambda query: f"GET /v1/catalogue?where={quote(json.dumps(query))}",
        "as Rison in a parameter": lambda query: f"GET /v1/catalogue?q={quote(prison.dumps(query))}",
    },
)
def test_a_structured_query_filters_and_sorts(ask):
    recorded = [
        {},
        {"filter": {"genre": "novel"}},
        {"filter": {"genre": "travel"}},
        {"sort": "title"},
        {"sort": "-pages"},
    ]
    twins = learned(Queried(), [*map(ask, recorded), *WRITES, ask({})]).twins()
    twins.agree(("POST /v1/books", NEW), ask({"filter": {"genre": "poetry"}, "sort": "title"}), ask({}))


@cases(("first", "known"), {"every earlier id was shown": (1, True), "one was not": (2, False)})
def test_ids_without_a_gap_show_that_a_type_has_no_other_entities(first, known):
    class Numbered(Folders):
        @route("GET /api/folders")
        def index(self):
            return {"folders": [row for row in self.rows if row["title"] == self.query["title"]]}

    folders = Numbered(lambda application, sent: {"id": application.count - 10, **sent}, HELD[:3])
    asked = [f"GET /api/folders?title={quote(title)}" for title in HELD[first - 1 : 3]]
    twins = learned(folders, [*asked, *map(create, CREATED)]).twins()
    (twins.agree if known else twins.withhold)("GET /api/folders?title=Nowhere")
