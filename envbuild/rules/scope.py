"""What an expression is evaluated against. The engine's state and the learner's history both provide a `World`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from envbuild.jsontypes import Json
from envbuild.rules.values import Ref

# Any other name is a field of `this`.
ROOTS = frozenset({"this", "old", "body", "query", "path", "header", "found", "caller", "page", "value"})


class World(Protocol):
    """The entities at one moment."""

    @property
    def now(self) -> float: ...

    def fields(self, type_name: str) -> Collection[str]: ...

    def keys(self, type_name: str) -> Sequence[str]: ...

    def has_lost(self, type_name: str, link: str) -> bool:
        """Whether a write left some entity's link unknown, so that lookups by it may miss one."""

    def get(self, ref: Ref, field: str) -> Json: ...

    def rank(self, ref: Ref) -> float:
        """The entity's place in the order of creation."""

    def members(self, type_name: str) -> Sequence[Ref]: ...

    def lookup(self, type_name: str, field: str, value: Json) -> Sequence[Ref]:
        """The known entities whose field is, or holds, the value."""

    def rules_out(self, type_name: str, field: str, value: Json) -> bool:
        """Whether an entity that `lookup` does not find is known not to exist."""

    def dangling(self, type_name: str) -> Json:
        """What becomes of a reference to an entity that is not there."""

    def view(self, ref: Ref, name: str) -> Json: ...

    def entropy(self) -> bytes: ...

    def advance(self, sequence: str) -> Json: ...

    def advance_within(self, type_name: str, field: str, link: str, parent: Ref, first: int) -> Json: ...


@dataclass(slots=True)
class Scope:
    world: World
    this: Ref | None
    names: dict[str, Json]
    before: World | None = None  # the world that `old` reads

    def about(self, this: Ref | None) -> "Scope":
        return Scope(self.world, this, self.names, self.before)


Closure: TypeAlias = Callable[[Scope], Json]
