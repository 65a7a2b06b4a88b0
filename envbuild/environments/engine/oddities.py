"""What the model does not expect of a state: a value of another kind, or a key that two entities have."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from envbuild.environments.engine.store import Record
from envbuild.environments.model import EntityType
from envbuild.jsontypes import Json
from envbuild.rules import clock
from envbuild.rules.values import ABSENT, Ref, as_key, kind_of

_WORDS = {
    "string": "a text",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "time": "a time",
    "link": "one id",
}


class Oddity(NamedTuple):
    ref: Ref
    field: str
    cause: str
    namesake: Ref | None = None


def oddities(
    records: Mapping[Ref, Record], entity_type: EntityType, scopes: Mapping[str, tuple[str, ...]]
) -> Iterator[Oddity]:
    """Among the entities of one type. `scopes` has the links within which each key is unique."""
    kinds = {name: each.kind for name, each in entity_type.fields.items() if each.kind in _WORDS}
    kinds |= {name: "array" if each.many else "link" for name, each in entity_type.fields.items() if each.link}
    holders: dict[tuple[Json, ...], Ref] = {}
    for ref, record in records.items():
        for name, value in record.items():
            if name in kinds and value is not None and value is not ABSENT and not _is_of(kinds[name], value):
                yield Oddity(ref, name, f"must be {_WORDS[kinds[name]]}")
        for key, links in scopes.items():
            if type(value := record.get(key)) in (str, int) and value != "":
                first = holders.setdefault((key, as_key(value), *(repr(record.get(link)) for link in links)), ref)
                if first != ref:
                    yield Oddity(ref, key, "is a key, and the same as in", first)


def _is_of(kind: str, value: Json) -> bool:
    if kind != "time":
        return kind_of(value) == kind
    # Reading every time would be slow, and a text that begins with a year is one.
    if type(value) is str:
        return not value or value[:4].isdecimal() or clock.parse(value) is not None
    return kind_of(value) == "number"
