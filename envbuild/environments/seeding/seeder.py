"""Make entities by sending made-up calls through the engine, so that whatever was learned holds for them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from envbuild.environments.engine.answering import Engine
from envbuild.environments.engine.effects import apply_effects
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import State, records_of
from envbuild.environments.engine.store import Layer
from envbuild.environments.engine.world import WRITES_MADE, StateWorld
from envbuild.environments.model import Model
from envbuild.environments.seeding.recipes import Inputs, Recipe, Sample, Slot, Steps, recipes_of
from envbuild.environments.seeding.shortcuts import (
    SCRATCH,
    SERVED,
    crowding_inputs,
    only_forgets,
    reads_siblings,
    with_shortcuts,
)
from envbuild.environments.seeding.values import DAY, Maker, Values
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json
from envbuild.rules.expressions import call
from envbuild.rules.scope import Scope
from envbuild.rules.values import Ref, as_list, as_text
from envbuild.wording import counted

SPAN = 90 * DAY  # about how far the clock moves
_ATTEMPTS = 40
_RICH_ATTEMPTS, _VARIED_ATTEMPTS, _ATTEMPTS_UNDER_HELD = 4, 16, 8  # after so many, a call is made simpler in some way
_TRIALS = 8
_CROWD = 100  # the entities under one parent, where each create works through its siblings
_ADDED_INPUTS, _UPDATED = 0.45, 0.4  # the chances of an input that the sample lacks, and of an update after a create


@dataclass(slots=True)
class _Plan:
    """The writes that make one type well, and those that change what they cannot choose."""

    creates: list[Recipe]
    updates: list[tuple[Recipe, list[Sample]]] = field(default_factory=list)


class _UnmadeError(Exception):
    """Why one call made nothing."""


class Seeder:
    def __init__(self, environment: Environment, seed: int) -> None:
        self._model, self._start = environment.model, environment.start
        self._recipes, self._values = recipes_of(environment), Values(seed)
        self._random, self._parents = self._values.random, _parent_links(self._model)
        self.layer = Layer()
        self.layer.take(self._start.layer)
        self._engine = Engine(with_shortcuts(self._model, self.layer), is_final=True)
        self._state = State(self.layer, self._start.complete, self._start.made_from)
        self._world = StateWorld(self._engine.schema, self._state, self.layer, {})
        self._members = {name: sorted(self.layer.members(name)) for name in self._model.types}
        self._makers: dict[tuple[Recipe, Steps], tuple[Maker, bool]] = {}
        self._plans: dict[str, _Plan] = {}
        self._making: list[str] = []
        self._pause = 1
        self._crowding = {each: crowding_inputs(each.operation) for each in self._recipes}
        self._spreading = {each for each in self._recipes if reads_siblings(each.operation)}
        self._sent: dict[Recipe, None] = {}
        self.made: Counter[str] = Counter()

    def fill(self, counts: Mapping[str, int]) -> None:
        """Parents come first. What is made on the way to another type counts. Raises `EnvbuildError`."""
        self._pause = max(1, 2 * SPAN // max(sum(counts.values()), 1))
        for name in sorted(counts, key=lambda name: (len(self._ancestors(name)), name)):
            try:
                while self.made[name] < counts[name]:
                    self._make(name)
            except _UnmadeError as error:
                progress = f" after {counted(self.made[name], 'entity', 'entities')}" * bool(self.made[name])
                advice = f"record a few creates of a {name}, each with a read after it, or add one in overrides.yaml"
                raise EnvbuildError(f"cannot make a {name}{progress}: {error}", advice) from None
        for effect in (each for recipe in self._sent for each in recipe.operation.effects if only_forgets(each)):
            whole = effect.model_copy(update={"target": call("every", effect.type), "when": None, "each": None})
            apply_effects([whole], self._world, Scope(self._world, None, {"found": {}}))
        self.layer.counters = {name: at for name, at in self.layer.counters.items() if not name.startswith(SCRATCH)}

    def _ancestors(self, type_name: str) -> set[str]:
        found, waiting = {type_name}, [type_name]
        while waiting:
            linked = {each.link for each in self._model.types[waiting.pop()].fields.values() if not each.computed}
            waiting += (new := {each for each in linked if each} - found)
            found |= new
        return found

    def _make(self, type_name: str) -> Ref:
        if type_name in self._making:
            raise _UnmadeError(f"it needs another {type_name} first")
        self._making.append(type_name)
        try:
            plan = self._plans.get(type_name) or self._plans.setdefault(type_name, self._plan(type_name))
            for parent in self._parents[type_name].values() if self._spreading.intersection(plan.creates) else ():
                if self.made[type_name] > _CROWD * len(self._members[parent]):
                    with suppress(_UnmadeError):
                        self._make(parent)
            ref = self._create(type_name, plan.creates)
            if plan.updates and self._random.random() < _UPDATED:
                self._update(ref, *self._random.choice(plan.updates))
            return ref
        finally:
            self._making.pop()

    def _create(self, type_name: str, recipes: list[Recipe]) -> Ref:
        reasons = Counter[str]()
        for attempt in range(_ATTEMPTS):
            try:
                draft, ref = self._draft(type_name, self._random.choice(recipes), attempt)
            except _UnmadeError as error:
                reasons[str(error)] += 1
            else:
                self._commit(draft)
                return ref
        raise _UnmadeError(reasons.most_common(1)[0][0])

    def _draft(self, type_name: str, recipe: Recipe, attempt: int) -> tuple[Layer, Ref]:
        sample = self._random.choice(recipe.samples)
        inputs = dict(sample.inputs)
        if attempt < _RICH_ATTEMPTS:
            rows = {(), *map(_row, inputs)}  # Half a row of a list would be no row.
            for steps, slot in recipe.slots.items():
                if slot.fills and _row(steps) in rows and self._random.random() < _ADDED_INPUTS:
                    inputs.setdefault(steps, slot.recorded[0])
        elif attempt % 2:
            slots = ((steps, recipe.slots[steps]) for steps in inputs)
            inputs = {at: inputs[at] for at, slot in slots if _is_needed(slot) or not (slot.fills or slot.names)}
        if crowding := self._crowding[recipe]:
            left = (at for at in inputs if _is_needed(recipe.slots[at]) or ".".join(map(str, at)) not in crowding)
            inputs = {at: inputs[at] for at in left}
        draft = self._send(recipe, sample, self._filled(recipe, inputs, {}, attempt))
        made = (ref for ref, kept in draft.records.get(type_name, {}).items() if kept and not self.layer.record(ref))
        if ref := next(made, None):
            return draft, ref
        raise _UnmadeError(f"{recipe.operation.label} made none")

    def _plan(self, type_name: str) -> _Plan:
        creates = [each for each in self._recipes if _does(each, "create", type_name)]
        creates = [each for each in creates if each.operation.type == type_name] or creates
        if not creates:
            lost = (each for each in self._model.operations if each.kind == "create" and each.type == type_name)
            cause = next((f"{each.label} is withheld: {each.withheld}" for each in lost if each.withheld), None)
            raise _UnmadeError(cause or "no recorded call creates one")
        # A form that sets three fields leaves more unknown than an API that sets ten.
        known = {each: self._fields_known(type_name, each) for each in creates} if len(creates) > 1 else {}
        creates = [each for each in creates if known.get(each, 0) >= 0.95 * max(known.values(), default=0)]
        chosen = {slot.fills for each in creates for slot in each.slots.values() if len(each.samples) > 1}
        updates = [
            (each, samples)
            for each in self._recipes
            if each.operation.kind == "update" and each.operation.type == type_name
            if (samples := [one for one in each.samples if self._moves_on(each, one, chosen)])
        ]
        return _Plan(creates, updates)

    def _fields_known(self, type_name: str, recipe: Recipe) -> int:
        for attempt in range(_RICH_ATTEMPTS - 2, _TRIALS):
            try:
                draft, ref = self._draft(type_name, recipe, attempt)
            except _UnmadeError:
                continue
            return len(draft.record(ref) or ())
        return 0

    def _moves_on(self, recipe: Recipe, sample: Sample, chosen: set[tuple[str, str] | None]) -> bool:
        """Whether the update sets a state or a link that no create chooses, or is an action such as `close`."""
        slots = {steps: recipe.slots[steps] for steps in sample.inputs if not recipe.slots[steps].locator}
        if not any(slot.fills for slot in recipe.slots.values() if not slot.locator):
            return True
        free = ((steps, slot) for steps, slot in slots.items() if slot.fills and slot.fills not in chosen)
        return any(slot.names or self._maker(recipe, steps)[1] for steps, slot in free)

    def _update(self, ref: Ref, recipe: Recipe, samples: list[Sample]) -> None:
        sample = self._random.choice(samples)
        inputs = {
            steps: value
            for steps, value in sample.inputs.items()
            if _is_needed(slot := recipe.slots[steps]) or slot.names or not slot.fills or self._maker(recipe, steps)[1]
        }
        try:
            draft = self._send(recipe, sample, self._filled(recipe, inputs, self._with_parents(ref, {}), 0))
        except _UnmadeError:
            return
        # It is only for variety, so it may not cost a known field.
        if (after := draft.records.get(ref.type, {}).get(ref)) and after.keys() >= (
            self.layer.record(ref) or {}
        ).keys():
            self._commit(draft)

    def _filled(self, recipe: Recipe, inputs: Inputs, chosen: dict[str, Ref], attempt: int) -> Inputs:
        """`chosen` has the entities that the call is about so far, by their types."""
        order = [each.name for each in reversed(recipe.operation.find)]
        links = [steps for steps in inputs if recipe.slots[steps].names]

        def turn(steps: Steps) -> tuple[int, bool, int]:
            slot = recipe.slots[steps]
            depth = len(self._parents[slot.names[0]]) if slot.names else 0
            return order.index(slot.locator) if slot.locator else len(order), not _is_needed(slot), depth

        for steps in sorted(links, key=turn):
            slot = recipe.slots[steps]
            key = self._key(slot, chosen, attempt)
            if key is None:
                del inputs[steps]
            else:
                like = next((each for each in slot.recorded if each not in (None, "", [])), key)
                key = as_text(key) if type(as_list(like)[0]) is str else key
                inputs[steps] = [key] if type(like) is list else key
        self._values.begin_call()
        for steps in inputs:
            slot = recipe.slots[steps]
            if not slot.names and slot.fills and (slot.unique or attempt < _VARIED_ATTEMPTS):
                inputs[steps] = self._maker(recipe, steps)[0]()
        return inputs

    def _key(self, slot: Slot, chosen: dict[str, Ref], attempt: int) -> Json:
        """The key of an entity that goes with those chosen. None if the call can do without, and there is none."""
        assert slot.names
        type_name, key = slot.names
        is_own_kind = not slot.locator and type_name == self._making[-1]
        if is_own_kind and not _is_needed(slot) and self._random.random() < 0.6:
            return None
        ref = None if is_own_kind else chosen.get(type_name)
        if ref is None:
            among = self._members[type_name]
            for link, parent in self._parents[type_name].items():
                if parent in chosen:
                    among = self.layer.lookup(type_name, link, chosen[parent])
                    break
            # Some get many and some few, as in real data.
            ref = among[int(len(among) * self._random.random() ** 1.5)] if among else None
            if _is_needed(slot) and (ref is None or (attempt >= _ATTEMPTS_UNDER_HELD and attempt % 4 == 0)):
                ref = self._parent(type_name, ref)
            if ref and (slot.locator or any(type_name in each.values() for each in self._parents.values())):
                self._with_parents(ref, chosen)
        try:
            value = self._world.get(ref, key) if ref else None
            while type(value) is Ref:
                value = self._world.get(value, self._model.types[value.type].keys[0])
        except (Refusal, IndexError):
            value = None
        if type(value) not in (str, int) and _is_needed(slot):
            raise _UnmadeError(f"it needs the {key} of a {type_name}, which is not known")
        return value if type(value) in (str, int) else None

    def _parent(self, type_name: str, held: Ref | None) -> Ref:
        try:
            return self._make(type_name)
        except _UnmadeError as error:
            if held is None:
                raise _UnmadeError(f"it needs a {type_name}, and {error}") from None
            return held

    def _with_parents(self, ref: Ref, chosen: dict[str, Ref]) -> dict[str, Ref]:
        if chosen.setdefault(ref.type, ref) is ref:
            for link, parent_type in self._parents[ref.type].items():
                if parent_type not in chosen and type(parent := self._world.get(ref, link)) is Ref:
                    self._with_parents(parent, chosen)
        return chosen

    def _maker(self, recipe: Recipe, steps: Steps) -> tuple[Maker, bool]:
        if (recipe, steps) not in self._makers:
            slot = recipe.slots[steps]
            type_name, name = slot.fills or ("", "")
            held = [each.get(name) for each in records_of(self._start.layer, type_name).values()]
            filled = self._model.types[type_name].fields.get(name) if type_name else None
            self._makers[recipe, steps] = self._values.maker(slot, held, bool(filled and filled.kind == "time"))
        return self._makers[recipe, steps]

    def _send(self, recipe: Recipe, sample: Sample, inputs: Inputs) -> Layer:
        draft, label = Layer(self.layer), recipe.operation.label
        answer = self._engine.answer_call(recipe.call(sample, inputs), sample.headers, "", self._state, draft)
        if answer.source == "withheld":
            raise _UnmadeError(f"{label} is withheld: {answer.json()['reason']}")
        if answer.status != SERVED:
            raise _UnmadeError(f"{label} is answered {answer.status}")
        self._sent[recipe] = None
        return draft

    def _commit(self, draft: Layer) -> None:
        for type_name, held in draft.records.items():
            for ref, record in held.items():
                if record is None and self.layer.record(ref) is not None:
                    self._members[type_name].remove(ref)
                elif record is not None and self.layer.record(ref) is None:
                    self._members[type_name].append(ref)
                    self.made[type_name] += 1
        draft.commit()
        # The clock moves about a second with each write, so that later ids keep later times.
        self.layer.counters[WRITES_MADE] = self.layer.counter(WRITES_MADE) + self._random.randrange(self._pause)


def _is_needed(slot: Slot) -> bool:
    return slot.known.required or bool(slot.locator)


def _row(steps: Steps) -> Steps:
    return steps[: max((at + 1 for at, step in enumerate(steps) if type(step) is int), default=0)]


def _does(recipe: Recipe, action: str, type_name: str) -> bool:
    return any(each.do == action and each.type == type_name for each in recipe.operation.effects)


def _parent_links(model: Model) -> dict[str, dict[str, str]]:
    """For each type, the links that say where an entity belongs, each with the type that it leads to."""
    names: dict[str, list[str]] = defaultdict(list)
    for operation in model.operations:
        names[operation.type or ""] += operation.listing.within if operation.listing else ()
        for locator in operation.find:
            names[locator.type] += (link for wanted in locator.by for link in list(wanted)[1:])
        for effect in (each for each in operation.effects if each.do == "create"):
            sets = effect.set.items()
            names[effect.type] += (name for name, each in sets if any(at.root == "found" for at in each.rule.paths()))
    return {
        type_name: {
            name: each.link
            for name, each in entity_type.fields.items()
            if each.link and each.link != type_name and not (each.many or each.computed)
            if name in names[type_name] or each.on_delete == "cascade"
        }
        for type_name, entity_type in model.types.items()
    }
