"""The facts about a page that a list's envelope and headers may state: totals, numbers and the way to the next."""

import re
from collections.abc import Iterator
from itertools import product
from urllib.parse import urlencode

from envbuild.environments.model import Listing, Operation
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.lists.paging import states_fact
from envbuild.learn.lists.samples import Sample
from envbuild.learn.priors import lists as priors
from envbuild.learn.structure.flatten import Place
from envbuild.learn.structure.history import History
from envbuild.learn.synthesis.solve import best
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.learn.synthesis.values import Atom, ValueTask
from envbuild.rules.expressions import NOT_KNOWN, Choice, Compare, Concat, Const, Expr, Logic, Not, Path, call
from envbuild.rules.values import ABSENT, UNKNOWN, as_list, same
from envbuild.wire import first


def _page(name: str) -> Path:
    return Path("page", tuple(name.split(".")))


MORE, EARLIER, CURSOR = _page("more"), Compare(">", _page("offset"), Const(0)), _page("cursor")
_LAST_PAGE = Logic("or", (_page("count"), Const(1)))
_FACTS: list[tuple[str, Expr]] = [
    *((name, _page(name)) for name in ("total", "number", "size", "offset", "more")),
    ("pages", _page("count")),
    ("pages", _LAST_PAGE),
    ("length", call("length", _page("rows"))),
    ("last", Not(MORE)),
    ("earlier", EARLIER),
    ("first", Not(EARLIER)),
    ("empty", Not(_page("rows"))),
    ("from", call("plus", _page("offset"), 1)),
    ("to", _page("end")),
    ("next", _page("next")),
    ("next", _page("end")),
    ("previous", _page("previous")),
    ("previous", _page("previous_offset")),
]
_ONLY_IF = {"next": MORE, "cursor": MORE, "previous": EARLIER}


class PageFacts:
    def __init__(self, behaviour: Behaviour, listing: Listing, samples: list[Sample]) -> None:
        self.behaviour, self.listing = behaviour, listing
        self.origin = samples[0].exchange.transaction.origin
        self.atoms = [Atom(_page(name), name, name != "more") for name in ("total", "offset", "end", "more")]
        for sample in samples:
            path, query = sample.exchange.transaction.path, sample.exchange.transaction.query
            sample.scope.names["page"]["url"] = self.origin + path + (f"?{urlencode(query)}" if query else "")

    def rule(self, place: Place, task: ValueTask) -> Expr | None:
        """The fact that a place in the envelope states, if it states one."""
        values = list(task.targets.values())
        constant = all(same(value, values[0]) for value in values)
        if any(type(item) is dict for value in values for item in as_list(value)):
            # Entities that are sent along beside the rows depend on the rows.
            site = self.behaviour.route.sites.get((*map(str, place), "*"))
            return NOT_KNOWN if site and site.type else None

        def verdict(rule: Expr | None, row: int) -> bool | None:
            value = UNKNOWN if rule is None else rule.evaluate(task.table.rows[row].scope)
            if value is UNKNOWN or same(value, task.targets[row]):
                return value is not UNKNOWN or (constant and rule is None) or None
            # A cursor of envbuild's own making only has to be there when the recorded one was.
            stands_in = rule is not None and CURSOR in rule.walk() and type(value) is type(task.targets[row]) is str
            return None if stands_in and value and task.targets[row] else False

        proposals: list[Proposal[Expr | None]] = [Proposal(None, 3), *self._proposals(place, task.name, values)]
        rule = best(Task(list(task.targets), proposals, verdict, lambda row: 2 if constant else 4))
        unseen = isinstance(rule, Choice) and constant and not values[0] and rule.then != CURSOR
        # If no example had a next page, how one is written is not known.
        return Choice(rule.condition, NOT_KNOWN, rule.otherwise) if unseen and isinstance(rule, Choice) else rule

    def _proposals(self, place: Place, name: str, values: list[Json]) -> Iterator[Proposal[Expr | None]]:
        facts = [*_FACTS, *((key, _page(f"rows.{key}")) for key in self.behaviour.type.keys)]
        has_cursor = any(each.role == "cursor" for each in self.listing.parameters.values())
        facts += [("cursor", CURSOR if has_cursor else NOT_KNOWN), ("next", CURSOR if has_cursor else NOT_KNOWN)]
        texts = [value for value in values if type(value) is str and value]
        if texts and all(each.isdecimal() for each in texts):
            facts = [(fact, call("text", rule)) for fact, rule in facts]
        elif texts and (found := re.fullmatch(r"(\w+ )?\d+-\d+/(\d+|\*)", texts[0])):
            total = Const("*") if found[2] == "*" else _page("total")
            ends = (_page("offset"), Const("-"), call("plus", _page("end"), -1), Const("/"), total)
            facts = [("range", Choice(_page("rows"), Concat((Const(found[1] or ""), *ends)), NOT_KNOWN))]
        elif any("?" in each or "/" in each for each in texts):
            url = _page("url") if "://" in texts[0] else call("after", _page("url"), self.origin)
            facts += [("self", url), *addresses(self.listing, url)]
        blanks = [value for value in values if not value and (value is not False or any(texts))][:1]
        for fact, rule in facts:
            holder = str(place[-2]) if len(place) > 1 and fact in _ONLY_IF else ""
            named = name in (fact, f"{fact}s") or states_fact(name, fact) or states_fact(holder, fact)
            cost = (0.5 * (name == "count" and fact == "length") if named else priors.UNNAMED) + 2 * (rule == NOT_KNOWN)
            if values or named:  # A capture may keep a header's name but not its value.
                yield Proposal(rule, cost + 0.25 * (fact in _ONLY_IF))
            for blank in blanks:
                yield Proposal(
                    Choice(_ONLY_IF.get(fact, _page("rows")), rule, Const(blank)), cost + (fact not in _ONLY_IF)
                )
                yield from [Proposal(Choice(_page("rows"), rule, Const(blank)), cost + 1)] if fact == "cursor" else ()

    def usual_blank(self, history: History) -> Json:
        """How an empty list is written, judged by the application's other lists."""
        routes = [each for each in history.routes if each.mode == "list" and each.top and each.top.path[0] != "*"]
        left_out = any(each.data == {} for route in routes for each in route.successes)
        return ABSENT if left_out and self.behaviour.route in routes else []


