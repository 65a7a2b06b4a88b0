"""The parameters that change what an answer shows of an entity: they select fields, switch the view, or count."""

from bisect import bisect_right
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import islice

from envbuild.environments.engine.queries import terms_of
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.exchanges import Exchange, Route, spread
from envbuild.learn.priors.lists import states_fact
from envbuild.learn.priors.names import is_id_like, names_a_change, related, tail
from envbuild.learn.priors.structure import SIDELOADS, SWITCH_WORDS
from envbuild.learn.structure.history import Entity
from envbuild.learn.structure.sites import Sighting
from envbuild.rules import clock
from envbuild.rules.values import as_text

_Term = tuple[str, str]
_Shown = dict[Entity, frozenset[str]]


def find_shapes(route: Route, write_times: list[int]) -> None:
    shown = _members_shown(route)
    naming = {f"{source.root}.{source.name}" for source in route.key_sources}
    asked = {
        each: {
            name: value
            for name, value in terms_of(each.call).items()
            if name not in naming and (route.reads or name.startswith("query."))
        }
        for each in route.successes
    }
    core = set.intersection(*map(_outermost, shown.values())) if shown else set()  # what every answer shows
    fitting = (
        [name for name, value in asked[each].items() if _selects(value, rows) or _adds(value, rows, core)]
        for each, rows in shown.items()
    )
    # Beside a list of the shown fields, one field's name is more likely an order.
    route.selectors = sorted(
        {
            max(names, key=lambda name: len(_wanted(asked[each][name])))
            for each, names in zip(shown, fitting, strict=True)
            if names
        }
    )
    selections = ((asked[each].get(name), rows) for each, rows in shown.items() for name in route.selectors)
    adding = any(_adds(value, rows, core) and not _selects(value, rows) for value, rows in selections)
    route.always_shown = sorted(core) if adding else _always_shown(route, asked, shown)
    fixed = _fixed_selections(route, asked, shown)
    texts = {each: {(name, as_text(value)) for name, value in terms.items()} for each, terms in asked.items()}
    for exchange, terms in asked.items():
        exchange.partial = not terms.keys().isdisjoint(route.selectors) and fixed.isdisjoint(texts[exchange])
    whole = spread([each for each in shown if not each.partial], 60)
    switches = fixed | _switches(whole, fixed, texts, shown) | _counting(route, texts)
    switches |= _adding_members([each for each in shown if not each.partial], switches, texts, shown, write_times)
    switches |= _changing_values(route, texts, write_times)
    for exchange in asked:
        exchange.shape = tuple(sorted(texts[exchange] & switches))


def _members_shown(route: Route) -> dict[Exchange, _Shown]:
    shown: dict[Exchange, _Shown] = defaultdict(dict)
    shapes: dict[frozenset[str], frozenset[str]] = {}  # Equal sets compare slowly, unless they are one object.
    for each in route.top.sightings if route.top else ():
        if each.entity:
            inner = _nested_names(each.raw, 2)
            # `include=author` may add a member beside the entity rather than inside it.
            beside = each.exchange.data if type(each.exchange.data) is dict and each.site.path else {}
            inner += [f".{name}" for name in beside if name in SIDELOADS]
            shape = frozenset([*each.raw, *inner])
            shown[each.exchange][each.entity] = shapes.setdefault(shape, shape)
    return dict(shown)


def _nested_names(data: JsonObject, depth: int) -> list[str]:
    names: list[str] = []
    for name, value in data.items():
        held = value[0] if type(value) is list and value else value
        if type(held) is dict:
            names += [f"{name}.{key}" for key in ([*held, *_nested_names(held, depth - 1)] if depth > 1 else held)]
    return names


def _wanted(value: Json) -> set[str]:
    names = value.split(",") if type(value) is str else value if type(value) is list else []
    return {each.partition(".")[0] for each in names if type(each) is str}


def _outermost(rows: _Shown) -> set[str]:
    return set().union(*map(_undotted, set(rows.values())))


@lru_cache(maxsize=1024)
def _undotted(names: frozenset[str]) -> list[str]:
    return [name for name in names if "." not in name]


