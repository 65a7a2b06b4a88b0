"""A rule that explains all but some odd examples, and is withheld for calls that are odd in the same way."""

import re
from collections import Counter
from collections.abc import Iterator

from envbuild.learn.priors import values as bits
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.conditions import condition_cost, conditions_on, negated
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import ValueTask
from envbuild.rules.expressions import NOT_KNOWN, Call, Choice, Expr, Not, any_of, call
from envbuild.rules.values import ABSENT


def propose(task: ValueTask, search: Search) -> Proposals:
    for plain in _majorities(task) if task.depth > 0 and task.mode != "read" else ():
        odd = {row for row in task.targets if row not in plain}
        if not odd or (usual := search(task.part(plain, task.depth))) is None:
            continue
        suspects = dict(_suspects(task, plain, usual.rule))
        # One cause for all the odd examples is likelier than one for each.
        causes = [each for each, rows in suspects.items() if rows == odd] or list(suspects)
        causes = [each for each in causes if cost.is_akin(task, each.paths()[0].name)] or causes
        # An object that was sent says all that its members do.
        whole = [each.paths()[0].name + "." for each in causes if isinstance(each, Call) and each.name == "has"]
        causes = [each for each in causes if not each.paths()[0].name.startswith(tuple(whole))]
        if causes:
            yield Proposal(Choice(any_of(causes), NOT_KNOWN, usual.rule), usual.cost + bits.WITHHOLDING + bits.STEP)


def _majorities(task: ValueTask) -> list[list[int]]:
    """The examples that kept the value, that got what they sent, that share the commonest value, or all but one."""
    rules = [task.old] if task.mode == "update" else []
    groups = [[row for row in task.targets if task.verdict(rule, row) is not False] for rule in rules]
    for atom in cost.inputs_for(task):
        column = task.table.column(atom.expr)
        groups.append([row for row, value in task.targets.items() if column[row] in (ABSENT, value)])
    commonest = Counter(map(repr, task.values())).most_common(1)[0][0]
    groups += [[row for row in task.targets if row != odd] for odd in task.targets if 2 < len(task.targets) <= 8]
    return [*groups, [row for row, value in task.targets.items() if repr(value) == commonest]]


def _suspects(task: ValueTask, plain: list[int], usual: Expr) -> Iterator[tuple[Expr, set[int]]]:
    """Each condition on the call that holds of odd examples only, with those examples."""
    asked = [
        each for each, atom in conditions_on(task) if condition_cost(task, each, atom, [], 1) <= bits.ABOUT_THE_CALL
    ]
    for path in usual.paths():  # A text that the rule reads may be spelled otherwise for its unusual characters.
        texts = [text for row in plain if type(text := task.table.column(path)[row]) is str]
        marks = re.escape("".join(sorted(set(re.sub("[A-Za-z0-9]", "", "".join(texts))))))
        asked += [Not(call("fits", path, f"[A-Za-z0-9{marks}]*"))] if len(texts) == len(plain) else []
    for condition in (side for each in asked for side in (each, negated(each))):
        rows = {row for row in task.targets if task.table.column(condition)[row]}
        if rows and rows.isdisjoint(plain):
            yield condition, rows
