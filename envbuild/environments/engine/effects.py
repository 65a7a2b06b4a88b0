"""Carry out an operation's effects on a draft of the state."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeAlias

from envbuild import effort
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.state import NEXT_ENTITY
from envbuild.environments.engine.store import Record
from envbuild.environments.engine.world import Schema, StateWorld, lost_link, retired_key, untold
from envbuild.environments.model import Effect
from envbuild.jsontypes import Json
from envbuild.rules.compiling import compiled
from envbuild.rules.expressions import Call, Choice, Const, Expr, Path, own
from envbuild.rules.functions.entities import find
from envbuild.rules.scope import Closure, Scope
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_list, as_text, holds_unknown, same


# An effect as a closure. It is given the world over the draft, and the call's scope.
Change: TypeAlias = Callable[[StateWorld, Scope], None]
_Filling: TypeAlias = Callable[[StateWorld, Scope, Record], None]
# A field, its rule, the type that a person's rule may give a key of, and what `_unless_sent` gives.
_Setting: TypeAlias = tuple[str, Closure, str | None, str | None]

_STORED_AS_IT_IS = frozenset({str, int, bool, float, type(None), Ref})


def apply_effects(effects: list[Effect], world: StateWorld, scope: Scope) -> None:
    change_of(effects, world.schema)(world, scope)


def change_of(effects: list[Effect], schema: Schema) -> Change:
    """Afterwards `this` is the entity that the call addressed or made, and `found.made` lists those of a bulk write."""
    ordered = sorted(effects, key=lambda each: not each.first)
    changes = [_change(each, schema, each is effects[0], each is ordered[0]) for each in ordered]

    def all_of_them(world: StateWorld, scope: Scope) -> None:
        names = scope.names
        found = names["found"]
        found["made"] = []
        for change in changes:
            names["value"], found["subject"] = None, scope.this
            change(world, scope)

    return all_of_them


def _change(effect: Effect, schema: Schema, is_own: bool, leads: bool) -> Change:
    """`is_own` is for the operation's main effect, and `leads` for the one that happens before all others."""
    if effect.do == "create":
        change = _creating(effect, schema)
    else:
        change = _updating(effect, schema, leads) if effect.do == "update" else _deleting
        change = _on_each_target(effect, compiled(effect.target), change, is_own) if effect.target else change
    change = _only_where(effect, compiled(effect.when), change) if effect.when else change
    return _for_each(compiled(effect.each), change) if effect.each else change


def _for_each(values: Closure, change: Change) -> Change:
    def for_each(world: StateWorld, scope: Scope) -> None:
        for value in as_list(values(scope)):
            effort.step()
            scope.names["value"], scope.names["found"]["subject"] = value, scope.this
            change(world, scope)

    return for_each


def _only_where(effect: Effect, holds: Closure, change: Change) -> Change:
    def only_where(world: StateWorld, scope: Scope) -> None:
        if _applies(effect, holds(scope), world, scope.this):
            change(world, scope)

    return only_where


def _on_each_target(effect: Effect, targets: Closure, change: Change, is_own: bool) -> Change:
    def on_each_target(world: StateWorld, scope: Scope) -> None:
        for target in as_list(targets(scope)):
            effort.step()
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
    type_name, is_shown, fill = effect.type, not effect.first, _filling(effect, schema, ())

    def create(world: StateWorld, scope: Scope) -> None:
        ref = (world.recorded and _unmade(type_name, world)) or Ref(type_name, world.advance(NEXT_ENTITY))
        record: Record = {}
        world.layer.put(ref, record)
        fill(world, Scope(world, ref, scope.names), record)
        if is_shown:
            scope.names["found"]["made"].append(ref)
            scope.this = scope.this or scope.names["found"]["made"][0]

    return create


def _unmade(type_name: str, world: StateWorld) -> Ref | None:
    recorded = (each for each in world.recorded or () if each.type == type_name)
    return next((each for each in recorded if world.layer.record(each) is None), None)


def _updating(effect: Effect, schema: Schema, leads: bool) -> Change:
    type_name, names = effect.type, list(effect.set)
    is_as_before = leads and not (effect.each or effect.target)  # Nothing has changed the entity in this call.
    fill = _filling(effect, schema, schema.stored[type_name] if is_as_before else ())
    unsettles = schema.computed[type_name] or not effect.set.keys().isdisjoint(schema.model.types[type_name].keys)

    def update(world: StateWorld, scope: Scope) -> None:
        if (ref := scope.this) is None or (before := world.layer.record(ref)) is None:
            return
        record = dict(before)
        world.layer.put(ref, record)
        fill(world, scope, record)
        if unsettles or ref[0] != type_name:
            changed = {name for name in names if not same(before.get(name, UNKNOWN), record.get(name, UNKNOWN))}
            _forget_recorded_results(world, ref, record, changed)
            _retire_keys(world, ref, before, changed)

    return update


def _deleting(world: StateWorld, scope: Scope) -> None:
    if scope.this:
        delete_entity(world, scope.this)


def _filling(effect: Effect, schema: Schema, as_before: Collection[str]) -> _Filling:
    """Set the fields of a record that is already in the draft, so that later rules read the earlier ones.

    The fields that are `as_before` hold their old values, so a rule that would only give that again is passed over.
    """
    type_name, fields = effect.type, schema.model.types[effect.type].fields
    settings: list[_Setting] = []
    for name, setting in effect.set.items():
        link = fields[name].link if setting.corrected and name in fields else None
        keeps = name in as_before and not link
        settings.append((name, compiled(setting.rule), link, _unless_sent(name, setting.rule) if keeps else None))

    def fill(world: StateWorld, scope: Scope, record: Record) -> None:
        sent = scope.names.get("body")
        for name, rule, link, member in _as_recorded(settings, world, scope) if world.recorded else settings:
            if member and type(sent) is dict and member not in sent and name in record:
                continue
            value = rule(scope)
            if type(value) in _STORED_AS_IT_IS and not link:
                record[name] = value
            elif holds_unknown(value := _as_stored(value, link, world, scope)):
                _leave_unknown(effect, name, world, record)
            else:
                record[name] = value
            world.layer.drop_index(type_name, name)

    return fill


def _unless_sent(name: str, rule: Expr) -> str | None:
    """The member of the body without which the rule leaves the field as it was, as most rules of an update do."""
    match rule:
        case Choice(Call("has", (Path("body", (member,)),)), _, otherwise) if otherwise == own(name, "old"):
            return member
    return None


def _as_recorded(settings: list[_Setting], world: StateWorld, scope: Scope) -> Iterator[_Setting]:
    recorded = world.recorded.get(scope.this, {}) if world.recorded and scope.this else {}
    for name, rule, link, member in settings:
        value = recorded.get(name, UNKNOWN)
        yield (name, rule, link, member) if value is UNKNOWN else (name, Const(value).evaluate, link, None)


def _as_stored(value: Json, link: str | None, world: StateWorld, scope: Scope) -> Json:
    if (type(value) is list or type(value) is dict) and value:
        effort.require_small(value)
    return _entities(world, scope, link, value) if link and not holds_unknown(value) else value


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
