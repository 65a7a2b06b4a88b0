"""Fit each route's paging, filters and orders; fit them again with what the other routes showed; then check."""

from collections import defaultdict

from envbuild.environments.engine.listing import make_plan, page_facts, page_of
from envbuild.environments.engine.lists import names_none
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.queries import sort_words
from envbuild.environments.model import Listing, Parameter, Rule
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Route
from envbuild.learn.lists.conventions import Conventions
from envbuild.learn.lists.cursors import learn_cursor
from envbuild.learn.lists.filters import Filters
from envbuild.learn.lists.fit import HIDDEN, Fit
from envbuild.learn.lists.orders import WRITTEN
from envbuild.learn.lists.paging import learn_paging
from envbuild.learn.lists.regions import Lists, derive_regions, find_regions
from envbuild.learn.lists.samples import Sample, list_samples, parents_of, spent_terms, uses_of
from envbuild.learn.lists.sorting import learn_sorting
from envbuild.learn.lists.subjects import Subjects
from envbuild.learn.structure.history import History, LearnedType
from envbuild.rules.expressions import Path, call
from envbuild.rules.values import UNKNOWN, Ref


def learn_lists(history: History, behaviours: list[Behaviour]) -> Lists:
    # A route's views differ in what they show of a row, not in which rows they show.
    views: dict[tuple[Route, LearnedType, bool], list[Behaviour]] = defaultdict(list)
    for behaviour in (each for each in behaviours if each.action == "list"):
        views[behaviour.route, behaviour.type, behaviour.exchanges[0].counts].append(behaviour)
    subjects = {type_: Subjects(history, type_) for _, type_, _ in views}
    fits = []
    for (route, type_, _), held in views.items():
        samples = (sample for each in held for sample in list_samples(history, type_, each.exchanges))
        fits.append(Fit(route, type_, subjects[type_], sorted(samples, key=lambda each: each.exchange.t)))
    for fit in fits:
        _learn(fit)
    conventions = Conventions(fits)
    for fit in fits if len(fits) > 1 else ():
        fit.usual = conventions.usual(fit)
        _learn(fit)
    conventions = Conventions(fits)
    lists = Lists(home=history.era_of(history.start))
    lists.first = Lists(home=history.eras[0]) if lists.home != history.eras[0] else None
    # Some applications refuse a filter by a link that names no entity, so that is answered only if some list was.
    known = ((fit, name, each) for fit in fits for name, each in fit.listing.parameters.items() if name in fit.uses)
    sent = ((use.scope.world, fit.type.name, each, value) for fit, name, each in known for use, value in fit.uses[name])
    lenient = any(names_none(*each) for each in sent)
    for fit, held in zip(fits, views.values(), strict=True):
        conventions.extend(fit)
        for parameter in fit.listing.parameters.values() if not lenient else ():
            parameter.must_exist = names_none(history.at(0), fit.type.name, parameter, []) is not None
        failing = _check(fit)
        for behaviour in held:
            _conclude(fit, behaviour, failing, lists)
        if not all(each.withheld for each in held):
            find_regions(history, fit, lists)
    for told in filter(None, (lists, lists.first)):
        derive_regions(history, fits, told)
    for each in (each for each in behaviours if each.action in ("create", "update") and WRITTEN in each.type.fields):
        each.rules[WRITTEN] = Rule(rule=call("next", f"{each.type.name}.{WRITTEN}"))
    return lists


def _learn(fit: Fit) -> None:
    learn_paging(fit)
    Filters(fit).learn()
    if not fit.counting:
        learn_sorting(fit)
        learn_cursor(fit)
    for name, parameter in fit.listing.parameters.items():
        parameter.evidence = [each.exchange.cite for each in fit.samples if name in each.terms or name == HIDDEN][:2]


