"""The transaction graph as plain data of bounded size, for an environment to store."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from envbuild.capture.transaction import Transaction
from envbuild.graph.build import CLIENT, TransactionGraph
from envbuild.graph.origins import End, Link, trace_keys
from envbuild.jsontypes import Json, JsonObject

LONGEST_SHOWN = 120
_OF_A_CALL = ("capture", "entry", "method", "status")
_Flow = tuple[JsonObject, JsonObject, list[JsonObject]]  # its names, its producer and its consumers


def key_flows(transactions: Sequence[Transaction], *, max_flows: int = 500, max_consumers: int = 20) -> JsonObject:
    """What `value_flows` gives, but with one flow for each key of each `thing`, and marked as `traced`.

    It holds values and paths, so the transactions must be redacted.
    """

    def described(end: End) -> JsonObject:
        call = transactions[end.order]
        return _end({name: getattr(call, name) for name in (*_OF_A_CALL, "path")}, *end.place, redacted=True)

    by_origin: dict[tuple[str, End], list[Link]] = defaultdict(list)
    for link in trace_keys(transactions):
        by_origin[link.value, link.origin].append(link)
    flows = []
    for (value, origin), links in by_origin.items():
        named = {"value": _shorten(value), "thing": _shorten(links[0].thing)}
        flows.append((named, described(origin), [described(link.use) for link in links]))
    return {"traced": True, **_bounded(flows, max_flows, max_consumers)}


def value_flows(
    graph: TransactionGraph, *, redacted: bool = False, max_flows: int = 500, max_consumers: int = 20
) -> JsonObject:
    """`{"flows": [{"value"?, "producer", "consumers", "omitted_consumers"}], "omitted_flows"}`.

    A flow is one value, from the first place that supplied it. A producer or consumer is
    `{"capture", "entry", "method", "status", "part", "name"}`. Values and request paths can hold secrets, so
    `"value"` and `"path"` are given only when the graph was built from `redacted` transactions. Over the limit,
    flows that reach a write are kept first, and those that the client began last.
    """
    flows = []
    for node, attributes in graph.nodes(data=True):
        if attributes["kind"] != "value":
            continue
        uses = sorted(graph.out_edges(node, data=True), key=lambda edge: graph.nodes[edge[1]]["order"])
        supply = uses[0][2]
        producer = _end(graph.nodes[supply["producer"]], supply["producer_part"], supply["producer_name"], redacted)
        consumers = [_end(graph.nodes[consumer], edge["part"], edge["name"], redacted) for _, consumer, edge in uses]
        flows.append(({"value": _shorten(attributes["value"])} if redacted else {}, producer, consumers))
    return _bounded(flows, max_flows, max_consumers)


def _bounded(flows: Sequence[_Flow], max_flows: int, max_consumers: int) -> JsonObject:
    def rank(at: int) -> tuple[bool, bool]:
        _, producer, consumers = flows[at]
        return producer["part"] == CLIENT, all(each["method"] == "GET" for each in consumers)

    kept = []
    for at in sorted(sorted(range(len(flows)), key=rank)[:max_flows]):
        named, producer, consumers = flows[at]
        omitted = len(consumers[max_consumers:])
        kept.append(
            named | {"producer": producer, "consumers": consumers[:max_consumers], "omitted_consumers": omitted}
        )
    return {"flows": kept, "omitted_flows": len(flows) - len(kept)}


def _end(transaction: Mapping[str, Json], part: str, name: str, redacted: bool) -> JsonObject:
    return {
        **{key: transaction[key] for key in _OF_A_CALL},
        **({"path": _shorten(transaction["path"])} if redacted else {}),
        "part": part,
        "name": _shorten(name),
    }


def _shorten(text: str) -> str:
    return text if len(text) <= LONGEST_SHOWN else f"{text[: LONGEST_SHOWN - 1]}…"
