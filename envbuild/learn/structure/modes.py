"""What each reading route shows: one entity, a list, a count, or a part of the entity that it addresses."""

from collections import defaultdict

from envbuild.environments.engine.queries import terms_of
from envbuild.environments.topics import READ_WORDS
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Binding, Exchange, Route, spread
from envbuild.learn.priors.names import SELF_WORDS, is_scalar_key
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.learn.structure.types import register
from envbuild.rules.values import as_key, as_list, as_text

_SIDELOADS = ("included", "includes", "linked", "_embedded")


def find_modes(history: History) -> None:
    written = {route.template for route in history.routes if route.method in ("PUT", "PATCH") and route.successes}
    for route in history.routes:
        if (
            route.reads
            and route.method != "OPTIONS"
            and any(type(each.data) in (dict, list, int) for each in route.successes)
        ):
            _find_mode(history, route, written)
    lists = {tuple(route.nouns): route for route in history.routes if route.mode == "list"}
    for route in history.routes:
        sibling = lists.get(tuple(route.nouns))
        if route.reads and sibling and route.mode != "list" and "count" in route.verbs and route.successes:
            route.mode, route.type = "count", sibling.type
    for route in history.routes:
        for exchange in route.successes if route.mode else ():
            exchange.action = "list" if route.mode in ("list", "count") else "read"
            if route.mode == "list":
                exchange.rows = top_entities(exchange)
            elif route.mode != "count":
                exchange.subject = exchange.addressed[-1] if route.bindings else None
                exchange.subject = (
                    next(iter(top_entities(exchange)), None) if route.mode == "item" else exchange.subject
                )
        if route.mode in ("item", "list") or (route.top and not route.reads):
            _find_shapes(route)


def top_entities(exchange: Exchange) -> list[Entity]:
    return [each.entity for each in exchange.sightings if each.site is exchange.route.top and each.entity]


def _find_mode(history: History, route: Route, written: set[str]) -> None:
    top, last = route.top, route.bindings[-1] if route.bindings else None
    if top and top.listed and not (last and _is_membership(route)):
        route.mode, route.type = "list", top.type
    elif top and not top.listed and (_shows_what_it_names(route) if last else _shows_one_entity(route)):
        route.mode, route.type = "item", top.type
    elif last and route.bindings[-1].keys and _asks_alike(route):
        route.mode, route.type = "part", last.type
    elif not last and not top and route.template in written and "{" not in route.template:
        _make_singleton(history, route)


def _shows_what_it_names(route: Route) -> bool:
    return all(top_entities(each) in ([], each.addressed[-1:]) for each in route.successes)


def _shows_one_entity(route: Route) -> bool:
    """Whether a route without a key, such as `/me`, stands for one entity or for whoever calls."""
    assert route.top
    assert route.top.type
    alone = sum(bool(site.type and not site.embedded) for site in route.sites.values()) == 1
    named = bool(route.verbs & SELF_WORDS)
    written = any(not site.route.reads for site in route.top.type.sites)
    return alone and (named or (written and len({each.entity for each in route.top.sightings}) == 1))


def _asks_alike(route: Route) -> bool:
    naming = {f"{source.root}.{source.name}" for key in route.bindings[-1].keys for source in key.values()}
    asked = {str([item for item in each.sent.items() if item[0] not in naming]) for each in route.successes}
    return len(asked) == 1 and route.template.count("{") <= len(route.bindings)


def _is_membership(route: Route) -> bool:
    """Whether a nested list shows entities that live elsewhere and do not themselves point at this parent."""
    assert route.top
    sightings = [each for each in route.top.sample if each.entity and each.exchange.addressed[-1]]
    if all(_mentions(each.data, each.exchange.addressed[-1]) for each in sightings):
        return False
    listed = {(each.entity, each.exchange.addressed[-1]) for each in sightings}
    if len(listed) > len({entity for entity, _ in listed}):
        return True
    type_ = route.top.type
    homes = [site.route for site in type_.sites if site.route.top is site] if type_ else []
    nested_here = any(
        not each.reads
        and each.template.startswith(route.template.rstrip("/"))
        and each.top
        and not each.top.listed
        and any(one.transaction.status == 201 for one in each.successes)
        for each in homes
    )
    return (
        not nested_here
        and not route.verbs & READ_WORDS
        and any(not each.bindings and each.top and each.top.listed for each in homes)
    )


