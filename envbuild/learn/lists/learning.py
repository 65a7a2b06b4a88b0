"""Fit each list's filter, then order, then page, against the state at that moment; then share and check."""

import re

from envbuild.environments.engine.listing import make_plan, page_facts, page_of
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.model import Input, Listing
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.lists.cursors import fit_cursor
from envbuild.learn.lists.filters import learn_filters
from envbuild.learn.lists.orders import Orders
from envbuild.learn.lists.paging import (
    find_roles,
    fit_paging,
    value_of,
)
from envbuild.learn.lists.regions import (
    Lists,
    derive_regions,
    filter_plan,
    find_regions,
    matching_rows,
)
from envbuild.learn.lists.samples import Sample, list_samples
from envbuild.learn.lists.sharing import share_conventions
from envbuild.learn.lists.task import DEFAULT, ListTask, agrees
from envbuild.learn.structure.history import History, LearnedType
from envbuild.rules.expressions import Path
from envbuild.rules.values import UNKNOWN, Ref


def learn_lists(history: History, behaviours: list[Behaviour]) -> Lists:
    samples = {each: list_samples(history, each) for each in behaviours if each.action == "list"}
    listings = {behaviour: _fit(history, behaviour, held) for behaviour, held in samples.items()}
    share_conventions(listings, samples)
    lists = Lists()
    for behaviour, listing in listings.items():
        behaviour.listing = listing
        lists.samples[behaviour] = _check(behaviour, listing, samples[behaviour])
        if not behaviour.withheld:
            find_regions(history, behaviour, listing, samples[behaviour], lists)
    derive_regions(history, listings, samples, lists)
    return lists


def _fit(history: History, behaviour: Behaviour, samples: list[Sample]) -> Listing:
    type_, route, counting = behaviour.type, behaviour.route, behaviour.route.mode == "count"
    listing = Listing(parameters=find_roles(samples, counting))
    if route.bindings:
        parent = route.bindings[-1].type
        if parent not in type_.scopes:
            behaviour.withheld = f"how a {type_.name} belongs to a {parent.name} is not known"
            return listing
        listing.within = {type_.scopes[parent]: Path("found", (parent.name,))}
    if counting:
        for parameter in listing.parameters.values():
            parameter.role = "ignored"
        return listing
    fit_paging(listing, samples)
    for name in learn_filters(ListTask(history, type_, listing, samples)):
        if (
            DEFAULT in listing.parameters
            and listing.parameters[name].role == "ignored"
            and re.search(r"statu|state|view|archiv|delet|activ|type", name)
        ):
            behaviour.assumed[name] = Input(required=True, only=listing.parameters.pop(name).only)
            for sample in samples:
                del sample.terms[name]
    Orders(
        type_,
        listing,
        {each: _cut_off(each, listing, type_) for each in samples if agrees(each, listing, type_.fields)},
    ).learn()
    fit_cursor(listing, type_, samples)
    return listing


def _cut_off(sample: Sample, listing: Listing, type_: LearnedType) -> list[Ref]:
    """The entities that a first page left for later ones."""
    if sample.whole or sample.offset or value_of(sample, listing, "cursor") is not None:
        return []
    return [ref for ref in matching_rows(sample, filter_plan(sample, listing, type_)) if ref not in sample.shown][:200]


def _outcome(behaviour: Behaviour, listing: Listing, sample: Sample) -> bool | None:
    """Whether the rules give the recorded page; None if they would withhold it. Sets the scope's `page`."""
    try:
        plan = make_plan(listing, sample.terms, behaviour.type.fields)
        verdict = agrees(sample, listing, behaviour.type.fields)
        rows = matching_rows(sample, plan)
        if not verdict or (sample.total is not None and len(rows) < sample.total):
            sample.scope.names["page"] = page_facts(
                sample.scope, listing, plan, UNKNOWN if sample.total is None else sample.total, sample.rows
            )
            return None if verdict else verdict
        total = len(rows) if sample.total is None else sample.total
        # Where a cursor's page begins is known only once the rows are in order.
        unplaced = total if plan.cursor is None else UNKNOWN
        sample.scope.names["page"] = page_facts(sample.scope, listing, plan, unplaced, sample.rows)
        shown = page_of(sample.scope, listing, plan, rows) if behaviour.route.mode == "list" else []
        sample.scope.names["page"] = page_facts(sample.scope, listing, plan, total, sample.rows)
    except Refusal:
        return None
    return shown == sample.rows or (None if sample.unsure and not sample.whole else False)


def _check(behaviour: Behaviour, listing: Listing, samples: list[Sample]) -> list[Sample]:
    """Forget the parameters that only failing samples use. If failures remain, the list is not understood."""
    outcomes = {each: _outcome(behaviour, listing, each) for each in samples}
    proven = {name for each, outcome in outcomes.items() if outcome for name in each.terms}
    for sample in (each for each, outcome in outcomes.items() if outcome is False):
        blamed = [
            name
            for name in sample.terms
            if name not in proven and name in listing.parameters and listing.parameters[name].default is None
        ]
        for name in blamed:
            del listing.parameters[name]
        if not blamed and (asked := value_of(sample, listing, "sort")) is not None:
            sort = next(each for each in listing.parameters.values() if each.role == "sort")
            sort.only = [
                value
                for each, outcome in outcomes.items()
                if outcome and (value := value_of(each, listing, "sort")) not in (None, asked)
            ]
    failing = [
        each for each, outcome in outcomes.items() if outcome is False and _outcome(behaviour, listing, each) is False
    ]
    behaviour.against = [each.exchange for each in failing]
    if len(failing) > sum(map(bool, outcomes.values())) / 4:
        behaviour.withheld = behaviour.withheld or "no filter and order explains which entities the recorded lists show"
    return [each for each in samples if "page" in each.scope.names and each not in failing]
