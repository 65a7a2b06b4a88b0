"""The texts that answers give as the names of things, which may therefore stand in a path as parameters."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import permutations

from envbuild.environments.topics import noun_of
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.priors.names import NAME_WORDS, is_id_like, is_name_like, is_plain_id, tail
from envbuild.rules.values import as_key, as_list

_DEEPEST = 4
_LONGEST = 200
_CONTAINERS = (dict, list)
_WORDS = re.compile(r"[\w.-]*")

# A field of the objects of one shape.
Origin = tuple[str, frozenset[str]]


class KeyValues:
    def __init__(self, segments: set[str]) -> None:
        self._segments = segments
        self._origins: dict[str, set[Origin]] = defaultdict(set)
        self._examples: dict[frozenset[str], dict[str, str | None]] = defaultdict(dict)  # None: it had two texts
        self._members: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._shared: set[tuple[str, str]] = set()  # a collection, and a field that two of its rows had alike
        self._second_parts: dict[tuple[str, ...], str] = {}  # by a collection and both parts of a row's key: a field
        self._owners: dict[tuple[str, frozenset[str], str], Json] = {}
        self._repeating: set[str] = set()
        self._shapes: dict[frozenset[str], frozenset[str]] = {}

    def add(self, data: Json) -> set[str]:
        """Index a body. Returns the segments that it shows."""
        shown = set()
        for siblings in _object_lists(data, 0, []):
            seen: set[tuple[str, str]] = set()
            shape, several = frozenset(siblings[0]), len(siblings) > 1
            shape = self._shapes.setdefault(shape, shape)  # Equal sets compare slowly, unless they are one object.
            examples = self._examples[shape]
            for member in siblings:
                own_id = member.get("id")
                for name, value in member.items():
                    if type(value) is not str or not 0 < len(value) <= _LONGEST:
                        continue
                    if several:
                        if (name, value) in seen:
                            self._repeating.add(name)
                        seen.add((name, value))
                    if examples.setdefault(name, value) != value:
                        examples[name] = None
                    if (key := str(as_key(value)) if "%" in value else value) in self._segments:
                        self._origins[key].add((name, shape))
                        if self._owners.setdefault((name, shape, key), own_id) != own_id:  # as a type's name is
                            self._repeating.add(name)
                        shown.add(key)
        return shown

    def add_members(self, collection: str, data: Json) -> None:
        """Note the keys of what a call that ends in the segment `collection` sent or showed."""
        inner = [each for each in data.values() if type(each) in (dict, list)] if type(data) is dict else []
        for held in (data, *(inner if len(inner) == 1 else ())):
            rows = [each for each in as_list(held) if type(each) is dict]
            texts = Counter(item for row in rows for item in row.items() if type(item[1]) is str)
            for (name, value), count in texts.items():
                if count > 1:
                    self._shared.add((collection, name))
                if value in self._segments:
                    self._members[collection][name].add(value)
            pairs = Counter(pair for row in rows for pair in permutations(self._addressable(row), 2))
            for (one, (name, value)), count in pairs.items():
                if count == 1 and texts[one] > 1:
                    self._second_parts[collection, one[1], value] = name

    def _addressable(self, row: JsonObject) -> list[tuple[str, str]]:
        return [(name, value) for name, value in row.items() if type(value) is str and value in self._segments]

    def second_parts(self, path: Sequence[str]) -> set[str]:
        """Where a path ends in a value that rows share and one that tells them apart: all of the latter kind."""
        name = self._second_parts.get(tuple(path[-3:]))
        return self._members[path[-3]][name] if name else set()

    def keys_among(self, path: Sequence[str], siblings: Collection[str]) -> set[str]:
        """The siblings that one field of a collection on their path holds: its key, if it tells the rows apart."""
        collection = next((each for each in reversed(path) if each != "{}"), None)
        if collection is None:
            return set()
        keys: set[str] = set()
        for name, values in self._members[collection].items():
            held = values.intersection(siblings)
            named = path[-1] == collection and (is_plain_id(name) or tail(name) in NAME_WORDS)
            if named or (len(held) > 1 and (collection, name) not in self._shared):
                keys |= held
        return keys

    def is_member(self, collection: str, segment: str) -> bool:
        """Whether a field that is named after the collection holds it, or it is a key and no word."""
        called = any(noun_of(name) == noun_of(collection) != "" for name, _ in self._origins.get(segment, ()))
        punctuated = not _WORDS.fullmatch(segment) and bool(self.origins(segment))
        return called or punctuated

    def origins(self, segment: str) -> set[Origin]:
        """The fields that hold the segment and tell their objects apart."""
        return {origin for origin in self._origins.get(segment, ()) if self._identifies(origin)}

    def lone_origins(self, segment: str) -> set[Origin]:
        """The key-like fields that hold the segment, even if they never held anything else."""
        return {each for each in self._origins.get(segment, ()) if is_name_like(each[0]) or is_id_like(each[0])}

    def _identifies(self, origin: Origin) -> bool:
        named = is_name_like(origin[0]) or is_id_like(origin[0])
        return self._examples[origin[1]][origin[0]] is None and (named or origin[0] not in self._repeating)


def _object_lists(data: Json, depth: int, found: list[list[JsonObject]]) -> list[list[JsonObject]]:
    members = (
        [each for each in data if type(each) is dict] if type(data) is list else [data] if type(data) is dict else []
    )
    if members:
        found.append(members)
    for member in members if depth < _DEEPEST else ():
        for name, value in member.items():
            if type(value) in _CONTAINERS and value and not name.startswith("_"):
                _object_lists(value, depth + 1, found)
    return found