def _selects(value: Json, rows: _Shown) -> bool:
    if not (wanted := _wanted(value)) or wanted.isdisjoint(shown := _outermost(rows)):
        return False
    asked_for = {name for name in shown if name in wanted or not _may_be_unasked(name)}
    return len(asked_for & wanted) >= max(2, len(asked_for) - 1) or asked_for == wanted


def _adds(value: Json, rows: _Shown, core: set[str]) -> bool:
    """Whether the value names just the members that an answer shows beyond those that all show."""
    return len(wanted := _wanted(value) - core) > 1 and wanted == _outermost(rows) - core


def _may_be_unasked(name: str) -> bool:
    return is_id_like(name) or names_a_change(name) or "creat" in name.lower()


def _always_shown(route: Route, asked: dict[Exchange, JsonObject], shown: dict[Exchange, _Shown]) -> list[str]:
    """The members, such as the id, that every selection shows without being asked."""
    selections = [
        (_outermost(rows), _wanted(asked[each][name]))
        for each, rows in shown.items()
        for name in route.selectors
        if name in asked[each] and _selects(asked[each][name], rows)
    ]
    unasked = {name for members, wanted in selections for name in members - wanted if _may_be_unasked(name)}
    return sorted(name for name in unasked if all(name in members for members, _ in selections))


def _fixed_selections(route: Route, asked: dict[Exchange, JsonObject], shown: dict[Exchange, _Shown]) -> set[_Term]:
    """Values of a selector that showed more than they name, such as `all`. Each is a view of its own."""
    return {
        (name, as_text(asked[each][name]))
        for each, rows in shown.items()
        for name in route.selectors
        if name in asked[each] and not _outermost(rows) <= {*_wanted(asked[each][name]), *route.always_shown}
    }


def _switches(
    whole: list[Exchange], fixed: set[_Term], texts: dict[Exchange, set[_Term]], shown: dict[Exchange, _Shown]
) -> set[_Term]:
    """The fewest terms that tell the views apart: those that are named for it and those sent most often go first."""
    uses = Counter(term for each in texts for term in texts[each])
    members = {
        name for shape in {each for rows in shown.values() for each in rows.values()} for name in _undotted(shape)
    }

    def is_named(term: _Term) -> bool:
        adds = (
            tail(term[0]).count("_")
            and any(related(tail(term[0]), name) for name in members)
            and not term[1][-1:].isdigit()
        )
        return tail(term[0]) in SWITCH_WORDS or (tail(term[0]).partition("_")[0] in SWITCH_WORDS and bool(adds))

    found: set[_Term] = set()
    for term in sorted(
        {term for each in whole for term in texts[each]}, key=lambda each: (not is_named(each), -uses[each], each)
    ):
        # A number that was sent once is more likely a page or a key than a level of detail.
        if term[1].isdecimal() and term[1] not in ("0", "1") and not is_named(term) and uses[term] < 2:
            continue
        alike: dict[frozenset[_Term], list[Exchange]] = defaultdict(list)
        for each in whole:
            alike[frozenset(texts[each] & (found | fixed))].append(each)
        groups = [list(islice(shown, 200))] if is_named(term) else list(alike.values())
        if term not in fixed and any(_changes_the_view(term, group, texts, shown, is_named(term)) for group in groups):
            found.add(term)
    return found


def _changes_the_view(
    term: _Term, group: list[Exchange], texts: dict[Exchange, set[_Term]], shown: dict[Exchange, _Shown], named: bool
) -> bool:
    sides = [
        [shown[each] for each in group if (term in texts[each]) is side and not (named and side and each.partial)]
        for side in (True, False)
    ]
    if not all(sides):
        return False
    members = [[keys for rows in side for keys in rows.values()] for side in sides]
    differing = any(frozenset.intersection(*ours).difference(*theirs) for ours, theirs in (members, members[::-1]))
    entities = [{entity for rows in side for entity in rows} for side in sides]
    return differing and (bool(entities[0] & entities[1]) or named)


