"""What each reading route shows: one entity, a list, a count, or a part of the entity that it addresses."""

from envbuild.environments.topics import READ_WORDS
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Binding, Exchange, Route
from envbuild.learn.priors.names import SELF_WORDS, is_scalar_key
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.learn.structure.shapes import find_shapes
from envbuild.learn.structure.types import register
from envbuild.rules.values import as_key, as_list


def find_modes(history: History) -> None:
    shown = {route.template: route for route in history.routes if route.method == "GET" and not route.sites}
    written = {
        route.template
        for route in history.routes
        if route.successes
        and (route.method in ("PUT", "PATCH") or _posts_what_is_read(route, shown.get(route.template)))
    }
    for route in history.routes:
        if (
            route.reads
            and not route.failure
            and route.method != "OPTIONS"
            and any(type(each.data) in (dict, list, int) for each in route.successes)
        ):
            _find_mode(history, route, written)
    write_times = [each.t for each in history.exchanges if not each.route.reads]
    lists = {tuple(route.nouns): route for route in history.routes if route.mode == "list"}
    for route in history.routes:
        sibling = lists.get(tuple(route.nouns))
        counts = route.reads and route.mode != "list" and "count" in route.verbs and route.successes
        # Below one entity, it counts something that the entity holds.
        if (
            counts
            and sibling
            and all(each.type is not sibling.type for each in route.bindings[len(sibling.bindings) :])
        ):
            route.mode, route.type = "count", sibling.type
    for route in history.routes:
        for exchange in route.successes if route.mode else ():
            exchange.action = "list" if route.mode in ("list", "count") else "read"
            exchange.counts = route.mode == "count"
            if route.mode == "list":
                exchange.rows = top_entities(exchange)
            elif route.mode != "count":
                exchange.subject = exchange.addressed[-1] if route.bindings else None
                exchange.subject = (
                    next(iter(top_entities(exchange)), None) if route.mode == "item" else exchange.subject
                )
        if route.mode in ("item", "list") or (route.top and not route.reads):
            find_shapes(route, write_times)


def top_entities(exchange: Exchange) -> list[Entity]:
    return [each.entity for each in exchange.sightings if each.site is exchange.route.top and each.entity]


def _posts_what_is_read(route: Route, reading: Route | None) -> bool:
    """Whether every member that is POSTed to an address is one that a read of it shows."""
    if route.reads or route.method != "POST" or reading is None:
        return False
    members = {name for each in reading.successes if type(each.data) is dict for name in each.data}
    return all(type(body := each.call.body) is dict and body and members >= body.keys() for each in route.successes)


def _find_mode(history: History, route: Route, written: set[str]) -> None:
    top, last = route.top, route.bindings[-1] if route.bindings else None
    own_address = route.method == "GET" and route.template in written and "{" not in route.template
    if own_address and not last and (not top or (top.listed and _has_values_of_its_own(route))):
        _make_singleton(history, route)
    elif top and top.listed and not (last and _is_membership(route)):
        route.mode, route.type = "list", top.type
    elif top and not top.listed and (_shows_what_it_names(route) if last else _shows_one_entity(route)):
        route.mode, route.type = "item", top.type
    elif last and route.bindings[-1].keys and _asks_alike(route):
        route.mode, route.type = "part", last.type


def _has_values_of_its_own(route: Route) -> bool:
    """Whether the answer is more than an envelope around rows."""
    return (
        type(data := route.successes[0].data) is dict
        and sum(type(each) not in (dict, list) for each in data.values()) > 6
    )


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
    return len(asked) == 1 and not route.has_unbound_parameter


def _is_membership(route: Route) -> bool:
    """Whether a nested list shows entities that live elsewhere and do not themselves point at this parent."""
    assert route.top
    sightings = [each for each in route.top.sample if each.entity and each.exchange.addressed[-1]]
    if all(_mentions(each.entity.keys | each.data, each.exchange.addressed[-1]) for each in sightings if each.entity):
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
