"""Build the transaction graph through an index of values, in time linear in the size of the captures."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias

from envbuild.capture.transaction import Transaction
from envbuild.graph.coincidence import (
    general_place,
    is_distinctive,
    is_id_name,
    is_key_name,
    is_version_name,
    label,
    names_agree,
)
from envbuild.graph.places import Place, consumed, produced

if TYPE_CHECKING:
    import networkx

TransactionGraph: TypeAlias = "networkx.MultiDiGraph[str]"

# How many of the latest kinds of place are weighed for a weak value, which bounds the work for each use of it.
RECENT_PLACES = 16
CLIENT = "client"


@dataclass(frozen=True, slots=True)
class _Sighting:
    order: int
    place: Place
    general: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class _Use:
    value: str
    sink: _Sighting
    candidates: tuple[_Sighting, ...]  # the latest first


def transaction_node(transaction: Transaction) -> str:
    return transaction.cite


def build_graph(transactions: Iterable[Transaction]) -> TransactionGraph:
    """The graph of `transactions`, given in time order. Every attribute is text, a number or a flag, as GraphML needs.

    Nodes
        kind="transaction"  named by `transaction_node`; `capture`, `entry`, `order`, `method`, `path`, `status`
        kind="value"        one for each value that flowed; `value` (as given, so redact first), `distinctive`
    Edges, each with `part` and `name` for the place
        role="produced"  transaction -> value. `part` is `body` (`name` is a JSON pointer), `location` (a segment's
                         index, or `?name`), `header`, `cookie`, `field` (a hidden input), `meta`, `text` (a token in
                         a page), or `client` when a request sent the value before any answer held it.
        role="consumed"  value -> transaction. `part` is `path` (a segment's index), `query` or `body` (a JSON pointer,
                         which goes on into JSON or Rison inside a parameter), `header` or `cookie`. `producer`,
                         `producer_part` and `producer_name` give the produced edge that most likely supplied it.

    A distinctive value is linked on sight, and to every answer that holds it. A small number or a common word is
    linked only where the two places are named for the same thing, or the same two places also carried another value.
    """
    ordered = list(transactions)
    import networkx  # `serve` checks overrides with this package's other parts, and must not wait for it.

    graph: TransactionGraph = networkx.MultiDiGraph()
    for order, transaction in enumerate(ordered):
        identity = {"capture": transaction.capture, "entry": transaction.entry, "order": order}
        request = {"method": transaction.method, "path": transaction.path, "status": transaction.status}
        graph.add_node(transaction_node(transaction), kind="transaction", **identity, **request)

    uses, sightings = _index(ordered)
    value_nodes: dict[str, str] = {}
    drawn: set[tuple[str, int, Place]] = set()
    for use, source in _choose_sources(ordered, uses):
        sources = [source]
        if use.value not in value_nodes:
            value_nodes[use.value] = f"value-{len(value_nodes)}"
            distinctive = is_distinctive(use.value)
            graph.add_node(value_nodes[use.value], kind="value", value=use.value, distinctive=distinctive)
            sources = sightings.get(use.value, sources)
        node = value_nodes[use.value]
        for sighting in sources:
            if (key := (node, sighting.order, sighting.place)) not in drawn:
                drawn.add(key)
                producer = transaction_node(ordered[sighting.order])
                graph.add_edge(producer, node, role="produced", **sighting.place._asdict())
        graph.add_edge(
            node,
            transaction_node(ordered[use.sink.order]),
            role="consumed",
            **use.sink.place._asdict(),
            producer=transaction_node(ordered[source.order]),
            producer_part=source.place.part,
            producer_name=source.place.name,
        )
    return graph


def _index(transactions: Sequence[Transaction]) -> tuple[list[_Use], dict[str, list[_Sighting]]]:
    """Each use of a value with the places it may have come from, and every sighting of each distinctive value."""
    sent = [list(consumed(transaction)) for transaction in transactions]
    distinctive = {value: is_distinctive(value) for request in sent for _, value in request}
    sightings: dict[str, list[_Sighting]] = {}
    latest: dict[str, _Sighting] = {}
    recent: dict[str, dict[tuple[str, ...], _Sighting]] = defaultdict(dict)
    uses = []
    for order, transaction in enumerate(transactions):
        for place, value in sent[order]:
            if not distinctive[value]:
                if candidates := tuple(islice(reversed(recent[value].values()), RECENT_PLACES)):
                    uses.append(_Use(value, _Sighting(order, place, general_place(transaction, place)), candidates))
            elif value in latest:
                if latest[value].order != order:
                    uses.append(_Use(value, _Sighting(order, place), (latest[value],)))
            elif place.part != "path":
                latest[value] = _Sighting(order, Place(CLIENT, str(place)))
                sightings[value] = [latest[value]]
        own = {value for _, value in sent[order]}
        for place, value in produced(transaction):
            if distinctive.get(value):
                _sight(_Sighting(order, place), value, sightings.setdefault(value, []), latest, echo=value in own)
            elif value in distinctive and value not in own and _may_hold_a_key(transaction, place):
                general = general_place(transaction, place)
                recent[value].pop(general, None)
                recent[value][general] = _Sighting(order, place, general)
    return uses, sightings


def _sight(sighting: _Sighting, value: str, seen: list[_Sighting], latest: dict[str, _Sighting], *, echo: bool) -> None:
    again = bool(seen) and seen[-1].order == sighting.order and seen[-1].place.part != CLIENT
    if again and sighting.place.part in ("text", seen[-1].place.part):
        return
    seen.append(sighting)
    # An answer that repeats its own request is not where the value came from.
    if not again and not (echo and value in latest):
        latest[value] = sighting


def _may_hold_a_key(transaction: Transaction, place: Place) -> bool:
    """Counts, flags and prose match small values all the time, and nobody copies them into a request."""
    if place.part != "body":
        return place.part in ("location", "cookie", "field")
    name = label(transaction, place)
    return is_key_name(name) or is_version_name(name)


def _choose_sources(transactions: Sequence[Transaction], uses: list[_Use]) -> Iterator[tuple[_Use, _Sighting]]:
    carried: dict[tuple[tuple[str, ...], tuple[str, ...]], set[str]] = defaultdict(set)
    for use in uses:
        for candidate in use.candidates if use.sink.general else ():
            carried[candidate.general, use.sink.general].add(use.value)

    for use in uses:
        if not use.sink.general:
            yield use, use.candidates[0]
            continue
        consumer, sink = transactions[use.sink.order], use.sink.place
        named = (c for c in use.candidates if names_agree(transactions[c.order], c.place, consumer, sink))
        source = next(named, None)
        # Pages and limits run through the same small numbers as ids do, so repetition alone does not link those.
        if source is None and (sink.part == "path" or not use.value.isdecimal() or is_id_name(label(consumer, sink))):
            repeated = (c for c in use.candidates if len(carried[c.general, use.sink.general]) > 1)
            source = max(repeated, key=lambda c: len(carried[c.general, use.sink.general]), default=None)
        if source is not None:
            yield use, source
