"""What is known of each entity at each moment: known, absent or unknown.

A moment is an exchange's `t`, just after its effect; `t - 0.5` is just before it.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, TypeAlias

from envbuild.environments.model import Routing, Rule
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Exchange, Route
from envbuild.learn.structure.choices import Choices
from envbuild.rules.expressions import Expr
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_key, as_list, same
from envbuild.wire import first

if TYPE_CHECKING:
    from envbuild.learn.structure.routes.trees import Tree
    from envbuild.learn.structure.sites import Site

START = -1.0
Era: TypeAlias = tuple[float, float]  # from one restore of the application to the next
ALWAYS: Era = (-math.inf, math.inf)
_DEEPEST_RULE = 12


@dataclass(eq=False)
class LearnedField:
    """A field of a type, as far as it has been learned."""

    link: LearnedType | None = None
    many: bool = False
    scoping: bool = False  # the link under which routes list or address the entity
    hidden: bool = False  # no answer shows it
    part: bool = False  # only a route of its own shows it
    clock: str | None = None  # its format, if it holds times
    volatile: bool = False  # it changes with no write
    variant_of: str = ""  # another view shows a different value under the same name
    computed: Rule | None = None
    fill: Expr | None = None  # gives its value where none was recorded
    initial: Expr | None = None  # for a field that envbuild added: its value in a new entity
    on_delete: str = "unknown"


@dataclass(eq=False)
class View:
    """Which fields an answer shows of an entity, where, and how."""

    type: LearnedType
    label: str
    places: dict[str, tuple[Json, ...]] = field(default_factory=dict)  # each field's path; a number indexes a list
    shown: dict[str, Expr] = field(default_factory=dict)  # for a link: how it is written out
    inner: dict[str, View] = field(default_factory=dict)  # for an embedded entity: its view
    drops_null: set[str] = field(default_factory=set)  # fields that it leaves out when they are null
    blanks: dict[str, Json] = field(default_factory=dict)  # for a link: what stands there when it is empty
    blank_fields: dict[str, str] = field(default_factory=dict)  # or the field that holds it, if entities differ
    always: set[tuple[Json, ...]] = field(default_factory=set)  # containers seen empty, which are never left out
    samples: list[tuple[Entity, float, dict[str, Json], bool]] = field(default_factory=list)
    name: str = ""


@dataclass(eq=False)
class LearnedType:
    """An entity type, as far as it has been learned."""

    name: str
    nouns: set[str]
    sites: list[Site] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)  # each identifies an entity for good
    natural: tuple[str, ...] = ()  # without ids: the fields that together identify one for a time
    addresses: list[str] = field(default_factory=list)  # the fields that requests name an entity by
    respells: bool = False  # a call found one of its entities by another spelling of the key
    entities: list[Entity] = field(default_factory=list)
    fields: dict[str, LearnedField] = field(default_factory=dict)
    views: dict[tuple[Json, ...], View] = field(default_factory=dict)
    scopes: dict[LearnedType, str] = field(default_factory=dict)  # the link to each type that its routes nest under

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys([*self.ids[:1], *self.natural, *self.addresses]))

    def without_copies(self) -> list[Entity]:
        """Its entities, but those that were there from the start only as one era had them."""
        era = next((each.era for each in self.entities if each.born is None), None)
        return [each for each in self.entities if each.born is not None or each.era == era]

    def links(self) -> list[tuple[str, LearnedType]]:
        return [(name, field_.link) for name, field_ in self.fields.items() if field_.link]


@dataclass(eq=False, slots=True)
class Entity:
    type: LearnedType
    ref: Ref
    first_seen: int
    last_seen: int = -1  # in an answer; -1 if requests only named it
    keys: dict[str, Json] = field(default_factory=dict)
    parents: dict[LearnedType, list[Entity]] = field(default_factory=dict)
    born: float | None = None  # None: before the first capture, as far as is known
    birth: Exchange | None = None
    dated: bool = False  # it shows when it was made
    doubtful: bool = False  # it was made during the captures, but nothing says just when
    died: float | None = None
    superseded: int | None = None  # when another was first seen with its id
    missed: list[int] = field(default_factory=list)  # when a read of it was refused
    writes: list[Exchange] = field(default_factory=list)
    write_times: list[int] = field(default_factory=list)
    fixed: dict[str, Json] = field(default_factory=dict)
    lines: dict[str, tuple[list[float], list[Json]]] = field(default_factory=dict)
    inferred: dict[tuple[str, int], Json] = field(default_factory=dict)  # by field and by how many writes came before
    disturbed: dict[str, int] = field(default_factory=dict)  # when a write to another entity first changed a field
    rank: float = 0
    era: Era = ALWAYS

    def observe(self, name: str, t: float, value: Json) -> None:
        times, values = self.lines.get(name) or self.lines.setdefault(name, ([], []))
        if times and times[-1] > t:
            at = bisect_right(times, t)
            times.insert(at, t)
            values.insert(at, value)
        else:
            times.append(t)
            values.append(value)

    def values(self, name: str) -> list[Json]:
        return self.lines[name][1] if name in self.lines else [self.fixed[name]] if name in self.fixed else []

    def alive(self, moment: float) -> bool:
        return (
            (self.born is None or self.born <= moment)
            and (self.died is None or moment < self.died)
            and self.era[0] <= moment < self.era[1]
        )


class History:
    def __init__(self, routes: list[Route], exchanges: list[Exchange]) -> None:
        self.routes, self.exchanges = routes, exchanges
        self.aliases: dict[str, str] = {}
        self.routing = Routing()
        self.choices = Choices()
        self.trees: list[Tree] = []
        self.types: dict[str, LearnedType] = {}
        self.start = START  # the moment of the starting state
        self.eras: list[Era] = [ALWAYS]
        self.twins: dict[tuple[Era, Era], dict[Entity, Entity]] = {}  # the held entities of eras that began alike
        self.write_times: list[int] = []
        self.unexplained: list[float] = []  # writes of unknown effect, and the gaps between captures
        self.origins: list[str] = []
        self.trusts_clock = False  # whether some create showed that the recorded times agree with the application's
        self.derives = False  # whether learned rules may stand in for values that were not read
        self.sequence_peers: dict[
            tuple[str, str], list[LearnedType]
        ] = {}  # the other types that draw from a key's sequence
        self.callers: dict[int, Entity] = {}
        self._indexes: dict[tuple[str, str], dict[Json, list[Entity]]] = {}

    @cached_property
    def preconditions(self) -> set[str]:
        """The `If-` headers of the calls that were refused with a 412."""
        refused = (each.transaction for each in self.exchanges if each.transaction.status == 412)
        return {name for each in refused for name, _ in each.request_headers if name.startswith("if-")}

    @cached_property
    def has_opaque_tags(self) -> bool:
        """Whether some entity was read with an ETag that none of its fields holds."""
        reads = (each for each in self.exchanges if each.action == "read" and each.subject)
        tagged = ((each, tag) for each in reads if (tag := first(each.transaction.response_headers, "etag")))
        return any(
            tag not in (self.value(each.subject, name, each.t) for name in each.subject.type.fields)
            for each, tag in tagged
            if each.subject
        )

    def new_entity(self, type_: LearnedType, t: int) -> Entity:
        type_.entities.append(Entity(type_, Ref(type_.name, len(type_.entities)), t, era=self.era_of(t)))
        return type_.entities[-1]

    def era_of(self, moment: float) -> Era:
        return self.eras[0] if moment < self.eras[0][1] else next(each for each in self.eras if moment < each[1])

    def exchanges_in(self, era: Era) -> list[Exchange]:
        return self.exchanges if era == ALWAYS else [each for each in self.exchanges if era[0] <= each.t < era[1]]

    def begin_eras_at(self, restores: list[int]) -> None:
        self.eras = list(pairwise([-math.inf, *(each - 0.5 for each in restores), math.inf]))

    def in_the_first_era(self, value: Json) -> Json:
        """A link to a held entity is the same link in each era that began alike."""
        if not self.twins or type(value) not in (Ref, list):
            return value
        if type(value) is list:
            return list(map(self.in_the_first_era, value))
        entity = self.entity(value)
        return self.twins.get((entity.era, self.eras[0]), {}).get(entity, entity).ref

    def entity(self, ref: Ref) -> Entity:
        return self.types[ref[0]].entities[ref[1]]

    def epoch(self, moment: float) -> int:
        """How many calls that may have written came before. Within an epoch nothing changes, unless by itself."""
        return bisect_right(self.write_times, moment)

    def has_unexplained_write(self, since: float, until: float) -> bool:
        """Whether something may have been made or removed in that time without a rule that says so."""
        return bisect_right(self.unexplained, since) < bisect_right(self.unexplained, until)

    def value(self, entity: Entity, name: str, moment: float) -> Json:
        if name in entity.fixed:
            return entity.fixed[name]
        writes = entity.write_times
        span = bisect_right(writes, moment) if writes else 0
        if name in entity.lines:
            times, values = entity.lines[name]
            at = bisect_right(times, moment)
            before = at > 0 and (not span or times[at - 1] >= writes[span - 1])
            after = at < len(times) and (span == len(writes) or times[at] < writes[span])
            if before and (not after or times[at - 1] == moment or values[at - 1] == values[at]):
                return values[at - 1]
            if before:  # Something else changed it between the two readings.
                epochs, epoch = (self.epoch(times[at - 1]), self.epoch(times[at])), self.epoch(moment)
                return values[at - 1 + epochs.index(epoch)] if epoch in epochs else UNKNOWN
            if after:
                return values[at]
        return entity.inferred.get((name, span), UNKNOWN)

    def reading(self, entity: Entity, name: str, moment: float) -> Json:
        """The value only if an answer showed it with no write of any kind in between."""
        times, values = entity.lines.get(name, ((), ()))
        at, epoch = bisect_right(times, moment), self.epoch(moment)
        near = (each for each in (at - 1, at) if 0 <= each < len(times) and self.epoch(times[each]) == epoch)
        return next((values[each] for each in near), UNKNOWN)

    def holders(self, type_: LearnedType, name: str, value: Json) -> list[Entity]:
        """The entities that ever had the value."""
        if (type_.name, name) not in self._indexes:
            index: dict[Json, list[Entity]] = defaultdict(list)
            for entity in type_.entities:
                values = entity.values(name)
                if values and type(values[0]) is str and values.count(values[0]) == len(values):
                    values = values[:1]
                guessed = [held for (each, _), held in entity.inferred.items() if each == name]
                held = (item for each in [*values, *guessed] for item in as_list(each))
                for key in dict.fromkeys(as_key(item) for item in held if item is not UNKNOWN):
                    index[key].append(entity)
            self._indexes[type_.name, name] = index
        return self._indexes[type_.name, name].get(as_key(value), [])

    def changed(self) -> None:
        self._indexes.clear()

    def at(self, moment: float) -> Moment:
        return Moment(self, moment)

    def scope(self, exchange: Exchange, this: Entity | None = None) -> Scope:
        """What the engine would give the rules that answer this exchange."""
        found = {
            binding.type.name: each.ref
            for binding, each in zip(exchange.route.bindings, exchange.addressed, strict=False)
            if each and each is not this
        }
        names = {"path": exchange.path, "query": exchange.call.query, "body": exchange.call.body, "found": found}
        names["header"] = {name: value or UNKNOWN for name, value in exchange.transaction.request_headers}
        names["sent"] = exchange.call.sent
        names["caller"] = self.callers[exchange.t].ref if exchange.t in self.callers else UNKNOWN
        before = self.at(exchange.t - 0.5)
        after = before if exchange.action == "delete" else self.at(exchange.t)
        return Scope(after, this.ref if this else None, names, before)


class Moment:
    """The history at one moment, as a `World`."""

    def __init__(self, history: History, moment: float) -> None:
        self.history, self.moment = history, moment
        nearest = history.exchanges[min(max(math.ceil(moment), 0), len(history.exchanges) - 1)]
        self.now = nearest.instant or 0.0
        self._depth = 0

    def fields(self, type_name: str) -> Collection[str]:
        return self.history.types[type_name].fields

    def keys(self, type_name: str) -> Sequence[str]:
        return self.history.types[type_name].keys

    def has_lost(self, type_name: str, link: str) -> bool:
        return False

    def get(self, ref: Ref, field: str) -> Json:
        type_ = self.history.types[ref[0]]
        value = self.history.value(type_.entities[ref[1]], field, self.moment)
        if (
            value is UNKNOWN
            and self.history.derives
            and self._depth < _DEEPEST_RULE
            and (field_ := type_.fields.get(field))
        ):
            rule = field_.computed.rule if field_.computed else field_.fill
            self._depth += 1
            value = rule.evaluate(Scope(self, ref, {})) if rule else UNKNOWN
            self._depth -= 1
        return value

    def rank(self, ref: Ref) -> float:
        return self.history.entity(ref).rank

    def members(self, type_name: str) -> Sequence[Ref]:
        return [each.ref for each in self.history.types[type_name].entities if each.alive(self.moment)]

    def lookup(self, type_name: str, field: str, value: Json) -> Sequence[Ref]:
        key, holders = as_key(value), self.history.holders(self.history.types[type_name], field, value)
        return [each.ref for each in holders if each.alive(self.moment) and self._holds(each, field, key)]

    def _holds(self, entity: Entity, field: str, key: Json) -> bool:
        held = self.history.value(entity, field, self.moment)
        if type(held) is str:
            return bool(as_key(held) == key)
        if held is UNKNOWN:  # No answer showed it just then; what it always had elsewhere will do.
            values = entity.values(field)
            held = values[0] if values and all(same(each, values[0]) for each in values) else ABSENT
        return key in map(as_key, as_list(held))

    def rules_out(self, type_name: str, field: str, value: Json) -> bool:
        return True

    def dangling(self, type_name: str) -> Json:
        return UNKNOWN

    def view(self, ref: Ref, name: str) -> Json:
        return UNKNOWN

    def entropy(self) -> bytes:
        return bytes(32)

    def advance(self, sequence: str) -> Json:
        return UNKNOWN

    def advance_within(self, type_name: str, field: str, link: str, parent: Ref, first: int) -> Json:
        return UNKNOWN
