"""Headers that every recorded answer had, cookies, caching and variants."""

import uuid
from datetime import timedelta

import pytest

from envbuild.review.verification import verify
from tests.support.application import ORIGIN
from tests.support.traffic import Traffic, client_of


def fleet(told=lambda number: {}, asked=lambda number: {}):
    """`told` and `asked` give the headers of the call with that number."""
    traffic, rows = Traffic(), [{"id": 1, "name": "Gull"}]

    def add(*arguments, **named):
        traffic.add(*arguments, **named, told=told(len(traffic.entries)), asked=asked(len(traffic.entries)))

    add("GET /api/boats", rows)
    for name in ("Tern", "Skua", "Auk"):
        rows.append({"id": len(rows) + 1, "name": name})
        add("POST /api/boats", rows[-1], 201, sent={"name": name})
        add(f"GET /api/boats/{len(rows)}", rows[-1])
    add("GET /api/boats", rows)
    return traffic


def some_id(number):
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, str(number)))


def test_a_header_is_repeated_mirrored_made_up_or_named(tmp_path):
    def told(number):
        usual = {"x-frame-options": "DENY", "x-api-version": "2.1", "date": "Mon, 02 Mar 2026 09:00:00 GMT"}
        varying = {"x-runtime": f"0.0{number * 7 % 13}", "x-request-id": some_id(number), "x-trace": f"trace-{number}"}
        return usual | varying | ({"x-first": "yes"} if number == 0 else {})

    client = fleet(told, lambda number: {"x-client-trace": f"trace-{number}"}).client(tmp_path)
    one, other = (
        client.get("/api/boats/1", headers={"x-client-trace": "mine"}).headers,
        client.get("/api/boats").headers,
    )

    assert (one["x-frame-options"], one["x-api-version"], one["x-trace"]) == ("DENY", "2.1", "mine")
    assert uuid.UUID(one["x-request-id"]) != uuid.UUID(other["x-request-id"])
    assert sorted(one.get_list("x-envbuild-withheld-headers", split_commas=True)) == ["date", "x-runtime"]
    assert not {"x-runtime", "date", "x-envbuild-withheld", "x-first", "x-trace"} & other.keys()


