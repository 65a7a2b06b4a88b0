"""Where every entity of a type is known, so that lists, counts and 404s can be served."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from envbuild.environments.engine.listing import Plan, filter_term, is_equality, items_of
from envbuild.environments.engine.lists import unique_term
from envbuild.environments.engine.queries import VALUE
from envbuild.environments.engine.state import ALL_KEYS
from envbuild.environments.model import Listing
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.lists.fit import Fit
from envbuild.learn.lists.paging import place_samples, state_totals
from envbuild.learn.lists.samples import Sample, make_sample
from envbuild.learn.lists.subjects import is_a_stage
from envbuild.learn.structure.eras import opening_of
from envbuild.learn.structure.history import ALWAYS, Era, History, LearnedType
from envbuild.learn.structure.lifetimes import serial
from envbuild.rules.expressions import Call, Const, call, own
from envbuild.rules.values import Ref, as_text

Region = tuple[dict[str, Ref], frozenset[str]]  # the links and the filters under which every entity is known


@dataclass
class Lists:
    samples: dict[Behaviour, list[Sample]] = field(default_factory=dict)  # those that the rules answer rightly
    regions: dict[LearnedType, list[Region]] = field(default_factory=lambda: defaultdict(list))
    home: Era = ALWAYS  # the era whose state the regions speak of
    first: "Lists | None" = None  # the regions of the first era, if that is another


def find_regions(history: History, fit: Fit, lists: Lists) -> None:
    """A region is complete when as many of its entities are known as a total, or the end of a list, says there are."""
    type_, sampled = fit.type, {each.exchange for each in fit.samples}
    listed = (each for each in fit.route.successes if each.action == "list" and each.counts == fit.counting)
    by_path = {repr(each.path): each for each in listed if each.path and each not in sampled}
    more = [make_sample(history, type_, each) for each in by_path.values()]
    state_totals(fit, more)
    for sample in more:
        place_samples(fit.listing, [sample])
    targets = {name: target.name for name, target in type_.links()}
    for sample in [*fit.samples, *more]:
        tests = fit.tests(sample)
        if tests is None or not sample.admits(tests) or len(sample.passing(tests)) != sample.room:
            continue
        # The list of several values holds the list of each.
        narrower = [
            [*tests[:at], (rule, item), *tests[at + 1 :]]
            for at, (rule, value) in enumerate(tests)
            if is_equality(rule) and not rule.calls("matches_all") and len(items := items_of(value)) > 1
            for item in items
        ]
        for each in (tests, *narrower):
            linked, terms = Plan(each).region(sample.scope.world, targets)
            for told in filter(None, (lists, lists.first)):
                places = _where_it_holds(history, sample, sample.links | linked, told.home)
                told.regions[type_] += [(each, frozenset(terms)) for each in places]
        plain = not any(name in sample.terms for name, each in fit.listing.parameters.items() if each.only)
        for ref in sample.unsure if sample.room == 0 and plain else ():
            entity, t = history.entity(ref), sample.exchange.t
            if not all(True in sample.verdicts(test, [ref]) for test in tests):
                continue
            if entity.first_seen > t and entity.born is None:
                entity.born, entity.doubtful = entity.first_seen - 0.5, True  # it was not there yet
            elif entity.last_seen < t and entity.alive(t) and history.has_unexplained_write(entity.last_seen, t):
                entity.died = t - 0.5


def _where_it_holds(history: History, sample: Sample, links: dict[str, Ref], home: Era) -> Iterator[dict[str, Ref]]:
    """A list from another era than the starting state's tells of that state only if both began alike, rows and all."""
    t = sample.exchange.t
    era = history.era_of(t)
    if links or era == home:
        yield links
    twins = history.twins.get((era, home))
    if (
        twins is not None
        and t < opening_of(history, era)
        and all(history.entity(each) in twins for each in (*links.values(), *sample.rows))
    ):
        yield {name: twins[history.entity(ref)].ref for name, ref in links.items()}


