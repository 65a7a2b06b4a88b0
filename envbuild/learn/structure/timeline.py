"""Put captures whose times do not order them, as a test suite's files, in the order that their contents need."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise

import networkx

from envbuild.capture.transaction import Transaction
from envbuild.graph.coincidence import is_distinctive
from envbuild.graph.places import consumed, produced
from envbuild.learn.priors.names import is_plain_id, is_scalar_key
from envbuild.learn.structure.routes.grouping import dated

_Run = list[Transaction]  # calls that follow each other in one capture
_Key = tuple[str, str]  # a collection's path, and an id that a create in it answered with


def in_order(transactions: list[Transaction]) -> list[Transaction]:
    runs = [list(run) for _, run in groupby(transactions, lambda each: each.capture)]
    ties: list[list[_Run]] = []
    for run in runs:
        if ties and _second(ties[-1][-1][-1]) == _second(run[0]):
            ties[-1].append(run)
        else:
            ties.append([run])
    return [each for tie in ties for run in (_sorted(tie) if len(tie) > 1 else tie) for each in run]


def _second(transaction: Transaction) -> float | None:
    return dated(transaction) if transaction.started is None else transaction.started


def _sorted(runs: list[_Run]) -> list[_Run]:
    """The order of the names stays wherever the contents allow it, or contradict each other."""
    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_nodes_from(range(len(runs)))
    graph.add_edges_from(pair for pair in _precedences(runs) if pair[0] != pair[1])
    knots = networkx.condensation(graph)
    members: dict[int, list[int]] = {knot: sorted(knots.nodes[knot]["members"]) for knot in knots}
    ordered = networkx.lexicographical_topological_sort(knots, key=lambda knot: members[knot][0])
    return [runs[at] for knot in ordered for at in members[knot]]


def _precedences(runs: list[_Run]) -> Iterator[tuple[int, int]]:
    births: dict[_Key, set[int]] = defaultdict(set)
    own: dict[str, list[int]] = defaultdict(list)
    for at, run in enumerate(runs):
        own[run[0].capture].append(at)
        for key in (key for each in run for key in _made(each)):
            births[key].add(at)
    yield from (pair for held in own.values() for pair in pairwise(held))
    # An id that two captures made is from a database that was restored between them.
    born = {key: min(held) for key, held in births.items() if len(held) == 1}
    by_value = {key[1]: at for key, at in born.items() if is_distinctive(key[1])}
    counted: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for (path, value), at in born.items():
        counted[path] += [(int(value), at)] if value.isdecimal() and len(value) < 10 else []
    yield from ((one, other) for held in counted.values() for (_, one), (_, other) in pairwise(sorted(held)))
    listed: dict[str, list[tuple[int, set[str]]]] = defaultdict(list)
    for at, run in enumerate(runs):
        for each in run:
            values = {value for _, value in (*consumed(each), *produced(each))} & by_value.keys() if by_value else set()
            yield from ((by_value[value], at) for value in sorted(values))
            path, _, last = each.path.rstrip("/").rpartition("/")
            yield from [(born[path, last], at)] if (path, last) in born else []
            if each.method == "GET" and each.status == 200 and not each.query:
                listed[each.path.rstrip("/")].append((at, values))
    # A whole list that lacks what another one shows was asked before that was made.
    for (path, value), at in born.items():
        lists = listed[path][:50]
        if any(value in values for other, values in lists if other != at):
            shown = {other for other, values in lists if value in values}
            yield from ((other, at) for other, _ in lists if other not in shown)


def _made(transaction: Transaction) -> Iterator[_Key]:
    data = transaction.response_body.data
    if transaction.method == "POST" and transaction.status < 300 and type(data) is dict:
        for each in (data, *(value for value in data.values() if type(value) is dict and len(data) < 3)):
            for name, value in each.items():
                if is_plain_id(name) and is_scalar_key(value) and str(value) not in transaction.path.split("/"):
                    yield transaction.path.rstrip("/"), str(value)
