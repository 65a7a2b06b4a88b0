"""Entities in copy-on-write layers: the starting state, a sandbox's changes, and one call's draft."""

from collections.abc import Iterable
from itertools import filterfalse

from envbuild.environments.engine.indexes.shelves import Shelf
from envbuild.jsontypes import Json
from envbuild.rules.values import Ref, as_key, as_list

# A field that is not in the record is unknown. Outside a draft, records are replaced, never changed.
Record = dict[str, Json]
Index = dict[str | Ref, dict[Ref, None]]


class Layer:
    """`records` holds None for an entity deleted here. `counters` holds sequences, the clock and other marks.

    `notes` is what is remembered of a conversation, such as the answer to give a retry. It is no part of the state.
    """

    __slots__ = ("_indexes", "counters", "notes", "parent", "records", "shelf", "writes")

    def __init__(self, parent: "Layer | None" = None) -> None:
        self.parent = parent
        self.records: dict[str, dict[Ref, Record | None]] = {}
        self.counters: dict[str, int] = {}
        self.notes: dict[str, Json] = {}
        self.shelf: Shelf | None = None  # its part of the indexes of long lists
        self.writes = 0
        self._indexes: dict[str, dict[str, Index]] = {}

    def lineage(self) -> list["Layer"]:
        """The lowest layer first, and this one last."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def hides(self, type_name: str) -> bool:
        """Whether it shows other entities of the type than those that it and its parents hold."""
        return type(self).record is not Layer.record

    def record(self, ref: Ref) -> Record | None:
        held = self.records.get(ref[0])
        if held is not None and ref in held:
            return held[ref]
        return self.parent.record(ref) if self.parent else None

    def counter(self, name: str, default: int = 0) -> int:
        if name in self.counters:
            return self.counters[name]
        return self.parent.counter(name, default) if self.parent else default

    def note(self, name: str) -> Json:
        if name in self.notes:
            return self.notes[name]
        return self.parent.note(name) if self.parent else None

    def set_note(self, name: str, value: Json) -> None:
        self.notes[name] = value

    def members(self, type_name: str) -> list[Ref]:
        inherited = self.parent.members(type_name) if self.parent else []
        held = self.records.get(type_name)
        if not held:
            return inherited
        return [ref for ref in inherited if ref not in held] + [ref for ref, kept in held.items() if kept is not None]

    def lookup(self, type_name: str, field: str, key: str | Ref) -> list[Ref]:
        inherited = self.parent.lookup(type_name, field, key) if self.parent else []
        held = self.records.get(type_name)
        if not held:
            return inherited
        found = list(filterfalse(held.__contains__, inherited)) if inherited else []
        found += self.index(type_name, field).get(key, ())
        return found

    def at_most(self, type_name: str, field: str = "", key: str | Ref = "") -> int:
        """At least as many as `members` gives, or with a field `lookup`, without listing them."""
        inherited = self.parent.at_most(type_name, field, key) if self.parent else 0
        if not (held := self.records.get(type_name)):
            return inherited
        return inherited + len(self.index(type_name, field).get(key, ()) if field else held)

    def index(self, type_name: str, field: str) -> Index:
        """This layer's own entities by their values of the field. Built on first use, and kept up by `put`."""
        if type_name in self._indexes and field in (built := self._indexes[type_name]):
            return built[field]
        index: Index = {}
        for ref, record in self.records.get(type_name, {}).items():
            for key in keys_in(record, field):
                index.setdefault(key, {})[ref] = None
        self._indexes.setdefault(type_name, {})[field] = index
        return index

    def drop_index(self, type_name: str, field: str) -> None:
        """For a draft whose record was changed in place."""
        self.shelf = None
        self.writes += 1
        if type_name in self._indexes:
            self._indexes[type_name].pop(field, None)

    def put(self, ref: Ref, record: Record | None) -> None:
        if (held := self.records.get(ref[0])) is None:
            held = self.records[ref[0]] = {}
        self.writes += 1
        if self.shelf:
            self.shelf.note_write(ref, held[ref] if ref in held else self.record(ref))
        if self._indexes and (indexes := self._indexes.get(ref[0])):
            old = held.get(ref)
            for field, index in indexes.items():
                if record and old and old.get(field) is record.get(field):
                    continue
                for key in keys_in(old, field) if old else ():
                    index[key].pop(ref, None)
                for key in keys_in(record, field):
                    index.setdefault(key, {})[ref] = None
        held[ref] = record

    def commit(self) -> None:
        """Make this draft's changes its parent's."""
        assert self.parent is not None
        self.parent.take(self)

    def take(self, changes: "Layer") -> None:
        for held in changes.records.values():
            for ref, record in held.items():
                self.put(ref, record)
        self.counters.update(changes.counters)
        for name, value in changes.notes.items():
            self.set_note(name, value)


def keys_in(record: Record | None, field: str) -> Iterable[str | Ref]:
    value = record.get(field) if record else None
    return (str(value),) if type(value) is int else map(as_key, as_list(value))
