"""The state at each moment of the captures: the rules make each write, and what was recorded overrules them."""

import threading
from collections import defaultdict
from contextlib import suppress

from envbuild import effort
from envbuild.environments.engine.answering import Engine
from envbuild.environments.engine.messages import Answer, Refusal
from envbuild.environments.engine.recordings import TOUCHED, WRITTEN_BY_TAPE
from envbuild.environments.engine.replay.tapes import Facts, TapedCall, Tapes, marked_region
from envbuild.environments.engine.sequences import sequence_of
from envbuild.environments.engine.state import NEXT_ENTITY, State
from envbuild.environments.engine.store import Layer, Record
from envbuild.environments.engine.upkeep import delete_entity
from envbuild.environments.engine.world import StateWorld
from envbuild.rules.expressions import Call
from envbuild.rules.scope import Scope
from envbuild.rules.tokens import serial_in
from envbuild.rules.values import UNKNOWN, Ref


class Course:
    """Each call's change is worked out once, when it is first needed. Threads may share a course."""

    def __init__(self, engine: Engine, start: State, tapes: Tapes) -> None:
        self._engine, self._tapes = engine, tapes
        start = tapes.start or start
        complete = {name: set(regions) for name, regions in start.complete.items()}
        for name, region in filter(None, map(marked_region, tapes.opening.counters)):
            complete.setdefault(name, set()).add(region)
        # A starting state from after the captures holds nothing that is true of their beginning.
        ground = start.layer if engine.model.start == "first" else Layer()
        self._first = State(Layer(ground), complete, start.made_from)
        self._generators = _generators(engine)
        self._enter(tapes.opening, self._first.layer)
        counters = self._first.layer.counters
        self._first.layer.counters = {name: count for name, count in counters.items() if not marked_region(name)}
        self._first.layer.counters[NEXT_ENTITY] = start.layer.counter(NEXT_ENTITY, start.made_from)
        self._running = Layer(self._first.layer)
        self._changes: list[Layer | None] = []
        self._lock = threading.Lock()
        self.made_up: dict[int, Answer] = {}  # what the rules answer to the writes whose own answers were not kept

    def before(self, moment: int) -> State:
        """A state of its own, in one layer."""
        layer = Layer()
        for part in filter(None, (self._first.layer.parent, self._first.layer)):
            layer.take(part)
        self.apply(layer, 0, moment)
        layer.records = {
            name: {ref: record for ref, record in held.items() if record is not None}
            for name, held in layer.records.items()
        }
        return State(layer, self._first.complete, self._first.made_from)

    def apply(self, layer: Layer, since: int, until: int) -> None:
        """Make the changes of the calls from one moment up to another, which is left out."""
        with self._lock:
            while len(self._changes) < until:
                self._changes.append(self._change(self._tapes.calls[len(self._changes)]))
        for change in filter(None, self._changes[since:until]):
            layer.take(change)

    def _change(self, call: TapedCall) -> Layer | None:
        if not (call.writes or call.facts):
            return None
        draft = self._by_rules(call, len(self._changes)) if call.writes and call.body else Layer(self._running)
        draft.counters = {name: count for name, count in draft.counters.items() if not name.startswith(TOUCHED)}
        # Each topic is marked once, so that no later call hides a sandbox's own write to it.
        marks = (TOUCHED + topic for topic in call.answer.touches)
        draft.counters |= {mark: WRITTEN_BY_TAPE for mark in marks if not self._running.counter(mark)}
        self._enter(call.facts, draft)
        draft.commit()
        return draft

    @effort.limited
    def _by_rules(self, call: TapedCall, moment: int) -> Layer:
        draft = Layer(self._running)
        shown = {ref: record for ref, record in call.facts.records.items() if record is not None}
        try:
            render = self._engine.repeat(self._engine.decode(call.request), call.headers, self._first, draft, shown)
        except (Refusal, RecursionError):
            return Layer(self._running)
        with suppress(Refusal, RecursionError):
            if not call.is_kept and (answer := render()).status == call.answer.status:
                self.made_up[moment] = answer
        return draft

    @effort.limited
    def _enter(self, facts: Facts, draft: Layer) -> None:
        world = StateWorld(self._engine.schema, self._first, draft, {})
        ruled = {ref for held in draft.records.values() for ref in held}
        entered: list[tuple[Ref, Record, Record]] = []
        for ref, shown in facts.records.items():
            if shown is None:
                delete_entity(world, ref)
                continue
            # Where the captures lose sight of a field, what a rule has just made of it stands.
            news = {name: value for name, value in shown.items() if value is not UNKNOWN or ref not in ruled}
            record = {
                name: value for name, value in {**(draft.record(ref) or {}), **news}.items() if value is not UNKNOWN
            }
            draft.put(ref, record)
            self._keep_numbers_ahead(draft, ref, record, shown)
            entered.append((ref, record, shown))
        for ref, record, shown in entered:
            if needless := [name for name in shown if self._is_worked_out(world, ref, name)]:
                draft.put(ref, {name: value for name, value in record.items() if name not in needless})
        draft.counters.update(facts.counters)

    def _is_worked_out(self, world: StateWorld, ref: Ref, name: str) -> bool:
        """A computed field's recorded value is kept only where its rule cannot do without it."""
        field = self._engine.model.types[ref.type].fields.get(name)
        if field is None or field.computed is None:
            return field is None
        try:
            return field.computed.corrected or field.computed.rule.evaluate(Scope(world, ref, {})) is not UNKNOWN
        except (Refusal, RecursionError):
            return False

    def _keep_numbers_ahead(self, draft: Layer, ref: Ref, record: Record, shown: Record) -> None:
        """No later create may draw a number that the application has given out."""
        for name in shown:
            drawn = self._generators.get((ref.type, name), ())
            own = [f"{ref.type}.{name}"] if draft.counter(f"{ref.type}.{name}") else []
            if (drawn or own) and (number := serial_in(record.get(name))) is not None:
                for sequence in (*own, *filter(None, (sequence_of(each, ref, record) for each in drawn))):
                    draft.counters[sequence] = max(draft.counter(sequence), number + 1)


def _generators(engine: Engine) -> dict[tuple[str, str], set[Call]]:
    """For a type's field, the parts of its rules that draw from a sequence."""
    found: dict[tuple[str, str], set[Call]] = defaultdict(set)
    for effect in (effect for operation in engine.model.operations for effect in operation.effects):
        for name, rule in effect.set.items():
            calls = (node for node in rule.rule.walk() if isinstance(node, Call))
            found[effect.type, name].update(each for each in calls if each.name in ("next", "next_within"))
    return found
