"""A whole state as data, and its JSON form: `state.json` and `GET /__envbuild/state`."""

from dataclasses import dataclass, field

from envbuild.environments.engine.store import Layer, Record
from envbuild.environments.model import FORMAT, EntityType, Model
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.values import ABSENT, Ref

NEXT_ENTITY = "entity"
ALL_KEYS = "keys"  # a region's term: every key is known there, though no one list shows them all
_ADVICE = "send what GET /__envbuild/state answers, or learn the environment again"


@dataclass(slots=True)
class State:
    """`complete` lists, for each type, the regions in which every entity is known.

    A region is a set of terms, each a link or a filter with its value. The empty region is the whole type.
    Entities numbered `made_from` or higher were made by the stand-in, so all their children are known.
    """

    layer: Layer = field(default_factory=Layer)
    complete: dict[str, set[frozenset[str]]] = field(default_factory=dict)
    made_from: int = 1


def link_term(link: str, target: Ref) -> str:
    return f"{link}={target.id}"


def dump_state(state: State, model: Model, layer: Layer | None = None) -> JsonObject:
    """The state as JSON, with the changes in `layer` if one is given."""
    top = layer or state.layer
    entities = {
        name: [dump_entity(ref, top.record(ref) or {}) for ref in sorted(top.members(name))] for name in model.types
    }
    return {
        "envbuild": FORMAT,
        "entities": entities,
        "complete": {name: sorted(map(sorted, regions)) for name, regions in state.complete.items()},
        "made_from": state.made_from,
        "counters": dict(sorted((state.layer.counters | top.counters).items())),
    }


def dump_entity(ref: Ref, record: Record) -> JsonObject:
    """`id` is envbuild's own number for the entity, and what a link to it holds."""
    fields = {name: _dumped(value) for name, value in record.items() if value is not ABSENT}
    absent = [name for name, value in record.items() if value is ABSENT]
    return {"id": ref.id, "fields": fields, **({"absent": absent} if absent else {})}


def _dumped(value: Json) -> Json:
    if type(value) is list and value and type(value[0]) is Ref:
        return [ref.id for ref in value]
    return value.id if type(value) is Ref else value


def load_state(data: Json, model: Model, place: str = "the state") -> State:
    def require(condition: object, pointer: str, cause: str) -> None:
        if not condition:
            raise EnvbuildError(f"cannot read {place}: {pointer} {cause}", _ADVICE)

    require(isinstance(data, dict) and isinstance(data.get("entities"), dict), "/entities", "must be an object")
    require(data.get("envbuild", FORMAT) == FORMAT, "/envbuild", f"is not format {FORMAT}, the one this release reads")
    state, highest = State(), 0
    for name, entities in data["entities"].items():
        require(name in model.types, f"/entities/{name}", "is not a type of the model")
        require(isinstance(entities, list), f"/entities/{name}", "must be a list")
        held = state.layer.records.setdefault(name, {})
        for position, entity in enumerate(entities):
            record = load_record(entity, model.types[name])
            require(
                record is not None, f"/entities/{name}/{position}", "needs a whole `id`, `fields`, and ids in links"
            )
            require(Ref(name, entity["id"]) not in held, f"/entities/{name}/{position}/id", "is used twice")
            strange = next((field for field in record or () if field not in model.types[name].fields), None)
            require(strange is None, f"/entities/{name}/{position}/fields/{strange}", f"is not a field of {name}")
            held[Ref(name, entity["id"])] = record
            highest = max(highest, entity["id"])
    counters, complete = data.get("counters", {}), data.get("complete", {})
    require(isinstance(counters, dict) and _all(int, list(counters.values())), "/counters", "must hold whole numbers")
    require(isinstance(complete, dict), "/complete", "must be an object")
    for name, regions in complete.items():
        require(
            _all(list, regions) and all(_all(str, each) for each in regions), f"/complete/{name}", "must list texts"
        )
        state.complete[name] = set(map(frozenset, regions))
    state.made_from = data.get("made_from", highest + 1)
    require(type(state.made_from) is int, "/made_from", "must be a whole number")
    state.layer.counters = {**counters, NEXT_ENTITY: max(counters.get(NEXT_ENTITY, 1), highest + 1)}
    return state


def _all(kind: type, values: Json) -> bool:
    return isinstance(values, list) and all(type(value) is kind for value in values)


def load_record(entity: Json, schema: EntityType) -> Record | None:
    if not (isinstance(entity, dict) and type(entity.get("id")) is int and isinstance(entity.get("fields"), dict)):
        return None
    if not _all(str, entity.get("absent", [])):
        return None
    record: Record = {**entity["fields"], **dict.fromkeys(entity.get("absent", ()), ABSENT)}
    for name, value in entity["fields"].items():
        target = schema.fields[name].link if name in schema.fields else None
        if target and value is not None:
            if not _all(int, value if isinstance(value, list) else [value]):
                return None
            record[name] = [Ref(target, each) for each in value] if isinstance(value, list) else Ref(target, value)
    return record
