"""Which parameters page a list, judged by how the recorded pages lie against one another."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from envbuild.environments.engine.listing import Plan, plan_page
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.model import Listing, Parameter, Role
from envbuild.jsontypes import Json
from envbuild.learn.lists.cursors import givers
from envbuild.learn.lists.fit import Fit
from envbuild.learn.lists.samples import Sample, distinct
from envbuild.learn.priors import lists as priors
from envbuild.learn.priors.lists import states_fact
from envbuild.learn.synthesis.solve import best, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.names import words
from envbuild.rules.values import as_text

ROLES: tuple[Role, ...] = ("size", "page", "offset", "cursor")
_MOST_PER_ROLE = 3


class Windows:
    """Where each sample's rows lie in its whole list, by one hypothesis about the parameters."""

    def __init__(self, listing: Listing, samples: list[Sample]) -> None:
        self.listing = listing
        roles = {name: str(each.role) for name, each in listing.parameters.items() if each.role in ROLES}
        self.asked = {one: {roles[each[0]]: each for each in one.terms.items() if each[0] in roles} for one in samples}
        rest = {one: [each for each in one.terms.items() if each[0] not in roles] for one in samples}
        self.question = {one: repr(sorted(terms)) for one, terms in rest.items()}
        self.unsized = [each for each in samples if "size" not in self.asked[each]]
        self.longest = max((len(each.rows) for each in self.unsized), default=0)
        self.sizes: dict[Sample, int | None] = dict.fromkeys(samples)
        self.offsets: dict[Sample, int | None] = dict.fromkeys(samples)
        self._mates: dict[object, list[Sample]] = defaultdict(list)
        pages = {one: page for name in roles if roles[name] == "cursor" for one, page in givers(samples, name).items()}
        for sample in samples:
            self._mates[self.question[sample], sample.era].append(sample)
            plan = Plan(size=listing.size or self.longest or None)
            try:
                plan_page(plan, listing, self.asked[sample])
            except Refusal:
                continue
            self.sizes[sample] = plan.size if "size" in self.asked[sample] else listing.size
            if plan.cursor is None:
                self.offsets[sample] = plan.offset
            elif (given := pages.get(sample)) and (start := self.offsets[given[0]]) is not None:
                # Rows that came or went since the cursor was given may lie before it.
                self.offsets[sample] = start + given[1] if given[0].pool == sample.pool else None

    def mates(self, sample: Sample) -> list[tuple[Sample, int]]:
        """The other pages of the same list, each with its offset."""
        others = (each for each in self._mates[self.question[sample], sample.era] if each.terms != sample.terms)
        return [(each, start) for each in others if (start := self.offsets[each]) is not None]

    def verdict(self, sample: Sample) -> bool | None:
        """False if the page clashes with another of its list; True if the paging accounts for where it lies."""
        size, offset = self.sizes[sample], self.offsets[sample]
        full = len(sample.rows) == size
        borne_out = full and len({size for each, size in self.sizes.items() if size == len(each.rows)}) > 1
        if offset is None or (size is not None and len(sample.rows) > size):
            return borne_out or None if offset is None and "cursor" in self.asked[sample] else False
        places, end = {row: at for at, row in enumerate(sample.rows, offset)}, offset + len(sample.rows)
        for mate, start in self.mates(sample):
            shared = ((at, row) for at, row in enumerate(mate.rows, start) if row in places or offset <= at < end)
            if any(places.get(row) != at for at, row in shared):
                return False
            reach = start + len(mate.rows)
            borne_out |= (full and start <= end < reach) or (start < offset <= reach and end > offset)
        return borne_out or None

    def usual_size(self) -> int | None:
        """The rows on a page when the call does not say, if some list was cut there or an envelope states it."""
        for each in (each for each in self.unsized if len(each.rows) == self.longest > 0):
            end = (self.offsets[each] or 0) + self.longest
            continued = any(mate.rows and start + len(mate.rows) > end for mate, start in self.mates(each))
            alike = (other for other, asked in self.question.items() if asked == self.question[each])
            pushed_off = self.longest in priors.USUAL_SIZES and any(other.shown & {*each.left_out} for other in alike)
            if each.total > end if each.total is not None else continued or pushed_off or _promises_more(each):
                return self.longest
        members = ((place, value, len(each.rows)) for each in self.unsized for place, value in each.envelope.items())
        sizes = ((place, int(value), rows) for place, value, rows in members if _is_count(value))
        stated = {size for place, size, rows in sizes if states_fact(place, "size") and size > rows}
        return min(stated) if len(stated) == 1 and min(stated) >= max(self.longest, 1) else None


def learn_paging(fit: Fit) -> None:
    samples = distinct(fit.samples)
    options = [[{}, *_choices(fit, role)] for role in ROLES if not fit.counting]
    proposals = []
    for choice in product(*options):
        roles = {name: role for role, costs in zip(ROLES, choice, strict=False) for name in costs}
        cost = sum(each for costs in choice for each in costs.values())
        for first in (fit.usual.first_page, 1 - fit.usual.first_page)[: 1 + ("page" in roles.values())]:
            listing = Listing(parameters={name: _parameter(fit, name, roles[name]) for name in roles}, first_page=first)
            if len(roles) == sum(map(len, choice)):
                proposals.append(Proposal(Windows(listing, samples), cost + (first != fit.usual.first_page)))
    task = Task(samples, proposals, Windows.verdict, lambda each: priors.PAGE_STAKES[len(each.rows) > 1], miss=3)
    fit.listing = listing = solve(task)[0].rule.listing
    windows = Windows(listing, fit.samples)
    fit.total_place = _total_place(fit, windows)
    state_totals(fit, fit.samples)
    listing.size = None if fit.counting else windows.usual_size()
    listing.longest = None if listing.size else windows.longest
    short = (each for each in samples if len(each.rows) < (windows.sizes[each] or 0) and windows.offsets[each] == 0)
    capped = {len(each.rows) for each in short if (each.total or 0) > len(each.rows)}
    for sample, asked in ((each, size) for each in samples if (size := windows.sizes[each])):
        stated = (
            int(value) for place, value in sample.envelope.items() if states_fact(place, "size") and _is_count(value)
        )
        capped |= {size for size in stated if len(sample.rows) < size < asked}
    listing.largest = max(capped.intersection(priors.USUAL_SIZES), default=None)
    place_samples(listing, fit.samples)


