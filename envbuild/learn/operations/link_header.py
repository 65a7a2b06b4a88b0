"""A list's `Link` header (RFC 8288): each relation that it named, when it names it, and how it writes the address."""

import re
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from urllib.parse import parse_qsl, urlsplit

from envbuild.environments.model import Listing, Operation
from envbuild.jsontypes import Json
from envbuild.learn.lists.samples import Sample
from envbuild.learn.operations.pages import EARLIER, MORE, addresses, paging_of
from envbuild.learn.synthesis.solve import best
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.expressions import NOT_KNOWN, Array, Choice, Concat, Const, Expr, Logic, Path, call
from envbuild.rules.values import ABSENT, UNKNOWN

_LINK = re.compile(r"<([^>]*)>((?:\s*;[^,;\"]*(?:\"[^\"]*\")?)*)")
_RELATION = re.compile(r"rel=\"?([^\";]*)")
_URL, _ALWAYS, _PAGED = Path("page", ("url",)), Const(True), Logic("or", (MORE, EARLIER))
_FACTS = {"next": "next", "prev": "previous", "previous": "previous", "first": "first", "last": "last"}
_USUAL = {"next": MORE, "previous": EARLIER, "first": EARLIER, "last": MORE}
_NEVER_PAGED = Array((Choice(_PAGED, NOT_KNOWN, Const(ABSENT)),))
_Links = dict[str, tuple[str, str]]  # by relation: the address, and the parameters after it


def link_header(listing: Listing, samples: list[Sample]) -> Expr | None:
    """A list of links, of which any may be absent or unknown."""
    shown = [(each, _links(each)) for each in samples]
    relations = _in_order([list(links) for _, links in shown])
    if not any(each in _FACTS for each in relations):
        return None if any(_PAGED.evaluate(each.scope) for each in samples) or relations else _NEVER_PAGED
    items = [_link(listing, relation, shown) for relation in relations]
    if "previous" not in map(_FACTS.get, relations) and not any(EARLIER.evaluate(each.scope) for each in samples):
        items.append(Choice(EARLIER, NOT_KNOWN, Const(ABSENT)))
    return Array(tuple(items))


def _links(sample: Sample) -> _Links:
    header = ", ".join(value for name, value in sample.exchange.transaction.response_headers if name == "link")
    named = ((_RELATION.search(parameters), address, parameters) for address, parameters in _LINK.findall(header))
    return {relation[1]: (address, parameters) for relation, address, parameters in named if relation}


def _in_order(orders: list[list[str]]) -> list[str]:
    sorter = TopologicalSorter[str]({name: [] for order in orders for name in order})
    for earlier, later in (pair for order in orders for pair in pairwise(order)):
        sorter.add(later, earlier)
    try:
        return list(sorter.static_order())
    except CycleError:
        return list(dict.fromkeys(name for order in orders for name in order))


def _link(listing: Listing, relation: str, shown: list[tuple[Sample, _Links]]) -> Expr:
    fact, held = _FACTS.get(relation), [(each, links[relation]) for each, links in shown if relation in links]

    def is_there(condition: Expr, at: int) -> bool | None:
        met = condition.evaluate(shown[at][0].scope)
        return None if met is UNKNOWN else bool(met) == (relation in shown[at][1])

    def is_written(way: Expr, at: int) -> bool | None:
        made, recorded = way.evaluate(held[at][0].scope), held[at][1][0]
        return made == recorded or (None if made is UNKNOWN or _parts(made) == _parts(recorded) else False)

    usual = _USUAL.get(fact or "", _ALWAYS)
    conditions = [Proposal(each, at / 10) for at, each in enumerate(dict.fromkeys([usual, _ALWAYS, _PAGED]))]
    condition = best(Task(range(len(shown)), conditions, is_there))
    url = _URL if "://" in held[0][1][0] else call("after", _URL, held[0][0].exchange.transaction.origin)
    ways = [way for each, way in addresses(listing, url) if each == fact] if fact else [url, Const(held[0][1][0])]
    way = best(Task(range(len(held)), [Proposal(each, at / 100) for at, each in enumerate(ways)], is_written))
    if fact in ("next", "previous"):  # Clients page by these, so an address that works will do.
        way, condition = way or next(iter(ways), None), condition or usual
    alike = len({parameters for _, (_, parameters) in held}) == 1
    ending = Const(">" + (held[0][1][1] if alike else f'; rel="{relation}"'))
    link = Concat((Const("<"), way, ending)) if way and condition else NOT_KNOWN
    return link if condition in (None, _ALWAYS) else Choice(condition or _ALWAYS, link, Const(ABSENT))


def _parts(address: Json) -> object:
    parts = urlsplit(str(address))
    return parts.path, sorted(parse_qsl(parts.query))


def share_link_headers(operations: list[Operation]) -> None:
    """A list that never had a second page names it as the application's other lists do, if they do."""
    lists = [(paging_of(each.listing), each.reply) for each in operations if each.listing and each.reply]
    shown = [
        (paging, rule) for paging, reply in lists if (rule := reply.headers.get("link", _NEVER_PAGED)) != _NEVER_PAGED
    ]
    for paging, reply in (each for each in lists if each[1].headers.get("link") == _NEVER_PAGED):
        del reply.headers["link"]
        if shown and paging:
            reply.headers["link"] = next((rule for other, rule in shown if other == paging), _NEVER_PAGED)
