"""Which parameters sort a list: the hypothesis under which the recorded orders are cheapest to explain."""

from collections import defaultdict
from collections.abc import Iterator

from envbuild.environments.engine.ordering import narrowest, order_text, with_tie
from envbuild.environments.engine.queries import is_descending, sort_words, value_named
from envbuild.environments.model import Parameter
from envbuild.learn.lists.fit import Fit
from envbuild.learn.lists.orders import WRITTEN, Orders, Run
from envbuild.learn.lists.samples import Sample, distinct
from envbuild.learn.priors import lists as priors
from envbuild.learn.priors.names import is_word
from envbuild.learn.structure.history import START, LearnedField
from envbuild.learn.synthesis.solve import solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.names import words
from envbuild.rules.values import as_text

_MOST_RIVALS = 4
# A group of lists is named by the parameter that decides their order, and its word.
_PLAIN, _FILTERED = ("", ""), ("*", "")  # the list's own order, and that under the filters which change it


class Sorting:
    """The orders of a route's lists, by one hypothesis about its parameters."""

    def __init__(self, orders: Orders, parameters: dict[str, Parameter], samples: list[Sample]) -> None:
        self.parameters, self.shows_default_way = parameters, False
        self.direction = next((each for each in parameters.values() if each.role == "direction"), None)
        self.runs: dict[tuple[str, str], list[Run]] = defaultdict(list, {_PLAIN: []})
        for sample in (each for each in samples if each.terms.keys() <= parameters.keys()):
            self._add(sample)
        ranked = {group: orders.rank(runs, group[1]) for group, runs in self.runs.items()}
        self.cost = sum(max(held[0].cost, 0) for held in ranked.values())  # the pairs of an unknown order included
        # An order that filters bring with them is unusual, so it takes more than chance could give.
        if _FILTERED in ranked and len(ranked[_FILTERED][0].explained) <= priors.UNNAMED:
            del ranked[_FILTERED]
        ranked = {group: held for group, held in ranked.items() if held[0].rule.order}
        self.known = {group: [each.rule for each in held if each.rule.order] for group, held in ranked.items()}
        unknown = (runs for group, runs in self.runs.items() if group not in self.known)
        self.unordered = {sample for runs in unknown for sample, _ in runs if len(sample.rows) > 1}

    def verdict(self, sample: Sample) -> bool | None:
        return sample not in self.unordered or None

    def _add(self, sample: Sample) -> None:
        sent = {self.parameters[name].role: (name, value) for name, value in sample.terms.items()}
        stated = sent["direction"][1] if "direction" in sent else None
        way = is_descending(self.direction.values.get(as_text(stated), stated)) if self.direction else None
        if "sort" not in sent:
            apart = any(self.parameters[name].order is not None for name in sample.terms)
            self.runs[_FILTERED if apart else _PLAIN].append((sample, way))
        elif len(asked := sort_words(*reversed(sent["sort"]))) == 1:
            ways = [each for each in (asked[0][1], way) if each is not None]
            self.shows_default_way |= not ways and len(sample.rows) > 1
            ways.append(bool(self.direction and self.direction.default == "desc"))
            self.runs[sent["sort"][0], asked[0][0]].append((sample, ways[0]))


def learn_sorting(fit: Fit) -> None:
    sorting = _cheapest(fit)
    if sorting.unordered and WRITTEN not in fit.type.fields:
        # Some databases give rows in the order of their last writes. The recorded ones get numbers below zero.
        fit.type.fields[WRITTEN], end = LearnedField(hidden=True), len(fit.subjects.history.exchanges)
        for entity in (each for each in fit.type.entities if WRITTEN not in each.lines):
            for t in (START, *entity.write_times):
                entity.observe(WRITTEN, t, t - end if t > START else entity.rank - len(fit.type.entities) - end)
        rival = _cheapest(fit)
        if any(rivals[0].order[0].name == WRITTEN for rivals in rival.known.values()):
            sorting = rival
        else:
            del fit.type.fields[WRITTEN]
    _state(fit, sorting)


