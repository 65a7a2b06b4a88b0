"""The history at one moment, as the engine's state: the starting state, or the state before a call that is checked."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

from envbuild.capture.secrets import is_stand_in
from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.environments.engine.names import MADE_FROM, numbered
from envbuild.environments.engine.state import NEXT_ENTITY, State, link_term
from envbuild.environments.engine.store import Layer, Record
from envbuild.environments.model import Operation
from envbuild.jsontypes import Json
from envbuild.learn.lists.regions import Lists
from envbuild.learn.priors.names import names_a_change
from envbuild.learn.structure.callers import credentials_of
from envbuild.learn.structure.history import START, Entity, History, LearnedType
from envbuild.rules import clock, tokens
from envbuild.rules.expressions import Call, Const
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref, holds_unknown


class Snapshots:
    def __init__(self, history: History, lists: Lists, operations: list[Operation]) -> None:
        self.history = history
        # Numbered as reading the starting state's file would, so that the tapes fit a copy that is made through it.
        self.entities: dict[Ref, Entity] = {}
        for type_ in history.types.values():
            ordered = sorted(type_.entities, key=lambda each: each.rank)
            held = (each.alive(history.start) for each in ordered)
            self.entities |= zip(numbered(type_.name, held), ordered, strict=True)
        self.refs = {entity.ref: ref for ref, entity in self.entities.items()}
        self.complete: dict[str, set[frozenset[str]]] = defaultdict(set)
        for type_, regions in lists.regions.items():
            found = {
                terms | {link_term(link, self.refs[ref]) for link, ref in links.items()} for links, terms in regions
            }
            self.complete[type_.name] = (
                {frozenset()}
                if frozenset() in found
                else {each for each in found if not any(frozenset(each - {term}) in found for term in each)}
            )
        self.moved = {
            (effect.type, name)
            for each in operations
            for effect in each.effects
            if effect.do == "update"
            for name in effect.set
        }
        self.sequences = {
            str(node.arguments[0].value)
            for each in operations
            for effect in each.effects
            for rule in effect.set.values()
            for node in rule.rule.walk()
            if isinstance(node, Call) and node.name == "next" and isinstance(node.arguments[0], Const)
        }

    def record(self, entity: Entity, moment: float, starting: bool = False) -> Record:
        world, record = self.history.at(moment), {}
        for name, field_ in entity.type.fields.items():
            value = self.history.value(entity, name, moment)
            if value is UNKNOWN and field_.fill and not field_.computed:
                value = world.get(entity.ref, name)
            if value is UNKNOWN or (starting and moment == START and self._came_later(entity, name, value)):
                continue
            # A computed field's recorded value is kept only where its rule cannot be worked out.
            if (
                field_.computed
                and starting
                and field_.computed.rule.evaluate(Scope(world, entity.ref, {})) is not UNKNOWN
                and not field_.volatile
            ):
                continue
            if not (self._held_a_credential(value) if type(value) is str else holds_unknown(value)):
                value = self._renumbered(value, moment, field_.many) if field_.link else value
                if value is not UNKNOWN:
                    record[name] = value
        return record

    def _held_a_credential(self, value: str) -> bool:
        """A stand-in is not what the application answered. It is served only where clients go on to present it."""
        if len(value) < 12 or not ANY_STAND_IN.search(value):
            return False
        if is_stand_in(value):
            return value not in self._presented
        return any(map(is_stand_in, re.findall(r"[A-Za-z0-9]{12,}", value)))

    @cached_property
    def _presented(self) -> set[str]:
        sent = (value for each in self.history.exchanges for value in (*each.path.values(), *each.sent.values()))
        credentials = {credential for each in self.history.exchanges for credential in credentials_of(each)}
        return credentials | {value for value in sent if type(value) is str and is_stand_in(value)}

    def _came_later(self, entity: Entity, name: str, value: Json) -> bool:
        """Whether the first value that was read is already the work of a recorded call."""
        times = entity.lines.get(name, ([START], []))[0]
        if entity.disturbed.get(name, times[0] + 1) <= times[0]:
            return True
        began = self.history.exchanges[0].instant
        if (
            entity.type.fields[name].clock
            and value
            and began
            and self.history.trusts_clock
            and names_a_change(name)
            and (entity.type.name, name) in self.moved
        ):
            parsed = clock.parse(value)
            return (
                bool(parsed and began + 1 < parsed[0] < (self.history.exchanges[-1].instant or 0) + 60)
                and bool(self.history.write_times)
                and self.history.write_times[0] < times[0]
            )
        return False

    def _renumbered(self, value: Json, moment: float, many: bool) -> Json:
        if isinstance(value, Ref):
            return self.refs[value] if self.history.entity(value).alive(moment) else UNKNOWN
        if type(value) is list:
            return [self.refs[ref] for ref in value if isinstance(ref, Ref) and self.history.entity(ref).alive(moment)]
        return [] if many else None

    def starting_state(self, moment: float) -> State:
        state = State(
            complete={name: regions for name, regions in self.complete.items() if regions}, made_from=MADE_FROM
        )
        for ref, entity in self.entities.items():
            if entity.alive(moment):
                state.layer.put(ref, self.record(entity, moment, starting=True))
        state.layer.counters = {NEXT_ENTITY: state.made_from}
        for type_ in self.history.types.values():
            for name in dict.fromkeys([*type_.ids[:1], *type_.keys]):
                sequence = f"{type_.name}.{name}"
                if (sequence in self.sequences or (name in type_.ids and self.complete[type_.name])) and (
                    number := self._next_number(type_, name, moment)
                ):
                    state.layer.counters[sequence] = number
        return state

    def _next_number(self, type_: LearnedType, name: str, moment: float) -> int | None:
        """The number that the first recorded create drew, or else one above the highest."""
        peers = [type_, *self.history.sequence_peers.get((type_.name, name), ())]
        numbers = [
            (entity, number)
            for each in peers
            for entity in each.entities
            if entity.era == self.history.era_of(moment)
            for value in entity.values(name)[:1]
            if (number := tokens.serial_in(value)) is not None
        ]
        held = max((number for entity, number in numbers if entity.born is None or entity.born <= moment), default=0)
        later = [
            number for entity, number in numbers if entity.born is not None and entity.born > moment and number > held
        ]
        # Where unseen things draw from the sequence too, the first recorded create may not have been the first to.
        has_gaps = len(later) <= max(later, default=0) - min(later, default=0)
        later = [] if has_gaps and (frozenset() in self.complete[type_.name] or not type_.scopes) else later
        in_all = sum(each.era == self.history.era_of(moment) for each in type_.entities)
        return min(later, default=held + 1) if numbers and len(numbers) >= in_all / 2 else None

    def before(self, t: int) -> State:
        return State(_HistoryLayer(self, t - 0.5), self.complete, MADE_FROM)

    def as_far_as_read(self, t: int, rehearse: Callable[[State], object]) -> State:
        """As `before`, but a search that `rehearse` does not make finds only the entities that it read."""
        layer = _HistoryLayer(self, t - 0.5)
        state = State(layer, self.complete, MADE_FROM)
        rehearse(state)
        layer.narrow()
        return state


class _HistoryLayer(Layer):
    """Works out only the records that a call touches, so that checking one call does not cost the whole state."""

    __slots__ = ("_found", "_known", "_moment", "_only", "_snapshots")

    def __init__(self, snapshots: Snapshots, moment: float) -> None:
        super().__init__()
        self._snapshots, self._moment = snapshots, moment
        self._known: dict[Ref, Record | None] = {}
        self._found: dict[tuple[Json, ...], list[Ref]] = {}
        self._only: set[Ref] | None = None
        self.counters[NEXT_ENTITY] = MADE_FROM

    def narrow(self) -> None:
        self._only = set(self._known)

    def record(self, ref: Ref) -> Record | None:
        if ref not in self._known:
            entity = self._snapshots.entities.get(ref)
            self._known[ref] = (
                self._snapshots.record(entity, self._moment) if entity and entity.alive(self._moment) else None
            )
        return self._known[ref]

    def members(self, type_name: str) -> list[Ref]:
        world = self._snapshots.history.at(self._moment)
        return self._search(world.members if self._only is None else self._members_read, type_name)

    def _members_read(self, type_name: str) -> list[Ref]:
        read = (ref for ref, record in self._known.items() if ref.type == type_name and record is not None)
        return sorted(self._snapshots.entities[ref].ref for ref in read)

    def lookup(self, type_name: str, field: str, key: str | Ref) -> list[Ref]:
        entity = self._snapshots.entities.get(key) if isinstance(key, Ref) else None
        if isinstance(key, Ref) and entity is None:
            return []
        lookup = self._snapshots.history.at(self._moment).lookup
        return self._search(lookup, type_name, field, entity.ref if entity else key)

    def _search(self, search: Callable[..., Sequence[Ref]], *terms: Json) -> list[Ref]:
        if terms not in self._found:
            refs = map(self._snapshots.refs.__getitem__, search(*terms))
            self._found[terms] = list(refs if self._only is None else filter(self._only.__contains__, refs))
        return list(self._found[terms])
