"""Query languages, orders and paging, learned from what the recorded lists show rather than from names."""

import base64
import json
import operator
import re
from collections import Counter
from urllib.parse import quote, urlencode

import pytest

from envbuild import Request
from tests.learn.test_lists import NEW, WRITES, Library
from tests.support.application import ORIGIN, Application, Reply, route
from tests.support.twins import cases, learned

ADD = ("POST /v1/books", NEW)
TESTS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}


def holds(book, field, test, wanted):
    return TESTS[test](book[field], type(book[field])(wanted))


def shelf(choose):
    """A library whose list is `choose(books, query)`, of all the books in the order of creation."""

    class Shelf(Library):
        @route("GET /v1/books")
        def index(self):
            return choose([dict(each) for each in self.books], self.query)

    return Shelf()


def lesson(application, *queries):
    return learned(application, [*map(get, queries), *WRITES, get(queries[0])])


def get(query):
    return f"GET /v1/books?{query if isinstance(query, str) else urlencode(query)}"


def by_suffix(books, query):
    terms = [(*(f"{name}__eq".split("__")[:2]), value) for name, value in query.items()]
    return [book for book in books if all(holds(book, *each) for each in terms)]


def by_bracket(books, query):
    return by_suffix(books, {name.replace("[", "__").rstrip("]"): value for name, value in query.items()})


def by_prefix(books, query):
    return by_suffix(books, {f"{name}__{value.split('.')[0]}": value.split(".")[1] for name, value in query.items()})


def by_document(books, query):
    def passes(book, field, wanted):
        tests = wanted if isinstance(wanted, dict) else {"$eq": wanted}
        return all(
            re.search(value, book[field]) if name == "$regex" else holds(book, field, name[1:], value)
            for name, value in tests.items()
        )

    return [book for book in books if all(passes(book, *each) for each in json.loads(query.get("where", "{}")).items())]


def by_expression(books, query):
    signs = {"": "eq", "-": "ne", ">": "gt", "<": "lt"}

    def passes(book, clause):
        field, sign, value = re.fullmatch(r"(\w+):([-<>]?)(.*)", clause).groups()
        return holds(book, field, signs[sign], value)

    choices = [each.split("+") for each in query.get("filter", "id:>0").split(",")]
    return [book for book in books if any(all(passes(book, each) for each in choice) for choice in choices)]


def by_sentence(books, query):
    choices = [
        [each.replace("'", "").split() for each in part.split(" and ")]
        for part in query.get("$filter", "id gt 0").split(" or ")
    ]
    return [book for book in books if any(all(holds(book, *each) for each in choice) for choice in choices)]


def where(**tests):
    return {"where": json.dumps(tests)}


@cases(
    ("choose", "recorded", "asked"),
    {
        "suffix": (by_suffix, ["pages__gte=310"], ["pages__gte=77", "pages__lt=200", "id__gt=28", "genre__ne=novel"]),
        "bracket": (by_bracket, [{"pages[gt]": 310}], [{"pages[gt]": 77}, {"pages[lte]": 198}]),
        "prefix": (by_prefix, ["pages=gt.310"], ["pages=lte.122", "genre=eq.poetry"]),
        "document": (
            by_document,
            [where(genre="novel"), where(pages={"$gt": 310}), where(title={"$regex": "^Ri"})],
            [where(state="withdrawn"), where(pages={"$gt": 70, "$lte": 122}), where(title={"$regex": "er$"})],
        ),
        "expression": (
            by_expression,
            [{"filter": "genre:novel,genre:travel"}],
            [{"filter": "genre:-novel+pages:<200"}, {"filter": "genre:poetry,pages:>400"}],
        ),
        "sentence": (
            by_sentence,
            [{"$filter": "genre eq 'novel'"}],
            [{"$filter": "pages gt 70 and pages lt 200"}, {"$filter": "genre eq 'poetry' or pages gt 500"}],
        ),
    },
)
def test_a_query_language_carries_over_to_other_fields_and_operators(choose, recorded, asked):
    lesson(shelf(choose), "", *recorded).twins().agree(ADD, *map(get, asked))


def test_a_comma_that_no_call_explained_is_withheld():
    twins = lesson(shelf(by_expression), "", {"filter": "genre:novel"}).twins()
    twins.withhold(get({"filter": "genre:poetry,pages:>400"}))


@cases("pattern", {"a repeated group": "(e+)+$", "many repeats": ".*.*.*x", "no expression": "["})
def test_a_sent_regular_expression_that_could_take_long_is_not_run(pattern):
    sandbox = lesson(shelf(by_document), "", where(title={"$regex": "^Ri"})).twins().sandbox
    assert sandbox.handle(Request(*get(where(title={"$regex": pattern})).split())).source == "withheld"


