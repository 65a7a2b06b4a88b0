"""The places in a route's answers where objects that may be entities stand."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from typing import TYPE_CHECKING

from envbuild.environments.topics import noun_of
from envbuild.graph.coincidence import is_distinctive
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.exchanges import Exchange, Route, spread
from envbuild.learn.priors.names import (
    NAME_WORDS,
    SELF_WORDS,
    WRAPPERS,
    is_id_like,
    is_name_like,
    is_plain_id,
    is_scalar_key,
    names_a_change,
    tail,
)
from envbuild.learn.structure.addresses import MAP_KEY, URL_ID, Addresses
from envbuild.rules import clock
from envbuild.rules.tokens import UUID
from envbuild.rules.values import as_key, as_list

if TYPE_CHECKING:
    from envbuild.learn.structure.history import Entity, History, LearnedType

_DEEPEST = 8
_SAMPLE = 400
_CONTAINERS = (dict, list)
_Place = tuple[Route, tuple[str, ...], str]  # a field of the objects at one path of a route's answers


@dataclass(eq=False, slots=True)
class Sighting:
    exchange: Exchange
    site: Site
    data: JsonObject  # its members, under the type's own names once the type is known
    raw: JsonObject
    holder: Json  # the object or list that it stands in
    inside: Sighting | None
    entity: Entity | None = None

    def owner(self) -> Sighting | None:
        """The nearest entity that it is embedded in."""
        outer = self.inside
        while outer and not outer.site.type:
            outer = outer.inside
        return outer


@dataclass(eq=False)
class Site:
    route: Route
    path: tuple[str, ...]  # `*` stands for each item of a list
    sightings: list[Sighting] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)  # the fields that identify its objects, the best first
    keyed_by: str = ""  # its objects are the members of a map, each under the value of this field
    bare: bool = False  # it shows nothing of an entity but one key, which stands in the place of the object
    type: LearnedType | None = None
    spelling: dict[str, str] = field(
        default_factory=dict
    )  # the type's name for a member that is spelled otherwise here

    @cached_property
    def listed(self) -> bool:
        """Whether it holds rows. The answer about one entity may be a list of one."""
        about_one = (
            (self.route.ends_in_parameter and not self.route.collection)
            or not self.route.reads
            or self._is_looked_up()
            or bool(self.route.verbs & SELF_WORDS - {"user", "account", "profile"})
        )
        single = (
            self.path[-1:] == ("*",)
            and self.path.count("*") == 1
            and about_one
            and all(len(each.holder) == 1 for each in self.sightings)
        )
        keyed = (
            not self.route.reads
            or not self.route.ends_in_parameter
            or all(self._has_the_key(each) for each in self.sightings[:20])
        )
        return "*" in self.path and not (single and keyed)

    def _is_looked_up(self) -> bool:
        """Whether every call gets one row with a name that it sent, and a stub where there is no such thing."""
        sent = [{str(value).casefold() for value in each.exchange.sent.values()} for each in self.sample]
        names = [
            {str(value).casefold() for name, value in each.raw.items() if is_name_like(name)} for each in self.sample
        ]
        stubs = any(each.raw.keys().isdisjoint(self.ids) for each in self.sample if self.ids)
        found = [frozenset(ours & theirs) for ours, theirs in zip(sent, names, strict=True)]
        return len(self.sightings) == len(self.route.successes) and all(found) and len(set(found)) > 2 and stubs

    def _has_the_key(self, sighting: Sighting) -> bool:
        key = as_key(list(sighting.exchange.path.values())[-1])
        return any(
            as_key(value) == key for name, value in sighting.raw.items() if is_plain_id(name) or is_name_like(name)
        )

    @cached_property
    def sample(self) -> list[Sighting]:
        return spread(self.sightings, _SAMPLE)

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(name for each in self.sample for name in each.data)

    @cached_property
    def embedded(self) -> bool:
        # One route may answer with an object or with a list of them; neither is inside the other.
        outer = (self.route.sites.get(self.path[:at]) for at, step in enumerate(self.path) if step != "*")
        return any(each and (each.ids or each.stated_key) for each in outer)

    @cached_property
    def stated_key(self) -> str:
        """The hidden field for a key that its objects show only inside their address."""
        return next((name for name in self.sightings[0].data if name not in self.sightings[0].raw), "")

    @cached_property
    def nouns(self) -> list[str]:
        """What it is called: by the members that lead to it, then by its route."""
        members = [noun for step in reversed(self.path) if (noun := noun_of(step)) and noun not in WRAPPERS]
        if not self.embedded:
            return members[:1] + self.route.nouns[:1]
        return [noun for step in reversed(self.path) if (noun := noun_of(step)) and noun not in WRAPPERS - {"value"}][
            :1
        ]

    def tells_apart(self, *names: str) -> bool:
        """Whether all of its objects have these fields, and no two in one list have the same values.

        A call that names one thing twice may get it twice.
        """
        seen: dict[tuple[Json, ...], Sighting] = {}
        for each in self.sample:
            values = [each.data.get(name) for name in names]
            if not all(map(is_scalar_key, values)):
                if each.exchange.sent and not any(name in each.data for name in names):
                    continue  # the call may have asked for other fields
                return False
            owner = id(each.inside) if self.embedded else each.exchange.t
            first = seen.setdefault((owner, *values), each)
            if first is not each and not (first.raw == each.raw and _is_named_twice(each.exchange, values[0])):
                return False
        return bool(seen)

    @cached_property
    def is_envelope(self) -> bool:
        """An envelope may repeat the id of the entity inside it, or carry the id of the call."""
        data = self.sightings[0].data
        if self.path or self.stated_key or any(tail(name) in NAME_WORDS for name in data):
            return False
        inner = [
            value
            for name, value in data.items()
            if type(value) is dict and noun_of(name) in (*WRAPPERS, *self.route.nouns)
        ]
        return "jsonrpc" in data or any(
            each.get(name, ...) == data[name] for each in inner for name in data if is_plain_id(name)
        )


def created_at(data: JsonObject) -> float | None:
    for name in filter(_names_a_creation, data):
        if type(data[name]) in (str, int, float) and (parsed := clock.parse(data[name])):
            return parsed[0]
    return None


@lru_cache(maxsize=16384)
def _names_a_creation(name: str) -> bool:
    return "creat" in name.lower() and not names_a_change(name)


def find_sites(history: History) -> None:
    addresses = Addresses(history)
    path_values = {as_key(value) for each in history.exchanges for value in each.path.values()}
    keys = {
        (route, path, name)
        for route in history.routes
        for exchange in spread(route.successes, _SAMPLE)
        for path, name, value in _shallow_members(exchange.data, ())
        if value in path_values and (not str(value).isdecimal() or is_distinctive(str(value)))
    }
    for exchange in history.exchanges:
        if exchange.ok and type(exchange.data) in (dict, list) and not exchange.route.failure:
            _Walk(exchange, addresses, path_values, keys).into(exchange.data, (), None, None)
    for route in _leaving_out_their_keys(history.routes):
        route.sites.clear()
        for exchange in route.successes:
            exchange.sightings.clear()
            (key,), (path, data) = exchange.sent.values(), _unwrapped(exchange.data)
            _Walk(exchange, addresses, path_values, keys).into(data, path, None, None, {URL_ID: key})


def _leaving_out_their_keys(routes: list[Route]) -> list[Route]:
    """The XML procedures that are sent an id and answer with an object, where no other read knows of those ids."""
    asked = {route: ids for route in routes if (ids := _ids_asked(route))}
    sightings = (each for route in routes if asked for site in route.sites.values() for each in site.sightings)
    shown = {str(value) for each in sightings for name, value in each.data.items() if is_id_like(name)}
    uses = Counter(chain(shown, *asked.values()))
    return [route for route, ids in asked.items() if all(uses[each] == 1 for each in ids)]


def _ids_asked(route: Route) -> set[str]:
    calls = route.successes if route.reads and route.variant and not route.failure else []
    if not calls or calls[0].call.encoding != "xml":
        return set()
    name, *others = {name for each in calls for name in each.sent} or [""]
    objects = (_unwrapped(each.data)[1] for each in calls)
    by_id = is_id_like(name) and not others and all(is_scalar_key(each.sent.get(name)) for each in calls)
    shows_one = all(type(data) is dict and any(type(each) is not list for each in data.values()) for data in objects)
    return {str(each.sent[name]) for each in calls} if by_id and shows_one else set()


def _unwrapped(data: Json, path: tuple[str, ...] = ()) -> tuple[tuple[str, ...], Json]:
    """What stands inside the objects that have no other member."""
    name = next(iter(data)) if type(data) is dict and len(data) == 1 else None
    return _unwrapped(data[name], (*path, name)) if name and type(data[name]) is dict else (path, data)


def _shallow_members(data: Json, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str, Json]]:
    for name, value in data.items() if type(data) is dict else (("*", each) for each in as_list(data)):
        if type(value) in (str, int) and type(data) is dict:
            yield path, name, value
        elif type(value) in (dict, list) and len(path) < 2:
            yield from _shallow_members(value, (*path, name))


def _is_a_key(name: str) -> bool:
    return name.isdigit() or (len(name) == 36 and bool(UUID.fullmatch(name)))


class _Walk:
    def __init__(self, exchange: Exchange, addresses: Addresses, path_values: set[Json], keys: set[_Place]) -> None:
        self.exchange, self.addresses, self.path_values = exchange, addresses, path_values
        self.keys = keys  # the fields that hold some path's value, and so may be keys in the other objects too
        self.asked = {as_key(value) for value in exchange.path.values()}

    def into(
        self, data: Json, path: tuple[str, ...], holder: Json, inside: Sighting | None, stated: Json = None
    ) -> None:
        if type(data) is list:
            for item in data:
                if type(item) is dict:
                    self.into(item, (*path, "*"), data, inside)
            return
        if inside is None and self.exchange.route.reads and (key := self._key_of_map(data, path)):
            for name in sorted(data, key=lambda each: (len(each) * each.isdecimal(), each)):
                self.into(data[name], (*path, "*"), list(data.values()), None, {} if key in data[name] else {key: name})
            if site := self.exchange.route.sites.get((*path, "*")):
                site.keyed_by = key
            return
        stated = stated or self.addresses.key_of(data)
        if stated or self._may_have_a_key(data, path):
            sites = self.exchange.route.sites
            site = sites.get(path) or sites.setdefault(path, Site(self.exchange.route, path))
            inside = Sighting(self.exchange, site, data | stated if stated else data, data, holder, inside)
            site.sightings.append(inside)
            self.exchange.sightings.append(inside)
        for name, value in data.items() if len(path) < _DEEPEST else ():
            if type(value) in _CONTAINERS and value and name not in ("_links", "links") and not _is_a_key(name):
                self.into(value, (*path, name), data, inside)

    def _key_of_map(self, data: JsonObject, path: tuple[str, ...]) -> str:
        """For an object whose members are entities: the field that their names are, shown or hidden."""
        if not data or len(path) > 1 or any(type(value) is not dict for value in data.values()):
            return ""
        repeating = [{name for name, held in value.items() if str(held) == key} for key, value in data.items()]
        if names := sorted(set.intersection(*repeating), key=lambda name: (not is_id_like(name), name)):
            # `{"user": {"type": "user"}}` is an envelope.
            return names[0] if len(data) > 1 or is_id_like(names[0]) or is_name_like(names[0]) else ""
        alike = len(data) > 1 and len({frozenset(value) for value in data.values()}) == 1
        return MAP_KEY if alike and not self.path_values.isdisjoint(data) else ""

    def _may_have_a_key(self, data: JsonObject, path: tuple[str, ...]) -> bool:
        # Column labels and schemas have an `id` too, but it says only "Id".
        if type(label := data.get("id")) is str and label.lower() in ("id", "integer", "string"):
            return False
        for name, value in data.items():
            if type(value) in (str, int) and (
                is_id_like(name)
                or is_name_like(name)
                or (len(path) < 2 and as_key(value) in self.asked)
                or (self.exchange.route, path, name) in self.keys
            ):
                return True
        return False


def _is_named_twice(exchange: Exchange, key: Json) -> bool:
    lists = (value.split(",") if type(value) is str else as_list(value) for value in exchange.sent.values())
    return any([*map(as_key, each)].count(as_key(key)) > 1 for each in lists)
