"""A whole state as data, and its JSON form: `state.json` and `GET /__envbuild/state`. docs/state.md describes it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from envbuild.environments.engine.names import GAP, MADE_FROM, MADE_UP, Names
from envbuild.environments.engine.oddities import oddities
from envbuild.environments.engine.recordings import ANY_WRITE, TOUCHED, WRITTEN_HERE
from envbuild.environments.engine.sequences import draws, keep_ahead
from envbuild.environments.engine.store import Layer, Record
from envbuild.environments.model import EntityType, Model
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.values import ABSENT, Ref, as_key, as_list
from envbuild.wording import near_match

NUMBERED, NAMED = 1, 2  # the formats: entities go by the engine's numbers, or by the application's ids
NEXT_ENTITY = "entity"
ALL_KEYS = "keys"  # a region's term: every key is known there, though no one list shows them all
_ADVICE = "send what GET /__envbuild/state answers, or learn the environment again"
_MEMBERS = ("id", "fields", "absent", "recorded", "unchecked")


@dataclass(slots=True, weakref_slot=True)
class State:
    """`complete` lists, for each type, the regions in which every entity is known.

    A region is a set of terms, each a link or a filter with its value. The empty region is the whole type.
    Entities numbered `made_from` or higher were made by the stand-in, so all their children are known.
    `names` are those of the file that it was read from, unless that went by numbers.
    """

    layer: Layer = field(default_factory=Layer)
    complete: dict[str, set[frozenset[str]]] = field(default_factory=dict)
    made_from: int = 1
    names: Names | None = None


def link_term(link: str, target: Ref) -> str:
    return f"{link}={target.id}"


def records_of(layer: Layer, type_name: str) -> dict[Ref, Record]:
    """In the order of their creation."""
    return {ref: layer.record(ref) or {} for ref in sorted(layer.members(type_name))}


def name_entities(layer: Layer, model: Model) -> Names:
    names = Names(model)
    names.give({ref: record for name in model.types for ref, record in records_of(layer, name).items()})
    return names


def dump_state(state: State, model: Model, layer: Layer | None = None) -> JsonObject:
    """The state as JSON, with the changes in `layer` if one is given. `load_state` accepts whatever this gives."""
    top = layer or state.layer
    names, entities = name_entities(top, model), {}
    for name, entity_type in model.types.items():
        records = records_of(top, name)
        dumped: dict[Ref, JsonObject] = {
            ref: dump_entity(ref, record, names) | ({"recorded": True} if ref.id < state.made_from else {})
            for ref, record in records.items()
        }
        for each in oddities(records, entity_type, names.scopes[name]):
            dumped[each.ref].setdefault("unchecked", []).append(each.field)
        entities[name] = list(dumped.values())
    complete = {name: _regions(name, state.complete[name], names, reading=False) for name in sorted(state.complete)}
    counters = names.counters(state.layer.counters | top.counters, reading=False)
    return {
        "envbuild": NAMED,
        "entities": entities,
        "complete": {name: sorted(map(sorted, regions)) for name, regions in complete.items() if regions},
        "counters": {name: counters[name] for name in sorted(counters) if name != NEXT_ENTITY},
    }


def dump_numbered(state: State, model: Model) -> JsonObject:
    """With the engine's own numbers, for a journal: its later lines must find an entity whatever its keys become."""
    return {
        "envbuild": NUMBERED,
        "entities": {
            name: [dump_entity(*each) for each in records_of(state.layer, name).items()] for name in model.types
        },
        "complete": {name: sorted(map(sorted, regions)) for name, regions in state.complete.items()},
        "made_from": state.made_from,
        "counters": dict(sorted(state.layer.counters.items())),
    }


def dump_entity(ref: Ref, record: Record, names: Names | None = None) -> JsonObject:
    """`id` is what a link to the entity holds: its name, or without `names` its number."""
    fields = {
        name: names.written(value) if names else _dumped(value)
        for name, value in record.items()
        if value is not ABSENT and not (names and type(value) is Ref and value not in names.of)
    }
    absent = [name for name, value in record.items() if value is ABSENT]
    return {"id": names.of[ref] if names else ref.id, "fields": fields, **({"absent": absent} if absent else {})}


def _dumped(value: Json) -> Json:
    if type(value) is list and value and type(value[0]) is Ref:
        return [ref.id for ref in value]
    return value.id if type(value) is Ref else value