def _outcome(fit: Fit, sample: Sample) -> bool | None:
    """Whether the rules give the recorded page; None if they would withhold it. Sets the scope's `page`."""
    listing, scope = fit.listing, sample.scope
    scope.names.pop("page", None)
    try:
        plan = make_plan(listing, sample.terms, fit.type.fields)
        # A list that also shows what belongs to another parent, as one of a whole subtree does, is not its parent's.
        owners = ((scope.world.get(row, link), ref) for row in sample.rows for link, ref in sample.links.items())
        if not fit.filters_rightly(sample) or any(type(held) is Ref and held != ref for held, ref in owners):
            return False
        others = sample.passing(plan.filters)
        whole = len(others) == sample.room
        total = sample.total if sample.total is not None else len(sample.rows + others) if whole or others else UNKNOWN
        plan.offset = sample.offset or 0
        plan.matching = sample.rows + others if whole else UNKNOWN
        if sample.offset is not None:
            scope.names["page"] = page_facts(scope, listing, plan, total, sample.rows)
        if fit.counting or sample.offset is None or (sample.room is not None and not whole):
            return fit.counting or None
        shown = page_of(scope, listing, plan, sample.rows + others)
        scope.names["page"] = page_facts(scope, listing, plan, total, sample.rows)
    except Refusal:
        return None
    # Rows that were never recorded may lie before a later page.
    unseen = sample.room != 0 and (sample.unsure or (plan.offset and not whole))
    return shown == sample.rows or (None if unseen else False)


def _check(fit: Fit) -> list[Sample]:
    """Replay every sample. A miss costs the parameters, or else the values, that no call bore out; some may remain."""
    outcomes = {each: _outcome(fit, each) for each in fit.samples}
    proof = uses_of([each for each, outcome in outcomes.items() if outcome])
    parameters, missed = fit.listing.parameters, [each for each, outcome in outcomes.items() if outcome is False]
    for sample in missed:
        unproven = [name for name in sample.terms if name not in proof]
        for name in (each for each in unproven or sample.terms if each in parameters):
            if name in unproven:
                parameters[name].only = []
            elif all(value != sample.terms[name] for _, value in proof[name]):
                parameters[name].never = [*parameters[name].never, sample.terms[name]]
    for name in (each for each in fit.uses if each.startswith("path.")):
        parameters.setdefault(name, Parameter(role="ignored", only=[]))
    for sample in filter(fit.filters_rightly, missed):
        _doubt_the_order(fit, sample)
    return [each for each in missed if _outcome(fit, each) is False]


def _doubt_the_order(fit: Fit, sample: Sample) -> None:
    """Only the order that the call asked for is at fault, and perhaps only the way in which it breaks ties."""
    listing = fit.listing
    sorts = ((listing.parameters.get(name), name, value) for name, value in sample.terms.items())
    for parameter, name, value in sorts:
        if parameter and parameter.role == "sort":
            for word in (each.lower() for each, _ in sort_words(value, name)):
                if isinstance(orders := parameter.values.get(word), list) and _outcome(fit, sample) is False:
                    parameter.values[word] = _with_either_tie(orders)
            if _outcome(fit, sample) is False:
                parameter.never = [*parameter.never, value]
    for order in (_with_either_tie(listing.order), []):
        if _outcome(fit, sample) is False:
            listing.order = order


def _with_either_tie(orders: list[str]) -> list[str]:
    return [each.removesuffix(",#").removesuffix(",-#") + tie for each in orders[:2] for tie in (",#", ",-#")]


def _conclude(fit: Fit, behaviour: Behaviour, failing: list[Sample], lists: Lists) -> None:
    route, ours = fit.route, set(behaviour.exchanges)
    behaviour.listing = listing = _for_shape(fit.listing, behaviour)
    listing.within = {fit.type.scopes[each]: Path("found", (each.name,)) for each in parents_of(route, fit.type)}
    spent = (name for name in spent_terms(route, fit.type) if not name.startswith("path."))
    listing.parameters |= {name: Parameter(role="ignored") for name in spent}
    behaviour.against = [each.exchange for each in failing if each.exchange in ours]
    answered = [each for each in fit.samples if "page" in each.scope.names and each not in failing]
    lists.samples[behaviour] = [each for each in answered if each.exchange in ours]
    if len(failing) > len(answered) / 4:
        behaviour.withheld = behaviour.withheld or "no filter and order explains which entities the recorded lists show"


def _for_shape(listing: Listing, behaviour: Behaviour) -> Listing:
    """The engine spends a parameter on choosing the view, so what else it does becomes the view's default."""
    parameters = dict(listing.parameters)
    for name, value in behaviour.shape:
        if (known := parameters.pop(name, None)) and known.role != "ignored":
            meant = known.values.get(value, value) if known.role == "filter" else value
            parameters[name] = known.model_copy(update={"default": meant, "required": False, "overridable": False})
    return listing.model_copy(update={"parameters": parameters})
