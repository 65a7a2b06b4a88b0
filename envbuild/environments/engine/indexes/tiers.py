"""One layer's part of an index: its entries for the entities of which that layer has changed something."""

from collections.abc import Hashable, Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from envbuild.environments.engine.indexes.runs import Key, Run
from envbuild.environments.engine.ordering import NUMERAL, comparable
from envbuild.jsontypes import Json
from envbuild.rules.values import Ref

Amounts = tuple[tuple[Hashable, int], ...]
ROWS = object()  # the total that counts a group's entities
ONE_ROW: Amounts = ((ROWS, 1),)
_MIRRORED = bytes(max(254 - each, 0) for each in range(256))
_EMPTY_WEIGHT = 30


class UnindexableError(Exception):
    """Only a scan can answer: say, the answer depends on the clock, of which no write tells."""


class Entry(NamedTuple):
    groups: tuple[str, ...]  # each is a `repr`
    amounts: Amounts = ONE_ROW  # what it adds to the totals of each of them
    values: tuple[Json, ...] = ()  # what it is sorted by


class Column(NamedTuple):
    at: int  # among an entry's values
    turned: bool
    blanks_high: bool
    numeric: bool


class Sorting(NamedTuple):
    columns: tuple[Column, ...] = ()
    collation: str = "bytes"

    def key(self, ref: Ref, entry: Entry) -> Key:
        key: Key = ()
        for at, turned, blanks_high, numeric in self.columns:
            value = entry.values[at]
            # Other groups than the one that is asked for may hold other texts.
            numeric = numeric and type(value) is str and bool(NUMERAL.fullmatch(value))
            kind, value = comparable(value, self.collation, blanks_high, numeric)
            key += (-kind, _turned(value)) if turned else (kind, value)
        return (*key, ref[1])


def _turned(value: Json) -> Json:
    """A value that sorts the other way round."""
    if type(value) is str:
        return value.encode(errors="surrogatepass").translate(_MIRRORED) + b"\xff"
    return value.copy_negate() if type(value) is Decimal else -value


class Reads:
    """What working out the entries has read, and so which writes can change them. It only ever grows."""

    __slots__ = ("counters", "fields", "links", "readers", "size")

    def __init__(self) -> None:
        self.fields: dict[str, set[str]] = {}  # by type
        self.links: dict[str, set[str]] = {}  # by type: the fields by which entities were looked up
        self.readers: dict[Hashable, set[Ref]] = {}  # by another entity, or by a lookup
        self.counters: dict[str, int] = {}
        self.size = 0

    def note(self, read: Hashable, reader: Ref) -> None:
        if (readers := self.readers.get(read)) is None:
            readers = self.readers[read] = set()
            self.size += 2
        if reader not in readers:
            readers.add(reader)
            self.size += 1


class Tier:
    """`entries` holds None for an entity that has left the index here. `hidden` is what the tiers below say of them."""

    __slots__ = ("_places", "_runs", "below", "entries", "hidden", "reads", "room", "totals", "types", "written")

    def __init__(self, types: set[str], below: int) -> None:
        self.types = types  # those that it or a tier below has read
        self.below = below  # the writes that the layers below had taken when it was made
        self.written: dict[Ref, dict[str, Json] | None] = {}  # since it was last used, each as it was then
        self.room = 0  # the most that it may weigh
        self.reads = Reads()
        self.entries: dict[Ref, Entry | None] = {}
        self.hidden: dict[Ref, Entry] = {}
        self.totals: dict[Hashable, dict[str, int]] = {}  # by what is added up, and by group
        self._runs: dict[Sorting, tuple[Run, Run]] = {}
        self._places = 0  # one for each entry in each of its groups

    @property
    def weight(self) -> int:
        """Its memory, in units of about 100 bytes."""
        runs = len(self._runs) * (self._places + 5)
        return _EMPTY_WEIGHT + len(self.entries) + len(self.written) + self._places + runs + self.reads.size

    def enter(self, ref: Ref, entry: Entry | None, below: Entry | None) -> None:
        known = ref in self.entries
        old = self.entries[ref] if known else below
        if old == entry and repr(old and old.values) == repr(entry and entry.values):
            return
        if not known and below:
            self.hidden[ref] = below
            self._change(ref, below, -1, hiding=True)
        elif old:
            self._change(ref, old, -1)
        self.entries[ref] = entry
        if entry:
            self._change(ref, entry, 1)

    def _change(self, ref: Ref, entry: Entry, sign: int, hiding: bool = False) -> None:
        self._places += len(entry.groups) * (1 if hiding else sign)
        for label, amount in entry.amounts:
            totals = self.totals.setdefault(label, {})
            for group in entry.groups:
                if total := totals.pop(group, 0) + sign * amount:
                    totals[group] = total
            if not totals:
                del self.totals[label]
        for sorting, (held, hidden) in self._runs.items():
            change, key = hidden.add if hiding else held.add if sign > 0 else held.remove, sorting.key(ref, entry)
            for group in entry.groups:
                change((group, *key))

    def runs(self, sorting: Sorting) -> tuple[Run, Run]:
        """The keys that it adds, and those that it takes away. Threads may ask at once: at worst both sort."""
        if (runs := self._runs.get(sorting)) is None:
            if self.weight + self._places > self.room:
                raise UnindexableError
            held, hidden = (Run(_keys(sorting, entries.items())) for entries in (self.entries, self.hidden))
            runs = self._runs[sorting] = held, hidden
        return runs


def _keys(sorting: Sorting, entries: Iterable[tuple[Ref, Entry | None]]) -> Iterator[Key]:
    for ref, entry in entries:
        if entry:
            key = sorting.key(ref, entry)
            for group in entry.groups:
                yield (group, *key)
