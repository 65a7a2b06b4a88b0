"""A page of a long list, read from an index under every rival order."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from envbuild import effort
from envbuild.environments.engine import listing
from envbuild.environments.engine.indexes.cursors import cursor_place
from envbuild.environments.engine.indexes.index import FEW
from envbuild.environments.engine.indexes.runs import Arranged, Ascending
from envbuild.environments.engine.indexes.selecting import NOT_KNOWN, NUMERALS, WORDS, Selection, select
from envbuild.environments.engine.indexes.tiers import Column, Sorting, UnindexableError
from envbuild.environments.engine.ordering import TIES, USUAL_COLLATIONS, Order, with_tie
from envbuild.environments.engine.world import StateWorld
from envbuild.environments.model import Listing
from envbuild.rules.values import Ref, as_text


class Found(NamedTuple):
    total: int  # the rows that may pass the filters
    in_doubt: bool  # whether that is not known of some
    shown: list[Ref]


class _Rival(NamedTuple):
    sorting: Sorting
    rows: Arranged


def indexed_page(
    world: StateWorld, type_name: str, rules: Listing, links: dict[str, Ref], plan: listing.Plan, shows_rows: bool
) -> Found | None:
    """What the scan would find, or None to leave it to the scan."""
    scanned = world.layer.at_most(type_name)
    if scanned > FEW and links and not any(world.has_lost(type_name, link) for link in links):
        link, target = next(iter(links.items()))
        scanned = scanned if link in world.schema.computed[type_name] else world.layer.at_most(type_name, link, target)
    if scanned <= (FEW if plan.filters else 2 * FEW) or not world.indexes or world.schema.reads_all_rows(rules):
        return None
    offset = plan.offset
    with suppress(UnindexableError):
        return _page(world, type_name, rules, links, plan, shows_rows, scanned)
    plan.offset = offset
    return None


@effort.limited  # Building an index must not use up the time that the scan may need.
def _page(
    world: StateWorld,
    type_name: str,
    rules: Listing,
    links: dict[str, Ref],
    plan: listing.Plan,
    shows_rows: bool,
    scanned: int,
) -> Found:
    columns = sorted({key.name for order in plan.orders for key in order}) if shows_rows else []
    if (selection := select(world, type_name, rules, links, plan.filters, columns, scanned)) is None:
        raise UnindexableError
    total = selection.source.total(selection.groups)
    shown = _Pager(world, rules, plan, selection, columns, total).rows() if shows_rows else []
    return Found(total, bool(selection.doubtful), shown)


class _Pager:
    def __init__(
        self,
        world: StateWorld,
        rules: Listing,
        plan: listing.Plan,
        selection: Selection,
        columns: list[str],
        total: int,
    ) -> None:
        self.world, self.rules, self.plan, self.columns, self.total = world, rules, plan, columns, total
        self.index, self.groups, self.doubtful = selection
        self._ascending: dict[Sorting, Ascending] = {}

    def rows(self) -> list[Ref]:
        plan, type_name = self.plan, self.index.type
        listing.require_not_outgrown(self.rules, plan, self.total)
        orders = [each for each in plan.orders if not self._holds(NOT_KNOWN, each)]
        if self.total < 2:
            orders = plan.orders[:1] or [()]
        if not orders:
            raise listing.unordered()
        rivals = [list(self._rivals(order)) for order in orders]
        if plan.cursor is not None:
            self._follow_cursor(rivals[0][0])
        stop = self.total if plan.size is None else plan.offset + plan.size + 1
        seen: list[listing.Window] = []
        for order, alike in zip(orders, rivals, strict=True):
            windows = [self._window(rival, stop) for rival in alike]
            if not self._has_texts(order) and any(each != windows[0] for each in windows):
                self._require_tie(order, windows)
            seen += windows
        return listing.agreed_page(plan, type_name, seen)

    def _holds(self, kind: str, order: Order) -> bool:
        return any(self.index.total(self.groups, (kind, self.columns.index(key.name))) for key in order)

    def _has_texts(self, order: Order) -> bool:
        return self._holds(WORDS, order) or self._holds(NUMERALS, order)

    def _rivals(self, order: Order) -> Iterator[_Rival]:
        """One sorting serves both directions and every tie-break."""
        descending = any(key.descending for key in order[:1])
        columns = tuple(
            Column(
                self.columns.index(key.name),
                key.descending != descending,
                key.blanks_high,
                self._holds(NUMERALS, (key,)) and not self._holds(WORDS, (key,)),
            )
            for key in order
        )
        ties = dict.fromkeys(with_tie(order, tie)[-1].descending for tie in self.rules.ties or TIES)
        unique = self.total < 2 or any(key.name == "#" for key in order)
        collations = (self.rules.collations or USUAL_COLLATIONS)[: None if self._holds(WORDS, order) else 1]
        for newest_first, collation in product([descending] if unique else ties, collations):
            if (sorting := Sorting(columns, collation)) not in self._ascending:
                self._ascending[sorting] = self.index.ascending(self.groups, sorting)
            yield _Rival(sorting, Arranged(self._ascending[sorting], descending, newest_first))

    def _window(self, rival: _Rival, stop: int) -> listing.Window:
        rows = [
            Ref(self.index.type, key[-1]) for key in rival.rows.between(self.plan.offset, max(stop, self.plan.offset))
        ]
        if not self.doubtful:
            return listing.Window(rows, None)
        doubtful = rival.rows._replace(keys=self.index.ascending(self.doubtful, rival.sorting))
        return listing.Window(rows, min(rival.rows.place(doubtful.between(0, 1)[0]), stop))

    def _require_tie(self, order: Order, windows: list[listing.Window]) -> None:
        """Tie-breaks are rivals only if two rows hold the very same values: 1 and 1.0 alone make no tie."""
        entries = filter(None, map(self.index.entry, {row for window in windows for row in window.rows}))
        held = [repr([entry.values[self.columns.index(key.name)] for key in order]) for entry in entries]
        if len(set(held)) == len(held):
            raise UnindexableError

    def _follow_cursor(self, rival: _Rival) -> None:
        def place_of(ref: Ref) -> int | None:
            entry = self.index.entry(ref)
            listed = entry and not set(entry.groups).isdisjoint(self.groups)
            return rival.rows.place(rival.sorting.key(ref, entry)) if entry and listed else None

        plan, cursor = self.plan, listing.cursor_parameter(self.rules)
        if cursor is None:
            raise UnindexableError
        sent = as_text(plan.cursor)
        plan.offset = cursor_place(self.world, self.index.type, cursor, sent, plan.size, self.total, place_of)
        if plan.offset < 0:
            raise listing.strange_cursor()
