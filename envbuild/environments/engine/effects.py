"""Carry out an operation's effects on a draft of the state."""

from envbuild import effort
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.state import NEXT_ENTITY
from envbuild.environments.engine.store import Record
from envbuild.environments.engine.world import StateWorld, lost_link, retired_key, untold
from envbuild.environments.model import Effect
from envbuild.jsontypes import Json
from envbuild.rules.functions.entities import find
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_list, as_text, holds_unknown, same


def apply_effects(effects: list[Effect], world: StateWorld, scope: Scope) -> None:
    """Afterwards `this` is the entity that the call addressed or made, and `found.made` lists those of a bulk write."""
    found = scope.names["found"]
    made = found["made"] = []
    for effect in sorted(effects, key=lambda each: not each.first):
        values = as_list(effect.each.evaluate(scope)) if effect.each else [None]
        for value in values:
            effort.step()
            scope.names["value"] = value
            found["subject"] = scope.this
            if effect.when and not _applies(effect, effect.when.evaluate(scope), world, scope.this):
                continue
            if effect.do == "create":
                ref = _create(effect, world, scope)
                made += [] if effect.first else [ref]
                scope.this = scope.this or next(iter(made), None)
                continue
            for target in as_list(effect.target.evaluate(scope) if effect.target else scope.this):
                if not isinstance(target, Ref):
                    raise Refusal(f"which {effect.type} the call changes is not known", "this call and a read after it")
                made += [target] if effect is effects[0] and effect.target else []
                if effect.do == "update":
                    _update(effect, world, scope.about(target), target)
                else:
                    delete_entity(world, target)


def _applies(effect: Effect, verdict: Json, world: StateWorld, subject: Ref | None) -> bool:
    if verdict is UNKNOWN and effect.first:
        raise Refusal(f"whether the call makes a {effect.type} is not known", f"the whole {effect.type} list")
    if verdict is UNKNOWN and subject:
        world.layer.counters |= {untold(effect.type, under): 1 for under in ("", subject.type, subject)}
    return bool(verdict)


def _create(effect: Effect, world: StateWorld, scope: Scope) -> Ref:
    unmade = (each for each in world.recorded or () if each.type == effect.type and world.layer.record(each) is None)
    ref, record = (world.recorded and next(unmade, None)) or Ref(effect.type, world.advance(NEXT_ENTITY)), Record()
    world.layer.put(ref, record)
    _fill(effect, world, Scope(world, ref, scope.names), record)
    return ref


def _update(effect: Effect, world: StateWorld, scope: Scope, ref: Ref) -> None:
    before = world.layer.record(ref)
    if before is None:
        return
    record = dict(before)
    world.layer.put(ref, record)
    _fill(effect, world, scope, record)
    if world.schema.computed[ref.type] or not effect.set.keys().isdisjoint(world.schema.model.types[ref.type].keys):
        changed = {name for name in effect.set if not same(before.get(name, UNKNOWN), record.get(name, UNKNOWN))}
        _forget_recorded_results(world, ref, record, changed)
        _retire_keys(world, ref, before, changed)


def _fill(effect: Effect, world: StateWorld, scope: Scope, record: Record) -> None:
    """Set the fields of a record that is already in the draft, so that later rules read the earlier ones."""
    effort.step()
    keys, fields = world.keys(effect.type), world.schema.model.types[effect.type].fields
    recorded = world.recorded.get(scope.this) if world.recorded and scope.this else None
    for name, rule in effect.set.items():
        known = recorded and recorded.get(name, UNKNOWN) is not UNKNOWN
        value = recorded[name] if recorded and known else rule.rule.evaluate(scope)
        if (type(value) is list or type(value) is dict) and value:
            effort.require_small(value)
        if rule.corrected and name in fields and (linked := fields[name].link) and not holds_unknown(value):
            value = _entities(world, scope, linked, value)
        if type(value) is str or not holds_unknown(value):
            record[name] = value
        elif name in keys and (name in record or effect.do == "create"):
            reason = rule.withheld or "its rule is not settled for these values"
            raise Refusal(f"{effect.type}.{name} is a key, and {reason}", "this call and a read after it")
        else:
            record.pop(name, None)
            if name in fields and fields[name].link:
                world.layer.counters[lost_link(effect.type, name)] = 1
        world.layer.drop_index(effect.type, name)


def _entities(world: StateWorld, scope: Scope, type_name: str, value: Json) -> Json:
    """A person who sets a link gives a key as often as an entity. It is taken for the first key of its kind."""
    if type(value) is list:
        return [found for each in value if (found := _entities(world, scope, type_name, each)) not in (None, ABSENT)]
    if type(value) is Ref or value is None or value is ABSENT:
        return value
    entity_type, kind = world.schema.model.types[type_name], "number" if as_text(value).isdecimal() else "string"
    keys = sorted(entity_type.keys, key=lambda key: entity_type.fields[key].kind != kind)
    return find(scope, type_name, keys[0], value) if keys else UNKNOWN


def _forget_recorded_results(world: StateWorld, ref: Ref, record: Record, changed: set[str]) -> None:
    """A computed field's recorded value is stale once one of its inputs has changed."""
    computed, stale = world.schema.computed[ref.type], set(changed)
    while stale and not record.keys().isdisjoint(computed):
        stale = {
            name
            for name, rule in computed.items()
            if name not in changed
            and any(path.name in stale or path.parts[0] in stale for path in rule.paths() if path.parts)
        }
        changed = changed | stale
        for name in stale:
            record.pop(name, None)


def _retire_keys(world: StateWorld, ref: Ref, record: Record, changed: set[str] | None) -> None:
    if frozenset() in world.state.complete.get(ref.type, ()):
        return
    for key in world.schema.model.types[ref.type].keys:
        if key in record and (changed is None or key in changed):
            world.layer.counters[retired_key(ref.type, key, record[key])] = 1


def delete_entity(world: StateWorld, ref: Ref) -> None:
    record = world.layer.record(ref)
    if record is None:
        return
    world.layer.put(ref, None)
    _retire_keys(world, ref, record, None)
    for type_name, link in world.schema.referrers[ref.type]:
        field = world.schema.model.types[type_name].fields[link]
        for referrer in world.layer.lookup(type_name, link, ref):
            held = dict(world.layer.record(referrer) or {})
            if field.on_delete == "cascade":
                delete_entity(world, referrer)
            elif held:
                if field.on_delete == "unknown":
                    held.pop(link, None)
                    _forget_recorded_results(world, referrer, held, {link})
                else:
                    held[link] = [each for each in held.get(link, ()) if each != ref] if field.many else None
                world.layer.put(referrer, held)
