"""Conditions that may split a field's examples, and what each costs."""

import re
from collections.abc import Iterator
from math import log2

from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import LIFECYCLE_WORDS, is_blank, related, tail
from envbuild.learn.priors.operations import is_state
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.values import Atom, ValueTask
from envbuild.names import words
from envbuild.rules.expressions import THIS, Compare, Const, Expr, Not, Path, call
from envbuild.rules.values import ABSENT, UNKNOWN

_MOST_WORDS = 6


def conditions_on(task: ValueTask) -> Iterator[tuple[Expr, Atom]]:
    for atom in task.nearby:
        if atom.cost > 1 or (atom.clock and task.mode == "read"):
            continue
        column = task.table.column(atom.expr)
        values = [column[row] for row in task.targets if column[row] is not UNKNOWN]
        if atom.cost:  # Of a linked entity, only a flag that is named like the field.
            flag = all(type(value) is bool for value in values) and related(tail(atom.name), tail(task.name))
            yield from [(atom.expr, atom)] if flag else []
            continue
        if atom.sent and ABSENT in values:
            yield call("has", atom.expr), atom
        if any(is_blank(value) and not (atom.sent and value is ABSENT) for value in values):
            yield atom.expr, atom
        texts = dict.fromkeys(value for value in values if type(value) is str and value)
        enumerated = not atom.identifying or (atom.sent and is_lifecycle(atom))
        if enumerated and not atom.clock and len(texts) <= _MOST_WORDS:
            yield from ((Compare("==", atom.expr, Const(text)), atom) for text in texts if is_state(text))
        # A mark before a name, as in `#private`, tends to mean something.
        for mark in dict.fromkeys(text[0] for text in texts if atom.sent and re.match(r"[#@.!_$~*+]\w", text)):
            yield call("fits", atom.expr, f"[{mark}].*"), atom
        if task.mode == "update" and isinstance(atom.expr, Path) and atom.expr.root == "this" and not atom.clock:
            yield Compare("!=", atom.expr, Path("old", atom.expr.parts)), atom
    if task.mode == "update":
        yield Not(task.old), Atom(task.old, task.name)


def negated(condition: Expr) -> Expr:
    if isinstance(condition, Compare):
        return Compare("==" if condition.operator == "!=" else "!=", condition.left, condition.right)
    return condition.operand if isinstance(condition, Not) else Not(condition)


def is_lifecycle(atom: Atom) -> bool:
    return not LIFECYCLE_WORDS.isdisjoint(words(atom.name))


def condition_cost(task: ValueTask, condition: Expr, atom: Atom, branches: list[Expr], splits: int) -> float:
    """A condition that has nothing to do with the field or the call pays for being one of many."""
    subject, read = next(iter(atom.expr.paths()), THIS), (path for branch in branches for path in branch.paths())
    used = any(path.root == subject.root and path.parts[: len(subject.parts)] == subject.parts for path in read)
    word = condition.right.value if isinstance(condition, Compare) and isinstance(condition.right, Const) else ""
    if used or cost.is_akin(task, atom.name) or related(word, task.name) or condition.calls("fits"):
        return bits.AKIN
    if task.mode != "read" and (
        atom.sent or is_lifecycle(atom) or any(each.root == "old" for each in condition.paths())
    ):
        return bits.ABOUT_THE_CALL - bits.LIFECYCLE * is_lifecycle(atom)
    return bits.ANY_CONDITION + log2(splits) - bits.LIFECYCLE * is_lifecycle(atom)
