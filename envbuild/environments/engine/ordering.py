"""Sort rows by every order that the evidence left standing, and answer only where they agree."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import product
from typing import NamedTuple, TypeVar

from envbuild.environments.engine.queries import value_named
from envbuild.jsontypes import Json
from envbuild.rules.expressions import NOT_KNOWN
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref


class SortKey(NamedTuple):
    name: str  # a field, a map's entry, `#` for the order of creation, or `parent>name` for a tree
    descending: bool = False
    blanks_high: bool = False

    def __str__(self) -> str:
        return "-" * self.descending + self.name + "!" * self.blanks_high

    def turned(self, turn: bool) -> "SortKey":
        return self._replace(descending=self.descending != turn)


Order = tuple[SortKey, ...]
Reader = Callable[[Scope], Json]
Option = TypeVar("Option", bound=str)


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each))


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text)))


COLLATIONS: dict[str, Callable[[str], str]] = {"bytes": str, "lower": str.lower, "folded": folded, "letters": letters}
USUAL_COLLATIONS = ("bytes", "lower", "folded")
NUMERAL = re.compile(r"-?[0-9]{1,39}(\.[0-9]{1,39})?")
TIES = ("#", "-#", "~#")


@lru_cache(maxsize=1024)
def parse_order(text: str) -> Order:
    """`-date,name!`: `-` descends, and `!` sorts blank values as the highest."""
    return tuple(SortKey(part.strip("-!"), part.startswith("-"), part.endswith("!")) for part in text.split(","))


def order_text(order: Order) -> str:
    return ",".join(map(str, order))


def with_tie(order: Order, tie: str) -> Order:
    return (*order, SortKey("#", any(key.descending for key in order[:1]) if tie == "~#" else tie == "-#"))


def narrowest(own: list[Option], others: list[list[Option]]) -> list[Option]:
    """The tie-breaks or collations that every order allows. A blank allows any; where they clash, `own` stays."""
    allowed = [options for each in (own, *others) if (options := set(filter(None, each)))]
    return sorted(set.intersection(*allowed)) or own if allowed else []


def sort_values(scope: Scope, rows: Sequence[Ref], name: str) -> list[Json]:
    if name == "#":
        return [scope.world.rank(row) for row in rows]
    read = sort_reader(name, scope.world.fields(rows[0].type) if rows else ())
    return [read(scope.about(row)) for row in rows]


def sort_reader(name: str, fields: Collection[str]) -> Reader:
    """What gives the value by which `this` is sorted."""
    if name == "#":
        return lambda scope: scope.this and scope.world.rank(scope.this)
    if ">" in name:
        return lambda scope: _place_in_tree(scope, scope.this, *name.split(">", 1))
    rule = value_named(name, fields) or NOT_KNOWN
    return lambda scope: scope.world.rank(value) if type(value := rule.evaluate(scope)) is Ref else value


def _place_in_tree(scope: Scope, row: Json, link: str, name: str) -> Json:
    """The names from the root down to the row, so that each row's children follow it."""
    names: dict[Ref, Json] = {}
    while type(row) is Ref and row not in names:
        names[row] = scope.world.get(row, name)
        row = scope.world.get(row, link)
    known = row is not UNKNOWN and all(type(each) is str for each in names.values())
    return "\0".join(reversed(names.values())) if known else UNKNOWN


def comparable(value: Json, collation: str, blanks_high: bool, numeric: bool) -> tuple[int, Json]:
    if type(value) is str:
        return (1, Decimal(value)) if numeric else (2, COLLATIONS[collation](value))
    if isinstance(value, int | float):
        return 1, value
    return 3 if blanks_high else 0, 0


def is_numeric(values: Sequence[Json]) -> bool:
    """Whether texts are numbers written as text, as some ids and prices are."""
    return all(NUMERAL.fullmatch(each) for each in values if type(each) is str)


def arranged(rows: Sequence[Ref], order: Order, collation: str, columns: dict[str, list[Json]]) -> list[Ref]:
    positions = list(range(len(rows)))
    for key in reversed(order):
        numeric = is_numeric(columns[key.name])
        values = [comparable(value, collation, key.blanks_high, numeric) for value in columns[key.name]]
        positions.sort(key=values.__getitem__, reverse=key.descending)
    return [rows[position] for position in positions]


def arrangements(
    scope: Scope, rows: Sequence[Ref], orders: Sequence[Order], ties: Sequence[str], collations: Sequence[str]
) -> list[list[Ref]]:
    """The rows in each rival order. An order whose values are not all known is passed over."""
    columns: dict[str, list[Json]] = {}
    results = []
    for order in orders:
        for name in ("#", *(key.name for key in order)):
            if name not in columns:
                columns[name] = sort_values(scope, rows, name)
        used = [columns[key.name] for key in order]
        if any(value is UNKNOWN for column in used for value in column):
            continue
        texts = any(type(value) is str for column in used for value in column)
        tied = texts or len({repr(values) for values in zip(*used, strict=True)}) < len(rows)
        rivals = product(
            (ties or TIES)[: None if tied else 1], (collations or USUAL_COLLATIONS)[: None if texts else 1]
        )
        results += [arranged(rows, with_tie(order, tie), collation, columns) for tie, collation in rivals]
    return results
