"""Carry out an operation's effects on a draft of the state."""

from collections.abc import Callable
from functools import cache, partial
from typing import TypeAlias

from envbuild import effort
from envbuild.environments.engine.assignments import writing
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.state import NEXT_ENTITY
from envbuild.environments.engine.upkeep import delete_entity as delete_entity
from envbuild.environments.engine.upkeep import forget_recorded_results, inputs_of_computed, retire_keys
from envbuild.environments.engine.world import Schema, StateWorld, untold
from envbuild.environments.model import Effect, Rule
from envbuild.jsontypes import Json
from envbuild.rules.compiling import compiled
from envbuild.rules.expressions import NOT_KNOWN
from envbuild.rules.scope import Closure, Scope
from envbuild.rules.values import UNKNOWN, Ref, as_list, same

# An effect as a closure. It is given the world over the draft, and the call's scope.
Change: TypeAlias = Callable[[StateWorld, Scope], None]

_new = tuple.__new__  # twice as quick as a named tuple's own


def apply_effects(effects: list[Effect], world: StateWorld, scope: Scope) -> None:
    change_of(effects, world.schema)(world, scope)


def change_of(effects: list[Effect], schema: Schema) -> Change:
    """Afterwards `this` is the entity that the call addressed or made, and `found.made` lists those of a bulk write."""
    ordered = sorted(effects, key=lambda each: not each.first)
    changes = [_change(each, schema, each is effects[0], each is ordered[0]) for each in ordered]

    def all_of_them(world: StateWorld, scope: Scope) -> None:
        found = scope.names["found"]
        found["made"] = []
        for change in changes:
            scope.names["value"] = None
            found["subject"] = scope.this
            change(world, scope)

    return all_of_them


def _change(effect: Effect, schema: Schema, is_own: bool, leads: bool) -> Change:
    """`is_own` is for the operation's main effect, and `leads` for the one that happens before all others."""
    if effect.do == "create":
        change = _creating(effect, schema)
    else:
        change = _updating(effect, schema, leads) if effect.do == "update" else _deleting
        if effect.target:
            unplaced = _forgetting(effect, schema) if effect.do == "update" and not is_own else None
            change = _on_each_target(effect, compiled(effect.target), change, is_own, unplaced)
    change = _only_where(effect, compiled(effect.when), change) if effect.when else change
    return _for_each(compiled(effect.each), change) if effect.each else change


def _for_each(values: Closure, change: Change) -> Change:
    def for_each(world: StateWorld, scope: Scope) -> None:
        if (items := values(scope)) is UNKNOWN:
            raise Refusal("how many entities the call is about is not known", "this call and a read after it")
        for value in as_list(items):
            effort.step()
            scope.names["value"], scope.names["found"]["subject"] = value, scope.this
            change(world, scope)

    return for_each


def _only_where(effect: Effect, holds: Closure, change: Change) -> Change:
    def only_where(world: StateWorld, scope: Scope) -> None:
        if _applies(effect, holds(scope), world, scope.this):
            change(world, scope)

    return only_where


def _forgetting(effect: Effect, schema: Schema) -> Change:
    """A side effect on an entity that is not known may be on any, so it costs its fields and not the call."""
    lost = {name: Rule(rule=NOT_KNOWN) for name in effect.set}
    forget = _updating(effect.model_copy(update={"set": lost}), schema, leads=False)

    def on_all(world: StateWorld, scope: Scope) -> None:
        for ref in world.members(effect.type):
            effort.step()
            forget(world, scope.about(ref))

    return on_all


def _on_each_target(effect: Effect, targets: Closure, change: Change, is_own: bool, unplaced: Change | None) -> Change:
    def on_each_target(world: StateWorld, scope: Scope) -> None:
        for target in as_list(targets(scope)):
            effort.step()
            if target is UNKNOWN and unplaced:
                unplaced(world, scope)
                break
            if not isinstance(target, Ref):
                raise Refusal(f"which {effect.type} the call changes is not known", "this call and a read after it")
            if is_own:
                scope.names["found"]["made"].append(target)
            change(world, scope.about(target))

    return on_each_target


def _applies(effect: Effect, verdict: Json, world: StateWorld, subject: Ref | None) -> bool:
    if verdict is UNKNOWN and effect.first:
        raise Refusal(f"whether the call makes a {effect.type} is not known", f"the whole {effect.type} list")
    if verdict is UNKNOWN and subject:
        world.layer.counters |= {untold(effect.type, under): 1 for under in ("", subject.type, subject)}
    return bool(verdict)


def _creating(effect: Effect, schema: Schema) -> Change:
    type_name, is_shown, write = effect.type, not effect.first, writing(effect, schema, ())

    def create(world: StateWorld, scope: Scope) -> None:
        ref = (world.recorded and _unmade(type_name, world)) or _new(Ref, (type_name, world.advance(NEXT_ENTITY)))
        write(world, Scope(world, ref, scope.names), ref, {})
        made = scope.names["found"]["made"]
        if is_shown:
            made.append(ref)
        if made and not scope.this:
            scope.this = made[0]

    return create


def _unmade(type_name: str, world: StateWorld) -> Ref | None:
    recorded = (each for each in world.recorded or () if each.type == type_name)
    return next((each for each in recorded if world.layer.record(each) is None), None)


def _updating(effect: Effect, schema: Schema, leads: bool) -> Change:
    type_name, names = effect.type, list(effect.set)
    is_as_before = leads and not (effect.each or effect.target)  # Nothing has changed the entity in this call.
    write = writing(effect, schema, schema.stored[type_name] if is_as_before else ())
    inputs = cache(partial(inputs_of_computed, schema))
    unsettles = schema.computed[type_name] or not effect.set.keys().isdisjoint(schema.model.types[type_name].keys)

    def update(world: StateWorld, scope: Scope) -> None:
        if (ref := scope.this) is None or (before := world.layer.record(ref)) is None:
            return
        write(world, scope, ref, record := dict(before))
        if unsettles or ref[0] != type_name:
            changed = {name for name in names if not same(before.get(name, UNKNOWN), record.get(name, UNKNOWN))}
            forget_recorded_results(inputs(ref[0]), record, changed)
            retire_keys(world, ref, before, changed)

    return update


def _deleting(world: StateWorld, scope: Scope) -> None:
    if scope.this:
        delete_entity(world, scope.this)
