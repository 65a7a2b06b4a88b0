"""What an entry of an index is worked out against, so that it is known which writes can change it."""

from typing import NoReturn

from envbuild.environments.engine.indexes.tiers import Reads, UnindexableError
from envbuild.environments.engine.store import Layer, Record
from envbuild.jsontypes import Json
from envbuild.rules.values import Ref


class TracingLayer(Layer):
    __slots__ = ("_whole", "reader", "reads")
    reader: Ref  # the entity whose entry is being worked out

    def __init__(self, whole: Layer, reads: Reads) -> None:
        super().__init__(whole)
        self._whole, self.reads = whole, reads

    def note_read(self, ref: Ref, field: str) -> None:
        if field not in self.reads.fields.get(ref[0], ()):
            self.reads.fields.setdefault(ref[0], set()).add(field)
        if ref != self.reader:
            self.reads.note(ref, self.reader)

    def record(self, ref: Ref) -> Record | None:
        return self._whole.record(ref)

    def counter(self, name: str, default: int = 0) -> int:
        self.reads.counters[name] = self._whole.counter(name)
        return self._whole.counter(name, default)

    def members(self, type_name: str) -> NoReturn:
        raise UnindexableError

    def lookup(self, type_name: str, field: str, key: str | Ref) -> list[Ref]:
        found = self._whole.lookup(type_name, field, key)
        self.reads.links.setdefault(type_name, set()).add(field)
        self.reads.note((type_name, field, key, len(found) > 1), self.reader)
        return found


class NoNames(dict[str, Json]):
    """In place of what a call sends, and of its caller."""

    def __missing__(self, name: str) -> NoReturn:
        raise UnindexableError

    def get(self, name: str, default: Json = None) -> Json:
        return self[name]
