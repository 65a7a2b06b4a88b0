"""JSON:API: resources that state their type, and related ones that are sent along beside them."""

import pytest

from tests.support.application import Application, Reply, one, route
from tests.support.twins import learned

PEOPLE = [
    {"type": "people", "id": "1", "attributes": {"name": "Ada"}},
    {"type": "people", "id": "2", "attributes": {"name": "Bo"}},
]


def post(title, author, status="draft"):
    written = {"author": {"data": {"type": "people", "id": author}}}
    data = {"type": "articles", "attributes": {"title": title, "status": status}, "relationships": written}
    return "POST /articles", {"data": data}


class Journal(Application):
    def __init__(self):
        self.articles = []
        for each in [post("Hello World", "1", "live"), post("Low Tide", "1", "live"), post("Old Maps", "2")]:
            self.handle("POST", "/articles", each[1], {})

    def document(self, data, rows):
        ids = {row["relationships"]["author"]["data"]["id"] for row in rows}
        included = {"included": [each for each in PEOPLE if each["id"] in ids]} if "include" in self.query else {}
        return {"data": data, **included}

    @route("GET /people")
    def people(self):
        return {"data": PEOPLE}

    @route("POST /articles")
    def create(self):
        self.articles.append({"id": str(len(self.articles) + 1), **self.body["data"]})
        return Reply(201, {"data": self.articles[-1]})

    @route("GET /articles")
    def index(self):
        rows = [row for row in self.articles if self.query.get("filter[status]") in (None, row["attributes"]["status"])]
        return self.document(rows, rows)

    @route("GET /articles/{id}")
    def show(self, key):
        row = one(self.articles, "id", key, {"errors": [{"status": "404"}]})
        return self.document(row, [row])


@pytest.fixture(scope="module")
def journal():
    reads = ["GET /people", "GET /articles", "GET /articles/1?include=author", "GET /articles?include=author"]
    writes = [post("New Post", "2"), "GET /articles/4", post("Another Day", "1", "live")]
    return learned(Journal(), [*reads, *writes, "GET /articles?filter[status]=live", "GET /articles"])


def test_a_plain_read_has_no_included_member(journal):
    journal.twins().agree(post("Lamp Oil", "2"), "GET /articles/4", "GET /articles/2", "GET /articles")


def test_what_one_list_included_is_not_served_with_another(journal):
    journal.twins().never_wrong("GET /articles?include=author", "GET /articles?filter[status]=draft&include=author")


def test_an_identifier_and_the_resource_that_it_names_are_one_type(journal):
    assert len(journal.environment.model.types) == 2