def derive_regions(history: History, fits: list[Fit], lists: Lists) -> None:
    """Add the regions that no one list shows."""
    for type_, region in _shown_by_parents(history):
        lists.regions[type_].append(region)
    # A list that was always asked for a state may hide some states when it is not.
    veiled = {each.type for each in fits if all(any(map(is_a_stage, one.terms)) for one in each.samples)}
    for type_ in (
        each for each in history.types.values() if each not in veiled and _has_no_gaps(_at_home(lists, each))
    ):
        lists.regions[type_].append(({}, frozenset()))
    for type_, regions in list(lists.regions.items()):
        regions += [*_under_every_parent(type_, lists)]
        regions += _under_known_parents(history, type_, regions)
        regions += [*_all_keys(type_, regions, [each.listing for each in fits if each.type is type_])]
    for fit in fits:
        rules = (each.rule for each in fit.listing.parameters.values() if each.role == "filter" and each.rule)
        asked = {path.name for rule in rules if is_equality(rule) for path in rule.paths()}
        lists.regions[fit.type] += [({}, frozenset([unique_term(key)])) for key in fit.type.ids if key in asked]


def _shown_by_parents(history: History) -> Iterator[tuple[LearnedType, Region]]:
    """An entity that embeds its children, or counts just those that are known, shows that there are no others."""
    for type_ in history.types.values():
        for name, field_ in type_.fields.items():
            rule = field_.computed.rule if field_.computed else None
            if isinstance(rule, Call) and rule.name in ("related", "count") and len(rule.arguments) == 2:
                child, link = (each.value for each in rule.arguments if isinstance(each, Const))
                parents = (each.ref for each in type_.entities if name in each.lines)
                yield from ((history.types[child], ({link: each}, frozenset())) for each in parents)


def _at_home(lists: Lists, type_: LearnedType) -> LearnedType:
    """The type with only the entities of the starting state's era."""
    return replace(type_, entities=[each for each in type_.entities if each.era == lists.home])


def _has_no_gaps(type_: LearnedType) -> bool:
    """If answers showed every id from 1 up to the one that a recorded create drew, there are no others."""
    numbers = {entity: serial(entity) or 0 for entity in type_.entities}
    drawn = min((number for entity, number in numbers.items() if entity.birth), default=0)
    earlier = [entity for entity, number in numbers.items() if not entity.birth and number < drawn]
    placed = all(entity.last_seen >= 0 and all(map(entity.values, type_.scopes.values())) for entity in earlier)
    return drawn > 0 and placed and len(earlier) == drawn - 1 == len({numbers[each] for each in earlier} - {0})


def _under_every_parent(type_: LearnedType, lists: Lists) -> Iterator[Region]:
    """If each parent's children were listed, and the parents were too, then all the children are known."""
    listed: dict[tuple[str, frozenset[str]], set[Ref]] = defaultdict(set)
    for links, terms in lists.regions[type_]:
        for link, parent in links.items() if len(links) == 1 else ():
            listed[link, terms].add(parent)
    for (link, terms), parents in listed.items():
        target = type_.fields[link].link
        always = all(all(each.values(link)) for each in type_.entities) and not type_.fields[link].many
        every = target and all(
            each.ref in parents or each.born is not None for each in _at_home(lists, target).entities
        )
        if target and always and every and any(not links for links, _ in lists.regions.get(target, ())):
            yield {}, terms


def _under_known_parents(history: History, type_: LearnedType, regions: list[Region]) -> list[Region]:
    """All the comments of a project are also all the comments of each of its issues."""
    found: list[Region] = []
    for links, terms in {repr(each): each for each in regions if len(each[0]) == 1}.values():
        ((link, ancestor),) = links.items()
        members = history.holders(type_, link, ancestor)
        for parent, nearer in type_.scopes.items():
            upward = parent.scopes.get(history.types[ancestor.type])
            if upward and nearer != link and all(each.values(nearer) for each in members):
                found += [({nearer: each.ref}, terms) for each in history.holders(parent, upward, ancestor)]
    return found


def _all_keys(type_: LearnedType, regions: list[Region], listings: list[Listing]) -> Iterator[Region]:
    """Where a list hides some states, all keys are known once each state that was seen has been listed."""
    known = {(repr(links), terms): links for links, terms in regions}
    filters = (each for listing in listings for each in listing.parameters.values() if each.role == "filter")
    for rule, default in ((each.rule, each.default) for each in filters if each.rule and each.default is not None):
        name, old = rule.paths()[0].name, (each for each in type_.entities[:500] if each.born is None)
        single = rule == call("matches", own(name), VALUE) and type(default) is not list
        states = {as_text(value) for each in old for value in each.values(name)[:1] if single}
        needed = [frozenset([filter_term(rule, value)]) for value in (default, *states)]
        for where, links in {where: links for (where, _), links in known.items()}.items():
            if all((where, terms) in known for terms in needed):
                yield links, frozenset([ALL_KEYS])
