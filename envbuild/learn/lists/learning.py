"""Fit each list's filter, then order, then page, against the state at that moment; then share and check."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from envbuild.environments.listing import ANY_FIELD, Plan, filter_term, make_plan, page_facts, page_of, passes
from envbuild.environments.messages import Refusal
from envbuild.environments.model import Input, Listing, Parameter
from envbuild.environments.state import ALL_KEYS
from envbuild.environments.topics import words
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.entities.history import History, Kind
from envbuild.learn.entities.lifetimes import serial
from envbuild.learn.exchanges import source_of
from envbuild.learn.lists.cursors import fit_cursor
from envbuild.learn.lists.filters import DEFAULT, Filters, agrees
from envbuild.learn.lists.orders import Orders
from envbuild.learn.lists.paging import (
    USUAL_SIZES,
    find_roles,
    fit_paging,
    names_a_field_to_sort,
    place_samples,
    rows_of_run,
    speaks_of_pages,
    value_of,
)
from envbuild.learn.lists.samples import Sample, list_samples, make_sample
from envbuild.learn.naming import LIFECYCLE_WORDS
from envbuild.rules.expressions import Call, Const, Path
from envbuild.rules.values import UNKNOWN, Ref, as_text

Region = tuple[dict[str, Ref], frozenset[str]]  # the links and the filters under which every entity is known


@dataclass
class Lists:
    samples: dict[Behaviour, list[Sample]] = field(default_factory=dict)  # those that the rules answer rightly
    regions: dict[Kind, list[Region]] = field(default_factory=lambda: defaultdict(list))


def learn_lists(history: History, behaviours: list[Behaviour]) -> Lists:
    samples = {each: list_samples(history, each) for each in behaviours if each.action == "list"}
    listings = {behaviour: _fit(history, behaviour, held) for behaviour, held in samples.items()}
    _share(listings, samples)
    lists = Lists()
    for behaviour, listing in listings.items():
        behaviour.listing = listing
        lists.samples[behaviour] = _check(behaviour, listing, samples[behaviour])
        if not behaviour.withheld:
            _find_regions(history, behaviour, listing, samples[behaviour], lists)
    for kind, region in _shown_by_parents(history):
        lists.regions[kind].append(region)
    # A list that was always asked for a state may hide some states when it is not.
    veiled = {each.kind for each, held in samples.items() if all(map(_asks_for_a_state, held))}
    for kind in (each for each in history.kinds.values() if each not in veiled and _has_no_gaps(each)):
        lists.regions[kind].append(({}, frozenset()))
    for kind, regions in list(lists.regions.items()):
        regions += _under_every_parent(history, kind, lists)
        regions += _under_known_parents(history, kind, regions)
        regions += _all_keys(kind, regions, [listing for each, listing in listings.items() if each.kind is kind])
    return lists


def _fit(history: History, behaviour: Behaviour, samples: list[Sample]) -> Listing:
    kind, route, counting = behaviour.kind, behaviour.route, behaviour.route.mode == "count"
    listing = Listing(parameters=find_roles(samples, counting))
    if route.bindings:
        parent = route.bindings[-1].kind
        if parent not in kind.scopes:
            behaviour.withheld = f"how a {kind.name} belongs to a {parent.name} is not known"
            return listing
        listing.within = {kind.scopes[parent]: Path("found", (parent.name,))}
    if counting:
        for parameter in listing.parameters.values():
            parameter.role = "ignored"
        return listing
    fit_paging(listing, samples)
    for name in Filters(history, kind, listing, samples).learn():
        if (
            DEFAULT in listing.parameters
            and listing.parameters[name].role == "ignored"
            and re.search(r"statu|state|view|archiv|delet|activ|type", name)
        ):
            behaviour.assumed[name] = Input(required=True, only=listing.parameters.pop(name).only)
            for sample in samples:
                del sample.terms[name]
    Orders(
        kind, listing, {each: _cut_off(each, listing, kind) for each in samples if agrees(each, listing, kind.traits)}
    ).learn()
    fit_cursor(listing, kind, samples)
    return listing


def _matching(sample: Sample, plan: Plan) -> list[Ref]:
    shown = set(sample.rows)
    return [
        ref
        for ref in sample.pool
        if ref in shown or (ref not in sample.unsure and passes(sample.scope, ref, plan.filters) is True)
    ]


def _filter_plan(sample: Sample, listing: Listing, kind: Kind) -> Plan:
    asked = {
        name: value
        for name, value in sample.terms.items()
        if name not in listing.parameters or listing.parameters[name].role in ("filter", "query")
    }
    return make_plan(listing, asked, kind.traits)


def _cut_off(sample: Sample, listing: Listing, kind: Kind) -> list[Ref]:
    """The entities that a first page left for later ones."""
    if sample.whole or sample.offset or value_of(sample, listing, "cursor") is not None:
        return []
    return [ref for ref in _matching(sample, _filter_plan(sample, listing, kind)) if ref not in sample.shown][:200]


def _share(listings: dict[Behaviour, Listing], samples: dict[Behaviour, list[Sample]]) -> None:
    """An application asks for all its lists in one way, so what one showed holds for any that does not disagree."""
    patterns: dict[str, Parameter] = {}
    conventions: dict[str, Parameter] = {}
    meanings: dict[tuple[str, str], dict[str, object]] = defaultdict(dict)
    for behaviour, listing in listings.items():
        for name, parameter in listing.parameters.items():
            if parameter.role not in ("filter", "cursor") and parameter.evidence and behaviour.route.mode == "list":
                conventions.setdefault(
                    name,
                    parameter.model_copy(
                        update={"values": parameter.values if parameter.role == "size" else {}, "default": None}
                    ),
                )
                if parameter.role == "sort" and names_a_field_to_sort(name):
                    patterns[name.rpartition(".")[0] + ".*"] = Parameter(role="sort", evidence=parameter.evidence)
            elif parameter.role == "filter" and parameter.rule:
                patterns |= _pattern(name, parameter)
                meanings[_subject(parameter)] |= parameter.values
    collations = (
        set.intersection(*({*each.collations} for each in listings.values() if each.collations))
        if any(each.collations for each in listings.values())
        else set()
    )
    sizes = {each.size for each in listings.values() if each.size}
    longest = max((each.longest or 0 for each in listings.values()), default=0)
    pages = any(each.role in ("size", "page", "offset") for each in conventions.values())
    pages = pages or any(speaks_of_pages(each) for held in samples.values() for each in held[:1])
    zero_based = {
        name
        for each in listings.values()
        if each.first_page == 0
        for name, parameter in each.parameters.items()
        if parameter.role == "page"
    }
    by_kind: dict[Kind, list[tuple[Behaviour, Listing]]] = defaultdict(list)
    for behaviour, listing in listings.items():
        by_kind[behaviour.kind].append((behaviour, listing))
    for behaviour, listing in listings.items():
        held = samples[behaviour]
        for donor, theirs in by_kind[behaviour.kind]:
            if donor is not behaviour and donor.route.nouns[:1] == behaviour.route.nouns[:1]:
                _adopt_from_sibling(behaviour, listing, theirs, held)
        dialect = "body." if behaviour.route.method == "POST" else "query."
        for name, parameter in (patterns | conventions).items():
            taken = parameter.role in ("size", "page", "offset", "sort", "direction") and any(
                each.role == parameter.role for each in listing.parameters.values()
            )
            if (
                name.startswith(dialect)
                and name not in listing.parameters
                and (not taken or "*" in name)
                and _may_take(behaviour, name)
            ):
                role = (
                    "ignored"
                    if behaviour.route.mode == "count" and parameter.role in ("sort", "direction")
                    else parameter.role
                )
                if behaviour.route.mode != "count" or role in ("ignored", "filter", "query"):
                    _try(behaviour, listing, held, {name: parameter.model_copy(update={"role": role}, deep=False)})
        for parameter in listing.parameters.values():
            if parameter.role == "filter" and parameter.values and parameter.only is not None:
                parameter.values = meanings[_subject(parameter)] | parameter.values
                parameter.only = list(dict.fromkeys([*parameter.only, *parameter.values]))
            if parameter.role == "direction" and parameter.default is None and listing.order:
                parameter.default = "desc" if listing.order[0].startswith("-") else "asc"
        if not zero_based.isdisjoint(listing.parameters):
            listing.first_page = 0
        if narrowed := [name for name in listing.collations if name in collations]:
            listing.collations = narrowed
        if listing.size is None and len(sizes) == 1 and min(sizes) >= (listing.longest or 0) and pages:
            listing.size, listing.longest = min(sizes), None
        elif listing.size is None:
            listing.longest = (
                next((size for size in USUAL_SIZES[1:] if size >= max(longest, 1) + 3), None) if pages else None
            )
        if behaviour.route.mode == "list":
            place_samples(listing, held)


def _may_take(behaviour: Behaviour, name: str) -> bool:
    """An operation with declared variables, as in GraphQL, takes a parameter only inside an object that it is sent."""
    holder = source_of(".".join(name.split(".")[:3]))
    return not behaviour.route.variant or (
        name.count(".") > 2 and any(type(each.value(holder)) is dict for each in behaviour.exchanges)
    )


def _subject(parameter: Parameter) -> tuple[str, str]:
    return next((path.name for path in parameter.rule.paths()), "") if parameter.rule else "", as_text(
        parameter.default
    )


def _pattern(name: str, parameter: Parameter) -> dict[str, Parameter]:
    """`filter[col=name,op=like]` tells how to read `filter[col=*,op=like]`. A bare `name=` tells nothing."""
    assert parameter.rule
    fields = {path for path in parameter.rule.paths() if path.root == "this"}
    subject = fields.pop() if len(fields) == 1 else None
    root, _, rest = name.partition(".")
    if subject is None or parameter.default is not None or parameter.values or rest == subject.name:
        return {}
    pattern, count = re.subn(rf"(?<![A-Za-z0-9]){re.escape(subject.name)}(?![A-Za-z0-9])", "*", rest, count=1)
    rule = parameter.rule.map(lambda node: ANY_FIELD if node == subject else node)
    if not count or not re.search(r"\*(\.|,|__|\])|\.\*$", pattern):
        return {}
    return {f"{root}.{pattern}": Parameter(role="filter", rule=rule, evidence=parameter.evidence)}


def _adopt_from_sibling(behaviour: Behaviour, listing: Listing, theirs: Listing, samples: list[Sample]) -> None:
    """Another route that lists or counts the same type."""
    root = "body" if behaviour.route.method == "POST" else "query"
    counting = behaviour.route.mode == "count"
    for name, parameter in list(theirs.parameters.items()):
        ours = name if name == DEFAULT else f"{root}.{name.partition('.')[2]}"
        known = listing.parameters.get(ours)
        if known and known.role == "sort" == parameter.role:
            known.values = parameter.values | known.values
        paged = parameter.role in ("size", "page", "offset", "cursor")
        default = next(
            (key for key, each in listing.parameters.items() if each.role == "filter" and each.default is not None),
            None,
        )
        if (
            (known and not (known.role == "ignored" and parameter.role == "filter"))
            or paged
            or (counting and parameter.role in ("sort", "direction"))
        ):
            continue
        if parameter.role == "filter" and parameter.default is not None and default is not None:
            if default == DEFAULT and listing.parameters[DEFAULT].rule == parameter.rule and ours != DEFAULT:
                listing.parameters[ours] = parameter.model_copy(
                    update={"default": listing.parameters.pop(DEFAULT).default}
                )
        else:
            _try(behaviour, listing, samples, {ours: parameter.model_copy()})
    if (
        not listing.order
        and not counting
        and not any(len(each.rows) > 1 and value_of(each, listing, "sort") is None for each in samples)
    ):
        listing.order = theirs.order
    if not listing.collations:
        listing.collations = theirs.collations


def _try(behaviour: Behaviour, listing: Listing, samples: list[Sample], more: dict[str, Parameter]) -> None:
    trial = listing.model_copy(update={"parameters": listing.parameters | more})
    touched = (
        samples
        if any(each.default is not None or "*" in name for name, each in more.items())
        else [each for each in samples if not more.keys().isdisjoint(each.terms)]
    )
    fields = behaviour.kind.traits
    if not any(agrees(each, trial, fields) is False and agrees(each, listing, fields) is not False for each in touched):
        listing.parameters |= more


def _outcome(behaviour: Behaviour, listing: Listing, sample: Sample) -> bool | None:
    """Whether the rules give the recorded page; None if they would withhold it. Sets the scope's `page`."""
    try:
        plan = make_plan(listing, sample.terms, behaviour.kind.traits)
        verdict = agrees(sample, listing, behaviour.kind.traits)
        rows = _matching(sample, plan)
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


