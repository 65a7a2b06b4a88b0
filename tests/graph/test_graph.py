import json

import networkx
import pytest

from envbuild.capture.transaction import Transaction
from envbuild.graph import build_graph, value_flows
from envbuild.wire import NO_BODY, Body

TOKEN = "k3J9x0Qm7Zr2"


def data(value):
    return Body("json", "application/json", value)


def page(html):
    return Body("text", "text/html", html)


def calls(*described):
    made = []
    for entry, (line, fields) in enumerate(described):
        method, path = line.split()
        made.append(Transaction("shop.har", entry, method, "http://shop.test", path, 200, **fields))
    return made


def links(transactions):
    graph = build_graph(transactions)
    return [
        (
            graph.nodes[edge["producer"]]["entry"],
            f"{edge['producer_part']} {edge['producer_name']}".strip(),
            graph.nodes[consumer]["entry"],
            f"{edge['part']} {edge['name']}",
        )
        for _, consumer, edge in graph.edges(data=True)
        if edge["role"] == "consumed"
    ]


@pytest.mark.parametrize(
    ("answer", "place"),
    [
        ({"response_body": data({"a/b": [{"t": TOKEN}]})}, "body /a~1b/0/t"),
        ({"response_headers": (("location", f"http://shop.test/carts/{TOKEN}"),)}, "location 1"),
        ({"response_headers": (("location", f"/done?ref={TOKEN}"),)}, "location ?ref"),
        ({"response_headers": (("x-ticket", TOKEN),)}, "header x-ticket"),
        ({"response_headers": (("set-cookie", f"sid={TOKEN}; Path=/"),)}, "cookie sid"),
        ({"response_body": page(f"<input type=HIDDEN name=guard value={TOKEN}>")}, "field guard"),
        ({"response_body": page(f"<meta name=guard content='{TOKEN}'>")}, "meta guard"),
        ({"response_body": page(f"<a href='/x?n={TOKEN}&amp;y=1'>")}, "text"),
    ],
)
def test_where_a_value_is_produced(answer, place):
    assert links(calls(("GET /", answer), (f"GET /use/{TOKEN}", {}))) == [(0, place, 1, "path 1")]


@pytest.mark.parametrize(
    ("sent", "place"),
    [
        ({"query": (("t", TOKEN),)}, "query /t"),
        ({"query": (("q", f"(filters:!((value:{TOKEN})))"),)}, "query /q/filters/0/value"),
        ({"request_body": data({"ids": [TOKEN]})}, "body /ids/0"),
        ({"request_body": Body("form", data={"p": json.dumps({"t": TOKEN})})}, "body /p/t"),
        ({"request_headers": (("authorization", f"Bearer {TOKEN}"),)}, "header authorization"),
        ({"request_headers": (("cookie", f"a=b; sid={TOKEN}"),)}, "cookie sid"),
    ],
)
def test_where_a_value_is_consumed(sent, place):
    assert links(calls(("GET /", {"response_body": data({"t": TOKEN})}), ("POST /use", sent))) == [
        (0, "body /t", 1, place)
    ]


@pytest.mark.parametrize(
    ("answer", "later", "linked"),
    [
        pytest.param({"id": 7}, [("GET /orders/7", {})], 1, id="names-agree-in-a-path"),
        pytest.param({"id": 7}, [("POST /pay", {"request_body": data({"orderId": 7})})], 1, id="names-agree-in-a-body"),
        pytest.param({"id": 7}, [("GET /users/7", {})], 0, id="one-coincidence"),
        pytest.param({"count": 7}, [("GET /orders/7", {})], 0, id="a-count-is-no-key"),
        pytest.param([{"id": 7}, {"id": 8}], [("GET /o/7", {}), ("GET /o/8", {})], 2, id="two-coincidences"),
        pytest.param([{"id": 7}], [("GET /o/7", {}), ("GET /o/7", {})], 0, id="one-coincidence-twice"),
        pytest.param(
            [{"id": 1}, {"id": 2}], [("GET /o", {"query": (("page", n),)}) for n in "12"], 0, id="pages-are-not-ids"
        ),
        pytest.param({"name": "tea"}, [("GET /tea", {})], 0, id="common-word"),
    ],
)
def test_small_numbers_and_common_words_need_a_second_reason(answer, later, linked):
    assert len(links(calls(("GET /orders", {"response_body": data(answer)}), *later))) == linked


def test_what_the_client_sent_first_is_the_clients_even_when_it_is_echoed():
    typed = {"request_body": data({"name": "Salt & Pepper"}), "response_body": data({"name": "Salt & Pepper"})}
    found = links(calls(("POST /tags", typed), ("GET /tags", {"query": (("name", "Salt & Pepper"),)})))
    assert found == [(0, "client body /name", 1, "query /name")]


def test_a_later_answer_supplies_nothing():
    assert links(calls((f"GET /use/{TOKEN}", {}), ("GET /", {"response_body": data({"t": TOKEN})}))) == []


def test_edges_grow_with_the_transactions_not_with_their_pairs():
    both = {"request_headers": (("x-guard", TOKEN),), "response_body": data({"guard": TOKEN})}
    assert build_graph(calls(*[("GET /poll", both)] * 500)).number_of_edges() == 1 + 500 + 499


def many_flows():
    tokens = [f"{TOKEN}{n}" for n in range(4)]
    reads = [(f"GET /use/{token}", {"request_body": NO_BODY}) for token in tokens[:3]]
    return calls(("GET /", {"response_body": data(tokens)}), *reads, *[(f"POST /use/{tokens[3]}", {})] * 3)


def test_the_graph_can_be_written_as_graphml():
    graph = build_graph(many_flows())
    again = networkx.parse_graphml("\n".join(networkx.generate_graphml(graph)))
    assert dict(again.nodes(data=True)) == dict(graph.nodes(data=True))


def test_flows_hold_no_value_unless_the_input_was_redacted():
    graph = build_graph(many_flows())
    assert TOKEN not in json.dumps(value_flows(graph))
    assert value_flows(graph, redacted=True)["flows"][0]["value"] == f"{TOKEN}0"


def test_flows_are_bounded_and_keep_those_that_reach_a_write():
    summary = value_flows(build_graph(many_flows()), max_flows=1, max_consumers=1)
    common = {"capture": "shop.har", "status": 200}
    flow = {
        "producer": {**common, "entry": 0, "method": "GET", "part": "body", "name": "/3"},
        "consumers": [{**common, "entry": 4, "method": "POST", "part": "path", "name": "1"}],
        "omitted_consumers": 2,
    }
    assert summary == {"flows": [flow], "omitted_flows": 3}
