"""One rule where a condition holds, and another where it does not."""

import re
from collections import Counter, defaultdict
from functools import partial
from math import comb, log2

from envbuild.jsontypes import Json
from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import is_blank
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.conditions import condition_cost, conditions_on, negated
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.solve import Candidate, close, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.learn.synthesis.values import Atom, Rows, ValueTask
from envbuild.rules.expressions import NOT_KNOWN, Choice, Compare, Const, Expr, Not, Path, agreed
from envbuild.rules.values import UNKNOWN, same

_MOST_SPLITS, _MOST_NESTED = 20, 3
Sides = tuple[Rows, Rows]
Splits = dict[Sides, list[tuple[Expr, Atom]]]


def propose(task: ValueTask, search: Search) -> Proposals:
    splits: Splits = defaultdict(list)
    for condition, atom in conditions_on(task) if task.depth > 0 else ():
        column = task.table.column(condition)
        yes, no = (
            tuple(row for row in task.targets if column[row] is not UNKNOWN and bool(column[row]) is side)
            for side in (True, False)
        )
        if (no, yes) in splits:  # A condition and its opposite make one split.
            splits[no, yes].append((negated(condition), atom))
        elif yes and no:
            splits[yes, no].append((condition, atom))
    ranked = sorted(splits, key=partial(_disorder, task))
    flat = [*_choices(task, search, splits, ranked[:_MOST_SPLITS], task.depth)]
    # A choice within a choice is dearer than any that has none.
    yield from flat or _choices(task, search, splits, ranked[:_MOST_NESTED] if task.depth > 1 else [], 1)


def _choices(task: ValueTask, search: Search, splits: Splits, tried: list[Sides], deeper: int) -> Proposals:
    for sides in tried:
        if not all(search(task.part(side, deeper)) for side in sorted(sides, key=len, reverse=True)):
            continue
        then, otherwise = (search(task.part(side, deeper)) for side in sides)
        if then is None or otherwise is None or then.rule == otherwise.rule:
            continue
        if rivals := _conditions(task, sides, splits[sides], [then.rule, otherwise.rule], len(splits)):
            rule = _choice(task, [each.rule for each in rivals], then.rule, otherwise.rule, sides)
            nested = bits.STEP * (isinstance(then.rule, Choice) + isinstance(otherwise.rule, Choice))
            yield Proposal(rule, nested + then.cost + otherwise.cost + max(rivals[0].cost, 0) + bits.CHOICE)


def _conditions(
    task: ValueTask, sides: Sides, conditions: list[tuple[Expr, Atom]], branches: list[Expr], splits: int
) -> list[Candidate[Expr, int]]:
    """Which condition it is, is a task too. Its rival is chance: that the examples only happened to fall so."""
    cases = [{task.table.rows[row].entity if task.mode == "read" else row for row in side} for side in sides]
    # An entity that changed sides, and whose field changed with it, is no chance.
    values = [{(task.table.rows[row].entity, repr(task.targets[row])) for row in side} for side in sides]
    moved = (cases[0] & cases[1]) - {entity for entity, _ in values[0] & values[1]}
    ways = comb(len(cases[0] - cases[1]) + len(cases[1]), len(cases[1]))
    chance = bits.CHANCE + log2(ways) + bits.COMMON * len(moved)
    proposals = [
        Proposal(
            condition,
            condition_cost(task, condition, atom, branches, splits)
            - bits.HELD * max(cost.held_share(task, Choice(condition, *branches)) or 0, 0),
        )
        for condition, atom in conditions
    ]
    ranked = solve(Task(sides[0], proposals, lambda rule, row: bool(task.table.column(rule)[row])))
    # Stored fields that went together this often say the same.
    twins = task.mode == "read" and len(cases[0] | cases[1]) > 5 and not ranked[0].rule.calls("count")
    return close(ranked, bits.MARGIN)[: 1 if twins else bits.MOST_RIVALS] if ranked[0].cost < chance else []


def _choice(task: ValueTask, conditions: list[Expr], then: Expr, otherwise: Expr, sides: Sides) -> Expr:
    first = conditions[0]
    then, otherwise = (_cleared(task, first, side, branch) for side, branch in ((True, then), (False, otherwise)))
    if isinstance(first, Compare) and first.operator == "==" and all(map(_is_particular, (then, otherwise))):
        # Where each word has its own constant, the last one seen is not the constant of every other word.
        others = [task.table.column(first.left)[row] for row in sides[1]]
        if others.count(others[0]) == len(others):
            return Choice(first, then, Choice(Compare("==", first.left, Const(others[0])), otherwise, NOT_KNOWN))
    if len(conditions) == 1:
        return Choice(first.operand, otherwise, then) if isinstance(first, Not) else Choice(first, then, otherwise)
    return Choice(agreed([Not(Not(each)) if isinstance(each, Path) else each for each in conditions]), then, otherwise)


def _is_particular(branch: Expr) -> bool:
    return isinstance(branch, Const) and cost.novelty(branch.value) > 0


def _cleared(task: ValueTask, condition: Expr, side: bool, branch: Expr) -> Expr:
    """A field that every entity on one side of the condition leaves blank is cleared there, not merely kept."""
    if branch != task.old or task.held is None:
        return branch
    column = task.held.table.column(condition)
    values = [
        each for row, each in task.held.targets.items() if column[row] is not UNKNOWN and bool(column[row]) is side
    ]
    blank = len(values) > 2 and is_blank(values[0]) and all(same(value, values[0]) for value in values)
    return Const(values[0]) if blank else branch


def _disorder(task: ValueTask, sides: Sides) -> float:
    """How mixed the sides are, judged by the look of their values."""
    before = task.table.column(task.old) if task.mode == "update" else None

    def look(row: int) -> Json:
        value = task.targets[row]
        if before and same(before[row], value):
            return None
        if type(value) is str and "/" in value:
            return re.sub("[^/?#=]", "", value)
        return (type(value) in (str, list, dict) and len(value) > 12) or repr(value)

    mixed = sum(-count * log2(count / len(side)) for side in sides for count in Counter(map(look, side)).values())
    return mixed + len(task.targets) - sum(map(len, sides))