def paged(relations, where):
    traffic, rows = Traffic(), [{"id": number, "name": f"Boat {chr(64 + number)}"} for number in range(1, 8)]
    for number, size in ((1, 3), (2, 3), (3, 3), (1, 5), (2, 5)):
        last = -(-len(rows) // size)
        pages = {"first": 1, "prev": number - 1, "self": number, "next": number + 1, "last": last, "help": 0}
        shown = [
            each
            for each in relations
            if each in ("help", "self") or (0 < pages[each] <= last and (where == "always" or pages[each] != number))
        ]
        addresses = {name: f"/api/boats?page={page}&per_page={size}" for name, page in pages.items()} | {
            "help": "/docs"
        }
        link = ", ".join(f'<{ORIGIN}{addresses[each]}>; rel="{each}"' for each in shown)
        told = {"link": link, "x-total-count": "7"}
        traffic.add(
            f"GET /api/boats?page={number}&per_page={size}", rows[(number - 1) * size : number * size], told=told
        )
    return traffic


@pytest.mark.parametrize(
    ("relations", "where", "number", "expected"),
    [
        (["prev", "next", "last", "first"], "elsewhere", 2, {"prev": 1, "next": 3, "last": 4, "first": 1}),
        (["prev", "next", "last", "first"], "elsewhere", 1, {"next": 2, "last": 4}),
        (["prev", "next", "last", "first"], "elsewhere", 4, {"prev": 3, "first": 1}),
        (["first", "prev", "self", "next", "last"], "always", 1, {"first": 1, "self": 1, "next": 2, "last": 4}),
        (["next", "help"], "elsewhere", 4, {"help": None}),
    ],
)
def test_a_link_header_is_whole(tmp_path, relations, where, number, expected):
    answer = paged(relations, where).client(tmp_path).get(f"/api/boats?page={number}&per_page=2")
    addresses = {name: f"/api/boats?page={page}&per_page=2" if page else "/docs" for name, page in expected.items()}
    assert [(name, link["url"].removeprefix("http://stand-in.test")) for name, link in answer.links.items()] == list(
        addresses.items()
    )


@pytest.mark.parametrize(
    ("recorded", "served"),
    [
        ("a=1; Expires=Mon, 16 Mar 2026 09:00:02 GMT; Path=/", "a=1; Max-Age=1209600; Path=/"),
        ("a=1; expires=Mon, 16-Mar-2026 09:00:02 GMT", "a=1; Max-Age=1209600"),
        ("a=1; Expires=Mon, 16 Mar 2026 09:00:02 GMT; Max-Age=60", "a=1; Max-Age=60"),
        ("a=; Expires=Thu, 01 Jan 1970 00:00:00 GMT", "a=; Max-Age=0"),
        ("a=1; Path=/", "a=1; Path=/"),
    ],
)
def test_a_cookie_lasts_from_now(tmp_path, recorded, served):
    traffic = Traffic()
    traffic.add("GET /api/about", {"name": "atlas"}, told={"set-cookie": recorded})
    assert traffic.client(tmp_path).get("/api/about").headers["set-cookie"] == served


@pytest.mark.parametrize(
    ("path", "kind", "told", "served"),
    [
        ("/chart", "text/html", {"cache-control": "public, max-age=3600"}, "public, no-cache"),
        ("/chart", "text/html", {"last-modified": "Sun, 01 Mar 2026 10:00:00 GMT"}, "no-cache"),
        ("/chart", "text/html", {"cache-control": "no-store"}, "no-store"),
        (
            "/app.js",
            "text/javascript",
            {"cache-control": "max-age=3600, immutable", "age": "3000"},
            "max-age=3600, immutable",
        ),
        ("/app.js", "text/javascript", {"expires": "Mon, 02 Mar 2026 10:00:04 GMT"}, "max-age=3600"),
    ],
)
def test_only_a_static_file_stays_fresh(tmp_path, path, kind, told, served):
    traffic = Traffic()
    traffic.add("GET /api/about", {"name": "atlas"})
    traffic.add(f"GET {path}", "The chart", kind=kind, told=told)
    headers = traffic.client(tmp_path).get(path).headers
    assert (headers["cache-control"], {"age", "expires"} & headers.keys()) == (served, set())


def test_an_answer_from_state_is_not_cached(tmp_path):
    client = fleet(lambda number: {"cache-control": "private, max-age=60"}).client(tmp_path)
    assert client.get("/api/boats/1").headers["cache-control"] == "private, no-cache"


@pytest.fixture(scope="module")
def negotiating(tmp_path_factory):
    english, vary = (
        {"accept-language": "en-GB,en;q=0.9", "accept": "application/json"},
        {"vary": "Accept, Accept-Language"},
    )
    traffic = fleet(lambda number: vary, lambda number: english)
    traffic.now -= timedelta(minutes=1)
    traffic.add("GET /api/boats/1", {"id": 1, "name": "Gull"}, asked=english, told=vary)
    traffic.add("GET /api/boats/1", {"id": 1, "name": "Möwe"}, asked=english | {"accept-language": "de"}, told=vary)
    traffic.add(
        "GET /api/boats", "id,name\n1,Gull\n", kind="text/csv", asked=english | {"accept": "text/csv"}, told=vary
    )
    for flavour in ("plain", "fancy"):
        traffic.add("GET /api/motto", {"text": flavour}, asked={"x-flavour": flavour}, told={"vary": "X-Flavour"})
    return traffic.learned(tmp_path_factory.mktemp("negotiating"))


@pytest.mark.parametrize(
    ("path", "headers", "shown"),
    [
        ("/api/boats/1", {}, "Gull"),
        ("/api/boats/1", {"accept-language": "en-US"}, "Gull"),
        ("/api/boats/1", {"accept-language": "de-CH, fr;q=0.5"}, "M\\u00f6we"),
        ("/api/boats/1", {"accept-language": "fr"}, "header accept-language"),
        ("/api/boats", {"accept": "text/csv"}, "id,name"),
        ("/api/boats/1", {"accept-language": "en;q=0.1, de"}, "M\\u00f6we"),
        ("/api/boats/1", {"accept": "text/csv, */*;q=0.1"}, "header accept"),
        ("/api/boats", {"accept": "*/*"}, '"name":"Gull"'),
        ("/api/boats", {"accept": "application/pdf"}, "header accept"),
        ("/api/motto", {"x-flavour": "fancy"}, "fancy"),
        ("/api/motto", {"x-flavour": "sour"}, "header x-flavour"),
    ],
)
def test_a_request_gets_its_own_variant_or_none(negotiating, path, headers, shown):
    assert shown in client_of(negotiating.sandbox()).get(path, headers=headers).text


@pytest.mark.parametrize(
    ("path", "headers"), [("/api/boats", {"accept": "text/csv"}), ("/api/boats/1", {"accept-language": "de"})]
)
def test_a_variant_without_rules_is_withheld_after_a_write(negotiating, path, headers):
    client = client_of(negotiating.sandbox())
    client.post("/api/boats", json={"name": "Ibis"}).raise_for_status()
    assert client.get(path, headers=headers).status_code == 501


@pytest.mark.parametrize(
    ("header", "wrong"), [("x-edge-account", 0), ("x-country", 0), ("x-total-count", 8), ("x-wp-totalpages", 8)]
)
def test_verify_judges_only_the_headers_that_count_something(tmp_path, header, wrong):
    second = fleet(lambda number: {header: "9"}).write(tmp_path / "second.har")
    assert verify(fleet().learned(tmp_path), [second]).totals["wrong"] == wrong


def test_a_call_that_named_no_language_stands_for_the_one_it_was_answered_in(tmp_path):
    client = fleet(
        lambda number: {"vary": "Accept-Language", "content-language": "en"}, lambda number: {"accept": "*/*"}
    ).client(tmp_path)
    asked = [("1", "en-US"), ("1", "de"), ("1", "")]
    assert [client.get(f"/api/boats/{key}", headers={"accept-language": each}).status_code for key, each in asked] == [
        200,
        501,
        200,
    ]


def test_a_list_that_pages_by_offset_does_not_borrow_page_numbers(tmp_path):
    traffic, rows = (
        paged(["next"], "elsewhere"),
        [{"id": number, "label": f"Tag {chr(64 + number)}"} for number in range(1, 6)],
    )
    for offset in (0, 2, 4):
        traffic.add(f"GET /api/tags?offset={offset}&per_page=2", rows[offset : offset + 2], told={"x-total-count": "5"})
    client = traffic.client(tmp_path)
    assert client.get("/api/tags?offset=1&per_page=2").json() == rows[1:3]
    assert client.get("/api/tags?page=2&per_page=2").status_code == 501
