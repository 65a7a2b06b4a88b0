"""Which parameters page a list, judged by how the recorded pages lie against one another."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from envbuild.environments.engine.listing import Plan, plan_page
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.model import Listing, Parameter, Role
from envbuild.jsontypes import Json
from envbuild.learn.lists.cursors import giver_of
from envbuild.learn.lists.fit import Fit
from envbuild.learn.lists.samples import Sample, Uses, cites, distinct
from envbuild.learn.priors import lists as priors
from envbuild.learn.priors.names import tail
from envbuild.learn.synthesis.solve import best
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.names import words
from envbuild.rules.values import as_text

ROLES: tuple[Role, ...] = ("size", "page", "offset", "cursor")
_MOST_PER_ROLE = 3


class Windows:
    """Where each sample's rows lie in its whole list, by one hypothesis about the parameters."""

    def __init__(self, listing: Listing, samples: list[Sample]) -> None:
        self.listing = listing
        self.names = {each.role: name for name, each in listing.parameters.items() if each.role in ROLES}
        self.sizes: dict[Sample, int | None] = {}
        self.offsets: dict[Sample, int | None] = {}
        self._mates: dict[object, list[Sample]] = defaultdict(list)
        self._unsized = [each for each in samples if self.names.get("size") not in each.terms]
        self.longest = max((len(each.rows) for each in self._unsized), default=0)
        for at, sample in enumerate(samples):
            self._place(sample, samples[:at])
            self._mates[self._question(sample)].append(sample)

    def _question(self, sample: Sample) -> tuple[str, object]:
        return repr(sorted(each for each in sample.terms.items() if each[0] not in self.names.values())), sample.era

    def _place(self, sample: Sample, earlier: list[Sample]) -> None:
        asked = {str(role): (name, sample.terms[name]) for role, name in self.names.items() if name in sample.terms}
        plan = Plan(size=self.listing.size or self.longest or None)
        try:
            plan_page(plan, self.listing, asked)
        except Refusal:
            self.sizes[sample] = self.offsets[sample] = None
            return
        self.sizes[sample] = plan.size if "size" in asked else self.listing.size
        self.offsets[sample] = plan.offset
        if plan.cursor is not None:
            giver, passed = giver_of(plan.cursor, earlier) or (sample, 0)
            self.offsets[sample] = None if (start := self.offsets[giver]) is None or not passed else start + passed

    def mates(self, sample: Sample) -> list[tuple[Sample, int]]:
        """The other pages of the same list, each with its offset."""
        others = (each for each in self._mates[self._question(sample)] if each.terms != sample.terms)
        return [(each, start) for each in others if (start := self.offsets[each]) is not None]

    def verdict(self, sample: Sample) -> bool | None:
        """False if the page clashes with another of its list; True if the paging accounts for where it lies."""
        size, offset = self.sizes[sample], self.offsets[sample]
        if offset is None:
            return None if self.names.get("cursor") in sample.terms else False
        places = {row: at for at, row in enumerate(sample.rows, offset)}
        end, borne_out = offset + len(sample.rows), False
        if size is not None and len(sample.rows) > size:
            return False
        for mate, start in self.mates(sample):
            if any(
                places.get(row) != at for at, row in enumerate(mate.rows, start) if row in places or offset <= at < end
            ):
                return False
            cut = len(sample.rows) == size and start <= end < start + len(mate.rows)
            borne_out |= cut or (start < offset <= start + len(mate.rows) and bool(sample.rows))
        filled = {size for each, size in self.sizes.items() if size == len(each.rows)}
        return True if borne_out or (size == len(sample.rows) and len(filled) > 1) else None

    def usual_size(self) -> int | None:
        """The rows on a page when the call does not say, if some list was cut there or an envelope states it."""
        for each in (each for each in self._unsized if len(each.rows) == self.longest > 0):
            end = (self.offsets[each] or 0) + self.longest
            continued = any(start + len(mate.rows) > end and mate.rows for mate, start in self.mates(each))
            alike = (other for other in self.sizes if self._question(other)[0] == self._question(each)[0])
            unexplained = self.longest in priors.USUAL_SIZES and any(other.shown & {*each.left_out} for other in alike)
            if each.total > end if each.total is not None else continued or _promises_more(each) or unexplained:
                return self.longest
        stated = {
            int(value)
            for each in self._unsized
            for place, value in each.envelope.items()
            if states_fact(place, "size") and _is_count(value)
            if not states_fact(place, "length") or int(value) > len(each.rows)
        }
        return min(stated) if len(stated) == 1 and min(stated) >= max(self.longest, 1) else None


def learn_paging(fit: Fit) -> None:
    samples = distinct(fit.samples)
    options = [[(0.0, "", fit.usual.first_page), *sorted(_options(fit, role))[:_MOST_PER_ROLE]] for role in ROLES]
    proposals = []
    for choice in product(*options) if not fit.counting else ():
        parameters = {
            name: _parameter(role, fit.uses[name]) for role, (_, name, _) in zip(ROLES, choice, strict=True) if name
        }
        if len(parameters) == sum(bool(name) for _, name, _ in choice):
            listing = Listing(parameters=parameters, first_page=choice[1][2])
            proposals.append(Proposal(Windows(listing, samples), sum(cost for cost, _, _ in choice)))
    asking = [each for each in samples if any(name in each.terms for held in options for _, name, _ in held)]
    chosen = best(
        Task(
            asking, proposals, Windows.verdict, lambda each: priors.PAGE_STAKE / (1 + 2 * (len(each.rows) < 2)), miss=3
        )
    )
    fit.listing = listing = chosen.listing if chosen else Listing()
    windows = Windows(listing, fit.samples)
    fit.total_place = _total_place(fit, windows)
    state_totals(fit, fit.samples)
    listing.size = None if fit.counting else windows.usual_size()
    listing.longest = None if listing.size else windows.longest
    short = (each for each in samples if 0 < len(each.rows) < (windows.sizes[each] or 0) and windows.offsets[each] == 0)
    listing.largest = max(
        (len(each.rows) for each in short if each.room and len(each.rows) in priors.USUAL_SIZES), default=None
    )
    place_samples(listing, fit.samples)


