"""Carry out an operation's effects on a draft of the state."""

from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from typing import TypeAlias

from envbuild import effort
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.state import NEXT_ENTITY
from envbuild.environments.engine.store import Record
from envbuild.environments.engine.world import Schema, StateWorld, lost_link, retired_key, untold
from envbuild.environments.model import Effect, Rule
from envbuild.jsontypes import Json
from envbuild.rules.compiling import compiled
from envbuild.rules.expressions import NOT_KNOWN, Call, Choice, Const, Expr, Path, own
from envbuild.rules.functions.entities import find
from envbuild.rules.scope import Closure, Scope
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_list, as_text, holds_unknown, same

# An effect as a closure. It is given the world over the draft, and the call's scope.
Change: TypeAlias = Callable[[StateWorld, Scope], None]
_Write: TypeAlias = Callable[[StateWorld, Scope, Ref, Record], None]
# A field, its rule, and what `_unless_sent` and `_reads_entities` say of that.
_Setting: TypeAlias = tuple[str, Closure, str | None, bool]

_new = tuple.__new__  # twice as quick as a named tuple's own
_SIMPLE = frozenset({str, int, bool, float, type(None), Ref})
_BEFORE_THE_DRAFT = ("body", "query", "path", "header", "old")  # No draft changes what these lead to.
_BLIND = ("has", "agreed", "next", "now", "token", "text", "slug", "time", "number", "flag")  # They read no entity.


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
    type_name, is_shown, write = effect.type, not effect.first, _writing(effect, schema, ())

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
    write = _writing(effect, schema, schema.stored[type_name] if is_as_before else ())
    inputs = cache(partial(_inputs_of_computed, schema))
    unsettles = schema.computed[type_name] or not effect.set.keys().isdisjoint(schema.model.types[type_name].keys)

    def update(world: StateWorld, scope: Scope) -> None:
        if (ref := scope.this) is None or (before := world.layer.record(ref)) is None:
            return
        write(world, scope, ref, record := dict(before))
        if unsettles or ref[0] != type_name:
            changed = {name for name in names if not same(before.get(name, UNKNOWN), record.get(name, UNKNOWN))}
            _forget_recorded_results(inputs(ref[0]), record, changed)
            _retire_keys(world, ref, before, changed)

    return update


def _deleting(world: StateWorld, scope: Scope) -> None:
    if scope.this:
        delete_entity(world, scope.this)


def _writing(effect: Effect, schema: Schema, as_before: Collection[str]) -> _Write:
    """Set the fields of a record and put it in the draft, in time for the first rule that may read it there.

    The fields that are `as_before` hold their old values, so a rule that would only give that again is passed over.
    """
    type_name = effect.type
    planned: list[_Setting] = []
    for name, setting in effect.set.items():
        link = _keyed_link(effect, name, schema)
        rule = _with_links(compiled(setting.rule), link, schema)
        member = _unless_sent(name, setting.rule) if name in as_before and not link else None
        planned.append((name, rule, member, bool(link) or _reads_entities(setting.rule)))

    def write(world: StateWorld, scope: Scope, ref: Ref, record: Record) -> None:
        settings, is_put = planned, False
        if world.recorded and ref in world.recorded:
            settings = list(_as_recorded(planned, world.recorded[ref], effect, schema))
        for name, rule, member, reads_draft in settings:
            if member and name in record and type(sent := scope.names.get("body")) is dict and member not in sent:
                continue
            if reads_draft and not is_put:
                world.layer.put(ref, record)
                is_put = True
            if type(value := rule(scope)) in _SIMPLE or _is_known(value):
                record[name] = value
            else:
                _leave_unknown(effect, name, world, record)
            if is_put:
                world.layer.drop_index(type_name, name)
        if not is_put:
            world.layer.put(ref, record)

    rules = [(name, rule) for name, rule, _, _ in planned]

    def write_unread(world: StateWorld, scope: Scope, ref: Ref, record: Record) -> None:
        """All that is left of `write` where no rule is passed over or reads the draft."""
        if world.recorded:
            write(world, scope, ref, record)
            return
        for name, rule in rules:
            if type(value := rule(scope)) in _SIMPLE or _is_known(value):
                record[name] = value
            else:
                _leave_unknown(effect, name, world, record)
        world.layer.put(ref, record)

    return write if any(member or reads_draft for _, _, member, reads_draft in planned) else write_unread


