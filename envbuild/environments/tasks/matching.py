"""Whether an entity has the values that a person wrote, whichever route stored them."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer
from envbuild.environments.engine.world import Schema, StateWorld
from envbuild.environments.model import EntityType
from envbuild.jsontypes import Json, JsonObject
from envbuild.names import words
from envbuild.rules.values import ABSENT, NUMBERS, UNKNOWN, Marker, Ref, as_list, as_text

Option = TypeVar("Option")

_NAMING = ("name", "title", "subject", "login", "username", "label", "summary", "slug", "identifier", "email")
_OF_ANOTHER = ("author", "owner", "creator", "sender", "parent", "class", "type")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def name_fields(entity_type: EntityType) -> list[str]:
    """The fields by which a person would call an entity, likeliest first."""
    texts = [name for name, field in entity_type.fields.items() if field.kind == "string" and not field.link]
    whole = [name for word in _NAMING for name in texts if name.lower() in (word, f"{word}.raw", f"{word}.rendered")]
    ending = [name for word in _NAMING[:2] for name in texts if words(name)[1:] == (word,) and "." not in name]
    return whole + [name for name in ending if words(name)[0] not in _OF_ANOTHER]


class Moment:
    """The entities in one layer. Reading them changes nothing."""

    def __init__(self, schema: Schema, state: State, layer: Layer, earlier: "Moment | None" = None) -> None:
        self.types, self.layer, self._earlier = schema.model.types, layer, earlier
        self.world = StateWorld(schema, state, Layer(layer), {})

    def exists(self, ref: Ref) -> bool:
        record = self.layer.record(ref)
        return record is not None and record.get("is_deleted") is not True

    def members(self, type_name: str) -> list[Ref]:
        return sorted(filter(self.exists, self.layer.members(type_name)))

    def get(self, ref: Ref, name: str) -> Json:
        try:
            return self.world.get(ref, name)
        except (Refusal, RecursionError):
            return UNKNOWN

    def has_all(self, ref: Ref, fields: JsonObject) -> bool:
        return all(self.has(ref, name, wanted) for name, wanted in fields.items())

    def has(self, ref: Ref, name: str, wanted: Json) -> bool:
        held, field = self.get(ref, name), self.types[ref.type].fields[name]
        if held is UNKNOWN:
            return False
        if field.link:
            return _pair_off(as_list(held), as_list(wanted), self._is_called)
        is_day = type(wanted) is str and type(held) is str and _DAY.fullmatch(wanted) and field.kind == "time"
        return alike(held[:10] if is_day else held, wanted)

    def _is_called(self, ref: Json, wanted: Json) -> bool:
        """By its fields, by a key or by its name, now or at the start. An id outranks another entity's number."""
        if not isinstance(ref, Ref):
            return False
        if isinstance(wanted, dict):
            return self.has_all(ref, wanted)
        entity_type = self.types[ref.type]
        for name in (*entity_type.keys, *name_fields(entity_type)):
            if alike(self.get(ref, name), wanted) or (self._earlier and alike(self._earlier.get(ref, name), wanted)):
                return True
            if name in entity_type.keys and self.layer.lookup(ref.type, name, as_text(wanted)):
                return False
        return False

    def shown(self, value: Json) -> Json:
        """A value as JSON, with each link as the application's id."""
        if isinstance(value, Ref):
            return next(iter(self.key(value).values()), None)
        if isinstance(value, dict):
            return {name: self.shown(member) for name, member in value.items() if member is not ABSENT}
        if isinstance(value, list):
            return list(map(self.shown, value))
        return None if isinstance(value, Marker) else value

    def key(self, ref: Ref) -> JsonObject:
        held = {name: self.get(ref, name) for name in self.types[ref.type].keys}
        return {name: value for name, value in held.items() if type(value) in (str, int)}


def is_blank(value: Json) -> bool:
    return value is None or value is ABSENT or value in ("", [], {})


def alike(one: Json, other: Json) -> bool:
    """A form sends `7` as text, nothing as an empty text and a line break as CRLF. Lists have no order."""
    if is_blank(one) or is_blank(other) or one is UNKNOWN or other is UNKNOWN:
        return (is_blank(one) and is_blank(other)) or one is other
    if type(one) is list and type(other) is list:
        return one == other or _pair_off(one, other, alike)
    if type(one) is dict and type(other) is dict:
        return all(alike(one.get(name), other.get(name)) for name in one | other)
    if type(one) in NUMBERS and type(other) in NUMBERS:
        return bool(one == other)
    return _plain(one) == _plain(other)


def _plain(value: Json) -> str:
    text = as_text(int(value) if type(value) is float and value.is_integer() else value)
    return text.replace("\r\n", "\n").rstrip("\n")


def _pair_off(held: list[Json], wanted: list[Json], fits: Callable[[Json, Json], bool]) -> bool:
    if len(held) != len(wanted):
        return False
    options = [[at for at, item in enumerate(held) if fits(item, each)] for each in wanted]
    return len(assigned(options)) == len(wanted)


def assigned(options: Sequence[Sequence[Option]]) -> dict[int, Option]:
    """As many positions as possible, each with one of its options that no other has."""
    holders: dict[Option, int] = {}

    def place(at: int, tried: set[Option]) -> bool:
        for option in sorted(options[at], key=holders.__contains__):
            if option not in tried:
                tried.add(option)
                if option not in holders or place(holders[option], tried):
                    holders[option] = at
                    return True
        return False

    for at in range(len(options)):
        place(at, set())
    return {at: option for option, at in holders.items()}
