"""The tiers that one layer keeps. Clients choose the queries, so their memory is held in proportion to the layer's."""

import threading
from collections.abc import Hashable

from envbuild.environments.engine.indexes.tiers import Tier
from envbuild.jsontypes import Json
from envbuild.rules.values import Ref

_LEAST_ROOM, _ROOM_PER_RECORD = 1000, 32  # in a tier's units of weight
_MOST_TIERS, _MOST_DEBTS = 64, 256
_SCANS_PER_BUILD = 3  # what building a tier costs, about


def room_for(records: int) -> int:
    return _LEAST_ROOM + _ROOM_PER_RECORD * records


class Shelf:
    """Sandboxes on several threads use the starting state's, each holding `lock` while it does."""

    __slots__ = ("_debts", "lock", "tiers")

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.tiers: dict[Hashable, Tier] = {}  # the one used last stands last
        self._debts: dict[int, int] = {}  # by a name's hash: the rows to scan before that tier is worth building

    def __reduce__(self) -> tuple[type["Shelf"], tuple[()]]:
        """A copy of a layer builds its own tiers."""
        return Shelf, ()

    def note_write(self, ref: Ref, before: dict[str, Json] | None) -> None:
        for name, tier in self.tiers.items():
            if ref[0] in tier.types and ref not in tier.written:
                tier.written[ref] = before
                if len(tier.written) > _LEAST_ROOM + len(tier.entries) // 2:  # Nobody is asking for it.
                    self.tiers = {other: kept for other, kept in self.tiers.items() if other != name}

    def is_worth_building(self, name: Hashable, scanned: int, debt: int) -> bool:
        """`scanned` is what the call reads without it. `debt` is owed by a tier that was not asked for before."""
        debt = self._debts.pop(hash(name), debt) - scanned
        if debt > 0:
            self.put_off(name, debt)
        return debt <= 0

    def put_off(self, name: Hashable, rows: int) -> None:
        self._debts[hash(name)] = rows
        if len(self._debts) > _MOST_DEBTS:
            del self._debts[next(iter(self._debts))]

    def keep(self, name: Hashable, tier: Tier) -> None:
        """Those that make way are put off, or more queries than fit would each build a tier to use it once."""
        self.tiers[name] = tier
        weight = sum(each.weight for each in self.tiers.values())
        while self.tiers and (weight > tier.room or len(self.tiers) > _MOST_TIERS):
            oldest = self.tiers.pop(first := next(iter(self.tiers)))
            weight -= oldest.weight
            self.put_off(first, _SCANS_PER_BUILD * len(oldest.entries))
