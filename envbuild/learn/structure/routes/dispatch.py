"""Inputs that name the operation, where one address serves many, as `?list=users` or `{"op": "add"}` do."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.calls import Call, is_noise
from envbuild.environments.engine.routing import ACCEPT, chosen
from envbuild.graph.places import is_html, is_transport_header
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread
from envbuild.learn.priors import structure as priors
from envbuild.learn.structure.routes.failures import is_soft_failure
from envbuild.learn.synthesis.solve import best
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.values import ABSENT
from envbuild.wire import first

_SAMPLE = 200
_MOST_INPUTS = 4
_Pair = tuple[int, int]


def find_choosers(calls: list[tuple[Transaction, Call]]) -> list[str]:
    """The inputs that tell apart the calls of one route which evidently do different things."""
    calls = [each for each in spread(calls, _SAMPLE) if each[0].status < 400 and not is_soft_failure(*each)]
    offered = [dict(_words_sent(*each)) for each in calls]
    names = list(dict.fromkeys(name for each in offered for name in each))
    values = {name: [chosen(call, real.request_headers, name) for real, call in calls] for name in names}
    names = [name for name in names if all(each is ABSENT or priors.may_name_a_call(each) for each in values[name])]
    # Sending `page` at all may put the rows in an envelope.
    for name in dict.fromkeys(f"has.query.{name}" for _, call in calls for name in call.query if call.method == "GET"):
        values[name] = [chosen(call, (), name) for _, call in calls]
        names += [name] if ABSENT in values[name] else []
    outlines = [frozenset(_outline(real.response_body.data)) for real, _ in calls] if names else []
    # One call stands for all that are alike in their words and in the outline of their answers.
    kinds = {(outline, *(values[name][at] for name in names)): at for at, outline in enumerate(outlines)}
    pairs = list(combinations(spread(list(kinds.values()), 40), 2))
    unlike = {pair for pair in pairs if _are_unlike(outlines[pair[0]], outlines[pair[1]])}
    # Where one input of a GET names the operation, others likely do too: rows with other lists in them will do.
    inner = {at: _inner_lists(calls[at][0].response_body.data) for at in kinds.values()}
    unlike |= {
        pair
        for pair in pairs
        if inner[pair[0]] != inner[pair[1]] and calls[0][1].variant and calls[0][1].method == "GET"
    }
    for name in names:
        intents = [priors.intent_of(value) if value else "" for value in values[name]]
        if calls[0][1].method != "GET" or name in priors.CHOOSERS:
            unlike |= {(one, other) for one, other in pairs if "" != intents[one] != intents[other] != ""}
    found = [ACCEPT] if _negotiates(calls) else []
    names = [name for name in names if name not in found]
    while unlike and len(found) < _MOST_INPUTS and (chooser := _best_chooser(names, values, unlike, pairs)):
        found.append(chooser)
        pairs = [(one, other) for one, other in pairs if values[chooser][one] == values[chooser][other]]
        unlike &= set(pairs)
    return found


def _negotiates(calls: list[tuple[Transaction, Call]]) -> bool:
    """Whether the route answers a browser with a page and other clients with data, or some with XML and some not."""
    accepts = [(real.response_body, first(real.request_headers, "accept") or "") for real, _ in calls]
    pages = [not accept or "text/html" in accept for body, accept in accepts if is_html(body)]
    data = ["text/html" not in accept for body, accept in accepts if body.kind == "json"]
    in_xml = {body.media_type.endswith("xml") for body, _ in accepts if body.kind == "json"}
    return (any(pages) and bool(data) and all(data)) or len(in_xml) > 1


def _best_chooser(
    names: list[str], values: dict[str, list[Json]], unlike: set[_Pair], pairs: list[_Pair]
) -> str | None:
    def separates(name: str, pair: _Pair) -> bool | None:
        return (bool(name) and values[name][pair[0]] != values[name][pair[1]]) or None

    def cost(name: str) -> float:
        needless = sum(pair not in unlike for pair in pairs if separates(name, pair))
        named = Counter(values[name][at] for at in {at for pair in pairs for at in pair})
        if len(named.keys() - {ABSENT}) < 2 and not name.startswith((ACCEPT, "has.")):
            return float("inf")
        return priors.CHOOSER * (name not in priors.CHOOSERS) + priors.NEEDLESS_SPLIT * needless

    proposals = [Proposal(""), *(Proposal(name, cost(name)) for name in names)]
    return best(Task(sorted(unlike), proposals, separates, lambda pair: priors.UNLIKE_CALLS))


def _words_sent(real: Transaction, call: Call) -> Iterator[tuple[str, Json]]:
    pending: list[tuple[str, Json]] = [("query", call.query), ("body", call.body)]
    for place, data in pending:
        for name, value in data.items() if type(data) is dict else ():
            if "." in name or is_noise(name):
                continue
            if type(value) is dict and "." not in place:
                pending.append((f"{place}.{name}", value))
            elif priors.may_name_a_call(value):
                yield f"{place}.{name}", value
    if (accepted := chosen(call, real.request_headers, ACCEPT)) is not ABSENT:
        yield ACCEPT, accepted
    for name, value in real.request_headers:
        if name.endswith(priors.CHOOSING_HEADERS) and not is_transport_header(name):
            yield f"header.{name}", value


def _outline(data: Json, place: str = "", depth: int = 3) -> Iterator[str]:
    """The places in an answer that hold a list, or an object that is more than an envelope."""
    for name, value in data.items() if type(data) is dict and depth else ():
        if type(value) in (dict, list):
            yield from _outline(value, f"{place}/{name}", depth - 1)
    own = sum(type(value) not in (dict, list) for value in data.values()) if type(data) is dict else 0
    if type(data) is list or own > (1 if place else 3):
        yield f"{place}/{type(data).__name__}"


def _inner_lists(data: Json, listed: bool = False) -> set[str]:
    """The names of the lists inside the first row of an answer."""
    if type(data) is list:
        return _inner_lists(data[0], True) if data else set()
    members = data.items() if type(data) is dict else ()
    return {
        each for name, value in members for each in ([name] * (type(value) is list) if listed else _inner_lists(value))
    }


def _are_unlike(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    return bool(ours and theirs) and ours.isdisjoint(theirs)
