"""What follows from a change or a delete: stale results, keys that were given up, and links that lead nowhere."""

from envbuild.environments.engine.store import Record
from envbuild.environments.engine.world import Schema, StateWorld, retired_key
from envbuild.rules.values import Ref


def inputs_of_computed(schema: Schema, type_name: str) -> dict[str, set[str]]:
    return {
        name: {each for path in rule.paths() if path.parts for each in (path.name, path.parts[0])}
        for name, rule in schema.computed[type_name].items()
    }


def forget_recorded_results(inputs: dict[str, set[str]], record: Record, changed: set[str]) -> None:
    """A computed field's recorded value is stale once one of its inputs has changed."""
    stale = changed
    while stale and not record.keys().isdisjoint(inputs):
        stale = {name for name, read in inputs.items() if name not in changed and not read.isdisjoint(stale)}
        changed = changed | stale
        for name in stale:
            record.pop(name, None)


def retire_keys(world: StateWorld, ref: Ref, record: Record, changed: set[str] | None) -> None:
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
    retire_keys(world, ref, record, None)
    for type_name, link in world.schema.referrers[ref.type]:
        field = world.schema.model.types[type_name].fields[link]
        referrers = world.layer.lookup(type_name, link, ref)
        inputs = inputs_of_computed(world.schema, type_name) if referrers and field.on_delete == "unknown" else {}
        for referrer in referrers:
            held = dict(world.layer.record(referrer) or {})
            if field.on_delete == "cascade":
                delete_entity(world, referrer)
            elif held:
                if field.on_delete == "unknown":
                    held.pop(link, None)
                    forget_recorded_results(inputs, held, {link})
                else:
                    held[link] = [each for each in held.get(link, ()) if each != ref] if field.many else None
                world.layer.put(referrer, held)