def addresses(listing: Listing, url: Expr) -> Iterator[tuple[str, Expr]]:
    """The ways in which the address of another page may be written, each with which page it is."""
    names = {each.role: name[6:] for name, each in listing.parameters.items() if name.startswith("query.")}
    sized = [url, *([call("with_query", url, names["size"], _page("size"))] if "size" in names else ())]
    start, last = Const(listing.first_page), call("plus", _LAST_PAGE, listing.first_page - 1)
    places: dict[str, dict[str, Expr]] = {
        "page": {"next": _page("next"), "previous": _page("previous"), "first": start, "last": last},
        "offset": {"next": _page("end"), "previous": _page("previous_offset"), "first": Const(0)},
        "cursor": {"next": CURSOR},
    }
    for role, name in (each for each in names.items() if each[0] in places):
        for (fact, value), base, order in product(places[role].items(), sized, ("kept", "sorted")):
            yield fact, call("with_query", base, name.replace(".", "[") + "]" * name.count("."), value, order)
            if fact in ("previous", "first"):  # The first page may go without a number.
                bare = Choice(Compare("==", value, places[role]["first"]), Const(None), value)
                yield fact, call("with_query", base, name, bare, order)


def link_header(listing: Listing, samples: list[Sample]) -> Expr | None:
    """Clients page by the Link header, so it is rebuilt for the next and previous pages, though not to the letter."""
    links = " ".join(first(each.exchange.transaction.response_headers, "link") or "" for each in samples)
    ways = dict(reversed(list(addresses(listing, _page("url")))))
    if not re.search('rel="?(next|prev)', links) or "next" not in ways:
        return None
    onward = Concat((Const("<"), ways["next"], Const('>; rel="next"')))
    if "previous" not in ways:
        return Choice(MORE, onward, Const(ABSENT))
    back = Concat((Const("<"), ways["previous"], Const('>; rel="prev"')))
    both = Concat((*back.pieces[:2], Const('>; rel="prev", <'), *onward.pieces[1:]))
    return Choice(MORE, Choice(EARLIER, both, onward), Choice(EARLIER, back, Const(ABSENT)))


def share_page_addresses(operations: list[Operation]) -> None:
    """A list that never had a next or a previous page writes the way there as the application's other lists do."""
    lists = [(each.listing, each.reply) for each in operations if each.listing and each.reply]
    choices = ((listing, node) for listing, reply in lists for node in reply.body.walk() if isinstance(node, Choice))
    shown = {
        node: _paging(listing) for listing, node in choices if node.condition in (MORE, EARLIER) and node.then.paths()
    }
    for listing, reply in lists:
        for known in (each for each, paging in shown.items() if paging == _paging(listing)):
            reply.body = reply.body.replaced(Choice(known.condition, NOT_KNOWN, known.otherwise), known)


def _paging(listing: Listing) -> set[str]:
    return {name for name, each in listing.parameters.items() if each.role in ("page", "offset", "cursor")}
