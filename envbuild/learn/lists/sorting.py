"""Which parameters sort a list: the hypothesis under which the recorded orders are cheapest to explain."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar

from envbuild.environments.engine.ordering import order_text
from envbuild.environments.engine.queries import is_descending, sort_words, value_named
from envbuild.environments.model import Parameter
from envbuild.learn.lists.fit import Fit
from envbuild.learn.lists.orders import Orders, Run
from envbuild.learn.lists.samples import Sample, cites, distinct
from envbuild.learn.priors import lists as priors
from envbuild.learn.synthesis.solve import solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.names import words
from envbuild.rules.values import as_text

_MOST_RIVALS = 4
Option = TypeVar("Option", bound=str)
Group = tuple[str, str]  # the parameter that decides the order, and its word; both empty for the list's own order


class Sorting:
    """The orders of a route's lists, by one hypothesis about its parameters."""

    def __init__(self, orders: Orders, parameters: dict[str, Parameter], samples: list[Sample]) -> None:
        self.parameters, self.shows_default_way = parameters, False
        self.runs: dict[Group, list[Run]] = defaultdict(list, {("", ""): []})
        for sample in samples:
            self._add(sample)
        self.rivals = {group: orders.rank(runs, group[1]) for group, runs in self.runs.items()}
        self.known = {group: rivals for group, rivals in self.rivals.items() if rivals[0].rule.order}
        self.cost = sum(rivals[0].cost for rivals in self.known.values())
        self.unordered = {each for group in self.runs.keys() - self.known for each, _ in self.runs[group]}

    def verdict(self, sample: Sample) -> bool | None:
        return sample not in self.unordered or None

    def _add(self, sample: Sample) -> None:
        sent = {self.parameters[name].role: name for name in sample.terms if name in self.parameters}
        direction = next((each for each in self.parameters.values() if each.role == "direction"), None)
        way = None
        if direction and "direction" in sent:
            word = sample.terms[sent["direction"]]
            way = is_descending(direction.values.get(as_text(word), word))
        if any(name not in self.parameters for name in sample.terms):
            return  # A parameter of unknown effect may have done anything to the order.
        if name := sent.get("sort"):
            if len(asked := sort_words(sample.terms[name], name)) == 1:
                self.shows_default_way |= way is None and asked[0][1] is None and len(sample.rows) > 1
                unstated = way if way is not None else bool(direction and direction.default == "desc")
                self.runs[name, asked[0][0]].append((sample, unstated if asked[0][1] is None else asked[0][1]))
        else:
            own = (name for name in sample.terms if self.parameters[name].order is not None)
            self.runs[next(own, ""), ""].append((sample, way))


def learn_sorting(fit: Fit) -> None:
    orders, listing = Orders(fit), fit.listing
    samples = distinct(fit.samples)
    roles = {name: sorted(_roles(fit, name), key=lambda each: each.cost) for name in fit.uses}
    chosen = {name: held[0] for name, held in roles.items() if held}
    sorting = Sorting(orders, listing.parameters | {name: each.rule for name, each in chosen.items()}, samples)
    for name in sorted(chosen, key=lambda each: chosen[each].cost):
        # A parameter that no name suggests is tried only for an order that is not explained otherwise.
        options = [each for each in roles[name] if sorting.unordered or each.cost < 0] or [chosen[name]]
        trials = [(Sorting(orders, sorting.parameters | {name: each.rule}, samples), each.cost) for each in options]
        proposals = [Proposal(trial, cost + trial.cost) for trial, cost in trials]
        sorting = solve(Task(samples, proposals, Sorting.verdict, lambda each: priors.PAIR_STAKE * len(each.rows)))[
            0
        ].rule
    _state(fit, sorting)


def _roles(fit: Fit, name: str) -> Iterator[Proposal[Parameter]]:
    """What a parameter may do to the order, beside what it was found to do to the choice of rows."""
    known, uses = fit.listing.parameters.get(name), fit.uses[name]
    values, evidence = [value for _, value in uses], cites(uses)
    if known and known.role in ("filter", "query", "ignored"):
        yield Proposal(known)
        yield Proposal(known.model_copy(update={"order": []}), priors.UNNAMED)
    if (known and known.role != "ignored") or name.startswith("path."):
        return
    *holders, last = name.split(".")
    named = bool(priors.SORT_WORDS.intersection(words(name)))
    sort = Parameter(role="sort", evidence=evidence)
    if all(is_descending(each) is not None for each in values):
        spelled = not any(as_text(each).lstrip("-").isdecimal() for each in values)
        if value_named(last, fit.type.fields) and priors.SORT_WORDS.intersection(words(holders[-1])):
            yield Proposal(sort, priors.NAMED - 1)  # `sort[name]=desc` says both what to sort by and which way
        elif spelled or named:
            for default in ("asc", "desc"):
                yield Proposal(Parameter(role="direction", default=default, evidence=evidence), priors.NAMED)
    elif all(type(each) is not bool and as_text(each) not in ("true", "false") for each in values):
        asked = [word for each in values for word, _ in sort_words(each)]
        fields = all(value_named(word, fit.type.fields) for word in asked)
        if asked and (named or known):
            yield Proposal(sort, priors.NAMED if named else 5 if fields else priors.UNNAMED)
    if {as_text(each).lower() for each in values} <= {"true", "false", "1", "0"}:
        for on, off in (("desc", "asc"), ("asc", "desc")):
            meanings = {"true": on, "1": on, "True": on, "false": off, "0": off, "False": off}
            cost = priors.NAMED if priors.TURN_WORDS[on].intersection(words(last)) else priors.UNNAMED - 1
            yield Proposal(Parameter(role="direction", values=meanings, default=off, evidence=evidence), cost)


def _state(fit: Fit, sorting: Sorting) -> None:
    """Write the rivals that are left into the listing."""
    listing = fit.listing
    listing.parameters = {name: each.model_copy() for name, each in sorting.parameters.items()}
    direction = next((each for each in listing.parameters.values() if each.role == "direction"), None)
    for (name, word), runs in sorting.runs.items():
        rivals = (each.rule.order for each in sorting.known.get((name, word), ()) if each.rule.order)
        orders = list(dict.fromkeys(map(order_text, rivals)))[:_MOST_RIVALS]
        if not name:
            listing.order = orders
        elif not word:
            listing.parameters[name].order = orders
        elif orders:
            listing.parameters[name].values = listing.parameters[name].values | {word.lower(): orders}
        else:
            listing.parameters[name].never = [*listing.parameters[name].never, runs[0][0].terms[name]]
    fitting = [[each.rule for each in rivals] for rivals in sorting.known.values()]
    listing.ties = narrowest([], [[each.tie for each in rivals if each.tie] for rivals in fitting])
    collations = [[each.collation for each in rivals if each.collation] for rivals in fitting]
    listing.collations = narrowest([], collations)  # type: ignore[arg-type]
    # Where no call shows the way of a word that is sent alone, it is that of the list's own order.
    if direction and not direction.values and not sorting.shows_default_way and listing.order:
        direction.default = "desc" if listing.order[0].startswith("-") else "asc"


def narrowest(own: list[Option], others: list[list[Option]]) -> list[Option]:
    """The tie-breaks or collations that every order allows; an empty list allows any. Where they clash, its own."""
    allowed = [set(each) for each in (own, *others) if each]
    return sorted(set.intersection(*allowed)) or own if allowed else []
