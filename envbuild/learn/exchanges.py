"""Transactions and routes as the passes annotate them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Literal, TypeVar

from envbuild.capture.secrets import is_stand_in
from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.access import presented
from envbuild.environments.engine.calls import Call, is_noise
from envbuild.environments.engine.inputs import sent_inputs
from envbuild.environments.engine.locating import one_key
from envbuild.environments.lookup import route_shape
from envbuild.environments.topics import VERBS, operation_named, route_nouns
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.priors.names import is_scalar_key
from envbuild.names import singular, words_as_written
from envbuild.rules.expressions import Path
from envbuild.rules.values import ABSENT, UNKNOWN
from envbuild.wire import Pairs

if TYPE_CHECKING:
    from envbuild.learn.structure.history import Entity, LearnedType, View
    from envbuild.learn.structure.sites import Sighting, Site

Item = TypeVar("Item")
Action = Literal["read", "list", "create", "update", "delete", "sign-in", "failed", "other"]


@dataclass(eq=False)
class Exchange:
    t: int  # its place in time
    transaction: Transaction
    call: Call
    route: Route
    path: dict[str, str]
    instant: float | None = None  # by the application's clock
    refused: bool = False  # it failed, though its status does not say so
    action: Action = "other"
    sightings: list[Sighting] = field(default_factory=list)
    addressed: list[Entity | None] = field(default_factory=list)  # one for each binding of the route
    subject: Entity | None = None
    rows: list[Entity] = field(default_factory=list)
    shape: tuple[tuple[str, str], ...] = ()  # the parameters that changed which fields it shows
    partial: bool = False  # it asked for some fields only
    counts: bool = False  # it asked how many rows there are, not for the rows
    view: View | None = None

    @property
    def ok(self) -> bool:
        return self.transaction.status < 400 and not self.refused

    @cached_property
    def credentials(self) -> tuple[str, ...]:
        """The stand-ins that it presents, and a blank for each credential whose value the capture hid."""
        in_query = _stand_ins(presented((), self.call.query)) if self.call.query else ()
        return in_query + _in_headers(self.transaction.request_headers)

    @property
    def signed_in(self) -> bool:
        return bool(self.credentials)

    @property
    def data(self) -> Json:
        body = self.transaction.response_body
        return body.data if body.kind == "json" else ABSENT if body.kind == "none" else UNKNOWN

    @property
    def cite(self) -> str:
        return self.transaction.cite

    @cached_property
    def sent(self) -> JsonObject:
        """Every leaf of the query and the body by its dotted name, without credentials and cache busters."""
        leaves = sent_inputs(self.call, set()).items()
        return {name: value for name, value in leaves if not is_noise(name.rpartition(".")[2], value)}

    def value(self, source: Path) -> Json:
        held: Json = {"path": self.path, "query": self.call.query, "body": self.call.body}[source.root]
        for part in source.parts:
            if type(held) is list and part.isdecimal():
                held = held[int(part)] if int(part) < len(held) else ABSENT
            elif type(held) is list:
                held = [each.get(part, ABSENT) for each in held if type(each) is dict]
            else:
                held = held.get(part, ABSENT) if type(held) is dict else ABSENT
        return held


@dataclass(eq=False)
class Binding:
    """The part of a request that names an entity: alternatives, each a source for every field of a key."""

    type: LearnedType
    keys: list[dict[str, Path]]

    @property
    def in_path(self) -> bool:
        return all(source.root == "path" for key in self.keys for source in key.values())

    def asked(self, exchange: Exchange) -> list[JsonObject]:
        """The keys that a call gives. A list of one key stands for that key, and a form's 0 for none."""
        keys = [{name: one_key(exchange.value(source)) for name, source in key.items()} for key in self.keys]
        return [
            key
            for key in keys
            if all(
                is_scalar_key(value) and (value != "0" or self.in_path or exchange.route.reads)
                for value in key.values()
            )
        ]


@dataclass(eq=False)
class Route:
    method: str
    template: str
    variant: str
    exchanges: list[Exchange] = field(default_factory=list)
    reads: bool = False
    collection: bool = False  # it reads an address that others POST to
    deep: bool = False  # its first parameter is a path of any depth
    signs_in: bool = False
    creates: bool = False  # its calls were seen to make what their body names
    deletes: bool = False  # its calls were seen to delete what they name
    failure: str = ""  # learning it went wrong inside envbuild, so it is only served as recorded
    sites: dict[tuple[str, ...], Site] = field(default_factory=dict)
    top: Site | None = None  # where its answers hold the entity, or the rows, that it is about
    bindings: list[Binding] = field(default_factory=list)
    # `part`: it shows something that belongs to the addressed entity and has no identity of its own.
    mode: Literal["item", "list", "count", "part", ""] = ""
    type: LearnedType | None = None
    each: Path | None = None  # for a bulk write: the sent list that has an item for each entity
    selectors: list[str] = field(default_factory=list)  # parameters that name the fields to show
    always_shown: list[str] = field(default_factory=list)  # what they cannot leave out

    @cached_property
    def identity(self) -> str:
        return f"{self.method} {route_shape(self.template)} {self.variant}".rstrip()

    @cached_property
    def nouns(self) -> list[str]:
        return route_nouns(self.template, self.variant)

    @cached_property
    def verbs(self) -> frozenset[str]:
        """The words of its last segment and of its operation's name."""
        last = self.template.rstrip("/").rpartition("/")[2]
        last = last.partition(":")[2] if last.startswith("{") else last
        said = words_as_written(operation_named(self.variant) or last)
        # `uploads` names things, not an action.
        return frozenset(word if singular(word) in VERBS else singular(word) for word in said)

    @cached_property
    def successes(self) -> list[Exchange]:
        return [each for each in self.exchanges if each.ok]

    @property
    def key_sources(self) -> set[Path]:
        """The inputs that name the entities that the route addresses."""
        return {source for binding in self.bindings for key in binding.keys for source in key.values()}

    @property
    def has_unbound_parameter(self) -> bool:
        """Whether some parameter of the path is no part of the key of an entity that the route addresses."""
        bound = {source.name for source in self.key_sources if source.root == "path"}
        return self.template.count("{") > max(len(bound), len(self.bindings))

    @property
    def ends_in_parameter(self) -> bool:
        last = self.template.rstrip("/").rpartition("/")[2]
        return last.startswith("{") and ":" not in last


def _stand_ins(credentials: list[str]) -> tuple[str, ...]:
    return tuple(each for each in credentials if not each or is_stand_in(each))


@lru_cache(maxsize=256)
def _in_headers(headers: Pairs) -> tuple[str, ...]:
    return _stand_ins(presented(headers, {}))


def source_of(name: str) -> Path:
    """The expression for an input's dotted name."""
    root, *parts = name.split(".")
    return Path(root, tuple(parts))


def spread(items: list[Item], most: int) -> list[Item]:
    """At most `most` of the items: the first ones, and the rest evenly from all through the list."""
    if len(items) <= most:
        return items
    head, rest = most // 2, most - most // 2
    return items[:head] + [items[head + (len(items) - head - 1) * at // max(rest - 1, 1)] for at in range(rest)]