def _find_regions(history: History, behaviour: Behaviour, listing: Listing, fitted: list[Sample], lists: Lists) -> None:
    """A region is complete when a total, a short page or a run of pages shows it."""
    kind = behaviour.kind
    asked = {repr((sorted(each.terms.items()), each.links)) for each in fitted}
    by_parent = (
        {each.addressed[-1]: each for each in behaviour.exchanges if each.addressed and each.addressed[-1]}
        if len(behaviour.exchanges) > len(fitted)
        else {}
    )
    more = [
        sample
        for each in by_parent.values()
        if repr((sorted((sample := make_sample(history, behaviour, each)).terms.items()), sample.links)) not in asked
    ]
    place_samples(listing, more)
    for sample in [*fitted, *more]:
        try:
            plan = _filter_plan(sample, listing, kind)
            size = make_plan(listing, sample.terms, kind.traits).size
        except Refusal:
            continue
        known = len(_matching(sample, plan))
        ended = size is not None and 0 < len(sample.rows) < size and sample.offset + len(sample.rows) == known
        ended = ended or rows_of_run(listing, sample, fitted, size) == known
        if agrees(sample, listing, kind.traits) and (
            sample.whole or known == sample.total or (sample.total is None and ended)
        ):
            linked, terms = plan.region(sample.scope.world, {name: target.name for name, target in kind.links()})
            lists.regions[kind].append((sample.links | linked, frozenset(terms)))
            plain = not any(
                listing.parameters[name].role == "ignored" for name in sample.terms if name in listing.parameters
            )
            for ref in sample.unsure if sample.whole and plain else ():
                entity = history.entity(ref)
                if (
                    passes(sample.scope, ref, plan.filters) is True
                    and entity.first_seen > sample.exchange.t
                    and entity.born is None
                ):
                    entity.born, entity.doubtful = entity.first_seen - 0.5, True  # it was not there yet


