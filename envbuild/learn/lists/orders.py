"""Find the orders that some lists are in, from the pairs of rows that they put one before the other."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise, product
from typing import NamedTuple

from envbuild.environments.engine.ordering import COLLATIONS, TIES, Order, SortKey, comparable, is_numeric, sort_values
from envbuild.environments.engine.queries import plain_name, value_named
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread
from envbuild.learn.lists.fit import Fit
from envbuild.learn.lists.samples import Sample
from envbuild.learn.priors import lists as priors
from envbuild.learn.priors.names import is_name_like, names_a_change, related, tail
from envbuild.learn.structure.lifetimes import serial
from envbuild.learn.synthesis.solve import Candidate, close, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.names import words
from envbuild.rules.expressions import own
from envbuild.rules.values import UNKNOWN, Ref

_MOST_PAIRS, _MOST_CUT_OFF, _MOST_FIRST_KEYS = 400, 100, 6
Run = tuple[Sample, bool | None]  # a list, and whether the call asks that it descend


class Pair(NamedTuple):
    sample: Sample
    first: Ref
    second: Ref
    way: bool | None
    adjacent: bool  # or else the second was cut off after the page


@dataclass(frozen=True)
class Ordering:
    order: Order  # empty where the order is not known
    tie: str = ""  # empty where equal rows come in any order
    collation: str = "bytes"


Rivals = list[Candidate[Ordering, Pair]]


class Orders:
    def __init__(self, fit: Fit) -> None:
        self.fit, self.subjects = fit, fit.subjects
        self._columns: dict[tuple[Sample, str], tuple[dict[Ref, Json], bool]] = {}
        self._ranked: dict[tuple[object, ...], Rivals] = {}
        self._cut_off = {each: self._later_rows(each) for each in fit.samples}

    def _later_rows(self, sample: Sample) -> list[Ref]:
        tests = self.fit.tests(sample) if sample.offset == 0 and sample.room != 0 else None
        return [] if tests is None or sample.strays(tests) else sample.passing(tests)[:_MOST_CUT_OFF]

    def rank(self, runs: list[Run], word: str = "") -> Rivals:
        """The cheapest ordering and its close rivals: for the lists sorted by a word, or for those that name none."""
        if (key := (word, *runs)) not in self._ranked:
            pairs = self._pairs(runs)

            def verdict(ordering: Ordering, pair: Pair) -> bool | None:
                return self._verdict(ordering, pair, turning=bool(word))

            def judged(proposals: Iterator[Proposal[Ordering]]) -> Rivals:
                return solve(Task(pairs, proposals, verdict, lambda pair: priors.PAIR_STAKE if pair.adjacent else 0.5))

            # An unknown order explains nothing, but it beats one that chance could have made fit.
            loose = judged(chain([Proposal(Ordering(()), 3)], self._keys(word, pairs)))
            firsts = [each for each in loose if each.rule.order and (each.explained or each in close(loose, 1))]
            tied = judged(self._tie_breaks(firsts, pairs))
            rivals = close(sorted([*tied, *loose], key=lambda each: each.cost), priors.MARGIN)
            self._ranked[key] = [each for each in rivals if word or not self._repeats_creation(each.rule.order, rivals)]
        return self._ranked[key]

    def _repeats_creation(self, order: Order, rivals: Rivals) -> bool:
        """A time of creation cannot differ from the order of creation, so beside that it is no rival."""
        stamp = len(order) == 1 and self.subjects.is_time(order[0].name) and "creat" in order[0].name.lower()
        return stamp and any(each.rule.order == (SortKey("#", order[0].descending),) for each in rivals)

    def _pairs(self, runs: list[Run]) -> list[Pair]:
        pairs: dict[object, Pair] = {}
        for sample, way in (each for each in runs if each[0].rows):
            later = ((sample.rows[-1], ref, False) for ref in self._cut_off[sample])
            for first, second, adjacent in (*((*each, True) for each in pairwise(sample.rows)), *later):
                writes = (self.subjects.history.entity(ref).write_times for ref in (first, second))
                age = sum(t < sample.exchange.t for times in writes for t in times)
                pairs.setdefault((first, second, way, age), Pair(sample, first, second, way, adjacent))
        return spread(list(pairs.values()), _MOST_PAIRS)

    def _keys(self, word: str, pairs: list[Pair]) -> Iterator[Proposal[Ordering]]:
        for name, kind in self._sortable(word).items():
            told = [self._column(each.sample, name)[0][ref] for each in pairs for ref in (each.first, each.second)]
            if told and not {*map(repr, told)} - {repr(told[0]), repr(UNKNOWN)} and not related(word, name):
                continue  # The lists say nothing of a key that never differs.
            collations = list(COLLATIONS) if any(type(each) is str for each in told) and kind != "time" else [""]
            blanks = (False, True) if self.subjects.has_blanks(name) else (False,)
            for descending, high, collation in product((False, True), blanks, collations):
                key = SortKey(name, descending, high)
                cost = self._cost(key, kind, word) + 2 * (collation == "letters")
                yield Proposal(Ordering((key,), "", collation), cost)

    def _tie_breaks(self, firsts: Rivals, pairs: list[Pair]) -> Iterator[Proposal[Ordering]]:
        """For the keys that no pair refutes: the order of creation, or a second key, among their equals."""
        seconds = [each for each in self._keys("", pairs) if each.cost <= 3 and each.rule.order[0].name != "#"]
        names = list(dict.fromkeys(each.rule.order for each in firsts))[:_MOST_FIRST_KEYS]
        for first in firsts:
            order, collation = first.rule.order, first.rule.collation
            stakes = sum(priors.PAIR_STAKE if pair.adjacent else 0.5 for pair in pairs if pair not in first.explained)
            yield from (Proposal(Ordering(order, tie, collation), first.cost - stakes) for tie in TIES)
            for second in seconds if order in names and stakes > 3 and order[0].name != "#" else ():
                if second.rule.order[0].name != order[0].name and (
                    not collation or second.rule.collation in ("", collation)
                ):
                    both = Ordering(order + second.rule.order, "", collation or second.rule.collation)
                    yield Proposal(both, first.cost - stakes + 2 + max(second.cost, 0))

    def _sortable(self, word: str) -> dict[str, str]:
        """What the rows may be sorted by, each with its kind of key."""
        type_, kinds = self.fit.type, {"#": "creation"}
        for name, values in self.subjects.held.items():
            if any(isinstance(each, list | dict) or str(each).startswith(("http", "/")) for each in values[:5]):
                continue
            if self.subjects.is_time(name):
                kinds[name] = "change" if names_a_change(name) else "time"
            elif priors.POSITION_WORDS.intersection(words(name)):
                kinds[name] = "position"
            else:
                kinds[name] = "name" if is_name_like(name.partition(".")[0]) or name in type_.natural else "other"
        for link, target in (each for each in type_.links() if not type_.fields[each[0]].many):
            if target is type_:
                kinds |= {f"{link}>{name}": "name" for name in kinds if kinds[name] == "name" and ">" not in name}
            if word and related(word, link):
                theirs = (each for each in target.fields if is_name_like(each) or each in priors.POSITION_WORDS)
                kinds |= dict.fromkeys([link, *(f"{link}.{each}" for each in theirs)], "other")
        return kinds | ({word: "other"} if "." in word and value_named(word, type_.fields) else {})

    def _cost(self, key: SortKey, kind: str, word: str) -> float:
        name, fields = key.name, self.fit.type.fields
        if word and (name == word or value_named(word, fields) == own(name)):
            return priors.NAMED + 3 * key.descending
        cost = (
            priors.KEY_COSTS[kind][key.descending]
            + self.subjects.doubt(name)
            + 2 * (">" in name or tail(name) == "slug")
        )
        if not word:
            return (
                cost
                + self.subjects.has_blanks(name)
                + self.fit.usual.orders.get(str(key._replace(blanks_high=False)), 0)
            )
        alike = (
            related(word, name) or plain_name(word) in plain_name(name) or (names_a_change(word) and kind == "change")
        )
        return -2 + 3 * key.descending + self.subjects.doubt(name) if alike else 4 + cost

    def _column(self, sample: Sample, name: str) -> tuple[dict[Ref, Json], bool]:
        if (sample, name) not in self._columns:
            refs = [*sample.rows, *self._cut_off[sample]]
            values = sort_values(sample.scope, refs, name)
            self._columns[sample, name] = dict(zip(refs, values, strict=True)), is_numeric(values)
        return self._columns[sample, name]

    def _verdict(self, ordering: Ordering, pair: Pair, turning: bool) -> bool | None:
        """A word's order is turned when the call asks that it descend; the list's own, when it runs the other way."""
        if not ordering.order:
            return None
        turn = pair.way is not None and pair.way != (ordering.order[0].descending and not turning)
        keys = [key.turned(turn) for key in ordering.order]
        keys += (
            [SortKey("#", keys[0].descending if ordering.tie == "~#" else ordering.tie == "-#")] if ordering.tie else []
        )
        for key in keys:
            column, numeric = self._column(pair.sample, key.name)
            values = column[pair.first], column[pair.second]
            if UNKNOWN in values:
                return None
            a, b = (comparable(each, ordering.collation or "bytes", key.blanks_high, numeric) for each in values)
            if a != b:
                return (a > b) == key.descending and (key.name != "#" or self._is_dated(pair) or None)
        return None

    def _is_dated(self, pair: Pair) -> bool:
        """Whether anything but the lists themselves tells which of the two was made first."""
        entities = map(self.subjects.history.entity, (pair.first, pair.second))
        return any(each.born is not None or each.dated or serial(each) is not None for each in entities)
