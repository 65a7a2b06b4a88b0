"""Examples, the values that an expression may draw on, and the question put to the search."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Exchange
from envbuild.learn.structure.history import Entity, History, LearnedField, LearnedType
from envbuild.learn.synthesis.spellings import Spellings
from envbuild.rules import clock
from envbuild.rules.expressions import Call, Choice, Concat, Const, Expr, Logic
from envbuild.rules.functions.generators import GENERATORS
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, same

Rows = tuple[int, ...]
_CLOCK_SLACK = 2.5


@dataclass(frozen=True, slots=True)
class Atom:
    expr: Expr
    name: str
    identifying: bool = False  # its value is unlikely to be matched by chance
    key: bool = False
    sent: bool = False
    cost: int = 0  # how far from the entity it lies
    clock: bool = False


@dataclass(slots=True)
class Row:
    scope: Scope
    exchange: Exchange
    entity: Entity | None = None


class Table:
    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self._columns: dict[Expr, list[Json]] = {}

    def column(self, expr: Expr) -> list[Json]:
        column = self._columns.get(expr)
        if column is None:
            column = self._columns[expr] = [expr.evaluate(row.scope) for row in self.rows]
        return column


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
    hints: Sequence[Expr] = ()  # rules that other operations follow
    rivals: list[Expr] = field(default_factory=list)  # what fitted too, but lost
    solved: dict[tuple[Rows, int], Expr | None] = field(default_factory=dict)
    sorted_lists: dict[tuple[str, str], int | None] = field(default_factory=dict)  # by field and key, once counted

    @property
    def field_(self) -> LearnedField:
        return self.type.fields.get(self.name, _NO_TRAIT) if self.type and self.mode != "reply" else _NO_TRAIT

    @property
    def rows(self) -> Rows:
        return tuple(self.targets)

    def values(self, rows: Rows) -> list[Json]:
        return [self.targets[row] for row in rows]

    def verdict(self, expr: Expr, row: int) -> bool | None:
        if makes_up(expr):
            return explains(expr, self.table.rows[row], self.targets[row])
        value = self.table.column(expr)[row]
        return None if value is UNKNOWN else same(value, self.targets[row])

    def fits(self, expr: Expr, rows: Rows) -> bool:
        """No row contradicts it, and some row bears it out: one with a value, if any has one."""
        borne_out = telling = filled = False
        for row in rows:
            verdict = self.verdict(expr, row)
            if verdict is False:
                return False
            borne_out |= bool(verdict)
            filled |= bool(self.targets[row])
            telling |= bool(verdict and self.targets[row])
        return telling if filled else borne_out

    def is_decisive(self, decided: Rows, rows: Rows) -> bool:
        """Whether the rows that a rule could be judged on say enough about all of them."""
        if 2 * len(decided) >= len(rows):
            return True
        return self.mode == "read" and len({repr(value) for value in self.values(decided)}) > 1

    def held_support(self, expr: Expr) -> int:
        held = self.held
        return len({held.table.rows[row].entity for row in held.targets if held.verdict(expr, row)}) if held else 0


_NO_TRAIT = LearnedField()


@lru_cache(maxsize=65536)
def makes_up(expr: Expr) -> bool:
    return expr.calls(*GENERATORS)


def explains(expr: Expr, row: Row, value: Json) -> bool | None:
    """Whether the rule could have given the value; None if its inputs are unknown. What it makes up must only fit."""
    if not makes_up(expr):
        result = expr.evaluate(row.scope)
        return None if result is UNKNOWN else same(result, value)
    if isinstance(expr, Choice):
        decided = expr.condition.evaluate(row.scope)
        return None if decided is UNKNOWN else explains(expr.then if decided else expr.otherwise, row, value)
    if isinstance(expr, Logic) and expr.operator == "or":
        first = expr.operands[0].evaluate(row.scope)
        return None if first is UNKNOWN else same(first, value) if first else explains(expr.operands[-1], row, value)
    if isinstance(expr, Call) and expr.name == "agreed":
        verdicts = {explains(each, row, value) for each in expr.arguments}
        return verdicts.pop() if len(verdicts) == 1 else None
    if isinstance(expr, Call) and expr.name == "now":
        shift = expr.arguments[1].evaluate(row.scope) if len(expr.arguments) > 1 else 0
        lag = clock_lag(value, row)
        return False if lag is None else None if row.exchange.instant is None else is_prompt(lag - shift, value, row)
    if isinstance(expr, Concat) and type(value) is str:
        pieces = [r"[\w=-]+" if makes_up(each) else each.evaluate(row.scope) for each in expr.pieces]
        if UNKNOWN in pieces:
            return None
        patterns = (
            piece if makes_up(each) else re.escape(str(piece)) for each, piece in zip(expr.pieces, pieces, strict=True)
        )
        return bool(re.fullmatch("".join(patterns), value))
    return bool(value) and not isinstance(expr, Const)


def clock_lag(value: Json, row: Row) -> float | None:
    """How long after the call began the time is; None if the value is no time."""
    parsed = clock.parse(value) if type(value) in (str, int, float) else None
    return parsed[0] - (row.exchange.instant or 0) if parsed else None


def is_prompt(lag: float, value: Json, row: Row) -> bool:
    parsed = clock.parse(value)
    coarse = clock.resolution(parsed[1]) if parsed else 0
    return -_CLOCK_SLACK - coarse <= lag <= _CLOCK_SLACK + (row.exchange.transaction.elapsed or 0)
