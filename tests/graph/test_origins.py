from dataclasses import replace

import pytest

from envbuild.graph import key_flows
from tests.graph.test_graph import TOKEN, calls, data


def gives(line, answer):
    return line, {"response_body": data(answer)}


def sends(line, body=None):
    return line, {"request_body": data(body)} if body else {}


def traced(transactions):
    flows = key_flows(transactions)["flows"]
    return [(each["thing"], each["producer"]["entry"], [use["entry"] for use in each["consumers"]]) for each in flows]


@pytest.mark.parametrize(
    ("described", "expected"),
    [
        pytest.param(
            [
                gives("POST /labels", {"id": 9}),
                gives("POST /issues", {"id": 9}),
                sends("GET /issues/9"),
                sends("POST /issues", {"labels": [9]}),
            ],
            [("issue", 1, [2]), ("label", 0, [3])],
            id="one-number-for-two-things",
        ),
        pytest.param(
            [gives("POST /orders", {"id": TOKEN}), gives("GET /orders", [{"id": TOKEN}]), sends(f"GET /o/{TOKEN}")],
            [("order", 0, [2])],
            id="the-create-and-not-a-later-list",
        ),
        pytest.param(
            [gives("GET /issues", [{"id": 1, "user": {"id": 2}}]), sends("GET /issues/2"), sends("GET /users/2.json")],
            [("user", 0, [2])],
            id="a-nested-id-is-of-its-own-thing",
        ),
        pytest.param(
            [
                gives("POST /issues", {"id": 2, "number": 1}),
                gives("POST /issues", {"id": 3, "number": 2}),
                sends("GET /issues/1"),
                sends("GET /issues/2"),
            ],
            [("issue", 0, [2]), ("issue", 1, [3])],
            id="the-key-that-the-route-takes",
        ),
        pytest.param(
            [*(gives(f"POST /repos/{n}/issues", {"number": 1}) for n in "56"), sends("GET /repos/6/issues/1")],
            [("issue", 1, [2])],
            id="numbered-within-a-parent",
        ),
        pytest.param(
            [("POST /notes/new", {"response_headers": (("location", "/notes/4"),)}), sends("GET /notes/4")],
            [("note", 0, [1])],
            id="a-redirect",
        ),
        pytest.param(
            [
                (
                    "POST /tags",
                    {"response_headers": (("location", f"/{TOKEN}"),), "response_body": data({"id": TOKEN})},
                ),
                sends(f"GET /tags/{TOKEN}"),
            ],
            [("tag", 0, [1])],
            id="in-location-and-in-the-body",
        ),
        pytest.param([gives("GET /notes/4", {"id": 4}), sends("GET /notes/4")], [], id="an-echo-gives-nothing"),
        pytest.param(
            [gives("GET /", {"t": "redacted000002xxxx"}), sends("GET /use/redacted000002xxxx")], [], id="a-credential"
        ),
        pytest.param(
            [gives("GET /", {"t": TOKEN}), ("GET /", {"request_headers": (("cookie", f"a={TOKEN}"),)})],
            [],
            id="a-cookie",
        ),
        pytest.param([sends("POST /a", {"title": "Salt & Pepper"})] * 2, [], id="a-text-sent-twice"),
    ],
)
def test_where_an_id_comes_from(described, expected):
    assert traced(calls(*described)) == expected


def test_an_id_that_is_given_again_is_another_things():
    made = calls(*[gives("POST /notes", {"id": 4}), sends("DELETE /notes/4")] * 2)
    created = [replace(each, status=201) if each.method == "POST" else each for each in made]
    assert traced(created) == [("note", 0, [1]), ("note", 2, [3])]