def _options(fit: Fit, role: Role) -> Iterator[tuple[float, str, int]]:
    """The parameters that may have a role, each with its cost and the number of the first page."""
    for name, uses in fit.uses.items():
        said = name.partition(".")[2]
        a_field, known = fit.subjects.is_named(said), priors.ROLE_WORDS[role]
        usual = name in fit.usual.parameters and fit.usual.parameters[name][1].role == role
        spelled = usual or not known.isdisjoint("".join(words(each)) for each in (said, tail(said)))
        named = spelled or (not a_field and any(tail(said).endswith(each) for each in known if len(each) > 3))
        if role == "cursor":
            given = (
                giver_of(value, [each for each in fit.samples if each.exchange.t < sample.exchange.t])
                for sample, value in uses
            )
            possible = any(given) or (named and not a_field and "after" not in said.lower())
        else:
            possible = all(
                _is_count(value) or (role == "size" and as_text(value) in priors.EVERY_ROW) for _, value in uses
            )
            possible = possible and (
                named or role != "size" or any(as_text(value) == str(len(each.rows)) for each, value in uses)
            )
        if possible and not name.startswith("path.") and (named or not a_field):
            cost = (priors.NAMED + 2 * (not spelled) if named else priors.UNNAMED) + (role == "cursor") + a_field
            firsts = (1, 0) if role == "page" else (fit.usual.first_page,)
            yield from ((cost + (first != fit.usual.first_page), name, first) for first in firsts)


def _parameter(role: Role, uses: Uses) -> Parameter:
    odd = [(sample, as_text(value)) for sample, value in uses if role == "size" and as_text(value) in priors.EVERY_ROW]
    values = {word: 0 if word == "0" and not sample.rows else None for sample, word in odd}
    return Parameter(role=role, values=values, evidence=cites(uses))


def _is_count(value: Json) -> bool:
    return as_text(value).isascii() and as_text(value).isdecimal() and len(as_text(value)) < 10


def states_fact(place: str, fact: str) -> bool:
    """Whether a member of an envelope, or a header, is named as one that states the fact."""
    name = re.sub(r"[^a-z]", "", place.rpartition("/")[2].lower())
    return fact in priors.FACT_NAMES and bool(priors.FACT_NAMES[fact].fullmatch(name))


def _total_place(fit: Fit, windows: Windows) -> str | None:
    def verdict(place: str | None, sample: Sample) -> bool | None:
        if place is None or not _is_count(sample.envelope.get(place)):
            return None if place is None or not sample.rows else False
        total, pages = int(sample.envelope[place]), [(sample, windows.offsets[sample] or 0), *windows.mates(sample)]
        reached = max((start + len(each.rows) for each, start in pages if each.rows), default=0)
        return False if total < reached else total in (reached, len(sample.pool)) or None

    places = dict.fromkeys(
        place for each in fit.samples[:3] for place, value in each.envelope.items() if _is_count(value)
    )
    proposals: list[Proposal[str | None]] = [Proposal(None, priors.UNNAMED * fit.counting)]
    for place in (each for each in places if each != "header/content-length"):
        named = states_fact(place, "total") or (fit.counting and place in ("", "/result"))
        proposals.append(Proposal(place, priors.NAMED - ("total" in place.lower()) if named else priors.UNNAMED))
    return best(Task(distinct(fit.samples), proposals, verdict, lambda each: min(len(each.pool), 4)))


def state_totals(fit: Fit, samples: list[Sample]) -> None:
    for sample in samples:
        stated = (
            sample.envelope.get(fit.total_place, None if sample.rows else 0) if fit.total_place is not None else None
        )
        sample.total = int(as_text(stated)) if _is_count(stated) else None


def _promises_more(sample: Sample) -> bool | None:
    """What the envelope says of further rows, if it speaks of them."""
    said = [
        bool(value)
        for place, value in sample.envelope.items()
        if priors.MORE_WORDS.intersection(words(place.rpartition("/")[2]))
    ]
    return True if 'rel="next"' in sample.envelope.get("header/link", "") else all(said) if said else None


def place_samples(listing: Listing, samples: list[Sample]) -> None:
    """Note how many rows came before each sample's, and whether more may follow."""
    windows = Windows(listing, samples)
    tells = any(map(_promises_more, samples))  # then an envelope that is silent says that no rows follow
    for sample in samples:
        size, more, length = windows.sizes[sample], _promises_more(sample), len(sample.rows)
        sample.offset = windows.offsets[sample]
        if more is False or (tells and more is None):
            sample.open = False
        elif size is not None:
            sample.open = length >= size
        else:
            usual = length in priors.USUAL_SIZES and length >= windows.longest and bool(sample.left_out)
            sample.open = bool(more) or usual
