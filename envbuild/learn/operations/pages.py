"""The facts about a page that a list's envelope and headers may state: totals, numbers and the way to the next."""

import re
from collections.abc import Iterator
from itertools import product
from urllib.parse import urlencode

from envbuild.environments.model import Listing, Operation
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import source_of
from envbuild.learn.lists.samples import Sample
from envbuild.learn.priors import lists as priors
from envbuild.learn.priors.lists import states_fact
from envbuild.learn.priors.names import related
from envbuild.learn.structure.flatten import Place
from envbuild.learn.structure.history import History
from envbuild.learn.synthesis.solve import best
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.learn.synthesis.values import Atom, ValueTask
from envbuild.rules.expressions import NOT_KNOWN, Choice, Compare, Concat, Const, Expr, Logic, Not, Object, Path, call
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, same


def _page(name: str) -> Path:
    return Path("page", tuple(name.split(".")))


MORE, EARLIER, CURSOR = _page("more"), Compare(">", _page("offset"), Const(0)), _page("cursor")
_PAST_THE_END = Logic("and", (Not(_page("rows")), EARLIER))
Examples = list[tuple[Scope, Json]]
_LAST_PAGE = Logic("or", (_page("count"), Const(1)))
_FACTS: dict[str, list[Expr]] = {name: [_page(name)] for name in ("total", "number", "size", "offset", "more")}
_FACTS |= {"pages": [_page("count"), _LAST_PAGE], "length": [call("length", _page("rows"))]}
_FACTS |= {"last": [Not(MORE)], "earlier": [EARLIER], "first": [Not(EARLIER)], "empty": [Not(_page("rows"))]}
_FACTS |= {"from": [call("plus", _page("offset"), 1)], "to": [_page("end")]}
_FACTS |= {"next": [_page("next"), _page("end"), CURSOR], "previous": [_page("previous"), _page("previous_offset")]}
_FACTS |= {"cursor": [CURSOR], "start cursor": [_page("cursors.0")]}
_ONLY_IF = {"next": MORE, "cursor": MORE, "more": MORE, "previous": EARLIER}


