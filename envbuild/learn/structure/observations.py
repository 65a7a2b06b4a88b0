"""Read every sighting as one view of one stored thing."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from envbuild.environments.topics import noun_of
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Exchange, Route, spread
from envbuild.learn.priors.names import WRAPPERS
from envbuild.learn.structure.flatten import Anatomy, Place
from envbuild.learn.structure.history import Entity, History, LearnedField, LearnedType, View
from envbuild.learn.structure.sites import Sighting, Site
from envbuild.rules import clock
from envbuild.rules.values import ABSENT

_STUDIED = 300
_Member = tuple[str, Place, Json]
_CONTAINERS = (dict, list)


@dataclass(slots=True)
class _Reading:
    view: View
    entity: Entity
    exchange: Exchange
    shown: Sighting | list[_Member]
    embedded: dict[int, Sighting]

    def members(self) -> Iterable[_Member]:
        """Worked out on each use: kept for every sighting, they would take more room than the answers."""
        return _members(self.shown) if isinstance(self.shown, Sighting) else self.shown


def collect_views(history: History) -> None:
    readings: dict[LearnedType, list[_Reading]] = defaultdict(list)
    outside = {route: _entity_members_outside(route) for route in history.routes if route.mode == "item"}
    for exchange in history.exchanges:
        route = exchange.route
        embedded = {id(each.raw): each for each in exchange.sightings if each.entity}
        for each in embedded.values():
            assert each.entity
            readings[each.entity.type].append(_Reading(view_of(each), each.entity, exchange, each, embedded))
        subject = exchange.subject if exchange.action == "read" and (route.mode == "part" or outside[route]) else None
        if subject and (members := _members_beside(exchange, outside.get(route, []))):
            exchange.view = subject.type.views.setdefault((route, exchange.shape), View(subject.type, route.mode))
            readings[subject.type].append(_Reading(exchange.view, subject, exchange, members, embedded))
    sent = _sent_containers(history)
    for type_, held in readings.items():
        anatomy = Anatomy(sent[type_])
        by_view: dict[View, list[_Reading]] = defaultdict(list)
        for reading in held:
            by_view[reading.view].append(reading)
        for reading in (each for group in by_view.values() for each in spread(group, _STUDIED)):
            for name, _, value in reading.members():
                anatomy.study(reading.view, name, value, reading.embedded)
        for reading in held:
            _read(reading, anatomy)
        _fill_what_was_left_out(list(by_view))


def _fill_what_was_left_out(views: list[View]) -> None:
    """Absent is not null, unless one view leaves out every null that another shows."""
    nulls = {
        view: {name for each in view.samples for name, value in each[2].items() if value is None} for view in views
    }
    shown = {name for names in nulls.values() for name in names}
    for view in views:
        lacking = [values for _, _, values, partial in view.samples if not partial and len(values) < len(view.places)]
        missing = [name for name in view.places if any(name not in values for values in lacking)]
        if not nulls[view]:
            view.drops_null = {name for name in missing if name in shown and name not in view.inner}
        for values in lacking:
            values.update({name: None if name in view.drops_null else ABSENT for name in missing if name not in values})


def view_of(sighting: Sighting) -> View:
    site, exchange = sighting.site, sighting.exchange
    assert site.type
    key = (site, exchange.shape, exchange.partial)
    if key not in site.type.views:
        label = "row" if site.listed else "item" if site.route.reads else "written"
        site.type.views[key] = View(site.type, "embedded" if sighting.owner() else label)
    return site.type.views[key]


def is_lifted(site: Site) -> bool:
    """Whether the entity is the object around the one with the key, as in `{info: {id}, data: {}}`."""
    if len(site.path) < 2 or site.path[-1] == "*" or site.embedded:
        return False
    return site.route.top is site and (site.path[-2] == "*" or noun_of(site.path[-1]) in (*WRAPPERS, "metadata"))


def place_of(site: Site) -> tuple[str, ...]:
    """Where in the answer the view of a site stands."""
    return site.path[:-1] if is_lifted(site) else site.path


def _members(sighting: Sighting) -> Iterable[_Member]:
    site = sighting.site
    if site.bare:
        return [(name, (), value) for name, value in sighting.raw.items()]
    inner = site.path[-1:] if is_lifted(site) else ()
    if not inner and not site.spelling:
        return zip(sighting.raw, zip(sighting.raw), sighting.raw.values(), strict=True)
    members: list[_Member] = [
        (site.spelling.get(name, name), (*inner, name), value) for name, value in sighting.raw.items()
    ]
    for name, value in sighting.holder.items() if inner else ():
        if value is not sighting.raw:
            members.append((f"outer_{name}" if name in sighting.data else name, (name,), value))
    return members


def _around(data: Json, place: tuple[str, ...]) -> dict[Place, Json]:
    """The members of the objects that lead to a place, other than those on the way there."""
    members: dict[tuple[str, ...], Json] = {}
    for depth, step in enumerate(place):
        members |= (
            {(*place[:depth], name): value for name, value in data.items() if name != step}
            if type(data) is dict
            else {}
        )
        data = data.get(step) if type(data) is dict else None
    return members


def _entity_members_outside(route: Route) -> list[Place]:
    """The members of an item's envelope that say something about the entity, such as `meta` beside `dashboard`."""
    assert route.top
    sightings = spread(route.top.sightings, _STUDIED)
    envelopes = [_around(each.exchange.data, place_of(route.top)) for each in sightings]
    several = len({each.entity for each in sightings}) > 1
    places = []
    for place in dict.fromkeys(place for envelope in envelopes for place in envelope):
        values = [envelope.get(place, ABSENT) for envelope in envelopes]
        repeats = all(value == each.raw.get(place[-1]) for value, each in zip(values, sightings, strict=True))
        repeats |= any(
            all(each.exchange.sent.get(name) == value for value, each in zip(values, sightings, strict=True))
            for name in sightings[0].exchange.sent
        )
        whole = [value for value, each in zip(values, sightings, strict=True) if not each.exchange.partial] or values
        constant = all(value == whole[0] for value in whole) and (several or not _is_particular(whole[0], sightings[0]))
        if (not repeats and not constant and type(whole[0]) in (dict, list)) or (
            not repeats
            and not constant
            and len({repr(each) for each in values}) <= len({(each.entity, repr(each.raw)) for each in sightings})
        ):
            places.append(place)
    return places


