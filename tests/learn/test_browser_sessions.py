"""An interface reads back less than a test script does: it keeps its own copy of what it wrote."""

import pytest

from tests.support.traffic import Traffic

LABELS = [
    {"id": 1, "name": "Needs oil", "colour": "red", "uses": 0},
    {"id": 2, "name": "On loan", "colour": "teal", "uses": 0},
]


def graphql(document, **variables):
    return {"query": document, "variables": variables}


@pytest.mark.parametrize(("member", "served"), [("label", True), ("ticket", False)])
def test_a_create_that_is_never_read_back_is_of_the_type_that_it_is_named_for(tmp_path, member, served):
    listing = graphql("query Page { labels { edges { node { id name colour uses } } } }")
    create = f"mutation Submit {{ submit {{ {member} {{ id name colour }} }} }}"
    traffic = Traffic()
    traffic.add("POST /graphql", {"data": {"labels": {"edges": [{"node": each} for each in LABELS]}}}, sent=listing)
    for number, (name, colour) in enumerate([("Spare part", "blue"), ("To sell", "gold"), ("Worn out", "grey")], 3):
        made = {"id": number, "name": name, "colour": colour}
        traffic.add(
            "POST /graphql", {"data": {"submit": {member: made}}}, sent=graphql(create, name=name, colour=colour)
        )
    sandbox = traffic.learned(tmp_path).sandbox()
    sandbox.call("POST", "/graphql", json=graphql(create, name="Brand new", colour="green"))
    made = [each["fields"]["name"] for each in sandbox.changes()["created"] if each["type"] == "label"]
    assert made == ["Brand new"] * served


def test_a_sent_value_is_stored_though_the_answer_leaves_it_out_and_an_update_comes_before_the_read(tmp_path):
    traffic, books = Traffic(), [{"id": 1, "title": "Old maps", "copies": 9}, {"id": 2, "title": "Tides", "copies": 2}]
    traffic.add("GET /books", books)
    traffic.add("POST /books", {"id": 3}, 201, sent={"title": "Salt and smoke", "copies": 6})
    traffic.add("POST /books", {"id": 4, "copies": 0}, 201, sent={"title": "Summer rain"})
    traffic.add("PUT /books/3", {"saved": True}, sent={"title": "Smoke and embers"})
    books += [{"id": 3, "title": "Smoke and embers", "copies": 6}, {"id": 4, "title": "Summer rain", "copies": 0}]
    traffic.add("GET /books", books)
    sandbox = traffic.learned(tmp_path).sandbox()
    assert sandbox.call("POST", "/books", json={"title": "Frost", "copies": 3}).status == 201
    assert [each["fields"]["copies"] for each in sandbox.changes()["created"]] == [3]


def test_a_creates_own_answer_refutes_a_computed_field(tmp_path):
    """The three counts are equal in the list. Elsewhere `done` is 0 while the others are null."""

    def job(number, title, count):
        return {"id": number, "title": title, "labelled": count, "useful": count, "done": count}

    traffic, jobs = Traffic(), [job(at, f"Old job {at}", count) for at, count in enumerate((17, 42, 8, 23), 1)]
    traffic.add("GET /jobs", jobs)
    for number, title in enumerate(("Sort seeds", "Count pots", "Weigh hay"), 5):
        jobs.append(job(number, title, 0))
        traffic.add("POST /jobs", jobs[-1] | {"labelled": None, "useful": None}, 201, sent={"title": title})
        traffic.add(f"PATCH /jobs/{number}", status=204, sent={"title": title})
        traffic.add("GET /jobs", jobs)
        traffic.add(f"GET /jobs/{number}", jobs[-1] | {"useful": None})
    assert traffic.learned(tmp_path).sandbox().call("POST", "/jobs", json={"title": "Oil hinges"}).json()["done"] == 0
