"""Find the orders that some lists are in, from the pairs of rows that they put one before the other."""

from collections.abc import Iterable, Iterator
from itertools import pairwise, product
from typing import NamedTuple

from envbuild.environments.engine import ordering
from envbuild.environments.engine.ordering import COLLATIONS, TIES, Order, SortKey, parse_order
from envbuild.environments.engine.queries import value_named
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread
from envbuild.learn.lists.fit import Fit
from envbuild.learn.lists.samples import Sample
from envbuild.learn.priors import lists as priors
from envbuild.learn.priors.names import is_name_like, related
from envbuild.learn.structure.lifetimes import serial
from envbuild.learn.synthesis.solve import Candidate, close, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.expressions import own
from envbuild.rules.values import UNKNOWN, Ref

WRITTEN = "written_order"  # a hidden field that numbers the writes
_MOST_PAIRS, _MOST_CUT_OFF, _MOST_FIRST_KEYS = 400, 100, 24
_MOST_FURTHER_KEYS, _MOST_RIVALS = 3, 8
Run = tuple[Sample, bool | None]  # a list, and whether the call asks that it descend


class Pair(NamedTuple):
    sample: Sample
    rows: tuple[Ref, Ref]
    way: bool | None
    stake: float


class Ordering(NamedTuple):
    order: Order  # empty where the order is not known
    collation: str = ""  # empty where it compares no text
    tie: str = ""  # empty where equal rows come in any order


Rivals = list[Candidate[Ordering, Pair]]


