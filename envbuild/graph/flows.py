"""The transaction graph as plain data of bounded size, for an environment to store."""

from envbuild.graph.build import CLIENT, TransactionGraph
from envbuild.jsontypes import JsonObject

LONGEST_SHOWN = 120


def value_flows(
    graph: TransactionGraph, *, redacted: bool = False, max_flows: int = 500, max_consumers: int = 20
) -> JsonObject:
    """`{"flows": [{"value"?, "producer", "consumers", "omitted_consumers"}], "omitted_flows"}`.

    A flow is one value, from the first place that supplied it. A producer or consumer is
    `{"capture", "entry", "method", "status", "part", "name"}`. Values and request paths can hold secrets, so
    `"value"` and `"path"` are given only when the graph was built from `redacted` transactions. Over the limit,
    flows that reach a write are kept first, and those that the client began last.
    """
    flows: list[tuple[tuple[bool, bool], int, JsonObject]] = []
    for node, attributes in graph.nodes(data=True):
        if attributes["kind"] != "value":
            continue
        uses = sorted(graph.out_edges(node, data=True), key=lambda edge: graph.nodes[edge[1]]["order"])
        supply = uses[0][2]
        producer = _end(graph, supply["producer"], supply["producer_part"], supply["producer_name"], redacted)
        kept = uses[:max_consumers]
        flow = {
            **({"value": _shorten(attributes["value"])} if redacted else {}),
            "producer": producer,
            "consumers": [_end(graph, consumer, edge["part"], edge["name"], redacted) for _, consumer, edge in kept],
            "omitted_consumers": len(uses) - len(kept),
        }
        only_read = all(graph.nodes[consumer]["method"] == "GET" for _, consumer, _ in uses)
        flows.append(((producer["part"] == CLIENT, only_read), len(flows), flow))
    chosen = sorted(sorted(flows)[:max_flows], key=lambda ranked: ranked[1])
    return {"flows": [flow for _, _, flow in chosen], "omitted_flows": len(flows) - len(chosen)}


def _end(graph: TransactionGraph, node: str, part: str, name: str, redacted: bool) -> JsonObject:
    transaction = graph.nodes[node]
    return {
        **{key: transaction[key] for key in ("capture", "entry", "method", "status")},
        **({"path": _shorten(transaction["path"])} if redacted else {}),
        "part": part,
        "name": _shorten(name),
    }


def _shorten(text: str) -> str:
    return text if len(text) <= LONGEST_SHOWN else f"{text[: LONGEST_SHOWN - 1]}…"
