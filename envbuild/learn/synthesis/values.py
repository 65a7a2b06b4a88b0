"""Examples, the values that a rule may draw on, and the question put to the search."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Literal, TypeVar

from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Exchange
from envbuild.learn.priors.names import is_blank, names_a_change, stem
from envbuild.learn.structure.history import Entity, History, LearnedField, LearnedType
from envbuild.learn.synthesis.spellings import Spellings
from envbuild.names import words
from envbuild.rules import clock
from envbuild.rules.expressions import Call, Choice, Concat, Const, Expr, Logic, Object, Path, call, own
from envbuild.rules.functions.generators import GENERATORS
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, as_text, same

Rows = tuple[int, ...]
Result = TypeVar("Result")
DEEPEST = 2
_CLOCK_SLACK = 2.5
_MOST_NEARBY, _MOST_ALIKE = 250, 30  # so that the time for one field does not grow with the number of fields


@dataclass(frozen=True, slots=True, eq=False)
class Atom:
    expr: Expr
    name: str
    identifying: bool = False  # its value is unlikely to be matched by chance
    key: bool = False
    sent: bool = False
    cost: int = 0  # how far from the entity it lies
    clock: bool = False

    @property
    def optional(self) -> bool:
        """Whether a call may leave it out."""
        return self.sent and isinstance(self.expr, Path) and self.expr.root != "path"


@dataclass(slots=True)
class Row:
    scope: Scope
    exchange: Exchange
    entity: Entity | None = None


class Table:
    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self._columns: dict[Expr, list[Json]] = {}
        self._indexes: dict[int, Index] = {}

    def column(self, expr: Expr) -> list[Json]:
        column = self._columns.get(expr)
        if column is None:
            column = self._columns[expr] = [expr.evaluate(row.scope) for row in self.rows]
        return column

    def index(self, atoms: Sequence[Atom]) -> "Index":
        """Tasks that are given the same list share its index."""
        if id(atoms) not in self._indexes:
            self._indexes[id(atoms)] = Index(self, atoms)
        return self._indexes[id(atoms)]


class Index:
    """Atoms by their names and by their values."""

    def __init__(self, table: Table, atoms: Sequence[Atom]) -> None:
        self.table, self.atoms = table, atoms
        self.nearest = sorted(atoms, key=lambda atom: (not atom.key, atom.cost))[:_MOST_NEARBY]
        self._named: dict[str, list[Atom]] = defaultdict(list)
        self._valued: dict[int, dict[str, list[Atom]]] = {}
        for atom in atoms:
            parts = atom.expr.parts[-2:] if isinstance(atom.expr, Path) else ()
            for name in dict.fromkeys([atom.name, stem(atom.name), *map(stem, parts), *words(atom.name)]):
                self._named[name].append(atom)

    def named(self, name: str) -> Iterable[Atom]:
        names = dict.fromkeys([name.rpartition(".")[2], stem(name), *words(name)])
        return (atom for each in names for atom in self._named.get(each, ())[:_MOST_ALIKE])

    def valued(self, row: int, value: Json) -> list[Atom]:
        if row not in self._valued:
            self._valued[row] = defaultdict(list)
            for atom in self.atoms:
                self._valued[row][_loosely(self.table.column(atom.expr)[row])].append(atom)
        return self._valued[row].get(_loosely(value), [])[:_MOST_ALIKE]


def _loosely(value: Json) -> str:
    """One text for `7`, `7.0`, `"7"` and `[7]`."""
    return as_text(value[0] if type(value) is list and len(value) == 1 else value).removesuffix(".0")


@dataclass
class ValueTask:
    """Find an expression that gives `targets`, by row of the table, from `atoms`."""

    history: History
    spellings: Spellings
    table: Table
    targets: dict[int, Json]
    atoms: Sequence[Atom]
    name: str
    mode: Literal["read", "create", "update", "reply"]
    type: LearnedType | None = None
    held: "ValueTask | None" = None  # the same field on the entities that the type holds
    hints: Sequence[Expr] = ()  # rules that the type's other writes follow
    usable: Callable[[Atom], bool] = lambda atom: True  # hides the target, and whatever rests on it
    linking: Sequence[tuple[LearnedType, str]] | None = None  # the links to the type, if a rule may be an aggregate
    source: Atom | None = None  # the one input that the rule has to read
    depth: int = DEEPEST  # how many choices may still be nested
    rivals: list[Expr] = field(default_factory=list)  # what fitted too, but lost
    searched: list[int] = field(default_factory=list)  # how many examples each of its parts had
    memo: dict[Hashable, Json] = field(default_factory=dict)  # shared with the task's parts

    @cached_property
    def field_(self) -> LearnedField:
        return self.type.fields.get(self.name, _NO_FIELD) if self.type and self.mode != "reply" else _NO_FIELD

    @property
    def rows(self) -> Rows:
        return tuple(self.targets)

    @cached_property
    def old(self) -> Path:
        return own(self.name, "old")

    @property
    def is_key(self) -> bool:
        return self.type is not None and (self.name in self.type.ids or self.name in self.type.keys)

    @cached_property
    def sample(self) -> int:
        """The row to propose from: one with a value, if any has one."""
        return next((row for row, value in self.targets.items() if not is_blank(value)), self.rows[0])

    @cached_property
    def steady(self) -> bool:
        values = map(self.history.in_the_first_era, self.targets.values())
        first = next(values)
        return all(same(value, first) for value in values)

    @cached_property
    def untimed(self) -> bool:
        """Whether any time will do for the present: the recorded times are missing or wrong, and the name tells."""
        named = names_a_change(self.name) or "creat" in self.name.lower()
        moves = len(self.targets) == 1 or not self.steady
        return named and self.mode in ("create", "update") and not self.history.trusts_clock and moves

    @cached_property
    def alike(self) -> list[Atom]:
        """The atoms that share a word with the field, or a value with one of a few examples."""
        if self.source:
            return [self.source]
        index, telling = self.table.index(self.atoms), [row for row in self.targets if self.targets[row]]
        named = self.once("named", lambda: list(filter(self.usable, index.named(self.field_.variant_of or self.name))))
        valued = (atom for row in telling[:: len(telling) // 3 + 1] for atom in index.valued(row, self.targets[row]))
        return list(dict.fromkeys([*named, *filter(self.usable, valued)]))

    @cached_property
    def nearby(self) -> list[Atom]:
        """A bounded choice of atoms, for the proposers that no index can lead."""
        nearest = self.once("nearest", lambda: list(filter(self.usable, self.table.index(self.atoms).nearest)))
        return self.alike if self.source else list(dict.fromkeys([*self.alike, *nearest]))

    def part(self, rows: Iterable[int], deeper: int = 0, source: Atom | None = None) -> "ValueTask":
        """The same question about some of the examples."""
        targets = {row: self.targets[row] for row in rows}
        return replace(self, targets=targets, depth=self.depth - deeper, source=source, rivals=[])

    def about(self, name: str, targets: dict[int, Json]) -> "ValueTask":
        """A question about a piece of the value, or about what it encodes."""
        return replace(self, name=name, targets=targets, held=None, hints=(), depth=DEEPEST, rivals=[], memo={})

    def once(self, key: Hashable, work_out: Callable[[], Result]) -> Result:
        if key not in self.memo:
            self.memo[key] = work_out()
        result: Result = self.memo[key]
        return result

    def others(self) -> dict[int, Json]:
        """By row of `held`, the values of the entities that these examples are not about."""
        held, ours = self.held, {self.table.rows[row].entity for row in self.targets}
        return {at: each for at, each in held.targets.items() if held.table.rows[at].entity not in ours} if held else {}

    def values(self, rows: Rows | None = None) -> list[Json]:
        return [self.targets[row] for row in (self.targets if rows is None else rows)]

    def verdict(self, expr: Expr, row: int) -> bool | None:
        found = explains(expr, self.table.rows[row], self.targets[row], self.untimed)
        is_kept = found and self.mode == "update" and self.table.column(self.old)[row] == self.targets[row]
        return found and not (is_kept and _draws_anew(expr, self.table.rows[row]))

    def fits(self, expr: Expr, rows: Rows) -> bool:
        """No row contradicts it, and some row bears it out: one with a value, if any has one."""
        borne_out = []
        for row in rows:
            if (verdict := self.verdict(expr, row)) is False:
                return False
            borne_out += [self.targets[row]] if verdict else []
        return any(borne_out) if any(self.values(rows)) else bool(borne_out)


_NO_FIELD = LearnedField()


@lru_cache(maxsize=65536)
def makes_up(expr: Expr) -> bool:
    return expr.calls(*GENERATORS)


def _draws_anew(expr: Expr, row: Row) -> bool:
    """Whether the rule gives this row a random value, which would not be the one that it had."""
    while isinstance(expr, Choice):
        expr = expr.then if expr.condition.evaluate(row.scope) else expr.otherwise
    return isinstance(expr, Concat) and expr.calls("token")


def explains(expr: Expr, row: Row, value: Json, untimed: bool) -> bool | None:
    """Whether the rule could have given the value; None if its inputs are unknown. What it makes up must only fit."""
    if isinstance(expr, Choice) and (decided := expr.condition.evaluate(row.scope)) is not UNKNOWN:
        return explains(expr.then if decided else expr.otherwise, row, value, untimed)
    if isinstance(expr, Path | Const) or not makes_up(expr):
        result = expr.evaluate(row.scope)
        return None if result is UNKNOWN else same(result, value)
    if isinstance(expr, Logic) and expr.operator == "or":
        first = expr.operands[0].evaluate(row.scope)
        return (
            None
            if first is UNKNOWN
            else same(first, value)
            if first
            else explains(expr.operands[-1], row, value, untimed)
        )
    if isinstance(expr, Choice) or (isinstance(expr, Call) and expr.name == "agreed"):
        verdicts = {explains(each, row, value, untimed) for each in expr.children()[isinstance(expr, Choice) :]}
        return verdicts.pop() if len(verdicts) == 1 else None
    if isinstance(expr, Call) and expr.name == "now":
        shift = expr.arguments[1].evaluate(row.scope) if len(expr.arguments) > 1 else 0
        lag = clock_lag(value, row.exchange)
        if lag is None or type(shift) not in (int, float):
            return None if shift is UNKNOWN else False
        return (
            lag + (row.exchange.instant or 0) > 10**9 if untimed and not shift else _is_prompt(lag - shift, value, row)
        )
    if isinstance(expr, Object):
        verdicts = (
            {explains(each, row, value.get(name, ABSENT), untimed) for name, each in expr.members}
            if type(value) is dict
            else {False}
        )
        return False not in verdicts and (None not in verdicts or None)
    if isinstance(expr, Call) and expr.name == "append":
        if type(value) is not list or not value:
            return False
        earlier = explains(call("append", expr.arguments[0], []), row, value[:-1], untimed)
        return earlier and explains(expr.arguments[1], row, value[-1], untimed)
    pieces = [(makes_up(each), each) for each in (expr.pieces if isinstance(expr, Concat) else [expr])]
    fixed = [".+" if made else each.evaluate(row.scope) for made, each in pieces]
    pattern = "".join(text if made else re.escape(str(text)) for (made, _), text in zip(pieces, fixed, strict=True))
    return None if UNKNOWN in fixed else bool(value) and bool(re.fullmatch(pattern, str(value)))


def clock_lag(value: Json, exchange: Exchange) -> float | None:
    """How long after the call began the time is; None if the value is no time."""
    parsed = clock.parse(value) if type(value) in (str, int, float) else None
    return parsed[0] - (exchange.instant or 0) if parsed else None


def _is_prompt(lag: float, value: Json, row: Row) -> bool:
    parsed = clock.parse(value)
    coarse = clock.resolution(parsed[1]) if parsed else 0
    # A call that is timed only by its answer's `Date` began some time before that.
    coarse += 4 * _CLOCK_SLACK * (row.exchange.transaction.started is None)
    return -_CLOCK_SLACK - coarse <= lag <= _CLOCK_SLACK + (row.exchange.transaction.elapsed or 0)
