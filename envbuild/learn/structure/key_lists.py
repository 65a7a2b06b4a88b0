"""Lists that show nothing of their entities but a key, such as `["staging", "live"]`."""

from collections.abc import Iterator

from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Route, spread
from envbuild.learn.priors.names import is_scalar_key
from envbuild.learn.structure.flows import Flows
from envbuild.learn.structure.history import History
from envbuild.learn.structure.sites import Sighting, Site
from envbuild.rules.values import as_key

_Place = tuple[str, ...]


def find_key_lists(history: History, flows: Flows) -> None:
    for route in history.routes:
        # Below an entity, such a list is more often a field of it.
        if route.reads and not (route.top or route.bindings or route.failure):
            _find(route, flows)


def _find(route: Route, flows: Flows) -> None:
    shown: dict[_Place, set[Json]] = {}
    for place, keys in (found for each in spread(route.successes, 50) for found in _lists(each.data)):
        shown.setdefault(place, set()).update(map(as_key, keys))
    for place, values in shown.items():
        found = [each for each in flows.sources(values, route.nouns[:1]) if each.explained]
        if found and found[0].rule[1] in found[0].rule[0].keys and len(found[0].rule[0].natural) < 2:
            type_, field = found[0].rule
            site = Site(route, (*place, "*"), ids=[field] if field in type_.ids else [], bare=True, type=type_)
            for exchange in route.successes:
                keys = dict(_lists(exchange.data)).get(place, [])
                rows = [Sighting(exchange, site, {field: key}, {field: key}, keys, None) for key in keys]
                site.sightings += rows
                exchange.sightings += rows
            route.sites[site.path] = route.top = site
            type_.sites.append(site)
            return


def _lists(data: Json, place: _Place = ()) -> Iterator[tuple[_Place, list[Json]]]:
    if type(data) is list and data and all(map(is_scalar_key, data)):
        yield place, data
    for name, value in data.items() if type(data) is dict and len(place) < 2 else ():
        yield from _lists(value, (*place, name))
