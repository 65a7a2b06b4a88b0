"""Values that the application makes up: clocks, sequences and tokens."""

from itertools import count

from envbuild.jsontypes import Json
from envbuild.rules import clock, tokens
from envbuild.rules.functions.registry import function
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref

GENERATORS = ("now", "token", "next", "next_within", "above")


@function
def now(scope: Scope, format: str, shift: float = 0) -> Json:
    """The stand-in's clock, moved by `shift` seconds."""
    return clock.render(scope.world.now + shift, format)


@function
def token(scope: Scope, form: str) -> Json:
    """A new seeded random value: `uuid4`, `uuid7`, `ulid`, `objectid`, or an alphabet and a length: `hex:32`."""
    return tokens.generate(form, scope.world.entropy(), scope.world.now)


@function
def next_(scope: Scope, sequence: str) -> Json:
    """The next number of a sequence; numbers are not used twice."""
    return scope.world.advance(sequence)


@function
def next_within(scope: Scope, field: str, link: str, first: int = 1) -> Json:
    """The next number among the entities that share this one's link; numbers are not used twice."""
    parent = scope.world.get(scope.this, link) if scope.this else None
    if scope.this is None or not isinstance(parent, Ref):
        return UNKNOWN
    return scope.world.advance_within(scope.this.type, field, link, parent, first)


@function
def above(scope: Scope, field: str, link: str = "", first: int = 1) -> Json:
    """One more than the field's highest value, in the type or among those that share the link; else `first`."""
    world, this = scope.world, scope.this
    if this is None:
        return UNKNOWN
    peers = world.lookup(this.type, link, world.get(this, link)) if link else world.members(this.type)
    numbers = [tokens.serial_in(world.get(peer, field)) for peer in peers if peer != this]
    return UNKNOWN if None in numbers else 1 + max(filter(None, numbers), default=first - 1)


@function
def unique(scope: Scope, value: Json, field: str, separator: str = "", first: int = 2, link: str = "") -> Json:
    """The value, numbered from `first` if another entity (with the same `link`) has it; unknown then, unseparated."""
    this, world = scope.this, scope.world

    def free(candidate: Json) -> bool:
        holders = world.lookup(this.type, field, candidate) if this else ()
        return all(ref == this or (link and this and world.get(ref, link) != world.get(this, link)) for ref in holders)

    if not value or free(value):
        return value
    return next(filter(free, (f"{value}{separator}{number}" for number in count(first)))) if separator else UNKNOWN