class PageFacts:
    def __init__(self, behaviour: Behaviour, listing: Listing, samples: list[Sample]) -> None:
        self.behaviour, self.listing, self.samples = behaviour, listing, samples
        self.origin = samples[0].exchange.transaction.origin
        self.unfiltered = call("how_many", behaviour.type.name)
        self.atoms = [Atom(_page(name), name, name != "more") for name in ("total", "offset", "end", "more")]
        # An application that sorts the parameters of one address sorts those of all.
        written = (each for sample in samples for each in sample.envelope.values() if "?" in str(each))
        names = [re.findall(r"[?&]([^=&]+)=", str(each)) for each in written]
        self.order = "sorted" if any(each[1:] for each in names) and names == [*map(sorted, names)] else "kept"
        for sample in samples:
            path, query = sample.exchange.transaction.path, sample.exchange.transaction.query
            sample.scope.names["page"]["url"] = self.origin + path + (f"?{urlencode(query)}" if query else "")

    def rule(self, place: Place, task: ValueTask) -> Expr | None:
        """The fact that a place in the envelope states, if it states one."""
        site = self.behaviour.route.sites.get((*map(str, place), "*"))
        if site and site.type and any(each for each in task.targets.values() if type(each) is list):
            return NOT_KNOWN  # Entities that are sent along beside the rows depend on the rows.
        examples = [(task.table.rows[row].scope, value) for row, value in task.targets.items()]
        rule = self._fact(place, task.name, examples)
        # Past the end of a list, applications count on in ways of their own.
        within = [each for each in examples if not _PAST_THE_END.evaluate(each[0])]
        if rule is None and 0 < len(within) < len(examples) and (rule := self._fact(place, task.name, within)):
            return Choice(_PAST_THE_END, NOT_KNOWN, rule)
        return rule

    def _fact(self, place: Place, name: str, examples: Examples) -> Expr | None:
        values = [value for _, value in examples]
        constant = all(same(value, values[0]) for value in values)
        unseen = self._counting_unseen(examples)

        def verdict(rule: Expr | None, at: int) -> bool | None:
            value = UNKNOWN if rule is None else rule.evaluate(examples[at][0])
            if value is UNKNOWN or same(value, values[at]):
                return value is not UNKNOWN or (constant and rule is None) or None
            if rule == self.unfiltered and at in unseen:
                return None
            # A cursor of envbuild's own making only has to be there when the recorded one was.
            stands_in = rule is not None and CURSOR in rule.walk() and type(value) is type(values[at]) is str
            return None if stands_in and len(str(value)) > 8 < len(values[at]) else False

        proposals: list[Proposal[Expr | None]] = [Proposal(None, 3)]
        if not (objects := [each for each in examples if type(each[1]) is dict]):
            proposals += self._proposals(place, name, examples)
        for field in (each for each in self.behaviour.type.fields if related(name, each)):  # as in `status_counts`
            proposals.append(Proposal(call("tally" if objects else "add_up", _page(f"matching.{field}")), 3.5))
        for fact in (each for each in ("next", "previous") if objects and states_fact(name, each)):
            inner = {key: [(scope, held.get(key, ABSENT)) for scope, held in objects] for key in objects[0][1]}
            members = Object(tuple((key, self._fact((*place, key), key, inner[key]) or NOT_KNOWN) for key in inner))
            blank = next((each for each in values if type(each) is not dict), UNKNOWN)
            proposals.append(Proposal(Choice(_ONLY_IF[fact], members, Const(blank))))
        rule = best(Task(range(len(values)), proposals, verdict, lambda at: 2 if constant else 4))
        # If no example had a next page, how one is written is not known.
        if isinstance(rule, Choice) and constant and not values[0] and rule.then != CURSOR:
            return Choice(rule.condition, NOT_KNOWN, rule.otherwise)
        return rule

    def _counting_unseen(self, examples: Examples) -> set[int]:
        """Where filtered lists bear out a count of all entities, the few that also count some that no answer showed."""
        counts = [(scope, value, self.unfiltered.evaluate(scope)) for scope, value in examples if type(value) is int]
        borne_out = {value for scope, value, known in counts if value == known != _page("total").evaluate(scope)}
        if len(borne_out) < 2 or len(counts) < len(examples):
            return set()
        higher = {at for at, (_, value, known) in enumerate(counts) if value > known}
        return higher if len(higher) <= len(examples) / 4 else set()

    def _proposals(self, place: Place, name: str, examples: Examples) -> Iterator[Proposal[Expr | None]]:
        values = [value for _, value in examples]
        # A parameter without other effect may ask for the fact.
        idle = (source_of(name) for name, each in self.listing.parameters.items() if each.role == "ignored")
        flags = {call("flag", each): [value for scope, value in examples if each.evaluate(scope)] for each in idle}
        asks = [flag for flag, stated in flags.items() if stated and ABSENT not in stated]
        facts = [(fact, rule) for fact, rules in _FACTS.items() for rule in rules]
        facts += [(key, _page(f"rows.{key}")) for key in self.behaviour.type.keys]
        facts += [("total", self.unfiltered)]
        # A constant may be shown only while there is a next page.
        facts += [("more", Const(value)) for value in values if type(value) is str and values.count(value) > 1][:1]
        texts = [value for value in values if type(value) is str and value]
        if texts and all(each.isdecimal() for each in texts):
            facts = [(fact, call("text", rule)) for fact, rule in facts]
        elif texts and (found := re.fullmatch(r"(\w+ )?\d+-\d+/(\d+|\*)", texts[0])):
            total = Const("*") if found[2] == "*" else _page("total")
            ends = (_page("offset"), Const("-"), call("plus", _page("end"), -1), Const("/"), total)
            facts = [("range", Choice(_page("rows"), Concat((Const(found[1] or ""), *ends)), NOT_KNOWN))]
        elif any("?" in each or "/" in each for each in texts):
            url = _page("url") if "://" in texts[0] else call("after", _page("url"), self.origin)
            facts += [("self", url), *addresses(self.listing, url, self.order)]
            # A route that is asked with and without its last slash may always write one of the two.
            asked = {each.exchange.transaction.path for each in self.samples}
            if len(asked) > len({each.rstrip("/") for each in asked}):
                slashed = call("with_slash", url, texts[0].partition("?")[0].endswith("/"))
                facts += [("self", slashed), *addresses(self.listing, slashed, self.order)]
        blanks = [value for value in values if not value and (value is not False or any(texts))][:1]
        for fact, rule in facts:
            holder = str(place[-2]) if len(place) > 1 and fact in _ONLY_IF else ""
            named = states_fact(name, fact) or states_fact(holder, fact)
            # `count` is more often the total, and a member of `next` is named for itself before it is for that.
            cost = 0.5 * (fact == "length" or not states_fact(name, fact)) if named else priors.UNNAMED
            if values or named:  # A capture may keep a header's name but not its value.
                yield Proposal(rule, cost + 0.25 * (fact in _ONLY_IF))
            conditions = [
                *filter(None, [_ONLY_IF.get(fact), asks and Logic("or", (*asks, Const(False)))]),
                _page("rows"),
            ]
            for blank, condition in product(blanks, conditions):
                yield Proposal(Choice(condition, rule, Const(blank)), cost + (condition == _page("rows")))

    def with_cursors(self, shown: Expr) -> Expr:
        """The rows, each with its cursor if it stands in an edge that holds one."""
        for sample in (each for each in self.samples if type(each.scope.names["page"]["cursors"]) is list):
            edges = [each.holder for each in sample.exchange.sightings if each.site is self.behaviour.route.top]
            for name in edges[0] if edges and type(edges[0]) is dict else ():
                if [each.get(name) for each in edges] == sample.scope.names["page"]["cursors"]:
                    return call("beside", shown, name, _page("cursors"))
        return shown

    def usual_blank(self, history: History) -> Json:
        """How an empty list is written, judged by the application's other lists."""
        routes = [each for each in history.routes if each.mode == "list" and each.top and each.top.path[0] != "*"]
        left_out = any(each.data == {} for route in routes for each in route.successes)
        return ABSENT if left_out and self.behaviour.route in routes else []


