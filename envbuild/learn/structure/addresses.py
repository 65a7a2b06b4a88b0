"""Keys that objects show only inside their own address, as in `{"url": ".../books/7"}` or `{"name": "books/7"}`."""

from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.exchanges import Exchange, Route, spread
from envbuild.learn.structure.history import History
from envbuild.learn.structure.routes.trees import path_in
from envbuild.learn.synthesis.solve import solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.tokens import looks_random
from envbuild.rules.values import as_key

# The hidden fields that hold such keys.
TREE_PATH, TREE_NAME, URL_ID, URL_KEY, MAP_KEY = "tree_path", "tree_name", "url_id", "url_key", "map_key"
_Member = tuple[str, ...]


class Addresses:
    def __init__(self, history: History) -> None:
        self._trees = history.trees
        self._members: dict[_Member, dict[str, str]] = defaultdict(dict)  # for each collection, the key's field
        families: dict[str, list[Route]] = defaultdict(list)
        for route in history.routes:
            path = route.template.rstrip("/")
            families[path.rpartition("/")[0] if route.ends_in_parameter else path].append(route)
        for path, routes in families.items():
            items = [each for route in routes if route.ends_in_parameter and not route.deep for each in route.successes]
            if items and (collection := path.rpartition("/")[2]) and not collection.startswith("{"):
                self._find(collection, routes, {as_key(list(each.path.values())[-1]) for each in items})

    def _find(self, collection: str, routes: list[Route], sent: set[Json]) -> None:
        shown = [
            (each, data) for route in routes for each in spread(route.successes, 20) for data in _objects(each.data)
        ]
        keys = [
            {member: key for member, text in _texts(data) if (key := _key_in(text, collection))} for _, data in shown
        ]

        def is_own(member: _Member, at: int) -> bool | None:
            exchange, data = shown[at]
            if member not in keys[at]:
                return None
            stated = any(as_key(value) == keys[at][member] for value in data.values() if type(value) in (str, int))
            return not stated and keys[at][member] == _asked(exchange, keys[at][member])

        members = dict.fromkeys(member for each in keys for member, key in each.items() if key in sent)
        proposals = [Proposal(member, len(member)) for member in members]
        for found in solve(Task(range(len(shown)), proposals, is_own))[:1]:
            held = {each[found.rule] for each in keys if found.rule in each}
            lasting = all(key.isdecimal() or looks_random(key) for key in held)
            self._members[found.rule][collection] = URL_ID if lasting else URL_KEY

    def key_of(self, data: JsonObject) -> JsonObject:
        for tree in self._trees:
            if path := path_in(data, tree.member, tree.lead):
                return {TREE_PATH: path}
        for member, collections in self._members.items():
            value: Json = data
            for step in member:
                value = value.get(step) if type(value) is dict else None
            for collection, name in collections.items() if type(value) is str and len(data) > 1 else ():
                if key := _key_in(value, collection):
                    return {name: int(key) if key.isdecimal() and str(int(key[:40])) == key else key}
        return {}


def _asked(exchange: Exchange, otherwise: str) -> Json:
    return as_key(list(exchange.path.values())[-1]) if exchange.route.ends_in_parameter else otherwise


def _key_in(text: str, collection: str) -> str:
    *before, key = text.rstrip("/").split("/")
    return unquote(key) if before[-1:] == [collection] and "?" not in key else ""


def _objects(data: Json, depth: int = 3) -> Iterator[JsonObject]:
    """The outermost objects that have values of their own: an item, or the rows of a list."""
    if type(data) is list:
        yield from (each for each in data[:20] if type(each) is dict)
    elif type(data) is dict:
        lists = [value for value in data.values() if type(value) is list and value and type(value[0]) is dict]
        if sum(type(value) is str for value in data.values()) > bool(lists):
            yield data
        else:
            yield from (each for value in data.values() if depth for each in _objects(value, depth - 1))


def _texts(data: JsonObject, place: _Member = ()) -> Iterator[tuple[_Member, str]]:
    for name, value in data.items():
        if type(value) is str and "/" in value:
            yield (*place, name), value
        elif type(value) is dict and (len(place) == 1 or (not place and name.strip("_") in ("links", "meta"))):
            yield from _texts(value, (*place, name))