def in_gibberish(books, query):
    rows = [book for book in books if query.get("zot", book["genre"]) == book["genre"]]
    rows = [book for book in rows if query.get("wib", "").lower() in book["title"].lower()]
    rows = [book for book in rows if int(query.get("lo", 0)) <= book["pages"] <= int(query.get("hi", 999))]
    rows = sorted(rows, key=lambda book: book[query.get("arr", "id")], reverse=query.get("flip") == "true")
    size = int(query.get("k", 50))
    return rows[(int(query.get("j", 1)) - 1) * size :][:size]


@cases(
    ("recorded", "asked"),
    {
        "filter": (["zot=novel"], "zot=poetry"),
        "search": (["wib=roads", "wib=KING"], "wib=river"),
        "bounds that came together": (["lo=122&hi=310", "lo=264&hi=451"], "lo=70&hi=200"),
        "sort": (["arr=title"], "arr=pages"),
        "direction": (["flip=true"], "flip=true"),
        "size and page that came together": (["k=3&j=2"], "k=5&j=3"),
    },
)
def test_a_parameter_with_an_unheard_of_name_is_learned_from_its_effect(recorded, asked):
    lesson(shelf(in_gibberish), "", *recorded).twins().agree(ADD, get(asked))


def test_a_parameter_that_only_shuffles_is_not_ignored():
    def choose(books, query):
        return sorted(books, key=lambda book: book["id"] * int(query.get("seed", 1)) % 37)

    twins = lesson(shelf(choose), "", "seed=11").twins()
    twins.agree(ADD, get(""))
    twins.withhold(get("seed=11"))


def test_a_search_by_relevance_costs_only_its_own_order():
    def choose(books, query):
        found = [book for book in books if query.get("q", "").lower() in book["title"].lower()]
        return sorted(found, key=lambda book: book["id"] * 7 % 5) if "q" in query else found

    twins = lesson(shelf(choose), "", "q=er", "q=in").twins()
    twins.agree(ADD, get(""), get("q=night"))
    twins.withhold(get("q=river"))


def test_one_strange_value_loses_only_that_value():
    def choose(books, query):
        return [
            book
            for book in books
            if query.get("genre", book["genre"]) in (book["genre"], "mine" * (book["id"] % 3 == 0))
        ]

    twins = lesson(shelf(choose), "", "genre=novel", "genre=travel", "genre=history", "genre=mine").twins()
    twins.agree(ADD, get("genre=poetry"))
    twins.withhold(get("genre=mine"))


@cases("value", {"a keyword": "all", "an operator": "!novel"})
def test_a_value_that_may_be_no_plain_text_is_withheld(value):
    def choose(books, query):
        wanted = query.get("genre", "all")
        return [
            book for book in books if wanted == "all" or (book["genre"] == wanted.lstrip("!")) != (wanted[0] == "!")
        ]

    lesson(shelf(choose), "", "genre=novel").twins().withhold(get({"genre": value}))


def test_a_hidden_state_gives_way_to_a_query_that_names_it():
    def choose(books, query):
        return [
            book
            for book in by_expression(books, query)
            if "state" in query.get("filter", "") or book["state"] == "shelved"
        ]

    twins = lesson(shelf(choose), "", {"filter": "state:withdrawn"}, {"filter": "genre:novel"}).twins()
    twins.agree(ADD, get({"filter": "genre:history"}), get({"filter": "state:withdrawn+genre:history"}))


def test_a_flag_lifts_a_hidden_filter():
    def choose(books, query):
        return [book for book in books if query.get("everything") == "1" or book["state"] == "shelved"]

    lesson(shelf(choose), "", "everything=1").twins().agree(ADD, get(""), get("everything=1"))


@cases(
    "spell",
    {
        "signs": lambda *keys: {"sort": ",".join("-" * down + name for name, down in keys)},
        "words": lambda *keys: {"sort": ",".join(f"{name} {'desc' if down else 'asc'}" for name, down in keys)},
        "colons": lambda *keys: {"sort": ",".join(f"{name}:{'desc' if down else 'asc'}" for name, down in keys)},
    },
)
def test_an_order_of_several_keys_is_answered(spell):
    def choose(books, query):
        for key in reversed(query.get("sort", "id").split(",")):
            books.sort(key=operator.itemgetter(re.search(r"\w+", key)[0]), reverse="-" in key or "desc" in key)
        return books

    lesson(shelf(choose), "", spell(("title", True))).twins().agree(ADD, get(spell(("genre", False), ("pages", True))))


