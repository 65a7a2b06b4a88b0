"""The state as guesses see it: there is nothing but what is known, and an unknown field has its usual value."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from functools import cache

from envbuild.environments.engine.guessing.candidates import best_of_rule
from envbuild.environments.engine.guessing.model import settled
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer
from envbuild.environments.engine.world import TOKENS_DRAWN, Schema, StateWorld
from envbuild.environments.model import Model
from envbuild.jsontypes import Json
from envbuild.rules.values import UNKNOWN, Ref, holds_unknown

_SURE_TOKENS = "tokens drawn without guessing"
_BLANKS: dict[str, Json] = {"string": "", "number": 0, "boolean": False, "array": [], "object": {}}


class Candidates:
    """What guesses are made of, for one environment."""

    def __init__(self, learned: Schema, start: State) -> None:
        self.learned, self.model, self._start = learned, settled(learned.model), start.layer
        self.computed = {
            (type_name, name): best_of_rule(field.computed).rule
            for type_name, entity_type in learned.model.types.items()
            for name, field in entity_type.fields.items()
            if field.computed
        }
        self.usual = cache(self._usual)
        self._corrected = _corrected_fields(learned.model)

    def _usual(self, type_name: str, name: str) -> Json:
        """The field's commonest value in the starting state, or else the blank of its kind."""
        entity_type = self.model.types[type_name]
        field = entity_type.fields.get(name)
        if field is None or name in entity_type.keys or (type_name, name) in self._corrected:
            return UNKNOWN
        records = (self._start.record(ref) or {} for ref in self._start.members(type_name))
        held = [record[name] for record in records if name in record]
        if field.link:  # A sandbox may no longer have the entity that others link to.
            return [] if field.many else next((each for each in held if not each), UNKNOWN)
        counts = Counter(map(repr, held))
        return max(held, key=lambda each: (counts[repr(each)], not each), default=_BLANKS.get(field.kind, UNKNOWN))


class GuessingWorld(StateWorld):
    __slots__ = ("_candidates", "_learned")
    indexes = False  # They hold what is known.

    def __init__(
        self, schema: Schema, state: State, layer: Layer, names: dict[str, Json], candidates: Candidates
    ) -> None:
        super().__init__(schema, state, layer, names)
        self._candidates, self._learned = candidates, StateWorld(candidates.learned, state, layer, names)

    def get(self, ref: Ref, field: str) -> Json:
        value = self._learned.get(ref, field)
        if holds_unknown(value) and (rule := self._candidates.computed.get((ref.type, field))):
            value = self.work_out(rule, ref)
        return self._candidates.usual(ref.type, field) if value is UNKNOWN else value

    def entropy(self) -> bytes:
        """Tokens that only a guess draws have a sequence of their own, or they would move all later ones."""
        if self.layer.counter(TOKENS_DRAWN) < self.layer.counter(_SURE_TOKENS):
            return super().entropy()
        return hashlib.sha256(f"guess {self.schema.model.clock} {self.advance('guessed tokens', 0)}".encode()).digest()

    def has_lost(self, type_name: str, link: str) -> bool:
        return False

    def covers(self, type_name: str, links: dict[str, Ref], terms: Iterable[str] = ()) -> bool:
        return True


def draft_beside(sure: Layer, whole: Layer) -> Layer:
    """An empty draft over `whole`, for the call that made the draft `sure` without guessing."""
    bounds = Layer(whole)
    bounds.counters[_SURE_TOKENS] = sure.counter(TOKENS_DRAWN)
    return Layer(bounds)


def _corrected_fields(model: Model) -> set[tuple[str, str]]:
    """A reviewer who withholds a field has seen its candidates."""
    effects = (effect for operation in model.operations for effect in operation.effects)
    return {(effect.type, name) for effect in effects for name, rule in effect.set.items() if rule.corrected} | {
        (type_name, name)
        for type_name, entity_type in model.types.items()
        for name, field in entity_type.fields.items()
        if field.computed and field.computed.corrected
    }
