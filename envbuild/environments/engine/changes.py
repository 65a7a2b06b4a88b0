"""What a sandbox's calls did, in the application's own terms: what a test or a reward function checks."""

import copy

from envbuild import effort
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer, Record
from envbuild.environments.engine.world import Schema, StateWorld
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.values import ABSENT, UNKNOWN, Marker, Ref, holds_unknown, same


@effort.limited
def list_changes(schema: Schema, base: State, layer: Layer) -> dict[str, list[JsonObject]]:
    """The net changes of `layer`: an entity that was created and then deleted, or changed back, is not listed."""
    before, after = (StateWorld(schema, base, each, {}) for each in (Layer(base.layer), Layer(layer)))
    changes: dict[str, list[JsonObject]] = {"created": [], "changed": [], "deleted": []}
    refs = (ref for held in layer.records.values() for ref in held)
    for ref in sorted(refs, key=lambda ref: (max(ref.id, base.made_from - 1), ref)):
        old, new = base.layer.record(ref), layer.record(ref)
        if old is None and new is not None:
            changes["created"].append(_described(after, ref, _fields(after, ref)))
        elif new is None and old is not None:
            changes["deleted"].append(_described(before, ref, _fields(before, ref)))
        elif old is not None and new is not None and _differing(old, new).difference(schema.computed[ref.type]):
            was, now = _fields(before, ref), _fields(after, ref)
            names = sorted(_differing(was, now))
            sides = {"before": was, "after": now}
            diff = {side: {name: _plain(fields.get(name)) for name in names} for side, fields in sides.items()}
            changes["changed"].append(_described(after, ref, now) | diff)
    return copy.deepcopy(changes)


def _differing(old: Record, new: Record) -> set[str]:
    return {name for name in old | new if not same(old.get(name, UNKNOWN), new.get(name, UNKNOWN))}


def _described(world: StateWorld, ref: Ref, fields: Record) -> JsonObject:
    known = {name: value for name, value in fields.items() if not isinstance(value, Marker)}
    return {
        "type": ref.type,
        "key": {name: known[name] for name in world.schema.model.types[ref.type].keys if name in known},
        "fields": known,
        "unknown": [name for name, value in fields.items() if value is UNKNOWN],
    }


def _fields(world: StateWorld, ref: Ref) -> Record:
    fields = {name: _keyed(world, _read(world, ref, name)) for name in world.fields(ref.type)}
    return {name: UNKNOWN if holds_unknown(value) else value for name, value in fields.items() if value is not ABSENT}


def _read(world: StateWorld, ref: Ref, name: str) -> Json:
    try:
        return world.get(ref, name)
    except (Refusal, RecursionError):
        return UNKNOWN


def _keyed(world: StateWorld, value: Json) -> Json:
    """A link, as the first key of the entity that it refers to."""
    if isinstance(value, Ref):
        keys = (_read(world, value, name) for name in world.schema.model.types[value.type].keys)
        return next((key for key in keys if type(key) in (str, int)), UNKNOWN)
    if isinstance(value, dict):
        return {name: _keyed(world, member) for name, member in value.items() if member is not ABSENT}
    return [_keyed(world, item) for item in value if item is not ABSENT] if isinstance(value, list) else value


def _plain(value: Json) -> Json:
    return None if isinstance(value, Marker) else value