def _cheapest(fit: Fit) -> Sorting:
    orders, samples = Orders(fit), [each for each in distinct(fit.samples) if fit.filters_rightly(each) is not False]
    roles = {name: held for name in fit.uses if (held := sorted(_roles(fit, name), key=lambda each: each.cost))}
    sorting = Sorting(orders, fit.listing.parameters | {name: held[0].rule for name, held in roles.items()}, samples)
    # After each parameter by itself, all filters at once: a database may take another way through its rows for any.
    apart = {name: each.model_copy(update={"order": []}) for name, each in sorting.parameters.items() if each.rule}
    turns = [[Proposal({name: each.rule}, each.cost) for each in held] for name, held in roles.items()]
    for options in [*sorted(turns, key=lambda each: each[0].cost), [Proposal({}), Proposal(apart, priors.UNNAMED)]]:
        # A role that no name suggests is tried only for an order that is not explained otherwise.
        settled = not sorting.unordered and all(any(each.tie for each in held) for held in sorting.known.values())
        options = [each for each in options if not settled or each.cost <= 0] or options[:1]
        trials = [(Sorting(orders, sorting.parameters | each.rule, samples), each.cost) for each in options]
        proposals = [Proposal(trial, cost + trial.cost) for trial, cost in trials]
        sorting = solve(Task(samples, proposals, Sorting.verdict, lambda each: priors.PAIR_STAKES[1]))[0].rule
    return sorting


def _roles(fit: Fit, name: str) -> Iterator[Proposal[Parameter]]:
    """What a parameter may do to the order, beside what it was found to do to the choice of rows."""
    known, values = fit.listing.parameters.get(name), [value for _, value in fit.uses[name]]
    if known and known.role in ("filter", "query", "ignored"):
        yield from (Proposal(known), Proposal(known.model_copy(update={"order": []}), priors.UNNAMED))
    if (known and known.role != "ignored") or name.startswith("path."):
        return
    holder, _, last = name.rpartition(".")
    named, texts = priors.SORT_WORDS.intersection(words(name)), {as_text(each).lower() for each in values}
    asked = [word for each in values for word, _ in sort_words(each)]
    if all(is_descending(each) is not None for each in values):
        if value_named(last, fit.type.fields) and priors.SORT_WORDS.intersection(words(holder)):
            yield Proposal(Parameter(role="sort"), priors.NAMED - 1)  # `sort[name]=desc` says by what and which way
        elif named or all(map(str.isalpha, texts)):
            yield from (Proposal(Parameter(role="direction", default=each), priors.NAMED) for each in ("asc", "desc"))
    elif asked and texts.isdisjoint(("true", "false")) and (named or (known and all(map(is_word, asked)))):
        fields = all(value_named(word, fit.type.fields) for word in asked)
        yield Proposal(Parameter(role="sort"), priors.NAMED if named else priors.SILENT if fields else priors.UNNAMED)
    for on, off in (("desc", "asc"), ("asc", "desc")) if texts <= {"true", "false", "1", "0"} else ():
        ways = dict.fromkeys(("true", "True", "1"), on) | dict.fromkeys(("false", "False", "0"), off)
        cost = priors.NAMED if priors.TURN_WORDS[on].intersection(words(last)) else priors.UNNAMED - 0.5
        yield Proposal(Parameter(role="direction", values=ways, default=off), cost)


def _state(fit: Fit, sorting: Sorting) -> None:
    """Write the rivals that are left into the listing."""
    listing, fitting = fit.listing, sorting.known.values()
    listing.parameters = parameters = sorting.parameters
    for (name, word), runs in sorting.runs.items():
        rivals = sorting.known.get((name, word), [])
        # Where equal rows follow no rule, both orders of creation are rivals, so that such rows are not answered.
        ties = [""] if any(each.tie for each in rivals) else [",#", ",-#"]
        orders = list(dict.fromkeys(order_text(each.order) + tie for each in rivals for tie in ties))[:_MOST_RIVALS]
        if not name:
            listing.order = orders
        elif word and orders:
            parameters[name].values[word.lower()] = orders
        elif word:
            parameters[name].never += [sample.terms[name] for sample, _ in runs]
        for parameter in (each for each in parameters.values() if name == "*" and each.order is not None):
            parameter.order = orders
    listing.ties = narrowest([], [[each.tie for each in rivals] for rivals in fitting])
    # The sort words may break ties in other ways. The list's own order keeps its own, if no call can turn it.
    own = sorting.known.get(_PLAIN, [])
    if not listing.ties and not sorting.direction and any(each.tie for each in own):
        tied = (order_text(with_tie(each.order, each.tie)) for each in own if each.tie)
        listing.order = list(dict.fromkeys(tied))[:_MOST_RIVALS]
    collations = narrowest([], [[each.collation for each in rivals] for rivals in fitting])
    listing.collations = collations  # type: ignore[assignment]
    if sorting.direction and not sorting.shows_default_way:
        fit.follow_own_way(sorting.direction)