def _is_particular(value: Json, sighting: Sighting) -> bool:
    texts = [each for each in (value.values() if type(value) is dict else [value]) if type(each) is str]
    own = [each for each in sighting.raw.values() if type(each) is str and len(each) > 3]
    return any(clock.parse(text) or any(each in text for each in own) for text in texts)


def _members_beside(exchange: Exchange, places: list[Place]) -> list[_Member]:
    route, data = exchange.route, exchange.data
    if route.mode == "item":
        assert route.top
        around = _around(data, place_of(route.top))
        taken = route.top.names
        return [
            (f"outer_{place[-1]}" if place[-1] in taken else place[-1], place, around[place])
            for place in places
            if place in around
        ]
    if exchange.transaction.response_body.kind != "json":
        return []
    if not route.bindings[-1].keys and type(data) is dict:
        return [(name, (name,), value) for name, value in data.items()]
    name = (
        route.template.rstrip("/").rpartition("}")[2].strip("/").replace("/", "_").replace(".", "_")
        if route.bindings[-1].in_path
        else ""
    )
    name = name or "_".join(route.nouns[:1]) or "content"
    # Rows in an envelope are the same field as those that other answers embed under that name.
    if route.top and len(route.top.path) == 2 and route.top.listed and type(data) is dict:
        return [(name if key == route.top.path[0] else f"{name}_{key}", (key,), value) for key, value in data.items()]
    return [(name, (), data)]


def _sent_containers(history: History) -> dict[LearnedType | None, dict[str, list[Json]]]:
    sent: dict[LearnedType | None, dict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
    for route in history.routes:
        pending = [each.call.body for each in spread(route.successes, 20)] if not route.reads else []
        while pending:
            data = pending.pop()
            for name, value in data.items() if type(data) is dict else ():
                if type(value) in (dict, list):
                    sent[route.type][name].append(value)
                    pending.append(value)
    return sent


def _read(reading: _Reading, anatomy: Anatomy) -> None:
    view, exchange, values = reading.view, reading.exchange, {}
    for member in reading.members():
        if type(member[2]) not in _CONTAINERS and member[0] and member[0] in view.places:
            values[member[0]] = member[2]
            continue
        for name, place, value in anatomy.leaves(*member):
            if not name:
                view.always.add(place)
                continue
            values[name] = (
                _linked(view, name, value, reading.embedded) if value and type(value) in _CONTAINERS else value
            )
            if name not in view.places:
                view.places[name] = place
                view.type.fields.setdefault(
                    name, LearnedField(part=view.label == "part" and bool(exchange.route.bindings[-1].keys))
                )
    # A delete shows the entity as it was.
    view.samples.append((reading.entity, exchange.t - 0.5 * (exchange.action == "delete"), values, exchange.partial))


def _linked(view: View, name: str, value: Json, embedded: dict[int, Sighting]) -> Json:
    sightings = [embedded.get(id(item)) for item in (value if type(value) is list else [value])]
    refs = [each.entity.ref for each in sightings if each and each.entity]
    if len(refs) < len(sightings) or sightings[0] is None:
        return value
    view.inner[name] = view_of(sightings[0])
    return refs if type(value) is list else refs[0]
