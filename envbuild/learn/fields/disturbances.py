"""Changes between two readings of an entity that its own writes do not account for."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

from envbuild.jsontypes import Json
from envbuild.learn.structure.history import Entity, History


@dataclass(frozen=True, slots=True)
class Change:
    entity: Entity
    name: str
    since: float
    until: float
    value: Json
    shared: bool = False  # several calls may have made it between them


def find_disturbances(history: History) -> list[Change]:
    changes = []
    for type_ in history.types.values():
        stored = [name for name, field_ in type_.fields.items() if not field_.computed]
        for entity in type_.entities:
            for name in stored:
                times, values = entity.lines.get(name, ((), ()))
                if len(values) < 2 or values.count(values[0]) == len(values):
                    continue
                for (since, before), (until, after) in pairwise(zip(times, values, strict=True)):
                    spans = {bisect_right(entity.write_times, t) for t in (since, until)}
                    if before != after and len(spans) == 1:
                        changes.append(Change(entity, name, since, until, after))
                        entity.disturbed.setdefault(name, int(until))
    return changes