class Orders:
    def __init__(self, fit: Fit) -> None:
        self.fit, self.subjects, self._entity = fit, fit.subjects, fit.subjects.history.entity
        self._columns: dict[tuple[Sample, str], tuple[dict[Ref, Json], bool]] = {}
        self._ranked: dict[tuple[object, ...], Rivals] = {}
        firsts = {each: fit.tests(each) for each in fit.samples if each.offset == 0 and fit.filters_rightly(each)}
        self._cut_off = {each: each.passing(tests or [])[:_MOST_CUT_OFF] for each, tests in firsts.items()}

    def rank(self, runs: list[Run], word: str = "") -> Rivals:
        """The cheapest ordering and its close rivals: for the lists sorted by a word, or for those that name none."""
        if (key := (word, *runs)) not in self._ranked:
            pairs = self._pairs(runs)

            def judged(proposals: Iterable[Proposal[Ordering]]) -> Rivals:
                return solve(Task(pairs, proposals, lambda *each: self._verdict(word, *each), lambda each: each.stake))

            borrowed = list(self._borrowed(word))
            loose = judged([Proposal(Ordering(()), priors.NO_ORDER), *self._keys(word, pairs), *borrowed])
            tied = judged(self._tie_breaks([each for each in loose if each.rule.order][:_MOST_FIRST_KEYS], pairs))
            ranked = sorted(tied + loose, key=lambda each: each.cost)
            for _ in range(_MOST_FURTHER_KEYS):
                further = judged(self._further_keys(ranked[0], pairs))[:_MOST_RIVALS]
                if not further or further[0].cost >= ranked[0].cost:
                    break
                ranked = sorted(ranked + further, key=lambda each: each.cost)
            rivals = close(ranked, priors.MARGIN)
            # A list under a parent is often not sorted at all, and no other list can tell that.
            if ranked[0].rule.order in {each.rule.order for each in borrowed}:
                rivals += [each for each in loose if each.rule.order == parse_order("#") and each not in rivals]
            self._ranked[key] = rivals
        return self._ranked[key]

    def _pairs(self, runs: list[Run]) -> list[Pair]:
        pairs: dict[object, Pair] = {}
        for sample, way in (each for each in runs if each[0].rows):
            later = ((sample.rows[-1], ref) for ref in self._cut_off.get(sample, ()))
            for rows in (*pairwise(sample.rows), *later):
                age = sum(t < sample.exchange.t for ref in rows for t in self._entity(ref).write_times)
                pairs.setdefault((rows, way, age), Pair(sample, rows, way, priors.PAIR_STAKES[rows[1] in sample.shown]))
        return spread(list(pairs.values()), _MOST_PAIRS)

    def _keys(self, word: str, pairs: list[Pair]) -> Iterator[Proposal[Ordering]]:
        for name in self._sortable(word):
            told = [self._column(pair.sample, name)[0][ref] for pair in pairs for ref in pair.rows]
            differs = any(UNKNOWN is not a != b is not UNKNOWN for a, b in zip(told[::2], told[1::2], strict=True))
            if told and not differs and self._cost(name, False, word) > priors.NAMED:
                continue  # The lists say nothing of a key that never differs within one of them.
            textual = any(type(each) is str for each in told) and not self.subjects.is_time(name)
            blanks = (False, True)[: 1 + self.subjects.has_blanks(name)]
            for descending, high, collation in product((False, True), blanks, COLLATIONS if textual else [""]):
                cost = self._cost(name, descending, word) + 2 * (collation == "letters")
                yield Proposal(Ordering((SortKey(name, descending, high),), collation), cost)

    def _borrowed(self, word: str) -> Iterator[Proposal[Ordering]]:
        """A list under a parent is seldom long enough to show all the keys that the type's other lists do."""
        for text, collation in product(self.fit.usual.long_orders if not word else (), COLLATIONS):
            yield Proposal(Ordering(parse_order(text), collation), priors.CONVENTION + 2 * (collation == "letters"))

    def _tie_breaks(self, firsts: Rivals, pairs: list[Pair]) -> Iterator[Proposal[Ordering]]:
        """For the keys that no pair refutes: the order of creation, or a likely second key, among their equals."""
        seconds = [each for each in self._keys("", pairs) if each.cost <= 3 and each.rule.order[0].name != "#"]
        for first in firsts:
            (order, collation, _), open_ = first.rule, sum(pair.stake for pair in pairs if pair not in first.explained)
            yield from (Proposal(Ordering(order, collation, tie), first.cost - open_) for tie in TIES)
            for second in seconds if open_ > 3 and first.explained else ():
                if not collation or second.rule.collation in ("", collation):
                    both = Ordering(order + second.rule.order, collation or second.rule.collation)
                    yield Proposal(both, first.cost - open_ + 2 + max(second.cost, 0))

    def _further_keys(self, best: Candidate[Ordering, Pair], pairs: list[Pair]) -> Iterator[Proposal[Ordering]]:
        """Where the best order leaves many equal rows, any key that no pair of those refutes."""
        (order, collation, tie), open_ = best.rule, [pair for pair in pairs if pair not in best.explained]
        at_stake = sum(pair.stake for pair in open_)
        if not order or tie or at_stake <= 2 * priors.NO_ORDER:
            return
        keys = Task(open_, self._keys("", open_), lambda *each: self._verdict("", *each), lambda each: each.stake)
        for each in solve(keys)[:_MOST_RIVALS]:
            if not collation or each.rule.collation in ("", collation):
                size = each.cost - sum(pair.stake for pair in open_ if pair not in each.explained)
                both = Ordering(order + each.rule.order, collation or each.rule.collation)
                yield Proposal(both, best.cost - at_stake + max(size, 0))

    def _sortable(self, word: str) -> list[str]:
        """The plain fields, a tree of names, and what a sort word may mean of a link or of a map."""
        type_, held = self.fit.type, self.subjects.held
        names = [name for name in held if not any(isinstance(each, list | dict) for each in held[name])]
        for link, target in (each for each in type_.links() if not type_.fields[each[0]].many):
            names += [f"{link}>{name}" for name in held if target is type_ and is_name_like(name)]
            theirs = (f"{link}.{each}" for each in target.fields if is_name_like(each) or each in priors.POSITION_WORDS)
            names += [link, *theirs] if not word or related(word, link) else []
        extra = (each for each in (WRITTEN, word) if each not in names and value_named(each, type_.fields))
        return ["#", *names, *(each for each in extra if each == WRITTEN or "." in each)]

    def _cost(self, name: str, descending: bool, word: str) -> float:
        if word and (name == word or value_named(word, self.fit.type.fields) == own(name)):
            return priors.NAMED + 3 * descending
        subjects, doubt = self.subjects, self.subjects.doubt(name)
        usual = priors.key_costs(name, subjects.is_time(name) or name == WRITTEN, subjects.varies(name))[descending]
        if not word:
            convention = priors.CONVENTION * ("-" * descending + name in self.fit.usual.orders)
            prose = priors.PROSE * (name in priors.PROSE_FIELDS)
            return usual + doubt + subjects.has_blanks(name) + convention + prose
        alike = priors.word_cost(word, name, descending)
        return doubt + (priors.IDLE + usual if alike is None else alike)

    def _column(self, sample: Sample, name: str) -> tuple[dict[Ref, Json], bool]:
        if (sample, name) not in self._columns:
            refs = [*sample.rows, *self._cut_off.get(sample, ())]
            values = ordering.sort_values(sample.scope, refs, name)
            self._columns[sample, name] = dict(zip(refs, values, strict=True)), ordering.is_numeric(values)
        return self._columns[sample, name]

    def _verdict(self, word: str, rule: Ordering, pair: Pair) -> bool | None:
        """A word's order is turned when the call asks that it descend; the list's own, when it runs the other way."""
        order, collation, tie = rule
        turn = bool(order) and pair.way is not None and pair.way != (order[0].descending and not word)
        turned = tuple(key.turned(turn) for key in order)
        for key in ordering.with_tie(turned, tie) if tie else turned:
            column, numeric = self._column(pair.sample, key.name)
            if UNKNOWN in (values := [column[ref] for ref in pair.rows]):
                return None
            a, b = (ordering.comparable(each, collation or "bytes", key.blanks_high, numeric) for each in values)
            if a != b:
                # Where only the lists tell which of two was made first, that they are in that order says nothing.
                dated = any(each.born or each.dated or serial(each) for each in map(self._entity, pair.rows))
                return (a > b) == key.descending and (key.name != "#" or dated or None)
        return None
