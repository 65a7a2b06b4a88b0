"""What the captures show of the state after each call, as differences from the state before it."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from envbuild.environments.engine.replay.tapes import Facts
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Record
from envbuild.environments.engine.world import untold
from envbuild.learn.exchanges import Exchange
from envbuild.learn.snapshots import Snapshots
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.rules.values import UNKNOWN, Ref, same

OPENING = -1


def find_facts(
    history: History, snapshots: Snapshots, first: State, culprits: dict[int, set[LearnedType]]
) -> dict[int, Facts]:
    """By each call's `t`. `first` is the state before the captures; `OPENING` has what the first call adds to it."""
    facts: dict[int, Facts] = defaultdict(Facts)
    doubts: dict[Entity | LearnedType, list[int]] = defaultdict(list)
    for exchange in history.exchanges:
        # The entity that a create answers with is the one that its rules make first.
        for entity in filter(None, [exchange.subject, *exchange.rows] if exchange.action == "create" else ()):
            facts[exchange.t].records[snapshots.refs[entity.ref]] = {}
    _mark_unexplained(history, facts, doubts)
    for t, types in culprits.items():
        for type_ in types if not any(history.exchanges[t].addressed) else ():
            doubts[type_].append(t)
    for ref, entity in snapshots.entities.items():
        held = first.layer.record(ref)
        for t in sorted(set(_moments(history, entity))):
            after = min(t + 0.5, history.era_of(t)[1] - 0.25)  # A restore is no work of the call before it.
            record = snapshots.record(entity, after) if entity.alive(after) else None
            if record is None and held is None:
                facts.get(t, Facts()).records.pop(ref, None)
            elif record is None or held is None:
                facts[t].records[ref] = record
            elif changes := _changes(held, record):
                facts[t].records[ref] = changes
            held = record
        if unexplained := sorted([*doubts.get(entity, ()), *doubts.get(entity.type, ())]):
            _lose_sight(entity, ref, unexplained, facts)
    return facts


def _changes(old: Record, new: Record) -> Record:
    lost = {name: UNKNOWN for name in old if name not in new}
    return lost | {name: value for name, value in new.items() if name not in old or not same(old[name], value)}


def _moments(history: History, entity: Entity) -> Iterator[int]:
    """The calls after which what is known of the entity may be other than before."""
    yield from (math.floor(each) for each in (entity.born, entity.died) if each is not None)
    yield from (math.ceil(each) for each in entity.era if math.isfinite(each))
    yield from entity.write_times
    writes = history.write_times
    for times, values in entity.lines.values():
        yield math.floor(times[0])
        if values.count(values[0]) == len(values):
            continue
        for (start, end), (old, new) in zip(pairwise(times), pairwise(values), strict=True):
            if old is not new and old != new:
                # Any write in between may have made the change, so the value is known again only after the last.
                between = writes[bisect_right(writes, start) : bisect_right(writes, end)]
                yield from (*between[:1], *between[-1:], math.floor(end))


def _mark_unexplained(history: History, facts: dict[int, Facts], doubts: dict[Entity | LearnedType, list[int]]) -> None:
    """A write without rules may have changed what it addresses, or else anything of the type that its route names."""
    unlisted: set[LearnedType] = set()
    for exchange in history.exchanges:
        if exchange.action == "list" and exchange.route.type in unlisted and exchange.route.type:
            unlisted.remove(exchange.route.type)
            facts[exchange.t].counters[untold(exchange.route.type.name)] = 0
        elif exchange.ok and exchange.action == "other" and not exchange.route.reads:
            addressed = [each for each in exchange.addressed[-1:] if each]
            for doubted in addressed or types_named(history, exchange)[:1]:
                doubts[doubted].append(exchange.t)
            for type_ in types_named(history, exchange)[:1]:
                if exchange.route.method == "DELETE" or not any(each.type is type_ for each in addressed):
                    unlisted.add(type_)
                    facts[exchange.t].counters[untold(type_.name)] = 1


def types_named(history: History, exchange: Exchange) -> list[LearnedType]:
    named = [history.types[noun] for noun in exchange.route.nouns[:2] if noun in history.types]
    return [*named, *filter(None, [exchange.route.type])]


def _lose_sight(entity: Entity, ref: Ref, unexplained: list[int], facts: dict[int, Facts]) -> None:
    """Where no later answer shows what such a write did to a field, the field is unknown from then on."""
    for name, (times, _) in entity.lines.items():
        at = bisect_left(unexplained, times[-1] + 0.5)
        if at < len(unexplained) and name not in entity.type.keys and entity.alive(unexplained[at] + 0.5):
            changes = facts[unexplained[at]].records.setdefault(ref, {})
            if changes is not None:
                changes[name] = UNKNOWN
