"""An index is a stack of tiers, one for each layer, so sandboxes share the starting state's and add only their own.

A write only notes which entity it replaced. The next call that uses a tier works out again the entries that had read
what has changed.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from envbuild import effort
from envbuild.environments.engine.indexes.runs import Ascending
from envbuild.environments.engine.indexes.shelves import Shelf, room_for
from envbuild.environments.engine.indexes.tiers import ROWS, Entry, Reads, Sorting, Tier, UnindexableError
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.store import Layer, Record, keys_in
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref

FEW = 64  # Up to so many entities are as quick to read.
_FEW_CHANGES = 8  # A tier for so few is made for each call, so that a short episode keeps none.
_SCANS_AFTER_FAILING = 8

Change = tuple[Ref, Record | None]  # an entity that was written, as it was before


class Indexed(Protocol):
    layer: Layer

    @property
    def schema(self) -> Hashable: ...

    def tracing(self, layer: Layer, reads: Reads) -> Callable[[Ref], Scope]:
        """What gives the scope of an entity in the layer, which notes in `reads` all that is read through it."""


@dataclass(slots=True)
class Definition:
    type: str
    name: Hashable  # the same for all that give the same entries
    entry: Callable[[Scope], Entry | None]
    passing: bool = False  # it holds a value that a client chose, and may never be asked for again


class Index:
    def __init__(self, type_name: str) -> None:
        self.type = type_name
        self.tiers: list[Tier] = []

    def entry(self, ref: Ref) -> Entry | None:
        for tier in reversed(self.tiers):
            if ref in tier.entries:
                return tier.entries[ref]
        return None

    def total(self, groups: Iterable[str], label: Hashable = ROWS) -> int:
        return sum(
            totals.get(group, 0) for group in groups for tier in self.tiers if (totals := tier.totals.get(label))
        )

    def ascending(self, groups: list[str], sorting: Sorting) -> Ascending:
        return Ascending(
            (each for tier in self.tiers for each in zip((1, -1), tier.runs(sorting), strict=True)), groups
        )

    def members(self, group: str, most: int) -> list[Ref] | None:
        """None if there are more, or there is no room to list them."""
        try:
            keys = self.ascending([group], Sorting())
        except UnindexableError:
            return None
        return [Ref(self.type, key[-1]) for key in keys.between(0, keys.length)] if keys.length <= most else None


def index_of(world: Indexed, definition: Definition, scanned: int) -> Index | None:
    """The index as the world now is; None if the caller must read its `scanned` entities instead."""
    layers, index = world.layer.lineage(), Index(definition.type)
    fullest = max(layers, key=lambda layer: len(layer.records.get(definition.type, ())))
    types, writes = {definition.type}, 0
    for layer in layers:
        if not types.isdisjoint(layer.records):
            if _is_hidden(layers, types):
                return None
            # One that may never be asked for again waits for a second call, and for more if scanning is cheap.
            waits = definition.passing and layer is fullest
            debt = max(scanned + 1, world.layer.at_most(definition.type) // 8) if waits else 0
            if (tier := _tier(world, definition, index, layer, writes, scanned, debt)) is None:
                return None
            index.tiers.append(tier)
            types = tier.types
        writes += layer.writes
    holds = all(_counters_hold(tier, world.layer) for tier in index.tiers)
    return index if holds and not _is_hidden(layers, types) else None


def _is_hidden(layers: list[Layer], types: set[str]) -> bool:
    return any(layer.hides(each) for layer in layers for each in types)


def _tier(
    world: Indexed, definition: Definition, below: Index, layer: Layer, writes: int, scanned: int, debt: int
) -> Tier | None:
    """The layer's tier, from its shelf or new. `writes` are those that the layers below have taken."""
    name, shelf = (world.schema, definition.type, definition.name), layer.shelf or Shelf()
    records = sum(map(len, layer.records.values()))
    if records > _FEW_CHANGES:
        layer.shelf = shelf
    with shelf.lock:
        changes: Iterable[Change]
        if (tier := shelf.tiers.pop(name, None)) and tier.below == writes and _counters_hold(tier, layer):
            changes = tier.written.items()
        elif shelf.is_worth_building(name, scanned, debt):
            tier = Tier(set(below.tiers[-1].types if below.tiers else [definition.type]), writes)
            refs = (ref for each in tier.types for ref in layer.records.get(each, ()))
            changes = ((ref, layer.parent.record(ref) if layer.parent else None) for ref in refs)
        else:
            return None
        tier.room = room_for(records)
        worked_out = _bring_up(tier, changes, world, definition, below, layer) if changes else 0
        if worked_out is None:
            shelf.put_off(name, _SCANS_AFTER_FAILING * world.layer.at_most(definition.type))
        else:
            shelf.keep(name, tier)
        if worked_out is None or worked_out > _FEW_CHANGES:
            layer.shelf = shelf
    return None if worked_out is None else tier


def _counters_hold(tier: Tier, layer: Layer) -> bool:
    return all(layer.counter(name) == value for name, value in tier.reads.counters.items())


def _bring_up(
    tier: Tier, changes: Iterable[Change], world: Indexed, definition: Definition, below: Index, layer: Layer
) -> int | None:
    """How many entries had to be worked out again; None if they cannot be, and then the tier is of no more use."""
    reads = [each.reads for each in (*below.tiers, tier)]
    stale = dict.fromkeys(ref for change in changes for ref in _stale(definition.type, change, layer, reads))
    if len(stale) > tier.room:
        return None
    about, shared = world.tracing(layer, tier.reads), _Shared()
    try:
        for ref in stale:
            effort.step()
            entry = None if layer.record(ref) is None else definition.entry(about(ref))
            entry = entry and Entry(shared[entry.groups], shared[entry.amounts], entry.values)
            tier.enter(ref, entry, below.entry(ref))
    except (UnindexableError, Refusal, RecursionError, effort.TooCostlyError):
        return None  # The scan may never come to this entity.
    tier.types.update(tier.reads.fields, tier.reads.links)
    tier.written = {}
    return len(stale)


class _Shared(dict[Any, Any]):
    """Gives one object for all that are equal."""

    def __missing__(self, value: Hashable) -> Hashable:
        self[value] = value
        return value


def _stale(type_name: str, change: Change, layer: Layer, all_reads: list[Reads]) -> Iterator[Ref]:
    """The entities whose entries the change may have altered."""
    ref, before = change
    after = layer.record(ref)
    if ref[0] == type_name and (before is None or after is None):
        yield ref
    for reads in all_reads:
        if any(_differs(before, after, field) for field in reads.fields.get(ref[0], ())):
            yield from reads.readers.get(ref, ())
            if ref[0] == type_name:
                yield ref
        for field in reads.links.get(ref[0], ()):
            for key in (*keys_in(before, field), *keys_in(after, field)):
                # Any write may move an entity among several that a lookup finds.
                for several in (True, False) if _differs(before, after, field) else (True,):
                    yield from reads.readers.get((ref[0], field, key, several), ())


def _differs(before: Record | None, after: Record | None, field: str) -> bool:
    old, new = before.get(field, UNKNOWN) if before else UNKNOWN, after.get(field, UNKNOWN) if after else UNKNOWN
    return old is not new and repr(old) != repr(new)