def _mentions(data: dict[str, Json], parent: Entity | None) -> bool:
    keys = {as_key(value) for value in parent.keys.values()} if parent else set()
    inner = [item for name, value in data.items() if name != "id" for item in as_list(value)]
    values = [value for item in inner for value in (item.values() if type(item) is dict else [item])]
    return any(is_scalar_key(value) and as_key(value) in keys for value in values)


def _make_singleton(history: History, route: Route) -> None:
    """Something without a key that is read and replaced at one address, such as settings."""
    type_ = LearnedType("", set(route.nouns[:1]))
    type_.name = register(history, type_, route.nouns[0] if route.nouns else "setting")
    entity = history.new_entity(type_, route.exchanges[0].t)
    entity.last_seen = route.exchanges[-1].t
    route.mode, route.type = "part", type_
    for each in history.routes:
        if each.template == route.template and each.variant == route.variant:
            each.bindings = [Binding(type_, [])]
            for exchange in each.exchanges:
                exchange.addressed = [entity]


def _find_shapes(route: Route) -> None:
    """Find the parameters that select fields, and those that switch to another view."""
    naming = {
        f"{source.root}.{source.name}" for binding in route.bindings for key in binding.keys for source in key.values()
    }
    shown: dict[Exchange, dict[Entity, frozenset[str]]] = defaultdict(dict)
    for each in route.top.sightings if route.top else ():
        if each.entity:
            inner = [f"{name}.{key}" for name, value in each.data.items() if type(value) is dict for key in value]
            # `include=author` may add a member beside the entity rather than inside it.
            beside = each.exchange.data if type(each.exchange.data) is dict and each.site.path else {}
            inner += [f".{name}" for name in beside if name in _SIDELOADS]
            shown[each.exchange][each.entity] = frozenset([*each.data, *inner])
    asked = {
        each: {
            name: value
            for name, value in terms_of(each.call).items()
            if name not in naming and (route.reads or name.startswith("query."))
        }
        for each in route.successes
    }
    selecting = {name for each, rows in shown.items() for name, value in asked[each].items() if _selects(value, rows)}
    for exchange, terms in asked.items():
        exchange.partial = not selecting.isdisjoint(terms)
    route.selectors = sorted(selecting)
    whole = spread([each for each in shown if not each.partial], 60)
    texts = {each: {(name, as_text(value)) for name, value in asked[each].items()} for each in asked}
    switches = {term for each in whole for term in texts[each] if _switches(term, whole, texts, shown)}
    for exchange in asked:
        # Of parameters that always came together, the one that is named for it is the switch.
        named = {term for term in texts[exchange] & switches if _is_named_as_a_switch(term[0])}
        exchange.shape = tuple(sorted(named or texts[exchange] & switches))


def _is_named_as_a_switch(name: str) -> bool:
    return name.rpartition(".")[2].lstrip("_$") in (
        "context",
        "expand",
        "include",
        "view",
        "embed",
        "with",
        "populate",
        "format",
        "formats",
    )


def _selects(value: Json, rows: dict[Entity, frozenset[str]]) -> bool:
    names = value.split(",") if type(value) is str else value if type(value) is list else []
    wanted = {each.partition(".")[0] for each in names if type(each) is str}
    shown = {name for keys in rows.values() for name in keys if "." not in name}
    return len(shown & wanted) >= max(2, len(shown) - 1) or shown == wanted


def _switches(
    term: tuple[str, str],
    whole: list[Exchange],
    texts: dict[Exchange, set[tuple[str, str]]],
    shown: dict[Exchange, dict[Entity, frozenset[str]]],
) -> bool:
    if term[1].isdecimal() and term[1] not in ("0", "1"):
        return False
    sides = [
        [keys for each in whole if (term in texts[each]) is side for keys in shown[each].values()]
        for side in (True, False)
    ]
    if not all(sides):
        return False
    differing = any(frozenset.intersection(*ours).difference(*theirs) for ours, theirs in (sides, sides[::-1]))
    entities = [
        {entity for each in whole if (term in texts[each]) is side for entity in shown[each]} for side in (True, False)
    ]
    return differing and (bool(entities[0] & entities[1]) or _is_named_as_a_switch(term[0]))
