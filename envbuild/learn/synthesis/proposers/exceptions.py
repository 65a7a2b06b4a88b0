"""A rule that explains all but some odd examples, and is withheld for calls that are odd in the same way."""

import re
from collections import Counter
from collections.abc import Iterator
from math import comb

from envbuild.learn.priors import values as bits
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.conditions import condition_cost, conditions_on, negated
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import ValueTask
from envbuild.rules.expressions import NOT_KNOWN, Call, Choice, Expr, Not, any_of, call
from envbuild.rules.values import ABSENT

_FEW = 8


def propose(task: ValueTask, search: Search) -> Proposals:
    for plain in _majorities(task, search) if task.depth > 0 and task.mode != "read" else ():
        odd = {row for row in task.targets if row not in plain}
        if not odd or (usual := search(task.part(plain, task.depth))) is None:
            continue
        holding = dict(_conditions(task, plain, usual.rule))
        suspects = {each: rows for each, rows in holding.items() if rows <= odd}
        if any(task.verdict(usual.rule, row) is False for row in odd.difference(*suspects.values())):
            suspects = _wider(task, odd, holding)
        # One cause for all the odd examples is likelier than one for each.
        causes = [each for each, rows in suspects.items() if rows == odd] or list(suspects)
        causes = [each for each in causes if cost.is_akin(task, each.paths()[0].name)] or causes
        # An object that was sent says all that its members do.
        whole = [each.paths()[0].name + "." for each in causes if isinstance(each, Call) and each.name == "has"]
        causes = [each for each in causes if not each.paths()[0].name.startswith(tuple(whole))]
        if causes:
            yield Proposal(Choice(any_of(causes), NOT_KNOWN, usual.rule), usual.cost + bits.WITHHOLDING + bits.STEP)


def _majorities(task: ValueTask, search: Search) -> list[list[int]]:
    """The examples that kept the value, repeat an input, follow the rule of a few or share a value; or all but one."""
    rules: list[Expr] = [task.old] if task.mode == "update" else []
    # Among many, the odd ones cannot be left out in turn. What a few examples would have taught tells them apart.
    for few in (task.rows[: _FEW // 2], task.rows[-_FEW // 2 :]) if len(task.rows) > _FEW else ():
        rules += [found.rule] if (found := search(task.part(few, task.depth))) else []
    groups = [[row for row in task.targets if task.verdict(rule, row) is not False] for rule in rules]
    for atom in cost.inputs_for(task):
        column = task.table.column(atom.expr)
        groups.append([row for row, value in task.targets.items() if column[row] in (ABSENT, value)])
    copies = ([row for row in task.targets if task.verdict(atom.expr, row)] for atom in task.alike if not atom.optional)
    groups += [rows for rows in [max(copies, key=len, default=[])] if 2 * len(rows) > len(task.targets) > _FEW]
    commonest = Counter(map(repr, task.values())).most_common(1)[0][0]
    groups += [[row for row in task.targets if row != odd] for odd in task.targets if 2 < len(task.targets) <= _FEW]
    return [*groups, [row for row, value in task.targets.items() if repr(value) == commonest]]


def _wider(task: ValueTask, odd: set[int], holding: dict[Expr, set[int]]) -> dict[Expr, set[int]]:
    """The narrowest kinds of call that hold all the odd examples among plain ones, unless chance would give one."""
    size = min((len(rows) for rows in holding.values() if rows >= odd), default=len(task.targets))
    kinds = {frozenset(rows) for rows in holding.values() if len(odd) <= len(rows) <= size}
    by_chance = len(kinds) * comb(size, len(odd)) / comb(len(task.targets), len(odd))
    is_telling = len(odd) > 1 and by_chance < 2**-bits.CHANCE
    return {each: rows for each, rows in holding.items() if is_telling and rows >= odd and len(rows) == size}


def _conditions(task: ValueTask, plain: list[int], usual: Expr) -> Iterator[tuple[Expr, set[int]]]:
    """Each condition on the call that may make an example odd, with the examples of which it holds."""
    asked = [
        each for each, atom in conditions_on(task) if condition_cost(task, each, atom, [], 1) <= bits.ABOUT_THE_CALL
    ]
    # A text that the rule reads, or one in the address, may be spelled otherwise for its unusual characters.
    addressed = (atom.expr for atom in task.nearby if atom.sent and not atom.optional)
    for path in dict.fromkeys([*usual.paths(), *addressed]):
        texts = [text for row in plain if type(text := task.table.column(path)[row]) is str]
        marks = re.escape("".join(sorted(set(re.sub("[A-Za-z0-9]", "", "".join(texts))))))
        asked += [Not(call("fits", path, f"[A-Za-z0-9{marks}]*"))] if len(texts) == len(plain) else []
    for condition in (side for each in asked for side in (each, negated(each))):
        rows = {row for row in task.targets if task.table.column(condition)[row]}
        if rows:
            yield condition, rows
