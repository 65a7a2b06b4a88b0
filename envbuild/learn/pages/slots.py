"""Rules for the slots that no entity holds: counts and their plurals, echoes of the call, and what comes and goes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.codecs.bodies import parse_pairs
from envbuild.environments.model import Rule
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Exchange, source_of, spread
from envbuild.learn.fields.evidence import MOST_CITED
from envbuild.learn.pages.counts import ALL, LISTED, SOME, counts_of
from envbuild.learn.pages.pagers import AT_LEAST_ONE_PAGE, fact, paging_tests
from envbuild.learn.priors.lists import turns_pages
from envbuild.learn.structure.history import History
from envbuild.learn.synthesis.solve import close, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.expressions import (
    NOT_KNOWN,
    Choice,
    Compare,
    Concat,
    Const,
    Expr,
    Logic,
    Object,
    Path,
    agreed,
    call,
    own,
)
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, as_text

_MARGIN, _MOST_RIVALS = 0.25, 4
_COPY, _CHOICE, _CASE = 1.0, 1.0, 0.5  # in bits, beside those of `counts`
Values = dict[int, Json]  # by the number of the example


@dataclass
class SlotFitter:
    history: History
    exchanges: Sequence[Exchange]
    scopes: Sequence[Scope]
    lists: Sequence[str]  # those that `page.shown` has
    _columns: dict[Expr, list[Json]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._inputs = [
            source_of(name) for name in dict.fromkeys(name for each in self.exchanges for name in each.sent)
        ]
        this = next((each.this for each in self.scopes if each.this), None)
        fields = self.history.types[this.type].fields if this else {}
        self._copies: list[Expr] = [own(name) for name, each in fields.items() if not each.link]
        self._copies += [Logic("or", (each, Const(""))) for each in self._inputs]
        self._copies += [own(name, "path") for name in self.exchanges[0].path]
        counts = counts_of(self.history, self.scopes[0], self.lists)
        self._counts = [each for each in counts if len(set(map(repr, self._column(each.rule)))) > 1]

    def rule(self, values: Values, is_live: bool) -> Rule:
        """`is_live` says that a value belongs to an entity, so that no constant will do."""
        is_live = is_live or any(turns_pages(name) for each in values.values() for name in _query_in(each))
        expr = self._whole(values, is_live) or self._in_part(values, is_live)
        cited = [self.exchanges[at].cite for at in spread(list(values), MOST_CITED)]
        reason = "no rule explains what the page shows there" if NOT_KNOWN in expr.walk() else None
        return Rule(rule=expr, withheld=reason, support=len(values), evidence=[] if isinstance(expr, Const) else cited)

    def _whole(self, values: Values, is_live: bool = False) -> Expr | None:
        if None in values.values():
            return None
        return self._fit(values, is_live) or self._by_numbers(values) or self._unless_none(values)

    def _unless_none(self, values: Values) -> Expr | None:
        """A count of nothing may be left out, or be put in words."""
        counts = {at: each for at, each in values.items() if type(each) is str and re.search(r"\d", each)}
        others = {repr(each): each for at, each in values.items() if at not in counts}
        if not counts or len(others) != 1 or not (counted := self._fit(counts, True) or self._by_numbers(counts)):
            return None
        tests = (each.rule for each in self._counts if each.rule in counted.walk())
        fitting = (each for each in tests if all(bool(self._column(each)[at]) == (at in counts) for at in values))
        return next((Choice(each, counted, Const(*others.values())) for each in fitting), None)

    def _in_part(self, values: Values, is_live: bool) -> Expr:
        """What a page shows with no query may have a rule, even if what it shows with one has another, or none."""
        sides: tuple[Values, Values] = ({}, {})
        for at, value in values.items():
            sides[not self.scopes[at].names["query"]][at] = value
        if not all(sides) or not (plain := self._whole(sides[1], is_live)):
            return NOT_KNOWN
        asked = self._whole(sides[0], is_live or len({self.exchanges[at].transaction.query for at in sides[0]}) < 2)
        return Choice(Path("query"), asked or NOT_KNOWN, plain)

    def _fit(self, values: Values, is_live: bool) -> Expr | None:
        first = next(iter(values.values()))
        if all(type(each) is str and ANY_STAND_IN.fullmatch(each) for each in values.values()):
            return Const(first)  # Any token will do.
        if all(each == first for each in values.values()) and not is_live:
            return Const(first)

        def verdict(rule: Expr, at: int) -> bool:
            made = self._column(rule)[at]
            return made is not UNKNOWN and (made if type(first) is bool else as_text(made)) == values[at]

        texts = (
            []
            if type(first) is bool
            else [
                *(Proposal(each, _COPY) for each in self._copies),
                *self._counts,
                *self._queries(values),
                *self._echoes(values),
            ]
        )
        found = solve(Task(list(values), [*texts, *([] if is_live else self._choices(values))], verdict))
        rivals = [each.rule for each in close(found, _MARGIN)[:_MOST_RIVALS]]
        kinds = {type(self._column(each)[next(iter(values))]) for each in rivals}
        return agreed([call("text", each) for each in rivals] if len(kinds) > 1 else rivals) if found else None

    def _by_numbers(self, values: Values) -> Expr | None:
        """`7 books` is a count and a word that goes with it."""
        split = {at: re.split(r"(\d+)", each) for at, each in values.items() if type(each) is str and "=" not in each}
        lengths = {len(each) for each in split.values()}
        if len(split) < len(values) or len(lengths) > 1 or not 1 < min(lengths) < 8:
            return None
        pieces = [self._fit({at: each[place] for at, each in split.items()}, False) for place in range(min(lengths))]
        known = tuple(each for each in pieces if each and each != Const(""))
        return Concat(known) if all(pieces) and not all(isinstance(each, Const) for each in known) else None

    def _queries(self, values: Values) -> Iterator[Proposal[Expr]]:
        """A link that sorts, filters or turns the page keeps the rest of the query."""
        links = [(_query_in(value), self.scopes[at].names["query"]) for at, value in values.items()]
        for order, blanks in product(("sorted", "kept"), (True, False)) if any(link for link, _ in links) else ():
            changes: dict[str, Json] = {}
            for link, asked in links:
                changes |= {name: None for name, each in asked.items() if name not in link and (blanks or each)}
                changes |= {name: each for name, each in link.items() if asked.get(name) != each}
            cost = _COPY + _CASE * (len(changes) + (order == "kept") + (not blanks))
            turned = next((name for name, each in changes.items() if turns_pages(name) and each), None)
            for side in ("next", "previous") if turned else ():
                members = ((name, fact(side) if name == turned else Const(each)) for name, each in changes.items())
                yield Proposal(call("same_query", Object(tuple(members)), order, blanks), cost - _CASE)
            yield Proposal(call("same_query", Const(changes), order, blanks), cost)

    def _echoes(self, values: Values) -> Iterator[Proposal[Expr]]:
        """The number of the page and of all pages, and words around what was asked, such as ` for "tuba"`."""
        yield from (Proposal(fact(name), ALL) for name in ("number", "count"))
        yield Proposal(AT_LEAST_ONE_PAGE, ALL)
        for source in self._inputs:
            asked = {at: each for at in values if type(each := self._column(source)[at]) is str and each}
            if len(set(asked.values())) > 1 and len(asked) < len(values):
                longest = max(asked, key=lambda at: len(asked[at]))
                before, _, after = values[longest].partition(asked[longest])
                otherwise = next(each for at, each in values.items() if at not in asked)
                yield Proposal(
                    Choice(source, Concat((Const(before), source, Const(after))), Const(otherwise)), _COPY + _CASE
                )

    def _choices(self, values: Values) -> Iterator[Proposal[Expr]]:
        tests: list[Proposal[Expr]] = [Proposal(Path("query"), 0.5), *(Proposal(each, 0.25) for each in self._inputs)]
        tests += [
            Proposal(Compare("==", each.rule, Const(number)), each.cost - LISTED)
            for each in self._counts
            if each.cost < SOME  # Among so many, one is 1 by chance.
            for number in (0, 1)
        ]
        tests += paging_tests()
        asked = {(source, value) for source in self._inputs for value in self._column(source) if type(value) is str}
        tests += [Proposal(Compare("==", source, Const(value)), 0.5) for source, value in sorted(asked, key=repr)]
        if not all(type(each) is str and each.isdecimal() for each in values.values()):  # A third number may follow.
            tests += [Proposal(each, 0.5) for each in self._copies if isinstance(each, Path) and each.root == "this"]
        for test in tests:
            sides: tuple[list[Json], list[Json]] = ([], [])
            for at, value in values.items():
                sides[not self._column(test.rule)[at]].append(value)
            # Any two values are told apart by something, so texts need a second example on one side at least.
            if all(sides) and (len(values) > 3 or type(sides[0][0]) is bool or "query" in repr(test.rule)):
                yield Proposal(Choice(test.rule, Const(sides[0][0]), Const(sides[1][0])), _CHOICE + test.cost)
        for source in (each for each in self._copies if any(path.root == "query" for path in each.paths())):
            cases = {as_text(self._column(source)[at]): value for at, value in values.items()}
            table: Expr = NOT_KNOWN
            for case, value in cases.items():
                table = Choice(Compare("==", source, Const(case)), Const(value), table)
            yield Proposal(table, _CHOICE + _CASE * len(cases))

    def _column(self, expr: Expr) -> list[Json]:
        if expr not in self._columns:
            self._columns[expr] = [expr.evaluate(each) for each in self.scopes]
        return self._columns[expr]


def _query_in(value: Json) -> dict[str, str]:
    return dict(parse_pairs(value.removeprefix("?"))) if type(value) is str and "=" in value else {}
