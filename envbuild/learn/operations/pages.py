"""The facts about a page that a list's envelope and headers may state: totals, numbers and the way to the next."""

from collections.abc import Iterator
from urllib.parse import urlencode

from envbuild.environments.model import Listing, Operation
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.lists.samples import Sample
from envbuild.learn.priors.names import is_blank
from envbuild.learn.structure.flatten import Place
from envbuild.learn.structure.history import History
from envbuild.learn.synthesis.values import Atom, ValueTask
from envbuild.names import words
from envbuild.rules.expressions import NOT_KNOWN, Choice, Compare, Concat, Const, Expr, Logic, Not, Path, call
from envbuild.rules.values import ABSENT, UNKNOWN
from envbuild.wire import first


def _page(name: str) -> Path:
    return Path("page", tuple(name.split(".")))


MORE, EARLIER = _page("more"), Compare(">", _page("offset"), Const(0))


class PageFacts:
    def __init__(self, behaviour: Behaviour, listing: Listing, samples: list[Sample]) -> None:
        self.behaviour, self.listing = behaviour, listing
        self.atoms = [
            Atom(_page(name), name, name in ("total", "offset", "end")) for name in ("total", "offset", "end", "more")
        ]
        for sample in samples:
            transaction = sample.exchange.transaction
            sample.scope.names["page"]["url"] = transaction.origin + transaction.path + _query_text(transaction.query)

    def rule(self, place: Place, task: ValueTask) -> Expr | None:
        said = {word for step in place[-2:] for word in words(str(step))} | set(words(task.name))
        text = "".join(words(task.name))
        values = list(task.targets.values())
        candidates = list(self._candidates(text, task.name))
        if not values:  # The capture kept the header's name but not its value.
            return next((rule for rule, named in candidates if named), None)
        constant = all(value == values[0] for value in values)
        blank = next((value for value in values if is_blank(value) and value is not False), None)
        for rule, named in sorted(candidates, key=lambda each: not each[1]):
            variants = [rule, *(Choice(condition, rule, Const(blank)) for condition in (MORE, EARLIER, _page("rows")))]
            if "next" in said or "prev" in text:
                variants = [variants[1 if "next" in said else 2], rule]
            if named or not constant:
                for variant in variants:
                    if task.fits(variant, task.rows) or self._stands_in(task, variant, rule):
                        # If no example had a next page, how one is written is not known.
                        unseen = (
                            constant
                            and is_blank(values[0])
                            and isinstance(variant, Choice)
                            and rule.paths()[0].name != "cursor"
                        )
                        return (
                            Choice(variant.condition, NOT_KNOWN, variant.otherwise)
                            if unseen and isinstance(variant, Choice)
                            else variant
                        )
        return None

    def _stands_in(self, task: ValueTask, variant: Expr, rule: Expr) -> bool:
        """A cursor of envbuild's own making only has to be there when the recorded one was."""
        if rule != _page("cursor") or not any(type(value) is str and value for value in task.targets.values()):
            return False
        column = task.table.column(variant)
        return all(column[row] is UNKNOWN or bool(column[row]) == bool(value) for row, value in task.targets.items())

    def _candidates(self, text: str, name: str) -> Iterator[tuple[Expr, bool]]:
        pages = "page" in text and (
            any(word in text for word in ("total", "count", "last", "num")) and "number" not in text
        )
        plural = name.lower().endswith("pages")
        count = _page("count")
        yield (
            _page("total"),
            (any(word in text for word in ("total", "count", "found")) and not pages and "page" not in text)
            or text == "body",
        )
        yield count, pages or plural
        yield Logic("or", (count, Const(1))), pages or plural
        yield _page("number"), not plural and text in ("page", "currentpage", "pagenumber", "number", "xpage")
        yield _page("size"), any(word in text for word in ("limit", "size", "perpage"))
        yield _page("offset"), text in ("offset", "skip", "start", "startat")
        yield call("length", _page("rows")), text in ("count", "size", "length", "numberofelement", "itemcount")
        yield MORE, "more" in text or "hasnext" in text
        yield Not(MORE), text in ("last", "islast", "islastpage")
        yield EARLIER, "hasprev" in text
        yield from ((_page(f"rows.{key}"), text == key) for key in self.behaviour.type.keys)
        if any(each.role == "cursor" for each in self.listing.parameters.values()):
            yield (
                _page("cursor"),
                any(word in text for word in ("cursor", "token", "after"))
                and "prev" not in text
                and "start" not in text,
            )
        for word, number, offset in (("next", "next", "end"), ("prev", "previous", "previous_offset")):
            if word in text:
                yield from (
                    (rule, True) for rule in (_page(number), _page(offset), *addresses(self.listing, number, offset))
                )

    def usual_blank(self, history: History) -> Json:
        """How an empty list is written, judged by the application's other lists."""
        for route in history.routes:
            for exchange in route.successes if route.mode == "list" and route.top and route.top.path[0] != "*" else ():
                if (
                    not exchange.rows
                    and exchange.data == {}
                    and self.behaviour.route.top
                    and self.behaviour.route.top.path[0] != "*"
                ):
                    return ABSENT
        return []


def _query_text(query: tuple[tuple[str, str], ...]) -> str:
    return f"?{urlencode(query)}" if query else ""


def addresses(listing: Listing, number: str, offset: str) -> Iterator[Expr]:
    """The ways in which the address of a neighbouring page may be written."""
    for name, parameter in listing.parameters.items():
        value = {"page": _page(number), "offset": _page(offset), "cursor": _page("cursor")}.get(parameter.role)
        if value and name.startswith("query.") and name.count(".") == 1:
            start = Const(listing.first_page if parameter.role == "page" else 0)
            for written in (
                (Choice(Compare("==", value, start), Const(None), value), value) if number == "previous" else (value,)
            ):
                yield from (call("with_query", _page("url"), name[6:], written, order) for order in ("sorted", "kept"))


def link_header(listing: Listing, samples: list[Sample]) -> Expr | None:
    """Clients page by the Link header, so it is rebuilt for the next and previous pages, though not to the letter."""
    links = " ".join(first(each.exchange.transaction.response_headers, "link") or "" for each in samples)
    ways = [
        next(reversed(list(addresses(listing, *names))), None)
        for names in (("next", "end"), ("previous", "previous_offset"))
    ]
    if ('rel="next"' not in links and 'rel="prev"' not in links) or not ways[0] or not ways[1]:
        return None
    onward, back = (
        Concat((Const("<"), way, Const(f'>; rel="{name}"'))) for way, name in ((ways[0], "next"), (ways[1], "prev"))
    )
    both = Concat((*back.pieces[:2], Const('>; rel="prev", <'), *onward.pieces[1:]))
    return Choice(MORE, Choice(EARLIER, both, onward), Choice(EARLIER, back, Const(ABSENT)))


def share_page_addresses(operations: list[Operation]) -> None:
    """A list that never had a next or a previous page writes its address as the application's other lists do."""
    lists = [(each.listing, each.reply) for each in operations if each.listing and each.reply]
    shown = [
        node
        for _, reply in lists
        for node in reply.body.walk()
        if isinstance(node, Choice) and node.then.calls("with_query")
    ]
    for listing, reply in lists:
        written = {*addresses(listing, "next", "end"), *addresses(listing, "previous", "previous_offset")}
        for known in (each for each in shown if each.then in written):
            reply.body = reply.body.replaced(Choice(known.condition, NOT_KNOWN, known.otherwise), known)