def test_prices_written_as_text_sort_as_numbers():
    def choose(books, query):
        return sorted(books, key=lambda book: float(book["price"]))

    application = shelf(choose)
    for book in application.books:
        book["price"] = f"{book['pages'] / 20:.2f}"
    writes = [(line, body | {"price": price}) for (line, body), price in zip(WRITES, ("9.50", "11.25"), strict=True)]
    twins = learned(application, [get(""), *writes, get("")]).twins()
    twins.agree(("POST /v1/books", NEW | {"price": "7.75"}), get(""))


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def with_links(books, query):
    number, last = int(query.get("page", 1)), -(-len(books) // 5)

    def link(page):
        return f"/v1/books?page={page}" if 1 <= page <= last else None

    rows = books[number * 5 - 5 : number * 5]
    links = {"first": link(1), "prev": link(number - 1), "next": link(number + 1), "last": link(last)}
    return {
        "data": rows,
        "links": links,
        "meta": {"from": number * 5 - 4, "to": number * 5 - 5 + len(rows), "total": len(books)},
    }


def with_addresses(books, query):
    start, size = int(query.get("offset", 0)), int(query.get("limit", 5))
    onward = f"{ORIGIN}/v1/books?limit={size}&offset={start + size}" if start + size < len(books) else None
    return {"count": len(books), "next": onward, "results": books[start : start + size]}


def with_range(books, query):
    start, size = int(query.get("offset", 0)), int(query.get("limit", 5))
    return {"rows": books[start : start + size], "range": f"{start}-{min(start + size, len(books)) - 1}/{len(books)}"}


def from_key(shift):
    """A cursor that holds the key of the page's last row, or with a shift of one, that of the row after it."""

    def choose(books, query):
        key = int(base64.b64decode(query["resume"])[5:]) if "resume" in query else 0
        rest = [book for book in books if book["id"] + shift > key]
        size = int(query.get("limit", 5))
        return {
            "rows": rest[:size],
            "resume": encoded(f"Book:{rest[size - 1 + shift]['id']}") if len(rest) > size else None,
        }

    return choose


def capped(books, query):
    start = int(query.get("offset", 0))
    return {"total": len(books), "rows": books[start : start + min(int(query.get("limit", 5)), 10)]}


RESUME = "resume=<resume>"


@cases(
    ("choose", "recorded", "asked"),
    {
        "relative links": (with_links, ["", "page=2", "page=3"], ["", "page=2", "page=3"]),
        "addresses that state the size": (
            with_addresses,
            ["", "offset=5", "offset=10", "limit=3"],
            ["", "limit=4&offset=4"],
        ),
        "a range": (with_range, ["", "offset=5", "offset=10", "limit=3"], ["limit=4&offset=11"]),
        "the last key, encoded": (from_key(0), ["", RESUME, RESUME, "limit=3"], ["limit=7", f"limit=7&{RESUME}"]),
        "the next key, encoded": (from_key(1), ["", RESUME, RESUME, "limit=3"], ["limit=7", f"limit=7&{RESUME}"]),
        "a largest page": (capped, ["", "limit=50", "offset=10"], ["limit=30", "offset=9&limit=30"]),
    },
)
def test_the_envelope_follows_the_page(choose, recorded, asked):
    lesson(shelf(choose), *recorded).twins().agree(ADD, *map(get, asked))


def test_a_list_that_promises_more_is_not_taken_as_whole():
    twins = learned(
        shelf(lambda books, query: {"rows": books[:7], "has_more": True}), [get(""), *WRITES, "GET /v1/books/22"]
    ).twins()
    twins.agree(ADD)
    twins.withhold(get(""))


def test_a_known_key_is_answered_though_the_whole_list_is_not():
    def choose(books, query):
        return [book for book in books if str(book["id"]) in query["ids"].split(",")]

    twins = lesson(shelf(choose), "ids=22,23", "ids=25", "ids=28,22").twins()
    twins.agree(ADD, get("ids=23,28,33"))
    twins.withhold(get("ids=23,24"))


def test_a_segment_that_names_no_entity_selects_rows():
    class ByGenre(Library):
        @route("GET /v1/genres/{genre}/books")
        def of_genre(self, genre):
            return self.select(genre=genre)

    reads = [f"GET /v1/genres/{each}/books" for each in ("novel", "travel", "history", "poetry")]
    twins = learned(ByGenre(), [get(""), *reads, *WRITES, get("")]).twins()
    twins.agree(ADD, reads[3], reads[0])


class Rated(Library):
    """Gives a new book a rating that no rule explains, and shows it only in lists."""

    def __init__(self):
        super().__init__()
        for book in self.books:
            book["rating"] = "good" if book["pages"] % 3 else "poor"

    @route("POST /v1/books")
    def create(self):
        reply = Reply(201, dict(super().create().body))
        self.books[-1]["rating"] = "good" if len(self.books) % 2 else "poor"
        return reply

    @route("GET /v1/books")
    def index(self):
        rows = [book for book in self.books if self.query.get("rating", book["rating"]) == book["rating"]]
        return rows[: int(self.query.get("limit", 50))]


def test_an_unknown_row_loses_only_the_pages_that_it_could_change():
    twins = lesson(Rated(), "", "rating=good", "rating=poor", "limit=3").twins()
    twins.agree(ADD, get("rating=good&limit=4"))
    twins.withhold(get("rating=good"))


@pytest.mark.parametrize("query", ["genre=poetry", f"ordering={quote('-pages')}"])
def test_another_route_of_the_application_takes_the_same_parameters(query):
    class Annexed(Library):
        @route("GET /v1/annex/books")
        def annex(self):
            return self.index()

    queries = ["", "state=all", "genre=novel", "ordering=title"]
    twins = learned(
        Annexed(), [*map(get, queries), "GET /v1/annex/books", *WRITES, get(""), "GET /v1/annex/books"]
    ).twins()
    twins.agree(ADD, f"GET /v1/annex/books?{query}")


def test_a_total_is_stated_only_when_it_is_asked_for():
    def choose(books, query):
        rows = [book for book in books if query.get("genre", book["genre"]) == book["genre"]]
        return {"results": rows[: int(query.get("limit", 50))]} | ({"count": len(rows)} if "count" in query else {})

    twins = lesson(shelf(choose), "", "count=1&limit=0", "genre=novel&count=1", "limit=3").twins()
    twins.agree(ADD, get("count=1&limit=0"), get("genre=poetry&count=1"), get("limit=2"))


def test_the_way_to_the_next_page_may_be_an_object():
    def choose(books, query):
        start, size = int(query.get("offset", 0)), int(query.get("limit", 50))
        onward = {"offset": start + size, "limit": size} if start + size < len(books) else None
        return {"items": books[start : start + size], "next": onward}

    twins = lesson(shelf(choose), "", "limit=4", "limit=3&offset=3").twins()
    twins.agree(ADD, get("limit=5&offset=2"), get("limit=5&offset=10"))


class Connected(Library):
    @route("POST /graphql")
    def connection(self):
        asked = self.body["variables"]
        start = int(base64.b64decode(asked["after"])[4:]) + 1 if asked["after"] else 0
        rows = list(enumerate(self.select()))
        edges = [{"cursor": encoded(f"row:{at}"), "node": book} for at, book in rows[start:][: asked["first"]]]
        page = {"endCursor": edges[-1]["cursor"], "hasNextPage": start + len(edges) < len(rows)}
        return {"data": {"books": {"edges": edges, "pageInfo": page}}}


def connection(first, after=None):
    selection = "edges { cursor node { id title genre pages added state } } pageInfo { endCursor hasNextPage }"
    document = f"query Books($first: Int, $after: String) {{ books(first: $first, after: $after) {{ {selection} }} }}"
    return "POST /graphql", {"query": document, "variables": {"first": first, "after": after}}


def test_a_connection_is_paged_though_no_cursor_was_handed_back():
    twins = learned(Connected(), [connection(50), connection(3), *WRITES, connection(50)]).twins()
    twins.agree(ADD, connection(4), connection(5, encoded("row:3")), connection(50))


def test_the_arguments_of_a_procedure_may_be_positional():
    class Remote(Library):
        @route("POST /rpc")
        def procedure(self):
            return {"jsonrpc": "2.0", "id": self.body["id"], "result": by_suffix(self.books, self.body["params"][0])}

    def ask(number, **query):
        return "POST /rpc", {"jsonrpc": "2.0", "id": number, "method": "Book.filter", "params": [query]}

    twins = learned(Remote(), [ask(1), ask(2, genre="novel"), ask(3, pages__gte=310), *WRITES, ask(4)]).twins()
    twins.agree(ADD, ask(9, genre="poetry"), ask(10, pages__lt=100))


class Heap(Library):
    """Lists its rows as some databases do: one that is changed moves to the end."""

    @route("GET /v1/books")
    def index(self):
        return self.books

    @route("PATCH /v1/books/{id}")
    def change(self, key):
        book = self.show(key)
        self.books.remove(book)
        self.books.append(book | self.body)
        return self.books[-1]


def test_rows_may_be_in_the_order_of_their_last_writes():
    changes = [(f"PATCH /v1/books/{key}", {"pages": key * 3}) for key in (27, 22, 30)]
    twins = learned(Heap(), [get(""), *changes[:2], get(""), changes[2], get("")]).twins()
    twins.agree(("PATCH /v1/books/29", {"pages": 5}), ("PATCH /v1/books/21", {"pages": 6}), get(""))


def test_one_entity_that_no_list_shows_does_not_lose_the_list():
    application = shelf(lambda books, query: [book for book in by_suffix(books, query) if book["id"] != 25])
    twins = learned(application, [get(""), "GET /v1/books/25", get("genre=travel"), *WRITES, get("")]).twins()
    twins.agree(ADD, get(""), get("genre=poetry"), "GET /v1/books/25")


def test_equal_rows_that_follow_no_rule_are_not_put_in_order():
    def choose(books, query):
        shuffled = sorted(books, key=lambda book: book["id"] * 11 % 37)
        return sorted(shuffled, key=operator.itemgetter(query.get("sort", "id")))

    twins = lesson(shelf(choose), "", "sort=genre", "sort=title").twins()
    twins.agree(ADD, get("sort=title"))
    twins.withhold(get("sort=genre"))


class Lent(Application):
    """Loans link to a book, a reader and a branch, and can be filtered by each."""

    def __init__(self):
        self.links = {
            kind: [{"id": base + at, "name": f"{kind.title()} {letter}"} for at, letter in enumerate("ABC")]
            for kind, base in (("book", 110), ("reader", 220), ("branch", 330))
        }
        self.loans = [
            {"id": 900 + at, "days": 7 + at}
            | {kind: held[at // step % 3] for (kind, held), step in zip(self.links.items(), (1, 2, 3), strict=True)}
            for at in range(9)
        ]

    @route("GET /v1/{kind}")
    def index(self, kind):
        if kind != "loans":
            return self.links[kind.removesuffix("s").replace("che", "ch")]
        return [
            each for each in self.loans if all(str(each[name[:-3]]["id"]) == key for name, key in self.query.items())
        ]


@cases(
    ("recorded", "answered"), {"two links": (["book_id=110", "reader_id=221"], True), "one": (["book_id=110"], False)}
)
def test_a_link_that_was_never_asked_for_filters_like_the_others(recorded, answered):
    lists = [f"GET /v1/{each}" for each in ("books", "readers", "branches", "loans")]
    twins = learned(Lent(), [*lists, *(f"GET /v1/loans?{each}" for each in recorded)]).twins()
    (twins.agree if answered else twins.withhold)("GET /v1/loans?branch_id=331")


@cases(("recorded", "answered"), {"one was answered": (["reader_id=999"], True), "none was sent": ([], False)})
def test_a_filter_by_a_link_to_nothing_is_answered_only_if_one_was(recorded, answered):
    lists = [f"GET /v1/{each}" for each in ("books", "readers", "branches", "loans")]
    queries = ["book_id=110", "reader_id=221", *recorded]
    twins = learned(Lent(), [*lists, *(f"GET /v1/loans?{each}" for each in queries)]).twins()
    (twins.agree if answered else twins.withhold)("GET /v1/loans?book_id=998")


def test_a_state_that_no_entity_was_in_is_withheld():
    twins = lesson(shelf(by_suffix), "", "state=withdrawn").twins()
    twins.agree(ADD, get("state=shelved"))
    twins.withhold(get("state=lost"))


def test_a_count_of_all_rows_is_not_taken_for_the_total():
    def choose(books, query):
        rows = [book for book in books if query.get("name", "") in book["title"]]
        return {"total": len(books), "filtered": len(rows), "rows": rows[: int(query["limit"])]}

    twins = lesson(shelf(choose), "limit=50", "limit=3", "limit=9&name=Roads", "limit=1&name=Kings").twins()
    twins.agree(ADD, get("limit=2&name=River"))


def test_an_envelope_may_count_and_add_up_the_rows_of_all_pages():
    def choose(books, query):
        rows = [book for book in books if query.get("state", book["state"]) == book["state"]]
        sums = {
            "genre_counts": dict(Counter(book["genre"] for book in rows)),
            "pages_sum": sum(book["pages"] for book in rows),
        }
        return {"rows": rows[: int(query.get("limit", 50))], "total": len(rows), **sums}

    lesson(shelf(choose), "", "state=withdrawn", "limit=3").twins().agree(ADD, get("state=shelved&limit=2"))
