"""The writes without rules that the captures show to have changed something."""

from bisect import bisect_right
from collections import defaultdict
from itertools import pairwise

from envbuild.learn.structure.history import History, LearnedType


def find_culprits(history: History) -> dict[int, set[LearnedType]]:
    """By a write's `t`: the types of the entities that changed across it, with no write that has rules in between."""
    culprits: dict[int, set[LearnedType]] = defaultdict(set)
    writes = history.write_times
    ruled = [t for t in writes if history.exchanges[t].action != "other"]
    for type_ in history.types.values() if len(ruled) < len(writes) else ():
        lines = (line for entity in type_.entities for name, line in entity.lines.items() if _is_steady(type_, name))
        for times, values in lines:
            for (start, end), (old, new) in zip(pairwise(times), pairwise(values), strict=True):
                if old != new and bisect_right(ruled, start) == bisect_right(ruled, end):
                    for t in writes[bisect_right(writes, start) : bisect_right(writes, end)]:
                        culprits[t].add(type_)
    return dict(culprits)


def _is_steady(type_: LearnedType, name: str) -> bool:
    field = type_.fields.get(name)
    return field is not None and not (field.volatile or field.clock)