def _regions(type_name: str, regions: Iterable[Iterable[str]], names: Names, *, reading: bool) -> set[frozenset[str]]:
    spelled = ([names.term(type_name, term, reading=reading) for term in region] for region in regions)
    return {frozenset(filter(None, terms)) for terms in spelled if None not in terms}


def load_state(data: Json, model: Model, place: str = "the state", *, trusted: bool = False) -> State:
    """Read either format. A numbered state that is `trusted`, as envbuild's own files are, is taken as it stands."""
    reader = _Reader(data, model, place)
    return reader.numbered(trusted) if reader.is_numbered() else reader.named()


class _Reader:
    def __init__(self, data: Json, model: Model, place: str) -> None:
        self.data, self.model, self.place = data, model, place
        self.state, self.names = State(), Names(model)
        self.sources: dict[Ref, tuple[str, JsonObject]] = {}  # each entity's pointer, and what stands there
        self.require(
            isinstance(data, dict) and isinstance(data.get("entities"), dict), "/entities", "must be an object"
        )
        known = data.get("envbuild", NAMED) in (NUMBERED, NAMED)
        self.require(known, "/envbuild", f"is not format {NUMBERED} or {NAMED}, those that this release reads")
        for name, entities in data["entities"].items():
            if name not in model.types:
                raise self.error(f"/entities/{name}", "is not a type of the model", near_match(name, model.types))
            self.require(isinstance(entities, list), f"/entities/{name}", "must be a list")
            for position, entity in enumerate(entities):
                self.check_shape(entity, name, f"/entities/{name}/{position}")
        self.counters, self.complete = data.get("counters", {}), data.get("complete", {})
        whole = isinstance(self.counters, dict) and _all(int, list(self.counters.values()))
        self.require(whole, "/counters", "must hold whole numbers")
        self.require(isinstance(self.complete, dict), "/complete", "must be an object")
        for name, regions in self.complete.items():
            texts = _all(list, regions) and all(_all(str, each) for each in regions)
            self.require(texts, f"/complete/{name}", "must list texts")

    def error(self, pointer: str, cause: str, advice: str = _ADVICE) -> EnvbuildError:
        return EnvbuildError(f"cannot read {self.place}: {pointer} {cause}", advice)

    def require(self, condition: object, pointer: str, cause: str, advice: str = _ADVICE) -> None:
        if not condition:
            raise self.error(pointer, cause, advice)

    def check_shape(self, entity: Json, type_name: str, pointer: str) -> None:
        shaped = isinstance(entity, dict) and isinstance(entity.get("fields"), dict)
        self.require(shaped, pointer, "needs `fields`", 'write an entity as {"fields": {...}}')
        self.require(type(entity.get("id", "")) in (str, int), f"{pointer}/id", "must be a text or a whole number")
        for member in ("absent", "unchecked"):
            self.require(_all(str, entity.get(member, [])), f"{pointer}/{member}", "must list names of fields")
        fields = self.model.types[type_name].fields
        for name in (*entity["fields"], *entity.get("absent", ())):
            if name not in fields:
                raise self.error(f"{pointer}/fields/{name}", f"is not a field of {type_name}", near_match(name, fields))

    def is_numbered(self) -> bool:
        if "envbuild" in self.data:
            return bool(self.data["envbuild"] == NUMBERED)
        entities = (entity for held in self.data["entities"].values() for entity in held)
        return all(type(each.get("id")) is int and "recorded" not in each for each in entities)

    def numbered(self, trusted: bool) -> State:
        state = self.state
        for name, entities in self.data["entities"].items():
            held = state.layer.records.setdefault(name, {})
            for position, entity in enumerate(entities):
                pointer, record = f"/entities/{name}/{position}", load_record(entity, self.model.types[name])
                self.require(record is not None, pointer, "needs a whole `id`, `fields`, and ids in links")
                self.require((ref := Ref(name, entity["id"])) not in held, f"{pointer}/id", "is used twice")
                held[ref], self.sources[ref] = record, (pointer, entity)
                self.names.add(ref, ref.id)
        above = max((ref.id for ref in self.sources), default=0) + 1
        state.complete = {name: set(map(frozenset, regions)) for name, regions in self.complete.items()}
        state.made_from = self.data.get("made_from", above)
        self.require(type(state.made_from) is int, "/made_from", "must be a whole number")
        state.layer.counters = {**self.counters, NEXT_ENTITY: max(self.counters.get(NEXT_ENTITY, 1), above)}
        if not trusted:
            self.resolve_links()
            # This format cannot mark what the application itself left odd. It never gave out an id twice, though.
            drawn = {(name, key) for name, key, _ in draws(self.model)}
            self.check_values(drawn if "made_from" in self.data else None)
            keep_ahead(state.layer, self.model, 0)
        return state

    def named(self) -> State:
        state, layer = self.state, self.state.layer
        state.made_from = made = MADE_FROM
        for name, entities in self.data["entities"].items():
            held = layer.records.setdefault(name, {})
            for position, entity in enumerate(entities):
                ref = Ref(name, (position + 1) * GAP if entity.get("recorded") else made)
                made += ref.id == made
                held[ref] = self.enter(ref, entity, f"/entities/{name}/{position}")
        self.names.give({ref: layer.record(ref) or {} for ref in self.sources})
        self.resolve_links()
        self.check_values()
        state.complete = {name: _regions(name, each, self.names, reading=True) for name, each in self.complete.items()}
        layer.counters = self.names.counters(self.counters, reading=True) | {NEXT_ENTITY: made}
        keep_ahead(layer, self.model, MADE_FROM)
        # No recorded answer shows an entity that was added by hand.
        for name in dict.fromkeys(ref.type for ref in self.sources if ref.id >= MADE_FROM):
            layer.counters = {TOUCHED + name: WRITTEN_HERE, TOUCHED + ANY_WRITE: WRITTEN_HERE} | layer.counters
        state.names = self.names
        return state

    def enter(self, ref: Ref, entity: JsonObject, pointer: str) -> Record:
        if strange := next((each for each in entity if each not in _MEMBERS), None):
            raise self.error(f"{pointer}/{strange}", "is not part of an entity", "put its values in `fields`")
        record: Record = {**entity["fields"], **dict.fromkeys(entity.get("absent", ()), ABSENT)}
        self.sources[ref] = pointer, entity
        if "id" in entity:
            if first := self.names.find(ref.type, entity["id"]):
                raise self.error(f"{pointer}/id", f"is used twice, first in {self.sources[first][0]}", "change one")
            self.names.add(ref, entity["id"])
            keys, fields = self.names.scopes[ref.type], self.model.types[ref.type].fields
            key = next((key for key, links in keys.items() if not links), None)
            is_composed = MADE_UP in str(entity["id"]) or ("/" in str(entity["id"]) and any(keys.values()))
            # A person may give the application's id once, beside the fields.
            if key and not (entity.get("recorded") or fields[key].computed or is_composed):
                record = record if key in record or entity["id"] in record.values() else {key: entity["id"], **record}
        return record

    def resolve_links(self) -> None:
        for type_name, held in self.state.layer.records.items():
            links = {name: each for name, each in self.model.types[type_name].fields.items() if each.link}
            for ref, record in held.items():
                pointer, entity = self.sources[ref]
                for name, link in links.items():
                    if record is None or (value := entity["fields"].get(name)) is None:
                        continue
                    refs = [self.linked(link.link or "", each) for each in as_list(value)]
                    if all(refs):
                        record[name] = refs if type(value) is list else refs[0]
                    elif not (link.computed and self.is_numbered()):
                        cause = f"links to a {link.link} that the state does not hold"
                        raise self.error(f"{pointer}/fields/{name}", cause, f"use an `id` from /entities/{link.link}")

    def linked(self, type_name: str, name: Json) -> Ref | None:
        """The entity with that `id`, or else the only one with that key."""
        if type(name) not in (str, int):
            return None
        if (ref := self.names.find(type_name, name)) or self.is_numbered():
            return ref
        found = {
            ref for key in self.names.scopes[type_name] for ref in self.state.layer.lookup(type_name, key, as_key(name))
        }
        return found.pop() if len(found) == 1 else None

    def check_values(self, only_keys: set[tuple[str, str]] | None = None) -> None:
        for name in self.data["entities"]:
            for each in oddities(records_of(self.state.layer, name), self.model.types[name], self.names.scopes[name]):
                pointer, entity = self.sources[each.ref]
                if each.field in entity.get("unchecked", ()):
                    continue
                if only_keys is None or (each.namesake and (name, each.field) in only_keys):
                    cause = f"{each.cause} {self.sources[each.namesake][0]}" if each.namesake else each.cause
                    advice = "correct it, or if it is meant, name the field in the entity's `unchecked` list"
                    raise self.error(f"{pointer}/fields/{each.field}", cause, advice)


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
