"""Other entities: finding, counting and showing them."""

from collections.abc import Iterator, Sequence

from envbuild.jsontypes import Json
from envbuild.rules.functions.registry import function
from envbuild.rules.scope import Scope, World
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_list

GATHERING = ("related", "count", "total")  # their first arguments are a type and its link
_NO_REFERENCE = (None, ABSENT, "", 0, "0")


class Tallying:
    """A world that may know these without reading each entity. None leaves it to the caller."""

    __slots__ = ()

    def count(self, type_name: str, link: str, target: Ref, field: str, value: Json) -> Json:
        return None

    def total(self, type_name: str, link: str, target: Ref, field: str) -> Json:
        return None

    def knows_all(self, type_name: str) -> bool:
        return True

    def namesakes(self, type_name: str, field: str, value: Json, also: dict[str, Json]) -> Sequence[Ref] | None:
        """Those that `lookup` finds, or only some if the others lack one of the further values."""
        return None


@function
def find(scope: Scope, type: str, field: str, key: Json) -> Json:
    """The entity with that key, or one for each of a list; null for an empty key. An object gives its own key."""
    if isinstance(key, dict):
        field = next((name for name in (field, *key) if name in key and name in scope.world.fields(type)), "")
        return find(scope, type, field, key[field]) if field else UNKNOWN
    if isinstance(key, list):
        found = [find(scope, type, field, each) for each in key]
        return UNKNOWN if UNKNOWN in found else [ref for ref in found if ref]
    matches = scope.world.lookup(type, field, key) if key is not None and key is not ABSENT else ()
    if len(matches) > 1:
        matches = _under_found_parents(scope, matches)
    if matches:
        return matches[0] if len(matches) == 1 else UNKNOWN
    return None if key in _NO_REFERENCE else scope.world.dangling(type)


def _under_found_parents(scope: Scope, matches: Sequence[Ref]) -> Sequence[Ref]:
    """A name may repeat under other parents; the route says which is meant."""
    parents = list(scope.names.get("found", {}).values())
    links = scope.world.fields(matches[0].type)
    return [ref for ref in matches if any(scope.world.get(ref, link) in parents for link in links)] or matches


@function
def missing(scope: Scope, type: str, field: str, key: Json) -> Json:
    """Whether a key names an entity that is known not to exist."""
    lost = [
        each
        for each in as_list(key)
        if not isinstance(each, dict) and each not in _NO_REFERENCE and not scope.world.lookup(type, field, each)
    ]
    return bool(lost) and (any(scope.world.rules_out(type, field, each) for each in lost) or UNKNOWN)


@function
def holder(scope: Scope, type: str, field: str, value: Json, *also: Json) -> Json:
    """Another entity that holds the value, and each further field and value given; null if none is known."""
    if value in (None, ABSENT, ""):
        return None
    conditions = list(zip(also[::2], also[1::2], strict=True))
    world = scope.world
    holders = world.namesakes(type, field, value, dict(conditions)) if also and isinstance(world, Tallying) else None
    for ref in world.lookup(type, field, value) if holders is None else holders:
        if ref != scope.this and all(world.get(ref, name) == wanted for name, wanted in conditions):
            return ref
    return None


@function
def get(scope: Scope, entity: Json, field: str) -> Json:
    """A field of an entity that another function found, or of each of a list of them."""
    if isinstance(entity, list):
        held = [scope.world.get(ref, field) for ref in entity]
        return UNKNOWN if UNKNOWN in held else held
    return scope.world.get(entity, field) if isinstance(entity, Ref) else entity


@function
def every(scope: Scope, type: str) -> Json:
    """All the known entities of a type."""
    return list(scope.world.members(type))


@function
def how_many(scope: Scope, type: str) -> Json:
    """The number of a type's entities, if all of them are known."""
    world = scope.world
    return UNKNOWN if isinstance(world, Tallying) and not world.knows_all(type) else len(world.members(type))


@function
def related(scope: Scope, type: str, link: str, target: Json = ABSENT) -> Json:
    """The entities whose link points at this one, or at the target, oldest first."""
    world = scope.world
    if next(strays(world, type, link), None) is not None:
        return UNKNOWN
    return sorted(world.lookup(type, link, scope.this if target is ABSENT else target), key=world.rank)


def strays(world: World, type_name: str, link: str) -> Iterator[Ref]:
    """The entities that a lookup by the link may miss, because a write left theirs unknown."""
    if world.has_lost(type_name, link):
        yield from (ref for ref in world.members(type_name) if world.get(ref, link) is UNKNOWN)


@function
def count(scope: Scope, type: str, link: str, field: str = "", value: Json = None) -> Json:
    """How many entities link to this one; with a field and value, how many of them have that value."""
    if scope.world.has_lost(type, link):
        return UNKNOWN
    world, this = scope.world, scope.this
    if this and isinstance(world, Tallying) and (known := world.count(type, link, this, field, value)) is not None:
        return known
    linked = world.lookup(type, link, this)
    if not field:
        return len(linked)
    held = [world.get(ref, field) for ref in linked]
    return UNKNOWN if UNKNOWN in held else held.count(value)


@function
def total(scope: Scope, type: str, link: str, field: str) -> Json:
    """The sum of a field over the entities that link to this one."""
    world, this = scope.world, scope.this
    if this and isinstance(world, Tallying) and (known := world.total(type, link, this, field)) is not None:
        return UNKNOWN if world.has_lost(type, link) else known
    held = get(scope, list(world.lookup(type, link, this)), field)
    return UNKNOWN if held is UNKNOWN or world.has_lost(type, link) else round(sum(filter(None, held)), 9)


@function
def where(scope: Scope, entities: Json, field: str, value: Json) -> Json:
    """Those of the entities whose field has the value."""
    held = get(scope, entities, field)
    return held if held is UNKNOWN else [ref for ref, each in zip(entities, held, strict=True) if each == value]


@function
def unlike(scope: Scope, entities: Json, values: Json) -> Json:
    """Those of the entities that are known to have another value in one of these fields."""

    def differs(ref: Ref, name: str) -> bool:
        link, _, key = ("", "", name) if name in scope.world.fields(ref.type) else name.rpartition(".")
        holder = scope.world.get(ref, link) if link else ref
        held = scope.world.get(holder, key) if isinstance(holder, Ref) else holder
        return held is not UNKNOWN and held != values[name]

    return [ref for ref in as_list(entities) if any(differs(ref, name) for name in values)]


@function
def view(scope: Scope, entity: Json, name: str) -> Json:
    """An entity, or each of a list of them, in one of its type's views."""
    if isinstance(entity, list):
        return [scope.world.view(ref, name) if isinstance(ref, Ref) else UNKNOWN for ref in entity]
    return scope.world.view(entity, name) if isinstance(entity, Ref) else entity