def _adding_members(
    calls: list[Exchange],
    found: set[_Term],
    texts: dict[Exchange, set[_Term]],
    shown: dict[Exchange, _Shown],
    write_times: list[int],
) -> set[_Term]:
    """The terms that alone had some members shown, which an entity lacked without them and with no write in between.

    Not every entity need have those members, as one without an author has none to include.
    """
    latest: dict[Entity, Exchange] = {}
    gained: dict[str, set[_Term]] = {}  # for such a member, the terms of every call that showed it
    for exchange in calls if any(texts.values()) else ():
        for entity, members in shown[exchange].items():
            last, latest[entity] = latest.get(entity, exchange), exchange
            if (
                members is not shown[last][entity]
                and len({bisect_right(write_times, each.t) for each in (last, exchange)}) == 1
            ):
                gained |= {name: set(texts[exchange] - texts[last]) for name in members - shown[last][entity]}
                gained |= {name: set(texts[last] - texts[exchange]) for name in shown[last][entity] - members}
    for exchange in calls if gained else ():
        for name in gained.keys() & set().union(*set(shown[exchange].values())):
            gained[name] &= texts[exchange]
    return {
        min(terms, key=lambda each: tail(each[0]) not in SWITCH_WORDS)
        for terms in map(sorted, gained.values())
        if terms and found.isdisjoint(terms)
    }


def _changing_values(route: Route, texts: dict[Exchange, set[_Term]], write_times: list[int]) -> set[_Term]:
    """The terms under which one entity has other values, as in another language, with no write in between."""
    latest: dict[Entity | None, Sighting] = {}
    differing: dict[frozenset[str], set[str]] = defaultdict(set)  # members, by the inputs that differed
    sites = (
        route.top.type.sites if route.top and route.top.type and route.mode == "item" and any(texts.values()) else []
    )
    plain = (
        each
        for site in sites
        if site.route.top is site
        for each in site.sample
        if each.exchange in texts or not each.exchange.call.query
    )
    for each in sorted(plain, key=lambda each: each.exchange.t):
        last, latest[each.entity] = latest.get(each.entity), each
        pair = (last.exchange, each.exchange) if last else ()
        if last and not texts.keys().isdisjoint(pair) and len({bisect_right(write_times, one.t) for one in pair}) == 1:
            inputs = frozenset(name for name, _ in texts.get(last.exchange, set()) ^ texts.get(each.exchange, set()))
            moved = (name for name, value in each.raw.items() if last.raw.get(name, value) != value)
            differing[inputs].update(name for name in moved if _is_telling(last.raw[name], each.raw[name]))
    names = {
        name for inputs, members in differing.items() if members - differing.get(frozenset(), set()) for name in inputs
    }
    names.difference_update(route.selectors)
    return {term for terms in texts.values() for term in terms if term[0] in names} if names else set()


def _is_telling(before: Json, after: Json) -> bool:
    """A clock moves by itself, also inside an object or a list."""
    if type(before) is type(after) is list:
        return len(before) != len(after)
    return type(after) in (str, int, float) and not clock.parse(after)


def _counting(route: Route, texts: dict[Exchange, set[_Term]]) -> set[_Term]:
    """The term that has a list answered with a number in the place of its rows."""
    if route.mode != "list" or route.top is None:
        return set()
    counted = []
    for exchange in texts:
        value = exchange.data
        for step in route.top.path[: route.top.path.index("*")]:
            value = value.get(step) if type(value) is dict else None
        # The number may stand in the place of the rows, or under a name of its own where those are left out.
        beside = exchange.data.items() if value is None and type(exchange.data) is dict else ()
        totals = [each for name, each in beside if each and states_fact(name, "total")]
        if any(type(each) in (int, str) and str(each).isdecimal() for each in (value, *totals)):
            counted.append(exchange)
    others = [texts[each] for each in texts.keys() - set(counted)]
    terms = set.intersection(*(texts[each] for each in counted)).difference(*others) if counted else set()
    for exchange in counted if terms else ():
        exchange.counts = True
    return {min(terms, key=lambda term: ("count" not in tail(term[0]), term))} if terms else set()