def _shown_by_parents(history: History) -> Iterator[tuple[Kind, Region]]:
    """An entity that embeds its children, or counts just those that are known, shows that there are no others."""
    for kind in history.kinds.values():
        for name, trait in kind.traits.items():
            rule = trait.computed.rule if trait.computed else None
            if isinstance(rule, Call) and rule.name in ("related", "count") and len(rule.arguments) == 2:
                child, link = (each.value for each in rule.arguments if isinstance(each, Const))
                yield from (
                    (history.kinds[child], ({link: each.ref}, frozenset()))
                    for each in kind.entities
                    if name in each.lines
                )


def _asks_for_a_state(sample: Sample) -> bool:
    return any(LIFECYCLE_WORDS.intersection(words(name)) for name in sample.terms)


def _has_no_gaps(kind: Kind) -> bool:
    """If answers showed every id from 1 up to the one that a recorded create drew, there are no others."""
    numbers = {entity: serial(entity) or 0 for entity in kind.entities}
    drawn = min((number for entity, number in numbers.items() if entity.birth), default=0)
    earlier = [entity for entity, number in numbers.items() if not entity.birth and number < drawn]
    placed = all(entity.last_seen >= 0 and all(map(entity.values, kind.scopes.values())) for entity in earlier)
    return drawn > 0 and placed and len(earlier) == drawn - 1 == len({numbers[each] for each in earlier} - {0})


