"""Find the orders that the recorded lists are in. Every one that no list contradicts is kept."""

from collections import defaultdict
from itertools import pairwise

from envbuild.environments.engine.ordering import (
    COLLATIONS,
    TIES,
    Order,
    SortKey,
    comparable,
    is_numeric,
    order_text,
    sort_values,
    with_tie,
)
from envbuild.environments.engine.queries import is_descending, sort_words, value_named
from envbuild.environments.model import Listing
from envbuild.learn.exchanges import spread
from envbuild.learn.lists.paging import value_of
from envbuild.learn.lists.samples import Sample
from envbuild.learn.priors.names import is_name_like, names_a_change, related, tail
from envbuild.learn.structure.history import LearnedType
from envbuild.names import words
from envbuild.rules.values import UNKNOWN, Ref

_POSITIONS = frozenset(["position", "priority", "order", "sort", "weight", "rank", "index", "sequence"])
_MOST_RIVALS = 3
# The rows of a list, whether it is turned round, and the entities that were cut off after its last row.
Run = tuple[Sample, bool, list[Ref]]


class Orders:
    def __init__(self, type_: LearnedType, listing: Listing, cut_off: dict[Sample, list[Ref]]) -> None:
        self.type, self.listing, self.cut_off = type_, listing, cut_off
        self.collations = list(COLLATIONS)
        self.ties = list(TIES)
        self._columns: dict[tuple[Sample, str], list[object]] = {}

    def learn(self) -> None:
        listing = self.listing
        default: list[Sample] = []
        by_word: dict[tuple[str, str], list[tuple[Sample, bool | None]]] = defaultdict(list)
        for sample in self.cut_off:
            name = next(
                (
                    name
                    for name in sample.terms
                    if name in listing.parameters and listing.parameters[name].role == "sort"
                ),
                None,
            )
            if name is None:
                default.append(sample)
            elif len(asked := sort_words(sample.terms[name], name)) == 1:
                by_word[name, asked[0][0]].append((sample, self._way(sample) if asked[0][1] is None else asked[0][1]))
        plain = [each for each in default if self._way(each) is None]
        searched = [
            each
            for each in plain
            if any(
                (rule := listing.parameters[name].rule) and rule.calls("contains")
                for name in each.terms
                if name in listing.parameters
            )
        ]
        orders = self._survivors([self._run(each, False) for each in plain], "") or self._survivors(
            [self._run(each, False) for each in plain if each not in searched], ""
        )
        listing.order = [order_text(order) for order in orders]
        for parameter in listing.parameters.values():
            if parameter.role == "direction" and orders and len({order[0].descending for order in orders}) == 1:
                parameter.default = "desc" if orders[0][0].descending else "asc"
        for (name, word), uses in by_word.items():
            self._learn_word(name, word, uses)
        listing.collations = self.collations  # type: ignore[assignment]
        listing.ties = self.ties

    def _way(self, sample: Sample) -> bool | None:
        way = value_of(sample, self.listing, "direction")
        return None if way is None else is_descending(way)

    def _run(self, sample: Sample, turned: bool) -> Run:
        return sample, turned, self.cut_off[sample]

    def _learn_word(self, name: str, word: str, uses: list[tuple[Sample, bool | None]]) -> None:
        direction = next((each for each in self.listing.parameters.values() if each.role == "direction"), None)
        for unstated in dict.fromkeys([bool(direction and direction.default == "desc"), False, True]):
            runs = [self._run(sample, unstated if way is None else way) for sample, way in uses]
            orders = self._survivors(runs, word)
            named = value_named(word, self.type.fields)
            if orders and (not orders[0][0].descending or direction is None or all(way is not None for _, way in uses)):
                if direction and any(way is None for _, way in uses):
                    direction.default = "desc" if unstated else "asc"
                if not named or [order_text(each) for each in orders] != [word]:
                    self.listing.parameters[name].values[word.lower()] = [order_text(order) for order in orders]
                return

    def _names(self, word: str) -> list[str]:
        """The fields that a list may be sorted by. With a word that names some, only those."""
        usable = []
        for name, field_ in self.type.fields.items():
            values = [value for each in spread(self.type.entities, 60) for value in each.values(name)[:1] if value]
            scalar = all(type(value) in (str, int, float, bool) for value in values) and not any(
                str(value).startswith(("http", "/")) for value in values[:3]
            )
            if (
                values
                and scalar
                and not (field_.volatile or field_.variant_of or field_.link or field_.part)
                and not (field_.fill and not field_.fill.paths())
            ):
                usable.append(name)
        if word and value_named(word, self.type.fields) and "." in word:
            return [word, *usable, "#"]
        return [*usable, "#"]

    def _plausibility(self, name: str, word: str) -> tuple[int, ...]:
        field_ = self.type.fields.get(name)
        named = (
            0
            if not word
            else 2
            if tail(word) == tail(name) or name == word
            else int(related(word, name) or (names_a_change(word) and names_a_change(name)))
        )
        usual = (
            name == "#"
            or is_name_like(name.partition(".")[0])
            or bool(field_ and field_.clock)
            or name in self.type.keys
            or bool(_POSITIONS & set(words(name)))
        )
        known = sum(
            name in each.lines or name in each.fixed or name == "#" or name == word
            for each in spread(self.type.entities, 40)
            if each.last_seen >= 0
        )
        everywhere = known >= sum(each.last_seen >= 0 for each in spread(self.type.entities, 40))
        return named, int(usual), int(everywhere)

    def _survivors(self, runs: list[Run], word: str) -> list[Order]:
        runs = [run for run in runs if len(run[0].rows) + len(run[2]) > 1 and run[0].rows]
        if not runs:
            return [(SortKey(word),)] if word and value_named(word, self.type.fields) else []
        names = self._names(word)
        keys = [
            SortKey(name, descending, high) for name in names for descending in (False, True) for high in (False, True)
        ]
        firsts = [
            key for key in keys if self._fitting_collations((key,), runs, strict=False) and self._is_told((key,), runs)
        ]
        found: list[Order] = [(key,) for key in firsts if self._fits((key,), runs)]
        if not found or max(self._plausibility(order[0].name, word) for order in found)[0] < max(
            (self._plausibility(key.name, word)[0] for key in firsts), default=0
        ):
            seconds = [
                key for key in keys if self._plausibility(key.name, "")[1] and key.name != "#" and not key.blanks_high
            ]
            found += [
                (first, second)
                for first in firsts[:12]
                for second in seconds
                if second.name != first.name and self._fits((first, second), runs)
            ]
        if any(order[0].name == "#" for order in found) and not word:
            # A key that is the same for most rows leaves their order to the tie-break, and so explains nothing.
            found = [order for order in found if self._tells_most(order[0].name, runs)]
        if not found:
            return []
        best = max(self._plausibility(order[0].name, word) for order in found)
        found = self._distinct([order for order in found if self._plausibility(order[0].name, word) == best], word)
        fitting = [
            (tie, collation)
            for order in found
            for tie in self.ties
            for collation in self._fitting_collations(with_tie(order, tie), runs)
        ]
        self.ties = [tie for tie in self.ties if any(tie == each for each, _ in fitting)] or self.ties
        self.collations = [
            name for name in self.collations if any(name == each for _, each in fitting)
        ] or self.collations
        return found

    def _distinct(self, orders: list[Order], word: str) -> list[Order]:
        """Leave out rivals that cannot differ from another: ids and times of creation follow the order of creation."""

        def follows_creation(name: str) -> bool:
            field_ = self.type.fields.get(name)
            return (
                name in self.type.ids
                or bool(field_ and field_.clock and "creat" in name.lower())
                or tail(name) == "number"
            )

        def role(order: Order) -> tuple[object, ...]:
            first = order[0]
            field_ = self.type.fields.get(first.name)
            blanks = any(not value for each in spread(self.type.entities, 100) for value in each.values(first.name))
            family = (
                ("clock", names_a_change(first.name), first.name.split("_")[0])
                if field_ and field_.clock
                else first.name.partition(".")[0]
            )
            return (
                family,
                first.descending,
                first.blanks_high and blanks,
                order[1:2] and order[1].name.partition(".")[0],
            )

        if any(order[0].name == "#" for order in orders) and not word:
            orders = [order for order in orders if not follows_creation(order[0].name)]
        titled = any(tail(order[-1].name.partition(".")[0]) in ("name", "title") for order in orders)
        orders = [
            order
            for order in orders
            if not (titled and tail(order[-1].name) in ("slug", "username", "full_name", "login"))
        ]
        return list({role(order): order for order in reversed(orders)}.values())[::-1][:_MOST_RIVALS]

    def _column(self, sample: Sample, name: str) -> list[object]:
        if (sample, name) not in self._columns:
            self._columns[sample, name] = sort_values(sample.scope, [*sample.rows, *self.cut_off[sample]], name)
        return self._columns[sample, name]

    def _is_told(self, order: Order, runs: list[Run]) -> bool:
        """Whether the key's values differ anywhere, so that the lists say something about it."""
        return any(
            len({repr(value) for value in self._column(sample, order[0].name) if value is not UNKNOWN}) > 1
            for sample, _, _ in runs
        )

    def _tells_most(self, name: str, runs: list[Run]) -> bool:
        longest = max((self._column(sample, name) for sample, _, _ in runs), key=len)
        return 2 * len({*map(repr, longest)}) > len(longest)

    def _fits(self, order: Order, runs: list[Run]) -> bool:
        return any(self._fitting_collations(with_tie(order, tie), runs) for tie in TIES)

    def _fitting_collations(self, order: Order, runs: list[Run], strict: bool = True) -> list[str]:
        textual = any(type(value) is str for key in order for value in self._column(runs[0][0], key.name))
        fitting = [
            name
            for name in list(COLLATIONS)[: None if textual else 1]
            if all(self._is_sorted(order, name, run, strict) for run in runs)
        ]
        return fitting if textual or not fitting else list(COLLATIONS)

    def _is_sorted(self, order: Order, collation: str, run: Run, tied_last: bool) -> bool:
        sample, turned, cut_off = run
        columns = [self._column(sample, key.name) for key in order]
        numeric = [is_numeric(column) for column in columns]
        known = [at for at in range(len(sample.rows)) if all(column[at] is not UNKNOWN for column in columns)]
        later = (
            [
                (known[-1], at)
                for at in range(len(sample.rows), len(sample.rows) + len(cut_off))
                if all(column[at] is not UNKNOWN for column in columns)
            ]
            if known
            else []
        )
        for first, second in [*pairwise(known), *later]:
            for at, (key, column) in enumerate(zip(order, columns, strict=True)):
                a, b = (comparable(column[each], collation, key.blanks_high, numeric[at]) for each in (first, second))
                # A fixed tie-break does not turn round with the list.
                fixed = tied_last and at == len(order) - 1 and at > 0 and key.name == "#"
                if a != b:
                    if (a > b) != (key.descending != (turned and not fixed)):
                        return False
                    break
        return True