def _reads_entities(rule: Expr) -> bool:
    """False only if the rule is sure to read none as the call has left it so far."""
    return any(
        (type(node) is Path and node.root not in _BEFORE_THE_DRAFT and len(node.parts) > (node.root == "found"))
        or (type(node) is Call and node.name not in _BLIND)
        for node in rule.walk()
    )


def _unless_sent(name: str, rule: Expr) -> str | None:
    """The member of the body without which the rule leaves the field as it was, as most rules of an update do."""
    match rule:
        case Choice(Call("has", (Path("body", (member,)),)), _, otherwise) if otherwise == own(name, "old"):
            return member
    return None


def _as_recorded(settings: list[_Setting], recorded: Record, effect: Effect, schema: Schema) -> Iterator[_Setting]:
    for name, rule, member, reads_draft in settings:
        if (value := recorded.get(name, UNKNOWN)) is UNKNOWN:
            yield name, rule, member, reads_draft
        else:
            yield name, _with_links(Const(value).evaluate, _keyed_link(effect, name, schema), schema), None, reads_draft


def _keyed_link(effect: Effect, name: str, schema: Schema) -> str | None:
    """The type that the field links to, if a person wrote its rule."""
    field = schema.model.types[effect.type].fields.get(name)
    return field.link if field and effect.set[name].corrected else None


def _with_links(rule: Closure, link: str | None, schema: Schema) -> Closure:
    def with_links(scope: Scope) -> Json:
        return _entities(schema, scope, link, value) if link and _is_known(value := rule(scope)) else UNKNOWN

    return with_links if link else rule


def _is_known(value: Json) -> bool:
    if (type(value) is list or type(value) is dict) and value:
        effort.require_small(value)
    return not holds_unknown(value)


def _leave_unknown(effect: Effect, name: str, world: StateWorld, record: Record) -> None:
    entity_type = world.schema.model.types[effect.type]
    if name in entity_type.keys and (name in record or effect.do == "create"):
        reason = effect.set[name].withheld or "its rule is not settled for these values"
        raise Refusal(f"{effect.type}.{name} is a key, and {reason}", "this call and a read after it")
    record.pop(name, None)
    if name in entity_type.fields and entity_type.fields[name].link:
        world.layer.counters[lost_link(effect.type, name)] = 1


def _entities(schema: Schema, scope: Scope, type_name: str, value: Json) -> Json:
    """A person who sets a link gives a key as often as an entity. It is taken for the first key of its kind."""
    if type(value) is list:
        return [found for each in value if (found := _entities(schema, scope, type_name, each)) not in (None, ABSENT)]
    if type(value) is Ref or value is None or value is ABSENT:
        return value
    entity_type, kind = schema.model.types[type_name], "number" if as_text(value).isdecimal() else "string"
    keys = sorted(entity_type.keys, key=lambda key: entity_type.fields[key].kind != kind)
    return find(scope, type_name, keys[0], value) if keys else UNKNOWN


def _inputs_of_computed(schema: Schema, type_name: str) -> dict[str, set[str]]:
    return {
        name: {each for path in rule.paths() if path.parts for each in (path.name, path.parts[0])}
        for name, rule in schema.computed[type_name].items()
    }


def _forget_recorded_results(inputs: dict[str, set[str]], record: Record, changed: set[str]) -> None:
    """A computed field's recorded value is stale once one of its inputs has changed."""
    stale = changed
    while stale and not record.keys().isdisjoint(inputs):
        stale = {name for name, read in inputs.items() if name not in changed and not read.isdisjoint(stale)}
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
        referrers = world.layer.lookup(type_name, link, ref)
        inputs = _inputs_of_computed(world.schema, type_name) if referrers and field.on_delete == "unknown" else {}
        for referrer in referrers:
            held = dict(world.layer.record(referrer) or {})
            if field.on_delete == "cascade":
                delete_entity(world, referrer)
            elif held:
                if field.on_delete == "unknown":
                    held.pop(link, None)
                    _forget_recorded_results(inputs, held, {link})
                else:
                    held[link] = [each for each in held.get(link, ()) if each != ref] if field.many else None
                world.layer.put(referrer, held)