def _under_every_parent(history: History, kind: Kind, lists: Lists) -> list[Region]:
    """If each parent's children were listed, and the parents were too, then all the children are known."""
    listed: dict[tuple[str, frozenset[str]], set[Ref]] = defaultdict(set)
    for links, terms in lists.regions[kind]:
        for link, parent in links.items() if len(links) == 1 else ():
            listed[link, terms].add(parent)
    found: list[Region] = []
    for (link, terms), parents in listed.items():
        target = kind.traits[link].link
        always = all(all(each.values(link)) for each in kind.entities) and not kind.traits[link].many
        known = target is not None and any(not links for links, _ in lists.regions.get(target, ()))
        if (
            target
            and always
            and known
            and all(each.ref in parents or each.born is not None for each in target.entities)
        ):
            found.append(({}, terms))
    return found


def _under_known_parents(history: History, kind: Kind, regions: list[Region]) -> list[Region]:
    """All the comments of a project are also all the comments of each of its issues."""
    found: list[Region] = []
    for links, terms in {repr(each): each for each in regions if len(each[0]) == 1}.values():
        ((link, ancestor),) = links.items()
        members = history.holders(kind, link, ancestor)
        for parent, nearer in kind.scopes.items():
            upward = parent.scopes.get(history.kinds[ancestor.type])
            if upward and nearer != link and all(each.values(nearer) for each in members):
                found += [({nearer: each.ref}, terms) for each in history.holders(parent, upward, ancestor)]
    return found


def _all_keys(kind: Kind, regions: list[Region], listings: list[Listing]) -> list[Region]:
    """Where a list hides some states, all keys are known once each state that was seen has been listed."""
    found: list[Region] = []
    known = {(repr(links), terms) for links, terms in regions}
    for parameter in (
        each
        for listing in listings
        for each in listing.parameters.values()
        if each.role == "filter" and each.default is not None and each.rule
    ):
        assert parameter.rule
        default = frozenset([filter_term(parameter.rule, parameter.default)])
        for links in {repr(links): links for links, terms in regions if terms == default}.values():
            name = parameter.rule.paths()[0].name
            hidden = {
                as_text(each.values(name)[0]) for each in kind.entities[:500] if each.born is None and each.values(name)
            } - {as_text(parameter.default)}
            if (
                not parameter.rule.calls("matches")
                or type(parameter.default) is list
                or all((repr(links), frozenset([filter_term(parameter.rule, value)])) in known for value in hidden)
            ):
                found.append((links, frozenset([ALL_KEYS])))
    return found
