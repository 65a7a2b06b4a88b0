"""Carry out an operation's effects on a draft of the state."""

from envbuild import effort
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.state import NEXT_ENTITY
from envbuild.environments.engine.store import Record
from envbuild.environments.engine.world import Schema, StateWorld, lost_link, retired_key, untold
from envbuild.environments.model import Effect
from envbuild.jsontypes import Json
from envbuild.rules.compiling import compiled
from envbuild.rules.functions.entities import find
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_list, as_text, holds_unknown, same


def apply_effects(effects: list[Effect], world: StateWorld, scope: Scope) -> None:
    carry_out(changes_of(effects, world.schema), world, scope)


class Change:
    """An effect with its rules compiled, and what it needs to know of its type."""

    __slots__ = ("do", "each", "effect", "is_own", "settings", "target", "type", "unsettles", "when")

    def __init__(self, effect: Effect, schema: Schema, is_own: bool) -> None:
        self.effect, self.do, self.type, self.is_own = effect, effect.do, effect.type, is_own
        self.each, self.when, self.target = (each and compiled(each) for each in (effect.each, effect.when, effect.target))
        entity_type = schema.model.types[effect.type]
        links = {name: field.link for name, field in entity_type.fields.items()}
        # The learner tries a rule's rivals in its place, so each is compiled when it is run.
        self.settings = [(name, rule, rule.corrected and links.get(name)) for name, rule in effect.set.items()]
        self.unsettles = bool(schema.computed[effect.type]) or not effect.set.keys().isdisjoint(entity_type.keys)


def changes_of(effects: list[Effect], schema: Schema) -> list[Change]:
    """In the order in which they happen."""
    return [Change(each, schema, each is effects[0]) for each in sorted(effects, key=lambda each: not each.first)]


def carry_out(changes: list[Change], world: StateWorld, scope: Scope) -> None:
    """Afterwards `this` is the entity that the call addressed or made, and `found.made` lists those of a bulk write."""
    names = scope.names
    found = names["found"]
    made = found["made"] = []
    for change in changes:
        for names["value"] in as_list(change.each(scope)) if change.each else (None,):
            effort.step()
            found["subject"] = this = scope.this
            if change.when and not _applies(change.effect, change.when(scope), world, this):
                continue
            if change.do == "create":
                ref = _create(change, world, scope)
                if not change.effect.first:
                    made.append(ref)
                scope.this = this or (made[0] if made else None)
                continue
            for target in as_list(change.target(scope)) if change.target else (this,) if this else ():
                if type(target) is not Ref:
                    raise Refusal(f"which {change.type} the call changes is not known", "this call and a read after it")
                if change.target and change.is_own:
                    made.append(target)
                if change.do == "update":
                    _update(change, world, scope if target is this else scope.about(target), target)
                else:
                    delete_entity(world, target)


def _applies(effect: Effect, verdict: Json, world: StateWorld, subject: Ref | None) -> bool:
    if verdict is UNKNOWN and effect.first:
        raise Refusal(f"whether the call makes a {effect.type} is not known", f"the whole {effect.type} list")
    if verdict is UNKNOWN and subject:
        world.layer.counters |= {untold(effect.type, under): 1 for under in ("", subject.type, subject)}
    return bool(verdict)


def _create(change: Change, world: StateWorld, scope: Scope) -> Ref:
    ref = (world.recorded and _unmade(change.type, world)) or Ref(change.type, world.advance(NEXT_ENTITY))
    record: Record = {}
    world.layer.put(ref, record)
    _fill(change, world, Scope(world, ref, scope.names), record)
    return ref


def _unmade(type_name: str, world: StateWorld) -> Ref | None:
    recorded = (each for each in world.recorded or () if each.type == type_name)
    return next((each for each in recorded if world.layer.record(each) is None), None)


def _update(change: Change, world: StateWorld, scope: Scope, ref: Ref) -> None:
    before = world.layer.record(ref)
    if before is None:
        return
    record = dict(before)
    world.layer.put(ref, record)
    _fill(change, world, scope, record)
    if change.unsettles or ref.type != change.type:
        pairs = ((name, before.get(name, UNKNOWN), record.get(name, UNKNOWN)) for name, _, _ in change.settings)
        changed = {name for name, old, new in pairs if old is not new and not same(old, new)}
        _forget_recorded_results(world, ref, record, changed)
        _retire_keys(world, ref, before, changed)


def _fill(change: Change, world: StateWorld, scope: Scope, record: Record) -> None:
    """Set the fields of a record that is already in the draft, so that later rules read the earlier ones."""
    effort.step()
    recorded = world.recorded.get(scope.this) if world.recorded and scope.this else None
    for name, rule, linked in change.settings:
        value = recorded[name] if recorded and recorded.get(name, UNKNOWN) is not UNKNOWN else compiled(rule.rule)(scope)
        nests = type(value) is list or type(value) is dict
        if nests and value:
            effort.require_small(value)
        if linked and not holds_unknown(value):
            value = _entities(world, scope, linked, value)
        if value is UNKNOWN or (nests and holds_unknown(value)):
            _leave_unknown(change.effect, name, world, record)
        else:
            record[name] = value
        world.layer.drop_index(change.type, name)


def _leave_unknown(effect: Effect, name: str, world: StateWorld, record: Record) -> None:
    entity_type = world.schema.model.types[effect.type]
    if name in entity_type.keys and (name in record or effect.do == "create"):
        reason = effect.set[name].withheld or "its rule is not settled for these values"
        raise Refusal(f"{effect.type}.{name} is a key, and {reason}", "this call and a read after it")
    record.pop(name, None)
    if name in entity_type.fields and entity_type.fields[name].link:
        world.layer.counters[lost_link(effect.type, name)] = 1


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