def addresses(listing: Listing, url: Expr, likelier: str = "kept") -> Iterator[tuple[str, Expr]]:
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
        bases = sized[::-1] if role == "offset" else sized  # An offset is seldom written without its size.
        for (fact, value), base, order in product(
            places[role].items(), bases, dict.fromkeys([likelier, "kept", "sorted"])
        ):
            yield fact, call("with_query", base, name.replace(".", "[") + "]" * name.count("."), value, order)
            if fact in ("previous", "first"):  # The first page may go without a number.
                bare = Choice(Compare("==", value, places[role]["first"]), Const(None), value)
                yield fact, call("with_query", base, name, bare, order)


def share_page_addresses(operations: list[Operation]) -> None:
    """A list that never had a next or a previous page writes the way there, and ends, as the other lists do."""
    lists = [(each.listing, each.reply) for each in operations if each.listing and each.reply]
    choices = ((listing, node) for listing, reply in lists for node in reply.body.walk() if isinstance(node, Choice))
    shown = {node: paging_of(listing) for listing, node in choices if node.condition in (MORE, EARLIER)}
    for listing, reply in lists:
        ends = (each.beyond for each, _ in lists if each.beyond and paging_of(each) == paging_of(listing))
        listing.beyond = listing.beyond or next((each for each in ends if not each.body.paths()), None)
        for known in (each for each, paging in shown.items() if each.then.paths() and paging == paging_of(listing)):
            reply.body = reply.body.replaced(Choice(known.condition, NOT_KNOWN, known.otherwise), known)


def paging_of(listing: Listing) -> set[str]:
    return {name for name, each in listing.parameters.items() if each.role in ("page", "offset", "cursor")}