def _choices(fit: Fit, role: Role) -> Iterator[dict[str, float]]:
    """The parameters that may have a role, with their costs: each alone, and with the named that never came with it."""
    costs = {name: cost for name in fit.uses if (cost := _cost(fit, name, role)) is not None}
    for name in sorted(costs, key=costs.__getitem__)[:_MOST_PER_ROLE]:
        chosen = {name: costs[name]}
        for other in (each for each in costs if costs[name] < 0 > costs[each]):
            if not any(chosen.keys() & each.terms.keys() for each, _ in fit.uses[other]):
                chosen[other] = costs[other]
        yield from ({name: costs[name]}, chosen)[: len(chosen)]


def _cost(fit: Fit, name: str, role: Role) -> float | None:
    uses, a_field, usual = fit.uses[name], fit.subjects.is_named(name), fit.usual.parameters.get(name)
    cost = priors.NAMED if usual and usual.role == role else priors.role_cost(name.partition(".")[2], role, a_field)
    texts = {as_text(value) for _, value in uses}
    if role == "cursor":
        possible = bool(givers(fit.samples, name)) or name.lower().endswith(("cursor", "token"))
    elif role == "size":  # One that no name suggests must have filled a page, and overfilled none.
        spare = [int(value) - len(each.rows) for each, value in uses if _is_count(value) and int(value)]
        filled = min(spare, default=1) == 0
        possible = all(map(_is_count, texts - priors.EVERY_ROW)) and (filled or (cost < 0 and texts != {"1"}))
    else:
        possible = all(map(_is_count, texts))
    # A field's name, or a number that is always 1, is more likely a filter or a flag.
    likely = cost < priors.UNNAMED or not (a_field or texts == {"1"})
    return cost + (role == "cursor") if possible and likely and not name.startswith("path.") else None


def _parameter(fit: Fit, name: str, role: Role) -> Parameter:
    odd = [(as_text(value), each) for each, value in fit.uses[name] if as_text(value) in priors.EVERY_ROW]
    sizes = {word: 0 if word == "0" and not sample.rows else None for word, sample in odd}
    return Parameter(role=role, values=sizes if role == "size" else {})


def _is_count(value: Json) -> bool:
    return as_text(value).isascii() and as_text(value).isdecimal() and len(as_text(value)) < 10


def _total_place(fit: Fit, windows: Windows) -> str | None:
    def verdict(place: str | None, sample: Sample) -> bool | None:
        if place is None or not _is_count(sample.envelope.get(place)):
            return None
        total, pages = int(sample.envelope[place]), [(sample, windows.offsets[sample] or 0), *windows.mates(sample)]
        reached = max((start + len(each.rows) for each, start in pages if each.rows), default=0)
        ends = 0 < len(sample.rows) < (windows.sizes[sample] or 0) and len(sample.rows) not in priors.USUAL_SIZES
        return (total == reached if ends else total >= reached) and (total in (reached, len(sample.pool)) or None)

    places = {place: None for each in fit.samples for place, value in each.envelope.items() if _is_count(value)}
    proposals: list[Proposal[str | None]] = [Proposal(None, priors.UNNAMED * fit.counting)]
    for place in (each for each in places if each != "header/content-length"):
        named = states_fact(place, "total") or (fit.counting and place in ("", "/result"))
        proposals.append(Proposal(place, priors.NAMED - ("total" in place.lower()) if named else priors.UNNAMED))
    return best(Task(distinct(fit.samples), proposals, verdict, lambda each: min(len(each.pool), 4)))


def state_totals(fit: Fit, samples: list[Sample]) -> None:
    """A total that is left out of empty lists alone is zero there."""
    omits_zero = all(fit.total_place in each.envelope for each in fit.samples if each.rows)
    for sample in samples:
        stated = sample.envelope.get(fit.total_place or "", 0 if omits_zero else None)
        sample.total = int(as_text(stated)) if fit.total_place is not None and _is_count(stated) else None


def _promises_more(sample: Sample) -> bool | None:
    """What the envelope says of further rows, if it speaks of them."""
    said = [bool(value) for place, value in sample.envelope.items() if priors.MORE_WORDS.intersection(words(place))]
    return True if 'rel="next"' in sample.envelope.get("header/link", "") else all(said) if said else None


def place_samples(listing: Listing, samples: list[Sample]) -> None:
    """Note how many rows came before each sample's, and whether more may follow."""
    windows = Windows(listing, samples)
    tells = any(map(_promises_more, samples))  # then an envelope that is silent says that no rows follow
    for sample in samples:
        size, more, length = windows.sizes[sample], _promises_more(sample), len(sample.rows)
        may_be_cut = length in priors.USUAL_SIZES and length >= windows.longest and bool(sample.left_out)
        full = length >= size if size is not None else bool(more) or may_be_cut
        sample.offset, sample.open = windows.offsets[sample], full and (bool(more) or (more is None and not tells))
