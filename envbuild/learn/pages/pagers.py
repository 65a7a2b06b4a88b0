"""Rules for the links to a list's other pages."""

from collections.abc import Iterator, Sequence

from envbuild.environments.model import Operation, Reply, Rule
from envbuild.learn.synthesis.task import Proposal
from envbuild.rules.expressions import NOT_KNOWN, Choice, Compare, Const, Expr, Logic, Object, Path, call
from envbuild.rules.scope import Scope

_SHORT_PAGER = 4
_TURNING = -0.3  # in bits: what comes and goes with the neighbouring pages is there for them
_FACTS = ("total", "count", "number", "offset", "more", "next", "previous")


def fact(*parts: str) -> Path:
    return Path("page", parts)


AT_LEAST_ONE_PAGE = Logic("or", (fact("count"), Const(1)))


def telling_paging(operation: Operation) -> Operation:
    """A list that answers with the facts of its page."""
    length = call("length", fact("rows"))  # A page is cut only for a reply that reads its rows.
    facts = Object((("length", length), *((name, fact(name)) for name in _FACTS)))
    return operation.model_copy(update={"reply": Reply(status=200, body=facts)}) if operation.listing else operation


def pager_rule(scopes: Sequence[Scope], numbers: list[list[str]]) -> Rule:
    """`numbers` are the pages that each example links to. Longer pagers than were seen may leave some out."""
    every = call("page_numbers", fact("count"), fact("number"))
    short = Compare("<=", fact("count"), Const(max(_SHORT_PAGER, *map(len, numbers))))
    for rule in (
        every,
        call("page_numbers", AT_LEAST_ONE_PAGE, fact("number")),
        Choice(Compare(">", fact("count"), Const(1)), every, Const([])),
    ):
        made = zip(map(rule.evaluate, scopes), numbers, strict=True)
        if all([str(each["id"]) for each in rows] == seen for rows, seen in made if type(rows) is list):
            return Rule(rule=Choice(short, rule, NOT_KNOWN), support=len(numbers))
    return Rule(rule=NOT_KNOWN, withheld="no rule explains which pages are linked")


def paging_tests() -> Iterator[Proposal[Expr]]:
    """Applications differ on a page past the end, so that is unknown until one was seen."""
    later, exists = fact("offset"), Compare("<", fact("offset"), fact("total"))
    sure = (
        fact("more"),
        Compare(">", fact("count"), Const(1)),
        Logic("and", (later, Logic("or", (exists, NOT_KNOWN)))),
    )
    yield from (Proposal(each, _TURNING) for each in sure)
    yield from (Proposal(each, 0.0) for each in (later, Logic("and", (later, exists))))
